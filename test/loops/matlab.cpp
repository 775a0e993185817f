// FLAME@lab loops, under GNU Octave.
#include "loops/student.hpp"

using namespace test;
using nlohmann::json;

namespace {

class MatlabStudent : public Student {
 public:
  MatlabStudent() {
    require_program("octave-cli");
    write("Chol_unb.m", in_matlab({"chol", "--variant", "unb_var3"},
                                  "alpha11 = sqrt(alpha11); a21 = a21 / alpha11; A22 = A22 - tril(a21 * a21');"));
  }

  nlohmann::json verdict(const std::string& code, int status, Words options = {}) const {
    write("loop.m", code);
    options.insert(options.begin(), {"check", "loop.m"});
    return json(options, status);
  }

  void expect_invariant(const std::string& name, const std::string& code, const Words& options = {}) const {
    const nlohmann::json report = verdict(code, 0, options);
    cr_expect(report["invariant_name"] == name, "%s", report.dump().c_str());
  }

  nlohmann::json expect_fault(const std::string& kind, const std::string& code, const Words& parts,
                              const Words& options = {}) const {
    const nlohmann::json report = verdict(code, 1, options);
    cr_expect(report["kind"] == kind, "%s", report.dump().c_str());
    expect_parts(report["message"], parts);
    return report;
  }

  const std::string blocked = in_matlab({"chol", "--variant", "3"},
                                        "A11 = Chol_unb(A11); A21 = A21 / tril(A11)'; A22 = A22 - tril(A21 * A21');");
};

}  // namespace

Test(matlab, a_blocked_loop_finds_its_helper_and_our_partitioning) {
  const MatlabStudent student;
  student.write("FLA_Part_2x2.m", "function varargout = FLA_Part_2x2(varargin)\nerror('the course''s own');\n");
  // As a course's file is saved on Windows, under a name that Octave has a function for.
  const std::string code =
      replaced(replaced(student.blocked, "FLAG_VARIANT", "caf\xe9"), "];\n\nend", "];\r\nreturn\r\nend");
  student.write("tril.m", "\xef\xbb\xbf" + code);
  const json report = student.json({"check", "tril.m", "FLA_Part_2x2.m", "--op", "chol"});
  cr_expect(report["invariant_name"] == "var3" && report["variants"].size() == 1, "%s", report.dump().c_str());
  expect_parts(report["message"], {"on 20 problems"});
  std::filesystem::remove(student / "tril.m");
  student.expect_invariant("var3", student.blocked, {"--type", "z"});
  student.expect_invariant("var3", replaced(student.blocked, "Chol_unb(A11)", "chol(A11, 'lower')"), {"--type", "d"});
  student.output({"trace", "loop.m", "--html", "loop.html"});
  expect_parts(read_file(student / "loop.html"), {"Iteration 2 of"});
  student.expect_failure({"compare", "loop.m"}, 2, {"not timed"});
}

Test(matlab, names_the_first_wrong_block_and_its_line) {
  const MatlabStudent student;
  const json sign = student.expect_fault("invariant", replaced(student.blocked, "A22 - tril", "A22 + tril"),
                                         {"Â22 − L20 L20ᵀ − L21 L21ᵀ", "A22 = A22 + tril(", "A22 := A22 + A21 A21ᵀ"});
  cr_expect(sign["iteration"] == 1 && sign["block"] == "A22" && sign["source"] == "loop.m:28");
  student.expect_fault("invariant", replaced(student.blocked, "tril(A11)'", "A11'"),
                       {"A21 is wrong", "reads the upper triangle"});
  student.expect_fault("write", replaced(student.blocked, "tril(A21 * A21')", "A21 * A21'"),
                       {"loop.m:28: ", "upper triangle"});
  student.expect_fault("result", replaced(student.blocked, "];\n\nend", "];\nA_out = 2 * tril(A_out);\nend"),
                       {"what the function returns"});
}

Test(matlab, survives_what_the_code_does) {
  const MatlabStudent student;
  const auto with = [&](const std::string& statement) {
    return replaced(student.blocked, "A11 = Chol_unb(A11)", statement);
  };
  student.expect_fault("misuse", with("A11 = absent(A11)"), {"loop.m:26: ", "'absent' undefined"});
  student.expect_fault("misuse", with("A12 = A12'"), {"do not fit together"});
  student.expect_fault("misuse", replaced(student.blocked, ") < size", ") <= size"), {"guard is still true"});
  student.expect_fault("misuse", replaced(student.blocked, "  'FLA_TL' );", "  'FLA_BR' );"), {"would never end"});
  student.expect_fault("progress", with("continue"), {"no progress in iteration 1"});
  student.expect_fault("crash", with("A11 = loop(A11, nb_alg)"), {"endless recursion"});
  student.expect_fault("exit", with("exit(3)"), {"exit(3)"});
  student.expect_fault("hang", with("while true, end"), {"after 1 s", "loop.m:21"}, {"--timeout", "1"});
  expect_parts(student.verdict(with("A11 = A11 +* 1"), 2)["message"], {"loop.m:26: syntax error"});
  expect_parts(student.verdict("A = 1;\n", 2, {"--op", "chol"})["message"], {"must be a function [A] = name(A)"});
}

Test(matlab, says_that_octave_is_missing) {
  const Student student;
  std::filesystem::create_directory(student / "in");
  student.write("in/loop.m", student.in_matlab({"chol", "--variant", "3"}, ""));
  for (const Words& arguments : {Words{"check", "in/loop.m"}, Words{"grade", "in", "--op", "chol"}}) {
    const Outcome outcome = student.flag(arguments, {"OCTAVE=/absent/octave"});
    cr_expect(outcome.status == 2 && contains(outcome.err, "GNU Octave"), "%s", outcome.err.c_str());
  }
}

Test(matlab, tells_several_operands_apart) {
  const MatlabStudent student;
  const Words real{"--type", "d"};
  // B and C have one shape, and here come in another order at the end of the iteration than at its start.
  std::string symm =
      student.in_matlab({"symm", "--variant", "unb_var1"},
                        "C0 = C0 + alpha * a10t' * b1t; c1t = c1t + alpha * (a10t * B0 + alpha11 * b1t);");
  const std::size_t first = symm.rfind("    [ BT,"), second = symm.rfind("    [ CT,", symm.find("  end\n")),
                    end = symm.find("  end\n");
  std::rotate(symm.data() + first, symm.data() + second, symm.data() + end);
  student.expect_invariant("var1", symm, real);
  student.expect_fault("misuse", replaced(symm, "alpha11 * b1t);", "alpha11 * b1t);b1t = [b1t, 0];"),
                       {"in iteration 1", "do not fit together"}, real);
  student.expect_fault("invariant", replaced(symm, "a10t' *", "a01 *"),
                       {"C0 is wrong", "reads the upper triangle of A"}, real);
  student.expect_invariant(
      "var2",
      student.in_matlab({"trsv", "--variant", "unb_var2", "--upper"}, "psi1 = psi1 / upsilon11; y0 = y0 - psi1 * u01;"),
      {"--upper", "--type", "d"});
}

Test(matlab, sees_an_output_that_is_not_partitioned) {
  const MatlabStudent student;
  const Words real{"--type", "d"};
  const std::string gemv = student.in_matlab({"gemv", "--variant", "unb_var5"}, "y = y + alpha * chi1 * a1;");
  student.expect_invariant("var5", gemv, real);
  cr_expect(student.expect_fault("invariant", replaced(gemv, "y + alpha", "y - alpha"), {"y = y - alpha"},
                                 real)["iteration"] == 1);
  student.expect_invariant(
      "var5",
      replaced(replaced(replaced(gemv, "y = y +", "z = z +"), "y_out = y", "y_out = z"), "  while", "z = y; while"),
      real);
  const std::string with_beta = replaced(gemv, "x, y )", "x, beta, y )");
  student.expect_invariant("var5", replaced(with_beta, "  while", "y = beta * y; while"), real);
  student.expect_fault("result", with_beta, {"beta = 0.5"}, real);
  expect_parts(student.verdict(replaced(gemv, "( alpha,", "( a,"), 2)["message"], {"must be called alpha"});
  const std::string dot = student.in_matlab({"dot", "--variant", "unb_var2"}, "rho = rho + chi1 * psi1;");
  student.expect_invariant("var2", replaced(dot, "( x, y, rho )", "( rho, x, y )"), real);
  student.expect_invariant("var2", replaced(dot, "( x, y, rho )", "( x, y )\nrho = 0;"), real);
  student.expect_fault("invariant", replaced(dot, "  while", "rho = 0; while"), {"before the first iteration"}, real);
}

Test(matlab, takes_outputs_that_the_function_makes) {
  const MatlabStudent student;
  const Words real{"--type", "d"};
  const std::string lu =
      student.in_matlab({"lu", "--variant", "unb_var5"},
                        "[~, k] = max(abs([alpha11; a21]));\npi1 = k - 1;\n"
                        "R = [a10t, alpha11, a12t;A20, a21, A22]; R([1 k], :) = R([k 1], :); j = size(A00, 2);\n"
                        "a10t = R(1, 1:j); alpha11 = R(1, j + 1); a12t = R(1, j + 2:end); A20 = R(2:end, 1:j); a21 = "
                        "R(2:end, j + 1) / alpha11; "
                        "A22 = R(2:end, j + 2:end) - a21 * a12t;");
  student.expect_invariant("var5", lu, real);
  const std::string square = replaced(lu, "min( size( ATL ) ) < min( size( A ) )", "size( ATL, 2 ) < size( A, 2 )");
  student.expect_invariant("var5", square, real);
  student.output({"show", "loop.m"});
  student.expect_fault("misuse", replaced(lu, "min( size( A ) ), 1", "20, 1"), {"p_out is 20 x 1, and must be 11 x 1"},
                       real);
  // QR is for tall matrices too, so a guard on the rows is wrong.
  const std::string qr = student.in_matlab({"qr", "--variant", "unb_var1"},
                                           "rho = -sign(alpha11) * norm([alpha11;a21]); a21 = a21 / (alpha11 - rho); "
                                           "alpha11 = rho; tau1 = (1 + a21' * a21) / 2; "
                                           "w = (a12t + a21' * A22) / tau1; a12t = a12t - w; A22 = A22 - a21 * w;");
  const std::string guard = "min( size( ATL ) ) < min( size( A ) )";
  student.expect_invariant("var1", replaced(qr, guard, "size( ATL, 2 ) < size( A, 2 )"), real);
  student.expect_fault("misuse", replaced(qr, guard, "size( ATL, 1 ) < size( A, 1 )"), {"guard is still true"}, real);
  student.expect_invariant(
      "mgs",
      student.in_matlab({"qr_gs", "--variant", "unb_mgs"},
                        "rho11 = norm(a1); a1 = a1 / rho11; r12t = a1' * A2; A2 = A2 - a1 * r12t;"),
      real);
}
