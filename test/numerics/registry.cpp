// What every registered operation must do, on operands made from its own description.
#include "support/random_call.hpp"

#include <flamegpu/api/counters.hpp>
#include <flamegpu/flag.hpp>

#include <map>

using namespace test;

Test(registry, has_the_documented_variants) {
  const std::map<std::string, int> counts{{"chol", 3}, {"trsm", 4},  {"trmm", 4}, {"gemm", 6},    {"herk", 6},
                                          {"syrk", 6}, {"trinv", 4}, {"ttmm", 3}, {"lu_nopiv", 5}};
  for (const auto& [name, count] : counts) {
    std::map<std::string, std::string> invariants;
    for (const flag::Variant& variant : flag::operation(name).variants) invariants[variant.name] = variant.invariant;
    for (int k = 1; k <= count; ++k) {
      for (const char* prefix : {"var", "unb_var"}) {
        cr_expect(!invariants[prefix + std::to_string(k)].empty(), "%s lacks %s%d or its invariant", name.c_str(),
                  prefix, k);
      }
    }
  }
  for (const char* name : {"chol", "trsm", "trmm", "gemm", "herk", "syrk"}) {
    const flag::Operation& operation = flag::operation(name);
    cr_expect(operation.residual && operation.flops && !operation.pmes.empty(), "%s is incomplete", name);
  }
}

Test(registry, every_variant_passes_its_residual) {
  Trials().rounds(2).run([](Trial& t) {
    const flag::Operation& operation = each_operation(t, has_residual);
    const std::string plan = t.each("plan", plans_of(operation.name, 5));
    const RandomCall problem(t, operation, 0, 14);
    problem.run(plan);
    require(problem.residual() < flag::residual_limit, "the residual is " + std::to_string(problem.residual()));
  });
}

// The default plans of large factorizations on a GPU run by blocks.
Test(registry, no_variant_waits_for_the_device_even_by_blocks) {
  Trials().on({device_or_skip("sim")}).of({flag::Type::complex128}).run([](Trial& t) {
    const flag::Operation& operation = each_operation(t, never_waits);
    const std::string plan = t.each("plan", plans_of(operation.name, 4));
    const RandomCall problem(t, operation, 9, 14);
    const flag::Scope defers_info;
    const auto waits = [&] { return flag::counters_of(t.device).value().host_waits; };
    const std::int64_t before = waits();
    if (t.both("by_blocks")) {
      flag::Scope tiled({.tile = 4});
      problem.run(plan);
      tiled.end();
    } else {
      problem.run(plan);
    }
    require(waits() == before, "the host waited");
  });
}

Test(registry, a_residual_fails_on_nan_and_on_a_slightly_wrong_result) {
  Trials().rounds(4).run([](Trial& t) {
    const RandomCall problem(t, each_operation(t, has_residual), 3, 8);
    problem.run("default");
    const Dim i = std::min(t.between("i", 0, 2), problem.output().length() - 1);
    const flag::View element = problem.output().block(i, std::min(i, problem.output().width() - 1), 1, 1);
    const auto fault = t.each<std::string>("fault", {"slight", "one NaN", "all NaN", "infinite"});
    if (fault == "slight") flag::shift_diagonal(flag::is_single(t.type) ? 1e-2 : 1e-10, element);
    if (fault == "one NaN") flag::set(NaN, element);
    if (fault == "all NaN") flag::set(NaN, problem.output());
    if (fault == "infinite") flag::set(HUGE_VAL, element);
    const bool passes = problem.residual() < flag::residual_limit;
    require(!passes, "the residual is " + std::to_string(problem.residual()));
  });
}

Test(registry, a_residual_fails_a_wrong_factor_though_the_norm_overflows) {
  Trials().run([](Trial& t) {
    const double large = flag::is_single(t.type) ? 2e38 : 1e308;
    const flag::Matrix A(t.type, 2, 2, t.device);
    flag::set(large, A);
    flag::set_diagonal(1.5 * large, A);
    const flag::Matrix L = flag::copy_of(A);
    require(flag::chol(flag::lower(L)) == 0);
    const flag::Operation& chol = flag::operation("chol");
    const auto residual = [&] {
      return chol.residual({.operation = &chol, .operands = {flag::lower(A)}},
                           {.operation = &chol, .operands = {flag::lower(L)}});
    };
    require(residual() < flag::residual_limit);
    flag::scal(0.99, flag::lower(L));
    require(residual() > flag::residual_limit);
  });
}

Test(registry, every_pme_holds_at_any_cut) {
  Trials().rounds(16).run([](Trial& t) {
    const flag::Operation& operation = each_operation(t, [](const flag::Operation& op) { return !op.pmes.empty(); });
    std::vector<std::string> ways;
    ways.reserve(operation.pmes.size());
    for (const flag::Pme& pme : operation.pmes) ways.push_back(pme.dimensions);
    const flag::Pme& pme = *std::ranges::find(operation.pmes, t.each("cut", ways), &flag::Pme::dimensions);
    const RandomCall problem(t, operation, 1, 7);
    problem.run("default");
    const Dense expected = to_host(problem.output());

    problem.restore();
    const flag::Call call = flag::reduced(problem.call());
    std::vector<Dim> cuts;
    for (const char dimension : pme.dimensions) cuts.push_back(t.between("at", 0, flag::extent(call, dimension)));
    flag::expand(call, pme, cuts);
    if (!pme.body.takes_alpha()) flag::scal(call.alpha, problem.output());
    t.require_close(to_host(problem.output()), expected, 7 * max_abs(expected));
  });
}

Test(registry, flop_counts) {
  Trials().run([](Trial& t) {
    const flag::Matrix A(t.type, 60, 60), B(t.type, 60, 30), C(t.type, 60, 30);
    const auto require_flops = [&](const char* name, std::array<flag::View, flag::max_operands> operands, double real) {
      const flag::Operation& operation = flag::operation(name);
      const double ratio = operation.flops({&operation, {operands}}) / (flag::is_complex(t.type) ? 4 * real : real);
      require(ratio > 0.97 && ratio < 1.03, name);
    };
    require_flops("chol", {flag::lower(A)}, 60 * 60 * 20);
    require_flops("lu_nopiv", {A}, 60 * 60 * 40);
    require_flops("trsm", {flag::lower(A), B}, 60 * 60 * 30);
    require_flops("trmm", {flag::lower(A), B}, 60 * 60 * 30);
    require_flops("herk", {B, flag::lower(A)}, 60 * 60 * 30);
    require_flops("gemm", {A, B, C}, 2 * 60 * 60 * 30);
  });
}
