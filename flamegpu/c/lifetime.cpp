// Starting and stopping, back ends, and scopes.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/device/queue.hpp>
#include <flamegpu/device/timer.hpp>

#include <fmt/format.h>

using namespace flag;
using namespace flag::c;

namespace {

constinit thread_local int begun_scopes = 0;

constexpr Dim not_counting = -1;
std::atomic<Dim> objects_before_counting = not_counting;

void finalize(const Site& site) {
  sync(site);
  begun_scopes = 0;
  core::release_resources();
  initialized = false;
  if (const Dim before = objects_before_counting; before != not_counting) {
    fmt::print(stderr, "FLAG: memory leak counter: {}\n", core::storages_in_use() - before);
  }
}

void begin_scope(const std::optional<Blocks>& blocks, const Site& site) {
  intercept(site);
  blocks ? core::open_scope(*blocks, site) : core::open_scope();
  ++begun_scopes;
}

}  // namespace

FLAG_DEFINE(void, FLAG_Init, .needs_init = false) {
  default_device(site);
  initialized = true;
}

FLAG_DEFINE(void, FLAG_Init_safe, .needs_init = false) {
  FLAG_Bool& first = required(result, "result", site);
  default_device(site);
  first = !initialized.exchange(true);
}

FLAG_DEFINE(void, FLAG_Finalize) { finalize(site); }

FLAG_DEFINE(void, FLAG_Finalize_safe, .needs_init = result != 0) {
  if (result) finalize(site);
}

FLAG_DEFINE(bool, FLAG_Initialized, .needs_init = false) { return initialized; }

FLAG_DEFINE(bool, FLAG_Memory_leak_counter_set, .needs_init = false) {
  const bool was_on = objects_before_counting != not_counting;
  if (was_on != (on != 0)) objects_before_counting = on ? core::storages_in_use() : not_counting;
  return was_on;
}

FLAG_DEFINE(double, FLAG_Clock, .needs_init = false) { return core::seconds_now(); }

// These three may come before FLAG_Init, so that a program can choose before any back end has started.
FLAG_DEFINE(void, FLAG_Set_backend, .needs_init = false) {
  set_default_device(Device(&required(name, "name", site), 0, site));
}

FLAG_DEFINE(void, FLAG_Backend_register, .needs_init = false) {
  register_backend(required(table, "table", site), site);
}

FLAG_DEFINE(void, FLAG_Set_threads, .needs_init = false) { set_threads(count, site); }
FLAG_DEFINE(void, FLAG_Set_device) { set_default_device(Device(default_device(site).backend_name(), index, site)); }
FLAG_DEFINE(const char*, FLAG_Backend_name) { return default_device(site).backend()->name.c_str(); }
FLAG_DEFINE(void*, FLAG_Stream) { return default_device(site).stream(); }
FLAG_DEFINE(void, FLAG_Begin) { begin_scope(std::nullopt, site); }
FLAG_DEFINE(void, FLAG_Begin_tiled) { begin_scope(Blocks{.tile = tile}, site); }

FLAG_DEFINE(void, FLAG_Begin_tiled_on) {
  if (count < 0) core::fail(FLAG_ERROR_ARGUMENT, site, "the count of devices is {}", count);
  if (count > 0) required(devices, "devices", site);
  begin_scope(Blocks{.tile = tile, .threads = threads, .devices = {devices, devices + count}}, site);
}

FLAG_DEFINE(Dim, FLAG_End) {
  if (begun_scopes == 0) core::fail(FLAG_ERROR_STATE, site, "there was no FLAG_Begin");
  intercept(site);
  --begun_scopes;
  return core::close_scope(site);
}
