#include "../common/symmetric_product.hpp"

namespace flag {
namespace algorithms {

Operation define_symm() { return SymmetricProduct<false>::define("symm", "symmetric product, C := α A B + β C"); }

}  // namespace algorithms

void symm(Side side, const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
          const Plan& plan, Site site) {
  static const Operation& self = library_operation("symm");
  submit({&self, {A, B, C}, alpha, beta, side, plan, site.in("symm")});
}

}  // namespace flag
