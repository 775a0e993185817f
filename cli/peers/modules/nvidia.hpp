// What the cuBLAS and cuSOLVER peers share.
#pragma once

#include "cli/peers/module.hpp"

#include <cublas_v2.h>

#include <string>

namespace flag::peers {

inline cublasFillMode_t fill_mode(const PeerCall& call) {
  return call.uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

// "13.1.0", from cublasGetProperty or its like.
template <class GetProperty>
std::string library_version(GetProperty get_property) {
  std::string text;
  for (const libraryPropertyType part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    get_property(part, &number);
    text += (text.empty() ? "" : ".") + std::to_string(number);
  }
  return text;
}

}  // namespace flag::peers
