// What the steps of steps.h are written against, for host and device code alike.
//
// A *step* of element type T has function(), option(), m(), n(), k(), part() and hermitian(); the operands a() to d(),
// and int_c() and int_d(); the scalars alpha() and beta(); and report(i) and report_bad_pivot(i).
//
// A *team* is the threads that run a step together. Its calls are collective, and only sync() orders their accesses.
//
//   leads()                           is true in one thread
//   each(m, n, part, visit)           calls visit(i, j) once for each element of the part, in any order
//   each(m, visit)                    the same for a vector
//   update(m, n, part, of_row)        the same for write(j, find(j)), where of_row(i) gives those two functions. It
//                                     may find several elements, or one twice, before it writes.
//   solve(m, n, unit, l, x)           X := L⁻¹ X, or gives false if the team has no way of its own for that shape
//   reduce(m, n, none, term, join)    gives every thread the join of all term(i, j), in a fixed order, and syncs
//   groups(count, length, along, body)
//       calls body(index, slice) for each index up to count, in each thread of a group that shares `length` places.
//       `along` says that neighbouring places are neighbours in memory. The slice has leads(), each(visit) and
//       sum(term), and after clear() it has no places and no leader.
#pragma once

#include <flamegpu/backends/common/panel.hpp>

namespace flag::steps {

using namespace elementwise;
using elementwise::is_complex;

// NOLINTBEGIN(readability-redundant-typename): HIP's clang 15 needs it
template <class Step>
using IndexOf = typename Step::Index;
template <class Step>
using ElementOf = typename Step::Element;
// NOLINTEND(readability-redundant-typename)

// One row of an operand.
template <class T, class Index>
struct Row {
  T* data;
  Index stride;
  bool conjugated;

  FLAG_HOST_DEVICE T* address(Index j) const {
#ifdef __CUDA_ARCH__
    // nvcc would widen the factors first, and then need four instructions for the product.
    T* element;
    asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(element) : "r"(j * int{sizeof(T)}), "r"(stride), "l"(data));
    __builtin_assume(__isGlobal(element));
    return element;
#else
    return data + FLAG_Dim{j} * stride;
#endif
  }
  FLAG_HOST_DEVICE T operator()(Index j) const { return conjugate_if(conjugated, *address(j)); }
  FLAG_HOST_DEVICE void set(Index j, T value) const { *address(j) = conjugate_if(conjugated, value); }
};

template <class T, class Index>
struct Operand {
  T* data;
  Index row_stride, col_stride;
  bool conjugated;

  FLAG_HOST_DEVICE explicit operator bool() const { return data != nullptr; }
  FLAG_HOST_DEVICE Row<T, Index> row(Index i) const {
#ifdef __CUDA_ARCH__
    FLAG_Dim offset;
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(offset) : "r"(i), "r"(row_stride));
#else
    const FLAG_Dim offset = FLAG_Dim{i} * row_stride;
#endif
    return {data + offset, col_stride, conjugated};
  }
  FLAG_HOST_DEVICE T* address(Index i, Index j) const { return row(i).address(j); }
  FLAG_HOST_DEVICE T operator()(Index i, Index j = 0) const { return row(i)(j); }
  FLAG_HOST_DEVICE void set(Index i, Index j, T value) const { row(i).set(j, value); }
  // The first element.
  FLAG_HOST_DEVICE T operator()() const { return conjugate_if(conjugated, *data); }
  FLAG_HOST_DEVICE void set(T value) const { *data = conjugate_if(conjugated, value); }

  FLAG_HOST_DEVICE Operand from(Index i, Index j) const { return {address(i, j), row_stride, col_stride, conjugated}; }
  FLAG_HOST_DEVICE Operand transposed(bool conjugates = false) const {
    return {data, col_stride, row_stride, conjugated != conjugates};
  }
  FLAG_HOST_DEVICE bool lies_by_rows() const { return std::abs(col_stride) < std::abs(row_stride); }
};

template <class Find, class Write>
struct RowUpdate {
  Find find;
  Write write;
};

template <class Find, class Write>
FLAG_HOST_DEVICE RowUpdate<Find, Write> row_update(Find find, Write write) {
  return {find, write};
}

// The elements of a rectangle that lie on these sides of its diagonal.
struct Part {
  bool below = true, diagonal = true, above = true;

  template <class Index>
  FLAG_HOST_DEVICE bool has(Index i, Index j) const {
    return i > j ? below : i < j ? above : diagonal;
  }
  FLAG_HOST_DEVICE Part transposed() const { return {above, diagonal, below}; }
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

struct Add {
  template <class Value>
  FLAG_HOST_DEVICE Value operator()(Value a, Value b) const {
    return a + b;
  }
};

}  // namespace flag::steps
