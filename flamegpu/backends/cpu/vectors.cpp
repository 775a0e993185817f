// Compiles the loops of vectors.hpp for each instruction set.
#include <flamegpu/backends/cpu/vectors.hpp>

#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/backends/cpu/targets.hpp>

#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flamegpu/backends/cpu/vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace flag::cpu::HWY_NAMESPACE {
namespace {

using namespace elementwise;

// clang-format off: each needs those before it.
#include <flamegpu/backends/cpu/simd/vector.hpp>
#include <flamegpu/backends/cpu/simd/norms.hpp>
// clang-format on

// −|v|
template <class V>
HWY_INLINE V negative(V v) {
#if HWY_TARGET == HWY_SCALAR
  return -absolute(v);
#else
  return hn::Or(v, hn::SignBit(hn::DFromV<V>()));
#endif
}

// Of the elements of A, as `changed` leaves them.
template <class T>
HWY_INLINE double sum_of_squares(const Block<const T>& a, const auto& changed) {
  double total = 0;
  for (Dim j = 0; j < a.cols; ++j)
    total += sum_of_squares(reals(a.data + j * a.col_stride), parts<T> * a.rows, changed);
  return total;
}

template <class T>
HWY_NOINLINE RealOf<T> scaled_norm(const Block<const T>& a) {
  using R = RealOf<T>;
  R largest = 0;
  for (Dim j = 0; j < a.cols; ++j) largest = std::max(largest, largest_absolute(reals(&a(0, j)), parts<T> * a.rows));
  const R scale = unit_scale(largest);
  return static_cast<R>(std::sqrt(sum_of_squares(a, [&](auto v) HWY_ATTR { return v * splat(scale); })) / scale);
}

// Huge numbers are clipped before they are squared, since a program may trap an overflow. The sum then tells of them.
template <class T>
RealOf<T> norm(const Block<const T>& a) {
  using R = RealOf<T>;
  constexpr R huge = sizeof(R) == sizeof(float) ? 0x1p40 : 0x1p400;
  const auto clipped = [](auto v) HWY_ATTR { return larger(negative(v), splat(-huge)); };
  const double total = sum_of_squares(a, clipped);
  return total > 1 / (huge * huge) && total < huge * huge ? static_cast<R>(std::sqrt(total)) : scaled_norm(a);
}

template <class R>
Dim argmax(const R* x, Dim count) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<R> tag;
  constexpr Dim step = hn::MaxLanes(tag);
  if (count < 2 * step) {
    Dim place = 0;
    for (Dim i = 1; i < count && !std::isnan(x[place]); ++i) place = x[i] <= x[place] ? place : i;
    return place;
  }
  // The last vectors overlap those before them.
  const auto find = [&](const auto& is_wanted) HWY_ATTR -> Dim {
    for (Dim i = 0;; i = std::min(i + step, count - step)) {
      if (const Dim lane = hn::FindFirstTrue(tag, is_wanted(hn::LoadU(tag, x + i))); lane >= 0) return i + lane;
    }
  };
  auto even = hn::LoadU(tag, x + count - 2 * step), odd = hn::LoadU(tag, x + count - step);
  auto ordered = hn::Not(hn::Or(hn::IsNaN(even), hn::IsNaN(odd)));
  for (Dim i = 0; i + 2 * step < count; i += 2 * step) {
    const auto first = hn::LoadU(tag, x + i), second = hn::LoadU(tag, x + i + step);
    ordered = hn::AndNot(hn::Or(hn::IsNaN(first), hn::IsNaN(second)), ordered);
    even = hn::Max(even, first);
    odd = hn::Max(odd, second);
  }
  if (!hn::AllTrue(tag, ordered)) return find([](auto v) HWY_ATTR { return hn::IsNaN(v); });
  const auto largest = hn::MaxOfLanes(tag, hn::Max(even, odd));
  return find([&](auto v) HWY_ATTR { return v == largest; });
}

// Overwrites x and y with the pairs that `updated` makes of their vectors. As in update_range, the vectors of x between
// the first and the last are aligned.
template <class T>
HWY_INLINE void update_pair(T* first, T* second, Dim count, const auto& updated) {
  using R = RealOf<T>;
  R *x = reals(first), *y = reals(second);
  const Dim length = parts<T> * count, last = length - lanes<R>;
  if (last < 0) {
    const auto some = updated(load_part(x, 0, length), load_part(y, 0, length));
    store_first(some[0], x, length);
    store_first(some[1], y, length);
    return;
  }
  const auto at = [&](Dim i) HWY_ATTR { return updated(load(x + i), load(y + i)); };
  const auto put = [&](Dim i, const std::array<Vector<R>, 2>& pair) HWY_ATTR {
    store(pair[0], x + i);
    store(pair[1], y + i);
  };
  const auto head = at(0), tail = at(last);
#pragma GCC unroll 2
  for (Dim i = lanes<R> - misalignment<T>(x); i < last; i += lanes<R>) put(i, at(i));
  put(0, head);
  put(last, tail);
}

template <class T>
void swap(T* x, Dim x_stride, T* y, Dim y_stride, Dim count) {
  if (x_stride == 1 && y_stride == 1)
    return update_pair(x, y, count, [](auto from_x, auto from_y) HWY_ATTR { return std::array{from_y, from_x}; });
#pragma GCC unroll 4
  for (Dim i = 0; i < count; ++i) std::swap(x[i * x_stride], y[i * y_stride]);
}

template <class T>
void rotate(RealOf<T> c, T s, T* x, T* y, Dim count) {
  const T opposite = T{} - conjugate_if(true, s);
  update_pair(x, y, count, [&](auto from_x, auto from_y) HWY_ATTR {
    return std::array{mul_add(splat(c), from_x, times(from_y, s)), mul_add(splat(c), from_y, times(from_x, opposite))};
  });
}

template <class T>
VectorKernels<T> vector_kernels_for() {
  return {norm<T>, argmax<RealOf<T>>, swap<T>, rotate<T>};
}

VectorKernelSet compiled_vector_kernels() {
  return {vector_kernels_for<float>(), vector_kernels_for<double>(), vector_kernels_for<Complex<float>>(),
          vector_kernels_for<Complex<double>>()};
}

}  // namespace
}  // namespace flag::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flag::cpu {
namespace {

HWY_EXPORT(compiled_vector_kernels);

}  // namespace

constinit VectorKernelSet vector_kernel_set{};

void choose_vector_kernels() { vector_kernel_set = FLAG_CHOSEN_FORM(compiled_vector_kernels)(); }

}  // namespace flag::cpu
#endif
