// flag new, check, derive and compare, on compiled files.
#include "loops/student.hpp"

using namespace test;
using nlohmann::json;

Test(check, names_the_iteration_block_line_and_edit) {
  const Student student;
  const json sign = failure_of(replaced(student.chol_in_c(), "MINUS_ONE", "ONE"), "invariant",
                               {"Â22 − L20 L20ᵀ − L21 L21ᵀ", "A22 := A22 + A21 A21ᵀ", "flip the sign at loop.c:26"});
  cr_expect(sign["iteration"] == 1 && sign["block"] == "A22" && sign["source"] == "loop.c:26");
  failure_of(replaced(student.chol_in_c(), "FLAG_Chol(", "//"), "invariant",
             {"add the missing update A11 := chol(A11) before loop.c:25"});
  failure_of(replaced(student.chol_in_c(), "FLAG_ONE, A11, A21", "FLAG_ONE, A11, A12"), "misuse",
             {"sizes do not conform", "use A21 in place of A12"});
}

Test(check, a_real_loop_needs_its_type) {
  const Student student;
  const std::string code = replaced(replaced(student.chol_in_c(), "CONJ_", ""), "Herk", "Syrk");
  failure_of(code, "invariant", {"double complex", "--type d"});
  student.write("real.c", code);
  cr_expect(student.json({"check", "real.c", "--type", "d"})["invariant_name"] == "var3");
}

Test(check, catches_forbidden_writes) {
  const Student student;
  failure_of(replaced(student.chol_in_c(), "FLAG_Herk(FLAG_LOWER_TRIANGULAR, FLAG_NO_TRANSPOSE, FLAG_MINUS_ONE, A21,",
                      "FLAG_Gemm(FLAG_NO_TRANSPOSE, FLAG_CONJ_TRANSPOSE, FLAG_MINUS_ONE, A21, A21,"),
             "write", {"upper triangle of A", "use herk"});
  cr_expect(failure_of(student.in_c("trsm", "1", "FLAG_Scal(FLAG_TWO, L11);"), "write",
                       {"which is an input"})["block"] == "L11");
  failure_of(student.chol_in_c("*(double*)FLAG_Obj_buffer_at_view(A12) = 7;"), "write", {"A12", "upper triangle"});
}

Test(check, survives_what_the_code_does) {
  const Student student;
  failure_of(student.chol_in_c(right_looking + "continue;"), "progress", {"no progress in iteration 1"});
  failure_of(student.chol_in_c(right_looking + "break;"), "result", {"7 of n = 10 left", "Stop or break"});
  failure_of(student.chol_in_c("FLAG_Obj_free(&A11);"), "misuse", {"loop.c:24: ", "is a view"});
  const std::string crash = failure_of(student.chol_in_c("*(volatile int*)0 = 1;"), "crash",
                                       {"Segmentation fault", "iteration 1"})["message"];
  // The repartition takes three lines. GCC names its first, and Clang its last.
  cr_expect(crash.find("loop.c:20") != crash.npos || crash.find("loop.c:22") != crash.npos, "%s", crash.c_str());
  failure_of(student.chol_in_c("for (;;) {}"), "hang", {"after 1 s"}, {"--timeout", "1"});
  failure_of(student.chol_in_c("void exit(int); puts(\"{}\"); exit(0);"), "exit", {"exit(0)"});
  student.write("crash.c", student.chol_in_c("*(volatile int*)0 = 1;"));
  student.expect_failure({"compare", "crash.c"}, 1, {"does not run to its end"});
}

Test(check, bad_input_is_not_a_failed_check) {
  const Student student;
  student.write("typo.c", student.chol_in_c("FLAG_Chol(FLAG_LOWER, A11);"));
  student.expect_failure({"check", "typo.c"}, 2, {"typo.c:24:", "FLAG_LOWER", "does not compile"});
  student.write("plain.c", "int f(int x) { return x; }\n");
  student.expect_failure({"check", "plain.c"}, 2, {"FLAG_VARIANT", "--function"});
  student.expect_failure({"check", "plain.c", "--op", "chol", "--function", "f"}, 2, {"f must take chol's 1 operand"});
  student.expect_failure({"check", "plain.c", "--op", "chol", "--function", "g"}, 2, {"no file defines a function g"});
  student.expect_failure({"new", "chol", "--variant", "4"}, 2, {"no variant 4", "var3"});
  student.expect_failure({"trace", "plain.c", "--html", "plain.c"}, 2, {"would be overwritten"});
  cr_expect(student.json({"check", "absent.c"}, 2)["ok"] == false);
}

Test(check, takes_unmarked_files_that_call_each_other) {
  const Student student;
  student.write(
      "inner.c",
      unmarked(student.in_c(
          "chol", "unb_var3",
          "FLAG_Sqrt(A11); FLAG_Inv_scal(A11, A21); FLAG_Her(FLAG_LOWER_TRIANGULAR, FLAG_MINUS_ONE, A21, A22);")));
  const std::string outer = replaced(student.chol_in_c(), "FLAG_Chol(FLAG_LOWER_TRIANGULAR, A11);",
                                     "void my_chol_unb_var3(FLAG_Obj); my_chol_unb_var3(A11); puts(\"chatter\");");
  // As an editor on Windows saves it.
  student.write("my outer.c",
                "\xef\xbb\xbf" + replaced(unmarked(outer), "void my_chol_var3", "static void blocked") + "\r\n");
  for (const char* function : {"blocked", "my_chol_unb_var3"}) {
    cr_expect(student.json({"check", "my outer.c", "inner.c", "--op", "chol", "--function",
                            function})["invariant_name"] == "var3");
  }
  const json both =
      student.json({"check", "my outer.c", "inner.c", "--op", "chol", "--function", "blocked,my_chol_unb_var3"});
  cr_expect_eq(both["variants"].size(), 2);
  // With no name, the outermost loop is found, and its helper draws no warning.
  const Outcome found = student.flag({"check", "my outer.c", "inner.c", "--op", "chol", "--json"});
  cr_expect(found.status == 0 && json::parse(found.out)["variants"].size() == 1 && !contains(found.err, "inner.c"),
            "%s", found.err.c_str());
  expect_parts(student.output({"show", "my outer.c", "inner.c", "--op", "chol", "--function", "blocked"}),
               {"A11 := inner loop of"});
}

Test(check, grades_and_compares_files_that_share_a_name) {
  const Student student;
  student.write("a.c", student.chol_in_c());
  student.write("b.c", replaced(student.chol_in_c(), "MINUS_ONE", "ONE"));
  const json report = student.json({"check", "a.c", "b.c"}, 1);
  cr_expect(report["file"] == "b.c" && report["variants"][0]["ok"] == true && report["variants"][1]["ok"] == false);
  std::map<std::string, bool> passed;
  const json compared =
      student.json({"compare", "a.c", "b.c", "--n", "40", "--block", "16", "--rounds", "1", "--threads", "1"}, 1);
  for (const json& row : compared["rows"]) passed[row["name"]] = row["ok"];
  cr_expect(passed.at("my_chol_var3") && !passed.at("my_chol_var3_b") && passed.at("var3") && passed.at("libflame"));
}

Test(skeleton, compiles_cleanly_in_both_languages_and_sweeps_as_its_invariant_does) {
  const Student student;
  for (const std::string language : {"c", "cpp"}) {
    std::string code;
    Words names;
    for (const auto& [operation, variant] : {std::pair{"chol", "var1"},
                                             {"lu_nopiv", "unb_var4"},
                                             {"trsm", "var2"},
                                             {"trsm", "var4"},
                                             {"trmm", "var1"},
                                             {"gemm", "var6"},
                                             {"herk", "var3"},
                                             {"lu", "var5"},
                                             {"qr", "var1"},
                                             {"trinv", "var2"},
                                             {"ttmm", "var3"},
                                             {"spdinv", "var1"}}) {
      code += student.output({"new", operation, "--variant", variant, "--lang", language});
      names.emplace_back(std::strstr(variant, "var"));
    }
    student.write("all." + language, code);
    const Outcome outcome =
        student.flag({"check", "all." + language, "--json"}, {"CC=cc -Wall -Werror", "CXX=c++ -Wall -Werror"});
    cr_assert_eq(outcome.status, 1, "%s", outcome.err.c_str());
    const json variants = json::parse(outcome.out)["variants"];
    for (std::size_t k = 0; k < names.size(); ++k) {
      cr_expect(variants[k]["kind"] == "invariant" && variants[k]["invariant_name"] == names[k], "%s",
                variants[k].dump().c_str());
    }
  }
}

Test(derive, emitted_loops_keep_their_invariants) {
  const Student student;
  std::map<std::string, std::string> invariants;
  for (const std::string& target :
       Words{"chol", "trsm", "trmm", "lu_nopiv", "gemm", "herk", source("examples/sylvester.cpp")}) {
    const json report = student.json({"derive", target, "--emit", "loops"});
    int loops = 0;
    for (const json& variant : report["variants"]) {
      if (variant["updates"].is_null()) continue;
      invariants[Path(variant["file"].get<std::string>()).stem()] = variant["invariant"];
      ++loops;
    }
    if (report["operation"] == "sylvester") cr_expect(report["variants"].size() == 16 && loops == 14);
  }
  // One file is quicker to compile.
  cr_assert_eq(student.shell("cat loops/*_var*.cpp | awk '!/^#include/ || !seen[$0]++' > loops/all.cpp").status, 0);
  const json report = student.json({"check", "loops/all.cpp"});
  cr_assert_eq(report["variants"].size(), 3 + 4 + 4 + 5 + 6 + 6 + 14);
  for (const json& variant : report["variants"]) cr_expect(variant["invariant"] == invariants.at(variant["name"]));

  student.write("loops/chol_var1.cpp", "// my changes\n");
  student.expect_failure({"derive", "chol", "--emit", "loops"}, 2, {"chol_var1.cpp holds something else"});
}

Test(derive, says_that_a_pme_is_wrong) {
  const Student student;
  student.write("wrong.cpp", replaced(read_file(source("examples/sylvester.cpp")), "gemm(-1, C.TL", "gemm(1, C.TL"));
  student.expect_failure({"derive", "wrong.cpp"}, 1, {"the PME of sylvester that cuts m and n is wrong: "});
}

Test(derive, a_stated_invariant_finds_a_mistake) {
  const Student student;
  student.write("ldl.cpp", replaced(read_file(source("examples/ldl.cpp")), "gemm(-1, A20", "gemm(1, A20"));
  const json report = student.json({"check", "ldl.cpp"}, 1);
  cr_expect(report["name"] == "var2" && report["iteration"] == 2 && report["block"] == "A21", "%s",
            report.dump().c_str());
  expect_parts(report["mend"], {"flip the sign"});
}

Test(check, holds_a_qr_loop_to_its_invariant) {
  const Student student;
  const std::string code =
      student.in_c("qr", "1",
                   "FLAG_Obj AB1, AB2;\n"
                   "FLAG_Merge_2x1(A11, A21, &AB1);\n"
                   "FLAG_Merge_2x1(A12, A22, &AB2);\n"
                   "FLAG_QR_UT(AB1, T1);\n"
                   "FLAG_Apply_Q_UT(FLAG_LEFT, FLAG_CONJ_TRANSPOSE, FLAG_FORWARD, FLAG_COLUMNWISE, "
                   "AB1, T1, T1, AB2);\n");
  student.write("qr.c", code);
  cr_expect(student.json({"check", "qr.c"})["invariant_name"] == "var1");
  const json wrong = failure_of(replaced(code, "FLAG_CONJ_TRANSPOSE", "FLAG_NO_TRANSPOSE"), "invariant", {"apply_q("});
  cr_expect(wrong["iteration"] == 1 && wrong["block"] == "A12", "%s", wrong.dump().c_str());
}

Test(check, says_which_shape_a_secondary_output_gets) {
  failure_of(Student().in_c("qr", "1", "FLAG_Copy(A11, T1);"), "misuse",
             {"gets a T of one row", "flag new qr --variant var2"});
}

Test(skeleton, qr_has_each_variant_and_c_may_be_saved_as_cpp) {
  const Student student;
  student.write(
      "c.cpp",
      student.in_c(
          "qr", "3",
          "FLAG_Obj AB1, AB2;\n"
          "FLAG_Merge_2x1(A11, A21, &AB1);\n"
          "FLAG_Merge_2x1(A12, A22, &AB2);\n"
          "FLAG_QR_UT(AB1, W11);\n"
          "FLAG_Apply_Q_UT(FLAG_LEFT, FLAG_CONJ_TRANSPOSE, FLAG_FORWARD, FLAG_COLUMNWISE, AB1, W11, W11, AB2);\n"));
  student.write("own.cpp", replaced(student.output({"new", "qr", "--variant", "unb_var2"}), "// The update goes here.",
                                    "householder(A11, A21, W11); reflect(conjugate(W11), A21, A12, A22);"));
  const json variants = student.json({"check", "c.cpp", "own.cpp"})["variants"];
  cr_assert_eq(variants.size(), 2);
  for (const json& variant : variants) cr_expect(variant["invariant_name"] == "var1", "%s", variant.dump().c_str());
}

Test(check, a_loop_with_a_block_size_of_its_own_meets_larger_problems) {
  const Student student;
  const auto fixed = [](const std::string& code) {
    return replaced(code, "  FLAG_Part_2x2(", "  block_size = 32;\n  FLAG_Part_2x2(");
  };
  student.write("right.c", fixed(student.chol_in_c()));
  cr_expect(student.json({"check", "right.c"})["invariant_name"] == "var3");
  cr_expect(failure_of(fixed(replaced(student.chol_in_c(), "MINUS_ONE", "ONE")), "invariant", {"n = 50"})["block"] ==
            "A22");
}

Test(check, names_a_file_that_gives_no_variant_or_does_not_compile) {
  const Student student;
  student.write("right.c", student.chol_in_c());
  student.write("unmarked.c", "int nothing;\n");
  student.write("broken.c", "int\n");
  cr_expect(student.json({"check", "right.c", "unmarked.c"}, 1)["unchecked"] == json::array({"unmarked.c"}));
  expect_parts(student.json({"check", "right.c", "broken.c"}, 2)["message"], {"does not compile: broken.c"});
}
