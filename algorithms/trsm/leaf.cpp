// The leaf of TRSM, and of TRMM, whose routine takes the same arguments.
#include "../common/blas_leaf.hpp"

namespace flag {
namespace {

template <auto Routine, FLAG_Step_function Step>
bool offer_triangular(const Call& call) {
  if (core::may_fuse(call) && algorithms::fuse_triangular(call, Step)) return true;
  const algorithms::Plain<2> plain(call);
  const algorithms::Input A(plain[0], call);
  if (!A.usable()) return false;
  const FLAG_Diag diag = plain[0].is(View::unit) ? FLAG_UNIT_DIAG : FLAG_NONUNIT_DIAG;
  const FLAG_Triangular_args args{plain.datatype(),  FLAG_Side(plain.side()), A.stored_uplo(), diag,
                                  plain[1].length(), plain[1].width(),        plain.alpha(),   A,
                                  plain.output()};
  return core::offer<Routine>(call, args, plain[0].length());
}

}  // namespace

bool backend::trsm(const Call& call) { return offer_triangular<&FLAG_Backend::trsm, FLAG_STEP_SOLVE>(call); }
bool backend::trmm(const Call& call) { return offer_triangular<&FLAG_Backend::trmm, FLAG_STEP_MULTIPLY>(call); }

}  // namespace flag
