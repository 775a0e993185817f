// What `flag tune` prints.
#pragma once

#include <map>

#include "cli/compare/progress.hpp"
#include "tools/tune/search.hpp"

namespace flag::tune {

struct Row {
  tuning::Entry entry;
  Verdict verdict;
};

// As text, each result is printed as it comes. As JSON, all are at the end.
class Report {
 public:
  Report(bool json, double budget, std::filesystem::path file) : json_(json), budget_(budget), file_(std::move(file)) {}

  void progress(const std::string& doing);
  void add(const tuning::Timing& timing);
  void begin_plans(const Device& device, Type type);
  void add(const Row& row);
  void skip(const std::string& operation, Dim n) { skipped_[operation].push_back(n); }
  // Says at once that a result failed its residual.
  void wrong(const std::string& operation, Dim n, const std::string& by);
  void finish();

 private:
  void show(const std::string& text);
  void print_as_json() const;
  std::string summary() const;

  bool json_;
  double budget_;
  std::filesystem::path file_;
  std::optional<Device> device_;
  std::string type_;
  std::vector<tuning::Timing> timings_;
  std::vector<Row> rows_;
  std::map<std::string, std::vector<Dim>> skipped_;
  cli::Progress progress_;
  compare::Stopwatch watch_;
};

}  // namespace flag::tune
