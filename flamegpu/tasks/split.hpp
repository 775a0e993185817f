// Where to cut a call so that its parts follow the tiles of its operands' storages.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/memory/tasks.hpp>

namespace flag::tasks {

// The tiles in one task of an update: down and across its output, and along any other dimension.
struct Grain {
  static constexpr Dim uncut = 0;
  Dim rows = 1, columns = 1, depth = 1;
};

using core::Split;

// Whether the operation has scalars or read-only operands. One that has neither, such as a factorization, is split into
// single tiles whatever the grain.
bool is_update(const Operation& operation);

// Chooses the PME and the sizes with which to split the call. See core::Tasks::split.
Split split_of(const Call& call, Dim tile, const Grain& grain, bool look_ahead);

}  // namespace flag::tasks
