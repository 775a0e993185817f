// The blocks of FLASH objects.
//
// Operations work on the whole matrix. But a program that asks for the blocks expects each to be a contiguous object of
// its own. So the library hands out such objects, and from then on they hold the current elements: an operation first
// gathers them into the whole matrix, and afterwards scatters its outputs back. The blocks of an attached array are not
// copies, since they point into that array.
#include "compat/flame/mirror.hpp"

#include <flamegpu/platform/fork.hpp>

#include <map>

using namespace flag;
using namespace flag::flame;

namespace {

constexpr Dim largest_block = std::numeric_limits<int>::max();

Dim blocks_in(Dim size, Dim block) { return (size + block - 1) / block; }

struct Level {
  Dim rows, columns;  // the elements of a whole block
  FLAG_Obj grid{};
  std::vector<FLAG_Obj> blocks{};  // views, in column-major order; made on first use

  // The rest is for the outermost level, once its blocks have been handed out.
  std::vector<FLAG_Obj> handed_out{};  // an object for each of `blocks`
  bool are_copies = false;
  FLAG_Obj packed{};  // the memory of all the innermost copies, one after another
};

// Each object's levels, innermost first, by the slot of its storage. Only `create` gives a view a depth, and it
// replaces the slot's entry, so a live view with a depth never finds a stale entry.
std::map<std::uint32_t, std::vector<Level>> hierarchies;
platform::Mutex hierarchies_mutex, handing_out;

// The levels that a view shows. They are valid until its storage is freed.
std::span<Level> levels_of(const FLAG_Obj& H) {
  if (depth_of(H) == 0 || !core::find_storage(H)) return {};
  const std::scoped_lock lock(hierarchies_mutex);
  const auto found = hierarchies.find(H.slot);
  if (found == hierarchies.end()) return {};
  std::vector<Level>& levels = found->second;
  return std::span(levels).first(std::min(depth_of(H), levels.size()));
}

// The same sizes of blocks, for another object.
std::vector<Level> sizes_of(std::span<const Level> levels, bool transposed) {
  std::vector<Level> sizes;
  for (const Level& level : levels) {
    sizes.push_back(transposed ? Level{level.columns, level.rows} : Level{level.rows, level.columns});
  }
  return sizes;
}

FLAG_Obj create(bool with_buffer, Type type, Dim m, Dim n, std::vector<Level> levels, const Site& site) {
  FLAG_Obj owner = core::create_without_buffer(type, m, n, default_device(site), site);
  try {
    if (with_buffer) core::create_buffer(owner, 0, 0, site);
  } catch (...) {
    core::free_storage(owner, site);
    throw;
  }
  forget_blocks(owner.slot, site);
  for (Level& level : levels) {
    level.grid =
        core::create_without_buffer(type, blocks_in(m, level.rows), blocks_in(n, level.columns), Device("cpu"), site);
  }
  owner = with_depth(owner, levels.size());
  const std::scoped_lock lock(hierarchies_mutex);
  hierarchies[owner.slot] = std::move(levels);
  return owner;
}

// The first block that a range of elements overlaps, and the number of blocks that it overlaps.
std::pair<Dim, Dim> blocks_met(Dim start, Dim size, Dim block) {
  if (size == 0) return {blocks_in(start, block), 0};
  return {start / block, blocks_in(start + size, block) - start / block};
}

// FLAG_Hier_blocks, for use inside the library.
FLAG_Obj* block_views(const FLAG_Obj& H, bool of_base) {
  const std::span<Level> levels = levels_of(H);
  if (levels.empty()) return nullptr;
  const FLAG_Obj place = of_base ? levels.back().grid : grid_of(H);
  const View base = with_depth(core::base_of(H), levels.size() - 1);
  const Dim rows = levels.back().rows, columns = levels.back().columns;
  std::vector<FLAG_Obj>& blocks = levels.back().blocks;
  const std::scoped_lock lock(hierarchies_mutex);
  // Attaching a buffer that is stored by rows changes the generation, which makes the older views invalid.
  if (blocks.empty() || blocks.front().generation != H.generation) {
    blocks.clear();
    for (Dim j = 0; j < base.width(); j += columns) {
      for (Dim i = 0; i < base.length(); i += rows) {
        blocks.push_back(
            base.unchecked_block(i, j, std::min(rows, base.length() - i), std::min(columns, base.width() - j)));
      }
    }
  }
  return blocks.data() + std::min(place.row + place.col * levels.back().grid.m, static_cast<Dim>(blocks.size()));
}

// Calls visit(triangle in T, its place in TW) for each panel.
void for_each_triangle(const View& T, const View& TW, const auto& visit) {
  for (Dim k = 0; k < T.width(); k += T.length()) {
    const Dim order = std::min(T.length(), T.width() - k);
    visit(upper(T.block(0, k, order, order)), upper(TW.block(k, k, order, order)));
  }
}

// Makes an object with no buffer for each of H's blocks, at every level.
void create_blocks(const FLAG_Obj& H, const Site& site) {
  const std::span<Level> levels = levels_of(H);
  if (levels.empty()) return;
  block_views(H, true);
  Level& outer = levels.back();
  for (const FLAG_Obj& view : outer.blocks) {
    outer.handed_out.push_back(
        create(false, View(H).type(), view.m, view.n, sizes_of(levels.first(levels.size() - 1), false), site));
    create_blocks(outer.handed_out.back(), site);
  }
}

// Points a block into another object's memory, and into that object's mirror.
void alias(FLAG_Obj& block, const View& memory, Dim rs, Dim cs, const Site& site) {
  core::attach_buffer(block, memory.data(site), rs, cs, memory.device(), site);
  if (!memory.device().on_host()) borrow_mirror(block, host_address(memory, site));
}

// The innermost blocks take their memory from the start of `room`. Blocks at the other levels get memory of their own.
void pack_blocks(const FLAG_Obj& H, View& room, const Site& site) {
  Level& outer = levels_of(H).back();
  outer.are_copies = true;
  // H's own elements are now current only inside a C call, which gathers them first.
  install_interceptor();
  core::find_storage(H)->mapped = true;
  for (FLAG_Obj& block : outer.handed_out) {
    if (depth_of(block) > 0) {
      core::create_buffer(block, 0, 0, site);
      pack_blocks(block, room, site);
    } else {
      alias(block, room, 1, block.m, site);
      room = room.block(block.m * block.n, 0, room.length() - block.m * block.n, 1);
    }
  }
}

void hand_out_blocks(const FLAG_Obj& H, const Site& site) {
  const core::Storage& storage = core::checked_storage(H);
  create_blocks(H, site);
  if (attached_array(H) || !storage.data) return reattach_blocks(H, site);
  FLAG_Obj& packed = levels_of(H).back().packed;
  packed = core::create_owned(storage.type, H.m * H.n, 1, storage.device, site);
  View room = packed;
  pack_blocks(H, room, site);
  exchange_blocks(H, Way::scatter, site);
}

// The views that the running operation may write, among those whose blocks were handed out.
constinit thread_local std::array<FLAG_Obj, max_operands> written_views{};
constinit thread_local std::size_t written_count = 0;

}  // namespace

bool flame::exchange_blocks(const FLAG_Obj& H, Way way, const Site& site) {
  const std::span<const Level> levels = levels_of(H);
  if (levels.empty() || levels.back().handed_out.empty()) return false;
  // The task graph does not know that a block and its matrix hold the same elements, so the copies run at once.
  const core::ContextGuard untiled(core::untiled_context());
  const Level& outer = levels.back();
  const FLAG_Obj met = grid_of(H);
  for (Dim k = 0; outer.are_copies && k < met.m * met.n; ++k) {
    const Dim index = met.row + k % met.m + (met.col + k / met.m) * outer.grid.m;
    const FLAG_Obj block = outer.handed_out[index], place = with_depth(outer.blocks[index], 0);
    if (way == Way::scatter) transfer_mirrored(place, with_depth(block, 0), site);
    exchange_blocks(block, way, site);
    if (way == Way::gather) transfer_mirrored(with_depth(block, 0), place, site);
  }
  return true;
}

void flame::forget_blocks(std::uint32_t slot, const Site& site) {
  const auto record = [&] {
    const std::scoped_lock lock(hierarchies_mutex);
    return hierarchies.extract(slot);
  }();
  if (!record) return;
  for (const Level& level : record.mapped()) {
    if (!level.handed_out.empty()) core::drain_tasks();
    for (const FLAG_Obj& block : level.handed_out) {
      forget_blocks(block.slot, site);
      core::free_storage(with_depth(block, 0), site);
      forget_mirror(block);
    }
    if (level.packed.slot != 0) core::free_storage(level.packed, site);
    forget_mirror(level.packed);
    core::free_storage(level.grid, site);
  }
}

void flame::reattach_blocks(const FLAG_Obj& H, const Site& site) {
  const std::span<Level> levels = levels_of(H);
  if (levels.empty() || levels.back().handed_out.empty() || !core::checked_storage(H).data) return;
  const FLAG_Obj* place = block_views(H, true);
  for (FLAG_Obj& block : levels.back().handed_out) {
    const View memory = with_depth(*place++, 0);
    alias(block, memory, memory.row_stride(), memory.col_stride(), site);
    reattach_blocks(block, site);
  }
}

void flame::scatter_written(const Site& site) {
  for (const FLAG_Obj& H : std::span(written_views).first(std::exchange(written_count, 0))) {
    exchange_blocks(H, Way::scatter, site);
  }
}

FLAG_Obj flame::grid_of(const FLAG_Obj& H) {
  const std::span<const Level> levels = levels_of(H);
  if (levels.empty()) return H;
  const auto [i, m] = blocks_met(H.row, H.m, levels.back().rows);
  const auto [j, n] = blocks_met(H.col, H.n, levels.back().columns);
  return View(levels.back().grid).unchecked_block(i, j, m, n);
}

Dim flame::tile_of(const FLAG_Obj& H) {
  const std::span<const Level> levels = levels_of(H);
  return levels.empty() ? 0 : std::max(levels.front().rows, levels.front().columns);
}

FLAG_DEFINE(void, FLAG_Hier_create, .routine = "FLASH_Obj_create") {
  require_option("the datatype", datatype, {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX, FLAG_INT}, site,
                 FLAG_ERROR_TYPE);
  if (constexpr std::size_t deepest = 255; depth > deepest) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "the depth is {}, and must be at most {}", depth, deepest);
  }
  const auto times = [&](Dim inner, const size_t* sizes, std::size_t k) {
    required(sizes, "to the block sizes", site);
    if (sizes[k] == 0) core::fail(FLAG_ERROR_ARGUMENT, site, "the block size of level {} is 0", k);
    return std::min(inner * static_cast<Dim>(std::min<std::size_t>(sizes[k], largest_block)), largest_block);
  };
  std::vector<Level> levels;
  for (Level level{1, 1}; levels.size() < depth; levels.push_back(level)) {
    const std::size_t k = depth - 1 - levels.size();
    level = {times(level.rows, b_m, k), times(level.columns, b_n, k)};
  }
  H = create(with_buffer != 0, Type(datatype), m, n, std::move(levels), site);
}

FLAG_DEFINE(void, FLAG_Hier_create_conf_to, .routine = "FLASH_Obj_create_conf_to") {
  const View shape = trans(old);
  H_new =
      create(true, shape.type(site), shape.length(), shape.width(), sizes_of(levels_of(old), trans.transposes()), site);
}

FLAG_DEFINE(FLAG_Obj*, FLAG_Hier_forget, .routine = "FLASH_Obj_free") {
  if (!View(H).is(View::owner) || !core::find_storage(H)) return &H;
  forget_blocks(H.slot, site);
  return &(H = with_depth(H, 0));
}

FLAG_DEFINE(Dim, FLAG_Hier_blocksizes, .routine = "FLASH_Obj_blocksizes") {
  const core::Storage& storage = core::storage_of(H, "H", site);
  const std::span<const Level> levels = levels_of(H);
  required(b_m, "b_m", site);
  required(b_n, "b_n", site);
  Dim rows = 1, columns = 1;
  std::size_t k = levels.size();
  for (const Level& level : levels) {
    b_m[--k] = blocks_in(std::min(level.rows, storage.length), std::exchange(rows, level.rows));
    b_n[k] = blocks_in(std::min(level.columns, storage.width), std::exchange(columns, level.columns));
  }
  return std::ssize(levels);
}

FLAG_DEFINE(FLAG_Obj, FLAG_Hier_grid, .needs_init = false) { return grid_of(H); }

FLAG_DEFINE(Dim, FLAG_Hier_extent, .needs_init = false) {
  const auto count = static_cast<Dim>(std::min<std::size_t>(blocks, largest_block));
  const std::span<const Level> levels = levels_of(H);
  if (levels.empty() || count == 0) return count;
  const auto [start, size, block] = side == FLAG_TOP || side == FLAG_BOTTOM
                                        ? std::tuple(H.row, H.m, levels.back().rows)
                                        : std::tuple(H.col, H.n, levels.back().columns);
  const auto [first, met] = blocks_met(start, size, block);
  if (count >= met) return size + (count - met) * block;
  return side == FLAG_TOP || side == FLAG_LEFT ? (first + count) * block - start
                                               : start + size - (first + met - count) * block;
}

FLAG_DEFINE(FLAG_Obj*, FLAG_Hier_blocks, .needs_init = false) { return block_views(H, of_base != 0); }

FLAG_DEFINE(FLAG_Obj*, FLAG_Hier_hand_out, .routine = "FLA_Obj_buffer_at_view") {
  core::storage_of(H, "the object", site);
  const FLAG_Obj* first = block_views(H, of_base != 0);
  if (!first) return nullptr;
  Level& outer = levels_of(H).back();
  const std::scoped_lock lock(handing_out);
  if (outer.handed_out.empty()) hand_out_blocks(with_depth(core::base_of(H), depth_of(H)), site);
  return outer.handed_out.data() + (first - outer.blocks.data());
}

FLAG_DEFINE(FLAG_Obj, FLAG_Hier_gather, .routine = "FLASH") {
  if (exchange_blocks(H, Way::gather, site) && written) written_views.at(written_count++) = H;
  return H;
}

FLAG_DEFINE(void, FLAG_Hier_create_T, .routine = "FLASH_QR_UT") {
  const core::Storage& storage = core::storage_of(TW, "TW", site);
  const Dim k = std::min(A.m, A.n);
  const std::span<const Level> levels = levels_of(TW);
  if (levels.empty()) core::fail(FLAG_ERROR_ARGUMENT, site, "TW is not a FLASH object");
  if (TW.m < k || TW.n < k) {
    core::fail(FLAG_ERROR_SIZE, site, "TW is {}, and must be at least {} x {}", core::shape_of(TW), k, k);
  }
  core::elements_of(TW, "TW", true, site);
  T = core::create_owned(storage.type, std::clamp<Dim>(k, 1, levels.front().rows), k, storage.device, site);
  for_each_triangle(T, with_depth(TW, 0), [&](const View& own, const View& kept) { copy(kept, own, site); });
}

FLAG_DEFINE(void, FLAG_Hier_store_T, .routine = "FLASH_QR_UT") {
  for_each_triangle(T, with_depth(TW, 0), [&](const View& own, const View& kept) { copy(own, kept, site); });
}
