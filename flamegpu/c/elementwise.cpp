// The calls that fill, measure and change matrices element by element.
#include <flamegpu/c/options.hpp>

using namespace flag;
using namespace flag::c;

namespace {

std::atomic<std::uint64_t> next_seed = 1;

void check_diag_to_set(FLAG_Diag diag, const Site& site) {
  require_option("diag", diag, {FLAG_UNIT_DIAG, FLAG_NONUNIT_DIAG, FLAG_ZERO_DIAG}, site);
}

void keep_triangle(FLAG_Uplo uplo, FLAG_Diag diag, const View& A, const Site& site) {
  check_diag_to_set(diag, site);
  triangularize(with_uplo(uplo, A, site), site);
  if (diag != FLAG_NONUNIT_DIAG) set_diagonal(diag == FLAG_UNIT_DIAG ? 1 : 0, general(A), site);
}

Matrix filled(const FLAG_Obj& alpha, Type type, const View& A, const Site& site) {
  Matrix result(type, A.length(), A.width(), A.device(site), site);
  set(scalar(alpha), result, site.in(nullptr, "A"));
  return result;
}

Matrix like(const FLAG_Obj& alpha, const View& A, const Site& site) { return filled(alpha, A.type(site), A, site); }

Matrix real_like(const FLAG_Obj& alpha, const View& A, const Site& site) {
  return filled(alpha, real_type(A.type(site)), A, site);
}

}  // namespace

FLAG_DEFINE(void, FLAG_Set) { set(scalar(alpha), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Set_diag) { set_diagonal(scalar(alpha), A, site.in(nullptr, "A")); }

FLAG_DEFINE(void, FLAG_Set_to_identity) {
  set(0, general(A), site.in(nullptr, "A"));
  set_diagonal(1, A, site.in(nullptr, "A"));
}

FLAG_DEFINE(void, FLAG_Shift_diag) { shift_diagonal(with_conj(conj, sigma, site), A, site.in(nullptr, "A")); }
FLAG_DEFINE(Dim, FLAG_Sqrt) { return square_root(alpha, site); }
FLAG_DEFINE(void, FLAG_Symmetrize) { symmetrize(with_uplo(uplo, A, site), site); }
FLAG_DEFINE(void, FLAG_Hermitianize) { hermitianize(with_uplo(uplo, A, site), site); }
FLAG_DEFINE(void, FLAG_Triangularize) { keep_triangle(uplo, diag, A, site); }
FLAG_DEFINE(void, FLAG_Norm1) { norm1(A, norm, site); }
FLAG_DEFINE(void, FLAG_Norm_inf) { norm1(transpose(A), norm, site); }
FLAG_DEFINE(void, FLAG_Max_abs_value) { max_abs(A, amax, site); }

FLAG_DEFINE(double, FLAG_Max_elemwise_diff) {
  const Matrix difference = copy_of(B, site);
  axpy(-1, general(A), difference, site);
  return max_abs(difference, site);
}

FLAG_DEFINE(void, FLAG_Random_matrix) { randomize(A, Structure::general, next_seed++, site); }

FLAG_DEFINE(void, FLAG_Random_spd_matrix) {
  randomize(general(with_uplo(uplo, A, site)), Structure::positive_definite, next_seed++, site);
}

FLAG_DEFINE(void, FLAG_Random_tri_matrix) {
  check_diag_to_set(diag, site);
  randomize(general(with_uplo(uplo, A, site)), Structure::triangular, next_seed++, site);
  keep_triangle(uplo, diag, A, site);
}

FLAG_DEFINE(void, FLAG_Setr) { set(scalar(alpha), unit(with_uplo(uplo, A, site)), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Set_diagonal_vector) { copy_diagonal(A, d, site); }
FLAG_DEFINE(void, FLAG_Set_diagonal_matrix) { copy_to_diagonal(d, A, site); }
FLAG_DEFINE(void, FLAG_Scale_diag) { scale_diagonal(with_conj(conj, alpha, site), A, site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Apply_diag_matrix) { apply_diagonal(side_of(side, site), with_conj(conj, x, site), A, site); }
FLAG_DEFINE(void, FLAG_Obj_extract_real_part) { real_part(A, R, site); }
FLAG_DEFINE(void, FLAG_Obj_extract_imag_part) { imag_part(A, R, site); }

FLAG_DEFINE(void, FLAG_Obj_set_real_part) {
  const Matrix part = real_like(alpha, A, site);
  if (is_complex(View(A).type())) set_real_part(part, A, site);
}

FLAG_DEFINE(void, FLAG_Obj_set_imag_part) { set_imag_part(real_like(alpha, A, site), A, site); }
FLAG_DEFINE(void, FLAG_Absolute_value) { absolute_value(general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Absolute_square) { absolute_square(general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Conjugate) { conjugate_elements(general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Conjugate_r) { conjugate_elements(with_uplo(uplo, A, site), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Transpose) { transpose_in_place(A, site); }

FLAG_DEFINE(void, FLAG_Invert) {
  require_option("conj", conj, {FLAG_NO_CONJUGATE, FLAG_CONJUGATE}, site);
  invert_elements(general(x), site.in(nullptr, "x"));
  if (conj == FLAG_CONJUGATE) conjugate_elements(general(x), site);
}

FLAG_DEFINE(void, FLAG_Negate) { scal(-1, general(x), site.in(nullptr, "x")); }

FLAG_DEFINE(void, FLAG_Mult_add) {
  if (View(gamma).type(site) != Type::int32) return axpy(scalar(alpha), like(beta, gamma, site), general(gamma), site);
  // Doubles hold the product exactly, wherever the result fits an int.
  const auto widened = [&](const View& A) {
    Matrix wide(Type::float64, A.length(), A.width(), A.device(), site);
    convert(general(A), wide, site);
    return wide;
  };
  const Matrix product = widened(like(alpha, gamma, site)), sum = widened(gamma);
  multiply_elements(widened(like(beta, gamma, site)), product, site);
  axpy(1, product, sum, site);
  convert(sum, general(gamma), site);
}

FLAG_DEFINE(void, FLAG_Scal_elemwise) {
  with_input(op(trans, A, site), B, site, [&](const View& X) { multiply_elements(X, general(B), site); });
}

FLAG_DEFINE(void, FLAG_Inv_scal_elemwise) {
  with_input(op(trans, A, site), B, site, [&](const View& X) { divide_elements(X, general(B), site); });
}

FLAG_DEFINE(void, FLAG_Norm_frob) { norm_frobenius(A, norm, site); }

FLAG_DEFINE(void, FLAG_Random_symm_matrix) {
  randomize(general(with_uplo(uplo, A, site)), Structure::symmetric, next_seed++, site);
}

FLAG_DEFINE(void, FLAG_Random_herm_matrix) {
  randomize(general(with_uplo(uplo, A, site)), Structure::hermitian, next_seed++, site);
}

FLAG_DEFINE(void, FLAG_Random_unitary_matrix) { randomize_unitary(A, next_seed++, site); }

FLAG_DEFINE(void, FLAG_Add_to_diag) {
  with_element(View(A).type(site), [&]<class T>(T) {
    shift_diagonal(required(static_cast<const T*>(value), "value", site), A, site.in(nullptr, "A"));
  });
}
