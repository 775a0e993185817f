#include "../common/definitions.hpp"
#include "qr_gs.hpp"

namespace flag {
namespace algorithms {
namespace {

void pme(Columns A, Quadrants R) {
  qr_gs(A.L, R.TL);
  set(0, R.BL);
  gemm(1, adjoint(A.L), A.R, 0, R.TR);
  gemm(-1, A.L, R.TR, 1, A.R);
  qr_gs(A.R, R.BR);
}

// Householder's method takes fewer flops if A is nearly square, and never makes the host wait for a GPU.
bool leaf(const Call& call) {
  const Call given = reduced(call);
  const auto& [A, R] = std::tie(given.operands[0], given.operands[1]);
  (A.device().on_host() && A.length() >= 2 * A.width() ? guarded_cholesky_qr2 : householder_qr)(A, R);
  return true;
}

// I − Qᴴ Q
Matrix departure(const View& Q) {
  Matrix E(Q.type(), Q.width(), Q.width(), Q.device());
  herk(-1, adjoint(Q), 0, lower(E));
  hermitianize(lower(E));
  shift_diagonal(1, E);
  return E;
}

// The larger of ‖A − Q R‖ / (m ‖A‖ ε) and ‖I − Qᴴ Q‖ / (m κ² ε), which even classical Gram-Schmidt keeps small.
double residual(const Call& before, const Call& after) {
  const auto& [Q, R] = std::tie(after.operands[0], after.operands[1]);
  if (R.empty()) return 0;
  const Matrix A = copy_of(before.operands[0]), U = copy_of(upper(R));
  const double norm = norm1(A);
  gemm(-1, Q, U, 1, A);
  const double condition = scaled_condition(U), squared = condition * condition / static_cast<double>(R.width());
  const double of_q = std::isfinite(squared) ? scaled_norm(departure(Q), squared) : 0;
  axpy(-1, R, U);
  if (max_abs(U) != 0) return HUGE_VAL;  // R is not triangular
  const double of_product = scaled_norm(A, norm);
  return (std::isnan(of_q) ? of_q : std::max(of_product, of_q)) / static_cast<double>(A.length());
}

std::map<std::string, double> errors(const Call& /*before*/, const Call& after) {
  return {{"loss of orthogonality", norm1(departure(after.operands[0]))}};
}

void condition(const Call& call) { shift_diagonal(2 * std::sqrt(extent(call, 'm')) + 2, call.operands[0]); }

Dim by_lapack(const Call& call, Lapack& lapack) {
  const auto& [A, R] = std::tie(call.operands[0], call.operands[1]);
  const Dim m = A.length(), n = A.width();
  const Matrix tau(A.type(), n, 1, A.device());
  lapack("geqrf", m, n, A, Lapack::ld(A), tau, Lapack::work, Lapack::info);
  copy(A.block(0, 0, n, n), upper(R));
  return lapack("ungqr", m, n, n, A, Lapack::ld(A), tau, Lapack::work, Lapack::info);
}

}  // namespace

Operation define_qr_gs() {
  return {.name = "qr_gs",
          .summary = "thin QR factorization with an explicit Q, A = Q R",
          .parameters = {{'A', Access::update, 'm', 'n'}, {'R', Access::write, 'n', 'n'}},
          .check = [](const Call& call) { reject_reversed(call); },
          .leaf = leaf,
          .pmes = {{"n", pme}},
          .variants = qr_gs_variants(),
          .flops = flops_of("mnn"),
          .residual = residual,
          .condition = condition,
          .result = "Q",
          // Tasks that followed the PME would lose the orthogonality that the default promises.
          .by_blocks = [](const Call&, Dim) { return false; },
          .kind = Operation::Kind::factorization,
          .peer = {.routine = "geqrf+ungqr",
                   .convert = [](const Call& call) { triangularize(upper(call.operands[1])); },
                   .lapack = by_lapack},
          .constraints = {"m >= n"},
          .errors = errors,
          .factors = {{'R', [](const Call& call) { return copy_of(call.operands[1]); }, true},
                      {'Q', [](const Call& call) { return copy_of(call.operands[0]); }}}};
}

}  // namespace algorithms

Dim qr_gs(const View& A, const View& R, const Plan& plan, Site site) {
  static const Operation& self = library_operation("qr_gs");
  return submit({.operation = &self, .operands = {A, R}, .plan = plan, .site = site.in("qr_gs")});
}

}  // namespace flag
