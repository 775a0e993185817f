// Random programs give the results of program order, in whatever legal order their tasks run.
#include "blocks/program.hpp"
#include "support/operand.hpp"

#include <flamegpu/flag.hpp>

#include <sys/resource.h>

using namespace test;
using flag::Matrix, flag::View;

namespace {

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

}  // namespace

Test(sequences, match_program_order) {
  Trials().of_double().rounds(64).run([](Trial& t) {
    const auto integers = [&] {
      return generate(Program::order, Program::order, [&](Dim, Dim) { return std::round(3 * t.number().real()); });
    };
    const Matrix A = to_device(t, integers()), B = to_device(t, integers());
    const auto seed = static_cast<unsigned>(t.between("seed", 1, 1000000));
    Program plain(A, B, seed), tiled(A, B, seed);
    constexpr int steps = 30;
    for (int i = 0; i < steps; ++i) plain.step();
    flag::Scope scope({.tile = t.between("tile", t.device.on_host() ? 1 : 3, 6),
                       .threads = static_cast<int>(t.between("threads", 1, 4)),
                       .merge = t.between("merge", 0, 2),
                       .shuffle = seed});
    for (int i = 0; i < steps; ++i) tiled.step();
    require(scope.end() == 0);
    for (const int which : {0, 1}) require_equal(to_host(tiled.matrix(which)), to_host(plain.matrix(which)));
  });
}

Test(sequences, reading_or_writing_elements_waits_for_the_tasks) {
  Trials().of_double().run([](Trial& t) {
    const Matrix A = to_device(t, Dense(9, 9, 1));
    flag::Scope scope({.tile = 4});
    scal(2, A);
    require(value_of(A.block(8, 8, 1, 1)) == 2.0);
    scal(2, A);
    require_equal(to_host(A), Dense(9, 9, 4));
    scal(2, A);
    HostArray threes(t.type, Dense(9, 9, 3));
    upload(threes.data(), 9, A);
    scal(2, A);
    if (t.device.on_host()) require(*static_cast<const double*>(A.data()) == 6);
    require(scope.end() == 0);
    require_equal(to_host(A), Dense(9, 9, 6));
  });
}

Test(sequences, two_matrices_over_one_buffer_keep_their_order) {
  Trials().of_double().rounds(8).run([](Trial& t) {
    const Matrix A = to_device(t, Dense(8, 8, 1));
    const auto attach = [&](const View& part) {
      return Matrix::attach(t.type, 4, 8, part.data(), 1, A.col_stride(), t.device);
    };
    const Matrix top = attach(A.block(0, 0, 4, 8)), bottom = attach(A.block(4, 0, 4, 8));
    flag::Scope scope({.tile = 3, .shuffle = static_cast<std::uint64_t>(t.between("seed", 1, 1000))});
    scal(2, A);
    axpy(1, top, bottom);
    scal(3, top);
    axpy(-1, A.block(0, 0, 4, 8), A.block(4, 0, 4, 8));
    require(scope.end() == 0);
    require_equal(to_host(A), generate(8, 8, [](Dim i, Dim) { return i < 4 ? 6 : -2; }));
  });
}

Test(sequences, a_call_that_cannot_be_a_task_is_observed_at_its_own_depth) {
  struct Depths : flag::Observer {
    bool entering(const flag::Call& /*call*/, int depth) override {
      deepest = std::max(deepest, depth);
      return true;
    }
    int deepest = 0;
  };
  Trials().on({device_or_skip("cpu")}).of_double().run([](Trial& t) {
    // The columns of these two interleave in memory.
    std::array<double, 8> memory{1, 1, 1, 1, 1, 1, 1, 1};
    const Matrix A = Matrix::attach(t.type, 2, 2, &memory[0], 1, 4, t.device);
    const Matrix C = Matrix::attach(t.type, 2, 2, &memory[2], 1, 4, t.device);
    Depths depths;
    flag::Scope scope({.tile = 2});
    gemm(1, A, A, 1, C, "var1:1");
    require(scope.end() == 0 && depths.deepest == 1);
    require_equal(to_host(C), Dense(2, 2, 3));
  });
}

Test(sequences, a_million_tasks_take_bounded_memory) {
#ifdef __SANITIZE_ADDRESS__
  skip("the sanitizer's own memory would hide the library's");
#endif
  Trials().on({device_or_skip("cpu")}).of_double().run([](Trial& t) {
    const Matrix A = to_device(t, Dense(100, 100, 1)), C = to_device(t, Dense(100, 100));
    const long before = peak_kilobytes();
    flag::Scope scope({.tile = 1, .threads = 2});
    gemm(1, A, A, 1, C);
    require(scope.end() == 0);
    require_equal(to_host(C), Dense(100, 100, 100));
    // Keeping them all would take 400 MB.
    require(peak_kilobytes() - before < 40000, std::to_string(peak_kilobytes() - before) + " kB were taken");
  });
}
