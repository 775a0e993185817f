// Calling Fortran routines, which come with no header.
#pragma once

#include <array>
#include <type_traits>

#include "tools/peers/module.hpp"

namespace flag::peers {

// That one of the s, d, c and z forms which suits the type.
inline Fortran* form_for(Type type, const std::array<Fortran*, 4>& forms) {
  return forms.at(static_cast<int>(type) - FLAG_FLOAT);
}

// Fortran takes everything by reference, and then the length of each character argument. A size goes as an int.
template <class... Arguments>
void fortran(Fortran* routine, Arguments... arguments) {
  const auto narrowed = []<class T>(T argument) {
    return std::conditional_t<std::is_same_v<T, Dim>, int, T>(argument);
  };
  const auto reference = []<class T>(const T& argument) -> const void* {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  };
  constexpr std::size_t length = 1;
  using Signature = void(decltype(reference(arguments))..., std::size_t, std::size_t, std::size_t, std::size_t);
  reinterpret_cast<Signature*>(routine)(reference(narrowed(arguments))..., length, length, length, length);
}

}  // namespace flag::peers
