// Thin QR with an explicit Q.
#include <flamegpu/c/options.hpp>

FLAG_DEFINE_WITH_PLAN(flag::Dim, FLAG_QR_GS) { return flag::qr_gs(flag::general(A), flag::general(R), plan, site); }
