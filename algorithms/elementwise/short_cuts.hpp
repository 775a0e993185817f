// On cpu, the stages of a call take longer than a pass over a few hundred elements. So the commonest calls on a plain
// column go straight to the kernels. These functions give false, and do nothing, if anything is out of the ordinary.
#pragma once

#include <flamegpu/backends/cpu/vectors.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::algorithms {

struct HostColumn {
  Type type = Type::constant;
  std::byte *first = nullptr, *end = nullptr;  // null unless the view is a contiguous floating-point column on cpu

  explicit HostColumn(const View& x) {
    static const Device cpu = core::cpu_device();
    const core::Storage* storage = core::find_storage(x);
    if (!storage || x.is(~std::uint32_t{View::owner}) || x.width() != 1 || x.length() < 1) return;
    if (storage->kind > core::Storage::Kind::attached || storage->mapped || storage->tiles) return;
    if (storage->type >= Type::int32 || storage->device != cpu) return;
    type = storage->type;
    first = core::corner_of(x, *storage);
    end = first + x.length() * storage->element_bytes;
  }
};

// Whether a call on these two would pass its checks of memory, and then run at once with no one watching.
inline bool runs_at_once(const HostColumn& x, const HostColumn& y) {
  const core::Context& thread = core::this_thread();
  const bool is_plain = !thread.observer && !thread.scope.tasks && !thread.scope.stop && !thread.scope.batch &&
                        (!thread.frame || thread.frame->stopped_slot == 0);
  return is_plain && x.first && y.first && (x.end <= y.first || y.end <= x.first);
}

[[gnu::flatten]] inline bool swap_directly(const View& A, const View& B) {
  const HostColumn x(A), y(B);
  if (!runs_at_once(x, y) || x.type != y.type || A.length() != B.length()) return false;
  elementwise::with_floating(FLAG_Datatype(x.type), [&]<class T>(T) {
    cpu::vector_kernels<T>().swap(reinterpret_cast<T*>(x.first), reinterpret_cast<T*>(y.first), A.length());
  });
  return true;
}

[[gnu::flatten]] inline bool norm_directly(const View& A, const View& result) {
  const HostColumn x(A), norm(result);
  if (!runs_at_once(x, norm) || norm.type != real_type(x.type) || result.length() != 1) return false;
  elementwise::with_floating(FLAG_Datatype(x.type), [&]<class T>(T) {
    *reinterpret_cast<cpu::RealOf<T>*>(norm.first) =
        cpu::vector_kernels<T>().norm({reinterpret_cast<const T*>(x.first), A.length(), 1, 1, 0});
  });
  return true;
}

}  // namespace flag::algorithms
