// The least-squares solution of least norm, for a matrix of any rank.
#pragma once

#include "linear_system.hpp"

namespace flag::algorithms {

// A diagnosis, with the solution if there is one.
struct Attempt : SolveDiagnosis {
  Matrix X{};
  bool converged = false;

  bool has_answer() const { return status <= SolveStatus::doubtful; }
};

// A larger relative error is doubtful.
inline constexpr double max_trusted_error = 0.01;

// Singular values below about `tolerance` times the largest count as zero. A and B are finite, and A is not empty.
Attempt by_pivoted_qr(const View& A, const View& B, double tolerance, const Site& site);

}  // namespace flag::algorithms
