// The arguments of `flag compare`, and what they mean. All of these throw on bad input, before anything is timed.
#pragma once

#include "cli/command.hpp"
#include "cli/compare/report.hpp"

namespace flag::cli {

struct CompareRequest {
  std::string operation, matrix, side, trans, csv, html;
  std::vector<Dim> sizes, blocks;
  std::vector<std::string> plans, backends;
  bool lower = false, upper = false, unit = false;
  int rounds = 0;
  io::ReadOptions reading;
};

race::Case requested_case(const CompareRequest& request, Type type);
std::vector<Device> requested_devices(const CompareRequest& request);
// Ascending.
std::vector<Dim> requested_sizes(const CompareRequest& request, const Report& report);
// FLAG's own, on every device.
std::vector<race::Entrant> requested_entrants(const CompareRequest& request, const Report& report);
// Reads --matrix, and settles the report's type and triangle by it.
Matrix requested_matrix(const CompareRequest& request, std::optional<Type> type, Report& report);

void check_outputs(const CompareRequest& request);

}  // namespace flag::cli
