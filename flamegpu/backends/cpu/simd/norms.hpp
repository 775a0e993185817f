// The size of a contiguous run of real numbers.

// Gives combine(… combine(0, x[0]) …, x[length - 1]) for each lane of four vectors, which take the numbers in turn.
template <class R>
HWY_INLINE std::array<Vector<R>, 4> fold(const R* x, Dim length, const auto& combine) {
  std::array<Vector<R>, 4> folded{splat(R{0}), splat(R{0}), splat(R{0}), splat(R{0})};
  Dim i = 0;
  for (; i + 4 * lanes<R> <= length; i += 4 * lanes<R>) {
    FLAG_UNROLL
    for (Dim v = 0; v < 4; ++v) folded[v] = combine(folded[v], load(x + i + v * lanes<R>));
  }
  FLAG_UNROLL
  for (Dim v = 0; v < 4; ++v, i += lanes<R>) {
    if (i < length) folded[v] = combine(folded[v], load_part(x + i, 0, length - i));
  }
  return folded;
}

// A NaN is ignored.
template <class R>
HWY_INLINE R largest_absolute(const R* x, Dim length) {
  const auto best = fold(x, length, [](auto most, auto v) HWY_ATTR { return larger(most, absolute(v)); });
  return largest_lane(larger(larger(best[0], best[1]), larger(best[2], best[3])));
}

// Of the vectors of x, as `changed` leaves them. Terms are added in runs, since one long sum in float would drift.
template <class R, class Change = std::identity>
HWY_INLINE R sum_of_squares(const R* x, Dim length, const Change& changed = {}) {
  constexpr Dim run = 4096 * lanes<R>;
  const auto add = [&](auto sum, auto v) HWY_ATTR {
    if constexpr (!std::same_as<Change, std::identity>) v = changed(v);
    return mul_add(v, v, sum);
  };
  R total = 0;
  for (Dim i = 0; i < length; i += run) {
    const auto sums = fold(x + i, std::min(run, length - i), add);
    total += lane_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
  return total;
}
