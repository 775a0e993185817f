// The processor's FMA peak.
#include <flamegpu/platform/environment.hpp>

#include <algorithm>

#include "bench/bench.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace flag::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Enough independent chains to cover the latency of every FMA unit, and few enough to stay in registers.
constexpr int chains = HWY_ARCH_X86 ? 12 : 24;

// Adds chains until there are enough, then runs them. Each starts from a value of its own, so that none can be merged.
template <class D, class... Sums>
HWY_INLINE hn::TFromD<D> run_chains(D d, int steps, hn::TFromD<D> factor, Sums... sums) {
  if constexpr (sizeof...(sums) < chains) {
    return run_chains(d, steps, factor, sums..., hn::Iota(d, sizeof...(sums)));
  } else {
    const auto a = hn::Set(d, factor);
    for (int step = 0; step < steps; ++step) ((sums = hn::MulAdd(sums, a, a)), ...);
    auto total = hn::Zero(d);
    ((total = hn::Add(total, sums)), ...);
    return hn::GetLane(hn::SumOfLanes(d, total));
  }
}

// Returns the flops that it did.
template <class Real>
double burst_in(int steps) {
  const hn::ScalableTag<Real> d;
  static volatile Real opaque = 0.5;
  [[maybe_unused]] const volatile Real result = run_chains(d, steps, opaque);
  return 2.0 * chains * static_cast<double>(hn::Lanes(d)) * steps;
}

double burst(bool single, int steps) { return single ? burst_in<float>(steps) : burst_in<double>(steps); }

std::size_t vector_bits() { return 8 * hn::Lanes(hn::ScalableTag<std::uint8_t>()); }

}  // namespace flag::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flag::bench {

HWY_EXPORT(burst);
HWY_EXPORT(vector_bits);

namespace {

// The peak must be that of the instructions which the kernels are held to.
void follow_kernels() {
  if (platform::variable("FLAG_CPU_TARGET") == "avx2") hwy::DisableTargets(HWY_AVX2 - 1);
}

}  // namespace

double measure_peak(Type type) {
  follow_kernels();
  constexpr int bursts = 8;
  constexpr int steps = 1'000'000;  // about 2 ms
  double best = 0;
  for (int i = 0; i < bursts; ++i) {
    const compare::Stopwatch watch;
    const double flops = HWY_DYNAMIC_DISPATCH(burst)(is_single(type), steps);
    best = std::max(best, flops / watch.seconds() / 1e9);
  }
  return best;
}

std::size_t peak_vector_bits() {
  follow_kernels();
  return HWY_DYNAMIC_DISPATCH(vector_bits)();
}

}  // namespace flag::bench
#endif
