// The other sides, triangles and transpositions of an operation.
#include "tools/derive/cases.hpp"

#include <fmt/ranges.h>

#include "support/support.hpp"
#include "tools/derive/derive.hpp"
#include "tools/show/algorithm.hpp"
#include "tools/trace/trace.hpp"

using namespace flag;
using namespace flag::tools::loops;

namespace {

void cases_on_cpu() { set_default_device(test::device_or_skip("cpu")); }

const Invariant& invariant_of(const char* name, const Case& form, const char* number) {
  return *std::ranges::find(derivation_of(in_case(operation(name), form)).invariants, number, &Invariant::name);
}

void expect_loop(const char* name, const Case& form, const char* number, const std::string& expected) {
  const Invariant& invariant = invariant_of(name, form, number);
  const std::string found =
      fmt::format("{}; {}; {}", describe(invariant.axes), invariant.text, fmt::join(invariant.update_texts(), "; "));
  cr_expect(found == expected, "%s %s: %s", name, options_for(form).c_str(), found.c_str());
}

std::string refusal_of(const char* name, const Case& form) {
  try {
    in_case(operation(name), form);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "";
}

void upper_chol(View A, Plan plan) {
  for (auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    chol(upper(A11));
    trsm(left, 1, adjoint(upper(A11)), A12);
    herk(-1, adjoint(A12), 1, upper(A22));
  }
}

// It leaves the kind of diagonal to its operand.
void forward_substitution(View L, View B, Plan plan) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), forward, plan.block())) {
    trsm(left, 1, l[4], b[1]);
    gemm(-1, l[7], b[1], 1, b[2]);
  }
}

}  // namespace

TestSuite(cases, .init = cases_on_cpu);

Test(cases, the_usual_one_is_the_operation_itself) {
  const Operation& usual = operation("trsm");
  cr_expect_eq(&in_case(usual, {}), &usual);
  cr_expect_eq(&in_case(usual, {.trans = "N"}), &usual);
  const Operation& other = in_case(usual, {.side = right, .upper = true});
  cr_expect_eq(&in_case(usual, {.side = right, .upper = true, .trans = "n"}), &other);
  cr_expect_eq(&usual_operation(other), &usual);
  cr_expect(options_for(case_of(other)) == "--upper --side right");
  cr_expect(cases_of(usual).front() == Case());
  for (const auto& [name, count] : std::map<std::string, std::size_t>{
           {"trsm", 24}, {"gemm", 9}, {"symm", 4}, {"syr2k", 6}, {"chol", 2}, {"ttmm", 2}, {"trinv", 4}, {"lu", 1}}) {
    cr_expect_eq(cases_of(operation(name)).size(), count, "%s", name.c_str());
  }
}

Test(cases, an_option_with_no_use_is_refused) {
  cr_expect(refusal_of("lu", {.upper = true}) == "--upper does not apply to lu");
  cr_expect(refusal_of("chol", {.side = right}) == "--side does not apply to chol");
  cr_expect(refusal_of("symm", {.trans = "t"}) == "--trans does not apply to symm");
  cr_expect(refusal_of("ttmm", {.unit = true}) == "--unit does not apply to ttmm");
  cr_expect(refusal_of("trsm", {.trans = "x"}) == "--trans for trsm is one of the letters n, t and c, and not 'x'");
  cr_expect(test::contains(refusal_of("gemm", {.trans = "ttt"}), "up to 2 of the letters"));
  cr_expect(test::contains(refusal_of("syr2k", {.trans = "nt"}), "one of the letters"));
}

Test(cases, loops_read_as_in_a_textbook) {
  expect_loop("chol", {.upper = true}, "var3",
              "forward through n; ATL = UTL, ATR = UTR, ABR = ÂBR − UTRᴴ UTR; "
              "A11 := chol(A11); A12 := U11⁻ᴴ A12; A22 := A22 − A12ᴴ A12");
  expect_loop("trsm", {.upper = true}, "var1", "backward through m; BB = XB; B1 := B1 − U12 B2; B1 := U11⁻¹ B1");
  expect_loop("trsm", {.side = right, .trans = "t"}, "var2",
              "forward through n; BL = XL, BR = B̂R − XL LBLᵀ; B1 := B1 L11⁻ᵀ; B2 := B2 − B1 L21ᵀ");
  expect_loop("syr2k", {.trans = "t"}, "var9",
              "forward through k; C = Ĉ + α ATᵀ BT + α BTᵀ AT; C := C + α A1ᵀ B1 + α B1ᵀ A1");
  expect_loop("gemm", {.trans = "t"}, "var1", "forward through m; CT = ĈT + α ALᵀ B; C1 := C1 + α A1ᵀ B");
}

Test(cases, stated_invariants_are_turned) {
  const auto stated = [](const char* name, const char* variant) {
    return std::ranges::find(in_case(operation(name), {.upper = true}).variants, variant, &Variant::name)->invariant;
  };
  cr_expect(stated("trinv", "var2") == "ATL = UTL⁻¹, ATR = −UTL⁻¹ UTR UBR⁻¹");
  cr_expect(stated("spdinv", "var1") == "ATL = ÂTL⁻¹, ATR = −ÂTL⁻¹ ÂTR, ABR = ÂBR − ÂTRᴴ ÂTL⁻¹ ÂTR");
  cr_expect(stated("chol_piv", "var3") == "ATL = UTL, ATR = UTR, ABR = ÃBR − UTRᴴ UTR");
  cr_expect(stated("tridiag", "var1").starts_with("ABR and ATR are reduced, ATL = (Qᴴ Â Q)TL"));
}

Test(cases, every_loop_of_every_case_keeps_its_invariant) {
  const CheckOptions options{.type = Type::complex128, .given = {{"", {7, 8, 9}}}};
  for (const Operation* usual : operations()) {
    for (const Case& form : cases_of(*usual)) {
      if (form == Case()) continue;
      const Operation& each = in_case(*usual, form);
      const std::string name = each.name + " " + options_for(form);
      const auto& invariants = derivation_of(each).invariants;
      cr_expect_eq(invariants.size(), derivation_of(*usual).invariants.size(), "%s", name.c_str());
      cr_expect(!each.variants.empty(), "%s", name.c_str());
      check_definition(each, {}, options.type);
      for (const Variant& variant : each.variants) {
        const Verdict verdict = check({&each, variant}, options);
        cr_expect(verdict.ok && (invariants.empty() || verdict.invariant == variant.invariant), "%s %s: %s",
                  name.c_str(), variant.name.c_str(), verdict.message.c_str());
      }
    }
  }
}

Test(cases, a_loop_is_judged_in_the_case_that_it_is_written_for) {
  const std::array<Variant, 1> upper{{{"mine", upper_chol}}};
  const Operation& upper_case = in_case(operation("chol"), {.upper = true}, upper);
  const Verdict verdict = check({&upper_case, upper_case.variants.back()});
  cr_expect(verdict.ok && verdict.invariant_name == "var3", "%s", verdict.message.c_str());
  cr_expect(!check({&operation("chol"), upper[0]}, {.find_fix = false}).ok);

  const std::array<Variant, 1> solve{{{"mine", forward_substitution}}};
  const Operation& unit_case = in_case(operation("trsm"), {.unit = true}, solve);
  cr_expect(check({&unit_case, unit_case.variants.back()}).invariant_name == "var2");
  cr_expect(!check({&unit_case, solve[0]}, {.find_fix = false}).ok);
}

Test(cases, a_skeleton_says_how_to_check_it) {
  const Selection selection{&in_case(operation("trsm"), {.side = right, .upper = true})};
  const std::string source = skeleton(selection, "2", "c").source;
  for (const char* part : {"triangular solve, B := B U⁻¹.", "Only the upper triangle of U",
                           "give --upper --side right.", "FLAG_Part_1x2(B,"}) {
    cr_expect(test::contains(source, part), "%s", source.c_str());
  }
}

Test(cases, each_loop_can_be_shown) {
  for (const char* name : {"chol", "trinv", "spdinv", "chol_piv", "tridiag", "symm"}) {
    for (const Algorithm& algorithm : show({&in_case(operation(name), {.upper = true})})) {
      cr_expect(!algorithm.guard.empty() && !algorithm.invariant.empty(), "%s %s", name, algorithm.name.c_str());
    }
  }
}

Test(cases, each_can_be_traced) {
  for (const Operation* usual : operations()) {
    const Case form = cases_of(*usual).back();
    if (form == Case()) continue;
    const std::string page = as_html(trace({&in_case(*usual, form)}, {.n = 9}));
    cr_expect(test::contains(page, "Iteration 1 of"), "%s %s", usual->name.c_str(), options_for(form).c_str());
  }
}
