// Running other people's code in another process.
#pragma once

#include "tools/check/record.hpp"

namespace flag::cli {

struct Ending {
  enum class Kind { returned, crashed, hung, exited } kind;
  std::string how;     // such as "crashed (Segmentation fault)"
  std::string report;  // the last one that was sent whole
  derive::Whereabouts where;
};

using Send = std::function<void(const std::string& report)>;

// Runs `work` in a copy of this process, which must have no other threads yet. A report is one line.
Ending in_child(double seconds, const std::function<void(const Send&, derive::Whereabouts*)>& work);

// Runs programs, several at a time, with this process's output and `scratch` for their temporary files. False if any
// fails. An interrupt, here or in in_child, ends them and whatever they have started, and then throws.
bool run_programs(const std::vector<std::vector<std::string>>& commands, const std::string& scratch);

}  // namespace flag::cli
