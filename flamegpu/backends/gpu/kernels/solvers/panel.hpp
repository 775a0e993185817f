// The panel kernel of LU and QR, which differ only in their rules.
//
// Each thread keeps a row in registers. In step j it applies column j − 1 to that row, and its warp summarises column
// j: the best pivot, or the column's products with all the others. The summaries of all warps and then of all blocks
// are combined in a fixed order, and every block works out for itself what they mean for its rows.
//
// Blocks exchange summaries through mailboxes, so all steps share one launch if the platform can run the blocks
// together. Otherwise each step is a launch. Then, and if there are more rows than threads, the rows go back to global
// memory after each step.
#pragma once

#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/backends/gpu/kernels/mailbox.hpp>
#include <flamegpu/backends/gpu/kernels/warp.hpp>

#ifdef FLAG_GRID_BARRIER
#include <cooperative_groups.h>
#endif

namespace flag::kernels {

inline constexpr int panel_threads = 256;
inline constexpr int panel_warps = panel_threads / warp_size;

// As many columns as 64 registers hold, and no more than a warp has lanes.
template <class T>
inline constexpr int panel_width = sizeof(T) > 8 ? 16 : warp_size;

// A row of the panel, in registers or in shared memory. A register cannot be indexed at run time, so the row rotates:
// in step j it starts with column j, and ends with the j columns that are finished.
template <class T>
struct alignas(16) PanelRow {
  static constexpr int width = panel_width<T>;

  T x[width];

  FLAG_DEVICE static int column_of(int k, int j) { return (j + k) & (width - 1); }

  // Element j := factor, those beyond it lose that multiple of the other row's, and the row rotates. The other row has
  // zeros in the finished columns, which leave them as they are. Only a NaN as the factor needs to tell the two apart.
  FLAG_DEVICE void eliminate(int j, T factor, const PanelRow& other) {
    T multiple = factor;
    if (std::isnan(magnitude(factor))) {
      FLAG_UNROLL
      for (int k = 1; k < width; ++k) x[k] = j + k < width ? make<T>(NAN, NAN) : x[k];
      multiple = T{};
    }
    PanelRow multiplied;
    multiplied.assign(other);
    FLAG_UNROLL
    for (int k = 1; k < width; ++k) x[k - 1] = minus_product(x[k], multiple, multiplied.x[k]);
    x[width - 1] = factor;
  }

  FLAG_DEVICE void assign(const PanelRow& other) {
    FLAG_UNROLL
    for (int k = 0; k < width; k += packet_size<T>) {
      const auto packet = load_packet<packet_size<T>>(other.x + k);
      FLAG_UNROLL
      for (int e = 0; e < packet_size<T>; ++e) x[k + e] = packet.at[e];
    }
  }
};

template <class T>
struct Panel {
  FLAG_Output a;
  FLAG_Dim m;
  int n;

  FLAG_DEVICE T* at(FLAG_Dim i, int j) const { return follow<T>(a.data) + (i + j * a.ld); }

  FLAG_DEVICE void load_row(PanelRow<T>& row, FLAG_Dim i, int j, bool wanted) const {
    const int end = wanted ? n : 0;
    FLAG_UNROLL
    for (int k = 0; k < panel_width<T>; ++k) {
      const int column = row.column_of(k, j);
      row.x[k] = column < end ? load(at(i, column)) : T{};
    }
  }

  FLAG_DEVICE void store_row(const PanelRow<T>& row, FLAG_Dim i, int j, int first) const {
    FLAG_UNROLL
    for (int k = 0; k < panel_width<T>; ++k) {
      const int column = row.column_of(k, j);
      if (column >= first && column < n) store(at(i, column), row.x[k]);
    }
  }
};

// What some rows say about a column, as one lane has it: lane k has the value for element k, and all have the key.
template <class T, class Key>
struct Summary {
  T value;
  Key key;
};

// The summaries of a block's warps, and the row on the diagonal.
template <class T, class Key>
struct Summaries {
  PanelRow<T> values[panel_warps], top;
  Key keys[panel_warps];
};

// The rules give:
//
//   Key, Decision, Tally       the types of a summary's key, of what follows from a summary, and of a thread's state
//   none()                     the summary of no rows
//   combine(summaries)         the summary of all their rows
//   measure(warp, tally, ...)  adds the thread's row i to its tally
//   summarise(warp, ...)       returns the warp's key, and leaves its values in shared memory
//   decide(context, j, ...)    is run by one warp; in block 0 it also writes the results for row j and column j
//   apply(decision, ...)       eliminates element j of row i, and returns the first column that changed
template <class Rules>
struct PanelKernel {
  using T = typename Rules::Element;  // NOLINT(readability-redundant-typename): HIP's clang 15 needs it
  using Key = typename Rules::Key;    // NOLINT(readability-redundant-typename)
  using Part = Summary<T, Key>;
  static constexpr int threads = panel_threads;
  static constexpr int width = panel_width<T>;

  // Every column has a mailbox for each block, and one more for the row on the diagonal.
  static constexpr int key_offset = width * Message<T>::words;
  static constexpr int mailbox_words = ceil_div(key_offset + Message<Key>::words, 4) * 4;

  struct Shared {
    Summaries<T, Key> own, all;
    typename Rules::Decision decision;  // NOLINT(readability-redundant-typename)
  };

  Rules rules;
  FLAG_Dim rows_each;
  int first_step, last_step;
  void* mailboxes;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const Warp warp(context);
    const Panel<T>& panel = rules.panel;
    const bool alone = context.grid_x() == 1;
    const bool resident = first_step != last_step && rows_each <= threads;
    const FLAG_Dim begin = context.block_x() * rows_each;
    const FLAG_Dim end = min_of(begin + rows_each, panel.m);
    if (!alone && first_step != last_step) open_mailboxes(context);

    PanelRow<T> row{};
    FLAG_ROLLED
    for (int j = first_step; j <= last_step; ++j) {
      if (j > 0) {
        if (context.grid_x() > panel_warps) {
          collect<4>(context, shared.all, j - 1);
        } else if (!alone) {
          collect<1>(context, shared.all, j - 1);
        }
        const Summaries<T, Key>& summaries = alone ? shared.own : shared.all;
        if (warp.index() == 0) rules.decide(context, j - 1, combined(warp, summaries), summaries.top, shared.decision);
        context.barrier();
      }

      typename Rules::Tally tally;  // NOLINT(readability-redundant-typename)
      FLAG_ROLLED
      for (FLAG_Dim first = begin; first < end; first += threads) {
        const FLAG_Dim i = first + context.thread();
        const bool live = i >= j && i < end;
        if (!resident || j == 0) panel.load_row(row, i, j > 0 ? j - 1 : 0, live);
        if (live && j > 0) {
          const int changed = rules.apply(shared.decision, row, i, j - 1);
          if (!resident || j == panel.n) panel.store_row(row, i, j, resident ? 0 : changed);
        }
        if (j == panel.n) continue;
        if (i == j) shared.own.top = row;
        rules.measure(warp, tally, row, live ? i : -1, j);
      }
      if (j == panel.n) return;

      const auto row_at = [&](FLAG_Dim i) -> const PanelRow<T>& {
        if (!resident) panel.load_row(row, i, j, true);
        return row;
      };
      const Key key = rules.summarise(warp, tally, row_at, shared.own.values[warp.index()]);
      if (warp.lane() == 0) shared.own.keys[warp.index()] = key;
      context.barrier();
      if (!alone) post(context, shared.own, j);
    }
  }

  FLAG_DEVICE Word* mailbox(const Context& context, int j, unsigned block) const {
    const unsigned offset = (j * (context.grid_x() + 1) + block) * mailbox_words;
    return follow<Word>(mailboxes) + offset;
  }

  FLAG_DEVICE void open_mailboxes([[maybe_unused]] const Context& context) const {
#ifdef FLAG_GRID_BARRIER
    const int words = rules.panel.n * static_cast<int>(context.grid_x() + 1) * mailbox_words;
    const auto all_threads = static_cast<int>(context.grid_x()) * threads;
    for (int k = static_cast<int>(context.block_x()) * threads + context.thread(); k < words; k += all_threads) {
      context.atomic_store(follow<Word>(mailboxes) + k, 0);
    }
    cooperative_groups::this_grid().sync();
#endif
  }

  FLAG_DEVICE Part combined(const Warp& warp, const Summaries<T, Key>& summaries) const {
    Part parts[panel_warps];
    FLAG_UNROLL
    for (int k = 0; k < panel_warps; ++k) {
      parts[k] = {load(&summaries.values[k].x[warp.lane() % width]), summaries.keys[k]};
    }
    return Rules::combine(parts);
  }

  FLAG_DEVICE void post(const Context& context, const Summaries<T, Key>& own, int j) const {
    const Warp warp(context);
    const bool posts_top = warp.index() == 1 && context.block_x() == 0;
    if (warp.index() > 0 && !posts_top) return;
    const Part part = posts_top ? Part{load(&own.top.x[warp.lane() % width]), Rules::none().key} : combined(warp, own);
    Word* to = mailbox(context, j, posts_top ? context.grid_x() : context.block_x());
    if (warp.lane() < width) Message<T>::post(context, to + warp.lane() * Message<T>::words, part.value);
    if (warp.lane() == 0) Message<Key>::post(context, to + key_offset, part.key);
  }

  // The warps share out the mailboxes, and each polls a batch of its own at once.
  template <int Batch>
  FLAG_DEVICE void collect(const Context& context, Summaries<T, Key>& all, int j) const {
    const Warp warp(context);
    const int column = warp.lane() % width;
    const unsigned count = context.grid_x();
    Part total = Rules::none();
    Message<T> top;
    unsigned first = warp.index();
    FLAG_ROLLED
    do {
      // Past the end the last mailbox is read again, since a test for each load would keep them from overlapping.
      Message<T> values[Batch];
      Message<Key> keys[Batch];
      for (bool arrived = false; !arrived;) {
        FLAG_UNROLL
        for (int k = 0; k < Batch; ++k) {
          Word* from = mailbox(context, j, min_of(first + k * panel_warps, count - 1));
          values[k].poll(context, from + column * Message<T>::words);
          keys[k].poll(context, from + key_offset);
        }
        top.poll(context, mailbox(context, j, count) + column * Message<T>::words);
        arrived = top.has_arrived();
        FLAG_UNROLL
        for (int k = 0; k < Batch; ++k) {
          arrived &= values[k].has_arrived();
          arrived &= keys[k].has_arrived();
        }
      }
      Part parts[Batch + 1];
      FLAG_UNROLL
      for (int k = 0; k < Batch; ++k) {
        parts[k] = first + k * panel_warps < count ? Part{values[k].value(), keys[k].value()} : Rules::none();
      }
      parts[Batch] = total;
      total = Batch == 1 ? parts[0] : Rules::combine(parts);
      first += Batch * panel_warps;
    } while (Batch > 1 && first < count);
    if (warp.lane() < width) store(&all.values[warp.index()].x[column], total.value);
    if (context.thread() < width) store(&all.top.x[column], top.value());
    if (warp.lane() == 0) all.keys[warp.index()] = total.key;
    context.barrier();
  }
};

template <class Rules>
FLAG_Error factor_panel(Queue& queue, const Rules& rules) {
  const FLAG_Dim m = rules.panel.m;
  const int n = rules.panel.n;
  const FLAG_Dim rows_each =
      std::max<FLAG_Dim>(ceil_div(ceil_div(m, queue.units), warp_size) * warp_size, panel_threads);
  const auto blocks = static_cast<unsigned>(ceil_div(m, rows_each));
  const auto steps = [&](int first, int last) {
    return PanelKernel<Rules>{rules, rows_each, first, last, queue.workspace};
  };
  if (blocks == 1) return launch(queue, {}, steps(0, n));
#ifdef FLAG_GRID_BARRIER
  if (const FLAG_Error error = launch_together(queue, blocks, steps(0, n)); error != FLAG_DECLINED) return error;
#endif
  for (int step = 0; step <= n; ++step) {
    if (const FLAG_Error error = launch(queue, {blocks}, steps(step, step))) return error;
  }
  return FLAG_SUCCESS;
}

// The width of the panels in which a routine should factor an m x n matrix, or 0 if it should decline.
inline int panel_width_for(const Queue& queue, FLAG_Datatype type, FLAG_Dim m, FLAG_Dim n) {
  const int full = with_floating(type, [](auto zero) { return panel_width<decltype(zero)>; });
  // Rows that do not fit in the registers are read again for each column.
  const int width = m > FLAG_Dim{queue.units} * panel_threads ? 16 : full;
  return n <= width || m * n * static_cast<FLAG_Dim>(bytes_of(type)) <= FLAG_PANEL_LOOP_BYTES ? width : 0;
}

}  // namespace flag::kernels
