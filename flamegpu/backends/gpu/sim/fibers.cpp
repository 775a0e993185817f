// Runs a grid one block at a time. Each sub-group goes as far as the next barrier before another starts, and its lanes
// wait for each other only in a shuffle, so a kernel that lacks a barrier gives wrong results.
#include <flamegpu/backends/gpu/sim/device.hpp>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

namespace flag::sim {
namespace {

using boost::context::fiber;

enum class State { ready, at_barrier, finished };

// A fiber that runs the thread with one index in every block of every kernel. It never ends.
struct Worker {
  static constexpr std::size_t stack_bytes = 128 << 10U;

  State state = State::finished;
  const Block* block = nullptr;
  int index = 0;
  unsigned shuffles = 0;
  std::uint64_t offered[2]{};  // in turns, since a lane may be one shuffle ahead of another
  fiber scheduler;
  fiber own{std::allocator_arg, boost::context::protected_fixedsize_stack(stack_bytes),
            [this](fiber&& caller) -> fiber {
              scheduler = std::move(caller);
              // AddressSanitizer warns of a call that plainly never returns, on a stack that it does not know.
              while (block) {
                block->kernel.body(*block, index);
                pause(State::finished);
              }
              return std::move(scheduler);
            }};

  void pause(State reason) {
    state = reason;
    scheduler = std::move(scheduler).resume();
  }
};

using Workers = std::span<const std::unique_ptr<Worker>>;

// Never destroyed, since the last queue may be emptied while the program exits.
auto& workers = *new std::vector<std::unique_ptr<Worker>>;

void run_to_barrier(Workers group) {
  for (bool shuffling = true; shuffling;) {
    shuffling = false;
    for (const auto& lane : group) {
      if (lane->state != State::ready) continue;
      lane->own = std::move(lane->own).resume();
      shuffling |= lane->state == State::ready;
    }
  }
}

void run_block(Workers threads, std::size_t width) {
  for (bool waiting = true; waiting;) {
    for (std::size_t first = 0; first < threads.size(); first += width) {
      run_to_barrier(threads.subspan(first, std::min(width, threads.size() - first)));
    }
    waiting = false;
    for (const auto& thread : threads) {
      if (thread->state != threads.back()->state) fault = "some threads of a block missed a barrier";
      if (thread->state == State::finished) continue;
      thread->state = State::ready;
      waiting = true;
    }
  }
}

void barrier(int thread) { workers[thread]->pause(State::at_barrier); }

std::uint64_t shuffle(int thread, std::uint64_t value, int lane) {
  Worker& self = *workers[thread];
  const unsigned turn = self.shuffles++ % 2;
  self.offered[turn] = value;
  self.pause(State::ready);
  return workers[thread - thread % self.block->width + lane]->offered[turn];
}

}  // namespace

void run(const Launch& kernel, const void* arguments, int width) {
  while (std::ssize(workers) < kernel.threads) workers.push_back(std::make_unique<Worker>());
  const Workers threads = Workers(workers).first(kernel.threads);
  std::vector<unsigned char> shared(kernel.shared_bytes);
  Block block{kernel, arguments, shared.data(), width, barrier, shuffle, fault};
  for (block.y = 0; block.y < kernel.grid_y; ++block.y) {
    for (block.x = 0; block.x < kernel.grid_x; ++block.x) {
      std::ranges::fill(shared, 0xFF);  // NaN
      for (int index = 0; const auto& thread : threads) {
        thread->block = &block;
        thread->index = index++;
        thread->state = State::ready;
        thread->shuffles = 0;
      }
      run_block(threads, width);
    }
  }
}

}  // namespace flag::sim
