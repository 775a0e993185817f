#include "../common/default_blocks.hpp"
#include "../common/definitions.hpp"

namespace flag {
namespace algorithms {
namespace {

void pme(Quadrants L) {
  trsm(right, -1, L.TL, L.BL);
  trsm(left, 1, L.BR, L.BL);
  trinv(L.TL);
  trinv(L.BR);
}

bool leaf(const Call& call) {
  const View L = reduced(call).operands[0];
  if (backend::trinv(call, L)) return true;
  if (L.length() > 1) return false;
  if (!L.is(View::unit)) backend::check_diagonal(call, L);
  invert_elements(L);
  return true;
}

double residual(const Call& before, const Call& after) {
  return inverse_residual(copy_of(reduced(before).operands[0]), copy_of(reduced(after).operands[0]));
}

}  // namespace

std::vector<Variant> trinv_variants();

Operation define_trinv() {
  return {.name = "trinv",
          .summary = "triangular inverse, A := A⁻¹",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::triangular}},
          .check = reject_reversed,
          .reduce = flip_if_upper<0, transpose>,
          .leaf = leaf,
          .pmes = {{"n", pme}},
          .variants = trinv_variants(),
          .flops = flops_of("nnn", 6),
          .residual = residual,
          .default_blocks = default_blocks<6>,
          .kind = Operation::Kind::inversion,
          .peer = {"trtri"}};
}

}  // namespace algorithms

Dim trinv(const View& A, const Plan& plan, Site site) {
  static const Operation& self = library_operation("trinv");
  return submit({.operation = &self, .operands = {A}, .plan = plan, .site = site.in("trinv")});
}

}  // namespace flag
