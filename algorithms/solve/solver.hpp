// One method of solving A X = B, with the factors that it needs.
#pragma once

#include "condition.hpp"
#include "equilibration.hpp"

namespace flag::algorithms {

class Solver {
 public:
  // Equilibrates and factors A.
  Solver(const View& A, SolveMethod method, Precision precision, const Site& site);

  // Of the factorization.
  SolveReport report() const { return factorization_ ? factorization_->report() : SolveReport{.info = zero_pivot_}; }
  Precision precision() const { return factorization_ ? factorization_->precision() : Precision::full; }

  // These two need an info of 0.
  Condition condition() const { return estimate_condition(scaled_.S, inverse(), site_); }

  struct Accuracy : Refinement {
    double forward_error = 0;
    bool overflows = false;
  };
  // X := A⁺ B, with refinement.
  Accuracy solve(const View& B, const View& X) const;

 private:
  Inverse inverse() const;
  Equations augmented_equations() const;
  View unknowns(const View& Z) const;
  double forward_error(const Equations& equations, const View& R, const View& Z, const Exponents& exponents) const;

  SolveMethod method_;
  Site site_;
  Equilibrated scaled_;  // of Aᴴ if A is wide
  std::optional<Factorization> factorization_;
  Matrix reflectors_, triangles_;
  View triangle_;  // S itself, or QR's R
  Dim zero_pivot_ = 0;
};

}  // namespace flag::algorithms
