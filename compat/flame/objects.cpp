// libflame's rules for strides, and for who frees a buffer.
#include "compat/flame/mirror.hpp"

#include <flamegpu/device/backends.hpp>
#include <flamegpu/platform/fork.hpp>

#include <cstdlib>
#include <map>

using namespace flag;
using namespace flag::flame;
using core::Storage;

namespace {

struct Strides {
  Dim rs, cs;
};

// Two zeros ask for a layout with no gaps, and so do two ones for a vector. A row vector is then stored by rows.
Strides resolved(Dim m, Dim n, Dim rs, Dim cs) {
  const bool has_no_gaps = rs == cs && (rs == 0 || (rs == 1 && std::min(m, n) == 1));
  if (!has_no_gaps) return {rs, cs};
  return m == 1 && n > 1 ? Strides{n, 1} : Strides{1, m};
}

// The engine does not keep a stride that is never used, such as a column vector's column stride. Programs can still
// ask for it, so it is recorded here.
struct Given {
  std::uint32_t generation;
  Strides strides;
};
std::map<std::uint32_t, Given> given_strides;  // by slot
platform::Mutex strides_mutex;

bool has_unused_stride(const Storage& storage) { return !storage.data || storage.length <= 1 || storage.width <= 1; }

void keep_strides(const FLAG_Obj& owner, Strides strides) {
  if (!has_unused_stride(core::checked_storage(owner))) return;
  const std::scoped_lock lock(strides_mutex);
  given_strides[owner.slot] = {owner.generation, strides};
}

Strides strides_of(const FLAG_Obj& obj, const Site& site) {
  const Storage& storage = core::storage_of(obj, "the object", site);
  if (depth_of(obj) > 0) {
    const Storage& grid = core::checked_storage(grid_of(obj));
    return resolved(grid.length, grid.width, 0, 0);
  }
  if (has_unused_stride(storage)) {
    const std::scoped_lock lock(strides_mutex);
    const auto found = given_strides.find(obj.slot);
    if (found != given_strides.end() && found->second.generation == obj.generation) return found->second.strides;
    if (storage.kind == Storage::Kind::without_buffer) return {0, 0};
  }
  return {View(obj).row_stride(), View(obj).col_stride()};
}

// Runs `release`, and frees any array that the program attached. Pending tasks may use that array, so they run first.
void release_with_array(const FLAG_Obj& owner, const Site& site, const auto& release) {
  View(owner).require_alive("the object", site);
  void* array = attached_array(owner);
  const core::ContextGuard untiled(array ? core::untiled_context() : core::context);
  release();
  forget_mirror(owner);
  std::free(array);
}

// The object keeps its slot and generation, so that any later use is reported as a use after free.
void free_object(FLAG_Obj& owner, const Site& site) {
  if (View(owner).is(View::owner)) {
    forget_blocks(owner.slot, site);
    const std::scoped_lock lock(strides_mutex);
    given_strides.erase(owner.slot);
  }
  core::free_storage(with_depth(owner, 0), site);
  owner.row = owner.col = owner.m = owner.n = 0;
}

// Freeing an object whose fields are all zero does nothing, and programs rely on that when they clean up.
bool is_unset(const FLAG_Obj& obj) { return obj.slot == 0 && obj.generation == 0; }

// Leaves an object's own memory to the program, which will pass it to free() or attach it to another object.
void hand_over_buffer(const FLAG_Obj& owner, const Site& site) {
  Storage& storage = core::storage_of(owner, "the object", site);
  const bool has_own = storage.kind == Storage::Kind::owned && !attached_array(owner);
  if (!has_own || !View(owner).is(View::owner) || depth_of(owner) > 0) return;
  if (storage.device.backend()->runtime.release == core::cpu_device().backend()->runtime.release) {
    storage.kind = Storage::Kind::attached;
  } else if (owns_mirror(owner) || storage.device.on_host()) {
    core::fail(FLAG_ERROR_OBJECT, site,
               "on {}, a buffer cannot outlive its use by the object that made it: attach an array of your own instead",
               storage.device.backend_name());
  } else {
    core::free_buffer(owner, site);  // the program has no pointer to this memory
  }
}

}  // namespace

void flame::create_flame_buffer(FLAG_Obj& owner, Dim rs, Dim cs, const Site& site) {
  const Strides strides = resolved(owner.m, owner.n, rs, cs);
  core::create_buffer(owner, strides.rs, strides.cs, site);
  keep_strides(owner, strides);
}

FLAG_DEFINE(void, FLAG_Flame_Obj_create_buffer) { create_flame_buffer(obj, rs, cs, site); }

FLAG_DEFINE(void, FLAG_Flame_Obj_attach_buffer) {
  const Strides strides = resolved(obj.m, obj.n, rs, cs);
  hand_over_buffer(obj, site);
  attach_mirror(obj, buffer, strides.rs, strides.cs, site);
  keep_strides(obj, strides);
  reattach_blocks(obj, site);
}

FLAG_DEFINE(void, FLAG_Flame_Obj_free) {
  if (!is_unset(obj)) release_with_array(obj, site, [&] { free_object(obj, site); });
}

FLAG_DEFINE(void, FLAG_Flame_Obj_free_buffer) {
  const Strides strides = strides_of(obj, site);
  release_with_array(obj, site, [&] { core::free_buffer(obj, site); });
  keep_strides(obj, strides);
}

FLAG_DEFINE(void, FLAG_Flame_Obj_free_without_buffer) {
  if (is_unset(obj)) return;
  hand_over_buffer(obj, site);
  free_object(obj, site);
  forget_mirror(obj);
}

FLAG_DEFINE(Dim, FLAG_Flame_Obj_row_stride) { return strides_of(obj, site).rs; }

FLAG_DEFINE(Dim, FLAG_Flame_Obj_col_stride) { return strides_of(obj, site).cs; }
