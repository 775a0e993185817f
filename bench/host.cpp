// The cpu back end's default plans against the fastest peer, each at its best setting.
#include <fmt/format.h>

#include <thread>

#include "bench/bench.hpp"

namespace flag::bench {
namespace {

std::vector<Case> every_case(Type type) {
  std::vector<Case> all;
  for (const char* name : {"chol", "trsm", "gemm", "trmm", "herk", "lu", "qr", "trinv", "spdinv"}) {
    all = joined(std::move(all), every_form(case_of(name, type)));
  }
  return all;
}

// Lower triangles, untransposed on the left and transposed on the right.
bool is_usual(const Case& setting) {
  const bool transposed = setting.trans.find_first_not_of('n') != std::string::npos;
  return !setting.upper && transposed == (setting.side == right);
}

bool is_headline(const Case& setting) { return is_usual(setting) && setting.operation->name != "herk"; }

// With a choice of settings, such as "61.2 (2 x 192)" for two threads and tiles of 192.
std::string speed_and_setting(const Result& result) {
  const auto [threads, block, grid_rows, atomics] = result.setting;
  if (threads == 0) return figure(result.gflops());
  return fmt::format("{} ({}{})", figure(result.gflops()), threads, block > 0 ? fmt::format(" x {}", block) : "");
}

class HostTable {
 public:
  HostTable(const char* title, int usual_threads, const Selection& selection, Tally& tally)
      : selection_(selection), tally_(tally), threads_(selection.threads > 0 ? selection.threads : usual_threads) {
    set_threads(threads_);
    peers_ = peers::host_peers(threads_);
    print(fmt::format("\n{}: the default plan on cpu, {}, in GFLOP/s{}\n  {:<10} {}, FMA peak on {}-bit vectors\n",
                      title, threads_text(threads_), threads_ > 1 ? ", with each peer's best threads x tile" : "",
                      "Processor", cpu_.name(), peak_vector_bits()));
    print_peers(peers_);
    if (std::cmp_less(std::thread::hardware_concurrency(), threads_))
      print("  This machine has fewer cores than that.\n");
    for (const peers::Peer& peer : peers_) columns_.push_back({peer.name, threads_ > 1 ? 14U : 6U});
    columns_.insert(columns_.end(), {{"ratio", 6}, {"target"}, {"peak", 5}, {"share"}, {"or share"}, {"", 0, true}});
    print("\n" + heading_line(columns_));
  }

  // With 0 rounds, their number follows from their length.
  void add(const Case& setting, const std::vector<Dim>& usual_sizes, int usual_rounds = 0) {
    if (!selection_.has(setting.operation->name)) return;
    double& peak = tally_.peaks[real_type(setting.type)];
    const auto update_peak = [&](const Candidate& next, int /*round*/, int /*rounds*/) {
      if (next.is_ours()) peak = std::max(peak, measure_peak(setting.type));
    };
    const Schedule schedule{.rounds = selection_.rounds_or(usual_rounds), .seconds = 4, .before_turn = update_peak};
    for (const Dim n : selection_.sizes_or(usual_sizes)) {
      const std::vector<Result> results = tally_.run(problem_for(setting, n, cpu_), {{"FLAG", cpu_}}, peers_, schedule);
      print(line(columns_, cells(setting, n, results, peak * threads_)));
    }
  }

 private:
  std::optional<Target> target_for(const Case& setting, Dim n) const {
    const bool headline = is_headline(setting) && setting.type == Type::float64;
    if (threads_ == 1) return host_target(setting.operation->name, n, headline);
    return threads_ == 2 && headline ? two_core_target(setting.operation->name, n) : std::nullopt;
  }

  Cells cells(const Case& setting, Dim n, std::span<const Result> results, double peak) {
    const double ours = named(results, "FLAG").gflops();
    const Result best_peer = fastest(results, &Candidate::is_peer);
    const double over_peer = ours / best_peer.gflops();
    const std::optional<Target> target = target_for(setting, n);
    Cells list{setting.operation->name, setting.text(), name_of(setting.type), std::to_string(n), figure(ours)};
    for (const peers::Peer& peer : peers_) list.push_back(speed_and_setting(named(results, peer.name)));
    return joined(list, {ratio(over_peer) + compare::mark(best_peer.candidate.is_unfair()),
                         target ? ratio(target->ratio) : "-", figure(peak), figure(100 * ours / peak, "%"),
                         target && target->share ? figure(100 * *target->share, "%") : "-",
                         target ? tally_.verdict(target->is_met(over_peer, ours / peak)) : ""});
  }

  const Selection& selection_;
  Tally& tally_;
  int threads_;
  Device cpu_{"cpu"};
  std::vector<peers::Peer> peers_;
  std::vector<Column> columns_{{"op", 6, true}, {"case", 26, true}, {"type", 14, true}, {"n", 5}, {"FLAG", 6}};
};

}  // namespace

void speed_table(const Selection& selection, Tally& tally) {
  HostTable table("Speed", 1, selection, tally);
  for (const Type type : selection.types_or({Type::float64})) {
    for (const Case& setting : every_case(type)) {
      if (selection.operations.empty() ? is_headline(setting) : is_usual(setting)) {
        table.add(setting, has_two_sizes(setting.operation->name) ? std::vector<Dim>{1000, 4000}
                                                                  : std::vector<Dim>{250, 1000, 2000, 4000});
      }
    }
  }
}

void cases_table(const Selection& selection, Tally& tally) {
  HostTable table("Other cases and types", 1, selection, tally);
  for (const Type type : selection.types_or({Type::float64, Type::float32, Type::complex64, Type::complex128})) {
    for (const Case& setting : every_case(type)) {
      const bool usually_shown = type == Type::float64 ? !is_headline(setting) : is_usual(setting);
      if (usually_shown || selection.every_case) table.add(setting, {2000});
    }
  }
}

void cores_table(const Selection& selection, Tally& tally) {
  // There are more rounds than usual, because the first ones also try the peers' slower settings.
  constexpr int rounds = 8;
  HostTable table("Cores", 2, selection, tally);
  for (const Type type : selection.types_or({Type::float64})) {
    for (const std::string& name : selection.operations_or({"chol", "lu", "qr"})) {
      table.add(case_of(name, type), name == "chol" ? std::vector<Dim>{1000, 2000, 4000} : std::vector<Dim>{2000},
                rounds);
    }
  }
}

}  // namespace flag::bench
