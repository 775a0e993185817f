// Our routines against cuBLAS's, for the cuda-tuned back end.
#pragma once

#include "tools/tune/trial.hpp"

namespace flag::tune {

// Those that cuda-tuned chooses for.
inline constexpr std::array routine_names{"gemm", "herk", "trsm", "trmm", "gemv", "symv"};

class RoutineRace {
 public:
  RoutineRace(const std::string& routine, Type type) : form_{.operation = &operation(routine), .type = type} {}

  // Nothing if the time or the memory is short. A routine whose residual fails takes infinite time.
  std::optional<tuning::Timing> run(Dim n, const Budget& budget);

 private:
  compare::Case form_;
  Trials ours_{Device("cuda")}, vendors_{Device("cublas")};
};

}  // namespace flag::tune
