#include "tools/tune/trial.hpp"

#include <cmath>

#include "tools/compare/runner.hpp"

namespace flag::tune {
namespace {

// A short call is repeated for this long, which also lets sleeping threads wake.
constexpr double shortest_turn = 0.003;

// A tuned call must also pay for finding its entry.
constexpr double lookup_seconds = 3e-7;

class RealTrial final : public Trial {
 public:
  RealTrial(const compare::Case& form, const tools::Size& n, const Device& device)
      : candidate_{.device = device}, problem_(form, n), workspace_(problem_, candidate_.memory(), 0, false) {}

  double seconds(const Choice& choice) override {
    const double best = measure(choice, [&](compare::Runner& runner) {
      const compare::Stopwatch turn;
      int calls = 0;
      const double seconds = compare::best_within(shortest_turn, [&] { return ++calls, runner.time_batch(); });
      if (choice.is_default()) one_call_ = std::min(one_call_, turn.seconds() / calls);
      return seconds;
    });
    return choice.is_default() ? best : best + lookup_seconds;
  }

  double residual(const Choice& choice) override {
    return measure(choice, [](compare::Runner& runner) {
      compare::Result result;
      runner.check(result);
      return result.residual;
    });
  }

  tuning::Key key() override { return tuning::key_of(compare::Runner(candidate_, workspace_).first_call()); }
  double turn() const override { return std::max(one_call_, shortest_turn); }
  // The time of the defaults, with the restoring of their input.
  double one_call() const { return one_call_; }

 private:
  // Infinite if the calls fail. A candidate may need more memory than the defaults do.
  double measure(const Choice& choice, const std::function<double(compare::Runner&)>& work) try {
    candidate_.choice = choice;
    compare::Runner runner(candidate_, workspace_);
    return std::fmin(work(runner), HUGE_VAL);
  } catch (const Error& error) {
    if (error.code() != FLAG_ERROR_MEMORY) throw;
    return HUGE_VAL;
  }

  compare::Candidate candidate_;
  compare::Problem problem_;
  compare::Workspace workspace_;
  double one_call_ = HUGE_VAL;
};

}  // namespace

std::vector<compare::Case> forms_of(const Operation& operation, Type type) {
  std::vector<compare::Case> forms;
  for (const TestCase::Option& option : operation.test_options) {
    for (const std::string& value : option.tuned)
      forms.push_back(compare::usual_case(operation, {{{option.name, value}}}));
  }
  return forms.empty() ? every_form(compare::usual_case(operation, {.type = type})) : forms;
}

double Trials::estimate(const compare::Case& form, Dim n, double turns) const {
  if (n_ == 0) return turns * shortest_turn;
  const double ratio = static_cast<double>(n) / static_cast<double>(n_);
  const double call = call_ * std::pow(ratio, form.operation->bytes ? 2 : 3);
  return making_ * ratio * ratio + (turns + 2) * std::max(call, shortest_turn);
}

double Trials::cost(const compare::Case& form, Dim n, double turns, const Budget& budget) {
  while (2 * std::max(n_, tuning::smallest_size / 2) < n) {
    const Dim next = std::clamp(2 * n_, tuning::smallest_size, std::max(tuning::smallest_size, (n + 1) / 2));
    // If the turns would not fit at that size, they will not at n.
    if (!budget.allows(estimate(form, next, turns)) || !fits(form, size_at(next), {&device_, 1})) return HUGE_VAL;
    make(form, next);
  }
  return estimate(form, n, turns);
}

std::unique_ptr<Trial> Trials::make(const compare::Case& form, Dim n, double turns, const Budget& budget) {
  const double needed = cost(form, n, turns, budget);
  return budget.allows(needed) && fits(form, size_at(n), {&device_, 1}) ? make(form, n) : nullptr;
}

std::unique_ptr<Trial> Trials::make(const compare::Case& form, Dim n) {
  const compare::Stopwatch watch;
  auto trial = std::make_unique<RealTrial>(form, size_at(n), device_);
  // The time of the first problem says nothing, since it includes starting the device.
  making_ = n_ == 0 ? 0 : watch.seconds();
  // The first turn meets cold memory, and may load kernels.
  trial->seconds({});
  trial->seconds({});
  n_ = n;
  call_ = trial->one_call();
  return trial;
}

}  // namespace flag::tune
