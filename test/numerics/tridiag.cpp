// The reduction of a Hermitian matrix to tridiagonal form, against reflectors that are multiplied out on the host.
#include "numerics/both_apis.hpp"
#include "support/rejection.hpp"

#include <flamegpu/api/counters.hpp>

using namespace test;

namespace {

// Q as LAPACK's ?HETRD documents it, with the reciprocals of its τ.
Dense documented_q(Part part, const Dense& factors, const Dense& taus) {
  const Dim n = factors.m();
  Dense q = identity(n);
  for (Dim step = 0; step + 1 < n; ++step) {
    const Dim k = part.below ? step : n - 2 - step;
    const Dense u = generate(n, 1, [&](Dim i, Dim) -> Number {
      if (part.below) return i <= k ? 0 : i == k + 1 ? 1 : factors(i, k);
      return i > k ? 0 : i == k ? 1 : factors(i, k + 1);
    });
    q = q - (1.0 / taus(k, 0)) * ((q * u) * adjoint(u));
  }
  return q;
}

Dense tridiagonal_of(Part part, const Dense& factors) {
  return generate(factors.m(), factors.n(), [&](Dim i, Dim j) -> Number {
    return std::abs(i - j) > 1 ? 0 : part.has(i, j) ? factors(i, j) : factors(j, i);
  });
}

// A reduction that has been checked, and its Q.
struct Reduction {
  Reduction(Trial& t, bool from_c, const Dense& a, const std::string& plan)
      : n(a.m()),
        part(either_triangle(t)),
        A(t, Operand::output, a, output_form(t, from_c, part)),
        taus(t, Operand::output, Dense(std::max<Dim>(n - 1, 0), 1, NaN)) {
    if (from_c) {
      FLAG_Tridiag_with_plan(A.uplo(), A.object(), taus.object(), plan.c_str());
    } else {
      flag::tridiag(A, taus, plan);
    }
    q = documented_q(part, A.result(), taus.result());
    tridiagonal = tridiagonal_of(part, A.result());
    require_equal(tridiagonal, conjugate(tridiagonal));
    t.require_close(adjoint(q) * q, identity(n), scale());
    t.require_close(q * tridiagonal * adjoint(q), with_real_diagonal(a), scale() * max_abs(a));
  }

  double scale() const { return static_cast<double>(n + 1); }

  Dim n;
  Part part;
  Operand A, taus;
  Dense q{0, 0}, tridiagonal{0, 0};
};

// The imaginary parts on its diagonal must be ignored.
Dense nearly_hermitian(Trial& t, Dim n) {
  const Dense half = t.matrix(n, n);
  return merge(lower_part, half, adjoint(half));
}

}  // namespace

Test(tridiag, every_case_and_variant) {
  from_both_apis(Trials(), [](Trial& t, bool from_c) {
    const std::string plan = t.any("plan", plans_of("tridiag", t.between("block", 1, 7)));
    Reduction(t, from_c, nearly_hermitian(t, t.size("n")), plan);
  });
}

// At this order the cpu back end takes the two products of each update as one, and prefetches across panels.
Test(tridiag, an_order_beyond_the_cache) {
  Trials().on_host().run([](Trial& t) {
    const Dim n = flag::size_of(t.type) == 4 ? 931 : flag::size_of(t.type) == 8 ? 661 : 471;
    const flag::Operation& operation = flag::operation("tridiag");
    const flag::Matrix A = to_device(t, t.matrix(n, n)), B = copy_of(A), taus = taus_for(A);
    const auto triangle = t.either("lower") ? flag::lower : flag::upper;
    flag::set_threads(1);
    tridiag(triangle(B), taus, flag::is_complex(t.type) ? "var1:8" : "");
    require(operation.residual({&operation, {triangle(A), taus}}, {&operation, {triangle(B), taus}}) <
            flag::residual_limit);
  });
}

Test(tridiag, columns_that_need_no_reflection_and_extreme_scales) {
  Trials().run([](Trial& t) {
    const std::string plan = t.each<std::string>("plan", {"var1:3", "unb_var1"});
    const Dense a = nearly_hermitian(t, 8);
    const Dense banded = generate(8, 8, [&](Dim i, Dim j) { return std::abs(i - j) > 1 ? 0 : a(i, j).real(); });
    require_equal(Reduction(t, false, banded, plan).tridiagonal, banded);
    require_equal(Reduction(t, false, Dense(8, 8), plan).tridiagonal, Dense(8, 8));
    const double large = flag::is_single(t.type) ? 0x1p100 : 0x1p900;
    Reduction(t, false, t.any<double>("scale", {large, 1 / large}) * a, plan);
  });
}

Test(tridiag, gives_its_diagonals_and_forms_and_applies_q) {
  from_both_apis(Trials(), [](Trial& t, bool from_c) {
    const Dim n = t.between("n", 0, 12), r = t.between("r", 0, 6), fewer = std::max<Dim>(n - 1, 0);
    const Reduction done(t, from_c, nearly_hermitian(t, n), "");
    const Operand &A = done.A, &taus = done.taus, Q(t, Operand::output, Dense(n, n, NaN), output_form(t, from_c));
    const flag::Matrix d(flag::real_type(t.type), n, 1), e(d.type(), fewer, 1);
    const bool on_left = !from_c || t.either("left");
    const FLAG_Trans trans = from_c                ? t.any("op", transpositions)
                             : t.either("adjoint") ? FLAG_CONJ_TRANSPOSE
                                                   : FLAG_NO_TRANSPOSE;
    const Dense b = on_left ? t.matrix(n, r) : t.matrix(r, n);
    const Operand B(t, Operand::output, b, output_form(t, from_c));
    if (from_c) {
      FLAG_Tridiag_diagonals(A.uplo(), A.object(), d, e);
      FLAG_Tridiag_form_Q(A.uplo(), A.object(), taus.object(), Q.object());
      FLAG_Tridiag_apply_Q(on_left ? FLAG_LEFT : FLAG_RIGHT, A.uplo(), trans, A.object(), taus.object(), B.object());
      FLAG_Tridiag_form_Q(A.uplo(), A.object(), taus.object(), A.object());
      t.require_close(to_host(A.object()), done.q, done.scale());
    } else {
      flag::tridiag_diagonals(A, d, e);
      flag::tridiag_form_q(A, taus, Q);
      (trans == FLAG_NO_TRANSPOSE ? flag::tridiag_apply_q : flag::tridiag_apply_q_adjoint)(A, taus, B, {});
    }
    require_equal(to_host(d), generate(n, 1, [&](Dim i, Dim) { return done.tridiagonal(i, i); }));
    require_equal(to_host(e), generate(fewer, 1, [&](Dim i, Dim) { return done.tridiagonal(i + 1, i); }));
    t.require_close(Q.result(), done.q, done.scale());
    t.require_close(B.result(), on_left ? apply(trans, done.q) * b : b * apply(trans, done.q), done.scale());
  });
}

// At this order the first columns' products with the trailing matrix are too large to be fused.
Test(tridiag, takes_at_most_three_launches_for_each_column_and_never_waits) {
  Trials().on({device_or_skip("sim")}).of_double().run([](Trial& t) {
    constexpr Dim n = 544;
    const flag::Matrix A = to_device(t, t.matrix(n, n)), taus = taus_for(A);
    const flag::Counters before = *counters_of(t.device);
    tridiag(lower(A), taus);
    const flag::Counters used = *counters_of(t.device) - before;
    // The last 360 columns share a few launches.
    require(used.launches <= 3 * (n - 360) + 64, std::to_string(used.launches) + " launches");
    require(used.host_waits == 0 && used.bytes_moved == 0, "the host took part");
  });
}

Test(tridiag, rejects_a_wrong_shape_before_it_writes) {
  Trials().on_host().of_double().run([](Trial& t) {
    const Dense a = t.matrix(4, 4);
    const flag::Matrix A = to_device(t, a), four = to_device(t, t.matrix(4, 1)), three = taus_for(A), Q = copy_of(A);
    THROWN_BY(tridiag(lower(A), four)).is(FLAG_ERROR_SIZE, "tridiag", {"t needs 3 rows, not 4"});
    THROWN_BY(tridiag(A, three)).is(FLAG_ERROR_ARGUMENT, "tridiag", {"must name its triangle"});
    THROWN_BY(tridiag_apply_q(lower(A), four, Q)).is(FLAG_ERROR_SIZE, "tridiag_apply_q", {"have 3 elements"});
    THROWN_BY(tridiag_form_q(lower(A), three, A)).is(FLAG_ERROR_OVERLAP, "tridiag_form_q", {"overlaps A"});
    THROWN_BY(tridiag_diagonals(lower(A), three, four)).is(FLAG_ERROR_SIZE, "tridiag_diagonals", {"d is 3 x 1"});
    require_equal(to_host(A), a);
    require_equal(to_host(Q), a);
  });
}
