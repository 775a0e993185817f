#include "../common/panel.hpp"

namespace flag {
namespace algorithms {
namespace {

// LAPACK reduces an upper triangle from its last column, which is the same loop on the reversed matrix.
void reduce(Call& call) {
  auto& [A, t, none, nor] = call.operands;
  if (A.is(View::upper)) std::tie(A, t) = std::pair(reverse(A), reverse_rows(t));
}

Parameter::Shape one_fewer(const Call& call) { return {extent(call, 'n') - 1, 1}; }

// Half of the work is in products with a vector, whatever the block size. A wider panel only adds to those, and on a
// CPU it drives the matrix out of the cache. For a small matrix, the loop with the fewest calls is the fastest.
Plan default_plan(const Call& call) {
  static const Plan unblocked = "unb_var1", narrow = "var1:16", wide = "var1:32";
  const View& A = call.operands[0];
  return !A.device().on_host() ? wide : A.length() <= 200 ? unblocked : narrow;
}

Matrix form_t(const Call& factored) {
  const View& A = factored.operands[0];
  Matrix T = copy_of(A);
  const View L = A.is(View::upper) ? transpose(T) : View(T);
  if (const Dim order = A.length() - 2; order > 0) set(0, lower(L.block(2, 0, order, order)));
  symmetrize(lower(L));
  return T;
}

Matrix form_unitary(const Call& factored) {
  const View& A = factored.operands[0];
  Matrix Q(A.type(), A.length(), A.width(), A.device());
  tridiag_form_q(A, factored.operands[1], Q);
  return Q;
}

// The larger of ‖A − Q T Qᴴ‖ / (n ‖A‖ ε) and ‖I − Qᴴ Q‖ / (n ε). T is taken as symmetric, so it must be real.
double residual(const Call& before, const Call& after) {
  const View& given = before.operands[0];
  const Matrix A = copy_of(given), Q = form_unitary(after), T = form_t(after), W = copy_of(general(T));
  hermitianize(A.with(given.object().flags & View::triangle));
  const double norm = norm1(A);
  gemm(1, Q, T, 0, W);
  gemm(-1, W, adjoint(Q), 1, A);
  const double of_product = scaled_norm(A, norm);
  gemm(1, adjoint(Q), Q, 0, W);
  shift_diagonal(-1, W);
  const double of_q = scaled_norm(W, 1);
  return (std::isnan(of_q) ? of_q : std::max(of_product, of_q)) / static_cast<double>(std::max<Dim>(A.length(), 1));
}

Dim with_lapack(const Call& call, Lapack& lapack) {
  const View& A = call.operands[0];
  const Matrix d(real_type(A.type()), A.length(), 1, A.device()), e(d.type(), A.length(), 1, A.device());
  return lapack("hetrd", Lapack::uplo(A), A.length(), A, Lapack::ld(A), d, e, call.operands[1], Lapack::work,
                Lapack::info);
}

}  // namespace

std::vector<Variant> tridiag_variants();

Operation define_tridiag() {
  return {.name = "tridiag",
          .summary = "Householder reduction of a Hermitian matrix to a real tridiagonal one, A = Q T Qᴴ",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::hermitian},
                         {.name = 't', .access = Access::write, .rows = 'k', .cols = '1', .shape = one_fewer}},
          .reduce = reduce,
          .variants = tridiag_variants(),
          .flops = flops_of("nnn", 1.5),
          .residual = residual,
          .kind = Operation::Kind::factorization,
          .peer = {.routine = "hetrd", .convert = invert_taus, .lapack = with_lapack},
          .default_plan = default_plan,
          .factors = {{'T', form_t}, {'Q', form_unitary}}};
}

}  // namespace algorithms

Matrix taus_for(const View& A, Site site) {
  site = site.in("taus_for");
  A.require_alive("A", site);
  return algorithms::constant(0, A.type(), std::max<Dim>(A.length() - 1, 0), 1, A.device(), site);
}

void tridiag(const View& A, const View& t, const Plan& plan, Site site) {
  static const Operation& self = library_operation("tridiag");
  submit({.operation = &self, .operands = {A, core::column_of(t)}, .plan = plan, .site = site.in("tridiag")});
}

}  // namespace flag
