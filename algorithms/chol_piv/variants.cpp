// P Â Pᵀ = L Lᴴ, overwriting the lower triangle. Ã is Â after the interchanges found so far. The variants have the
// numbers of Cholesky's, and there is no variant 1, since a pivot cannot be chosen before the whole diagonal is known.
#include "../common/rank_revealing.hpp"

namespace flag::algorithms {
namespace {

// clang-format off
void chol_piv_unb_var3(View A, View p, View rank, View tolerance, Plan) {
  for (Stop stop(rank); auto [a, pivots] : sweep(diagonal(A), rows(p), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [p0, pi1, p2] = pivots;
    const View ABR = merged(alpha11, a12t, a21, A22);
    argmax(diagonal_of(ABR), pi1);             // the largest diagonal element becomes α11
    apply_symmetric_pivots(pi1, lower(ABR));
    apply_pivots(pi1, stacked(a10t, A20));
    if (stop.unless_above(alpha11, tolerance)) break;
    sqrt_elements(alpha11);                    // α11 := √α11
    inv_scal(alpha11, a21);                    // a21 := a21 / α11
    her(-1, a21, lower(A22));                  // A22 := A22 − a21 a21ᴴ
  }
}

// Factors as many columns as p has room for, and only permutes the others. Returns true if it is known to have stopped.
bool left_looking_panel(View A, View p, View tolerance, Stop& stop) {
  const Matrix d = copy_of(diagonal_of(A));             // what the diagonal would be after the updates
  const Matrix w(d.type(), d.length(), 1, d.device());  // one column, which is contiguous even if A's is not
  for (auto [a, pivots, ds, ws] : sweep(diagonal(A), shorter(rows(p)), rows(d), rows(w), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [p0, pi1, p2] = pivots;
    auto [d0, delta1, d2] = ds;
    auto [w0, omega1, w2] = ws;
    const View ABL = stacked(a10t, A20), aB = stacked(alpha11, a21), dB = stacked(delta1, d2), wB = stacked(omega1, w2);
    argmax(dB, pi1);                        // the largest element of d becomes δ1
    apply_pivots(pi1, dB);
    apply_symmetric_pivots(pi1, lower(merged(alpha11, a12t, a21, A22)));
    apply_pivots(pi1, ABL);
    copy(aB, wB);                           // [ω1; w2] := [α11; a21] − ABL conj(a10)
    gemv(-1, ABL, conjugate(a10t), 1, wB);
    if (stop.unless_above(omega1, tolerance)) return true;
    sqrt_elements(omega1);                  // [α11; a21] := [√ω1; w2 / √ω1]
    inv_scal(omega1, w2);
    copy(wB, aB);
    absolute_square(w2);                    // d2 := d2 − |a21|²
    axpy(-1, w2, d2);
  }
  return false;
}

void chol_piv_unb_var2(View A, View p, View rank, View tolerance, Plan) {
  Stop stop(rank);
  left_looking_panel(A, p, tolerance, stop);
}

void chol_piv_var3(View A, View p, View rank, View tolerance, Plan plan) {
  for (Stop stop(rank); auto [a, pivots] : sweep(diagonal(A), rows(p), forward, plan.block())) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [p0, p1, p2] = pivots;
    if (left_looking_panel(merged(A11, A12, A21, A22), p1, tolerance, stop)) break;
    herk(-1, A21, 1, lower(A22));  // A22 := A22 − A21 A21ᴴ
  }
  // Each block column takes the later interchanges together, while it is in the cache.
  for (auto [a, pivots] : sweep(diagonal(A), rows(p), forward, plan.block())) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [p0, p1, p2] = pivots;
    apply_pivots(p2, A21);
  }
}
// clang-format on

template <void (*Loop)(View, View, View, View, Plan)>
void from_the_start(const Call& call, View A, View p, View rank) {
  set(0, p);
  set(0, rank);
  make_diagonal_real(A);
  Loop(general(A), p, rank, tolerance_for(call, diagonal_of(A), A.length()), call.plan);
}

// The columns beyond the rank are cleared without a look from the host, so that these loops also run on a batch.
template <void (*Loop)(View, View, View, View, Plan)>
void to_the_rank(const Call& call, View A, View p, View rank) {
  from_the_start<Loop>(call, A, p, rank);
  const Matrix count = core::converted(rank, A.type());
  for (auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] : sweep(diagonal(A), forward, 1)) {
    select_elements(count, A00.length(), 0, stacked(alpha11, a21));
  }
}

template <void (*Loop)(View, View, View, View, Plan)>
void blocked_to_the_rank(const Call& call, View A, View p, View rank, Plan) {
  from_the_start<Loop>(call, A, p, rank);
  auto [ATL, ATR, ABL, ABR] = partition(diagonal(A), count_in(rank));
  set(0, ABR);
}

}  // namespace

std::vector<Variant> chol_piv_variants() {
  const char* left_looking = "ATL = LTL, ABL = LBL, ABR = ÃBR";
  const char* right_looking = "ATL = LTL, ABL = LBL, ABR = ÃBR − LBL LBLᴴ";
  return {{"var3", blocked_to_the_rank<chol_piv_var3>, right_looking},
          {"unb_var2", to_the_rank<chol_piv_unb_var2>, left_looking},
          {"unb_var3", to_the_rank<chol_piv_unb_var3>, right_looking}};
}

}  // namespace flag::algorithms
