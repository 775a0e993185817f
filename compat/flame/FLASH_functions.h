/* The library functions behind the FLASH_ macros. Part of FLAME.h. Programs use the FLASH_ names.
 *
 * A hierarchical object is an ordinary object for which the library has recorded block sizes. A view of it counts
 * elements, as any view does. The top bits of its flags hold its depth: the number of levels of blocks that it shows.
 */
#pragma once

enum { FLAG_HIER_DEPTH_SHIFT = 24 };

/* ---- Objects ---- */

/* Creates a hierarchical object. The block sizes start at the outermost level, and each counts blocks of the next
 * level. None may be 0. */
FLAG_API FLAG_Error FLAG_Hier_create(FLAG_Bool with_buffer, FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n,
                                     size_t depth, const size_t* b_m, const size_t* b_n, FLAG_Obj* H);
/* Creates one with the type, shape and block sizes of op(old). */
FLAG_API FLAG_Error FLAG_Hier_create_conf_to(FLAG_Trans trans, FLAG_Obj old, FLAG_Obj* H_new);
/* Turns a hierarchical object into an ordinary one, which must still be freed. Returns H. */
FLAG_API FLAG_Obj* FLAG_Hier_forget(FLAG_Obj* H);
/* Gives the size of the first block at each level, and returns the depth. */
FLAG_API FLAG_Dim FLAG_Hier_blocksizes(FLAG_Obj H, size_t* b_m, size_t* b_n);

/* ---- Blocks. The first three never fail: they leave a freed object for the next call to report. ---- */

/* A view with no buffer and one element for each of H's blocks, for queries about sizes. */
FLAG_API FLAG_Obj FLAG_Hier_grid(FLAG_Obj H);
/* The number of rows or columns in this many blocks at the top, bottom, left or right of H. */
FLAG_API FLAG_Dim FLAG_Hier_extent(FLAG_Obj H, FLAG_Side side, size_t blocks);
/* Points to the first block of H or of its base, in an array of views with the grid's strides. Null if H is flat. */
FLAG_API FLAG_Obj* FLAG_Hier_blocks(FLAG_Obj H, FLAG_Bool of_base);
/* The same, but each block is an object of its own, which is contiguous unless H's buffer was attached. */
FLAG_API FLAG_Obj* FLAG_Hier_hand_out(FLAG_Obj H, FLAG_Bool of_base);
/* Copies those objects' elements into H, and returns H. If H is `written`, the next FLAG_Hier_end copies them back. */
FLAG_API FLAG_Obj FLAG_Hier_gather(FLAG_Obj H, FLAG_Bool written);

/* ---- QR. FLAG's T holds the triangular factors side by side, and FLASH's TW holds them in its diagonal blocks. ----
 */

/* Creates a T for A from TW, which must be hierarchical and large enough. */
FLAG_API FLAG_Error FLAG_Hier_create_T(FLAG_Obj A, FLAG_In TW, FLAG_Obj* T);
/* Copies the factors from T into TW. */
FLAG_API FLAG_Error FLAG_Hier_store_T(FLAG_In T, FLAG_Out TW);

/* ---- The queue, which is a tiled scope ---- */

/* Begins a queue. Queues nest, and only the outermost one counts. */
FLAG_API void FLAG_Hier_begin(void);
/* Begins one queued operation, and returns H as an ordinary view. Unless the scope is open, it opens with H's innermost
 * blocks as its tiles. Any C call that computes outside such an operation closes the scope first. */
FLAG_API FLAG_Obj FLAG_Hier_enqueue(FLAG_Obj H);
/* Ends a queue or an operation, or fails if none has begun. The outermost end runs the tasks. Returns `result` unless
 * that is 0, and otherwise the queue's first `info`. */
FLAG_API FLAG_Error FLAG_Hier_end(FLAG_Error result);
/* Turns queueing on or off. Inside a queue it changes nothing, and returns false. */
FLAG_API FLAG_Bool FLAG_Hier_enable(FLAG_Bool on);
/* Whether queueing is on. */
FLAG_API FLAG_Bool FLAG_Hier_enabled(void);
/* Sets the number of threads that run the tasks, which must be at least 1. */
FLAG_API FLAG_Error FLAG_Hier_set_threads(unsigned count);
/* That number, or the library's own if it has not been set. */
FLAG_API unsigned FLAG_Hier_threads(void);
/* Whether new objects are created on a GPU. */
FLAG_API FLAG_Bool FLAG_Hier_on_gpu(void);
