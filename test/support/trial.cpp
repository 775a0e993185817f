#include "support/trial.hpp"

#include "support/mock.hpp"

#include <flamegpu/api/operation.hpp>

#include <cmath>
#include <cstdlib>
#include <ranges>

namespace test {
namespace {

// The first element for which `wrong` holds, in words.
std::string first_difference(const Dense& actual, const Dense& expected, bool (*wrong)(Number, Number, double),
                             double tolerance) {
  std::ostringstream text;
  text.precision(17);
  if (actual.m() != expected.m() || actual.n() != expected.n()) {
    text << "the result is " << actual.m() << " x " << actual.n() << ", not " << expected.m() << " x " << expected.n();
    return text.str();
  }
  for (Dim j = 0; j < actual.n(); ++j) {
    for (Dim i = 0; i < actual.m(); ++i) {
      if (!wrong(actual(i, j), expected(i, j), tolerance)) continue;
      text << "element (" << i << ", " << j << ") is " << actual(i, j) << ", not " << expected(i, j) << " within "
           << tolerance;
      return text.str();
    }
  }
  return "";
}

}  // namespace

void require(bool condition, const std::string& what, flag::Site site) {
  if (!condition) throw std::logic_error(site.file + (":" + std::to_string(site.line)) + ": " + what);
}

void require_equal(const Dense& actual, const Dense& expected, flag::Site site) {
  if (actual == expected) return;
  const auto wrong = [](Number a, Number b, double) { return Dense(1, 1, a) != Dense(1, 1, b); };
  require(false, first_difference(actual, expected, wrong, 0), site);
}

void Trial::require_close(const Dense& actual, const Dense& expected, double scale, flag::Site site) const {
  const auto wrong = [](Number a, Number b, double tolerance) { return !(std::abs(a - b) <= tolerance); };
  const std::string difference = first_difference(actual, expected, wrong, 30 * scale * flag::epsilon(type));
  require(difference.empty(), difference, site);
  require(!std::isinf(scale), "the scale is infinite", site);
}

Trial::Trial(flag::Device device, flag::Type type, std::vector<Digit>& odometer, unsigned short seed)
    : device(device), type(type), odometer_(odometer), random_state_{seed, seed, 0} {
  // Neighbouring seeds start alike.
  for (int skipped = 0; skipped < 3; ++skipped) draw(1);
  choices_ << device.backend_name() << ", " << flag::name_of(type) << ", seed " << seed << ':';
}

std::size_t Trial::next_of(std::size_t count) {
  if (digits_used_ == odometer_.size()) odometer_.push_back({0, count});
  return odometer_[digits_used_++].value;
}

std::size_t Trial::draw(std::size_t count) {
  return static_cast<std::size_t>(erand48(random_state_) * static_cast<double>(count));
}

Dim Trial::between(const char* name, Dim least, Dim most) {
  return noted(name, least + static_cast<Dim>(draw(most - least + 1)));
}

Dim Trial::size(const char* name) {
  if (draw(2) == 0) return between(name, 2, device.on_host() ? 50 : 12);
  if (!device.on_host()) return any<Dim>(name, {0, 1, 1, 2, 3, 7, 8, 9, 17, 33});
  return any<Dim>(name, {0, 1, 1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 65});
}

Number Trial::rounded(Number x) const {
  if (type == flag::Type::int32) return std::round(1000 * x.real());
  const double grain = flag::is_single(type) ? 0x1p-16 : 0x1p-44;
  return {std::round(x.real() / grain) * grain, flag::is_complex(type) ? std::round(x.imag() / grain) * grain : 0};
}

Number Trial::number() { return rounded({2 * erand48(random_state_) - 1, 2 * erand48(random_state_) - 1}); }

Dense Trial::matrix(Dim m, Dim n) {
  return generate(m, n, [&](Dim, Dim) { return number(); });
}

Dense Trial::well_conditioned(Dim n) {
  return generate(n, n, [&](Dim i, Dim j) {
    return i == j ? number() + (draw(2) == 0 ? 2.0 : -2.0) : rounded(number() / std::sqrt(n));
  });
}

// The eigenvalues of the random part lie within 2 √n or so.
Dense Trial::positive_definite(Dim n) {
  const Dense A = matrix(n, n);
  return with_real_diagonal(merge(lower_part, A, adjoint(A))) + std::ceil(3 * std::sqrt(n)) * identity(n);
}

Number Trial::scalar(const char* name) { return any<Number>(name, {0, 1, 1, -1, number(), number(), number()}); }

std::vector<flag::Device> devices_and_mock() {
  std::vector<flag::Device> all = devices();
  const char* named = std::getenv("FLAG_TEST_BACKENDS");
  if ((!named || !*named) && std::ranges::count(all, mock::device()) == 0) all.push_back(mock::device());
  return all;
}

Trials& Trials::on(std::vector<flag::Device> devices) {
  devices_ = std::move(devices);
  return *this;
}

Trials& Trials::on_host() {
  std::erase_if(devices_, [](const flag::Device& device) { return !device.on_host(); });
  if (devices_.empty()) skip("no back end on the host is under test");
  return *this;
}

Trials& Trials::of(std::vector<flag::Type> types) {
  types_ = std::move(types);
  return *this;
}

Trials& Trials::with_int() {
  types_.push_back(flag::Type::int32);
  return *this;
}

Trials& Trials::rounds(int count) {
  rounds_ = count;
  return *this;
}

Trials& Trials::once() {
  repeats_ = 1;
  return *this;
}

void Trials::run(const std::function<void(Trial&)>& body) const {
  for_each_device(devices_, [&](const flag::Device& device) {
    flag::set_default_device(device);
    const int rounds = (device.on_host() ? rounds_ : (rounds_ + 7) / 8) * repeats_;
    unsigned short seed = 0;
    const auto supports = [&](flag::Type type) { return device.supports(type); };
    if (std::ranges::none_of(types_, supports)) skip("the device lacks the type");
    for (const flag::Type type : types_ | std::views::filter(supports)) {
      for (int round = 0; round < rounds; ++round) run_round(device, type, seed, body);
    }
  });
}

void Trials::run_round(flag::Device device, flag::Type type, unsigned short& seed,
                       const std::function<void(Trial&)>& body) {
  std::vector<Trial::Digit> odometer;
  do {
    Trial trial(device, type, odometer, ++seed);
    std::string failure;
    try {
      body(trial);
    } catch (const std::exception& error) {
      failure = error.what();
    }
    cr_assert(failure.empty(), "%s\n       on %s", failure.c_str(), trial.choices_.str().c_str());
    while (!odometer.empty() && ++odometer.back().value == odometer.back().count) odometer.pop_back();
  } while (!odometer.empty());
}

std::vector<std::string> plans_of(const std::string& operation, Dim block) {
  const std::string with_block = ":" + std::to_string(block);
  std::vector<std::string> plans{"default", "recursive", "recursive" + with_block};
  for (const flag::Variant& variant : flag::operation(operation).variants) {
    plans.push_back(variant.name + (variant.name.starts_with("unb_") ? "" : with_block));
  }
  return plans;
}

}  // namespace test
