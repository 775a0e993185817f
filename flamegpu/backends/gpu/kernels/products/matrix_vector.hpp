// The kernels of GEMV, SYMV and HEMV, after KBLAS.
//
// A is cut into row panels, whose boundaries follow the 128-byte lines of its memory and not its own first row. Several
// thread blocks share a row panel, and each walks along a slice of its columns. A thread keeps the same rows
// throughout, so their sums and their part of x stay in registers, and it loads the next column while it multiplies
// this one.
#pragma once

#include <flamegpu/backends/gpu/kernels/instructions.hpp>

namespace flag::kernels {

// What an element a(i, j) does: y[i] += a x[j], y[j] += a x[i], or both.
enum class Use { plain, transposed, both };

// The columns that this device holds, side by side, of a matrix that may be spread. See FLAG_Share_args.
struct LocalColumns {
  FLAG_Dim origin = 0, block = 0, period = 0;  // with no period, it holds them all

  FLAG_HOST_DEVICE FLAG_Dim skipped() const { return origin < 0 ? -origin : 0; }

  FLAG_HOST_DEVICE FLAG_Dim held_before(FLAG_Dim col) const {
    if (period == 0) return col;
    const FLAG_Dim past = col - origin;
    return past <= 0 ? 0 : past / period * block + min_of(past % period, block) - skipped();
  }
  FLAG_HOST_DEVICE FLAG_Dim column(FLAG_Dim held) const {
    return period == 0 ? held : origin + held + skipped() + (held + skipped()) / block * (period - block);
  }
  // How many of the `count` from `held` on follow one another in the matrix too.
  FLAG_HOST_DEVICE FLAG_Dim adjacent(FLAG_Dim held, FLAG_Dim count) const {
    return period == 0 ? count : min_of(count, block - (held + skipped()) % block);
  }
};

struct RowPanels {
  static constexpr int max_threads = 256;
  static constexpr int min_lanes = 4;
  static constexpr int packets = 4;  // of one column, for each thread

  FLAG_Dim rows, cols;  // of A as it is stored
  FLAG_Uplo uplo;
  LocalColumns local;
  FLAG_Dim held = local.held_before(cols);
  bool aligned = false;      // whether packets can be loaded whole
  int lead = 0;              // rows of the first row panel that lie above A
  int lanes = 0, depth = 0;  // a block's threads, down and across
  int tile = 0;              // rows in a row panel
  FLAG_Dim slice = 0;        // held columns for a block

  FLAG_HOST_DEVICE FLAG_Dim count() const { return ceil_div<FLAG_Dim>(rows + lead, tile); }
  FLAG_HOST_DEVICE FLAG_Dim top(FLAG_Dim panel) const { return panel * tile - lead; }

  // The held columns in which a row panel has elements.
  FLAG_HOST_DEVICE FLAG_Dim first_col(FLAG_Dim panel) const {
    return uplo == FLAG_UPPER_TRIANGULAR && panel > 0 ? local.held_before(top(panel)) : 0;
  }
  FLAG_HOST_DEVICE FLAG_Dim end_col(FLAG_Dim panel) const {
    return uplo == FLAG_LOWER_TRIANGULAR ? local.held_before(min_of(top(panel + 1), cols)) : held;
  }
};

// Where the blocks' sums go. The kernels conjugate no element of A, so conj(A) x is formed as conj(A conj(x)).
struct Sums {
  enum Way { direct, ordered, atomic };

  FLAG_Scalar alpha, beta;
  FLAG_Vector y;
  bool conjugated;
  Way way = direct;
  void* of_rows = nullptr;  // if ordered: for each slice, a sum for each row
  void* of_cols = nullptr;  // and for each row panel, a sum for each held column

  template <class T>
  FLAG_DEVICE T times_alpha(T sum) const {
    const T factor = scalar<T>(alpha);
    return equals(factor, 0) ? T{} : scaled(factor, conjugate_if(conjugated, sum));
  }

  template <class T>
  FLAG_DEVICE void finish(FLAG_Dim i, T sum) const {
    T* place = follow<T>(y.data) + i * y.step;
    const T factor = scalar<T>(beta);
    store(place, equals(factor, 0) ? times_alpha(sum) : times_alpha(sum) + scaled(factor, load(place)));
  }

  // Passes on one block's partial sum for element i.
  template <class T>
  FLAG_DEVICE void deliver(const Context& context, const void* partial, FLAG_Dim offset, FLAG_Dim i, T sum) const {
    if (way == direct) return finish(i, sum);
    if (way == ordered) return store(follow<T>(partial) + (offset + i), sum);
    RealOf<T>* place = reinterpret_cast<RealOf<T>*>(follow<T>(y.data) + i * y.step);
    const T term = times_alpha(sum);
    context.atomic_add(place, real_part(term));
    if constexpr (is_complex<T>) context.atomic_add(place + 1, imag_part(term));
  }
};

template <class T, Use How>
struct MatrixVector {
  static constexpr int threads = RowPanels::max_threads;
  static constexpr int blocks = 2;
  static constexpr int width = packet_size<T>;
  static constexpr int packets = RowPanels::packets;
  static constexpr bool sums_rows = How != Use::transposed;
  static constexpr bool sums_cols = How != Use::plain;
  // The steps whose products with x wait in shared memory, to be added down the lanes together.
  static constexpr int batch = sizeof(T) <= 8 ? 8 : 4;

  // It holds, in turn, the row panel's part of x, each batch with its rows padded by one, and the rows' sums.
  struct Shared {
    static constexpr int for_batch = batch * (threads + threads / RowPanels::min_lanes);
    alignas(16) T at[std::max(threads * packets * width, for_batch)];
  };

  RowPanels panels;
  const void* a;
  FLAG_Dim ld;
  FLAG_Vector x;
  bool hermitian;
  Sums sums;

  // What a thread holds of one column.
  struct Rows {
    Packet<T, width> part[packets];
  };
  struct Column {
    Rows rows;
    T factor;
  };
  // The rows of the row panel at which a column has elements, and the one on the diagonal.
  struct Extent {
    int first, last, diagonal;
    FLAG_DEVICE bool has(int row) const { return row >= first && row < last; }
  };

  // One block's work. If it is `Whole`, every row of the row panel has an element in every column, and packets are
  // aligned.
  template <bool Whole>
  class Walk {
   public:
    FLAG_DEVICE Walk(const MatrixVector& kernel, const Context& context, Shared& shared)
        : kernel_(kernel),
          panels_(kernel.panels),
          context_(context),
          shared_(shared.at),
          top_(panels_.top(context.block_x())),
          lane_(context.thread() % panels_.lanes),
          thread_col_(context.thread() / panels_.lanes) {}

    FLAG_DEVICE void run(FLAG_Dim first, FLAG_Dim end) {
      if constexpr (sums_cols) take_x();
      held_ = first;
      FLAG_ROLLED
      for (int left = static_cast<int>(end - first); left > 0; left -= cols_, held_ += cols_) {
        first_ = panels_.local.column(held_);
        cols_ = static_cast<int>(panels_.local.adjacent(held_, left));
        walk_adjacent_columns();
      }
      if constexpr (sums_rows) deliver_rows();
    }

   private:
    FLAG_DEVICE void walk_adjacent_columns() {
      const int depth = panels_.depth;
      Column even{};
      Column odd{};
      fetch(even, thread_col_);
      for (int start = 0; start < cols_; start += batch * depth) {
        FLAG_ROLLED
        for (int slot = thread_col_; slot < batch * depth; slot += 2 * depth) {
          fetch(odd, start + slot + depth);
          multiply(even, start + slot, slot);
          fetch(even, start + slot + 2 * depth);
          multiply(odd, start + slot + depth, slot + depth);
        }
        if constexpr (sums_cols) deliver_batch(start);
      }
    }

    FLAG_DEVICE bool aligned() const { return Whole || panels_.aligned; }
    FLAG_DEVICE int block_threads() const { return panels_.lanes * panels_.depth; }

    // Neighbouring lanes take neighbouring packets or, where those are not aligned, neighbouring elements.
    FLAG_DEVICE int row_of(int k, int e) const {
      return k * width * panels_.lanes + (aligned() ? lane_ * width + e : e * panels_.lanes + lane_);
    }

    FLAG_DEVICE Extent extent_of_panel() const {
      return {top_ < 0 ? static_cast<int>(-top_) : 0,
              static_cast<int>(min_of<FLAG_Dim>(panels_.rows - top_, panels_.tile)), -1};
    }

    FLAG_DEVICE Extent extent_of(int col) const {
      Extent extent = extent_of_panel();
      if constexpr (How == Use::both) {
        const FLAG_Dim diagonal = first_ + col - top_;
        if (diagonal < 0 || diagonal >= panels_.tile) return extent;
        extent.diagonal = static_cast<int>(diagonal);
        if (panels_.uplo == FLAG_LOWER_TRIANGULAR) extent.first = extent.diagonal;
        if (panels_.uplo == FLAG_UPPER_TRIANGULAR) extent.last = extent.diagonal + 1;
      }
      return extent;
    }

    FLAG_DEVICE T x_at(FLAG_Dim i) const { return load_input<1>(follow<T>(kernel_.x.data) + i * kernel_.x.step).at[0]; }

    FLAG_DEVICE void fetch(Column& column, int col) const {
      if (col >= cols_) return;
      const T* from = follow<T>(kernel_.a) + (top_ + (held_ + col) * kernel_.ld);
      const Extent extent = Whole ? Extent{} : extent_of(col);
      FLAG_UNROLL
      for (int k = 0; k < packets; ++k) {
        if (Whole || (aligned() && extent.has(row_of(k, 0)) && extent.has(row_of(k, width - 1)))) {
          column.rows.part[k] = load_input<width>(from + row_of(k, 0));
        } else {
          FLAG_UNROLL
          for (int e = 0; e < width; ++e) {
            if (extent.has(row_of(k, e))) column.rows.part[k].at[e] = load_input<1>(from + row_of(k, e)).at[0];
          }
        }
      }
      if constexpr (sums_rows) column.factor = x_at(first_ + col);
    }

    FLAG_DEVICE void multiply(const Column& column, int col, int slot) {
      if (col >= cols_) return;
      const Extent extent = Whole ? Extent{} : extent_of(col);
      const T factor = conjugate_if(kernel_.x.conjugated != 0, column.factor);
      T dot{};
      FLAG_UNROLL
      for (int k = 0; k < packets; ++k) {
        FLAG_UNROLL
        for (int e = 0; e < width; ++e) {
          if (!Whole && !extent.has(row_of(k, e))) continue;
          const bool on_diagonal = !Whole && How == Use::both && row_of(k, e) == extent.diagonal;
          T element = column.rows.part[k].at[e];
          if (on_diagonal && kernel_.hermitian) element = make<T>(real_part(element));
          if constexpr (sums_rows) sums_.part[k].at[e] = plus_product(sums_.part[k].at[e], element, factor);
          if (sums_cols && !on_diagonal) dot = plus_product(dot, element, x_.part[k].at[e]);
        }
      }
      if constexpr (sums_cols) store(shared_ + slot * (panels_.lanes + 1) + lane_, dot);
    }

    // Through shared memory, since every thread column needs the same part, and x may be strided.
    FLAG_DEVICE void take_x() {
      const Extent extent = extent_of_panel();
      const bool conjugated = (kernel_.x.conjugated != 0) != kernel_.hermitian;
      for (int row = context_.thread(); row < panels_.tile; row += block_threads()) {
        store(shared_ + row, extent.has(row) ? conjugate_if(conjugated, x_at(top_ + row)) : T{});
      }
      context_.barrier();
      FLAG_UNROLL
      for (int k = 0; k < packets; ++k) {
        if (aligned()) {
          x_.part[k] = load_packet<width>(shared_ + row_of(k, 0));
        } else {
          FLAG_UNROLL
          for (int e = 0; e < width; ++e) x_.part[k].at[e] = load(shared_ + row_of(k, e));
        }
      }
      context_.barrier();
    }

    FLAG_DEVICE void deliver_batch(int start) const {
      context_.barrier();
      const int count = min_of(batch * panels_.depth, cols_ - start);
      for (int slot = context_.thread(); slot < count; slot += block_threads()) {
        const T* dots = shared_ + slot * (panels_.lanes + 1);
        T sum{};
        FLAG_ROLLED
        for (int lane = 0; lane < panels_.lanes; lane += RowPanels::min_lanes) {
          sum = sum + ((load(dots + lane) + load(dots + lane + 1)) + (load(dots + lane + 2) + load(dots + lane + 3)));
        }
        kernel_.sums.deliver(context_, kernel_.sums.of_cols, context_.block_x() * panels_.held + held_ - first_,
                             first_ + start + slot, conjugate_if(kernel_.hermitian, sum));
      }
      context_.barrier();
    }

    FLAG_DEVICE void deliver_rows() const {
      T* own = shared_ + thread_col_ * panels_.tile;
      FLAG_UNROLL
      for (int k = 0; k < packets; ++k) {
        if (aligned()) {
          store_packet(own + row_of(k, 0), sums_.part[k]);
        } else {
          FLAG_UNROLL
          for (int e = 0; e < width; ++e) store(own + row_of(k, e), sums_.part[k].at[e]);
        }
      }
      context_.barrier();
      const Extent extent = extent_of_panel();
      for (int row = extent.first + context_.thread(); row < extent.last; row += block_threads()) {
        T sum{};
        for (int thread_col = 0; thread_col < panels_.depth; ++thread_col)
          sum = sum + load(shared_ + thread_col * panels_.tile + row);
        kernel_.sums.deliver(context_, kernel_.sums.of_rows, context_.block_y() * panels_.rows, top_ + row, sum);
      }
    }

    const MatrixVector& kernel_;
    const RowPanels& panels_;
    const Context& context_;
    T* shared_;
    FLAG_Dim top_;
    int lane_, thread_col_;
    // The adjacent columns that it is walking along: where they start among the held ones and in the matrix.
    FLAG_Dim held_ = 0, first_ = 0;
    int cols_ = 0;
    Rows x_{}, sums_{};
  };

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const FLAG_Dim top = panels.top(context.block_x());
    const FLAG_Dim start = context.block_y() * panels.slice;
    const FLAG_Dim first = start > panels.first_col(context.block_x()) ? start : panels.first_col(context.block_x());
    const FLAG_Dim end = min_of(start + panels.slice, panels.end_col(context.block_x()));
    if (first >= end) return;
    const bool off_diagonal =
        How != Use::both || panels.local.column(end - 1) < top || panels.local.column(first) >= top + panels.tile;
    if (panels.aligned && top >= 0 && top + panels.tile <= panels.rows && off_diagonal) {
      Walk<true>(*this, context, shared).run(first, end);
    } else {
      Walk<false>(*this, context, shared).run(first, end);
    }
  }
};

// Adds up the blocks' sums in a fixed order, so that results repeat bit for bit.
template <class T>
struct AddSums {
  static constexpr int threads = 256;
  struct Shared {
    alignas(16) T at[threads];
  };

  RowPanels panels;
  Sums sums;
  FLAG_Dim outputs;
  int width;  // elements of y for a block. The threads that share one take turns with its terms.

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const FLAG_Dim i = FLAG_Dim{context.block_x()} * width + context.thread() % width;
    const int turn = context.thread() / width;
    const int turns = threads / width;
    T sum{};
    const auto add = [&](const T* terms, FLAG_Dim length, FLAG_Dim first, FLAG_Dim end) {
      for (FLAG_Dim term = first + turn; term < end; term += turns)
        sum = sum + load_input<1>(terms + term * length).at[0];
    };
    const FLAG_Dim panel = (i + panels.lead) / panels.tile;
    if (i < outputs && sums.of_rows) {
      const FLAG_Dim first = panels.first_col(panel);
      const FLAG_Dim end = panels.end_col(panel);
      if (first < end) add(follow<T>(sums.of_rows) + i, panels.rows, first / panels.slice, ceil_div(end, panels.slice));
    }
    const FLAG_Dim held = panels.local.held_before(i);
    if (i < outputs && sums.of_cols && panels.local.column(held) == i) {
      add(follow<T>(sums.of_cols) + held, panels.held, panels.uplo == FLAG_LOWER_TRIANGULAR ? panel : 0,
          panels.uplo == FLAG_UPPER_TRIANGULAR ? panel + 1 : panels.count());
    }
    store(shared.at + context.thread(), sum);
    context.barrier();
    if (turn > 0 || i >= outputs) return;
    for (int other = 1; other < turns; ++other) sum = sum + load(shared.at + other * width + context.thread());
    sums.finish(i, sum);
  }
};

}  // namespace flag::kernels
