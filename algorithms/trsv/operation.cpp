#include "../common/vector_operations.hpp"

namespace flag::algorithms {
namespace {

void pme(Quadrants L, Rows y) {
  submit_to("trsv", {L.TL, y.T});
  gemv(-1, L.BL, y.T, 1, y.B);
  submit_to("trsv", {L.BR, y.B});
}

}  // namespace

// As in L x = y, the derivations call the operand y, and what it holds at the end x.
Operation define_trsv() {
  Operation definition = triangular_vector_operation<trsv>("trsv", "triangular solve with a vector, y := L⁻¹ y", pme);
  definition.residual = triangular_solve_residual;
  definition.operand_names = std::string("Ly");
  definition.result = std::string("x");
  definition.notation = std::string("A⁻¹ x");
  return definition;
}

}  // namespace flag::algorithms
