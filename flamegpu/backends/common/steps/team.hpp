// What the steps of steps.h are written against, for host and device code alike.
//
// A *step* of element type T has function(), option(), m(), n(), k(), part() and hermitian(); the operands a() to d(),
// and int_c() and int_d(); the scalars alpha() and beta(); and report(i) and report_bad_pivot(i).
//
// A *team* is the threads that run a step together. Its calls are collective, and only sync() orders their accesses.
//
//   leads()                           is true in one thread
//   each(m, n, part, visit)           calls visit(i, j) once for each element of the part, in any order
//   update(m, n, part, find, write)   the same for write(i, j, find(i, j)), and may find several before it writes one
//   reduce(m, n, none, term, join)    gives every thread the join of all term(i, j), in a fixed order, and syncs
//   groups(count, length, along, body)
//       calls body(index, slice) for each index up to count, in each thread of a group that shares `length` places.
//       `along` says that neighbouring places are neighbours in memory. The slice has leads(), each(visit) and
//       sum(term), and after clear() it has no places and no leader.
#pragma once

#include <flamegpu/backends/common/panel.hpp>

// Lets a GPU's thread wait for several loads at once.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define FLAG_BY_FOUR _Pragma("unroll 4")
#else
#define FLAG_BY_FOUR
#endif

namespace flag::steps {

using namespace elementwise;
using elementwise::is_complex;

template <class T, class Index>
struct Operand {
  T* data;
  Index row_stride, col_stride;
  bool conjugated;

  FLAG_HOST_DEVICE explicit operator bool() const { return data != nullptr; }
  FLAG_HOST_DEVICE T* address(Index i, Index j) const {
    return data + (FLAG_Dim{i} * row_stride + FLAG_Dim{j} * col_stride);
  }
  FLAG_HOST_DEVICE T operator()(Index i = 0, Index j = 0) const { return flipped(conjugated, *address(i, j)); }
  FLAG_HOST_DEVICE void set(Index i, Index j, T value) const { *address(i, j) = flipped(conjugated, value); }
  FLAG_HOST_DEVICE void set(T value) const { set(0, 0, value); }

  FLAG_HOST_DEVICE Operand from(Index i, Index j) const { return {address(i, j), row_stride, col_stride, conjugated}; }
  FLAG_HOST_DEVICE Operand transposed(bool conjugates = false) const {
    return {data, col_stride, row_stride, conjugated != conjugates};
  }
  FLAG_HOST_DEVICE bool lies_by_rows() const { return std::abs(col_stride) < std::abs(row_stride); }

  FLAG_HOST_DEVICE static T flipped(bool conjugates, T x) {
    if constexpr (is_complex<T>) return conjugate_if(conjugates, x);
    return x;
  }
};

// The elements of a rectangle that lie on these sides of its diagonal.
struct Part {
  bool below = true, diagonal = true, above = true;

  template <class Index>
  FLAG_HOST_DEVICE bool has(Index i, Index j) const {
    return i > j ? below : i < j ? above : diagonal;
  }
  // The rows of column j, of which there are m in all.
  template <class Index>
  FLAG_HOST_DEVICE Index top(Index j) const {
    return above ? 0 : diagonal ? j : j + 1;
  }
  template <class Index>
  FLAG_HOST_DEVICE Index bottom(Index j, Index m) const {
    const Index end = diagonal ? j + 1 : j;
    return below || end > m ? m : end;
  }
};

FLAG_HOST_DEVICE constexpr Part part_of(FLAG_Uplo uplo, bool skip_diagonal) {
  return {uplo != FLAG_UPPER_TRIANGULAR, !skip_diagonal, uplo != FLAG_LOWER_TRIANGULAR};
}

// One long sum in float would drift, so a thread adds its terms in runs of this length.
inline constexpr int terms_in_a_run = 256;

// Joins term(i) for i = first, first + stride and so on, below `end`.
template <class Index, class Value, class Term, class Join>
FLAG_HOST_DEVICE Value join_in_runs(Index first, Index end, Index stride, Value none, const Term& term,
                                    const Join& join) {
  Value total = none;
  for (FLAG_Dim start = first; start < end; start += FLAG_Dim{terms_in_a_run} * stride) {
    const auto last = static_cast<Index>(
        end - start > FLAG_Dim{terms_in_a_run} * stride ? start + FLAG_Dim{terms_in_a_run} * stride : FLAG_Dim{end});
    Value run = none;
    FLAG_BY_FOUR
    for (auto i = static_cast<Index>(start); i < last; i += stride) run = join(run, term(i));
    total = join(total, run);
  }
  return total;
}

struct Add {
  template <class Value>
  FLAG_HOST_DEVICE Value operator()(Value a, Value b) const {
    return a + b;
  }
};

}  // namespace flag::steps
