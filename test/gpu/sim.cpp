// The mistakes that `sim` shows to a student who has no GPU, and its counters.
#include <flamegpu/api/counters.hpp>

#include <csignal>
#include <cstdlib>

#include "gpu.hpp"

using namespace flag;

Test(sim, a_forgotten_transfer_gives_nan) {
  const Matrix A(Type::float64, 3, 3, test::device_or_skip("sim"));
  cr_expect(std::ranges::all_of(test::downloaded(A), [](double x) { return std::isnan(x); }));
  cr_expect_eq(chol(lower(A)), 1);
}

Test(sim, a_forgotten_wait_gives_the_old_values) {
  const Device sim = test::device_or_skip("sim");
  const Matrix A(Type::float64, 1, 1, sim);
  const PinnedBuffer pinned(sizeof(double), sim);
  double pageable = 0;
  for (double* host : {&pageable, static_cast<double*>(pinned.data())}) {
    *host = 0;
    set(5, A);
    download_async(A, host, 1);
    cr_expect_eq(*host, 0);
    flag::sync();
    cr_expect_eq(*host, 5);
  }
}

Test(sim, a_host_array_used_as_device_memory_is_an_error) {
  const Device sim = test::device_or_skip("sim");
  std::vector<double> entries = test::staircase(3, 2);
  const Matrix A = Matrix::attach(Type::float64, 3, 3, entries.data(), 1, 3, sim);
  const Error error = test::error_from([&] { chol(lower(A)); });
  cr_expect(test::contains(error.what(), "a host address was used as a device one"), "%s", error.what());
  cr_expect(test::can_factor_on(sim));
}

Test(sim, the_host_cannot_follow_a_device_address) {
  test::device_or_skip("sim");
  const test::Outcome outcome =
      test::run({test::built("test/bin/gpu_workload"), "peek", "d", "2"}, {{"FLAG_BACKEND=sim"}});
  // AddressSanitizer catches the signal, and names it.
  cr_expect(outcome.status == 128 + SIGSEGV || test::contains(outcome.err, "SEGV"), "%d: %s", outcome.status,
            outcome.err.c_str());
}

Test(sim, counts_work_when_it_is_queued) {
  const Device sim = test::device_or_skip("sim");
  const Matrix A(Type::float64, 4, 2, sim), beside(Type::float64, 4, 2, sim),
      other(Type::float64, 4, 2, Device("sim", 1));
  const PinnedBuffer host(64, sim);
  const auto cost_of = [&](const auto& work) {
    const Counters before = counters_of(sim).value();
    work();
    return counters_of(sim).value() - before;
  };
  cr_expect(cost_of([&] { set(1, A); }) == Counters{.launches = 1});
  cr_expect((cost_of([&] { Matrix(Type::float64, 4, 2, sim); }) == Counters{.allocations = 1, .releases = 1}));
  cr_expect((cost_of([&] { download_async(A, host.data(), 4); }) == Counters{.bytes_moved = 64, .bytes_to_host = 64}));
  cr_expect((cost_of([&] { upload_async(host.data(), 4, A); }) == Counters{.bytes_moved = 64, .bytes_to_device = 64}));
  cr_expect_eq(cost_of([&] { transfer_async(A, other); }).bytes_between_devices, 64);
  cr_expect_eq(cost_of([&] { transfer(A, beside); }).bytes_moved, 0);
  cr_expect_gt(cost_of([] { flag::sync(); }).host_waits, 0);
  cr_expect_not(counters_of(Device("cpu")).has_value());
}

Test(sim, a_bad_setting_is_named) {
  for (const std::string setting :
       {"FLAG_SIM_SUBGROUP=16", "FLAG_SIM_DEVICES=two", "FLAG_SIM_MEMORY_MB=-1", "FLAG_GEMM_TILE=x"}) {
    const test::Outcome outcome =
        test::run({test::built("test/bin/gpu_workload"), "chol", "d", "2"}, {{"FLAG_BACKEND=sim", setting}});
    cr_expect_neq(outcome.status, 0);
    cr_expect(test::contains(outcome.err, setting.substr(0, setting.find('='))), "%s", outcome.err.c_str());
  }
}
