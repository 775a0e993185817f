/* A program for libflame's FLASH interface. It prints every result, so that its two builds can be compared. */
#include "FLAME.h"

enum { order = 11, sides = 5 };
static dim_t tile = 4;
static FLA_Datatype type = FLA_DOUBLE;

static dim_t parts(void) { return type == FLA_DOUBLE ? 1 : 2; }

/* Hermitian and positive definite if it is square. */
static void fill(double* a, dim_t m, dim_t n, dim_t rs, dim_t cs, dim_t seed) {
  for (dim_t j = 0; j < n; ++j) {
    for (dim_t i = 0; i < m; ++i) {
      double* entry = a + parts() * (i * rs + j * cs);
      entry[0] = sin((double)(seed + i * j + 3 * (i + j))) + (i == j ? 2 * order : 0);
      if (parts() == 2) entry[1] = sin((double)seed * ((double)i - (double)j));
    }
  }
}

static FLA_Obj flat_sample(dim_t m, dim_t n, dim_t seed) {
  FLA_Obj F;
  FLA_Obj_create(type, m, n, 1, m, &F);
  fill(FLA_Obj_buffer_at_view(F), m, n, FLA_Obj_row_stride(F), FLA_Obj_col_stride(F), seed);
  return F;
}

static FLA_Obj sample(dim_t m, dim_t n, dim_t seed) {
  FLA_Obj F = flat_sample(m, n, seed), H;
  FLASH_Obj_create_hier_copy_of_flat(F, 1, &tile, &H);
  FLA_Obj_free(&F);
  return H;
}

static void print(const char* name, FLA_Obj H) {
  static double a[2 * 12 * 12];
  const dim_t m = FLASH_Obj_scalar_length(H), n = FLASH_Obj_scalar_width(H);
  FLASH_Copy_hier_to_buffer(0, 0, H, m, n, a, 1, m);
  printf("%s %lu %lu", name, m, n);
  for (dim_t k = 0; k < parts() * m * n; ++k) printf(" %.15g", a[k]);
  printf("\n");
}

static void print_shape(const char* name, FLA_Obj H) {
  printf("%s %lu %lu at %lu %lu of %lu %lu, depth %lu, %d\n", name, FLA_Obj_length(H), FLA_Obj_width(H),
         FLA_Obj_row_offset(H), FLA_Obj_col_offset(H), FLA_Obj_base_length(H), FLA_Obj_base_width(H),
         FLASH_Obj_depth(H), FLA_Obj_elemtype(H) == FLA_MATRIX);
}

#define SHOW(call, H) (printf("returns %d\n", call), print(#call, H))

static void objects(void) {
  dim_t b_m[] = {2, 3}, b_n[] = {3, 2}, rows[2], columns[2];
  double array[2 * order * sides];
  FLA_Obj F = flat_sample(order, sides, 1), corner = flat_sample(3, 2, 2), H, G, flat, TL, TR, BL, BR;
  FLASH_Obj_create_ext(type, order, sides, 2, b_m, b_n, &H);
  print_shape("two levels", H);
  printf("blocks %lu", FLASH_Obj_blocksizes(H, rows, columns));
  printf(" %lu %lu %lu %lu %d\n", rows[0], rows[1], columns[0], columns[1], FLASH_Obj_datatype(H));
  SHOW(FLASH_Obj_hierarchify(F, H), H);
  SHOW(FLASH_Copy_flat_to_hier(corner, 5, 1, H), H);
  const FLA_Obj inner = FLASH_OBJ_PTR_AT(H)[1];
  printf("inner %lu %lu %lu\n", FLA_Obj_length(inner), FLA_Obj_width(inner), FLASH_Obj_depth(inner));
  FLASH_Obj_create_copy_of(FLA_NO_TRANSPOSE, H, &G);
  print_shape("copy", G);
  FLASH_Copy_hier_to_flat(7, 2, G, corner);
  FLASH_Obj_free(&G);
  FLASH_Obj_create_hier_conf_to_flat(FLA_NO_TRANSPOSE, corner, 1, &tile, &G);
  SHOW(FLASH_Obj_hierarchify(corner, G), G);
  FLASH_Obj_free(&G);
  FLASH_Obj_create_flat_copy_of_hier(H, &flat);
  FLASH_Obj_flatten(H, F);
  printf("flat %g %lu\n", FLA_Max_elemwise_diff(F, flat), FLA_Obj_length(flat));
  FLASH_Obj_free(&H);

  for (int by_rows = 0; by_rows < 2; ++by_rows) {
    const dim_t rs = by_rows ? sides : 1, cs = by_rows ? 1 : order;
    fill(array, order, sides, rs, cs, 3);
    FLASH_Obj_create_without_buffer(type, order, sides, 1, &tile, &H);
    FLASH_Obj_attach_buffer(array, rs, cs, &H);
    print_shape("attached", H);
    SHOW(FLASH_Scal(FLA_TWO, H), H);
    printf("array %.15g %.15g\n", array[7], *(double*)FLA_Obj_buffer_at_view(FLASH_OBJ_PTR_AT(H)[1]));
    FLASH_Obj_free_without_buffer(&H);
  }

  H = sample(order, order, 4);
  FLASH_Part_create_2x2(H, &TL, &TR, &BL, &BR, 6, 3, FLA_BR);
  print_shape("part", BR);
  FLASH_Set(FLA_MINUS_ONE, BR);
  SHOW(FLASH_Copy_buffer_to_hier(2, 3, array, 1, 2, 1, 2, TL), H);
  if (type == FLA_DOUBLE) FLASH_Obj_show("shown", TR, "%.2f", "end");
  FLASH_Part_free_2x2(&TL, &TR, &BL, &BR);
  FLASH_Part_create_2x1(H, &TL, &BL, 5, FLA_TOP);
  print("bottom", BL);
  FLASH_Part_free_2x1(&TL, &BL);
  FLASH_Part_create_1x2(H, &TL, &TR, 2, FLA_RIGHT);
  print("right", TR);
  FLASH_Obj_create_flat_conf_to_hier(FLA_NO_TRANSPOSE, TR, &G);
  print_shape("flat like it", G);
  FLA_Obj_free(&G);
  FLASH_Part_free_1x2(&TL, &TR);
  FLASH_Obj_free(&H);
  FLA_Obj_free(&F);
  FLA_Obj_free(&flat);
  FLA_Obj_free(&corner);
}

static FLA_Obj block_at(FLA_Obj H, dim_t i, dim_t j) { return FLASH_OBJ_PTR_AT(H)[i + j * FLA_Obj_length(H)]; }

/* Each block is a contiguous object of its own, and pointers to them stay current across operations on the whole. */
static void blocks(void) {
  dim_t sizes[] = {2, 2};
  FLA_Obj F = flat_sample(order, order, 1), A = sample(order, order, 2), H, G, TL, TR, BL, BR;
  double* first = FLA_Obj_buffer_at_view(block_at(A, 0, 0));
  double* last = FLA_Obj_base_buffer(block_at(A, 2, 2));
  print_shape("block", block_at(A, 2, 1));
  printf("stride %lu\n", FLA_Obj_col_stride(block_at(A, 2, 1)));
  last[0] += 5;
  FLA_Scal(FLA_ONE_HALF, block_at(A, 1, 0));
  FLASH_Queue_begin();
  FLASH_Chol(FLA_LOWER_TRIANGULAR, A);
  FLASH_Trinv(FLA_LOWER_TRIANGULAR, FLA_NONUNIT_DIAG, A);
  FLASH_Queue_end();
  FLASH_Copy_buffer_to_hier(2, 1, last, 1, 2, 3, 3, A);
  printf("memory");
  for (dim_t k = 0; k < parts() * order * order; ++k) printf(" %.15g", first[k]);
  printf("\n");
  FLASH_Random_spd_matrix(FLA_UPPER_TRIANGULAR, A);
  first[0] = last[0];
  print("random", A);

  FLASH_Obj_create_hier_copy_of_flat(F, 2, sizes, &H);
  const FLA_Obj inner = block_at(H, 1, 2);
  double* leaf = FLA_Obj_buffer_at_view(block_at(inner, 1, 1));
  print_shape("inner", inner);
  leaf[0] = 7;
  SHOW(FLASH_Scal(FLA_TWO, inner), H);
  FLASH_Hermitianize(FLA_UPPER_TRIANGULAR, H);
  FLASH_Scal(FLA_MINUS_ONE, H);
  printf("leaf %.15g %.15g %d\n", leaf[0], leaf[1], FLA_Obj_elem_size(H) == sizeof(FLA_Obj));

  FLASH_Part_create_2x2(A, &TL, &TR, &BL, &BR, 3, 2, FLA_TL);
  FLASH_Obj_create_copy_of(FLA_NO_TRANSPOSE, BR, &G);
  print_shape("copy of a part", G);
  print("copy of a part", G);
  FLASH_Part_free_2x2(&TL, &TR, &BL, &BR);
  FLASH_Obj_free(&G);
  FLASH_Obj_free(&H);
  FLASH_Obj_free(&A);
  FLA_Obj_free(&F);
}

/* By blocks, as libflame's papers write it. Outside the queue, the diagonal block is reached as a flat object. */
static void cholesky_by_blocks(FLA_Obj A, FLA_Bool queued) {
  FLA_Obj ATL, ATR, ABL, ABR, A00, A01, A02, A10, A11, A12, A20, A21, A22;
  FLA_Part_2x2(A, &ATL, &ATR, &ABL, &ABR, 0, 0, FLA_TL);
  while (FLA_Obj_length(ATL) < FLA_Obj_length(A)) {
    FLA_Repart_2x2_to_3x3(ATL, ATR, &A00, &A01, &A02, &A10, &A11, &A12, ABL, ABR, &A20, &A21, &A22, 1, 1, FLA_BR);
    print_shape("A21", A21);
    if (queued) {
      FLASH_Chol(FLA_LOWER_TRIANGULAR, A11);
    } else {
      FLA_Chol(FLA_LOWER_TRIANGULAR, *FLASH_OBJ_PTR_AT(A11));
    }
    if (FLA_Obj_length(A21) > 0) {
      FLASH_Trsm(FLA_RIGHT, FLA_LOWER_TRIANGULAR, FLA_CONJ_TRANSPOSE, FLA_NONUNIT_DIAG, FLA_ONE, A11, A21);
      FLASH_Herk(FLA_LOWER_TRIANGULAR, FLA_NO_TRANSPOSE, FLA_MINUS_ONE, A21, FLA_ONE, A22);
    }
    FLA_Cont_with_3x3_to_2x2(&ATL, &ATR, A00, A01, A02, A10, A11, A12, &ABL, &ABR, A20, A21, A22, FLA_TL);
  }
}

static void partitions(void) {
  FLA_Obj A = sample(order, order, 5), B = sample(order, order, 6), AT, AB, AL, AR, A0, A1, A2;
  cholesky_by_blocks(A, FALSE);
  print("by blocks", A);
  FLASH_Queue_begin();
  cholesky_by_blocks(B, TRUE);
  FLASH_Trinv(FLA_LOWER_TRIANGULAR, FLA_NONUNIT_DIAG, B);
  FLASH_Queue_end();
  print("queued", B);

  /* Backwards, so that the short block comes first. */
  FLA_Part_2x1(A, &AT, &AB, 0, FLA_BOTTOM);
  while (FLA_Obj_length(AT) > 0) {
    FLA_Repart_2x1_to_3x1(AT, &A0, &A1, AB, &A2, min(2, FLA_Obj_length(AT)), FLA_TOP);
    print_shape("rows", A1);
    SHOW(FLASH_Scal(FLA_MINUS_ONE, A1), A);
    FLA_Cont_with_3x1_to_2x1(&AT, A0, A1, &AB, A2, FLA_BOTTOM);
  }
  FLA_Part_1x2(A, &AL, &AR, 1, FLA_RIGHT);
  FLA_Repart_1x2_to_1x3(AL, AR, &A0, &A1, &A2, 1, FLA_LEFT);
  print_shape("columns", A1);
  const FLA_Obj* blocks = FLASH_OBJ_PTR_AT(A1);
  const FLA_Obj last = blocks[2 * FLA_Obj_row_stride(A1) + FLA_Obj_col_stride(A1)];
  printf("last %lu %lu %.15g\n", FLA_Obj_length(last), FLA_Obj_width(last), *(double*)FLA_Obj_buffer_at_view(last));
  FLASH_Obj_free(&A);
  FLASH_Obj_free(&B);
}

/* They run at once, and give their own results. */
static void flat_calls_in_a_queue(void) {
  FLA_Obj A = sample(order, order, 5), F;
  double f[4] = {1, 2, 2, 1};
  FLA_Obj_create_without_buffer(FLA_DOUBLE, 2, 2, &F);
  FLA_Obj_attach_buffer(f, 1, 2, &F);
  FLASH_Queue_begin();
  FLASH_Chol(FLA_LOWER_TRIANGULAR, A);
  FLA_Scal(FLA_TWO, F);
  printf("scaled %g\n", f[0]);
  f[1] = 5;
  FLASH_Trinv(FLA_LOWER_TRIANGULAR, FLA_NONUNIT_DIAG, A);
  printf("indefinite %d\n", FLA_Chol(FLA_LOWER_TRIANGULAR, F));
  f[1] = 7;
  FLASH_Ttmm(FLA_LOWER_TRIANGULAR, A);
  FLASH_Queue_end();
  printf("kept %g\n", f[1]);
  print("inverse", A);
  FLA_Obj_free_without_buffer(&F);
  FLASH_Obj_free(&A);
}

static void products(void) {
  FLA_Obj A = sample(order, order, 1), B = sample(order, sides, 2), C = sample(order, sides, 3);
  FLA_Obj S = sample(order, order, 4), x = sample(order, 1, 5), y = sample(order, 1, 6), R = sample(sides, order, 7);
  SHOW(FLASH_Axpy(FLA_TWO, B, C), C);
  SHOW(FLASH_Axpyt(FLA_TRANSPOSE, FLA_ONE_HALF, B, R), R);
  SHOW(FLASH_Gemv(FLA_TRANSPOSE, FLA_TWO, A, x, FLA_MINUS_ONE, y), y);
  SHOW(FLASH_Trsv(FLA_UPPER_TRIANGULAR, FLA_NO_TRANSPOSE, FLA_NONUNIT_DIAG, A, y), y);
  SHOW(FLASH_Gemm(FLA_CONJ_TRANSPOSE, FLA_TRANSPOSE, FLA_ONE_HALF, A, R, FLA_TWO, C), C);
  SHOW(FLASH_Symm(FLA_LEFT, FLA_UPPER_TRIANGULAR, FLA_ONE, A, B, FLA_ONE_HALF, C), C);
  SHOW(FLASH_Hemm(FLA_LEFT, FLA_LOWER_TRIANGULAR, FLA_ONE, A, B, FLA_ZERO, C), C);
  SHOW(FLASH_Herk(FLA_LOWER_TRIANGULAR, FLA_NO_TRANSPOSE, FLA_ONE, B, FLA_TWO, S), S);
  SHOW(FLASH_Her2k(FLA_LOWER_TRIANGULAR, FLA_NO_TRANSPOSE, FLA_ONE, B, C, FLA_ONE, S), S);
  SHOW(FLASH_Syrk(FLA_UPPER_TRIANGULAR, FLA_TRANSPOSE, FLA_ONE, R, FLA_ONE, S), S);
  SHOW(FLASH_Syr2k(FLA_UPPER_TRIANGULAR, FLA_NO_TRANSPOSE, FLA_TWO, B, C, FLA_ONE, S), S);
  SHOW(FLASH_Trmm(FLA_RIGHT, FLA_UPPER_TRIANGULAR, FLA_TRANSPOSE, FLA_UNIT_DIAG, FLA_TWO, A, R), R);
  SHOW(FLASH_Trsm(FLA_LEFT, FLA_LOWER_TRIANGULAR, FLA_CONJ_TRANSPOSE, FLA_NONUNIT_DIAG, FLA_TWO, A, C), C);
  SHOW(FLASH_Copyt(FLA_CONJ_TRANSPOSE, C, R), R);
  SHOW(FLASH_Copy(C, B), B);
  FLA_Obj norm = flat_sample(1, 1, 0);
  FLASH_Norm1(S, norm);
  printf("norm %.15g %.15g\n", *(double*)FLA_Obj_buffer_at_view(norm), FLASH_Max_elemwise_diff(A, S));
  FLA_Obj_free(&norm);
  FLA_Obj* all[] = {&A, &B, &C, &S, &x, &y, &R};
  for (int k = 0; k < 7; ++k) FLASH_Obj_free(all[k]);
}

static void factorizations(void) {
  FLA_Obj original = sample(order, order, 1), B = sample(order, sides, 2), A, X, p;
  FLASH_Obj_create_copy_of(FLA_NO_TRANSPOSE, original, &A);
  FLASH_Obj_create_conf_to(FLA_NO_TRANSPOSE, B, &X);
  FLASH_Obj_create(FLA_INT, order, 1, 1, &tile, &p);
  SHOW(FLASH_Chol(FLA_UPPER_TRIANGULAR, A), A);
  SHOW(FLASH_Chol_solve(FLA_UPPER_TRIANGULAR, A, B, X), X);
  SHOW(FLASH_Trinv(FLA_UPPER_TRIANGULAR, FLA_NONUNIT_DIAG, A), A);
  SHOW(FLASH_Ttmm(FLA_UPPER_TRIANGULAR, A), A);
  FLASH_Copy(original, A);
  SHOW(FLASH_SPDinv(FLA_LOWER_TRIANGULAR, A), A);
  FLASH_Copy(original, A);
  SHOW(FLASH_LU_nopiv(A), A);
  SHOW(FLASH_LU_nopiv_solve(A, B, X), X);

  /* A rank-5 update that outweighs the diagonal, so that rows must move. */
  FLASH_Copy(original, A);
  FLASH_Gemm(FLA_NO_TRANSPOSE, FLA_TRANSPOSE, FLA_MINUS_ONE, B, X, FLA_ONE, A);
  SHOW(FLASH_LU_piv(A, p), A);
  int pivots[order];
  FLASH_Copy_hier_to_buffer(0, 0, p, order, 1, pivots, 1, order);
  for (int k = 0; k < order; ++k) printf("pivot %d\n", pivots[k]);
  SHOW(FLASH_LU_piv_solve(A, p, B, X), X);

  SHOW(FLASH_Random_matrix(X), X);
  SHOW(FLASH_Random_spd_matrix(FLA_LOWER_TRIANGULAR, A), A);
  FLA_Obj* all[] = {&original, &A, &B, &X, &p};
  for (int k = 0; k < 5; ++k) FLASH_Obj_free(all[k]);
}

/* libflame needs the tiles to divide the width. */
static void qr(void) {
  FLA_Obj F = flat_sample(order, 2 * tile, 1), B = sample(order, sides, 2), X = sample(2 * tile, sides, 3), A, TW, W;
  FLASH_QR_UT_create_hier_matrices(F, 1, &tile, &A, &TW);
  printf("qr %d\n", FLASH_QR_UT(A, TW));
  SHOW(FLASH_QR_UT_solve(A, TW, B, X), X);
  FLASH_Apply_Q_UT_create_workspace(TW, B, &W);
  print_shape("workspace", W);
  print("factors", A);
  SHOW(FLASH_Apply_Q_UT(FLA_LEFT, FLA_CONJ_TRANSPOSE, FLA_FORWARD, FLA_COLUMNWISE, A, TW, W, B), B);
  double column[2 * 4];
  FLASH_Copy_hier_to_buffer(tile, 2 * tile - 1, TW, tile, 1, column, 1, tile);
  printf("T %.15g %.15g\n", column[0], column[parts() * (tile - 1)]);
  FLA_Obj_free(&F);
  FLA_Obj* all[] = {&A, &B, &X, &TW, &W};
  for (int k = 0; k < 5; ++k) FLASH_Obj_free(all[k]);
}

/* Here libflame reports success. */
static void failures(void) {
  double negative = -1;
  for (int queued = 0; queued < 2; ++queued) {
    FLA_Obj A = sample(order, order, 1), F;
    FLASH_Copy_buffer_to_hier(1, 1, &negative, 1, 1, 6, 6, A);
    FLASH_Obj_create_flat_copy_of_hier(A, &F);
    printf("%d ", FLA_Chol(FLA_LOWER_TRIANGULAR, F));
    if (queued) FLASH_Queue_begin();
    printf("%d ", FLASH_Chol(FLA_LOWER_TRIANGULAR, A));
    printf("%d ", FLA_Scal(FLA_TWO, F));
#ifdef FLAMEGPU_COMPAT_FLASH_H
    if (queued) printf("%d ", FLASH_Queue_end());
#endif
    FLASH_Obj_free(&A);
    FLA_Obj_free(&F);
  }
}

/* One of FLAG's scopes inside a queue, where each reports only its own failure. */
static void scope_in_a_queue(void) {
#ifdef FLAMEGPU_COMPAT_FLASH_H
  double negative = -1;
  FLA_Obj A = sample(order, order, 1), F;
  FLA_Obj_create(type, 2, 2, 0, 0, &F);
  FLA_Set(FLA_ONE, F);
  FLASH_Copy_buffer_to_hier(1, 1, &negative, 1, 1, 6, 6, A);
  FLASH_Queue_begin();
  FLASH_Chol(FLA_LOWER_TRIANGULAR, A);
  FLAG_Begin();
  FLAG_Chol(FLAG_LOWER_TRIANGULAR, F);
  printf("%d ", FLAG_End());
  printf("%d", FLASH_Queue_end());
  FLASH_Obj_free(&A);
  FLA_Obj_free(&F);
#endif
}

/* Debian's libflame lacks these. */
static void gpu_switches(void) {
#ifdef FLAMEGPU_COMPAT_FLASH_H
  FLASH_Queue_set_gpu_num_blocks(8);
  printf("%d %d %d", FLASH_Queue_get_enabled_gpu(), FLASH_Queue_enable_gpu() == FLA_SUCCESS,
         FLASH_Queue_disable_gpu() == FLA_SUCCESS);
#endif
}

static void misuse(const char* kind) {
  FLA_Obj A = sample(order, order, 1), B = sample(sides, sides, 2), AT, AB, A0, A1, A2;
  dim_t none = 0;
  FLA_Part_2x1(A, &AT, &AB, 2, FLA_TOP);
  if (strcmp(kind, "block") == 0) FLASH_Obj_create(type, 3, 3, 1, &none, &A0);
  if (strcmp(kind, "sizes") == 0) FLASH_Axpy(FLA_ONE, A, B);
  if (strcmp(kind, "repart") == 0) FLA_Repart_2x1_to_3x1(AT, &A0, &A1, AB, &A2, 2, FLA_BOTTOM);
  if (strcmp(kind, "end") == 0) FLASH_Queue_end();
  if (strcmp(kind, "small") == 0) FLASH_QR_UT(A, B);
  AT = A;
  FLASH_Obj_free(&A);
  FLASH_Obj_free(&B);
  if (strcmp(kind, "freed") == 0) FLASH_Chol(FLA_LOWER_TRIANGULAR, AT);
}

int main(int argc, char** argv) {
  FLA_Init();
  FLA_Memory_leak_counter_set(TRUE);
  FLASH_Queue_set_num_threads(2);
  FLASH_Queue_set_sorting(TRUE);
  FLASH_Queue_set_verbose_output(FLASH_QUEUE_VERBOSE_NONE);
  FLASH_Queue_set_data_affinity(FLASH_QUEUE_AFFINITY_NONE);
  if (argc > 1 && strcmp(argv[1], "failures") == 0) {
    failures();
  } else if (argc > 1 && strcmp(argv[1], "scope") == 0) {
    scope_in_a_queue();
  } else if (argc > 1 && strcmp(argv[1], "gpu") == 0) {
    gpu_switches();
  } else if (argc > 1) {
    misuse(argv[1]);
  }
  for (int turn = 0; turn < 3 && argc == 1; ++turn) {
    type = turn == 1 ? FLA_DOUBLE_COMPLEX : FLA_DOUBLE;
    if (turn == 2) printf("disable %d\n", FLASH_Queue_disable());
    printf("queue %d %u\n", FLASH_Queue_get_enabled(), FLASH_Queue_get_num_threads());
    objects();
    blocks();
    partitions();
    flat_calls_in_a_queue();
    products();
    factorizations();
    qr();
  }
  if (argc == 1) printf("enable %d\n", FLASH_Queue_enable());
  if (argc == 1) printf("queue %d\n", FLASH_Queue_get_enabled());
  FLA_Finalize();
  return 0;
}
