// What flag check says about the mistakes that students make, and about the files and cases that it is given.
#include "loops/student.hpp"

#include <boost/algorithm/string/erase.hpp>

using namespace test;
using nlohmann::json;

Test(messages, name_the_start_the_guard_and_the_recursion) {
  const std::string right = Student().chol_in_c();
  const json start = failure_of(replaced(right, "0, 0, FLAG_TL", "1, 1, FLAG_TL"), "invariant",
                                {"does not hold before the first iteration", "ATL is 1 x 1", "initial partitioning"});
  cr_expect(start["iteration"].is_null() && start["block"] == "ATL");
  failure_of(replaced(right, "  while (", "  FLAG_Scalr(FLAG_LOWER_TRIANGULAR, FLAG_TWO, A);\n  while ("), "invariant",
             {"before the first iteration", "leave ABR as it is", "Before the loop"});
  failure_of(replaced(right, "(ABR) > 0", "(ABR) >= 0"), "misuse", {"guard is still true", "after iteration 4"});
  failure_of(replaced(right, "(ABR) > 0", "(ABR) > 1"), "result", {"Check its guard"});
  failure_of(replaced(right, "FLAG_Chol(FLAG_LOWER_TRIANGULAR, A11)", "my_chol_var3(A11, block_size)"), "crash",
             {"endless recursion"});
}

Test(messages, name_a_read_of_the_triangle_that_is_not_stored) {
  const std::string right =
      Student().in_c("symm", "1",
                     "FLAG_Gemm(FLAG_TRANSPOSE, FLAG_NO_TRANSPOSE, FLAG_ONE, A10, B1, FLAG_ONE, C0);\n"
                     "FLAG_Gemm(FLAG_NO_TRANSPOSE, FLAG_NO_TRANSPOSE, FLAG_ONE, A10, B0, FLAG_ONE, C1);\n"
                     "FLAG_Symm(FLAG_LEFT, FLAG_LOWER_TRIANGULAR, FLAG_ONE, A11, B1, FLAG_ONE, C1);\n");
  const std::string reads = "reads the upper triangle of A, which is not stored";
  failure_of(replaced(right, "FLAG_TRANSPOSE, FLAG_NO_TRANSPOSE, FLAG_ONE, A10",
                      "FLAG_NO_TRANSPOSE, FLAG_NO_TRANSPOSE, FLAG_ONE, A01"),
             "invariant", {reads});
  failure_of(replaced(right, "Symm(FLAG_LEFT, FLAG_LOWER_TRIANGULAR", "Gemm(FLAG_NO_TRANSPOSE, FLAG_NO_TRANSPOSE"),
             "invariant", {reads});
  const json sign = failure_of(replaced(right, "FLAG_ONE, A11", "FLAG_MINUS_ONE, A11"), "invariant", {"flip the sign"});
  // This loop takes no alpha.
  cr_expect(!contains(sign["message"].dump(), "not stored") && !contains(sign["message"].dump(), "α"), "%s",
            sign.dump().c_str());
}

Test(messages, of_the_compiler_cite_only_the_users_file) {
  const Student student;
  const std::string right = unmarked(student.chol_in_c());
  for (const std::string file : {"loop.c", "loop.cpp"}) {
    for (const auto& [code, part] : {std::pair(replaced(right, "FLAG_MINUS_ONE", "-1.0"), "FLA_MINUS_ONE for -1"),
                                     {replaced(right, "FLAG_ONE, A22", "A22"), "argument"},
                                     {right.substr(0, right.rfind('}')), "error"}}) {
      student.write(file, code);
      const Outcome outcome = student.flag({"check", file, "--op", "chol", "--function", "my_chol_var3"});
      cr_expect(outcome.status == 2 && contains(outcome.err, part) && contains(outcome.err, file + ":"), "%s",
                outcome.err.c_str());
      // The checkout's name may start as a scratch folder's does.
      const std::string message = boost::erase_all_copy(outcome.err, source("flamegpu").string());
      for (const char* generated : {"call_macros.h", "<command-line>", "/flag-", "flag_announce"})
        cr_expect(!contains(message, generated), "%s", outcome.err.c_str());
    }
  }
  student.write("lacks.c", replaced(right, "FLAG_Chol(FLAG_LOWER_TRIANGULAR, A11)", "void absent(void); absent()"));
  const Outcome outcome = student.flag({"check", "lacks.c", "--op", "chol"});
  cr_expect(contains(outcome.err, "absent") && !contains(outcome.err, "/flag-"), "%s", outcome.err.c_str());
}

Test(check, follows_a_loop_that_writes_through_pointers) {
  const Student student;
  const std::string right =
      "#include <math.h>\n#define AT(X, i, j) ((double*)FLAG_Obj_buffer_at_view(X))[(i) + (j) * "
      "FLAG_Obj_col_stride(X)]\n" +
      student.in_c("chol", "unb_var3",
                   "AT(A11, 0, 0) = sqrt(AT(A11, 0, 0));\n"
                   "for (int i = 0; i < FLAG_Obj_length(A21); ++i) AT(A21, i, 0) /= AT(A11, 0, 0);\n"
                   "for (int i = 0; i < FLAG_Obj_length(A21); ++i)\n"
                   "  for (int j = 0; j <= i; ++j) AT(A22, i, j) -= AT(A21, i, 0) * AT(A21, j, 0);\n");
  student.write("right.c", right);
  cr_expect(student.json({"check", "right.c", "--type", "d"})["invariant_name"] == "var3");
  const json wrong = failure_of(replaced(right, "-= AT", "+= AT"), "invariant",
                                {"with no call of FLAG", "A22 := A22 + a21 a21ᵀ", "A22(1, 1) is "}, {"--type", "d"});
  cr_expect(wrong["block"] == "A22" && wrong["iteration"] == 1);
}

Test(check, passes_alpha_to_a_c_function_that_takes_it_first) {
  const Student student;
  const std::string right = replaced(student.in_c("axpy", "unb_var1", "FLAG_Axpy(alpha, x1, y1);"), "(FLAG_Obj x",
                                     "(FLAG_Obj alpha, FLAG_Obj x");
  student.write("right.c", unmarked(right));
  cr_expect(student.json({"check", "right.c", "--op", "axpy"})["invariant_name"] == "var1");
  failure_of(replaced(right, "Axpy(alpha", "Axpy(FLAG_ONE"), "invariant", {"pass alpha on"});
  const std::string solve = student.in_c(
      "trsm", "3",
      "FLAG_Trsm(FLAG_LEFT, FLAG_LOWER_TRIANGULAR, FLAG_NO_TRANSPOSE, FLAG_NONUNIT_DIAG, FLAG_ONE, L, B1);");
  failure_of(replaced(solve, "(FLAG_Obj L", "(FLAG_Obj alpha, FLAG_Obj L"), "result", {"alpha = 0.5", "pass alpha on"});
}

Test(check, takes_the_case_that_a_loop_is_written_for) {
  const Student student;
  const std::string code = replaced(
      student.output({"new", "chol", "--variant", "3", "--lang", "c", "--upper"}), c_gap,
      "FLAG_Chol(FLAG_UPPER_TRIANGULAR, A11);\n"
      "FLAG_Trsm(FLAG_LEFT, FLAG_UPPER_TRIANGULAR, FLAG_CONJ_TRANSPOSE, FLAG_NONUNIT_DIAG, FLAG_ONE, A11, A12);\n"
      "FLAG_Herk(FLAG_UPPER_TRIANGULAR, FLAG_CONJ_TRANSPOSE, FLAG_MINUS_ONE, A12, FLAG_ONE, A22);\n");
  student.write("upper.c", code);
  cr_expect(student.json({"check", "upper.c", "--upper"})["invariant_name"] == "var3");
  failure_of(code, "write", {"check it with --upper"});
  expect_parts(student.output({"show", "upper.c", "--upper"}), {"A12 := U11⁻ᵀ A12"});
  student.output({"trace", "upper.c", "--upper", "--n", "12", "--html", "upper.html"});
  cr_expect(student.output({"derive", "--trans", "trsm", "--side", "right", "--unit"}) ==
            student.output({"derive", "trsm", "--trans", "t", "--side", "right", "--unit"}));
  student.expect_failure({"derive", "trsm", "--side", "up"}, 2, {"left or right"});
  student.expect_failure({"derive", "trsm", "--trans", "x"}, 2, {"n, t and c"});
}

Test(check, takes_a_loop_for_square_matrices_only_if_it_is_told) {
  const Student student;
  const std::string code = replaced(student.in_c("ger", "unb_var1", "FLAG_Ger(FLAG_ONE, x1, y, A1);"),
                                    "FLAG_Obj_length(xB) > 0", "FLAG_Obj_length(xT) < FLAG_Obj_length(y)");
  failure_of(code, "misuse", {"check it with --square"}, {"--type", "d"});
  student.write("square.c", code);
  cr_expect(student.json({"check", "square.c", "--square", "--type", "d"})["invariant_name"] == "var1");
}

Test(check, takes_no_helper_and_no_main_program_for_a_loop) {
  const Student student;
  student.write("loop.c", replaced(student.chol_in_c(), "FLAG_Chol(FLAG_LOWER_TRIANGULAR, A11)",
                                   "void root(FLAG_Obj); root(A11)"));
  const std::string header = "#include <flamegpu/FLAG.h>\n";
  student.write("helpers.c",
                header +
                    "void root(FLAG_Obj A) { FLAG_Chol(FLAG_LOWER_TRIANGULAR, A); }\nvoid unused(FLAG_Obj A) {}\n"
                    "#ifdef DEBUG\nvoid print(FLAG_Obj A) {}\n#endif\n");
  student.write("main.c", header +
                              "void my_chol_var3(FLAG_Obj, int);\nvoid run(FLAG_Obj A) { my_chol_var3(A, 2); }\nint "
                              "main(void) { return 0; }\n");
  cr_expect_eq(student.json({"check", "loop.c", "helpers.c", "main.c"})["variants"].size(), 1);
}

Test(check, is_not_ok_beside_an_operation_unless_the_students_file_is) {
  const Student student;
  const std::string sylvester = source("examples/sylvester.cpp");
  student.write("idle.c", "#include <FLAME.h>\nint Sylv(FLA_Obj A, FLA_Obj B, FLA_Obj C) { return 0; }\n");
  student.write("unfit.c", "#include <FLAME.h>\nint Sylv(FLA_Obj A) { return 0; }\n");
  const json report = student.json({"check", sylvester, "idle.c", "unfit.c"}, 1);
  cr_expect(report["file"] == "idle.c" && report["kind"] == "result" && report["unchecked"] == json::array({"unfit.c"}),
            "%s", report.dump().c_str());
}
