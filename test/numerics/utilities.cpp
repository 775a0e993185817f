// Fills, norms and random matrices against the reference, from C++ and from C.
#include "numerics/both_apis.hpp"

using namespace test;

Test(utilities, set) {
  from_both_apis(Trials().with_int(), [](Trial& t, bool from_c) {
    const Part part = from_c ? whole : any_part(t);
    const Number alpha = t.scalar("alpha");
    const Dense b = matrix_for(t, part);
    const Operand B(t, Operand::output, b, output_form(t, from_c, part));
    const ScalarArgument Alpha(t, alpha);
    from_c ? void(FLAG_Set(Alpha.object(), B.object())) : flag::set(Alpha, B);
    require_equal(B.result(), merge(part, Dense(b.m(), b.n(), alpha), 0));
  });
}

Test(utilities, diagonals) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const Number alpha = t.scalar("alpha");
    const Dense b = matrix_for(t, whole), alphas(b.m(), b.n(), alpha);
    const Operand B(t, Operand::output, b, output_form(t, from_c));
    const ScalarArgument Alpha(t, alpha);
    from_c ? void(FLAG_Shift_diag(FLAG_NO_CONJUGATE, Alpha.object(), B.object())) : flag::shift_diagonal(Alpha, B);
    require_equal(B.result(), b + merge(diagonal_part, alphas, 0));
    from_c ? void(FLAG_Set_diag(Alpha.object(), B.object())) : flag::set_diagonal(Alpha, B);
    require_equal(B.result(), merge(diagonal_part, alphas, b));
    if (!from_c) return;
    FLAG_Shift_diag(FLAG_CONJUGATE, Alpha.object(), B.object());
    require_equal(B.result(), merge(diagonal_part, alphas + conjugate(alphas), b));
    FLAG_Set_to_identity(B.object());
    require_equal(B.result(), merge(diagonal_part, Dense(b.m(), b.n(), 1), 0));
  });
}

Test(utilities, filling_the_other_triangle) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const auto kind = t.each<std::string>("kind", {"triangular", "unit", "symmetric", "hermitian"});
    Part part = each_triangle(t);
    part.diagonal = kind != "unit";
    const Dense a = matrix_for(t, part);
    const Operand A(t, Operand::output, merge(part, a, NaN), output_form(t, from_c));
    const flag::View triangle = part.below ? flag::lower(A) : flag::upper(A);
    const FLAG_Uplo uplo = part.below ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR;
    if (kind == "symmetric") {
      from_c ? void(FLAG_Symmetrize(uplo, A.object())) : flag::symmetrize(triangle);
      require_equal(A.result(), merge(part, a, transpose(a)));
    } else if (kind == "hermitian") {
      from_c ? void(FLAG_Hermitianize(uplo, A.object())) : flag::hermitianize(triangle);
      require_equal(A.result(), with_real_diagonal(merge(part, a, adjoint(a))));
    } else {
      from_c ? void(FLAG_Triangularize(uplo, part.diagonal ? FLAG_NONUNIT_DIAG : FLAG_UNIT_DIAG, A.object()))
             : flag::triangularize(part.diagonal ? triangle : flag::unit(triangle));
      require_equal(A.result(), triangular(part, a));
    }
  });
}

Test(utilities, norms) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    Dense a = matrix_for(t, whole);
    if (t.both("with_nan") && a.m() * a.n() > 0) a(t.between("i", 0, a.m() - 1), t.between("j", 0, a.n() - 1)) = NaN;
    const Operand A(t, Operand::input, a, output_form(t, from_c));
    const flag::Matrix norm(flag::real_type(t.type), 1, 1, t.device);
    const auto require_norm = [&](Number actual, double expected, flag::Site site = {}) {
      if (std::isnan(expected)) return require(std::isnan(actual.real()), "NaN was skipped", site);
      t.require_close({{actual}}, {{expected}}, expected, site);
    };
    from_c ? void(FLAG_Norm1(A.object(), norm)) : flag::norm1(A, norm);
    require_norm(flag::value_of(norm), norm1(a));
    from_c ? void(FLAG_Max_abs_value(A.object(), norm)) : flag::max_abs(A, norm);
    require_norm(flag::value_of(norm), max_abs(a));
    if (from_c) {
      FLAG_Norm_inf(A.object(), norm);
      require_norm(flag::value_of(norm), norm_inf(a));
      const Dense b = t.matrix(a.m(), a.n());
      require_norm(FLAG_Max_elemwise_diff(A.object(), to_device(t, b)), max_abs(a - b));
    } else {
      require_norm(flag::norm1(A.view()), norm1(a));
      require_norm(flag::max_abs(A.view()), max_abs(a));
    }
  });
}

Test(utilities, square_root) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const auto value = t.each<double>("value", {6.25, 0, -4, NaN});
    const Operand alpha(t, Operand::output, {{value}});
    const Dim info = from_c ? FLAG_Sqrt(alpha.object()) : flag::square_root(alpha);
    require(info == (value > 0 ? 0 : 1));
    if (info == 0) require_equal(alpha.result(), {{2.5}});
  });
}

Test(utilities, randomize_has_the_structure_and_depends_on_the_seed_alone) {
  using flag::Structure;
  Trials().rounds(4).run([](Trial& t) {
    const auto structure = static_cast<Structure>(t.each<int>("structure", {0, 1, 2, 3, 4}));
    const Dim n = t.between("n", 4, 40);
    const Operand A(t, Operand::output, Dense(n, n, NaN));
    flag::randomize(A, structure, 7);
    const Dense a = A.result();
    const flag::Matrix B(t.type, n, n, flag::Device("cpu"));
    flag::randomize(B, structure, 7);
    require_equal(a, to_host(B));
    flag::randomize(B, structure, 8);
    require(a != to_host(B));

    if (structure == Structure::general) require(max_abs(a) > 0.3 && max_abs(a) <= std::sqrt(2) && a != transpose(a));
    if (structure == Structure::symmetric) require_equal(a, transpose(a));
    if (structure == Structure::hermitian || structure == Structure::positive_definite) require_equal(a, adjoint(a));
    if (structure == Structure::positive_definite) require(!std::isnan(max_abs(cholesky(a))));
    if (structure != Structure::triangular) return;
    for (const Part part : {lower_part, Part{.diagonal = false, .above = false}}) {
      for (const Dense& L : {triangular(part, a), triangular(part, transpose(a))}) {
        require(norm1(L) * norm1(solve_lower(L, identity(n))) < 100, "a triangle is ill conditioned");
      }
    }
  });
}

Test(utilities, random_matrices_from_c) {
  FLAG_Init();
  Trials().run([](Trial& t) {
    const Part part = each_triangle_and_diagonal(t);
    const FLAG_Uplo uplo = part.below ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR;
    const Operand A(t, Operand::output, Dense(9, 9, NaN));
    FLAG_Random_matrix(A.object());
    const Dense first = A.result();
    FLAG_Random_matrix(A.object());
    require(max_abs(first - A.result()) > 0.3, "two random matrices are alike");
    FLAG_Random_tri_matrix(uplo, part.diagonal ? FLAG_NONUNIT_DIAG : FLAG_UNIT_DIAG, A.object());
    require_equal(A.result(), triangular(part, A.result()));
    require(max_abs(A.result() - identity(9)) > 0);
    FLAG_Random_spd_matrix(uplo, A.object());
    require(!std::isnan(max_abs(cholesky(part.below ? A.result() : adjoint(A.result())))));
  });
  FLAG_Finalize();
}

// One running sum in float would be off by several percent.
Test(utilities, long_sums_in_float_do_not_drift) {
  Trials().of({flag::Type::float32}).run([](Trial& t) {
    const Dim n = t.device.on_host() ? 4'000'000 : full() ? 1'000'000 : 100'000;
    const flag::Matrix x(t.type, n, 1), result(t.type, 1, 1);
    const double element = 0.1F, sum = element * static_cast<double>(n);
    flag::set(element, x);
    const auto require_near = [&](double expected, flag::Site site = {}) {
      require(std::abs(value_of(result).real() / expected - 1) < 1e-4, "the sum has drifted", site);
    };
    flag::asum(x, result);
    require_near(sum);
    // The rest are dot products, whose order of summation is there the vendor's.
    if (std::string_view(t.device.backend_name()) == "cublas") return;
    flag::nrm2(x, result);
    require_near(std::sqrt(sum * element));
    flag::dots(1, x, x, 0, result);
    require_near(sum * element);
  });
}
