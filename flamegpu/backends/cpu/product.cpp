// C := alpha A B + beta C: the routines that are such products, and sharing one among threads.
#include <flamegpu/backends/cpu/level3.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

// Each thread packs its own operands, so its chunk of C should be as square as possible.
template <class T>
Product<T> chunk_of(const Product<T>& p, const Chunk& chunk) {
  const Kernels<T>& kernel = kernels<T>();
  if (!p.band.covers(p.c.rows, p.c.cols)) {
    const auto [first, last] = chunk.of_triangle(p.c.cols, p.band.lowest == 0, kernel.tile_cols);
    return p.part(0, first, p.c.rows, last - first);
  }
  int down = 1;
  // A deep product packs A, and may read B in place.
  const Dim weight = p.a.cols > ordered_depth && p.b.row_stride == 1 ? 3 : 1;
  const auto edges = [&](int count) { return weight * p.c.rows / count + p.c.cols / (chunk.count / count); };
  for (int count = 2; count <= chunk.count; ++count) {
    if (chunk.count % count == 0 && edges(count) < edges(down)) down = count;
  }
  const auto [top, bottom] = Chunk{chunk.index % down, down}.of(p.c.rows, kernel.tile_rows);
  const auto [left, right] = Chunk{chunk.index / down, chunk.count / down}.of(p.c.cols, kernel.tile_cols);
  return p.part(top, left, bottom - top, right - left);
}

// Whether threads should share the terms of the sums, and not C. For a vector they take whole stored columns if they
// can.
template <class T>
bool shares_terms(const Product<T>& p, int threads) {
  const Dim m = p.c.rows, n = p.c.cols, k = p.a.cols, enough = Dim{32} * threads;
  if (k <= ordered_depth || k < enough || bytes_of<T>(padded<T>(m), n) > ThreadTeam::sums_room) return false;
  return p.is_vector() ? p.a.row_stride == 1 || m < enough : k >= 16 * std::max(m, n);
}

// The chunks' sums are added in a fixed order, so the result does not depend on which thread took which.
template <class T>
void share_terms(const ThreadTeam& team, int threads, const Product<T>& p) {
  const auto sums_of = [&](int index) { return block_in(team.member(index).sums<T>(), p.c.rows, p.c.cols); };
  team.split(threads, threads, [&](const Chunk& chunk, const ThreadTeam& alone) {
    const auto [first, last] = chunk.of(p.a.cols, cache_line / sizeof(T));
    Product<T> own = p.terms(first, last - first);
    if (chunk.index > 0) std::tie(own.beta, own.c) = std::pair(T{}, sums_of(chunk.index));
    multiply_alone(alone, own);
  });
  for (int index = 1; index < threads; ++index) {
    const Block<T> sums = sums_of(index);
    for (Dim j = 0; j < p.c.cols; ++j) {
      for (Dim i = p.band.first_row(j); i < p.band.end_row(j + 1, p.c.rows); ++i) p.c(i, j) = p.c(i, j) + sums(i, j);
    }
  }
}

template <class T>
[[gnu::noinline]] void multiply_on_threads(const ThreadTeam& team, int threads, const Product<T>& p,
                                           const Product<T>* second) {
  if (shares_terms(p, threads)) return share_terms(team, threads, p);
  // With more chunks than threads, a slower thread takes fewer. A smaller chunk would spend too long on packing.
  constexpr Dim chunk_area = Dim{400} * 400, max_chunks_each = 6;
  const auto chunks =
      static_cast<int>(threads * std::clamp<Dim>(p.c.rows * p.c.cols / (threads * chunk_area), 1, max_chunks_each));
  team.split(threads, chunks, [&](const Chunk& chunk, const ThreadTeam& alone) {
    const Product<T> own = chunk_of(p, chunk);
    if (own.c.rows <= 0 || own.c.cols <= 0) return;
    if (!second) return multiply_alone(alone, own);
    const Product<T> other = chunk_of(*second, chunk);
    add_outer(alone, own, &other);
  });
}

template <class T>
Product<T> rank_k_product(const FLAG_Rank_k_args& args, T alpha, const FLAG_Input& left, const FLAG_Input& right) {
  const Block<const T> b = block_of<T>(right, args.n, args.k);
  return {alpha,
          block_of<T>(left, args.n, args.k),
          args.hermitian ? b.adjoint() : b.transposed(),
          args.hermitian ? make<T>(args.beta.re) : value_of<T>(args.beta),
          block_of<T>(args.c, args.n, args.n),
          Band::of(args.uplo)};
}

// Two thin products with one alpha would each wait for a large C, so their factors are joined, piece by piece.
template <class T>
void run_as_one(const ThreadTeam& team, const Product<T>& first, const Product<T>& second) {
  const Dim n = first.c.rows, k = first.a.cols;
  const Dim piece = even_piece(n, ThreadTeam::scratch_room / bytes_of<T>(6, k), kernels<T>().tile_rows);
  const auto joined = [&](const Block<const T>& left, const Block<const T>& right, Dim top, T* room) {
    const Block<T> both = block_in(room, std::min(piece, n - top), 2 * k);
    kernels<T>().copy(left.part(top, 0, piece, k), both.part(0, 0, piece, k));
    kernels<T>().copy(right.part(top, 0, piece, k), both.part(0, k, piece, k));
    return Block<const T>{room, both.rows, both.cols, 1, both.col_stride, left.conjugated};
  };
  for (Dim j = 0; j < n; j += piece) {
    const Block<const T> b = joined(first.b.transposed(), second.b.transposed(), j, team.scratch<T>());
    for (Dim i = first.band.first_row(j); i < first.band.end_row(j + b.rows, n); i += piece) {
      Product<T> p = first.part(i, j, piece, piece);
      p.a = joined(first.a, second.a, i, team.scratch<T>() + b.col_stride * b.cols);
      p.b = b.transposed();
      run(team, p);
    }
  }
}

// The product's A is the matrix that its lower triangle stands for.
template <class T>
void multiply_symmetric(const ThreadTeam& team, Product<T> p, bool hermitian) {
  const Dim n = p.a.rows;
  if (n <= ordered_depth) {
    // The whole matrix is written out, and lies as C does.
    const Block<T> room = block_in(team.scratch<T>(), n, n), full = p.c.row_stride == 1 ? room : room.transposed();
    kernels<T>().fill_symmetric(p.a, hermitian, full);
    p.a = {full.data, n, n, full.row_stride, full.col_stride, p.a.conjugated};
    return run(team, p);
  }
  const Dim k = first_half(n, 8), cols = p.c.cols;
  const Block<const T> a21 = p.a.part(k, 0, n, k), b1 = p.b.part(0, 0, k, cols), b2 = p.b.part(k, 0, n, cols);
  const Block<T> c1 = p.c.part(0, 0, k, cols), c2 = p.c.part(k, 0, n, cols);
  multiply_symmetric<T>(team, {p.alpha, p.a.part(0, 0, k, k), b1, p.beta, c1}, hermitian);
  run<T>(team, {p.alpha, hermitian ? a21.adjoint() : a21.transposed(), b2, make<T>(1), c1});
  run<T>(team, {p.alpha, a21, b1, p.beta, c2});
  multiply_symmetric<T>(team, {p.alpha, p.a.part(k, k, n, n), b2, make<T>(1), c2}, hermitian);
}

// Whether C's rows are contiguous, or C is one row that should be taken as a vector. A dot product takes as its matrix
// a vector that is contiguous, if either is.
template <class T>
bool is_better_transposed(const Product<T>& p) {
  if (p.c.rows > 1) return p.c.row_stride != 1 && !p.is_vector();
  return !p.in_order && p.a.cols > 1 && (p.c.cols > 1 || p.a.col_stride != 1);
}

template <class T>
void run_as_given(const ThreadTeam& team, const Product<T>& p, const Product<T>* second) {
  if (team.size > 1) {
    const int threads = team.threads_worth(work_of<T>(p.c.rows, p.c.cols, p.a.cols));
    if (threads > 1) return multiply_on_threads(team, threads, p, second);
  }
  second ? add_outer(team, p, second) : multiply_alone(team, p);
}

}  // namespace

template <class T>
void run(const ThreadTeam& team, const Product<T>& p, const Product<T>* second) {
  is_better_transposed(p) ? run_as_given<T>(team, p.transposed(), nullptr) : run_as_given(team, p, second);
}

#define FLAG_DECLARE(T) template void run(const ThreadTeam&, const Product<T>&, const Product<T>*);
FLAG_FOR_EACH_TYPE(FLAG_DECLARE)
#undef FLAG_DECLARE

FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args) {
  return with_team(queue, args->type, args->m, args->n, args->k, [&]<class T>(const ThreadTeam& team, T) {
    // A small matrix times a vector is rounded as a column of a wider product is, so that LAPACK finds the same
    // eigenvalues with and without eigenvectors. For dot products and larger matrices that would cost too much.
    const bool in_order = args->m * args->n > 1 && std::max({args->m, args->n, args->k}) <= ordered_depth;
    run(team, Product<T>{value_of<T>(args->alpha),
                         block_of<T>(args->a, args->m, args->k),
                         block_of<T>(args->b, args->k, args->n),
                         value_of<T>(args->beta),
                         block_of<T>(args->c, args->m, args->n),
                         {},
                         in_order});
  });
}

FLAG_Error rank_k(FLAG_Queue* queue, const FLAG_Rank_k_args* args) {
  return with_team(queue, args->type, args->n, args->n, args->k, [&]<class T>(const ThreadTeam& team, T) {
    const T alpha = args->hermitian ? make<T>(args->alpha.re) : value_of<T>(args->alpha);
    const Product<T> p = rank_k_product(*args, alpha, args->a, args->a);
    run(team, p);
    if (args->hermitian) make_diagonal_real(p.c);
  });
}

FLAG_Error rank_2k(FLAG_Queue* queue, const FLAG_Rank_2k_args* args) {
  const FLAG_Rank_k_args& update = args->update;
  return with_team(queue, update.type, update.n, update.n, update.k, [&]<class T>(const ThreadTeam& team, T) {
    const T alpha = value_of<T>(update.alpha);
    const Product<T> first = rank_k_product(update, alpha, update.a, args->b);
    Product<T> second = rank_k_product(update, conjugate_if(update.hermitian, alpha), args->b, update.a);
    second.beta = make<T>(1);
    const bool together = update.k == 1 ? equals(first.beta, 1) : suits_outer(first, 2 * update.k);
    const bool is_thin = update.k <= (is_complex<T> ? 8 : 16) && bytes_of<T>(update.n, update.n) > 2048 * kib;
    if (!together && is_thin && team.size == 1 && (!update.hermitian || update.alpha.im == 0)) {
      run_as_one(team, first, second);
    } else {
      run(team, first, together ? &second : nullptr);
      if (!together) run(team, second);
    }
    if (update.hermitian) make_diagonal_real(first.c);
  });
}

FLAG_Error symm(FLAG_Queue* queue, const FLAG_Symm_args* args) {
  const bool left = args->side == FLAG_LEFT;
  const Dim order = left ? args->m : args->n;
  return with_team(queue, args->type, args->m, args->n, order, [&]<class T>(const ThreadTeam& team, T) {
    // The transpose of a Hermitian matrix is its conjugate.
    Block<const T> a = block_of<T>(args->a, order, order);
    if (args->uplo == FLAG_UPPER_TRIANGULAR) a = a.transposed();
    a.conjugated = args->hermitian && (args->uplo == FLAG_UPPER_TRIANGULAR) == left;
    const Block<const T> b = block_of<T>(args->b, args->m, args->n);
    const Block<T> c = block_of<T>(args->c, args->m, args->n);
    multiply_symmetric<T>(
        team,
        {value_of<T>(args->alpha), a, left ? b : b.transposed(), value_of<T>(args->beta), left ? c : c.transposed()},
        args->hermitian);
  });
}

}  // namespace flag::cpu
