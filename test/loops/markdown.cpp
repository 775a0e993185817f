// The tools' results as a notebook shows them.
#include "tools/show/markdown.hpp"

#include "loops/student.hpp"

using namespace test;
namespace loops = flag::tools::loops;

Test(markdown, typesets_invariants_updates_and_partitions) {
  device_or_skip("cpu");
  const loops::Selection chol{&flag::operation("chol")};
  const Words formulas{R"($A_{BR}\,=\,\widehat{A}_{BR}\,-\,L_{BL}\,L_{BL}^{T}$)",
                       R"(> $A_{21}\,:=\,A_{21}\,L_{11}^{-T}$)"};
  const std::string derived = as_markdown(loops::derive(chol, flag::Type::float64));
  expect_parts(derived, formulas);
  expect_parts(derived, {"chol has 3 invariants", "**var3**, forward through n"});
  const std::string shown = as_markdown(loops::show(chol, {.plans = {"var3"}}));
  expect_parts(shown, formulas);
  expect_parts(shown,
               {R"(\begin{array}{c|c}A_{TL} & A_{TR} \\ \hline A_{BL})", "**while** $", "\\lt ", "**endwhile**"});
}

Test(markdown, typesets_all_the_formulas_of_the_library) {
  device_or_skip("cpu");
  for (const char* name : {"lu", "lu_nopiv", "qr", "qr_piv", "chol_piv", "tridiag", "gemv", "her2k", "trsm"}) {
    const auto algorithms = loops::show({&flag::operation(name)});
    const std::string text = as_markdown(algorithms);
    // Only the algorithms' names are code.
    cr_expect_eq(std::ranges::count(text, '`'), 2 * std::ssize(algorithms), "%s", text.c_str());
  }
}

Test(markdown, a_failure_keeps_its_rows_and_users_text_stays_text) {
  loops::Verdict verdict{.name = "my_*loop*", .operation = "chol", .file = "a_$b*`.py", .invariant = "ATL = LTL"};
  verdict.message =
      "In[3]:4: the loop stops.\n"
      "  The error is:     ``` <b> $x$\n"
      "  It should hold:   L21\n"
      "  The code did:     A21 := 2 A21   (a_b.c:3)\n"
      "                    A21 := a21ᵀ\n"
      "  Invariant var1:   ATL = LTL\n"
      "1. <img> [a](b) www.example.org costs $5";
  const std::string text = as_markdown(loops::CheckReport{{verdict}});
  cr_expect_str_eq(text.c_str(),
                   "✗ **FAILED**: `my_*loop*`, a variant of `chol` in `` a_$b*`.py ``\n\n"
                   "`In[3]:4`: the loop stops.\n\n"
                   "````\nThe error is:     ``` <b> $x$\n````\n\n"
                   "It should hold: $L_{21}$\n\n"
                   "The code did: $A_{21}\\,:=\\,2\\,A_{21}$ `(a_b.c:3)`\n\n"
                   "$A_{21}\\,:=\\,a_{21}^{T}$\n\n"
                   "Invariant var1: $A_{TL}\\,=\\,L_{TL}$\n\n"
                   "`1`. `<img>` `[a](b)` `www.example.org` costs `$5`\n");

  loops::Algorithm algorithm;
  algorithm.invariant = "A = $\\href{x}{y}$,\n# B";
  expect_parts(as_markdown(std::span(&algorithm, 1)), {"Invariant: `A = $\\href{x}{y}$, # B`\n"});
}
