#include "../common/vector_operations.hpp"

namespace flag::algorithms {
namespace {

void pme(Quadrants L, Rows x) {
  submit_to("trmv", {L.BR, x.B});
  gemv(1, L.BL, x.T, 1, x.B);
  submit_to("trmv", {L.TL, x.T});
}

}  // namespace

std::vector<Variant> trmv_variants();

Operation define_trmv() {
  Operation definition = triangular_vector_operation<trmv>("trmv", "triangular matrix times vector, x := L x", pme);
  definition.variants = trmv_variants();
  definition.residual = triangular_product_residual;
  definition.operand_names = std::string("Lx");
  definition.notation = std::string("A x");
  return definition;
}

}  // namespace flag::algorithms
