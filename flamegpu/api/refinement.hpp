// Iterative refinement, and the mixed-precision solve that is built on it. docs/guide/solving.md describes the method.
//
// A is square and is never changed. If it names a triangle, it is the Hermitian matrix that the triangle stands for.
// These calls wait for the device and give their own results, even inside a scope.
#pragma once

#include <flamegpu/api/matrix.hpp>

#include <functional>

namespace flag {

// How iterative refinement ended.
struct Refinement {
  bool converged = false;     // to the backward error of a stable solve in A's type
  int steps = 0;              // corrections after the first solve
  double backward_error = 0;  // componentwise: in general, the largest element of |B − A X| / (|A| |X|)
};

// B := A⁻¹ B, given a function that does so roughly, such as by the factors of a matrix near A.
FLAG_API Refinement refine(const View& A, const View& B, const std::function<void(const View& R)>& solve_roughly,
                           Site site = {});

// Factors have A's own type, or single precision for as long as refinement makes up for that.
enum class Precision { full, mixed };

// Why a mixed-precision solve has factored in double after all.
enum class Fallback { none, out_of_range, factorization_failed, refinement_stalled };

// What a Factorization and its solves had to do.
struct SolveReport {
  Dim info = 0;              // LAPACK's, from the factorization in A's own type. Unless it is 0, B is left alone.
  int refinement_steps = 0;  // including any before a fallback
  Fallback fallback = Fallback::none;
};

// The Cholesky factor of an A that names a triangle, or else its LU factors. A must stay as it is while this is used.
class FLAG_API Factorization {
 public:
  // Factors a copy of A. Throws if mixed precision is asked for a matrix in single precision.
  Factorization(const View& A, Precision precision, Site site = {});

  // B := A⁻¹ B. If refinement stalls, the factors are replaced by ones in double, which later solves use too.
  SolveReport solve(const View& B, Site site = {});
  // B := A⁻¹ B and B := A⁻ᴴ B with no refinement, so only as accurately as the factors allow.
  void substitute(const View& B, Site site = {}) const;
  void substitute_adjoint(const View& B, Site site = {}) const;

  // Of the factorization and the latest solve.
  const SolveReport& report() const { return report_; }
  // The precision of the factors that it holds now.
  Precision precision() const { return factors_.type() == matrix_.type() ? Precision::full : Precision::mixed; }

 private:
  void load(Type type, const Site& site);
  Dim factor(const Site& site);
  void factor_in_full(Fallback reason, const Site& site);
  void substitute(const View& B, bool by_adjoint, const Site& site) const;
  View triangle_of_factors() const;

  View matrix_;
  Matrix factors_, pivots_;
  double magnitude_ = 1;  // of A's largest rows
  SolveReport report_;
};

// B := A⁻¹ B in double or double complex, by one mixed-precision factorization and solve.
FLAG_API SolveReport solve_mixed(const View& A, const View& B, Site site = {});

// The device's nominal rate in float over that in double, or 0 if that is unknown.
FLAG_API double single_to_double_ratio(Device device);
// Whether that ratio is 16 or more, as on GeForce cards and the T4.
FLAG_API bool has_weak_double(Device device);
// Mixed for a large system in double with few right-hand sides, on such a device.
FLAG_API Precision default_precision(const View& A, const View& B, Site site = {});

}  // namespace flag
