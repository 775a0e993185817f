// The arguments of `flag compare`, and what they mean. All of these throw on bad input, before anything is timed.
#pragma once

#include "cli/command.hpp"
#include "cli/compare/report.hpp"
#include "cli/tiling.hpp"

namespace flag::cli {

// The options that only qgemv has.
struct WeightOptions {
  static constexpr int not_given = std::numeric_limits<int>::min();

  int bits = not_given;
  Dim group = not_given;
  std::string activations, zero_points;

  void declare(Options& options);
  bool any_given() const {
    return bits != not_given || group != not_given || !activations.empty() || !zero_points.empty();
  }
};

struct CompareRequest {
  std::string operation, matrix, side, trans, csv, html;
  std::vector<Dim> sizes, blocks;
  std::vector<std::string> plans, backends;
  bool lower = false, upper = false, unit = false;
  int rounds = 0;
  io::ReadOptions reading;
  Tiling tiling;
  WeightOptions weights;
};

compare::Case requested_case(const CompareRequest& request, Type type);
std::vector<Device> requested_devices(const CompareRequest& request);
// Ascending.
std::vector<Dim> requested_sizes(const CompareRequest& request, const Report& report);
// FLAG's own, on every device.
std::vector<compare::Entrant> requested_entrants(const CompareRequest& request, const Report& report);
// Reads --matrix, and settles the report's type and triangle by it.
Matrix requested_matrix(const CompareRequest& request, std::optional<Type> type, Report& report);

// Races qgemv into the report, and hands `show` each part of the text as it is ready.
void compare_low_bit(const CompareRequest& request, std::optional<Type> type, Report& report,
                     const std::function<void(const std::string&)>& show);
// The same for a race on several ranks.
void compare_on_ranks(const CompareRequest& request, std::optional<Type> type, Report& report,
                      const std::function<void(const std::string&)>& show);

void check_outputs(const CompareRequest& request);

}  // namespace flag::cli
