// What pivoted and two-sided loops are written with, against the reference.
#include "numerics/both_apis.hpp"
#include "support/rejection.hpp"

#include <list>
#include <numeric>

using namespace test;

namespace {

flag::Matrix ints_on(const Trial& t, const std::vector<int>& values) {
  flag::Matrix p(flag::Type::int32, std::ssize(values), 1, t.device);
  flag::upload(values.data(), std::max<Dim>(p.length(), 1), p);
  return p;
}

int index_in(const flag::View& index) { return static_cast<int>(flag::value_of(index).real()); }

Dense real_parts(const Dense& A) {
  return generate(A.m(), A.n(), [&](Dim i, Dim j) { return A(i, j).real(); });
}

// Runs the calls alone, or in a scope, where a GPU fuses them.
void alone_or_fused(Trial& t, const std::function<void()>& calls) {
  std::optional<flag::Scope> scope;
  if (t.either("in a scope")) scope.emplace();
  calls();
}

}  // namespace

Test(vocabulary, argmax_finds_the_first_largest_real_part_or_nan) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    Dense x = t.matrix(t.between("m", 1, 700), 1);
    const Dim first = t.between("first", 0, x.m() - 1), second = t.between("second", first, x.m() - 1);
    x(t.between("most negative", 0, x.m() - 1), 0) = -9;
    x(first, 0) = x(second, 0) = t.any<double>("largest", {2, HUGE_VAL, NaN});
    const Operand X(t, Operand::input, t.either("row") ? transpose(x) : x);
    const flag::Matrix index = ints_on(t, {-1});
    alone_or_fused(t, [&] { from_c ? void(FLAG_Argmax(X.object(), index)) : flag::argmax(X, index); });
    require(index_in(index) == first);
  });
}

Test(vocabulary, symmetric_pivots_permute_rows_and_columns) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const Dim n = t.between("n", 1, 40), count = t.between("pivots", 0, n);
    const int kind = t.each<int>("symmetry", {0, 1, 2});
    const Dense half = t.matrix(n, n);
    const Dense a = kind == 0 ? half + adjoint(half) : kind == 1 ? half + transpose(half) : half - transpose(half);
    std::vector<int> pivots;
    std::vector<Dim> order(n);
    std::iota(order.begin(), order.end(), 0);
    for (Dim i = 0; i < count; ++i) {
      pivots.push_back(static_cast<int>(t.between("pivot", -i, n - 1 - i)));
      std::swap(order[i], order[i + pivots.back()]);
    }
    const Part part = either_triangle(t);
    const Operand A(t, Operand::output, a, {from_c ? FLAG_NO_TRANSPOSE : t.any("trans", transpositions), part});
    const flag::Matrix p = ints_on(t, pivots);
    const auto permute = [&](bool back) {
      if (!from_c)
        return (back ? flag::undo_symmetric_pivots : flag::apply_symmetric_pivots)(p, A, flag::Symmetry(kind), {});
      FLAG_Apply_symmetric_pivots(FLAG_HERMITIAN + kind, A.uplo(), back ? FLAG_TRANSPOSE : FLAG_NO_TRANSPOSE, p,
                                  A.object());
    };
    alone_or_fused(t, [&] { permute(false); });
    const Dense expected = generate(n, n, [&](Dim i, Dim j) { return a(order[i], order[j]); });
    t.require_close(A.result(), merge(part, expected, 0), 0);
    permute(true);
    t.require_close(A.result(), merge(part, a, 0), 0);
  });
}

Test(vocabulary, a_diagonal_is_a_vector_to_every_routine) {
  Trials().rounds(8).run([](Trial& t) {
    const Dense a = t.matrix(t.between("m", 1, 20), t.between("n", 1, 20));
    const Dim k = std::min(a.m(), a.n()), skipped = t.between("skipped", 0, k - 1);
    const Operand A(t, Operand::output, a, {t.any("trans", transpositions), whole, t.either("reversed")});
    const flag::View d = flag::diagonal_of(A).block(skipped, 0, k - skipped, 1);
    const Dense old = generate(k - skipped, 1, [&](Dim i, Dim) { return a(skipped + i, skipped + i); });
    require_equal(to_host(d), old);
    require(flag::value_of(d.block(0, 0, 1, 1)) == old(0, 0));

    const Dense m = t.matrix(d.length(), d.length()), x = t.matrix(d.length(), 1);
    const flag::Matrix M = to_device(t, m), X = to_device(t, x), Y = to_device(t, x);
    {
      std::optional<flag::Scope> scope;
      const int way = t.each<int>("way", {0, 1, 2});
      if (way == 1) scope.emplace();
      if (way == 2) scope.emplace(flag::Blocks{.tile = 4});
      flag::gemv(1, M, d, 0, Y);
      flag::gemm(1, M, X, 1, d);
      flag::trmv(flag::lower(M), d);
      flag::axpy(-1, X, d);
    }
    const Dense expected = triangular(lower_part, m) * (m * x + old) - x;
    Dense all = a;
    for (Dim i = skipped; i < k; ++i) all(i, i) = expected(i - skipped, 0);
    t.require_close(to_host(Y), m * old, norm_inf(m));
    t.require_close(A.result(), all, (norm_inf(m) + 1) * (norm_inf(m) + 1));
  });
}

Test(vocabulary, a_diagonal_overlaps_only_its_own_elements) {
  const flag::Matrix A(flag::Type::float64, 4, 4, flag::Device("cpu"));
  flag::set(1, A);
  const flag::View d = flag::diagonal_of(A);
  flag::axpy(1, A.block(1, 0, 3, 1), d.block(0, 0, 3, 1));
  flag::axpy(1, flag::diagonal_of(A.block(0, 1, 3, 3)), d.block(1, 0, 3, 1));
  require_equal(to_host(d), column({2, 3, 3, 2}));
  THROWN_BY(flag::copy(A.block(0, 2, 4, 1), d)).is(FLAG_ERROR_OVERLAP, "copy", {"overlaps"});
  THROWN_BY(flag::copy(d.block(0, 0, 2, 1), d.block(1, 0, 2, 1))).is(FLAG_ERROR_OVERLAP, "copy", {"overlaps"});
  THROWN_BY(flag::diagonal_of(unit(lower(A)))).is(FLAG_ERROR_ARGUMENT, "diagonal_of", {"unit diagonal"});
  THROWN_BY(flag::diagonal_of(reverse_rows(A))).is(FLAG_ERROR_ARGUMENT, "diagonal_of", {"only one dimension"});
}

Test(vocabulary, column_norms_neither_overflow_nor_vanish) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const Dense unscaled = t.matrix(t.size("m"), t.size("n"));
    const Dim range = flag::is_single(t.type) ? 100 : 900;
    std::vector<double> scales(unscaled.n());
    for (Dim j = 0; j < unscaled.n(); ++j) scales[j] = std::ldexp(1, static_cast<int>(j * 37 % (2 * range) - range));
    const Dense a = generate(unscaled.m(), unscaled.n(), [&](Dim i, Dim j) { return unscaled(i, j) * scales[j]; });
    const Operand A(t, Operand::input, a, {from_c ? FLAG_NO_TRANSPOSE : t.any("trans", transpositions)});
    const flag::Matrix d(t.either("real") ? flag::real_type(t.type) : t.type, a.n(), 1, t.device);
    alone_or_fused(t, [&] { from_c ? void(FLAG_Column_nrm2(A.object(), d)) : flag::column_nrm2(A, d); });
    const Dense found = to_host(d), squares = adjoint(unscaled) * unscaled;
    t.require_close(generate(a.n(), 1, [&](Dim j, Dim) { return found(j, 0) / scales[j]; }),
                    generate(a.n(), 1, [&](Dim j, Dim) { return std::sqrt(squares(j, j).real()); }),
                    std::sqrt(static_cast<double>(a.m())));
  });
}

Test(vocabulary, roots_maxima_and_selections) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const Dim m = t.between("m", 1, 30), n = t.between("n", 1, 9);
    const Dense b = t.matrix(m, n);
    const Operand B(t, Operand::output, b);
    // Each input is a number, a 1 x 1 view, a matrix, or B itself.
    std::list<Operand> held;
    std::list<ScalarArgument> numbers;
    const auto input = [&](const char* name, bool is_view) -> std::tuple<Dense, flag::Scalar, FLAG_Obj> {
      const Dim form = t.between(name, is_view ? 1 : 0, 3);
      if (form == 3) return {b, B.view(), B.object()};
      const Dense values = form == 2 ? t.matrix(m, n) : Dense(m, n, t.number());
      if (form == 0) return {values, numbers.emplace_back(t, values(0, 0)), numbers.back().object()};
      return {values, held.emplace_back(t, Operand::input, form == 1 ? values.block(0, 0, 1, 1) : values).view(),
              held.back().object()};
    };
    const bool x_is_view = t.either("x is a view");
    const auto [x, X, x_in_c] = input("x", x_is_view);
    const auto [y, Y, y_in_c] = input("y", !x_is_view);
    const auto [a, A, a_in_c] = input("a", false);
    Dense expected = b;
    if (t.both("selects")) {
      alone_or_fused(t, [&] {
        from_c ? void(FLAG_Select_elemwise(x_in_c, y_in_c, a_in_c, B.object())) : flag::select_elements(X, Y, A, B);
      });
      expected = generate(m, n, [&](Dim i, Dim j) { return x(i, j).real() > y(i, j).real() ? b(i, j) : a(i, j); });
      return require_equal(B.result(), expected);
    }
    from_c ? void(FLAG_Max_elemwise(a_in_c, B.object())) : flag::max_elements(A, B);
    expected = generate(m, n, [&](Dim i, Dim j) { return std::max(a(i, j).real(), b(i, j).real()); });
    require_equal(B.result(), expected);
    flag::max_elements(0, B);
    from_c ? void(FLAG_Sqrt_elemwise(B.object())) : flag::sqrt_elements(B);
    t.require_close(B.result(),
                    generate(m, n, [&](Dim i, Dim j) { return std::sqrt(std::max(expected(i, j).real(), 0.0)); }), 1);
  });
}

Test(vocabulary, nan_is_larger_than_anything_and_above_nothing) {
  Trials().run([](Trial& t) {
    const flag::Matrix x = to_device(t, column({NaN, 1})), y = to_device(t, column({2, NaN})),
                       z = to_device(t, column({5, 5}));
    flag::select_elements(x, y, 7, z);
    require_equal(to_host(z), column({7, 7}));
    flag::max_elements(x, y);
    require_equal(real_parts(to_host(y)), column({NaN, NaN}));
  });
}

Test(vocabulary, a_rotation_clears_its_second_element) {
  from_both_apis({}, [](Trial& t, bool from_c) {
    const int range = flag::is_single(t.type) ? 120 : 1000;
    const auto draw = [&](const char* name) {
      return t.number() * t.any<double>(name, {1, 1, 0, std::ldexp(1, range), std::ldexp(1, -range)});
    };
    const Dim n = t.between("n", 1, 40);
    Dense pair = t.matrix(2, n + 1);
    const Number f = pair(0, 0) = draw("f"), g = pair(1, 0) = draw("g");
    const Operand A(t, Operand::output, pair);
    const flag::Matrix rotation(t.type, 2, 1, t.device);
    const flag::Matrix real(flag::real_type(t.type), 1, 1, t.device);
    const flag::View c = t.either("real") ? flag::View(real) : rotation.block(0, 0, 1, 1),
                     s = rotation.block(1, 0, 1, 1), all = A;
    alone_or_fused(t, [&] {
      if (from_c) {
        FLAG_Givens(all.block(0, 0, 1, 1), all.block(1, 0, 1, 1), c, s);
        FLAG_Rotate(c, s, all.block(0, 1, 1, n), all.block(1, 1, 1, n));
      } else {
        flag::givens(all.block(0, 0, 1, 1), all.block(1, 0, 1, 1), c, s);
        flag::rotate(c, s, all.block(0, 1, 1, n), all.block(1, 1, 1, n));
      }
    });
    const Number cosine = flag::value_of(c), sine = flag::value_of(s);
    const Dense G{{cosine, sine}, {-std::conj(sine), cosine}}, result = A.result();
    require(cosine.imag() == 0 && cosine.real() >= 0 && result(1, 0) == 0.0, "the form is not LAPACK's");
    t.require_close(G * adjoint(G), identity(2), 1);
    t.require_close(result.block(0, 0, 2, 1), G * column({f, g}), std::max(std::abs(f), std::abs(g)));
    t.require_close(result.block(0, 1, 2, n), G * pair.block(0, 1, 2, n), 2);
  });
}

namespace {

// Doubles the elements of x until one is not above 0, and adds each of them to all of B.
void double_while_positive(const flag::View& x, const flag::View& count, const flag::View& B, bool from_c) {
  const auto body = [&](const flag::View& chi) {
    flag::scal(2, chi);
    flag::axpy(chi, copy_of(B), B);
  };
  if (!from_c) {
    for (flag::Stop stop(count); auto [x0, chi1, x2] : sweep(rows(x), flag::forward, 1)) {
      if (stop.unless_above(chi1, 0)) break;
      body(chi1);
    }
    return;
  }
  FLAG_Stop_begin(count);
  for (Dim i = 0; i < x.length() && FLAG_Stop_unless_above(x.block(i, 0, 1, 1), FLAG_ZERO) == 0; ++i) {
    body(x.block(i, 0, 1, 1));
  }
  FLAG_Stop_end();
}

}  // namespace

Test(stop, ends_a_loop_alike_on_every_back_end) {
  const CApi api;
  Trials().run([](Trial& t) {
    const bool from_c = t.both("from_c");
    const Number last = t.each<Number>("third", {1, 0, NaN});
    const flag::Matrix x = to_device(t, column({1, 0.5, last, 1})), count = ints_on(t, {10});
    // Calls on the larger one are no steps.
    const Dim order = t.each<Dim>("order", {2, t.type == flag::Type::float32 ? 513 : 3});
    const flag::Matrix B = to_device(t, Dense(order, order, 1));
    std::optional<flag::Scope> scope;
    const int way = t.each<int>("way", {0, 1, 2});
    if (way == 1) scope.emplace();
    if (way == 2) scope.emplace(flag::Blocks{.tile = 256});
    double_while_positive(x, count, B, from_c);
    flag::scal(-1, B);
    scope.reset();
    const bool stops = last != 1.0;
    require(index_in(count) == (stops ? 12 : 14));
    require_equal(to_host(x), stops ? column({2, 1, last, 1}) : column({2, 1, 2, 2}));
    require_equal(to_host(B), Dense(order, order, stops ? -6 : -54));
  });
}

Test(stop, does_not_spoil_what_the_host_reads) {
  Trials().of_double().run([](Trial& t) {
    const flag::Matrix A = to_device(t, {{1, 2}, {3, 4}}), count = ints_on(t, {0});
    const flag::Scope scope;
    flag::Stop stop(count);
    stop.unless_above(A.block(0, 0, 1, 1), 5);
    flag::scal(2, A);
    require(flag::norm1(A) == 6 && flag::max_abs(lower(A)) == 4 && !flag::equal(A, transpose(A)));
    require_equal(to_host(flag::copy_of(transpose(A))), {{1, 3}, {2, 4}});
    require_equal(to_host(transpose(A)), {{1, 3}, {2, 4}});
  });
}

Test(stop, nests) {
  Trials().of_double().run([](Trial& t) {
    const flag::Matrix X = to_device(t, {{1, 1, -1, 1}, {1, -1, 1, 1}, {1, 1, 1, 1}}), B = to_device(t, {{0}});
    const flag::Matrix outer = ints_on(t, {0}), inner = ints_on(t, {0});
    flag::Scope scope;
    for (flag::Stop stop(outer); auto [X0, x1, X2] : sweep(columns(X), flag::forward, 1)) {
      if (stop.unless_above(x1.block(0, 0, 1, 1), 0)) break;
      double_while_positive(x1, inner, B, false);
      flag::scal(5, x1);
    }
    scope.end();
    require(index_in(outer) == 2 && index_in(inner) == 4);
    require_equal(to_host(X), {{10, 10, -1, 1}, {10, -5, 1, 1}, {10, 5, 1, 1}});
  });
}

namespace {

void shift_if_needed(flag::View A) {
  const flag::Matrix saved = flag::copy_of(A);
  if (flag::attempt([&] { flag::chol(lower(A)); }) == 0) return;
  flag::copy(lower(saved), lower(A));
  flag::shift_diagonal(5, A);
  flag::chol(lower(A));
}

void fail_at_the_third(flag::View A) { flag::fail_at(A.block(2, 2, 1, 1)); }

void require_a_large_diagonal(flag::View A) {
  for (auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] : sweep(diagonal(A), flag::forward, 1)) {
    flag::fail_unless_above(alpha11, 2, alpha11);
  }
}

}  // namespace

Test(failures, a_variant_reacts_to_an_attempt) {
  flag::register_variant("chol", {"unb_shifted", shift_if_needed});
  Trials().run([](Trial& t) {
    const double last = t.each<double>("last", {9, -1, -9});
    const flag::Matrix A = to_device(t, {{4, 0}, {0, last}});
    std::optional<flag::Scope> scope;
    if (t.both("tiled")) scope.emplace(flag::Blocks{.tile = 1});
    const Dim info = flag::chol(lower(A), "unb_shifted") + (scope ? scope->end() : 0);
    require(info == (last == -9 ? 2 : 0));
    if (info == 0) require_equal(to_host(A), last == 9 ? Dense{{2, 0}, {0, 3}} : Dense{{3, 0}, {0, 2}});
  });
}

Test(failures, a_variant_names_its_own_position) {
  flag::register_variant("chol", {"unb_third", fail_at_the_third});
  flag::register_variant("chol", {"unb_large", require_a_large_diagonal});
  Trials().run([](Trial& t) {
    const Operand A(t, Operand::output, {{3, 0, 0, 0}, {0, 3, 0, 0}, {0, 0, 3, 0}, {0, 0, 0, 2}},
                    {.part = either_triangle(t)});
    std::optional<flag::Scope> scope;
    const bool tiled = t.both("tiled");
    const auto info_of = [&](const char* plan, Dim n) {
      if (tiled) scope.emplace(flag::Blocks{.tile = 2});
      const Dim info = flag::chol(A.view().block(0, 0, n, n), plan);
      return tiled ? scope->end() : info;
    };
    require(info_of("unb_third", 4) == 3 && info_of("unb_large", 4) == 4 && info_of("unb_large", 3) == 0);
  });
}

Test(failures, from_c) {
  const CApi api;
  Trials().of_double().run([](Trial& t) {
    flag::Matrix A = to_device(t, {{1, 0}, {0, -1}});
    FLAG_Obj d, matrix = A;
    FLAG_Obj_diagonal(A, &d);
    const flag::View last = flag::View(d).block(1, 0, 1, 1);
    FLAG_Begin();
    const auto factor = [](void* data) { return FLAG_Chol(FLAG_LOWER_TRIANGULAR, *static_cast<FLAG_Obj*>(data)); };
    require(FLAG_Attempt(factor, &matrix) == 2 && FLAG_End() == 0);
    flag::set(-1, last);
    require(FLAG_Fail_unless_above(last, FLAG_MINUS_TWO, last) == 0 &&
            FLAG_Fail_unless_above(last, FLAG_ZERO, last) == 2);
    require(FLAG_Fail_at(A.block(0, 0, 1, 1)) == 1);
  });
  handled(FLAG_Stop_end()).is(FLAG_ERROR_STATE, "FLAG_Stop_end", {"no stop has begun"});
}

Test(vocabulary, bad_arguments_are_named) {
  const flag::Device cpu("cpu");
  const flag::Matrix A(flag::Type::float64, 3, 3, cpu), x(flag::Type::float64, 2, 1, cpu),
      p(flag::Type::int32, 1, 1, cpu);
  flag::set(1, A);
  flag::set(3, p);
  THROWN_BY(flag::apply_symmetric_pivots(p, lower(A)))
      .is(FLAG_ERROR_ARGUMENT, "apply_symmetric_pivots", {"pivot 0 is 3"});
  THROWN_BY(flag::apply_symmetric_pivots(p, A)).is(FLAG_ERROR_ARGUMENT, "apply_symmetric_pivots", {"its triangle"});
  THROWN_BY(flag::max_elements(x, A)).is(FLAG_ERROR_SIZE, "max_elements", {"A is 2 x 1", "3 x 3"});
  THROWN_BY(flag::select_elements(1, 2, 3, A)).is(FLAG_ERROR_ARGUMENT, "select_elements", {"both numbers"});
  THROWN_BY(flag::column_nrm2(A, x)).is(FLAG_ERROR_SIZE, "column_nrm2", {"d is 2 x 1"});
  THROWN_BY(flag::rotate(1, 0, x, A.block(0, 0, 3, 1))).is(FLAG_ERROR_SIZE, "rotate", {"y is 3 x 1"});
  THROWN_BY(flag::argmax(x, x.block(0, 0, 1, 1))).is(FLAG_ERROR_TYPE, "argmax", {"int"});
  THROWN_BY(const flag::Stop stop(x)).is(FLAG_ERROR_TYPE, "Stop", {"1 x 1 int"});
  require_equal(to_host(A), Dense(3, 3, 1));
}
