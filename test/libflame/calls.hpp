// The table. Include it after table.hpp and one FLAME.h.
#pragma once

#include "operands.hpp"

namespace test {
namespace {

class Calls : public Operands {
 public:
  using Operands::Operands;

  // Runs row `wanted` and gives its result, or lists the rows if there is none such.
  double visit(std::size_t wanted);

  std::vector<std::string> rows;

 private:
  Dim m() { return size("m"); }
  Dim n() { return size("n"); }
  Dim k() { return size("k"); }
  Dim order() { return side() == FLA_LEFT ? m() : n(); }

  FLA_Obj alpha() { return divisor('a', 1, 1); }
  FLA_Obj beta() { return matrix('b', 1, 1); }
  FLA_Obj rho() { return matrix('r', 1, 1); }
  FLA_Obj x() { return vector('x', n()); }
  FLA_Obj y() { return vector('y', n()); }
  FLA_Obj A() { return matrix('A', m(), n()); }
  FLA_Obj B() { return matrix('B', m(), n()); }
  FLA_Obj C() { return matrix('C', m(), n()); }
  FLA_Obj square(char name = 'A') { return matrix(name, n(), n()); }
  FLA_Obj op_A() { return turned('A', trans(), m(), n()); }

  FLA_Obj factor(char name, int other) { return turned(name, plain_or(other), n(), k()); }

  // A new object's values, by way of one that the table reads back.
  int kept(FLA_Obj* made, FLA_Obj copy) {
    FLA_Copy(*made, copy);
    return FLA_Obj_free(made);
  }
  // libflame misplaces the real and imaginary parts of a view that has offsets.
  FLA_Obj uncut(FLA_Obj view) { return FLA_Obj_create_copy_of(FLA_NO_TRANSPOSE, view, &made_), made_; }

  // At least as long as wide, and of full rank.
  FLA_Obj tall() {
    return object('A', type, [&] {
      Dense A = t.matrix(n() + k(), n());
      A.set_block(0, 0, t.positive_definite(n()));
      return A;
    });
  }
  // T is not compared, since libflame leaves scratch in it.
  int qr(FLA_Obj A) { return FLA_QR_UT_create_T(A, &made_), FLA_QR_UT(A, made_); }
  FLA_Obj pivots() { return integers('p', n()); }
  FLA_Obj factored_pivots() { return FLA_LU_piv(square('F'), pivots()), pivots(); }
  FLA_Obj T() { return matrix('T', option("b", {1, 3}), n()); }
  FLA_Obj X() { return matrix('X', n(), m()); }

  int part_2x2() { return FLA_Part_2x2(matrix('A', 9, 8), view(1), view(2), view(3), view(4), 3, 4, FLA_TL); }
  int repart_2x2() {
    part_2x2();
    return FLA_Repart_2x2_to_3x3(*view(1), *view(2), view(11), view(12), view(13), view(21), view(22), view(23),
                                 *view(3), *view(4), view(31), view(32), view(33), 2, 1, quadrant());
  }
  int end() { return option("end", {FLA_TOP, FLA_BOTTOM}); }
  int part_2x1() { return FLA_Part_2x1(matrix('A', 9, 2), view(1), view(2), 4, FLA_TOP); }
  int repart_2x1() {
    return part_2x1(), FLA_Repart_2x1_to_3x1(*view(1), view(11), view(12), *view(2), view(13), 3, end());
  }
  int part_1x2() { return FLA_Part_1x2(matrix('A', 2, 9), view(1), view(2), 4, FLA_LEFT); }
  int repart_1x2() {
    return part_1x2(), FLA_Repart_1x2_to_1x3(*view(1), *view(2), view(11), view(12), view(13), 3, side());
  }

  // What the object prints as, digested to a number. Copies give both libraries the same values.
  double shown(FLA_Obj object) {
    char* bytes = nullptr;
    std::size_t count = 0;
    FILE* const terminal = stdout;
    stdout = open_memstream(&bytes, &count);
    std::string before = "A = [", format = FLA_Obj_is_int(object) ? "%3d" : "%9.2e", after = "];";
    FLA_Obj_show(before.data(), object, format.data(), after.data());
    FLA_Obj_fshow(stdout, after.data(), object, format.data(), before.data());
    fclose(stdout);
    stdout = terminal;
    const std::size_t digest = std::hash<std::string_view>()({bytes, count});
    free(bytes);
    return static_cast<double>(digest % 10007);
  }

  FLA_Obj of_other_type(char name, Dim m, Dim n) {
    const int other = option("other", {FLA_FLOAT, FLA_DOUBLE, FLA_COMPLEX, FLA_DOUBLE_COMPLEX});
    // Values that single precision holds.
    return object(name, other, [&] { return HostArray(flag::Type::complex64, t.matrix(m, n)).values(); });
  }
  FLA_Obj first_of(FLA_Obj view) {
    FLA_Obj first, unused;
    return FLA_Part_2x2(view, &first, &unused, &unused, &unused, 1, 1, FLA_TL), first;
  }
  FLA_Obj machine_constant() {
    return std::array{FLA_EPSILON,
                      FLA_SAFE_MIN,
                      FLA_SAFE_MIN_SQUARE,
                      FLA_SAFE_INV_MIN,
                      FLA_SAFE_INV_MIN_SQUARE,
                      FLA_UNDERFLOW_THRES,
                      FLA_OVERFLOW_THRES,
                      FLA_UNDERFLOW_SQUARE_THRES,
                      FLA_OVERFLOW_SQUARE_THRES}
        .at(option("constant", {0, 1, 2, 3, 4, 5, 6, 7, 8}));
  }
  // An element's real part, by the pointer of its type.
  double pointed_at(FLA_Obj x) const {
    if (type == FLA_FLOAT) return *FLA_FLOAT_PTR(x);
    if (type == FLA_DOUBLE) return *FLA_DOUBLE_PTR(x);
    return type == FLA_COMPLEX ? FLA_COMPLEX_PTR(x)->real : FLA_DOUBLE_COMPLEX_PTR(x)->real;
  }

  int machine_parameter() {
    return option("machval", {FLA_MACH_EPS, FLA_MACH_SFMIN, FLA_MACH_BASE, FLA_MACH_PREC, FLA_MACH_NDIGMANT,
                              FLA_MACH_RND, FLA_MACH_EMIN, FLA_MACH_RMIN, FLA_MACH_EMAX, FLA_MACH_RMAX, FLA_MACH_EPS2});
  }
  // On this scale, the tiny parameters differ too.
  static double exponent_of(double x) { return std::copysign(std::log2(std::abs(x)) + 2000, x); }

  // The reflector of the first `count` elements of x, by the function for pointers of its type.
  int reflector_at_pointers(Dim count) {
    const FLA_Obj chi = alpha(), x2 = x(), tau = rho();
    const int m = int(count), step = int(FLA_Obj_length(x2) == 1 ? FLA_Obj_col_stride(x2) : FLA_Obj_row_stride(x2));
#define REFLECTOR(letter, PTR)                                                            \
  (side() == FLA_LEFT ? FLA_Househ2_UT_l_op##letter(m, PTR(chi), PTR(x2), step, PTR(tau)) \
                      : FLA_Househ2_UT_r_op##letter(m, PTR(chi), PTR(x2), step, PTR(tau)))
    if (type == FLA_FLOAT) return REFLECTOR(s, FLA_FLOAT_PTR);
    if (type == FLA_DOUBLE) return REFLECTOR(d, FLA_DOUBLE_PTR);
    return type == FLA_COMPLEX ? REFLECTOR(c, FLA_COMPLEX_PTR) : REFLECTOR(z, FLA_DOUBLE_COMPLEX_PTR);
#undef REFLECTOR
  }

  FLA_Error initialized_{};
  FLA_Obj made_{}, workspace_{};
  dcomplex number_{};
};

#define ROW(...)                                                        \
  if (rows.size() == wanted) return static_cast<double>((__VA_ARGS__)); \
  rows.emplace_back(#__VA_ARGS__);

// clang-format off
double Calls::visit(std::size_t wanted) {
  // Lifetime
  ROW(FLA_Initialized())
  ROW(FLA_Init_safe(&initialized_), FLA_Finalize_safe(initialized_), initialized_ + 10 * FLA_Initialized())
  ROW(FLA_Finalize(), number_.real = FLA_Initialized(), FLA_Init(), number_.real + 10 * FLA_Initialized())
  ROW(FLA_Finalize(), FLA_Init_safe(&initialized_), FLA_Finalize_safe(initialized_), number_.real = FLA_Initialized(),
      FLA_Init(), initialized_ + 10 * number_.real)
  ROW(number_.real = FLA_Check_error_level_set(FLA_MIN_ERROR_CHECKING), number_.real + 10 * FLA_Check_error_level())
  ROW(number_.real = FLA_Memory_leak_counter_set(TRUE), number_.real + 10 * FLA_Memory_leak_counter_set(FALSE))
  ROW(number_.real = FLA_Clock(), FLA_Clock() >= number_.real)

  // Objects
  ROW(FLA_Obj_create_copy_of(trans(), op_A(), &made_), kept(&made_, B()))
  ROW(FLA_Obj_create_conf_to(trans(), op_A(), &made_), FLA_Set(alpha(), made_), kept(&made_, B()))
  ROW(FLA_Obj_create_constant(2.5, &made_), FLA_Scal(made_, A()), FLA_Obj_free(&made_))
  ROW(FLA_Obj_create_complex_constant(2.5, flag::is_complex(t.type) ? 3 : 0, &made_), FLA_Scal(made_, A()),
      FLA_Obj_free(&made_))
  ROW(FLA_Obj_create_without_buffer(type, m(), n(), &made_), FLA_Obj_create_buffer(0, 0, &made_), FLA_Copy(A(), made_),
      kept(&made_, B()))
  ROW(FLA_Obj_create(type, 2, 2, 0, 0, &made_), FLA_Obj_free_buffer(&made_), FLA_Obj_buffer_is_null(made_) + 2 *
      FLA_Obj_free_without_buffer(&made_))
  ROW(FLA_Copy_buffer_to_object(plain_or(FLA_TRANSPOSE), n(), k(), array(), 2, 16, 0, 0, factor('A', FLA_TRANSPOSE)))
  ROW(FLA_Copy_object_to_buffer(plain_or(FLA_TRANSPOSE), 0, 0, factor('A', FLA_TRANSPOSE), n(), k(), array(), 2, 16))
  ROW(FLA_Axpy_buffer_to_object(plain_or(FLA_TRANSPOSE), alpha(), n(), k(), array(), 1, 16, 0, 0,
      factor('A', FLA_TRANSPOSE)))
  ROW(FLA_Axpy_object_to_buffer(plain_or(FLA_TRANSPOSE), alpha(), 0, 0, factor('A', FLA_TRANSPOSE), n(), k(), array(),
      1, 16))

  // Queries
  ROW(FLA_Obj_datatype(sample()))
  ROW(FLA_Obj_datatype_proj_to_real(sample()))
  ROW(FLA_Obj_datatype_proj_to_complex(sample()))
  ROW(FLA_Obj_datatype_proj_to_real(FLA_ONE) + 1000 * FLA_Obj_datatype_proj_to_real(integers('p', 1)))
  ROW(FLA_Obj_elem_size(sample()))
  ROW(FLA_Obj_elemtype(sample()))
  ROW(FLA_Obj_length(sample()))
  ROW(FLA_Obj_width(sample()))
  ROW(FLA_Obj_min_dim(sample()))
  ROW(FLA_Obj_max_dim(sample()))
  ROW(FLA_Obj_row_offset(sample()))
  ROW(FLA_Obj_col_offset(sample()))
  ROW(FLA_Obj_base_length(sample()))
  ROW(FLA_Obj_base_width(sample()))
  ROW(FLA_Obj_buffer_is_null(sample()))
  ROW(FLA_Obj_is_scalar(sample()))
  ROW(FLA_Obj_is_vector(sample()))
  ROW(FLA_Obj_has_zero_dim(sample()))
  ROW(FLA_Obj_is_int(sample()) + 2 * FLA_Obj_is_int(FLA_ONE) + 4 * FLA_Obj_is_int(integers('p', 1)))
  ROW(FLA_Obj_is_floating_point(sample()) + 2 * FLA_Obj_is_floating_point(FLA_ONE) + 4 *
      FLA_Obj_is_floating_point(integers('p', 1)))
  ROW(FLA_Obj_is_constant(sample()) + 2 * FLA_Obj_is_constant(FLA_ONE) + 4 * FLA_Obj_is_constant(integers('p', 1)))
  ROW(FLA_Obj_is_real(sample()) + 2 * FLA_Obj_is_real(FLA_ONE) + 4 * FLA_Obj_is_real(integers('p', 1)))
  ROW(FLA_Obj_is_complex(sample()) + 2 * FLA_Obj_is_complex(FLA_ONE) + 4 * FLA_Obj_is_complex(integers('p', 1)))
  ROW(FLA_Obj_is_single_precision(sample()) + 2 * FLA_Obj_is_single_precision(FLA_ONE) + 4 *
      FLA_Obj_is_single_precision(integers('p', 1)))
  ROW(FLA_Obj_is_double_precision(sample()) + 2 * FLA_Obj_is_double_precision(FLA_ONE) + 4 *
      FLA_Obj_is_double_precision(integers('p', 1)))
  ROW(FLA_Obj_datatype_size(type))
  ROW(FLA_Obj_vector_dim(x()))
  ROW(FLA_Obj_vector_inc(x()) == (FLA_Obj_length(x()) == 1 ? FLA_Obj_col_stride(x()) : FLA_Obj_row_stride(x())))
  ROW(FLA_Obj_buffer_at_view(A()) == FLA_Submatrix_at(type, FLA_Obj_base_buffer(A()), 2, 1, FLA_Obj_row_stride(A()),
      FLA_Obj_col_stride(A())))
  ROW(FLA_Obj_is_conformal_to(trans(), matrix('A', n(), m()), B()))
  ROW(part_2x2(), FLA_Obj_is(*view(1), *view(4)) + 2 * FLA_Obj_is(*view(1), B()))
  ROW(FLA_Obj_equals(A(), B()))
  ROW(FLA_Copy(A(), B()), FLA_Obj_equals(A(), B()))
  ROW(FLA_Set(FLA_TWO, rho()), FLA_Obj_equals(rho(), FLA_TWO) + 2 * FLA_Obj_equals(rho(), FLA_ONE))
  ROW(FLA_Obj_extract_real_scalar(real('a'), &number_.real), number_.real)
  ROW(FLA_Obj_extract_complex_scalar(flag::is_complex(t.type) ? alpha() : FLA_TWO, &number_), number_.real + 3 *
      number_.imag)
  ROW(FLA_Obj_extract_real_part(uncut(x()), real('R', n())), FLA_Obj_free(&made_))
  ROW(FLA_Obj_extract_imag_part(uncut(x()), real('R', n())), FLA_Obj_free(&made_))
  ROW(shown(sample()))
  ROW(shown(factored_pivots()))
  ROW(shown(FLA_MINUS_ONE_HALF))
  ROW(pointed_at(A()) + 10 * pointed_at(FLA_ONE_HALF) + 100 * *FLA_INT_PTR(FLA_THREE))
  ROW(made_ = factored_pivots(), *FLA_INT_PTR(made_))
  ROW(log(pointed_at(machine_constant())))
  ROW(FLA_Set(machine_constant(), rho()), FLA_Obj_equals(rho(), machine_constant()) + log(pointed_at(rho())))

  // Views
  ROW(FLA_Part_2x2(A(), view(1), view(2), view(3), view(4), k(), option("nb", {0, 2, -1}), quadrant()))
  ROW(FLA_Part_2x1(A(), view(1), view(2), k(), end()))
  ROW(FLA_Part_1x2(A(), view(1), view(2), k(), side()))
  ROW(repart_2x2(), FLA_Cont_with_3x3_to_2x2(view(5), view(6), *view(11), *view(12), *view(13), *view(21), *view(22),
      *view(23), view(7), view(8), *view(31), *view(32), *view(33), FLA_TL + FLA_BR - quadrant()))
  ROW(repart_2x1(), FLA_Cont_with_3x1_to_2x1(view(5), *view(11), *view(12), view(6), *view(13), FLA_TOP + FLA_BOTTOM -
      end()))
  ROW(repart_1x2(), FLA_Cont_with_1x3_to_1x2(view(5), view(6), *view(11), *view(12), *view(13), FLA_LEFT + FLA_RIGHT -
      side()))
  // libflame's check refuses quadrants that do fit together.
  ROW(FLA_Check_error_level_set(FLA_NO_ERROR_CHECKING), part_2x2(),
      FLA_Merge_2x2(*view(1), *view(2), *view(3), *view(4), view(5)))
  ROW(part_2x2(), FLA_Merge_2x1(*view(2), *view(4), view(5)))
  ROW(part_2x2(), FLA_Merge_1x2(*view(3), *view(4), view(5)))

  // Utilities
  ROW(FLA_Set(alpha(), A()))
  ROW(FLA_Setr(uplo(), alpha(), A()))
  ROW(FLA_Set_diag(alpha(), A()))
  ROW(FLA_Set_to_identity(A()))
  ROW(FLA_Set_diagonal_vector(square(), x()))
  ROW(FLA_Set_diagonal_matrix(x(), square()))
  ROW(FLA_Add_to_diag(array(), A()))
  ROW(FLA_Shift_diag(conj(), alpha(), A()))
  ROW(FLA_Shift_diag(conj(), real('a'), A()))
  ROW(FLA_Scale_diag(conj(), alpha(), A()))
  ROW(FLA_Apply_diag_matrix(side(), conj(), vector('x', order()), A()))
  ROW(FLA_Apply_diag_matrix(side(), conj(), real('x', order()), A()))
  ROW(FLA_Obj_set_real_part(real('a'), A()), 0)
  ROW(FLA_Obj_set_imag_part(real('a'), A()), 0)
  ROW(FLA_Absolute_value(rho()))
  ROW(FLA_Absolute_square(rho()))
  ROW(FLA_Conjugate(A()))
  ROW(FLA_Conjugate_r(uplo(), square()))
  ROW(FLA_Transpose(square()))
  ROW(FLA_Invert(conj(), divisor('x', n(), 1)))
  ROW(FLA_Negate(A()))
  ROW(FLA_Sqrt(definite(1)))
  ROW(FLA_Sqrt(rho()))
  ROW(FLA_Mult_add(alpha(), beta(), rho()))
  ROW(FLA_Scal_elemwise(trans(), op_A(), B()))
  ROW(FLA_Inv_scal_elemwise(trans(), divisor('A', n(), n()), square('B')))
  ROW(FLA_Max_abs_value(A(), real('r')))
  ROW(FLA_Max_abs_value(A(), rho()))
  ROW(FLA_Max_elemwise_diff(A(), B()))
  ROW(FLA_Norm1(A(), real('r')))
  ROW(FLA_Norm1(A(), rho()))
  ROW(FLA_Norm_inf(A(), real('r')))
  ROW(FLA_Norm_frob(A(), real('r')))
  ROW(FLA_Symmetrize(uplo(), square()))
  ROW(FLA_Hermitianize(uplo(), square()))
  ROW(FLA_Triangularize(uplo(), option("diag", {FLA_UNIT_DIAG, FLA_NONUNIT_DIAG, FLA_ZERO_DIAG}), A()))
  ROW(FLA_Random_matrix(A()))
  ROW(FLA_Random_tri_matrix(uplo(), diag(), A()))
  ROW(FLA_Random_symm_matrix(uplo(), square()))
  ROW(FLA_Random_herm_matrix(uplo(), square()))
  ROW(FLA_Random_spd_matrix(uplo(), square()))
  ROW(FLA_Random_unitary_matrix(square()))

  // Level 1
  ROW(FLA_Amax(x(), integers('i', 1)))
  ROW(FLA_Asum(x(), real('r')))
  ROW(FLA_Asum(x(), rho()))
  ROW(FLA_Nrm2(x(), real('r')))
  ROW(FLA_Axpy(alpha(), A(), B()))
  ROW(FLA_Axpy(alpha(), x(), y()))
  ROW(FLA_Axpyt(trans(), alpha(), op_A(), B()))
  // libflame's check refuses every `trans`.
  ROW(FLA_Check_error_level_set(FLA_NO_ERROR_CHECKING),
      FLA_Axpyrt(uplo(), trans(), alpha(), square(), square('B')))
  ROW(FLA_Axpys(alpha(), rho(), A(), beta(), B()))
  ROW(FLA_Copy(A(), B()))
  ROW(FLA_Copy(x(), y()))
  ROW(FLA_Copyt(trans(), op_A(), B()))
  ROW(FLA_Copyr(uplo(), A(), B()))
  ROW(FLA_Copyrt(uplo(), trans(), square(), square('B')))
  ROW(FLA_Copy(of_other_type('A', m(), n()), B()))
  ROW(FLA_Copyt(trans(), of_other_type('A', n(), n()), square('B')))
  ROW(FLA_Copyr(uplo(), of_other_type('A', n(), n()), square('B')))
  ROW(FLA_Scal(first_of(A()), A()))
  ROW(FLA_Inv_scal(first_of(divisor('A', m(), 1)), divisor('A', m(), 1)))
  ROW(FLA_Axpy(FLA_TWO, A(), A()))
  ROW(FLA_Scal_elemwise(FLA_NO_TRANSPOSE, A(), A()))
  ROW(FLA_Inv_scal_elemwise(FLA_NO_TRANSPOSE, divisor('A', m(), n()), divisor('A', m(), n())))
  ROW(FLA_Axpyt(FLA_NO_TRANSPOSE, FLA_TWO, A(), A()))
  ROW(FLA_Copyt(plain_or(FLA_CONJ_NO_TRANSPOSE), A(), A()))
  ROW(FLA_Copyr(uplo(), square(), square()))
  ROW(FLA_Copyrt(uplo(), FLA_TRANSPOSE, square(), square()))
  ROW(FLA_Dot(x(), y(), rho()))
  ROW(FLA_Dotc(conj(), x(), y(), rho()))
  ROW(FLA_Dots(alpha(), x(), y(), beta(), rho()))
  ROW(FLA_Dotcs(conj(), alpha(), x(), y(), beta(), rho()))
  ROW(FLA_Dot2s(alpha(), x(), y(), beta(), rho()))
  ROW(FLA_Dot2cs(conj(), alpha(), x(), y(), beta(), rho()))
  ROW(FLA_Scal(alpha(), A()))
  ROW(FLA_Scal(real('a'), A()))
  ROW(FLA_Scalc(conj(), alpha(), A()))
  ROW(FLA_Scalr(uplo(), alpha(), square()))
  ROW(FLA_Inv_scal(alpha(), A()))
  ROW(FLA_Inv_scalc(conj(), alpha(), A()))
  ROW(FLA_Swap(A(), B()))
  ROW(FLA_Swap(x(), y()))
  ROW(FLA_Swapt(trans(), op_A(), B()))

  // Level 2
  ROW(FLA_Gemv(trans(), alpha(), op_A(), x(), beta(), vector('y', m())))
  ROW(FLA_Gemvc(trans(), conj(), alpha(), op_A(), x(), beta(), vector('y', m())))
  ROW(FLA_Ger(alpha(), vector('x', m()), y(), A()))
  ROW(FLA_Gerc(conj(), conj("conjy"), alpha(), vector('x', m()), y(), A()))
  ROW(FLA_Symv(uplo(), alpha(), square(), x(), beta(), y()))
  ROW(FLA_Hemv(uplo(), alpha(), square(), x(), beta(), y()))
  ROW(FLA_Hemvc(uplo(), conj(), alpha(), square(), x(), beta(), y()))
  ROW(FLA_Syr(uplo(), alpha(), x(), square()))
  ROW(FLA_Syr2(uplo(), alpha(), x(), y(), square()))
  ROW(FLA_Her(uplo(), real('a'), x(), hermitian('A', n())))
  ROW(FLA_Herc(uplo(), conj(), real('a'), x(), hermitian('A', n())))
  ROW(by_columns(), FLA_Her2(uplo(), alpha(), x(), y(), hermitian('A', n())))
  ROW(by_columns(), FLA_Her2c(uplo(), conj(), alpha(), x(), y(), hermitian('A', n())))
  ROW(FLA_Trmv(uplo(), trans(), diag(), triangle(n()), x()))
  ROW(FLA_Trsv(uplo(), trans(), diag(), triangle(n()), x()))
  ROW(FLA_Trmvsx(uplo(), trans(), diag(), alpha(), triangle(n()), x(), beta(), y()))
  ROW(FLA_Trsvsx(uplo(), trans(), diag(), alpha(), triangle(n()), x(), beta(), y()))

  // Level 3
  ROW(FLA_Gemm(trans(), trans("transb"), alpha(), turned('A', trans(), m(), k()), turned('B', trans("transb"), k(),
      n()), beta(), C()))
  ROW(FLA_Symm(side(), uplo(), alpha(), matrix('A', order(), order()), B(), beta(), C()))
  ROW(FLA_Hemm(side(), uplo(), alpha(), matrix('A', order(), order()), B(), beta(), C()))
  ROW(FLA_Syrk(uplo(), plain_or(FLA_TRANSPOSE), alpha(), factor('A', FLA_TRANSPOSE), beta(), square('C')))
  ROW(FLA_Herk(uplo(), plain_or(FLA_CONJ_TRANSPOSE), real('a'), factor('A', FLA_CONJ_TRANSPOSE), real('b'),
      hermitian('C', n())))
  ROW(FLA_Syr2k(uplo(), plain_or(FLA_TRANSPOSE), alpha(), factor('A', FLA_TRANSPOSE), factor('B', FLA_TRANSPOSE),
      beta(), square('C')))
  ROW(FLA_Her2k(uplo(), plain_or(FLA_CONJ_TRANSPOSE), alpha(), factor('A', FLA_CONJ_TRANSPOSE), factor('B',
      FLA_CONJ_TRANSPOSE), real('b'), hermitian('C', n())))
  ROW(FLA_Trmm(side(), uplo(), trans(), diag(), alpha(), triangle(order()), B()))
  ROW(FLA_Trsm(side(), uplo(), trans(), diag(), alpha(), triangle(order()), B()))
  ROW(by_columns(), FLA_Trmmsx(side(), uplo(), trans(), diag(), alpha(), triangle(order()), B(), beta(), C()))
  ROW(by_columns(), FLA_Trsmsx(side(), uplo(), trans(), diag(), alpha(), triangle(order()), B(), beta(), C()))

  // Factorizations
  ROW(FLA_Chol(uplo(), definite(n())))
  ROW(FLA_Chol_solve(uplo(), triangle(n()), matrix('B', n(), m()), X()))
  ROW(FLA_LU_nopiv(tall()))
  ROW(FLA_LU_nopiv_solve(triangle(n()), matrix('B', n(), m()), X()))
  ROW(by_columns(), FLA_LU_piv(A(), integers('p', min(m(), n()))))
  ROW(FLA_LU_piv(matrix('A', n(), n() + k()), pivots()))
  ROW(FLA_LU_piv_solve(triangle(n()), factored_pivots(), matrix('B', n(), m()), X()))
  ROW(FLA_Apply_pivots(side(), plain_or(FLA_TRANSPOSE), factored_pivots(), square()))
  ROW(by_columns(), FLA_Shift_pivots_to(FLA_LAPACK_PIVOTS, factored_pivots()))
  ROW(FLA_Form_perm_matrix(factored_pivots(), square()))
  ROW(FLA_Trinv(uplo(), diag(), triangle(n())))
  ROW(FLA_Ttmm(uplo(), hermitian('A', n())))
  ROW(FLA_SPDinv(uplo(), definite(n())))
  ROW(qr(definite(n())), FLA_Obj_free(&made_))
  ROW(qr(tall()), FLA_QR_UT_recover_tau(made_, matrix('t', n(), 1)), FLA_Obj_free(&made_))
  ROW(qr(tall()), FLA_QR_UT_solve(tall(), made_, matrix('B', n() + k(), m()), X()), FLA_Obj_free(&made_))
  ROW(qr(tall()), FLA_QR_UT_form_Q(tall(), made_, matrix('Q', n() + k(), n() + k())), FLA_Obj_free(&made_))
  ROW(FLA_QR_UT_create_T(A(), &made_), number_.real = double(FLA_Obj_width(made_) + 10 * FLA_Obj_length(made_)),
      FLA_Obj_free(&made_), number_.real)
  ROW(FLA_QR_UT_recover_tau(matrix('T', 3, n() + k()), matrix('t', n(), 1)))
  ROW(FLA_QR_UT_recover_tau(T(), matrix('t', n(), 1)))
  ROW(FLA_Househ2_UT(side(), alpha(), x(), rho()))
  ROW(FLA_Set(FLA_ZERO, x()), FLA_Househ2_UT(side(), alpha(), x(), rho()))
  ROW(reflector_at_pointers(n()))
  ROW(reflector_at_pointers(0))
  ROW(FLA_Set(FLA_ZERO, x()), reflector_at_pointers(n()))
  // libflame takes the sign of a complex zero to be 1 + i.
  ROW(flag::is_complex(t.type) || FLA_Set(FLA_ZERO, alpha()), reflector_at_pointers(n()))
  ROW(FLA_Set(FLA_ZERO, x()), FLA_Set(FLA_ZERO, alpha()), reflector_at_pointers(n()))
  ROW(FLA_Mach_params(machine_parameter(), real('r')))
  ROW(exponent_of(FLA_Mach_params_ops(machine_parameter())))
  ROW(exponent_of(FLA_Mach_params_opd(machine_parameter())))
  ROW(FLA_Apply_H2_UT(FLA_LEFT, alpha(), matrix('u', m(), 1), matrix('y', 1, n()), A()))
  ROW(FLA_Apply_H2_UT(FLA_RIGHT, alpha(), matrix('u', 1, n()), matrix('y', m(), 1), A()))
  ROW(FLA_Accum_T_UT(FLA_FORWARD, FLA_COLUMNWISE, tall(), matrix('t', n(), 1), T()))
  ROW(qr(tall()), FLA_Apply_Q_UT_create_workspace(made_, matrix('B', n() + k(), n() + k()), &workspace_),
      FLA_Apply_Q_UT(side(), plain_or(FLA_CONJ_TRANSPOSE), FLA_FORWARD, FLA_COLUMNWISE, tall(), made_, workspace_,
                     matrix('B', n() + k(), n() + k())), FLA_Obj_free(&workspace_), FLA_Obj_free(&made_))
  return 0;
}
// clang-format on

Effects run_row(std::size_t row, Arguments& arguments) {
  FLA_Init();
  FLA_Check_error_level_set(FLA_FULL_ERROR_CHECKING);
  srand(1);  // NOLINT(bugprone-random-generator-seed): both libraries must draw the same numbers
  Calls calls(arguments);
  const double result = calls.visit(row);
  calls.rows.clear();
  if (arguments.again) arguments.again([&] { calls.visit(row); });
  return calls.finish(result);
}

std::vector<std::string> list_rows(Arguments& arguments) {
  Calls calls(arguments);
  calls.visit(SIZE_MAX);
  return calls.rows;
}

}  // namespace
}  // namespace test
