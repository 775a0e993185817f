// Compiles the loops of simd/ for each instruction set, and picks one set at run time.
#include <flamegpu/backends/cpu/kernels.hpp>

#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/backends/cpu/targets.hpp>

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flamegpu/backends/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace flag::cpu::HWY_NAMESPACE {
namespace {

using namespace elementwise;

// clang-format off: each needs those before it.
#include <flamegpu/backends/cpu/simd/vector.hpp>
#include <flamegpu/backends/cpu/simd/tile.hpp>
#include <flamegpu/backends/cpu/simd/pack.hpp>
#include <flamegpu/backends/cpu/simd/diagonal_block.hpp>
#include <flamegpu/backends/cpu/simd/matrix_vector.hpp>
#include <flamegpu/backends/cpu/simd/column.hpp>
#include <flamegpu/backends/cpu/simd/panel_sweep.hpp>
// clang-format on

template <class T>
Kernels<T> kernels_for() {
  return {.vector_rows = vector_rows<T>,
          .tile_rows = tile_rows<T>,
          .tile_cols = tile_cols,
          .depth = (tile_cols == 8 ? 320 : 256) / parts<T>,
          .pack = pack<T>,
          .unpack = unpack<T>,
          .copy_by_columns = copy_by_columns<T>,
          .multiply = multiply<T>,
          .solve_diagonal = apply_diagonal<T, true>,
          .multiply_diagonal = apply_diagonal<T, false>,
          .multiply_vector = multiply_vector<T>,
          .adjoint_times_vector = adjoint_times_vector<T>,
          .scale = scale<T>,
          .largest_magnitude = largest_magnitude<T>,
          .find_pivot = find_pivot<T>,
          .add_columns = sweep_rectangle<T, Use::plain>,
          .add_dots = sweep_rectangle<T, Use::transposed>,
          .add_symmetric = sweep_triangle<T>};
}

KernelSet compiled_set() {
  const char* name = HWY_TARGET <= HWY_AVX3                                 ? "AVX-512"
                     : HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 ? "portable"
                                                                            : hwy::TargetName(HWY_TARGET);
  return {name,
          read_lines,
          {kernels_for<float>(), kernels_for<double>(), kernels_for<Complex<float>>(), kernels_for<Complex<double>>()}};
}

}  // namespace
}  // namespace flag::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flag::cpu {
namespace {

HWY_EXPORT(compiled_set);

}  // namespace

const KernelSet& kernel_set() {
  static const KernelSet set = FLAG_CHOSEN_FORM(compiled_set)();
  return set;
}

}  // namespace flag::cpu
#endif
