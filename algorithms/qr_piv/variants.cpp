// Â Pᵀ = Q R. The loops keep only the row t of the τ. Ã is Â after the interchanges found so far.
#include "qr_piv.hpp"

namespace flag::algorithms {
namespace {

// How many more rows a sketch has than it must choose columns.
constexpr Dim oversampling = 16;
// How many it chooses at once, unless the plan says. The work on sketches grows with this, so GEMM's block is too
// large.
constexpr Dim usual_pivots = 64;
// Sets a sketch's seeds apart from those that a program gives to randomize. A G made of A's own columns would vanish
// once they had been chosen.
constexpr std::uint64_t own_seeds = 0x5851f42d4c957f2d;

// clang-format off
// Businger and Golub's loop, for as many columns as p has room for. The norms are computed anew in each step.
void qr_piv_unb_classical(View A, View t, View p, const Call&) {
  const Matrix d(A.type(), A.width(), 1, A.device());
  for (auto [a, whole, taus, pivots, norms] :
       sweep(shorter(diagonal(A)), columns(A), shorter(columns(t)), shorter(rows(p)), rows(d), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [A0, a1, A2] = whole;
    auto [t0, tau1, t2] = taus;
    auto [p0, pi1, p2] = pivots;
    auto [d0, delta1, d2] = norms;
    column_nrm2(merged(alpha11, a12t, a21, A22), stacked(delta1, d2));
    amax(stacked(delta1, d2), pi1);            // the longest column becomes a1
    apply_pivots(pi1, transpose(side_by_side(a1, A2)));
    householder(alpha11, a21, tau1);           // [α11; a21] := [ρ11; u21]
    reflect(conjugate(tau1), a21, a12t, A22);  // [a12ᵀ; A22] := H1ᴴ [a12ᵀ; A22]
  }
}

// d := (the norms of A's columns / largest)², which neither overflow nor, where it matters, underflow. The largest is 1
// whatever A holds, and a column with a NaN counts as the shortest.
void relative_squared_norms(View A, View d, View largest) {
  const double least = 2 * epsilon(A.type()) * core::min_normal(A.type());
  column_nrm2(A, d);
  select_elements(d, 0, least, d);
  max_abs(d, largest);
  inv_scal(largest, d);
  select_elements(d, -1, 1, d);
  absolute_square(d);
}

// Factors a column for each row of W, and leaves the rest of A to be updated as A22 := A22 − U20 W02. Downdating gives
// the relative squared norms d errors of about ε, so the panel ends early at a pivot whose own is below √ε. Returns the
// number of columns factored.
Dim factor_lazily(View A, View t, View p, View W, View d, View largest) {
  const Matrix r(A.type(), A.width(), 1, A.device()), count = constant(0, Type::int32, 1, 1, A.device());
  for (Stop stop(count); auto [a, whole, w, taus, pivots, norms, row] :
       sweep(shorter(diagonal(A)), columns(A), shorter(diagonal(W)), shorter(columns(t)), shorter(rows(p)), rows(d),
             rows(r), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [A0, a1, A2] = whole;
    auto [W00, w01, W02, w10t, omega11, w12t, W20, w21, W22] = w;
    auto [t0, tau1, t2] = taus;
    auto [p0, pi1, p2] = pivots;
    auto [d0, delta1, d2] = norms;
    auto [r0, rho1, r2] = row;
    amax(stacked(delta1, d2), pi1);                               // the longest column becomes a1
    apply_pivots(pi1, stacked(delta1, d2));
    if (stop.unless_above(delta1, std::sqrt(epsilon(A.type())))) break;
    apply_pivots(pi1, transpose(side_by_side(a1, A2)));
    apply_pivots(pi1, transpose(side_by_side(w01, W02)));
    gemv(-1, stacked(a10t, A20), w01, 1, stacked(alpha11, a21));  // [α11; a21] := [α11; a21] − [u10ᵀ; U20] w01
    householder(alpha11, a21, tau1);                              // [α11; a21] := [ρ11; u21]
    gemv(1, transpose(A22), conjugate(a21), 0, w12t);             // w12ᵀ := u21ᴴ (A22 − U20 W02)
    gemv(1, transpose(A20), conjugate(a21), 0, w10t);
    gemv(-1, transpose(W02), w10t, 1, w12t);
    copy(transpose(a12t), r2);                                    // r2ᵀ := a12ᵀ − u10ᵀ W02
    gemv(-1, transpose(W02), a10t, 1, r2);
    axpy(1, transpose(r2), w12t);                                 // w12ᵀ := (r2ᵀ + w12ᵀ) / conj(τ1)
    inv_scal(conjugate(tau1), w12t);
    axpy(-1, transpose(w12t), r2);                                // a12ᵀ := r2ᵀ − w12ᵀ
    copy(transpose(r2), a12t);
    inv_scal(largest, r2);                                        // d2 := d2 − |a12 / largest|²
    absolute_square(r2);
    axpy(-1, r2, d2);
  }
  return count_in(count);
}

// The same pivots, with half the work in matrix-matrix products, as Quintana-Ortí, Sun and Bischof do it.
void qr_piv_classical(View A, View t, View p, const Call& call) {
  const Matrix room(A.type(), A.width(), std::min(call.plan.block(), p.length()), A.device());
  const Matrix d = constant(0, A.type(), A.width(), 1, A.device()), largest(real_type(A.type()), 1, 1, A.device());
  const View W = transpose(room);
  const auto panel = [&](View ABR, View tR, View pB, View WR, View dB) {
    if (const Dim width = factor_lazily(ABR, tR, pB, WR, dB, largest); width > 0) return width;
    relative_squared_norms(ABR, dB, largest);  // the norms have lost half their digits, or are not known yet
    return factor_lazily(ABR, tR, pB, WR, dB, largest);
  };
  for (auto [a, taus, pivots, w, norms] :
       sweep(shorter(diagonal(A)), shorter(columns(t)), shorter(rows(p)), columns(W), rows(d), forward, panel)) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [p0, p1, p2] = pivots;
    auto [W0, W1, W2] = w;
    auto [W12, unused] = partition(rows(W2), A11.length());
    apply_pivots(p1, transpose(side_by_side(A01, A02)));
    gemm(-1, A21, W12, 1, A22);  // A22 := A22 − U21 W12
  }
}

// Martinsson, Quintana-Ortí, Heavner and van de Geijn's HQRRP chooses a block of pivots at once, from the few rows of
// the sketch Y = Gᴴ A, where G is random.
void qr_piv_hqrrp(View A, View t, View p, const Call& call) {
  const Dim b = std::min(call.plan.with_default_block(usual_pivots).block(), p.length());
  const Matrix G(A.type(), A.length(), b + oversampling, A.device()), Y(A.type(), G.width(), A.width(), A.device());
  randomize(G, Structure::general, std::get<std::uint64_t>(attribute_of(call, "seed")) ^ own_seeds);
  scal(1 / std::sqrt(2.0 * static_cast<double>(G.length() * G.width())), G);  // so that Y overflows only if R does
  gemm(1, adjoint(G), A, 0, Y);
  for (auto [a, whole, taus, pivots, g, y] :
       sweep(shorter(diagonal(A)), shorter(columns(A)), shorter(columns(t)), shorter(rows(p)), shorter(rows(G)),
             shorter(columns(Y)), forward, b)) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [A0, A1, A2] = whole;
    auto [t0, t1, t2] = taus;
    auto [p0, p1, p2] = pivots;
    auto [G0, G1, G2] = g;
    auto [Y0, Y1, Y2] = y;
    qr_piv_unb_classical(copy_of(side_by_side(Y1, Y2)), t1, p1, call);  // p1 := the first pivots of [Y1, Y2]
    apply_pivots(p1, transpose(side_by_side(A1, A2)));
    apply_pivots(p1, transpose(side_by_side(Y1, Y2)));
    const Matrix T1(A.type(), A11.length(), A11.width(), A.device());
    qr(stacked(A11, A21), T1);                                          // [A11; A21], T1 := qr([A11; A21])
    recover_tau(T1, t1);
    apply_q_adjoint(stacked(A11, A21), T1, stacked(A12, A22));          // [A12; A22] := Q1ᴴ [A12; A22]
    apply_q_adjoint(stacked(A11, A21), T1, stacked(G1, G2));            // [G1; G2] := Q1ᴴ [G1; G2]
    gemm(-1, adjoint(G1), A12, 1, Y2);                                  // Y2 := G2ᴴ A22
  }
}
// clang-format on

// What comes after each loop.
template <void (*Loop)(View, View, View, const Call&)>
void with_rank(const Call& call, View A, View T, View p, View rank) {
  if (A.empty()) return set(0, rank);
  const Matrix t(T.type(), 1, T.width(), T.device());
  Loop(A, t, p, call);
  accumulate_t(A, t, T);
  find_rank(call);
}

template <void (*Loop)(View, View, View, const Call&)>
void blocked_with_rank(const Call& call, View A, View T, View p, View rank, Plan) {
  with_rank<Loop>(call, A, T, p, rank);
}

}  // namespace

void find_rank(const Call& call) {
  const auto& [A, T, p, rank] = call.operands;
  const Matrix d = copy_of(diagonal_of(A)), tolerance = qr_piv_tolerance(call);
  absolute_value(d);
  set(0, rank);
  for (Stop stop(rank); auto [d0, delta1, d2] : sweep(rows(d), forward, 1)) {
    if (stop.unless_above(delta1, tolerance)) break;
  }
}

std::vector<Variant> qr_piv_variants() {
  const char* right_looking = "ATL = U\\RTL, ATR = RTR, ABL = UBL, ABR = (QLᴴ Ã)BR";
  return {{"classical", blocked_with_rank<qr_piv_classical>, right_looking},
          {"hqrrp", blocked_with_rank<qr_piv_hqrrp>, right_looking},
          {"unb_classical", with_rank<qr_piv_unb_classical>, right_looking}};
}

}  // namespace flag::algorithms
