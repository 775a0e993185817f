// The kernels as a back end's table.
#include <flamegpu/backends/gpu/kernels/kernels.hpp>

#include <cstdio>
#include <utility>

namespace flag::kernels {
namespace {

thread_local char latest_error[1024];

}  // namespace

FLAG_Error fail(FLAG_Error code, const char* doing, const char* cause) {
  std::snprintf(latest_error, sizeof latest_error, "%s: %s", doing, cause);
  return code;
}

FLAG_Error finish_opening(Queue& queue, void* memory, std::size_t bytes, const Clear& clear) {
  constexpr std::size_t header = 256;  // every part is a multiple of it, and so as well aligned as the memory
  const std::size_t unit = bytes / 80 / header * header;
  std::size_t used = 0;
  const auto take = [&](std::size_t size) { return static_cast<char*>(memory) + std::exchange(used, used + size); };
  queue.counter = take(header / 2);
  queue.scalars = take(header / 2);
  queue.mailbox = take(queue.mailbox_bytes = unit);
  const std::size_t cleared = used;
  queue.scratch = take(queue.scratch_bytes = 16 * unit);
  queue.workspace = take(queue.workspace_bytes = bytes - used);
  if (const FLAG_Error error = find_named_tile(queue)) return error;
  return clear(memory, cleared);
}

FLAG_Backend backend_with(const char* name, const FLAG_Runtime* runtime) {
  FLAG_Backend backend{};
  backend.size = sizeof backend;
  backend.name = name;
  backend.runtime = runtime;
  // Updates of this rank run near GEMM's best rate. It is MAGMA's choice for large matrices too.
  backend.block_size = 512;
  backend.leaf_size = leaf_order(sizeof(double));
  backend.error_text = []() -> const char* { return latest_error; };
  backend.gemm = gemm;
  backend.rank_k = rank_k;
  backend.rank_2k = rank_2k;
  backend.trsm = trsm;
  backend.trmm = trmm;
  add_factorizations<gemm, rank_k>(backend);
  backend.map = map;
  backend.reduce = reduce;
  backend.swap_rows = swap_rows;
  backend.shift_pivots = shift_pivots;
  backend.gemv = gemv;
  backend.symv = symv;
  backend.multiply_share = multiply_share;
  backend.read_through = read_through;
  backend.unblocked = unblocked;
  backend.fill = fill;
  backend.qgemv = qgemv;
  backend.steps = run_steps;
  return backend;
}

}  // namespace flag::kernels
