#include "../common/default_blocks.hpp"
#include "../common/definitions.hpp"

namespace flag {
namespace algorithms {
namespace {

void pme(Quadrants A) {
  lu_nopiv(A.TL);
  trsm(left, 1, unit(lower(A.TL)), A.TR);
  trsm(right, 1, upper(A.TL), A.BL);
  gemm(-1, A.BL, A.TR, 1, A.BR);
  lu_nopiv(A.BR);
}

bool leaf(const Call& call) { return backend::lu_nopiv(call, reduced(call).operands[0]) || backend::pivot(call); }

// ‖A − L U‖ / (n ‖A‖ ε)
double residual(const Call& before, const Call& after) {
  const View A = reduced(before).operands[0];
  const View factors = reduced(after).operands[0];
  const Matrix error = copy_of(upper(factors));
  trmm(left, 1, unit(lower(factors)), error);
  axpy(-1, A, error);
  return scaled_norm(error, norm1(A)) / static_cast<double>(std::max<Dim>(A.length(), 1));
}

// A random matrix has a norm of under 2 √n. This keeps every pivot far from zero.
void condition(const Call& call) { shift_diagonal(3 * std::sqrt(extent(call, 'n')) + 2, call.operands[0]); }

}  // namespace

std::vector<Variant> lu_nopiv_variants();

Operation define_lu_nopiv() {
  return {.name = "lu_nopiv",
          .summary = "LU factorization without pivoting, A = L U",
          .parameters = {{'A', Access::update, 'n', 'n'}},
          .check = reject_reversed,
          .leaf = leaf,
          .pmes = {{"n", pme}},
          .variants = lu_nopiv_variants(),
          .flops = flops_of("nnn", 3),
          .residual = residual,
          .condition = condition,
          .result = "L\\U",
          .default_blocks = default_blocks<6>,
          .kind = Operation::Kind::factorization,
          .peer = {"getrfnp"}};
}

}  // namespace algorithms

// A rectangle is its leading square, and one solve for the rest.
Dim lu_nopiv(const View& A, const Plan& plan, Site site) {
  static const Operation& self = library_operation("lu_nopiv");
  site = site.in("lu_nopiv");
  if (A.length() == A.width()) return submit({.operation = &self, .operands = {A}, .plan = plan, .site = site});
  A.require_alive("A", site);
  const Dim n = std::min(A.length(), A.width());
  const View square = A.block(0, 0, n, n);
  Scope scope;
  lu_nopiv(square, plan, site);
  trsm(left, 1, unit(lower(square)), A.block(0, n, n, A.width() - n), {}, site);
  trsm(right, 1, upper(square), A.block(n, 0, A.length() - n, n), {}, site);
  return scope.end(site);
}

void lu_nopiv_solve(const View& A, const View& B, Site site) {
  site = site.in("lu_nopiv_solve");
  algorithms::require_whole('A', A, site);
  trsm(left, 1, unit(lower(A)), B, {}, site);
  trsm(left, 1, upper(A), B, {}, site);
}

}  // namespace flag
