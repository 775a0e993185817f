// Vectors of real numbers, which hold complex ones as pairs. Like its neighbours, this file has no include guard:
// kernels.cpp includes it once for each instruction set.

#if HWY_TARGET == HWY_SCALAR

// Highway's last resort has one lane, too few for a complex number. The compiler's own vectors work anywhere.
template <class R>
struct VectorOf {
  using Type [[gnu::vector_size(2 * sizeof(R))]] = R;
};
template <class R>
using Vector = typename VectorOf<R>::Type;

template <class R>
HWY_INLINE Vector<R> pairs(R even, R odd) {
  return Vector<R>{even, odd};
}
template <class R>
HWY_INLINE Vector<R> splat(R x) {
  return pairs(x, x);
}
template <class R>
HWY_INLINE Vector<R> load(const R* from) {
  Vector<R> v;
  std::memcpy(&v, from, sizeof v);
  return v;
}
template <class R>
HWY_INLINE void store(Vector<R> v, R* to) {
  std::memcpy(to, &v, sizeof v);
}
template <class V>
HWY_INLINE V mul_add(V a, V b, V c) {
  return a * b + c;
}
template <class V>
HWY_INLINE V swap_pairs(V v) {
  return V{v[1], v[0]};
}
template <class V>
HWY_INLINE std::array<V, 2> evens_and_odds(V first, V second) {
  return {V{first[0], second[0]}, V{first[1], second[1]}};
}
template <class V>
HWY_INLINE V absolute(V v) {
  return V{std::abs(v[0]), std::abs(v[1])};
}
template <class V>
HWY_INLINE V larger(V best, V other) {
  return other > best ? other : best;
}
template <class V>
HWY_INLINE bool any_equal(V a, V b) {
  return a[0] == b[0] || a[1] == b[1];
}

#else

namespace hn = hwy::HWY_NAMESPACE;

template <class R>
using Vector = hn::Vec<hn::ScalableTag<R>>;

template <class R>
HWY_INLINE Vector<R> splat(R x) {
  return hn::Set(hn::ScalableTag<R>(), x);
}
template <class R>
HWY_INLINE Vector<R> pairs(R even, R odd) {
  return hn::OddEven(splat(odd), splat(even));
}
template <class R>
HWY_INLINE Vector<R> load(const R* from) {
  return hn::LoadU(hn::ScalableTag<R>(), from);
}
template <class R>
HWY_INLINE void store(Vector<R> v, R* to) {
  hn::StoreU(v, hn::ScalableTag<R>(), to);
}
template <class V>
HWY_INLINE V mul_add(V a, V b, V c) {
  return hn::MulAdd(a, b, c);
}
template <class V>
HWY_INLINE V swap_pairs(V v) {
  return hn::Reverse2(hn::DFromV<V>(), v);
}
template <class V>
HWY_INLINE std::array<V, 2> evens_and_odds(V first, V second) {
  return {hn::ConcatEven(hn::DFromV<V>(), second, first), hn::ConcatOdd(hn::DFromV<V>(), second, first)};
}
template <class V>
HWY_INLINE V absolute(V v) {
  return hn::Abs(v);
}
// The larger of each pair of lanes. A NaN in `other` is ignored.
template <class V>
HWY_INLINE V larger(V best, V other) {
  return hn::IfThenElse(other > best, other, best);
}
template <class V>
HWY_INLINE bool any_equal(V a, V b) {
  return !hn::AllFalse(hn::DFromV<V>(), a == b);
}

#endif

template <class R>
constexpr Dim lanes = sizeof(Vector<R>) / sizeof(R);

// These two touch lanes [first, last) only, not even to put back what was there. The others read as 0.
#if HWY_TARGET == HWY_SCALAR || HWY_MEM_OPS_MIGHT_FAULT

template <class R>
HWY_INLINE Vector<R> load_part(const R* from, Dim first, Dim last) {
  std::array<R, lanes<R>> part{};
  for (Dim i = std::max<Dim>(first, 0); i < std::min(last, lanes<R>); ++i) part[i] = from[i];
  return load(part.data());
}
template <class R>
HWY_INLINE void store_part(Vector<R> v, R* to, Dim first, Dim last) {
  std::array<R, lanes<R>> part;
  store(v, part.data());
  for (Dim i = std::max<Dim>(first, 0); i < std::min(last, lanes<R>); ++i) to[i] = part[i];
}

#else

template <class R>
HWY_INLINE auto mask_of(Dim first, Dim last) {
  const hn::ScalableTag<R> tag;
  return hn::AndNot(hn::FirstN(tag, std::clamp<Dim>(first, 0, lanes<R>)),
                    hn::FirstN(tag, std::clamp<Dim>(last, 0, lanes<R>)));
}
template <class R>
HWY_INLINE Vector<R> load_part(const R* from, Dim first, Dim last) {
  return hn::MaskedLoad(mask_of<R>(first, last), hn::ScalableTag<R>(), from);
}
template <class R>
HWY_INLINE void store_part(Vector<R> v, R* to, Dim first, Dim last) {
  hn::BlendedStore(v, mask_of<R>(first, last), hn::ScalableTag<R>(), to);
}

#endif

// As load_part, but with a plain load if the caller knows that the vector is `Whole`.
template <bool Whole, class R>
HWY_INLINE Vector<R> load_lanes(const R* from, Dim first, Dim last) {
  return Whole ? load(from) : load_part(from, first, last);
}

// Real numbers in an element.
template <class T>
constexpr Dim parts = is_complex<T> ? 2 : 1;

template <class T>
HWY_INLINE auto* reals(T* elements) {
  using R = RealOf<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const R, R>*>(elements);
}

// i x, or -i x.
template <class R>
HWY_INLINE Vector<R> turned(Vector<R> x, bool backwards) {
  const R sign = backwards ? -1 : 1;
  return swap_pairs(x) * pairs(-sign, sign);
}

// A real factor scales the parts separately, so that a NaN in one does not reach the other.
template <class T>
HWY_INLINE Vector<RealOf<T>> times(Vector<RealOf<T>> x, T factor) {
  const auto product = x * splat(real_part(factor));
  if constexpr (is_complex<T>) {
    if (factor.im != 0) return mul_add(swap_pairs(x), pairs(-factor.im, factor.im), product);
  }
  return product;
}

// A tile is three vectors high. Its sums, one column of A and one element of B then fill the registers.
constexpr Dim tile_vectors = 3;
constexpr Dim tile_cols = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 4;

template <class T>
constexpr Dim vector_rows = lanes<RealOf<T>> / parts<T>;
template <class T>
constexpr Dim tile_rows = tile_vectors * vector_rows<T>;
template <class T>
constexpr Dim micro_panel_step = tile_rows<T> * parts<T>;
