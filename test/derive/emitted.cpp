// The loops that are written as C++ compile, and keep their invariants.
#include <fstream>

#include "support/support.hpp"
#include "tools/derive/cases.hpp"
#include "tools/derive/derive.hpp"
#include "tools/load/program.hpp"

using namespace flag;
using namespace flag::tools::loops;

namespace {

struct Emitted {
  const Operation* operation;
  Invariant invariant;
};

// The usual case and the one with every option, or in the full run all.
std::vector<Case> cases_to_emit(const Operation& operation) {
  std::vector<Case> forms = cases_of(operation);
  if (!test::full() && forms.size() > 2) forms.erase(forms.begin() + 1, forms.end() - 1);
  return forms;
}

std::vector<Emitted> emit_all(const test::Scratch& folder) {
  std::vector<Emitted> all;
  for (const Operation* usual : operations()) {
    for (const Case& form : cases_to_emit(*usual)) {
      const Operation& each = in_case(*usual, form);
      Derived derived{derivation_of(each), {&each}};
      emit(derived, folder / std::to_string(all.size()));
      for (const Invariant& invariant : derived.invariants) {
        if (invariant.has_loop()) all.push_back({&each, invariant});
      }
    }
  }
  return all;
}

}  // namespace

Test(emitted, every_loop_compiles_and_keeps_its_invariant) {
  set_default_device(test::device_or_skip("cpu"));
  const test::Scratch folder;
  const std::vector<Emitted> all = emit_all(folder);
  // One unit compiles far faster than one for each loop.
  std::string source = "#include <flamegpu/flag.hpp>\n#pragma GCC diagnostic error \"-Wunused-variable\"\n";
  for (std::size_t k = 0; k < all.size(); ++k)
    source += fmt::format("namespace loop_{} {{\n#include \"{}\"\n}}\n", k, all[k].invariant.file);
  std::ofstream(folder / "all.cpp") << source;

  const std::vector<Loop> loops = Program({.files = {folder / "all.cpp"}}, Optimize::no).load().loops;
  cr_assert(loops.size() == all.size() && all.size() > 150, "%zu of %zu", loops.size(), all.size());
  for (std::size_t k = 0; k < all.size(); ++k) {
    const auto& [operation, invariant] = all[k];
    const Verdict verdict =
        check({operation, loops[k].variant}, {.type = Type::complex128, .given = {{"", {9, 8, 7}}}});
    cr_expect(verdict.ok && verdict.invariant == invariant.text, "%s %s %s: %s", operation->name.c_str(),
              options_for(case_of(*operation)).c_str(), invariant.name.c_str(), verdict.message.c_str());
  }
}

Test(emitted, a_case_has_no_needless_transposition) {
  set_default_device(test::device_or_skip("cpu"));
  const auto expect_calls = [](const char* name, const Case& form, std::size_t number,
                               const std::vector<std::string>& calls) {
    const test::Scratch folder;
    const Operation& each = in_case(operation(name), form);
    Derived derived{derivation_of(each), {&each}};
    emit(derived, folder / "loops");
    const std::string code = test::read_file(derived.invariants.at(number - 1).file);
    for (const std::string& call : calls) cr_expect(test::contains(code, " " + call + ";"), "%s", code.c_str());
  };
  expect_calls("chol", {.upper = true}, 3,
               {"chol(upper(A11), plan.inner())", "trsm(left, 1, adjoint(upper(A11)), A12)",
                "herk(-1, adjoint(A12), 1, upper(A22))"});
  expect_calls("hemm", {.side = right}, 1, {"hemm(right, alpha, A11, B1, 1, C1, plan.inner())"});
  expect_calls("gemmt", {.upper = true}, 1, {"gemmt(alpha, A1, B1, 1, upper(C11), plan.inner())"});
  expect_calls("trsv", {.upper = true, .unit = true}, 2, {"trsv(unit(upper(U11)), y1)", "gemv(-1, U01, y1, 1, y0)"});
  expect_calls("dot", {}, 1, {"dots(1, x1, y1, 1, r)"});
}
