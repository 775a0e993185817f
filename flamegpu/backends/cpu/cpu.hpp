// The parts of the cpu back end.
#pragma once

#include <flamegpu/backends/backend.h>

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

namespace flag::cpu {

using Dim = FLAG_Dim;

extern const FLAG_Runtime runtime;

class Queue : public FLAG_Queue {
 public:
  Queue() : FLAG_Queue{} {}
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  // Room for packed panels, kept from call to call. Null if memory has run out.
  std::byte* workspace(std::size_t bytes);

 private:
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
};

// One thread's place among those that run a routine.
struct Team {
  int rank = 0;
  int size = 1;

  void barrier() const {
    if (size == 1) return;
#pragma omp barrier
  }

  // This thread's part of [0, count), cut at multiples of `grain`.
  std::pair<Dim, Dim> share(Dim count, Dim grain = 1) const {
    if (size == 1) return {0, count};
    const Dim grains = (count + grain - 1) / grain;
    return {std::min(count, grains * rank / size * grain), std::min(count, grains * (rank + 1) / size * grain)};
  }
};

// Runs work(data, team) on each thread of an OpenMP region, in the caller's floating-point modes. The exception flags
// that they raise reach the caller.
using TeamWork = void (*)(const void* data, const Team& team);
void run_team(int threads, TeamWork work, const void* data);

// Even a region of one thread costs more than a small call does.
template <class Work>
void in_parallel(int threads, const Work& work) {
  if (threads == 1) return work(Team{});
  run_team(threads, [](const void* data, const Team& team) { (*static_cast<const Work*>(data))(team); }, &work);
}

// Threads worth starting for `work`, if each should get at least `grain` of it. One inside a parallel region.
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
