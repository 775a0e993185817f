// What the table against libflame cannot reach: C++ views, awkward numbers, sizes past a workspace, and misuse.
#include <flamegpu/api/counters.hpp>

#include "numerics/both_apis.hpp"
#include "support/mock.hpp"
#include "support/rejection.hpp"

using namespace test;

namespace {

Form any_form(Trial& t) { return output_form(t, false); }

Dense each_element(const Dense& A, Number (*function)(Number)) {
  return generate(A.m(), A.n(), [&](Dim i, Dim j) { return function(A(i, j)); });
}

Dense diagonal_matrix(const Dense& d) {
  return generate(d.m(), d.m(), [&](Dim i, Dim j) { return i == j ? d(i, 0) : 0; });
}

double measured(Trial& t, void (*measure)(const flag::View&, const flag::View&, flag::Site), const Dense& a) {
  const flag::Matrix result(measure == flag::amax ? flag::Type::int32 : flag::real_type(t.type), 1, 1);
  measure(Operand(t, Operand::input, a, any_form(t)), result, {});
  return flag::value_of(result).real();
}

}  // namespace

Test(flame_utilities, parts_of_any_view) {
  Trials().rounds(16).run([](Trial& t) {
    const Dense a = t.matrix(t.size("m"), t.size("n"));
    const Operand A(t, Operand::output, a, any_form(t));
    const flag::Matrix re(flag::real_type(t.type), a.m(), a.n()), im(re.type(), a.n(), a.m());
    flag::real_part(A, re);
    flag::imag_part(A, flag::transpose(im));
    require_equal(to_host(re) + Number(0, 1) * transpose(to_host(im)), a);
    flag::set_real_part(flag::transpose(im), A);
    flag::set_imag_part(re, A);
    require_equal(A.result(), flag::is_complex(t.type) ? Number(0, 1) * conjugate(a) : Dense(a.m(), a.n()));
  });
}

Test(flame_utilities, diagonals_of_any_view) {
  Trials().rounds(16).run([](Trial& t) {
    const Dense a = t.matrix(t.size("m"), t.size("n")), d = t.matrix(std::min(a.m(), a.n()), 1);
    const Operand A(t, Operand::output, a, any_form(t)), D(t, Operand::output, 0.0 * d, any_form(t));
    flag::copy_to_diagonal(Operand(t, Operand::input, transpose(d), any_form(t)), A);
    const Dense b = generate(a.m(), a.n(), [&](Dim i, Dim j) { return i == j ? d(i, 0) : a(i, j); });
    require_equal(A.result(), b);
    flag::copy_diagonal(A, D);
    require_equal(D.result(), d);

    const flag::Matrix real(flag::real_type(t.type), d.m(), 1), C = to_device(t, a);
    flag::set(4, real);
    flag::copy_to_diagonal(real, C);
    require_equal(to_host(C), merge(diagonal_part, Dense(a.m(), a.n(), 4), a));

    const bool left = t.either("left");
    const Dense x = t.matrix(left ? a.m() : a.n(), 1);
    flag::apply_diagonal(left ? flag::left : flag::right, Operand(t, Operand::input, x, any_form(t)), A);
    t.require_close(A.result(), left ? diagonal_matrix(x) * b : b * diagonal_matrix(x), 1);
  });
}

Test(flame_utilities, swaps_and_element_functions_of_any_view) {
  Trials().rounds(8).run([](Trial& t) {
    const Dense a = t.matrix(t.size("m"), t.size("n")), b = t.matrix(a.m(), a.n()) + Dense(a.m(), a.n(), 2);
    const Operand A(t, Operand::output, a, any_form(t)), B(t, Operand::output, b, any_form(t));
    flag::swap_elements(A, B);
    require_equal(A.result(), b);
    require_equal(B.result(), a);
    flag::divide_elements(A, B);
    flag::invert_elements(A);
    flag::divide_elements(A, B);
    t.require_close(B.result(), a, 1);
    flag::absolute_square(B);
    t.require_close(B.result(), each_element(a, [](Number x) { return Number(std::norm(x)); }), 2);
  });
}

// Not on the mock device, whose products are all complex and so turn an infinity into NaN.
Test(flame_utilities, norms_neither_overflow_nor_underflow) {
  Trials().on(devices()).run([](Trial& t) {
    const int range = flag::is_single(t.type) ? 124 : 1020;
    const double scale = std::ldexp(1, t.each<int>("exponent", {range, 0, -range - 10}));
    const Number second = flag::is_complex(t.type) ? Number(0, -4) : -4;
    require(measured(t, flag::nrm2, scale * column({3, second, 0})) == 5 * scale);
    require(measured(t, flag::norm_frobenius, scale * Dense{{3, 0}, {0, second}}) == 5 * scale);
    for (const auto measure : {flag::nrm2, flag::asum}) {
      require(measured(t, measure, Dense(0, 1)) == 0 && measured(t, measure, Dense(1, 3)) == 0);
      require(measured(t, measure, column({1, HUGE_VAL})) == HUGE_VAL);
      require(std::isnan(measured(t, measure, column({HUGE_VAL, NaN, 1}))));
    }
  });
}

Test(flame_utilities, amax_answers_as_the_reference_blas) {
  Trials().rounds(2).run([](Trial& t) {
    require(measured(t, flag::amax, Dense(0, 1)) == 0 && measured(t, flag::amax, Dense(1, 5)) == 0);
    require(measured(t, flag::amax, column({NaN, HUGE_VAL})) == 0);
    require(measured(t, flag::amax, column({1, NaN, -2, 2})) == 2);
    if (flag::is_complex(t.type)) require(measured(t, flag::amax, column({5, {3, 3}})) == 1);
    Dense x = t.matrix(700, 1);
    const Dim first = t.between("first", 0, 400);
    x(first, 0) = x(first + t.between("gap", 1, 299), 0) = 3;
    require(measured(t, flag::amax, x) == static_cast<double>(first));
  });
}

Test(flame_utilities, equality_of_infinities_nan_and_ints) {
  Trials().with_int().run([](Trial& t) {
    const auto equal = [&](const Dense& a, const Dense& b) { return flag::equal(to_device(t, a), to_device(t, b)); };
    require(equal({{1, 2}}, {{1, 2}}) && !equal({{1, 2}}, {{1, 3}}) && !equal({{1, 2}}, column({1, 2})));
    if (t.type != flag::Type::int32) require(equal({{HUGE_VAL}}, {{HUGE_VAL}}) && !equal({{NaN}}, {{NaN}}));
  });
}

Test(flame_utilities, matrices_larger_than_a_workspace) {
  Trials().on({device_or_skip("cpu")}).of_double().run([](Trial& t) {
    const Dense a = generate(2100, 2100, [](Dim i, Dim j) { return static_cast<double>(i - 3 * j); });
    const flag::Matrix A = to_device(t, a), norm(t.type, 1, 1);
    flag::transpose_in_place(A);
    require(flag::equal(flag::transpose(A), to_device(t, a)));
    flag::set(-2, A);
    flag::norm_frobenius(A, norm);
    require(flag::value_of(norm) == 4200.0);
  });
}

Test(flame_utilities, random_matrices_have_their_structure) {
  const CApi api;
  Trials().run([](Trial& t) {
    const flag::Matrix A(t.type, 9, 9), Q(t.type, 20, t.each<Dim>("n", {20, 7}));
    FLAG_Random_symm_matrix(FLAG_LOWER_TRIANGULAR, A);
    require(max_abs(to_host(A)) > 0.5 && to_host(A) == transpose(to_host(A)));
    FLAG_Random_herm_matrix(FLAG_UPPER_TRIANGULAR, A);
    require(max_abs(to_host(A)) > 0.5 && to_host(A) == adjoint(to_host(A)));
    FLAG_Random_unitary_matrix(Q);
    const Dense q = to_host(Q);
    t.require_close(adjoint(q) * q, identity(q.n()), 1);
    require(norm1(q) > 2);
  });
}

Test(flame_utilities, blocks_go_to_and_from_arrays_with_any_option) {
  const CApi api;
  Trials().run([](Trial& t) {
    const FLAG_Trans trans = t.each("trans", transpositions);
    const Dense h = t.matrix(2, 3), alpha{{t.number()}}, block = apply(trans, h);
    Dense a = t.matrix(6, 6);
    const flag::Matrix A = to_device(t, a);
    HostArray array(t.type, h);
    FLAG_Copy_buffer_to_object(trans, 2, 3, array.data(), 1, 2, 1, 2, A);
    FLAG_Axpy_buffer_to_object(trans, to_device(t, alpha), 2, 3, array.data(), 1, 2, 1, 2, A);
    const Dense sum = block + alpha(0, 0) * block;
    a.set_block(1, 2, sum);
    t.require_close(to_host(A), a, 2);
    FLAG_Copy_object_to_buffer(trans, 1, 2, A, 2, 3, array.data(), 1, 2);
    FLAG_Axpy_object_to_buffer(trans, to_device(t, alpha), 1, 2, A, 2, 3, array.data(), 1, 2);
    t.require_close(array.values(), (1.0 + alpha(0, 0)) * apply(trans, sum), 4);
  });
}

Test(flame_utilities, results_stay_on_the_device) {
  Trials().on({device_or_skip("sim")}).run([](Trial& t) {
    const flag::Matrix A = to_device(t, t.well_conditioned(4)), B = to_device(t, t.matrix(4, 4));
    const flag::Matrix r(flag::real_type(t.type), 1, 1), i(flag::Type::int32, 1, 1), C = flag::copy_of(B);
    const flag::View x = B.block(0, 0, 4, 1), y = C.block(0, 0, 4, 1), rho = C.block(3, 3, 1, 1);
    const long waits = flag::counters_of(t.device)->host_waits;
    for (const auto measure : {flag::nrm2, flag::asum, flag::norm_frobenius}) measure(x, r, {});
    flag::amax(x, i);
    flag::dot2cs(r, x, y, r, rho);
    flag::trsmsx(flag::left, r, flag::lower(A), B, r, C);
    flag::hemm(flag::left, r, flag::lower(A), B, r, C);
    flag::her2k(r, A, B, r, flag::lower(C));
    flag::swap_elements(B, C);
    flag::transpose_in_place(B);
    flag::apply_diagonal(flag::left, x, C);
    require(flag::counters_of(t.device)->host_waits == waits);
  });
}

Test(flame_utilities, misuse_is_named_and_changes_nothing) {
  Trials().of({flag::Type::complex128}).run([](Trial& t) {
    const Dense a = t.matrix(3, 4);
    const flag::Matrix A = to_device(t, a), S(t.type, 3, 3), x(t.type, 2, 1), r(flag::Type::float64, 1, 1);
    const flag::View L = flag::lower(S), C = flag::lower(A.block(0, 0, 3, 3));
    for (const flag::View& input : {flag::View(S), flag::View(x)}) flag::set(1, input);
    THROWN_BY(flag::transpose_in_place(A)).is(FLAG_ERROR_SIZE, "transpose_in_place", {"3 x 4", "square"});
    THROWN_BY(flag::swap_elements(A, S)).is(FLAG_ERROR_SIZE, "swap_elements", {"A is 3 x 4", "B is 3 x 3"});
    THROWN_BY(flag::swap_elements(A, A)).is(FLAG_ERROR_OVERLAP, "swap_elements", {"overlaps"});
    THROWN_BY(flag::copy_to_diagonal(x, A)).is(FLAG_ERROR_SIZE, "copy_to_diagonal", {"3 x 4", "2 elements"});
    THROWN_BY(flag::nrm2(A, r)).is(FLAG_ERROR_SIZE, "nrm2", {"a row or a column"});
    THROWN_BY(flag::amax(x, r)).is(FLAG_ERROR_TYPE, "amax", {"int"});
    THROWN_BY(flag::trmmsx(flag::left, 1, L, S, 2, A)).is(FLAG_ERROR_SIZE, "trmmsx", {"C is 3 x 4", "B is 3 x 3"});
    THROWN_BY(flag::her2k(1, S, S, Number(0, 1), C)).is(FLAG_ERROR_TYPE, "her2k", {"beta", "real"});
    require_equal(to_host(A), a);
  });
}

Test(flame_utilities, convert_between_any_types) {
  Trials().with_int().run([](Trial& t) {
    using enum flag::Type;
    const auto from =
        flag::Type(t.each<int>("from", {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX, FLAG_INT}));
    const Dense a = generate(3, 3, [&](Dim i, Dim j) {
      const double whole = 5.0 * static_cast<double>(i) - 3.0 * static_cast<double>(j);
      return from == int32 ? whole : Number(whole + 0.75, flag::is_complex(from) ? whole + 1 : 0);
    });
    const flag::Matrix A(from, 3, 3);
    flag::upload(HostArray(from, a).data(), 3, A);
    const Part part = any_part(t);
    const Operand B(t, Operand::output, Dense(3, 3), output_form(t, false, part));
    flag::convert(flag::adjoint(A), B);
    require_equal(B.result(), merge(part, HostArray(t.type, adjoint(a)).values(), 0));
  });
}

Test(flame_utilities, ints_are_computed_and_compared_exactly) {
  const CApi api;
  Trials().of({flag::Type::int32}).run([](Trial& t) {
    const flag::Matrix a = to_device(t, {{46340}}), sum = to_device(t, {{-7}}), wide(flag::Type::float64, 3, 1),
                       ints(t.type, 3, 1);
    require(FLAG_Mult_add(a, a, sum) == 0 && FLAG_Mult_add(FLAG_MINUS_ONE, FLAG_TWO, sum) == 0);
    require(flag::equal(sum, to_device(t, {{2147395591}})) && !flag::equal(sum, to_device(t, {{2147395590}})));
    flag::upload(std::array{1e300, -1e300, NaN}.data(), 3, wide);
    flag::convert(wide, ints);
    require_equal(to_host(ints), column({2147483647, -2147483648.0, 0}));
  });
}

Test(flame_utilities, a_scalar_inside_the_output_is_read_first) {
  Trials().run([](Trial& t) {
    const flag::Matrix A = to_device(t, {{2, 4}, {6, 8}}), I = to_device(t, identity(2));
    flag::inv_scal(A.block(0, 0, 1, 1), A);
    flag::gemm(A.block(0, 1, 1, 1), I, I, A.block(1, 0, 1, 1), A, "unb_var1");
    require_equal(to_host(A), {{5, 6}, {9, 14}});
  });
}
