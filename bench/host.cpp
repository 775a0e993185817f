// The cpu back end's default plans against the faster peer.
#include <fmt/format.h>

#include <algorithm>

#include "bench/bench.hpp"
#include "bench/peak.hpp"
#include "bench/targets.hpp"
#include "cli/command.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

using compare::Case;

std::vector<Case> every_case(Type type) {
  const std::string across = is_complex(type) ? "c" : "t";
  const auto with_each = [](const std::vector<Case>& cases, const auto& change) {
    std::vector<Case> doubled;
    for (const Case& setting : cases) {
      doubled.insert(doubled.end(), {setting, setting});
      change(doubled.back());
    }
    return doubled;
  };
  std::vector<Case> all;
  for (const char* name : {"chol", "trsm", "gemm", "trmm", "herk", "lu", "qr", "trinv", "spdinv"}) {
    Case plain{.operation = &operation(name), .type = type};
    plain.trans.assign(plain.transposable(), 'n');
    std::vector cases{plain};
    if (plain.has_side_and_diagonal()) cases = with_each(cases, [](Case& each) { each.side = right; });
    if (plain.has_triangle()) cases = with_each(cases, [](Case& each) { each.upper = true; });
    for (std::size_t i = 0; i < plain.trans.size(); ++i) {
      cases = with_each(cases, [&](Case& each) { each.trans.replace(i, 1, across); });
    }
    all.insert(all.end(), cases.begin(), cases.end());
  }
  return all;
}

// Lower triangles, untransposed on the left and transposed on the right.
bool is_usual(const Case& setting) {
  const bool transposed = setting.trans.find_first_not_of('n') != std::string::npos;
  return !setting.upper && transposed == (setting.side == right);
}

bool is_headline(const Case& setting) { return is_usual(setting) && setting.operation->name != "herk"; }

class HostTable {
 public:
  HostTable(const char* title, const Selection& selection, Tally& tally)
      : selection_(selection), tally_(tally), threads_(std::max(selection.threads, 1)) {
    set_threads(threads_);
    peers_ = peers::host_peers(threads_);
    cli::print(
        fmt::format("\n{}: the default plan on cpu, {} thread{}, in GFLOP/s\n  {:<10} {}, FMA peak on {}-bit vectors\n",
                    title, threads_, threads_ == 1 ? "" : "s", "Processor", cpu_.name(), peak_vector_bits()));
    print_peers(peers_);
    columns_ = {{"op", 6, true}, {"case", 26, true}, {"type", 14, true}, {"n", 5}, {"FLAG", 6}};
    for (const peers::Peer& peer : peers_) columns_.push_back({peer.name});
    columns_.insert(columns_.end(), target_columns.begin(), target_columns.end());
    cli::print(fmt::format("\n{}", heading_line(columns_)));
  }

  void add(const Case& setting, const std::vector<Dim>& usual_sizes) {
    if (!selection_.has(setting.operation->name)) return;
    for (const Dim n : selection_.sizes_or(usual_sizes)) cli::print(line(columns_, cells(setting, n, run(setting, n))));
  }

 private:
  // FLAG's row comes first.
  std::vector<compare::Row> run(const Case& setting, Dim n) {
    compare::check_memory(setting, n, n, {&cpu_, 1});
    std::vector<compare::Entrant> entrants = compare::peer_entrants(setting, peers_, cpu_);
    entrants.insert(entrants.begin(), {"FLAG", cpu_});
    const compare::Schedule schedule = tally_.measuring_peak(selection_.schedule(), setting.type);
    std::vector<compare::Row> rows = compare::run(compare::Problem(setting, n), entrants, schedule);
    tally_.check(rows, setting);
    return rows;
  }

  compare::Cells cells(const Case& setting, Dim n, std::span<const compare::Row> rows) {
    const auto gflops = [&](const auto& wanted) {
      const compare::Row* row = compare::fastest(rows, wanted);
      return row ? row->gflops() : compare::not_measured;
    };
    const double ours = gflops([](const compare::Entrant& each) { return !each.peer; });
    const double ratio = ours / gflops([](const compare::Entrant& each) { return each.peer != nullptr; });
    const double peak = tally_.peaks.at(real_type(setting.type)) * threads_;
    const bool headline = is_headline(setting) && setting.type == Type::float64;
    const auto target = threads_ == 1 ? host_target(setting.operation->name, n, headline) : std::nullopt;

    compare::Cells list{setting.operation->name, setting.text(), name_of(setting.type), std::to_string(n),
                        compare::figure(ours)};
    for (const peers::Peer& peer : peers_) {
      list.push_back(compare::figure(gflops([&](const compare::Entrant& each) { return each.peer == &peer; })));
    }
    std::ranges::move(tally_.judge(target, ratio, ours, peak), std::back_inserter(list));
    return list;
  }

  const Selection& selection_;
  Tally& tally_;
  int threads_;
  Device cpu_{"cpu"};
  std::vector<peers::Peer> peers_;
  std::vector<compare::Column> columns_;
};

}  // namespace

void speed_table(const Selection& selection, Tally& tally) {
  HostTable table("Speed", selection, tally);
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
  HostTable table("Other cases and types", selection, tally);
  for (const Type type : selection.types_or({Type::float64, Type::float32, Type::complex64, Type::complex128})) {
    for (const Case& setting : every_case(type)) {
      const bool usually_shown = type == Type::float64 ? !is_headline(setting) : is_usual(setting);
      if (usually_shown || selection.every_case) table.add(setting, {2000});
    }
  }
}

}  // namespace flag::bench
