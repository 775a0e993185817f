// The factorization P X Pᵀ = L T Lᵀ of a skew-symmetric matrix, where T is tridiagonal and L is unit lower with the
// first column of the identity. Only the part of X below its diagonal counts. It is overwritten with the other columns
// of L, each one place to the left. The vector t gets the n − 1 elements below T's diagonal, and p the interchanges of
// the rows after the first.
//
// No loop waits for the device.
//   flag check examples/ltlt.cpp
//   flag compare ltlt examples/ltlt.cpp
#include <flamegpu/flag.hpp>

using namespace flag;

namespace {

View without_first(const auto& cut) { return partition(cut, 1)[1]; }
View without_last(const auto& cut) { return partition(cut, 1, backward)[0]; }

// The lower triangle that lies below X's diagonal.
View strictly_lower(const View& X) { return lower(without_last(columns(without_first(rows(X))))); }

// L T, for the skew-symmetric tridiagonal T that has t below its diagonal.
Matrix times_tridiagonal(const View& L, const View& t) {
  Matrix W = copy_of(L);
  const Matrix later = copy_of(without_first(columns(L))), earlier = copy_of(without_last(columns(L)));
  apply_diagonal(right, t, later);
  apply_diagonal(right, t, earlier);
  set(0, W);
  axpy(1, later, without_last(columns(W)));
  axpy(-1, earlier, without_first(columns(W)));
  return W;
}

// Swaps the largest element of x21 to its top, in all of [L20, x21, X22]. Then τ := that element, and x21 := x21 / τ.
void gauss_transform(const View& L20, const View& x21, const View& X22, const View& tau, const View& pi) {
  amax(x21, pi);
  apply_pivots(pi, side_by_side(L20, x21));
  apply_symmetric_pivots(pi, X22, Symmetry::skew);
  const auto [chi21, x31] = split_first(x21);
  copy(chi21, tau);
  absolute_value(chi21);
  const Matrix divisor = copy_of(tau);
  select_elements(chi21, 0, 1, divisor);  // a column of zeros needs no elimination
  inv_scal(divisor, x31);
  set(1, chi21);
}

// x21 := x21 − L20 T00 l10, which applies all the earlier transforms to a column. T00 leaves out the first τ, since
// L's first column has zeros in these rows.
void catch_up(const View& l10t, const View& L20, const View& t0, const View& x21) {
  if (!t0.empty()) gemv(1, L20, times_tridiagonal(l10t, without_first(rows(t0))), 1, x21);
}

// clang-format off
// Parlett and Reid's right-looking loop, in 2n³/3 flops.
void parlett_reid(View X, View t, View p) {
  for (auto [x, ts, ps] : sweep(diagonal(X), shorter(rows(t)), shorter(rows(p)), forward, exposing(1, 1))) {
    auto [X00,  x01,   x02,   X03,
          x10t, chi11, chi12, x13t,
          x20t, chi21, chi22, x23t,
          X30,  x31,   x32,   X33] = x;
    auto [t0, tau1, tau2, t3] = ts;
    auto [p0, pi1, pi2, p3] = ps;
    gauss_transform(stacked(x20t, X30), stacked(chi21, x31), merged(chi22, x23t, x32, X33), tau1, pi1);
    skr2(1, x31, x32, X33);  // X33 := X33 + l32 x32ᵀ − x32 l32ᵀ
  }
}

// Aasen's left-looking loop, in n³/3 flops. It does a column for each element of t, so it can also factor a panel.
void aasen(View X, View t, View p) {
  for (auto [x, ts, ps] : sweep(diagonal(X), shorter(rows(t)), shorter(rows(p)), forward, 1)) {
    auto [X00,  x01,   X02,
          x10t, chi11, x12t,
          X20,  x21,   X22] = x;
    auto [t0, tau1, t2] = ts;
    auto [p0, pi1, p2] = ps;
    catch_up(x10t, X20, t0, x21);
    gauss_transform(X20, x21, X22, tau1, pi1);
  }
}

// The right-looking loop, two columns at a time. Their two updates cancel down to one, which leaves n³/3 flops.
void two_step(View X, View t, View p) {
  for (auto [x, ts, ps] : sweep(diagonal(X), shorter(rows(t)), shorter(rows(p)), forward,
                                exposing(1, 1, 1).advancing(2))) {
    auto [X00,  x01,   x02,   x03,   X04,
          x10t, chi11, chi12, chi13, x14t,
          x20t, chi21, chi22, chi23, x24t,
          x30t, chi31, chi32, chi33, x34t,
          X40,  x41,   x42,   x43,   X44] = x;
    auto [t0, tau1, tau2, tau3, t4] = ts;
    auto [p0, pi1, pi2, pi3, p4] = ps;
    const View after_two = merged(chi33, x34t, x43, X44);
    const View after_one = merged(chi22, side_by_side(chi23, x24t), stacked(chi32, x42), after_two);
    gauss_transform(stacked(x20t, x30t, X40), stacked(chi21, chi31, x41), after_one, tau1, pi1);
    if (tau2.empty()) break;
    gauss_transform(merged(x30t, chi31, X40, x41), stacked(chi32, x42), after_two, tau2, pi2);
    skr2(1, x42, x43, X44);      // X44 := X44 + l43 x43ᵀ − x43 l43ᵀ
    const Matrix w = copy_of(x41);
    gemm(-1, x42, chi31, 1, w);  // w := l42 − λ32 l43
    axpy(tau2, w, x43);          // x43 := x43 + τ2 w
  }
}

// Aasen's loop factors each panel, and one product brings the rest up to date.
void blocked(View X, View t, View p, Plan plan) {
  for (auto [x, ts, ps] : sweep(diagonal(X), shorter(rows(t)), shorter(rows(p)), forward, exposing(plan.block(), 1))) {
    auto [X00,  X01,  x02,   X03,
          X10,  X11,  x12,   X13,
          x20t, x21t, chi22, x23t,
          X30,  X31,  x32,   X33] = x;
    auto [t0, t1, tau2, t3] = ts;
    auto [p0, p1, pi2, p3] = ps;
    aasen(merged(X11, side_by_side(x12, X13), stacked(x21t, X31), merged(chi22, x23t, x32, X33)), t1, p1);
    apply_pivots(p1, without_first(rows(stacked(X10, x20t, X30))));
    if (X33.empty()) break;
    catch_up(x21t, X31, t1, x32);
    // x32 is τ2 times the next column of L, so it can stand for that column with a τ2 of 1.
    set(1, tau2);
    const View L = side_by_side(X31, x32);
    const Matrix W = times_tridiagonal(L, without_first(rows(stacked(t1, tau2))));
    gemmt(-1, without_first(rows(W)), transpose(without_last(rows(L))), 1, strictly_lower(X33));  // X33 −= L T Lᵀ
  }
}
// clang-format on

// An upper triangle is the lower one of Xᵀ, whose T is the transpose of X's.
void reduce(Call& call) {
  if (View& X = call.operands[0]; X.is(View::upper)) X = transpose(X);
}

// ‖P X Pᵀ − L T Lᵀ‖ / (n ‖X‖ ε)
double residual(const Call& before, const Call& after) {
  const auto [factors, t, p, none] = reduced(after).operands;
  const Matrix half = copy_of(reduced(before).operands[0]), X = copy_of(half), L = copy_of(half);
  axpy(-1, transpose(half), X);
  apply_pivots(p, without_first(rows(X)));
  apply_pivots(p, without_first(rows(transpose(X))));
  set(0, L);
  set_diagonal(1, L);
  copy(strictly_lower(factors), lower(partition(diagonal(L), 1)[3]));
  const double norm = norm1(X);
  gemm(-1, times_tridiagonal(L, t), transpose(L), 1, X);
  return scaled_norm(X, norm) / static_cast<double>(std::max<Dim>(X.length(), 1));
}

Parameter::Shape one_fewer(const Call& call) { return {extent(call, 'n') - 1, 1}; }

Operation define_ltlt() {
  return {.name = "ltlt",
          .summary = "skew-symmetric factorization, P X Pᵀ = L T Lᵀ",
          .parameters = {{'X', Access::update, 'n', 'n', Structure::symmetric},
                         {.name = 't', .access = Access::write, .rows = 'k', .cols = '1', .shape = one_fewer},
                         {.name = 'p',
                          .access = Access::write,
                          .rows = 'k',
                          .cols = '1',
                          .elements = Elements::pivots,
                          .shape = one_fewer}},
          .reduce = reduce,
          .variants = {{"blocked", blocked},
                       {"unb_parlett_reid", parlett_reid},
                       {"unb_aasen", aasen},
                       {"unb_two_step", two_step}},
          .flops = [](const Call& call) { return multiply_adds(call, std::pow(extent(call, 'n'), 3) / 6); },
          .residual = residual,
          .kind = Operation::Kind::factorization,
          .default_plan = [](const Call&) { return Plan("blocked:64"); }};
}

}  // namespace

FLAG_OPERATION(define_ltlt);
