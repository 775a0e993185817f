// Row swaps, and the conversion of pivots.
#include <flamegpu/backends/gpu/kernels/context.hpp>

#include <limits>

namespace flag::kernels {
namespace {

// Swaps in turn would each wait for memory. So for a batch of them, each row that they touch gets a thread, which
// traces where that row's final contents come from. Then all rows move at once.
template <class Bits>
struct SwapRows {
  static constexpr int max_batch = 128;
  static constexpr int threads = 2 * max_batch;
  static constexpr int columns = 8;
  struct Shared {
    unsigned others[max_batch];
  };

  FLAG_Swap_rows_args args;
  int batch;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const FLAG_Dim batches = ceil_div(args.count, batch);
    for (FLAG_Dim done = 0; done < batches; ++done) {
      apply_batch(context, shared, (args.backward ? batches - 1 - done : done) * batch);
    }
  }

  FLAG_DEVICE void apply_batch(const Context& context, Shared& shared, FLAG_Dim first) const {
    const unsigned thread = context.thread();
    const auto count = static_cast<unsigned>(min_of(args.count - first, batch));
    if (thread < count) {
      const FLAG_Dim i = first + thread;
      const FLAG_Dim other = i + follow<const int>(args.pivots)[i * args.pivot_stride];
      const bool inside = other >= 0 && other < args.m;
      shared.others[thread] = inside ? other : i;
      if (!inside && args.status) context.atomic_min(follow<unsigned long long>(args.status), i);
    }
    context.barrier();

    // The first half of the threads takes the batch's own rows, and the second each other row at its first mention.
    const bool own = thread < static_cast<unsigned>(batch);
    const unsigned slot = own ? thread : thread - batch;
    const auto top = static_cast<unsigned>(first);
    const unsigned to = own || slot >= count ? top + slot : shared.others[slot];
    bool moves = slot < count && (own || to - top >= count);
    unsigned from = to;
    for (unsigned undone = 0; undone < count; ++undone) {
      const unsigned k = args.backward ? undone : count - 1 - undone;
      const unsigned other = shared.others[k];
      if (!own && k < slot && other == to) moves = false;
      from = from == top + k ? other : from == other ? top + k : from;
    }
    moves = moves && from != to;

    const FLAG_Dim stride = FLAG_Dim{context.grid_x()} * columns;
    for (FLAG_Dim j = FLAG_Dim{context.block_x()} * columns; j < args.n; j += stride) {
      Bits values[columns];
      FLAG_UNROLL
      for (int k = 0; k < columns; ++k) {
        values[k] = moves && j + k < args.n ? load(element<Bits>(args.b, from, j + k)) : Bits{};
      }
      context.barrier();
      FLAG_UNROLL
      for (int k = 0; k < columns; ++k) {
        if (moves && j + k < args.n) store(element<Bits>(args.b, to, j + k), values[k]);
      }
    }
  }
};

struct ShiftPivots {
  static constexpr int threads = 128;
  using Shared = NoShared;

  FLAG_Shift_pivots_args args;

  FLAG_DEVICE void operator()(const Context& context, Shared&) const {
    const FLAG_Dim step = FLAG_Dim{context.grid_x()} * threads;
    for (FLAG_Dim i = FLAG_Dim{context.block_x()} * threads + context.thread(); i < args.count; i += step) {
      int& pivot = follow<int>(args.pivots)[i * args.pivot_stride];
      pivot = static_cast<int>(pivot + args.sign * (i + 1));
    }
  }
};

template <class Bits>
FLAG_Error swap_as(Queue& queue, const FLAG_Swap_rows_args& args) {
  const int batch = threads_for(args.count, SwapRows<Bits>::max_batch);
  // Few blocks, since each traces the swaps for itself.
  const unsigned blocks = min_of(blocks_for(args.n, SwapRows<Bits>::columns), 2 * queue.units);
  return launch(queue, {blocks, 1, 2 * batch}, SwapRows<Bits>{args, batch});
}

}  // namespace

FLAG_Error swap_rows(FLAG_Queue* queue, const FLAG_Swap_rows_args* args) {
  // Rows are numbered in 32 bits, and a pivot reaches no further than an int does.
  if (args->count > std::numeric_limits<int>::max()) return FLAG_DECLINED;
  switch (args->type) {
    case FLAG_INT:
    case FLAG_FLOAT: return swap_as<unsigned>(queue_of(queue), *args);
    case FLAG_DOUBLE_COMPLEX: return swap_as<Complex<double>>(queue_of(queue), *args);
    default: return swap_as<unsigned long long>(queue_of(queue), *args);
  }
}

FLAG_Error shift_pivots(FLAG_Queue* queue, const FLAG_Shift_pivots_args* args) {
  return launch(queue_of(queue), {blocks_for(args->count, ShiftPivots::threads)}, ShiftPivots{*args});
}

}  // namespace flag::kernels
