#include "support/support.hpp"

#include "tools/check/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

using namespace flag;
using namespace flag::tools::loops;

namespace {

void on_cpu() { set_default_device(test::device_or_skip("cpu")); }

void expect_updates(const char* name, const std::vector<std::string>& expected) {
  const auto& invariants = derivation_of(operation(name)).invariants;
  cr_assert_eq(invariants.size(), expected.size(), "%s", name);
  for (std::size_t k = 0; k < expected.size(); ++k) {
    const std::string found = fmt::to_string(fmt::join(invariants[k].update_texts(), "; "));
    cr_expect(invariants[k].name == fmt::format("var{}", k + 1) && found == expected[k], "%s %s: %s", name,
              invariants[k].name.c_str(), found.c_str());
  }
}

// Cholesky under another name, with another PME.
const Operation& like_chol(const char* name, void (*pme)(Quadrants)) {
  Operation definition = operation("chol");
  definition.name = name;
  definition.pmes = {{"n", pme}};
  definition.variants.clear();
  return register_operation(definition);
}

std::string fault_in_definition(const Operation& operation) {
  try {
    check_definition(operation);
  } catch (const tools::Failure& failure) {
    return failure.what();
  }
  return "";
}

void bordered_state(Quadrants A) { chol(A.TL); }

}  // namespace

TestSuite(derivation, .init = on_cpu);

Test(derivation, listed_invariants_are_the_derived_ones) {
  for (const Operation* each : operations()) {
    const auto& invariants = derivation_of(*each).invariants;
    for (const Variant& variant : each->variants) {
      const auto named = std::ranges::find(invariants, variant_number_in(variant.name), &Invariant::name);
      if (named == invariants.end()) continue;
      cr_expect(named->text == variant.invariant, "%s %s: %s", each->name.c_str(), variant.name.c_str(),
                named->text.c_str());
    }
  }
}

Test(derivation, gives_the_updates_of_libflame) {
  expect_updates("chol", {"A10 := A10 L00⁻ᴴ; A11 := A11 − A10 A10ᴴ; A11 := chol(A11)",
                          "A11 := A11 − A10 A10ᴴ; A11 := chol(A11); A21 := A21 − A20 A10ᴴ; A21 := A21 L11⁻ᴴ",
                          "A11 := chol(A11); A21 := A21 L11⁻ᴴ; A22 := A22 − A21 A21ᴴ"});
  expect_updates("trsm", {"B1 := B1 − L10 B0; B1 := L11⁻¹ B1", "B1 := L11⁻¹ B1; B2 := B2 − L21 B1", "B1 := L⁻¹ B1",
                          "B1 := L⁻¹ B1"});
  expect_updates("trmm",
                 {"B1 := L11 B1; B1 := B1 + L10 B0", "B2 := B2 + L21 B1; B1 := L11 B1", "B1 := L B1", "B1 := L B1"});
  const std::string above = "A01 := L00⁻¹ A01; ";
  const std::string before = "A10 := A10 U00⁻¹; ";
  const std::string middle = "A11 := A11 − A10 A01; A11 := lu_nopiv(A11)";
  const std::string beside = "; A12 := A12 − A10 A02; A12 := L11⁻¹ A12";
  const std::string below = "; A21 := A21 − A20 A01; A21 := A21 U11⁻¹";
  expect_updates("lu_nopiv",
                 {above + before + middle, before + middle + beside, above + middle + below, middle + beside + below,
                  "A11 := lu_nopiv(A11); A12 := L11⁻¹ A12; A21 := A21 U11⁻¹; A22 := A22 − A21 A12"});
  for (const char* name : {"gemm", "herk", "syrk"}) cr_expect_eq(derivation_of(operation(name)).invariants.size(), 6);
}

Test(derivation, keeps_the_conjugate_of_alpha) {
  const std::vector<std::string> updates = derivation_of(operation("her2k")).invariants.at(0).update_texts();
  cr_expect_eq(std::ranges::count(updates, "C10 := C10 + ᾱ B1 A0ᴴ"), 1, "%s",
               fmt::to_string(fmt::join(updates, "; ")).c_str());
}

Test(derivation, every_derived_loop_keeps_its_invariant) {
  for (const Operation* each : operations()) {
    if (!each->residual) continue;
    for (const Invariant& invariant : derivation_of(*each).invariants) {
      if (!invariant.has_loop()) continue;
      const Verdict verdict = check({each, loop_of(*each, invariant)}, {.type = Type::complex128});
      cr_expect(verdict.ok && verdict.invariant_name == invariant.name, "%s %s: %s", each->name.c_str(),
                invariant.name.c_str(), verdict.message.c_str());
    }
  }
}

Test(derivation, every_variant_passes_and_keeps_the_invariant_that_it_states) {
  for (const Operation* each : operations()) {
    const auto& known = derivation_of(*each).invariants;
    for (const Variant& variant : each->variants) {
      const Verdict verdict = check({each, variant});
      const bool executable = std::ranges::count(known, variant.invariant, &Invariant::text) > 0;
      const bool kept = !verdict.invariant.empty() && verdict.invariant == variant.invariant;
      cr_expect(verdict.ok && kept == executable, "%s %s: %s", each->name.c_str(), variant.name.c_str(),
                verdict.message.c_str());
    }
  }
}

Test(derivation, a_wrong_pme_is_told_from_one_outside_the_class) {
  const Operation& wrong = like_chol("wrong", [](Quadrants A) {
    chol(A.TL);
    trsm(right, 1, transpose(A.TL), A.BL);
    herk(-1, A.BL, 1, A.BR);
    chol(A.BR);
  });
  const std::string fault = fault_in_definition(wrong);
  cr_expect(test::contains(fault, "PME of wrong that cuts n is wrong: ") && test::contains(fault, "double complex"),
            "%s", fault.c_str());

  const Operation& with_workspace = like_chol("with_workspace", [](Quadrants A) {
    chol(A.TL);
    trsm(right, 1, adjoint(A.TL), A.BL);
    herk(-1, copy_of(A.BL), 1, A.BR);
    chol(A.BR);
  });
  cr_expect(fault_in_definition(with_workspace).empty() && derivation_of(with_workspace).invariants.empty());
  cr_expect(test::contains(derivation_of(with_workspace).obstacle, "outside the derivable class: its copy at"));
  cr_expect(test::contains(derivation_of(with_workspace).obstacle, "uses a workspace"));
}

Test(derivation, an_invariant_stated_as_code_is_held_to) {
  Operation definition = operation("chol");
  definition.name = "stated";
  definition.pmes.clear();
  definition.variants = {{"true", definition.variants[0].body, "ATL = LTL", Pme{"n", bordered_state}},
                         {"false", definition.variants[1].body, "ATL = LTL", Pme{"n", bordered_state}}};
  const Operation& stated = register_operation(definition);
  cr_expect(check({&stated, stated.variants[0]}).invariant == "ATL = LTL");
  const Verdict verdict = check({&stated, stated.variants[1]});
  cr_expect(!verdict.ok && verdict.iteration == 1 && verdict.block == "A21", "%s", verdict.message.c_str());
}

Test(derivation, a_right_loop_with_no_known_invariant_passes_on_its_result) {
  const auto all_at_the_end = +[](View A, Plan plan) {
    for (const auto blocks : sweep(diagonal(A), forward, plan.block())) {
      if (blocks[8].empty()) chol(A);
    }
  };
  const Verdict verdict = check({&operation("chol"), {"late", all_at_the_end}});
  cr_expect(verdict.ok && verdict.invariant.empty() && test::contains(verdict.message, "none of the known invariants"));
}

Test(derivation, a_fault_on_one_size_alone_is_found) {
  const auto fails_when_empty =
      +[](View A) { chol(A.block(0, 0, std::max<Dim>(A.length(), 1), std::max<Dim>(A.width(), 1))); };
  const auto skips_one_by_one = +[](View A) { A.length() == 1 || chol(A); };
  cr_expect(test::contains(check({&operation("chol"), {"empty", fails_when_empty}}).message, "n = 0"));
  cr_expect(test::contains(check({&operation("chol"), {"one", skips_one_by_one}}).message, "n = 1)"));
}
