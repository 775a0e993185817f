// Thin QR with an explicit Q.
#include "numerics/both_apis.hpp"
#include "support/factors.hpp"
#include "support/rejection.hpp"

#include <flamegpu/api/test_matrices.hpp>

using namespace test;

namespace {

struct ThinQr {
  Dense q, r;
  Dim info;

  double loss() const { return max_abs(adjoint(q) * q - identity(q.n())); }
};

ThinQr thin_qr(const Trial& t, const Dense& a, const std::string& plan = {}) {
  const flag::Matrix A = to_device(t, a), R = to_device(t, Dense(a.n(), a.n(), NaN));
  const Dim info = flag::qr_gs(A, R, plan);
  return {to_host(A), to_host(R), info};
}

Dense with_condition(const Trial& t, Dim m, Dim n, double condition) {
  const flag::Matrix A(t.type, m, n, flag::Device("cpu"));
  flag::randomize_with_condition(A, flag::Structure::general, condition, 7);
  return to_host(A);
}

// Each column of A − Q R is measured against its own column of A.
void require_thin_qr(const Trial& t, const Dense& a, const ThinQr& found, flag::Site site = {}) {
  t.require_close(adjoint(found.q) * found.q, identity(a.n()), 2, site);
  require_equal(found.r, with_real_diagonal(triangular(upper_part, found.r)), site);
  const Dense product = found.q * found.r;
  for (Dim j = 0; j < a.n(); ++j) {
    require(found.r(j, j).real() >= 0, "R's diagonal is negative", site);
    const Dense column = a.block(0, j, a.m(), 1);
    const double size = max_abs(column) > 0 ? max_abs(column) : 1;
    t.require_close((1 / size) * product.block(0, j, a.m(), 1), (1 / size) * column, 4, site);
  }
}

}  // namespace

Test(qr_gs, every_plan_gives_the_one_factorization) {
  const CApi api;
  Trials().rounds(4).run([](Trial& t) {
    const std::string plan = t.each("plan", plans_of("qr_gs", 5));
    const bool from_c = t.either("from_c");
    const Dim n = std::min<Dim>(t.size("n"), 20), m = t.any<Dim>("m", {n, n + 1, 3 * n});
    const Dense a = t.matrix(m, n) + 3 * std::sqrt(static_cast<double>(m)) * identity(m).block(0, 0, m, n);
    const auto form = [&] { return Form{from_c ? FLAG_NO_TRANSPOSE : t.any("trans", transpositions)}; };
    const Operand A(t, Operand::output, a, form()), R(t, Operand::output, Dense(n, n, NaN), form());
    require((from_c ? FLAG_QR_GS_with_plan(A.object(), R.object(), plan.c_str()) : flag::qr_gs(A, R, plan)) == 0);
    t.require_close(R.result(), adjoint(cholesky(adjoint(a) * a)), 2 * max_abs(a));
    require_thin_qr(t, a, {A.result(), R.result(), 0});
  });
}

// The exponents pass the point at which CholeskyQR2 breaks down in small steps.
Test(qr_gs, the_default_is_orthogonal_at_any_condition) {
  Trials().run([](Trial& t) {
    const std::vector<double> powers{0.1, 0.2, 0.3, 0.35, 0.4, 0.45, 0.5, 0.52, 0.55, 0.6, 0.8, 1, 1.5};
    const double power = t.device.on_host() ? t.each("power", powers) : t.any("power", powers);
    const Dense a = with_condition(t, 90, 12, std::pow(flag::epsilon(t.type), -power));
    const flag::Matrix A = to_device(t, a), R(t.type, 12, 12);
    std::optional<flag::Scope> tiled;
    if (t.both("by_blocks")) tiled.emplace(flag::Blocks{.tile = 4});
    flag::qr_gs(A, R);
    if (tiled) tiled->end();
    require_thin_qr(t, a, {to_host(A), to_host(R), 0});
  });
}

Test(qr_gs, the_default_takes_columns_of_any_scale) {
  Trials().run([](Trial& t) {
    const int limit = flag::is_single(t.type) ? 126 : 1022;
    // Squares overflow, vanish or are subnormal.
    const int exponent =
        t.each<int>("exponent", {limit - 8, limit / 2, limit / 4, -limit / 2 - 5, -limit / 2 - 20, 30 - limit});
    const bool all = t.both("all");
    const Dense random = t.matrix(40, 5);
    const Dense a =
        generate(40, 5, [&](Dim i, Dim j) { return random(i, j) * std::ldexp(1.0, all || j == 2 ? exponent : 0); });
    const ThinQr found = thin_qr(t, a);
    require(found.info == 0);
    require_thin_qr(t, a, found);
  });
}

Test(qr_gs, the_default_gives_an_orthonormal_q_at_any_rank) {
  Trials().run([](Trial& t) {
    const Dim rank = t.each<Dim>("rank", {0, 1, 5});
    const Dense a = to_host(to_device(t, t.matrix(30, rank) * t.matrix(rank, 6)));
    const ThinQr found = thin_qr(t, a);
    require_thin_qr(t, a, found);
    require(found.info == 0 ? rank > 0 : found.info > rank && found.r(found.info - 1, found.info - 1) == 0.0);
  });
}

Test(qr_gs, every_plan_reports_a_column_of_zeros_or_nan) {
  Trials().run([](Trial& t) {
    const std::string plan = t.each("plan", plans_of("qr_gs", 3));
    Dense a = t.matrix(24, 8);
    const Dim j = t.between("j", 0, 7);
    a.set_block(0, j, Dense(24, 1, t.either("nan") ? NaN : 0));
    const Dim info = thin_qr(t, a, plan).info;
    require(info == j + 1, "info is " + std::to_string(info));
  });
}

Test(qr_gs, each_loop_loses_the_orthogonality_that_theory_says) {
  Trials().on_host().of_double().run([](Trial& t) {
    const Dense a = with_condition(t, 100, 20, 1e6);
    const double classical = thin_qr(t, a, "unb_cgs").loss(), modified = thin_qr(t, a, "unb_mgs").loss();
    require(classical > 1e-8 && classical < 1e-2, "the classical loop loses " + std::to_string(std::log10(classical)));
    require(modified > 1e-13 && modified < 1e-9, "the modified loop loses " + std::to_string(std::log10(modified)));
    require(thin_qr(t, a, "unb_cholqr2").loss() < 1e-14);
  });
}

Test(qr_gs, its_errors_tell_a_q_that_is_not_orthonormal) {
  Trials().run([](Trial& t) {
    const flag::Operation& operation = flag::operation("qr_gs");
    const flag::Matrix A = to_device(t, {{1, 1}, {0, 1}, {0, 0}}), R = to_device(t, identity(2));
    const flag::Call call{.operation = &operation, .operands = {A, R}};
    require(operation.errors(call, call).at("loss of orthogonality") == 2);
    require(operation.residual(call, call) > flag::residual_limit);
  });
}

Test(qr_gs, refuses_bad_shapes) {
  Trials().of_double().run([](Trial& t) {
    const flag::Matrix wide(t.type, 2, 3), tall(t.type, 4, 2), R(t.type, 3, 3);
    THROWN_BY(flag::qr_gs(wide, R)).is(FLAG_ERROR_SIZE, "qr_gs", {"m >= n"});
    THROWN_BY(flag::qr_gs(tall, R)).is(FLAG_ERROR_SIZE, "qr_gs", {"4 x 2", "3 x 3"});
  });
}
