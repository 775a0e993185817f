// Compiles the loops that give each member of a batch one lane, for each instruction set.
#include <flamegpu/backends/cpu/batch/interleaving.hpp>

#include <flamegpu/backends/common/steps/members.hpp>
#include <flamegpu/backends/common/steps/team.hpp>
#include <flamegpu/backends/cpu/steps.hpp>
#include <flamegpu/backends/cpu/targets.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <ranges>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flamegpu/backends/cpu/batch/lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace flag::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

std::array<LaneKernel, 2> compiled_lanes() { return {}; }

#else

using namespace elementwise;

// clang-format off: each needs those before it.
#include <flamegpu/backends/cpu/simd/vector.hpp>
#include <flamegpu/backends/cpu/batch/cells.hpp>
#include <flamegpu/backends/cpu/batch/products.hpp>
#include <flamegpu/backends/cpu/batch/factorizations.hpp>
#include <flamegpu/backends/cpu/batch/group.hpp>
// clang-format on

std::array<LaneKernel, 2> compiled_lanes() {
  return {{{lanes<float>, run_group<float>}, {lanes<double>, run_group<double>}}};
}

#endif

}  // namespace
}  // namespace flag::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flag::cpu {
namespace {

HWY_EXPORT(compiled_lanes);

}  // namespace

const LaneKernel& lane_kernel(FLAG_Datatype type) {
  static const std::array<LaneKernel, 2> chosen = FLAG_CHOSEN_FORM(compiled_lanes)();
  return chosen[type == FLAG_DOUBLE ? 1 : 0];
}

}  // namespace flag::cpu
#endif
