// The map, fill and reduce routines on the host.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/backends/common/fill.hpp>

#include <atomic>

namespace flag::cpu {
namespace {

using namespace elementwise;

constexpr double elements_per_thread = 1e5;

// The range of rows that a map or a fill writes in column j.
std::pair<Dim, Dim> written_rows(const auto& args, Dim j) {
  const Dim skipped = args.skip_diagonal ? 1 : 0;
  return {args.uplo == FLAG_LOWER_TRIANGULAR ? j + skipped : 0,
          args.uplo == FLAG_UPPER_TRIANGULAR ? std::min(args.m, j + 1 - skipped) : args.m};
}

template <class T, FLAG_Map_function Function>
void map_columns(const FLAG_Map_args& args, Dim first, Dim last) {
  const T alpha = value_of<T>(args.alpha);
  const Dim a_step = args.a.row_stride;
  const Dim b_step = args.b.row_stride;
  const bool conjugated = args.a.conjugated;
  // Rows go in bands when A is read across its columns, so that its cache lines are used up before they are dropped.
  const Dim band = std::abs(a_step) > 1 ? 128 : args.m;
  for (Dim top = 0; top < args.m; top += band) {
    for (Dim j = first; j < last; ++j) {
      const auto [from, to] = written_rows(args, j);
      const Dim begin = std::max(top, from), end = std::min(top + band, to);
      const T* a = static_cast<const T*>(args.a.data) + j * args.a.col_stride;
      T* b = static_cast<T*>(args.b.data) + j * args.b.col_stride;
      for (Dim i = begin; i < end; ++i) apply(Function, alpha, a + i * a_step, conjugated, b[i * b_step]);
    }
  }
}

// One loop for each function, with the choice made outside it.
template <class T, FLAG_Map_function... Functions>
FLAG_Error map_with(const FLAG_Map_args& args) {
  void (*columns)(const FLAG_Map_args&, Dim, Dim) = nullptr;
  ((columns = args.function == Functions ? map_columns<T, Functions> : columns), ...);
  if (!columns) return FLAG_DECLINED;
  in_parallel(threads_for(static_cast<double>(args.m * args.n), elements_per_thread), [&](const Chunk& chunk) {
    const auto [first, last] = chunk.of(args.n);
    columns(args, first, last);
  });
  return FLAG_SUCCESS;
}

template <class T>
void reduce_with(const FLAG_Reduce_args& args) {
  std::atomic<RealOf<T>> result = 0;
  in_parallel(threads_for(static_cast<double>(args.m * args.n), elements_per_thread), [&](const Chunk& chunk) {
    RealOf<T> largest = 0;
    const auto [first, last] = chunk.of(args.n);
    for (Dim j = first; j < last; ++j) {
      const T* column = static_cast<const T*>(args.a.data) + j * args.a.col_stride;
      double total = 0;  // a long sum in float would drift
      for (Dim i = 0; i < args.m; ++i) {
        const double size = modulus(column[i * args.a.row_stride]);
        total = args.function == FLAG_REDUCE_NORM1 ? total + size : max_or_nan(total, size);
      }
      largest = max_or_nan(largest, static_cast<RealOf<T>>(total));
    }
    // This uses no lock, since a lock could be held at the moment of a fork.
    for (RealOf<T> seen = result; !result.compare_exchange_weak(seen, max_or_nan(seen, largest));) continue;
  });
  *static_cast<RealOf<T>*>(args.result) = result;
}

template <class T>
void find_largest(const FLAG_Reduce_args& args) {
  RealOf<T> largest = -1;
  for (Dim i = 0; i < args.m; ++i) {
    if (const auto rank = amax_rank(static_cast<const T*>(args.a.data)[i * args.a.row_stride], i); rank > largest) {
      largest = rank;
      *static_cast<int*>(args.result) = static_cast<int>(i);
    }
  }
}

// Fills columns with random numbers. With the type known, a real matrix's imaginary parts are never computed.
template <class T>
[[gnu::flatten]] void draw_columns(FLAG_Fill_args args, Dim first, Dim last) {
  args.function = FLAG_FILL_RANDOM;
  args.b_type = FLAG_FLOAT + letter_index<T>;
  for (Dim j = first; j < last; ++j) {
    for (Dim i = 0; i < args.m; ++i) fill_element(args, i, j);
  }
}

// Converts between single and double precision, down contiguous columns. Threads take groups of columns in turn, so
// that they divide a triangle evenly.
template <class From, class To>
void convert_columns(const FLAG_Fill_args& args, const Chunk& chunk) {
  constexpr Dim turn = 128;
  const Dim parts = args.b_type >= FLAG_COMPLEX ? 2 : 1;
  for (Dim first = chunk.index * turn; first < args.n; first += chunk.count * turn) {
    for (Dim j = first; j < std::min(first + turn, args.n); ++j) {
      const auto [begin, end] = written_rows(args, j);
      const From* a = static_cast<const From*>(args.a.data) + parts * j * args.a.col_stride;
      To* b = static_cast<To*>(args.b.data) + parts * j * args.b.col_stride;
      for (Dim i = parts * begin; i < parts * end; ++i) b[i] = static_cast<To>(a[i]);
    }
  }
}

bool changes_only_precision(const FLAG_Fill_args& args) {
  const auto [lower_type, higher_type] = std::minmax(args.a_type, args.b_type);
  return args.function == FLAG_FILL_CONVERT && args.a.row_stride == 1 && args.b.row_stride == 1 &&
         ((lower_type == FLAG_FLOAT && higher_type == FLAG_DOUBLE) ||
          (lower_type == FLAG_COMPLEX && higher_type == FLAG_DOUBLE_COMPLEX && args.a.conjugated == args.b.conjugated));
}

}  // namespace

FLAG_Error map(FLAG_Queue* /*queue*/, const FLAG_Map_args* args) {
  if (args->type == FLAG_INT) return map_with<int, FLAG_MAP_SET, FLAG_MAP_COPY>(*args);
  return with_floating(args->type, [&]<class T>(T) {
    return map_with<T, FLAG_MAP_SET, FLAG_MAP_COPY, FLAG_MAP_SCALE, FLAG_MAP_DIVIDE, FLAG_MAP_AXPY, FLAG_MAP_SHIFT,
                    FLAG_MAP_REAL, FLAG_MAP_NONZERO, FLAG_MAP_MULTIPLY, FLAG_MAP_QUOTIENT, FLAG_MAP_INVERT,
                    FLAG_MAP_CONJUGATE, FLAG_MAP_MODULUS, FLAG_MAP_SQUARE, FLAG_MAP_ROOT, FLAG_MAP_NORMALIZE,
                    FLAG_MAP_DIFFERS>(*args);
  });
}

FLAG_Error fill(FLAG_Queue* /*queue*/, const FLAG_Fill_args* given) {
  const FLAG_Fill_args args = *given;
  // QR clears by rows in its inner loop, and nearly always finds no row to clear.
  if (args.function == FLAG_FILL_CLEAR && args.a.col_stride == 0) {
    for (Dim i = 0; i < args.m; ++i) {
      if (!is_cleared(args, i, 0)) continue;
      for (Dim j = 0; j < args.n; ++j) fill_element(args, i, j);
    }
    return FLAG_SUCCESS;
  }
  const bool by_rows = std::abs(args.b.col_stride) < std::abs(args.b.row_stride);
  in_parallel(threads_for(static_cast<double>(args.m * args.n), elements_per_thread), [&](const Chunk& chunk) {
    if (changes_only_precision(args)) {
      return (args.a_type < args.b_type ? convert_columns<float, double> : convert_columns<double, float>)(args, chunk);
    }
    const auto [first, last] = chunk.of(by_rows ? args.m : args.n);
    if (args.function == FLAG_FILL_RANDOM && !by_rows) {
      return with_floating(args.b_type,
                           [&, first = first, last = last]<class T>(T) { draw_columns<T>(args, first, last); });
    }
    for (Dim run = first; run < last; ++run) {
      for (Dim k = 0; k < (by_rows ? args.n : args.m); ++k) fill_element(args, by_rows ? run : k, by_rows ? k : run);
    }
  });
  return FLAG_SUCCESS;
}

FLAG_Error reduce(FLAG_Queue* /*queue*/, const FLAG_Reduce_args* args) {
  with_floating(args->type,
                [&]<class T>(T) { (args->function == FLAG_REDUCE_AMAX ? find_largest<T> : reduce_with<T>)(*args); });
  return FLAG_SUCCESS;
}

}  // namespace flag::cpu
