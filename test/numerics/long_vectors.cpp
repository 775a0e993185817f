// The host's vector loops have a head, a middle and a tail, so these try every length and offset around a few vectors.
#include "numerics/both_apis.hpp"
#include "support/rejection.hpp"

using namespace test;

namespace {

void for_each_length(const std::function<void(Trial&, Dim)>& body) {
  std::vector<Dim> lengths{127, 128, 129, 1000};
  for (Dim n = 1; n <= 70; ++n) lengths.push_back(n);
  Trials().on_host().run([&](Trial& t) { body(t, t.each("n", lengths)); });
}

Form often_plain(Trial& t) { return {t.either("plain") ? FLAG_NO_TRANSPOSE : t.any("trans", transpositions)}; }

double two_norm(const Dense& x) { return std::sqrt((adjoint(x) * x)(0, 0).real()); }

}  // namespace

Test(long_vectors, norms_at_any_scale) {
  for_each_length([](Trial& t, Dim n) {
    const double scale = std::ldexp(1.0, t.any<int>("sign", {-1, 0, 1}) * (flag::is_single(t.type) ? 100 : 1000));
    Dense a = t.matrix(n, 3);
    a.set_block(0, 1, Dense(n, 1));
    const Dense expected = generate(3, 1, [&](Dim j, Dim) { return two_norm(a.block(0, j, n, 1)); });
    const Form form = often_plain(t);
    const Operand A(t, Operand::input, scale * a, form);
    const flag::Matrix norms(flag::real_type(t.type), 3, 1), one(t.type, 1, 1);
    flag::column_nrm2(A, norms);
    t.require_close((1 / scale) * to_host(norms), expected, max_abs(expected));
    flag::norm_frobenius(A, one);
    t.require_close((1 / scale) * to_host(one), {{two_norm(expected)}}, max_abs(expected));

    const double odd = t.any<double>("odd", {NaN, HUGE_VAL});
    a(t.between("i", 0, n - 1), 1) = odd;
    flag::nrm2(Operand(t, Operand::input, a.block(0, 1, n, 1), form), one);
    require_equal(to_host(one), {{odd}});
  });
}

Test(long_vectors, argmax_finds_the_first_nan_or_the_first_largest) {
  for_each_length([](Trial& t, Dim n) {
    Dense x = t.matrix(n, 1) - Dense(n, 1, 3);
    const Dim first = t.between("first", 0, n - 1), second = t.between("second", first, n - 1);
    const double winner = t.any<double>("winner", {-1, HUGE_VAL, NaN});
    if (std::isnan(winner)) x(0, 0) = HUGE_VAL;
    x(first, 0) = x(second, 0) = winner;
    const flag::Matrix index(flag::Type::int32, 1, 1);
    flag::argmax(Operand(t, Operand::input, x, often_plain(t)), index);
    require_equal(to_host(index), {{static_cast<double>(first)}});
  });
}

Test(long_vectors, swaps_and_rotations) {
  for_each_length([](Trial& t, Dim n) {
    const Dense x = t.matrix(n, 1), y = t.matrix(n, 1);
    const Form form = often_plain(t);
    const Operand X(t, Operand::output, y, form), Y(t, Operand::output, x, t.either("alike") ? form : often_plain(t));
    flag::swap_elements(X, Y);
    require_equal(X.result(), x);
    require_equal(Y.result(), y);
    const Number s = t.number();
    flag::rotate(0.75, s, X, Y);
    t.require_close(X.result(), 0.75 * x + s * y, 1);
    t.require_close(Y.result(), 0.75 * y - std::conj(s) * x, 1);
  });
}

Test(long_vectors, rank_2_updates_with_vectors_that_lie_in_any_way) {
  for_each_length([](Trial& t, Dim n) {
    if (n > 200) return;
    const bool hermitian = t.either("hermitian");
    const auto flipped = [&](const Dense& v) { return hermitian ? adjoint(v) : transpose(v); };
    const Dense x = t.matrix(n, 1), y = t.matrix(n, 1), a = with_real_diagonal(t.matrix(n, n));
    const Number alpha = t.number();
    const Part part = either_triangle(t);
    const Operand X(t, Operand::input, x, {t.any("x", transpositions), whole, t.either("reversed")});
    const Operand A(t, Operand::output, a, {t.any("A", transpositions), part});
    (hermitian ? flag::her2 : flag::syr2)(alpha, X, Operand(t, Operand::input, y, often_plain(t)), A, {});
    const Dense half = alpha * x * flipped(y);
    t.require_close(A.result(), merge(part, a + half + flipped(half), 0), 2);
  });
}

// Plain vectors on cpu skip the stages of a call, unless one of those stages has something to do.
Test(long_vectors, plain_vectors_are_still_checked_observed_and_ordered) {
  Trials().on_host().run([](Trial& t) {
    const flag::Matrix A = to_device(t, Dense(16, 2, 1)), norm(flag::real_type(t.type), 1, 1);
    const flag::Matrix other(flag::is_single(t.type) ? flag::Type::float64 : flag::Type::float32, 16, 1);
    const flag::View x = A.block(0, 0, 16, 1), y = A.block(0, 1, 16, 1);
    THROWN_BY(swap_elements(x.block(0, 0, 9, 1), x.block(7, 0, 9, 1))).is(FLAG_ERROR_OVERLAP, "swap_elements", {});
    THROWN_BY(swap_elements(x, y.block(0, 0, 9, 1))).is(FLAG_ERROR_SIZE, "swap_elements", {});
    const flag::Matrix R = to_device(t, {{1, 2, 3}, {4, 5, 6}});
    THROWN_BY(swap_elements(R.block(0, 0, 1, 2), R.block(0, 1, 1, 2))).is(FLAG_ERROR_OVERLAP, "swap_elements", {});
    THROWN_BY(swap_elements(R.block(0, 0, 1, 2), R.block(1, 0, 1, 3))).is(FLAG_ERROR_SIZE, "swap_elements", {});
    swap_elements(R.block(1, 0, 1, 2), R.block(0, 1, 1, 2));
    require_equal(to_host(R), {{1, 4, 5}, {2, 3, 6}});
    swap_elements(R.block(0, 0, 1, 2), R.block(0, 2, 2, 1));
    require_equal(to_host(R), {{5, 6, 1}, {2, 3, 4}});
    THROWN_BY(swap_elements(x, other)).is(FLAG_ERROR_TYPE, "swap_elements", {});
    THROWN_BY(nrm2(x, other.block(0, 0, 1, 1))).is(FLAG_ERROR_TYPE, "nrm2", {});

    flag::Scope tiled({.tile = 4});
    set(2, y);
    swap_elements(x, y);
    nrm2(x, norm);
    tiled.end();
    require(value_of(norm) == 8.0);

    struct Counter : flag::Observer {
      int calls = 0;
      void finished(const flag::Call& /*call*/, int /*depth*/) override { ++calls; }
    } counter;
    swap_elements(x, y);
    nrm2(x, norm);
    require(counter.calls == 2 && value_of(norm) == 4.0);
  });
}

Test(long_vectors, symmetric_swaps) {
  for_each_length([](Trial& t, Dim n) {
    if (n > 200) return;
    const bool hermitian = t.either("hermitian");
    const Dense b = t.matrix(n, n), a = to_host(to_device(t, b + (hermitian ? adjoint(b) : transpose(b))));
    const Dim other = t.between("other", 0, n - 1), place = t.between("place", 0, n - 1);
    Dense p(place + 1, 1);
    p(place, 0) = static_cast<double>(std::max(other, place) - place);
    const auto moved = [&](Dim i) { return other <= place ? i : i == place ? other : i == other ? place : i; };
    const Part part = either_triangle(t);
    const Operand A(t, Operand::output, a, {t.any("trans", transpositions), part});
    const flag::Matrix pivots(flag::Type::int32, place + 1, 1);
    flag::upload(HostArray(flag::Type::int32, p).data(), place + 1, pivots);
    flag::apply_symmetric_pivots(pivots, A, hermitian ? flag::Symmetry::hermitian : flag::Symmetry::symmetric);
    require_equal(A.result(), merge(part, generate(n, n, [&](Dim i, Dim j) { return a(moved(i), moved(j)); }), 0));
  });
}

Test(long_vectors, a_reflector_clears_its_column_and_keeps_the_products_of_the_others) {
  for_each_length([](Trial& t, Dim n) {
    const Dim width = n == 1000 ? 45 : 5;
    const Dense a = t.matrix(n + 1, width);
    const Operand A(t, Operand::output, a, often_plain(t));
    const flag::View whole = A.view(), u = whole.block(1, 0, n, 1);
    const flag::Matrix tau(t.type, 1, 1);
    flag::householder(whole.block(0, 0, 1, 1), u, tau);
    flag::reflect(flag::conjugate(tau), u, whole.block(0, 1, 1, width - 1), whole.block(1, 1, n, width - 1));
    Dense r = A.result();
    r.set_block(1, 0, Dense(n, 1));
    require(r(0, 0).imag() == 0);
    t.require_close(adjoint(r) * r, adjoint(a) * a, static_cast<double>(n));
  });
}
