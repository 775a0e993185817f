// The released C++ API: two operations of a user's own, a variant of one of the library's, an observer and an error.
#include <flamegpu/flag.hpp>

using namespace flag;

namespace {

// Solves A X + X B = C, where A and B are upper triangular and X overwrites C.
void sylvester(const View& A, const View& B, const View& C, const Plan& plan = {}, Site site = {}) {
  static const Operation& self = operation("sylvester");
  submit({.operation = &self, .operands = {A, B, C}, .plan = plan, .site = site});
}

void sylvester_pme(Quadrants A, Quadrants B, Quadrants C) {
  sylvester(A.BR, B.TL, C.BL);
  gemm(-1, A.TR, C.BL, 1, C.TL);
  sylvester(A.TL, B.TL, C.TL);
  gemm(-1, C.BL, B.TR, 1, C.BR);
  sylvester(A.BR, B.BR, C.BR);
  gemm(-1, A.TR, C.BR, 1, C.TR);
  gemm(-1, C.TL, B.TR, 1, C.TR);
  sylvester(A.TL, B.BR, C.TR);
}

bool sylvester_leaf(const Call& call) {
  const auto& [A, B, C, unused] = call.operands;
  if (C.length() > 1 || C.width() > 1) return false;
  const Matrix sum = copy_of(A);
  axpy(1, general(B), sum);
  inv_scal(sum, C);
  return true;
}

double sylvester_residual(const Call& before, const Call& after) {
  const auto& [A, B, C, unused] = before.operands;
  const View& X = after.operands[2];
  const Matrix AX = copy_of(X);
  const Matrix XB = copy_of(X);
  trmm(left, 1, A, AX);
  trmm(right, 1, B, XB);
  axpy(1, XB, AX);
  axpy(-1, C, AX);
  return scaled_norm(AX, (norm1(A) + norm1(B)) * norm1(X));
}

Operation define_sylvester() {
  return {.name = "sylvester",
          .summary = "triangular Sylvester equation, A X + X B = C",
          .parameters = {upper_triangular('A', 'm'), upper_triangular('B', 'n'), {'C', Access::update, 'm', 'n'}},
          .leaf = sylvester_leaf,
          .pmes = {{"mn", sylvester_pme}},
          .residual = sylvester_residual,
          .result = "X"};
}

// A factorization with a second output.
Operation define_pivoted() {
  return {.name = "pivoted",
          .summary = "LU factorization, P A = L U",
          .parameters = {{'A', Access::update, 'm', 'n'},
                         {'p', Access::write, 'k', '1', Structure::general, Elements::pivots}},
          .leaf = [](const Call& call) { return lu(call.operands[0], call.operands[1]) == 0; },
          .residual = operation("lu").residual,
          .result = "L\\U",
          .companion = [](const View& A) { return pivots_for(A); }};
}

void loop(View A, Plan plan) {
  for (auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    chol(lower(A11), plan.inner());
    trsm(right, 1, adjoint(lower(A11)), A21);
    herk(-1, A21, 1, lower(A22));
  }
}

struct Counter : Observer {
  int calls = 0;

  void finished(const Call& /*call*/, int depth) override { calls += depth == 0; }
};

Matrix random_matrix(Dim m, Dim n, Structure structure) {
  Matrix A(Type::complex128, m, n);
  randomize(A, structure, 1);
  return A;
}

bool solves_the_sylvester_equation() {
  const Operation& own = register_operation(define_sylvester());
  const Matrix A = random_matrix(7, 7, Structure::positive_definite);
  const Matrix B = random_matrix(5, 5, Structure::positive_definite);
  const Matrix C = random_matrix(7, 5, Structure::general);
  const Matrix X = copy_of(C);
  Counter counter;
  sylvester(upper(A), upper(B), X);
  if (counter.calls != 1) return false;
  return own.residual({&own, {upper(A), upper(B), C}}, {&own, {upper(A), upper(B), X}}) < residual_limit;
}

bool factors_with_a_companion() {
  const Operation& own = register_operation(define_pivoted());
  const Matrix A = random_matrix(9, 6, Structure::general);
  const Matrix factors = copy_of(A);
  const Matrix pivots = own.companion(A);
  const Call call{.operation = &own, .operands = {factors, pivots}};
  return own.output() == 0 && submit(call) == 0 && own.residual({&own, {A, pivots}}, call) < residual_limit;
}

bool runs_a_variant_in_a_scope() {
  register_variant("chol", {"mine", loop, "ATL = LTL", std::nullopt, forward});
  const Operation& own = operation("chol");
  const Matrix A = random_matrix(9, 9, Structure::positive_definite);
  const Matrix L = copy_of(A);
  Scope scope;
  chol(lower(L), "mine:4{trsm=var1:2}");
  return scope.end() == 0 && own.residual({&own, {lower(A)}}, {&own, {lower(L)}}) < residual_limit;
}

bool refuses_a_matrix_that_names_no_triangle() {
  try {
    chol(random_matrix(3, 3, Structure::positive_definite));
  } catch (const Error& error) {
    return error.code() == FLAG_ERROR_ARGUMENT;
  }
  return false;
}

}  // namespace

// The status is the number of the first step that fails.
int main() {
  if (!solves_the_sylvester_equation()) return 1;
  if (!factors_with_a_companion()) return 2;
  if (!runs_a_variant_in_a_scope()) return 3;
  return refuses_a_matrix_that_names_no_triangle() ? 0 : 4;
}
