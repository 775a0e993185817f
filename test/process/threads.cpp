// The calling thread's floating-point state, its stack and its end.
#include "support/operand.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/flag.hpp>

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <future>
#include <set>
#include <thread>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

using namespace test;
using flag::Matrix, flag::Scope, flag::Type, flag::View;

namespace {

Matrix filled(Dim m, Dim n, double value) {
  Matrix A(Type::float64, m, n, flag::Device("cpu"));
  set(value, A);
  return A;
}

double least_element(const View& A) {
  double least = INFINITY;
  for (Dim j = 0; j < A.width(); ++j) {
    for (Dim i = 0; i < A.length(); ++i) least = std::min(least, value_of(A.block(i, j, 1, 1)).real());
  }
  return least;
}

// The body gets C := A Bᵀ, on a team of threads and then by blocks. The threads exist before it changes any mode.
void with_each_product(const std::function<void(const std::function<void(View, View, View)>&)>& body) {
  flag::set_threads(2);
  for (const bool tiled : {false, true}) {
    const auto multiply = [&](const View& A, const View& B, const View& C) {
      std::optional<Scope> scope;
      if (tiled) scope.emplace(flag::Blocks{.tile = 8});
      gemm(1, A, transpose(B), 0, C);
    };
    multiply(filled(200, 200, 1), filled(200, 200, 1), filled(200, 200, 1));
    body(multiply);
  }
}

void on_small_stack(const std::function<void()>& work) {
#ifdef __SANITIZE_ADDRESS__
  skip("AddressSanitizer does not follow a change of stack");
#endif
  std::packaged_task<void()> task(work);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  cr_assert(pthread_attr_setstacksize(&attributes, 128 << 10U) == 0);
  const auto start = [](void* given) -> void* {
    (*static_cast<decltype(task)*>(given))();
    return nullptr;
  };
  pthread_t thread{};
  cr_assert(pthread_create(&thread, &attributes, start, &task) == 0 && pthread_join(thread, nullptr) == 0);
  pthread_attr_destroy(&attributes);
  task.get_future().get();
}

}  // namespace

Test(floating_point, workers_round_as_the_caller_does) {
  with_each_product([](const auto& multiply) {
    const Matrix A = filled(200, 200, 0), C = filled(200, 200, 0);
    set(1, A.block(0, 0, 200, 1));
    set(0x1p-40, A.block(0, 1, 200, 1));
    std::fesetround(FE_UPWARD);
    multiply(A, A, C);
    cr_expect(std::fegetround() == FE_UPWARD);
    std::fesetround(FE_TONEAREST);
    cr_expect(least_element(C) > 1);
    multiply(A, A, C);
    cr_expect(max_abs(C) == 1);
  });
}

Test(floating_point, workers_flush_to_zero_as_the_caller_does) {
#ifdef __x86_64__
  with_each_product([](const auto& multiply) {
    const Matrix A = filled(200, 200, 1e-160), C = filled(200, 200, 1);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    multiply(A, A, C);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
    cr_expect(max_abs(C) == 0);
  });
#else
  skip("it sets the mode in an x86 register");
#endif
}

Test(floating_point, a_task_has_the_modes_of_its_call) {
  const Matrix tiny = filled(8, 8, 0x1p-80), up = filled(8, 8, 1), nearest = filled(8, 8, 1);
  Scope scope({.tile = 2, .threads = 2});
  std::fesetround(FE_UPWARD);
  axpy(1, tiny, up);
  std::fesetround(FE_TONEAREST);
  axpy(1, tiny, nearest);
  scope.end();
  cr_expect(least_element(up) > 1 && max_abs(nearest) == 1 && std::fegetround() == FE_TONEAREST);
}

Test(floating_point, the_flags_that_workers_raise_reach_the_caller_once) {
  with_each_product([](const auto& multiply) {
    // One element overflows, in the share of one thread or another.
    for (const Dim row : {0, 50, 100, 150, 199}) {
      const Matrix A = filled(200, 200, 1), C = filled(200, 200, 0);
      for (const double element : {1e200, 1.0}) {
        set(element, A.block(row, 0, 1, 1));
        std::feclearexcept(FE_ALL_EXCEPT);
        std::feraiseexcept(FE_DIVBYZERO);
        multiply(A, A, C);
        cr_expect(std::fetestexcept(FE_OVERFLOW | FE_DIVBYZERO) == (FE_DIVBYZERO | (element > 1 ? FE_OVERFLOW : 0)));
      }
    }
  });
}

Test(stack, deep_recursion_runs_on_128_kilobytes) {
  Trials().on_host().of_double().run([](Trial& t) {
    const std::string name = t.each<std::string>("operation", {"chol", "lu_nopiv", "spdinv"});
    const bool tiled = t.both("tiled");
    std::string plan = tiled ? "" : "var1:32";
    for (int block = 31; !tiled && block > 0; --block) plan += "/var1:" + std::to_string(block);
    const Matrix A = to_device(t, min_matrix(40)), expected = copy_of(A);
    const auto factor = [&](const View& B) {
      Scope scope = tiled ? Scope({.tile = 1, .threads = 1}) : Scope();
      flag::submit(
          {.operation = &flag::operation(name), .operands = {name == "lu_nopiv" ? B : lower(B)}, .plan = plan});
      require(scope.end() == 0);
    };
    factor(expected);
    on_small_stack([&] { factor(A); });
    require_equal(to_host(A), to_host(expected));
  });
}

Test(stack, errors_and_exception_flags_come_back_from_the_spare_stack) {
  static int depth = 0;
  const auto descend = [](const View& A) {
    if (++depth < 200) return void(chol(A, "unb_descend"));
    std::feraiseexcept(FE_INVALID);
    throw std::range_error("at the bottom");
  };
  flag::register_variant("chol", {"unb_descend", +descend});
  bool caught = false, raised = false;
  on_small_stack([&] {
    std::feclearexcept(FE_ALL_EXCEPT);
    try {
      chol(lower(filled(2, 2, 1)), "unb_descend");
    } catch (const std::range_error&) {
      caught = true;
    }
    raised = std::fetestexcept(FE_INVALID) != 0;
  });
  cr_expect(caught && raised && depth == 200);
}

Test(scopes, a_thread_that_ends_in_a_tiled_scope_has_its_tasks_run) {
  FLAG_Set_backend("cpu");
  FLAG_Init();
  const Matrix A = filled(20, 20, 1);
  std::thread([&] {
    FLAG_Begin_tiled(8);
    FLAG_Scal(FLAG_TWO, A);
  }).join();
  cr_expect(least_element(A) == 2);
}

Test(scopes, one_may_hold_very_many_factorizations) {
  // This takes about a second. A search through the earlier matrices for each new one would take many minutes.
  const rlimit seconds{120, 120};
  cr_assert(setrlimit(RLIMIT_CPU, &seconds) == 0);
  constexpr int count = 600'000;
  std::array<double, 4> elements{};
  const flag::Device cpu("cpu");
  Scope scope;
  for (int i = 0; i < count; ++i) {
    const bool taken = i % 10 == 0;
    elements = {taken || i > count / 2 + 1 ? -1.0 : 1.0, 0, 0, i > count / 2 ? -1.0 : 1.0};
    const Matrix A = Matrix::attach(Type::float64, 2, 2, elements.data(), 1, 2, cpu);
    chol(lower(A));
    if (taken && take_info(A) != 1) cr_assert_fail("matrix %d has the wrong info", i);
  }
  cr_expect(scope.end() == 2);
}

// On a busy machine, a thread may not run for a long time. Here the others do not run at all, for as long as it takes.
Test(team, no_call_waits_for_a_helper_that_is_not_running, .timeout = 120) {
  static std::atomic<int> stopped = 0;
  static std::atomic<bool> released = false;
  const auto threads_now = [] {
    std::set<int> ids;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
      ids.insert(std::stoi(task.path().filename()));
    return ids;
  };
  const std::set<int> earlier = threads_now();
  with_each_product([](const auto&) {});
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  std::signal(SIGUSR1, [](int) {
    for (++stopped; !released;) usleep(1000);
  });
  int helpers = 0;
  for (const int id : threads_now()) helpers += !earlier.contains(id) && tgkill(getpid(), id, SIGUSR1) == 0;
  cr_assert(helpers > 0);
  while (stopped < helpers) usleep(1000);

  with_each_product([](const auto& multiply) {
    const Matrix C = filled(200, 200, 0);
    multiply(filled(200, 200, 1), filled(200, 200, 2), C);
    cr_expect(least_element(C) == 400);
  });
  released = true;
}
