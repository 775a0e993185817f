// The kernels' host side, the same on every platform. Each routine queues work and never waits.
#pragma once

#include <flamegpu/backends/backend.h>

#include <cstddef>
#include <functional>

namespace flag::kernels {

// What a platform's queue must tell the kernels. Every FLAG_Queue* below points to one.
struct Queue : FLAG_Queue {
  int units = 1;                 // multiprocessors
  std::size_t shared_bytes = 0;  // the limit for one thread block
  bool has_mma = false;          // whether the tensor-core kernels can run
  bool tensor_cores = false;     // whether FP64 products should use them
  bool weak_fp64 = false;        // whether FP32 is at least 16 times as fast, as on GeForce cards
  const char* tile = nullptr;    // the name of a GEMM kernel to use wherever it applies

  // Device memory that lasts as long as the queue, so that no routine allocates and all can be captured in a graph.
  void* workspace = nullptr;  // holds nothing from one routine to the next
  std::size_t workspace_bytes = 0;
  void* scratch = nullptr;  // the same, but GEMM never uses it
  std::size_t scratch_bytes = 0;
  void* mailbox = nullptr;  // all 0 between launches
  std::size_t mailbox_bytes = 0;
  void* counter = nullptr;  // an unsigned that is 0 between launches
  void* scalars = nullptr;  // room for a few elements
};

inline Queue& queue_of(FLAG_Queue* queue) { return *static_cast<Queue*>(queue); }

// Keeps the text for the table's error_text, and returns the code.
FLAG_Error fail(FLAG_Error code, const char* doing, const char* cause);

// The last step in opening a queue, which divides up its device memory. `clear` must set bytes to 0 in queue order.
using Clear = std::function<FLAG_Error(void* memory, std::size_t bytes)>;
FLAG_Error finish_opening(Queue& queue, void* memory, std::size_t bytes, const Clear& clear);
// Reads FLAG_GEMM_TILE, and fails if the device has no such kernel.
FLAG_Error find_named_tile(Queue& queue);

// A table with every routine below.
FLAG_Backend backend_with(const char* name, const FLAG_Runtime* runtime);

FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args);
FLAG_Error rank_k(FLAG_Queue* queue, const FLAG_Rank_k_args* args);
FLAG_Error rank_2k(FLAG_Queue* queue, const FLAG_Rank_2k_args* args);
FLAG_Error qgemv(FLAG_Queue* queue, const FLAG_Qgemv_args* args);
FLAG_Error map(FLAG_Queue* queue, const FLAG_Map_args* args);
FLAG_Error reduce(FLAG_Queue* queue, const FLAG_Reduce_args* args);
FLAG_Error fill(FLAG_Queue* queue, const FLAG_Fill_args* args);
FLAG_Error unblocked(FLAG_Queue* queue, const FLAG_Unblocked_args* args);
// Applies a map function that has no operand A to the n elements of a vector.
FLAG_Error map_vector(FLAG_Queue* queue, FLAG_Datatype type, FLAG_Map_function function, const FLAG_Scalar& alpha,
                      FLAG_Vector y, FLAG_Dim n = 1);

// These decline a matrix whose blocks' sums do not fit in the workspace.
FLAG_Error gemv(FLAG_Queue* queue, const FLAG_Gemv_args* args);
FLAG_Error symv(FLAG_Queue* queue, const FLAG_Symv_args* args);
FLAG_Error multiply_share(FLAG_Queue* queue, const FLAG_Share_args* args);
FLAG_Error read_through(FLAG_Queue* queue, const FLAG_Read_args* args);

// These decline large triangles, which the library then halves. A solve with a few right-hand sides takes any order.
FLAG_Error trsm(FLAG_Queue* queue, const FLAG_Triangular_args* args);
FLAG_Error trmm(FLAG_Queue* queue, const FLAG_Triangular_args* args);

// In a factorization, a block reflector's B can be the panel's rows in all the columns. The product with the reflectors
// to the panel's left is then T01, which joins their triangle to the panel's, and it comes with no launch of its own.
struct Joining {
  FLAG_Dim earlier = 0;        // the columns to the panel's left
  FLAG_Dim first_updated = 0;  // the first column to its right
  FLAG_Output t01{};
};

// These decline a large matrix, and block_reflector declines more than 256 reflectors. Each is given the routine for
// the products between its own kernels, which must not decline.
FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args, decltype(&rank_k) run_rank_k);
FLAG_Error lu(FLAG_Queue* queue, const FLAG_Lu_args* args, decltype(&gemm) run_gemm);
FLAG_Error qr(FLAG_Queue* queue, const FLAG_Qr_args* args, decltype(&gemm) run_gemm);
FLAG_Error block_reflector(FLAG_Queue* queue, const FLAG_Block_reflector_args* args, decltype(&gemm) run_gemm,
                           const Joining& joining = {});

// Puts the four routines above in a table.
template <auto Gemm, auto RankK>
void add_factorizations(FLAG_Backend& backend) {
  backend.chol = [](FLAG_Queue* queue, const FLAG_Chol_args* args) { return chol(queue, args, RankK); };
  backend.lu = [](FLAG_Queue* queue, const FLAG_Lu_args* args) { return lu(queue, args, Gemm); };
  backend.qr = [](FLAG_Queue* queue, const FLAG_Qr_args* args) { return qr(queue, args, Gemm); };
  backend.block_reflector = [](FLAG_Queue* queue, const FLAG_Block_reflector_args* args) {
    return block_reflector(queue, args, Gemm);
  };
}

FLAG_Error run_steps(FLAG_Queue* queue, const FLAG_Steps_args* args);
// It declines all but a batch whose one step is a Cholesky or LU factorization of order up to 32.
FLAG_Error factor_small_members(Queue& queue, const FLAG_Steps_args& args);

FLAG_Error swap_rows(FLAG_Queue* queue, const FLAG_Swap_rows_args* args);
FLAG_Error shift_pivots(FLAG_Queue* queue, const FLAG_Shift_pivots_args* args);

// The largest triangle that one thread block takes.
constexpr int leaf_order(std::size_t element_bytes) { return element_bytes <= 8 ? 128 : 64; }

}  // namespace flag::kernels

// Defines a module's entry point. The expression gives its table, and is evaluated once.
#define FLAG_GPU_MODULE(table)                   \
  const FLAG_Backend* flag_backend_v1() {        \
    static const FLAG_Backend backend = (table); \
    return &backend;                             \
  }
