#define FLAG_NO_CALL_MACROS
#include <flamegpu/core/storage.hpp>

#include <flamegpu/FLAG.h>
#include <flamegpu/core/context.hpp>
#include <flamegpu/core/queue.hpp>

#include <mutex>
#include <vector>

namespace flag::core {
namespace {

constexpr std::array constant_values{3.0, 2.0, 1.0, 0.5, 0.0, -0.5, -1.0, -2.0, -3.0};
constexpr std::uint32_t first_free_slot = constant_values.size() + 1;

// Slot 0 is no storage, and the built-in constants follow it.
constinit std::array<Storage, slots_per_chunk> first_chunk = []<std::size_t... I>(std::index_sequence<I...>) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): it overlooks the members' own initializers
  return std::array<Storage, slots_per_chunk>{Storage{}, Storage{.generation = 1, .value = constant_values[I]}...};
}(std::make_index_sequence<constant_values.size()>{});

constexpr FLAG_Obj built_in(double value) {
  const auto index = std::ranges::find(constant_values, value) - constant_values.begin();
  return {static_cast<std::uint32_t>(index + 1), 1, 0, 0, 0, 0, 1, 1};
}

struct Slots {
  std::mutex mutex;
  std::uint32_t next = first_free_slot;
  std::vector<std::uint32_t> vacant;
};

// Never destroyed, since a user's static matrices may outlive any static of ours.
Slots& slots() {
  static auto& instance = *new Slots;
  return instance;
}

FLAG_Obj create(Type type, Storage::Kind kind, Dim m, Dim n, Device device, const Site& site) {
  Slots& all = slots();
  const std::scoped_lock lock(all.mutex);
  if (all.vacant.empty()) {
    if (all.next == max_chunks * slots_per_chunk) fail(FLAG_ERROR_MEMORY, site, "{} objects are in use", all.next);
    if (all.next % slots_per_chunk == 0) storage_chunks[all.next / slots_per_chunk] = new Storage[slots_per_chunk];
    all.vacant.push_back(all.next++);
  }
  const std::uint32_t slot = all.vacant.back();
  all.vacant.pop_back();
  Storage& storage = storage_chunks[slot / slots_per_chunk].load()[slot % slots_per_chunk];
  storage.type = type;
  storage.kind = kind;
  storage.row_major = false;
  storage.element_bytes = static_cast<std::uint8_t>(size_of(type));
  storage.device = device;
  storage.data = nullptr;
  storage.ld = std::max<Dim>(m, 1);
  storage.length = m;
  storage.width = n;
  return {slot, ++storage.generation, View::owner, 0, 0, 0, m, n};
}

// Columns start on cache lines, and are never a multiple of 512 bytes apart: those would share a few cache sets.
// A GPU's lines are twice as long as the host's.
Dim padded(Dim m, Dim n, Dim element_bytes, bool on_host) {
  const Dim line = (on_host ? 64 : 128) / element_bytes;
  if (m < line || n <= 1) return std::max<Dim>(m, 1);
  const Dim lines = (m + line - 1) / line;
  return (lines * line * element_bytes % 512 == 0 ? lines + 1 : lines) * line;
}

constexpr double most_bytes = 0x1p62;

void allocate(Storage& storage, const Site& site) {
  const Dim m = storage.length, n = storage.width, runs = storage.row_major ? m : n;
  if (m > 0 && n > 0) {
    const Backend& backend = *storage.device.backend();
    const double wanted = static_cast<double>(storage.ld) * static_cast<double>(runs) * storage.element_bytes;
    void* memory = nullptr;
    FLAG_Error code = FLAG_ERROR_MEMORY;
    if (wanted < most_bytes / 4) {
      const auto bytes = static_cast<std::size_t>(storage.ld * runs * storage.element_bytes);
      code = backend.runtime.allocate(queue_of(storage.device, site).handle(), bytes, &memory);
    }
    if (code != FLAG_SUCCESS) {
      backend.fail(code,
                   fmt::format("allocating a {} x {} {} matrix ({:.3g} GB)", m, n, name_of(storage.type), wanted / 1e9),
                   site);
    }
    storage.data = static_cast<std::byte*>(memory);
  }
  storage.kind = Storage::Kind::owned;
}

Storage& without_own_buffer(const FLAG_Obj& owner, const Site& site) {
  Storage& storage = storage_of(owner, "the object", site);
  if (!View(owner).is(View::owner) || storage.kind == Storage::Kind::owned || storage.kind == Storage::Kind::constant) {
    fail(FLAG_ERROR_OBJECT, site, "the object ({}) is a view, or was not created without a buffer", shape_of(owner));
  }
  return storage;
}

void lay_out(FLAG_Obj& owner, Storage& storage, Dim row_stride, Dim col_stride, const Site& site) {
  const Dim m = owner.m;
  const Dim n = owner.n;

  // As in libflame, two zeros ask for the plain layout. A stride that is never taken may be anything.
  if ((row_stride == 0 && col_stride == 0) || m == 0 || n == 0) std::tie(row_stride, col_stride) = std::pair(1, m);
  const bool column_major = (row_stride == 1 || m <= 1) && (col_stride >= m || n <= 1);
  const bool row_major = !column_major && (col_stride == 1 || n <= 1) && (row_stride >= n || m <= 1);
  const Dim ld = std::max<Dim>(row_major ? (m > 1 ? row_stride : n) : (n > 1 ? col_stride : m), 1);
  const double bytes = static_cast<double>(ld) * static_cast<double>(row_major ? m : n) * storage.element_bytes;
  if ((!column_major && !row_major) || bytes > most_bytes) {
    fail(
        FLAG_ERROR_ARGUMENT, site,
        "strides {} and {} do not suit a {} x {} matrix: give 1 and at least {} (by columns), or at least {} and 1 (by "
        "rows)",
        row_stride, col_stride, m, n, m, n);
  }

  if (row_major != storage.row_major) {
    // Older views of it have the wrong orientation.
    owner.generation = storage.generation += 2;
    owner.flags ^= View::transposed;
  }
  storage.row_major = row_major;
  storage.ld = ld;
}

}  // namespace

constinit std::array<std::atomic<Storage*>, max_chunks> storage_chunks{first_chunk.data()};

std::string shape_of(const View& view) {
  const Storage* storage = find_storage(view);
  const bool transposed = view.is(View::transposed) != (storage && storage->row_major);
  return fmt::format("{} x {}{}", view.length(), view.width(), transposed ? " after transposition" : "");
}

void reject_dead(const View& view, std::string_view name, const Site& site) {
  const FLAG_Obj& object = view.object();
  const std::uint32_t chunk = object.slot / slots_per_chunk;
  const bool once_alive = chunk < max_chunks && storage_chunks[chunk] && object.generation % 2 == 1 &&
                          object.generation < checked_storage(object).generation;
  if (once_alive) fail(FLAG_ERROR_OBJECT, site, "{} ({}) has already been freed", name, shape_of(view));
  fail(FLAG_ERROR_OBJECT, site, "{} is not an object: it was never created or partitioned", name);
}

void reject_bufferless(const View& view, std::string_view name, bool writing, const Site& site) {
  if (checked_storage(view).kind == Storage::Kind::without_buffer) {
    fail(FLAG_ERROR_OBJECT, site, "{} ({}) has no buffer attached", name, shape_of(view));
  }
  if (writing) fail(FLAG_ERROR_CONSTANT, site, "{} ({}) is a constant and cannot be written", name, shape_of(view));
  fail(FLAG_ERROR_TYPE, site, "{} ({}) is a constant, which serves only as a scalar", name, shape_of(view));
}

FLAG_Obj create_without_buffer(Type type, Dim m, Dim n, Device device, const Site& site) {
  if (type < Type::float32 || type > Type::int32) {
    fail(FLAG_ERROR_ARGUMENT, site, "{} is not the datatype of a matrix", static_cast<int>(type));
  }
  if (m < 0 || n < 0) fail(FLAG_ERROR_ARGUMENT, site, "the size {} x {} is negative", m, n);
  return create(type, Storage::Kind::without_buffer, m, n, device, site);
}

FLAG_Obj create_owned(Type type, Dim m, Dim n, Device device, const Site& site) {
  const FLAG_Obj owner = create_without_buffer(type, m, n, device, site);
  Storage& storage = *find_storage(owner);
  try {
    // A size too large to pad is too large to allocate.
    if (static_cast<double>(m) < most_bytes && m > 0 && n > 0)
      storage.ld = padded(m, n, storage.element_bytes, device.on_host());
    allocate(storage, site);
  } catch (...) {
    free_storage(owner, site);
    throw;
  }
  return owner;
}

FLAG_Obj create_constant(std::complex<double> value, const Site& site) {
  const FLAG_Obj owner = create(Type::constant, Storage::Kind::constant, 1, 1, cpu_device(), site);
  find_storage(owner)->value = value;
  return owner;
}

void attach_buffer(FLAG_Obj& owner, void* buffer, Dim row_stride, Dim col_stride, Device device, const Site& site) {
  Storage& storage = without_own_buffer(owner, site);
  const Dim m = owner.m;
  const Dim n = owner.n;
  if (!buffer && m > 0 && n > 0) fail(FLAG_ERROR_ARGUMENT, site, "the buffer for a {} x {} matrix is null", m, n);

  // A kernel moves a complex number in one access, and a misaligned one would ruin the device's context.
  if (!device.on_host() && reinterpret_cast<std::uintptr_t>(buffer) % storage.element_bytes != 0) {
    fail(FLAG_ERROR_ARGUMENT, site, "the device buffer for a {} x {} {} matrix must be aligned to {} bytes", m, n,
         name_of(storage.type), storage.element_bytes);
  }
  lay_out(owner, storage, row_stride, col_stride, site);
  storage.kind = Storage::Kind::attached;
  storage.device = device;
  storage.data = static_cast<std::byte*>(buffer);
}

void create_buffer(FLAG_Obj& owner, Dim row_stride, Dim col_stride, const Site& site) {
  Storage& storage = without_own_buffer(owner, site);
  lay_out(owner, storage, row_stride, col_stride, site);
  storage.kind = Storage::Kind::without_buffer;
  storage.data = nullptr;
  allocate(storage, site);
}

void free_buffer(const FLAG_Obj& owner, const Site& site) {
  Storage& storage = storage_of(owner, "the object", site);
  if (owner.slot < first_free_slot) fail(FLAG_ERROR_CONSTANT, site, "the object (1 x 1) is a built-in constant");
  if (!View(owner).is(View::owner)) {
    fail(FLAG_ERROR_OBJECT, site, "the object ({}) is a view; free the object that it was cut from", shape_of(owner));
  }
  if (storage.kind == Storage::Kind::owned && storage.data) {
    storage.device.backend()->runtime.release(queue_of(storage.device, site).handle(), storage.data);
  }
  if (storage.kind != Storage::Kind::constant) storage.kind = Storage::Kind::without_buffer;
  storage.data = storage.mirror = nullptr;
  delete std::exchange(storage.own_mirror, nullptr);
}

void free_storage(const FLAG_Obj& owner, const Site& site) {
  free_buffer(owner, site);
  Storage& storage = *find_storage(owner);
  const std::scoped_lock lock(slots().mutex);
  ++storage.generation;
  slots().vacant.push_back(owner.slot);
}

Dim storages_in_use() {
  const std::scoped_lock lock(slots().mutex);
  return slots().next - first_free_slot - std::ssize(slots().vacant);
}

}  // namespace flag::core

using flag::core::built_in;
constinit FLAG_Obj FLAG_THREE = built_in(3);
constinit FLAG_Obj FLAG_TWO = built_in(2);
constinit FLAG_Obj FLAG_ONE = built_in(1);
constinit FLAG_Obj FLAG_ONE_HALF = built_in(0.5);
constinit FLAG_Obj FLAG_ZERO = built_in(0);
constinit FLAG_Obj FLAG_MINUS_ONE_HALF = built_in(-0.5);
constinit FLAG_Obj FLAG_MINUS_ONE = built_in(-1);
constinit FLAG_Obj FLAG_MINUS_TWO = built_in(-2);
constinit FLAG_Obj FLAG_MINUS_THREE = built_in(-3);
