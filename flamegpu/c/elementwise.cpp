// The C API's calls that fill, measure and change matrices element by element.
#include <flamegpu/c/entry.hpp>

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

FLAG_Error FLAG_Set(FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { set(scalar(alpha), general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Set_diag(FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { set_diagonal(scalar(alpha), A, site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Set_to_identity(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    set(0, general(A), site.in(nullptr, "A"));
    set_diagonal(1, A, site.in(nullptr, "A"));
  });
}

FLAG_Error FLAG_Shift_diag(FLAG_Conj conj, FLAG_Obj sigma, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { shift_diagonal(with_conj(conj, sigma, site), A, site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Sqrt(FLAG_Obj alpha) {
  return enter(__func__, [&](const Site& site) { return square_root(alpha, site); });
}

FLAG_Error FLAG_Symmetrize(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { symmetrize(with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Hermitianize(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { hermitianize(with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Triangularize(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { keep_triangle(uplo, diag, A, site); });
}

FLAG_Error FLAG_Norm1(FLAG_Obj A, FLAG_Obj norm) {
  return enter(__func__, [&](const Site& site) { norm1(A, norm, site); });
}

FLAG_Error FLAG_Norm_inf(FLAG_Obj A, FLAG_Obj norm) {
  return enter(__func__, [&](const Site& site) { norm1(transpose(A), norm, site); });
}

FLAG_Error FLAG_Max_abs_value(FLAG_Obj A, FLAG_Obj amax) {
  return enter(__func__, [&](const Site& site) { max_abs(A, amax, site); });
}

double FLAG_Max_elemwise_diff(FLAG_Obj A, FLAG_Obj B) {
  return enter<double>(__func__, [&](const Site& site) {
    const Matrix difference = copy_of(B, site);
    axpy(-1, general(A), difference, site);
    return max_abs(difference, site);
  });
}

FLAG_Error FLAG_Random_matrix(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { randomize(A, Structure::general, next_seed++, site); });
}

FLAG_Error FLAG_Random_spd_matrix(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    randomize(general(with_uplo(uplo, A, site)), Structure::positive_definite, next_seed++, site);
  });
}

FLAG_Error FLAG_Random_tri_matrix(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    check_diag_to_set(diag, site);
    randomize(general(with_uplo(uplo, A, site)), Structure::triangular, next_seed++, site);
    keep_triangle(uplo, diag, A, site);
  });
}

FLAG_Error FLAG_Setr(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { set(scalar(alpha), unit(with_uplo(uplo, A, site)), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Set_diagonal_vector(FLAG_Obj A, FLAG_Obj d) {
  return enter(__func__, [&](const Site& site) { copy_diagonal(A, d, site); });
}

FLAG_Error FLAG_Set_diagonal_matrix(FLAG_Obj d, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { copy_to_diagonal(d, A, site); });
}

FLAG_Error FLAG_Scale_diag(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { scale_diagonal(with_conj(conj, alpha, site), A, site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Apply_diag_matrix(FLAG_Side side, FLAG_Conj conj, FLAG_Obj x, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { apply_diagonal(side_of(side, site), with_conj(conj, x, site), A, site); });
}

FLAG_Error FLAG_Obj_extract_real_part(FLAG_Obj A, FLAG_Obj R) {
  return enter(__func__, [&](const Site& site) { real_part(A, R, site); });
}

FLAG_Error FLAG_Obj_extract_imag_part(FLAG_Obj A, FLAG_Obj R) {
  return enter(__func__, [&](const Site& site) { imag_part(A, R, site); });
}

FLAG_Error FLAG_Obj_set_real_part(FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    const Matrix part = real_like(alpha, A, site);
    if (is_complex(View(A).type())) set_real_part(part, A, site);
  });
}

FLAG_Error FLAG_Obj_set_imag_part(FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { set_imag_part(real_like(alpha, A, site), A, site); });
}

FLAG_Error FLAG_Absolute_value(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { absolute_value(general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Absolute_square(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { absolute_square(general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Conjugate(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { conjugate_elements(general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Conjugate_r(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { conjugate_elements(with_uplo(uplo, A, site), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Transpose(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { transpose_in_place(A, site); });
}

FLAG_Error FLAG_Invert(FLAG_Conj conj, FLAG_Obj x) {
  return enter(__func__, [&](const Site& site) {
    require_option("conj", conj, {FLAG_NO_CONJUGATE, FLAG_CONJUGATE}, site);
    invert_elements(general(x), site.in(nullptr, "x"));
    if (conj == FLAG_CONJUGATE) conjugate_elements(general(x), site);
  });
}

FLAG_Error FLAG_Negate(FLAG_Obj x) {
  return enter(__func__, [&](const Site& site) { scal(-1, general(x), site.in(nullptr, "x")); });
}

FLAG_Error FLAG_Mult_add(FLAG_Obj alpha, FLAG_Obj beta, FLAG_Obj gamma) {
  return enter(__func__, [&](const Site& site) {
    if (View(gamma).type(site) != Type::int32)
      return axpy(scalar(alpha), like(beta, gamma, site), general(gamma), site);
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
  });
}

FLAG_Error FLAG_Scal_elemwise(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    with_input(with_trans(trans, general(A), site), B, site,
               [&](const View& X) { multiply_elements(X, general(B), site); });
  });
}

FLAG_Error FLAG_Inv_scal_elemwise(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    with_input(with_trans(trans, general(A), site), B, site,
               [&](const View& X) { divide_elements(X, general(B), site); });
  });
}

FLAG_Error FLAG_Norm_frob(FLAG_Obj A, FLAG_Obj norm) {
  return enter(__func__, [&](const Site& site) { norm_frobenius(A, norm, site); });
}

FLAG_Error FLAG_Random_symm_matrix(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    randomize(general(with_uplo(uplo, A, site)), Structure::symmetric, next_seed++, site);
  });
}

FLAG_Error FLAG_Random_herm_matrix(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    randomize(general(with_uplo(uplo, A, site)), Structure::hermitian, next_seed++, site);
  });
}

FLAG_Error FLAG_Random_unitary_matrix(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { randomize_unitary(A, next_seed++, site); });
}

FLAG_Error FLAG_Add_to_diag(const void* value, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    with_element(View(A).type(site), [&]<class T>(T) {
      shift_diagonal(required(static_cast<const T*>(value), "value", site), A, site.in(nullptr, "A"));
    });
  });
}
