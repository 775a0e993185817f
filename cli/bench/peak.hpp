#pragma once

#include <flamegpu/api/element.hpp>

namespace flag::bench {

// The GFLOP/s of one core on multiply-adds in registers, in the type's precision: the best of a few short bursts.
double measure_peak(Type type);

// The instruction set that this uses, by Highway's name.
const char* peak_instruction_set();

}  // namespace flag::bench
