// A product on one thread: choosing the kernel that suits its shape. docs/internals/kernels.md lists the choices.
#include <flamegpu/backends/cpu/level3.hpp>

namespace flag::cpu {
namespace {

// A, as a copy that lies in the other direction.
template <class T>
Block<const T> turned_over(const ThreadTeam& alone, const Block<const T>& a, bool by_rows) {
  T* room = alone.micro_panels<T>();
  const Block<T> copied{room, a.rows, a.cols, by_rows ? padded<T>(a.cols) : 1, by_rows ? 1 : padded<T>(a.rows)};
  kernels<T>().copy(a, copied);
  return {room, a.rows, a.cols, copied.row_stride, copied.col_stride, a.conjugated};
}

// The sums go in pieces, and an A that does not lie along them is transposed piece by piece.
template <class T>
[[gnu::noinline]] void multiply_by_dots(const ThreadTeam& alone, const Product<T>& whole) {
  const Kernels<T>& kernel = kernels<T>();
  const bool reads_once = whole.a.col_stride == 1 && std::max(whole.c.rows, whole.c.cols) <= 3;
  const Dim depth = even_piece(whole.a.cols, (reads_once ? 512 : 64) * kernel.vector_rows, kernel.vector_rows);
  for (Dim k = 0; k < whole.a.cols; k += depth) {
    Product<T> p = whole.terms(k, depth);
    if (p.a.col_stride != 1) p.a = turned_over(alone, p.a, true);
    kernel.multiply_by_dots(p);
  }
}

// Whether C is only a few tiles high, so that runs of tiles should go across it.
template <class T>
bool is_short(const Product<T>& p) {
  return p.c.rows <= 6 * kernels<T>().tile_rows;
}

template <class T>
void multiply_in_place(const Product<T>& p, bool prefetches) {
  const Kernels<T>& kernel = kernels<T>();
  const bool goes_across =
      is_short(p) && (p.c.cols > kernel.tile_cols || p.c.rows <= kernel.tile_rows) && p.band.covers(p.c.rows, p.c.cols);
  goes_across ? kernel.multiply_across(p) : kernel.multiply_down(p, nullptr, prefetches);
}

template <class T>
void multiply_unpacked(const ThreadTeam& alone, const Product<T>& p, bool prefetches = false) {
  if (p.a.row_stride == 1 || p.a.rows == 1) return multiply_in_place(p, prefetches);
  multiply_in_place<T>({p.alpha, turned_over(alone, p.a, false), p.b, p.beta, p.c, p.band}, prefetches);
}

// The processor can follow about this many long columns at once.
constexpr Dim max_streams = 8;

// For a product with a small dimension. The pieces are such that what is read more than once stays in the caches.
template <class T>
[[gnu::noinline]] void multiply_in_pieces(const ThreadTeam& alone, const Product<T>& p) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim m = p.c.rows, n = p.c.cols, k = p.a.cols, long_run = 8 * kernel.tile_rows;
  const bool packs = std::min(k, n) > max_streams && std::max(k, n) > kernel.crossovers.narrow &&
                     m > (k > ordered_depth ? 2 : 6) * kernel.tile_rows;
  const bool streams = (p.a.row_stride == 1 && m > long_run) || (p.b.row_stride != 1 && n > long_run);
  const Dim depth = k <= ordered_depth ? k : even_piece(k, streams && !packs ? 2 * max_streams : ordered_depth, 8);
  // With few columns, A passes through the cache about as quickly as C does.
  const Dim bytes = std::min(micro_panel_bytes() / (n <= 32 ? 2 : 1), ThreadTeam::micro_panel_room / 2);
  const Dim length = std::max(bytes / bytes_of<T>(1, depth), kernel.tile_rows);
  const Dim rows = even_piece(m, length, kernel.tile_rows);
  const Dim cols = is_short(p) ? even_piece(n, length, kernel.tile_cols) : n;
  const bool prefetches = bytes_of<T>(m, n) > 1024 * kib;
  for (Dim j = 0; j < n; j += cols) {
    for (Dim i = 0; i < m; i += rows) {
      for (Dim first = 0; first < k; first += depth) {
        const Product<T> piece = p.part(i, j, rows, cols).terms(first, depth);
        if (packs) {
          kernel.pack(piece.a, alone.micro_panels<T>());
          kernel.multiply_down(piece, alone.micro_panels<T>(), prefetches);
        } else {
          multiply_unpacked(alone, piece, prefetches);
        }
      }
    }
  }
}

}  // namespace

template <class T>
void multiply_alone(const ThreadTeam& alone, const Product<T>& p) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim m = p.c.rows, n = p.c.cols, k = p.a.cols;
  if (k == 1 && (m == 1 || p.c.row_stride == 1)) return add_outer(alone, p);
  if (p.is_vector()) return multiply_vector(alone, p);
  if (suits_outer(p, k)) return add_outer(alone, p);
  if (k <= ordered_depth && bytes_of<T>(m, std::max(n, k)) <= 64 * kib) return multiply_unpacked(alone, p);
  const bool has_few_sums = p.a.row_stride != 1 ? std::min(m, n) <= 24 : 2 * m <= kernel.vector_rows;
  if (k > ordered_depth && p.b.row_stride == 1 && has_few_sums) return multiply_by_dots(alone, p);
  // The packed product takes longer over each column of tiles, to keep a large C and B from stalling it.
  const Dim c_bytes = bytes_of<T>(m, n);
  const bool is_shallow = k <= (c_bytes <= 1024 * kib ? kernel.crossovers.shallow : ordered_depth / 2);
  const bool is_thin = c_bytes <= kernel.crossovers.small_bytes || n <= max_streams || m <= 2 * kernel.tile_rows;
  is_shallow || is_thin ? multiply_in_pieces(alone, p) : multiply_packed(alone, p);
}

#define FLAG_DECLARE(T) template void multiply_alone(const ThreadTeam&, const Product<T>&);
FLAG_FOR_EACH_TYPE(FLAG_DECLARE)
#undef FLAG_DECLARE

}  // namespace flag::cpu
