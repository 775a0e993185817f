// LU with partial pivoting, in three launches for each panel: the panel, its swaps and solve, and a product.
#include <flamegpu/backends/gpu/kernels/solvers/panel.hpp>
#include <flamegpu/backends/gpu/kernels/solvers/substitution.hpp>

namespace flag::kernels {
namespace {

// A summary is the row that would be the pivot.
template <class T>
struct LuPanel {
  using Element = T;
  using Bits = BitsOf<RealOf<T>>;

  // Magnitudes order as their bits do. A rank is those bits plus 1, and 0 for a row that cannot be the pivot.
  struct Key {
    Bits rank = 0, row = 0;
  };
  using Tally = Key;
  struct Decision {
    PanelRow<T> pivot_row, top;
    int row;
  };

  Panel<T> panel;
  void* pivots;
  void* status;
  std::int64_t position;

  FLAG_DEVICE static Summary<T, Key> none() { return {}; }

  template <int Count, int First = 0, int End = Count>
  FLAG_DEVICE static Summary<T, Key> combine(const Summary<T, Key> (&parts)[Count]) {
    if constexpr (End - First == 1) {
      return parts[First];
    } else {
      const Summary<T, Key> a = combine<Count, First, (First + End) / 2>(parts);
      const Summary<T, Key> b = combine<Count, (First + End) / 2, End>(parts);
      const bool earlier = static_cast<unsigned>(b.key.row) < static_cast<unsigned>(a.key.row);
      return b.key.rank + earlier > a.key.rank ? b : a;
    }
  }

  FLAG_DEVICE void measure(const Warp& /*warp*/, Key& best, const PanelRow<T>& row, FLAG_Dim i, int j) const {
    const RealOf<T> size = amax_rank(row.x[0], i - j);
    const Bits rank = i < 0 || size < 0 ? 0 : same_bits<Bits>(size) + 1;
    if (rank > best.rank) best = {rank, static_cast<Bits>(i)};
  }

  template <class RowAt>
  FLAG_DEVICE Key summarise(const Warp& warp, const Key& own, RowAt row_at, PanelRow<T>& values) const {
    Bits rank = 0;
    FLAG_UNROLL
    for (int shift = 8 * sizeof(Bits) - 32; shift >= 0; shift -= 32) {
      const bool leads = (own.rank ^ rank) >> shift >> 31U >> 1U == 0;
      rank |= Bits{warp.max(leads ? static_cast<unsigned>(own.rank >> shift) : 0)} << shift;
    }
    const unsigned row = ~warp.max(own.rank == rank ? ~static_cast<unsigned>(own.row) : 0);
    if (rank > 0 && own.rank == rank && own.row == row) values = row_at(row);
    return {rank, row};
  }

  FLAG_DEVICE void decide(const Context& context, int j, const Summary<T, Key>& best, const PanelRow<T>& top,
                          Decision& decision) const {
    const int k = context.thread();
    const auto row = static_cast<int>(best.key.row);
    if (k >= panel_width<T>) return;
    const int column = top.column_of(k, j);
    store(&decision.pivot_row.x[k], column < j ? T{} : best.value);
    store(&decision.top.x[k], load(&top.x[k]));
    if (k == 0) decision.row = row;
    if (context.block_x() > 0 || column >= panel.n) return;
    store(panel.at(j, column), best.value);
    if (k > 0) return;
    follow<int>(pivots)[j] = row - j;
    if (equals(best.value, 0)) context.atomic_min(follow<unsigned long long>(status), position + j);
  }

  FLAG_DEVICE int apply(const Decision& decision, PanelRow<T>& row, FLAG_Dim i, int j) const {
    const T pivot = load(&decision.pivot_row.x[0]);
    const bool swapped = i == decision.row;
    if (swapped) row.assign(decision.top);
    row.eliminate(j, equals(pivot, 0) ? row.x[0] : row.x[0] / pivot, decision.pivot_row);
    return swapped ? 0 : j;
  }
};

// Applies a panel's swaps to the columns on both sides of it, and solves for the rows of U to its right. Each lane
// traces where two rows' final contents come from, its own and its pivot's, so that all rows move at once.
template <class T>
struct SwapAndSolve {
  static constexpr int threads = 128;
  static constexpr int per_warp = 2;
  static constexpr int columns = per_warp * threads / warp_size;
  struct Shared {
    SharedTriangle<T> l;
    int others[warp_size];
  };

  FLAG_Strided a;  // from the panel's first row down
  const void* pivots;
  FLAG_Dim left, beside;  // the columns to its left, and those on both sides
  int width;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const Warp warp(context);
    const int lane = warp.lane();
    const bool swaps = lane < width;
    const int other = lane + (swaps ? follow<const int>(pivots)[lane] : 0);
    const FLAG_Strided l{static_cast<T*>(a.data) + left * a.col_stride, 1, a.col_stride, 0};
    shared.l.template fetch<threads>(context, l, width);
    if (warp.index() == 0) shared.others[lane] = other;
    context.barrier();

    int from[2] = {lane, other};
    bool moves_other = other >= width;
    FLAG_UNROLL
    for (int k = warp_size - 1; k >= 0; --k) {
      const int partner = shared.others[k];
      moves_other &= k >= lane || partner != other;
      FLAG_UNROLL
      for (int& row : from) row = row == k ? partner : row == partner ? k : row;
    }
    moves_other &= swaps;

    const FLAG_Dim first = FLAG_Dim{context.block_x()} * columns + FLAG_Dim{warp.index()} * per_warp;
    const auto column = [&](int c) { return element<T>(a, 0, first + c + (first + c < left ? 0 : width)); };
    T top[per_warp];
    T below[per_warp];
    FLAG_UNROLL
    for (int c = 0; c < per_warp; ++c) {
      top[c] = swaps && first + c < beside ? load(column(c) + from[0]) : T{};
      below[c] = moves_other && first + c < beside ? load(column(c) + from[1]) : T{};
    }
    context.barrier();
    if (first >= left) substitute(warp, top, [&](int k) { return shared.l(lane, k); }, [](T x) { return x; });
    FLAG_UNROLL
    for (int c = 0; c < per_warp; ++c) {
      if (swaps && first + c < beside) store(column(c) + lane, top[c]);
      if (moves_other && first + c < beside) store(column(c) + other, below[c]);
    }
  }
};

}  // namespace

FLAG_Error lu(FLAG_Queue* queue, const FLAG_Lu_args* args, decltype(&gemm) run_gemm) {
  const auto& [type, m, n, a, pivots, status, position] = *args;
  const int step = panel_width_for(queue_of(queue), type, m, n);
  if (step == 0) return FLAG_DECLINED;
  const auto at = [args](FLAG_Dim i, FLAG_Dim j) { return advanced(args->a.data, i + j * args->a.ld, args->type); };
  for (FLAG_Dim j = 0;; j += step) {
    const auto width = static_cast<int>(min_of(n - j, step));
    const FLAG_Dim next = j + width;
    const FLAG_Error factored = with_floating(type, [&](auto zero) {
      using T = decltype(zero);
      const Panel<T> panel{{at(j, j), args->a.ld}, args->m - j, width};
      const FLAG_Error error =
          factor_panel(queue_of(queue), LuPanel<T>{panel, args->pivots + j, args->status, args->position + j});
      if (error != FLAG_SUCCESS || width == args->n) return error;
      const SwapAndSolve<T> kernel{{at(j, 0), 1, args->a.ld, 0}, args->pivots + j, j, args->n - width, width};
      return launch(queue_of(queue), {static_cast<unsigned>(ceil_div(kernel.beside, kernel.columns))}, kernel);
    });
    if (factored != FLAG_SUCCESS || next == n) return factored;
    const FLAG_Input l21{at(next, j), a.ld, FLAG_NO_TRANSPOSE};
    const FLAG_Input u12{at(j, next), a.ld, FLAG_NO_TRANSPOSE};
    const FLAG_Output a22{at(next, next), a.ld};
    const FLAG_Gemm_args update{type, m - next, n - next, width, by_value(-1), by_value(1), l21, u12, a22, {}};
    if (const FLAG_Error error = run_gemm(queue, &update)) return error;
  }
}

}  // namespace flag::kernels
