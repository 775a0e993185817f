// How a benchmark times short calls on a GPU. No test depends on a speed.
#include <set>

#include "support/support.hpp"
#include "tools/compare/benchmark.hpp"

// The namespace keeps this directive from the other files of the unit.
namespace batch_tests {

using namespace flag;

namespace {

std::vector<Device> gpus() {
  std::vector<Device> all = test::devices();
  std::erase_if(all, [](const Device& device) { return device.on_host(); });
  if (all.empty()) test::skip("no GPU back end is under test");
  return all;
}

double distance(const View& A, const View& B) {
  const Matrix difference = copy_of(A, Device("cpu"));
  axpy(-1, copy_of(B, Device("cpu")), difference);
  return max_abs(difference);
}

}  // namespace

Test(batches, last_two_milliseconds_within_their_limit) {
  cr_expect(compare::batch_size(0.3e-3, 16) == 7 && compare::batch_size(1e-6, 16) == 16 &&
            compare::batch_size(0, 4) == 4);
  cr_expect(compare::batch_size(2e-3, 16) == 1 && compare::batch_size(5, 16) == 1);
}

Test(batches, are_prepared_whole_before_their_first_call) {
  for (const Device& gpu : gpus()) {
    compare::BatchTimer timer(gpu, 4);
    std::size_t prepared = 0, called = 0;
    const auto prepare = [&](std::size_t calls) {
      cr_expect_eq(called, prepared);
      prepared = calls;
      called = 0;
    };
    // An empty call is short, unless the process is held up in it.
    for (int turn = 0; turn < 100 && prepared < 2; ++turn)
      cr_expect_geq(timer.seconds_each([&](std::size_t i) { cr_expect_eq(i, called++); }, prepare), 0);
    cr_expect(prepared > 1 && prepared <= 4 && called == prepared);
  }
}

Test(batches, give_each_factorization_a_fresh_matrix) {
  const compare::Problem problem({.operation = &operation("chol")}, 2);
  const Matrix zeros(Type::float64, 2, 2, Device("cpu"));
  set(0, zeros);
  for (const Device& gpu : gpus()) {
    std::set<void*> matrices;
    bool waited = true;
    const auto spoil = [&](const peers::PeerCall& call) {
      const Matrix A = Matrix::attach(call.type, 2, 2, call.operands[0].data, 1, call.operands[0].ld, gpu);
      cr_expect_eq(distance(A, problem.inputs().front()), 0);
      transfer(zeros, A);
      matrices.insert(A.data());
      waited = call.waits;
      return peers::Outcome{};
    };
    const peers::Peer peer{.name = "spoiler", .on_host = false, .run = spoil};
    const std::vector<compare::Candidate> candidates{{peer.name, gpu, {}, peer}};
    compare::benchmark(problem, candidates, {.rounds = 20, .with_transfers = false});
    cr_expect(matrices.size() > 1 && !waited, "%s", gpu.backend_name().c_str());
  }
}

}  // namespace batch_tests
