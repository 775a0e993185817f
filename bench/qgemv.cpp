// Low-bit products against the dense GEMV that they replace, against ONNX Runtime, and at an odd offset.
#include <fmt/format.h>

#include <algorithm>

#include "bench/bench.hpp"
#include "cli/command.hpp"
#include "tools/compare/low_bit.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

// For 4-bit weights at the usual size. The dense GEMV is in float on the host, and in half on a GPU.
constexpr double over_float = 4, over_half = 3, over_onnx = 1, at_odd_offset = 0.95;

const std::vector<compare::Column> columns{{"weights", 45, true},
                                           {"type", 8, true},
                                           {"back end", 0, true},
                                           {"n", 5},
                                           {"ms", 7},
                                           {"GB/s", 6},
                                           {"of streaming"},
                                           {"vs dense", 19, true},
                                           {"vs ONNX Runtime", 19, true},
                                           {"odd offset", 19, true}};

void race_format(const compare::LowBitRace& race, const Quantization& format, const Device& device, Dim n,
                 const Selection& selection, Tally& tally) {
  race.check_memory(n, n);
  const compare::Case setting{.operation = &operation("qgemv"), .type = format.type, .weights = format};
  const std::vector<compare::Entrant> entrants{{"default", device},
                                               {.name = "odd offset", .device = device, .offset = 1}};
  const std::vector<compare::Row> rows = race.run(compare::random_weights(n), entrants, selection.schedule()).rows;
  tally.check(rows, setting);

  const compare::Row& own = rows.front();
  const auto judged = [&](double ratio, double target) {
    if (format.bits != 4 || n != compare::usual_low_bit_size || std::isnan(ratio)) return compare::ratio(ratio);
    return fmt::format("{} of {}: {}", compare::ratio(ratio), target, tally.verdict(own.passed() && ratio >= target));
  };
  const auto over_peer = [&](bool onnx) {
    const compare::Row* peer = compare::fastest(
        rows, [&](const compare::Entrant& each) { return each.peer && each.name.starts_with("ONNX") == onnx; });
    return peer ? peer->seconds / own.seconds : compare::not_measured;
  };
  cli::print(line(columns, {setting.text(), name_of(format.type), device.backend_name(), std::to_string(n),
                            compare::figure(1e3 * own.seconds), compare::figure(own.bandwidth()),
                            compare::figure(100 * own.share_of_streaming(), "%"),
                            judged(over_peer(false), device.on_host() ? over_float : over_half),
                            judged(over_peer(true), over_onnx), judged(own.seconds / rows[1].seconds, at_odd_offset)}));
}

void table_on(const Device& device, const Selection& selection, Tally& tally) {
  if (!selection.has("qgemv")) return;
  const Type usual = device.on_host() ? Type::float32 : Type::float16;
  std::vector<Quantization> formats{{4, 128, usual}};
  if (selection.every_case) {
    formats.insert(formats.end(), {{4, 32, usual},
                                   {4, 32, Type::float16, ZeroPoints::packed},
                                   {4, 128, Type::bfloat16, ZeroPoints::unpacked},
                                   {8, 128, usual}});
  }
  for (const Quantization& format : formats) {
    const compare::LowBitRace race(format, {&device, 1}, threads());
    if (format == formats.front()) {
      cli::print(fmt::format("\nLow-bit products on {}\n", device.name()));
      for (const peers::Peer& peer : race.peers()) cli::print(fmt::format("  {:<12} {}\n", peer.name, describe(peer)));
      cli::print(fmt::format("\n{}", heading_line(columns)));
    }
    for (const Dim n : selection.sizes_or({compare::usual_low_bit_size}))
      race_format(race, format, device, n, selection, tally);
  }
}

}  // namespace

void qgemv_table(const Selection& selection, Tally& tally) {
  set_threads(std::max(selection.threads, 1));
  table_on(Device("cpu"), selection, tally);
}

void gpu_qgemv_table(const Selection& selection, Tally& tally) {
  set_threads(selection.threads);
  table_on(Device("cuda"), selection, tally);
}

}  // namespace flag::bench
