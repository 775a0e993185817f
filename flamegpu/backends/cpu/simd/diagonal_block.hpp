// Substitution and multiplication with a small triangle, for each row of a micro-panel.

template <class T>
HWY_NOINLINE void divide_in_place(T* x, Dim count, T pivot) {
  for (Dim i = 0; i < count; ++i) x[i] = quotient(x[i], pivot);
}

template <class T, bool Solve>
void apply_diagonal(T* x, Dim rows, Dim step, const DiagonalBlock<T>& u) {
  using R = RealOf<T>;
  const Dim order = u.order;
  const bool conjugated = u.conjugated;
  const bool divides = Solve && u.divides;
  for (Dim i = 0; i < rows; i += vector_rows<T>) {
    std::array<Vector<R>, tile_cols> earlier{};  // negated in a solve
    FLAG_UNROLL
    for (Dim j = 0; j < tile_cols; ++j) {
      if (j == order) break;
      T* column = x + i + j * step;
      const T diagonal = conjugate_if(conjugated, u.columns[j][j]);
      earlier[j] = load(reals(column));
      Vector<R> sum = Solve ? earlier[j] : times(earlier[j], diagonal);
      Vector<R> by_imaginary = splat(R{0});
      FLAG_UNROLL
      for (Dim p = 0; p < j; ++p) {
        const R sign = Solve ? -1 : 1;
        sum = mul_add(splat(sign) * earlier[p], splat(real_part(u.columns[j][p])), sum);
        if constexpr (is_complex<T>) by_imaginary = mul_add(earlier[p], splat(u.columns[j][p].im), by_imaginary);
      }
      if constexpr (is_complex<T>) sum = sum + turned<R>(by_imaginary, conjugated != Solve);
      store(Solve&& !divides ? sum = times(sum, diagonal) : sum, reals(column));
      if constexpr (Solve) {
        if (divides) [[unlikely]] {
          divide_in_place(column, std::min(vector_rows<T>, rows - i), diagonal);
          sum = load(reals(column));
        }
        earlier[j] = sum;
        if constexpr (is_complex<T>) store(turned<R>(sum, conjugated), reals(column + tile_rows<T>));
      }
    }
  }
}
