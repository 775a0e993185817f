#include "../common/rank_k.hpp"

namespace flag {
namespace algorithms {

Operation define_syrk() { return RankK<false>::define("syrk", "symmetric rank-k update, C := α A Aᵀ + β C"); }

}  // namespace algorithms

void syrk(const Scalar& alpha, const View& A, const Scalar& beta, const View& C, const Plan& plan, Site site) {
  static const Operation& self = library_operation("syrk");
  submit({.operation = &self, .operands = {A, C}, .alpha = alpha, .beta = beta, .plan = plan, .site = site.in("syrk")});
}

}  // namespace flag
