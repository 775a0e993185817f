// The mixed-precision solve against our own solve in double, on cpu and on the default card.
#include <fmt/format.h>

#include <algorithm>

#include "bench/bench.hpp"

namespace flag::bench {
namespace {

constexpr Dim target_order = 4000;

std::optional<double> mixed_target(const View& A) {
  if (A.type() != Type::float64 || A.length() < target_order) return std::nullopt;
  if (A.device().on_host()) return 1.5;
  return has_weak_double(A.device()) ? std::optional(5.0) : std::nullopt;
}

struct Solve {
  Precision precision;
  double backward_error = 0;
  SolveReport report{};

  // The time is all that a caller pays for: the copy of A, its factorization, and the solve.
  double time(const View& A, const View& b) {
    const Matrix x = copy_of(b), r = copy_of(b);
    sync();
    const double seconds = compare::seconds_to_finish([&] { report = Factorization(A, precision).solve(x); });
    gemv(-1, general(A), x, 1, r);
    backward_error = scaled_norm(r, norm1(general(A)) * norm1(x));
    return seconds;
  }
};

Cells time_solves(const std::string& name, Type type, Dim n, Device device, int rounds, Tally& tally) {
  compare::check_memory(case_of(name, type), n, {&device, 1});
  const Matrix whole(type, n, n, device), b(type, n, 1, device);
  randomize(whole, name == "chol" ? Structure::positive_definite : Structure::general, 1);
  randomize(b, Structure::general, 2);
  const View A = name == "chol" ? lower(whole) : general(whole);
  Solve full{Precision::full}, mixed{Precision::mixed};
  const auto seconds =
      compare::best_in_rounds({[&] { return full.time(A, b); }, [&] { return mixed.time(A, b); }}, rounds);
  const double limit = residual_limit * static_cast<double>(n);
  if (const bool accurate = full.backward_error < limit && mixed.backward_error < limit; !accurate) {
    tally.complain(fmt::format("a solve by {} in {} is wrong at n = {}", name, name_of(type), n));
  }
  const std::string steps =
      mixed.report.fallback == Fallback::none ? std::to_string(mixed.report.refinement_steps) : "fell back";
  return joined({name, name_of(type), device.backend_name(), std::to_string(n), milliseconds(seconds[0]),
                 figure(full.backward_error), milliseconds(seconds[1]), figure(mixed.backward_error), steps},
                tally.judge(seconds[0] / seconds[1], mixed_target(A)));
}

}  // namespace

void mixed_table(const Selection& selection, Tally& tally) {
  const int cores = std::max(selection.threads, 1);
  set_threads(cores);
  std::vector<Device> devices{Device("cpu")};
  if (!default_device().on_host()) devices.push_back(default_device());
  const std::vector<Column> columns{
      {"solve", 5, true}, {"type", 14, true}, {"back end", 10, true}, {"n", 5},     {"double, ms"}, {"error", 6},
      {"mixed, ms"},      {"error", 6},       {"steps", 9},           {"ratio", 6}, {"target"},     {"", 0, true}};
  print(fmt::format("\nMixed precision: one right-hand side, {} on the host. An error is ‖b − A x‖ / (‖A‖ ‖x‖ ε)\n\n{}",
                    threads_text(cores), heading_line(columns)));
  for (const Device& device : devices) {
    for (const Type type : selection.types_or({Type::float64})) {
      for (const std::string name : {"chol", "lu"}) {
        if (is_single(type) || !selection.has(name)) continue;
        for (const Dim n : selection.sizes_or({target_order})) {
          print(line(columns, time_solves(name, type, n, device, selection.rounds_or(8), tally)));
        }
      }
    }
  }
}

}  // namespace flag::bench
