// A = Q R by Gram-Schmidt, which overwrites A with Q. Its PME gives the classical and the modified loop:
//   flag derive gram_schmidt.cpp
#include <flamegpu/flag.hpp>

using namespace flag;

void gs(const View& A, const View& R, const Plan& plan = {}, Site site = {}) {
  static const Operation& self = operation("gs");
  submit({.operation = &self, .operands = {A, R}, .plan = plan, .site = site});
}

namespace {

void pme(Columns A, Quadrants R) {
  gs(A.L, R.TL);
  gemm(1, adjoint(A.L), A.R, 0, R.TR);
  gemm(-1, A.L, R.TR, 1, A.R);
  gs(A.R, R.BR);
}

bool leaf(const Call& call) {
  const auto& [a, rho] = std::tie(call.operands[0], call.operands[1]);
  if (a.width() > 1) return false;
  const Matrix norm(real_type(a.type()), 1, 1, a.device());
  nrm2(a, norm);
  convert(norm, rho);
  inv_scal(rho, a);
  return true;
}

double flops(const Call& call) {
  return multiply_adds(call, static_cast<double>(extent(call, 'm')) * std::pow(extent(call, 'n'), 2));
}

// The sum of ‖A − Q R‖ / (m ‖A‖ ε) and ‖I − Qᴴ Q‖ / (m κ² ε), where κ is the condition number of R. The classical loop
// loses that much orthogonality.
double residual(const Call& before, const Call& after) {
  const View &A = before.operands[0], &Q = after.operands[0];
  const Matrix R = copy_of(upper(after.operands[1])), E = copy_of(A), G = copy_of(R), inverse = copy_of(R);
  gemm(-1, Q, R, 1, E);
  gemm(1, adjoint(Q), Q, 0, G);
  shift_diagonal(-1, G);
  trinv(upper(inverse));
  const double kappa = norm1(R) * norm1(inverse);
  return (scaled_norm(E, norm1(A)) + scaled_norm(G, kappa * kappa)) / static_cast<double>(std::max<Dim>(A.length(), 1));
}

Operation define_gs() {
  return {.name = "gs",
          .summary = "Gram-Schmidt, A = Q R",
          .parameters = {{'A', Access::update, 'm', 'n'}, {'R', Access::write, 'n', 'n'}},
          .leaf = leaf,
          .pmes = {{"n", pme}},
          .flops = flops,
          .residual = residual,
          .constraints = {"m >= n"}};
}

}  // namespace

FLAG_OPERATION(define_gs);
