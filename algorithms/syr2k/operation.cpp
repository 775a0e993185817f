#include "../common/rank_2k.hpp"

namespace flag {
namespace algorithms {

Operation define_syr2k() {
  return Rank2K<false>::define("syr2k", "symmetric rank-2k update, C := α A Bᵀ + α B Aᵀ + β C");
}

}  // namespace algorithms

void syr2k(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C, const Plan& plan,
           Site site) {
  static const Operation& self = library_operation("syr2k");
  submit({&self, {A, B, C}, alpha, beta, left, plan, site.in("syr2k")});
}

}  // namespace flag
