#include <compat/flame/mirror.hpp>

#include <flamegpu/api/operation.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/tasks.hpp>
#include <flamegpu/platform/fork.hpp>

namespace flag::core {
namespace {

// Inside a mirrored call the device is ahead of the host, so the calls that it makes must not upload.
constinit thread_local bool device_is_ahead = false;

platform::Mutex making_mirror;

bool is_mirrored(const View& A) {
  const Storage* storage = find_storage(A);
  return storage && storage->mirror && !A.empty();
}

void move(FLAG_Copy_kind kind, const View& A, std::byte* mirror, const Site& site) {
  const Storage& storage = checked_storage(A);
  const Rectangle area = rectangle_of(A);
  std::byte* to = corner_of(A, storage);
  std::byte* from = mirror + (to - storage.data);
  if (kind == FLAG_DEVICE_TO_HOST) std::swap(to, from);
  const std::size_t bytes = storage.element_bytes, pitch = storage.ld * bytes;
  const FlushOnError guard;
  Queue& queue = queue_of(storage.device, site);
  queue.copy({kind, to, pitch, from, pitch, area.m * bytes, std::size_t(area.n)}, site);
  queue.wait(site);
}

}  // namespace

std::atomic<bool> mirrors_in_use = false;

void* host_address(const View& A, const Site& site) {
  Storage& storage = storage_of(A, "the object", site);
  auto* address = static_cast<std::byte*>(A.data(site));
  if (!address || storage.device.on_host()) return address;
  const std::scoped_lock lock(making_mirror);
  if (!storage.mirror) {
    const View whole = base_of(A);
    std::vector<std::byte> memory(storage.ld * rectangle_of(whole).n * storage.element_bytes);
    move(FLAG_DEVICE_TO_HOST, whole, memory.data(), site);
    storage.mirror = memory.data();
    storage.own_mirror = new std::vector(std::move(memory));
    mirrors_in_use = true;
  }
  return storage.mirror + (address - storage.data);
}

void attach_mirror(FLAG_Obj& owner, void* buffer, Dim row_stride, Dim col_stride, const Site& site) {
  Storage& storage = storage_of(owner, "the object", site);
  if (storage.mirror && !storage.own_mirror) free_buffer(owner, site);
  const Device device = View(owner).device(site);
  if (device.on_host() || !buffer) return attach_buffer(owner, buffer, row_stride, col_stride, device, site);
  create_buffer(owner, row_stride, col_stride, site);
  storage.mirror = static_cast<std::byte*>(buffer);
  mirrors_in_use = true;
}

void synchronize_mirror(FLAG_Copy_kind kind, const View& A, const Site& site) {
  if (is_mirrored(A) && !device_is_ahead) move(kind, A, checked_storage(A).mirror, site);
}

std::optional<Dim> submit_mirrored(const Call& call) {
  if (device_is_ahead) return std::nullopt;
  const auto& parameters = call.operation->parameters;
  std::vector<View> named(call.operands.begin(), call.operands.begin() + parameters.size());
  for (const Scalar& scalar : {call.alpha, call.beta}) {
    if (scalar.is_view()) named.push_back(scalar.view());
  }
  if (std::ranges::none_of(named, is_mirrored)) return std::nullopt;

  const ContextGuard untiled(untiled_context());
  for (const View& A : named) synchronize_mirror(FLAG_HOST_TO_DEVICE, A, call.site);
  const Dim info = [&] {
    struct Ahead {
      Ahead() { device_is_ahead = true; }
      ~Ahead() { device_is_ahead = false; }
    } const ahead;
    return submit(call);
  }();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].access != Access::read) synchronize_mirror(FLAG_DEVICE_TO_HOST, call.operands[i], call.site);
  }
  return info;
}

}  // namespace flag::core
