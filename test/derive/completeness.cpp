// A derivation finds every invariant or says why not, and the tools get a loop for each.
#include "support/support.hpp"
#include "tools/derive/derive.hpp"

using namespace flag;
using namespace flag::tools::loops;

namespace {

void complete_on_cpu() { set_default_device(test::device_or_skip("cpu")); }

void call_own(const char* name, const Operands& operands) {
  submit({.operation = &operation(name), .operands = operands});
}

// C := A B + C. Nothing in its definition says that it only adds to C.
Operation plain_symm() {
  const auto pme = +[](Quadrants A, Rows B, Rows C) {
    call_own("plain_symm", {A.TL, B.T, C.T});
    gemm(1, transpose(A.BL), B.B, 1, C.T);
    gemm(1, A.BL, B.T, 1, C.B);
    call_own("plain_symm", {A.BR, B.B, C.B});
  };
  const auto leaf = [](const Call& call) {
    return symm(left, 1, call.operands[0], call.operands[1], 1, call.operands[2]), true;
  };
  const auto residual = [](Call before, Call after) {
    before.operation = after.operation = &operation("symm");
    return before.operation->residual(before, after);
  };
  return {.name = "plain_symm",
          .parameters = operation("symm").parameters,
          .leaf = leaf,
          .pmes = {{"m", pme}},
          .residual = residual};
}

}  // namespace

TestSuite(completeness, .init = complete_on_cpu);

Test(completeness, the_vector_operations_have_the_invariants_of_a_course) {
  const std::map<std::string, std::vector<std::string>> expected{
      {"dot", {"r = r̂ + xTᵀ yT", "r = r̂ + xBᵀ yB"}},
      {"axpy", {"yT = y\u0302T + α xT", "yB = y\u0302B + α xB"}},
      {"ger", {"AT = ÂT + α xT yᵀ", "AB = ÂB + α xB yᵀ", "AL = ÂL + α x yTᵀ", "AR = ÂR + α x yBᵀ"}},
      {"trmv", {"xB = LBR x̂B + LBL x̂T", "xB = LBR x̂B"}},
      {"trsv", {"yT = xT", "yT = xT, yB = y\u0302B − LBL xT"}}};
  for (const auto& [name, texts] : expected) {
    cr_expect(std::ranges::equal(derive({&operation(name)}).invariants, texts, {}, &Invariant::text), "%s",
              name.c_str());
  }
}

Test(completeness, a_users_sum_may_be_done_in_any_order) {
  const Derived derived = derive({&register_operation(plain_symm())});
  cr_expect_eq(std::ranges::count_if(derived.invariants, &Invariant::has_loop), 8);
  cr_expect(derived.obstacle.empty());
}

Test(completeness, an_operation_of_real_types_is_derived) {
  Operation definition = plain_symm();
  definition.types = {Type::float32};
  cr_expect_eq(derive({&register_operation(definition)}).invariants.size(), 8);
}

Test(completeness, solves_from_opposite_sides_commute) {
  const auto pme = +[](Quadrants L, Quadrants C) {
    for (const auto& [rows, cols, block] : {std::tuple(L.TL, L.TL, C.TL), {L.TL, L.BR, C.TR}, {L.BR, L.BR, C.BR}}) {
      trsm(left, 1, rows, block);
      trsm(right, 1, cols, block);
    }
  };
  // The PME need not be right for its subsets to be counted. CTR may have had neither solve, either one, or both.
  const Operation& two_sided = register_operation(
      {.name = "two_sided",
       .parameters = {{'L', Access::read, 'n', 'n', Structure::triangular}, {'C', Access::update, 'n', 'n'}},
       .pmes = {{"n", pme}}});
  cr_expect_eq(derivation_of(two_sided).invariants.size(), 8);
}

Test(completeness, invariants_that_a_beta_rules_out_are_reported) {
  const auto pme = +[](Rows A, Rows B, Quadrants C) {
    gemm(1, A.T, transpose(B.T), 0, general(C.TL));
    gemm(1, A.B, transpose(B.T), 0, C.BL);
    gemm(1, B.B, transpose(A.T), 1, C.BL);
    gemm(1, A.B, transpose(B.B), 0, general(C.BR));
  };
  const Derivation& derivation = derivation_of(
      register_operation({.name = "overwrites", .parameters = operation("syr2k").parameters, .pmes = {{"n", pme}}}));
  cr_expect_eq(derivation.invariants.size(), 6);
  cr_expect(test::contains(derivation.obstacle, "rules out 2 of its invariants"), "%s", derivation.obstacle.c_str());
}

Test(completeness, the_library_has_no_obstacle_but_where_nothing_is_derived) {
  for (const Operation* each : operations()) {
    const Derivation& derivation = derivation_of(*each);
    const bool is_derivable = std::ranges::any_of(derivation.invariants, &Invariant::has_loop);
    cr_expect(derivation.obstacle.empty() == is_derivable, "%s", derivation.obstacle.c_str());
  }
}

Test(completeness, each_missing_loop_is_registered_once) {
  for (const auto& [name, written, all] : {std::tuple("symm", 0, 20), {"gemv", 4, 8}, {"trmv", 2, 4}, {"chol", 6, 6}}) {
    const Operation& each = operation(name);
    for (int turn = 0; turn < 2; ++turn) register_derived_loops(each);
    cr_assert_eq(std::ssize(each.variants), all, "%s", name);
    for (int k = 0; const Variant& variant : each.variants) {
      cr_expect_eq(is_derived(each, variant), k++ >= written);
      cr_expect_eq(variant.body.takes_block(), !variant.name.starts_with("unb_"));
      const Verdict verdict = check({&each, variant}, {.type = Type::float64});
      cr_expect(verdict.invariant == variant.invariant, "%s %s", name, verdict.message.c_str());
    }
  }
}

Test(completeness, a_plan_for_the_operation_axpy_leaves_the_element_wise_routine_alone) {
  register_derived_loops(operation("axpy"));
  const Sample sample(operation("trmv"), Type::float64, std::array<Dim, 1>{5}), copy(sample.call());
  Call call = copy.call();
  call.plan = "unb_var2{axpy=unb_var1}";
  submit(call);
  cr_expect_lt(call.operation->residual(sample.call(), call), residual_limit);
}
