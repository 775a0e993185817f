// Matrices that stay spread over several GPUs. docs/guide/blocks.md is their guide.
#pragma once

#include <flamegpu/api/matrix.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace flag {

// Block column j, of `block` columns, lies on devices[j % devices.size()] of the default back end, or of `sibling`'s.
// Calls on it run by blocks, and their ordinary operands lie on devices[0]. New elements are undefined.
FLAG_API Matrix spread_matrix(Type type, Dim m, Dim n, Dim block, const std::vector<int>& devices, Site site = {});
FLAG_API Matrix spread_matrix(Type type, Dim m, Dim n, Dim block, const std::vector<int>& devices, Device sibling,
                              Site site = {});

// Where the elements of a spread matrix are.
struct Spread {
  Dim block;
  std::vector<View> parts;  // for each device, an ordinary matrix with its block columns side by side

  // Block column j, on the device that holds it.
  View column(Dim j) const {
    const Dim count = std::ssize(parts), first = j / count * block;
    const View& part = parts.at(j % count);
    return part.block(0, first, part.length(), std::min(block, part.width() - first));
  }
};

// Of all the matrix that A is a view of; nothing if that is an ordinary one.
FLAG_API std::optional<Spread> spread_of(const View& A, Site site = {});

// As transfer. Between plain views on two GPUs of one back end it returns early, ordered with the calls on both.
FLAG_API void transfer_async(const View& from, const View& to, Site site = {});

}  // namespace flag
