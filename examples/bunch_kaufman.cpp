// Bunch and Kaufman's factorization of a symmetric matrix that may be indefinite: P A Pᵀ = L D Lᵀ, where L is unit
// lower and D has diagonal blocks of order 1 or 2. L and D's diagonal overwrite A's lower triangle, e gets the elements
// below D's diagonal, and p the interchanges.
//
// The order of each pivot is known only after a look at the matrix that remains, so a function chooses each step of the
// sweeps. On a GPU the host waits for that choice.
//   flag check examples/bunch_kaufman.cpp
//   flag compare bunch_kaufman examples/bunch_kaufman.cpp
#include <flamegpu/flag.hpp>

using namespace flag;

namespace {

View first_rows(const View& A, Dim count) { return partition(rows(A), count)[0]; }
View first_columns(const View& A, Dim count) { return partition(columns(A), count)[0]; }

// In a panel the updates are put off, so that the matrix that remains is A − L Wᵀ.
struct Remainder {
  View A, L, W;

  void interchange(const View& p) const {
    apply_symmetric_pivots(p, A, Symmetry::symmetric);
    apply_pivots(p, L);
    apply_pivots(p, W);
  }

  // The absolute values of its first column.
  Matrix magnitudes() const {
    Matrix a = copy_of(general(first_columns(A, 1)));
    gemm(-1, L, transpose(first_rows(W, 1)), 1, a);
    absolute_value(a);
    return a;
  }
};

// Returns the order of the next pivot, and sets the interchanges that bring it to the top.
Dim choose_pivot(const Remainder& rest, const View& p) {
  const double threshold = (1 + std::sqrt(17)) / 8;  // gives the least growth of the elements
  set(0, first_rows(p, 2));
  const Matrix a = rest.magnitudes();
  const auto [alpha11, a21] = split_first(a);
  const double own = max_abs(alpha11), largest = max_abs(a21);
  if (!(own < threshold * largest)) return 1;

  // The rival is the column in whose row the largest element lies.
  const auto [pi1, pi2] = split_first(first_rows(p, 2));
  argmax(a, pi1);
  rest.interchange(pi1);
  const Matrix b = rest.magnitudes();
  rest.interchange(pi1);
  const auto [beta11, b21] = split_first(b);
  const double rival = max_abs(beta11), rivals_largest = max_abs(b21);

  const bool own_will_do = own * (rivals_largest / largest) >= threshold * largest;
  if (!own_will_do && rival >= threshold * rivals_largest) return 1;
  set(0, pi1);
  if (own_will_do) return 1;
  argmax(a21, pi2);
  return 2;
}

// A21 := A21 D11⁻¹. The element below the diagonal of D11 moves to e1, since L has a zero there.
void divide(const View& D11, const View& A21, const View& e1) {
  const Matrix D = copy_of(D11), q = pivots_for(D);
  set(0, e1);
  if (max_abs(D) == 0) {  // then A21 is zero too
    fail_at(D11);
    return;
  }
  symmetrize(lower(D));
  lu(D, q);
  lu_solve(right, D, q, A21);
  const View delta21 = partition(diagonal(D11), 1)[2];
  swap_elements(delta21, first_rows(e1, delta21.length()));
}

// clang-format off
void unb_var1(View A, View e, View p) {
  const auto order_of_pivot = [](View ABR, View /*eB*/, View pB) {
    const View nothing = first_columns(general(ABR), 0);
    return choose_pivot({ABR, nothing, nothing}, pB);
  };
  for (auto [a, es, ps] : sweep(diagonal(A), rows(e), rows(p), forward, order_of_pivot)) {
    auto [A00, A01, A02,
          A10, A11, A12,
          A20, A21, A22] = a;
    auto [e0, e1, e2] = es;
    auto [p0, p1, p2] = ps;
    apply_pivots(p1, stacked(A10, A20));
    apply_symmetric_pivots(p1, merged(A11, A12, A21, A22), Symmetry::symmetric);
    const Matrix W = copy_of(A21);         // W := A21, which is L21 D11
    divide(A11, A21, e1);                  // A21 := A21 D11⁻¹
    gemmt(-1, A21, transpose(W), 1, A22);  // A22 := A22 − A21 Wᵀ
  }
}

// Factors columns for as long as W has room for a pivot of order 2, and returns how many. W gets L D.
Dim factor_panel(View A, View e, View p, View W) {
  Dim done = 0;
  const auto order_of_pivot = [&](View ABR, View /*eB*/, View pB, View /*WBR*/) {
    return choose_pivot({ABR, partition(diagonal(A), done)[2], partition(diagonal(W), done)[2]}, pB);
  };
  for (auto [a, es, ps, w] : sweep(diagonal(A), rows(e), rows(p), shorter(diagonal(W)), forward, order_of_pivot)) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [W00, W01, W02, W10, W11, W12, W20, W21, W22] = w;
    auto [e0, e1, e2] = es;
    auto [p0, p1, p2] = ps;
    Remainder{merged(A11, A12, A21, A22), stacked(A10, A20), stacked(W10, W20)}.interchange(p1);
    gemmt(-1, A10, transpose(W10), 1, A11);  // the columns catch up
    gemm(-1, A20, transpose(W10), 1, A21);
    copy(A21, W21);
    divide(A11, A21, e1);                    // A21 := A21 D11⁻¹
    done += A11.width();
    if (W22.width() < 2) break;
  }
  return done;
}

void var1(View A, View e, View p, Plan plan) {
  const Matrix W(A.type(), A.length(), std::min(plan.block(), A.length()) + 1, A.device());
  for (auto [a, es, ps, ws] : sweep(diagonal(A), rows(e), rows(p), rows(W), forward, factor_panel)) {
    auto [A00, A01, A02,
          A10, A11, A12,
          A20, A21, A22] = a;
    auto [p0, p1, p2] = ps;
    auto [W0, W1, W2] = ws;
    apply_pivots(p1, stacked(A10, A20));
    gemmt(-1, A21, transpose(first_columns(W2, A21.width())), 1, A22);  // A22 := A22 − A21 W21ᵀ
  }
}
// clang-format on

// The upper triangle of a symmetric matrix is the lower one of its transpose.
void reduce(Call& call) {
  if (View& A = call.operands[0]; A.is(View::upper)) A = transpose(A);
}

// ‖P A Pᵀ − L D Lᵀ‖ / (n ‖A‖ ε)
double residual(const Call& before, const Call& after) {
  const auto [factors, e, p, none] = reduced(after).operands;
  const Matrix A = copy_of(reduced(before).operands[0]), D = copy_of(factors);
  apply_symmetric_pivots(p, lower(A), Symmetry::symmetric);
  symmetrize(lower(A));
  set(0, D);
  copy(diagonal_of(factors), diagonal_of(D));
  const View next_diagonal = diagonal_of(partition(rows(D), 1)[1]);
  copy(first_rows(e, next_diagonal.length()), next_diagonal);
  symmetrize(lower(D));
  trmm(left, 1, unit(factors), D);
  trmm(right, 1, transpose(unit(factors)), D);
  axpy(-1, A, D);
  return scaled_norm(D, norm1(A)) / static_cast<double>(std::max<Dim>(A.length(), 1));
}

// SYCONVF interchanges the rows of L, as the loops above do. Its pivots are negative in a block of order 2.
Dim with_lapack(const Call& call, Lapack& lapack) {
  const auto& [A, e, p, none] = call.operands;
  const Dim info = lapack("sytrf", 'L', A.length(), A, Lapack::ld(A), p, Lapack::work, Lapack::info);
  lapack("syconvf", 'L', 'C', A.length(), A, Lapack::ld(A), e, p, Lapack::info);
  const Matrix rows(Type::float64, p.length(), 1, p.device());
  convert(p, rows);
  absolute_value(rows);
  convert(rows, p);
  pivots_from_lapack(p);
  return info;
}

Operation define_bunch_kaufman() {
  return {.name = "bunch_kaufman",
          .summary = "symmetric indefinite factorization, P A Pᵀ = L D Lᵀ",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::symmetric},
                         {'e', Access::write, 'n', '1'},
                         {'p', Access::write, 'n', '1', Structure::general, Elements::pivots}},
          .reduce = reduce,
          .variants = {{"var1", var1}, {"unb_var1", unb_var1}},
          .flops = [](const Call& call) { return multiply_adds(call, std::pow(extent(call, 'n'), 3) / 6); },
          .residual = residual,
          .kind = Operation::Kind::factorization,
          .peer = {.routine = "sytrf", .lapack = with_lapack},
          .default_plan = [](const Call&) { return Plan("var1:48"); }};
}

}  // namespace

FLAG_OPERATION(define_bunch_kaufman);
