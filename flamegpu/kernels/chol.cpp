// Cholesky of a diagonal block, fused with the solve for the rows below it. It is on every variant's critical path, so
// it is built for latency: panels of 4 columns, one barrier for each, and two teams of threads that work at once.
//
//   in step s   reads                    does                                                  writes
//   solvers     pending s, solved s-1    apply panel s-1 to panel s, and factor that           solved s
//   updaters    solved s-1               store panel s-1, and apply it to the trailing matrix  pending s+1
//
// So only the solvers' chain of pivots is serial. Every thread block factors the diagonal block for itself, and takes
// a few of the rows below along. An upper triangle is factored as the lower one of its transpose.
#include <flamegpu/kernels/context.hpp>

#include <cfloat>

namespace flag::kernels {
namespace {

constexpr int panel_width = 4;
constexpr int side = 16;  // the updaters form a square, over which the matrix is dealt cyclically
constexpr int updaters = side * side;

template <class T>
constexpr int order = leaf_order(sizeof(T));

// For each thread block: as many as its registers hold.
template <class T>
constexpr int rows_below = is_complex<T> ? side : 2 * side;

// The padding spreads a panel's columns over the banks.
template <class T>
using Panel = T[panel_width][order<T> + rows_below<T> + 32 / sizeof(T)];

// A thread block's part of the matrix.
struct Trapezoid {
  FLAG_Strided a;
  int n;
  int skipped, below;  // rows under the diagonal block: other thread blocks', and then its own
  bool along_rows;
};

template <class T>
FLAG_DEVICE T minus_adjoint_product(T c, T a, T b) {
  return minus_product(c, a, conjugate_if(true, b));
}

// A square root, and division by it, from one reciprocal square root: much shorter than sqrt followed by a division.
// One correction of each makes the result exact wherever it can be represented.
template <class Real>
class Root {
 public:
  FLAG_DEVICE explicit Root(Real square) : reciprocal_(reciprocal_root(square)), infinite_(square > largest) {
    const Real finite = infinite_ ? largest : square;
    const Real guess = finite * reciprocal_;
    root_ = std::fma(std::fma(-guess, guess, finite), reciprocal_ / 2, guess);
  }

  FLAG_DEVICE Real value() const { return infinite_ ? INFINITY : root_; }

  FLAG_DEVICE Real divide(Real x) const {
    const Real guess = x * reciprocal_;
    return std::fma(std::fma(-guess, root_, x), reciprocal_, guess);
  }
  FLAG_DEVICE Complex<Real> divide(Complex<Real> x) const { return {divide(x.re), divide(x.im)}; }

 private:
  static constexpr Real largest = sizeof(Real) == sizeof(float) ? FLT_MAX : DBL_MAX;

  Real reciprocal_;
  bool infinite_;
  Real root_;
};

// A solver has one row. Each factors the panel's small diagonal block for itself, so none waits for another.
// Returns whether its row has a bad pivot in this panel.
template <class T>
FLAG_DEVICE bool solve_panel(int row, int first, const Panel<T>& pending, const Panel<T>& previous, Panel<T>& solved) {
  // Rows 0 to 3 are the diagonal block's, and the last is the solver's own.
  constexpr int own = panel_width;
  const auto row_of = [&](int i) { return i == own ? row : first + i; };
  T x[own + 1][panel_width];
  FLAG_UNROLL
  for (int j = 0; j < panel_width; ++j) {
    FLAG_UNROLL
    for (int i = j; i <= own; ++i) x[i][j] = load(&pending[j][row_of(i)]);
  }

  FLAG_UNROLL
  for (const T* earlier : previous) {
    T column[own + 1];
    FLAG_UNROLL
    for (int i = 0; i <= own; ++i) column[i] = load(earlier + row_of(i));
    FLAG_UNROLL
    for (int j = 0; j < panel_width; ++j) {
      FLAG_UNROLL
      for (int i = j; i <= own; ++i) x[i][j] = minus_adjoint_product(x[i][j], column[i], column[j]);
    }
  }

  bool failed = false;
  FLAG_UNROLL
  for (int k = 0; k < panel_width; ++k) {
    const RealOf<T> pivot = real_part(x[k][k]);
    const Root<RealOf<T>> root(pivot);
    FLAG_UNROLL
    for (int i = k + 1; i <= own; ++i) x[i][k] = root.divide(x[i][k]);
    FLAG_UNROLL
    for (int j = k + 1; j < panel_width; ++j) {
      FLAG_UNROLL
      for (int i = j; i <= own; ++i) x[i][j] = minus_adjoint_product(x[i][j], x[i][k], x[j][k]);
    }
    const bool on_diagonal = row == first + k;
    failed |= on_diagonal && !(pivot > 0);
    store(&solved[k][row], on_diagonal ? make<T>(root.value()) : x[own][k]);
  }
  return failed;
}

// An updater's share of the trailing matrix: one element of each 16 x 16 block. The blocks move up the diagonal as
// they are used up, which keeps register indices constant without unrolling the main loop. Elements that are finished
// or above the diagonal fill with garbage that nothing uses.
template <class T>
class Share {
 public:
  FLAG_DEVICE Share(const Trapezoid& part, int thread)
      : row_(part.along_rows ? thread / side : thread % side), col_(part.along_rows ? thread % side : thread / side) {}

  // The identity extends the matrix to whole blocks.
  FLAG_DEVICE void fetch(const Trapezoid& part) {
    FLAG_UNROLL
    for (int b = 0; b < blocks; ++b) {
      const int j = col_ + b * side;
      FLAG_UNROLL
      for (int a = b; a < blocks; ++a) {
        const int i = row_ + a * side;
        x_[a][b] = i < part.n && j <= i ? load(element<T>(part.a, i, j)) : make<T>(i == j ? 1 : 0);
      }
      FLAG_UNROLL
      for (int a = 0; a < blocks_below; ++a) {
        const int i = row_ + a * side;
        below_[a][b] = i < part.below ? load(element<T>(part.a, order<T> + part.skipped + i, j)) : T{};
      }
    }
  }

  // Each even number of blocks has straight-line code, in which loads can run ahead of their uses.
  template <int Count = order<T> / side>
  FLAG_DEVICE void update(const Panel<T>& solved, int blocks_left) {
    if constexpr (Count > 2) {
      if (blocks_left <= Count - 2) return update<Count - 2>(solved, blocks_left);
    }
    FLAG_ROLLED
    for (const T* column : solved) {
      T right[Count];
      T lowest[blocks_below];
      FLAG_UNROLL
      for (int a = 0; a < blocks_below; ++a) lowest[a] = load(column + row_below(a));
      FLAG_UNROLL
      for (int a = 0; a < Count; ++a) {
        const T left = load(column + row_ + a * side);
        right[a] = load(column + col_ + a * side);
        FLAG_UNROLL
        for (int b = 0; b <= a; ++b) x_[a][b] = minus_adjoint_product(x_[a][b], left, right[b]);
        FLAG_UNROLL
        for (int c = 0; c < blocks_below; ++c) below_[c][a] = minus_adjoint_product(below_[c][a], lowest[c], right[a]);
      }
    }
  }

  // The panel lies in the first column of blocks, or starts the second.
  template <int Column>
  FLAG_DEVICE void publish(int first, int blocks_left, Panel<T>& pending) const {
    const int k = col_ + Column * side - first;
    if (k < 0 || k >= panel_width) return;
    FLAG_UNROLL
    for (int a = Column; a < blocks; ++a) {
      if (a < blocks_left) store(&pending[k][row_ + a * side], x_[a][Column]);
    }
    FLAG_UNROLL
    for (int a = 0; a < blocks_below; ++a) store(&pending[k][row_below(a)], below_[a][Column]);
  }

  FLAG_DEVICE void drop_first_block() {
    FLAG_UNROLL
    for (int b = 1; b < blocks; ++b) {
      FLAG_UNROLL
      for (int a = b; a < blocks; ++a) x_[a - 1][b - 1] = x_[a][b];
      FLAG_UNROLL
      for (int a = 0; a < blocks_below; ++a) below_[a][b - 1] = below_[a][b];
    }
    row_ += side;
    col_ += side;
  }

 private:
  static constexpr int blocks = order<T> / side;
  static constexpr int blocks_below = rows_below<T> / side;

  FLAG_DEVICE int row_below(int block) const { return order<T> + block * side + row_ % side; }

  int row_, col_;
  T x_[blocks][blocks] = {};
  T below_[blocks_below][blocks] = {};
};

template <class T>
FLAG_DEVICE void store_panel(const Trapezoid& part, int thread, int first, const Panel<T>& solved, bool with_diagonal) {
  constexpr int height = updaters / panel_width;
  const int k = part.along_rows ? thread % panel_width : thread / height;
  const int start = part.along_rows ? thread / panel_width : thread % height;
  FLAG_UNROLL
  for (int top = 0; top < order<T>; top += height) {
    const int i = top + start;
    if (with_diagonal && i >= first + k && i < part.n) store(element<T>(part.a, i, first + k), load(&solved[k][i]));
  }
  const int i = order<T> + start;
  if (start < part.below) store(element<T>(part.a, part.skipped + i, first + k), load(&solved[k][i]));
}

// Factors the first columns of a matrix with m rows.
template <class T>
struct CholPanel {
  static constexpr int solvers = order<T>;
  static constexpr int threads = updaters + solvers;
  static constexpr int blocks = 1;

  struct Shared {
    alignas(16) Panel<T> pending[2];
    alignas(16) Panel<T> solved[2];
    bool stores_diagonal;
  };

  FLAG_Strided a;
  int m;
  bool along_rows;
  void* status;
  FLAG_Dim position;
  void* counter;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const int thread = context.thread();
    const bool updater = thread < updaters;
    const int n = least(m, order<T>);
    const int skipped = static_cast<int>(context.block_x()) * rows_below<T>;
    const Trapezoid part{a, n, skipped, least(m - n - skipped, rows_below<T>), along_rows};
    const int rows = pieces(n, side) * side + part.below;

    int blocks_left = pieces(n, side);
    Share<T> share(part, thread);
    if (updater) {
      share.fetch(part);
      share.template publish<0>(0, blocks_left, shared.pending[0]);
    } else {
      // A panel of zeros comes before the first.
      for (int row = thread - updaters; row < rows; row += solvers) {
        for (T* column : shared.solved[1]) store(column + row, T{});
      }
    }
    context.barrier();
    if (thread == 0) shared.stores_diagonal = is_last_to_fetch(context);

    int first = 0;
    for (; first < n; --blocks_left, share.drop_first_block()) {
      FLAG_ROLLED
      for (const int end = least(first + side, n); first < end; first += panel_width) {
        const int now = first / panel_width % 2;
        const int next = first + panel_width;
        const Panel<T>& previous = shared.solved[now ^ 1];
        if (updater) {
          if (first > 0) store_panel<T>(part, thread, first - panel_width, previous, shared.stores_diagonal);
          share.update(previous, blocks_left);
          if (next % side == 0) {
            share.template publish<1>(next, blocks_left, shared.pending[now ^ 1]);
          } else {
            share.template publish<0>(next, blocks_left, shared.pending[now ^ 1]);
          }
        } else {
          FLAG_ROLLED
          for (int row = first + thread - updaters; row < rows; row += solvers) {
            const bool failed = solve_panel<T>(row, first, shared.pending[now], previous, shared.solved[now]);
            if (failed && row < n) context.atomic_min(follow<unsigned long long>(status), position + row);
          }
        }
        context.barrier();
      }
    }
    first -= panel_width;
    if (updater) store_panel<T>(part, thread, first, shared.solved[first / panel_width % 2], shared.stores_diagonal);
  }

  // The diagonal block may be overwritten only when every thread block has read it.
  FLAG_DEVICE bool is_last_to_fetch(const Context& context) const {
    if (context.grid_x() == 1) return true;
    context.fence();
    if (context.atomic_add(follow<unsigned>(counter), 1) + 1 < context.grid_x()) return false;
    context.fence();
    context.atomic_add(follow<unsigned>(counter), 0U - context.grid_x());
    return true;
  }
};

}  // namespace

// Two launches for each panel, as long as all of a panel's thread blocks can run at once.
FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args, Products products) {
  const int width = leaf_order(bytes_of(args->type));
  const int share = with_floating(args->type, [](auto zero) { return rows_below<decltype(zero)>; });
  if (args->n > width + FLAG_Dim{share} * queue_of(queue).units) return FLAG_DECLINED;
  const bool upper = args->uplo == FLAG_UPPER_TRIANGULAR;
  const bool complex = args->type >= FLAG_COMPLEX;
  const FLAG_Dim ld = args->a.ld;
  const FLAG_Trans trans = !upper ? FLAG_NO_TRANSPOSE : complex ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;
  for (FLAG_Dim done = 0;; done += width) {
    const auto m = static_cast<int>(args->n - done);
    const FLAG_Strided a{advanced(args->a.data, done * (ld + 1), args->type), upper ? ld : 1, upper ? 1 : ld, 0};
    const Grid grid{static_cast<unsigned>(m > width ? pieces(m - width, share) : 1)};
    const FLAG_Error factored = with_floating(args->type, [&](auto zero) {
      return launch(
          queue_of(queue), grid,
          CholPanel<decltype(zero)>{a, m, upper, args->status, args->position + done, queue_of(queue).counter});
    });
    if (factored != FLAG_SUCCESS || m <= width) return factored;
    const FLAG_Input below{advanced(a.data, width * a.row_stride, args->type), ld, trans};
    const FLAG_Output trailing{advanced(a.data, width * (ld + 1), args->type), ld};
    const FLAG_Rank_k_args product{args->type,   complex,     args->uplo, m - width, width,
                                   by_value(-1), by_value(1), below,      trailing};
    if (const FLAG_Error error = products.rank_k(queue, &product)) return error;
  }
}

}  // namespace flag::kernels
