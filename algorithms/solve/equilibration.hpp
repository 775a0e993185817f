// Scaling a matrix so that its units do not count as ill-conditioning, and the other looks at it that precede a solve.
#pragma once

#include "linear_system.hpp"

namespace flag::algorithms {

enum class Scaling { symmetric, rows_then_columns, columns_then_rows, columns };

// S = diag(rows) A diag(columns). The factors are powers of two, so they round nothing.
struct Equilibrated {
  Matrix S, rows, columns;
};

// `symmetric` brings the diagonal near 1, and the others bring the 1-norms of the rows or columns there.
Equilibrated equilibrate(const View& A, Scaling scaling, const Site& site);

// Of a square matrix. The test for the lower triangle is the same one on its transpose.
bool is_upper_triangular(const View& A, const Site& site);
// Whether its diagonal is positive, and each row differs from its column's adjoint by no more than rounding explains.
bool may_be_positive_definite(const View& A, const Site& site);

// Counted from 1, or 0 if there is none.
Dim first_zero_on_diagonal(const View& A, const Site& site);

}  // namespace flag::algorithms
