// What an operation is compared with.
#pragma once

#include <flamegpu/api/call.hpp>

#include <string>

namespace flag {

struct Peer {
  std::string routine{};  // of the BLAS or LAPACK, without the type's letter, such as "potrf"
  // Converts the outputs from the form in which that routine leaves them, such as LAPACK's pivots, to FLAG's.
  core::Hook<void(const Call& call)> convert{};
};

}  // namespace flag
