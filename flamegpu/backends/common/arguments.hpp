// What several back ends read from the arguments of a routine.
#pragma once

#include <flamegpu/backends/backend.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace flag {

inline bool is_transposed(const FLAG_Input& a) { return a.trans == FLAG_TRANSPOSE || a.trans == FLAG_CONJ_TRANSPOSE; }
inline bool is_conjugated(const FLAG_Input& a) {
  return a.trans == FLAG_CONJ_TRANSPOSE || a.trans == FLAG_CONJ_NO_TRANSPOSE;
}

// The order of the triangle.
inline FLAG_Dim order_of(const FLAG_Triangular_args& args) { return args.side == FLAG_LEFT ? args.m : args.n; }

// Whether a GEMV or SYMV is one that the BLAS has. The BLAS conjugates neither x nor an untransposed matrix.
bool is_blas_form(const auto& args) { return !args.x.conjugated && args.a.trans != FLAG_CONJ_NO_TRANSPOSE; }

// The lowest address of a vector, which is what the BLAS takes even if the step is negative.
template <class T>
T* start_of(const FLAG_Vector& v, FLAG_Dim length) {
  return static_cast<T*>(v.data) + std::min<FLAG_Dim>(0, (length - 1) * v.step);
}

// Copies the runs [first, last) between addresses that the host can dereference.
inline void copy_runs(const FLAG_Copy_args& args, std::size_t first, std::size_t last) {
  for (std::size_t run = first; run < last; ++run) {
    std::memmove(static_cast<std::byte*>(args.to) + run * args.to_pitch,
                 static_cast<const std::byte*>(args.from) + run * args.from_pitch, args.run_bytes);
  }
}

// A product whose C is one row or one column, as a GEMV.
inline FLAG_Gemv_args as_gemv(const FLAG_Gemm_args& args) {
  const auto& [type, m, n, k, alpha, beta, a, b, c, tuning] = args;
  const auto vector = [](const FLAG_Input& v, bool stored_as_column) {
    return FLAG_Vector{const_cast<void*>(v.data), stored_as_column ? 1 : v.ld, is_conjugated(v)};
  };
  // A dot product takes as its matrix a vector that is contiguous, if either is.
  if (n == 1 && (m > 1 || is_transposed(a))) {
    return {type, m, k, alpha, beta, a, vector(b, !is_transposed(b)), {c.data, 1, 0}, {}};
  }
  const FLAG_Trans untransposed = is_conjugated(b) ? FLAG_CONJ_NO_TRANSPOSE : FLAG_NO_TRANSPOSE;
  const FLAG_Input flipped{b.data, b.ld, is_transposed(b) ? untransposed : FLAG_Trans{FLAG_TRANSPOSE}};
  return {type, n, k, alpha, beta, flipped, vector(a, is_transposed(a)), {c.data, c.ld, 0}, {}};
}

}  // namespace flag
