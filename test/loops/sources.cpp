// The text of loops in Python, and the choice of a language.
#include "loops/student.hpp"
#include "tools/derive/derive.hpp"

using namespace test;
namespace loops = flag::tools::loops;

namespace {

void halves_by_helper(flag::Columns A) {
  for (const flag::View& half : {A.L, A.R}) flag::submit({.operation = &flag::operation("helper"), .operands = {half}});
}

// An operation of a user's, which zeroes a matrix by calling another.
const flag::Operation& users_operation() {
  flag::Operation definition{.name = "helper",
                             .summary = "sparse coding: none",
                             .parameters = {{'A', flag::Access::update, 'm', 'n'}},
                             .leaf = [](const flag::Call& call) { return flag::set(0, call.operands[0]), true; },
                             .pmes = {{"n", halves_by_helper}}};
  flag::register_operation(definition);
  definition.name = "mine";
  return flag::register_operation(definition);
}

std::string skeleton_or_refusal(const loops::Selection& selection, const std::string& language) {
  try {
    return loops::skeleton(selection, "1", language).source;
  } catch (const std::invalid_argument& error) {
    return std::string("refused: ") + error.what();
  }
}

}  // namespace

Test(python, skeletons_and_derived_loops_have_the_python_names) {
  const Student student;
  expect_parts(student.output({"new", "chol", "--variant", "3", "--lang", "py"}),
               {"import flamegpu as fg\n\n\n"
                "@fg.variant(\"chol\")\n"
                "def my_chol_var3(A, nb):\n"
                "    for (A00, A01, A02,\n"
                "         A10, A11, A12,\n"
                "         A20, A21, A22) in fg.sweep(fg.diagonal(A), fg.forward, nb):\n"
                "        pass  # The update goes here.\n"});
  expect_parts(student.output({"new", "gemm", "--variant", "unb_var2", "--lang", "python"}),
               {"(alpha, A, B, C):", "fg.backward, 1):", "        C0, C1, C2 = C_blocks\n"});
  expect_parts(student.output({"new", "qr", "--variant", "2", "--lang", "python"}),
               {"W = fg.Matrix(", "fg.diagonal(W)", "    fg.accumulate_t(A, taus, T)\n"});
  student.output({"derive", "chol", "--type", "d", "--emit", "loops", "--lang", "python"});
  expect_parts(read_file(student / "loops/chol_var3.py"),
               {"def chol_var3(A, plan):", "fg.forward, plan.block):", "fg.chol(fg.lower(A11), plan=plan.inner)",
                "fg.trsm(fg.right, 1, fg.adjoint(fg.lower(A11)), A21)  # A21 := A21 L11⁻ᴴ\n"});
  student.output({"derive", "qr_gs", "--type", "d", "--emit", "loops", "--lang", "python"});
  expect_parts(read_file(student / "loops/qr_gs_var1.py"), {" fg.set(0, R10)"});
  student.expect_failure({"derive", "chol", "--emit", "loops", "--lang", "c"}, 2, {"C++ or Python"});
  student.expect_failure({"derive", "chol", "--lang", "python"}, 2, {"needs --emit"});
  student.expect_failure({"new", "chol", "--variant", "3", "--lang", "go"}, 2, {"c, cpp, python or matlab"});
}

Test(python, a_loop_follows_the_definition_of_a_users_operation) {
  const Student student;
  const flag::Operation* mine = &users_operation();
  std::filesystem::create_directory(student / "a\"b");
  for (const char* file : {"a\"b/mine.py", "my-op.py", "lambda.py", "mine.cpp"}) student.write(file, "");
  const loops::Selection in_file{mine, student / "a\"b/mine.py"};

  loops::Derived derived{loops::derivation_of(*mine), in_file};
  emit(derived, student / "loops");
  expect_parts(read_file(derived.invariants.at(0).file),
               {"coding : none", "parent / \"../a\\x22b\"))\nimport mine as _definition",
                "helper = fg.operation(\"helper\")\nmine = fg.operation(\"mine\")\n", " helper(A1)"});
  emit(derived, student / "a\"b");
  expect_parts(read_file(student / "a\"b/mine_var1.py"), {"was.\nimport flamegpu as fg\n\nimport mine as _definition"});

  expect_parts(skeleton_or_refusal({mine, "In[3]"}, ""), {"import flamegpu as fg\n\nmine = fg.operation("});
  for (const char* language : {"c", "cpp"})
    expect_parts(skeleton_or_refusal(in_file, language), {"refused", "--lang python"});
  expect_parts(skeleton_or_refusal({mine, student / "mine.cpp"}, "python"), {"refused", "--lang cpp"});
  for (const char* file : {"my-op.py", "lambda.py"}) {
    expect_parts(skeleton_or_refusal({mine, student / file}, ""), {"refused: Python cannot import", file});
  }
}
