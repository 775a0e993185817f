// Cholesky: right-looking between blocks, and micro-panel by micro-panel within a block, which is packed once.
#include <flamegpu/backends/cpu/stages.hpp>

#include <optional>

namespace flag::cpu {
namespace {

using namespace elementwise;

// Factors a lower triangle that is at most a tile wide. The columns of `diagonal_block` receive the factor's rows.
template <class T>
std::optional<Dim> factor_diagonal(const Block<T>& a, DiagonalBlock<T>& diagonal_block) {
  diagonal_block.order = a.rows;
  diagonal_block.conjugated = true;
  auto& l = diagonal_block.columns;
  for (Dim j = 0; j < a.rows; ++j) {
    for (Dim i = j; i < a.rows; ++i) l[i][j] = a(i, j);
  }
  std::optional<Dim> failure;
  for (Dim j = 0; j < a.rows; ++j) {
    const RealOf<T> pivot = real_part(l[j][j]);
    if (!(pivot > 0)) {
      failure = j;
      break;
    }
    l[j][j] = make<T>(std::sqrt(pivot));
    for (Dim i = j + 1; i < a.rows; ++i) {
      l[i][j] = l[i][j] / l[j][j];
      for (Dim p = j + 1; p <= i; ++p) l[i][p] = l[i][p] - l[i][j] * conjugate_if(true, l[p][j]);
    }
  }
  for (Dim j = 0; j < a.rows; ++j) {
    for (Dim i = j; i < a.rows; ++i) a(i, j) = l[i][j];
  }
  return failure;
}

template <class T>
void copy_lower(const Block<T>& from, const Block<T>& to) {
  const bool contiguous = from.row_stride == 1 && to.row_stride == 1;
  for (Dim j = 0; j < from.cols; ++j) {
    if (contiguous) {
      std::copy_n(&from(j, j), from.rows - j, &to(j, j));
    } else {
      for (Dim i = j; i < from.rows; ++i) to(i, j) = from(i, j);
    }
  }
}

// Factors the micro-panel's square on the diagonal, which starts at column `top`. Its rows become the next stages.
template <class T>
std::optional<Dim> factor_square(Stages<T>& stages, const Block<T>& micro_panel, Dim top, Dim order) {
  const Kernels<T>& kernel = kernels<T>();
  for (Dim i = 0; i < micro_panel.rows; i += kernel.tile_cols) {
    const Dim j = top + i;
    const Block<T> diagonal = micro_panel.part(i, j, kernel.tile_cols, kernel.tile_cols);
    Stage<T>& stage = stages.add(j, 0, micro_panel.part(i, 0, diagonal.rows, j).transposed());
    const Dim from = i & -kernel.vector_rows;
    stages.apply_rectangle(stage, &micro_panel(from, 0), micro_panel.rows - from);
    if (const auto failure = factor_diagonal(diagonal, stage.diagonal_block)) return j + *failure;
    const Dim end = i + diagonal.rows;
    if (top + end == order) break;

    // The vectors that hold the rows below the diagonal block may hold some of the diagonal block's too. Solving with
    // those could overflow, so they are cleared, and then put back.
    const Dim below = end & -kernel.vector_rows;
    const auto factor = stage.diagonal_block.columns;
    for (Dim col = j; col < j + diagonal.cols; ++col) std::fill_n(&micro_panel(below, col), end - below, T{});
    prepare_to_solve(stage.diagonal_block, order - top - end);
    stages.apply_diagonal(stage, &micro_panel(below, 0), micro_panel.rows - below);
    for (Dim row = std::max<Dim>(below - i, 0); row < diagonal.rows; ++row) {
      for (Dim col = 0; col <= row; ++col) diagonal(row, col) = factor[row][col];
    }
  }
  return std::nullopt;
}

template <class T>
std::optional<Dim> factor_block(const ThreadTeam& team, const Block<T>& a) {
  if (a.rows <= max_tile_cols) {
    DiagonalBlock<T> diagonal_block;
    return factor_diagonal(a, diagonal_block);
  }
  const Kernels<T>& kernel = kernels<T>();
  Stages<T> stages(team, a.rows, true, true);
  // The short micro-panel goes first, where it wastes least.
  for (Dim top = 0, rows = (a.rows - 1) % kernel.tile_rows + 1; top < a.rows;
       top += std::exchange(rows, kernel.tile_rows)) {
    const Block<T> micro_panel{team.micro_panels<T>(), rows, top + rows, 1, kernel.step()};
    const Block<T> left = a.part(top, 0, rows, top);
    kernel.pack(left, make<T>(1), true, micro_panel.data);
    std::fill_n(&micro_panel(0, top), rows * kernel.step(), T{});
    copy_lower(a.part(top, top, rows, rows), micro_panel.part(0, top, rows, rows));

    stages.apply_all(micro_panel.data, rows, a.part(top + rows, 0, rows, a.cols));
    const std::optional<Dim> failure = factor_square(stages, micro_panel, top, a.rows);

    kernel.unpack(micro_panel.data, left);
    copy_lower(micro_panel.part(0, top, rows, rows), a.part(top, top, rows, rows));
    if (failure) return failure;
  }
  return std::nullopt;
}

// Overwrites the lower triangle with its Cholesky factor. Gives the first pivot that is NaN or not positive, from 0.
template <class T>
std::optional<Dim> cholesky(const ThreadTeam& team, const Block<T>& a) {
  const Dim n = a.rows;
  const Dim block = even_piece(n, kernels<T>().depth, kernels<T>().tile_rows);
  for (Dim j = 0; j < n; j += block) {
    const Block<T> a11 = a.part(j, j, block, block);
    if (const auto failure = factor_block(team, a11)) return j + *failure;
    if (j + block >= n) break;
    const Block<T> a21 = a.part(j + block, j, n, block);
    run<T>(team, Triangular<T>{
                     .solves = true, .alpha = make<T>(1), .a = a11.adjoint(), .upper = true, .unit = false, .x = a21});
    run<T>(team, {make<T>(-1), a21, a21.adjoint(), make<T>(1), a.part(j + block, j + block, n, n), Band::lower()});
  }
  return std::nullopt;
}

}  // namespace

FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args) {
  return with_team(queue, args->type, args->n, args->n, args->n / 6, [&]<class T>(const ThreadTeam& team, T) {
    const Block<T> a = block_of<T>(args->a, args->n, args->n);
    if (const auto failure = cholesky(team, args->uplo == FLAG_LOWER_TRIANGULAR ? a : a.transposed())) {
      *args->status = std::min(*args->status, args->position + *failure);
    }
  });
}

}  // namespace flag::cpu
