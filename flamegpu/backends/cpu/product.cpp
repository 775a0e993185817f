// C := alpha A B + beta C, blocked for the caches and shared among threads.
#include <flamegpu/backends/cpu/level3.hpp>

#include <unistd.h>

namespace flag::cpu {
namespace {

using namespace elementwise;

template <class T>
void multiply_vector(const ThreadTeam& team, const Product<T>& p) {
  constexpr Dim piece = 2048;
  T* x = team.micro_panels<T>();
  T* y = x + piece;
  for (Dim i = 0; i < p.c.rows; i += piece) {
    const Dim rows = std::min(piece, p.c.rows - i);
    std::fill_n(y, rows, T{});
    for (Dim k = 0; k < p.a.cols; k += piece) {
      const Block<const T> a = p.a.part(i, k, piece, piece);
      for (Dim j = 0; j < a.cols; ++j) x[j] = conjugate_if(p.b.conjugated != a.conjugated, p.b(k + j, 0));
      kernels<T>().multiply_vector(a, x, y);
    }
    for (Dim j = 0; j < rows; ++j) {
      const T product = scaled(p.alpha, conjugate_if(p.a.conjugated, y[j]));
      T& c = p.c(i + j, 0);
      c = equals(p.beta, 0) ? product : product + scaled(p.beta, c);
    }
  }
}

// Gives the panels of B. They are read in place, or else each is copied when it is first needed. Unless the copies are
// `kept` for more micro-panels, they all go to one buffer, which stays in the cache.
template <class T>
class Panels {
 public:
  Panels(const Block<const T>& b, T* room, bool copied, bool kept)
      : b_(b), room_(room), copied_(copied), kept_(kept || !copied) {}

  Block<const T> reach(Dim j) {
    if (!kept_) ready_ = j;
    for (; ready_ <= j; ready_ += width_) copy(source(ready_), place(ready_));
    return panel(j);
  }

  // What reach(j) will read, and what it will return, where these are not in the cache yet.
  Block<const T> source(Dim j) const { return b_.part(0, j, j < ready_ ? 0 : b_.rows, width_); }
  Block<const T> destination(Dim j) const { return panel(j).part(0, 0, kept_ ? b_.rows : 0, width_); }

 private:
  void copy(const Block<const T>& from, T* to) const {
    if (from.row_stride != 1) return kernels<T>().copy_by_columns(from, to, ld_);
    for (Dim j = 0; j < from.cols; ++j) std::copy_n(&from(0, j), from.rows, to + j * ld_);
  }
  T* place(Dim j) const { return room_ + (kept_ ? j * ld_ : 0); }
  Block<const T> panel(Dim j) const {
    const Block<const T> given = b_.part(0, j, b_.rows, width_);
    return copied_ ? Block<const T>{place(j), given.rows, given.cols, 1, ld_} : given;
  }

  Block<const T> b_;
  T* room_;
  bool copied_, kept_;
  Dim width_ = kernels<T>().tile_cols;
  Dim ld_ = padded<T>(b_.rows);
  Dim ready_ = copied_ ? 0 : b_.cols;
};

// All of the product's A is in the micro-panels.
template <class T>
void multiply_micro_panels(const Product<T>& p, const T* micro_panels, Panels<T>& panels) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim depth = p.a.cols;
  const Dim width = kernel.tile_cols;
  const Band across = p.band.transposed();
  const Dim first_col = across.first_row(0) & -width;
  const Dim end_col = across.end_row(p.c.rows, p.c.cols);
  Tile<T> tile{.depth = depth, .b_ld = 0, .c_ld = p.c.col_stride, .alpha = 1, .beta = real_part(p.beta)};

  for (Dim j = first_col; j < end_col; j += width) {
    const Block<const T> panel = panels.reach(j);
    tile.cols = std::min(width, end_col - j);
    tile.b = panel.data;
    tile.b_ld = panel.col_stride;
    const Dim first_row = p.band.first_row(j) & -kernel.vector_rows;
    const Dim end_row = p.band.end_row(j + tile.cols, p.c.rows);
    // Each tile prefetches its own part of C, a piece of the next panel, and a piece of that panel's source.
    const Dim next = j + width < end_col ? j + width : first_col;
    const Dim piece = round_up(ceil_div(depth * kernel.tile_rows, std::max(end_row - first_row, kernel.tile_rows)),
                               cache_line / sizeof(T));
    const Block<const T> next_panel = panels.destination(next);
    const Block<const T> next_source = panels.source(next);
    auto& [own, panel_piece, source_piece] = tile.upcoming;
    own = upcoming(p.c.part(first_row, j, kernel.tile_rows, width));
    panel_piece = upcoming(next_panel.part(0, 0, piece, width));
    source_piece = upcoming(next_source.part(0, 0, piece, width));
    Dim fetched = 0;
    const T* micro_panel = micro_panels;
    for (Dim top = 0; top < end_row; top += kernel.tile_rows, micro_panel += kernel.step() * depth) {
      const Dim i = std::max(top, first_row);
      tile.rows = std::min(top + kernel.tile_rows, end_row) - i;
      if (tile.rows <= 0) continue;
      tile.a = micro_panel + (i - top);
      tile.c = &p.c(i, j);
      tile.band = p.band.from(i, j);
      own.start = tile.c;
      panel_piece.start = &next_panel(fetched, 0);
      source_piece.start = &next_source(fetched, 0);
      if (fetched >= depth) panel_piece = source_piece = {};
      fetched += piece;
      kernel.multiply(tile);
    }
  }
}

// How many bytes of micro-panels stay in the second-level cache. B and C pass through that cache too, and the core's
// other hardware thread may share it.
Dim micro_panel_bytes() {
  constexpr Dim min_bytes = Dim{144} << 10U;
  static const Dim cache = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return std::clamp(cache * 3 / 8, min_bytes, ThreadTeam::micro_panel_room / 2);
}

// The tiles take a real beta only.
template <class T>
void apply_beta(Product<T>& p) {
  for (Dim j = 0; j < p.c.cols; ++j) {
    for (Dim i = p.band.first_row(j); i < p.band.end_row(j + 1, p.c.rows); ++i) p.c(i, j) = p.beta * p.c(i, j);
  }
  p.beta = make<T>(1);
}

template <class T>
void multiply_matrices(const ThreadTeam& team, Product<T> whole) {
  const Kernels<T>& kernel = kernels<T>();
  if (imag_part(whole.beta) != 0) apply_beta(whole);
  const Dim depth = even_piece(whole.a.cols, kernel.depth, 8);
  const Dim column_bytes = depth * sizeof(T);
  const Dim best_rows = std::max<Dim>(micro_panel_bytes() / (column_bytes * kernel.step()), 1) * kernel.tile_rows;
  const Dim best_cols = team.panel_bytes() * 3 / 4 / (padded<T>(depth) * sizeof(T));
  // Each column of a large B is on a page of its own, so a copy also pays if it will be read many times.
  const bool copies = whole.b.row_stride != 1 || whole.c.rows >= 8 * best_rows;
  const Dim cols = copies ? even_piece(whole.c.cols, best_cols, kernel.tile_cols) : whole.c.cols;

  for (Dim j = 0; j < whole.c.cols; j += cols) {
    const Dim first_row = whole.band.first_row(j) & -kernel.vector_rows;
    const Dim end_row = whole.band.end_row(std::min(j + cols, whole.c.cols), whole.c.rows);
    if (first_row >= end_row) continue;
    const Dim rows = even_piece(end_row - first_row, best_rows, kernel.tile_rows);
    for (Dim k = 0; k < whole.a.cols; k += depth) {
      const Product<T> k_tile{whole.alpha,
                              whole.a.part(0, k, end_row, depth),
                              whole.b.part(k, j, depth, cols),
                              k == 0 ? whole.beta : make<T>(1),
                              whole.c.part(0, j, end_row, cols),
                              whole.band.from(0, j)};
      Panels<T> panels(k_tile.b, team.panels<T>(), copies, first_row + rows < end_row);
      for (Dim i = first_row; i < end_row; i += rows) {
        const Product<T> p = k_tile.part(i, 0, rows, cols);
        kernel.pack(p.a, p.alpha, p.b.conjugated, team.micro_panels<T>());
        multiply_micro_panels(p, team.micro_panels<T>(), panels);
      }
    }
  }
}

// Each thread packs its own operands, so its part of C should be as square as possible.
template <class T>
Product<T> part_of_rectangle(const Product<T>& p, const TeamMember& member) {
  int down = 1;
  const auto edges = [&](int count) { return p.c.rows / count + p.c.cols / (member.team_size / count); };
  for (int count = 2; count <= member.team_size; ++count) {
    if (member.team_size % count == 0 && edges(count) < edges(down)) down = count;
  }
  const auto [top, bottom] = TeamMember{member.rank % down, down}.part_of(p.c.rows, kernels<T>().tile_rows);
  const auto [left, right] =
      TeamMember{member.rank / down, member.team_size / down}.part_of(p.c.cols, kernels<T>().tile_cols);
  return p.part(top, left, bottom - top, right - left);
}

template <class T>
Product<T> part_of_triangle(const Product<T>& p, const TeamMember& member) {
  const auto [first, last] = member.part_of_triangle(p.c.cols, p.band.lowest == 0, kernels<T>().tile_cols);
  return p.part(0, first, p.c.rows, last - first);
}

}  // namespace

template <class T>
void run(const ThreadTeam& team, Product<T> p) {
  const bool rectangle = p.band.covers(p.c.rows, p.c.cols);
  const bool vector = rectangle && !p.in_tiles && std::min(p.c.rows, p.c.cols) == 1;
  if (vector ? p.c.cols > 1 : p.c.row_stride != 1) p = p.transposed();
  team.split(team.threads_worth(flops_of<T>(p.c.rows, p.c.cols, p.a.cols)),
             [&](const TeamMember& member, const ThreadTeam& alone) {
               const Product<T> part = member.team_size == 1 ? p
                                       : rectangle           ? part_of_rectangle(p, member)
                                                             : part_of_triangle(p, member);
               if (part.c.rows > 0 && part.c.cols > 0)
                 vector ? multiply_vector(alone, part) : multiply_matrices(alone, part);
             });
}

template void run(const ThreadTeam&, Product<float>);
template void run(const ThreadTeam&, Product<double>);
template void run(const ThreadTeam&, Product<Complex<float>>);
template void run(const ThreadTeam&, Product<Complex<double>>);

FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args) {
  return with_team(queue, args->type, args->m, args->n, args->k, [&]<class T>(const ThreadTeam& team, T) {
    // A small matrix times a vector is rounded as a column of a wider product is, so that LAPACK finds the same
    // eigenvalues with and without eigenvectors. For dot products and larger matrices that would cost too much.
    constexpr Dim small = 128;
    const bool in_tiles = args->m * args->n > 1 && std::max({args->m, args->n, args->k}) <= small;
    const Block<const T> a = block_of<T>(args->a, args->m, args->k), b = block_of<T>(args->b, args->k, args->n);
    const Block<T> c = block_of<T>(args->c, args->m, args->n);
    run(team, Product<T>{value_of<T>(args->alpha), a, b, value_of<T>(args->beta), c, {}, in_tiles});
  });
}

FLAG_Error rank_k(FLAG_Queue* queue, const FLAG_Rank_k_args* args) {
  return with_team(queue, args->type, args->n, args->n, args->k, [&]<class T>(const ThreadTeam& team, T) {
    const auto scalar = [&](const FLAG_Scalar& given) {
      return args->hermitian ? make<T>(given.re) : value_of<T>(given);
    };
    const Block<const T> a = block_of<T>(args->a, args->n, args->k);
    const Block<T> c = block_of<T>(args->c, args->n, args->n);
    run(team, Product<T>{scalar(args->alpha), a, args->hermitian ? a.adjoint() : a.transposed(), scalar(args->beta), c,
                         args->uplo == FLAG_LOWER_TRIANGULAR ? Band::lower() : Band::upper()});
    if (!args->hermitian) return;
    for (Dim i = 0; i < c.rows; ++i) c(i, i) = make<T>(real_part(c(i, i)));
  });
}

}  // namespace flag::cpu
