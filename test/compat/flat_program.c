/* Where FLAME/C's meaning is not that of the FLAG_ names. It prints every result, so that its two builds can be
 * compared. */
#include "FLAME.h"

#include <malloc.h>

static FLA_Datatype type;

static int is_complex(void) { return type == FLA_DOUBLE_COMPLEX; }

static double* at(FLA_Obj A, dim_t i, dim_t j) {
  return FLA_Submatrix_at(type, FLA_Obj_buffer_at_view(A), i, j, FLA_Obj_row_stride(A), FLA_Obj_col_stride(A));
}

static void print(const char* name, FLA_Obj A) {
  printf("%s %lu %lu", name, FLA_Obj_length(A), FLA_Obj_width(A));
  for (dim_t j = 0; j < FLA_Obj_width(A); ++j) {
    for (dim_t i = 0; i < FLA_Obj_length(A); ++i) {
      printf(" %.15g", at(A, i, j)[0]);
      if (is_complex()) printf(" %.15g", at(A, i, j)[1]);
    }
  }
  printf("\n");
}

static FLA_Obj random_matrix(dim_t m, dim_t n) {
  FLA_Obj A;
  FLA_Obj_create(type, m, n, 0, 0, &A);
  FLA_Random_matrix(A);
  return A;
}

static size_t bytes_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

/* The buffers are far larger than the objects, so that they outweigh what a back end holds on to. */
static void attached_buffers_are_freed(void) {
  enum { order = 4, rounds = 30 };
  const size_t bytes = 1000000;
  for (int way = 0; way < 3; ++way) {
    const size_t before = bytes_in_use();
    for (int k = 0; k < rounds; ++k) {
      dim_t tile = 2;
      FLA_Obj A;
      FLASH_Obj_create_without_buffer(FLA_DOUBLE, order, order, way == 2, &tile, &A);
      FLASH_Obj_attach_buffer(malloc(bytes), 1, order, &A);
      if (way == 0) FLA_Obj_free(&A);
      if (way == 1) FLA_Obj_free_buffer(&A);
      if (way == 1) FLA_Obj_free_without_buffer(&A);
      if (way == 2) FLASH_Obj_free(&A);
    }
    printf("leaks %d\n", bytes_in_use() > before + bytes * rounds / 2);
  }
}

static void a_buffer_outlives_its_object(void) {
  FLA_Obj A;
  FLA_Obj_create(FLA_DOUBLE, 4, 4, 0, 0, &A);
  FLA_Set(FLA_TWO, A);
  double* kept = FLA_Obj_base_buffer(A);
  FLA_Obj_free_without_buffer(&A);
  printf("kept %g %g\n", kept[0], kept[15]);
  free(kept);

  double array[] = {1, 2};
  FLA_Obj_create(FLA_DOUBLE, 2, 1, 0, 0, &A);
  kept = FLA_Obj_base_buffer(A);
  FLA_Obj_attach_buffer(array, 1, 2, &A);
  FLA_Negate(A);
  FLA_Obj_attach_buffer(kept, 1, 2, &A);
  FLA_Obj_free(&A);
  printf("swapped %g\n", array[1]);
}

static void freed_objects_are_empty(void) {
  FLA_Obj A = random_matrix(3, 2), unset;
  FLA_Obj_free(&A);
  memset(&unset, 0, sizeof unset);
  printf("freed %lu %lu %lu %d", FLA_Obj_length(A), FLA_Obj_width(A), FLA_Obj_max_dim(A), FLA_Obj_has_zero_dim(A));
  printf(" %d\n", FLA_Obj_free(&unset));
}

static void print_strides(FLA_Obj A) {
  printf(" %lu %lu %lu", FLA_Obj_row_stride(A), FLA_Obj_col_stride(A), FLA_Obj_vector_inc(A));
}

/* Debian's libflame pads strides to 16 bytes, which changes none of double complex elements. */
static void strides(void) {
  static const dim_t cases[][4] = {{4, 1, 1, 100}, {4, 1, 0, 0}, {4, 1, 1, 1}, {4, 1, 3, 1}, {1, 4, 0, 0},
                                   {1, 4, 1, 1},   {1, 4, 1, 3}, {1, 4, 9, 1}, {1, 1, 0, 0}, {1, 1, 1, 5},
                                   {3, 2, 0, 0},   {3, 2, 5, 1}, {0, 3, 0, 0}, {3, 0, 0, 0}};
  static dcomplex array[16];
  FLA_Obj bare;
  FLA_Obj_create_without_buffer(FLA_DOUBLE_COMPLEX, 2, 3, &bare);
  print_strides(bare);
  FLA_Obj_create_buffer(4, 1, &bare);
  FLA_Obj_free_buffer(&bare);
  print_strides(bare);
  FLA_Obj_free(&bare);
  printf(" constant %d\n", *(int*)FLA_Obj_buffer_at_view(FLA_THREE));
  for (size_t k = 0; k < sizeof cases / sizeof *cases; ++k) {
    const dim_t m = cases[k][0], n = cases[k][1], rs = cases[k][2], cs = cases[k][3];
    FLA_Obj A, B;
    printf("strides %zu:", k);
    FLA_Obj_create(FLA_DOUBLE_COMPLEX, m, n, rs, cs, &A);
    print_strides(A);
    for (int trans = FLA_NO_TRANSPOSE; trans <= FLA_TRANSPOSE; ++trans) {
      FLA_Obj_create_conf_to(trans, A, &B);
      print_strides(B);
      FLA_Obj_free(&B);
    }
    if (m * n > 0) {
      FLA_Obj_create_without_buffer(FLA_DOUBLE_COMPLEX, m, n, &B);
      FLA_Obj_attach_buffer(array, FLA_Obj_row_stride(A), FLA_Obj_col_stride(A), &B);
      print_strides(B);
      FLA_Obj_free_without_buffer(&B);
    }
    FLA_Obj_free(&A);
    printf("\n");
  }
}

static void formats(void) {
  char* all[] = {"%lf", "%10.3le", "%a", "% .2f", "%#g", "%+08.2f", "%'f", "%.1f%%"};
  FLA_Obj A = random_matrix(1, 2);
  for (size_t k = 0; k < sizeof all / sizeof *all; ++k) FLA_Obj_show("A", A, all[k], "");
  FLA_Obj_free(&A);
}

static void blas_needs_no_declaration(void) {
#if __STDC_VERSION__ <= 201710L
  double x[] = {1.5, -2};
  float y[] = {3, 4};
  int n = 2, one = 1;
  printf("blas %g %g %g\n", ddot_(&n, x, &one, x, &one), dasum_(&n, x, &one), snrm2_(&n, y, &one));
#endif
}

/* With `reduced` columns that have only zeros below the diagonal. Of T, libflame defines just the triangles. */
static void qr(dim_t m, dim_t n, dim_t reduced) {
  FLA_Obj A = random_matrix(m, n), T, left, right, below;
  FLA_Part_1x2(A, &left, &right, reduced, FLA_LEFT);
  FLA_Setr(FLA_LOWER_TRIANGULAR, FLA_ZERO, left);
  if (!is_complex() && reduced < min(m, n)) *at(A, reduced, reduced) = -0.0;
  FLA_QR_UT_create_T(A, &T);
  FLA_QR_UT(A, T);
  print("factors", A);
  for (right = T; FLA_Obj_width(right) > n - min(m, n);) {
    const dim_t order = min(FLA_Obj_length(T), FLA_Obj_width(right) - (n - min(m, n)));
    FLA_Part_1x2(right, &left, &right, order, FLA_LEFT);
    FLA_Part_2x1(left, &left, &below, order, FLA_TOP);
    FLA_Triangularize(FLA_UPPER_TRIANGULAR, FLA_NONUNIT_DIAG, left);
    print("triangle", left);
  }
  FLA_Obj_free(&A);
  FLA_Obj_free(&T);
}

/* Large enough to run by blocks on several cores. Its last column depends on every reflector. */
static void large_qr(void) {
  FLA_Obj A = random_matrix(320, 320), T, others, last;
  FLA_QR_UT_create_T(A, &T);
  FLA_QR_UT(A, T);
  FLA_Part_1x2(A, &others, &last, 1, FLA_RIGHT);
  print("last column", last);
  FLA_Obj_free(&A);
  FLA_Obj_free(&T);
}

static void failed_factorizations(void) {
  FLA_Obj A = random_matrix(4, 4), p, left, right;
  FLA_Obj_create(FLA_INT, 4, 1, 0, 0, &p);
  FLA_Part_1x2(A, &left, &right, 3, FLA_LEFT);
  FLA_Part_1x2(left, &left, &right, 2, FLA_LEFT);
  FLA_Set(FLA_ZERO, right);
  printf("singular %d\n", FLA_LU_piv(A, p));
  print("factors", A);
  FLA_Random_herm_matrix(FLA_LOWER_TRIANGULAR, A);
  *at(A, 2, 2) = -1;
  printf("indefinite %d\n", FLA_Chol(FLA_LOWER_TRIANGULAR, A));
  FLA_Obj_free(&A);
  FLA_Obj_free(&p);
}

static void divide_by_zero(FLA_Bool checking) {
  FLA_Obj A = random_matrix(1, 1);
  if (!checking) FLA_Check_error_level_set(FLA_MIN_ERROR_CHECKING);
  FLA_Inv_scal(FLA_ZERO, A);
  printf("infinite %d\n", isinf(*at(A, 0, 0)) != 0);
  FLA_Check_error_level_set(FLA_FULL_ERROR_CHECKING);
  FLA_Obj_free(&A);
}

int main(int argc, char** argv) {
  FLA_Init();
  FLA_Memory_leak_counter_set(TRUE);
  printf("clock %d\n", FLA_Clock() < 2);
  type = FLA_DOUBLE;
  if (argc > 1 && strcmp(argv[1], "zero") == 0) divide_by_zero(TRUE);
  if (argc > 1 && strcmp(argv[1], "keep") == 0) a_buffer_outlives_its_object();
  if (argc > 1 && strcmp(argv[1], "large") == 0) {
    large_qr();
    type = FLA_DOUBLE_COMPLEX;
    large_qr();
    FLA_Finalize();
  }
  if (argc > 1) return 0;

  attached_buffers_are_freed();
  freed_objects_are_empty();
  strides();
  blas_needs_no_declaration();
  divide_by_zero(FALSE);
  for (int turn = 0; turn < 2; ++turn) {
    type = turn == 0 ? FLA_DOUBLE : FLA_DOUBLE_COMPLEX;
    formats();
    qr(1, 1, 1);
    qr(5, 5, 0);
    qr(6, 4, 2);
    qr(3, 6, 1);
    qr(40, 37, 3);
    failed_factorizations();
  }
  FLA_Finalize();
  return 0;
}
