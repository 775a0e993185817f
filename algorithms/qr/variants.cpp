// Â = Q R. All are right-looking, and they differ in how much of T they keep.
#include "qr.hpp"

namespace flag::algorithms {
namespace {

// clang-format off
// T is a row of triangles, one for each panel.
void qr_var1(View A, View T, Plan plan) {
  for (auto [a, t] : sweep(diagonal(A), columns(T), forward, plan.block())) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [T0, T1, T2] = t;
    qr(stacked(A11, A21), T1, plan.inner());                    // [A11; A21], T1 := qr([A11; A21])
    apply_q_adjoint(stacked(A11, A21), T1, stacked(A12, A22));  // [A12; A22] := Q1ᴴ [A12; A22]
  }
}

// T is the whole triangle.
void qr_var2(View A, View T, Plan plan) {
  for (auto [a, t] : sweep(diagonal(A), diagonal(T), forward, plan.block())) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [T00, T01, T02, T10, T11, T12, T20, T21, T22] = t;
    qr(stacked(A11, A21), T11, plan.inner());                    // [A11; A21], T11 := qr([A11; A21])
    apply_q_adjoint(stacked(A11, A21), T11, stacked(A12, A22));  // [A12; A22] := Q1ᴴ [A12; A22]
    join_panels(stacked(A10, A20), stacked(A11, A21), T01);      // T01 := U0ᴴ U1
  }
}

// T is square, but only its diagonal blocks are kept.
void qr_var3(View A, View T, Plan plan) {
  for (auto [a, t] : sweep(diagonal(A), diagonal(T), forward, plan.block())) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [T00, T01, T02, T10, T11, T12, T20, T21, T22] = t;
    qr(stacked(A11, A21), T11, plan.inner());                    // [A11; A21], T11 := qr([A11; A21])
    apply_q_adjoint(stacked(A11, A21), T11, stacked(A12, A22));  // [A12; A22] := Q1ᴴ [A12; A22]
  }
}

// T is a row of the τ.
void qr_unb_var1(View A, View T, Plan) {
  for (auto [a, t] : sweep(diagonal(A), columns(T), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [t0, tau1, t2] = t;
    householder(alpha11, a21, tau1);           // [α11; a21] := [ρ11; u21]
    reflect(conjugate(tau1), a21, a12t, A22);  // [a12ᵀ; A22] := H1ᴴ [a12ᵀ; A22]
  }
}

// T is the whole triangle.
void qr_unb_var2(View A, View T, Plan) {
  for (auto [a, t] : sweep(diagonal(A), diagonal(T), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [T00, t01, T02, t10t, tau11, t12t, T20, t21, T22] = t;
    householder(alpha11, a21, tau11);           // [α11; a21] := [ρ11; u21]
    reflect(conjugate(tau11), a21, a12t, A22);  // [a12ᵀ; A22] := H1ᴴ [a12ᵀ; A22]
    copy(adjoint(a10t), t01);                   // t01 := conj(u10) + U20ᴴ u21
    gemv(1, adjoint(A20), a21, 1, t01);
  }
}
// clang-format on

// The invariant as code. It takes the original operands to what they hold when the loop has reached the cut.
void left_done(Quadrants A, Columns T) {
  qr(stacked(A.TL, A.BL), T.L);
  apply_q_adjoint(stacked(A.TL, A.BL), T.L, stacked(A.TR, A.BR));
}

enum class Keeps { taus, panels, diagonal_blocks, everything };

// A loop works in the caller's T if that is what it keeps. Otherwise it gets its own, and the caller's is made after.
template <void (*Loop)(View, View, Plan), Keeps What>
void blocked(View A, View T, Plan plan) {
  const Dim k = T.width();
  const Dim height = std::min(k, What == Keeps::taus ? 1 : What == Keeps::panels ? plan.block() : k);
  if (std::min(T.length(), k) == height && What != Keeps::diagonal_blocks) return Loop(A, top_of(T, height), plan);
  const Matrix own(T.type(), std::max<Dim>(height, 1), k, T.device());
  Loop(A, own, plan);
  regroup(A, own, T);
}

template <void (*Loop)(View, View, Plan), Keeps What>
void unblocked(View A, View T) {
  blocked<Loop, What>(A, T, {});
}

}  // namespace

void qr_by_panels(View A, View T, Plan plan) { blocked<qr_var1, Keeps::panels>(A, T, std::move(plan)); }

std::vector<Variant> qr_variants() {
  const char* right_looking = "ATL = U\\RTL, ATR = RTR, ABL = UBL, ABR = ÃBR, Ã = QLᴴ Â";
  const Pme state{"mnk", left_done};
  const Scaffold square{.remark = "W takes the place of T in the loop, which must leave each τ on its diagonal.",
                        .cpp_before =
                            "  const Matrix W(A.type(), T.width(), T.width(), A.device());\n"
                            "  const Matrix taus(A.type(), T.width(), 1, A.device());\n",
                        .cpp_after = "  recover_tau(W, taus);\n  accumulate_t(A, taus, T);\n",
                        .c_before =
                            "  FLAG_Obj W, taus;\n"
                            "  FLAG_Obj_create(FLAG_Obj_datatype(A), FLAG_Obj_min_dim(A), FLAG_Obj_min_dim(A), &W);\n"
                            "  FLAG_Obj_create(FLAG_Obj_datatype(A), FLAG_Obj_min_dim(A), 1, &taus);\n\n",
                        .c_after =
                            "\n  FLAG_QR_UT_recover_tau(W, taus);\n"
                            "  FLAG_Accum_T_UT(FLAG_FORWARD, FLAG_COLUMNWISE, A, taus, T);\n"
                            "  FLAG_Obj_free(&taus);\n  FLAG_Obj_free(&W);\n",
                        .python_before =
                            "    W = fg.Matrix(A.type, T.width, T.width, A.device)\n"
                            "    taus = fg.Matrix(A.type, T.width, 1, A.device)\n",
                        .python_after = "    fg.recover_tau(W, taus)\n    fg.accumulate_t(A, taus, T)\n"};
  return {{"var1", qr_by_panels, right_looking, state},
          {"var2", blocked<qr_var2, Keeps::everything>, right_looking, state, forward, square},
          {"var3", blocked<qr_var3, Keeps::diagonal_blocks>, right_looking, state, forward, square},
          {"unb_var1", unblocked<qr_unb_var1, Keeps::taus>, right_looking, state},
          {"unb_var2", unblocked<qr_unb_var2, Keeps::everything>, right_looking, state, forward, square}};
}

}  // namespace flag::algorithms
