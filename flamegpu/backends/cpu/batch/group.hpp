// Running a list of steps on one group of members.

template <class R>
class GroupRunner {
 public:
  // The group's arena lies `shift` bytes after the one that the steps name.
  HWY_INLINE GroupRunner(Group<R>& group, Dim shift) : group_(group), shift_(shift) {}

  void run(const FLAG_Step& step) {
    if (step.guard) group_.require(load(Cells<R>{moved(step.guard), 0, 0}.ints(0).data()) == splat(R{0}));
    if (!(step.type == FLAG_INT ? run_on_ints(step) : run_on_vectors(step))) run_lane_by_lane(step);
  }

 private:
  HWY_INLINE R* moved(const void* address) const {
    if (address) steps::advance(address, shift_);
    return static_cast<R*>(const_cast<void*>(address));
  }

  HWY_INLINE Cells<R> cells(const FLAG_Strided& a) const { return {moved(a.data), a.row_stride, a.col_stride}; }
  HWY_INLINE Cells<R> int_cells(const FLAG_Strided& a) const {
    constexpr Dim ints = sizeof(R) / sizeof(int);
    return {moved(a.data), a.row_stride / ints, a.col_stride / ints};
  }

  HWY_INLINE Vector<R> value(const FLAG_Scalar& scalar) const {
    return scalar.address ? load(moved(scalar.address)) : splat(static_cast<R>(scalar.re));
  }
  static bool is(const FLAG_Scalar& scalar, R number) { return !scalar.address && static_cast<R>(scalar.re) == number; }
  // For a scalar that keeps an operand from being read if it is 0.
  HWY_INLINE Vector<R> coefficient(const FLAG_Scalar& scalar) {
    if (scalar.address) group_.require(hn::Not(value(scalar) == splat(R{0})));
    return value(scalar);
  }

  static Band band_of(const FLAG_Step& step) {
    const Dim skipped = step.skip_diagonal ? 1 : 0;
    if (step.uplo == FLAG_LOWER_TRIANGULAR) return {.lowest = skipped};
    return step.uplo == FLAG_UPPER_TRIANGULAR ? Band{.highest = -skipped} : Band{};
  }

  // Sets each element of C's part to found(i, j).
  HWY_INLINE bool fill(const FLAG_Step& step, const auto& found) const {
    const Cells<R> c = cells(step.c);
    const Band band = band_of(step);
    for (Dim j = 0; j < step.n; ++j) {
      for (Dim i = band.first_row(j), end = band.end_row(j + 1, step.m); i < end; ++i) c.set(i, j, found(i, j));
    }
    return true;
  }

  // These give false if they have no loop for the step.
  bool map(const FLAG_Step& step) {
    const Cells<R> a = cells(step.a), c = cells(step.c);
    const bool scales = step.option == FLAG_MAP_SCALE || step.option == FLAG_MAP_AXPY;
    if (scales && is(step.alpha, 0)) return false;
    const Vector<R> alpha = scales ? coefficient(step.alpha) : value(step.alpha);
    switch (step.option) {
      case FLAG_MAP_REAL:
      case FLAG_MAP_CONJUGATE: return true;
      case FLAG_MAP_SET: return fill(step, [&](Dim, Dim) HWY_ATTR { return alpha; });
      case FLAG_MAP_COPY: return fill(step, a);
      case FLAG_MAP_SCALE: return fill(step, [&](Dim i, Dim j) HWY_ATTR { return alpha * c(i, j); });
      case FLAG_MAP_DIVIDE: return fill(step, [&](Dim i, Dim j) HWY_ATTR { return c(i, j) / alpha; });
      case FLAG_MAP_AXPY: return fill(step, [&](Dim i, Dim j) HWY_ATTR { return mul_add(alpha, a(i, j), c(i, j)); });
      case FLAG_MAP_MULTIPLY: return fill(step, [&](Dim i, Dim j) HWY_ATTR { return a(i, j) * c(i, j); });
      case FLAG_MAP_QUOTIENT: return fill(step, [&](Dim i, Dim j) HWY_ATTR { return c(i, j) / a(i, j); });
      case FLAG_MAP_ROOT: return fill(step, [&](Dim i, Dim j) HWY_ATTR { return hn::Sqrt(c(i, j)); });
      default: return false;
    }
  }

  bool select(const FLAG_Step& step) {
    const Cells<R> a = cells(step.a), b = cells(step.b), c = cells(step.c), d = cells(step.d);
    const Vector<R> alpha = value(step.alpha), beta = value(step.beta);
    return fill(step, [&](Dim i, Dim j) HWY_ATTR {
      const Vector<R> own = c(i, j), other = d.data ? d(i, j) : alpha, y = b.data ? b(i, j) : beta;
      if (step.option == FLAG_KEEP_LARGER) return hn::IfThenElse(hn::Or(own > other, hn::IsNaN(own)), own, other);
      return hn::IfThenElse(step.option == FLAG_KEEP_IF_ABOVE ? a(i, j) > y : a(i, j) < y, own, other);
    });
  }

  bool product(const FLAG_Step& step) {
    if (is(step.alpha, 0) || step.k == 0) return false;
    const Cells<R> a = cells(step.a), b = cells(step.b), c = cells(step.c);
    const Vector<R> alpha = coefficient(step.alpha), beta = coefficient(step.beta);
    const auto add = [&](Dim n, Cells<R> left, Cells<R> right, bool applies_beta) HWY_ATTR {
      if (step.k == 1 && (!applies_beta || is(step.beta, 1))) {
        return add_outer_cells(group_, step.m, n, alpha, left, right, c, band_of(step));
      }
      multiply_cells<R>(group_, {step.m, n, step.k, alpha, left, right, applies_beta ? beta : splat(R{1}), c,
                                 band_of(step), !applies_beta || !is(step.beta, 0)});
    };
    const bool twice = step.function == FLAG_STEP_RANK_2K;
    add(twice ? step.m : step.n, a, twice ? b.transposed() : b, true);
    if (twice) add(step.m, b, a.transposed(), false);
    return true;
  }

  bool run_on_ints(const FLAG_Step& step) {
    if (step.function != FLAG_STEP_SWAP_ROWS) return false;
    apply_pivot_cells(group_, step, int_cells(step.d), int_cells(step.c));
    return true;
  }

  bool run_on_vectors(const FLAG_Step& step) {
    const Cells<R> a = cells(step.a), c = cells(step.c);
    const Dim m = step.m, n = step.n;
    switch (step.function) {
      case FLAG_STEP_MAP: return map(step);
      case FLAG_STEP_SELECT: return select(step);
      case FLAG_STEP_PRODUCT:
      case FLAG_STEP_RANK_2K: return product(step);
      case FLAG_STEP_SYMMETRIC_PRODUCT:
        if (is(step.alpha, 0)) return false;
        multiply_symmetric_cells<R>(
            {m, n, m, coefficient(step.alpha), a, cells(step.b), coefficient(step.beta), c, {}, !is(step.beta, 0)});
        break;
      case FLAG_STEP_SOLVE:
      case FLAG_STEP_MULTIPLY: return triangular(step);
      case FLAG_STEP_CHOL: cholesky_cells(group_, m, c); break;
      case FLAG_STEP_LU: lu_cells(group_, m, n, c, int_cells(step.d)); break;
      case FLAG_STEP_SWAP_ROWS: apply_pivot_cells(group_, step, int_cells(step.d), c); break;
      case FLAG_STEP_SEARCH: return search(step);
      case FLAG_STEP_NORM: c.set(0, 0, hn::Sqrt(sum_of_cell_squares(group_, m, n, a))); break;
      case FLAG_STEP_COLUMN_NORMS:
        for (Dim j = 0; j < n; ++j) c.set(j, 0, hn::Sqrt(sum_of_cell_squares(group_, m, 1, a.from(0, j))));
        break;
      case FLAG_STEP_HOUSEHOLDER: householder_cells(group_, m, a, c, cells(step.d)); break;
      case FLAG_STEP_REFLECT: reflect_cells(group_, m, n, value(step.alpha), a, cells(step.d), c); break;
      case FLAG_STEP_FIND_ZERO:
        for (Dim i = 0; i < m; ++i)
          group_.require(step.option != 0 ? a(i) > splat(R{0}) : hn::Not(a(i) == splat(R{0})));
        break;
      case FLAG_STEP_REQUIRE: group_.require(a() > value(step.alpha)); break;
      default: return false;
    }
    return true;
  }

  bool triangular(const FLAG_Step& step) {
    if (is(step.alpha, 0)) return false;
    const Cells<R> a = cells(step.a), c = cells(step.c);
    const Vector<R> alpha = coefficient(step.alpha);
    for (Dim j = 0; j < step.n && !is(step.alpha, 1); ++j) {
      for (Dim i = 0; i < step.m; ++i) c.set(i, j, alpha * c(i, j));
    }
    step.function == FLAG_STEP_SOLVE ? solve_cells(group_, step.m, step.n, a, step.skip_diagonal, c)
                                     : multiply_triangle_cells(step.m, step.n, a, step.skip_diagonal, c);
    return true;
  }

  bool search(const FLAG_Step& step) {
    if (step.m == 0) return false;
    const auto rank = [&](Vector<R> x) HWY_ATTR {
      group_.require(hn::Not(hn::IsNaN(x)));
      return step.option == FLAG_SEARCH_AMAX ? hn::Abs(x) : x;
    };
    int_cells(step.d).set_ints(0, place_of_largest(step.m, cells(step.a), rank));
    return true;
  }

  // One lane of the arena is a set of strided matrices, so the plain loops can work on it.
  HWY_NOINLINE void run_lane_by_lane(const FLAG_Step& given) {
    for (Dim lane = 0; lane < lanes<R>; ++lane) {
      if ((group_.unusual >> lane & 1U) != 0) continue;
      FLAG_Step step = given;
      steps::for_addresses(step, [shift = shift_ + lane * Dim{sizeof(R)}](auto*& address) {
        if (address) steps::advance(address, shift);
      });
      int info = 0;
      run_plainly(step, &info);
      if (info != 0) group_.unusual |= 1U << lane;
    }
  }

  Group<R>& group_;
  Dim shift_;
};

template <class R>
unsigned run_group(const Interleaving& plan, std::byte* arena, Dim first, Dim count, Dim ahead) {
  Group<R> group{plan.lines.data(), plan.lines.data() + plan.lines.size(), ahead};
  R* cells = reinterpret_cast<R*>(arena);
  for (const Footprint& footprint : plan.footprints)
    load_members(group, footprint, members_of<R>(footprint, first, count), cells);
  const unsigned members = (1U << count) - 1;
  GroupRunner<R> runner(group, arena - plan.arena);
  for (const FLAG_Step& step : plan.steps) {
    runner.run(step);
    if ((members & ~group.unusual) == 0) return members;
  }
  for (const Footprint& footprint : plan.footprints) {
    if (footprint.written)
      store_members(group, footprint, members_of<R>(footprint, first, count), members & ~group.unusual, cells);
  }
  return members & group.unusual;
}
