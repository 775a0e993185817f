// When a factorization with no plan runs by blocks, and on what tiles. docs/reference/performance.md has the
// measurements.
#pragma once

#include <flamegpu/dispatch/direct.hpp>
#include <flamegpu/flag.hpp>

namespace flag::algorithms {

// Larger tiles make the updates faster and the panels longer. The best order grows as `factor` √n.
inline std::optional<Blocks> on_cores(Dim n, double factor) {
  constexpr Dim micro_panel = 24;
  if (n < core::smallest_tiled) return std::nullopt;
  const Dim cores = threads();
  if (cores == 1) return std::nullopt;
  const double order = std::min(factor * std::sqrt(n), static_cast<double>(n) / (2 * std::sqrt(cores)));
  const auto parts = [](Dim whole, Dim part) { return (whole + part - 1) / part; };
  const Dim tiles = parts(n, micro_panel * std::clamp<Dim>(std::lround(order / micro_panel), 2, 16));
  // As even as they can be, since a sliver at the end makes a row of slow tasks.
  const Dim tile = micro_panel * parts(n, tiles * micro_panel);
  // Each task packs its inputs, so updates are merged as far as leaves about two groups a side for each core.
  return Blocks{.tile = tile, .merge = std::clamp<Dim>((tiles + 2) / (2 * cores), 1, 5)};
}

// An estimate, since no card has timed it. Below this order the updates are too short to hide a panel behind.
inline std::optional<Blocks> on_gpu(Dim n, int factor) {
  constexpr Dim min_order = 4096;
  constexpr Dim middle_order = 12288;
  constexpr Dim large_order = 24576;
  // Towards the end the panels take the longest, and the back end's own loop has fewer launches for each.
  constexpr Dim uncut = 2048;
  if (n < min_order) return std::nullopt;
  // A small matrix needs short panels, and updates in few groups, each of which can fill the device.
  if (n < middle_order) return Blocks{.tile = 256, .merge = n / 1024, .uncut = uncut};
  const Dim tile = factor > 4 ? 512 : 256;
  return Blocks{.tile = n < large_order ? tile : 2 * tile, .uncut = uncut};
}

// The slower an operation's panel, the smaller its factor.
template <int Factor>
std::optional<Blocks> default_blocks(const Call& call) {
  const View& A = call.operands[0];
  const Dim n = std::min(A.length(), A.width());
  if (const std::optional<Blocks> blocks = on_gpu(n, Factor); blocks && !A.device().on_host()) return blocks;
  const std::optional<Blocks> blocks = on_cores(n, Factor);
  return blocks && A.device().backend_name() == "cpu" ? blocks : std::nullopt;
}

}  // namespace flag::algorithms
