// A group of a batch's members, laid out so that each has one lane of every vector.
//
// The group lies in an *arena*, whose *cells* are vectors. A cell holds the same element of each member, and an int
// takes the first bytes of its lane.
#pragma once

#include <flamegpu/backends/cpu/block.hpp>

#include <optional>
#include <vector>

namespace flag::cpu {

// A vector's worth of neighbouring elements, of which only [first, end) are used. They go to the cells from `cell` on.
struct Piece {
  Dim offset, cell, first, end;
};

// What the steps use of a region. The pieces' offsets and the stride from member to member are in bytes.
struct Footprint {
  std::byte* data;
  Dim stride;
  bool is_int, written;
  std::vector<Piece> pieces{};
};

// A cache line of the first group, and the bytes from one member to the next.
struct Line {
  const std::byte* address;
  Dim stride;
};

struct Interleaving {
  std::byte* arena;
  Dim cells = 0;
  std::vector<Footprint> footprints{};
  std::vector<Line> lines{};
  std::vector<FLAG_Step> steps{};  // on the arena's first lane
};

// Nothing if the list has other types than `type` and int, or if it needs more than `arena_bytes`.
std::optional<Interleaving> interleave(const FLAG_Steps_args& args, FLAG_Datatype type, Dim lanes, std::byte* arena,
                                       Dim arena_bytes);

// The lanes take only the usual course of each step. A member that leaves it, as by a bad pivot or a number that needs
// scaling, is *unusual*. Its memory stays as it was, and no other member is affected.
struct LaneKernel {
  Dim lanes = 0;  // 0 if the processor has no vectors
  // Runs the steps on the members [first, first + count), in an arena like the plan's. Gives a bit for each unusual
  // one. Meanwhile it fetches a later group, from the member `ahead` on.
  unsigned (*run)(const Interleaving& plan, std::byte* arena, Dim first, Dim count, Dim ahead) = nullptr;
};

// For float or double.
const LaneKernel& lane_kernel(FLAG_Datatype type);

}  // namespace flag::cpu
