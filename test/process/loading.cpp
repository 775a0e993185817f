// Loading and unloading the libraries, and the command under a limit on its address space.
#include "support/support.hpp"

using namespace test;

namespace {

void expect_success(const std::string& scenario, const std::string& library, const std::string& threads) {
  const Outcome outcome = run({built("test/bin/loads_library"), scenario, built("lib") / library},
                              {.environment = {"FLAG_BACKEND=cpu", "OMP_NUM_THREADS=" + threads}});
  cr_expect(outcome.status == 0, "%d\n%s%s", outcome.status, outcome.out.c_str(), outcome.err.c_str());
}

Outcome run_flag_within(int mebibytes, const std::string& arguments) {
#ifdef __SANITIZE_ADDRESS__
  skip("AddressSanitizer cannot run under a limit on the address space");
#endif
  const std::string script =
      "ulimit -v " + std::to_string(mebibytes * 1024) + " && exec timeout 30 \"$0\" " + arguments;
  return run({"sh", "-c", script, built("flag")}, {.environment = {"FLAG_BACKEND=cpu", "OMP_NUM_THREADS=2"}});
}

}  // namespace

Test(loading, a_new_threads_first_call_gets_its_arguments) { expect_success("first-calls", "libflamegpu.so", "1"); }

Test(loading, a_child_may_load_the_library_after_its_parent_used_openmp) {
  expect_success("load-in-child", "libflag_lapack.so", "2");
}

Test(loading, loading_again_and_again_takes_no_more_memory) { expect_success("reload", "libflag_lapack.so", "1"); }

Test(address_space, a_blas_that_has_no_room_is_left_out) {
  device_or_skip("blas");
  const Outcome info = run_flag_within(160, "info");
  cr_expect(info.status == 0 && contains(info.out, "raise ulimit"), "%d\n%s", info.status, info.out.c_str());
  const Outcome race = run_flag_within(280, "compare chol --n 100 --rounds 1 --plan var3:32");
  cr_expect(race.status == 0 && contains(race.out + race.err, "raise ulimit"), "%d\n%s%s", race.status,
            race.out.c_str(), race.err.c_str());
}

Test(address_space, a_blas_that_has_room_runs) {
  device_or_skip("blas");
  const Outcome race = run_flag_within(2048, "compare chol --n 200 --rounds 1 --plan var3:32 --backend blas");
  cr_expect(race.status == 0 && !contains(race.out + race.err, "raise ulimit"), "%d\n%s%s", race.status,
            race.out.c_str(), race.err.c_str());
}
