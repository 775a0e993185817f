// Matrices that are distributed block-cyclically over the processes that mpirun starts. docs/guide/blocks.md is the
// guide. Every rank makes the same calls on them, in the same order, from one thread. An error on one rank is thrown on
// all.
#pragma once

#include <flamegpu/api/matrix.hpp>

#include <functional>
#include <string>
#include <vector>

namespace flag::distributed {

// This process's MPI rank, and the number of ranks. The first use of anything here starts MPI, or throws the reason why
// it cannot.
FLAG_API int rank(Site site = {});
FLAG_API int ranks(Site site = {});
// The number of threads that run this rank's tasks: its part of the machine's cores, up to threads() and StarPU's
// limit.
FLAG_API int workers(Site site = {});

// Tile (i, j) lies at (i mod rows, j mod columns) on a grid of all the ranks, which are numbered along its rows.
struct Layout {
  Dim tile = 0;       // the order of the tiles; 0 takes the default
  int grid_rows = 0;  // it must divide the number of ranks; 0 takes the squarest grid

  bool operator==(const Layout&) const = default;
};

// The layout with its defaults filled in. Throws if the tile size is out of range, or the grid does not divide the
// ranks.
FLAG_API Layout completed(Layout layout, Site site = {});

// Creates an m x n matrix of zeros. Each rank keeps its own tiles in host memory, and computes on the device that it
// names. Throws if the layout is invalid or a rank lacks the memory.
FLAG_API Matrix create(Type type, Dim m, Dim n, const Layout& layout = {}, Site site = {});
FLAG_API Matrix create(Type type, Dim m, Dim n, const Layout& layout, Device device, Site site = {});

// Whether A is a view of a live distributed matrix.
FLAG_API bool is_distributed(const View& A);

// Copy a column-major array on rank 0 into a distributed A, or A into the array. The other ranks' `host` and `ld` are
// not used. They throw if A is not distributed, or is a transposed, conjugated or reversed view.
FLAG_API void scatter(const void* host, Dim ld, const View& A, Site site = {});
FLAG_API void gather(const View& A, void* host, Dim ld, Site site = {});

// Calls `visit` with each part of A that this rank holds, as a view on the cpu device whose first element is A's (i,
// j). Throws if A is not distributed.
FLAG_API void for_each_own_tile(const View& A, const std::function<void(const View& tile, Dim i, Dim j)>& visit,
                                Site site = {});

// Runs `work`, and returns when all ranks have. If it throws on any, it throws on all, with the first cause's message.
FLAG_API void together(const std::function<void()>& work, Site site = {});

// Returns the strings that all ranks have given, in the order of the ranks.
FLAG_API std::vector<std::string> exchange(const std::string& mine, Site site = {});

}  // namespace flag::distributed
