#include "tools/compare/compare.hpp"

#include <flamegpu/platform/environment.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tools/compare/disturbance.hpp"
#include "tools/reject.hpp"

namespace flag::compare {
namespace {

using tools::reject;

bool is_simulated(const Device& device) { return device.backend_name() == "sim"; }

// Such an operation has nothing to vary but its kernel's settings.
bool is_single_kernel(const Operation& operation) {
  return operation.variants.empty() && operation.pmes.empty() && !operation.by_blocks;
}

std::vector<Dim> ascending(const std::vector<Dim>& values, const char* option) {
  const std::set distinct(values.begin(), values.end());
  if (!values.empty() && *distinct.begin() < 1) reject("{} must be at least 1, and not {}", option, *distinct.begin());
  return {distinct.begin(), distinct.end()};
}

// ---- What the request means ----

std::vector<Device> default_devices(const Operation& operation) {
  const Device usual = default_device();
  // Our general product has two kernels for NVIDIA's cards, and both are shown unless the user has named a back end.
  const bool named = !platform::variable("FLAG_BACKEND").empty();
  const bool is_general_product = peers::routine_of(operation, Type::float64) == peers::Routine::gemm;
  if (!is_general_product || named || !peers::is_nvidia(usual)) return {usual};
  return {Device("cuda"), Device("cuda-fermi")};
}

// So that one command serves every machine, back ends that cannot start are left out as long as another can.
std::vector<Device> named_devices(const std::vector<std::string>& names, std::vector<std::string>& notes) {
  const std::vector<BackendStatus> known = names.size() > 1 ? backends() : std::vector<BackendStatus>();
  std::vector<Device> devices;
  for (const std::string& name : names) {
    const auto status = std::ranges::find(known, name, &BackendStatus::name);
    if (status != known.end() && !status->available) {
      notes.push_back(fmt::format("{} was left out: {}.", name, status->reason));
    } else if (const Device device(name); std::ranges::count(devices, device) == 0) {
      devices.push_back(device);
    }
  }
  if (devices.empty()) reject("no back end of those named can start. {}", fmt::join(notes, " "));
  return devices;
}

void check_options(const Request& request, const Case& setting) {
  const Operation& operation = *setting.operation;
  const auto check = [&](const std::string& option, bool given, bool applies) {
    if (given && !applies) reject("--{} does not apply to {}", option, operation.name);
  };
  check("side", !request.side.empty(), setting.has_side_and_diagonal());
  check("unit", request.unit, setting.has_side_and_diagonal());
  check("lower", request.lower, setting.has_triangle());
  check("upper", request.upper, setting.has_triangle());
  check("trans", !request.trans.empty(), setting.transposable() > 0);
  check("block", !request.blocks.empty(), !is_single_kernel(operation));
  check("distributed", request.tiling.distributed, !operation.bytes && !setting.own);
  check("tile or --devices", request.tiling.wanted(), !is_single_kernel(operation));
  for (const auto& [name, value] : request.options) {
    check(name, true, std::ranges::count(operation.test_options, name, &TestCase::Option::name) > 0);
  }
  if (!request.side.empty() && request.side != "left" && request.side != "right") {
    reject("--side is left or right, and not '{}'", request.side);
  }
  if (!request.trans.empty() && (request.trans.size() != setting.transposable() ||
                                 request.trans.find_first_not_of("ntcNTC") != std::string::npos)) {
    reject("--trans for {} is {} of the letters n, t and c, and not '{}'", operation.name, setting.transposable(),
           request.trans);
  }
  if (request.rounds < 0) reject("--rounds must not be negative");
}

// A report with its case and its devices, and nothing measured yet.
Report report_for(const Request& request) {
  const Operation& operation = comparable(request.operation);
  Report report{.matrix = request.input ? request.input->name : "",
                .threads = request.tiling.distributed ? distributed::workers() : threads(),
                .tiling = request.tiling,
                .grid_rows = request.tiling.grid_rows()};
  report.devices =
      request.backends.empty() ? default_devices(operation) : named_devices(request.backends, report.notes);
  for (Device& device : report.devices) device = request.tiling.home(device);
  if (request.input && !request.input->note.empty()) report.notes.push_back(request.input->note);
  Case& setting = report.setting = usual_case(operation, {request.options, request.type, report.uses_gpu()});
  check_options(request, setting);
  setting.side = request.side == "right" ? right : left;
  setting.upper = request.upper;
  setting.trans = request.trans;
  setting.unit = request.unit;
  return report;
}

std::vector<Dim> sizes_for(const Request& request, const Report& report) {
  if (!request.sizes.empty()) return ascending(request.sizes, "--n");
  if (std::ranges::any_of(report.devices, is_simulated)) return {64, 128, 256};
  if (report.setting.own) return {report.setting.own->usual_size};
  if (report.setting.operation->bytes) return sizes_beyond_cache(report.setting, report.devices);
  return report.uses_gpu() ? std::vector<Dim>{500, 1000, 2000, 4000, 8000}
                           : std::vector<Dim>{125, 250, 500, 1000, 2000};
}

// FLAG's own, on every device.
std::vector<Candidate> candidates_for(const Request& request, const Report& report) {
  const Operation& operation = *report.setting.operation;
  const std::vector<Dim> blocks = ascending(request.blocks, "--block");
  std::vector<Candidate> candidates;
  const auto add = [&](std::vector<Candidate> more, const std::optional<Blocks>& tiled) {
    for (Candidate& candidate : more) {
      candidate.blocks = tiled;
      // A task for each element would take minutes.
      if (tiled && request.plans.empty() && candidate.is_unblocked()) continue;
      const auto same = [&](const Candidate& other) {
        return other.device == candidate.device && other.plan == candidate.plan && other.tile() == candidate.tile();
      };
      if (std::ranges::none_of(candidates, same)) candidates.push_back(candidate);
    }
  };
  std::vector<std::optional<Blocks>> tilings;
  std::ranges::copy(request.tiling.each(), std::back_inserter(tilings));
  if (tilings.empty()) tilings.emplace_back();
  for (const Device& device : report.devices) {
    const auto usual = device.on_host() || is_simulated(device) ? std::vector<Dim>{32, 64, 128, 256}
                                                                : std::vector<Dim>{128, 256, 512, 1024};
    if (request.plans.empty() && is_single_kernel(operation)) add(every_setting(operation, device), {});
    for (const std::optional<Blocks>& tiled : tilings) {
      const auto given = blocks.empty() && tiled && tiled->tile > 0 ? std::vector{tiled->tile} : blocks;
      if (request.plans.empty()) add(every_variant(operation, given.empty() ? usual : given, device), tiled);
      for (const std::string& plan : request.plans) add(with_blocks(operation, plan, given, device), tiled);
    }
  }
  return candidates;
}

// ---- Notes ----

void note_method(Report& report) {
  std::vector<std::string>& notes = report.notes;
  const Case& setting = report.setting;
  for (const peers::Peer& peer : report.peers) {
    if (!peer.warning.empty() && std::ranges::count(notes, peer.warning) == 0) notes.push_back(peer.warning);
  }
  const auto serves = [&](const peers::Peer& peer) { return peer.serves(setting.peer_call()); };
  if (std::ranges::none_of(report.peers, serves))
    notes.emplace_back("No peer is set up for this case, so none was timed.");
  if (setting.operation->bytes) {
    notes.emplace_back(
        "GB/s counts each operand's bytes once. 'of streaming' compares it with a loop that only reads as many bytes "
        "on the same device, in the same rounds.");
  }
  if (setting.quantization()) {
    notes.emplace_back("A peer that takes the dequantized weights has the residual and the GB/s of those inputs.");
  }
  if (report.times_transfers()) {
    notes.emplace_back(
        "With transfers, a call also uploads its operands from pinned host memory and downloads its result, and so "
        "does a peer's. 'vs CPU' is that time's speed-up over the host's LAPACK.");
  }
  // Memory limits a product with a vector long before the arithmetic does.
  const auto card = std::ranges::find_if(report.devices, has_weak_double);
  if (card != report.devices.end() && real_type(setting.type) == Type::float64 && !setting.operation->bytes) {
    notes.push_back(fmt::format(
        "{} runs double at 1/{:.3g} of its rate in float, so float would be the fairer comparison: --type {}",
        card->name(), single_to_double_ratio(*card), is_complex(setting.type) ? 'c' : 's'));
  }
}

void note_launches(Report& report) {
  for (const Device& device : report.devices) {
    const auto [queued, awaited] = report.launches.emplace_back(time_launches(device));
    if (device.on_host()) continue;
    report.notes.push_back(
        fmt::format("On {} ({}), an empty kernel takes {} µs in a queue of many, and {} µs alone with the wait for it.",
                    device.backend_name(), device.name(), figure(1e6 * queued), figure(1e6 * awaited)));
  }
}

void leave_out_unblocked(std::vector<Candidate>& candidates, Dim n, Report& report) {
  std::set<std::string> names;
  for (const Candidate& candidate : candidates) {
    if (candidate.is_unblocked()) names.insert(candidate.name);
  }
  if (std::erase_if(candidates, std::mem_fn(&Candidate::is_unblocked)) == 0) return;
  report.notes.push_back(
      fmt::format("{} would be slow from n = {} on, and were left out there. To time one, name it: --plan {}",
                  fmt::join(names, ", "), n, *names.begin()));
}

// ---- Measuring ----

std::vector<Result> measure_here(Request& request, Dim n, std::vector<Candidate>& candidates, const Schedule& schedule,
                                 Report& report) {
  // About a second of an unblocked variant's time.
  constexpr double max_unblocked_flops = 1e9;
  const Problem problem =
      request.input ? Problem(report.setting, std::move(request.input->matrix)) : Problem(report.setting, n);
  if (request.plans.empty() && problem.flops() > max_unblocked_flops) leave_out_unblocked(candidates, n, report);
  const TestOperands& details = problem.details();
  if (!details.topic.empty()) report.findings.push_back({details.topic, n, details.figures});
  if (!details.note.empty()) report.notes.push_back(fmt::format("At n = {}, {}.", n, details.note));
  return benchmark(problem, candidates, schedule);
}

}  // namespace

void add_rows(Report& report, std::span<const Result> results, bool disturbed) {
  const auto is_lapack = [&](const Candidate& each) { return each.peer && each.name == report.peers.front().name; };
  const std::span<const Result> trusted = results.first(disturbed ? 0 : results.size());
  const Result lapack = fastest(trusted, is_lapack);
  for (const Result& result : results) {
    const Device& device = result.candidate.device;
    const Result peer = fastest(trusted, [&](const Candidate& each) {
      return each.peer && (each.peer->on_host ? device.on_host() : peers::is_nvidia(device));
    });
    const double cards = result.candidate.peer ? 1 : std::max(1.0, static_cast<double>(report.tiling.devices.size()));
    const double peak =
        device.on_host() || !report.times_transfers() ? 0 : device.peak_flops(report.setting.type) * cards;
    report.rows.push_back({result, peer.seconds / result.seconds, lapack.seconds / result.seconds_with_transfers,
                           peak > 0 ? 1e9 * result.gflops() / peak : not_measured, peer.candidate.is_unfair(),
                           lapack.candidate.is_unfair() && !std::isnan(result.seconds_with_transfers), disturbed});
  }
}

const Operation& comparable(const std::string& name) {
  std::vector<std::string> names;
  for (const Operation* each : operations()) {
    if (each->name == name && each->residual && !each->flops)
      reject("{} has no `flops`, which a comparison needs", name);
    if (!each->flops || !each->residual) continue;
    if (each->name == name) return *each;
    names.push_back(each->name);
  }
  reject("'{}' is not an operation that can be compared; choose from {}", name, fmt::join(names, ", "));
}

Report run(Request request, const Listener& listener) {
  Report report = report_for(request);
  Case& setting = report.setting;
  const bool on_ranks = request.tiling.distributed;
  std::optional<FromFirstRank> shared;
  std::vector<Dim> sizes;
  if (!request.input) {
    sizes = sizes_for(request, report);
  } else if (on_ranks) {
    sizes = {shared.emplace([&] { return std::move(request.input->matrix); }).length};
    setting.type = shared->type;
    setting.upper = distributed::exchange(setting.upper ? "upper" : "").front() == "upper";
  } else {
    sizes = {request.input->matrix.length()};
    if (!setting.own) setting.type = request.input->matrix.type();
  }
  report.peers = on_ranks ? std::vector{peers::scalapack_peer(report.threads)}
                          : peers_for(setting, report.devices, report.threads);
  const Dim width = std::max(sizes.back(), request.input ? request.input->matrix.width() : 0);
  if (!on_ranks) check_memory(setting, sizes.back(), width, report.devices);
  std::vector<Candidate> candidates = with_peers(candidates_for(request, report), setting, report.peers);
  note_method(report);

  listener.text(heading_text(report));
  for (const Dim n : sizes) {
    listener.doing(fmt::format("n = {}: making the operands", n));
    const auto announce = [&](const Candidate& next, int round, int rounds) {
      const std::string stage = round == 0 ? "warm-up" : fmt::format("round {} of {}", round, rounds);
      listener.doing(fmt::format("n = {}, {}: {} on {}", n, stage, next.label(), next.backend()));
    };
    const Schedule schedule{.rounds = request.rounds, .before_turn = announce};
    const std::size_t earlier = report.rows.size();
    const Usage before = usage_now();
    const std::vector<Result> results =
        on_ranks ? benchmark_on_ranks(setting, n, shared, report.grid_rows, candidates, schedule)
                 : measure_here(request, n, candidates, schedule, report);
    // The other ranks would count as other programs.
    add_rows(report, results, !on_ranks && is_disturbed(before, usage_now()));
    listener.text(table_text(report, std::span(report.rows).subspan(earlier)));
  }
  if (is_single_kernel(*setting.operation)) note_launches(report);
  if (report.disturbed()) {
    report.notes.emplace_back(
        "Other programs took the cores while the rows marked DISTURBED were timed, so those rows do not show what is "
        "fastest. Stop those programs or wait for them, or give no more --threads than there are idle cores, and run "
        "again.");
  }
  for (const std::string& note : report.notes) listener.text("\nNote: " + note + "\n");
  return report;
}

}  // namespace flag::compare
