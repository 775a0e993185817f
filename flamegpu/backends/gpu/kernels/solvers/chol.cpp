// Cholesky of a diagonal block, fused with the solve for the rows below it. It is on every variant's critical path, so
// it is built for latency: panels of 4 columns, one barrier for each, and two teams of threads that work at once.
//
//   in step s   reads                    does                                                  writes
//   solvers     pending s, solved s-1    apply panel s-1 to panel s, and factor that           solved s
//   updaters    solved s-1               store panel s-1, and apply it to the trailing matrix  pending s+1
//
// So only the solvers' chain of pivots is serial. Every thread block factors the diagonal block for itself, and takes
// a few of the rows below along. An upper triangle is factored as the lower one of its transpose.
#include <flamegpu/backends/gpu/kernels/instructions.hpp>

#include <cfloat>

namespace flag::kernels {
namespace {

constexpr int step_width = 4;
constexpr int side = 16;  // the updaters form a square, over which the matrix is distributed cyclically
constexpr int updaters = side * side;

template <class T>
constexpr int order = leaf_order(sizeof(T));

// The rows below the diagonal block that one thread block takes: as many as its registers hold.
template <class T>
constexpr int rows_below = is_complex<T> ? side : 2 * side;

// The padding spreads a panel's columns over the banks.
template <class T>
using SharedPanel = T[step_width][order<T> + rows_below<T> + 32 / sizeof(T)];

// A thread block's part of the matrix. A small diagonal block is numbered as the end of a full one.
struct Trapezoid {
  FLAG_Strided a;      // from row and column `begin` on
  int begin, end;      // of the diagonal block
  int skipped, below;  // rows under it: other thread blocks', and then its own
  bool along_rows;

  template <class T>
  FLAG_DEVICE T* at(int i, int j) const {
    return element<T>(a, i - begin, j - begin);
  }
};

template <class T>
FLAG_DEVICE T minus_adjoint_product(T c, T a, T b) {
  return minus_product(c, a, conjugate_if(true, b));
}

template <class Real>
constexpr Real largest = static_cast<Real>(sizeof(Real) == sizeof(float) ? FLT_MAX : DBL_MAX);

// A square root, and division by it, from one reciprocal square root: much shorter than sqrt followed by a division.
// One correction of each makes the result exact wherever it can be represented.
// Taking the square to be `Ordinary`, which is normal and positive, saves all branches. If it is not, the root may be
// NaN.
template <class Real, bool Ordinary>
class Root {
 public:
  FLAG_DEVICE explicit Root(Real square) : infinite_(!Ordinary && square > largest<Real>) {
    const Real finite = infinite_ ? largest<Real> : square;
    Real guess;
    if constexpr (Ordinary && sizeof(Real) == sizeof(double)) {
      // One step of Newton's method is enough before the corrections.
      const Real rough = rough_reciprocal_root(square);
      const Real error = std::fma(-square * rough, rough / 2, 0.5);
      reciprocal_ = std::fma(rough, error, rough);
      guess = std::fma(square * rough, error, square * rough);
    } else {
      reciprocal_ = reciprocal_root(square);
      guess = finite * reciprocal_;
    }
    root_ = std::fma(std::fma(-guess, guess, finite), reciprocal_ / 2, guess);
  }

  FLAG_DEVICE Real value() const { return infinite_ ? INFINITY : root_; }

  FLAG_DEVICE Real divide(Real x) const {
    const Real guess = x * reciprocal_;
    return std::fma(std::fma(-guess, root_, x), reciprocal_, guess);
  }
  FLAG_DEVICE Complex<Real> divide(Complex<Real> x) const { return {divide(x.re), divide(x.im)}; }

 private:
  bool infinite_;
  Real reciprocal_, root_;
};

// A solver has Count rows, `order` apart, of which those before `end` exist. Each solver factors the panel's small
// diagonal block for itself, so none waits for another. Returns the first column whose pivot is not positive, or the
// panel's width if there is none. If the pivots were wrongly taken to be `Ordinary`, it returns some column.
template <class T, int Count, bool Ordinary>
FLAG_DEVICE int solve_panel(int row, int end, int first, const SharedPanel<T>& pending, const SharedPanel<T>& previous,
                            SharedPanel<T>& solved) {
  using Real = RealOf<T>;
  const auto own_row = [&](int r) { return r == 0 || row + r * order<T> < end ? row + r * order<T> : row; };
  // A column has the diagonal block's rows, and then the solver's own.
  constexpr int own = step_width;
  constexpr int height = own + Count;
  const auto load_column = [&](T(&to)[height], const T* from) {
    const Packet<T, own> top = load_packet<own>(from + first);
    FLAG_UNROLL
    for (int i = 0; i < height; ++i) to[i] = i < own ? top.at[i % own] : load(from + own_row(i - own));
  };
  T x[step_width][height];
  const auto subtract = [&](const T(&column)[height], int from) {
    FLAG_UNROLL
    for (int j = from; j < step_width; ++j) {
      FLAG_UNROLL
      for (int i = j; i < height; ++i) x[j][i] = minus_adjoint_product(x[j][i], column[i], column[j]);
    }
  };

  FLAG_UNROLL
  for (int j = 0; j < step_width; ++j) load_column(x[j], pending[j]);
  FLAG_UNROLL
  for (const T* earlier : previous) {
    T column[height];
    load_column(column, earlier);
    subtract(column, 0);
  }

  int bad = step_width;
  FLAG_UNROLL
  for (int k = 0; k < step_width; ++k) {
    const Real pivot = real_part(x[k][k]);
    const Root<Real, Ordinary> root(pivot);
    // A NaN reaches every later root.
    if (Ordinary ? k + 1 == step_width && std::isnan(root.value()) : !(pivot > 0)) bad = min_of(bad, k);
    FLAG_UNROLL
    for (int i = k + 1; i < height; ++i) x[k][i] = root.divide(x[k][i]);
    subtract(x[k], k + 1);
    store(&solved[k][row], row == first + k ? make<T>(root.value()) : x[k][own]);
    FLAG_UNROLL
    for (int r = 1; r < Count; ++r) {
      if (own_row(r) != row) store(&solved[k][own_row(r)], x[k][own + r]);
    }
  }
  return bad;
}

// An updater's part of the trailing matrix: one element of each 16 x 16 block. Elements that are finished or above the
// diagonal fill with garbage that nothing uses.
//
// A warp has 8 rows and 4 columns of each block, so its part of 2 x 2 blocks is what the tensor cores update at once.
template <class T, bool Tensor>
class TrailingPart {
 public:
  FLAG_DEVICE explicit TrailingPart(const Context& context)
      : context_(context),
        row_(context.thread() / mma::lanes % 2 * 8 + mma::in_a(lane(), 0).row),
        col_(context.thread() / mma::lanes / 2 * 4 + mma::in_a(lane(), 0).col) {}

  // The identity extends the matrix to whole blocks.
  FLAG_DEVICE void fetch(const Trapezoid& part) {
    const FLAG_Dim down = side * part.a.row_stride;
    const FLAG_Dim across = side * part.a.col_stride;
    const T* starts[2] = {part.at<T>(row_, col(0)), part.at<T>(row_, col(1) - side)};
    FLAG_UNROLL
    for (int b = 0; b < blocks; ++b) {
      const T* top = starts[b % 2] + b * across;
      const T* lowest = top + (order<T> + part.skipped) * part.a.row_stride;
      const int diagonal = col(b) - b * side;
      const int end = b * side < part.begin ? 0 : part.end - row_;
      const T* from = top + b * down;
      FLAG_UNROLL
      for (int a = b; a < blocks; ++a, from += down) {
        x_[a][b] =
            a * side < end && (a > b || diagonal <= row_) ? load(from) : make<T>(a == b && row_ == diagonal ? 1 : 0);
      }
      FLAG_UNROLL
      for (int a = 0; a < blocks_below; ++a) {
        x_[blocks + a][b] = row_ + a * side < part.below ? load(lowest + a * down) : T{};
      }
    }
  }

  // Applies a solved panel, and hands over the one that starts at column `next`. Each even number of blocks that are
  // left has straight-line code, whose register indices are constants and whose loads can run ahead of their uses.
  template <int First = 0>
  FLAG_DEVICE void advance(const SharedPanel<T>& solved, int next, SharedPanel<T>& pending) {
    if constexpr (First + 2 < blocks) {
      if (next >= (First + 2) * side) return advance<First + 2>(solved, next, pending);
    }
    if constexpr (Tensor) {
      update_fragments<First>(solved);
    } else {
      update_elements<First>(solved);
    }
    publish<First>(next, pending);
  }

  // Publishes one of the first two panels.
  FLAG_DEVICE void start(int next, SharedPanel<T>& pending) const { publish<0, blocks, 2>(next, pending); }

  // Copies the panel that starts at column `next` to shared memory. It lies in a block column from First to End.
  template <int First, int End = First + 2, int Step = 1>
  FLAG_DEVICE void publish(int next, SharedPanel<T>& pending) const {
    FLAG_UNROLL
    for (int b = First; b < End; b += Step) {
      const int k = col(b) - next;
      if (k < 0 || k >= step_width) continue;
      FLAG_UNROLL
      for (int a = b; a < height; ++a) store(&pending[k][row_ + a * side], x_[a][b]);
    }
  }

 private:
  static constexpr int blocks = order<T> / side;
  static constexpr int blocks_below = rows_below<T> / side;
  static constexpr int height = blocks + blocks_below;

  FLAG_DEVICE int lane() const { return context_.thread() % mma::lanes; }

  // Odd blocks have their columns in another order, which keeps the tensor cores' operands in different banks.
  FLAG_DEVICE static int column_in(int block, int place) { return block * side + (place ^ (block % 2 * 2)); }
  FLAG_DEVICE int col(int block) const { return column_in(block, col_); }

  template <int First>
  FLAG_DEVICE void update_elements(const SharedPanel<T>& solved) {
    FLAG_ROLLED
    for (const T* column : solved) {
      T right[blocks];
      FLAG_UNROLL
      for (int a = First; a < height; ++a) {
        const T left = load(column + row_ + a * side);
        if (a < blocks) right[a % blocks] = load(column + col(a));
        FLAG_UNROLL
        for (int b = First; b < min_of(a + 1, blocks); ++b) x_[a][b] = minus_adjoint_product(x_[a][b], left, right[b]);
      }
    }
  }

  template <int First>
  FLAG_DEVICE void update_fragments(const SharedPanel<T>& solved) {
    const mma::Place in_b = mma::in_b(lane(), 0);
    const T* column = solved[in_b.row];
    const int across = column_in(in_b.col % 2, col_ - in_b.row + in_b.col / 2);
    T right[blocks][1];
    FLAG_UNROLL
    for (int a = First; a < height; a += 2) {
      const T left[2] = {column[row_ + a * side], column[row_ + (a + 1) * side]};
      if (a < blocks) right[a % blocks][0] = -column[across + a * side];
      FLAG_UNROLL
      for (int b = First; b < min_of(a + 1, blocks); b += 2) {
        T sums[4];
        FLAG_UNROLL
        for (int e = 0; e < 4; ++e) sums[e] = x_[a + e / 2][b + e % 2];
        mma::multiply(context_, sums, left, right[b]);
        FLAG_UNROLL
        for (int e = 0; e < 4; ++e) x_[a + e / 2][b + e % 2] = sums[e];
      }
    }
  }

  const Context& context_;
  int row_, col_;
  T x_[height][blocks] = {};
};

// An updater's part in storing the solved panels, one after another.
template <class T>
class Writer {
 public:
  FLAG_DEVICE Writer(const Trapezoid& part, int thread)
      : k_(part.along_rows ? thread % step_width : thread / height),
        row_(part.along_rows ? thread / step_width : thread % height),
        to_(part.at<T>(row_, part.begin + k_)) {}

  FLAG_DEVICE void store_next(const Trapezoid& part, int first, const SharedPanel<T>& solved, bool with_diagonal) {
    constexpr int count = order<T> / height;
    const T* from = &solved[k_][row_];
    T values[count + 1];
    FLAG_UNROLL
    for (int a = 0; a <= count; ++a) values[a] = a < count || row_ < part.below ? load(from + a * height) : T{};
    if (row_ < part.below) store(to_ + (order<T> + part.skipped) * part.a.row_stride, values[count]);
    FLAG_UNROLL
    for (int a = 0; a < count; ++a) {
      const int i = row_ + a * height;
      if (with_diagonal & (i >= first + k_) & (i < part.end)) store(to_ + part.a.row_stride * height * a, values[a]);
    }
    to_ += step_width * part.a.col_stride;
  }

 private:
  static constexpr int height = updaters / step_width;

  int k_, row_;
  T* to_;
};

// Factors the first columns of a matrix with m rows.
template <class T, bool Tensor>
struct CholPanel {
  static constexpr int solvers = order<T>;
  static constexpr int threads = updaters + solvers;

  struct Stage {
    alignas(16) SharedPanel<T> pending;
    alignas(16) SharedPanel<T> solved;
  };
  struct Shared {
    Stage stages[2];
    bool stores_diagonal;
  };

  FLAG_Strided a;
  int m;
  bool along_rows;
  void* status;
  FLAG_Dim position;
  void* counter;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    // The tensor-core form never runs on older cards, so it is not compiled for them.
    if (Tensor && FLAG_SM > 0 && FLAG_SM < 800) return;
    const int thread = context.thread();
    const bool updater = thread < updaters;
    const int n = min_of(m, order<T>);
    const int begin = (order<T> - n) / (2 * side) * (2 * side);
    const int skipped = static_cast<int>(context.block_x()) * rows_below<T>;
    const Trapezoid part{a, begin, begin + n, skipped, min_of(m - n - skipped, rows_below<T>), along_rows};

    TrailingPart<T, Tensor> trailing(context);
    if (updater) {
      trailing.fetch(part);
      trailing.start(begin, shared.stages[0].pending);
    } else {
      // A panel of zeros comes before the first.
      for (int row = thread - updaters; row < order<T> + rows_below<T>; row += solvers) {
        for (T* column : shared.stages[1].solved) store(column + row, T{});
      }
    }
    context.barrier();

    Writer<T> writer(part, thread);
    const auto first_of = [&](int step) { return begin + step * step_width; };
    const auto before = [&](int step) -> Stage& { return shared.stages[~step & 1]; };
    const auto write = [&](int step) {
      writer.store_next(part, first_of(step - 1), before(step).solved, shared.stores_diagonal);
    };
    const int steps = ceil_div(n, step_width);
    in_two_teams(
        context, updater, steps,
        [&](int step) {
          if (step == 0) {
            if (thread == 0) shared.stores_diagonal = is_last_to_fetch(context);
            trailing.start(first_of(1), before(0).pending);
          } else {
            write(step);
            trailing.advance(before(step).solved, first_of(step + 1), before(step).pending);
          }
        },
        [&](int step) { solve(context, part, first_of(step), shared.stages[step & 1], before(step).solved); });
    if (updater) write(steps);
  }

  FLAG_DEVICE void solve(const Context& context, const Trapezoid& part, int first, Stage& stage,
                         const SharedPanel<T>& previous) const {
    const int row = first + context.thread() - updaters;
    const int end = order<T> + part.below;
    if (row >= end) return;
    // The test is the same throughout a warp.
    const int unusual = row - context.thread() % mma::lanes + solvers < end
                            ? solve_panel<T, 2, true>(row, end, first, stage.pending, previous, stage.solved)
                            : solve_panel<T, 1, true>(row, end, first, stage.pending, previous, stage.solved);
    if (unusual == step_width) return;
    FLAG_ROLLED
    for (int i = row; i < end; i += solvers) {
      const int bad = solve_panel<T, 1, false>(i, end, first, stage.pending, previous, stage.solved);
      if (bad < step_width && i == first + bad && i < part.end) {
        context.atomic_min(follow<unsigned long long>(status), position + i - part.begin);
      }
    }
  }

  // The diagonal block may be overwritten only when every thread block has read it.
  FLAG_DEVICE bool is_last_to_fetch(const Context& context) const {
    return context.grid_x() == 1 || arrive(context, follow<unsigned>(counter)) + 1 == context.grid_x();
  }
};

}  // namespace

// Two launches for each panel, as long as all of a panel's thread blocks can run at once.
FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args, decltype(&rank_k) run_rank_k) {
  const int width = leaf_order(bytes_of(args->type));
  const int rows_per_block = with_floating(args->type, [](auto zero) { return rows_below<decltype(zero)>; });
  // Where FP64 is weak, arithmetic costs more than a launch, and the diagonal block is factored only once.
  const bool repeats = !queue_of(queue).weak_fp64 || args->type == FLAG_FLOAT || args->type == FLAG_COMPLEX;
  if (args->n > width + (repeats ? FLAG_Dim{rows_per_block} * queue_of(queue).units : 0)) return FLAG_DECLINED;
  const bool upper = args->uplo == FLAG_UPPER_TRIANGULAR;
  const bool complex = args->type >= FLAG_COMPLEX;
  const FLAG_Dim ld = args->a.ld;
  const FLAG_Trans trans = !upper ? FLAG_NO_TRANSPOSE : complex ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;
  for (FLAG_Dim done = 0;; done += width) {
    const auto m = static_cast<int>(args->n - done);
    const FLAG_Strided a{advanced(args->a.data, done * (ld + 1), args->type), upper ? ld : 1, upper ? 1 : ld, 0};
    const Grid grid{static_cast<unsigned>(m > width ? ceil_div(m - width, rows_per_block) : 1)};
    const auto factor = [&](auto zero, auto tensor) {
      using Kernel = CholPanel<decltype(zero), decltype(tensor)::value>;
      return launch(queue_of(queue), grid,
                    Kernel{a, m, upper, args->status, args->position + done, queue_of(queue).counter});
    };
    const FLAG_Error factored =
        args->type == FLAG_DOUBLE && queue_of(queue).tensor_cores
            ? factor(0.0, std::true_type{})
            : with_floating(args->type, [&](auto zero) { return factor(zero, std::false_type{}); });
    if (factored != FLAG_SUCCESS || m <= width) return factored;
    const FLAG_Input below{advanced(a.data, width * a.row_stride, args->type), ld, trans};
    const FLAG_Output trailing{advanced(a.data, width * (ld + 1), args->type), ld};
    const FLAG_Rank_k_args product{args->type,   complex,     args->uplo, m - width, width,
                                   by_value(-1), by_value(1), below,      trailing,  {}};
    if (const FLAG_Error error = run_rank_k(queue, &product)) return error;
  }
}

}  // namespace flag::kernels
