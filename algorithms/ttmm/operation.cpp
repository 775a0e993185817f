#include "../common/product.hpp"

namespace flag {
namespace algorithms {
namespace {

void pme(Quadrants L) {
  ttmm(L.TL);
  herk(1, adjoint(L.BL), 1, L.TL);
  trmm(left, 1, adjoint(L.BR), L.BL);
  ttmm(L.BR);
}

void check(const Call& call) {
  const View& A = call.operands[0];
  if (A.is(View::unit)) reject_view('A', A, "cannot have a unit diagonal", call.site.in("ttmm"));
}

bool leaf(const Call& call) {
  const View L = reduced(call).operands[0];
  if (backend::ttmm(call, L)) return true;
  if (L.length() > 1) return false;
  absolute_square(L);
  return true;
}

double residual(const Call& before, const Call& after) {
  const Matrix L = copy_of(reduced(before).operands[0]);
  return product_residual(1, adjoint(L), L, 0, lower(L), reduced(after).operands[0]);
}

}  // namespace

std::vector<Variant> ttmm_variants();

Operation define_ttmm() {
  return {.name = "ttmm",
          .summary = "product of a triangle with its adjoint, A := Lᴴ L",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::triangular}},
          .check = check,
          .reduce = flip_if_upper<0, transpose>,
          .leaf = leaf,
          .pmes = {{"n", pme}},
          .variants = ttmm_variants(),
          .flops = flops_of("nnn", 6),
          .residual = residual,
          .kind = Operation::Kind::inversion,
          .notation = "Aᴴ A",
          .peer = {"lauum"}};
}

}  // namespace algorithms

void ttmm(const View& A, const Plan& plan, Site site) {
  static const Operation& self = library_operation("ttmm");
  submit({.operation = &self, .operands = {A}, .plan = plan, .site = site.in("ttmm")});
}

}  // namespace flag
