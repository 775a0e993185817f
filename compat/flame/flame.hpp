// What the files behind compat/flame/FLAME.h and compat/flame/FLASH.h share.
#pragma once

#include <compat/flame/FLAME_functions.h>
#include <compat/flame/FLASH_functions.h>
#include <flamegpu/c/entry.hpp>

namespace flag::c {

inline constexpr unsigned depth_shift = FLAG_HIER_DEPTH_SHIFT;

// The number of levels of blocks that a view shows.
inline std::size_t depth_of(const FLAG_Obj& H) { return H.flags >> depth_shift; }

inline FLAG_Obj with_depth(FLAG_Obj H, std::size_t depth) {
  H.flags = (H.flags & ~(~0U << depth_shift)) | static_cast<std::uint32_t>(depth << depth_shift);
  return H;
}

// The host array that the program attached, or null.
inline void* attached_array(const core::Storage& storage) {
  if (!storage.device.backend() || storage.own_mirror) return nullptr;
  if (!storage.device.on_host()) return storage.mirror;
  return storage.kind == core::Storage::Kind::attached ? storage.data : nullptr;
}

// New memory with the strides that libflame would choose for these.
void create_flame_buffer(FLAG_Obj& owner, Dim rs, Dim cs, const Site& site);

// Drops the record of a storage's blocks, if it has one.
void forget_blocks(std::uint32_t slot, const Site& site);
// Gives the blocks that were handed out their places in a buffer that has just been attached.
void reattach_blocks(const FLAG_Obj& H, const Site& site);
// Copies what the operation that is ending wrote to the blocks that were handed out.
void scatter_written(const Site& site);
// The side of the innermost blocks, or 0.
Dim tile_of(const FLAG_Obj& H);

// QR with libflame's reflectors.
void flame_qr(const View& A, const View& T, const Site& site);

}  // namespace flag::c
