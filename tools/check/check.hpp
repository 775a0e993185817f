// Checking a variant iteration by iteration, and saying what is wrong with it.
#pragma once

#include "tools/check/record.hpp"
#include "tools/derive/derivation.hpp"
#include "tools/report.hpp"

namespace flag::tools::loops {

// What is particular to a loop in MATLAB. It works on its own copies of the operands, and makes other outputs from
// zeros.
struct ByValue {
  bool takes_beta = false;
  bool omits_sum = false;  // whether it does not take a matrix or a vector that the operation adds to
  std::string reading{};   // which argument is taken for which operand, if their names suggest another order
};

// A variant to be checked, which need not be registered.
struct Loop {
  const Operation* operation;
  Variant variant;
  bool takes_alpha = true;  // if not, and the operation leaves alpha to its variants, it is given an alpha of 1
  std::vector<Edit> edits{};
  std::string name = variant.name;  // as its source file has it
  std::string file{};
  std::string intended{};  // the name of the invariant that it must keep, if that has been set
  std::optional<ByValue> by_value{};
};

// The result of checking one loop. A text that is not known is empty.
struct Verdict {
  std::string name{}, operation{}, file{};  // of the loop
  bool ok = false;
  // The invariant that the loop keeps or, on failure, the one that it is held to. There may be none.
  std::string invariant{}, invariant_name{};
  std::string message{};

  // The rest is set only on failure.
  std::string kind{};         // such as "invariant", "result" or "crash"; the guide to loops lists them
  std::size_t iteration = 0;  // from 1, or 0 for none
  std::string block{};
  std::string source{};  // file:line
  std::string fix{};     // one edit with which the loop passes

  bool writes_directly = false;  // whether the loop changes its operands without a call; known only in this process
};

// A problem of the user's choice. If it has a `fill`, it is judged by its residual alone, since it may be too
// ill-conditioned for an invariant's tolerance.
struct GivenProblem {
  std::string name;                           // for messages, such as "a.mtx" or "condition number 1e+08"; may be empty
  std::vector<Dim> sizes;                     // as for a Sample
  std::function<void(const View& A)> fill{};  // overwrites all of the first operand, on the host
};

// How check() runs.
struct CheckOptions {
  std::optional<Type> type{};  // all that the operation takes, if none is given
  bool find_fix = true;
  Progress* where = nullptr;
  // Gets a failure before the search for a fix, which runs the loop in ways that it may not survive.
  std::function<void(const Verdict&)> provisional{};
  std::optional<Device> device{};     // where the loop runs, if not on cpu
  std::vector<GivenProblem> given{};  // these replace the usual problems
  bool tries_other_cases = true;      // as a part of the search for a fix
  bool square = false;                // whether all the dimensions of a problem are equal
};

// Runs a loop on small problems, in this process. A wrong loop gives a verdict, and is not thrown.
// Throws std::invalid_argument if the operation has no residual, or refuses the type or a given problem.
Verdict check(const Loop& loop, CheckOptions options = {});

// Runs an operation's leaf and PMEs on small problems. Throws Failure if one of them does not give the result that
// the residual asks for, and std::invalid_argument if there is no residual.
void check_definition(const Operation& operation, std::optional<Device> device = {}, std::optional<Type> type = {});

// The verdict with the keys of `flag check --json`.
Json as_json(const Verdict& verdict);
// A text that is not known is null in JSON.
Json or_null(const std::string& text);

}  // namespace flag::tools::loops
