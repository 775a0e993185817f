#include "compat/flame/mirror.hpp"

#include <flamegpu/device/queue.hpp>
#include <flamegpu/platform/fork.hpp>

#include <map>
#include <vector>

namespace flag::flame {
namespace {

struct Mirror {
  std::uint32_t generation;
  std::byte* host;                  // has the layout of the device memory
  std::vector<std::byte> memory{};  // empty if someone else owns `host`
};

// By slot. If C++ code frees an object, its entry stays until the slot gets another mirror, but matches no live view.
std::map<std::uint32_t, Mirror> mirrors;
platform::Mutex mirrors_mutex;

const Mirror* mirror_of(const FLAG_Obj& A) {
  const core::Storage* storage = core::find_storage(A);
  if (!storage || !storage->data || storage->device.on_host()) return nullptr;
  const std::scoped_lock lock(mirrors_mutex);
  const auto found = mirrors.find(A.slot);
  return found != mirrors.end() && found->second.generation == A.generation ? &found->second : nullptr;
}

void add_mirror(const FLAG_Obj& A, Mirror mirror) {
  install_interceptor();
  const std::scoped_lock lock(mirrors_mutex);
  mirrors.insert_or_assign(A.slot, std::move(mirror));
  core::find_storage(A)->mapped = mirror_of(A) != nullptr;  // an empty object has no memory to mirror
}

void copy_view(FLAG_Copy_kind direction, const View& A, std::byte* host, const Site& site) {
  if (A.empty()) return;
  const core::Storage& storage = core::checked_storage(A);
  const core::Rectangle area = core::rectangle_of(A);
  std::byte* to = core::corner_of(A, storage);
  std::byte* from = host + (to - storage.data);
  if (direction == FLAG_DEVICE_TO_HOST) std::swap(to, from);
  const std::size_t bytes = storage.element_bytes, pitch = core::ld_of(A, storage) * bytes;
  core::drain_tasks();
  const core::FlushOnError guard;
  core::Queue& queue = core::queue_of(storage.device, site);
  queue.copy({direction, to, pitch, from, pitch, area.m * bytes, std::size_t(area.n)}, site);
  queue.wait(site);
}

// Whether the newest elements are in a mirror, or in a FLASH object's blocks. Otherwise the device has them.
bool is_mapped(const FLAG_Obj& A) {
  const core::Storage* storage = core::find_storage(A);
  return storage && storage->mapped;
}

void upload_mirror(const View& A, const Site& site) {
  if (const Mirror* mirror = mirror_of(A); mirror && is_mapped(A))
    copy_view(FLAG_HOST_TO_DEVICE, A, mirror->host, site);
}

// Makes the view's part of the mirror current, if there is a mirror, and maps the storage.
void download_mirror(const View& A, const Site& site) {
  if (const Mirror* mirror = mirror_of(A)) {
    copy_view(FLAG_DEVICE_TO_HOST, A, mirror->host, site);
    core::find_storage(A)->mapped = true;
  }
}

// A call with a mapped operand. If that has a mirror, the call runs at once even in a tiled scope, since the program
// may read its outputs next.
class MirroredCall : public Interception {
 public:
  MirroredCall(std::initializer_list<Operand> operands, const Site& site) : site_(site) {
    for (const auto& [object, is_written] : operands) {
      if (!object || !is_mapped(*object)) continue;
      if (mirror_of(*object)) core::context = core::untiled_context();
      upload_mirror(*object, site);
      exchange_blocks(*object, Way::gather, site);
      if (is_written) outputs_.emplace_back(*object);
    }
    core::context.scope.allows_mapped = true;
  }

  void finish() override {
    core::context.scope.allows_mapped = false;
    for (const View& A : outputs_) {
      download_mirror(A, site_);
      exchange_blocks(A, Way::scatter, site_);
    }
  }

 private:
  core::ContextGuard guard_;
  Site site_;
  std::vector<View> outputs_;
};

std::unique_ptr<Interception> mirrored_call(std::initializer_list<Operand> operands, const Site& site) {
  const auto is_mirrored = [](const Operand& operand) { return operand.object && is_mapped(*operand.object); };
  // Inside a call on mirrors, the device has the newest elements, so the C calls that its variants make must not
  // upload.
  if (core::context.scope.allows_mapped || std::ranges::none_of(operands, is_mirrored)) return nullptr;
  return std::make_unique<MirroredCall>(operands, site);
}

std::unique_ptr<Interception> begin_call(std::initializer_list<Operand> operands, const Site& site) {
  run_idle_queue(site);
  return mirrored_call(operands, site);
}

}  // namespace

void install_interceptor() {
  static constexpr Interceptor layer{begin_call, forget_mirror, download_mirror, upload_mirror};
  interceptor = &layer;
}

void* host_address(const View& A, const Site& site) {
  const core::Storage& storage = core::storage_of(A, "the object", site);
  auto* address = static_cast<std::byte*>(A.data(site));
  if (!address || storage.device.on_host()) return address;
  const std::scoped_lock lock(mirrors_mutex);
  const View whole = core::base_of(A);
  if (!storage.mapped) download_mirror(whole, site);
  if (!mirror_of(A)) {
    std::vector<std::byte> memory(storage.ld * core::rectangle_of(whole).n * storage.element_bytes);
    std::byte* host = memory.data();
    copy_view(FLAG_DEVICE_TO_HOST, whole, host, site);
    add_mirror(A, {A.object().generation, host, std::move(memory)});
  }
  return mirror_of(A)->host + (address - storage.data);
}

void attach_mirror(FLAG_Obj& owner, void* buffer, Dim row_stride, Dim col_stride, const Site& site) {
  View(owner).require_alive("the object", site);
  const Device device = View(owner).device(site);
  if (mirror_of(owner) && !owns_mirror(owner)) {
    core::free_buffer(owner, site);
    forget_mirror(owner);
  }
  if (device.on_host() || !buffer) return core::attach_buffer(owner, buffer, row_stride, col_stride, device, site);
  core::create_buffer(owner, row_stride, col_stride, site);
  borrow_mirror(owner, buffer);
}

void borrow_mirror(const FLAG_Obj& owner, void* host) {
  add_mirror(owner, {owner.generation, static_cast<std::byte*>(host)});
}

void forget_mirror(const FLAG_Obj& owner) {
  // Another thread may already have reused the slot of an object that was freed.
  const std::scoped_lock lock(mirrors_mutex);
  const auto found = mirrors.find(owner.slot);
  if (found != mirrors.end() && found->second.generation == owner.generation) mirrors.erase(found);
}

bool owns_mirror(const FLAG_Obj& A) {
  const Mirror* mirror = mirror_of(A);
  return mirror && !mirror->memory.empty();
}

void* attached_array(const FLAG_Obj& A) {
  const core::Storage& storage = core::checked_storage(A);
  if (storage.kind == core::Storage::Kind::attached && storage.device.on_host()) return storage.data;
  const Mirror* mirror = mirror_of(A);
  return mirror && mirror->memory.empty() ? mirror->host : nullptr;
}

void transfer_mirrored(const FLAG_Obj& from, const FLAG_Obj& to, const Site& site) {
  const auto call = mirrored_call({Operand::In(from), Operand::Out(to)}, site);
  transfer(from, to, site);
  if (call) call->finish();
}

}  // namespace flag::flame

using namespace flag;
using namespace flag::flame;

FLAG_DEFINE(void, FLAG_Obj_attach_mirror) { attach_mirror(obj, buffer, rs, cs, site); }
FLAG_DEFINE(void*, FLAG_Obj_mirror_at_view) { return host_address(obj, site); }

FLAG_DEFINE(void*, FLAG_Obj_pointer) {
  require_option("datatype", datatype, {FLAG_FLOAT, FLAG_DOUBLE, FLAG_COMPLEX, FLAG_DOUBLE_COMPLEX, FLAG_INT}, site);
  core::Storage& storage = core::storage_of(obj, "the object", site);
  if (storage.type != Type::constant) return host_address(obj, site);
  if (datatype == FLAG_INT) return &storage.whole;
  if (is_single(Type(datatype))) return &storage.single;
  return &storage.value;
}

FLAG_DEFINE(void, FLAG_Obj_unmap) {
  core::Storage& storage = core::storage_of(obj, "the object", site);
  if (storage.mapped && !attached_array(obj) && exchange_blocks(obj, Way::gather, site)) {
    core::fail(FLAG_ERROR_STATE, site, "this FLASH object's blocks hold its elements; copy it with FLASH_Obj_flatten");
  }
  upload_mirror(core::base_of(obj), site);
  storage.mapped = false;
}
