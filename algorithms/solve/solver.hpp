// One method of solving A X = B, with the factors that it needs.
#pragma once

#include "equilibration.hpp"

namespace flag::algorithms {

class Solver {
 public:
  // Equilibrates and factors A.
  Solver(const View& A, SolveMethod method, Precision precision, const Site& site);

  // Of the factorization.
  SolveReport report() const { return factorization_ ? factorization_->report() : SolveReport{.info = zero_pivot_}; }
  Precision precision() const { return factorization_ ? factorization_->precision() : Precision::full; }

  // The rest needs an info of 0. S is the equilibrated matrix, which is m x n with m >= n.

  // These two are the products with the computed pseudoinverse, in place on m rows.
  void apply_inverse(const View& B) const;          // B's first n rows := S⁺ B
  void apply_inverse_adjoint(const View& B) const;  // B := S⁺ᴴ times its first n rows

  struct Condition {
    double rcond = 0;  // an estimate of 1 / (‖S‖₁ ‖S⁺‖₁)
    // Whether the inverse undoes S where S shrinks vectors most. If not, S is singular or its factors are too rough.
    bool resolved = false;
  };
  Condition condition() const;

  struct Accuracy : Refinement {
    double forward_error = 0;
    bool overflows = false;
  };
  // X := A⁺ B, with refinement.
  Accuracy solve(const View& B, const View& X) const;

 private:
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
