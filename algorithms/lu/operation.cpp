#include "../common/default_blocks.hpp"
#include "lu.hpp"

namespace flag {
namespace algorithms {
namespace {

void pme(View A, Rows p) {
  const Dim k = p.T.length();
  const View AL = left_of(A, k);
  const View AR = right_of(A, k);
  lu(AL, p.T);
  finish_columns(A, p.T);
  gemm(-1, bottom_of(AL, k), top_of(AR, k), 1, bottom_of(AR, k));
  lu(bottom_of(AR, k), p.B);
  apply_pivots(p.B, bottom_of(AL, k));
}

void check(const Call& call) {
  const View& A = call.operands[0];
  constexpr Dim max_rows = std::numeric_limits<int>::max();
  if (A.length() > max_rows) reject_shape("A", A, "have fewer rows for int pivots", call.site.in("lu"));
  reject_reversed(call);
}

bool leaf(const Call& call) {
  const Call given = reduced(call);
  const auto& [A, p] = std::tie(given.operands[0], given.operands[1]);
  if (!backend::lu(call, left_of(A, p.length()), p)) return false;
  if (A.width() > p.length()) finish_columns(A, p);
  return true;
}

bool solve(const Call& call) {
  const auto& [A, p, B] = std::tie(call.operands[0], call.operands[1], call.operands[2]);
  if (call.side == left) {
    apply_pivots(p, B);
    trsm(left, 1, unit(lower(A)), B);
    trsm(left, 1, upper(A), B);
  } else {
    trsm(right, 1, upper(A), B);
    trsm(right, 1, unit(lower(A)), B);
    undo_pivots(p, transpose(B));
  }
  return true;
}

// ‖P A − L U‖ / (n ‖A‖ ε), and infinite unless the pivots were the largest. By |re| + |im|, that bounds L by √2.
double residual(const Call& before, const Call& after) {
  const auto& [factors, p] = std::tie(after.operands[0], after.operands[1]);
  const Matrix L = lower_trapezoid(factors);
  if (!point_downwards(p, L.length()) || max_abs(L) > (is_complex(L.type()) ? 1.415 : 1.001)) return HUGE_VAL;
  const Matrix A = copy_of(before.operands[0]);
  const double norm = norm1(A);
  apply_pivots(p, A);
  gemm(-1, L, upper_trapezoid(factors), 1, A);
  return scaled_norm(A, norm) / static_cast<double>(std::max<Dim>(A.width(), 1));
}

}  // namespace

Operation define_lu() {
  return {.name = "lu",
          .summary = "LU factorization with partial pivoting, P A = L U",
          .parameters = {{'A', Access::update, 'm', 'n'},
                         {.name = 'p',
                          .access = Access::write,
                          .rows = 'k',
                          .cols = '1',
                          .elements = Elements::pivots,
                          .shape = along_diagonal}},
          .check = check,
          .leaf = leaf,
          .pmes = {{"k", pme}},
          .variants = lu_variants(),
          .flops = elimination_flops,
          .residual = residual,
          .result = "L\\U",
          .default_blocks = default_blocks<4>,
          .kind = Operation::Kind::factorization,
          .peer = {"getrf", [](const Call& call) { pivots_from_lapack(call.operands[1]); }},
          .textbook_shape = "m == n"};
}

}  // namespace algorithms

using namespace algorithms;

Matrix pivots_for(const View& A, Site site) {
  site = site.in("pivots_for");
  return constant(0, Type::int32, min_dim(A), 1, A.device(site), site);
}

Dim lu(const View& A, const View& p, const Plan& plan, Site site) {
  static const Operation& self = library_operation("lu");
  return submit({.operation = &self, .operands = {A, trimmed_vector(p, A)}, .plan = plan, .site = site.in("lu")});
}

Dim eliminate(const View& a, const View& pivot, Site site) {
  static const Plan leaf = "leaf";
  site = site.in("eliminate", "ap");
  if (a.width() != 1) reject_shape("a", a, "be a column", site);
  return lu(a, pivot, leaf, site);
}

void lu_solve(Side side, const View& A, const View& p, const View& B, Site site) {
  static const Operation& self =
      made_of_calls(helper("lu_solve",
                           {{'A', Access::read, 'n', 'n'},
                            {'p', Access::read, 'n', '1', Structure::general, Elements::pivots},
                            {'B', Access::update, 'n', 'r'}},
                           solve));
  const View pivots = trimmed_vector(p, A);
  submit({.operation = &self,
          .operands = {A, side == left ? pivots : transpose(pivots), B},
          .side = side,
          .site = site.in("lu_solve")});
}

}  // namespace flag
