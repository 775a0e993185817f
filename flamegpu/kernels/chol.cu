// Cholesky of a diagonal block, in one launch of one thread block. It is on every variant's critical path, so it is
// built for latency: panels of 4 columns, one barrier for each, and two teams of threads that work at the same time.
//
//   in step s   reads                    does                                                  writes
//   solvers     pending s, solved s-1    apply panel s-1 to panel s, and factor that           solved s
//   updaters    solved s-1               store panel s-1, and apply it to the trailing matrix  pending s+1
//
// So only the solvers' chain of pivots is serial. An upper triangle is factored as the lower one of its transpose.
#include <cfloat>
#include <flamegpu/kernels/launch.cuh>

namespace flag::kernels {
namespace {

constexpr int panel_width = 4;
constexpr int side = 16;  // the updaters form a square, over which the matrix is dealt cyclically
constexpr int updaters = side * side;

template <class T>
constexpr int order = max_chol_order(sizeof(T));

// The padding spreads a panel's columns over the banks.
template <class T>
using Panel = Cell<T>[panel_width][order<T> + 32 / sizeof(T)];

struct Triangle {
  FLAG_Strided a;
  int n;
  bool along_rows;
};

// c - a conj(b), in fused multiply-adds.
template <class T>
__device__ T minus_product(T c, T a, T b) {
  if constexpr (is_complex<T>) {
    return {fma(-a.im, b.im, fma(-a.re, b.re, c.re)), fma(a.re, b.im, fma(-a.im, b.re, c.im))};
  } else {
    return fma(-a, b, c);
  }
}

// A square root, and division by it, from one reciprocal square root: much shorter than sqrt followed by a division.
// One correction of each makes the result exact wherever it can be represented.
template <class Real>
class Root {
 public:
  __device__ explicit Root(Real square) : reciprocal_(rsqrt(square)), infinite_(square > largest) {
    const Real finite = infinite_ ? largest : square;
    const Real guess = finite * reciprocal_;
    root_ = fma(fma(-guess, guess, finite), reciprocal_ / 2, guess);
  }

  __device__ Real value() const { return infinite_ ? INFINITY : root_; }

  __device__ Real divide(Real x) const {
    const Real guess = x * reciprocal_;
    return fma(fma(-guess, root_, x), reciprocal_, guess);
  }
  __device__ Complex<Real> divide(Complex<Real> x) const { return {divide(x.re), divide(x.im)}; }

 private:
  static constexpr Real largest = sizeof(Real) == sizeof(float) ? FLT_MAX : DBL_MAX;

  Real reciprocal_;
  bool infinite_;
  Real root_;
};

// A solver has one row. Each factors the panel's small diagonal block for itself, so none waits for another.
// Returns whether its row has a bad pivot in this panel.
template <class T>
__device__ bool solve_panel(int row, int first, const Panel<T>& pending, const Panel<T>& previous, Panel<T>& solved) {
  // Rows 0 to 3 are the diagonal block's, and the last is the solver's own.
  constexpr int own = panel_width;
  const auto row_of = [&](int i) { return i == own ? row : first + i; };
  T x[own + 1][panel_width];
#pragma unroll
  for (int j = 0; j < panel_width; ++j) {
#pragma unroll
    for (int i = j; i <= own; ++i) x[i][j] = Cell<T>(pending[j][row_of(i)]).value;
  }

  if (first > 0) {
#pragma unroll
    for (int k = 0; k < panel_width; ++k) {
      T column[own + 1];
#pragma unroll
      for (int i = 0; i <= own; ++i) column[i] = Cell<T>(previous[k][row_of(i)]).value;
#pragma unroll
      for (int j = 0; j < panel_width; ++j) {
#pragma unroll
        for (int i = j; i <= own; ++i) x[i][j] = minus_product(x[i][j], column[i], column[j]);
      }
    }
  }

  bool failed = false;
#pragma unroll
  for (int k = 0; k < panel_width; ++k) {
    const RealOf<T> pivot = real_part(x[k][k]);
    const Root<RealOf<T>> root(pivot);
#pragma unroll
    for (int i = k + 1; i <= own; ++i) x[i][k] = root.divide(x[i][k]);
#pragma unroll
    for (int j = k + 1; j < panel_width; ++j) {
#pragma unroll
      for (int i = j; i <= own; ++i) x[i][j] = minus_product(x[i][j], x[i][k], x[j][k]);
    }
    const bool on_diagonal = row == first + k;
    failed |= on_diagonal && !(pivot > 0);
    solved[k][row] = {on_diagonal ? make<T>(root.value()) : x[own][k]};
  }
  return failed;
}

// An updater's share of the trailing matrix: one element of each 16 x 16 block. The blocks move up the diagonal as
// they are used up, which keeps register indices constant without unrolling the main loop. Elements that are finished
// or above the diagonal fill with garbage that nothing uses.
template <class T>
class Share {
 public:
  __device__ Share(const Triangle& triangle, int thread)
      : row_(triangle.along_rows ? thread / side : thread % side),
        col_(triangle.along_rows ? thread % side : thread / side),
        blocks_left_((triangle.n + side - 1) / side) {}

  // The identity extends the matrix to whole blocks.
  __device__ void load(const Triangle& triangle) {
#pragma unroll
    for (int a = 0; a < blocks; ++a) {
#pragma unroll
      for (int b = 0; b <= a; ++b) {
        const int i = row_ + a * side;
        const int j = col_ + b * side;
        x_[a][b] =
            i < triangle.n && j <= i ? Cell<T>(element<Cell<T>>(triangle.a, i, j)).value : make<T>(i == j ? 1 : 0);
      }
    }
  }

  __device__ void update(const Panel<T>& solved) {
    T right[blocks][panel_width];
#pragma unroll
    for (int a = 0; a < blocks; ++a) {
      if (a >= blocks_left_) break;
#pragma unroll
      for (int k = 0; k < panel_width; ++k) {
        const T left = Cell<T>(solved[k][row_ + a * side]).value;
        right[a][k] = Cell<T>(solved[k][col_ + a * side]).value;
#pragma unroll
        for (int b = 0; b <= a; ++b) x_[a][b] = minus_product(x_[a][b], left, right[b][k]);
      }
    }
  }

  __device__ void publish(int first, Panel<T>& pending) {
    if (first > 0 && first % side == 0) drop_first_block();
    if (col_ < first || col_ >= first + panel_width) return;
#pragma unroll
    for (int a = 0; a < blocks; ++a) {
      if (a < blocks_left_) pending[col_ - first][row_ + a * side] = {x_[a][0]};
    }
  }

 private:
  static constexpr int blocks = order<T> / side;

  __device__ void drop_first_block() {
#pragma unroll
    for (int a = 1; a < blocks; ++a) {
#pragma unroll
      for (int b = 1; b <= a; ++b) x_[a - 1][b - 1] = x_[a][b];
    }
    row_ += side;
    col_ += side;
    --blocks_left_;
  }

  int row_, col_, blocks_left_;
  T x_[blocks][blocks];
};

template <class T>
__device__ void store_panel(const Triangle& triangle, int thread, int first, const Panel<T>& solved) {
#pragma unroll
  for (int base = 0; base < panel_width * order<T>; base += updaters) {
    const int index = base + thread;
    const int i = triangle.along_rows ? index / panel_width : index % order<T>;
    const int k = triangle.along_rows ? index % panel_width : index / order<T>;
    if (i >= first + k && i < triangle.n) element<Cell<T>>(triangle.a, i, first + k) = solved[k][i];
  }
}

template <class T>
__global__ void __launch_bounds__(updaters + order<T>, 1)
    chol_block(Triangle triangle, long long* status, long long position) {
  __shared__ Panel<T> pending[2];
  __shared__ Panel<T> solved[2];
  const int thread = static_cast<int>(threadIdx.x);
  const bool updater = thread < updaters;
  const int row = thread - updaters;
  const int padded_order = (triangle.n + side - 1) / side * side;

  Share<T> share(triangle, thread);
  if (updater) {
    share.load(triangle);
    share.publish(0, pending[0]);
  }
  __syncthreads();

  bool failed = false;
  int first = 0;
  int now = 0;
  for (; first < triangle.n; first += panel_width, now ^= 1) {
    const int other = now ^ 1;
    if (updater) {
      if (first > 0) {
        store_panel<T>(triangle, thread, first - panel_width, solved[other]);
        share.update(solved[other]);
      }
      share.publish(first + panel_width, pending[other]);
    } else if (row >= first && row < padded_order) {
      failed |= solve_panel<T>(row, first, pending[now], solved[other], solved[now]);
    }
    __syncthreads();
  }
  if (updater) store_panel<T>(triangle, thread, first - panel_width, solved[now ^ 1]);
  if (failed && row < triangle.n) atomicMin(status, position + row);
}

}  // namespace

cudaError_t chol(cudaStream_t stream, const FLAG_Chol_args& args) {
  const bool upper = args.uplo == FLAG_UPPER_TRIANGULAR;
  const Triangle triangle{
      {args.a.data, upper ? args.a.ld : 1, upper ? 1 : args.a.ld, 0}, static_cast<int>(args.n), upper};
  return with_floating(args.type, [&](auto zero) {
    using T = decltype(zero);
    return launch(chol_block<T>, 1, updaters + order<T>, stream, triangle, reinterpret_cast<long long*>(args.status),
                  args.position);
  });
}

}  // namespace flag::kernels
