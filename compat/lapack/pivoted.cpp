// LAPACK's factorizations that reveal a rank. A column of a small matrix has less arithmetic than the checks of a
// variant's calls cost, so such a matrix gets a plain loop here that goes straight to the kernels.
#include <flamegpu/backends/common/panel.hpp>

#include <numeric>

#include "compat/lapack/export.hpp"
#include "compat/lapack/reflectors.hpp"

namespace flag::fortran {
namespace {

using namespace elementwise;

// Beyond these sizes the operations are faster than the loops in this file.
bool is_small_pstrf(char uplo, int n) { return n <= (uplo == 'L' ? 1000 : 1500); }
bool is_small_geqp3(Dim m, Dim n) { return std::min(m, n) <= 128 || m * n <= Dim{400} * 400; }

template <class T>
constexpr FLAG_Trans adjoint_for = elementwise::is_complex<T> ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE;

// Permutes LAPACK's list of positions as FLAG's pivots say.
void follow_pivots(std::span<const int> pivots, int* positions) {
  for (const int offset : pivots) {
    std::swap(*positions, positions[offset]);
    ++positions;
  }
}

// The lower triangle of a Hermitian matrix, or the transpose of the upper one.
template <class T>
struct LowerTriangle {
  T* data;
  int n;
  Dim down, across;

  T& operator()(Dim i, Dim j) const { return data[i * down + j * across]; }

  // Swaps the rows and columns j < k, apart from the diagonal.
  void swap_beside_diagonal(int j, int k) const {
    const auto& A = *this;
    for (int i = 0; i < j; ++i) std::swap(A(j, i), A(k, i));
    for (int i = j + 1; i < k; ++i) A(i, j) = conjugate_if(true, std::exchange(A(k, i), conjugate_if(true, A(i, j))));
    A(k, j) = conjugate_if(true, A(k, j));
    for (int i = k + 1; i < n; ++i) std::swap(A(i, j), A(i, k));
  }
};

// The place of the first largest element from `first` on. A NaN counts only there.
template <class R>
int place_of_largest(const R* x, int first, int end) {
  int place = first;
  R largest = x[first];
  for (int i = first + 1; i < end; ++i) {
    if (std::isgreater(x[i], largest)) largest = x[place = i];
  }
  return place;
}

// Left-looking within each panel, where d is the up-to-date diagonal. As in LAPACK, the first pivot is not tested.
// Returns the rank.
template <class T>
int factor_semidefinite(const Direct& cpu, FLAG_Datatype type, const LowerTriangle<T>& A, RealOf<T>* d,
                        RealOf<T> tolerance, int* positions) {
  constexpr int panel_width = 32;
  const int n = A.n;
  const bool lower = A.down == 1;
  const Dim ld = std::max(A.down, A.across);
  for (int j = 0; j < n; ++j) {
    const int k = place_of_largest(d, j, n);
    if (j > 0 && !std::isgreater(d[k], tolerance)) {
      A(j, j) = make<T>(d[k]);
      return j;
    }
    if (k != j) {
      A.swap_beside_diagonal(j, k);
      std::swap(d[j], d[k]);
      std::swap(positions[j], positions[k]);
    }
    const int first = j - j % panel_width;
    if (j > 0 && j == first) {
      const FLAG_Input A10{&A(j, j - panel_width), ld, lower ? FLAG_NO_TRANSPOSE : adjoint_for<T>};
      cpu(&FLAG_Backend::rank_k, {type,
                                  elementwise::is_complex<T>,
                                  uplo_of(lower ? 'L' : 'U'),
                                  n - j,
                                  panel_width,
                                  Number(-1),
                                  Number(1),
                                  A10,
                                  {&A(j, j), ld},
                                  {}});
    } else if (j > first && j + 1 < n) {
      const FLAG_Input A20{&A(j + 1, first), ld, lower ? FLAG_NO_TRANSPOSE : FLAG_TRANSPOSE};
      const FLAG_Vector a10{&A(j, first), A.across, elementwise::is_complex<T>}, a21{&A(j + 1, j), A.down, false};
      cpu(&FLAG_Backend::gemv, {type, n - j - 1, j - first, Number(-1), Number(1), A20, a10, a21, {}});
    }
    const RealOf<T> root = std::sqrt(d[j]);
    const T reciprocal = make<T>(1 / root);
    A(j, j) = make<T>(root);
    for (int i = j + 1; i < n; ++i) d[i] -= squared_modulus(A(i, j) = scaled(reciprocal, A(i, j)));
  }
  return n;
}

void pstrf(const Routine& r, Uplo uplo, Size n, Out a, int* piv, int& rank, RealIf<true> tol, void* work, int& info) {
  if (r.rejects(info, {a.holds(n)}) || n == 0) return;
  std::iota(piv, piv + n, 1);
  with_floating(r.datatype(), [&]<class T>(T) {
    using R = RealOf<T>;
    const LowerTriangle<T> A{static_cast<T*>(a.data), n, uplo == 'L' ? 1 : a.ld, uplo == 'L' ? a.ld : 1};
    R* d = static_cast<R*>(work);
    for (int i = 0; i < n; ++i) d[i] = real_part(A(i, i));
    const R largest = d[place_of_largest(d, 0, n)], given = static_cast<R>(tol.value.real());
    const R tolerance = given < 0 ? static_cast<R>(n * epsilon(r.type())) * largest : given;
    // If the first pivot is the only one, the loop calls no kernel.
    const Direct cpu = r.direct(is_small_pstrf(uplo, n) ? 1 : 0, "chol_piv");
    if (!std::isgreater(largest, R{0})) {
      rank = 0;
    } else if (cpu || !(largest > tolerance)) {
      rank = factor_semidefinite(cpu, r.datatype(), A, d, tolerance, piv);
    } else {
      std::vector<int> pivots(n);
      r.run([=, &pivots, &rank](Arrays& the) {
        chol_piv(with_uplo(uplo, the.matrix(a, n, n)), the.packed(Type::int32, pivots.data(), n, 1),
                 the.packed(Type::int32, &rank, 1, 1), tolerance, the.plan("chol_piv"));
      });
      follow_pivots(pivots, piv);
    }
  });
  info = rank < n ? 1 : 0;
}

// The columns of a general matrix, with their original positions.
template <class T>
struct PlacedColumns {
  T* data;
  int m, n;
  Dim ld;
  int* positions;

  T* at(Dim i, Dim j) const { return data + i + j * ld; }
  void swap(int j, int k) const {
    if (j == k) return;
    std::swap_ranges(at(0, j), at(m, j), at(0, k));
    std::swap(positions[j], positions[k]);
  }

  // Applies the adjoint of column j's reflector to the later columns.
  void reflect(const Direct& cpu, FLAG_Datatype type, int j, T tau, T* w) const {
    const int rows = m - j, rest = n - j - 1;
    if (rest == 0 || equals(tau, 0)) return;
    T* u = at(j, j);
    const T beta = std::exchange(*u, make<T>(1));
    const FLAG_Input later{u + ld, ld, adjoint_for<T>}, column{u, rows, FLAG_NO_TRANSPOSE},
        row{w, rest, adjoint_for<T>};
    const FLAG_Scalar factor = scalar_of(T{} - conjugate_if(true, tau));
    cpu(&FLAG_Backend::gemv, {type, rest, rows, Number(1), Number(0), later, {u, 1, false}, {w, 1, false}, {}});
    cpu(&FLAG_Backend::gemm, {type, rows, rest, 1, factor, Number(1), column, row, {u + ld, ld}, {}});
    *u = beta;
  }

  // Numbers the columns, and moves those that were marked to the front. Returns how many of those get a reflector.
  int lead_with_marked() const {
    int marked = 0;
    for (int j = 0; j < n; ++j) {
      if (std::exchange(positions[j], j + 1) != 0) swap(j, marked++);
    }
    return std::min(marked, m);
  }
};

// Right-looking. Each norm is downdated until it has lost half its digits, as Drmač and Bujanović advise, and is then
// computed anew. There is room for 2 n of them, and for n elements in w.
template <class T>
void factor_columns(const Direct& cpu, FLAG_Datatype type, const PlacedColumns<T>& A, int fixed, T* taus,
                    RealOf<T>* norms, T* w) {
  using R = RealOf<T>;
  const R least = std::sqrt(static_cast<R>(epsilon(Type(type))));
  R* computed = norms + A.n;
  const auto compute_norms = [&](int i, int j, int count) {
    FLAG_Step step{};
    step.function = FLAG_STEP_COLUMN_NORMS;
    step.option = 1;
    step.type = type;
    step.m = A.m - i;
    step.n = count;
    step.a = {A.at(i, j), 1, A.ld, false};
    step.c = {norms + j, 1, 1, false};
    cpu(&FLAG_Backend::steps, {&step, 1, 0, nullptr, 0, nullptr, 0});
    std::copy_n(norms + j, count, computed + j);
  };
  for (int j = 0; j < std::min(A.m, A.n); ++j) {
    const int rows = A.m - j;
    if (j == fixed) compute_norms(j, j, A.n - j);
    if (j >= fixed) {
      const int k = place_of_largest(norms, j, A.n);
      A.swap(j, k);
      norms[k] = norms[j];
      computed[k] = computed[j];
    }
    taus[j] = reflect_column(cpu, type, rows, A.at(j, j));
    A.reflect(cpu, type, j, taus[j], w);
    for (int k = j + 1; j >= fixed && rows > 1 && k < A.n; ++k) {
      if (norms[k] == 0) continue;
      const R left = std::max<R>(1 - squared_modulus(*A.at(j, k) / make<T>(norms[k])), 0),
              fallen = norms[k] / computed[k];
      if (left * fallen * fallen <= least) {
        compute_norms(j + 1, k, 1);
      } else {
        norms[k] *= std::sqrt(left);
      }
    }
  }
}

// The first `fixed` columns stay where they are.
void factor_after_fixed(const View& A, const View& t, const View& p, int fixed, const Plan& plan) {
  auto [ATL, ATR, ABL, ABR] = partition(diagonal(A), fixed);
  auto [tL, tR] = partition(columns(t), fixed);
  qr(stacked(ATL, ABL), tL);
  apply_q_adjoint(stacked(ATL, ABL), tL, stacked(ATR, ABR));
  qr_piv(ABR, tR, p, Matrix(Type::int32, 1, 1, A.device()), -1, plan);
  apply_pivots(p, transpose(ATR));
}

void complex_geqp3(const Routine& r, Size m, Size n, Out a, int* jpvt, void* tau, void* work, const int& lwork,
                   void* rwork, int& info) {
  const int reflectors = std::min<int>(m, n);
  const Dim least_work = reflectors <= 0 ? 1 : Dim{n} * (flag::is_complex(r.type()) ? 1 : 3) + 1;
  if (r.rejects(info, {a.holds(m), {8, lwork == -1 || lwork >= least_work}})) return;
  if (lwork == -1) return report_work(r.type(), least_work, work);
  with_floating(r.datatype(), [&]<class T>(T) {
    const PlacedColumns<T> A{static_cast<T*>(a.data), m, n, a.ld, jpvt};
    const int fixed = A.lead_with_marked();
    if (const Direct cpu = r.direct(is_small_geqp3(m, n) ? std::min(reflectors, 1) : 0, "qr_piv")) {
      T* w = static_cast<T*>(work) + (elementwise::is_complex<T> ? 0 : 2 * Dim{n});
      factor_columns(cpu, r.datatype(), A, fixed, static_cast<T*>(tau), static_cast<RealOf<T>*>(rwork), w);
    } else if (reflectors > 0) {
      std::vector<int> pivots(reflectors - fixed);
      r.run([=, &pivots](Arrays& the) {
        const View p = the.packed(Type::int32, pivots.data(), reflectors - fixed, 1);
        factor_after_fixed(the.matrix(a, m, n), the.packed(r.type(), tau, 1, reflectors), p, fixed, the.plan("qr_piv"));
      });
      follow_pivots(pivots, jpvt + fixed);
      convert_taus(r.type(), reflectors, tau);
    }
  });
  report_work(r.type(), least_work, work);
}

void real_geqp3(const Routine& r, Size m, Size n, Out a, int* jpvt, void* tau, void* work, const int& lwork,
                int& info) {
  complex_geqp3(r, m, n, a, jpvt, tau, work, lwork, work, info);
}

}  // namespace

FLAG_EXPORT_ALL(pstrf, 9, pstrf)
FLAG_EXPORT_ALL(pstf2, 9, pstrf)
FLAG_EXPORT_REAL(geqp3, 9, real_geqp3)
FLAG_EXPORT_COMPLEX(geqp3, 10, complex_geqp3)

}  // namespace flag::fortran
