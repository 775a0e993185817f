// What dispatch needs of the tuning file. tuning/ provides it.
#pragma once

#include <flamegpu/api/tuning.hpp>

namespace flag::tuning {

// For a call that has been checked. Null if it should run on the defaults.
const Runner* runner_for(const Call& call);

// Whether any entry could serve a call whose smallest dimension is `order`.
bool may_serve(Dim order);

}  // namespace flag::tuning
