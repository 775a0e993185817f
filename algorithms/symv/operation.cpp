#include "../common/matrix_vector.hpp"

namespace flag {
namespace algorithms {

Operation define_symv() {
  return SymmetricTimesVector<false>::define("symv", "symmetric matrix times vector, y := α A x + β y");
}

}  // namespace algorithms

void symv(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y, const Plan& plan,
          Site site) {
  static const Operation& self = library_operation("symv");
  algorithms::submit_product(self, alpha, A, x, beta, y, plan, site);
}

}  // namespace flag
