#include "../common/symmetric_product.hpp"

namespace flag {
namespace algorithms {

Operation define_hemm() { return SymmetricProduct<true>::define("hemm", "Hermitian product, C := α A B + β C"); }

}  // namespace algorithms

void hemm(Side side, const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
          const Plan& plan, Site site) {
  static const Operation& self = library_operation("hemm");
  submit({&self, {A, B, C}, alpha, beta, side, plan, site.in("hemm")});
}

}  // namespace flag
