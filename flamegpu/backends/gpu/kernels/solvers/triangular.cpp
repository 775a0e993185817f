// The leaves of TRSM and TRMM. Strides reduce every side, triangle and transposition to a lower triangle on the left.
#include <flamegpu/backends/common/arguments.hpp>
#include <flamegpu/backends/gpu/kernels/products/product.hpp>
#include <flamegpu/backends/gpu/kernels/solvers/substitution.hpp>

namespace flag::kernels {
namespace {

constexpr int panel = 16;  // rows in a step, and right-hand sides in a block
constexpr int pitch = panel + 2;

// B := alpha L⁻¹ B or alpha L B, from the top, a panel of rows at a time. In each step three things overlap:
//
//   workers   multiply the panel's rows of L by the rows of B above, 2 x 2 results each
//   solvers   (16 of the workers) then substitute within the panel, a right-hand side each
//   movers    meanwhile fetch the next panel of L and B, and store the one before
template <class T>
struct TriangularLeaf {
  static constexpr int order = leaf_order(sizeof(T));
  static constexpr int workers = panel * panel / 4;
  static constexpr int movers = 128;
  static constexpr int threads = workers + movers;
  // Only sm_80 and sm_90 have both the shared memory and the registers for the larger number.
  static constexpr int blocks = (sizeof(T) > 8 ? 2 : 3) - (FLAG_SM == 800 || FLAG_SM == 900 ? 0 : 1);

  using Rows = T[order][pitch];
  struct Shared {
    alignas(16) Rows l[2];  // a panel of L's rows, transposed
    alignas(16) Rows b;
    Divisor<T> divisors[order];
  };

  FLAG_Strided l, b;
  int n;
  FLAG_Dim count;  // of right-hand sides
  FLAG_Scalar alpha;
  bool solve, unit;
  bool l_along_rows, b_along_rows;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const int thread = context.thread();
    const int mover = thread - workers;
    const FLAG_Dim left = FLAG_Dim{context.block_x()} * panel;
    const int width = static_cast<int>(min_of(count - left, panel));
    const T factor = scalar<T>(alpha);
    if (equals(factor, 0)) {
      for (int index = thread; index < n * width; index += threads)
        store(element<T>(b, index % n, left + index / n), T{});
      return;
    }

    if (mover >= 0) {
      fetch(shared, mover, 0, left, width);
      if (solve && !unit && mover < n) {
        shared.divisors[mover] = Divisor<T>::of(conjugate_if(l.conjugated, load(element<T>(l, mover, mover))));
      }
      await_copies<0>();
    }
    context.barrier();

    int top = 0;
    for (; top < n; top += panel) {
      const Rows& rows = shared.l[top / panel % 2];
      if (mover >= 0) {
        if (top + panel < n) fetch(shared, mover, top + panel, left, width);
        if (solve && top > 0) store_panel(shared, mover, top - panel, left, width);
      } else if (solve) {
        update(rows, shared.b, thread, top, factor);
      } else {
        multiply(rows, shared.b, thread, top, factor, left, width);
      }
      context.barrier();
      if (solve && thread < width) substitute(rows, shared, thread, top);
      await_copies<0>();
      context.barrier();
    }
    if (solve && mover >= 0) store_panel(shared, mover, top - panel, left, width);
  }

  // Visits a mover's places in a square of 16, with neighbouring movers on neighbours in memory.
  template <class Visit>
  FLAG_DEVICE static void in_square(int mover, bool along_rows, Visit visit) {
    FLAG_UNROLL
    for (int first = 0; first < panel; first += movers / panel) {
      const int slow = first + mover / panel;
      visit(along_rows ? slow : mover % panel, along_rows ? mover % panel : slow);
    }
  }

  // What lies outside the operands is left as it was, and reaches only results that are never stored.
  FLAG_DEVICE void fetch(Shared& shared, int mover, int top, FLAG_Dim left, int width) const {
    in_square(mover, b_along_rows, [&](int i, int j) {
      copy_async<1>(&shared.b[top + i][j], element<T>(b, top + i, left + j), top + i < n && j < width);
    });
    Rows& rows = shared.l[top / panel % 2];
    in_square(mover, l_along_rows, [&](int i, int first) {
      const int end = top + i < n ? top + i + (solve || unit ? 0 : 1) : 0;
      const T* from = element<T>(l, top + i, first);
      for (int k = first; k < end; k += panel, from += panel * l.col_stride) copy_async<1>(&rows[k][i], from);
    });
    commit_copies();
  }

  FLAG_DEVICE void store_panel(const Shared& shared, int mover, int top, FLAG_Dim left, int width) const {
    in_square(mover, b_along_rows, [&](int i, int j) {
      if (top + i < n && j < width) store(element<T>(b, top + i, left + j), load(&shared.b[top + i][j]));
    });
  }

  // The worker's part of L10 B0.
  FLAG_DEVICE void add_above(T (&sums)[2][2], const Rows& rows, const Rows& x, int row, int col, int top) const {
    for (int first = 0; first < top; first += panel) {
      FLAG_UNROLL
      for (int k = 0; k < panel; ++k) {
        const Packet<T, 2> from_l = load_packet<2>(&rows[first + k][row]);
        const Packet<T, 2> from_x = load_packet<2>(&x[first + k][col]);
        FLAG_UNROLL
        for (int e = 0; e < 4; ++e) {
          T& sum = sums[e / 2][e % 2];
          sum = plus_product(sum, conjugate_if(l.conjugated, from_l.at[e / 2]), from_x.at[e % 2]);
        }
      }
    }
  }

  FLAG_DEVICE void update(const Rows& rows, Rows& x, int worker, int top, T factor) const {
    const ThreadPosition<panel / 2> position(worker);
    T sums[2][2] = {};
    add_above(sums, rows, x, 2 * position.col, 2 * position.row, top);
    FLAG_UNROLL
    for (int i = 0; i < 2; ++i) {
      T* pair = &x[top + 2 * position.col + i][2 * position.row];
      const Packet<T, 2> old = load_packet<2>(pair);
      store_packet(pair,
                   Packet<T, 2>{{scaled(factor, old.at[0]) - sums[i][0], scaled(factor, old.at[1]) - sums[i][1]}});
    }
  }

  FLAG_DEVICE void substitute(const Rows& rows, Shared& shared, int column, int top) const {
    T x[panel];
    FLAG_UNROLL
    for (int i = 0; i < panel; ++i) x[i] = load(&shared.b[top + i][column]);
    FLAG_UNROLL
    for (int k = 0; k < panel; ++k) {
      const T quotient = shared.divisors[top + k].divide(x[k]);
      x[k] = unit ? x[k] : quotient;
      FLAG_UNROLL
      for (int i = k + 1; i < panel; ++i) {
        x[i] = minus_product(x[i], conjugate_if(l.conjugated, load(&rows[top + k][i])), x[k]);
      }
    }
    FLAG_UNROLL
    for (int i = 0; i < panel; ++i) store(&shared.b[top + i][column], x[i]);
  }

  FLAG_DEVICE void multiply(const Rows& rows, const Rows& x, int worker, int top, T factor, FLAG_Dim left,
                            int width) const {
    const ThreadPosition<panel / 2> position(worker);
    const int row = 2 * position.col;
    const int col = 2 * position.row;
    T sums[2][2] = {};
    add_above(sums, rows, x, row, col, top);
    for (int k = 0; k < row + 2; ++k) {
      const Packet<T, 2> from_l = load_packet<2>(&rows[top + k][row]);
      const Packet<T, 2> from_x = load_packet<2>(&x[top + k][col]);
      FLAG_UNROLL
      for (int e = 0; e < 4; ++e) {
        T& sum = sums[e / 2][e % 2];
        if (unit && k == row + e / 2) {
          sum = sum + from_x.at[e % 2];
        } else if (k <= row + e / 2) {
          sum = plus_product(sum, conjugate_if(l.conjugated, from_l.at[e / 2]), from_x.at[e % 2]);
        }
      }
    }
    FLAG_UNROLL
    for (int e = 0; e < 4; ++e) {
      const int i = top + row + e / 2;
      const int j = col + e % 2;
      if (i < n && j < width) store(element<T>(b, i, left + j), scaled(factor, sums[e / 2][e % 2]));
    }
  }
};

// Copies a part of B, and with the first part the triangle, with zeros beyond it and its diagonal written out.
template <class T>
struct CopyFactors {
  static constexpr int threads = 256;
  using Shared = NoShared;

  FLAG_Strided b, b_copy, a, a_copy;
  unsigned rows, cols, n;
  bool lower, unit;

  FLAG_DEVICE void operator()(const Context& context, Shared& /*shared*/) const {
    const unsigned index = context.block_x() * threads + context.thread();
    if (index < rows * cols) {
      store(element<T>(b_copy, index % rows, index / rows), load(element<T>(b, index % rows, index / rows)));
    }
    if (index >= n * n) return;
    const unsigned i = index % n;
    const unsigned j = index / n;
    const bool stored = i == j ? !unit : (i > j) == lower;
    store(element<T>(a_copy, i, j), stored ? load(element<T>(a, i, j)) : make<T>(i == j ? 1 : 0));
  }
};

// Those zeros turn an Inf or NaN in B into NaN in rows that it should not reach. This computes each NaN again without
// them. `a` and `b_copy` are the factors with the triangle on the left.
template <class T>
struct RedoNans {
  static constexpr int threads = 256;
  using Shared = NoShared;

  FLAG_Strided b, a, b_copy;
  FLAG_Scalar alpha;
  unsigned rows, cols;
  bool left, lower, unit;

  FLAG_DEVICE void operator()(const Context& context, Shared& /*shared*/) const {
    const unsigned index = context.block_x() * threads + context.thread();
    if (index >= rows * cols) return;
    T* result = element<T>(b, index % rows, index / rows);
    const T found = load(result);
    if (!std::isnan(real_part(found)) && !std::isnan(imag_part(found))) return;
    const unsigned i = left ? index % rows : index / rows;
    const unsigned j = left ? index / rows : index % rows;
    const auto factor = [&](unsigned k) { return conjugate_if(a.conjugated, load(element<T>(a, i, k))); };
    const T own = load(element<T>(b_copy, i, j));
    T sum = unit ? own : factor(i) * own;
    const unsigned end = lower ? i : left ? rows : cols;
    FLAG_ROLLED
    for (unsigned k = lower ? 0 : i + 1; k < end; ++k)
      sum = plus_product(sum, factor(k), load(element<T>(b_copy, k, j)));
    store(result, scaled(scalar<T>(alpha), sum));
  }
};

FLAG_Dim count_of(const FLAG_Triangular_args& args) { return args.side == FLAG_LEFT ? args.n : args.m; }

// Whether the stored triangle must be transposed to bring it to the left.
bool needs_transposing(const FLAG_Triangular_args& args) {
  return (args.a.trans != FLAG_NO_TRANSPOSE) != (args.side == FLAG_RIGHT);
}

// Whether the triangle is a lower one once it is on the left.
bool acts_as_lower(const FLAG_Triangular_args& args) {
  return (args.uplo == FLAG_LOWER_TRIANGULAR) != needs_transposing(args);
}

LowerSystem as_lower_system(const FLAG_Triangular_args& args) {
  const FLAG_Dim n = order_of(args);
  FLAG_Strided l{const_cast<void*>(args.a.data), 1, args.a.ld, args.a.trans == FLAG_CONJ_TRANSPOSE};
  FLAG_Strided b{args.b.data, 1, args.b.ld, 0};
  if (needs_transposing(args)) l = transposed(l);
  if (args.side == FLAG_RIGHT) b = transposed(b);
  if (!acts_as_lower(args)) {
    l = reversed(l, n, args.type);
    b = {advanced(b.data, (n - 1) * b.row_stride, args.type), -b.row_stride, b.col_stride, 0};
  }
  return {l, b, n, count_of(args), args.alpha, args.diag == FLAG_UNIT_DIAG};
}

FLAG_Error run_leaf(Queue& queue, const FLAG_Triangular_args& args, bool solve) {
  const LowerSystem system = as_lower_system(args);
  return with_floating(args.type, [&](auto zero) {
    return launch(
        queue, {static_cast<unsigned>(ceil_div(system.count, panel))},
        TriangularLeaf<decltype(zero)>{system.l, system.b, static_cast<int>(system.n), system.count, args.alpha, solve,
                                       system.unit, needs_transposing(args), args.side == FLAG_RIGHT});
  });
}

// Halving a triangle of middle size would spend more time in launches than in arithmetic. With it and a part of B
// copied to the workspace, the product is one GEMM that skips the zeros.
FLAG_Error multiply_copies(Queue& queue, const FLAG_Triangular_args& args) {
  constexpr FLAG_Dim largest = 1024;
  constexpr FLAG_Dim grain = 16;
  const FLAG_Dim n = order_of(args);
  const FLAG_Dim ld = ceil_div(n, grain) * grain;
  const FLAG_Dim room = static_cast<FLAG_Dim>(queue.workspace_bytes / bytes_of(args.type)) / ld - ld;
  if (n > largest || room < ld) return FLAG_DECLINED;

  const bool left = args.side == FLAG_LEFT;
  const bool unit = args.diag == FLAG_UNIT_DIAG;
  const FLAG_Dim count = count_of(args);
  const FLAG_Dim part = ceil_div(ceil_div(count, ceil_div(count, room / grain * grain)), grain) * grain;
  const FLAG_Strided a{const_cast<void*>(args.a.data), 1, args.a.ld, 0};
  const FLAG_Strided a_copy{queue.workspace, 1, ld, args.a.trans == FLAG_CONJ_TRANSPOSE};
  const FLAG_Strided b_copy{advanced(queue.workspace, ld * ld, args.type), 1, left ? ld : part, 0};
  const FLAG_Input triangle{a_copy.data, ld, args.a.trans};
  const FLAG_Input copied{b_copy.data, b_copy.col_stride, FLAG_NO_TRANSPOSE};
  const FLAG_Input factors[] = {left ? triangle : copied, left ? copied : triangle};
  const bool lower = acts_as_lower(args);
  const FLAG_Strided a_on_left = needs_transposing(args) ? transposed(a_copy) : a_copy;
  const FLAG_Strided b_on_right = left ? b_copy : transposed(b_copy);
  for (FLAG_Dim first = 0; first < count; first += part) {
    const FLAG_Dim size = min_of(count - first, part);
    const auto rows = static_cast<unsigned>(left ? n : size);
    const auto cols = static_cast<unsigned>(left ? size : n);
    const auto order = static_cast<unsigned>(first == 0 ? n : 0);
    const FLAG_Strided b{advanced(args.b.data, left ? first * args.b.ld : first, args.type), 1, args.b.ld, 0};
    Product product = product_of(
        {args.type, rows, cols, n, args.alpha, by_value(0), factors[0], factors[1], {b.data, args.b.ld}, {}});
    product.band = lower ? (left ? Band::up_to_row : Band::up_to_col) : (left ? Band::from_row : Band::from_col);
    const FLAG_Error error = with_floating(args.type, [&](auto zero) {
      using Copy = CopyFactors<decltype(zero)>;
      using Redo = RedoNans<decltype(zero)>;
      const Copy copy{b, b_copy, a, a_copy, rows, cols, order, args.uplo == FLAG_LOWER_TRIANGULAR, unit};
      const Redo redo{b, a_on_left, b_on_right, args.alpha, rows, cols, left, lower, unit};
      FLAG_Error result = launch(queue, {ceil_div(std::max(rows * cols, order * order), Copy::threads)}, copy);
      if (result == FLAG_SUCCESS) result = multiply(queue, product);
      return result == FLAG_SUCCESS ? launch(queue, {ceil_div(rows * cols, Redo::threads)}, redo) : result;
    });
    if (error != FLAG_SUCCESS) return error;
  }
  return FLAG_SUCCESS;
}

bool is_leaf(const FLAG_Triangular_args& args) { return order_of(args) <= leaf_order(bytes_of(args.type)); }

}  // namespace

FLAG_Error trsm(FLAG_Queue* queue, const FLAG_Triangular_args* args) {
  if (is_leaf(*args)) return run_leaf(queue_of(queue), *args, true);
  return solve_vectors(queue_of(queue), args->type, as_lower_system(*args));
}

FLAG_Error trmm(FLAG_Queue* queue, const FLAG_Triangular_args* args) {
  return is_leaf(*args) ? run_leaf(queue_of(queue), *args, false) : multiply_copies(queue_of(queue), *args);
}

}  // namespace flag::kernels
