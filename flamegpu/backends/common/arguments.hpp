// Level-3 calls that have a dimension of 1, for back ends with faster routines for them.
#pragma once

#include <flamegpu/backends/backend.h>

namespace flag {

// Of a product whose C is one row or one column.
inline FLAG_Gemv_args as_gemv(const FLAG_Gemm_args& args) {
  const auto vector = [](const FLAG_Input& v, bool stored_as_column) {
    return FLAG_Vector{const_cast<void*>(v.data), stored_as_column ? 1 : v.ld, v.trans == FLAG_CONJ_TRANSPOSE};
  };
  const FLAG_Input& a = args.a;
  const FLAG_Input& b = args.b;
  // A dot product takes as its matrix a vector that is contiguous, if either is.
  if (args.n == 1 && (args.m > 1 || a.trans != FLAG_NO_TRANSPOSE)) {
    return {args.type,           args.m, args.k, args.alpha, args.beta, a, vector(b, b.trans == FLAG_NO_TRANSPOSE),
            {args.c.data, 1, 0}, {}};
  }
  const FLAG_Trans back = b.trans == FLAG_TRANSPOSE ? FLAG_NO_TRANSPOSE : FLAG_CONJ_NO_TRANSPOSE;
  const FLAG_Input flipped{b.data, b.ld, b.trans == FLAG_NO_TRANSPOSE ? FLAG_Trans{FLAG_TRANSPOSE} : back};
  return {args.type,
          args.n,
          args.k,
          args.alpha,
          args.beta,
          flipped,
          vector(a, a.trans != FLAG_NO_TRANSPOSE),
          {args.c.data, args.c.ld, 0},
          {}};
}

}  // namespace flag
