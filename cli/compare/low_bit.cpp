// `flag compare qgemv`: the race, the quantization error, and the cost of a launch on each device.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/compare/progress.hpp"
#include "cli/compare/request.hpp"
#include "cli/structure.hpp"

namespace flag::cli {
namespace {

template <class Choice>
Choice chosen(const char* option, const std::string& word, Choice usual, std::initializer_list<Choice> choices) {
  std::vector<std::string_view> names;
  for (const Choice choice : choices) {
    if (word == names.emplace_back(name_of(choice))) return choice;
  }
  if (word.empty()) return usual;
  throw std::invalid_argument(fmt::format("{} is one of {}, and not '{}'", option, fmt::join(names, ", "), word));
}

Quantization requested_format(const WeightOptions& options, std::optional<Type> type, bool uses_gpu) {
  if (type && (type != Type::float32 || !options.activations.empty())) {
    throw std::invalid_argument("for qgemv, give --activations float, half or bfloat16 in place of --type");
  }
  Quantization format;
  if (options.bits != WeightOptions::not_given) format.bits = options.bits;
  if (options.group != WeightOptions::not_given) format.group_size = options.group;
  format.type = chosen("--activations", options.activations, type.value_or(uses_gpu ? Type::float16 : Type::float32),
                       {Type::float32, Type::float16, Type::bfloat16});
  format.zero_points = chosen("--zero-points", options.zero_points, ZeroPoints::none,
                              {ZeroPoints::none, ZeroPoints::packed, ZeroPoints::unpacked});
  packed_sizes(0, 0, format, Site().in("qgemv"));
  return format;
}

// One command serves every machine, so back ends that cannot start are left out as long as another can.
std::vector<Device> devices_present(CompareRequest request, std::vector<std::string>& notes) {
  const bool named = !request.backends.empty();
  std::vector<std::string> reasons;
  for (const BackendStatus& backend : named ? backends() : std::vector<BackendStatus>{}) {
    if (backend.available || std::erase(request.backends, backend.name) == 0) continue;
    reasons.push_back(fmt::format("{}: {}", backend.name, backend.reason));
    notes.push_back(fmt::format("{} was left out: {}.", backend.name, backend.reason));
  }
  if (named && request.backends.empty()) {
    throw std::invalid_argument(fmt::format("no back end of those named can start. {}", fmt::join(reasons, "; ")));
  }
  return requested_devices(request);
}

std::string dispatch_note(const Device& device, const compare::Dispatch& dispatch) {
  return fmt::format(
      "On {} ({}), an empty kernel takes {} µs in a queue of many, and {} µs alone with the wait for it.",
      device.backend_name(), device.name(), compare::figure(1e6 * dispatch.queued),
      compare::figure(1e6 * dispatch.awaited));
}

}  // namespace

void WeightOptions::declare(Options& options) {
  options.option("--bits", "4|8", bits, "For qgemv: the bits of a weight (default: 4)");
  options.option("--group", "G", group, "For qgemv: the weights that share a scale (default: 128)");
  options.option("--activations", "float|half|bfloat16", activations,
                 "For qgemv: the type of the vectors and the scales (default: float, or half with a GPU)");
  options.option("--zero-points", "none|packed|unpacked", zero_points, "For qgemv: their kind (default: none)");
}

void compare_low_bit(const CompareRequest& request, std::optional<Type> type, Report& report,
                     const std::function<void(const std::string&)>& show) {
  report.devices = devices_present(request, report.notes);
  const Quantization format = requested_format(request.weights, type, report.uses_gpu());
  const std::vector<compare::Entrant> entrants = requested_entrants(request, report);
  const bool from_file = !request.matrix.empty();
  Matrix matrix = from_file ? requested_matrix(request, std::nullopt, report) : Matrix();
  if (from_file && is_complex(matrix.type())) {
    throw std::invalid_argument(request.matrix + ": the matrix is complex, and qgemv takes real weights");
  }
  const auto sizes = from_file ? std::vector{matrix.length()} : requested_sizes(request, report);
  report.setting.weights = format;
  report.setting.type = format.type;

  const compare::LowBitRace race(format, report.devices, report.threads);
  race.check_memory(sizes.back(), from_file ? matrix.width() : sizes.back());
  report.peers = race.peers();
  show(heading_text(report));
  for (const Dim n : sizes) {
    Progress progress;
    progress.show(fmt::format("n = {}: quantizing", n));
    const auto before_turn = [&](const compare::Entrant& next, int round, int rounds) {
      progress.show(n, next, round, rounds);
    };
    auto [rows, loss] = race.run(from_file ? std::exchange(matrix, {}) : compare::random_weights(n), entrants,
                                 {.rounds = request.rounds, .before_turn = before_turn});
    progress.clear();
    // The report outlives the race's own list of peers.
    for (compare::Row& row : rows) {
      if (row.entrant.peer) row.entrant.peer = &report.peers[row.entrant.peer - race.peers().data()];
    }
    report.add(rows);
    report.losses.push_back(loss);
    show(table_text(report, n));
    report.notes.push_back(
        fmt::format("At n = {}, the quantization error is {:.3g} of the Frobenius norm, with {:.4g} bits a weight.", n,
                    loss.error, loss.bits_per_weight));
  }
  for (const Device& device : report.devices) {
    const compare::Dispatch& dispatch = report.dispatch.emplace_back(compare::time_dispatch(device));
    if (!device.on_host()) report.notes.push_back(dispatch_note(device, dispatch));
  }
  for (const peers::Peer& peer : report.peers) {
    if (!peer.warning.empty()) report.notes.push_back(peer.warning);
  }
  report.notes.emplace_back(
      "Each row's residual and GB/s are of its own inputs: the codes, or the dequantized weights of a dense peer. "
      "'of streaming' compares with a loop that only reads as many bytes as the codes and scales have.");
}

}  // namespace flag::cli
