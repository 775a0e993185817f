#pragma once

#include <flamegpu/backends/gpu/kernels/kernels.hpp>

namespace flag::kernels {

// In a factorization, B can be the panel's rows in all the columns. The product with the reflectors to the panel's left
// is then T01, which joins their triangle to the panel's, and it comes with no launch of its own.
struct Joining {
  FLAG_Dim earlier = 0;        // the columns to the panel's left
  FLAG_Dim first_updated = 0;  // the first column to its right
  FLAG_Output t01{};
};

// Like `block_reflector`, with the same limit on the number of reflectors, but it also computes T01.
FLAG_Error apply_block_reflector(Queue& queue, const FLAG_Block_reflector_args& args, const Joining& joining,
                                 Products products);

}  // namespace flag::kernels
