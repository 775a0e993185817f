// Cholesky: right-looking between blocks, and strip by strip within a block, which is packed once.
#include <flamegpu/backends/cpu/stages.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

// Factors a lower triangle of at most a tile's width into the corner, whose columns are the factor's rows.
template <class T>
std::optional<Dim> factor_corner(const Block<T>& a, Corner<T>& corner) {
  corner.order = a.rows;
  corner.conjugated = true;
  auto& l = corner.columns;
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

// The strip's square on the diagonal, which starts at column `top`. Its rows become the next stages.
template <class T>
std::optional<Dim> factor_square(Stages<T>& stages, const Block<T>& strip, Dim top, Dim order) {
  const Kernels<T>& kernel = kernels<T>();
  for (Dim i = 0; i < strip.rows; i += kernel.tile_cols) {
    const Dim j = top + i;
    const Block<T> diagonal = strip.part(i, j, kernel.tile_cols, kernel.tile_cols);
    Stage<T>& stage = stages.add(j, 0, strip.part(i, 0, diagonal.rows, j).transposed());
    const Dim from = i & -kernel.vector_rows;
    stages.apply_rectangle(stage, &strip(from, 0), strip.rows - from);
    if (const auto failure = factor_corner(diagonal, stage.corner)) return j + *failure;
    const Dim end = i + diagonal.rows;
    if (top + end == order) break;

    // The vectors that hold the rows below the corner may hold some of the corner's too. Solving with those
    // could overflow, so they are cleared, and then put back.
    const Dim below = end & -kernel.vector_rows;
    const auto factor = stage.corner.columns;
    for (Dim col = j; col < j + diagonal.cols; ++col) std::fill_n(&strip(below, col), end - below, T{});
    prepare_to_solve(stage.corner, order - top - end);
    stages.apply_corner(stage, &strip(below, 0), strip.rows - below);
    for (Dim row = std::max<Dim>(below - i, 0); row < diagonal.rows; ++row) {
      for (Dim col = 0; col <= row; ++col) diagonal(row, col) = factor[row][col];
    }
  }
  return std::nullopt;
}

template <class T>
std::optional<Dim> factor_block(const Crew& crew, const Block<T>& a) {
  if (a.rows <= most_tile_cols) {
    Corner<T> corner;
    return factor_corner(a, corner);
  }
  const Kernels<T>& kernel = kernels<T>();
  Stages<T> stages(crew, a.rows, true, true);
  // The short strip goes first, where it wastes least.
  for (Dim top = 0, rows = (a.rows - 1) % kernel.tile_rows + 1; top < a.rows;
       top += std::exchange(rows, kernel.tile_rows)) {
    const Block<T> strip{crew.strips<T>(), rows, top + rows, 1, kernel.step()};
    const Block<T> left = a.part(top, 0, rows, top);
    kernel.pack(left, make<T>(1), true, strip.data);
    std::fill_n(&strip(0, top), rows * kernel.step(), T{});
    copy_lower(a.part(top, top, rows, rows), strip.part(0, top, rows, rows));

    stages.apply_all(strip.data, rows, a.part(top + rows, 0, rows, a.cols));
    const std::optional<Dim> failure = factor_square(stages, strip, top, a.rows);

    kernel.unpack(strip.data, left);
    copy_lower(strip.part(0, top, rows, rows), a.part(top, top, rows, rows));
    if (failure) return failure;
  }
  return std::nullopt;
}

}  // namespace

template <class T>
std::optional<Dim> cholesky(const Crew& crew, const Block<T>& a) {
  const Dim n = a.rows;
  const Dim block = even_piece(n, kernels<T>().depth, kernels<T>().tile_rows);
  for (Dim j = 0; j < n; j += block) {
    const Block<T> a11 = a.part(j, j, block, block);
    if (const auto failure = factor_block(crew, a11)) return j + *failure;
    if (j + block >= n) break;
    const Block<T> a21 = a.part(j + block, j, n, block);
    run<T>(crew, Triangular<T>{
                     .solves = true, .alpha = make<T>(1), .a = a11.adjoint(), .upper = true, .unit = false, .x = a21});
    run<T>(crew, {make<T>(-1), a21, a21.adjoint(), make<T>(1), a.part(j + block, j + block, n, n), Band::lower()});
  }
  return std::nullopt;
}

template std::optional<Dim> cholesky(const Crew&, const Block<float>&);
template std::optional<Dim> cholesky(const Crew&, const Block<double>&);
template std::optional<Dim> cholesky(const Crew&, const Block<Complex<float>>&);
template std::optional<Dim> cholesky(const Crew&, const Block<Complex<double>>&);

}  // namespace flag::cpu
