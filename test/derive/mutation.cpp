// Each of the library's variants with one mistake in it. The mistakes are made in its calls as it runs.
#include "support/support.hpp"

#include "tools/check/trial.hpp"

#include <fmt/format.h>

using namespace flag;
using namespace flag::tools::loops;

namespace {

struct Mutant {
  Edit edit;
  std::vector<std::string> blocks;  // those that the changed statements write
};

std::vector<Mutant> mutants_of(const Iteration& iteration) {
  using Kind = Edit::Kind;
  std::vector<Mutant> mutants;
  const auto block = [&](const Call& call) { return Notation(iteration.blocks).name(output_of(call)); };
  for (auto step = iteration.steps.begin(); step != iteration.steps.end(); ++step) {
    const Call& call = step->call;
    const auto change = [&](const std::string& words, const std::function<void(Call&)>& how) {
      mutants.push_back(
          {{Kind::change, call, {}, [how](Call& c, const Partitioning&) { how(c); }, words}, {block(call)}});
    };
    if (call.operation->scalars != Scalars::none) {
      change("sign", [](Call& c) { c.alpha = -(c.alpha.is_view() ? value_of(c.alpha.view()) : c.alpha.value()); });
    }
    if (call.operation->scalars >= Scalars::alpha_beta) change("sign of beta", [](Call& c) { c.beta = -1; });
    for (std::size_t k = 0; k < operands_of(call).size(); ++k) {
      const auto flip = [&](const char* words, const std::function<View(const View&)>& how) {
        change(fmt::format("{} of operand {}", words, k), [k, how](Call& c) { c.operands[k] = how(c.operands[k]); });
      };
      flip("transposition", transpose);
      flip("adjoint", adjoint);
      flip("conjugation", [](const View& A) { return conjugate(A); });
      if (!call.operands[k].is(View::triangle)) continue;
      flip("triangle", [](const View& A) { return A.toggled(View::triangle); });
      flip("diagonal", [](const View& A) { return A.toggled(View::unit); });
    }
    mutants.push_back({{Kind::drop, call, {}, {}, "drop"}, {block(call)}});
    for (auto later = step + 1; later != iteration.steps.end(); ++later) {
      Mutant swap{{Kind::swap, call, later->call, {}, fmt::format("swap with {}", later->call.site.line)}, {}};
      for (auto moved = step; moved <= later; ++moved) swap.blocks.push_back(block(moved->call));
      mutants.push_back(swap);
    }
  }
  return mutants;
}

// Judged on another problem than the checker's, by the library's default plan and not by any invariant.
bool changes_the_result(const Loop& mutant) {
  const Sample right(*mutant.operation, Type::complex128, std::vector<Dim>{14, 9, 11});
  const Sample operands(right.call());
  Call call = operands.call();
  call.plan = Plan().with_default_block(4);
  submit(right.call());
  return watch(mutant.variant, call, mutant.edits).fault || Snapshot(call).differs(Snapshot(right.call()));
}

void mutate(const char* name, int least_harmful) {
  set_default_device(test::device_or_skip("cpu"));
  const Operation& target = operation(name);
  int harmful = 0;
  for (const Variant& variant : target.variants) {
    const Trial original({&target, variant}, {Type::float64, {10, 11, 12}, 3});
    for (const auto& [edit, blocks] : mutants_of(*typical_iteration(original.recording()))) {
      // A loop that lacks an update may be one short of two variants, and only its name can tell which was meant.
      const Loop mutant{&target, {edit.kind == Edit::Kind::drop ? variant.name : "mutant", variant.body}, true, {edit}};
      const Verdict verdict = check(mutant);
      const std::string what =
          fmt::format("{} {}, line {}, {}:\n{}", name, variant.name, edit.at.site.line, edit.words, verdict.message);
      if (!changes_the_result(mutant)) {
        cr_expect(verdict.ok, "%s", what.c_str());
        continue;
      }
      ++harmful;
      cr_expect(!verdict.ok && verdict.iteration > 0 && std::ranges::count(blocks, verdict.block) > 0, "%s",
                what.c_str());
      // A missing update can be proposed only where the updates are derived.
      const bool fixable = edit.kind != Edit::Kind::drop || derivation_of(target).obstacle.empty();
      cr_expect((!verdict.fix.empty() || !fixable) && !verdict.source.empty(), "no edit for %s", what.c_str());
    }
  }
  cr_log_info("%s: %d harmful mutants", name, harmful);
  cr_expect_geq(harmful, least_harmful);
}

}  // namespace

Test(mutation, chol) { mutate("chol", 100); }
Test(mutation, trsm) { mutate("trsm", 80); }
Test(mutation, trmm) { mutate("trmm", 80); }
Test(mutation, lu_nopiv) { mutate("lu_nopiv", 300); }
Test(mutation, gemm) { mutate("gemm", 100); }
Test(mutation, herk) { mutate("herk", 100); }
Test(mutation, ttmm) { mutate("ttmm", 100); }
Test(mutation, trinv) { mutate("trinv", 100); }
Test(mutation, syrk) { mutate("syrk", 100); }
