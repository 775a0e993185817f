#include "tools/compare/compare.hpp"

#include <flamegpu/platform/environment.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tools/compare/disturbance.hpp"
#include "tools/derive/derivation.hpp"
#include "tools/parameters.hpp"

namespace flag::compare {
namespace {

using tools::reject;

// Such an operation has nothing to vary but its kernel's settings.
bool is_single_kernel(const Operation& operation) {
  return operation.variants.empty() && operation.pmes.empty() && !operation.by_blocks;
}

template <class T>
std::vector<T> ascending(const std::vector<T>& values) {
  const std::set distinct(values.begin(), values.end());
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
  check("side", !request.side.empty(), setting.has_side());
  check("unit", request.unit, setting.has_diagonal());
  check("lower", request.lower, setting.has_triangle());
  check("upper", request.upper, setting.has_triangle());
  check("trans", !request.trans.empty(), setting.transposable() > 0);
  check("block", !request.blocks.empty(), !is_single_kernel(operation));
  check("distributed", request.tiling.distributed,
        !operation.bytes && !setting.own && operation.parameters[0].cols != '1');
  check("tile or --devices", request.tiling.wanted(), !is_single_kernel(operation));
  for (const auto& [name, value] : request.options) {
    check(name, true, std::ranges::count(operation.test_options, name, &TestCase::Option::name) > 0);
  }
  if (!request.trans.empty() && (request.trans.size() != setting.transposable() ||
                                 request.trans.find_first_not_of("ntcNTC") != std::string::npos)) {
    reject("--trans for {} is {} of the letters n, t and c, and not '{}'", operation.name, setting.transposable(),
           request.trans);
  }
  if (request.rounds < 0) reject("--rounds must not be negative");
  for (const Dim block : request.blocks) {
    if (block < 1) reject("--block must be at least 1, and not {}", block);
  }
  for (const Size& n : request.sizes) {
    if (n.smallest() < 1) reject("--n must be at least 1, and not {}", n.text());
  }
  if (request.batch < 0) reject("--batch must be at least 1");
  check("batch", request.batch > 0, !setting.own);
  const auto exclude = [](const char* first, bool has_first, const char* second, bool has_second) {
    if (has_first && has_second) reject("{} cannot be used with {}", first, second);
  };
  const bool generates = request.generator.is_chosen() || !request.conditions.empty();
  exclude("--batch", request.batch > 0, "--tile, --devices or --distributed", request.tiling.wanted());
  exclude("--batch", request.batch > 0, "--trans", !request.trans.empty());
  exclude("--batch", request.batch > 0, "a matrix from a file", request.input.has_value());
  exclude("a generated matrix", generates, "--unit", request.unit);
  exclude("a generated matrix", generates, "--distributed", request.tiling.distributed);
  exclude("a generated matrix", generates, "a matrix from a file", request.input.has_value());
}

// The type itself, or its single precision if a device lacks it.
Type supported_type(Type type, const Report& report) {
  if (std::ranges::all_of(report.devices, [&](const Device& each) { return each.supports(type); })) return type;
  return is_complex(type) ? Type::complex64 : Type::float32;
}

// A report with its case and its devices, and nothing measured yet.
Report report_for(const Request& request) {
  const Operation& operation = comparable(request.operation);
  Report report{.matrix = request.input ? request.input->name : request.generator.text(),
                .threads = request.tiling.distributed ? distributed::workers() : threads(),
                .tiling = request.tiling,
                .grid_rows = request.tiling.grid_rows()};
  report.devices =
      request.backends.empty() ? default_devices(operation) : named_devices(request.backends, report.notes);
  for (Device& device : report.devices) device = request.tiling.home(device);
  if (request.input && !request.input->note.empty()) report.notes.push_back(request.input->note);
  Case& setting = report.setting = usual_case(operation, {request.options, request.type, report.uses_gpu()});
  if (!request.type && !setting.own) setting.type = supported_type(setting.type, report);
  check_options(request, setting);
  setting.side = request.side.empty() ? left : tools::side_named(request.side);
  setting.upper = request.upper;
  setting.trans = request.trans;
  setting.unit = request.unit;
  setting.batch = request.batch;
  if (std::ranges::any_of(request.conditions, [](double each) { return std::isnan(each); }))
    reject("--cond must be a number");
  report.conditions = ascending(request.conditions);
  return report;
}

std::vector<Size> sizes_for(const Request& request, const Report& report) {
  if (!request.sizes.empty()) return ascending(request.sizes);
  if (request.batch > 0) return {8, 16, 32};
  const bool simulated = std::ranges::any_of(report.devices, &Device::is_simulated);
  if (!report.conditions.empty()) return {simulated ? 64 : 200};
  if (simulated) return {64, 128, 256};
  if (report.setting.own) return {report.setting.own->usual_size};
  if (report.setting.operation->bytes) {
    const std::vector<Dim> orders = sizes_beyond_cache(report.setting, report.devices);
    return {orders.begin(), orders.end()};
  }
  return report.uses_gpu() ? std::vector<Size>{500, 1000, 2000, 4000, 8000}
                           : std::vector<Size>{125, 250, 500, 1000, 2000};
}

// One for each problem of a size.
std::vector<Generator> generators_for(const Request& request, const Report& report) {
  std::vector generators(std::max<std::size_t>(report.conditions.size(), 1), request.generator);
  for (std::size_t k = 0; k < report.conditions.size(); ++k) generators[k].condition = report.conditions[k];
  return generators;
}

// FLAG's own, on every device.
std::vector<Candidate> candidates_for(const Request& request, const Report& report) {
  const Operation& operation = *report.setting.operation;
  const std::vector<Dim> blocks = ascending(request.blocks);
  std::vector<Candidate> candidates;
  const auto add = [&](std::vector<Candidate> more, const std::optional<Blocks>& tiled) {
    for (Candidate& candidate : more) {
      candidate.blocks = tiled;
      // A task for each element would take minutes.
      if (tiled && request.plans.empty() && candidate.is_unblocked()) continue;
      // The members of a batch are too small for blocks.
      if (request.batch > 0 && request.plans.empty() && blocks.empty() && !candidate.plan.is_default() &&
          !candidate.is_unblocked())
        continue;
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
    const auto usual = !report.conditions.empty()                  ? std::vector<Dim>{16}
                       : device.on_host() || device.is_simulated() ? std::vector<Dim>{32, 64, 128, 256}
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

// It says what is not set up here, and nothing of what a library has.
std::string why_no_peer(const Case& setting) {
  const Operation& operation = *setting.operation;
  const flag::Peer& peer = operation.peer;
  const bool has_function = peer.lapack || peer.function || peer.gpu_function;
  if (has_function || setting.peer_call().routine != peers::Routine::none)
    return "No peer is set up for this case, so none was timed.";
  if (peer.routine.empty())
    return fmt::format("The definition of {} names no `peer`, so none was timed.", operation.name);
  return fmt::format(
      "No peer was timed, since the arguments of {} are not known. The definition of {} can give them in "
      "`peer.lapack`.",
      peer.routine, operation.name);
}

void add_note(Report& report, const std::string& note) {
  if (std::ranges::count(report.notes, note) == 0) report.notes.push_back(note);
}

void note_derived_loops(Report& report, std::span<const Candidate> candidates) {
  const Operation& operation = *report.setting.operation;
  for (const Variant& variant : operation.variants) {
    const auto runs_it = [&](const Candidate& each) { return each.plan.variant() == variant.name; };
    if (tools::loops::is_derived(operation, variant) && std::ranges::any_of(candidates, runs_it))
      add_note(report, tools::loops::how_to_use_derived_loops(is_built_in(operation) ? operation.name : "FILE"));
  }
}

void note_method(Report& report) {
  std::vector<std::string>& notes = report.notes;
  const Case& setting = report.setting;
  for (const peers::Peer& peer : report.peers) {
    if (!peer.warning.empty()) add_note(report, peer.warning);
  }
  const auto serves = [&](const peers::Peer& peer) { return peer.serves(setting.peer_call()); };
  if (std::ranges::none_of(report.peers, serves)) notes.push_back(why_no_peer(setting));
  if (setting.batch > 0) {
    notes.emplace_back(
        "A time is that of the whole batch, and a residual the largest of any member. A peer on the host is a loop "
        "over the members.");
  }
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

void leave_out_unblocked(std::vector<Candidate>& candidates, const Size& n, Report& report) {
  std::set<std::string> names;
  for (const Candidate& candidate : candidates) {
    if (candidate.is_unblocked()) names.insert(candidate.name);
  }
  if (std::erase_if(candidates, std::mem_fn(&Candidate::is_unblocked)) == 0) return;
  report.notes.push_back(
      fmt::format("{} would be slow from n = {} on, and were left out there. To time one, name it: --plan {}",
                  fmt::join(names, ", "), n.text(), *names.begin()));
}

// ---- Measuring ----

std::vector<Result> measure_here(Request& request, const Size& n, const Generator& generator,
                                 std::vector<Candidate>& candidates, const Schedule& schedule, Report& report) {
  // About a second of an unblocked variant's time.
  constexpr double max_unblocked_flops = 1e9;
  const Problem problem = request.input ? Problem(report.setting, std::move(request.input->matrix))
                                        : Problem(report.setting, n, {}, generator);
  const bool wants_all = !request.plans.empty() || request.batch > 0 || !report.conditions.empty();
  if (!wants_all && problem.flops() > max_unblocked_flops) leave_out_unblocked(candidates, n, report);
  const TestOperands& details = problem.details();
  if (!details.topic.empty()) report.findings.push_back({details.topic, n, details.figures});
  if (!details.note.empty()) report.notes.push_back(fmt::format("At n = {}, {}.", n.text(), details.note));
  std::vector<Result> results = benchmark(problem, candidates, schedule);
  for (const Result& result : results) {
    if (result.refusal.empty()) continue;
    const std::string where = generator.is_chosen() && !result.candidate.peer ? " on " + generator.text() : "";
    add_note(report, fmt::format("{} was not timed{}: {}", result.candidate.label(), where, result.refusal));
  }
  // Among condition numbers, a loop that stops is a point of the plot.
  std::erase_if(results, [&](const Result& result) {
    return !result.refusal.empty() && (result.candidate.peer || report.conditions.empty());
  });
  return results;
}

Schedule schedule_for(const Request& request, const Report& report, const Size& n, const Listener& listener) {
  const auto announce = [&listener, size = n.text()](const Candidate& next, int round, int rounds) {
    const std::string stage = round == 0 ? "warm-up" : fmt::format("round {} of {}", round, rounds);
    listener.doing(fmt::format("n = {}, {}: {} on {}", size, stage, next.label(), next.backend()));
  };
  const bool of_stability = !report.conditions.empty();
  return {.rounds = request.rounds == 0 && of_stability ? 1 : request.rounds,
          .with_errors = of_stability || !report.matrix.empty(),
          // Some loops need the host for their decisions, and cannot run on a batch.
          .tolerant = of_stability || (request.batch > 0 && request.plans.empty()),
          .before_turn = announce};
}

}  // namespace

void add_rows(Report& report, std::span<const Result> results, bool disturbed, double condition) {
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
                           lapack.candidate.is_unfair() && !std::isnan(result.seconds_with_transfers), disturbed,
                           condition});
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
  if (request.input && !request.type && !setting.own && !on_ranks) {
    Matrix& A = request.input->matrix;
    if (const Type type = supported_type(A.type(), report); type != A.type()) A = core::converted(A, type);
  }
  std::optional<FromFirstRank> shared;
  std::vector<Size> sizes;
  if (!request.input) {
    sizes = sizes_for(request, report);
  } else if (on_ranks) {
    const FromFirstRank& A = shared.emplace([&] { return std::move(request.input->matrix); });
    sizes = {size_around(setting, A.length, A.width)};
    setting.type = shared->type;
    setting.upper = distributed::exchange(setting.upper ? "upper" : "").front() == "upper";
  } else {
    const Matrix& A = request.input->matrix;
    sizes = {size_around(setting, A.length(), A.width())};
    if (!setting.own) setting.type = usual_case(*setting.operation, {.type = A.type()}).type;
  }
  report.peers = on_ranks ? std::vector{peers::scalapack_peer(report.threads)}
                          : peers_for(setting, report.devices, report.threads);
  const std::vector<Generator> generators = generators_for(request, report);
  for (const Size& n : sizes) {
    const auto [rows, cols] = first_shape(setting, n);
    for (const Generator& generator : generators) generator.validate(*setting.operation, rows, cols);
    if (!on_ranks) check_memory(setting, n, report.devices);
  }
  std::vector<Candidate> candidates = with_peers(candidates_for(request, report), setting, report.peers);
  note_method(report);
  note_derived_loops(report, candidates);

  listener.text(heading_text(report));
  for (const Size& n : sizes) {
    const Schedule schedule = schedule_for(request, report, n, listener);
    const std::size_t earlier = report.rows.size();
    for (const Generator& generator : generators) {
      listener.doing(fmt::format("n = {}: making the operands", n.text()));
      const Usage before = usage_now();
      const std::vector<Result> results =
          on_ranks ? benchmark_on_ranks(setting, n, shared, report.grid_rows, candidates, schedule)
                   : measure_here(request, n, generator, candidates, schedule, report);
      if (std::ranges::none_of(results, &Candidate::is_ours, &Result::candidate)) reject("{}", report.notes.back());
      // The other ranks would count as other programs.
      add_rows(report, results, !on_ranks && is_disturbed(before, usage_now()),
               generator.condition.value_or(not_measured));
    }
    const std::span rows = std::span(report.rows).subspan(earlier);
    listener.text(report.conditions.empty() ? table_text(report, rows) : stability_text(report, rows));
  }
  if (is_single_kernel(*setting.operation)) note_launches(report);
  if (report.disturbed() && !report.conditions.empty()) {
    report.notes.emplace_back(
        "Other programs took the cores, so some times are left out. The errors are not affected.");
  } else if (report.disturbed()) {
    report.notes.emplace_back(
        "Other programs took the cores while the rows marked DISTURBED were timed, so those rows do not show what is "
        "fastest. Stop those programs or wait for them, or give no more --threads than there are idle cores, and run "
        "again.");
  }
  for (const std::string& note : report.notes) listener.text("\nNote: " + note + "\n");
  return report;
}

}  // namespace flag::compare
