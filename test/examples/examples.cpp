// Each example checks its own result, and exits with 1 if that is wrong.
#include "support/support.hpp"

#include <flamegpu/api/operation.hpp>

namespace {

std::string output_of(const std::string& example, const std::string& backend) {
  const test::Outcome outcome = test::run({test::built("examples") / example}, {{"FLAG_BACKEND=" + backend}});
  cr_assert(outcome.status == 0, "%s on %s:\n%s%s", example.c_str(), backend.c_str(), outcome.out.c_str(),
            outcome.err.c_str());
  return outcome.out;
}

}  // namespace

Test(examples, run_on_the_back_end_that_the_environment_names) {
  for (const std::string& backend : test::backends()) {
    for (const char* example : {"cholesky_c", "cholesky_cpp", "libflame_interop"}) {
      const std::string out = output_of(example, backend);
      cr_expect(test::contains(out, " on " + backend + ": info 0"), "%s", out.c_str());
    }
  }
}

Test(examples, the_plug_in_runs_under_every_variant) {
  const std::string out = output_of("plugin_gemm", "cpu");
  for (const char* name : {"chol", "trsm", "trmm"}) {
    for (const flag::Variant& variant : flag::operation(name).variants) {
      cr_expect(test::contains(out, name + (" " + variant.name)), "%s", out.c_str());
    }
  }
}

Test(examples, a_back_end_that_cannot_start_is_named) {
  const test::Outcome outcome = test::run({test::built("examples/cholesky_c")}, {{"FLAG_BACKEND=abacus"}});
  cr_expect(outcome.status > 0 && outcome.status < 128 && outcome.out.empty());
  cr_expect(test::contains(outcome.err, "abacus"), "%s", outcome.err.c_str());
}
