#include "tools/compare/disturbance.hpp"

#include <flamegpu/device/timer.hpp>

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace flag::compare {
namespace {

// The hexadecimal mask of the cores that this process may use.
std::string allowed_cores() {
  std::ifstream status("/proc/self/status");
  std::string word, mask;
  while (status >> word && word != "Cpus_allowed:") continue;
  status >> mask;
  std::erase(mask, ',');
  return mask;
}

bool has_core(const std::string& mask, std::size_t core) {
  return core / 4 < mask.size() &&
         (std::stoul(mask.substr(mask.size() - 1 - core / 4, 1), nullptr, 16) >> core % 4 & 1) != 0;
}

}  // namespace

Usage usage_now() {
  Usage usage{core::seconds_now(), static_cast<double>(std::clock()) / CLOCKS_PER_SEC};
  const std::string mask = allowed_cores();
  const auto ticks_per_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  std::ifstream cores("/proc/stat");
  for (std::string line; std::getline(cores, line) && line.starts_with("cpu");) {
    if (line.starts_with("cpu ")) continue;
    std::size_t core = 0;
    double user = 0, nice = 0, system = 0, unused = 0, steal = 0;
    std::istringstream(line.substr(3)) >> core >> user >> nice >> system >> unused >> unused >> unused >> unused >>
        steal;
    if (!has_core(mask, core)) continue;
    usage.busy += (user + nice + system) / ticks_per_second;
    usage.stolen += steal / ticks_per_second;
  }
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    double running = 0, waiting = 0;
    std::ifstream(task.path() / "schedstat") >> running >> waiting;
    usage.waited[task.path().filename()] = waiting / 1e9;
  }
  return usage;
}

bool is_disturbed(const Usage& before, const Usage& after) {
  // A program that shares one of our cores takes half of the time. `busy` and `stolen` advance in steps of 10 ms.
  constexpr double max_share = 0.2, min_seconds = 0.05;
  double waited = 0;
  for (const auto& [thread, seconds] : after.waited) {
    waited += seconds - (before.waited.contains(thread) ? before.waited.at(thread) : 0);
  }
  const double seconds = after.clock - before.clock, busy = after.busy - before.busy,
               stolen = after.stolen - before.stolen;
  // Our threads may also wait for each other, and other programs may run on cores that we do not need.
  const double to_others = std::min(waited, std::max(busy - (after.own - before.own), 0.0));
  const double to_host = stolen > 0 ? seconds * stolen / (busy + stolen) : 0;
  return to_others + to_host > std::max(max_share * seconds, min_seconds);
}

}  // namespace flag::compare
