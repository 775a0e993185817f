// Special cases of a caller's triangular matrix, such as zeros, Inf and extreme scales, for which FLAG's own routines
// would not give the results of the reference BLAS and LAPACK. They are handled on the host.
#pragma once

#include "compat/lapack/routine.hpp"

namespace flag::fortran {

enum class Action { multiply, solve };

struct Triangle {
  Type type;
  char uplo, diag;
  int n;
  In a;

  // The arguments of a back end's TRSM or TRMM, where B is rows x cols.
  FLAG_Triangular_args acting_on(char side, char trans, int rows, int cols, Number alpha, FLAG_Output b) const {
    return {FLAG_Datatype(type),
            side == 'L' ? FLAG_LEFT : FLAG_RIGHT,
            uplo_of(uplo),
            diag_of(diag),
            rows,
            cols,
            alpha,
            a.input(trans),
            b};
  }
  // Those of its unblocked routine, which takes an upper triangle as the transpose of a lower one.
  FLAG_Unblocked_args in_place(FLAG_Unblocked_function function) const {
    const FLAG_Strided lower{a.data, uplo == 'L' ? 1 : a.ld, uplo == 'L' ? a.ld : 1, false};
    return {FLAG_Datatype(type), function, diag_of(diag), n, lower, nullptr, 0};
  }

  // Returns the position from 1, or 0 if there is no such zero.
  int first_zero_on_diagonal() const;

  // The reference BLAS applies a triangle that is not transposed by columns, and skips a column whose element of x is
  // 0. So it forms no 0 / 0, and no product of that 0 with an Inf or NaN.

  // B := alpha A⁻¹ B in that way.
  void solve_skipping_zeros(Number alpha, Out b, int columns) const;
  // Multiplies or solves with x in that way. `usual` does so without skipping, and is used if the result is the same.
  void act_skipping_zeros(Action action, VectorOut x, const std::function<void()>& usual) const;
};

// Runs `invert`, with the rows scaled if the diagonal is far from 1. The reference's inversion does not depend on
// the scale of the rows, but FLAG's forms the ratio of two rows' scales, which can overflow.
void invert_with_rows_scaled(Type type, char uplo, int n, Out a, const std::function<void()>& invert);

// Runs `multiply`, a product of a triangle with its adjoint, on the real part of the diagonal.
void multiply_with_real_diagonal(Type type, int n, Out a, const std::function<void()>& multiply);

}  // namespace flag::fortran
