/* What compat/flame/FLASH.h needs of the library; programs use the FLASH_ names.
 *
 * A hierarchical object is an ordinary one whose storage has block sizes on record. Each view of it counts elements,
 * as any does, and carries in its flags the number of levels of blocks that it shows. */
#ifndef FLAMEGPU_API_HIERARCHY_H
#define FLAMEGPU_API_HIERARCHY_H

#include <flamegpu/api/types.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { FLAG_HIER_DEPTH_SHIFT = 24 };

/* The block sizes go from the outermost level in, and each counts blocks of the next. */
FLAG_API FLAG_Error FLAG_Hier_create(FLAG_Bool with_buffer, FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n,
                                     size_t depth, const size_t* b_m, const size_t* b_n, FLAG_Obj* H);
FLAG_API FLAG_Error FLAG_Hier_create_conf_to(FLAG_Trans trans, FLAG_Obj old, FLAG_Obj* H);
/* Drops the record of an owner's blocks, and leaves it an ordinary object, which is still to be freed. */
FLAG_API FLAG_Obj* FLAG_Hier_forget(FLAG_Obj* H);
/* Those of the first block at each level. Gives the depth. */
FLAG_API FLAG_Dim FLAG_Hier_blocksizes(FLAG_Obj H, size_t* b_m, size_t* b_n);

/* These three do not fail. They leave a dead object for the call that follows to report. */
/* A view with one element for each of H's blocks and no buffer, to ask about sizes. */
FLAG_API FLAG_Obj FLAG_Hier_grid(FLAG_Obj H);
/* The rows or columns in that many blocks at the top, bottom, left or right of H. */
FLAG_API FLAG_Dim FLAG_Hier_extent(FLAG_Obj H, FLAG_Side side, size_t blocks);
/* The first block of the view or of its base, in an array with the grid's strides; or null. */
FLAG_API FLAG_Obj* FLAG_Hier_blocks(FLAG_Obj H, FLAG_Bool of_base);

/* As FLAG_Hier_blocks, but each block is an object of its own, and contiguous unless H's buffer was attached. */
FLAG_API FLAG_Obj* FLAG_Hier_hand_out(FLAG_Obj H, FLAG_Bool of_base);
/* Gives H, brought up to date with those objects. If it is `written`, the next FLAG_Hier_end updates them in turn. */
FLAG_API FLAG_Obj FLAG_Hier_gather(FLAG_Obj H, FLAG_Bool written);

/* Between QR's T, whose triangles lie side by side, and TW, which has them in its diagonal blocks. */
FLAG_API FLAG_Error FLAG_Hier_create_T(FLAG_Obj A, FLAG_Obj TW, FLAG_Obj* T);
FLAG_API FLAG_Error FLAG_Hier_store_T(FLAG_Obj T, FLAG_Obj TW);

/* The queue is a tiled scope. It opens at the first FLAG_Hier_enqueue, which gives it a tile size, and closes at the
 * outermost FLAG_Hier_end, or at a call that does not stand between an enqueue and its end. The outermost end gives
 * `result` unless it is 0, and else the queue's first `info`. */
FLAG_API void FLAG_Hier_begin(void);
FLAG_API FLAG_Obj FLAG_Hier_enqueue(FLAG_Obj H); /* it also begins, and gives H as an ordinary view */
FLAG_API FLAG_Error FLAG_Hier_end(FLAG_Error result);
FLAG_API FLAG_Bool FLAG_Hier_enable(FLAG_Bool on); /* false, with no change, between a begin and its end */
FLAG_API FLAG_Bool FLAG_Hier_enabled(void);
FLAG_API FLAG_Error FLAG_Hier_set_threads(unsigned count);
FLAG_API unsigned FLAG_Hier_threads(void);
FLAG_API FLAG_Bool FLAG_Hier_on_gpu(void); /* whether new objects go to one */

#ifdef __cplusplus
}
#endif

#endif
