// Sharing a routine's work among threads.
#pragma once

#include <flamegpu/backends/cpu/block.hpp>

#include <atomic>
#include <cmath>
#include <utility>

namespace flag::cpu {

// Less work than this takes less time than handing it to a thread.
constexpr double flops_per_thread = 5e5;
// Reading a byte from beyond the first-level cache takes about as long as this much arithmetic.
constexpr double flops_per_byte = 2;

// One of the equal pieces into which work is cut. Results depend on the chunks, and not on the threads that take them.
struct Chunk {
  int index = 0;
  int count = 1;
  int thread = 0;  // chunks that run at the same time have different ones

  // This chunk's part of [0, total), cut at multiples of `grain`.
  std::pair<Dim, Dim> of(Dim total, Dim grain = 1) const {
    if (count == 1) return {0, total};
    const Dim grains = ceil_div(total, grain);
    return {std::min(total, grains * index / count * grain), std::min(total, grains * (index + 1) / count * grain)};
  }

  // This chunk's columns of a triangle, cut at multiples of `grain` so that all chunks have about the same area.
  std::pair<Dim, Dim> of_triangle(Dim order, bool lower, Dim grain) const {
    if (count == 1) return {0, order};
    const auto cut = [&](int chunks_before) {
      const double done = static_cast<double>(chunks_before) / count;
      const double fraction = lower ? 1 - std::sqrt(1 - done) : std::sqrt(done);
      return std::min(order, round_up(std::lround(fraction * static_cast<double>(order)), grain));
    };
    return {cut(index), cut(index + 1)};
  }
};

// Runs work(data, chunk) for each chunk, on up to that many threads and in the caller's floating-point modes. The
// exception flags that they raise reach the caller.
using ChunkWork = void (*)(const void* data, const Chunk& chunk);
void run_chunks(int threads, int chunks, ChunkWork work, const void* data);

// The same for a callable that takes a Chunk.
template <class Work>
void run_chunks(int threads, int chunks, const Work& work) {
  run_chunks(
      threads, chunks, [](const void* data, const Chunk& chunk) { (*static_cast<const Work*>(data))(chunk); }, &work);
}

// As run_chunks, but a single thread does it all as one chunk, at no cost.
void in_parallel(int threads, int chunks, const auto& work) {
  threads == 1 ? work(Chunk{}) : run_chunks(threads, chunks, work);
}

void in_parallel(int threads, const auto& work) { in_parallel(threads, threads, work); }

// For a chunk that needs what another one does: waits until the word is no longer `seen`, and has been notified.
void wait_for_change(const std::atomic<int>& word, int seen);

// With 0, the limit is the default.
void set_thread_limit(int threads);
// How many threads a routine may use now. It is 1 if the calling thread is doing one piece of some parallel work.
int available_threads();

// How many threads to use for `work`, if each should get at least `grain` of it.
inline int threads_for(double work, double grain) {
  return work < 2 * grain ? 1 : static_cast<int>(std::min<double>(available_threads(), work / grain));
}

}  // namespace flag::cpu
