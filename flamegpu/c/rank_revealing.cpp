// Factorizations whose pivots reveal the rank.
#include <flamegpu/c/options.hpp>

using namespace flag;
using namespace flag::c;

FLAG_DEFINE_WITH_PLAN(void, FLAG_Chol_piv) { chol_piv(uplo(A), p, rank, tolerance, plan, site); }
FLAG_DEFINE_WITH_PLAN(void, FLAG_QR_piv) { qr_piv(general(A), T, p, rank, tolerance, plan, site); }
