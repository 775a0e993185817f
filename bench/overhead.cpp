// What the library costs around the arithmetic: a loop's partitioning, and a call's checks and dispatch.
#include <flamegpu/FLAG.h>
#include <flamegpu/backends/backend.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/bench.hpp"
#include "bench/targets.hpp"
#include "cli/command.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

// Makes the compiler produce the value, and forget what it knew of memory.
void keep(const auto& value) { asm volatile("" : : "r"(&value) : "memory"); }

class Cost {
 public:
  Cost(const char* what, const char* api, auto work)
      : what_(what), api_(api), batch_([work] {
          for (int i = 0; i < repeats; ++i) work();
        }) {}
  // One of the tasks of a Cholesky factorization: splitting, dependences, the ready queue and the call.
  Cost(const char* what, const View& A, int threads)
      : what_(what), api_("C++"), most_(most_task_nanoseconds), batch_([A, threads] {
          Scope scope({.tile = 1, .threads = threads});
          chol(lower(A));
          scope.end();
        }) {
    const Dim n = A.length();
    count_ = n * (n + 1) * (n + 2) / 6;
  }

  void sample() {
    const compare::Stopwatch watch;
    batch_();
    nanoseconds_ = std::min(nanoseconds_, 1e9 * watch.seconds() / static_cast<double>(count_));
  }

  compare::Cells cells(Tally& tally) const {
    return {what_, api_, compare::figure(nanoseconds_), fmt::format("< {}", most_),
            tally.verdict(nanoseconds_ < most_)};
  }

 private:
  static constexpr int repeats = 2000;

  const char* what_;
  const char* api_;
  double most_ = most_nanoseconds;
  Dim count_ = repeats;
  std::function<void()> batch_;
  double nanoseconds_ = HUGE_VAL;
};

// A back end whose routines return at once, which leaves only the way to them.
Device idle_device() {
  static const Device device = [] {
    const auto nothing = [](FLAG_Queue*, const auto*) -> FLAG_Error { return FLAG_SUCCESS; };
    FLAG_Backend table{};
    table.size = sizeof table;
    table.name = "idle";
    table.base = "cpu";
    table.gemm = nothing;
    table.rank_k = nothing;
    table.trsm = table.trmm = nothing;
    table.chol = nothing;
    table.gemv = nothing;
    table.symv = nothing;
    register_backend(table);
    return Device("idle");
  }();
  return device;
}

void c_cycle(const View& A) {
  FLAG_Obj ATL, ATR, ABL, ABR, A00, A01, A02, A10, A11, A12, A20, A21, A22;
  FLAG_Part_2x2(A, &ATL, &ATR, &ABL, &ABR, 0, 0, FLAG_TL);
  FLAG_Repart_2x2_to_3x3(ATL, ATR, &A00, &A01, &A02, &A10, &A11, &A12, ABL, ABR, &A20, &A21, &A22, 2, 2, FLAG_BR);
  FLAG_Cont_with_3x3_to_2x2(&ATL, &ATR, A00, A01, A02, A10, A11, A12, &ABL, &ABR, A20, A21, A22, FLAG_TL);
}

void cpp_cycle(const View& A) {
  auto step = sweep(diagonal(A), forward, 2).begin();
  keep(*step);
  keep(++step);
}

}  // namespace

void overhead_table(const Selection& selection, Tally& tally) {
  FLAG_Init();
  const Device idle = idle_device();
  const Matrix A(Type::float64, 8, 8, idle), B(Type::float64, 8, 8, idle), C(Type::float64, 8, 8, idle);
  const std::vector<compare::Column> columns{
      {"what", 34, true}, {"API", 0, true}, {"ns", 6}, {"target", 7}, {"", 0, true}};
  cli::print(fmt::format("\nOverhead on {}: a call's is its checks and dispatch, to a routine that does nothing\n\n{}",
                         Device("cpu").name(), heading_line(columns)));
  std::vector<Cost> costs;
  const auto both = [&](const char* what, const auto& in_c, const auto& in_cpp) {
    costs.emplace_back(what, "C", in_c);
    costs.emplace_back(what, "C++", in_cpp);
  };
  constexpr auto lower_part = FLAG_LOWER_TRIANGULAR;
  constexpr auto plain = FLAG_NO_TRANSPOSE;
  constexpr auto across = FLAG_CONJ_TRANSPOSE;
  both("partition, repartition, continue", [&] { c_cycle(A); }, [&] { cpp_cycle(A); });
  both("gemm", [&] { FLAG_Gemm(plain, plain, FLAG_MINUS_ONE, A, B, FLAG_ONE, C); }, [&] { gemm(-1, A, B, 1, C); });
  both(
      "herk", [&] { FLAG_Herk(lower_part, plain, FLAG_MINUS_ONE, A, FLAG_ONE, C); }, [&] { herk(-1, A, 1, lower(C)); });
  both(
      "trsm", [&] { FLAG_Trsm(FLAG_RIGHT, lower_part, across, FLAG_NONUNIT_DIAG, FLAG_ONE, A, B); },
      [&] { trsm(right, 1, adjoint(lower(A)), B); });
  both("chol", [&] { FLAG_Chol(lower_part, A); }, [&] { chol(lower(A)); });
  const View x = B.block(0, 0, 8, 1), y = C.block(0, 0, 8, 1);
  both("gemv", [&] { FLAG_Gemv(plain, FLAG_MINUS_ONE, A, x, FLAG_ONE, y); }, [&] { gemv(-1, A, x, 1, y); });
  both("symv", [&] { FLAG_Symv(lower_part, FLAG_MINUS_ONE, A, x, FLAG_ONE, y); }, [&] { symv(-1, lower(A), x, 1, y); });
  const Matrix tiled(Type::float64, 24, 24, idle);
  costs.emplace_back("a task, on one thread", tiled, 1);
  costs.emplace_back("a task, on two threads", tiled, 2);

  // In turns, so that a busy moment cannot spoil all the samples of one.
  for (int round = 0; round < (selection.quick ? 2 : 1000); ++round) std::ranges::for_each(costs, &Cost::sample);
  for (const Cost& cost : costs) cli::print(line(columns, cost.cells(tally)));
}

}  // namespace flag::bench
