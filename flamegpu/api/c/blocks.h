/* Algorithms by blocks, in C. FLAG.h includes this. */
#ifndef FLAMEGPU_API_BLOCKS_H
#define FLAMEGPU_API_BLOCKS_H

#include <flamegpu/api/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As FLAG_Begin, but until its FLAG_End calls become tasks on tiles of this order; 0 takes the back end's default. */
FLAG_API FLAG_Error FLAG_Begin_tiled(FLAG_Dim tile);
/* The same on `threads` host threads (0 for the default), or shared among `count` GPUs. */
FLAG_API FLAG_Error FLAG_Begin_tiled_on(FLAG_Dim tile, int threads, int count, const int* devices);

/* A matrix that stays spread over `count` GPUs: block column j, of `block` columns, lies on devices[j % count]. */
FLAG_API FLAG_Error FLAG_Obj_create_spread(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Dim block, int count,
                                           const int* devices, FLAG_Obj* obj);
/* A view of the block columns that devices[index] holds, side by side. */
FLAG_API FLAG_Error FLAG_Obj_spread_part(FLAG_Obj obj, int index, FLAG_Obj* part);

/* The thread's calls on the default GPU between these two do not run. FLAG_Replay runs them, and gives their info. */
typedef struct FLAG_Capture FLAG_Capture;
FLAG_API FLAG_Error FLAG_Capture_begin(void);
FLAG_API FLAG_Error FLAG_Capture_end(FLAG_Capture** capture);
FLAG_API FLAG_Error FLAG_Replay(const FLAG_Capture* capture);
FLAG_API FLAG_Error FLAG_Capture_free(FLAG_Capture** capture);

/* ---- Several machines. Every rank makes the same calls, in the same order; docs/distributed.md is the guide. ---- */

/* This process's place among those that mpirun started, and their number. */
FLAG_API int FLAG_Rank(void);
FLAG_API int FLAG_Ranks(void);
/* Zeros, in tiles that are dealt cyclically over a grid of ranks with `grid_rows` rows. 0 takes either default. */
FLAG_API FLAG_Error FLAG_Obj_create_distributed(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Dim tile,
                                                int grid_rows, FLAG_Obj* obj);
/* Between a distributed A and a column-major array on rank 0. The other ranks' `host` and `ld` are not used. */
FLAG_API FLAG_Error FLAG_Obj_scatter(const void* host, FLAG_Dim ld, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Obj_gather(FLAG_Obj A, void* host, FLAG_Dim ld);
/* Shows each part of A that this rank holds, as an object on the host whose first element is A's (i, j). */
typedef void (*FLAG_Tile_visitor)(FLAG_Obj tile, FLAG_Dim i, FLAG_Dim j, void* context);
FLAG_API FLAG_Error FLAG_Obj_for_each_own_tile(FLAG_Obj A, FLAG_Tile_visitor visit, void* context);

#ifdef __cplusplus
}
#endif

#endif
