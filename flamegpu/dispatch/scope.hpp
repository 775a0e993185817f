// Scopes for code that cannot hold a Scope object, such as the C API.
#pragma once

#include <flamegpu/api/blocks.hpp>
#include <flamegpu/core/context.hpp>

namespace flag::core {

void open_scope();
void open_scope(const Blocks& blocks, const Site& site);
// Closing the outermost scope waits if anything was factored, and gives the info.
Dim close_scope(const Site& site);

}  // namespace flag::core
