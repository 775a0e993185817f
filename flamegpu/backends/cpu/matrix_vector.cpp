// Products of a matrix and a vector.
#include <flamegpu/backends/cpu/level3.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

template <class T>
constexpr Dim line = cache_line / sizeof(T);

// Gives a vector's elements side by side, in `room` unless they lie so already. They are conjugated if that is
// `wanted`.
template <class T>
const T* contiguous(const Block<const T>& x, bool wanted, T* room) {
  if (x.row_stride == 1 && !wanted) return x.data;
  for (Dim i = 0; i < x.rows; ++i) room[i] = conjugate_if(wanted, x(i, 0));
  return room;
}

// Zeros that have the same offset within a cache line as A's columns, and so take up to a line more room.
template <class T>
T* cleared_sums(T* room, Dim count, const T* a) {
  T* sums = room + reinterpret_cast<std::uintptr_t>(a) / sizeof(T) % line<T>;
  std::fill_n(sums, count, T{});
  return sums;
}

// y := alpha sums + beta y. The sweeps conjugate nothing, so conj(A) x is formed as conj(A conj(x)).
template <class T>
void finish(const T* sums, const Product<T>& p) {
  const Dim step = p.c.row_stride, count = p.c.rows;
  T* y = p.c.data;
  const T alpha = p.alpha, beta = p.beta, one = make<T>(1);
  const bool conjugated = p.a.conjugated;
  if (step == 1 && !conjugated)
    return kernels<T>().add_outer({alpha, {sums, count, 1, 1, 1}, {&one, 1, 1, 1, 1}, beta, {y, count, 1, 1, 1}},
                                  nullptr);
  const auto product = [&](Dim i) { return scaled(alpha, conjugate_if(conjugated, sums[i])); };
  if (equals(beta, 0)) {
    for (Dim i = 0; i < count; ++i) y[i * step] = product(i);
  } else {
    for (Dim i = 0; i < count; ++i) y[i * step] = product(i) + scaled(beta, y[i * step]);
  }
}

int threads_to_read(Dim bytes) { return threads_for(flops_per_byte * static_cast<double>(bytes), flops_per_thread); }

// Each chunk has sums of its own, and they are added in a fixed order.
template <class T>
FLAG_Error symmetric(FLAG_Queue* queue, const FLAG_Symv_args& args) {
  const Dim n = args.n;
  const bool lower = args.uplo == FLAG_LOWER_TRIANGULAR;
  const Product<T> p{value_of<T>(args.alpha), block_of<T>(args.a, n, n), block_of<T>(args.x, n), value_of<T>(args.beta),
                     block_of<T>(args.y, n)};
  const int threads = threads_to_read(n * n / 2 * Dim{sizeof(T)});
  const Dim step = padded<T>(n + line<T>);
  T* room = reinterpret_cast<T*>(workspace(queue, (threads + 1) * step * sizeof(T)));
  if (!room) return FLAG_ERROR_MEMORY;
  const T* x = contiguous(p.b, p.a.conjugated != p.b.conjugated, room + threads * step);
  T* sums = nullptr;
  in_parallel(threads, [&](const Chunk& chunk) {
    const auto [first, last] = chunk.of_triangle(n, lower, line<T>);
    T* own = cleared_sums(room + chunk.index * step, n, p.a.data);
    kernels<T>().add_symmetric(p.a, {lower, args.hermitian != 0, first, last}, x, own);
    if (chunk.index == 0) sums = own;
  });
  for (const T* other = sums + step; other < sums + threads * step; other += step) {
    for (Dim i = 0; i < n; ++i) sums[i] = sums[i] + other[i];
  }
  finish(sums, p);
  return FLAG_SUCCESS;
}

}  // namespace

template <class T>
void multiply_vector(const ThreadTeam& alone, const Product<T>& whole) {
  // With this many, a vector stays in the L2 cache, a piece of a column is long enough to stream, and a sum in float
  // does not drift.
  constexpr Dim piece = (128 << 10) / sizeof(T);
  const Kernels<T>& kernel = kernels<T>();
  const Dim m = whole.a.rows, n = whole.a.cols;
  const bool by_columns = m > 1 ? whole.a.row_stride == 1 : whole.a.col_stride != 1;
  // The sweeps need long runs of elements to repay their start.
  const bool in_registers =
      by_columns ? m <= 2 * kernel.tile_rows : n <= kernel.crossovers.dot_vectors * kernel.vector_rows;
  const auto multiply = in_registers ? (by_columns ? kernel.multiply_column : kernel.multiply_by_dots)
                                     : (by_columns ? kernel.sweep_columns : kernel.sweep_rows);
  const bool suits_sweep = whole.b.row_stride == 1 && !whole.b.conjugated &&
                           (!by_columns || (!whole.a.conjugated && (m <= piece || n <= 8)));
  const bool suits_kernel = suits_sweep || (in_registers && (by_columns || whole.b.row_stride == 1));
  if (suits_kernel && n <= piece && whole.c.row_stride == 1) return multiply(whole);
  T* room = alone.micro_panels<T>();
  for (Dim i = 0; i < m; i += piece) {
    const Product<T> rows = whole.part(i, 0, piece, 1);
    T* sums = cleared_sums(room + piece, rows.c.rows, rows.a.data);
    for (Dim k = 0; k < n; k += piece) {
      Product<T> p = rows.terms(k, piece);
      const T* x = contiguous(p.b, std::exchange(p.a.conjugated, false) != p.b.conjugated, room);
      multiply({make<T>(1), p.a, {x, p.b.rows, 1, 1, 1}, make<T>(1), {sums, p.c.rows, 1, 1, 1}});
    }
    finish(sums, rows);
  }
}

template <class T>
void add_outer(const ThreadTeam& alone, const Product<T>& first, const Product<T>* second) {
  constexpr Dim piece = (32 << 10) / sizeof(T) + line<T>;
  const auto is_plain = [](const Product<T>* p) { return !p || (p->a.row_stride == 1 && !p->a.conjugated); };
  if (is_plain(&first) && is_plain(second) && first.c.rows <= piece) return kernels<T>().add_outer(first, second);
  for (Dim i = 0; i < first.c.rows; i += piece) {
    const auto plain_piece = [&](const Product<T>& whole, T* room) {
      Product<T> p = whole.part(i, 0, piece, whole.c.cols);
      if (is_plain(&p)) return p;
      for (Dim k = 0; k < p.a.cols; ++k) contiguous(p.a.part(0, k, piece, 1), p.a.conjugated, room + k * piece);
      p.a = {room, p.a.rows, p.a.cols, 1, piece};
      return p;
    };
    const Product<T> other = second ? plain_piece(*second, alone.micro_panels<T>() + max_outer_terms * piece) : first;
    kernels<T>().add_outer(plain_piece(first, alone.micro_panels<T>()), second ? &other : nullptr);
  }
}

#define FLAG_DECLARE(T)                                                \
  template void multiply_vector(const ThreadTeam&, const Product<T>&); \
  template void add_outer(const ThreadTeam&, const Product<T>&, const Product<T>*);
FLAG_FOR_EACH_TYPE(FLAG_DECLARE)
#undef FLAG_DECLARE

FLAG_Error gemv(FLAG_Queue* queue, const FLAG_Gemv_args* args) {
  return with_team(queue, args->type, args->m, 1, args->n, [&]<class T>(const ThreadTeam& team, T) {
    run(team, Product<T>{value_of<T>(args->alpha), block_of<T>(args->a, args->m, args->n),
                         block_of<T>(args->x, args->n), value_of<T>(args->beta), block_of<T>(args->y, args->m)});
  });
}

FLAG_Error symv(FLAG_Queue* queue, const FLAG_Symv_args* args) {
  return with_floating(args->type, [&]<class T>(T) { return symmetric<T>(queue, *args); });
}

FLAG_Error read_through(FLAG_Queue* /*queue*/, const FLAG_Read_args* args) {
  const auto bytes = static_cast<Dim>(args->bytes);
  in_parallel(threads_to_read(bytes), [&](const Chunk& chunk) {
    const auto [first, last] = chunk.of(bytes, cache_line);
    kernel_set.read(static_cast<const std::byte*>(args->data) + first, last - first);
  });
  return FLAG_SUCCESS;
}

}  // namespace flag::cpu
