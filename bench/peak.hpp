#pragma once

#include <flamegpu/api/element.hpp>

namespace flag::bench {

// The GFLOP/s of one core on multiply-adds in registers, in the type's precision: the best of a few short bursts.
double measure_peak(Type type);

// The width of the vectors that this uses.
std::size_t peak_vector_bits();

}  // namespace flag::bench
