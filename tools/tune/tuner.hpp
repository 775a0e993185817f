// Sharing a budget among operations and sizes, and storing what is found.
#pragma once

#include "cli/tune/report.hpp"
#include "tools/tune/trial.hpp"

namespace flag::tune {

struct Request {
  std::vector<const Operation*> operations;  // those that matter most first
  Type type = Type::float64;
  std::vector<Dim> sizes{};  // ascending; none means the device's usual ones
  std::filesystem::path file{};
};

// Each result is in the file before the next is begun.
void tune_plans(const Request& request, const Device& device, const Budget& budget, Report& report);

// Times our routines and cuBLAS's, for cuda-tuned.
void time_routines(const Request& request, const Budget& budget, Report& report);

}  // namespace flag::tune
