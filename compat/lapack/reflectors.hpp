// What the routines that make Householder reflectors share.
#pragma once

#include "compat/lapack/routine.hpp"

namespace flag::fortran {

// The UT form keeps the reciprocals of LAPACK's taus.
template <class T>
T lapack_tau(T tau) {
  return elementwise::real_part(tau) == identity_tau ? T{} : elementwise::make<T>(1) / tau;
}

inline void convert_taus(Type type, int count, void* taus) {
  elementwise::with_floating(FLAG_Datatype(type), [&]<class T>(T) {
    for (T& tau : std::span(static_cast<T*>(taus), count)) tau = lapack_tau(tau);
  });
}

// Turns a column into beta and the rest of its reflector, and returns LAPACK's tau.
template <class T>
T reflect_column(const Direct& cpu, FLAG_Datatype type, int length, T* column) {
  T tau{};
  cpu(&FLAG_Backend::qr, {type, false, length, 1, {column, length}, {&tau, 1}});
  return lapack_tau(tau);
}

template <class T>
FLAG_Scalar scalar_of(T x) {
  return {elementwise::real_part(x), elementwise::imag_part(x), nullptr, FLAG_CONSTANT, false};
}

// Puts the length that the workspace should have in its first element.
inline void report_work(Type type, Dim length, void* work) {
  elementwise::with_floating(FLAG_Datatype(type), [&]<class T>(T) {
    // Rounded up, since a float cannot hold every int.
    auto size = static_cast<elementwise::RealOf<T>>(length);
    if (static_cast<Dim>(size) < length) size = std::nextafter(size, 2 * size);
    *static_cast<T*>(work) = elementwise::make<T>(size);
  });
}

}  // namespace flag::fortran
