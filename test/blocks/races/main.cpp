// The executor on cores and the threads of the cpu back end, for ThreadSanitizer, under which Criterion cannot start.
#include "../program.hpp"

#include <cstdio>
#include <thread>

using namespace flag;

namespace {

std::atomic<int> failures = 0;

void expect(bool condition, const char* what, unsigned seed) {
  if (condition) return;
  std::fprintf(stderr, "[FAIL] %s, with seed %u\n", what, seed);
  ++failures;
}

Matrix random_matrix(Dim n, Structure structure, unsigned seed) {
  Matrix A(Type::float64, n, n, Device("cpu"));
  randomize(A, structure, seed);
  return A;
}

void random_program(unsigned seed) {
  const Matrix start = random_matrix(test::Program::order, Structure::general, seed);
  set(1, start);
  set(-2, lower(start));
  test::Program plain(start, start, seed), tiled(start, start, seed);
  for (int i = 0; i < 30; ++i) plain.step();
  Scope scope({.tile = 1 + seed % 5, .threads = 4, .shuffle = seed});
  for (int i = 0; i < 30; ++i) tiled.step();
  scope.end();
  expect(equal(plain.matrix(0), tiled.matrix(0)) && equal(plain.matrix(1), tiled.matrix(1)), "program order", seed);
}

// On one thread and on four, with the same bits and the same info.
void factorizations(unsigned seed) {
  constexpr Dim n = 48;
  const auto run = [&](int threads) {
    std::array results{random_matrix(n, Structure::positive_definite, seed), random_matrix(n, Structure::general, seed),
                       random_matrix(n, Structure::general, seed)};
    const Matrix indefinite = copy_of(results[0]);
    set(-1, indefinite.block(seed % n, seed % n, 1, 1));
    std::vector<TaskRecord> records;
    Scope scope({.tile = 7, .threads = threads, .merge = seed % 3, .shuffle = seed, .record = &records});
    spdinv(lower(results[0]));
    lu(results[1], pivots_for(results[1]));
    qr(results[2], Matrix(Type::float64, 1, n, Device("cpu")));
    chol(upper(indefinite));
    expect(scope.end() == 1 + seed % n, "info", seed);
    return results;
  };
  expect(std::ranges::equal(run(1), run(4), [](const View& A, const View& B) { return equal(A, B); }), "bits", seed);
}

void errors_in_tasks(unsigned seed) {
  const Matrix A = random_matrix(20, Structure::general, seed);
  const Matrix pivots = pivots_for(A);
  set(100, pivots);
  Scope scope({.tile = 3, .threads = 4, .shuffle = seed});
  scal(2, A);
  apply_pivots(pivots, A);
  try {
    scope.end();
    expect(false, "an error", seed);
  } catch (const Error& error) {
    expect(error.code() == FLAG_ERROR_ARGUMENT, error.what(), seed);
  }
}

// These are large enough for the cpu back end to share them among threads.
void routines_on_threads(unsigned seed) {
  constexpr Dim n = 130;
  const Matrix A = random_matrix(n, Structure::general, seed), first = copy_of(A), second = copy_of(A);
  for (const View& C : {View(first), View(second)}) {
    gemm(1, A, A, 1, C);
    trmm(left, 1, lower(A), C);
  }
  expect(equal(first, second), "a routine's bits", seed);
}

void run_from(unsigned first) {
  routines_on_threads(first);
  for (unsigned seed = first; seed < first + 20; ++seed) {
    random_program(seed);
    factorizations(seed);
    errors_in_tasks(seed);
  }
}

}  // namespace

int main() {
  set_threads(3);
  {
    const std::jthread other(run_from, 100);
    run_from(1);
  }
  return failures == 0 ? 0 : 1;
}
