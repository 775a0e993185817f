// Scaling a matrix so that its units do not count as ill-conditioning, and the other looks at it that precede a solve.
#pragma once

#include "linear_system.hpp"

namespace flag::algorithms {

// The exponents of a diagonal matrix of powers of two, by which multiplying rounds nothing.
using Exponents = std::vector<int>;

// S = 2^rows A 2^columns
struct Equilibrated {
  Matrix S;
  Exponents rows, columns;
};

// For Cholesky it brings the diagonal near 1, and for the other methods the 1-norms of the rows and columns.
Equilibrated equilibrate(const View& A, SolveMethod method, const Site& site);

// These two serve right-hand sides and solutions. They work on the host, in exponents, so that no step is out of range.
// The exponent of the largest element in each column of 2^rows V. A column of zeros has 0.
Exponents column_exponents(const View& V, const Exponents& rows, const Site& site);
// V := 2^rows V 2^−columns
void rescale(const View& V, const Exponents& rows, const Exponents& columns, const Site& site);
// The relative error of rounding a number with this exponent to the type. A subnormal number has fewer digits.
double relative_spacing(Type type, int exponent);

// Of a square matrix. The test for the lower triangle is the same one on its transpose.
bool is_upper_triangular(const View& A, const Site& site);
// Whether its diagonal is positive, and each row differs from its column's adjoint by no more than rounding explains.
bool may_be_positive_definite(const View& A, const Site& site);

// Counted from 1, or 0 if there is none.
Dim first_zero_on_diagonal(const View& A, const Site& site);

}  // namespace flag::algorithms
