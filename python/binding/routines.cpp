// The computational routines, under their C++ names.
#include "python/binding/arguments.hpp"

namespace flag::python {
namespace {

// The names of arguments. They have a namespace of their own, since the binding is compiled as one unit.
namespace routines {

constexpr nb::arg A("A"), B("B"), C("C"), Q("Q"), R("R"), T("T"), d("d"), p("p"), t("t"), x("x"), y("y");
constexpr nb::arg alpha("alpha"), beta("beta"), side("side"), result("result"), rho("rho"), seed("seed");

void bind_factorizations(nb::module_& m) {
  const auto plan = or_none("plan");
  m.def("chol", bound(chol), A, plan,
        "lower(A) := L with A = L Lᴴ, or upper(A) := U with A = Uᴴ U.\n\nLike every factorization that can fail, it "
        "returns 0, or the place of the first bad pivot, counted from 1. Inside a scope it returns 0.");
  m.def("square_root", bound(square_root), alpha, "The 1 x 1 Cholesky factorization. Returns its info.");
  m.def("lu_nopiv", bound(lu_nopiv), A, plan, "A := L\\U with A = L U, with no pivoting. Returns its info.");
  m.def("trinv", bound(trinv), A, plan, "A := A⁻¹ for a triangular A. Returns its info.");
  m.def("ttmm", bound(ttmm), A, plan, "lower(A) := Lᴴ L, or upper(A) := U Uᴴ.");
  m.def("spdinv", bound(spdinv), A, plan, "A := A⁻¹ for a positive definite A. Returns its info.");
  m.def("chol_solve", bound(chol_solve), A, B, "Solves for B in place, given the triangle that chol has factored.");
  m.def("lu_nopiv_solve", bound(lu_nopiv_solve), A, B, "Solves for B in place, given the factors from lu_nopiv.");

  m.def("pivots_for", bound(pivots_for), A, "A new column of ints, with room for A's pivots.");
  m.def("lu", bound(lu), A, p, plan, "A := L\\U with P A = L U. Row i is swapped with row i + p[i]. Returns its info.");
  m.def("eliminate", bound(eliminate), "a"_a, "pivot"_a, "The LU factorization of one column. Returns its info.");
  m.def("lu_solve", bound(lu_solve), side, A, p, B, "Solves for B in place, given the factors and pivots from lu.");
  m.def("apply_pivots", bound(apply_pivots), p, B, "B := P B. Pass B.T to swap columns.");
  m.def("undo_pivots", bound(undo_pivots), p, B, "B := Pᵀ B");
  m.def("pivots_to_lapack", bound(pivots_to_lapack), p, "Turns offsets into row numbers that count from 1.");
  m.def("pivots_from_lapack", bound(pivots_from_lapack), p, "Turns row numbers that count from 1 into offsets.");

  nb::enum_<Reflector>(m, "Reflector", "LAPACK's reflector leaves a real number, and a Hermitian one has a real τ.")
      .value("lapack", Reflector::lapack)
      .value("hermitian", Reflector::hermitian);
  m.attr("identity_tau") = identity_tau;
  m.def("triangles_for", bound(triangles_for), A, "A new matrix with room for the triangles T of A's reflectors.");
  m.def("qr", bound(qr), A, T, plan, "A := U\\R with A = Q R, where the reflectors U and the triangles T give Q.");
  m.def("apply_q", bound(apply_q), A, T, B, "B := Q B");
  m.def("apply_q_adjoint", bound(apply_q_adjoint), A, T, B, "B := Qᴴ B");
  m.def("form_q", bound(form_q), A, T, Q, "Writes the first columns of Q, as many as the output has.");
  m.def("qr_solve", bound(qr_solve), A, T, B, "B's first n rows become the least-squares solution.");
  m.def("recover_tau", bound(recover_tau), T, t, "Copies the τ from the triangles to a vector.");
  m.def("accumulate_t", bound(accumulate_t), A, t, T, "Makes the triangles from the reflectors and their τ.");
  m.def("householder", bound(householder), "chi"_a, x, "tau"_a, "kind"_a = Reflector::lapack,
        "Finds the H with Hᴴ [chi; x] = [beta; 0] and u = [1; u2]. Then chi := beta and x := u2.");
  m.def("reflect", bound(reflect), "tau"_a, "u2"_a, "a"_a, A, "[aᵀ; A] := H [aᵀ; A]");
  m.def("qr_gs", bound(qr_gs), A, R, plan, "A := Q with A = Q R, for m >= n. Returns its info.");
  m.def("chol_piv", bound(chol_piv), A, p, "rank"_a, "tolerance"_a = -1.0, plan,
        "Pivoted Cholesky, P A Pᵀ = L Lᴴ, which stops at the rank. A negative tolerance stands for the default.");
  m.def("qr_piv", bound(qr_piv), A, T, p, "rank"_a, "tolerance"_a = -1.0, plan,
        "QR with column pivoting, A Pᵀ = Q R. A negative tolerance stands for the default.");

  m.def("taus_for", bound(taus_for), A, "A new column with room for the τ of tridiag.");
  m.def("tridiag", bound(tridiag), A, t, plan, "Reduces a Hermitian A to a real tridiagonal T = Qᴴ A Q.");
  m.def("tridiag_diagonals", bound(tridiag_diagonals), A, d, "e"_a, "Copies T's two diagonals to real vectors.");
  m.def("tridiag_apply_q", bound(tridiag_apply_q), A, t, B, "B := Q B");
  m.def("tridiag_apply_q_adjoint", bound(tridiag_apply_q_adjoint), A, t, B, "B := Qᴴ B");
  m.def("tridiag_form_q", bound(tridiag_form_q), A, t, Q, "Writes the Q of tridiag.");
}

void bind_pivoting(nb::module_& m) {
  nb::enum_<Symmetry>(m, "Symmetry", "How the triangle that is not stored follows from the one that is.")
      .value("hermitian", Symmetry::hermitian)
      .value("symmetric", Symmetry::symmetric)
      .value("skew", Symmetry::skew);
  const auto symmetry = "symmetry"_a = Symmetry::hermitian;
  m.def("argmax", bound(argmax), x, "index"_a, "index := the place of the first largest real part, or of a NaN.");
  m.def("apply_symmetric_pivots", bound(apply_symmetric_pivots), p, A, symmetry, "A := P A Pᵀ, on A's triangle.");
  m.def("undo_symmetric_pivots", bound(undo_symmetric_pivots), p, A, symmetry, "A := Pᵀ A P, on A's triangle.");
  m.def("fail_unless_above", bound(fail_unless_above), alpha, "bound"_a, "pivot"_a,
        "Fails the running factorization at the pivot, unless the real part of alpha exceeds the bound.");
  m.def("fail_at", bound(fail_at), "pivot"_a, "Fails the running factorization at the pivot.");
}

void bind_blas(nb::module_& m) {
  const auto plan = or_none("plan");
  m.def("gemm", bound(gemm), alpha, A, B, beta, C, plan, "C := alpha A B + beta C");
  m.def("gemmt", bound(gemmt), alpha, A, B, beta, C, plan, "C := alpha A B + beta C, on C's triangle.");
  m.def("herk", bound(herk), alpha, A, beta, C, plan, "C := alpha A Aᴴ + beta C, on C's triangle.");
  m.def("syrk", bound(syrk), alpha, A, beta, C, plan, "C := alpha A Aᵀ + beta C, on C's triangle.");
  m.def("hemm", bound(hemm), side, alpha, A, B, beta, C, plan,
        "C := alpha A B + beta C, or alpha B A + beta C, for the Hermitian matrix whose triangle A names.");
  m.def("symm", bound(symm), side, alpha, A, B, beta, C, plan, "As hemm, for a symmetric matrix.");
  m.def("her2k", bound(her2k), alpha, A, B, beta, C, plan, "C := alpha A Bᴴ + conj(alpha) B Aᴴ + beta C");
  m.def("syr2k", bound(syr2k), alpha, A, B, beta, C, plan, "C := alpha A Bᵀ + alpha B Aᵀ + beta C");
  m.def("skr2k", bound(skr2k), alpha, A, B, beta, C, plan, "C := alpha (A Bᵀ − B Aᵀ) + beta C, off the diagonal.");
  m.def("trsm", bound(trsm), side, alpha, A, B, plan, "B := alpha A⁻¹ B, or alpha B A⁻¹, for a triangular A.");
  m.def("trmm", bound(trmm), side, alpha, A, B, plan, "B := alpha A B, or alpha B A, for a triangular A.");
  m.def("trsmsx", bound(trsmsx), side, alpha, A, B, beta, C, "C := beta C, plus what trsm would leave in B.");
  m.def("trmmsx", bound(trmmsx), side, alpha, A, B, beta, C, "C := beta C, plus what trmm would leave in B.");

  m.def("gemv", bound(gemv), alpha, A, x, beta, y, plan, "y := alpha A x + beta y");
  m.def("hemv", bound(hemv), alpha, A, x, beta, y, plan, "As gemv, for the Hermitian matrix whose triangle A names.");
  m.def("symv", bound(symv), alpha, A, x, beta, y, plan, "As gemv, for the symmetric matrix whose triangle A names.");
  m.def("ger", bound(ger), alpha, x, y, A, "A := A + alpha x yᵀ");
  m.def("her", bound(her), alpha, x, A, "A := A + alpha x xᴴ, on A's triangle.");
  m.def("syr", bound(syr), alpha, x, A, "A := A + alpha x xᵀ, on A's triangle.");
  m.def("her2", bound(her2), alpha, x, y, A, "A := A + alpha x yᴴ + conj(alpha) y xᴴ, on A's triangle.");
  m.def("syr2", bound(syr2), alpha, x, y, A, "A := A + alpha x yᵀ + alpha y xᵀ, on A's triangle.");
  m.def("skr2", bound(skr2), alpha, x, y, A, "A := A + alpha (x yᵀ − y xᵀ), on A's triangle.");
  m.def("trsv", bound(trsv), A, x, "x := A⁻¹ x, for a triangular A.");
  m.def("trmv", bound(trmv), A, x, "x := A x, for a triangular A.");
  m.def("trsvsx", bound(trsvsx), alpha, A, x, beta, y, "y := alpha A⁻¹ x + beta y, for a triangular A.");
  m.def("trmvsx", bound(trmvsx), alpha, A, x, beta, y, "y := alpha A x + beta y, for a triangular A.");
  m.def("dots", bound(dots), alpha, x, y, beta, rho, "rho := alpha xᵀ y + beta rho");
  m.def("dot2s", bound(dot2s), alpha, x, y, beta, rho, "rho := alpha xᵀ y + conj(alpha) yᵀ x + beta rho");
  m.def("dot2cs", bound(dot2cs), alpha, x, y, beta, rho, "rho := alpha xᴴ y + conj(alpha) yᴴ x + beta rho");
  m.def("givens", bound(givens), "chi"_a, "psi"_a, "c"_a, "s"_a,
        "Finds the rotation G with G [chi; psi] = [r; 0]. Then chi := r and psi := 0.");
  m.def("rotate", bound(rotate), "c"_a, "s"_a, x, y, "[xᵀ; yᵀ] := G [xᵀ; yᵀ]");
}

void bind_elementwise(nb::module_& m) {
  m.def("set", bound(set), alpha, B, "B := alpha. Like the other element-wise routines, it keeps to B's triangle.");
  m.def("copy", bound(copy), A, B, "B := A");
  m.def("scal", bound(scal), alpha, B, "B := alpha B");
  m.def("inv_scal", bound(inv_scal), alpha, B, "B := B / alpha");
  m.def("axpy", bound(axpy), alpha, A, B, "B := B + alpha A");
  m.def("axpby", bound(axpby), alpha, A, beta, B, "B := alpha A + beta B");
  m.def("multiply_elements", bound(multiply_elements), A, B, "b := a b, for each element.");
  m.def("divide_elements", bound(divide_elements), A, B, "b := b / a, for each element.");
  m.def("invert_elements", bound(invert_elements), B, "b := 1 / b, for each element.");
  m.def("conjugate_elements", bound(conjugate_elements), B, "b := conj(b), for each element.");
  m.def("absolute_value", bound(absolute_value), B, "b := |b|, for each element.");
  m.def("absolute_square", bound(absolute_square), B, "b := |b|², for each element.");
  m.def("sqrt_elements", bound(sqrt_elements), B, "b := √re(b), for each element.");
  m.def("max_elements", bound(max_elements), A, B, "b := the larger of re(a) and re(b). A may be a number.");
  m.def("select_elements", bound(select_elements), "X"_a, "Y"_a, A, B,
        "b stays where re(x) > re(y), and b := a elsewhere. Each input may be a number.");
  m.def("convert", bound(convert), A, B, "B := A, between any two types.");
  m.def("swap_elements", bound(swap_elements), A, B, "Exchanges the elements of two views.");
  m.def("transpose_in_place", bound(transpose_in_place), A, "A := Aᵀ, for a square A.");
  m.def("real_part", bound(real_part), A, R, "R := re(A)");
  m.def("imag_part", bound(imag_part), A, R, "R := im(A)");
  m.def("set_real_part", bound(set_real_part), R, A, "re(A) := R");
  m.def("set_imag_part", bound(set_imag_part), R, A, "im(A) := R");

  m.def("set_diagonal", bound(set_diagonal), alpha, B, "Sets B's diagonal to alpha.");
  m.def("shift_diagonal", bound(shift_diagonal), alpha, B, "Adds alpha to B's diagonal.");
  m.def("scale_diagonal", bound(scale_diagonal), alpha, B, "Multiplies B's diagonal by alpha.");
  m.def("make_diagonal_real", bound(make_diagonal_real), A, "Clears the imaginary parts of A's diagonal.");
  m.def("copy_diagonal", bound(copy_diagonal), A, d, "d := diag(A)");
  m.def("copy_to_diagonal", bound(copy_to_diagonal), d, A, "diag(A) := d");
  m.def("apply_diagonal", bound(apply_diagonal), side, x, A, "A := diag(x) A, or A diag(x).");
  m.def("triangularize", bound(triangularize), A, "Clears A beyond the triangle that it names.");
  m.def("symmetrize", bound(symmetrize), A, "Fills A's other triangle with the transpose of the one that it names.");
  m.def("hermitianize", bound(hermitianize), A, "Fills A's other triangle with the adjoint of the one that it names.");
}

void bind_measures(nb::module_& m) {
  using ToHost = double(const View&, Site);
  using OnDevice = void(const View&, const View&, Site);
  m.def("norm1", bound(static_cast<ToHost*>(norm1)), A, "The largest column sum of absolute values.");
  m.def("norm1", bound(static_cast<OnDevice*>(norm1)), A, result, "The same, into a real 1 x 1 view.");
  m.def("max_abs", bound(static_cast<ToHost*>(max_abs)), A, "The largest absolute value.");
  m.def("max_abs", bound(static_cast<OnDevice*>(max_abs)), A, result, "The same, into a real 1 x 1 view.");
  m.def("norm_frobenius", bound(norm_frobenius), A, result, "result := the square root of the sum of squares.");
  m.def("nrm2", bound(nrm2), x, result, "result := the 2-norm of a vector.");
  m.def("column_nrm2", bound(column_nrm2), A, d, "d[j] := the 2-norm of column j.");
  m.def("asum", bound(asum), x, result, "result := the sum of |re| + |im|.");
  m.def("amax", bound(amax), x, "index"_a, "index := the place of the first largest |re| + |im|.");
  m.def("equal", bound(equal), A, B, "Whether two views have the same size and elements.");
  m.def("scaled_norm", bound(+[](const View& error, double scale, Site) { return scaled_norm(error, scale); }),
        "error"_a, "scale"_a, "‖error‖₁ / (scale ε), the usual form of a residual.");
  m.attr("residual_limit") = residual_limit;
}

void bind_test_matrices(nb::module_& m) {
  nb::enum_<Structure>(m, "Structure", "What is known of a matrix.")
      .value("general", Structure::general)
      .value("triangular", Structure::triangular)
      .value("symmetric", Structure::symmetric)
      .value("hermitian", Structure::hermitian)
      .value("positive_definite", Structure::positive_definite);
  nb::enum_<Decay>(m, "Decay", "How values fall from the largest to the smallest.")
      .value("geometric", Decay::geometric)
      .value("arithmetic", Decay::arithmetic)
      .value("one_small", Decay::one_small)
      .value("one_large", Decay::one_large);
  constexpr nb::arg structure("structure"), condition("condition");
  m.def("randomize", bound(randomize), A, structure, seed, "Fills A with a random matrix, alike on every back end.");
  m.def("randomize_unitary", bound(randomize_unitary), Q, seed, "Fills Q with orthonormal columns, or rows.");
  m.def("randomize_with_spectrum", bound(randomize_with_spectrum), A, structure, "values"_a, seed,
        "Fills A with a matrix that has these eigenvalues or singular values.");
  m.def("randomize_with_condition", bound(randomize_with_condition), A, structure, condition, seed,
        "Fills A with a matrix of that condition number.");
  m.def("randomize_with_rank", bound(randomize_with_rank), A, structure, "rank"_a, seed,
        "Fills A with a matrix of that rank.");
  m.def("decaying_values", bound(decaying_values), "count"_a, condition, "decay"_a = Decay::geometric,
        "That many values, which fall from 1 to 1 / condition.");
}

void bind_batches(nb::module_& m) {
  const auto plan = or_none("plan");
  constexpr nb::arg info("info");
  m.def("member_of", bound(member_of), "batch"_a, "count"_a, "index"_a,
        "One of the count matrices that lie side by side in a batch.");
  m.def("chol_batch", bound(chol_batch), A, info, plan, "chol on each member. info has one int for each.");
  m.def("lu_batch", bound(lu_batch), A, p, info, plan, "lu on each member.");
  m.def("qr_batch", bound(qr_batch), A, T, info, plan, "qr on each member.");
  m.def("chol_solve_batch", bound(chol_solve_batch), A, B, info, "chol_solve on each member.");
  m.def("lu_solve_batch", bound(lu_solve_batch), A, p, B, info, "lu_solve on each member, from the left.");
  m.def("qr_solve_batch", bound(qr_solve_batch), A, T, B, info, "qr_solve on each member.");
}

}  // namespace routines
}  // namespace

void bind_routines(nb::module_& m) {
  using namespace routines;
  for (Bind* bind : {bind_factorizations, bind_pivoting, bind_blas, bind_elementwise, bind_measures, bind_test_matrices,
                     bind_batches}) {
    bind(m);
  }
}

}  // namespace flag::python
