// The argument checks that several operations need, beyond those that their parameters imply.
#pragma once

#include <flamegpu/flag.hpp>

namespace flag {

// The library's operation of that name, even if a program has hidden it with one of its own.
const Operation& library_operation(std::string_view name);

}  // namespace flag

namespace flag::algorithms {

inline std::string shape(const View& A) { return std::to_string(A.length()) + " x " + std::to_string(A.width()); }

// Throws "A is 3 x 4, and must be square", or the like.
[[noreturn]] inline void reject_shape(const std::string& name, const View& A, const std::string& need,
                                      const Site& site) {
  A.require_alive(name, site);
  throw Error(FLAG_ERROR_SIZE, site, "sizes do not conform: " + name + " is " + shape(A) + ", and must " + need);
}

// Throws "A (3 x 4) is a reversed view", or the like.
[[noreturn]] inline void reject_view(char name, const View& A, const std::string& problem, const Site& site) {
  throw Error(FLAG_ERROR_ARGUMENT, site, name + (" (" + shape(A)) + ") " + problem);
}

// For a routine that is no operation, and so has no checks of its own.
inline void require_whole(char name, const View& A, const Site& site) {
  if (!core::whole(A).is(View::structure)) return;
  reject_view(name, A, "names a triangle or a unit diagonal, but is used whole; pass general(...) of it", site);
}

// The check of a factorization, whose pivots are counted in the order of the storage.
inline void reject_reversed(const Call& call) {
  const View& A = call.operands[0];
  if (!A.is(View::reversed) || std::min(A.length(), A.width()) <= 1) return;
  reject_view('A', A, "is a reversed view; factor a copy of it", call.site.in(call.operation->name.c_str()));
}

// A row or a column, as a column.
inline View as_column(const View& x, const char* name, const Site& site) {
  if (x.width() != 1 && x.length() != 1) reject_shape(name, x, "be a row or a column", site);
  return core::column_of(x);
}

}  // namespace flag::algorithms
