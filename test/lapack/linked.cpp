// libflag_lapack.so, linked into a program that knows only the Fortran symbols.
#include "support/support.hpp"

#include <flamegpu/flag.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csetjmp>
#include <numeric>
#include <thread>

#include "lapack/fortran.hpp"

namespace {

std::string complaint;
std::jmp_buf* jump_target = nullptr;

// The back end is read once, so each gets a process of its own: this program again, for the cases of one suite.
test::Outcome rerun(const std::string& cases, std::vector<std::string> environment) {
  environment.insert(environment.begin(), {"env", "-u", "BXFI_MAP"});
  environment.insert(environment.end(), {test::built("test/bin/lapack"), "--filter", cases});
  return test::run(environment);
}

// Its Cholesky factor is all `root`.
Numbers min_matrix(int n, double root = 1) {
  Numbers a(static_cast<std::size_t>(n) * n);
  for (int k = 0; k < n * n; ++k) a[k] = root * root * (1 + std::min(k % n, k / n));
  return a;
}

}  // namespace

extern "C" FLAG_API void xerbla_(const char* name, const int* position, std::size_t length) {
  complaint = std::string(name, length) + std::to_string(*position);
  if (jump_target) std::longjmp(*jump_target, 1);
}

Test(calls, solve_a_positive_definite_system_and_leave_the_other_triangle) {
  Numbers a{4, 2, 2, -7, 5, 3, -7, -7, 6}, b{14, 21, 26};
  int info = -99;
  dposv_("lower", 3, 1, a.data(), 3, b.data(), 3, info);
  cr_expect(info == 0);
  cr_expect(a == Numbers({2, 1, 1, -7, 2, 1, -7, -7, 2}));
  cr_expect(b == Numbers({1, 2, 3}));
}

Test(calls, take_negative_increments) {
  const Numbers a{1, 3, 2, 4}, x{10, NAN, 1};
  Numbers y{NAN, -7, -7, NAN};
  dgemv_("N", 2, 2, 1, a.data(), 2, x.data(), -2, 0, y.data(), -3);
  cr_expect(y == Numbers({43, -7, -7, 21}));
}

Test(calls, take_an_output_in_the_unused_half_of_a_triangle) {
  Numbers packed{2, 1, 1, 1, -7, 2, 1, 1, 4, -7, 2, 1, 6, -7, -7, 2};
  dtrsm_("R", "L", "N", "U", 1, 2, 1, &packed[4], 4, &packed[8], 4);
  cr_expect(packed[8] == 4 - 2 * 6 && packed[12] == 6);
}

Test(calls, give_lapacks_info_and_pivots) {
  int info = 0;
  Numbers singular{2, 1, 4, 4, 2, 8, 1, 3, 2};
  std::array<int, 3> pivots{};
  dgetrf_(3, 3, singular.data(), 3, pivots.data(), info);
  cr_expect(info == 2 && pivots == (std::array{3, 2, 3}));

  Numbers triangle{2, 5, -7, 0};
  dtrtri_("L", "N", 2, triangle.data(), 2, info);
  cr_expect(info == 2 && triangle == Numbers({2, 5, -7, 0}));
  dpotrf_("L", 2, triangle.data(), 2, info);
  cr_expect(info == 2);
}

// Trust-region methods find a direction of negative curvature from these rows.
Test(calls, keep_the_factor_up_to_a_failed_pivot) {
  for (const auto& [n, pivot] : {std::pair{3, 2}, {70, 7}, {70, 44}, {70, 70}}) {
    for (const char* uplo : {"L", "U"}) {
      Numbers a = min_matrix(n, 2);
      a[(pivot - 1) * (n + 1UL)] -= 5;
      int info = 0, wrong = 0;
      dpotrf_(uplo, n, a.data(), n, info);
      for (int j = 0; j < pivot - 1; ++j) {
        for (int i = j; i < pivot; ++i) wrong += a[*uplo == 'L' ? i + j * n : j + i * n] != 2;
      }
      cr_expect(info == pivot && wrong == 0, "%s, pivot %d of %d: %d are wrong", uplo, pivot, n, wrong);
    }
  }
}

Test(calls, give_lapacks_reflectors_and_answer_a_workspace_query) {
  Numbers a{3, 4, 0, 5}, tau{NAN, NAN}, work{NAN, NAN};
  int info = -99;
  dgeqrf_(2, 2, a.data(), 2, tau.data(), work.data(), -1, info);
  cr_expect(info == 0 && work[0] == 2 && a[0] == 3);
  dgeqrf_(2, 2, a.data(), 2, tau.data(), work.data(), 2, info);
  cr_expect(info == 0 && a[0] == -5 && a[1] == 0.5 && std::abs(tau[0] - 1.6) < 1e-15 && tau[1] == 0);
}

Test(calls, come_from_several_threads) {
  static constexpr int n = 90;
  std::array<int, 4> wrong{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(wrong.size());
    for (int id = 0; id < 4; ++id) {
      threads.emplace_back([id, &wrong] {
        const double root = 1U << static_cast<unsigned>(id);
        Numbers a = min_matrix(n, root);
        dpotrf_("U", n, a.data(), n, wrong.at(id));
        for (int k = 0; k < n * n; ++k) wrong.at(id) += k % n <= k / n && a[k] != root;
      });
    }
  }
  cr_expect(wrong == (std::array<int, 4>{}));
}

// Without a plan, these go straight to the back end, in forms that no other caller gives it.
Test(linked, wide_and_tall_factorizations_agree_with_the_cpp_api) {
  flag::set_threads(2);
  for (const auto& [m, n] : {std::pair{3, 900}, {60, 400}, {900, 3}, {700, 90}, {150, 150}}) {
    const int k = std::min(m, n);
    const flag::Device cpu("cpu");
    const auto attached = [&](Numbers& a, int rows, int cols) {
      return flag::Matrix::attach(flag::Type::float64, rows, cols, a.data(), 1, rows, cpu);
    };
    const auto distance = [](const Numbers& x, const Numbers& y) {
      return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0, std::plus(),
                                   [](double a, double b) { return std::abs(a - b); });
    };
    Numbers given(static_cast<std::size_t>(m) * n), taus(k), inverse_taus(k), work(n);
    randomize(attached(given, m, n), flag::Structure::general, 5);
    Numbers direct = given, planned = given;
    std::vector<int> pivots(k);
    int info = -1;
    dgetrf_(m, n, direct.data(), m, pivots.data(), info);
    lu(attached(planned, m, n), flag::Matrix(flag::Type::int32, k, 1, cpu), "var5:16");
    cr_expect(info == 0 && distance(direct, planned) < 1e-7, "LU of %d x %d", m, n);

    direct = planned = given;
    dgeqrf_(m, n, direct.data(), m, taus.data(), work.data(), n, info);
    qr(attached(planned, m, n), attached(inverse_taus, 1, k), "unb_var1");
    for (double& tau : inverse_taus) tau = tau == flag::identity_tau ? 0 : 1 / tau;
    cr_expect(info == 0 && distance(direct, planned) + distance(taus, inverse_taus) < 1e-7, "QR of %d x %d", m, n);
  }
}

Test(linked, long_vectors_take_any_increment_on_any_threads) {
  constexpr int n = 1500, step = -2;
  Numbers a(static_cast<std::size_t>(n) * n);
  for (const int threads : {1, 3}) {
    flag::set_threads(threads);
    // Element i of x is i + 1, and those between must stay as they are.
    Numbers x(2 * n - 1, -7);
    const auto at = [&](int i) -> double& { return x[static_cast<std::size_t>(2) * (n - 1 - i)]; };
    for (int i = 0; i < n; ++i) at(i) = i + 1;
    const Numbers given = x, ones(n, 1);
    std::ranges::fill(a, 0);
    dger_(n, n, 1, x.data(), step, ones.data(), 1, a.data(), n);
    cr_expect(a[0] == 1 && a[n - 1] == n && a.back() == n && a[n + 700] == 701);
    dtrmv_("L", "N", "N", n, a.data(), n, x.data(), step);
    bool right = x[1] == -7;
    for (int i = 0; i < n; ++i) right &= at(i) == (i + 1.0) * (i + 1) * (i + 2) / 2;
    dtrsv_("L", "N", "N", n, a.data(), n, x.data(), step);
    cr_expect(right && x == given, "%d threads", threads);
  }
}

Test(linked, a_failed_pivot_keeps_its_value_on_the_host) {
  setenv("FLAG_BACKEND", "cpu", 1);
  for (const auto& [n, pivot] : {std::pair{3, 2}, {70, 44}, {900, 333}}) {
    Numbers a = min_matrix(n);
    double& failed = a[(pivot - 1) * (n + 1UL)];
    failed -= 5;
    int info = 0;
    dpotrf_("L", n, a.data(), n, info);
    cr_expect(info == pivot && failed == -4, "pivot %d of %d is %g", pivot, n, failed);
  }
}

Test(linked, bad_arguments_go_to_xerbla) {
  double a = 4;
  int info = 0;
  dpotrf_("L", 2, &a, 1, info);
  cr_expect(info == -4 && complaint == "DPOTRF4" && a == 4, "%s", complaint.c_str());
  dtrsm_("L", "L", "X", "N", 1, 1, 1, &a, 1, &a, 1);
  cr_expect(complaint == "DTRSM 3", "%s", complaint.c_str());
}

Test(linked, works_on_every_back_end) {
  for (const std::string& backend : test::backends()) {
    const test::Outcome outcome = rerun("calls/*", {"FLAG_BACKEND=" + backend, "FLAG_PLAN=chol=var2:32"});
    cr_expect(outcome.status == 0 && test::contains(outcome.err, "Passing: 14"), "%s: %s", backend.c_str(),
              outcome.err.c_str());
  }
}

// As Python's multiprocessing makes them.
Test(linked, a_child_can_call_after_its_parent_used_threads) {
  const auto factors = [] {
    constexpr int n = 400;
    Numbers a = min_matrix(n);
    int info = -99;
    dpotrf_("L", n, a.data(), n, info);
    return info == 0 && a.back() == 1;
  };
  flag::set_threads(2);
  cr_assert(factors());
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(factors() ? 0 : 1);
  }
  int status = -1;
  cr_expect(waitpid(child, &status, 0) == child && status == 0, "the status is %d", status);
}

// Even after an xerbla_ that jumps, as R's does.
Test(linked, runs_the_plan_that_the_environment_names) {
  struct Counter : flag::Observer {
    int calls = 0;
    void finished(const flag::Call& call, int /*depth*/) override { calls += call.operation->name == "chol"; }
  } counter;
  setenv("FLAG_PLAN", "trsm=var1:4, chol=var3:1", 1);
  Numbers a{4, 2, 2, 2, 5, 3, 2, 3, 6};
  int info = 0;
  static std::jmp_buf top;
  jump_target = &top;
  if (setjmp(top) == 0) dpotrf_("L", -1, a.data(), 3, info);
  cr_expect(complaint == "DPOTRF2");
  dpotrf_("L", 3, a.data(), 3, info);
  cr_expect(counter.calls == 1 + 3);
}

Test(linked, a_bad_setting_is_named) {
  for (const std::string setting : {"FLAG_PLAN=chol=var9", "FLAG_PLAN=cholesky=var9", "FLAG_BACKEND=var9"}) {
    const test::Outcome outcome = rerun("calls/solve*", {setting});
    cr_expect(outcome.status != 0 && test::contains(outcome.err, "libflag_lapack: dposv: "), "%s", outcome.err.c_str());
    cr_expect(test::contains(outcome.err, "'var9'") || test::contains(outcome.err, "'cholesky'"), "%s",
              outcome.err.c_str());
  }
}
