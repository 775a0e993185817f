// Small calls in a variant or a scope share a launch.
#include "counters.hpp"
#include "support/operand.hpp"

namespace {

// What a job costs beyond making its operands.
flag::Counters cost_of_job(const std::string& job, int n, const std::string& plan, const flag::Device& gpu) {
  return test::costs_of({job, "d", std::to_string(n), plan}, gpu) -
         test::costs_of({"nothing", "d", std::to_string(n)}, gpu);
}

}  // namespace

Test(fusing, an_unblocked_variant_takes_two_launches_at_most) {
  for (const flag::Device& gpu : test::counted()) {
    cr_expect_eq(cost_of_job("chol-in-c", 64, "", gpu).launches, 1);
    for (const char* name : {"chol", "lu", "qr", "trsm"}) {
      for (const flag::Variant& variant : flag::operation(name).variants) {
        if (!variant.name.starts_with("unb_")) continue;
        // LU and QR first clear their second operand.
        const long launches = cost_of_job(name, 64, variant.name, gpu).launches -
                              std::ssize(flag::operation(name).parameters) + (name == std::string("trsm") ? 2 : 1);
        cr_expect(launches == 1 || launches == 2, "%s %s: %ld launches", name, variant.name.c_str(), launches);
      }
    }
  }
}

Test(fusing, a_routine_on_vectors_is_one_launch_with_no_allocation) {
  for (const flag::Device& gpu : test::counted()) {
    for (const char* job : {"nrm2", "swap_elements", "her2", "householder", "reflect"}) {
      for (const int n : {5, 600}) {
        const flag::Counters cost = cost_of_job(job, n, "", gpu);
        cr_expect(cost.launches == 1 && cost.allocations == 0, "%s, %d: %ld launches and %ld allocations", job, n,
                  cost.launches, cost.allocations);
      }
    }
  }
}

Test(fusing, a_batch_is_one_launch) {
  for (const flag::Device& gpu : test::counted()) {
    for (const char* plan : {"", "unb_var3"}) cr_expect_eq(cost_of_job("chol-batch", 16, plan, gpu).launches, 1);
  }
}

// These are large enough for several thread blocks to share a step.
Test(fusing, wide_steps_agree_with_the_host) {
  test::Trials().on(test::kernels_or_skip()).of({flag::Type::float64, flag::Type::complex64}).run([](test::Trial& t) {
    constexpr flag::Dim m = 1100, n = 128;
    const test::Dense a = t.matrix(m, n + 2);
    const auto run = [&](const flag::Device& device) {
      const flag::Matrix M = copy_of(test::to_device(t, a), device), S(t.type, 520, 520, device);
      const flag::Matrix scalars(t.type, n + 4, 1, device), index(flag::Type::int32, 1, 1, device);
      const flag::Matrix all(t.type, m * n, 1, device);
      const flag::View A = M.block(0, 0, m, n), x = M.block(0, n, m, 1), y = M.block(0, n + 1, m, 1);
      const auto scalar = [&](flag::Dim i) { return scalars.block(n + i, 0, 1, 1); };
      randomize(all, flag::Structure::general, 1);
      set(0, S);
      flag::Scope scope;
      norm_frobenius(A, scalar(0));
      inv_scal(scalar(0), A);
      gemv(1, A, y.block(0, 0, n, 1), 1, x);
      gemv(1, adjoint(A), x, 0, y.block(0, 0, n, 1));
      her2(1, x.block(0, 0, 520, 1), y.block(0, 0, 520, 1), upper(S));
      gemv(1, S.block(0, 400, 520, 100), y.block(0, 0, 100, 1), 1, x.block(0, 0, 520, 1));
      argmax(all, index);
      convert(index, scalar(1));
      householder(all.block(0, 0, 1, 1), all.block(1, 0, m * n - 1, 1), scalar(2));
      copy(all.block(7, 0, 1, 1), scalar(3));
      reflect(scalar(2), x.block(1, 0, m - 1, 1), A.block(0, 0, 1, n), A.block(1, 0, m - 1, n));
      column_nrm2(A, scalars.block(0, 0, n, 1));
      scope.end();
      return std::pair(test::to_host(M), test::to_host(scalars));
    };
    const auto found = run(t.device), expected = run(flag::Device("cpu"));
    t.require_close(found.first, expected.first, 4 * test::max_abs(expected.first));
    test::require(found.second(n + 1, 0) == expected.second(n + 1, 0), "argmax differs");
    // The reflector magnifies rounding errors, so each norm is judged by the column that the device itself had.
    const test::Dense ratios = test::generate(n + 4, 1, [&](flag::Dim i, flag::Dim) {
      if (i >= n) return found.second(i, 0) / expected.second(i, 0);
      const test::Dense column = found.first.block(0, i, m, 1);
      return found.second(i, 0) / std::sqrt((adjoint(column) * column)(0, 0));
    });
    t.require_close(ratios, test::Dense(n + 4, 1, 1), 1);
    test::require(run(t.device) == found, "a second run gives other bits");
  });
}

Test(fusing, a_solve_within_a_warp_agrees_with_the_host) {
  test::Trials().on(test::kernels_or_skip()).run([](test::Trial& t) {
    const flag::Dim m = t.each<flag::Dim>("m", {3, 32, 33, 62, 64});
    const double scale = t.any<double>("scale", {1, 0x1p-110, 0x1p110});
    const bool unit = scale == 1 && t.either("unit"), upper = t.either("upper");
    const test::Dense a = (scale / static_cast<double>(m)) * t.matrix(m, m) + scale * test::identity(m);
    const test::Dense b = scale * t.matrix(m, 1);
    const FLAG_Trans trans = t.any("trans", test::transpositions);
    const test::Operand A(t, test::Operand::input, a, {trans}), x(t, test::Operand::output, b);
    const auto solve = [&](const flag::View& square, const flag::View& vector) {
      const flag::View triangle = upper ? flag::upper(square) : lower(square);
      const flag::Scope scope;
      trsv(unit ? flag::unit(triangle) : triangle, vector);
    };
    const flag::Matrix expected = copy_of(x, flag::Device("cpu"));
    solve(copy_of(A, flag::Device("cpu")), expected);
    solve(A, x);
    t.require_close(x.result(), test::to_host(expected), 4);
  });
}

Test(fusing, work_is_launched_before_the_program_can_use_the_stream) {
  const flag::Device sim = test::device_or_skip("sim");
  const flag::Matrix A(flag::Type::float64, 4, 4, sim);
  const auto launches_of = [&](const auto& calls) {
    const flag::Counters before = *flag::counters_of(sim);
    calls();
    return (*flag::counters_of(sim) - before).launches;
  };
  const auto two_calls = [&] { set(1, A), scal(2, A); };
  {
    flag::Scope scope;
    cr_expect_eq(launches_of(two_calls), 0);
    cr_expect_eq(launches_of([&] { A.data(); }), 1);
    cr_expect_eq(launches_of(two_calls), 0);
    cr_expect_eq(launches_of([&] { sim.stream(); }), 1);
    cr_expect_eq(launches_of(two_calls), 2);
  }
  // The program may have kept the stream, but the library's own loops are still fused.
  const flag::Scope scope;
  cr_expect_eq(launches_of(two_calls), 2);
  cr_expect_eq(launches_of([&] { ttmm(lower(A), "unb_var1"); }), 1);
}

Test(fusing, a_bad_pivot_in_a_list_is_reported_by_the_next_wait) {
  for (const flag::Device& gpu : test::gpus_or_skip()) {
    const flag::Matrix A(flag::Type::float64, 3, 3, gpu), p(flag::Type::int32, 1, 1, gpu);
    flag::Scope scope;
    set(1, A);
    set(3, p);
    apply_symmetric_pivots(p, lower(A));
    scope.end();
    cr_expect(test::contains(test::error_from([] { flag::sync(); }).what(), "skipped pivot 0"));
    cr_expect(test::downloaded(A) == std::vector<double>(9, 1));
  }
}

Test(fusing, small_members_in_registers_get_the_hosts_factors) {
  test::Trials().on(test::kernels_or_skip()).run([](test::Trial& t) {
    constexpr flag::Dim count = 19;
    const bool is_lu = t.both("lu");
    const flag::Dim m = t.each<flag::Dim>("m", {1, 8, 11, 16, 32}), n = is_lu ? t.between("n", (m + 1) / 2, m) : m;
    test::Dense a(m, n * count);
    for (flag::Dim k = 0; k < count; ++k) a.set_block(0, k * n, is_lu ? t.matrix(m, n) : t.positive_definite(n));
    a.set_block(0, 4 * n - 1, test::Dense(m, 1, 0));
    const FLAG_Trans trans = t.any("trans", test::transpositions);
    const bool upper = t.either("upper");
    const auto factor = [&](const flag::View& A) {
      const flag::Matrix p(flag::Type::int32, n, count, A.device()), info(flag::Type::int32, count, 1, A.device());
      set(0, p);
      is_lu ? lu_batch(A, p, info) : chol_batch(upper ? flag::upper(A) : lower(A), info);
      return std::pair(test::to_host(p), test::to_host(info));
    };
    const test::Operand A(t, test::Operand::output, a, {trans});
    const flag::Matrix on_host = copy_of(A, flag::Device("cpu"));
    const auto found = factor(A);
    test::require(found == factor(on_host) && found.second(3, 0) == static_cast<double>(n), "pivots or info differ");
    test::Dense result = A.result(), expected = test::to_host(on_host);
    // What a failed Cholesky factorization leaves is undefined.
    if (!is_lu) expected.set_block(0, 3 * n, result.block(0, 3 * n, m, n));
    t.require_close(result, expected, static_cast<double>(m) * test::max_abs(expected));
  });
}
