// What dispatch needs of the tuning file. tuning/ provides it.
#pragma once

#include <flamegpu/api/tuning.hpp>

namespace flag::tuning {

// For a call that has been checked. Null if it should run on the defaults.
const Runner* runner_for(const Call& call);

}  // namespace flag::tuning
