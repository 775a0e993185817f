#include "cli/tune/tuner.hpp"

#include <fmt/format.h>

#include <cmath>

#include "tools/tune/candidates.hpp"
#include "tools/tune/routines.hpp"

namespace flag::tune {
namespace {

using tuning::Entry;

std::vector<Dim> usual_sizes(const Device& device) {
  if (device.backend_name() == "sim") return {32, 64, 128};
  if (device.on_host()) return {125, 250, 500, 1000, 2000, 4000, 8000};
  return {500, 1000, 2000, 4000, 8000, 16000};
}

double weight_of(const Operation& operation) {
  const std::string& name = operation.name;
  return name == "chol" ? 4 : name == "lu" || name == "qr" ? 3 : name == "trsm" || name == "gemm" ? 2 : 1;
}

// With more threads, OpenBLAS's would spin on the cores that the program's next call needs, which no race sees.
bool has_vendor(const Device& device) {
  if (device.backend_name() != "cpu" || threads() > 1) return false;
  try {
    return Device("blas").on_host();
  } catch (const Error&) {
    return false;
  }
}

// One operation's way up through the sizes.
class Ladder {
 public:
  Ladder(const Request& request, const Operation& operation, const Device& device, Report& report)
      : file_(request.file),
        report_(report),
        forms_(forms_of(operation, request.type)),
        sizes_(request.sizes.empty() ? usual_sizes(device) : request.sizes),
        trials_(device),
        field_{&operation, 0, device.on_host(), threads(), has_vendor(device)} {}

  const Operation& operation() const { return *field_.operation; }
  std::span<const Dim> remaining() const { return std::span(sizes_).subspan(next_); }

  void climb(const Budget& budget) {
    while (next_ < sizes_.size() && tune(sizes_[next_], budget.part(allowance(budget)))) ++next_;
  }

 private:
  // All that is left, unless the next size can have a search too.
  double allowance(const Budget& budget) {
    const double own = trials_.cost(forms_.front(), sizes_[next_], 2 * fewest_turns, budget);
    if (next_ + 1 == sizes_.size()) return budget.left();
    const double growth = static_cast<double>(sizes_[next_ + 1]) / static_cast<double>(sizes_[next_]);
    const double spare = budget.left() - own * std::pow(growth, 3) / 2;
    return spare < own ? budget.left() : std::max(own, spare / 2);
  }

  // False if there was too little time or memory.
  bool tune(Dim n, const Budget& budget) {
    // A kernel's best settings for a transposed matrix have nothing to do with those for a plain one.
    const bool each_searched = operation().bytes && !field_.on_host;
    const auto searches = static_cast<double>(each_searched ? forms_.size() : 1);
    const std::optional<Row> usual = search_form(forms_.front(), n, budget.part(budget.left() / searches));
    if (!usual) return false;
    field_.earlier = usual->entry.choice;
    store(*usual, retired_by(usual->entry));
    for (const compare::Case& form : std::span(forms_).subspan(1)) {
      const std::optional<Row> row = each_searched ? search_form(form, n, budget) : carry_over(*usual, form, budget);
      if (row) store(*row, {});
    }
    return true;
  }

  std::optional<Row> search_form(const compare::Case& form, Dim n, const Budget& budget) {
    std::unique_ptr<Trial> trial = trials_.make(form, n, fewest_turns, budget);
    if (!trial) return std::nullopt;
    field_.n = n;
    // The rest is for the ends of the range, and for the other forms.
    const double seconds = std::max(budget.left() * 2 / 3, (fewest_turns + 2) * trial->turn());
    std::optional<Verdict> verdict =
        search(*trial, stages_for(field_), budget.part(seconds), [&](const Choice& choice) { show(n, choice); });
    if (!verdict) return std::nullopt;
    const tuning::Key key = trial->key();
    trial.reset();
    const auto make = [&](Dim size, double turns) {
      show(size, verdict->choice);
      return trials_.make(form, size, turns, budget);
    };
    const auto [from, to] = settle(*verdict, n, make, budget);
    return Row{{key, from, to, verdict->choice, n, verdict->default_seconds / verdict->seconds}, *verdict};
  }

  // The winner of the usual form, if it wins in this one too.
  std::optional<Row> carry_over(Row row, const compare::Case& form, const Budget& budget) {
    const Choice& choice = row.entry.choice;
    if (choice.is_default()) return std::nullopt;
    show(row.entry.n, choice);
    const std::unique_ptr<Trial> trial = trials_.make(form, row.entry.n, checking_turns, budget);
    const std::optional<Duel> result = trial ? duel(*trial, choice, budget) : std::nullopt;
    if (!result || !result->won) return std::nullopt;
    const double residual = trial->residual(choice);
    if (!(residual < residual_limit)) return std::nullopt;
    row.entry.key = trial->key();
    row.entry.gain = result->gain();
    row.verdict = {choice, result->default_seconds, result->seconds, residual, 1};
    return row;
  }

  void store(const Row& row, std::vector<Entry> others) {
    others.push_back(row.entry);
    tuning::add(file_, {.plans = std::move(others)});
    report_.add(row);
  }

  // What an earlier run found near this size, in another form, goes back to the defaults unless it wins again.
  std::vector<Entry> retired_by(const Entry& entry) const {
    std::vector<Entry> retired;
    for (Entry old : tuning::read(file_).plans) {
      tuning::Key key = entry.key;
      key.form = old.key.form;
      if (old.key != key || old.choice.is_default() || old.n < entry.from || old.n > entry.to) continue;
      if (old.key == entry.key) continue;
      old.choice = {};
      old.gain = 1;
      retired.push_back(old);
    }
    return retired;
  }

  void show(Dim n, const Choice& choice) {
    report_.progress(fmt::format("{} at n = {}: {}", operation().name, n, choice.text()));
  }

  std::filesystem::path file_;
  Report& report_;
  std::vector<compare::Case> forms_;
  std::vector<Dim> sizes_;
  std::size_t next_ = 0;
  Trials trials_;
  Field field_;
};

// One that has a timing of its own needs no other. The rest call the level-3 ones.
std::vector<std::string> routines_for(const Request& request) {
  if (request.operations.size() > 1) return {routine_names.begin(), routine_names.end()};
  const Operation& only = *request.operations.front();
  if (std::ranges::count(routine_names, only.name) > 0) return {only.name};
  if (only.name == "hemv") return {"symv"};
  return only.bytes ? std::vector<std::string>{} : std::vector<std::string>{"gemm", "herk", "trsm", "trmm"};
}

}  // namespace

void time_routines(const Request& request, const Budget& budget, Report& report) {
  const std::vector<std::string> names = routines_for(request);
  // Each serves from half its size to twice that.
  const std::vector<Dim> sizes = request.sizes.empty() ? std::vector<Dim>{128, 512, 2048, 8192} : request.sizes;
  for (std::size_t sharing = names.size(); const std::string& name : names) {
    const Budget share = budget.part(budget.left() / static_cast<double>(sharing--));
    RoutineRace race(name, request.type);
    for (const Dim n : sizes) {
      report.progress(fmt::format("{} at n = {}: ours and cuBLAS's", name, n));
      const std::optional<tuning::Timing> timing = race.run(n, share);
      if (!timing) break;
      if (std::isinf(timing->ours + timing->vendor)) {
        report.wrong(name, n, std::isinf(timing->ours) ? "our kernel" : "cuBLAS");
        continue;
      }
      tuning::add(request.file, {.routines = {*timing}});
      report.add(*timing);
    }
  }
}

void tune_plans(const Request& request, const Device& device, const Budget& budget, Report& report) {
  std::vector<Ladder> ladders;
  double weights = 0;
  for (const Operation* operation : request.operations) {
    ladders.emplace_back(request, *operation, device, report);
    weights += weight_of(*operation);
  }
  // What one leaves of its share goes to the later ones, and what they all leave to the first that can use it.
  for (Ladder& ladder : ladders) {
    const double weight = weight_of(ladder.operation());
    ladder.climb(budget.part(budget.left() * weight / weights));
    weights -= weight;
  }
  for (Ladder& ladder : ladders) {
    ladder.climb(budget);
    for (const Dim n : ladder.remaining()) report.skip(ladder.operation().name, n);
  }
}

}  // namespace flag::tune
