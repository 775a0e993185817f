// Running a loop under an observer: its iterations, their calls, and what they leave in the operands.
#pragma once

#include "tools/check/snapshot.hpp"
#include "tools/report.hpp"

namespace flag::tools::loops {

// The operation of a step that stands for what a loop has written to one block without a call: through a pointer, or in
// NumPy or MATLAB. It cannot be submitted.
const Operation& direct_write();
inline bool is_direct_write(const Call& call) { return call.operation == &direct_write(); }

// One call that a loop made.
struct Step {
  Call call;           // a scalar is a view only if it lies in an operand
  int inner_loop = 0;  // which of the loops inside the recorded one makes it, if any
  double seconds = 0, flops = 0;
};

// One pass through a loop. Its invariant is judged by `blocks`, `axes` and `after` alone; `steps` explains a failure.
struct Iteration {
  Partitioning blocks;
  std::vector<Axis> axes;
  Site site;
  std::vector<Step> steps{};
  std::optional<Snapshot> after{};  // if it was watched to its end
};

// What stopped a run early, or spoils it whatever its residual is.
struct Fault {
  enum class Kind { misuse, forbidden_write, no_progress, too_long, unset_output } kind;
  std::string message;
  std::optional<Call> call{};     // the one at fault, if any
  std::optional<View> written{};  // the element that a forbidden write changed, or the output that is not set
  bool in_iteration = false;      // whether the last iteration had not ended
};

// Thrown by a loop that runs in another process, when that process cannot go on. It ends the check, as a crash of this
// process would, and is not recorded as a fault.
class Abandoned : public Failure {
 public:
  // `kind` is as in a Verdict, or "input" if the loop cannot be run at all.
  Abandoned(const char* kind, const std::string& how) : Failure(how), kind(kind) {}
  const char* kind;
};

// All that was seen of one run.
struct Recording {
  Call whole;
  std::vector<Step> before{}, after{};  // outside the loop: all are `before` if there is none
  std::vector<Iteration> iterations{};
  std::string mismatch{};  // how two operands were cut differently along one dimension, if they were
  std::optional<Fault> fault{};
  bool stops_itself = false;        // whether its last iteration ended at a break, or made the test of a Stop
  bool writes_directly = false;     // whether any step is a direct write
  std::optional<Snapshot> start{};  // the operands as the first iteration found them, if it was watched
};

// Whether two calls come from one statement, that is, from one line and to one operation.
bool same_statement(const Call& a, const Call& b);

// One change to a loop's statements, which is made as the loop runs and so needs no compiler. It serves to find a fix,
// and to test the checker. A statement is named by any one of its calls.
struct Edit {
  enum class Kind {
    change,   // `change` rewrites each call of `at`
    drop,     // `at` is left out
    insert,   // `change` makes a call, which goes before `at`, or with no `at` ends the iteration
    swap,     // `at` and the later `other` change places
    delay,    // `at` goes after `other`
    advance,  // `other` goes before `at`
  };

  Kind kind;
  Call at{}, other{};
  std::function<void(Call&, const Partitioning&)> change{};
  std::string words{};  // the instruction to a person, such as "flip the sign at chol.c:12"
};

// How far a run has got. It lies in shared memory, so that a parent process can report where a child crashed.
struct Progress {
  std::array<char, 128> problem;
  std::array<char, 512> file;
  int line, iteration;
};

// When a watched loop's operands are looked at.
enum class Looks : bool { at_the_end, throughout };

// Runs a variant's own code, even on empty operands. It takes a snapshot after each iteration, and stops at a write to
// an input or to the other triangle. An error in the loop is recorded as a fault, and is not thrown.
Recording watch(const Variant& variant, const Call& call, std::span<const Edit> edits = {}, Progress* where = nullptr,
                Looks looks = Looks::throughout);

// What time_calls() does beside timing. The functions get the recording so far, and their own calls are not recorded.
struct Hooks {
  std::function<void(const Recording&)> after_step{}, after_iteration{};
  bool finds_direct_writes = false;  // which takes a copy of the operands around each call
};

// Submits a call with its plan, and times the calls that the plan's first level makes.
Recording time_calls(const Call& call, const Hooks& hooks = {});

// Whether the loop goes down the diagonal of a rectangle. It then ends with the shorter side, and has an axis that
// only a secondary output gives, such as the number of pivots. Returns that axis.
std::optional<Axis> diagonal_axis(const Iteration& iteration);

}  // namespace flag::tools::loops
