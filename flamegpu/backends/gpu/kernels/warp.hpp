// What 32 neighbouring threads do together. A sub-group is one such warp, or two on AMD's cards.
#pragma once

#include <flamegpu/backends/gpu/kernels/instructions.hpp>

namespace flag::kernels {

inline constexpr int warp_size = 32;

// All of a warp's lanes must make the same calls.
class Warp {
 public:
  FLAG_DEVICE explicit Warp(const Context& context) : context_(context) {}

  FLAG_DEVICE int lane() const { return context_.thread() % warp_size; }
  FLAG_DEVICE int index() const { return context_.thread() / warp_size; }

  template <class T>
  FLAG_DEVICE T shuffle(T value, int from) const {
    if constexpr (is_complex<T>) {
      return {shuffle(value.re, from), shuffle(value.im, from)};
    } else {
      return context_.shuffle(value, context_.thread() % context_.width() - lane() + from);
    }
  }

  FLAG_DEVICE unsigned max(unsigned value) const {
#if FLAG_SM >= 800
    return __reduce_max_sync(~0U, value);
#else
    FLAG_UNROLL
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      const unsigned other = shuffle(value, lane() ^ distance);
      value = other > value ? other : value;
    }
    return value;
#endif
  }

  template <class T>
  FLAG_DEVICE T sum(T value) const {
    FLAG_UNROLL
    for (int distance = warp_size / 2; distance > 0; distance /= 2) value = value + shuffle(value, lane() ^ distance);
    return value;
  }

  // Lane k gets the sum of all lanes' terms[k % Count]. Each round halves the terms that a lane keeps, so all the sums
  // together take about one shuffle each.
  template <class T, int Count>
  FLAG_DEVICE T sums(const T (&terms)[Count]) const {
    T total = halve(terms);
    FLAG_UNROLL
    for (int distance = Count; distance < warp_size; distance *= 2) total = total + shuffle(total, lane() ^ distance);
    return total;
  }

 private:
  template <class T, int Count>
  FLAG_DEVICE T halve(const T (&terms)[Count]) const {
    if constexpr (Count == 1) {
      return terms[0];
    } else {
      constexpr int half = Count / 2;
      const bool upper = (lane() & half) != 0;
      T kept[half];
      FLAG_UNROLL
      for (int k = 0; k < half; ++k) {
        const T low = terms[k];
        const T high = terms[k + half];
        kept[k] = (upper ? high : low) + shuffle(upper ? low : high, lane() ^ half);
      }
      return halve(kept);
    }
  }

  const Context& context_;
};

}  // namespace flag::kernels
