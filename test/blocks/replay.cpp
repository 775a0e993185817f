// Calls that are captured once and replayed.
#include "blocks/gpus.hpp"
#include "support/random_call.hpp"
#include "support/rejection.hpp"

#include <flamegpu/FLAG.h>

#include <thread>

using namespace test;
using flag::Matrix, flag::Replay;

namespace {

Trials capturing() {
  std::vector<flag::Device> able = devices();
  std::erase_if(able, [](const flag::Device& device) {
    return device.backend_name() != "sim" && !device.backend_name().starts_with("cu");
  });
  if (able.empty()) skip("no back end that captures is under test");
  return Trials().on(able).of_double();
}

}  // namespace

Test(replay, gives_the_bits_of_the_calls_themselves) {
  capturing().run([](Trial& t) {
    const RandomCall problem(t, each_operation(t, never_waits), 7, 12);
    const bool tiled = t.both("tiled");
    const auto calls = [&] {
      flag::Scope scope = tiled ? flag::Scope({.tile = 4}) : flag::Scope();
      problem.run("");
      require(scope.end() == 0);
    };
    const Dense before = to_host(problem.output());
    const Replay again(t.device, calls);
    require_equal(to_host(problem.output()), before);
    calls();
    const Dense expected = to_host(problem.output());
    for (int i = 0; i < 2; ++i) {
      problem.restore();
      require(again() == 0);
      require_equal(to_host(problem.output()), expected);
    }
  });
}

Test(replay, gives_the_info_of_what_the_matrix_holds_now) {
  const CApi api;
  capturing().run([](Trial& t) {
    const Matrix A(t.type, 9, 9, t.device);
    FLAG_Capture* capture = nullptr;
    require(FLAG_Capture_begin() == 0 && FLAG_Begin_tiled(4) == 0 && FLAG_Chol(FLAG_LOWER_TRIANGULAR, A) == 0);
    require(FLAG_End() == 0 && FLAG_Capture_end(&capture) == 0);
    const auto replay_failing_at = [&](Dim pivot) {
      Dense a = identity(9);
      if (pivot > 0) a(pivot - 1, pivot - 1) = -1;
      copy(to_device(t, a), A);
      return FLAG_Replay(capture);
    };
    for (const Dim pivot : {7, 0, 9}) require(replay_failing_at(pivot) == pivot);
    flag::Scope scope;
    require(replay_failing_at(6) == 0 && replay_failing_at(0) == 0 && scope.end() == 6);
    require(FLAG_Capture_free(&capture) == 0 && !capture);
    handled(FLAG_Replay(capture)).is(FLAG_ERROR_ARGUMENT, "FLAG_Replay", {"null"});
    handled(FLAG_Capture_end(&capture)).is(FLAG_ERROR_STATE, "FLAG_Capture_end", {"no FLAG_Capture_begin"});
  });
}

Test(replay, reports_a_pivot_outside_the_rows) {
  capturing().run([](Trial& t) {
    const Matrix B = to_device(t, Dense(4, 2, 1)), pivots(flag::Type::int32, 4, 1, t.device);
    const Replay swap(t.device, [&] { apply_pivots(pivots, B); });
    set(9, pivots);
    swap();
    require(contains(THROWN_BY(flag::sync()).message, "skipped pivot"));
    set(0, pivots);
    swap();
    require_equal(to_host(B), Dense(4, 2, 1));
  });
}

Test(replay, misuse_is_named_and_leaves_the_device_usable) {
  capturing().run([](Trial& t) {
    Matrix A = to_device(t, Dense(5, 5, 1));
    const Matrix host(t.type, 5, 5, flag::Device("cpu"));
    const auto refusal = [&](const std::function<void()>& call) {
      const auto calls = [&] {
        scal(7, A);
        call();
      };
      return THROWN_BY(const Replay replay(t.device, calls)).message;
    };
    require(contains(refusal([&] { to_host(A); }), "being captured"));
    require(contains(refusal([&] { flag::sync(); }), "being captured"));
    require(contains(refusal([&] { set(1, host); }), "is on cpu"));
    require(contains(refusal([&] { const Replay inner(t.device, [] {}); }), "cannot begin inside"));
    THROWN_BY(Replay(host.device(), [] {})).is(FLAG_ERROR_BACKEND, "Replay", {"cannot capture"});

    const Replay twice(t.device, [&] { scal(2, A); });
    twice();
    require_equal(to_host(A), Dense(5, 5, 2));
    std::string elsewhere;
    std::thread([&] { elsewhere = THROWN_BY(twice()).message; }).join();
    require(contains(elsewhere, "another thread"));
    A = Matrix();
    THROWN_BY(twice()).is(FLAG_ERROR_OBJECT, "Replay", {"already been freed"});
  });
}

Test(replay, holds_batches_stops_and_a_loops_own_failures) {
  capturing().run([](Trial& t) {
    const Matrix A = to_device(t, Dense(2, 4, 0)), counts(flag::Type::int32, 3, 1, t.device);
    const flag::View info = counts.block(0, 0, 2, 1), passed = counts.block(2, 0, 1, 1);
    const Replay again(t.device, [&] {
      chol_batch(lower(A), info);
      set(0, passed);
      for (flag::Stop stop(passed); auto [x0, chi1, x2] : sweep(columns(A.block(1, 0, 1, 4)), flag::forward, 1)) {
        if (stop.unless_above(chi1, 0)) break;
      }
      fail_unless_above(A.block(1, 1, 1, 1), 2, A.block(1, 1, 1, 1));
    });
    transfer(to_device(t, {{1, 0, 1, 0}, {1, 10, 1, 1}}), A);
    require(again() == 0);
    require_equal(to_host(counts), column({0, 2, 3}));
    transfer(to_device(t, {{1, 0, 1, 0}, {1, 2, -1, 2}}), A);
    require(again() == 2);
    require_equal(to_host(counts), column({0, 0, 2}));
  });
}
