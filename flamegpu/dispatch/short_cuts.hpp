// On cpu, the stages of a call take longer than a pass over a few hundred elements. So the commonest calls on a plain
// vector go straight to the kernels. These functions give false, and do nothing, if anything is out of the ordinary.
#pragma once

#include <flamegpu/backends/cpu/vectors.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::core {

struct HostVector {
  Type type = Type::constant;
  std::byte* first = nullptr;  // null unless the view is a floating-point row or column on cpu
  Dim count = 0, stride = 1, element_bytes = 0;

  explicit HostVector(const View& x) {
    static const Device cpu = cpu_device();
    const Storage* storage = find_storage(x);
    if (!storage || x.is(~std::uint32_t{View::owner}) || std::min(x.length(), x.width()) != 1) return;
    if (storage->kind > Storage::Kind::attached || storage->mapped || storage->read_only || storage->tiles) return;
    if (storage->type >= Type::int32 || storage->device != cpu) return;
    type = storage->type;
    first = corner_of(x, *storage);
    count = x.length() * x.width();
    if (x.width() > 1) stride = ld_of(x, *storage);
    element_bytes = static_cast<Dim>(storage->element_bytes);
  }

  const std::byte* end() const { return first + ((count - 1) * stride + 1) * element_bytes; }
};

// The elements of two rows of one matrix lie between each other.
inline bool are_apart(const HostVector& x, const HostVector& y) {
  if (x.end() <= y.first || y.end() <= x.first) return true;
  const Dim distance = std::abs(x.first - y.first);
  return x.type == y.type && x.stride == y.stride && distance >= x.element_bytes &&
         distance <= (x.stride - 1) * x.element_bytes;
}

// Whether a call on these two would pass its checks of memory, and then run at once with no one watching.
inline bool runs_at_once(const HostVector& x, const HostVector& y) {
  const Context& thread = this_thread();
  const bool is_plain = !thread.observer && !thread.scope.tasks && !thread.scope.stop && !thread.scope.batch &&
                        (!thread.frame || thread.frame->stopped_slot == 0);
  return is_plain && x.first && y.first && are_apart(x, y);
}

[[gnu::flatten]] inline bool swap_directly(const View& A, const View& B) {
  const HostVector x(A), y(B);
  if (!runs_at_once(x, y) || x.type != y.type || A.length() != B.length() || A.width() != B.width()) return false;
  elementwise::with_floating(FLAG_Datatype(x.type), [&]<class T>(T) {
    cpu::vector_kernels<T>().swap(reinterpret_cast<T*>(x.first), x.stride, reinterpret_cast<T*>(y.first), y.stride,
                                  x.count);
  });
  return true;
}

[[gnu::flatten]] inline bool norm_directly(const View& A, const View& result) {
  const HostVector x(A), norm(result);
  if (!runs_at_once(x, norm) || x.stride != 1 || norm.type != real_type(x.type) || norm.count != 1) return false;
  elementwise::with_floating(FLAG_Datatype(x.type), [&]<class T>(T) {
    *reinterpret_cast<cpu::RealOf<T>*>(norm.first) =
        cpu::vector_kernels<T>().norm({reinterpret_cast<const T*>(x.first), x.count, 1, 1, 0});
  });
  return true;
}

}  // namespace flag::core
