// The library's factorizations and solves, on batches.
#include <flamegpu/dispatch/leaf.hpp>
#include <flamegpu/flag.hpp>

namespace flag {
namespace {

// A solve must not clear the info of a member whose factorization has failed, so it looks at the pivots again.
void check_pivots(const View& factors, bool must_be_positive, const Site& site) {
  static const Operation* const operation =
      new Operation{.name = "check_pivots", .parameters = {{'A', Access::read, 'n', 'n'}}};
  const Dim k = std::min(factors.length(), factors.width());
  const View square = general(factors).block(0, 0, k, k);
  const Call call{.operation = operation, .operands = {square}, .site = site};
  if (!must_be_positive || k == 0) return backend::check_diagonal(call, square);
  FLAG_Step step = core::step_of(FLAG_STEP_FIND_ZERO, call);
  step.option = 1;
  step.m = k;
  step.a = core::strided(diagonal_of(square));
  std::tie(step.status, step.position) = core::status_word(square, site);
  if (core::run_step(call, step)) return;
  for (Dim i = 0; i < k; ++i) fail_unless_above(square.block(i, i, 1, 1), 0, square.block(i, i, 1, 1), site);
}

}  // namespace

void chol_batch(const View& A, const View& info, const Plan& plan, Site site) {
  site = site.in("chol_batch", "A");
  for_each_member(std::array{A}, info, [&](auto one) { chol(one[0], plan, site); }, site);
}

void lu_batch(const View& A, const View& p, const View& info, const Plan& plan, Site site) {
  site = site.in("lu_batch", "Ap");
  for_each_member(std::array{A, p}, info, [&](auto one) { lu(one[0], one[1], plan, site); }, site);
}

void qr_batch(const View& A, const View& T, const View& info, const Plan& plan, Site site) {
  site = site.in("qr_batch", "AT");
  const Plan chosen = !plan.is_default() ? plan : Plan(T.length() == 1 ? "unb_var1" : "unb_var2");
  for_each_member(std::array{A, T}, info, [&](auto one) { qr(one[0], one[1], chosen, site); }, site);
}

void chol_solve_batch(const View& A, const View& B, const View& info, Site site) {
  site = site.in("chol_solve_batch", "AB");
  const auto solve = [&](auto one) {
    chol_solve(one[0], one[1], site);
    check_pivots(one[0], true, site);
  };
  for_each_member(std::array{A, B}, info, solve, site);
}

void lu_solve_batch(const View& A, const View& p, const View& B, const View& info, Site site) {
  site = site.in("lu_solve_batch", "ApB");
  const auto solve = [&](auto one) {
    lu_solve(left, one[0], one[1], one[2], site);
    check_pivots(one[0], false, site);
  };
  for_each_member(std::array{A, p, B}, info, solve, site);
}

void qr_solve_batch(const View& A, const View& T, const View& B, const View& info, Site site) {
  site = site.in("qr_solve_batch", "ATB");
  const auto solve = [&](auto one) {
    qr_solve(one[0], one[1], one[2], site);
    check_pivots(one[0], false, site);
  };
  for_each_member(std::array{A, T, B}, info, solve, site);
}

}  // namespace flag
