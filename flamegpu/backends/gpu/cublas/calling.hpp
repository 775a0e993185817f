// Calling NVIDIA's libraries, for the cublas back end and for the peers that it is compared with.
#pragma once

#include <library_types.h>

#include <string>

namespace flag::cublas {

// Converts to whichever pointer a routine's form takes. HERK's real scalars are the first halves of complex ones.
struct Address {
  const void* address;

  template <class T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(address));
  }
};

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

}  // namespace flag::cublas
