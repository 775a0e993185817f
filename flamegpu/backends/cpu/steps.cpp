// Lists of steps. A step goes to this back end's kernels if its operands lie as they need, and else to the plain loops.
#include <flamegpu/backends/cpu/steps.hpp>

#include <flamegpu/backends/common/steps/team.hpp>
#include <flamegpu/backends/cpu/level3.hpp>
#include <flamegpu/backends/cpu/vectors.hpp>

#include <optional>

namespace flag::cpu {
namespace {

using namespace elementwise;

// With less arithmetic than this, the plain loops finish before a kernel has started.
constexpr Dim min_multiply_adds = 32;

template <class T>
steps::Operand<T, Dim> operand_of(const FLAG_Strided& a) {
  return {static_cast<T*>(a.data), a.row_stride, a.col_stride, is_complex<T> && a.conjugated != 0};
}

// The operand as the BLAS would have it, if they can.
template <class T>
std::optional<Block<T>> as_block(const steps::Operand<T, Dim>& a, Dim rows, Dim cols) {
  if ((rows == 1 || a.row_stride == 1) && (cols == 1 || a.col_stride >= rows)) {
    return Block<T>{a.data, rows, cols, 1, cols == 1 ? rows : a.col_stride, a.conjugated};
  }
  if ((cols == 1 || a.col_stride == 1) && a.row_stride >= cols) {
    return Block<T>{a.data, rows, cols, a.row_stride, 1, a.conjugated};
  }
  return std::nullopt;
}

// Each of its functions runs the step, or gives FLAG_DECLINED.
template <class T>
class TunedStep {
  using R = RealOf<T>;
  using Operand = steps::Operand<T, Dim>;

 public:
  TunedStep(FLAG_Queue* queue, const FLAG_Step& step, int* info)
      : queue_(queue), step_(step), info_(info), m_(step.m), n_(step.n) {}

  FLAG_Error run() const {
    if (m_ == 0) return FLAG_DECLINED;
    switch (step_.function) {
      case FLAG_STEP_SWAP: return swap(a(), c(), m_, n_);
      case FLAG_STEP_SWAP_SYMMETRIC: return swap_symmetric();
      case FLAG_STEP_ROTATE: return rotate();
      case FLAG_STEP_SEARCH: return search();
      case FLAG_STEP_NORM: return norm();
      case FLAG_STEP_COLUMN_NORMS: return column_norms();
      case FLAG_STEP_HOUSEHOLDER: return householder();
      case FLAG_STEP_REFLECT: return reflect();
      case FLAG_STEP_PRODUCT: return product();
      case FLAG_STEP_RANK_2K: return rank_2();
      case FLAG_STEP_SOLVE:
      case FLAG_STEP_MULTIPLY: return triangular();
      case FLAG_STEP_CHOL:
      case FLAG_STEP_LU: return factor();
      default: return FLAG_DECLINED;
    }
  }

 private:
  Operand a() const { return operand_of<T>(step_.a); }
  Operand b() const { return operand_of<T>(step_.b); }
  Operand c() const { return operand_of<T>(step_.c); }
  Operand d() const { return operand_of<T>(step_.d); }

  template <class Element>
  Element* room(Dim count) const {
    return reinterpret_cast<Element*>(workspace(queue_, count * sizeof(Element)));
  }

  // Calls kernel(x, y, count) for the contiguous runs of two m x n matrices, if they have any.
  static FLAG_Error for_runs(Operand x, Operand y, Dim m, Dim n, const auto& kernel) {
    if (m == 1 || x.row_stride != 1) std::tie(x, y, m, n) = std::tuple(x.transposed(), y.transposed(), n, m);
    if (m == 1 || x.row_stride != 1 || y.row_stride != 1 || x.conjugated != y.conjugated) return FLAG_DECLINED;
    for (Dim j = 0; j < n; ++j) kernel(x.address(0, j), y.address(0, j), m);
    return FLAG_SUCCESS;
  }

  static FLAG_Error swap(Operand x, Operand y, Dim m, Dim n) {
    if (m == 1) std::tie(x, y, m, n) = std::tuple(x.transposed(), y.transposed(), n, m);
    for (Dim j = 0; j < n; ++j) {
      if (x.conjugated == y.conjugated) {
        vector_kernels<T>().swap(x.address(0, j), x.row_stride, y.address(0, j), y.row_stride, m);
        continue;
      }
      for (Dim i = 0; i < m; ++i) {
        const T kept = x(i, j);
        x.set(i, j, y(i, j));
        y.set(i, j, kept);
      }
    }
    return FLAG_SUCCESS;
  }

  FLAG_Error rotate() const {
    const R cosine = real_part(value_of<T>(step_.alpha));
    const T sine = conjugate_if(c().conjugated, value_of<T>(step_.beta));
    return for_runs(c(), d(), m_, n_,
                    [&](T* x, T* y, Dim count) { vector_kernels<T>().rotate(cosine, sine, x, y, count); });
  }

  // Exchanges the elements [first, end) of two columns.
  static void swap_part(const Operand& x, const Operand& y, Dim first, Dim end) {
    if (first < end) swap(x.from(first, 0), y.from(first, 0), end - first, 1);
  }

  FLAG_Error swap_symmetric() const {
    const auto pivots = operand_of<int>(step_.d);
    for (Dim i = 0; i < step_.k; ++i) {
      if (i + pivots(i) < 0 || i + pivots(i) >= m_) return FLAG_DECLINED;
    }
    if (real_part(value_of<T>(step_.alpha)) < 0) return FLAG_DECLINED;
    const Operand l = c(), u = l.transposed(is_complex<T> && step_.hermitian);
    for (Dim done = 0; done < step_.k; ++done) {
      const Dim i = step_.option != 0 ? step_.k - 1 - done : done;
      const Dim low = i + std::min(pivots(i), 0), high = i + std::max(pivots(i), 0);
      if (low == high) continue;
      swap_part(u.from(0, low), u.from(0, high), 0, low);
      std::swap(*l.address(low, low), *l.address(high, high));
      swap_part(l.from(0, low), u.from(0, high), low + 1, high);
      l.set(high, low, u(low, high));
      swap_part(l.from(0, low), l.from(0, high), high + 1, m_);
    }
    return FLAG_SUCCESS;
  }

  FLAG_Error search() const {
    const Operand x = a();
    const bool by_size = step_.option == FLAG_SEARCH_AMAX;
    R* ranks = reinterpret_cast<R*>(x.data);
    if (is_complex<T> || by_size || x.row_stride != 1) {
      ranks = room<R>(m_);
      if (!ranks) return FLAG_DECLINED;
      for (Dim i = 0; i < m_; ++i) ranks[i] = by_size ? amax_rank(x(i), i) : real_part(x(i));
    }
    *static_cast<int*>(step_.d.data) = static_cast<int>(vector_kernels<T>().argmax(ranks, m_));
    return FLAG_SUCCESS;
  }

  void store_norm(Dim j, R norm) const {
    step_.option != 0 ? operand_of<R>(step_.c).set(j, 0, norm) : c().set(j, 0, make<T>(norm));
  }

  static R norm_of(const T* column, Dim m, Dim n = 1, Dim ld = 0) {
    return vector_kernels<T>().norm({column, m, n, 1, ld});
  }

  // Column j of x, side by side.
  static const T* gathered(const Operand& x, Dim j, Dim m, T* copied) {
    for (Dim i = 0; i < m; ++i) copied[i] = x(i, j);
    return copied;
  }

  FLAG_Error norm() const {
    const bool turns = m_ == 1 || (n_ > 1 && a().row_stride != 1);
    const auto [x, m, n] = turns ? std::tuple(a().transposed(), n_, m_) : std::tuple(a(), m_, n_);
    T* copied = x.row_stride != 1 && n == 1 ? room<T>(m) : nullptr;
    if (x.row_stride != 1 && !copied) return FLAG_DECLINED;
    store_norm(0, copied ? norm_of(gathered(x, 0, m, copied), m) : norm_of(x.data, m, n, x.col_stride));
    return FLAG_SUCCESS;
  }

  FLAG_Error column_norms() const {
    const Operand x = a();
    if (m_ < 4) return FLAG_DECLINED;
    if (x.row_stride != 1) {
      T* copied = room<T>(m_);
      for (Dim j = 0; copied && j < n_; ++j) store_norm(j, norm_of(gathered(x, j, m_, copied), m_));
      return copied ? FLAG_Error{FLAG_SUCCESS} : FLAG_DECLINED;
    }
    in_parallel(threads_for(work_of<T>(m_, n_, 1), flops_per_thread), [&](const Chunk& chunk) {
      const auto [first, last] = chunk.of(n_);
      for (Dim j = first; j < last; ++j) store_norm(j, norm_of(x.address(0, j), m_));
    });
    return FLAG_SUCCESS;
  }

  FLAG_Error householder() const {
    const Operand chi = a(), x = c();
    const bool in_place = x.data == chi.data + 1 && x.row_stride == 1 && !chi.conjugated && !x.conjugated;
    T* column = in_place ? chi.data : room<T>(m_ + 1);
    if (!column) return FLAG_DECLINED;
    if (!in_place) {
      *column = chi();
      gathered(x, 0, m_, column + 1);
    }
    d().set(kernels<T>().make_reflector(column, m_, step_.hermitian));
    if (in_place) return FLAG_SUCCESS;
    chi.set(*column);
    for (Dim i = 0; i < m_; ++i) x.set(i, 0, column[i + 1]);
    return FLAG_SUCCESS;
  }

  // The columns go in groups that stay in the second-level cache between the two passes over them.
  FLAG_Error reflect() const {
    // If C is conjugated, so is the whole equation.
    const bool flips = c().conjugated;
    const auto flipped = [&](const Operand& x) { return x.transposed(flips).transposed(); };
    const T tau = conjugate_if(flips, value_of<T>(step_.alpha)), one = make<T>(1), factor = one / tau;
    const Operand row = flipped(d());
    const std::optional u = as_block(flipped(a()), m_, 1), whole = as_block(flipped(c()), m_, n_);
    if (!u || !whole || m_ * n_ < min_multiply_adds || real_part(tau) == no_reflection) return FLAG_DECLINED;
    constexpr Dim max_width = ThreadTeam::scratch_room / sizeof(T);
    const Dim width =
        whole->row_stride != 1 ? max_width : std::min(round_up(ceil_div(128 * kib, bytes_of<T>(m_, 1)), 8), max_width);
    return with_team<T>(queue_, m_, n_, 2, [&](const ThreadTeam& team) {
      team.split(team.size, team.size, [&](const Chunk& chunk, const ThreadTeam& alone) {
        const auto [first, last] = chunk.of(n_, 8);
        for (Dim left = first; left < last; left += width) {
          const Block<T> some = whole->part(0, left, m_, std::min(width, last - left));
          const Block<T> w{alone.scratch<T>(), some.cols, 1, 1, 1};
          cpu::run<T>(alone, {one, some.transposed(), u->adjoint().transposed(), T{}, w});
          for (Dim j = 0; j < w.rows; ++j) {
            w(j, 0) = scaled(factor, w(j, 0) + row(0, left + j));
            row.set(0, left + j, row(0, left + j) - w(j, 0));
          }
          cpu::run<T>(alone, {make<T>(-1), *u, w.transposed(), one, some});
        }
      });
    });
  }

  FLAG_Error product() const {
    const Dim n = n_, k = step_.k;
    const T alpha = value_of<T>(step_.alpha), beta = value_of<T>(step_.beta);
    const std::optional x = as_block(a(), m_, k), y = as_block(b(), k, n), z = as_block(c(), m_, n);
    if (!x || !y || !z || z->conjugated || step_.skip_diagonal || equals(alpha, 0) || m_ * n * k < min_multiply_adds) {
      return FLAG_DECLINED;
    }
    const Product<T> p{alpha, *x, *y, beta, *z, step_.uplo == FLAG_FULL_MATRIX ? Band{} : Band::of(step_.uplo)};
    return with_team<T>(queue_, m_, n, k, [&](const ThreadTeam& team) {
      cpu::run(team, p);
      if (step_.hermitian) make_diagonal_real(z->part(0, 0, n, m_));
    });
  }

  // One pass over C, for vectors that lie in any way.
  FLAG_Error rank_2() const {
    // If C is conjugated, so is the whole equation.
    const bool hermitian = is_complex<T> && step_.hermitian, flips = c().conjugated;
    const std::optional z = as_block(c().transposed(flips).transposed(), m_, m_);
    const T alpha = conjugate_if(flips, value_of<T>(step_.alpha)), one = make<T>(1);
    if (!z || z->row_stride != 1 || step_.k != 1 || m_ * m_ < min_multiply_adds || equals(alpha, 0) ||
        !equals(value_of<T>(step_.beta), 1)) {
      return FLAG_DECLINED;
    }
    const auto column = [&](const Operand& x) {
      return Block<const T>{x.data, m_, 1, x.row_stride, 1, x.conjugated != flips};
    };
    const auto row = [&](const Operand& x) { return hermitian ? column(x).adjoint() : column(x).transposed(); };
    const Product<T> first{alpha, column(a()), row(b()), one, *z, Band::of(step_.uplo)};
    const Product<T> second{conjugate_if(hermitian, alpha), column(b()), row(a()), one, *z, first.band};
    return with_team<T>(queue_, m_, m_, 1, [&](const ThreadTeam& team) {
      cpu::run(team, first, &second);
      if (hermitian) make_diagonal_real(*z);
    });
  }

  FLAG_Error triangular() const {
    // An upper triangle arrives as a lower one in reverse.
    const bool upper = a().row_stride < 0;
    const auto upright = [&](const Operand& x, Dim last_col, Dim col_sign) {
      return upper ? Operand{x.address(m_ - 1, last_col), -x.row_stride, col_sign * x.col_stride, x.conjugated} : x;
    };
    std::optional l = as_block(upright(a(), m_ - 1, -1), m_, m_), x = as_block(upright(c(), 0, 1), m_, n_);
    const T alpha = value_of<T>(step_.alpha);
    if (!l || !x || x->conjugated || equals(alpha, 0) || m_ * m_ * n_ < 2 * min_multiply_adds) return FLAG_DECLINED;
    const Triangular<T> t{step_.function == FLAG_STEP_SOLVE, alpha, *l, upper, step_.skip_diagonal != 0, *x};
    return with_team<T>(queue_, m_, n_, m_, [&](const ThreadTeam& team) { cpu::run(team, t.on_left()); });
  }

  // Conjugating a matrix conjugates its factors, so the kernels can ignore that.
  FLAG_Error factor() const {
    const bool is_lu = step_.function == FLAG_STEP_LU;
    const std::optional x = as_block(c(), m_, is_lu ? n_ : m_);
    if (!x || m_ < 4) return FLAG_DECLINED;
    const bool by_columns = x->row_stride == 1;
    if (is_lu && (!by_columns || !step_.d.data || (step_.d.row_stride != 1 && n_ > 1))) return FLAG_DECLINED;
    const FLAG_Output out{x->data, by_columns ? x->col_stride : x->row_stride};
    std::int64_t failure = m_;
    const FLAG_Lu_args lu_args{step_.type, m_, n_, out, static_cast<int*>(step_.d.data), &failure, 0};
    const FLAG_Chol_args chol_args{
        step_.type, by_columns ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR, m_, out, &failure, 0};
    const FLAG_Error code = is_lu ? lu(queue_, &lu_args) : chol(queue_, &chol_args);
    if (failure < m_) report(step_, info_, failure);
    return code;
  }

  FLAG_Queue* queue_;
  const FLAG_Step& step_;
  int* info_;
  Dim m_, n_;
};

}  // namespace

FLAG_Error run_step(FLAG_Queue* queue, const FLAG_Step& step, int* info) {
  if (step.guard && *step.guard != 0) return FLAG_SUCCESS;
  if (step.type != FLAG_INT) {
    const FLAG_Error code = with_floating(step.type, [&]<class T>(T) { return TunedStep<T>(queue, step, info).run(); });
    if (code != FLAG_DECLINED) return code;
  }
  run_plainly(step, info);
  return FLAG_SUCCESS;
}

FLAG_Error run_steps(FLAG_Queue* queue, const FLAG_Steps_args* args) try {
  if (args->members > 0) return run_batch(queue, *args);
  for (const FLAG_Step& step : std::span(args->steps, args->count)) {
    if (const FLAG_Error code = run_step(queue, step, nullptr); code != FLAG_SUCCESS) return code;
  }
  return FLAG_SUCCESS;
} catch (const std::bad_alloc&) {
  return FLAG_ERROR_MEMORY;
}

}  // namespace flag::cpu
