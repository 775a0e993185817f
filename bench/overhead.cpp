// What the library costs around the arithmetic: a loop's partitioning, and a call's checks and dispatch.
#include <flamegpu/FLAG.h>
#include <flamegpu/backends/backend.h>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/bench.hpp"

namespace flag::bench {
namespace {

// Makes the compiler produce the value, and forget what it knew of memory.
void keep(const auto& value) { asm volatile("" : : "r"(&value) : "memory"); }

// One line of the table.
struct Cost {
  const char *what, *api;
  double limit;            // in nanoseconds
  compare::Sample sample;  // the seconds of one call or task, from a batch of many
};

Cost cost_of_calls(const char* what, const char* api, auto work) {
  constexpr int repeats = 2000;
  return {what, api, max_nanoseconds, [work] {
            const compare::Stopwatch watch;
            for (int i = 0; i < repeats; ++i) work();
            return watch.seconds() / repeats;
          }};
}

// One of the tasks of a Cholesky factorization: splitting, dependences, the ready queue and the call.
Cost cost_of_task(const char* what, const View& A, int threads) {
  return {what, "C++", max_task_nanoseconds, [A, threads] {
            const Dim n = A.length(), tasks = n * (n + 1) * (n + 2) / 6;
            const compare::Stopwatch watch;
            Scope scope({.tile = 1, .threads = threads});
            chol(lower(A));
            scope.end();
            return watch.seconds() / static_cast<double>(tasks);
          }};
}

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
  const std::vector<Column> columns{{"what", 34, true}, {"API", 0, true}, {"ns", 6}, {"target", 7}, {"", 0, true}};
  print(fmt::format("\nOverhead on {}: a call's is its checks and dispatch, to a routine that does nothing\n\n{}",
                    Device("cpu").name(), heading_line(columns)));
  std::vector<Cost> costs;
  const auto both = [&](const char* what, const auto& in_c, const auto& in_cpp) {
    costs.push_back(cost_of_calls(what, "C", in_c));
    costs.push_back(cost_of_calls(what, "C++", in_cpp));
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
  costs.push_back(cost_of_task("a task, on one thread", tiled, 1));
  costs.push_back(cost_of_task("a task, on two threads", tiled, 2));

  std::vector<compare::Sample> samples;
  std::ranges::transform(costs, std::back_inserter(samples), &Cost::sample);
  const std::vector<double> seconds = compare::best_in_rounds(samples, selection.quick ? 1 : 999);
  for (std::size_t i = 0; const auto& [what, api, limit, sample] : costs) {
    const double nanoseconds = 1e9 * seconds[i++];
    print(line(columns,
               {what, api, figure(nanoseconds), fmt::format("< {}", limit), tally.verdict(nanoseconds < limit)}));
  }
}

}  // namespace flag::bench
