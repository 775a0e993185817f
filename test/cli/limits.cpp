// Large jobs. scripts/measure-scale.py measures them.

#include <flamegpu/flag.hpp>

#include "flag.hpp"
#include "tools/compare/problem.hpp"

using namespace test;

Test(limits, a_job_past_memory_is_refused_at_once) {
  const Session session;
  session.write("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2000000 2000000 1\n1 1 1\n");
  session.expect_failure({"factor", "chol", "a.mtx"}, 2, {"2000000 x 2000000", "available"});
  session.expect_failure({"trace", "chol", "--n", "2000000", "--html", "a.html"}, 2, {"n = 2000000", "available"});
  session.expect_failure({"solve", "a.mtx", "a.mtx"}, 2, {"2000000 x 2000000", "available"});
  session.expect_failure({"compare", "chol", "--n", "2000000"}, 2, {"n = 2000000", "available"});
}

Test(limits, a_trace_of_too_many_calls_is_bad_usage) {
  if (!full()) skip("a million calls take FLAG_TEST_FULL=1");
  const Session session;
  // The check before the trace tries no such size.
  session.write("loop.c", R"(#include <flamegpu/FLAG.h>
int busy(FLAG_Obj A) {
  for (int k = 0; FLAG_Obj_length(A) == 97 && k <= 1000000; ++k) FLAG_Scal(FLAG_ONE, A);
  return 0;
}
FLAG_VARIANT(chol, busy);
)");
  session.expect_failure({"trace", "loop.c", "--n", "97", "--html", "a.html"}, 2, {"at most 1000000 calls"});
  cr_expect(!std::filesystem::exists(session / "a.html"));
}

// The command sees made-up control groups, in which the job above its own step has 30 MiB of 40 left.
Test(limits, a_batch_jobs_memory_limit_counts) {
  const Session session;
  const std::string privately = "unshare --mount --map-root-user ";
  if (session.shell(privately + "mount --bind . /sys/fs/cgroup").status != 0) skip("this user cannot mount privately");
  session.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n2500 2500 0\n");
  const auto expect_refusal = [&](const std::string& groups) {
    session.write("groups", groups);
    const Outcome outcome = session.shell(privately + R"(sh -c 'mount --bind . /sys/fs/cgroup &&
      mount --bind groups /proc/$$/cgroup && exec "$0" convert a.mtx a.npy' "$0")");
    cr_expect(outcome.status == 2 && contains(outcome.err, "and 30 MiB is available"), "%s", outcome.err.c_str());
  };
  for (const char* folder : {"job/step", "memory/job/step"}) std::filesystem::create_directories(session / folder);
  session.write("job/step/memory.max", "max\n");
  session.write("job/memory.max", "41943040\n");
  session.write("job/memory.stat", "anon 10485760\nfile 20000000\n");
  expect_refusal("0::/job/step\n");
  session.write("memory/job/step/memory.limit_in_bytes", "9223372036854771712\n");
  session.write("memory/job/memory.limit_in_bytes", "41943040\n");
  session.write("memory/job/memory.stat", "rss 0\ntotal_rss 10485760\n");
  expect_refusal("5:cpuset:/\n4:memory:/job/step\n0::/\n");
}

Test(limits, the_residual_of_chol_sees_every_panel) {
  using namespace flag;
  constexpr Dim n = 530;
  const Operation& definition = operation("chol");
  const Matrix A(Type::float64, n, n, device_or_skip("cpu"));
  randomize(A, Structure::positive_definite, 1);
  const auto residual_with_error_at = [&](Dim i, Dim j) {
    const Matrix L = copy_of(A);
    chol(lower(L));
    set(0.125, L.block(i, j, 1, 1));
    return definition.residual({.operation = &definition, .operands = {lower(A)}},
                               {.operation = &definition, .operands = {lower(L)}});
  };
  cr_expect_lt(residual_with_error_at(20, 21), residual_limit);
  for (const Dim j : {0, 17, 18, 529}) cr_expect_gt(residual_with_error_at(n - 1, j), residual_limit);
}

// A benchmark holds five matrices, which at order 1024 would take 42 MB.
Test(limits, the_default_size_of_a_matrix_vector_benchmark_fits_in_memory) {
  setenv("FLAG_SIM_MEMORY_MB", "32", 1);
  const flag::compare::Case gemv{.operation = &flag::operation("gemv"), .type = flag::Type::float64};
  const std::vector devices{flag::Device("sim")};
  cr_expect(flag::compare::sizes_beyond_cache(gemv, devices) == std::vector<flag::Dim>{512});
}
