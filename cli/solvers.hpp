// The ways in which `flag solve` factors a matrix.
#pragma once

#include <flamegpu/api/blocks.hpp>
#include <flamegpu/api/refinement.hpp>
#include <flamegpu/io/io.hpp>

#include <functional>
#include <memory>
#include <string>

#include "cli/condition.hpp"

namespace flag::cli {

enum class Shape { lower, upper, maybe_definite, square, tall, wide };

// A Hermitian matrix is made exactly so. It may be definite if its diagonal is positive.
Shape shape_of(const io::MatrixFile& file);

struct Solver {
  std::string method;
  Dim zero_pivot = 0;  // the first, from 1, of a method that has no `factors`
  // The matrix itself, or the R of a rectangular one.
  Invertible core{};
  // X from B.
  std::function<Matrix(const View& B)> solve{};
  std::shared_ptr<const Factorization> factors{};

  // A solve in mixed precision may change these.
  SolveReport report() const { return factors ? factors->report() : SolveReport{.info = zero_pivot}; }
  bool is_mixed() const { return factors && factors->precision() == Precision::mixed; }
};

// A must outlive these.
Solver by_triangle(const View& A);
// Cholesky if A names a triangle, and else LU. `norm` is the 1-norm of the whole matrix.
Solver by_factors(const View& A, double norm, Precision precision, const std::optional<Blocks>& blocks);
// For any shape. It is stable for every matrix, which LU is not.
Solver by_qr(const View& A, const std::optional<Blocks>& blocks);

}  // namespace flag::cli
