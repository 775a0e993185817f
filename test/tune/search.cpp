// The search, on times that are made up.
#include <flamegpu/flag.hpp>

#include <map>
#include <random>
#include <set>

#include "support/support.hpp"
#include "tools/derive/derivation.hpp"
#include "tools/tune/search.hpp"
#include "tools/tune/trial.hpp"

using namespace flag;
using namespace flag::tune;

namespace {

const Budget unlimited([] { return 0.0; }, HUGE_VAL);

// Its clock runs only in its turns.
struct MadeUp : Trial {
  explicit MadeUp(std::function<double(const Choice&)> cost) : cost(std::move(cost)) {}

  double seconds(const Choice& choice) override {
    now += 1;
    return cost(choice);
  }
  double residual(const Choice& choice) override {
    now += residual_turns;
    return residuals.contains(choice) ? residuals[choice] : 0.5;
  }
  tuning::Key key() override { return {}; }
  double turn() const override { return 1; }

  Budget budget(double seconds) {
    return {[this] { return now; }, seconds};
  }
  std::optional<Verdict> searched(const Space& space, double seconds = 1000) {
    return search(*this, stages_for(space), budget(seconds), [&](const Choice& choice) {
      check_plan(*space.operation, choice.plan);
      ++shown;
    });
  }

  std::function<double(const Choice&)> cost;
  std::map<Choice, double> residuals;
  double now = 0;
  int shown = 0;
};

Space on_cores(const char* name) { return {&operation(name), 1000, true, 4}; }

double loop_cost(const Choice& choice) {
  if (choice.tile > 0 || !choice.plan.starts_with("var2")) return 1;
  return choice.plan == "var2:64" ? 0.5 : choice.plan == "var2:96" ? 0.7 : 0.9;
}

Verdict won() { return {{"var1:8"}, 1, 0.5, 0.5}; }

MakeTrial faster_within(Range good) {
  return [good](Dim n, double /*turns*/) {
    const double seconds = good.from <= n && n <= good.to ? 0.9 : 1.01;
    return std::make_unique<MadeUp>([seconds](const Choice& choice) { return choice.is_default() ? 1 : seconds; });
  };
}

}  // namespace

Test(search, finds_the_variant_and_its_block) {
  MadeUp trial(loop_cost);
  const Verdict verdict = trial.searched(on_cores("chol")).value_or(Verdict{});
  cr_expect(verdict.choice == Choice{"var2:64"} && verdict.default_seconds == 1 && verdict.seconds == 0.5);
  cr_expect(verdict.residual == 0.5 && trial.shown >= verdict.tried && verdict.tried > 10);
}

Test(search, leaves_out_the_loops_that_only_the_tools_have) {
  tools::loops::register_derived_loops(operation("symm"));
  MadeUp trial(loop_cost);
  cr_expect(trial.searched(on_cores("symm")).value_or(Verdict{{"none"}}).choice.is_default());
}

Test(search, finds_the_tile_and_its_merging) {
  MadeUp trial([](const Choice& choice) {
    return 1 - (choice.tile == 96 ? 0.2 : 0) - (choice.merge == 3 ? 0.2 : 0) + (choice.plan == "default" ? 0 : 0.1);
  });
  cr_expect(trial.searched(on_cores("lu")).value_or(Verdict{}).choice == Choice("default", 96, 3));
}

Test(search, finds_a_kernels_settings_but_keeps_its_sums_in_order) {
  MadeUp trial([](const Choice& choice) {
    double cost = 1;
    for (const char* good : {"tile=256,", "columns=4,", "blocks=8", "atomic"}) {
      if (test::contains(choice.plan, good)) cost *= 0.8;
    }
    return test::contains(choice.plan, "tile=256]") || test::contains(choice.plan, "columns=4]") ? cost * 0.8 : cost;
  });
  const std::string plan = trial.searched({&operation("gemv"), 4000, false}).value_or(Verdict{}).choice.plan;
  cr_expect(plan.starts_with("leaf[tile=256,columns=4,blocks=8") && !test::contains(plan, "atomic"), "%s",
            plan.c_str());
}

Test(search, finds_the_tile_of_a_loops_products_on_a_gpu) {
  MadeUp trial([](const Choice& choice) {
    return (choice.plan.starts_with("var2:") ? 0.9 : 1) * (test::contains(choice.plan, "herk=leaf[rows=64]") ? 0.8 : 1);
  });
  const std::string plan = trial.searched({&operation("chol"), 4000, false}).value_or(Verdict{}).choice.plan;
  cr_expect(plan.starts_with("var2:") && plan.ends_with("{gemm=leaf[rows=64],herk=leaf[rows=64],syrk=leaf[rows=64]}"),
            "%s", plan.c_str());
}

Test(search, every_kernel_setting_passes_its_residual) {
  const Device gpu = test::device_or_skip("sim");
  for (const char* name : {"gemm", "herk", "gemv", "symv", "qgemv"}) {
    const auto trial = Trials(gpu).make(forms_of(operation(name), Type::float64).front(), 32, 1, unlimited);
    for (const flag::Setting& setting : operation(name).settings) {
      for (const std::string& value : setting.choices) {
        const std::string plan = "leaf[" + setting.name + "=" + value + "]";
        cr_expect_lt(trial->residual({plan}), residual_limit, "%s by %s", name, plan.c_str());
      }
    }
  }
}

Test(search, chooses_between_our_routine_and_the_vendors) {
  for (const double vendors : {0.8, 1.2}) {
    MadeUp trial([&](const Choice& choice) { return choice.vendor ? vendors : 1; });
    cr_expect_eq(trial.searched({&operation("gemm"), 500, true, 1, true}).value_or(Verdict{}).choice.vendor,
                 vendors < 1);
  }
}

Test(search, passes_over_a_bad_residual) {
  for (const double bad : {residual_limit, std::nan("")}) {
    MadeUp trial(loop_cost);
    trial.residuals[{"var2:64"}] = bad;
    const Verdict verdict = trial.searched(on_cores("chol")).value_or(Verdict{});
    cr_expect(verdict.choice == Choice{"var2:96"});
    cr_expect(verdict.wrong == std::vector{Choice{"var2:64"}});
  }
}

Test(search, a_real_loop_that_is_wrong_fails_its_residual) {
  register_variant("chol", {"idle", +[](View /*A*/, Plan /*plan*/) {}});
  const auto trial = Trials(Device("cpu")).make({.operation = &operation("chol")}, 64, 1, unlimited);
  cr_expect(trial->residual({"var3:16"}) < residual_limit && trial->residual({"idle:16"}) > residual_limit);
}

Test(search, a_loop_whose_workspace_does_not_fit_only_loses) {
  const auto greedy = [](View A, Plan /*plan*/) { const Matrix W(A.type(), 1 << 24, 1 << 24, A.device()); };
  register_variant("chol", {"greedy", +greedy});
  const auto trial = Trials(Device("cpu")).make({.operation = &operation("chol")}, 64, 1, unlimited);
  cr_expect(std::isinf(trial->seconds({"greedy:16"})) && trial->residual({"var3:16"}) < residual_limit);
}

Test(search, keeps_to_any_budget) {
  for (int seconds = 0; seconds < 120; ++seconds) {
    MadeUp trial(loop_cost);
    const bool decided = trial.searched(on_cores("chol"), seconds).has_value();
    cr_expect(trial.now <= seconds && (decided || seconds < min_turns), "%g of %d", trial.now, seconds);
  }
}

Test(search, noise_does_not_make_a_slower_plan_win) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  std::exponential_distribution<double> delay(10);
  int slower = 0, faster = 0;
  for (int run = 0; run < 40; ++run) {
    for (const auto& [cost, wins] : {std::pair{1.03, &slower}, {0.75, &faster}}) {
      MadeUp trial([&](const Choice& choice) { return (choice.is_default() ? 1 : cost) + delay(random); });
      *wins += trial.searched(on_cores("chol"), 60).value_or(Verdict{}).choice.is_default() ? 0 : 1;
    }
  }
  cr_expect(slower == 0 && faster >= 32, "%d slower, %d faster", slower, faster);
}

Test(search, a_winner_serves_only_as_far_as_it_keeps_up) {
  for (const Range& good : {Range{707, 1414}, {909, 1414}, {707, 1100}, {1000, 1100}, {1000, 1000}}) {
    Verdict verdict = won();
    cr_expect(range_for(verdict, 1000, faster_within(good), unlimited) == good);
    cr_expect(verdict.choice == won().choice && verdict.seconds == 0.9);
  }
  Verdict verdict = won();
  const auto no_time = [](Dim /*n*/, double /*turns*/) { return nullptr; };
  cr_expect(range_for(verdict, 1000, no_time, unlimited) == Range(1000, 1000) && verdict.choice == won().choice);
}

Test(search, a_winner_that_does_not_win_again_is_dropped) {
  Verdict verdict = won();
  cr_expect(range_for(verdict, 1000, faster_within({1, 999}), unlimited) == Range(707, 1414));
  cr_expect(verdict.choice.is_default() && verdict.seconds == verdict.default_seconds && !verdict.residual);
}

Test(search, a_faster_variant_that_is_less_stable_is_no_candidate) {
  const auto variants_tried = [](const char* name) {
    std::set<std::string> names;
    for (const Stage& stage : stages_for({&operation(name), 1000})) {
      for (const Choice& choice : stage({})) names.emplace(Plan(choice.plan).variant());
    }
    return names;
  };
  using Names = std::set<std::string>;
  cr_expect((variants_tried("qr_gs") == Names{"default", "leaf"}));
  cr_expect((variants_tried("tridiag") == Names{"default", "var1", "unb_var1"}));
  cr_expect(variants_tried("qr").contains("var1") && variants_tried("qr").contains("recursive"));
}
