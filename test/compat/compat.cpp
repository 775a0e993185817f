// Whole FLAME/C programs, built against compat/FLAME.h and run on every back end.
#include "support/support.hpp"

#include <cstdlib>
#include <sstream>

using namespace test;

namespace {

Outcome run_on(const std::string& backend, const std::vector<std::string>& command, const std::string& input = {}) {
  return run(command, {{"FLAG_BACKEND=" + backend}, input});
}

// Each variant prints a line that ends with its largest difference from the reference.
void check_debian_example(const std::string& name, int variants) {
  const Path program = built("test/bin/debian_" + name);
  if (!std::filesystem::exists(program)) skip("libflame-dev's examples are not installed");
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_on(backend, {program}, "1 10 4 1 11 10");
    cr_assert(outcome.status == 0, "%s on %s: %s", name.c_str(), backend.c_str(), outcome.err.c_str());
    std::istringstream lines(outcome.out);
    int count = 0;
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("data_") || !contains(line, "1:3 ) = [")) continue;
      ++count;
      cr_expect(std::strtod(&line[line.rfind(' ')], nullptr) < 1e-13, "%s: %s", backend.c_str(), line.c_str());
    }
    cr_expect_eq(count, 2 * variants, "%s on %s:\n%s", name.c_str(), backend.c_str(), outcome.out.c_str());
  }
}

}  // namespace

Test(debian_examples, chol) { check_debian_example("chol", 6); }
Test(debian_examples, gemm) { check_debian_example("gemm", 6); }

Test(course_program, passes_its_own_checks) {
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_on(backend, {built("test/bin/course_program")});
    cr_expect(outcome.status == 0, "%s: %s", backend.c_str(), outcome.err.c_str());
    cr_expect(outcome.out == "I = [\n1.0 0.0 \n0.0 1.0 \n];\n", "%s", outcome.out.c_str());
    cr_expect(outcome.err == "FLAG: memory leak counter: 1\n", "%s", outcome.err.c_str());
  }
}

Test(course_program, is_told_its_own_line_on_misuse) {
  const Outcome outcome = run_on("cpu", {built("test/bin/course_program"), "misuse"});
  cr_expect(
      outcome.status == 1 && contains(outcome.err, "course_program.c:") && contains(outcome.err, "strides 1 and 2"),
      "%s", outcome.err.c_str());
}

Test(course_program, can_abort_with_a_message) {
  const Outcome outcome = run_on("cpu", {built("test/bin/course_program"), "abort"});
  cr_expect(outcome.status > 128 && outcome.err == "here.c:7: giving up\n", "%s", outcome.err.c_str());
}
