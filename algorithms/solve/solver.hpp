// One method of solving A X = B, with the factors that it needs.
#pragma once

#include "condition.hpp"
#include "equilibration.hpp"

namespace flag::algorithms {

class Solver {
 public:
  // Equilibrates and factors A, which must outlive this.
  Solver(const View& A, SolveMethod method, Precision precision, const Site& site);

  // Of the factorization.
  SolveReport report() const { return factorization_ ? factorization_->report() : SolveReport{.info = zero_pivot_}; }
  Precision precision() const { return factorization_ ? factorization_->precision() : Precision::full; }

  // These two need an info of 0.
  Condition condition() const { return estimate_condition(scaled_.S, inverse(), site_); }

  struct Accuracy : Refinement {
    double forward_error = 0;
  };
  // X := A⁺ B, with refinement.
  Accuracy solve(const View& B, const View& X) const;

 private:
  bool is_square() const { return matrix_.length() == matrix_.width(); }
  Inverse inverse() const;
  Equations square_equations() const;
  Equations augmented_equations() const;
  void extract(const View& Z, const View& X) const;

  View matrix_;
  SolveMethod method_;
  Site site_;
  Equilibrated scaled_;  // of Aᴴ if A is wide
  std::optional<Factorization> factorization_;
  Matrix reflectors_, triangles_;
  View triangle_;  // S itself, or QR's R
  Dim zero_pivot_ = 0;
};

}  // namespace flag::algorithms
