// A child that is forked while other threads are inside FLAG.
#include "support/support.hpp"

#include <flamegpu/backends/backend.h>
#include <flamegpu/api/tuning.hpp>
#include <flamegpu/flag.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

using namespace test;
using flag::Matrix, flag::Type;

namespace {

void skip_under_sanitizer() {
#ifdef __SANITIZE_ADDRESS__
  skip("a fork may leave AddressSanitizer's own allocator locked");
#endif
}

// A child that hangs is ended by its alarm.
bool holds_in_child(const std::function<bool()>& condition) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(condition() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

// It takes the locks of the storages, the back ends, the operations, the tuning and the device.
bool squares_ones(const std::string& backend, flag::Dim n) {
  const flag::Device device(backend);
  const Matrix A(Type::float64, n, n, device), C(Type::float64, n, n, device);
  set(1, A);
  const flag::Call call{.operation = &flag::operation("gemm"), .operands = {A, A, C}, .beta = 0};
  flag::tuning::key_of(call);
  submit(call);
  return max_abs(C) == static_cast<double>(n);
}

void fork_among_callers(const std::string& backend, flag::Dim n, int forks) {
  skip_under_sanitizer();
  std::atomic<bool> right = true;
  std::vector<std::jthread> callers;
  callers.reserve(2);
  for (int i = 0; i < 2; ++i) {
    callers.emplace_back([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (!squares_ones(backend, n)) right = false;
      }
    });
  }
  for (int i = 0; i < forks && right; ++i) {
    if (!holds_in_child([&] { return squares_ones(backend, n); })) right = false;
  }
  callers.clear();
  cr_expect(right, "on %s, at order %ld", backend.c_str(), n);
}

}  // namespace

Test(forks, a_child_finds_no_lock_held) { fork_among_callers("cpu", 2, 100); }

Test(forks, a_child_may_use_the_simulated_device) { fork_among_callers(device_or_skip("sim").backend_name(), 2, 20); }

Test(forks, calls_on_several_threads_go_on_in_parent_and_child) {
  flag::set_threads(2);
  std::vector<flag::Device> hosts = devices();
  std::erase_if(hosts, [](const flag::Device& device) { return !device.on_host(); });
  if (hosts.empty()) skip("no back end on the host is under test");
  for (const flag::Device& device : hosts) fork_among_callers(device.backend_name(), 150, 20);
}

Test(forks, a_fork_waits_for_a_back_end_that_is_starting) {
  skip_under_sanitizer();
  static std::atomic<bool> starting = false;
  FLAG_Backend slow{};
  slow.size = sizeof slow;
  slow.name = "slow";
  slow.base = "cpu";
  slow.start = []() -> const char* {
    starting = true;
    starting.notify_all();
    usleep(100'000);
    return nullptr;
  };
  const std::jthread other([&] { flag::register_backend(slow); });
  starting.wait(false);
  cr_expect(holds_in_child([] { return squares_ones("slow", 2); }));
}

// This program links the guards that the libraries do.
Test(forks, a_child_initializes_a_static_that_another_thread_had_begun) {
  std::atomic<int> stage = 0;
  const auto value = [](const std::function<int()>& initial) {
    static const int kept = initial();
    return kept;
  };
  const std::jthread other([&] {
    value([&] {
      stage = 1;
      stage.notify_all();
      stage.wait(1);
      return 1;
    });
  });
  stage.wait(0);
  cr_expect(holds_in_child([&] { return value([] { return 2; }) == 2; }));
  stage = 2;
  stage.notify_all();
  cr_expect(value([] { return 3; }) == 1);
}

Test(forks, the_libraries_import_no_lock_that_a_fork_could_leave_held) {
  for (const char* library : {"libflamegpu.so", "libflag_lapack.so", "flamegpu/sim.so"}) {
    const Outcome imports = run({"nm", "--dynamic", "--undefined-only", built("lib") / library});
    cr_assert(imports.status == 0, "%s", imports.err.c_str());
    for (const char* lock : {"__cxa_guard_acquire", "GOMP_critical", "GOMP_atomic", "__kmpc_critical"}) {
      cr_expect(!contains(imports.out, lock), "%s imports %s", library, lock);
    }
  }
}
