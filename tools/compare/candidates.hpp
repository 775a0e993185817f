// Which plans enter a race.
#pragma once

#include "tools/compare/benchmark.hpp"

namespace flag::compare {

bool is_unblocked(const Plan& plan);

// The default, each blocked variant at each block size, the recursive form, and the unblocked variants.
std::vector<Entrant> every_variant(const Operation& operation, std::span<const Dim> blocks, const Device& device);

// The plan as it stands or, if it takes a block size and names none, at each of `blocks`. Throws if it is not valid.
std::vector<Entrant> with_blocks(const Operation& operation, const Plan& plan, std::span<const Dim> blocks,
                                 const Device& device);

// The default plan and, off the host, every combination of the settings.
std::vector<Entrant> every_setting(const Operation& operation, const Device& device);

}  // namespace flag::compare
