// An Inf or NaN reaches the elements that it reaches in Reference LAPACK, and no others.
#include "numerics/both_apis.hpp"

using namespace test;

namespace {

// A vendor's TRMM and TRSM spread them as they like.
Trials on_own_kernels() {
  std::vector<flag::Device> own = devices();
  std::erase_if(own, [](const flag::Device& device) {
    const std::string name = device.backend_name();
    return name == "blas" || name == "cublas";
  });
  if (own.empty()) skip("no back end with our own kernels is under test");
  return Trials().on(own).of({flag::Type::float64, flag::Type::complex64});
}

Number either_poison(Trial& t) { return t.either("infinite") ? HUGE_VAL : NaN; }

void require_reach(const Dense& result, const std::function<bool(Dim, Dim)>& reached, flag::Site site = {}) {
  for (Dim j = 0; j < result.n(); ++j) {
    for (Dim i = 0; i < result.m(); ++i) {
      if (std::isfinite(std::abs(result(i, j))) != reached(i, j)) continue;
      require(false,
              (reached(i, j) ? "it misses (" : "it reaches (") + std::to_string(i) + ", " + std::to_string(j) + ")",
              site);
    }
  }
}

}  // namespace

// The larger order is beyond a GPU's leaf.
Test(not_finite, in_trmm_and_trsm) {
  on_own_kernels().rounds(4).run([](Trial& t) {
    const bool solve = t.both("solve"), left = t.both("left"), in_triangle = t.either("in_triangle");
    Part part = each_triangle(t);
    part.diagonal = t.either("diagonal");
    const Dim n = t.any<Dim>("n", {23, 140, 140}), p = t.between("p", 1, n - 1), q = t.between("q", 0, p - 1);
    // Row i is counted as if the triangle were a lower one on the left.
    const auto place = [&](Dim i) { return part.below ? i : n - 1 - i; };
    Dense a = t.well_conditioned(n), b = t.matrix(n, 3);
    (in_triangle ? a(place(p), place(q)) : b(place(p), 1)) = either_poison(t);
    const FLAG_Trans trans = t.any("trans", transpositions);
    const Operand A(t, Operand::input, left ? a : transpose(a),
                    {trans, left ? part : Part{part.above, part.diagonal, part.below}});
    const flag::Matrix B = to_device(t, left ? b : transpose(b));
    (solve ? flag::trsm : flag::trmm)(left ? flag::left : flag::right, 2, A, B, {}, {});
    const Dense result = left ? to_host(B) : transpose(to_host(B));
    require_reach(result, [&](Dim i, Dim j) {
      return in_triangle ? place(i) == p || (solve && place(i) > p) : j == 1 && place(i) >= p;
    });
    if (!solve && !in_triangle) {
      b(place(p), 1) = 0;
      const Dim first = part.below ? 0 : n - p;
      t.require_close(result.block(first, 0, p, 3), (2 * (triangular(part, a) * b)).block(first, 0, p, 3),
                      4 * norm_inf(a));
    }
  });
}

Test(not_finite, in_the_inverse_and_ttmm) {
  on_own_kernels().rounds(8).run([](Trial& t) {
    const bool invert = t.both("invert"), lower = t.both("lower");
    const Dim n = t.any<Dim>("n", {2, 13, 70}), p = t.between("p", 1, n - 1), q = t.between("q", 0, p - 1);
    Dense a = triangular(lower_part, t.well_conditioned(n));
    a(p, q) = either_poison(t);
    const flag::Matrix A = to_device(t, lower ? a : transpose(a));
    const flag::View triangle = lower ? flag::lower(A) : flag::upper(A);
    invert ? require(flag::trinv(triangle) == 0) : flag::ttmm(triangle);
    require_reach(lower ? to_host(A) : transpose(to_host(A)),
                  [&](Dim i, Dim j) { return invert ? i >= p && j <= q : i >= j && i <= p && (i == q || j == q); });
  });
}

// Only the reflectors from that column on are NaN, and they leave the rows above them alone.
Test(not_finite, in_qr) {
  on_own_kernels().rounds(2).run([](Trial& t) {
    const std::string plan = t.each("plan", plans_of("qr", 5));
    const Dim m = 24, q = t.between("q", 0, 21);
    Dense a = t.matrix(m, t.any<Dim>("n", {22, 27}));
    a(t.between("p", 0, m - 1), q) = NaN;
    const flag::Matrix A = to_device(t, a);
    flag::qr(A, flag::triangles_for(A), plan);
    const Dense result = to_host(A);
    if (q > 0) require_reach(result, [&](Dim i, Dim j) { return j == q || (j > q && i >= q); });
  });
}

Test(not_finite, beside_reflectors_that_are_identities) {
  on_own_kernels().run([](Trial& t) {
    const std::string plan = t.each("plan", plans_of("qr", 5));
    Dense a = with_real_diagonal(triangular(upper_part, t.matrix(19, 22)));
    a(2, 7) = a(4, 4) = a(18, 20) = HUGE_VAL;
    a(0, 17) = NaN;
    const flag::Matrix A = to_device(t, a);
    flag::qr(A, flag::triangles_for(A), plan);
    require_reach(to_host(A), [&](Dim i, Dim j) { return !std::isfinite(a(i, j).real()); });
    if (!flag::is_complex(t.type)) require_equal(to_host(A), a);
  });
}
