// A new operation in one file: the triangular Sylvester equation A X + X B = C, where X overwrites C.
// It has no loop. They all come from its PME:
//   flag derive examples/sylvester.cpp --emit loops
//   flag compare loops/*.cpp --n 500
#include <flamegpu/flag.hpp>

using namespace flag;

// A and B are upper triangular. Derived loops call the operation by this function, which has its name.
void sylvester(const View& A, const View& B, const View& C, const Plan& plan = {}, Site site = {}) {
  static const Operation& self = operation("sylvester");
  submit({.operation = &self, .operands = {A, B, C}, .plan = plan, .site = site});
}

namespace {

void pme(Quadrants A, Quadrants B, Quadrants C) {
  sylvester(A.BR, B.TL, C.BL);
  gemm(-1, A.TR, C.BL, 1, C.TL);
  sylvester(A.TL, B.TL, C.TL);
  gemm(-1, C.BL, B.TR, 1, C.BR);
  sylvester(A.BR, B.BR, C.BR);
  gemm(-1, A.TR, C.BR, 1, C.TR);
  gemm(-1, C.TL, B.TR, 1, C.TR);
  sylvester(A.TL, B.BR, C.TR);
}

// Small problems go column by column: (A + b_jj I) x_j = c_j − X_0:j B_0:j,j.
bool leaf(const Call& call) {
  const auto& [A, B, C, unused] = call.operands;
  const Dim m = C.length();
  if (std::max(m, C.width()) > 32) return false;
  const Matrix shifted(A.type(), m, m, A.device());
  for (Dim j = 0; j < C.width(); ++j) {
    const View column = C.block(0, j, m, 1);
    gemm(-1, C.block(0, 0, m, j), B.block(0, j, j, 1), 1, column);
    copy(A, shifted);
    shift_diagonal(general(B).block(j, j, 1, 1), shifted);
    trsm(left, 1, upper(shifted), column);
  }
  return true;
}

void check(const Call& call) {
  const auto& [A, B, C, unused] = call.operands;
  if (A.is(View::lower | View::unit) || B.is(View::lower | View::unit) || call.side == right) {
    throw Error(FLAG_ERROR_ARGUMENT, call.site.in("sylvester"),
                "A and B must be upper triangles with stored diagonals");
  }
}

double flops(const Call& call) {
  const auto m = static_cast<double>(extent(call, 'm'));
  const auto n = static_cast<double>(extent(call, 'n'));
  return multiply_adds(call, m * n * (m + n) / 2);
}

// ‖A X + X B − C‖ / ((‖A‖ + ‖B‖) ‖X‖ ε). This is what defines the operation.
double residual(const Call& before, const Call& after) {
  const auto& [A, B, C, unused] = before.operands;
  const View& X = after.operands[2];
  const Matrix AX = copy_of(X);
  const Matrix XB = copy_of(X);
  trmm(left, 1, A, AX);
  trmm(right, 1, B, XB);
  axpy(1, XB, AX);
  axpy(-1, C, AX);
  return scaled_norm(AX, (norm1(A) + norm1(B)) * norm1(X));
}

Operation define_sylvester() {
  return {.name = "sylvester",
          .summary = "triangular Sylvester equation, A X + X B = C",
          .parameters = {upper_triangular('A', 'm'), upper_triangular('B', 'n'), {'C', Access::update, 'm', 'n'}},
          .check = check,
          .leaf = leaf,
          .pmes = {{"mn", pme}},
          .flops = flops,
          .residual = residual,
          .result = "X"};
}

}  // namespace

FLAG_OPERATION(define_sylvester);
