// The executor on GPUs: streams, several devices, and spread matrices.
#include "blocks/gpus.hpp"

#include "blocks/program.hpp"
#include "support/mock.hpp"
#include "support/random_call.hpp"
#include "support/rejection.hpp"

#include <flamegpu/FLAG.h>

#include <numeric>
#include <set>

using namespace test;
using flag::Matrix, flag::TaskRecord, flag::View;

namespace {

std::uint64_t any_shuffle(Trial& t) { return t.either("shuffled") ? t.between("shuffle", 1, 999) : 0; }

void programs_match_program_order(Trial& t) {
  const std::vector<int> devices = each_count_of_devices(t);
  const bool spread = t.both("spread");
  const auto integers = [&] {
    return generate(Program::order, Program::order, [&](Dim, Dim) { return std::round(3 * t.number().real()); });
  };
  const Matrix A = to_device(t, integers()), B = to_device(t, integers());
  const auto seed = static_cast<unsigned>(t.between("seed", 1, 1000000));
  const Dim tile = t.between("tile", 3, 6);
  const std::vector<int> others(devices.begin(), devices.begin() + t.between("devices of B", 1, std::ssize(devices)));
  Program plain(A, B, seed);
  Program tiled =
      spread ? Program({spread_copy(A, tile, devices), spread_copy(B, tile, others)}, seed) : Program(A, B, seed);
  constexpr int steps = 20;
  for (int i = 0; i < steps; ++i) plain.step();
  flag::Scope scope({.tile = tile, .devices = devices, .merge = t.between("merge", 0, 2), .shuffle = any_shuffle(t)});
  for (int i = 0; i < steps; ++i) tiled.step();
  require(scope.end() == 0);
  for (const int which : {0, 1}) require_equal(to_host(tiled.matrix(which)), to_host(plain.matrix(which)));
}

void operations_pass_their_residuals(Trial& t) {
  const flag::Operation& operation = each_operation(t, has_residual);
  const std::string plan = t.either("planned") ? t.any("plan", plans_of(operation.name, t.between("block", 2, 7))) : "";
  const RandomCall problem(t, operation, 7, 13);
  std::vector<int> devices = device_numbers(t, static_cast<int>(t.between("devices", 2, 3)));
  if (t.either("reversed")) std::ranges::reverse(devices);
  flag::Scope scope({.tile = t.between("tile", 3, 5), .devices = devices, .shuffle = any_shuffle(t)});
  problem.run(plan);
  require(scope.end() == 0);
  require(problem.residual() < flag::residual_limit, "the residual is " + std::to_string(problem.residual()));
}

}  // namespace

Test(gpus, random_programs_with_peer_access) { on_gpus(true).rounds(24).run(programs_match_program_order); }
Test(gpus, random_programs_without_peer_access) { on_gpus(false).rounds(24).run(programs_match_program_order); }
Test(gpus, every_operation_with_peer_access) { on_gpus(true).run(operations_pass_their_residuals); }
Test(gpus, every_operation_without_peer_access) {
  on_gpus(false).of({flag::Type::complex64}).run(operations_pass_their_residuals);
}

Test(gpus, a_spread_matrix_is_factored_and_solved_with) {
  on_gpus().run([](Trial& t) {
    const std::vector<int> devices = device_numbers(t, 3);
    const std::string way = t.each<std::string>("way", {"lower", "upper", "var2:5", "lu", "qr"});
    const Dense a = t.positive_definite(14), x = t.matrix(14, 2);
    const Matrix A = spread_copy(to_device(t, a), 4, devices), B = to_device(t, a * x);
    if (way == "lu") {
      const Matrix pivots = pivots_for(A);
      require(lu(A, pivots) == 0);
      lu_solve(flag::left, A, pivots, B);
    } else if (way == "qr") {
      const Matrix T = triangles_for(A);
      qr(A, T);
      qr_solve(A, T, B);
    } else {
      const View triangle = way == "upper" ? upper(A) : lower(A);
      require(chol(triangle, way.starts_with("var") ? way : "") == 0);
      chol_solve(triangle, B);
    }
    t.require_close(to_host(B), x, 100);
  });
}

Test(gpus, the_parts_of_a_spread_matrix_are_its_block_columns) {
  const CApi api;
  on_gpus().run([](Trial& t) {
    const std::vector<int> devices = each_count_of_devices(t);
    const int count = static_cast<int>(devices.size());
    const Dense a = generate(3, 11, [](Dim, Dim j) { return j / 2; });
    FLAG_Obj object, part;
    require(FLAG_Obj_create_spread(FLAG_DOUBLE, 3, 11, 2, count, devices.data(), &object) == 0);
    const View A = object;
    transfer(to_device(t, a), A);
    const flag::Spread spread = spread_of(A).value_or(flag::Spread{});
    for (Dim j = 0; j < 6; ++j) {
      require(spread.column(j).device().index() == devices[j % count]);
      require_equal(to_host(spread.column(j)), Dense(3, j < 5 ? 2 : 1, static_cast<double>(j)));
    }

    require(FLAG_Obj_spread_part(object, count - 1, &part) == 0);
    flag::Scope scope({.tile = 2});
    scal(2, A);
    flag::set(1, part);
    scal(3, A);
    require(scope.end() == 0);
    require_equal(to_host(A), generate(3, 11, [&](Dim, Dim j) { return j / 2 % count == count - 1 ? 3 : j / 2 * 6; }));
    handled(FLAG_Obj_spread_part(object, count, &part)).is(FLAG_ERROR_ARGUMENT, "FLAG_Obj_spread_part", {"no part"});
    require(FLAG_Obj_free(&object) == 0);
  });
}

// It is longer than the relays together, so each is used again.
Test(gpus, a_long_copy_goes_through_the_host_in_pieces) {
  on_gpus(false).run([](Trial& t) {
    const flag::Device other(t.device.backend_name(), device_numbers(t, 2).back());
    const auto [m, n] = t.both("tall") ? std::pair<Dim, Dim>(600000, 2) : std::pair<Dim, Dim>(1000, 1200);
    std::vector<double> sent(m * n), received(m * n);
    std::iota(sent.begin(), sent.end(), 0);
    const Matrix from(t.type, m, n, t.device), to(t.type, m, n, other);
    upload_async(sent.data(), m, from);
    transfer_async(from, to);
    download(to, received.data(), m);
    require(sent == received);
  });
}

Test(gpus, info_is_the_sequential_one) {
  on_gpus().rounds(16).run([](Trial& t) {
    const std::vector<int> devices = each_count_of_devices(t);
    const Dim first = t.between("pivot", 0, 12);
    Dense a = identity(13), b = identity(13);
    for (const Dim bad : {first, t.between("later pivot", first, 12)}) a(bad, bad) = 0;
    b(0, 0) = 0;
    const Matrix A = t.either("spread") ? spread_copy(to_device(t, a), 3, devices) : to_device(t, a);
    const Matrix B = to_device(t, b);
    flag::Scope scope({.tile = 3, .devices = devices, .shuffle = any_shuffle(t)});
    t.either("lu") ? lu(A, pivots_for(A)) : chol(lower(A));
    chol(lower(B));
    require(scope.end() == first + 1);
  });
}

Test(gpus, any_streams_give_the_same_bits) {
  on_gpus().run([](Trial& t) {
    const RandomCall problem(t, flag::operation(t.each<std::string>("operation", {"chol", "lu", "qr"})), 13, 17);
    const auto result_with = [&](int threads, std::uint64_t shuffle) {
      problem.restore();
      flag::Scope scope({.tile = 4, .threads = threads, .devices = device_numbers(t, 2), .shuffle = shuffle});
      problem.run("");
      require(scope.end() == 0);
      return to_host(problem.output());
    };
    const Dense expected = result_with(1, 0);
    for (const int shuffle : {0, 1}) require_equal(result_with(0, shuffle), expected);
  });
}

Test(gpus, records_have_the_device_the_stream_and_the_times) {
  on_gpus().run([](Trial& t) {
    const std::vector<int> devices = device_numbers(t, 2);
    const bool one_stream = t.both("one stream");
    const Matrix A = to_device(t, min_matrix(18));
    std::vector<TaskRecord> tasks;
    flag::Scope scope({.tile = 3, .threads = one_stream ? 1 : 0, .devices = devices, .record = &tasks});
    chol(lower(A));
    require(scope.end() == 0);
    std::set<int> panel_streams, gemm_streams;
    for (const TaskRecord& task : tasks) {
      const Dim column = task.output.is(View::transposed) ? task.output.object().row : task.output.object().col;
      require(task.device == devices[column / 3 % devices.size()]);
      require(0 <= task.start && task.start <= task.end);
      for (const std::size_t earlier : task.after) {
        require(tasks[earlier].device != task.device || tasks[earlier].end <= task.start);
      }
      if (task.operation == "chol") panel_streams.insert(task.worker);
      if (task.operation == "gemm") gemm_streams.insert(task.worker);
    }
    require(tasks.back().end > 0 && panel_streams.size() == 1);
    require(one_stream ? gemm_streams == panel_streams
                       : gemm_streams.size() > 1 && !gemm_streams.contains(*panel_streams.begin()));
  });
}

// A stream keeps its order, so on any other the solve would start only as the factorization ends.
Test(gpus, a_solve_starts_on_a_stream_that_the_factorization_has_not_used) {
  on_gpus().run([](Trial& t) {
    const Dense a = t.positive_definite(24), x = t.matrix(24, 2);
    const Matrix A = to_device(t, a), B = to_device(t, a * x);
    std::vector<TaskRecord> tasks;
    flag::Scope scope({.tile = 2, .record = &tasks});
    chol(lower(A));
    chol_solve(lower(A), B);
    require(scope.end() == 0);
    const auto solve = std::ranges::find(tasks, B.object().slot, [](auto& task) { return task.output.object().slot; });
    require(solve != tasks.end() && std::ranges::find(tasks, solve->worker, &TaskRecord::worker) == solve);
    t.require_close(to_host(B), x, 100);
  });
}

Test(gpus, the_uncut_end_of_a_factorization_is_one_task) {
  on_gpus().run([](Trial& t) {
    const bool pivoted = t.both("lu");
    const Matrix A = to_device(t, min_matrix(18)), p = flag::pivots_for(A);
    std::vector<TaskRecord> tasks;
    flag::Scope scope({.tile = 3, .record = &tasks, .uncut = 10});
    pivoted ? flag::lu(A, p) : chol(lower(A));
    require(scope.end() == 0);
    std::vector<Dim> widths;
    for (const TaskRecord& task : tasks) {
      if (task.operation == (pivoted ? "lu" : "chol")) widths.push_back(task.output.width());
    }
    require(widths == std::vector<Dim>{3, 3, 3, 9});
    require_equal(merge(lower_part, to_host(A), 1), Dense(18, 18, 1));
  });
}

Test(gpus, large_factorizations_run_by_blocks_by_default) {
  on_gpus().run([](Trial& t) {
    const Matrix small(t.type, 1, 1, t.device);
    const auto tile_at = [&](Dim n) {
      // Only its shape is looked at.
      const Matrix A = Matrix::attach(t.type, n, n, small.data(), 1, n, t.device);
      return flag::operation("chol").default_blocks({.operands = {A}}).value_or(flag::Blocks{}).tile;
    };
    require(tile_at(4095) == 0 && tile_at(4096) == 256 && tile_at(16384) == 512 && tile_at(32768) == 1024);
  });
}

Test(gpus, a_pivot_outside_the_rows_is_reported_from_any_stream) {
  on_gpus().rounds(32).run([](Trial& t) {
    const Matrix B = to_device(t, Dense(4, 12, 1)), pivots(flag::Type::int32, 4, 1, t.device);
    set(9, pivots);
    flag::Scope scope({.tile = 4, .devices = device_numbers(t, 2), .shuffle = any_shuffle(t)});
    scal(2, B);
    apply_pivots(pivots, B.block(0, 4, 4, 4));
    require(scope.end() == 0);
    require(contains(THROWN_BY(to_host(B)).message, "skipped pivot"));
    require_equal(to_host(B), Dense(4, 12, 2));
  });
}

Test(gpus, a_failure_at_any_point_ends_the_scope_and_leaks_nothing) {
  Trials().on({mock::device()}).of_double().run([](Trial& t) {
    const bool memory = t.both("memory");
    int& countdown = memory ? mock::state.allocations_before_failure : mock::state.copies_before_failure;
    const Matrix original = to_device(t, min_matrix(12)), A = copy_of(original);
    const std::size_t bytes = mock::state.bytes_in_use;
    int failures = 0;
    for (bool done = false; !done;) {
      copy(original, A);
      countdown = failures;
      try {
        flag::Scope scope({.tile = 2, .devices = {0, 1}});
        chol(lower(A));
        done = scope.end() == 0;
      } catch (const flag::Error& error) {
        require(error.code() == (memory ? FLAG_ERROR_MEMORY : FLAG_ERROR_BACKEND), error.what());
        ++failures;
      }
      countdown = -1;
      flag::sync();
    }
    // Each queue keeps a status word.
    require(failures > 3 && mock::state.bytes_in_use <= bytes + 2 * sizeof(std::int64_t));
    require_equal(to_host(A), merge(lower_part, Dense(12, 12, 1), min_matrix(12)));
  });
}

Test(gpus, bad_devices_and_layouts_are_named) {
  on_gpus().run([](Trial& t) {
    const Matrix A = to_device(t, identity(6));
    const auto factor_on = [&](const std::vector<int>& devices) {
      const flag::Scope scope({.devices = devices});
      chol(lower(A));
    };
    require(contains(THROWN_BY(factor_on({0, 99})).message, "has no device 99"));
    require(contains(THROWN_BY(factor_on({0, 0})).message, "device 0 is named twice"));
    THROWN_BY(spread_matrix(t.type, 6, 6, 0, {0})).is(FLAG_ERROR_ARGUMENT, "spread_matrix", {"block size is 0"});
    THROWN_BY(spread_matrix(t.type, 6, 6, 2, {})).is(FLAG_ERROR_ARGUMENT, "spread_matrix", {"is empty"});
    const flag::Device cpu("cpu");
    THROWN_BY(spread_matrix(t.type, 6, 6, 2, {0}, cpu)).is(FLAG_ERROR_DEVICE, "spread_matrix", {"back end of GPUs"});
    const Matrix B = spread_copy(A, 2, {0}), C = spread_copy(A, 3, {0});
    THROWN_BY(axpy(1, B, C)).is(FLAG_ERROR_ARGUMENT, "axpy", {"one block size"});
    require(!spread_of(A));
  });
}
