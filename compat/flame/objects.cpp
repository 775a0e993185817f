// libflame's rules for strides, and for who frees a buffer.
#include <compat/flame/flame.hpp>

#include <flamegpu/device/backends.hpp>
#include <compat/flame/mirror.hpp>
#include <flamegpu/memory/tasks.hpp>
#include <flamegpu/platform/fork.hpp>

#include <cstdlib>
#include <map>

using namespace flag;
using namespace flag::c;
using core::Storage;

namespace {

struct Strides {
  Dim rs, cs;
};

// Two zeros ask for a layout with no gaps, and so do two ones for a vector. A row then counts as stored by rows.
Strides resolved(Dim m, Dim n, Dim rs, Dim cs) {
  const bool has_no_gaps = rs == cs && (rs == 0 || (rs == 1 && std::min(m, n) == 1));
  if (!has_no_gaps) return {rs, cs};
  return m == 1 && n > 1 ? Strides{n, 1} : Strides{1, m};
}

// A storage keeps no stride that is never taken, such as a column's column stride, but programs can ask for it.
struct Given {
  std::uint32_t generation;
  Strides strides;
};
std::map<std::uint32_t, Given> given_strides;  // by slot
platform::Mutex mutex;

bool has_unused_stride(const Storage& storage) { return !storage.data || storage.length <= 1 || storage.width <= 1; }

void keep_strides(const FLAG_Obj& owner, Strides strides) {
  if (!has_unused_stride(core::checked_storage(owner))) return;
  const std::scoped_lock lock(mutex);
  given_strides[owner.slot] = {owner.generation, strides};
}

Strides strides_of(const FLAG_Obj& obj, const Site& site) {
  const Storage& storage = core::storage_of(obj, "the object", site);
  if (depth_of(obj) > 0) {
    const Storage& grid = core::checked_storage(FLAG_Hier_grid(obj));
    return resolved(grid.length, grid.width, 0, 0);
  }
  if (has_unused_stride(storage)) {
    const std::scoped_lock lock(mutex);
    const auto found = given_strides.find(obj.slot);
    if (found != given_strides.end() && found->second.generation == obj.generation) return found->second.strides;
    if (storage.kind == Storage::Kind::without_buffer) return {0, 0};
  }
  return {View(obj).row_stride(), View(obj).col_stride()};
}

// Runs `release`, and then frees the array that was attached, once no task can reach it.
void release_with_array(const FLAG_Obj& owner, const Site& site, const auto& release) {
  void* array = attached_array(core::storage_of(owner, "the object", site));
  if (!array) return release();
  const core::ContextGuard untiled(core::untiled_context());
  release();
  std::free(array);
}

// The slot and generation stay, so that a later use is still reported as one after a free.
void free_object(FLAG_Obj& owner, const Site& site) {
  if (View(owner).is(View::owner)) {
    forget_blocks(owner.slot, site);
    const std::scoped_lock lock(mutex);
    given_strides.erase(owner.slot);
  }
  core::free_storage(with_depth(owner, 0), site);
  owner.row = owner.col = owner.m = owner.n = 0;
}

// An object of zeros has nothing to free, and programs rely on that to clean up.
bool is_unset(const FLAG_Obj& obj) { return obj.slot == 0 && obj.generation == 0; }

// Leaves an object's own memory to the program, which will pass it to free() or attach it to another object.
void hand_over_buffer(const FLAG_Obj& owner, const Site& site) {
  Storage& storage = core::storage_of(owner, "the object", site);
  const bool has_own = storage.kind == Storage::Kind::owned && !attached_array(storage);
  if (!has_own || !View(owner).is(View::owner) || depth_of(owner) > 0) return;
  if (storage.device.backend()->runtime.release == core::cpu_device().backend()->runtime.release) {
    storage.kind = Storage::Kind::attached;
  } else if (storage.own_mirror || storage.device.on_host()) {
    core::fail(FLAG_ERROR_OBJECT, site,
               "on {}, a buffer cannot outlive its use by the object that made it: attach an array of your own instead",
               storage.device.backend_name());
  } else {
    core::free_buffer(owner, site);  // since the program has no pointer to it
  }
}

}  // namespace

void c::create_flame_buffer(FLAG_Obj& owner, Dim rs, Dim cs, const Site& site) {
  const Strides strides = resolved(owner.m, owner.n, rs, cs);
  core::create_buffer(owner, strides.rs, strides.cs, site);
  keep_strides(owner, strides);
}

FLAG_Error FLAG_Flame_Obj_create_buffer(FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj) {
  return enter("FLA_Obj_create_buffer",
               [&](const Site& site) { create_flame_buffer(required(obj, "obj", site), rs, cs, site); });
}

FLAG_Error FLAG_Flame_Obj_attach_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj) {
  return enter("FLA_Obj_attach_buffer", [&](const Site& site) {
    FLAG_Obj& owner = required(obj, "obj", site);
    const Strides strides = resolved(owner.m, owner.n, rs, cs);
    hand_over_buffer(owner, site);
    core::attach_mirror(owner, buffer, strides.rs, strides.cs, site);
    keep_strides(owner, strides);
    reattach_blocks(owner, site);
  });
}

FLAG_Error FLAG_Flame_Obj_free(FLAG_Obj* obj) {
  return enter("FLA_Obj_free", [&](const Site& site) {
    if (!is_unset(required(obj, "obj", site))) release_with_array(*obj, site, [&] { free_object(*obj, site); });
  });
}

FLAG_Error FLAG_Flame_Obj_free_buffer(FLAG_Obj* obj) {
  return enter("FLA_Obj_free_buffer", [&](const Site& site) {
    const Strides strides = strides_of(required(obj, "obj", site), site);
    release_with_array(*obj, site, [&] { core::free_buffer(*obj, site); });
    keep_strides(*obj, strides);
  });
}

FLAG_Error FLAG_Flame_Obj_free_without_buffer(FLAG_Obj* obj) {
  return enter("FLA_Obj_free_without_buffer", [&](const Site& site) {
    if (is_unset(required(obj, "obj", site))) return;
    hand_over_buffer(*obj, site);
    free_object(*obj, site);
  });
}

FLAG_Dim FLAG_Flame_Obj_row_stride(FLAG_Obj obj) {
  return enter<FLAG_Dim>("FLA_Obj_row_stride", [&](const Site& site) { return strides_of(obj, site).rs; });
}

FLAG_Dim FLAG_Flame_Obj_col_stride(FLAG_Obj obj) {
  return enter<FLAG_Dim>("FLA_Obj_col_stride", [&](const Site& site) { return strides_of(obj, site).cs; });
}
