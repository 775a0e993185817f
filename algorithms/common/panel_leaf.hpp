// What the leaves of LU and QR share. Their routines take a panel by contiguous columns.
#pragma once

#include "fused.hpp"

namespace flag::algorithms {

inline bool needs_copy(const View& A) { return A.is(View::transposed | View::conjugated | View::reversed); }

// Calls `use` with A by contiguous columns: as it is, or as a copy, which goes back if `use` returns true.
bool with_columns(const Call& call, const View& A, const auto& use) {
  if (!needs_copy(A)) return use(core::by_columns(A));
  const Matrix copied = copy_of(general(A), core::behalf_of(call));
  if (!use(core::by_columns(copied))) return false;
  copy(copied, A, core::behalf_of(call));
  return true;
}

// The same for a panel and the output beside it. A wide panel is declined and so halved, which bounds the copy.
bool with_panel(const Call& call, const View& A, const View& beside, const auto& use) {
  if (needs_copy(A) && A.width() > core::checked_storage(A).device.backend()->table.leaf_size) return false;
  return with_columns(call, A, [&](FLAG_Output panel) {
    return with_columns(call, beside, [&](FLAG_Output output) { return use(panel, output); });
  });
}

}  // namespace flag::algorithms
