// A triangular solve with a few right-hand sides, in one launch.
//
// A thread block takes some rows of one right-hand side. It multiplies its rows of L by each part of x as that arrives
// in the queue's mailbox, solves with its diagonal block, and posts its own part. Blocks draw their rows in the order
// in which they start, so none waits for one that is not yet running.
#include <flamegpu/backends/gpu/kernels/mailbox.hpp>
#include <flamegpu/backends/gpu/kernels/solvers/substitution.hpp>

namespace flag::kernels {
namespace {

template <class T>
struct VectorSolve {
  static constexpr int order = sizeof(T) > 8 ? warp_size : 2 * warp_size;
  static constexpr int side = 16;  // the threads form a square, over which a tile of L is distributed cyclically
  static constexpr int each = order / side;
  static constexpr int threads = side * side;
  static constexpr int blocks = 2;
  static constexpr int words = Message<T>::words;

  struct Shared {
    SharedTriangle<T, order> diagonal_block;
    Packet<T, 1> x[2][order], sums[side][order + 1];
    unsigned ticket;
  };

  LowerSystem system;
  void* mailbox;
  void* counter;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const int thread = context.thread();
    if (thread == 0) shared.ticket = arrive(context, follow<unsigned>(counter));
    context.barrier();
    const auto count = static_cast<unsigned>(system.count);
    const unsigned column = shared.ticket % count;
    const FLAG_Dim top = FLAG_Dim{shared.ticket / count} * order;
    const int rows = static_cast<int>(min_of(system.n - top, order));
    Word* posted = follow<Word>(mailbox) + column * system.n * words;
    T* b = element<T>(system.b, top, column);
    const T alpha = scalar<T>(system.alpha);
    if (equals(alpha, 0)) {
      if (thread < rows) store(b + thread * system.b.row_stride, T{});
      return;
    }

    FLAG_Strided l = system.l;
    l.data = static_cast<T*>(l.data) + top * (l.row_stride + l.col_stride);
    shared.diagonal_block.template fetch<threads>(context, l, rows);
    const Warp warp(context);
    T x[order / warp_size][1];
    Divisor<T> divisors[order / warp_size];
    FLAG_UNROLL
    for (int part = 0; part < order / warp_size; ++part) {
      const int i = part * warp_size + thread;
      const bool solves = warp.index() == 0 && i < rows;
      x[part][0] = solves ? scaled(alpha, load(b + i * system.b.row_stride)) : T{};
      divisors[part] =
          Divisor<T>::of(solves && !system.unit ? conjugate_if(l.conjugated, load(element<T>(l, i, i))) : make<T>(1));
    }

    multiply_solved(context, shared, top, rows, posted);
    const bool last = top + order >= system.n;
    // Every other block has read all that it needs, or this one would not have got so far.
    for (FLAG_Dim k = thread; last && k < top * words; k += threads) context.atomic_store(posted + k, 0);
    if (warp.index() > 0) return;

    FLAG_UNROLL
    for (int part = 0; part < order / warp_size; ++part) {
      const int first = part * warp_size;
      const int i = first + thread;
      T& own = x[part][0];
      T terms[2] = {};
      FLAG_UNROLL
      for (int k = 0; k < side; ++k) terms[k % 2] = terms[k % 2] + shared.sums[k][i].at[0];
      FLAG_UNROLL
      for (int k = 0; k < first; ++k) {
        terms[k % 2] = plus_product(terms[k % 2], shared.diagonal_block(i, k), warp.shuffle(x[0][0], k));
      }
      own = own - (terms[0] + terms[1]);
      substitute(
          warp, x[part], [&](int k) { return shared.diagonal_block(i, first + k); },
          [&](T value) { return is_complex<T> && system.unit ? value : divisors[part].divide(value); });
      if (!last) Message<T>::post(context, posted + (top + i) * words, own);
      if (i < rows) store(b + i * system.b.row_stride, own);
    }
  }

  // Leaves L10 x0 in shared memory, as terms to add up. A tile's loads are under way while its part of x is awaited.
  FLAG_DEVICE void multiply_solved(const Context& context, Shared& shared, FLAG_Dim top, int rows, Word* posted) const {
    const FLAG_Strided& l = system.l;
    const int thread = context.thread();
    const bool along_rows = l.row_stride != 1 && l.row_stride != -1;
    const int row = along_rows ? thread / side : thread % side;
    const int col = along_rows ? thread % side : thread / side;
    T sums[each] = {};
    FLAG_ROLLED
    for (FLAG_Dim left = 0; left < top; left += order) {
      T tile[each][each];
      FLAG_UNROLL
      for (int a = 0; a < each; ++a) {
        const int i = min_of(row + a * side, rows - 1);
        FLAG_UNROLL
        for (int c = 0; c < each; ++c) tile[a][c] = load(element<T>(l, top + i, left + col + FLAG_Dim{c} * side));
      }
      auto& x = shared.x[left / order % 2];
      if (thread < order) x[thread].at[0] = Message<T>::await(context, posted + (left + thread) * words);
      context.barrier();
      FLAG_UNROLL
      for (int c = 0; c < each; ++c) {
        FLAG_UNROLL
        for (int a = 0; a < each; ++a) {
          sums[a] = plus_product(sums[a], conjugate_if(l.conjugated, tile[a][c]), x[col + c * side].at[0]);
        }
      }
    }
    FLAG_UNROLL
    for (int a = 0; a < each; ++a) shared.sums[col][row + a * side].at[0] = sums[a];
    context.barrier();
  }
};

}  // namespace

FLAG_Error solve_vectors(Queue& queue, FLAG_Datatype type, const LowerSystem& system) {
  // Each right-hand side reads the triangle for itself.
  constexpr FLAG_Dim max_count = 8;
  return with_floating(type, [&](auto zero) -> FLAG_Error {
    using Kernel = VectorSolve<decltype(zero)>;
    const auto room = static_cast<FLAG_Dim>(queue.mailbox_bytes / sizeof(Word) / Kernel::words);
    if (system.count > max_count || system.n * system.count > room) return FLAG_DECLINED;
    const auto blocks = static_cast<unsigned>(ceil_div(system.n, Kernel::order) * system.count);
    return launch(queue, {blocks}, Kernel{system, queue.mailbox, queue.counter});
  });
}

}  // namespace flag::kernels
