#include "tools/tune/trial.hpp"

#include <cmath>

#include "tools/compare/benchmark.hpp"
#include "tools/compare/workspace.hpp"

namespace flag::tune {
namespace {

// A short call is repeated for this long, which also lets sleeping threads wake.
constexpr double shortest_turn = 0.003;

// A tuned call must also pay for finding its entry.
constexpr double lookup_seconds = 3e-7;

// The timing that all kinds of operands share.
class Timed : public Trial {
 public:
  double seconds(const Choice& choice) final {
    const tuning::Runner runner(*call_.operation, choice);
    const compare::Stopwatch turn;
    double best = HUGE_VAL;
    int calls = 0;
    do {
      const double seconds = time(runner);
      if (std::isinf(seconds)) return seconds;
      best = std::min(best, seconds);
      ++calls;
    } while (turn.seconds() < shortest_turn);
    if (choice.is_default()) one_call_ = std::min(one_call_, turn.seconds() / calls);
    return choice.is_default() ? best : best + lookup_seconds;
  }

  double residual(const Choice& choice) final {
    return std::isinf(time(tuning::Runner(*call_.operation, choice))) ? HUGE_VAL : latest_residual();
  }

  tuning::Key key() const final { return tuning::key_of(call_); }
  double turn() const final { return std::max(one_call_, shortest_turn); }
  // With the restoring of its input.
  double one_call() const { return one_call_; }

 protected:
  virtual void restore() const = 0;
  virtual double latest_residual() const = 0;

  Call call_;

 private:
  double time(const tuning::Runner& runner) const try {
    restore();
    Dim info = 0;
    const double seconds = compare::seconds_to_finish([&] { info = runner(call_); });
    return info == 0 ? seconds : HUGE_VAL;
  } catch (const Error& error) {
    // A candidate may need a workspace that the defaults do not.
    if (error.code() != FLAG_ERROR_MEMORY) throw;
    return HUGE_VAL;
  }

  double one_call_ = HUGE_VAL;
};

class Dense final : public Timed {
 public:
  Dense(const compare::Case& form, Dim n, const Device& device)
      : problem_(form, n), arena_(problem_, device.on_host() ? Device("cpu") : device, 0) {
    call_ = form.call(arena_.operands_for(device).front());
  }

 private:
  void restore() const override { arena_.restore(); }
  double latest_residual() const override { return arena_.residual(); }

  compare::Problem problem_;
  compare::Arena arena_;
};

// QGEMV, on weights in the usual format. The operation has no residual of its own.
class LowBit final : public Timed {
 public:
  LowBit(const compare::Case& form, Dim n, const Device& device)
      : x_(form.type, n, 1, device), y_(form.type, n, 1, device), expected_(Type::float32, n, 1, Device("cpu")) {
    const Device cpu("cpu");
    const Matrix A(Type::float32, n, n, cpu), factors(Type::float32, n, 1, cpu), rounded(form.type, n, 1, cpu);
    randomize(A, Structure::general, 1);
    randomize(factors, Structure::general, 2);
    const Matrix W = quantize(A, {.type = form.type});
    dequantize(W, A);
    convert(factors, rounded);
    convert(rounded, factors);
    gemv(1, A, factors, 0, expected_);
    // One rounding to the output's type, and those of the sums in float.
    scale_ = epsilon(form.type) * max_abs(expected_) + epsilon(Type::float32) * max_abs(A) * norm1(factors);
    W_ = copy_of(W, device);
    transfer(rounded, x_);
    call_ = {.operation = form.operation, .operands = {W_, x_, y_.block(0, 0, n, 0), y_}};
  }

 private:
  // So that a kernel which writes nothing cannot pass on an earlier result.
  void restore() const override {
    transfer(x_, y_);
    sync();
  }

  double latest_residual() const override {
    const Matrix error(Type::float32, y_.length(), 1, expected_.device());
    convert(copy_of(y_, expected_.device()), error);
    axpy(-1, expected_, error);
    return max_abs(error) / scale_;
  }

  Matrix W_, x_, y_, expected_;
  double scale_;
};

bool fits(const compare::Case& form, Dim n, const Device& device) {
  try {
    compare::check_memory(form, n, n, {&device, 1});
    return true;
  } catch (const Error& error) {
    if (error.code() != FLAG_ERROR_MEMORY) throw;
    return false;
  }
}

}  // namespace

bool is_low_bit(const Operation& operation) { return operation.name == "qgemv"; }

std::vector<compare::Case> forms_of(const Operation& operation, Type type) {
  if (is_low_bit(operation)) return {{&operation, Type::float16}, {&operation, Type::float32}};
  std::vector<compare::Case> forms{{.operation = &operation, .type = type}};
  const auto double_by = [&](const auto& change) {
    for (compare::Case form : std::vector(forms)) {
      change(form);
      forms.push_back(form);
    }
  };
  const compare::Case usual = forms.front();
  for (std::size_t place = 0; const Parameter& parameter : operation.parameters) {
    if (parameter.access != Access::read) continue;
    const bool may_flip = parameter.structure == Structure::general || parameter.structure == Structure::triangular;
    if (may_flip && parameter.cols != '1')
      double_by([&](compare::Case& form) { form.trans.append(place - form.trans.size(), 'n') += 'c'; });
    ++place;
  }
  if (usual.has_triangle()) double_by([](compare::Case& form) { form.upper = true; });
  if (usual.has_side_and_diagonal()) double_by([](compare::Case& form) { form.side = right; });
  return forms;
}

double Trials::foreseen(const compare::Case& form, Dim n, double turns) const {
  if (n_ == 0) return turns * shortest_turn;
  const double ratio = static_cast<double>(n) / static_cast<double>(n_);
  const double call = call_ * std::pow(ratio, form.operation->bytes ? 2 : 3);
  return making_ * ratio * ratio + (turns + 2) * std::max(call, shortest_turn);
}

double Trials::cost(const compare::Case& form, Dim n, double turns, const Budget& budget) {
  while (2 * std::max(n_, tuning::smallest_size / 2) < n) {
    const Dim next = std::clamp(2 * n_, tuning::smallest_size, std::max(tuning::smallest_size, (n + 1) / 2));
    // If the turns would not fit at that size, they will not at n.
    if (!budget.allows(foreseen(form, next, turns)) || !fits(form, next, device_)) return HUGE_VAL;
    make(form, next);
  }
  return foreseen(form, n, turns);
}

std::unique_ptr<Trial> Trials::make(const compare::Case& form, Dim n, double turns, const Budget& budget) {
  const double needed = cost(form, n, turns, budget);
  return budget.allows(needed) && fits(form, n, device_) ? make(form, n) : nullptr;
}

std::unique_ptr<Trial> Trials::make(const compare::Case& form, Dim n) {
  const compare::Stopwatch watch;
  std::unique_ptr<Timed> trial;
  if (is_low_bit(*form.operation)) {
    trial = std::make_unique<LowBit>(form, n, device_);
  } else {
    trial = std::make_unique<Dense>(form, n, device_);
  }
  // The first problem also starts the device.
  making_ = n_ == 0 ? 0 : watch.seconds();
  // The first turn meets cold memory, and may load kernels.
  trial->seconds({});
  trial->seconds({});
  n_ = n;
  call_ = trial->one_call();
  return trial;
}

}  // namespace flag::tune
