// The ways in which the cpu back end runs steps. `info` is that of a batch's member, or null outside a batch.
#pragma once

#include <flamegpu/backends/backend.h>

namespace flag::cpu {

// By the loops that all back ends share, which take any strides and need no workspace.
void run_plainly(const FLAG_Step& step, int* info);
// By this back end's kernels where those are faster.
FLAG_Error run_step(FLAG_Queue* queue, const FLAG_Step& step, int* info);

// Records the step's failure at its place i. A negative sign stands for a pivot that is out of range.
void report(const FLAG_Step& step, int* info, FLAG_Dim i, int sign = 1);

FLAG_Error run_batch(FLAG_Queue* queue, const FLAG_Steps_args& args);

}  // namespace flag::cpu
