/* Algorithms by blocks, on several threads, GPUs or machines. Part of FLAG.h. */
#pragma once

/* ---- Tiled scopes, in which calls become tasks on square tiles. FLAG_End closes one, and runs its tasks. ---- */

/* Opens a tiled scope. A tile size of 0 takes the back end's default. */
FLAG_API FLAG_Error FLAG_Begin_tiled(FLAG_Dim tile);
/* Opens a tiled scope that runs on this many host threads (0 for the default), or on `count` GPUs. */
FLAG_API FLAG_Error FLAG_Begin_tiled_on(FLAG_Dim tile, int threads, int count, const int* devices);

/* ---- Matrices that are distributed over GPUs ---- */

/* Creates a matrix in block columns of `block` columns each. Block column j lies on devices[j % count]. */
FLAG_API FLAG_Error FLAG_Obj_create_spread(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Dim block, int count,
                                           const int* devices, FLAG_Obj* obj);
/* Gives a view of the block columns on devices[index], side by side. It fails for any other kind of matrix. */
FLAG_API FLAG_Error FLAG_Obj_spread_part(FLAG_Obj obj, int index, FLAG_Obj* part);

/* ---- Capturing calls on a GPU, to replay them later ---- */

typedef struct FLAG_Capture FLAG_Capture;
/* Starts to record the calling thread's calls on the default GPU. They do not run. */
FLAG_API FLAG_Error FLAG_Capture_begin(void);
/* Stops recording, and gives the recorded calls. It fails if nothing is being recorded. */
FLAG_API FLAG_Error FLAG_Capture_end(FLAG_Capture** capture);
/* Runs the recorded calls, and returns their `info`. */
FLAG_API FLAG_Error FLAG_Replay(const FLAG_Capture* capture);
/* Frees the recorded calls, and sets the pointer to null. */
FLAG_API FLAG_Error FLAG_Capture_free(FLAG_Capture** capture);

/* ---- Several machines. Every MPI rank must make the same calls in the same order. ---- */

/* This process's rank, from 0. */
FLAG_API int FLAG_Rank(void);
/* The number of ranks. */
FLAG_API int FLAG_Ranks(void);
/* Creates a matrix of zeros, distributed block-cyclically over a grid of ranks. A `tile` or `grid_rows` of 0 takes the
 * default. */
FLAG_API FLAG_Error FLAG_Obj_create_distributed(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Dim tile,
                                                int grid_rows, FLAG_Obj* obj);
/* Copies a column-major array on rank 0 into a distributed A. Other ranks' `host` and `ld` are not used. */
FLAG_API FLAG_Error FLAG_Obj_scatter(const void* host, FLAG_Dim ld, FLAG_Out A);
/* Copies a distributed A into a column-major array on rank 0. */
FLAG_API FLAG_Error FLAG_Obj_gather(FLAG_In A, void* host, FLAG_Dim ld);
/* Receives a tile as an object on the host, whose first element is element (i, j) of the matrix. */
typedef void (*FLAG_Tile_visitor)(FLAG_Obj tile, FLAG_Dim i, FLAG_Dim j, void* context);
/* Calls `visit` for each tile of A that this rank holds. */
FLAG_API FLAG_Error FLAG_Obj_for_each_own_tile(FLAG_Obj A, FLAG_Tile_visitor visit, void* context);
