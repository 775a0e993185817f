// The runtime, the threads and the routines of the cpu back end.
#pragma once

#include <flamegpu/backends/cpu/block.hpp>

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>

namespace flag::cpu {

extern const FLAG_Runtime runtime;

// The queue's room for packed panels, which is kept from call to call. Null if memory has run out.
std::byte* workspace(FLAG_Queue* queue, std::size_t bytes);

// One thread's place among those that run a routine.
struct TeamMember {
  int rank = 0;
  int team_size = 1;

  void barrier() const {
    if (team_size == 1) return;
#pragma omp barrier
  }

  // This thread's part of [0, count), cut at multiples of `grain`.
  std::pair<Dim, Dim> part_of(Dim count, Dim grain = 1) const {
    if (team_size == 1) return {0, count};
    const Dim grains = ceil_div(count, grain);
    return {std::min(count, grains * rank / team_size * grain),
            std::min(count, grains * (rank + 1) / team_size * grain)};
  }

  // This thread's columns of a triangle, cut at multiples of `grain` so that all threads have about the same area.
  std::pair<Dim, Dim> part_of_triangle(Dim order, bool lower, Dim grain) const {
    const auto cut = [&](int threads_before) {
      const double done = static_cast<double>(threads_before) / team_size;
      const double fraction = lower ? 1 - std::sqrt(1 - done) : std::sqrt(done);
      return std::min(order, round_up(std::lround(fraction * static_cast<double>(order)), grain));
    };
    return {cut(rank), cut(rank + 1)};
  }
};

// Runs work(data, member) on each thread of an OpenMP region, in the caller's floating-point modes. The exception flags
// that they raise reach the caller.
using TeamWork = void (*)(const void* data, const TeamMember& member);
void run_team(int threads, TeamWork work, const void* data);

// The same for a callable that takes a TeamMember.
template <class Work>
void run_team(int threads, const Work& work) {
  run_team(
      threads, [](const void* data, const TeamMember& member) { (*static_cast<const Work*>(data))(member); }, &work);
}

// As run_team, but a single thread skips the region, which would cost more than a small call does.
void in_parallel(int threads, const auto& work) { threads == 1 ? work(TeamMember{}) : run_team(threads, work); }

// How many threads to start for `work`, if each should get at least `grain` of it. Inside a parallel region it is 1.
int threads_for(double work, double grain);

FLAG_Error map(FLAG_Queue* queue, const FLAG_Map_args* args);
FLAG_Error reduce(FLAG_Queue* queue, const FLAG_Reduce_args* args);
FLAG_Error fill(FLAG_Queue* queue, const FLAG_Fill_args* args);
FLAG_Error unblocked(FLAG_Queue* queue, const FLAG_Unblocked_args* args);
FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args);
FLAG_Error rank_k(FLAG_Queue* queue, const FLAG_Rank_k_args* args);
FLAG_Error trsm(FLAG_Queue* queue, const FLAG_Triangular_args* args);
FLAG_Error trmm(FLAG_Queue* queue, const FLAG_Triangular_args* args);
FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args);
FLAG_Error lu(FLAG_Queue* queue, const FLAG_Lu_args* args);
FLAG_Error swap_rows(FLAG_Queue* queue, const FLAG_Swap_rows_args* args);
FLAG_Error shift_pivots(FLAG_Queue* queue, const FLAG_Shift_pivots_args* args);
FLAG_Error qr(FLAG_Queue* queue, const FLAG_Qr_args* args);
FLAG_Error gemv(FLAG_Queue* queue, const FLAG_Gemv_args* args);
FLAG_Error symv(FLAG_Queue* queue, const FLAG_Symv_args* args);
FLAG_Error read_through(FLAG_Queue* queue, const FLAG_Read_args* args);
FLAG_Error qgemv(FLAG_Queue* queue, const FLAG_Qgemv_args* args);

}  // namespace flag::cpu
