// Products into one triangle, and the skew-symmetric updates.
#include "numerics/both_apis.hpp"
#include "support/rejection.hpp"

using namespace test;

namespace {

void check_gemmt(Trial& t, bool from_c, Dim n, Dim k, const std::string& plan) {
  const Part part = either_triangle(t);
  const Number alpha = t.scalar("alpha"), beta = t.scalar("beta");
  const Dense a = t.matrix(n, k), b = t.matrix(k, n), c = beta == 0.0 ? Dense(n, n, NaN) : t.matrix(n, n);
  const auto form = [&] { return Form{t.any("trans", transpositions), whole, !from_c && t.either("reversed")}; };
  const Operand A(t, Operand::input, a, form()), B(t, Operand::input, b, form());
  const Operand C(t, Operand::output, c, output_form(t, from_c, part));
  const ScalarArgument first(t, alpha), second(t, beta);
  if (from_c) {
    FLAG_Gemmt_with_plan(C.uplo(), A.trans(), B.trans(), first.object(), A.object(), B.object(), second.object(),
                         C.object(), plan.c_str());
  } else {
    flag::gemmt(first, A, B, second, C, plan);
  }
  t.require_close(C.result(), merge(part, alpha * (a * b) + beta * c, 0), static_cast<double>(k + 2));
}

}  // namespace

Test(gemmt, every_case_and_variant) {
  from_both_apis(Trials(), [](Trial& t, bool from_c) {
    check_gemmt(t, from_c, t.size("n"), t.size("k"), t.any("plan", plans_of("gemmt", t.between("block", 2, 7))));
  });
}

Test(gemmt, a_triangle_too_large_for_one_square) {
  Trials().on_host().rounds(2).run([](Trial& t) { check_gemmt(t, false, 301, t.any<Dim>("k", {1, 2, 21}), ""); });
}

// On one thread, the cpu back end joins the two products of a large, thin update, in pieces of some hundred rows.
Test(gemmt, two_of_them_make_a_rank_2k_update) {
  Trials().on_host().rounds(2).run([](Trial& t) {
    const Dim n = flag::size_of(t.type) == 4 || t.type == flag::Type::complex64 ? 1801 : 903;
    const Dim k = flag::is_complex(t.type) ? 8 : 16;
    const bool by_rows = t.either("by_rows");
    const flag::Matrix factors(t.type, by_rows ? 2 * k : n, by_rows ? n : 2 * k), C(t.type, n, n);
    flag::randomize(factors, flag::Structure::general, 1);
    flag::randomize(C, flag::Structure::hermitian, 2);
    const auto [A, B] = partition(columns(by_rows ? adjoint(factors) : flag::View(factors)), k);
    const flag::Matrix expected = copy_of(C);
    const auto triangle = t.either("lower") ? flag::lower : flag::upper;
    flag::set_threads(1);
    her2k(-2, A, B, 0.5, triangle(C));
    gemmt(-2, A, adjoint(B), 0.5, triangle(expected));
    gemmt(-2, B, adjoint(A), 1, triangle(expected));
    axpy(-1, expected, C);
    t.require_close(Dense(1, 1, max_abs(C)), Dense(1, 1), 4.0 * static_cast<double>(k));
  });
}

Test(skew_update, changes_only_the_strict_triangle) {
  from_both_apis(Trials(), [](Trial& t, bool from_c) {
    const bool vectors = t.either("vectors");
    const Part part = either_triangle(t), strict{part.below, false, part.above};
    const Dim n = t.size("n"), k = vectors ? 1 : t.size("k");
    const Number alpha = t.scalar("alpha"), beta = vectors ? 1 : t.scalar("beta");
    const Dense a = t.matrix(n, k), b = t.matrix(n, k), c = t.matrix(n, n);
    const Form form{vectors ? FLAG_NO_TRANSPOSE : t.any("trans", transpositions)};
    const Operand A(t, Operand::input, a, form), B(t, Operand::input, b, form);
    const Operand C(t, Operand::output, c, output_form(t, from_c, part));
    const ScalarArgument first(t, alpha), second(t, beta);
    if (from_c && vectors) FLAG_Skr2(C.uplo(), first.object(), A.object(), B.object(), C.object());
    if (from_c && !vectors) {
      FLAG_Skr2k(C.uplo(), form.trans, first.object(), A.object(), B.object(), second.object(), C.object());
    }
    if (!from_c) vectors ? flag::skr2(first, A, transpose(B.view()), C) : flag::skr2k(first, A, B, second, C);
    const Dense result = C.result(), expected = alpha * (a * transpose(b) - b * transpose(a)) + beta * c;
    t.require_close(merge(strict, result, 0), merge(strict, expected, 0), static_cast<double>(2 * k + 2));
    require_equal(merge(diagonal_part, result, 0), merge(diagonal_part, c, 0));
  });
}

Test(skew_update, rejects_operands_that_do_not_suit_each_other) {
  Trials().on_host().of_double().run([](Trial& t) {
    const flag::Matrix A = to_device(t, t.matrix(4, 2)), B = to_device(t, t.matrix(3, 2));
    const flag::Matrix C = to_device(t, t.matrix(4, 4)), single(flag::Type::float32, 4, 2);
    THROWN_BY(skr2k(1, A, B, 1, lower(C))).is(FLAG_ERROR_SIZE, "skr2k", {"B is 3 x 2", "4 x 2"});
    THROWN_BY(skr2k(1, B, B, 1, lower(C))).is(FLAG_ERROR_SIZE, "skr2k", {"C is 4 x 4", "3 rows"});
    THROWN_BY(skr2k(1, A, single, 1, lower(C))).is(FLAG_ERROR_TYPE, "skr2k", {"B is float"});
    THROWN_BY(skr2k(1, A, A, 1, C)).is(FLAG_ERROR_ARGUMENT, "skr2k", {"must name its triangle"});
    THROWN_BY(skr2(1, A, A, lower(C))).is(FLAG_ERROR_SIZE, "skr2", {"a row or a column"});
  });
}
