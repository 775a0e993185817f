// The tools on a loop that a Stop ends, and that has ints among its outputs.
#include "support/support.hpp"

#include "tools/check/trial.hpp"
#include "tools/show/algorithm.hpp"

using namespace flag;
using namespace flag::tools::loops;

namespace {

enum class Slip { none, unset_pivots, unset_count, unfinished, unfinished_without_break, wrong_value };

// Replaces the positive elements at the start of x by ones, counts them, and clears the rest.
template <Slip Made>
void mark_run(View x, View p, View count) {
  if (Made != Slip::unset_pivots) set(0, p);
  if (Made != Slip::unset_count) set(0, count);
  Dim done = 0;
  {
    Stop stop(count);
    auto steps = sweep(rows(x), rows(p), forward, 1);
    bool stopped = false;
    for (auto step = steps.begin(); !stopped && step != steps.end(); ++step) {
      auto [xs, ps] = *step;
      stopped = stop.unless_above(xs[1], 0);
      if (stopped && Made != Slip::unfinished_without_break) break;
      set_diagonal(Made == Slip::wrong_value ? 2 : 1, xs[1]);
      set(0, ps[1]);
      ++done;
    }
  }
  if (Made != Slip::unfinished && Made != Slip::unfinished_without_break) set(0, partition(rows(x), done)[1]);
}

// It reads neither of the int outputs.
double run_residual(const Call& before, const Call& after) {
  bool in_run = true;
  for (Dim i = 0; i < before.operands[0].length(); ++i) {
    in_run = in_run && value_of(before.operands[0].block(i, 0, 1, 1)).real() > 0;
    if (value_of(after.operands[0].block(i, 0, 1, 1)) != (in_run ? 1.0 : 0.0)) return HUGE_VAL;
  }
  return 0;
}

void zero_halfway(const View& x) {
  set(3, x);
  set(0, x.block(x.length() / 2, 0, 1, 1));
}

const Operation& marking() {
  static const Operation& defined =
      register_operation({.name = "mark_run",
                          .parameters = {{'x', Access::update, 'n', '1'},
                                         {'p', Access::write, 'n', '1', Structure::general, Elements::pivots},
                                         {'r', Access::write, '1', '1', Structure::general, Elements::pivots}},
                          .variants = {{"unb_right", mark_run<Slip::none>}},
                          .residual = run_residual,
                          .condition = [](const Call& call) { set(3, call.operands[0]); },
                          .types = {Type::float64},
                          .test_matrices = {{"zero_halfway", zero_halfway}}});
  return defined;
}

template <Slip Made>
Verdict verdict_with() {
  return check({&marking(), {"unb_mine", mark_run<Made>}}, {.find_fix = false});
}

void stops_on_cpu() { set_default_device(test::device_or_skip("cpu")); }

}  // namespace

TestSuite(stops, .init = stops_on_cpu);

Test(stops, an_int_output_must_be_set_though_the_residual_ignores_it) {
  cr_expect(verdict_with<Slip::none>().ok);
  const Verdict pivots = verdict_with<Slip::unset_pivots>(), count = verdict_with<Slip::unset_count>();
  cr_expect(!pivots.ok && test::contains(pivots.message, "depends on what p held"), "%s", pivots.message.c_str());
  cr_expect(!count.ok && count.block == "r", "%s", count.message.c_str());
}

Test(stops, the_guard_of_a_stopped_loop_is_not_blamed) {
  for (const Verdict& verdict : {verdict_with<Slip::unfinished>(), verdict_with<Slip::unfinished_without_break>()}) {
    cr_expect(!verdict.ok && test::contains(verdict.message, "ended early, in iteration 7") &&
                  !test::contains(verdict.message, "guard"),
              "%s", verdict.message.c_str());
  }
}

Test(stops, the_guard_of_any_other_loop_is) {
  const auto twice = +[](View x, View /*p*/, View /*count*/) {
    auto steps = sweep(rows(x), forward, 1);
    auto step = steps.begin();
    for (int k = 0; k < 2 && step != steps.end(); ++k, ++step) set(1, (*step)[1]);
  };
  const Verdict verdict = check({&marking(), {"unb_twice", twice}}, {.find_fix = false});
  cr_expect(test::contains(verdict.message, "still to do. Check its guard"), "%s", verdict.message.c_str());
}

Test(stops, a_call_that_writes_nothing_is_not_blamed) {
  const Verdict verdict = verdict_with<Slip::wrong_value>();
  cr_expect(!verdict.ok && !test::contains(verdict.message, ":= 0"), "%s", verdict.message.c_str());
}

Test(stops, a_listing_has_every_value_and_no_empty_operand) {
  const std::vector<std::string> updates = show({&marking()})[0].updates;
  cr_assert_eq(updates.size(), 3U);
  cr_expect(updates[0] == "r := stop_unless_above(χ1, 0, r)", "%s", updates[0].c_str());
  cr_expect(updates[1] == "χ1 := set_diagonal(1, χ1)", "%s", updates[1].c_str());
}
