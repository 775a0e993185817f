// What Linux tells a process through files: about the machine, and about the limits of its container or batch job.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace flag::platform {

// What follows `key` on the first line that starts with it.
std::optional<std::string> field(const std::filesystem::path& path, std::string_view key = "");

// The memory that the process can still get.
std::uint64_t available_bytes();

// How many processors' worth of time the process may use. It is infinite if there is no quota.
double cpu_quota();

}  // namespace flag::platform
