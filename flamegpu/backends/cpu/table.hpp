// All that the engine sees of the cpu back end, which is built into the library.
#pragma once

#include <flamegpu/backends/backend.h>

namespace flag::cpu {

// Its routines take more than backend.h promises them, which the BLAS and LAPACK symbols rely on:
// - LU takes a matrix of any shape. So does QR, if t.ld is 1, and it then writes only the taus, side by side.
// - An operand that is one row may have any step as its ld, and any operand may be conjugated without being transposed.
// - A product of depth 1 multiplies its second factor by alpha first.
const FLAG_Backend& table();

}  // namespace flag::cpu
