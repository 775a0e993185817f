// Routines on vectors against the reference, from C++ and from C.
#include "numerics/both_apis.hpp"

using namespace test;

namespace {

// A column of values, stored as a row or a column.
class Vector {
 public:
  Vector(Trial& t, Operand::Role role, const Dense& values, bool conjugated = false)
      : is_row_(t.either("row")),
        operand_(t, role, is_row_ ? transpose(values) : values,
                 {conjugated ? FLAG_CONJ_NO_TRANSPOSE : FLAG_NO_TRANSPOSE}) {}

  operator const flag::View&() const { return operand_; }
  FLAG_Obj object() const { return operand_.object(); }
  FLAG_Conj conj() const { return operand_.trans() == FLAG_NO_TRANSPOSE ? FLAG_NO_CONJUGATE : FLAG_CONJUGATE; }
  bool plain() const { return conj() == FLAG_NO_CONJUGATE; }
  Dense result() const { return is_row_ ? transpose(operand_.result()) : operand_.result(); }

 private:
  bool is_row_;
  Operand operand_;
};

}  // namespace

Test(level2, gemv) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const Number alpha = t.scalar("alpha"), beta = t.scalar("beta");
    const Dense a = matrix_for(t, whole), x = t.matrix(a.n(), 1), y = t.matrix(a.m(), 1);
    const Operand A(t, Operand::input, a, {t.each("trans", transpositions)});
    const Vector X(t, Operand::input, x, t.both("conj"));
    const Vector Y(t, Operand::output, beta == 0.0 ? Dense(a.m(), 1, NaN) : y);
    const ScalarArgument Alpha(t, alpha), Beta(t, beta);
    if (!from_c) {
      flag::gemv(Alpha, A, X, Beta, Y);
    } else if (X.plain()) {
      FLAG_Gemv(A.trans(), Alpha.object(), A.object(), X.object(), Beta.object(), Y.object());
    } else {
      FLAG_Gemvc(A.trans(), X.conj(), Alpha.object(), A.object(), X.object(), Beta.object(), Y.object());
    }
    t.require_close(Y.result(), alpha * (a * x) + beta * y, norm_inf(a) + 1);
    A.require_unchanged();
    require_equal(X.result(), x);
  });
}

Test(level2, ger) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const Number alpha = t.scalar("alpha");
    const Dense a = matrix_for(t, whole), x = t.matrix(a.m(), 1), y = t.matrix(a.n(), 1);
    const Vector X(t, Operand::input, x, t.both("conjx")), Y(t, Operand::input, y, t.both("conjy"));
    const Operand A(t, Operand::output, a, output_form(t, from_c));
    const ScalarArgument Alpha(t, alpha);
    if (!from_c) {
      flag::ger(Alpha, X, Y, A);
    } else if (X.plain() && Y.plain()) {
      FLAG_Ger(Alpha.object(), X.object(), Y.object(), A.object());
    } else {
      FLAG_Gerc(X.conj(), Y.conj(), Alpha.object(), X.object(), Y.object(), A.object());
    }
    t.require_close(A.result(), a + alpha * (x * transpose(y)), 1);
  });
}

Test(level2, her_and_syr) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const bool hermitian = t.both("hermitian");
    const Part part = each_triangle(t);
    const Number alpha = hermitian ? t.scalar("alpha").real() : t.scalar("alpha");
    const Dense a = with_real_diagonal(matrix_for(t, part)), x = t.matrix(a.m(), 1);
    const Vector X(t, Operand::input, x, (hermitian || !from_c) && t.both("conj"));
    const Operand A(t, Operand::output, a, output_form(t, from_c, part));
    const ScalarArgument Alpha(t, alpha, hermitian);
    if (!from_c) {
      (hermitian ? flag::her : flag::syr)(Alpha, X, A, {});
    } else if (X.plain()) {
      (hermitian ? FLAG_Her : FLAG_Syr)(A.uplo(), Alpha.object(), X.object(), A.object());
    } else {
      FLAG_Herc(A.uplo(), X.conj(), Alpha.object(), X.object(), A.object());
    }
    t.require_close(A.result(), merge(part, a + alpha * (x * (hermitian ? adjoint(x) : transpose(x))), 0), 1);
  });
}

Test(level2, trsv_and_trmv) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const bool solve = t.both("solve");
    const Part part = each_triangle_and_diagonal(t);
    const Dense a = triangular(part, t.well_conditioned(t.size("n"))), x = t.matrix(a.m(), 1);
    const Operand A(t, Operand::input, a, {t.each("trans", transpositions), part});
    const Vector X(t, Operand::output, x);
    if (from_c) {
      (solve ? FLAG_Trsv : FLAG_Trmv)(A.uplo(), A.trans(), A.diag(), A.object(), X.object());
    } else {
      (solve ? flag::trsv : flag::trmv)(A, X, {});
    }
    const Dense result = X.result();
    const Dense& factor = solve ? result : x;
    t.require_close(a * factor, solve ? x : result, norm_inf(a) * max_abs(factor));
  });
}

Test(level1, dot) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const bool scaled = t.both("scaled");
    const Number alpha = scaled ? t.scalar("alpha") : 1, beta = scaled ? t.scalar("beta") : 0;
    const Dense x = t.matrix(t.size("n"), 1), y = t.matrix(x.m(), 1), rho = t.matrix(1, 1);
    const Vector X(t, Operand::input, x, t.both("conj")), Y(t, Operand::input, y);
    const Operand Rho(t, Operand::output, beta == 0.0 ? Dense(1, 1, NaN) : rho);
    const ScalarArgument Alpha(t, alpha), Beta(t, beta);
    if (!from_c) {
      flag::dots(Alpha, X, Y, Beta, Rho);
    } else if (scaled) {
      X.plain() ? FLAG_Dots(Alpha.object(), X.object(), Y.object(), Beta.object(), Rho.object())
                : FLAG_Dotcs(X.conj(), Alpha.object(), X.object(), Y.object(), Beta.object(), Rho.object());
    } else {
      X.plain() ? FLAG_Dot(X.object(), Y.object(), Rho.object())
                : FLAG_Dotc(X.conj(), X.object(), Y.object(), Rho.object());
    }
    t.require_close(Rho.result(), alpha * (transpose(x) * y) + beta * rho, norm1(x) + 1);
  });
}

Test(level1, axpy) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const Part part = from_c ? whole : any_part(t);
    const Number alpha = t.scalar("alpha");
    const Dense b = matrix_for(t, part), a = t.matrix(b.m(), b.n());
    const Operand A(t, Operand::input, merge(part, alpha == 0.0 ? NaN * a : a, NaN), {t.each("trans", transpositions)});
    const Operand B(t, Operand::output, b, output_form(t, from_c, part));
    const ScalarArgument Alpha(t, alpha);
    if (!from_c) {
      flag::axpy(Alpha, A, B);
    } else if (A.trans() == FLAG_NO_TRANSPOSE) {
      FLAG_Axpy(Alpha.object(), A.object(), B.object());
    } else {
      FLAG_Axpyt(A.trans(), Alpha.object(), A.object(), B.object());
    }
    t.require_close(B.result(), merge(part, b + alpha * a, 0), 1);
  });
}

Test(level1, copy) {
  from_both_apis(Trials().with_int(), [](Trial& t, bool from_c) {
    const FLAG_Trans trans = t.each("trans", transpositions);
    Part part = from_c && trans != FLAG_NO_TRANSPOSE ? whole : any_part(t);
    part.diagonal |= from_c;
    const Dense a = matrix_for(t, part);
    const Operand A(t, Operand::input, a, {trans});
    const Operand B(t, Operand::output, t.matrix(a.m(), a.n()), output_form(t, from_c, part));
    if (!from_c) {
      flag::copy(A, B);
    } else if (part != whole) {
      FLAG_Copyr(B.uplo(), A.object(), B.object());
    } else {
      trans == FLAG_NO_TRANSPOSE ? FLAG_Copy(A.object(), B.object()) : FLAG_Copyt(trans, A.object(), B.object());
    }
    require_equal(B.result(), merge(part, a, 0));
  });
}

Test(level1, c_copies_and_adds_rows_to_columns) {
  FLAG_Init();
  Trials().rounds(4).run([](Trial& t) {
    const Dense x = t.matrix(t.between("n", 2, 9), 1);
    const Vector X(t, Operand::input, x), Y(t, Operand::output, NaN * x);
    FLAG_Copy(X.object(), Y.object());
    FLAG_Axpy(FLAG_TWO, X.object(), Y.object());
    require_equal(Y.result(), 3.0 * x);
  });
  FLAG_Finalize();
}

Test(level1, scal_and_inv_scal) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const bool divide = t.both("divide"), conj = t.both("conj");
    const Part part = from_c ? whole : any_part(t);
    const Number alpha = divide ? t.number() + 2.0 : t.scalar("alpha");
    const Dense b = matrix_for(t, part);
    const Operand B(t, Operand::output, alpha == 0.0 ? NaN * b : b, output_form(t, from_c, part));
    const ScalarArgument Alpha(t, conj ? std::conj(alpha) : alpha);
    if (!from_c) {
      (divide ? flag::inv_scal : flag::scal)(conj ? flag::conjugate(Alpha) : flag::Scalar(Alpha), B, {});
    } else if (conj) {
      (divide ? FLAG_Inv_scalc : FLAG_Scalc)(FLAG_CONJUGATE, Alpha.object(), B.object());
    } else {
      (divide ? FLAG_Inv_scal : FLAG_Scal)(Alpha.object(), B.object());
    }
    t.require_close(B.result(), merge(part, (divide ? 1.0 / alpha : alpha) * b, 0), 1);
  });
}

Test(level1, a_real_view_scales_a_complex_matrix) {
  Trials().of({flag::Type::complex64, flag::Type::complex128}).run([](Trial& t) {
    const flag::Matrix alpha(flag::real_type(t.type), 1, 1, t.device);
    flag::set(0.5, alpha);
    const Dense a = t.matrix(5, 3);
    const Operand A(t, Operand::input, a), C(t, Operand::output, Dense(5, 5), {.part = lower_part});
    flag::herk(alpha, A, alpha, C);
    t.require_close(C.result(), merge(lower_part, 0.5 * (a * adjoint(a)), 0), 3);
    flag::scal(alpha, A);
    require_equal(A.result(), 0.5 * a);
  });
}
