// The runtime and the routines of the cpu back end.
#pragma once

#include <flamegpu/backends/cpu/block.hpp>
#include <flamegpu/backends/cpu/team.hpp>

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace flag::cpu {

extern const FLAG_Runtime runtime;

struct Queue : FLAG_Queue {
  std::unique_ptr<void, void (*)(void*)> allocation{nullptr, std::free};
  std::byte* room = nullptr;
  std::size_t room_bytes = 0;

  void grow(std::size_t bytes);
};

// The queue's room for packed panels, which is kept from call to call. Null if memory has run out.
inline std::byte* workspace(FLAG_Queue* queue, std::size_t bytes) {
  Queue& own = *static_cast<Queue*>(queue);
  if (bytes > own.room_bytes) own.grow(bytes);
  return own.room;
}

FLAG_Error map(FLAG_Queue* queue, const FLAG_Map_args* args);
FLAG_Error reduce(FLAG_Queue* queue, const FLAG_Reduce_args* args);
FLAG_Error fill(FLAG_Queue* queue, const FLAG_Fill_args* args);
FLAG_Error unblocked(FLAG_Queue* queue, const FLAG_Unblocked_args* args);
FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args);
FLAG_Error rank_k(FLAG_Queue* queue, const FLAG_Rank_k_args* args);
FLAG_Error rank_2k(FLAG_Queue* queue, const FLAG_Rank_2k_args* args);
FLAG_Error symm(FLAG_Queue* queue, const FLAG_Symm_args* args);
FLAG_Error trsm(FLAG_Queue* queue, const FLAG_Triangular_args* args);
FLAG_Error trmm(FLAG_Queue* queue, const FLAG_Triangular_args* args);
FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args);
FLAG_Error lu(FLAG_Queue* queue, const FLAG_Lu_args* args);
FLAG_Error swap_rows(FLAG_Queue* queue, const FLAG_Swap_rows_args* args);
FLAG_Error shift_pivots(FLAG_Queue* queue, const FLAG_Shift_pivots_args* args);
FLAG_Error qr(FLAG_Queue* queue, const FLAG_Qr_args* args);
FLAG_Error block_reflector(FLAG_Queue* queue, const FLAG_Block_reflector_args* args);
FLAG_Error gemv(FLAG_Queue* queue, const FLAG_Gemv_args* args);
FLAG_Error symv(FLAG_Queue* queue, const FLAG_Symv_args* args);
FLAG_Error run_steps(FLAG_Queue* queue, const FLAG_Steps_args* args);
FLAG_Error read_through(FLAG_Queue* queue, const FLAG_Read_args* args);
FLAG_Error qgemv(FLAG_Queue* queue, const FLAG_Qgemv_args* args);

}  // namespace flag::cpu
