// Where the members of a batch keep their elements.
#pragma once

#include <flamegpu/backends/common/elementwise.hpp>

#include <cstddef>
#include <cstdint>
#include <span>

namespace flag::steps {

inline FLAG_Dim element_bytes(FLAG_Datatype type) {
  return elementwise::with_floating_or_int(type, [](auto zero) { return FLAG_Dim{sizeof zero}; });
}

inline bool holds(const FLAG_Region& region, const void* address) {
  const auto bytes = reinterpret_cast<std::intptr_t>(address) - reinterpret_cast<std::intptr_t>(region.data);
  const FLAG_Dim offset = bytes / element_bytes(region.type);
  return bytes >= 0 && offset / region.ld < region.cols && offset % region.ld < region.rows;
}

// The bytes from an element of one member to the same element of the next, or 0 if all members share it.
inline FLAG_Dim member_stride(const FLAG_Steps_args& args, const void* address) {
  for (const FLAG_Region& region : std::span(args.regions, address ? args.region_count : 0)) {
    if (holds(region, address)) return region.stride * element_bytes(region.type);
  }
  return 0;
}

// Calls visit(address) with a reference to each of a step's addresses that may lie in a region.
template <class Step, class Visit>
void for_addresses(Step& step, const Visit& visit) {
  for (auto* operand : {&step.a, &step.b, &step.c, &step.d}) visit(operand->data);
  visit(step.alpha.address);
  visit(step.beta.address);
  visit(step.guard);
}

inline constexpr int addresses_in_a_step = 7;

template <class T>
void advance(T*& address, FLAG_Dim bytes) {
  address =
      reinterpret_cast<T*>(reinterpret_cast<std::intptr_t>(address) + bytes);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace flag::steps
