// Programs that were written for the last release still build and run, and the library exports only its API.
#include "support/support.hpp"

#include <sstream>

namespace {

void expect_success(const std::string& program) {
  const test::Outcome outcome = test::run({test::built("test/bin/" + program)}, {{"FLAG_BACKEND=cpu"}});
  cr_expect_eq(outcome.status, 0, "status %d: %s", outcome.status, outcome.err.c_str());
}

}  // namespace

Test(released, the_c_program_runs) { expect_success("released_c"); }

Test(released, the_cpp_program_runs) { expect_success("released_cpp"); }

Test(released, every_exported_symbol_is_in_the_prefix_or_the_namespace) {
  const test::Outcome nm =
      test::run({"nm", "--dynamic", "--defined-only", "--just-symbols", test::built("lib/libflamegpu.so")});
  cr_assert(nm.status == 0 && test::contains(nm.out, "FLAG_Chol\n"), "%s", nm.err.c_str());
  std::istringstream names(nm.out);
  for (std::string name; names >> name;) {
    const bool in_namespace = (name.starts_with("_Z") && name.find("N4flag") <= 4) || name.starts_with("_ZNK4flag");
    cr_expect(name.starts_with("FLAG_") || in_namespace, "%s is exported", name.c_str());
  }
}
