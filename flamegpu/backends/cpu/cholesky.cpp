// Cholesky: right-looking between blocks, and left-looking within a block, which is packed once.
#include <flamegpu/backends/cpu/level3.hpp>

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
  for (Dim j = 0; j < a.rows; ++j) {
    const RealOf<T> pivot = real_part(l[j][j]);
    if (!(pivot > 0)) return j;
    l[j][j] = make<T>(std::sqrt(pivot));
    for (Dim i = j + 1; i < a.rows; ++i) {
      l[i][j] = l[i][j] / l[j][j];
      for (Dim p = j + 1; p <= i; ++p) l[i][p] = l[i][p] - l[i][j] * conjugate_if(true, l[p][j]);
    }
  }
  for (Dim j = 0; j < a.rows; ++j) {
    for (Dim i = j; i < a.rows; ++i) a(i, j) = l[i][j];
  }
  return std::nullopt;
}

template <class T>
void copy_lower(const Block<T>& from, const Block<T>& to) {
  for (Dim j = 0; j < from.cols; ++j) {
    for (Dim i = j; i < from.rows; ++i) to(i, j) = from(i, j);
  }
}

// A lower triangle as strips, each of which ends with its square on the diagonal.
template <class T>
class PackedTriangle {
 public:
  PackedTriangle(const Block<T>& a, T* room) : a_(a), room_(room) {
    for (Dim top = 0; top < a.rows; top += height_) {
      kernel_.pack(a.part(top, 0, height_, top), make<T>(1), true, at(top, top, 0));
      std::fill_n(at(top, top, top), height_ * step_, T{});
      copy_lower(a.part(top, top, height_, height_), square(top, top, height_));
    }
  }

  void unpack() const {
    for (Dim top = 0; top < a_.rows; top += height_) {
      kernel_.unpack(at(top, top, 0), a_.part(top, 0, height_, top));
      copy_lower(square(top, top, std::min(height_, a_.rows - top)), a_.part(top, top, height_, height_));
    }
  }

  std::optional<Dim> factor() const {
    for (Dim top = 0; top < a_.rows; top += height_) {
      const Dim bottom = std::min(top + height_, a_.rows);
      for (Dim j = top; j < bottom; j += kernel_.tile_cols) {
        if (const auto failure = factor_columns(top, j, std::min(kernel_.tile_cols, bottom - j))) return j + *failure;
      }
    }
    return std::nullopt;
  }

 private:
  // Element (i, j), in the strip that starts at row `top`.
  T* at(Dim top, Dim i, Dim j) const {
    return room_ + top * (top + height_) / 2 * (step_ / height_) + j * step_ + i - top;
  }
  Block<T> square(Dim top, Dim first, Dim order) const { return {at(top, first, first), order, order, 1, step_}; }

  std::optional<Dim> factor_columns(Dim diagonal_top, Dim j, Dim cols) const {
    const T* earlier_rows = at(diagonal_top, j, 0);
    const auto rows_from = [&](Dim top, Dim i) { return std::min(top + height_, a_.rows) - i; };
    const auto update = [&](Dim top, Dim i) {
      if (j == 0) return;
      kernel_.multiply({.rows = round_up(rows_from(top, i), kernel_.vector_rows),
                        .cols = cols,
                        .depth = j,
                        .a = at(top, i, 0),
                        .b = earlier_rows,
                        .b_row_stride = step_,
                        .b_col_stride = 1,
                        .c = at(top, i, j),
                        .ld = step_,
                        .alpha = -1,
                        .beta = 1});
    };
    const Dim first = j & -kernel_.vector_rows;
    update(diagonal_top, first);
    const Block<T> diagonal = square(diagonal_top, j, cols);
    Corner<T> factored;
    if (const auto failure = factor_corner(diagonal, factored)) return failure;
    Corner<T> corner = factored;
    prepare_to_solve(corner, a_.rows - j - cols);

    // The vectors that hold the rows below the corner may hold some of the corner's too.
    const Dim below = (j + cols) & -kernel_.vector_rows;
    if (j + cols < a_.rows)
      kernel_.solve_corner(at(diagonal_top, below, j), rows_from(diagonal_top, below), step_, corner);
    for (Dim i = std::max<Dim>(below - j, 0); i < cols; ++i) {
      for (Dim p = 0; p <= i; ++p) diagonal(i, p) = factored.columns[i][p];
    }
    for (Dim top = diagonal_top + height_; top < a_.rows; top += height_) {
      update(top, top);
      kernel_.solve_corner(at(top, top, j), rows_from(top, top), step_, corner);
    }
    return std::nullopt;
  }

  const Kernels<T>& kernel_ = kernels<T>();
  Dim height_ = kernel_.tile_rows;
  Dim step_ = kernel_.step();
  Block<T> a_;
  T* room_;
};

template <class T>
std::optional<Dim> factor_block(const Crew& crew, const Block<T>& a) {
  if (a.rows <= most_tile_cols) {
    Corner<T> corner;
    return factor_corner(a, corner);
  }
  const PackedTriangle<T> packed(a, crew.strips<T>());
  const std::optional<Dim> failure = packed.factor();
  packed.unpack();
  return failure;
}

}  // namespace

template <class T>
std::optional<Dim> cholesky(const Crew& crew, const Block<T>& a) {
  const Dim n = a.rows;
  const Dim most = kernels<T>().depth;
  const Dim block = std::min(even_piece(n, most, kernels<T>().tile_rows), most);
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
