// The course's letters, and the worksheet.
#include <regex>

#include "loops/student.hpp"
#include "tools/show/latex.hpp"

using namespace test;
namespace loops = flag::tools::loops;

namespace {

using Rewritings = std::vector<std::pair<std::string, std::string>>;

// Rewrites formulas as for an unblocked loop through these dimensions.
void expect_unblocked(const char* name, flag::Type type, std::string_view dimensions, const Rewritings& rewritings) {
  const loops::Sample sample(flag::operation(name), type, std::array<flag::Dim, 1>{5});
  loops::Partitioning blocks{sample.call()};
  for (const char dimension : dimensions) blocks.cuts[dimension] = {0, 2, 3, 5};
  const loops::Lettering lettering(blocks, true);
  for (const auto& [general, wanted] : rewritings) {
    const std::string found = lettering(general);
    cr_expect(found == wanted, "%s: %s became %s", name, general.c_str(), found.c_str());
  }
}

// The row of a worksheet for one step, without LaTeX's thin spaces.
std::string row_for(const std::string& latex, const std::string& step) {
  const std::regex row("[\n}]" + step + " & (.*)");
  std::smatch found;
  cr_assert(std::regex_search(latex, found, row), "no step %s in: %s", step.c_str(), latex.c_str());
  return std::regex_replace(found.str(1), std::regex(R"(\\,)"), "");
}

}  // namespace

Test(notation, real_numbers_have_no_conjugates) {
  cr_expect(loops::in_real_terms("conj(A11) Bᴴ + ᾱ conj(C + conj(D)) L11⁻ᴴ") == "A11 Bᵀ + α (C + D) L11⁻ᵀ");
  cr_expect(loops::in_real_terms("a.c:3: conj( [Â \xff") == "a.c:3: conj( [Â \xff");
}

Test(notation, letters_tell_the_shapes_in_an_unblocked_loop) {
  device_or_skip("cpu");
  using flag::Type;
  expect_unblocked("chol", Type::float64, "n",
                   {{"A11 := chol(A11)", "α11 := √α11"},
                    {"A21 := A21 L11⁻ᴴ", "a21 := a21 / α11"},
                    {"L11 = chol(Â11 − L10 L10ᴴ)", "λ11 = √(α̂11 − l10ᵀ l10)"},
                    {"ABR = ÂBR − LBL LBLᴴ", "ABR = ÂBR − LBL LBLᵀ"}});
  expect_unblocked("chol", Type::complex128, "n", {{"A10 A10ᴴ", "a10ᵀ conj(a10)"}, {"conj(A10) A21ᴴ", "a10ᴴ a21ᴴ"}});
  expect_unblocked("lu_nopiv", Type::float64, "mn",
                   {{"U12 = L11⁻¹ (Â12 − L10 U02)", "u12ᵀ = a\u030212ᵀ − l10ᵀ U02"},
                    {"L\\U11 = lu_nopiv(Â11)", "υ11 = α̂11"},
                    {"[A11 A12; A21 A22]", "[α11 a12ᵀ; a21 A22]"}});
  expect_unblocked("trinv", Type::float64, "n",
                   {{"A11 := trinv(A11)", "α11 := 1 / α11"}, {"−A11⁻¹ A10", "−a10ᵀ / α11"}, {"A11⁻¹", "1 / α11"}});
  expect_unblocked("gemm", Type::float64, "k", {{"C + α A1 B1", "C + α a1 b1ᵀ"}});
  // The coefficient gives way to the element.
  expect_unblocked("symm", Type::float64, "m", {{"α A11 B1 + α A10ᵀ B1", "σ α11 b1ᵀ + σ a10 b1ᵀ"}});
  expect_unblocked("gemv", Type::float64, "m", {{"y1 := y1 + α A1 x", "ψ1 := ψ1 + α a1ᵀ x"}});
}

Test(notation, the_terminal_has_it_and_json_keeps_the_general_form) {
  const Student student;
  const nlohmann::json shown = student.json({"show", "lu_nopiv", "--plan", "unb_var5"});
  expect_parts(shown["text"], {"⎜ a10ᵀ │ α11 a12ᵀ ⎟", "─\n    a21 := a21 / α11\n    A22 := A22 − a21 a12ᵀ\n"});
  cr_expect(shown["algorithms"][0]["updates"].back() == "A22 := A22 − A21 A12");
  expect_parts(student.output({"show", "chol", "--plan", "var3", "--type", "z"}), {"A21 := A21 L11⁻ᴴ"});
  expect_parts(student.output({"derive", "chol", "--type", "d"}), {"LBL LBLᵀ", "A21 := A21 L11⁻ᵀ"});
  expect_parts(student.output({"show", "trsv", "--plan", "unb_var1", "--upper"}), {"ψ1 := ψ1 − u12ᵀ y2", "ψ1 / υ11"});
}

Test(worksheet, is_a_proof_with_alpha_in_no_step_if_the_loop_takes_none) {
  const Student student;
  student.write("symm.c",
                student.in_c("symm", "unb_var1",
                             "FLAG_Ger(FLAG_ONE, A10, B1, C0); FLAG_Axpy(A11, B1, C1);\n"
                             "FLAG_Gemm(FLAG_NO_TRANSPOSE, FLAG_NO_TRANSPOSE, FLAG_ONE, A10, B0, FLAG_ONE, C1);"));
  const std::string latex = student.output({"show", "symm.c", "--latex"});
  cr_expect(!std::regex_search(latex, std::regex(R"(\\sigma|\\alpha (?!_))")), "%s", latex.c_str());
  expect_parts(row_for(latex, "PME"), {R"(\widehat{C}_{T}+A_{TL}B_{T}+A_{BL}^{T}B_{B} \\ \hline )"});
  expect_parts(row_for(latex, "6"),
               {R"(\widehat{C}_{0}+A_{00}B_{0} \\ \hline \widehat{c}_{1}^{T} \\ \widehat{C}_{2})"});
  expect_parts(row_for(latex, "7"), {R"(\widehat{C}_{0}+A_{00}B_{0}+a_{10}b_{1}^{T} \\ )",
                                     R"(\widehat{c}_{1}^{T}+a_{10}^{T}B_{0}+\alpha _{11}b_{1}^{T} \\ \hline )"});
  expect_parts(row_for(latex, "8"), {"C_{0}:=C_{0}+a_{10}b_{1}^{T}"});

  const std::string with_alpha = student.output({"show", "gemm", "--plan", "var5", "--latex"});
  for (const char* step : {"Step", "PME", "2", "6", "7", "8", "1b"})
    expect_parts(row_for("\n" + with_alpha, step), {"\\alpha "});
}

Test(worksheet, defines_the_factors_and_writes_out_a_stated_invariant) {
  const Student student;
  expect_parts(row_for(student.output({"show", "chol", "--plan", "unb_var3", "--latex"}), "7"),
               {R"(L_{00} & \star  & \star  \\ l_{10}^{T} & \lambda _{11} & \star )",
                R"(\lambda _{11}=\sqrt{\widehat{\alpha }_{11}-l_{10}^{T}l_{10}})"});
  const std::string lu = student.output({"show", "lu", "--plan", "var5", "--latex"});
  expect_parts(row_for(lu, "7"), {R"(L_{20} & L_{21} & \widetilde{A}_{22}-L_{20}U_{02}-L_{21}U_{12})"});
  expect_parts(row_for(lu, "PME"), {"A_{BR}:=A_{BR}-A_{BL}A_{TR}"});
  expect_parts(row_for(student.output({"show", "trinv", "--plan", "var1", "--latex"}), "7"),
               {R"(L_{00} & 0 \\ L_{10} & L_{11}\end{array}\right)^{-1})"});
}

Test(worksheet, gives_away_no_later_step) {
  const Student student;
  // Each of these is first seen in the step of its number.
  const Words first_seen{"chol}(\\widehat{A})", "L_{BL}", "m(A)", "0\\,\\times", "A_{11}", "L_{20}", "L_{21}",
                         "A_{21}\\,:="};
  const loops::Selection chol{&flag::operation("chol")};
  for (flag::Dim steps = 0; steps <= loops::worksheet_steps; ++steps) {
    const std::string latex = as_latex(loops::show(chol, {.plans = {"var3"}, .steps = steps}));
    for (flag::Dim step = 0; const std::string& part : first_seen)
      cr_expect_eq(contains(latex, part), ++step <= steps, "%s in: %s", part.c_str(), latex.c_str());
  }
  const nlohmann::json blank = student.json({"show", "chol", "--plan", "var3", "--blank"});
  cr_expect(blank["algorithms"][0]["invariant"].is_null() && blank["algorithms"][0]["updates"].empty());
  cr_expect(blank["latex"] == student.output({"show", "chol", "--plan", "var3", "--steps", "0"}));
  student.expect_failure({"show", "chol", "--steps", "9"}, 2, {"between 0 and 8"});
  student.expect_failure({"show", "chol", "--steps", "2", "--blank"}, 2, {"--blank"});
}
