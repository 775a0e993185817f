#include "../common/rank_k.hpp"

namespace flag {
namespace algorithms {

Operation define_herk() { return RankK<true>::define("herk", "Hermitian rank-k update, C := α A Aᴴ + β C"); }

}  // namespace algorithms

void herk(const Scalar& alpha, const View& A, const Scalar& beta, const View& C, const Plan& plan, Site site) {
  static const Operation& self = library_operation("herk");
  submit({.operation = &self, .operands = {A, C}, .alpha = alpha, .beta = beta, .plan = plan, .site = site.in("herk")});
}

}  // namespace flag
