// The operations on blocks to which the routines' cases reduce.
#pragma once

#include <flamegpu/backends/cpu/cpu.hpp>
#include <flamegpu/backends/cpu/kernels.hpp>

namespace flag::cpu {

// The threads that an operation may use, and the workspace of each.
struct ThreadTeam {
  // A workspace has four rooms, in this order. The last takes what is left.
  static constexpr Dim micro_panel_room = Dim{1408} << 10U;
  static constexpr Dim sums_room = Dim{128} << 10U;     // for a chunk's part of sums that several chunks share
  static constexpr Dim scratch_room = Dim{512} << 10U;  // for the callers of `run`, which leaves it alone
  static constexpr Dim fixed_rooms = micro_panel_room + sums_room + scratch_room;
  static constexpr Dim max_bytes_each = 4 * fixed_rooms;

  std::byte* memory;
  Dim bytes_each;
  int size;
  double grain = flops_per_thread;

  template <class T>
  T* micro_panels() const {
    return reinterpret_cast<T*>(memory);
  }
  template <class T>
  T* sums() const {
    return reinterpret_cast<T*>(memory + micro_panel_room);
  }
  template <class T>
  T* scratch() const {
    return reinterpret_cast<T*>(memory + micro_panel_room + sums_room);
  }
  template <class T>
  T* panels() const {
    return reinterpret_cast<T*>(memory + fixed_rooms);
  }
  Dim panel_bytes() const { return bytes_each - fixed_rooms; }

  // For a factorization. Each step's operands are in the cache of the thread that did the step before, so it takes more
  // work to repay a second thread.
  ThreadTeam for_steps() const { return {memory, bytes_each, size, 2 * grain}; }
  // A team of just one of the threads.
  ThreadTeam member(int index) const { return {memory + index * bytes_each, bytes_each, 1}; }

  int threads_worth(double work) const {
    return size == 1 ? 1 : static_cast<int>(std::clamp<double>(work / grain, 1, size));
  }

  // Runs work(chunk, alone) for each chunk, where `alone` is the member that takes it.
  void split(int threads, int chunks, const auto& work) const {
    in_parallel(threads, chunks, [&](const Chunk& chunk) { work(chunk, member(chunk.thread)); });
  }
};

template <class T>
constexpr Dim bytes_of(Dim rows, Dim cols) {
  return rows * cols * Dim{sizeof(T)};
}

constexpr Dim kib = 1024;

// The time that a product takes, in flops. A thin one waits for its largest operand to arrive from the caches.
template <class T>
double work_of(Dim m, Dim n, Dim k) {
  const auto elements = static_cast<double>(std::max({m * n, m * k, n * k}));
  return elements *
         std::max(flops_per_byte * sizeof(T), (is_complex<T> ? 8.0 : 2.0) * static_cast<double>(std::min({m, n, k})));
}

// Calls work(team) for a job about as large as an m x n x k product.
template <class T>
FLAG_Error with_team(FLAG_Queue* queue, Dim m, Dim n, Dim k, const auto& work) {
  constexpr Dim tiny = 24;
  const int threads = std::max({m, n, k}) <= tiny ? 1 : threads_for(work_of<T>(m, n, k), flops_per_thread);
  const Dim bytes_each = threads <= 2 ? ThreadTeam::max_bytes_each : ThreadTeam::max_bytes_each / 2;
  std::byte* memory = workspace(queue, threads * bytes_each);
  if (!memory) return FLAG_ERROR_MEMORY;
  work(ThreadTeam{memory, bytes_each, threads});
  return FLAG_SUCCESS;
}

// The same for work(team, zero of the type).
FLAG_Error with_team(FLAG_Queue* queue, FLAG_Datatype type, Dim m, Dim n, Dim k, const auto& work) {
  return elementwise::with_floating(type, [&]<class T>(T zero) {
    return with_team<T>(queue, m, n, k, [&](const ThreadTeam& team) { work(team, zero); });
  });
}

// A matrix for copies, with columns that start on cache lines.
template <class T>
Block<T> block_in(T* room, Dim rows, Dim cols) {
  return {room, rows, cols, 1, padded<T>(rows)};
}

// The order of the diagonal blocks between which a triangle is applied by products.
template <class T>
Dim diagonal_order() {
  return kernels<T>().depth / (is_complex<T> ? 2 : 1);
}

// Where a recursion cuts a dimension, so that the first part is a whole number of `unit`s, which is a power of two.
constexpr Dim first_half(Dim count, Dim unit) { return count > unit ? (count / 2 + unit - 1) & -unit : count / 2; }

template <class T>
void make_diagonal_real(const Block<T>& a) {
  if constexpr (is_complex<T>) {
    for (Dim i = 0; i < a.rows; ++i) a(i, i).im = 0;
  }
}

// X := alpha X A^-1 or X := alpha X A, for a triangular A.
template <class T>
struct Triangular {
  bool solves;
  T alpha;
  Block<const T> a;
  bool upper, unit;
  Block<T> x;

  // X := alpha A^-1 X or X := alpha A X, which is the same equation transposed.
  Triangular on_left() const { return {solves, alpha, a.transposed(), !upper, unit, x.transposed()}; }

  // A solve needs the columns that a column depends on finished, and a product needs them untouched.
  bool runs_forwards() const { return upper == solves; }
  double work() const { return work_of<T>(x.rows, x.cols, x.cols) / 2; }
};

// If there is a second product, the two are as `add_outer` takes them.
template <class T>
void run(const ThreadTeam& team, const Product<T>& product, const Product<T>* second = nullptr);
template <class T>
void run(const ThreadTeam& team, const Triangular<T>& triangular);

// How many bytes of A stay in the second-level cache.
Dim micro_panel_bytes();

// With so few terms in all, long columns of C are better taken one at a time than in tiles. A small product with no
// band stays in tiles, so that its rows are rounded alike however many there are.
template <class T>
bool suits_outer(const Product<T>& p, Dim terms) {
  const Dim m = p.c.rows;
  return terms <= max_outer_terms && elementwise::equals(p.beta, 1) &&
         m > (p.band.covers(m, p.c.cols) ? ordered_depth : 32) && (terms <= 2 || bytes_of<T>(m, terms) <= 24 * kib);
}

// Does a product on one thread, in whichever of the ways below suits its shape. C's columns are contiguous, unless it
// is a vector.
template <class T>
void multiply_alone(const ThreadTeam& alone, const Product<T>& product);
// C is one column, with any stride.
template <class T>
void multiply_vector(const ThreadTeam& alone, const Product<T>& product);
// As the kernel of this name, but for any A.
template <class T>
void add_outer(const ThreadTeam& alone, const Product<T>& product, const Product<T>* second = nullptr);
// C's columns are contiguous.
template <class T>
void multiply_packed(const ThreadTeam& alone, const Product<T>& product);

// Instantiates a template for the four types.
#define FLAG_FOR_EACH_TYPE(declare) \
  declare(float) declare(double) declare(elementwise::Complex<float>) declare(elementwise::Complex<double>)

}  // namespace flag::cpu
