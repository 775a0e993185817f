// What the panels of LU and QR do to one column.

template <class T>
void adjoint_times_vector(const Block<const T> a, const T* x, T* y) {
  constexpr Dim together = 4;
  std::fill_n(y, a.cols, T{});
  Dim j = 0;
  for (; j + together <= a.cols; j += together) add_dots<T, together, true>(&a(0, j), a.col_stride, a.rows, x, y + j);
  for (; j < a.cols; ++j) add_dots<T, 1, true>(&a(0, j), a.col_stride, a.rows, x, y + j);
}

template <class T>
void scale(T* x, Dim count, T factor) {
  using R = RealOf<T>;
  const Dim length = parts<T> * count;
  Dim i = 0;
  for (; i + lanes<R> <= length; i += lanes<R>) store(times(load(reals(x) + i), factor), reals(x) + i);
  if (i < length) store_part(times(load_part(reals(x) + i, 0, length - i), factor), reals(x) + i, 0, length - i);
}

// Both lanes of a complex number get its magnitude.
template <class T>
HWY_INLINE Vector<RealOf<T>> magnitudes(Vector<RealOf<T>> x) {
  x = absolute(x);
  return is_complex<T> ? x + swap_pairs(x) : x;
}

// The largest |re| + |im|. A NaN is ignored.
template <class T>
RealOf<T> largest_magnitude(const T* x, Dim count) {
  using R = RealOf<T>;
  constexpr Dim step = vector_rows<T>;
  const auto at = [&](Dim i) HWY_ATTR { return magnitudes<T>(load(reals(x + i))); };
  Vector<R> best = splat(R{0});
  Vector<R> second = best;
  Dim i = 0;
  for (; i + 2 * step <= count; i += 2 * step) {
    best = larger(best, at(i));
    second = larger(second, at(i + step));
  }
  for (; i < count; i += step) best = larger(best, magnitudes<T>(load_part(reals(x + i), 0, parts<T> * (count - i))));

  std::array<R, lanes<R>> each;
  store(larger(best, second), each.data());
  return *std::max_element(each.begin(), each.end());
}

// One pass finds the largest magnitude, and another its first place.
template <class T>
Dim find_pivot(const T* x, Dim count) {
  constexpr Dim step = vector_rows<T>;
  if (count == 1 || std::isnan(magnitude(x[0]))) return 0;
  const RealOf<T> largest = largest_magnitude(x, count);
  Dim i = 0;
  while (i + step <= count && !any_equal(magnitudes<T>(load(reals(x + i))), splat(largest))) i += step;
  while (magnitude(x[i]) != largest) ++i;
  return i;
}
