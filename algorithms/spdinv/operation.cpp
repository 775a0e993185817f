#include "../common/default_blocks.hpp"
#include "../common/definitions.hpp"

namespace flag {
namespace algorithms {
namespace {

// If A = L Lᴴ, then A⁻¹ = L⁻ᴴ L⁻¹.
bool three_sweeps(const Call& call) {
  const View& A = call.operands[0];
  chol(A);
  trinv(A);
  ttmm(A);
  return true;
}

double residual(const Call& before, const Call& after) {
  const Matrix A = copy_of(reduced(before).operands[0]);
  const Matrix X = copy_of(reduced(after).operands[0]);
  hermitianize(lower(A));
  hermitianize(lower(X));
  return inverse_residual(A, X);
}

}  // namespace

std::vector<Variant> spdinv_variants();

Operation define_spdinv() {
  return {.name = "spdinv",
          .summary = "inverse of a positive definite matrix, A := A⁻¹",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::positive_definite}},
          .check = reject_reversed,
          .reduce = flip_if_upper<0, transpose>,
          .leaf = three_sweeps,
          .variants = spdinv_variants(),
          .flops = flops_of("nnn", 2),
          .residual = residual,
          .by_blocks = [](const Call& call, Dim) { return three_sweeps(call); },
          .default_blocks = default_blocks<6>,
          .kind = Operation::Kind::inversion,
          .peer = {"poinv"},
          .default_plan = [](const Call&) { return Plan(); }};
}

}  // namespace algorithms

Dim spdinv(const View& A, const Plan& plan, Site site) {
  static const Operation& self = library_operation("spdinv");
  return submit({.operation = &self, .operands = {A}, .plan = plan, .site = site.in("spdinv")});
}

}  // namespace flag
