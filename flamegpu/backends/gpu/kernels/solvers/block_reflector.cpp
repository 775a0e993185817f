// B := (I − U T⁻¹ Uᴴ) B in three launches. With U1 and B1 the first k rows, and U2 and B2 the rest:
//
//   a product          W := U2ᴴ B2
//   ReflectTop         W := T⁻¹ (U1ᴴ B1 + W), and B1 := B1 − U1 W
//   a product          B2 := B2 − U2 W
#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/backends/gpu/kernels/products/product.hpp>
#include <flamegpu/backends/gpu/kernels/solvers/substitution.hpp>

namespace flag::kernels {
namespace {

constexpr int max_reflectors = 256;

// The arguments of ReflectTop.
struct Top {
  FLAG_Strided u, t, b;  // t is lower triangular, and if it is `backward`, its last row is the first reflector's
  bool backward;
  int k, slices;
  FLAG_Dim first, count;  // of B's columns
  const void* sums;       // U2ᴴ B2 is the sum of these slices
  void* w;
  Joining joining;
};

// A warp takes a few columns, and works on 32 of their rows at a time, a row in each lane. The triangles pass through
// shared memory in tiles. The zeros above U1's diagonal take no part, since they would carry an Inf or NaN to rows that
// LAPACK spares.
template <class T, int Order>
struct ReflectTop : Top {
  static constexpr int threads = 128;
  static constexpr int each = Order == warp_size ? 1 : min_of(32 / static_cast<int>(sizeof(T)), 4);
  static constexpr int columns = each * threads / warp_size;
  using Row = Packet<T, each>;
  struct Shared {
    SharedTriangle<T> tile;
    Row x[threads / warp_size][Order];  // B1, then the product with Uᴴ, and then W
  };

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const Warp warp(context);
    const int end = Order == warp_size ? warp_size : k;
    const int lane = warp.lane();
    Row* x = shared.x[warp.index()];
    for (int top = 0; top < end; top += warp_size) x[top + lane] = row_of_b(context, top + lane);

    FLAG_ROLLED
    for (int top = 0; top < end; top += warp_size) {
      const int i = top + lane;
      Row row = x[i];
      add_slices(context, row, i);
      FLAG_ROLLED
      for (int below = top; below < end; below += warp_size) {
        fetch(context, shared, u, below, top);
        add_products(
            row, below > top, [&](int r) { return r > lane; },
            [&](int r) { return conjugate_if(true, shared.tile(r, lane)); }, [&](int r) { return x[below + r]; });
      }
      context.barrier();
      x[i] = row;
      for_columns(context, i, [&](int c, FLAG_Dim j) {
        if (j >= joining.earlier) return;
        store(follow<T>(joining.t01.data) + (j + i * joining.t01.ld), conjugate_if(true, row.at[c]));
      });
    }
    if (first + FLAG_Dim{context.block_x() + 1} * columns <= joining.first_updated) return;

    const auto minus_tile = [&](int r) {
      return make<T>(-real_part(shared.tile(lane, r)), -imag_part(shared.tile(lane, r)));
    };
    const auto before_lane = [&](int r) { return r < lane; };
    const auto place = [&](int i) { return backward && i < k ? k - 1 - i : i; };
    context.barrier();
    FLAG_ROLLED
    for (int top = 0; top < end; top += warp_size) {
      const int i = top + lane;
      const T tau = i < k ? conjugate_if(t.conjugated, load(element<T>(t, i, i))) : make<T>(1);
      Row row = x[place(i)];
      FLAG_ROLLED
      for (int left = 0; left < top; left += warp_size) {
        fetch(context, shared, t, top, left);
        add_products(row, true, before_lane, minus_tile,
                     [&](int r) { return x[backward ? k - 1 - left - r : left + r]; });
      }
      fetch(context, shared, t, top, top);
      const bool skipped = real_part(tau) == no_reflection;
      const Divisor<T> divisor = Divisor<T>::of(tau);
      substitute(
          warp, row.at, [&](int r) { return shared.tile(lane, r); },
          [&](T value) { return skipped ? T{} : divisor.divide(value); });
      x[place(i)] = row;
    }

    FLAG_ROLLED
    for (int top = 0; top < end; top += warp_size) {
      const int i = top + lane;
      Row row = row_of_b(context, i);
      FLAG_ROLLED
      for (int left = 0; left <= top; left += warp_size) {
        fetch(context, shared, u, top, left);
        add_products(row, left < top, before_lane, minus_tile, [&](int r) { return x[left + r]; });
      }
      const Row solved = x[i];
      for_columns(context, i, [&](int c, FLAG_Dim j) {
        if (j < joining.first_updated) return;
        store(follow<T>(w) + (i + (j - first) * k), solved.at[c]);
        store(element<T>(b, i, j), row.at[c] - solved.at[c]);
      });
    }
  }

  // Calls visit(c, j) for each of the warp's columns c, which is B's column j, if row i has that element.
  template <class Visit>
  FLAG_DEVICE void for_columns(const Context& context, int i, Visit visit) const {
    const FLAG_Dim own = FLAG_Dim{context.block_x()} * columns + FLAG_Dim{Warp(context).index()} * each;
    FLAG_UNROLL
    for (int c = 0; c < each; ++c) {
      if (i < k && own + c < count) visit(c, first + own + c);
    }
  }

  FLAG_DEVICE Row row_of_b(const Context& context, int i) const {
    Row row{};
    for_columns(context, i, [&](int c, FLAG_Dim j) { row.at[c] = load(element<T>(b, i, j)); });
    return row;
  }

  FLAG_DEVICE void fetch(const Context& context, Shared& shared, FLAG_Strided l, int top, int left) const {
    l.data = static_cast<T*>(l.data) + (top * l.row_stride + left * l.col_stride);
    context.barrier();
    shared.tile.template fetch<threads>(context, l, k - top, top > left);
    context.barrier();
  }

  // Unless the tile is `full`, only the terms r for which counts(r) holds.
  template <class Counts, class Factor, class Other>
  FLAG_DEVICE static void add_products(Row& row, bool full, Counts counts, Factor factor, Other other) {
    const auto add = [&](auto wanted) {
      FLAG_UNROLL
      for (int r = 0; r < warp_size; ++r) {
        const T left = factor(r);
        const Row right = other(r);
        FLAG_UNROLL
        for (int c = 0; c < each; ++c) row.at[c] = wanted(r) ? plus_product(row.at[c], left, right.at[c]) : row.at[c];
      }
    };
    full ? add([](int) { return true; }) : add(counts);
  }

  // In a fixed order, and with many loads under way at once.
  FLAG_DEVICE void add_slices(const Context& context, Row& row, int i) const {
    constexpr int batch = each == 1 ? 16 : 4;
    FLAG_ROLLED
    for (int done = 0; done < slices; done += batch) {
      Row terms[batch] = {};
      for_columns(context, i, [&](int c, FLAG_Dim j) {
        const T* from = follow<T>(sums) + (i + (j - first + done * count) * k);
        FLAG_UNROLL
        for (int s = 0; s < batch; ++s, from += count * k) terms[s].at[c] = done + s < slices ? load(from) : T{};
      });
      FLAG_UNROLL
      for (int e = 0; e < batch * each; ++e) row.at[e % each] = row.at[e % each] + terms[e / each].at[e % each];
    }
  }
};

// Applies the reflectors to `count` columns, whose W must fit in the scratch memory.
FLAG_Error reflect_columns(Queue& queue, const FLAG_Block_reflector_args& args, const Joining& joining,
                           decltype(&gemm) run_gemm, FLAG_Dim first, FLAG_Dim count) {
  const FLAG_Datatype type = args.type;
  const FLAG_Dim k = args.k;
  const FLAG_Dim below = args.m - k;
  const auto b2 = [&](FLAG_Dim j) { return advanced(args.b.data, k + j * args.b.ld, type); };
  const void* u2 = advanced(args.u.data, k, type);

  const void* sums = queue.workspace;
  int slices = 0;
  if (below > 0) {
    const FLAG_Input adjoint{u2, args.u.ld, type >= FLAG_COMPLEX ? FLAG_CONJ_TRANSPOSE : FLAG_TRANSPOSE};
    const FLAG_Input right{b2(first), args.b.ld, FLAG_NO_TRANSPOSE};
    const FLAG_Gemm_args product{type, k, count, below, by_value(1), by_value(0), adjoint, right, {queue.scratch, k},
                                 {}};
    // Our own GEMM can leave the sum of its slices to the next kernel.
    if (run_gemm == gemm) {
      if (const FLAG_Error error = multiply_slices(queue, product_of(product), slices)) return error;
    }
    if (slices == 0) {
      if (const FLAG_Error error = run_gemm(&queue, &product)) return error;
      sums = queue.scratch;
      slices = 1;
    }
  }

  const bool backward = args.t.trans == FLAG_NO_TRANSPOSE;
  const FLAG_Strided t{const_cast<void*>(args.t.data), 1, args.t.ld, args.t.trans == FLAG_CONJ_TRANSPOSE};
  const FLAG_Strided lower_t = backward ? reversed(t, k, type) : transposed(t);
  const FLAG_Strided u{const_cast<void*>(args.u.data), 1, args.u.ld, 0}, b{args.b.data, 1, args.b.ld, 0};
  const Top top{u, lower_t, b, backward, static_cast<int>(k), slices, first, count, sums, queue.scratch, joining};
  const auto run = [&](auto kernel) {
    return launch(queue, {static_cast<unsigned>(ceil_div(count, kernel.columns))}, kernel);
  };
  const FLAG_Error error = with_floating(type, [&](auto zero) {
    using T = decltype(zero);
    return k <= warp_size ? run(ReflectTop<T, warp_size>{top}) : run(ReflectTop<T, max_reflectors>{top});
  });

  const FLAG_Dim skipped = std::max<FLAG_Dim>(joining.first_updated - first, 0);
  if (error != FLAG_SUCCESS || below == 0 || skipped >= count) return error;
  const FLAG_Input left{u2, args.u.ld, FLAG_NO_TRANSPOSE};
  const FLAG_Input w{advanced(queue.scratch, skipped * k, type), k, FLAG_NO_TRANSPOSE};
  const FLAG_Output updated{b2(first + skipped), args.b.ld};
  const FLAG_Gemm_args update{type, below, count - skipped, k, by_value(-1), by_value(1), left, w, updated, {}};
  return run_gemm(&queue, &update);
}

}  // namespace

FLAG_Error block_reflector(FLAG_Queue* base, const FLAG_Block_reflector_args* args, decltype(&gemm) run_gemm,
                           const Joining& joining) {
  if (args->k > max_reflectors) return FLAG_DECLINED;
  Queue& queue = queue_of(base);
  const FLAG_Dim room = static_cast<FLAG_Dim>(queue.scratch_bytes / bytes_of(args->type)) / args->k;
  for (FLAG_Dim first = 0; first < args->n; first += room) {
    const FLAG_Dim count = min_of(args->n - first, room);
    if (const FLAG_Error error = reflect_columns(queue, *args, joining, run_gemm, first, count)) return error;
  }
  return FLAG_SUCCESS;
}

}  // namespace flag::kernels
