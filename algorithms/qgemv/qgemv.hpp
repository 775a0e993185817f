// What the tools need in order to check and time the low-bit product.
#pragma once

#include <flamegpu/flag.hpp>

namespace flag::algorithms {

// ‖y − ŷ‖∞ / (ε ‖ŷ‖∞ + ε₃₂ ‖ |W| |x| + |b| ‖∞), where ŷ is computed in double. That allows for one rounding to the type
// of y, and for sums in float. W may also be an ordinary real matrix, such as the dequantized one that a peer takes.
double qgemv_residual(const Call& before, const Call& after);

// The format that the options name. Throws if there is no such format.
TestCase qgemv_test_case(const TestCase::Request& request);

}  // namespace flag::algorithms
