// Runs gpu_workload, and reads what softcuda counted.
#pragma once

#include <nlohmann/json.hpp>

#include "gpu.hpp"

namespace test {

using Job = std::vector<std::string>;

inline std::string output_of(Job job, const std::vector<std::string>& environment) {
  job.insert(job.begin(), built("test/bin/gpu_workload"));
  const Outcome outcome = run(job, {environment});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  return outcome.out;
}

inline nlohmann::json counters_of(const Job& job, const flag::Device& gpu = gpu_or_skip()) {
  if (!is_softcuda(gpu)) skip("needs softcuda's counters");
  const Scratch folder;
  const Path file = folder / "counters.json";
  const std::string output = output_of(job, {"FLAG_BACKEND=" + gpu.backend_name(), "SOFTCUDA_STATS=" + file.string()});
  cr_assert(contains(output, "info 0 on " + gpu.backend_name()), "%s", output.c_str());
  return nlohmann::json::parse(read_file(file));
}

inline long count(const nlohmann::json& counters, const char* key) { return counters.at(key).get<long>(); }

// The counters of the first kernel with that name.
inline nlohmann::json kernel_of(const Job& job, std::string_view name, const flag::Device& gpu = gpu_or_skip()) {
  const nlohmann::json kernels = counters_of(job, gpu).at("kernels");
  for (const auto& [full_name, counters] : kernels.items()) {
    if (contains(full_name, name)) return counters;
  }
  cr_assert_fail("no such kernel ran: %s", kernels.dump().c_str());
  return {};
}

inline void expect_efficient(const nlohmann::json& kernel, double coalescing) {
  const std::string text = kernel.dump();
  cr_expect_eq(count(kernel, "local_bytes_moved"), 0, "%s", text.c_str());
  cr_expect_leq(kernel.at("bank_conflict_ratio").get<double>(), 1.05, "%s", text.c_str());
  cr_expect_geq(kernel.at("load_efficiency").get<double>(), coalescing, "%s", text.c_str());
  cr_expect_geq(kernel.at("store_efficiency").get<double>(), coalescing, "%s", text.c_str());
}

}  // namespace test
