#include "../common/rank_2k.hpp"

namespace flag {
namespace algorithms {

Operation define_her2k() {
  return Rank2K<true>::define("her2k", "Hermitian rank-2k update, C := α A Bᴴ + ᾱ B Aᴴ + β C");
}

}  // namespace algorithms

void her2k(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C, const Plan& plan,
           Site site) {
  static const Operation& self = library_operation("her2k");
  submit({&self, {A, B, C}, alpha, beta, left, plan, site.in("her2k")});
}

}  // namespace flag
