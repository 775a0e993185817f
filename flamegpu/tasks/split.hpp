// Where to cut a call so that its parts follow the tiles of its operands' storages.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/memory/tasks.hpp>

namespace flag::blocks {

// The tiles in one task of an update: down and across its output, and along any other dimension.
struct Grain {
  static constexpr Dim uncut = 0;
  Dim rows = 1, columns = 1, depth = 1;
};

using core::Split;

// One that has nothing but operands to overwrite, such as a factorization, goes tile by tile whatever the grain.
bool is_update(const Operation& operation);

// See core::Tasks::split.
Split split_of(const Call& call, Dim tile, const Grain& grain, bool look_ahead);

}  // namespace flag::blocks
