// Recording runs of plans, call by call and task by task, for a page that steps through them.
#pragma once

#include <nlohmann/json.hpp>

#include "tools/check/files.hpp"
#include "tools/inputs/size.hpp"

namespace flag::tools::loops {

// What trace() runs.
struct TraceOptions {
  std::vector<std::string> plans{};  // by default, every loop of the selection
  Type type = Type::float64;
  std::optional<Size> n{};  // by default 480, or 12 if a loop computes without calling FLAG and so has no times
  Dim block = 0;  // for a plan that names none; 0 takes the tile size, else about a sixth of the smallest dimension
  std::optional<GivenProblem> matrix{};  // the first operand, whose sizes replace n

  // Each plan also runs by blocks in each of these ways, which must give their tile sizes.
  std::vector<Blocks> tilings{};
  std::optional<Device> device{};  // where the tasks run, if not on cpu
  std::vector<Dim> workers{};      // the numbers of workers to predict the time on; by default 1, 2, 4, 8, 16 and 64
  bool draws_tasks = true;         // if not, less memory is needed, but the trace cannot become a page
};

// The recorded runs. `data` is what the page's script reads, with one object for each run under "plans".
struct Trace {
  Json data;
  std::string warning{};  // such as that the matrix is too large to show its numbers
};

// Runs each plan on the cpu device and times its calls. It keeps the numbers of operands up to order 8, and finds the
// wrong blocks of a loop that fails its check. Up to n = 1024, it also counts the launches, host waits,
// allocations and bytes moved of one run on the sim back end, if the plan can run there. Throws Failure if a loop stops
// early, and std::invalid_argument if an option is out of range.
Trace trace(const Selection& selection, const TraceOptions& options = {});

// A list with the figures of each run, less what only the page needs.
Json as_json(const Trace& trace);
// A table of the runs by blocks, which is empty if there were none.
std::string as_text(const Trace& trace);
// A page that needs no other file.
std::string as_html(const Trace& trace);

// ---- The part of trace() that runs by blocks, in tasks.cpp ----

// Throws if the graph would be too large to keep. `call` has its plan.
void require_drawable(const Call& call, const Blocks& blocks);

// Runs the call by blocks, and gives its figures. What only the page needs is under the key "drawing".
Json traced_tasks(const Call& call, const Blocks& blocks, const TraceOptions& options);

}  // namespace flag::tools::loops
