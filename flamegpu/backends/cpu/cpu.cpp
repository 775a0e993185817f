// The cpu back end's table.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/backends/cpu/kernels.hpp>
#include <flamegpu/backends/cpu/table.hpp>
#include <flamegpu/backends/cpu/vectors.hpp>

#include <stdexcept>
#include <string>

namespace flag {
namespace {

const char* start() try {
  cpu::choose_kernels();
  cpu::choose_vector_kernels();
  return nullptr;
} catch (const std::invalid_argument& error) {
  static const std::string reason = error.what();
  return reason.c_str();
}

const char* describe() {
  static const std::string text = std::string("FLAG's own kernels, ") + cpu::kernel_set.instruction_set;
  return text.c_str();
}

}  // namespace

const FLAG_Backend& cpu::table() {
  static const FLAG_Backend table{.size = sizeof(FLAG_Backend),
                                  .name = "cpu",
                                  .base = nullptr,
                                  .runtime = &cpu::runtime,
                                  .block_size = 192,
                                  .leaf_size = 64,
                                  .start = start,
                                  .describe = describe,
                                  .error_text = nullptr,
                                  .set_threads = cpu::set_thread_limit,
                                  .gemm = cpu::gemm,
                                  .rank_k = cpu::rank_k,
                                  .trsm = cpu::trsm,
                                  .trmm = cpu::trmm,
                                  .chol = cpu::chol,
                                  .map = cpu::map,
                                  .reduce = cpu::reduce,
                                  .lu = cpu::lu,
                                  .swap_rows = cpu::swap_rows,
                                  .shift_pivots = cpu::shift_pivots,
                                  .qr = cpu::qr,
                                  .gemv = cpu::gemv,
                                  .symv = cpu::symv,
                                  .multiply_share = nullptr,
                                  .read_through = cpu::read_through,
                                  .unblocked = cpu::unblocked,
                                  .fill = cpu::fill,
                                  .qgemv = cpu::qgemv,
                                  .reserved = nullptr,
                                  .block_reflector = cpu::block_reflector,
                                  .types = 0,
                                  .symm = cpu::symm,
                                  .rank_2k = cpu::rank_2k,
                                  .steps = cpu::run_steps};
  return table;
}

}  // namespace flag
