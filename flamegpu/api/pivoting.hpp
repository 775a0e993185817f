// What a loop needs in order to pivot, to stop early and to fail, with its decisions kept on the device.
#pragma once

#include <flamegpu/api/view.hpp>

#include <functional>

namespace flag {

// The int 1 x 1 `index` := the place, from 0, of the first largest real part in a vector, or else of its first NaN.
FLAG_API void argmax(const View& x, const View& index, Site site = {});

// How the triangle that is not stored follows from the one that is: as its adjoint, its transpose, or minus that.
enum class Symmetry { hermitian, symmetric, skew };

// A := P A Pᵀ, and A := Pᵀ A P, on the triangle that A names. The pivots are offsets, as for apply_pivots.
FLAG_API void apply_symmetric_pivots(const View& p, const View& A, Symmetry symmetry = Symmetry::hermitian,
                                     Site site = {});
FLAG_API void undo_symmetric_pivots(const View& p, const View& A, Symmetry symmetry = Symmetry::hermitian,
                                    Site site = {});

// Ends a loop at a test that the device makes. Once the test has failed, the thread's computations do nothing until the
// Stop is destroyed, so declare it in the loop's head:
//
//   for (Stop stop(rank); auto [...] : sweep(...)) {
//     if (stop.unless_above(alpha11, tolerance)) break;
class FLAG_API Stop {
 public:
  // `count` is an int 1 x 1 view, to which each test that passes adds 1.
  explicit Stop(const View& count, Site site = {});
  Stop(const Stop&) = delete;
  Stop& operator=(const Stop&) = delete;
  ~Stop();

  // Stops unless the real part of the 1 x 1 alpha exceeds that of the bound, as NaN never does. Returns true once the
  // host knows of a stop. A GPU's loop may make more calls until then.
  bool unless_above(const View& alpha, const Scalar& bound, Site site = {});
};

// Runs the calls, waits for them, and returns their info, which no enclosing call or scope sees.
FLAG_API Dim attempt(const std::function<void()>& calls, Site site = {});

// Fails the running factorization at `pivot`, an element on its matrix's diagonal, unless the real part of the 1 x 1
// alpha exceeds that of the bound. The test is made on the device. It returns the info, or 0 inside a scope.
FLAG_API Dim fail_unless_above(const View& alpha, const Scalar& bound, const View& pivot, Site site = {});
// The same, whatever the elements are.
FLAG_API Dim fail_at(const View& pivot, Site site = {});

}  // namespace flag
