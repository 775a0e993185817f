#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "cli/compare/progress.hpp"
#include "cli/compare/request.hpp"
#include "cli/ranks.hpp"
#include "cli/structure.hpp"
#include "cli/target.hpp"
#include "tools/compare/candidates.hpp"

namespace flag::cli {
namespace {

// About a second of an unblocked variant's time.
constexpr double most_unblocked_flops = 1e9;

void note_peers(Report& report) {
  for (const peers::Peer& peer : report.peers) {
    if (!peer.warning.empty()) report.notes.push_back(peer.warning);
  }
  const auto serves = [&](const peers::Peer& peer) { return peers::serves(peer, report.setting.peer_call({})); };
  if (std::ranges::none_of(report.peers, serves)) {
    report.notes.emplace_back("The BLAS and LAPACK have no routine for this case, so no peer was raced.");
  }
  if (report.setting.operation->bytes) {
    report.notes.emplace_back(
        "GB/s counts each operand's bytes once. 'of streaming' compares it with a loop that only reads as many bytes "
        "on the same device, in the same rounds.");
  }
  if (report.uses_gpu()) {
    report.notes.emplace_back(
        "With transfers, a call also uploads its operands from pinned host memory and downloads its result, and so "
        "does "
        "a peer's. 'vs CPU' is that time's speed-up over the host's LAPACK.");
  }
}

void note_weak_double(Report& report) {
  const auto card = std::ranges::find_if(report.devices, has_weak_double);
  if (card == report.devices.end() || is_single(report.setting.type)) return;
  // Memory limits a product with a vector long before the arithmetic does.
  if (report.setting.operation->bytes) return;
  report.notes.push_back(
      fmt::format("{} runs double at 1/{:.3g} of its rate in float, so float would be the fairer comparison: --type {}",
                  card->name(), single_to_double_ratio(*card), is_complex(report.setting.type) ? 'c' : 's'));
}

// Races one problem after another, into a report.
class Comparison {
 public:
  Comparison(const CompareRequest& request, Report& report)
      : request_(request), report_(report), entrants_(requested_entrants(request, report)) {
    const auto gpu = std::ranges::find_if(report.devices, peers::is_nvidia, &Device::backend_name);
    const bool on_nvidia = gpu != report.devices.end();
    if (on_nvidia) std::ranges::move(peers::gpu_peers(request.operation), std::back_inserter(report.peers));
    std::ranges::move(compare::peer_entrants(report.setting, report.peers, on_nvidia ? *gpu : Device("cpu")),
                      std::back_inserter(entrants_));
    note_peers(report);
    note_weak_double(report);
  }

  void add(const compare::Problem& problem) {
    if (request_.plans.empty() && problem.flops() > most_unblocked_flops) leave_out_unblocked(problem.n());
    const auto show = [&](const compare::Entrant& next, int round, int rounds) {
      progress_.show(problem.n(), next, round, rounds);
    };
    report_.add(compare::run(problem, entrants_, {.rounds = request_.rounds, .before_turn = show}));
    progress_.clear();
  }

 private:
  void leave_out_unblocked(Dim n) {
    std::set<std::string> names;
    std::erase_if(entrants_, [&](const compare::Entrant& entrant) {
      if (compare::is_unblocked(entrant.plan)) names.insert(entrant.name);
      return names.contains(entrant.name);
    });
    if (names.empty()) return;
    report_.notes.push_back(
        fmt::format("{} would be slow from n = {} on, and were left out there. To race one, name it: "
                    "--plan {}",
                    fmt::join(names, ", "), n, *names.begin()));
  }

  const CompareRequest& request_;
  Report& report_;
  std::vector<compare::Entrant> entrants_;
  Progress progress_;
};

// What is wrong with a triangular input, if anything, to explain a residual that fails.
std::string singularity(const compare::Case& setting, const Matrix& A) {
  if (!setting.has_side_and_diagonal() || setting.unit) return "";
  const Entries entries(A);
  for (Dim i = 0; i < A.length(); ++i) {
    if (entries(i, i) == 0.0) return fmt::format("; diagonal entry {} of the triangle is zero", i + 1);
  }
  return "";
}

std::string failure(const Report& report, const std::string& hint) {
  const auto failed = std::ranges::find_if_not(report.results, &Result::passed);
  if (failed == report.results.end()) return "";
  const auto count = std::ranges::count(report.results, false, &Result::passed);
  const std::string cause = failed->info != 0 ? failed_pivot(report.matrix.empty() ? "input" : report.matrix,
                                                             report.setting.operation->name, failed->info)
                                              : failed_residual(failed->residual).value_or("") + hint;
  return fmt::format("{} of {} rows failed, first {} on {} at n = {}: {}", count, report.results.size(),
                     failed->entrant.label(), failed->entrant.backend(), failed->n, cause);
}

void save(const CompareRequest& request, const Report& report) {
  io::OutputFiles files;
  if (!request.csv.empty()) files.add(request.csv).write(as_csv(report));
  if (!request.html.empty()) files.add(request.html).write(as_html(report));
  files.commit();
}

// Returns a hint at why a residual may fail.
std::string compare_dense(const CompareRequest& request, std::optional<Type> type, Report& report, const auto& show) {
  report.peers = peers::host_peers(report.threads);
  for (const Device& backend : requested_devices(request)) report.devices.push_back(request.tiling.home(backend));
  report.tiled = request.tiling.wanted();
  report.shared_among = request.tiling.devices;
  const bool from_file = !request.matrix.empty();
  Matrix matrix = from_file ? requested_matrix(request, type, report) : Matrix();
  const auto sizes = from_file ? std::vector{matrix.length()} : requested_sizes(request, report);
  compare::check_memory(report.setting, sizes.back(), std::max(sizes.back(), matrix.width()), report.devices);
  std::string hint = from_file ? singularity(report.setting, matrix) : "";

  Comparison comparison(request, report);
  show(heading_text(report));
  for (const Dim n : sizes) {
    comparison.add(from_file ? compare::Problem(report.setting, std::exchange(matrix, {}))
                             : compare::Problem(report.setting, n));
    show(table_text(report, n));
  }
  return hint;
}

Status compare(CompareRequest& request, const Target& target, const Common& common) {
  if (request.rounds < 0) throw std::invalid_argument("--rounds must not be negative");
  request.operation =
      target.has_sources() ? load(target, common.type, Optimize::yes).operation->name : target.operation();
  request.tiling.start();
  Report report{.setting = requested_case(request, common.type.value_or(Type::float64)), .threads = threads()};
  if (is_first_rank()) check_outputs(request);
  target.protect(request.csv);
  target.protect(request.html);
  const auto show = [&](const std::string& text) {
    if (!common.json) print(text);
  };
  std::string hint;
  if (request.tiling.distributed) {
    compare_on_ranks(request, common.type, report, show);
  } else if (report.setting.weights) {
    compare_low_bit(request, common.type, report, show);
  } else {
    hint = compare_dense(request, common.type, report, show);
  }
  for (const std::string& note : report.notes) show("\nNote: " + note + "\n");

  report.failure = failure(report, hint);
  if (is_first_rank()) save(request, report);
  if (common.json) print_as_json(report);
  if (report.failure.empty()) return Status::success;
  complain(report.failure);
  return Status::failed;
}

}  // namespace

Action declare_compare(Options& options) {
  const auto request = std::make_shared<CompareRequest>();
  const auto target = std::make_shared<Target>();
  target->declare(options);
  options.option(
      "--n", "N,...", request->sizes,
      "Sizes (default: 125 to 2000, or 500 to 8000 with a GPU; for a product with a vector, beyond the cache)");
  options.option("--matrix", "FILE", request->matrix, "Take the first operand from a file");
  options.exclusive("--n", "--matrix");
  options.option("--block", "B,...", request->blocks, "Block sizes (default: 32 to 256, or 128 to 1024 on a GPU)");
  options.repeated("--plan", "P", request->plans, "Race this plan in place of every variant; may be repeated");
  options.option("--backend", "B,...", request->backends, "Back ends (see flag info)");
  request->tiling.declare(options, true);
  request->tiling.declare_distributed(options);
  options.option("--side", "left|right", request->side, "Where the triangular matrix stands (default: left)");
  options.flag("--lower", request->lower, "Use the lower triangle (the default)");
  options.flag("--upper", request->upper, "Use the upper triangle");
  options.exclusive("--lower", "--upper");
  options.option("--trans", "n|t|c", request->trans, "As it is, transposed or adjoint; for gemm, two letters");
  options.flag("--unit", request->unit, "Take the triangle's diagonal as ones");
  request->weights.declare(options);
  options.option("--rounds", "R", request->rounds,
                 "Rounds after the warm-up (default 0: from 2 to 12, by their length)");
  options.option("--csv", "FILE", request->csv, "Write the rows as CSV");
  options.option("--html", "FILE", request->html, "Write one self-contained page with plots");
  options.text_layout(request->reading);
  options.footer(
      "Exits with 1 if a residual is not under 30, or a pivot fails.\n"
      "Example: flag compare chol --n 500,1000,2000 --block 64,128 --html chol.html");
  return [request, target](const Common& common) { return compare(*request, *target, common); };
}

}  // namespace flag::cli
