// How a source file offers its variants and operations to flag check, derive, show, trace and compare:
//   FLAG_VARIANT(chol, my_loop);        a function that a Variant could hold
//   FLAG_OPERATION(define_sylvester);   a function that returns an Operation
#pragma once

#include <flamegpu/api/annotation.h>
#include <flamegpu/api/operation.hpp>

namespace flag {

// These only take note, since they run as static initialisers, where an error could not be caught.
FLAG_API bool announce(const char* operation, const char* name, Body body, Site site = {}) noexcept;
FLAG_API bool announce(Operation (*define)(), Site site = {}) noexcept;

// An operation or a variant that has been registered from an announcement.
struct Announced {
  const Operation* operation;
  std::string function;  // empty for an operation
  std::string variant;   // its name in plans: the function's, with "unb_" first if it takes no block size
  Site site;
  bool takes_alpha = false;
};

// Registers all that has been announced since the last call. What one line announces again is registered once, and a
// name that is taken gets the file's as a suffix.
FLAG_API std::vector<Announced> register_announced();

}  // namespace flag

#define FLAG_ANNOUNCE(...) \
  [[maybe_unused]] static const bool FLAG_JOIN(flag_announced_, __COUNTER__) = ::flag::announce(__VA_ARGS__)
#undef FLAG_VARIANT
#define FLAG_VARIANT(operation, function) FLAG_ANNOUNCE(#operation, #function, function)
#define FLAG_OPERATION(define) FLAG_ANNOUNCE(define)
