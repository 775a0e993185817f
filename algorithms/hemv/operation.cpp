#include "../common/matrix_vector.hpp"

namespace flag {
namespace algorithms {

Operation define_hemv() {
  return SymmetricTimesVector<true>::define("hemv", "Hermitian matrix times vector, y := α A x + β y");
}

}  // namespace algorithms

void hemv(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y, const Plan& plan,
          Site site) {
  static const Operation& self = library_operation("hemv");
  algorithms::submit_product(self, alpha, A, x, beta, y, plan, site);
}

}  // namespace flag
