// Programs that are built both against libflame and against compat/flame/FLAME.h.
#include "support/support.hpp"

#include <cmath>
#include <cstdlib>
#include <sstream>

using namespace test;

namespace {

// Words must be the same, and numbers close.
bool agree(const std::string& ours, const std::string& theirs) {
  std::istringstream left(ours), right(theirs);
  for (std::string a, b; left >> a;) {
    if (!(right >> b)) return false;
    char* end = nullptr;
    const double x = std::strtod(a.c_str(), &end), y = std::strtod(b.c_str(), nullptr);
    if (*end == '\0' ? !(std::abs(x - y) <= 1e-10 * (1 + std::abs(y))) : a != b) return false;
  }
  return (right >> std::ws).eof();
}

Outcome run_on(const std::string& backend, std::vector<std::string> arguments,
               const std::string& program = "flash_program") {
  arguments.insert(arguments.begin(), built("test/bin/" + program));
  return run(arguments, {{"FLAG_BACKEND=" + backend}});
}

// Gives what libflame's build printed.
std::string expect_same_output(const std::string& program, const std::vector<std::string>& arguments = {},
                               const std::vector<std::string>& on = backends()) {
  const Path original = built("test/bin/" + program + "_libflame");
  if (!std::filesystem::exists(original)) skip("libflame is not installed");
  std::vector<std::string> command = arguments;
  command.insert(command.begin(), original);
  const Outcome expected = run(command, {{"OPENBLAS_NUM_THREADS=1"}});
  cr_assert_eq(expected.status, 0, "%s", expected.err.c_str());
  for (const std::string& backend : on) {
    const Outcome outcome = run_on(backend, arguments, program);
    cr_assert(outcome.status == 0 && outcome.err == "FLAG: memory leak counter: 0\n", "%s: %s", backend.c_str(),
              outcome.err.c_str());
    std::istringstream ours(outcome.out), theirs(expected.out);
    for (std::string a, b; std::getline(theirs, b);) {
      cr_assert(std::getline(ours, a) && agree(a, b), "%s:\n%s\nlibflame:\n%s", backend.c_str(), a.c_str(), b.c_str());
    }
    cr_assert((ours >> std::ws).eof(), "%s prints more than libflame", backend.c_str());
  }
  return expected.out;
}

}  // namespace

Test(flat, a_program_prints_what_it_does_with_libflame) {
  const std::string out = expect_same_output("flat_program");
  cr_expect(contains(out, "leaks 0") && contains(out, "singular 2") && contains(out, "indefinite 2"));
}

Test(flat, a_large_qr_is_libflames_too) {
  cr_expect(contains(expect_same_output("flat_program", {"large"}, {"cpu"}), "last column 320 1"));
}

Test(flat, dividing_by_zero_stops_the_program) {
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_on(backend, {"zero"}, "flat_program");
    cr_expect(outcome.status == 1 && contains(outcome.err, "flat_program.c:") && contains(outcome.err, "alpha is 0"),
              "%s: %s", backend.c_str(), outcome.err.c_str());
  }
}

Test(flat, a_buffer_outlives_its_object_or_the_program_stops) {
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_on(backend, {"keep"}, "flat_program");
    cr_expect(flag::Device(backend).on_host() ? outcome.status == 0 && contains(outcome.out, "kept 2 2\nswapped -2")
                                              : outcome.status == 1 && contains(outcome.err, "cannot outlive"),
              "%s: %s%s", backend.c_str(), outcome.out.c_str(), outcome.err.c_str());
  }
}

Test(flash, a_program_prints_what_it_does_with_libflame) {
  const std::string out = expect_same_output("flash_program");
  cr_expect(contains(out, "queue 0 2") && contains(out, "pivot 0") &&
            (contains(out, "pivot 1") || contains(out, "pivot 2")));
}

Test(flash, a_failed_cholesky_gives_its_pivot) {
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_on(backend, {"failures"});
    cr_expect(outcome.out == "6 6 -1 6 -1 -1 6 ", "%s: %s%s", backend.c_str(), outcome.out.c_str(),
              outcome.err.c_str());
  }
}

Test(flash, a_scope_inside_a_queue_keeps_its_own_info) {
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_on(backend, {"scope"});
    cr_expect(outcome.out == "2 6", "%s: %s%s", backend.c_str(), outcome.out.c_str(), outcome.err.c_str());
  }
}

Test(flash, the_gpu_switches_tell_where_tasks_run) {
  for (const std::string& backend : backends()) {
    const Outcome outcome = run_on(backend, {"gpu"});
    cr_expect(outcome.out == (flag::Device(backend).on_host() ? "0 0 1" : "1 1 0"), "%s: %s%s", backend.c_str(),
              outcome.out.c_str(), outcome.err.c_str());
  }
}

Test(flash, misuse_is_told_with_its_line) {
  for (const auto& [kind, message] : {std::pair{"block", "block size of level 0 is 0"},
                                      {"sizes", "11 x 11"},
                                      {"repart", "cannot be taken from AB"},
                                      {"end", "no FLASH_Queue_begin"},
                                      {"small", "TW is 5 x 5"},
                                      {"freed", "freed"}}) {
    const Outcome outcome = run_on("cpu", {kind});
    cr_expect(outcome.status == 1 && contains(outcome.err, "flash_program.c:") && contains(outcome.err, message),
              "%s: %s", kind, outcome.err.c_str());
  }
}
