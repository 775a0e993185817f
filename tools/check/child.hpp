// Running other people's code in another process.
#pragma once

#include <nlohmann/json.hpp>

#include <ctime>

#include "tools/check/record.hpp"
#include "tools/report.hpp"

namespace flag::tools::loops {

// How work in a child process ended.
struct Ending {
  std::string kind;  // "crash", "host_access", "hang" or "exit", and empty if the work returned or threw
  std::string how;   // such as "crashed (Segmentation fault)"
  // The last object that the work sent whole, if any. An exception's message is sent under "error" or "failure".
  Json report;
  Progress where;
};

// A limit on processor time, so that a busy machine does not fail a right loop. Sleeping code has 8 times as long.
class TimeLimit {
 public:
  TimeLimit(double seconds, clockid_t processor);
  bool has_passed() const;
  static std::string how_it_ended(double seconds);

 private:
  clockid_t processor_;
  double budget_, deadline_;
};

using Send = std::function<void(const Json& report)>;

// Runs `work` in a copy of this process, for at most `seconds` of processor time. Throws if none can be started.
Ending in_child(double seconds, const std::function<void(const Send&, Progress*)>& work);

// Runs programs, several at a time, with this process's output and `scratch` for their temporary files. False if any
// fails. An interrupt, here or in in_child, ends them and whatever they have started, and then throws.
bool run_programs(const std::vector<std::vector<std::string>>& commands, const std::string& scratch);

}  // namespace flag::tools::loops
