// Forward substitution on a short column that lies in a warp's registers. A row then costs a shuffle, where the loop
// that all teams share takes a barrier and a trip through memory.
#pragma once

#include <flamegpu/backends/common/steps/team.hpp>
#include <flamegpu/backends/gpu/kernels/solvers/substitution.hpp>

namespace flag::kernels {

inline constexpr int max_warp_solve = 2 * warp_size;

// x := L⁻¹ x. Each lane holds a row of the diagonal block that is being solved, and one of the block below it.
template <class T>
FLAG_DEVICE void warp_solve(const Warp& warp, int m, bool unit, const steps::Operand<T, int>& l,
                            const steps::Operand<T, int>& x) {
  constexpr int ahead = sizeof(T) > sizeof(double) ? 2 : 4;  // columns whose loads overlap
  const int lane = warp.lane();
  T upper = lane < m ? x(lane) : T{}, lower = lane + warp_size < m ? x(lane + warp_size) : T{};
  FLAG_ROLLED
  for (int first = 0; first < m; first += warp_size, upper = lower) {
    const int i = first + lane, order = min_of(m - first, warp_size);
    const int upper_length = i < m ? lane : 0, lower_length = i + warp_size < m ? warp_size : 0;
    const auto upper_row = l.from(0, first).row(min_of(i, m - 1));
    const auto lower_row = l.from(0, first).row(min_of(i + warp_size, m - 1));
    const auto divisor = Divisor<T>::of(unit || i >= m ? make<T>(1) : upper_row(lane));
    const auto solved = [&] { return is_complex<T> && unit ? upper : divisor.divide(upper); };
    FLAG_ROLLED
    for (int p = 0; p < order; p += ahead) {
      T above[ahead], below[ahead];
      FLAG_UNROLL
      for (int u = 0; u < ahead; ++u) {
        above[u] = p + u < upper_length ? upper_row(p + u) : T{};
        below[u] = p + u < lower_length ? lower_row(p + u) : T{};
      }
      FLAG_UNROLL
      for (int u = 0; u < ahead; ++u) {
        const T chi = warp.shuffle(solved(), p + u);
        upper = p + u < upper_length ? minus_product(upper, above[u], chi) : upper;
        lower = minus_product(lower, below[u], chi);
      }
    }
    if (i < m) x.set(i, 0, solved());
  }
}

}  // namespace flag::kernels
