// Exports a C++ function as a Fortran symbol. The symbol takes every argument by address. The function takes a Routine,
// and then parameters of the types in routine.hpp, or plain pointers and references.
#pragma once

#include <tuple>

#include "compat/lapack/routine.hpp"

namespace flag::fortran {

template <auto Function, class... Parameters>
void call(void (*)(const Routine&, Parameters...), const char* symbol, Type type,
          std::initializer_list<void*> addresses) {
  Routine routine(symbol, type, addresses.begin());
  // The braces make the parameters take their arguments from left to right.
  const std::tuple<Parameters...> parameters{routine.take<Parameters>()...};
  std::apply([&](const Parameters&... each) { Function(routine, each...); }, parameters);
}

}  // namespace flag::fortran

// Fortran also passes the lengths of its character arguments, after all the others. They are not needed.
#define FLAG_EACH_5(f) f(a1), f(a2), f(a3), f(a4), f(a5)
#define FLAG_EACH_6(f) FLAG_EACH_5(f), f(a6)
#define FLAG_EACH_7(f) FLAG_EACH_6(f), f(a7)
#define FLAG_EACH_8(f) FLAG_EACH_7(f), f(a8)
#define FLAG_EACH_9(f) FLAG_EACH_8(f), f(a9)
#define FLAG_EACH_10(f) FLAG_EACH_9(f), f(a10)
#define FLAG_EACH_11(f) FLAG_EACH_10(f), f(a11)
#define FLAG_EACH_12(f) FLAG_EACH_11(f), f(a12)
#define FLAG_EACH_13(f) FLAG_EACH_12(f), f(a13)
#define FLAG_PARAMETER(name) void* name  // NOLINT(bugprone-macro-parentheses): it is a declaration
#define FLAG_ARGUMENT(name) name

// With everything inlined, a small call's arguments stay in registers on their way to the back end. With a sanitizer's
// checks in every copy, that would take minutes to compile.
#ifdef __SANITIZE_ADDRESS__
#define FLAG_FLATTEN
#else
#define FLAG_FLATTEN [[gnu::flatten]]
#endif

#define FLAG_EXPORT(symbol, type, count, function)                                                          \
  extern "C" FLAG_FLATTEN FLAG_API void symbol##_(FLAG_EACH_##count(FLAG_PARAMETER)) {                      \
    flag::fortran::call<function>(function, #symbol, flag::Type::type, {FLAG_EACH_##count(FLAG_ARGUMENT)}); \
  }
#define FLAG_EXPORT_REAL(name, count, function) \
  FLAG_EXPORT(s##name, float32, count, function) FLAG_EXPORT(d##name, float64, count, function)
#define FLAG_EXPORT_COMPLEX(name, count, function) \
  FLAG_EXPORT(c##name, complex64, count, function) FLAG_EXPORT(z##name, complex128, count, function)
#define FLAG_EXPORT_ALL(name, count, function) \
  FLAG_EXPORT_REAL(name, count, function) FLAG_EXPORT_COMPLEX(name, count, function)
