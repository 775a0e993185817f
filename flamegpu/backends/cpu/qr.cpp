// Householder QR in the UT form, and block reflectors.
#include <flamegpu/backends/cpu/level3.hpp>

#include <flamegpu/backends/common/panel.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

// Half of the scratch room holds a T of this order in any type, and the other half at least as many columns of W.
constexpr Dim max_reflectors = 120;
template <class T>
constexpr Dim half_scratch = ThreadTeam::scratch_room / 2 / sizeof(T);

template <class T>
void for_elements(const Block<T>& a, const auto& visit) {
  for (Dim j = 0; j < a.cols; ++j) {
    for (Dim i = 0; i < a.rows; ++i) visit(i, j);
  }
}

// B := (I − U T⁻¹ Uᴴ) B, where `t` shows a triangle, which is a lower one if it is an adjoint.
template <class T>
void apply_reflectors(const ThreadTeam& team, const Block<const T>& u, const Block<const T>& t, bool upper,
                      const Block<T>& whole) {
  const Dim m = u.rows, k = u.cols;
  const T one = make<T>(1);
  // Zeros written out above U's triangle would carry an Inf or NaN to rows that LAPACK spares.
  const Block<const T> u1 = u.part(0, 0, k, k), u2 = u.part(k, 0, m, k);
  const Dim width = even_piece(whole.cols, half_scratch<T> / padded<T>(k) * 3 / 4, 8);
  for (Dim j = 0; j < whole.cols; j += width) {
    const Block<T> b1 = whole.part(0, j, k, width), b2 = whole.part(k, j, m, width);
    const Block<T> w = block_in(team.scratch<T>(), k, b1.cols);
    kernels<T>().copy(b1, w);
    run(team, Triangular<T>{false, one, u1.adjoint(), true, true, w}.on_left());
    if (m > k) run<T>(team, {one, u2.adjoint(), b2, one, w});
    for (Dim i = 0; i < k; ++i) {
      if (real_part(t(i, i)) == no_reflection)
        for_elements(w.part(i, 0, 1, w.cols), [&](Dim, Dim q) { w(i, q) = T{}; });
    }
    run(team, Triangular<T>{true, one, t, upper, false, w}.on_left());
    if (m > k) run<T>(team, {make<T>(-1), u2, w, one, b2});
    run(team, Triangular<T>{false, one, u1, false, true, w}.on_left());
    for (Dim q = 0; q < w.cols; ++q) {
      for (T *to = &b1(0, q), *from = &w(0, q), *end = to + k; to < end; ++to, ++from) *to = *to - *from;
    }
  }
}

// Right-looking, a column at a time. Unless T is `whole`, only its diagonal is written.
template <class T>
void factor_qr_unblocked(const ThreadTeam& team, const Block<T>& a, const Block<T>& t, bool whole, bool hermitian) {
  const Dim m = a.rows, n = a.cols;
  T* w = team.scratch<T>();
  for (Dim j = 0; j < std::min(m, n); ++j) {
    const T tau = t(j, j) = kernels<T>().make_reflector(&a(j, j), m - j - 1, hermitian);
    const T beta = std::exchange(a(j, j), make<T>(1));
    const Block<T> u = a.part(j, j, m, 1);
    if (whole && j > 0) run<T>(team, {make<T>(1), a.part(j, 0, m, j).adjoint(), u, T{}, t.part(0, j, j, 1)});
    for (Dim first = j + 1; first < n && real_part(tau) != no_reflection; first += half_scratch<T>) {
      const Block<T> rest = a.part(j, first, m, half_scratch<T>), dots{w, rest.cols, 1, 1, 1};
      run<T>(team, {make<T>(1), rest.adjoint(), u, T{}, dots});
      run<T>(team, {make<T>(-1) / conjugate_if(true, tau), u, dots.adjoint(), make<T>(1), rest});
    }
    a(j, j) = beta;
  }
}

// Blocks gain nothing while the matrix stays in the first-level cache.
template <class T>
bool suits_unblocked(const Block<T>& a) {
  const Dim bytes = bytes_of<T>(a.rows, a.cols);
  return bytes <= 16 * kib || std::min(a.rows, a.cols) <= (bytes <= 32 * kib ? 16 : 4);
}

// Recursive, for a panel and the whole of its T.
template <class T>
void factor_qr_panel(const ThreadTeam& team, const Block<T>& a, const Block<T>& t, bool hermitian) {
  if (suits_unblocked(a)) return factor_qr_unblocked(team, a, t, true, hermitian);
  const Dim m = a.rows, n = a.cols, k = first_half(n, 8);
  const Block<T> t11 = t.part(0, 0, k, k), t12 = t.part(0, k, k, n);
  factor_qr_panel(team, a.part(0, 0, m, k), t11, hermitian);
  apply_reflectors<T>(team, a.part(0, 0, m, k), t11.adjoint(), false, a.part(0, k, m, n));
  factor_qr_panel(team, a.part(k, k, m, n), t.part(k, k, n, n), hermitian);
  // T12 := U1ᴴ U2.
  for_elements(t12, [&](Dim i, Dim j) { t12(i, j) = conjugate_if(true, a(k + j, i)); });
  run(team, Triangular<T>{false, make<T>(1), a.part(k, k, n - k, n), false, true, t12});
  if (m > n) run<T>(team, {make<T>(1), a.part(n, 0, m, k).adjoint(), a.part(n, k, m, n), make<T>(1), t12});
}

// By panels, for a matrix of any shape. Of each panel's T only the diagonal is kept.
template <class T>
void factor_qr(const ThreadTeam& team, Block<T> a, T* taus, bool hermitian) {
  while (!suits_unblocked(a)) {
    const Dim m = a.rows, n = a.cols, order = std::min(m, n);
    const Dim k = std::min<Dim>(first_half(order, 8), order <= 128 ? 16 : order < 1500 ? 48 : 96);
    const Block<T> t = block_in(team.scratch<T>() + half_scratch<T>, k, k);
    factor_qr_panel(team, a.part(0, 0, m, k), t, hermitian);
    apply_reflectors<T>(team, a.part(0, 0, m, k), t.adjoint(), false, a.part(0, k, m, n));
    for (Dim j = 0; j < k; ++j) *taus++ = t(j, j);
    a = a.part(k, k, m, n);
  }
  factor_qr_unblocked<T>(team, a, {taus, a.cols, a.cols, 0, 1}, false, hermitian);
}

}  // namespace

FLAG_Error qr(FLAG_Queue* queue, const FLAG_Qr_args* args) {
  const bool only_taus = args->t.ld == 1;
  if (!only_taus && args->n > 2 * max_reflectors) return FLAG_DECLINED;
  return with_team(
      queue, args->type, args->m, args->n, std::min(args->m, args->n), [&]<class T>(const ThreadTeam& team, T) {
        const Block<T> a = block_of<T>(args->a, args->m, args->n), t = block_of<T>(args->t, args->n, args->n);
        only_taus ? factor_qr(team.for_steps(), a, t.data, args->hermitian)
                  : factor_qr_panel(team.for_steps(), a, t, args->hermitian);
      });
}

FLAG_Error block_reflector(FLAG_Queue* queue, const FLAG_Block_reflector_args* args) {
  if (args->k > max_reflectors) return FLAG_DECLINED;
  return with_team(queue, args->type, args->m, args->n, args->k, [&]<class T>(const ThreadTeam& team, T) {
    apply_reflectors(team, block_of<T>(args->u, args->m, args->k), block_of<T>(args->t, args->k, args->k),
                     !is_transposed(args->t), block_of<T>(args->b, args->m, args->n));
  });
}

}  // namespace flag::cpu
