// A process of GNU Octave that runs a user's MATLAB function.
#pragma once

#include <sys/types.h>

#include <complex>
#include <map>

#include "tools/load/child.hpp"
#include "tools/load/source_text.hpp"

namespace flag::tools::matlab {

// A matrix or a string in MATLAB. Any other value has -1 rows.
struct Array {
  Dim m = 0, n = 0;
  std::vector<std::complex<double>> values{};  // column by column

  static Array of(std::complex<double> number) { return {1, 1, {number}}; }
  static Array of(std::string_view text) { return {1, std::ssize(text), {text.begin(), text.end()}}; }
  int number() const { return static_cast<int>(values.at(0).real()); }
  std::string text() const;
  bool operator==(const Array&) const = default;
};

// It travels as doubles: their count, and then each array's rows, columns, real parts and imaginary parts.
using Message = std::vector<Array>;

// The files of one loop.
struct Files {
  const loops::SourceText* main;
  std::vector<const loops::SourceText*> helpers;
  std::vector<const loops::SourceText*> shared;  // other people's helpers, which cannot hide Octave's own functions
};

// Whether the file is a course's copy of a partitioning function, in whose place ours runs.
bool is_partitioning_function(const loops::SourceText& file);
// Throws std::invalid_argument, and says how to get it, if Octave cannot be run.
void require_octave();

class Octave {
 public:
  // Copies the files into a new folder, which must outlast the last run. The process starts with the first request,
  // and has `seconds` of processor time for each.
  Octave(const Files& files, std::string folder, double seconds);

  // The user's name of a file that Octave has named. It lasts as long as this object.
  const char* original_of(const std::string& copy) const;

  void send(const Message& request);
  // The next message. Throws Abandoned if Octave ends, or its time does.
  Message receive();

 private:
  void start();
  void read(std::span<double> numbers);
  [[noreturn]] void abandon(bool has_ended);

  std::string folder_, unsent_;
  double seconds_;
  std::map<std::string, std::string> originals_;  // by the copy's name, without its folder
  pid_t process_ = 0, parent_ = 0;
  int requests_ = -1, events_ = -1;
  std::optional<loops::TimeLimit> limit_;
};

// The texts of flag_send.m, flag_serve.m and partition.m.
extern const std::string_view send_code, serve_code, partition_code;

}  // namespace flag::tools::matlab
