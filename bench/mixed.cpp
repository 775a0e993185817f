// The mixed-precision solve against our own solve in double, on cpu and on the default card.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/bench.hpp"
#include "cli/command.hpp"

namespace flag::bench {
namespace {

constexpr Dim target_order = 4000;

std::optional<double> target_for(const View& A) {
  if (A.type() != Type::float64 || A.length() < target_order) return std::nullopt;
  if (A.device().on_host()) return 1.5;
  return has_weak_double(A.device()) ? std::optional(5.0) : std::nullopt;
}

struct Measured {
  Precision precision;
  double seconds = compare::not_measured, backward_error = 0;
  SolveReport report{};
};

// A turn is all that a caller pays for: the copy of A, its factorization, and the solve.
void take_turn(const View& A, const View& b, Measured& best) {
  const Matrix x = copy_of(b), r = copy_of(b);
  sync();
  const auto solve = [&] { best.report = Factorization(A, best.precision).solve(x); };
  best.seconds = std::fmin(best.seconds, compare::seconds_to_finish(solve));
  gemv(-1, general(A), x, 1, r);
  best.backward_error = scaled_norm(r, norm1(general(A)) * norm1(x));
}

compare::Cells measure(const std::string& name, Type type, Dim n, Device device, int rounds, Tally& tally) {
  const Matrix whole(type, n, n, device), b(type, n, 1, device);
  randomize(whole, name == "chol" ? Structure::positive_definite : Structure::general, 1);
  randomize(b, Structure::general, 2);
  const View A = name == "chol" ? lower(whole) : general(whole);
  Measured full{Precision::full}, mixed{Precision::mixed};
  for (int round = 0; round <= rounds; ++round) {
    for (Measured* each : {&full, &mixed}) take_turn(A, b, *each);
  }
  const double limit = residual_limit * static_cast<double>(n);
  if (const bool accurate = full.backward_error < limit && mixed.backward_error < limit; !accurate) {
    ++tally.wrong_results;
    cli::complain(fmt::format("a solve by {} in {} is wrong at n = {}", name, name_of(type), n));
  }
  const double ratio = full.seconds / mixed.seconds;
  const std::optional<double> target = target_for(A);
  return {name,
          name_of(type),
          device.backend_name(),
          std::to_string(n),
          compare::figure(1e3 * full.seconds),
          compare::figure(full.backward_error),
          compare::figure(1e3 * mixed.seconds),
          compare::figure(mixed.backward_error),
          mixed.report.fallback == Fallback::none ? std::to_string(mixed.report.refinement_steps) : "fell back",
          compare::ratio(ratio),
          target ? compare::ratio(*target) : "-",
          target ? tally.verdict(ratio >= *target) : ""};
}

}  // namespace

void mixed_table(const Selection& selection, Tally& tally) {
  const int cores = std::max(selection.threads, 1);
  set_threads(cores);
  std::vector<Device> devices{Device("cpu")};
  if (!default_device().on_host()) devices.push_back(default_device());
  const std::vector<compare::Column> columns{
      {"solve", 5, true}, {"type", 14, true}, {"back end", 10, true}, {"n", 5},     {"double, ms"}, {"error", 6},
      {"mixed, ms"},      {"error", 6},       {"steps", 9},           {"ratio", 6}, {"target"},     {"", 0, true}};
  cli::print(
      fmt::format("\nMixed precision: one right-hand side, {} host thread{}. An error is ‖b − A x‖ / (‖A‖ ‖x‖ ε)\n\n{}",
                  cores, cores == 1 ? "" : "s", heading_line(columns)));
  const int rounds = selection.schedule().rounds > 0 ? selection.schedule().rounds : 8;
  for (const Device& device : devices) {
    for (const Type type : selection.types_or({Type::float64})) {
      for (const std::string name : {"chol", "lu"}) {
        if (is_single(type) || !selection.has(name)) continue;
        for (const Dim n : selection.sizes_or({target_order})) {
          compare::check_memory({.operation = &operation(name), .type = type}, n, n, {&device, 1});
          cli::print(line(columns, measure(name, type, n, device, rounds, tally)));
        }
      }
    }
  }
}

}  // namespace flag::bench
