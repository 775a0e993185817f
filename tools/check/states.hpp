// What the states of a loop's operands tell about a mistake, whether or not the loop makes calls.
#pragma once

#include "tools/check/trial.hpp"

namespace flag::tools::loops {

// The operand whose other triangle, which is not stored, has had an effect on a block after the iteration of that
// index. With no index, the block is taken from the result.
std::optional<std::size_t> other_triangle_read(const Trial& trial, std::optional<std::size_t> index, const View& block);

// Updates that would have left a wrong block as the loop has, after the iteration of that index. They are those of the
// invariant's own loop, with one edit. Empty if none are found.
std::vector<std::string> equivalent_updates(const Trial& trial, const Invariant& invariant, std::size_t index,
                                            const Cell& cell);

// The first line from `from` on that assigns to a block, as in "a21 = ..." or "A21[:] -= ...", with its text.
std::optional<std::pair<Site, std::string>> assignment_to(const std::string& block, const Site& from);

}  // namespace flag::tools::loops
