#pragma once

#include <flamegpu/backends/backend.h>
#include <flamegpu/api/operation.hpp>

namespace flag::core {

// The settings of the plan's top level, as a back end takes them. Throws unless the operation declares each of them.
FLAG_Tuning tuning_of(const Operation& operation, const Plan& plan, const Site& site);

}  // namespace flag::core
