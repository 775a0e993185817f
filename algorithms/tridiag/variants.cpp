// Qᴴ Â Q = T on the lower triangle, with Q = H₁ H₂ ... and H = I − u uᴴ / τ. One step from both sides is
//   Hᴴ A H = A − u wᴴ − w uᴴ,  where y = A u / τ and w = y − (yᴴ u / 2τ) u.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

// Room for a matrix of A's size. It runs backwards if A does, so that no product needs a reversed copy.
class Workspace : public View {
 public:
  explicit Workspace(const View& A) : room_(A.type(), A.length(), A.width(), A.device()) {
    View::operator=(room_.with(A.object().flags & reversed));
  }

 private:
  Matrix room_;
};

// Annihilates all of a but its first element. Then u := the reflector's whole vector, whose first element is 1.
void annihilate(const View& a, const View& tau, const View& u) {
  const auto [alpha1, a2] = split_first(a);
  householder(alpha1, a2, tau);
  copy(a, u);
  set(1, split_first(u)[0]);
}

// Turns A u into w, in place.
void finish_w(const View& u, const View& tau, const View& w, const View& omega) {
  inv_scal(tau, w);                       // y := A u / τ
  dots(-0.5, conjugate(w), u, 0, omega);  // ω := −yᴴ u / 2τ
  inv_scal(tau, omega);
  axpy(omega, u, w);  // w := y + ω u
}

// clang-format off
void tridiag_unb_var1(View A, View t) {
  const View column = partition(columns(general(A)), 1)[0];
  const Workspace u(column), w(column);
  for (auto [a, ts, us, ws] : sweep(diagonal(A), shorter(rows(t)), rows(u), rows(w), forward, 1)) {
    auto [A00,  a01,     A02,
          a10t, alpha11, a12t,
          A20,  a21,     A22] = a;
    auto [t0, tau1, t2] = ts;
    auto [u0, upsilon1, u2] = us;
    auto [w0, omega1, w2] = ws;
    annihilate(a21, tau1, u2);       // a21, τ1, u2 := householder(a21)
    hemv(1, A22, u2, 0, w2);         // w2 := A22 u2
    finish_w(u2, tau1, w2, omega1);
    her2(-1, u2, w2, A22);           // A22 := A22 − u2 w2ᴴ − w2 u2ᴴ
  }
  make_diagonal_real(A);
}

// Reduces a column for each τ, and leaves the rest of A as it was. That rest stands for A − U Wᴴ − W Uᴴ.
void reduce_panel(const View& A, const View& t, const View& U, const View& W) {
  for (auto [a, ts, u, w] : sweep(diagonal(A), shorter(rows(t)), shorter(diagonal(U)), shorter(diagonal(W)), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11,   a12t, A20, a21, A22] = a;
    auto [U00, u01, U02, u10t, upsilon11, u12t, U20, u21, U22] = u;
    auto [W00, w01, W02, w10t, omega11,   w12t, W20, w21, W22] = w;
    auto [t0, tau1, t2] = ts;
    const View a1 = stacked(alpha11, a21);
    gemv(-1, stacked(u10t, U20), conjugate(w10t), 1, a1);  // the column catches up
    gemv(-1, stacked(w10t, W20), conjugate(u10t), 1, a1);
    annihilate(a21, tau1, u21);                            // a21, τ1, u21 := householder(a21)
    gemv(1, adjoint(U20), u21, 0, u01);                    // u01 := U20ᴴ u21
    gemv(1, adjoint(W20), u21, 0, w01);                    // w01 := W20ᴴ u21
    gemv(-1, W20, u01, 0, w21);                            // w21 := (A22 − U20 W20ᴴ − W20 U20ᴴ) u21
    gemv(-1, U20, w01, 1, w21);
    hemv(1, A22, u21, 1, w21);
    finish_w(u21, tau1, w21, omega11);
  }
}

void tridiag_var1(View A, View t, Plan plan) {
  for (auto [a, ts] : sweep(diagonal(A), shorter(rows(t)), forward, plan.block())) {
    auto [A00, A01, A02,
          A10, A11, A12,
          A20, A21, A22] = a;
    auto [t0, t1, t2] = ts;
    const Workspace U(stacked(A11, A21)), W(stacked(A11, A21));
    auto [U1, U2] = partition(rows(U), A11.length());
    auto [W1, W2] = partition(rows(W), A11.length());
    reduce_panel(merged(A11, A12, A21, A22), t1, U, W);
    her2k(-1, U2, W2, 1, A22);  // A22 := A22 − U2 W2ᴴ − W2 U2ᴴ
  }
  make_diagonal_real(A);
}
// clang-format on

}  // namespace

std::vector<Variant> tridiag_variants() {
  const char* right_looking = "ATL and ABL are reduced, ABR = (Qᴴ Â Q)BR for the reflectors so far";
  return {{"var1", tridiag_var1, right_looking}, {"unb_var1", tridiag_unb_var1, right_looking}};
}

}  // namespace flag::algorithms
