// Every operation and variant by blocks.
#include "support/random_call.hpp"
#include "support/rejection.hpp"

#include <flamegpu/FLAG.h>

using namespace test;
using flag::lower, flag::Matrix, flag::TaskRecord;

namespace {

std::vector<TaskRecord> tasks_of(flag::Blocks blocks, const std::function<void()>& calls) {
  std::vector<TaskRecord> tasks;
  blocks.record = &tasks;
  flag::Scope scope(blocks);
  calls();
  require(scope.end() == 0);
  return tasks;
}

std::size_t first_of(const std::vector<TaskRecord>& tasks, const std::string& operation) {
  return std::ranges::find(tasks, operation, &TaskRecord::operation) - tasks.begin();
}

// Whether one task must wait for the other, through any others.
bool follows(const std::vector<TaskRecord>& tasks, std::size_t later, std::size_t earlier) {
  std::vector<bool> waits(tasks.size());
  waits.at(earlier) = true;
  for (std::size_t i = earlier + 1; i <= later; ++i) {
    waits.at(i) = std::ranges::any_of(tasks[i].after, [&](std::size_t other) -> bool { return waits[other]; });
  }
  return waits.at(later);
}

}  // namespace

Test(operations, every_variant_passes_its_residual) {
  Trials().run([](Trial& t) {
    const flag::Operation& operation = each_operation(t, has_residual);
    // Simulated devices are slow, and the splitting is the same for all.
    const auto plans = plans_of(operation.name, t.between("block", 1, 7));
    const std::string plan = t.device.on_host() ? t.each("plan", plans) : t.any("plan", plans);
    const RandomCall problem(t, operation, 0, t.device.on_host() ? 17 : 11);
    flag::Scope scope({.tile = t.between("tile", 2, 7),
                       .threads = 2,
                       .merge = t.between("merge", 0, 3),
                       .shuffle = static_cast<std::uint64_t>(t.between("shuffle", 0, 9))});
    problem.run(plan);
    require(scope.end() == 0);
    require(problem.residual() < flag::residual_limit, "the residual is " + std::to_string(problem.residual()));
  });
}

Test(operations, give_the_same_bits_on_any_threads_and_in_any_order) {
  Trials().on_host().of({flag::Type::float64, flag::Type::complex64}).run([](Trial& t) {
    const RandomCall problem(t, each_operation(t, has_residual), 40, 90);
    const flag::Blocks alone{.tile = t.between("tile", 9, 19), .threads = 1, .merge = t.between("merge", 0, 2)};
    // The default plan of an operation that chooses for itself may be a single panel at these sizes.
    const flag::Operation& operation = *problem.call().operation;
    const auto blocked =
        std::ranges::find(operation.variants, true, [](auto& each) { return each.body.takes_block(); });
    const bool is_whole =
        tasks_of(alone, [&] { problem.run(""); }).size() == 1 && (operation.default_plan || operation.by_blocks);
    const std::string plan = is_whole ? blocked->name + ":8" : "";
    const auto result_with = [&](const flag::Blocks& blocks) {
      problem.restore();
      require(tasks_of(blocks, [&] { problem.run(plan); }).size() > 1, "the call was not split");
      return to_host(problem.output());
    };
    const Dense expected = result_with(alone);
    for (const int threads : {2, 3, 5}) {
      flag::Blocks blocks = alone;
      blocks.threads = threads;
      blocks.shuffle = threads - 2;
      require_equal(result_with(blocks), expected);
    }
  });
}

Test(operations, cholesky_has_the_textbook_tasks_whatever_its_variant) {
  Trials().on_host().of_double().run([](Trial& t) {
    const Matrix A = to_device(t, t.positive_definite(37));
    const std::string plan = t.each<std::string>("plan", {"", "var1:8", "var2:8", "var3:8", "var3:16", "var2:24"});
    const auto tasks = tasks_of({.tile = 8}, [&] { chol(lower(A), plan); });
    for (const auto& [name, count] : {std::pair("chol", 5), {"trsm", 10}, {"herk", 10}, {"gemm", 10}}) {
      require(std::ranges::count(tasks, name, &TaskRecord::operation) == count, name);
    }
    require(tasks.size() == 35);
  });
}

Test(operations, the_next_panel_overtakes_the_rest_of_the_update) {
  Trials().on_host().of_double().run([](Trial& t) {
    const Matrix A = to_device(t, t.positive_definite(64));
    const Matrix pivots = pivots_for(A), taus(t.type, 1, 64, t.device);
    const std::string name = t.each<std::string>("operation", {"chol", "lu", "qr"});
    const Dim merge = t.each<Dim>("merge", {1, 2});
    const auto tasks = tasks_of({.tile = 8, .threads = 1, .merge = merge}, [&] {
      if (name == "chol") chol(lower(A), "var3:8");
      if (name == "lu") lu(A, pivots, "var5:8");
      if (name == "qr") qr(A, taus, "var1:8");
    });
    const auto second = std::ranges::find(tasks.begin() + 1, tasks.end(), name, &TaskRecord::operation);
    require(second != tasks.end() && !follows(tasks, second - tasks.begin(), second - tasks.begin() - 1));
    // A merged update may be on the critical path itself.
    require(merge > 1 || second->start < std::prev(second)->start,
            "the second panel ran after all of the first update");
  });
}

Test(operations, consecutive_ones_overlap) {
  Trials().on_host().of_double().run([](Trial& t) {
    const Dense a = t.positive_definite(32), x = t.matrix(32, 3);
    const Matrix A = to_device(t, a), B = to_device(t, a * x), C = to_device(t, a);
    const auto solving = tasks_of({.tile = 8}, [&] {
      chol(lower(A));
      chol_solve(lower(A), B);
    });
    const std::size_t last_of_cholesky = 19;
    require(solving[last_of_cholesky].operation == "chol" && !follows(solving, last_of_cholesky + 1, last_of_cholesky));
    t.require_close(to_host(B), x, 100);

    const auto inverting = tasks_of({.tile = 8}, [&] { spdinv(lower(C)); });
    require(!follows(inverting, first_of(inverting, "trinv"), last_of_cholesky));
    require(!follows(inverting, first_of(inverting, "ttmm"), last_of_cholesky));
    t.require_close(merge(lower_part, to_host(C), adjoint(to_host(C))) * a, identity(32), 100);
  });
}

Test(operations, a_users_c_loop_runs_unchanged) {
  const CApi api;
  Trials().run([](Trial& t) {
    const Dense a = t.positive_definite(t.between("n", 10, 23));
    const Matrix A = to_device(t, a);
    require(FLAG_Begin_tiled(t.between("tile", 3, 6)) == 0);
    for (auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] : sweep(diagonal(A), flag::forward, 7)) {
      FLAG_Chol(FLAG_LOWER_TRIANGULAR, A11);
      FLAG_Trsm(FLAG_RIGHT, FLAG_LOWER_TRIANGULAR, FLAG_CONJ_TRANSPOSE, FLAG_NONUNIT_DIAG, FLAG_ONE, A11, A21);
      FLAG_Herk(FLAG_LOWER_TRIANGULAR, FLAG_NO_TRANSPOSE, FLAG_MINUS_ONE, A21, FLAG_ONE, A22);
    }
    require(FLAG_End() == 0);
    t.require_close(to_host(A), merge(lower_part, cholesky(a), a), max_abs(a));
  });
}
