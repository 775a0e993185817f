// Whole FLAME/C programs, built against compat/flame/FLAME.h and run on every back end.
#include "support/support.hpp"

#include <cstdlib>
#include <sstream>

using namespace test;

namespace {

Outcome run_with_backend(const std::string& backend, const std::vector<std::string>& command,
                         const std::string& input = {}) {
  return run(command, {{"FLAG_BACKEND=" + backend}, input});
}

// Each variant prints a line that ends with its largest difference from the reference.
void check_debian_example(const std::string& name, int variants) {
  const Path program = built("test/bin/debian_" + name);
  if (!std::filesystem::exists(program)) skip("libflame-dev's examples are not installed");
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_with_backend(backend, {program}, "1 10 4 1 11 10");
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
Test(debian_examples, lu) { check_debian_example("lu", 10); }

// The examples transpose without conjugating, so they are right for real types only.
Test(debian_examples, pass_flag_check_and_fail_it_once_broken) {
  const Path examples = "/usr/share/doc/libflame-dev/examples";
  if (!std::filesystem::exists(examples)) skip("libflame-dev's examples are not installed");
  const auto check = [](const char* operation, const char* function, const Path& first, const Path& second) {
    return run({built("flag"), "check", first, second, "--op", operation, "--function", function, "--type", "d"});
  };
  const Path blocked = examples / "chol/Chol_blk_var1.c", unblocked = examples / "chol/Chol_unb_var1.c";
  for (const Outcome& outcome :
       {check("chol", "Chol_blk_var1", blocked, unblocked),
        check("lu_nopiv", "LU_blk_var5", examples / "lu/LU_blk_var5.c", examples / "lu/LU_unb_var5.c")}) {
    cr_expect(outcome.status == 0, "%s%s", outcome.out.c_str(), outcome.err.c_str());
  }

  const Scratch scratch;
  scratch.write("Chol_prototypes.h", read_file(examples / "chol/Chol_prototypes.h"));
  std::string text = read_file(blocked);
  text.erase(text.find("MINUS_"), 6);
  const Outcome broken = check("chol", "Chol_blk_var1", scratch.write("broken.c", text), unblocked);
  cr_expect(broken.status == 1 && contains(broken.out, "broken.c:"), "%s%s", broken.out.c_str(), broken.err.c_str());
}

// Its complex reflectors are libflame's, and not those of the invariant.
Test(course_qr, keeps_its_invariant_and_is_told_the_shape_of_t) {
  const auto check = [](const char* function) {
    return run({built("flag"), "check", source("test/compat/course_qr.c"), "--op", "qr", "--function", function});
  };
  const Outcome row = check("taus_in_a_row"), column = check("taus_in_a_column");
  cr_expect(row.status == 0 && contains(row.out, "keeps invariant var1"), "%s%s", row.out.c_str(), row.err.c_str());
  cr_expect(column.status == 1 && contains(column.out, "a T of one row"), "%s", column.out.c_str());
}

// With no FLA_ symbol to find, even C's implicit declarations cannot let such a program through.
Test(uncovered_calls, fail_to_build) {
  const Scratch scratch;
  const auto builds = [&](const std::string& call) {
    const Path file = scratch.write("p.c", "#include \"FLAME.h\"\nvoid f(FLA_Obj A) { " + call + "; }\n");
    return run({"cc", "-shared", "-fPIC", "-Wl,-z,defs", "-I", source(""), "-I", source("compat"), file,
                built("lib/libflamegpu.so"), "-o", scratch / "p.so"});
  };
  cr_expect(builds("FLA_QR_UT(A, A)").status == 0);
  const Outcome lacking = builds("FLA_LQ_UT(A, A)");
  cr_expect(lacking.status != 0 && contains(lacking.err, "FLA_LQ_UT"), "%s", lacking.err.c_str());
}

Test(own_blas_declarations, agree_with_the_header) {
  const std::string program =
      "#include \"FLAME.h\"\ndouble ddot_(const int*, const double*, const int*, const double*, const int*);\n"
      "float snrm2_(long*, void*, long*);\nint dgemm_();\n";
  const Outcome outcome =
      run({"cc", "-fsyntax-only", "-I", source(""), "-I", source("compat"), "-x", "c", "-"}, {.input = program});
  cr_expect(outcome.status == 0, "%s", outcome.err.c_str());
}

Test(course_program, passes_its_own_checks) {
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_with_backend(backend, {built("test/bin/course_program")});
    cr_expect(outcome.status == 0, "%s: %s", backend.c_str(), outcome.err.c_str());
    cr_expect(outcome.out == "I = [\n1.0 0.0 \n0.0 1.0 \n];\n", "%s", outcome.out.c_str());
    cr_expect(outcome.err == "FLAG: memory leak counter: 1\n", "%s", outcome.err.c_str());
  }
}

Test(course_program, is_told_its_own_line_on_misuse) {
  const Outcome outcome = run_with_backend("cpu", {built("test/bin/course_program"), "misuse"});
  cr_expect(
      outcome.status == 1 && contains(outcome.err, "course_program.c:") && contains(outcome.err, "strides 1 and 2"),
      "%s", outcome.err.c_str());
}

Test(course_program, can_abort_with_a_message) {
  const Outcome outcome = run_with_backend("cpu", {built("test/bin/course_program"), "abort"});
  cr_expect(outcome.status > 128 && outcome.err == "here.c:7: giving up\n", "%s", outcome.err.c_str());
}
