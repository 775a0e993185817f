// Filling in skeletons, as a student would.
#pragma once

#include "cli/flag.hpp"

namespace test {

inline std::string replaced(std::string text, const std::string& old, const std::string& by) {
  const std::size_t at = text.find(old);
  cr_assert(at != std::string::npos, "no \"%s\" in: %s", old.c_str(), text.c_str());
  return text.replace(at, old.size(), by);
}

inline std::string unmarked(const std::string& code) { return code.substr(0, code.find("FLAG_VARIANT")); }

inline void expect_parts(const std::string& text, const Words& parts) {
  for (const std::string& part : parts) cr_expect(contains(text, part), "no \"%s\" in: %s", part.c_str(), text.c_str());
}

inline const std::string c_gap = "/* The update goes here. */";
inline const std::string right_looking =
    "FLAG_Chol(FLAG_LOWER_TRIANGULAR, A11);\n"
    "FLAG_Trsm(FLAG_RIGHT, FLAG_LOWER_TRIANGULAR, FLAG_CONJ_TRANSPOSE, FLAG_NONUNIT_DIAG, FLAG_ONE, A11, A21);\n"
    "FLAG_Herk(FLAG_LOWER_TRIANGULAR, FLAG_NO_TRANSPOSE, FLAG_MINUS_ONE, A21, FLAG_ONE, A22);\n";

// None of this depends on a back end, so it runs only where cpu is under test.
class Student : public Session {
 public:
  Student() { device_or_skip("cpu"); }

  std::string output(const Words& arguments) const {
    const Outcome outcome = flag(arguments);
    cr_assert_eq(outcome.status, 0, "%s: %s%s", arguments[0].c_str(), outcome.out.c_str(), outcome.err.c_str());
    return outcome.out;
  }

  std::string in_c(const std::string& operation, const std::string& variant, const std::string& update) const {
    return replaced(output({"new", operation, "--variant", variant, "--lang", "c"}), c_gap, update);
  }

  // Each statement of the update gets a line of its own.
  std::string in_matlab(Words arguments, std::string update) const {
    arguments.insert(arguments.begin(), {"new", "--lang", "matlab"});
    for (std::size_t at = 0; (at = update.find("; ", at)) != std::string::npos;) update[at + 1] = '\n';
    return replaced(output(arguments), "% The update goes here.", update);
  }

  std::string chol_in_c(const std::string& update = right_looking) const { return in_c("chol", "3", update); }

  void require_program(const std::string& name) const {
    if (shell("command -v " + name).status != 0) skip(name + " is not installed");
  }
};

inline nlohmann::json failure_of(const std::string& code, const std::string& kind, const Words& parts,
                                 const Words& options = {}) {
  const Student student;
  student.write("loop.c", code);
  Words arguments{"check", "loop.c"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  const nlohmann::json report = student.json(arguments, 1);
  cr_expect(report["ok"] == false && report["kind"] == kind, "%s", report.dump().c_str());
  cr_expect(report.contains("iteration") && report.contains("block") && report.contains("invariant"));
  expect_parts(report["message"], parts);
  return report;
}

}  // namespace test
