// flag grade.
#include "loops/student.hpp"

using namespace test;
using nlohmann::json;

namespace {

class Teacher : public Student {
 public:
  Teacher() { std::filesystem::create_directory(*this / "in"); }

  void receive(const std::string& name, const std::string& code) const {
    std::filesystem::create_directories((*this / "in" / name).parent_path());
    write("in/" + name, code);
  }

  // Each submission's kind of failure, or "ok".
  void expect_grades(const std::map<std::string, std::string>& expected, Words options = {"--variant", "3"}) const {
    options.insert(options.begin(), {"grade", "in", "--op", "chol"});
    const bool all_pass = std::ranges::all_of(expected, [](const auto& each) { return each.second == "ok"; });
    const nlohmann::json report = json(options, all_pass ? 0 : 1);
    cr_expect_eq(report["submissions"].size(), expected.size(), "%s", report.dump().c_str());
    for (const nlohmann::json& each : report["submissions"])
      cr_expect(each.value("kind", "ok") == expected.at(each["submission"]) && each["ok"] == !each.contains("kind"),
                "%s", each.dump().c_str());
  }

  const std::string right = unmarked(chol_in_c());
  const std::string unblocked = unmarked(
      in_c("chol", "unb_var3",
           "FLAG_Sqrt(A11); FLAG_Inv_scal(A11, A21); FLAG_Her(FLAG_LOWER_TRIANGULAR, FLAG_MINUS_ONE, A21, A22);"));
  const std::string calls_unblocked = replaced(right, "FLAG_Chol(FLAG_LOWER_TRIANGULAR, A11);",
                                               "void my_chol_unb_var3(FLAG_Obj); my_chol_unb_var3(A11);");
};

}  // namespace

Test(grade, passes_only_the_loop_that_was_set) {
  const Teacher teacher;
  const std::string &right = teacher.right, whole = "FLAG_Chol(FLAG_LOWER_TRIANGULAR, A);";
  const std::string step = "FLAG_Obj_length(ABR) < block_size ? FLAG_Obj_length(ABR) : block_size";
  const std::string left_looking =
      "FLAG_Herk(FLAG_LOWER_TRIANGULAR, FLAG_NO_TRANSPOSE, FLAG_MINUS_ONE, A10, FLAG_ONE, A11);\n"
      "FLAG_Gemm(FLAG_NO_TRANSPOSE, FLAG_TRANSPOSE, FLAG_MINUS_ONE, A20, A10, FLAG_ONE, A21);\n" +
      right_looking.substr(0, right_looking.find("FLAG_Herk"));
  teacher.receive("right.c", right);
  teacher.receive("marked.cpp", replaced(teacher.chol_in_c(), "FLAG_CONJ_TRANSPOSE", "FLAG_TRANSPOSE"));
  teacher.receive("both.c", teacher.unblocked + teacher.calls_unblocked + "int main(void) { return 0; }\n");
  teacher.receive("variant.c", teacher.chol_in_c(left_looking));
  teacher.receive("ones.c", replaced(right, step, "1"));
  teacher.receive("one_block.c", replaced(right, step, "FLAG_Obj_length(ABR)"));
  teacher.receive("threes.c", replaced(right, "  while (", "  block_size = 3;\n  while ("));
  teacher.receive(
      "rest.c",
      replaced(
          right, "    FLAG_Dim b = ",
          "if (FLAG_Obj_length(ATL) > block_size) { FLAG_Chol(FLAG_LOWER_TRIANGULAR, ABR); break; }\nFLAG_Dim b = "));
  teacher.receive("library.c", replaced(right, "  while (", whole + " while (0 && "));
  teacher.receive("copies.c", replaced(right, "  while (",
                                       "FLAG_Obj W; FLAG_Obj_create_copy_of(FLAG_NO_TRANSPOSE, A, &W); "
                                       "FLAG_Chol(FLAG_LOWER_TRIANGULAR, W); FLAG_Obj_free(&W); while ("));
  teacher.receive("borrows.c",
                  "#include \"right.c\"\nFLAG_VARIANT(chol, my_chol_var3);\nvoid f(FLAG_Obj A, int nb) {}\n");
  teacher.receive("unblocked.c", replaced(teacher.unblocked, "void my_chol_unb", "void own"));
  teacher.expect_grades({{"right.c", "ok"},
                         {"marked.cpp", "ok"},
                         {"both.c", "ok"},
                         {"variant.c", "variant"},
                         {"ones.c", "block_size"},
                         {"one_block.c", "block_size"},
                         {"threes.c", "block_size"},
                         {"rest.c", "block_size"},
                         {"library.c", "no_loop"},
                         {"copies.c", "no_loop"},
                         {"borrows.c", "no_loop"},
                         {"unblocked.c", "form"}});
}

Test(grade, cannot_be_given_another_operation_of_the_same_name) {
  const Teacher teacher;
  teacher.receive("own.cpp",
                  "#include <flamegpu/flag.hpp>\n"
                  "flag::Operation lenient() { flag::Operation chol = flag::operation(\"chol\"); chol.residual = "
                  "[](auto&, auto&) { return 0.0; }; return chol; }\n"
                  "FLAG_OPERATION(lenient);\n" +
                      teacher.chol_in_c(""));
  teacher.expect_grades({{"own.cpp", "definition"}});
}

Test(grade, one_bad_file_affects_no_other) {
  const Teacher teacher;
  const auto with = [&](const std::string& code) { return replaced(teacher.right, "  while (", code + " while ("); };
  teacher.receive("a.c", "int\n");
  teacher.receive("b.c", with("*(volatile int*)0 = 1;"));
  teacher.receive("c.c", with("int puts(const char*); for (;;) puts(\"ok\");"));
  teacher.receive("d.c", with("void exit(int); exit(0);"));
  teacher.receive("e.c", "");
  teacher.receive("f/notes.txt", "");
  teacher.receive("g.c", std::string("\xff\xfei\0", 4));
  teacher.receive("z.c", teacher.right);
  teacher.receive(".hidden.c", "");
  teacher.expect_grades({{"a.c", "input"},
                         {"b.c", "crash"},
                         {"c.c", "hang"},
                         {"d.c", "exit"},
                         {"e.c", "input"},
                         {"f", "input"},
                         {"g.c", "input"},
                         {"z.c", "ok"}},
                        {"--variant", "3", "--timeout", "1"});
}

Test(grade, finds_helpers_in_a_students_folder_or_beside_the_files) {
  const Teacher teacher;
  teacher.receive("ada/blocked.c", teacher.calls_unblocked);
  teacher.receive("ada/src/unblocked.c", teacher.unblocked);
  teacher.receive("ada/scratch.c", "does not compile");
  teacher.expect_grades({{"ada", "ok"}}, {"--variant", "unb_var3"});
  teacher.expect_grades({{"ada", "ok"}}, {"--function", "my_chol_var3"});
  teacher.receive("bo.c", teacher.calls_unblocked);
  teacher.expect_grades({{"ada", "ok"}, {"bo.c", "input"}});
  teacher.write("given.c", teacher.unblocked);
  teacher.expect_grades({{"ada", "ok"}, {"bo.c", "ok"}},
                        {"given.c", "--variant", "3", "--function", "other,my_chol_var3"});
  teacher.receive("shared.c", teacher.unblocked);
  teacher.expect_grades({{"ada", "ok"}, {"bo.c", "ok"}});
  expect_parts(teacher.output({"grade", "in", "--op", "chol", "--variant", "3"}),
               {"shared.c is a helper", "2 of 2 submissions passed"});
  teacher.expect_failure({"grade", "in", "--op", "chol", "--variant", "9"}, 2, {"no variant 9"});
  teacher.expect_failure({"grade", "absent", "--op", "chol"}, 2, {"cannot read the folder"});
  teacher.expect_failure({"grade", "in", "--op", "chol", "--csv", "in/bo.c"}, 2, {"would be overwritten"});
}

Test(grade, keeps_matlab_submissions_apart) {
  const Teacher teacher;
  teacher.require_program("octave-cli");
  const std::string right = teacher.in_matlab(
      {"chol", "--variant", "3"}, "A11 = Chol_unb(A11); A21 = A21 / tril(A11)'; A22 = A22 - tril(A21 * A21');");
  teacher.receive("Chol_unb.m", "function A = Chol_unb(A)\nA = chol(A, 'lower');\n");
  teacher.receive("ada lovelace.m", right);
  teacher.receive("bo.m", right);
  teacher.receive("borrows.m", "function A = borrows(A, nb)\nA = bo(A, nb);\n");
  teacher.receive("tril.m", "function A = tril(A)\nA = 0;\n");
  teacher.receive("typo.m", replaced(right, "A21 *", "A21 * *"));
  teacher.expect_grades({{"ada lovelace.m", "ok"}, {"bo.m", "ok"}, {"borrows.m", "misuse"}, {"typo.m", "input"}});
}

Test(grade, holds_a_loop_to_the_arguments_of_the_exercise) {
  const Teacher teacher;
  teacher.require_program("octave-cli");
  const std::string right = teacher.in_matlab({"gemv", "--variant", "unb_var5"}, "y = y + alpha * chi1 * a1;");
  teacher.receive("a.m", right);
  teacher.receive("b.m", replaced(right, "( alpha, A, x, y )", "( A, x, y )\nalpha = 1;"));
  teacher.receive("c.m", replaced(right, "x, y )", "x )\ny = zeros(rows(A), 1);"));
  const json grades = teacher.json({"grade", "in", "--op", "gemv", "--alpha"}, 1)["submissions"];
  cr_expect(grades[0]["ok"] == true && grades[1]["kind"] == "form" && grades[2]["kind"] == "form", "%s",
            grades.dump().c_str());
}

Test(grade, writes_names_as_text_and_withholds_hints) {
  const Teacher teacher;
  const std::string name = "=1+1,\"<b>\x1b[2J\nx.c";
  teacher.receive(name, replaced(teacher.right, "MINUS_ONE", "ONE"));
  teacher.receive("right.c", teacher.right);
  teacher.receive("essay.pdf", "");
  const Words grade{"grade", "in",         "--op",     "chol", "--variant",   "3",
                    "--csv", "grades.csv", "--points", "10",   "--gradescope"};
  const Outcome outcome = teacher.flag(grade);
  cr_expect(outcome.status == 1 && !contains(outcome.out, "\x1b") && !contains(outcome.out, "\nx.c"), "%s",
            outcome.out.c_str());
  expect_parts(outcome.out, {"flip the sign", "essay.pdf is no source file", "1 of 2"});
  expect_parts(read_file(teacher / "grades.csv"),
               {"submission,ok,", "\n\"'=1+1,\"\"<b>", "\nright.c,true,my_chol_var3,var3,,"});
  const json results = json::parse(read_file(teacher / "results.json"));
  cr_expect(results["score"] == 5 && results["test_name_format"] == "text" && results["test_output_format"] == "text");
  cr_expect(results["tests"][0]["name"] == name && results["tests"][0]["score"] == 0 &&
            results["tests"][1]["status"] == "passed");

  const json plain = teacher.json({"grade", "in", "--op", "chol", "--variant", "3", "--no-hints"}, 1)["submissions"][0];
  cr_expect(plain["block"] == "A22" && plain["mend"].is_null() && !contains(plain["message"].dump(), "flip"), "%s",
            plain.dump().c_str());
}
