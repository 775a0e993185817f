// Every routine honours a view's triangle and unit diagonal, or rejects them. An Operand has NaN outside its part.
#include "support/operand.hpp"
#include "support/rejection.hpp"

#include <flamegpu/flag.hpp>
#include <flamegpu/io/io.hpp>

using namespace test;
using flag::Matrix, flag::View;

namespace {

struct Case {
  Part part;
  Dense stored, shown;
  Operand A;

  Case(Trial& t, Operand::Role role)
      : part(each_triangle_and_diagonal(t)),
        stored(t.matrix(t.between("m", 2, 6), t.between("n", 2, 6))),
        shown(triangular(part, stored)),
        A(t, role, stored, {t.any("trans", transpositions), part}) {}
};

Trials in_two_types() { return Trials().of({flag::Type::float32, flag::Type::complex128}); }

}  // namespace

Test(triangles, a_reader_sees_zeros_beyond_the_triangle_and_ones_on_a_unit_diagonal) {
  in_two_types().run([](Trial& t) {
    const auto [part, stored, shown, A] = Case(t, Operand::input);
    const Dim m = shown.m(), n = shown.n();
    const Matrix dense = to_device(t, shown), R(real_type(t.type), m, n), expected(R.type(), m, n);
    require_equal(to_host(flag::copy_of(A)), shown);
    require_equal(to_host(flag::copy_of(A, flag::Device("cpu"))), shown);
    require(flag::equal(A, dense) && flag::equal(dense, A));
    require(flag::norm1(A) == flag::norm1(dense) && flag::max_abs(A) == flag::max_abs(dense));
    flag::norm_frobenius(A, R.block(0, 0, 1, 1));
    flag::norm_frobenius(dense, R.block(1, 0, 1, 1));
    require(equal(R.block(0, 0, 1, 1), R.block(1, 0, 1, 1)));
    for (const auto take_part : {flag::real_part, flag::imag_part}) {
      take_part(A, R, {});
      take_part(dense, expected, {});
      require(equal(R, expected));
    }
    const Matrix d(t.type, std::min(m, n), 1);
    flag::copy_diagonal(A, d);
    require_equal(to_host(d), generate(d.length(), 1, [&, &shown = shown](Dim i, Dim) { return shown(i, i); }));

    const Matrix sum = to_device(t, Dense(m, n));
    flag::axpy(2, A, sum);
    flag::axpby(-1, A, 1, sum);
    require_equal(to_host(sum), shown);

    std::ostringstream printed, printed_dense;
    printed << flag::View(A);
    printed_dense << dense;
    require(printed.str() == printed_dense.str(), printed.str());
    const Scratch scratch;
    flag::io::write_matrix(scratch / "A.npy", A);
    require_equal(to_host(flag::io::read_matrix(scratch / "A.npy").matrix), shown);
  });
}

Test(triangles, transfers_move_only_the_triangle) {
  in_two_types().run([](Trial& t) {
    const auto [part, stored, shown, A] = Case(t, Operand::output);
    const Dense sevens(shown.m(), shown.n(), 7), expected = merge({part.below, true, part.above}, shown, sevens);
    HostArray array(t.type, sevens);
    flag::download(A, array.data(), array.ld());
    require_equal(array.values(), expected);
    const Matrix on_host = copy_of(to_device(t, sevens), flag::Device("cpu"));
    flag::transfer(A, on_host);
    require_equal(to_host(on_host), expected);

    HostArray source(t.type, sevens);
    flag::upload(source.data(), source.ld(), A);
    require_equal(A.result(), merge(part, sevens, 0));
    flag::transfer(copy_of(to_device(t, stored), flag::Device("cpu")), A);
    require_equal(A.result(), merge(part, stored, 0));
  });
}

Test(triangles, a_writer_leaves_the_rest_alone) {
  in_two_types().run([](Trial& t) {
    const auto [part, stored, shown, A] = Case(t, Operand::output);
    const Dim m = shown.m(), n = shown.n();
    const Matrix dense(t.type, m, n), R(real_type(t.type), m, n);
    flag::randomize(A, flag::Structure::general, 1);
    flag::randomize(dense, flag::Structure::general, 1);
    require_equal(A.result(), merge(part, to_host(dense), 0));
    flag::axpby(1, to_device(t, stored), 0, A);
    require_equal(A.result(), merge(part, stored, 0));
    set(3, R);
    flag::set_real_part(R, A);
    set(0, R);
    flag::set_imag_part(R, A);
    require_equal(A.result(), merge(part, Dense(m, n, 3), 0));
    if (!part.diagonal) return;
    flag::apply_diagonal(flag::right, to_device(t, Dense(n, 1, 2)), A);
    require_equal(A.result(), merge(part, Dense(m, n, 6), 0));
  });
}

Test(triangles, the_other_routines_reject_them) {
  using namespace flag;
  const Matrix A(Type::float64, 3, 3), B(Type::float64, 3, 3), x(Type::float64, 3, 1), y(Type::float64, 3, 1);
  const Matrix T = triangles_for(A), p = pivots_for(A), rho(Type::float64, 1, 1);
  const View L = lower(A), u = unit(lower(x));
  const FLAG_Error code = FLAG_ERROR_ARGUMENT;
  const auto whole = {std::string_view("used whole")}, ones = {std::string_view("unit diagonal")};
  THROWN_BY(swap_elements(L, B)).is(code, "swap_elements", whole);
  THROWN_BY(transpose_in_place(L)).is(code, "transpose_in_place", whole);
  THROWN_BY(randomize_unitary(L, 1)).is(code, "randomize_unitary", whole);
  THROWN_BY(real_part(B, L)).is(code, "real_part", whole);
  THROWN_BY(gemv(1, A, u, 0, y)).is(code, "gemv", whole);
  THROWN_BY(ger(1, u, y, A)).is(code, "ger", whole);
  THROWN_BY(dots(1, u, y, 0, rho)).is(code, "dots", whole);
  THROWN_BY(amax(u, p.block(0, 0, 1, 1))).is(code, "amax", whole);
  THROWN_BY(lu_nopiv_solve(L, x)).is(code, "lu_nopiv_solve", whole);
  THROWN_BY(lu_solve(left, L, p, x)).is(code, "lu_solve", whole);
  THROWN_BY(qr_solve(L, T, x)).is(code, "qr_solve", whole);
  THROWN_BY(apply_q(upper(A), T, x)).is(code, "apply_q", whole);
  THROWN_BY(apply_pivots(p, L)).is(code, "apply_pivots", whole);
  THROWN_BY(householder(rho, u, y.block(0, 0, 1, 1))).is(code, "householder", whole);
  THROWN_BY(square_root(unit(rho))).is(code, "square_root", ones);
  THROWN_BY(set_diagonal(2, unit(L))).is(code, "set_diagonal", ones);
  THROWN_BY(shift_diagonal(2, unit(L))).is(code, "shift_diagonal", ones);
  THROWN_BY(scale_diagonal(2, unit(L))).is(code, "scale_diagonal", ones);
  THROWN_BY(copy_to_diagonal(x, unit(L))).is(code, "copy_to_diagonal", ones);
  THROWN_BY(apply_diagonal(left, x, unit(L))).is(code, "apply_diagonal", ones);
}

// A loop's 1 x 1 block on the diagonal keeps its parent's triangle.
Test(triangles, one_that_leaves_nothing_out_is_accepted) {
  Trials().of_double().run([](Trial& t) {
    const Matrix A = to_device(t, {{3, 0}, {4, 0}});
    const View column = A.block(0, 0, 2, 1);
    flag::dots(1, lower(column), column, 0, upper(A).block(1, 1, 1, 1));
    require_equal(to_host(A), {{3, 0}, {4, 25}});
  });
}
