// Runs gpu_workload, and reads what it cost. Launches, waits, allocations and bytes are counted by sim and by the CUDA
// emulator. Only the emulator gives a profile of each kernel's flops and memory accesses.
#pragma once

#include <flamegpu/api/counters.hpp>
#include <nlohmann/json.hpp>

#include <sstream>

#include "emulator.hpp"
#include "gpu.hpp"

namespace test {

using Job = std::vector<std::string>;

inline std::string output_of(Job job, const std::vector<std::string>& environment) {
  job.insert(job.begin(), built("test/bin/gpu_workload"));
  const Outcome outcome = run(job, {environment});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  return outcome.out;
}

inline nlohmann::json profile_of(const Job& job, const flag::Device& gpu = gpu_or_skip()) {
  require_emulator(gpu);
  const Scratch folder;
  const Path file = folder / "counters.json";
  const std::string output = output_of(job, {"FLAG_BACKEND=" + gpu.backend_name(), profile_setting(file)});
  cr_assert(contains(output, "info 0 on " + gpu.backend_name()), "%s", output.c_str());
  return nlohmann::json::parse(read_file(file));
}

inline long count(const nlohmann::json& counters, const char* key) { return counters.at(key).get<long>(); }

// Those of the GPUs whose costs can be counted.
inline std::vector<flag::Device> counted(std::vector<flag::Device> gpus = gpus_or_skip()) {
  const flag::Device first = gpus.front();
  std::erase_if(gpus, [](const flag::Device& gpu) { return !flag::counters_of(gpu) && !is_emulated(gpu); });
  if (gpus.empty()) require_emulator(first);
  return gpus;
}

// The totals of a whole process. A call to cuBLAS counts as a launch.
inline flag::Counters costs_of(const Job& job, const flag::Device& gpu) {
  flag::Counters costs;
  if (is_emulated(gpu)) {
    const nlohmann::json profile = profile_of(job, gpu);
    costs = {.launches = count(profile, "launches") + count(profile, "blas_calls"),
             .host_waits = count(profile, "host_synchronisations"),
             .allocations = count(profile, "allocations"),
             .bytes_to_device = count(profile, "bytes_h2d"),
             .bytes_to_host = count(profile, "bytes_d2h"),
             .bytes_between_devices = count(profile, "bytes_peer"),
             .releases = count(profile, "allocations") - count(profile, "live_allocations")};
  } else {
    const std::string output = output_of(job, {"FLAG_BACKEND=" + gpu.backend_name()});
    std::istringstream numbers(output.substr(output.find('\n')));
    numbers >> costs.launches >> costs.host_waits >> costs.allocations >> costs.releases >> costs.bytes_to_device >>
        costs.bytes_to_host >> costs.bytes_between_devices;
    cr_assert(numbers, "%s", output.c_str());
  }
  costs.bytes_moved = costs.bytes_to_device + costs.bytes_to_host + costs.bytes_between_devices;
  return costs;
}

// For later jobs. The emulator plays cards that lack peer access, and on sim the library is told not to use it.
inline void allow_peer_access(const flag::Device& gpu, bool allowed) {
  emulate_peer_access(allowed);
  setenv("FLAG_PEER_ACCESS", allowed || is_emulated(gpu) ? "1" : "0", 1);
}

// The profile of the first kernel with that name.
inline nlohmann::json kernel_of(const Job& job, std::string_view name, const flag::Device& gpu = gpu_or_skip()) {
  const nlohmann::json kernels = profile_of(job, gpu).at("kernels");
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
