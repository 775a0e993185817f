// What the sources behind FLAME.h share.
#pragma once

#include <flamegpu/c/options.hpp>

extern "C" {
#include "compat/flame/FLAME_functions.h"
#include "compat/flame/FLASH_functions.h"
}

namespace flag::flame {

using namespace c;

inline constexpr unsigned depth_shift = FLAG_HIER_DEPTH_SHIFT;

// The number of levels of blocks that a view shows.
inline std::size_t depth_of(const FLAG_Obj& H) { return H.flags >> depth_shift; }

inline FLAG_Obj with_depth(FLAG_Obj H, std::size_t depth) {
  H.flags = (H.flags & ~(~0U << depth_shift)) | static_cast<std::uint32_t>(depth << depth_shift);
  return H;
}

// From now on, every C call with operands first ends an idle FLASH queue, and keeps its operands' mirrors current.
void install_interceptor();

// Gives an object new memory, with the strides that libflame would choose for these.
void create_flame_buffer(FLAG_Obj& owner, Dim rs, Dim cs, const Site& site);

// FLAG_Hier_grid, for use inside the library.
FLAG_Obj grid_of(const FLAG_Obj& H);
// The order of the innermost blocks, or 0 for a flat object.
Dim tile_of(const FLAG_Obj& H);
// Drops the record of a storage's blocks, if it has one.
void forget_blocks(std::uint32_t slot, const Site& site);
// Points the blocks that were handed out into a buffer that has just been attached.
void reattach_blocks(const FLAG_Obj& H, const Site& site);
enum class Way { gather, scatter };
// Copies between the whole matrix and the handed-out blocks that the view H overlaps. Returns false if there are none.
bool exchange_blocks(const FLAG_Obj& H, Way way, const Site& site);
// At the end of an operation, copies its outputs to the blocks that were handed out.
void scatter_written(const Site& site);

// Runs the tasks of the thread's FLASH queue and closes its scope, unless a queued operation is being submitted.
void run_idle_queue(const Site& site);

// QR with libflame's reflectors.
void flame_qr(const View& A, const View& T, const Site& site);

}  // namespace flag::flame
