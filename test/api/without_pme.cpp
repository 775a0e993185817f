// Operations that have variants but no PME, and those that limit their shapes or types.
#include "api/api.hpp"

using namespace test;
using flag::Access, flag::Call, flag::Matrix, flag::Operation, flag::Plan, flag::View;

namespace {

std::string variants_run;

void twice_blocked(const Call& call, View A, const Plan& plan) {
  variants_run += 'B';
  for (auto [A0, A1, A2] : flag::sweep(flag::columns(A), flag::forward, plan.block())) {
    flag::submit({.operation = call.operation, .operands = {A1}, .plan = plan.inner()});
  }
}

void twice_unblocked(View A) {
  variants_run += 'U';
  flag::scal(2, A);
}

void twice_by_itself(const Call& call, View A) { flag::submit({call.operation, {A}}); }

bool twice_of_a_column(const Call& call) {
  if (call.operands[0].width() > 1) return false;
  variants_run += 'L';
  flag::scal(2, call.operands[0]);
  return true;
}

// Registers A := 2 A, runs it on 3 columns, and says what ran.
std::string run_twice(Operation definition, const Plan& plan = {}) {
  definition.parameters = {{'A', Access::update, 'm', 'n'}};
  const Matrix A(flag::Type::float64, 2, 3);
  flag::set(1, A);
  variants_run.clear();
  flag::submit({.operation = &flag::register_operation(definition), .operands = {A}, .plan = plan});
  cr_expect_eq(flag::norm1(A), 4);
  return variants_run;
}

Operation limited(const char* name, std::vector<std::string> constraints, std::vector<flag::Type> types = {}) {
  return {.name = name,
          .parameters = {{'A', Access::update, 'm', 'n'}},
          .variants = {{"unb_var1", twice_unblocked}},
          .constraints = std::move(constraints),
          .types = std::move(types)};
}

}  // namespace

Test(without_pme, the_default_is_the_blocked_variant_and_its_inner_calls_end) {
  const flag::Variant blocked{"var1", twice_blocked}, unblocked{"unb_var1", twice_unblocked};
  const auto run = [](const char* name, std::vector<flag::Variant> variants, bool has_leaf, const Plan& plan = {}) {
    return run_twice({.name = name,
                      .parameters = {},
                      .leaf = has_leaf ? twice_of_a_column : nullptr,
                      .variants = std::move(variants)},
                     plan);
  };
  cr_expect(run("no_leaf", {unblocked, blocked}, false) == "BU");
  cr_expect(run("with_leaf", {unblocked, blocked}, true, "var1:2") == "BUL");
  cr_expect(run("only_unblocked", {unblocked}, false) == "U");
  cr_expect(run("only_blocked", {blocked}, true) == "BBLLL");
  cr_expect(run("leaf_declines", {unblocked, blocked}, true, "leaf") == "BU");
  const Rejection endless = THROWN_BY(run("endless", {{"unb_var1", twice_by_itself}}, false));
  cr_expect(endless.code == FLAG_ERROR_PLAN && endless.message.ends_with("endless needs a leaf that takes it"));
}

Test(without_pme, an_operation_can_choose_its_default_plan) {
  cr_expect(run_twice({.name = "chooses",
                       .parameters = {},
                       .variants = {{"var1", twice_blocked}, {"unb_var1", twice_unblocked}},
                       .default_plan = [](const Call&) { return Plan("var1:2"); }}) == "BUU");
}

Test(without_pme, a_call_must_keep_the_constraints_and_types) {
  const Operation& tall = flag::register_operation(limited("tall", {"m >= n", "0<n"}, {flag::Type::float64}));
  const auto run = [&](flag::Type type, Dim m, Dim n, flag::Site site = {}) {
    const Matrix A(type, m, n);
    flag::set(1, A);
    flag::submit({.operation = &tall, .operands = {A}, .site = site});
  };
  run(flag::Type::float64, 3, 3);
  THROWN_BY(run(flag::Type::float64, 2, 3))
      .is(FLAG_ERROR_SIZE, "tall", {"A is 2 x 3", "needs m >= n, but m = 2 and n = 3"});
  THROWN_BY(run(flag::Type::float64, 2, 0)).is(FLAG_ERROR_SIZE, "tall", {"needs 0<n, but n = 0"});
  THROWN_BY(run(flag::Type::float32, 3, 3)).is(FLAG_ERROR_TYPE, "tall", {"A is float, and tall takes only double"});

  cr_expect(flag::broken_constraint(tall, {{'m', 2}, {'n', 3}}) == "m >= n");
  cr_expect(flag::broken_constraint(tall, {{'m', 0}}).empty());
  cr_expect((flag::allowed_sizes(tall, {{'m', 0}, {'n', 0}}) == Operation::Sizes{{'m', 1}, {'n', 1}}));
  cr_expect((flag::allowed_sizes(limited("small", {"m > n", "m <= 4"}), {{'m', 2}, {'n', 9}}) ==
             Operation::Sizes{{'m', 4}, {'n', 3}}));
}

Test(without_pme, a_constraint_that_makes_no_sense_is_refused) {
  for (const char* text : {"", "m", "m => n", "m = n", "m >= k", "1 < 2", "m >= n + 1", "m > n > 1", "n > -1"}) {
    THROWN_BY(flag::register_operation(limited("bad", {text})))
        .is(FLAG_ERROR_ARGUMENT, "register_operation", {"must compare two dimensions of bad"});
  }
  THROWN_BY(flag::register_operation(limited("bad", {"m > n", "n >= m"})))
      .is(FLAG_ERROR_ARGUMENT, "register_operation", {"no sizes keep the constraints"});
}

Test(without_pme, a_programs_operation_hides_the_librarys_of_that_name) {
  cr_expect(run_twice({.name = "trinv", .parameters = {}, .variants = {{"unb_var1", twice_unblocked}}}) == "U");
  cr_expect(flag::operation("trinv").pmes.empty());
  cr_expect_eq(std::ranges::count(flag::operations(), "trinv", &Operation::name), 1);
  const Matrix A(flag::Type::float64, 1, 1);
  flag::set(4, A);
  flag::trinv(flag::lower(A));
  cr_expect(flag::value_of(A) == 0.25);
  cr_expect(THROWN_BY(flag::register_operation(limited("trinv", {}))).message.ends_with("'trinv' already"));
}
