// LU and QR at the sizes where their panels change from one block of threads to several, and then leave the registers.
#include <support/factors.hpp>
#include <support/operand.hpp>

#include "gpu.hpp"

using namespace test;

namespace {

struct Size {
  Dim m, n;
};

// Several panels in one block and in two; more blocks than poll at once on a card, and more rows than sim has threads.
// With `longest`, more rows than any card has threads.
Dense any_matrix(Trial& t) {
  const bool longest = t.type == flag::Type::float64;
  const std::vector<Size> sizes{{70, 70}, {290, 37}, {2310, 18}, {38'000, 2}};
  const auto [m, n] = sizes[t.each<int>("size", longest ? std::vector{0, 1, 2, 3} : std::vector{0, 1, 2})];
  return t.matrix(m, n);
}

Trials on_gpus() { return Trials().on(gpus_or_skip()); }

}  // namespace

Test(panel_kernels, lu_finds_the_pivots_and_repeats) {
  on_gpus().run([](Trial& t) {
    const Dense a = any_matrix(t);
    const flag::Matrix A = to_device(t, a), again = to_device(t, a), p = flag::pivots_for(A);
    require(flag::lu(again, p) == 0 && flag::lu(A, p) == 0);
    const Dense factors = to_host(A), pivots = to_host(p);
    require_equal(to_host(again), factors);
    const Dense L = triangular({.diagonal = false, .above = false}, factors);
    const Dense U = triangular(upper_part, factors.block(0, 0, a.n(), a.n()));
    t.require_close(L * U, swapped(pivots, a), static_cast<double>(a.n()));
    if (!flag::is_single(t.type)) require_equal(pivots, pivoted_lu(a).second);
  });
}

Test(panel_kernels, lu_takes_the_first_of_equal_pivots_and_reports_a_zero_column) {
  on_gpus().of_double().run([](Trial& t) {
    const Dim m = t.each<Dim>("m", {600, 2310});
    Dense a(m, 3);
    a(m - 1, 0) = a(300, 0) = a(301, 0) = -2;
    a(m - 2, 2) = 5;
    const flag::Matrix A = to_device(t, a), p = flag::pivots_for(A);
    require(flag::lu(A, p) == 2);
    require_equal(to_host(p), column({300, 0, static_cast<double>(m - 4)}));
  });
}

Test(panel_kernels, a_nan_spares_the_columns_before_it) {
  on_gpus().run([](Trial& t) {
    const bool pivoted = t.both("lu");
    Dense a = t.matrix(300, 9);
    a(280, 5) = NaN;
    const flag::Matrix A = to_device(t, a);
    pivoted ? void(flag::lu(A, flag::pivots_for(A))) : flag::qr(A, flag::triangles_for(A));
    const Dense result = to_host(A);
    require(std::isfinite(norm1(result.block(0, 0, 300, 5))));
    require(std::isnan(result(280, 5).real()) && std::isnan(result(280, 8).real()));
  });
}

Test(panel_kernels, qr_reproduces_the_matrix_and_repeats) {
  on_gpus().run([](Trial& t) {
    const Dense a = any_matrix(t);
    const flag::Matrix A = to_device(t, a), again = to_device(t, a), T = flag::triangles_for(A);
    flag::qr(again, T);
    flag::qr(A, T);
    require_equal(to_host(again), to_host(A));
    const flag::Matrix R = to_device(t, triangular(upper_part, to_host(A)));
    flag::apply_q(A, T, R);
    t.require_close(to_host(R), a, 4 * std::sqrt(static_cast<double>(a.m() * a.n())));
  });
}

// One triangle of several tiles, the last of them partial, on more columns than a block takes.
Test(panel_kernels, a_wide_block_reflector_applies_in_both_directions) {
  on_gpus().run([](Trial& t) {
    const bool with_adjoint = t.both("adjoint");
    const Dense a = t.matrix(t.each<Dim>("m", {75, 110}), 75), b = t.matrix(a.m(), 19);
    const auto [factors, triangle] = householder_qr(a);
    const Dense q = product_of_reflectors(factors, triangle);
    const flag::Matrix A = to_device(t, merge(upper_part, Dense(a.m(), a.n(), NaN), factors)), B = to_device(t, b);
    (with_adjoint ? flag::apply_q_adjoint : flag::apply_q)(A, to_device(t, merge(upper_part, triangle, NaN)), B, {});
    t.require_close(to_host(B), with_adjoint ? adjoint(q) * b : q * b, 20);
  });
}

// Only sim's scratch memory is small enough for this to be quick.
Test(panel_kernels, a_block_reflector_takes_more_columns_than_the_scratch_memory_holds) {
  Trials().on({device_or_skip("sim")}).of({flag::Type::complex128}).run([](Trial& t) {
    const Dense a = t.matrix(50, 40), b = t.matrix(50, 400);
    const auto [factors, triangle] = householder_qr(a);
    const flag::Matrix B = to_device(t, b);
    flag::apply_q(to_device(t, factors), to_device(t, triangle), B);
    t.require_close(to_host(B), product_of_reflectors(factors, triangle) * b, 20);
  });
}
