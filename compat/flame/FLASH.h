/* libflame's hierarchical objects and SuperMatrix queue, over tiled scopes. FLAME.h includes this. */
#ifndef FLAMEGPU_COMPAT_FLASH_H
#define FLAMEGPU_COMPAT_FLASH_H

#include "FLAME.h"

static inline dim_t flash_depth(FLA_Obj H) { return H.flags >> FLAG_HIER_DEPTH_SHIFT; }

/* The same elements as an ordinary object. */
static inline FLA_Obj flash_flat(FLA_Obj H) {
  H.flags &= (1U << FLAG_HIER_DEPTH_SHIFT) - 1;
  return H;
}

/* The same for an input or output of an operation, after gathering any blocks that the program holds. */
#define FLASH_IN(H) flash_flat(FLAG_Hier_gather(H, FALSE))
#define FLASH_OUT(H) flash_flat(FLAG_Hier_gather(H, TRUE))
/* One operand of each queued operation takes this form. Its innermost blocks become the tiles. */
#define FLASH_QUEUED(H) FLAG_Hier_enqueue(FLAG_Hier_gather(H, TRUE))

/* These enclose a call that has outputs: the first a queued operation, and the second a call that runs at once. */
#define FLASH_TASKS(call) flame_result(FLAG_Hier_end(call))
#define FLASH_AT_ONCE(call) (FLAG_Hier_begin(), FLASH_TASKS(call))

/* ---- The FLA_ calls for which the elements of a FLASH object are its blocks ---- */

static inline FLA_Obj flash_grid(FLA_Obj A) { return flash_depth(A) ? FLAG_Hier_grid(A) : A; }

/* The view for queries about sizes and offsets. libflame allows those on a freed object too, which is 0 x 0.
 * The build generates FLA_Obj_length and its like, and FLASH_Obj_scalar_length and its like, in FLAME_names.h. */
static inline FLA_Obj flash_shape(FLA_Obj A) {
  FLA_Obj shape = flash_grid(A);
  if (shape.m == 0 && shape.n == 0) {
    shape.slot = FLA_ZERO.slot;
    shape.generation = FLA_ZERO.generation;
  }
  return shape;
}

static inline FLAG_Dim flash_extent(FLA_Obj A, FLA_Side side, dim_t size) {
  return flash_depth(A) ? FLAG_Hier_extent(A, side, size) : flame_size(size);
}

static inline FLA_Side flash_top_or_bottom(FLA_Quadrant q) { return q == FLA_TL || q == FLA_TR ? FLA_TOP : FLA_BOTTOM; }
static inline FLA_Side flash_left_or_right(FLA_Quadrant q) { return q == FLA_TL || q == FLA_BL ? FLA_LEFT : FLA_RIGHT; }

static inline FLA_Error flash_part_2x2(const char* file, int line, FLA_Obj A, FLA_Obj* ATL, FLA_Obj* ATR, FLA_Obj* ABL,
                                       FLA_Obj* ABR, dim_t mb, dim_t nb, FLA_Quadrant quadrant) {
  return flame_result(FLAME_CALL(FLAG_Part_2x2, A, ATL, ATR, ABL, ABR,
                                 flash_extent(A, flash_top_or_bottom(quadrant), mb),
                                 flash_extent(A, flash_left_or_right(quadrant), nb), quadrant));
}

static inline FLA_Error flash_part_2x1(const char* file, int line, FLA_Obj A, FLA_Obj* AT, FLA_Obj* AB, dim_t mb,
                                       FLA_Side side) {
  return flame_result(FLAME_CALL(FLAG_Part_2x1, A, AT, AB, flash_extent(A, side, mb), side));
}

static inline FLA_Error flash_part_1x2(const char* file, int line, FLA_Obj A, FLA_Obj* AL, FLA_Obj* AR, dim_t nb,
                                       FLA_Side side) {
  return flame_result(FLAME_CALL(FLAG_Part_1x2, A, AL, AR, flash_extent(A, side, nb), side));
}

/* A Repart takes its block from one of two parts, at the edge that they share. */
static inline FLAG_Dim flash_rows_taken(FLA_Obj AT, FLA_Obj AB, FLA_Side side, dim_t mb) {
  if (!flash_depth(AT)) return (FLAG_Dim)mb;
  return side == FLA_TOP ? FLAG_Hier_extent(AT, FLA_BOTTOM, mb) : FLAG_Hier_extent(AB, FLA_TOP, mb);
}

static inline FLAG_Dim flash_columns_taken(FLA_Obj AL, FLA_Obj AR, FLA_Side side, dim_t nb) {
  if (!flash_depth(AL)) return (FLAG_Dim)nb;
  return side == FLA_LEFT ? FLAG_Hier_extent(AL, FLA_RIGHT, nb) : FLAG_Hier_extent(AR, FLA_LEFT, nb);
}

static inline FLA_Error flash_repart_2x2(const char* file, int line, FLA_Obj ATL, FLA_Obj ATR, FLA_Obj* A00,
                                         FLA_Obj* A01, FLA_Obj* A02, FLA_Obj* A10, FLA_Obj* A11, FLA_Obj* A12,
                                         FLA_Obj ABL, FLA_Obj ABR, FLA_Obj* A20, FLA_Obj* A21, FLA_Obj* A22, dim_t mb,
                                         dim_t nb, FLA_Quadrant quadrant) {
  return flame_result(FLAME_CALL(FLAG_Repart_2x2_to_3x3, ATL, ATR, A00, A01, A02, A10, A11, A12, ABL, ABR, A20, A21,
                                 A22, flash_rows_taken(ATL, ABR, flash_top_or_bottom(quadrant), mb),
                                 flash_columns_taken(ATL, ABR, flash_left_or_right(quadrant), nb), quadrant));
}

static inline FLA_Error flash_repart_2x1(const char* file, int line, FLA_Obj AT, FLA_Obj* A0, FLA_Obj* A1, FLA_Obj AB,
                                         FLA_Obj* A2, dim_t mb, FLA_Side side) {
  return flame_result(FLAME_CALL(FLAG_Repart_2x1_to_3x1, AT, A0, A1, AB, A2, flash_rows_taken(AT, AB, side, mb), side));
}

static inline FLA_Error flash_repart_1x2(const char* file, int line, FLA_Obj AL, FLA_Obj AR, FLA_Obj* A0, FLA_Obj* A1,
                                         FLA_Obj* A2, dim_t nb, FLA_Side side) {
  return flame_result(
      FLAME_CALL(FLAG_Repart_1x2_to_1x3, AL, AR, A0, A1, A2, flash_columns_taken(AL, AR, side, nb), side));
}

static inline void* flash_buffer(const char* file, int line, FLA_Bool of_base, FLA_Obj A) {
  if (flash_depth(A)) return FLAME_CALL(FLAG_Hier_hand_out, A, of_base);
  if (of_base) A = FLAME_CALL(FLAG_Obj_base, A);
  return FLAME_CALL(FLAG_Obj_pointer, FLA_INT, A); /* for a constant, libflame points to its int */
}

static inline FLA_Elemtype flash_elemtype(const char* file, int line, FLA_Obj A) {
  const FLA_Elemtype own = FLAME_CALL(FLAG_Obj_elemtype, A);
  return own == FLA_SCALAR && flash_depth(A) ? FLA_MATRIX : own;
}

static inline dim_t flash_elem_size(const char* file, int line, FLA_Obj A) {
  return flash_depth(A) ? sizeof(FLA_Obj) : (dim_t)FLAME_CALL(FLAG_Obj_elem_size, A);
}

static inline dim_t flash_vector_inc(const char* file, int line, FLA_Obj A) {
  return (dim_t)FLAME_CALL(flash_grid(A).m == 1 ? FLAG_Flame_Obj_col_stride : FLAG_Flame_Obj_row_stride, A);
}

#define FLA_Part_2x2(...) FLAME_FROM_HERE(flash_part_2x2, __VA_ARGS__)
#define FLA_Part_2x1(...) FLAME_FROM_HERE(flash_part_2x1, __VA_ARGS__)
#define FLA_Part_1x2(...) FLAME_FROM_HERE(flash_part_1x2, __VA_ARGS__)
#define FLA_Repart_2x2_to_3x3(...) FLAME_FROM_HERE(flash_repart_2x2, __VA_ARGS__)
#define FLA_Repart_2x1_to_3x1(...) FLAME_FROM_HERE(flash_repart_2x1, __VA_ARGS__)
#define FLA_Repart_1x2_to_1x3(...) FLAME_FROM_HERE(flash_repart_1x2, __VA_ARGS__)
#define FLA_Obj_buffer_at_view(...) FLAME_FROM_HERE(flash_buffer, FALSE, __VA_ARGS__)
#define FLA_Obj_base_buffer(...) FLAME_FROM_HERE(flash_buffer, TRUE, __VA_ARGS__)
#define FLA_Obj_elemtype(...) FLAME_FROM_HERE(flash_elemtype, __VA_ARGS__)
#define FLA_Obj_base_length(...) ((dim_t)FLAG_Obj_base_length(flash_grid(__VA_ARGS__)))
#define FLA_Obj_base_width(...) ((dim_t)FLAG_Obj_base_width(flash_grid(__VA_ARGS__)))
#define FLA_Obj_is_scalar(...) FLAG_Obj_is_scalar(flash_shape(__VA_ARGS__))
#define FLA_Obj_is_vector(...) FLAG_Obj_is_vector(flash_shape(__VA_ARGS__))
#define FLA_Obj_has_zero_dim(...) FLAG_Obj_has_zero_dim(flash_shape(__VA_ARGS__))
#define FLA_Obj_is_conformal_to(trans, A, B) FLAG_Obj_is_conformal_to(trans, flash_shape(A), flash_shape(B))
#define FLA_Obj_elem_size(...) FLAME_FROM_HERE(flash_elem_size, __VA_ARGS__)
#define FLA_Obj_vector_inc(...) FLAME_FROM_HERE(flash_vector_inc, __VA_ARGS__)
#define FLASH_OBJ_PTR_AT(A) ((FLA_Obj*)FLA_Obj_buffer_at_view(A))

/* ---- Objects ---- */

static inline FLA_Error flash_create(const char* file, int line, FLA_Bool with_buffer, FLA_Datatype datatype, dim_t m,
                                     dim_t n, dim_t depth, const dim_t* b_m, const dim_t* b_n, FLA_Obj* H) {
  return flame_result(
      FLAME_CALL(FLAG_Hier_create, with_buffer, datatype, (FLAG_Dim)m, (FLAG_Dim)n, depth, b_m, b_n, H));
}

static inline FLA_Error flash_create_square(const char* file, int line, FLA_Bool with_buffer, FLA_Datatype datatype,
                                            dim_t m, dim_t n, dim_t depth, const dim_t* b_mn, FLA_Obj* H) {
  return flash_create(file, line, with_buffer, datatype, m, n, depth, b_mn, b_mn, H);
}

/* Unless it is transposed, the new object is the same part of a new base, so that its blocks have the same edges. */
static inline FLA_Error flash_create_like(const char* file, int line, FLA_Bool copying, FLA_Trans trans, FLA_Obj old,
                                          FLA_Obj* H) {
  const FLA_Bool keeps_place = flash_depth(old) && !flame_transposes(trans);
  FLA_Obj model = keeps_place ? FLAME_CALL(FLAG_Obj_base, old) : old;
  model.flags |= old.flags ^ flash_flat(old).flags;
  if (FLAME_CALL(FLAG_Hier_create_conf_to, trans, model, H) != 0) return FLA_FAILURE;
  if (keeps_place) H->row = old.row, H->col = old.col, H->m = old.m, H->n = old.n;
  return copying ? flame_result(FLAME_CALL(FLAG_Copyt, trans, FLASH_IN(old), flash_flat(*H))) : FLA_SUCCESS;
}

static inline FLA_Error flash_create_flat(const char* file, int line, FLA_Bool copying, FLA_Trans trans, FLA_Obj H,
                                          FLA_Obj* F) {
  const FLA_Bool transposed = flame_transposes(trans);
  const FLA_Error result = flame_create(file, line, FLAME_CALL(FLAG_Obj_datatype, H), (dim_t)(transposed ? H.n : H.m),
                                        (dim_t)(transposed ? H.m : H.n), 0, 0, F);
  return copying && result == FLA_SUCCESS ? flame_result(FLAME_CALL(FLAG_Copy, FLASH_IN(H), *F)) : result;
}

static inline FLA_Error flash_from_flat(const char* file, int line, FLA_Bool copying, FLA_Trans trans, FLA_Obj F,
                                        dim_t depth, const dim_t* b_m, const dim_t* b_n, FLA_Obj* H) {
  const FLA_Bool transposed = flame_transposes(trans);
  const FLA_Datatype datatype = FLAME_CALL(FLAG_Obj_datatype, F);
  const FLA_Error result = flash_create(file, line, TRUE, datatype, (dim_t)(transposed ? F.n : F.m),
                                        (dim_t)(transposed ? F.m : F.n), depth, b_m, b_n, H);
  return copying && result == FLA_SUCCESS ? flame_result(FLAME_CALL(FLAG_Copy, F, flash_flat(*H))) : result;
}

static inline FLA_Error flash_square_from_flat(const char* file, int line, FLA_Bool copying, FLA_Trans trans, FLA_Obj F,
                                               dim_t depth, const dim_t* b_mn, FLA_Obj* H) {
  return flash_from_flat(file, line, copying, trans, F, depth, b_mn, b_mn, H);
}

/* The m x n elements of H from (i, j) on, or as many as it has, as an IN or OUT operand. */
static inline FLA_Obj flash_window(const char* file, int line, FLA_Bool written, FLA_Obj H, dim_t i, dim_t j, dim_t m,
                                   dim_t n) {
  FLA_Obj rest;
  FLAME_CALL(FLAG_Part_2x2, H, &rest, &rest, &rest, &H, flame_size(i), flame_size(j), FLA_TL);
  FLAME_CALL(FLAG_Part_2x2, H, &H, &rest, &rest, &rest, flame_size(m), flame_size(n), FLA_TL);
  return flash_flat(FLAME_CALL(FLAG_Hier_gather, H, written));
}

static inline FLA_Error flash_copy_flat(const char* file, int line, FLA_Bool into_H, FLA_Obj F, dim_t i, dim_t j,
                                        FLA_Obj H) {
  const FLA_Obj part = flash_window(file, line, into_H, H, i, j, (dim_t)F.m, (dim_t)F.n);
  return FLASH_AT_ONCE(FLAME_CALL(FLAG_Copy, into_H ? F : part, into_H ? part : F));
}

static inline FLA_Error flash_copy_buffer(const char* file, int line, FLA_Bool into_H, dim_t m, dim_t n, void* buffer,
                                          dim_t rs, dim_t cs, dim_t i, dim_t j, FLA_Obj H) {
  const FLA_Obj part = flash_window(file, line, into_H, H, i, j, m, n);
  return FLASH_AT_ONCE(into_H ? FLAME_CALL(FLAG_Copy_buffer_to_object, FLA_NO_TRANSPOSE, (FLAG_Dim)m, (FLAG_Dim)n,
                                           buffer, (FLAG_Dim)rs, (FLAG_Dim)cs, 0, 0, part)
                              : FLAME_CALL(FLAG_Copy_object_to_buffer, FLA_NO_TRANSPOSE, 0, 0, part, (FLAG_Dim)m,
                                           (FLAG_Dim)n, buffer, (FLAG_Dim)rs, (FLAG_Dim)cs));
}

#define FLASH_Obj_create(...) FLAME_FROM_HERE(flash_create_square, TRUE, __VA_ARGS__)
#define FLASH_Obj_create_ext(...) FLAME_FROM_HERE(flash_create, TRUE, __VA_ARGS__)
#define FLASH_Obj_create_without_buffer(...) FLAME_FROM_HERE(flash_create_square, FALSE, __VA_ARGS__)
#define FLASH_Obj_create_without_buffer_ext(...) FLAME_FROM_HERE(flash_create, FALSE, __VA_ARGS__)
#define FLASH_Obj_create_conf_to(...) FLAME_FROM_HERE(flash_create_like, FALSE, __VA_ARGS__)
#define FLASH_Obj_create_copy_of(...) FLAME_FROM_HERE(flash_create_like, TRUE, __VA_ARGS__)
#define FLASH_Obj_create_hier_conf_to_flat(...) FLAME_FROM_HERE(flash_square_from_flat, FALSE, __VA_ARGS__)
#define FLASH_Obj_create_hier_conf_to_flat_ext(...) FLAME_FROM_HERE(flash_from_flat, FALSE, __VA_ARGS__)
#define FLASH_Obj_create_hier_copy_of_flat(...) \
  FLAME_FROM_HERE(flash_square_from_flat, TRUE, FLA_NO_TRANSPOSE, __VA_ARGS__)
#define FLASH_Obj_create_hier_copy_of_flat_ext(...) \
  FLAME_FROM_HERE(flash_from_flat, TRUE, FLA_NO_TRANSPOSE, __VA_ARGS__)
#define FLASH_Obj_create_flat_conf_to_hier(...) FLAME_FROM_HERE(flash_create_flat, FALSE, __VA_ARGS__)
#define FLASH_Obj_create_flat_copy_of_hier(...) FLAME_FROM_HERE(flash_create_flat, TRUE, FLA_NO_TRANSPOSE, __VA_ARGS__)
#define FLASH_Obj_attach_buffer FLAME_ATTACH
#define FLASH_Obj_free(H) ((void)FLA_Obj_free(H))
#define FLASH_Obj_free_without_buffer(H) ((void)FLA_Obj_free_without_buffer(H))

#define FLASH_Obj_hierarchify(F, H) FLASH_Copy_flat_to_hier(F, 0, 0, H)
#define FLASH_Obj_flatten(H, F) FLASH_Copy_hier_to_flat(0, 0, H, F)
#define FLASH_Copy_flat_to_hier(F, i, j, H) FLAME_FROM_HERE(flash_copy_flat, TRUE, F, i, j, H)
#define FLASH_Copy_hier_to_flat(i, j, H, F) FLAME_FROM_HERE(flash_copy_flat, FALSE, F, i, j, H)
#define FLASH_Copy_buffer_to_hier(m, n, buffer, rs, cs, i, j, H) \
  FLAME_FROM_HERE(flash_copy_buffer, TRUE, m, n, (void*)(buffer), rs, cs, i, j, H)
#define FLASH_Copy_hier_to_buffer(i, j, H, m, n, buffer, rs, cs) \
  FLAME_FROM_HERE(flash_copy_buffer, FALSE, m, n, buffer, rs, cs, i, j, H)

#define FLASH_Obj_datatype FLA_Obj_datatype
#define FLASH_Obj_depth flash_depth
#define FLASH_Obj_blocksizes(...) ((dim_t)FLAG_Hier_blocksizes(__VA_ARGS__))
#define FLASH_Obj_show(header, H, format, footer) FLA_Obj_show(header, FLASH_IN(H), format, footer)

/* These parts are cut by elements. They are views, so there is nothing to free. */
#define FLASH_Part_create_2x2(A, ATL, ATR, ABL, ABR, m, n, quadrant) \
  flame_result(FLAG_Part_2x2(A, ATL, ATR, ABL, ABR, flame_size(m), flame_size(n), quadrant))
#define FLASH_Part_create_2x1(A, AT, AB, m, side) flame_result(FLAG_Part_2x1(A, AT, AB, flame_size(m), side))
#define FLASH_Part_create_1x2(A, AL, AR, n, side) flame_result(FLAG_Part_1x2(A, AL, AR, flame_size(n), side))
#define FLASH_Part_free_2x1(AT, AB) ((void)(AT), (void)(AB), flame_result(0))
#define FLASH_Part_free_1x2 FLASH_Part_free_2x1
#define FLASH_Part_free_2x2(ATL, ATR, ABL, ABR) (FLASH_Part_free_2x1(ATL, ATR), FLASH_Part_free_2x1(ABL, ABR))

#include "FLASH_routines.h"

/* ---- The queue ---- */

typedef int FLASH_Verbose, FLASH_Data_aff;
enum { FLASH_QUEUE_VERBOSE_NONE, FLASH_QUEUE_VERBOSE_READABLE, FLASH_QUEUE_VERBOSE_GRAPHVIZ };
enum {
  FLASH_QUEUE_AFFINITY_NONE,
  FLASH_QUEUE_AFFINITY_2D_BLOCK_CYCLIC,
  FLASH_QUEUE_AFFINITY_1D_ROW_BLOCK_CYCLIC,
  FLASH_QUEUE_AFFINITY_1D_COLUMN_BLOCK_CYCLIC,
  FLASH_QUEUE_AFFINITY_ROUND_ROBIN
};

#define FLASH_Queue_begin FLAG_Hier_begin
#define FLASH_Queue_end() FLASH_TASKS(0)
#define FLASH_Queue_enable() flame_success_or_failure(!FLAG_Hier_enable(TRUE))
#define FLASH_Queue_disable() flame_success_or_failure(!FLAG_Hier_enable(FALSE))
#define FLASH_Queue_get_enabled FLAG_Hier_enabled
#define FLASH_Queue_set_num_threads(count) ((void)FLAG_Hier_set_threads(count))
#define FLASH_Queue_get_num_threads FLAG_Hier_threads

/* The back end decides where tasks run, so these two succeed only if it is as they ask. */
#define FLASH_Queue_get_enabled_gpu() FLAG_Hier_on_gpu()
#define FLASH_Queue_enable_gpu() flame_success_or_failure(!FLASH_Queue_get_enabled_gpu())
#define FLASH_Queue_disable_gpu() flame_success_or_failure(FLASH_Queue_get_enabled_gpu())

/* Settings of libflame's scheduler, which change no result. */
#define FLASH_Queue_set_verbose_output(verbose) ((void)(verbose))
#define FLASH_Queue_set_sorting(sorting) ((void)(sorting))
#define FLASH_Queue_set_data_affinity(affinity) ((void)(affinity))
#define FLASH_Queue_set_gpu_num_blocks(count) ((void)(count))

#endif
