// What the BLAS and LAPACK symbols ask of the system.
#include <sched.h>

#include "support/support.hpp"

using namespace test;

namespace {

std::string watched(const std::string& scenario, const std::string& threads, const Path& folder = {}) {
#ifdef __SANITIZE_ADDRESS__
  skip("a sanitized library cannot be preloaded");
#endif
  std::vector<std::string> command{"env", "-u", "OMP_NUM_THREADS", "FLAG_BACKEND=cpu",
                                   "LD_PRELOAD=" + built("lib/libflag_lapack.so").string()};
  if (!threads.empty()) command.push_back("OMP_NUM_THREADS=" + threads);
  command.insert(command.end(), {built("test/bin/watches_library"), scenario});
  const Outcome outcome = run(command, {.folder = folder});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  return outcome.out;
}

bool uses_one_thread(const std::vector<std::pair<std::string, std::string>>& files, const std::string& threads = "") {
  const Scratch root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    root.write(name, text);
  }
  return watched("threads", threads, root / ".") == "Threads:\t1\n";
}

}  // namespace

Test(watched, small_calls_neither_allocate_nor_lock) {
  for (const char* threads : {"1", "4"}) {
    const std::string counts = watched("small-calls", threads);
    cr_expect(counts == "some at first, then 0\n", "%s", counts.c_str());
  }
}

Test(watched, the_default_threads_keep_to_the_cpu_quota) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  if (CPU_COUNT(&allowed) < 2) skip("it needs two processors");
  const auto version_2 = [](const char* outer, const char* inner, const std::string& threads = "") {
    return uses_one_thread(
        {{"proc/self/cgroup", "0::/a/b\n"}, {"sys/fs/cgroup/a/cpu.max", outer}, {"sys/fs/cgroup/a/b/cpu.max", inner}},
        threads);
  };
  cr_expect(version_2("max 100000\n", "100000 100000\n") && version_2("20000 100000\n", "400000 100000\n"));
  cr_expect(!version_2("max 100000\n", "max 100000\n") && !version_2("max 100000\n", "150000 100000\n"));
  cr_expect(!version_2("max 100000\n", "100000 100000\n", "2"), "the program's own choice comes first");
  const auto version_1 = [](const char* quota) {
    return uses_one_thread({{"proc/self/cgroup", "5:cpu,cpuacct:/job\n4:cpuset:/other\n"},
                            {"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", quota},
                            {"sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n"}});
  };
  cr_expect(version_1("50000\n") && !version_1("-1\n"));
}
