// y := y + A x, by columns or by rows, whichever are contiguous.

// One vector of y, from real number i on.
template <class T, Dim Cols, bool Whole>
HWY_INLINE void add_columns_at(const T* a, Dim ld, const std::array<T, Cols>& x, RealOf<T>* y, Dim i, Dim count) {
  using R = RealOf<T>;
  Vector<R> sum = load_lanes<Whole>(y + i, 0, count);
  Vector<R> by_imaginary = splat(R{0});
  FLAG_UNROLL
  for (Dim j = 0; j < Cols; ++j) {
    const Vector<R> column = load_lanes<Whole>(reals(a + j * ld) + i, 0, count);
    sum = mul_add(column, splat(real_part(x[j])), sum);
    if constexpr (is_complex<T>) by_imaginary = mul_add(column, splat(x[j].im), by_imaginary);
  }
  if constexpr (is_complex<T>) sum = sum + turned<R>(by_imaginary, false);
  Whole ? store(sum, y + i) : store_part(sum, y + i, 0, count);
}

template <class T, Dim Cols>
HWY_INLINE void add_columns(const T* a, Dim ld, Dim rows, const T* x, T* y) {
  std::array<T, Cols> factors;
  std::copy_n(x, Cols, factors.begin());
  const Dim length = parts<T> * rows;
  Dim i = 0;
  for (; i + lanes<RealOf<T>> <= length; i += lanes<RealOf<T>>) {
    add_columns_at<T, Cols, true>(a, ld, factors, reals(y), i, length - i);
  }
  if (i < length) add_columns_at<T, Cols, false>(a, ld, factors, reals(y), i, length - i);
}

// For each row: its products with x lane by lane, and for complex types also with x's parts swapped.
template <class T, Dim Rows>
using Dots = std::array<std::array<Vector<RealOf<T>>, parts<T>>, Rows>;

template <class T, Dim Rows, bool Whole>
HWY_INLINE void add_dots_at(Dots<T, Rows>& dots, const T* a, Dim ld, const T* x, Dim j, Dim count) {
  const auto factors = load_lanes<Whole>(reals(x) + j, 0, count);
  FLAG_UNROLL
  for (Dim i = 0; i < Rows; ++i) {
    const auto row = load_lanes<Whole>(reals(a + i * ld) + j, 0, count);
    dots[i][0] = mul_add(row, factors, dots[i][0]);
    if constexpr (is_complex<T>) dots[i][1] = mul_add(row, swap_pairs(factors), dots[i][1]);
  }
}

template <class R>
HWY_INLINE R sum_of_lanes(Vector<R> v) {
  for (Dim left = lanes<R>; left > 1; left /= 2) {
    const auto halves = evens_and_odds(v, v);
    v = halves[0] + halves[1];
  }
  std::array<R, lanes<R>> totals;
  store(v, totals.data());
  return totals[0];
}

template <class T, Dim Rows, bool Conjugated>
HWY_INLINE void add_short_dots(const T* a, Dim ld, Dim cols, const T* x, T* y) {
  using R = RealOf<T>;
  Dots<T, Rows> dots{};
  const Dim length = parts<T> * cols;
  Dim j = 0;
  for (; j + lanes<R> <= length; j += lanes<R>) add_dots_at<T, Rows, true>(dots, a, ld, x, j, length - j);
  if (j < length) add_dots_at<T, Rows, false>(dots, a, ld, x, j, length - j);
  FLAG_UNROLL
  for (Dim i = 0; i < Rows; ++i) {
    if constexpr (is_complex<T>) {
      constexpr R sign = Conjugated ? -1 : 1;
      y[i] =
          y[i] + T{sum_of_lanes<R>(dots[i][0] * pairs<R>(1, -sign)), sum_of_lanes<R>(dots[i][1] * pairs<R>(1, sign))};
    } else {
      y[i] += sum_of_lanes<R>(dots[i][0]);
    }
  }
}

// Terms are added in runs, since one long sum in float would drift.
template <class T, Dim Rows, bool Conjugated = false>
HWY_INLINE void add_dots(const T* a, Dim ld, Dim cols, const T* x, T* y) {
  constexpr Dim run = 2048 * lanes<RealOf<T>>;
  for (Dim j = 0; j < cols; j += run) add_short_dots<T, Rows, Conjugated>(a + j, ld, std::min(run, cols - j), x + j, y);
}

template <class T>
void multiply_vector(const Block<const T> a, const T* x, T* y) {
  constexpr Dim together = 4;
  if (a.row_stride == 1 && (a.rows > 1 || a.col_stride != 1)) {
    Dim j = 0;
    for (; j + together <= a.cols; j += together) add_columns<T, together>(&a(0, j), a.col_stride, a.rows, x + j, y);
    for (; j < a.cols; ++j) add_columns<T, 1>(&a(0, j), a.col_stride, a.rows, x + j, y);
  } else {
    Dim i = 0;
    for (; i + together <= a.rows; i += together) add_dots<T, together>(&a(i, 0), a.row_stride, a.cols, x, y + i);
    for (; i < a.rows; ++i) add_dots<T, 1>(&a(i, 0), a.row_stride, a.cols, x, y + i);
  }
}
