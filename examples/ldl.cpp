// A new operation whose loops are written by hand: A = L D Lᵀ without pivoting, for a symmetric A. L is unit lower, and
// with the diagonal D it overwrites A's lower triangle.
//
// Its updates scale single columns and need L D in a workspace, so `flag derive` does not cover it. Each variant
// states its invariant as code, and that is enough for the other commands:
//   flag check examples/ldl.cpp
//   flag trace examples/ldl.cpp --html ldl.html
#include <flamegpu/flag.hpp>

using namespace flag;

Dim ldl(const View& A, const Plan& plan = {}, Site site = {}) {
  static const Operation& self = operation("ldl");
  return submit({.operation = &self, .operands = {A}, .plan = plan, .site = site});
}

namespace {

// Divides or multiplies each column of B by that element of D's diagonal.
void by_diagonal(void (*apply)(const Scalar&, const View&, Site), const View& D, const View& B, Site site = {}) {
  for (auto [d, b] : sweep(diagonal(general(D)), columns(B), forward, 1)) apply(d[4], b[1], site);
}

// The lower triangle of C := C − X Yᵀ. Only the diagonal blocks are computed whole.
void subtract_product(const View& X, const View& Y, const View& C, Site site = {}) {
  constexpr Dim block = 96;
  const Matrix workspace(C.type(), block, block, C.device());
  for (auto [x, y, c] : sweep(rows(X), rows(Y), diagonal(general(C)), forward, block)) {
    const View product = workspace.block(0, 0, c[4].length(), c[4].width());
    gemm(1, x[1], transpose(y[1]), 0, product, {}, site);
    axpy(-1, product, lower(c[4]), site);
    gemm(-1, x[2], transpose(y[1]), 1, c[7], {}, site);
  }
}

// The invariants. Each takes the original A to what it holds when the loop has reached the cut.

void bordered(Quadrants A) { ldl(A.TL); }

void left_looking(Quadrants A) {
  bordered(A);
  trsm(right, 1, transpose(unit(A.TL)), A.BL);
  by_diagonal(inv_scal, A.TL, A.BL);
}

void right_looking(Quadrants A) {
  left_looking(A);
  const Matrix W = copy_of(A.BL);
  by_diagonal(scal, A.TL, W);
  subtract_product(A.BL, W, A.BR);
}

void pme(Quadrants A) {
  right_looking(A);
  ldl(A.BR);
}

// clang-format off
void var1(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trsm(right, 1, transpose(unit(A00)), A10);  // A10 := A10 L00⁻ᵀ
    const Matrix W = copy_of(A10);              // W := A10, which is L10 D00
    by_diagonal(inv_scal, A00, A10);            // A10 := A10 D00⁻¹
    subtract_product(A10, W, A11);              // A11 := A11 − A10 Wᵀ
    ldl(A11, plan.inner());                     // A11 := ldl(A11)
  }
}

void var2(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    const Matrix W = copy_of(A10);
    by_diagonal(scal, A00, W);                  // W := A10 D00
    subtract_product(A10, W, A11);              // A11 := A11 − A10 Wᵀ
    gemm(-1, A20, transpose(W), 1, A21);        // A21 := A21 − A20 Wᵀ
    ldl(A11, plan.inner());                     // A11 := ldl(A11)
    trsm(right, 1, transpose(unit(A11)), A21);  // A21 := A21 L11⁻ᵀ
    by_diagonal(inv_scal, A11, A21);            // A21 := A21 D11⁻¹
  }
}

void var3(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    ldl(A11, plan.inner());                     // A11 := ldl(A11)
    trsm(right, 1, transpose(unit(A11)), A21);  // A21 := A21 L11⁻ᵀ
    const Matrix W = copy_of(A21);              // W := A21, which is L21 D11
    by_diagonal(inv_scal, A11, A21);            // A21 := A21 D11⁻¹
    subtract_product(A21, W, A22);              // A22 := A22 − A21 Wᵀ
  }
}
// clang-format on

// The upper triangle of a symmetric matrix is the lower one of its transpose.
void reduce(Call& call) {
  if (View& A = call.operands[0]; A.is(View::upper)) A = transpose(A);
}

double flops(const Call& call) { return multiply_adds(call, std::pow(extent(call, 'n'), 3) / 6); }

// ‖A − L D Lᵀ‖ / (n ‖A‖ ε)
double residual(const Call& before, const Call& after) {
  const View factors = reduced(after).operands[0];
  const Matrix A = copy_of(reduced(before).operands[0]);
  const Matrix LD = copy_of(factors);
  symmetrize(lower(A));
  triangularize(unit(lower(LD)));
  by_diagonal(scal, factors, LD);
  trmm(right, 1, transpose(unit(factors)), LD);
  axpy(-1, A, LD);
  return scaled_norm(LD, norm1(A)) / static_cast<double>(std::max<Dim>(A.length(), 1));
}

// With no pivoting, a random matrix needs a large diagonal.
void condition(const Call& call) { shift_diagonal(3 * std::sqrt(extent(call, 'n')) + 2, call.operands[0]); }

Operation define_ldl() {
  return {.name = "ldl",
          .summary = "symmetric factorization without pivoting, A = L D Lᵀ",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::symmetric}},
          .reduce = reduce,
          .leaf = backend::pivot,
          .pmes = {{"n", pme}},
          .variants = {{"var1", var1, "ATL = L\\DTL", Pme{"n", bordered}},
                       {"var2", var2, "ATL = L\\DTL, ABL = LBL", Pme{"n", left_looking}},
                       {"var3", var3, "ATL = L\\DTL, ABL = LBL, ABR = ÂBR − LBL DTL LBLᵀ", Pme{"n", right_looking}}},
          .flops = flops,
          .residual = residual,
          .condition = condition,
          .result = "L\\D"};
}

}  // namespace

FLAG_OPERATION(define_ldl);
