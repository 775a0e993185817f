// B := (I − U T⁻¹ Uᴴ) B in three launches. With U1 and B1 the first k rows, and U2 and B2 the rest:
//
//   a product          W := U2ᴴ B2
//   ReflectTop         W := T⁻¹ (U1ᴴ B1 + W), and B1 := B1 − U1 W
//   a product          B2 := B2 − U2 W
#include <flamegpu/kernels/block_reflector.hpp>

#include <flamegpu/backends/panel.hpp>
#include <flamegpu/kernels/product.hpp>
#include <flamegpu/kernels/substitution.hpp>

namespace flag::kernels {
namespace {

// A warp takes a column, and a lane a row. The zeros above U1's diagonal take no part, since they would carry an Inf or
// NaN to rows that LAPACK spares.
template <class T>
struct ReflectTop {
  static constexpr int threads = 128;
  static constexpr int blocks = 1;
  static constexpr int columns = threads / warp_size;
  struct Shared {
    SharedTriangle<T> u, t;
  };

  FLAG_Strided u, t, b;  // t is lower triangular, and if it is `backward`, its last row is the first reflector's
  bool backward;
  int k, slices;
  FLAG_Dim first, count;  // of B's columns
  const void* sums;       // U2ᴴ B2 is the sum of these slices
  void* w;
  Joining joining;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const Warp warp(context);
    const int i = warp.lane();
    const FLAG_Dim own = FLAG_Dim{context.block_x()} * columns + warp.index();
    const FLAG_Dim j = first + own;
    const bool exists = i < k && own < count;
    const T old = exists ? load(element<T>(b, i, j)) : T{};
    const T tau = i < k ? conjugate_if(t.conjugated, load(element<T>(t, i, i))) : make<T>(1);
    shared.u.template fetch<threads>(context, u, k);
    shared.t.template fetch<threads>(context, t, k);
    T x = exists ? old + sum_of_slices(i + own * k) : T{};
    context.barrier();

    FLAG_UNROLL
    for (int row = 1; row < warp_size; ++row) {
      const T term = warp.shuffle(old, row);
      if (row > i) x = plus_product(x, conjugate_if(true, shared.u(row, i)), term);
    }
    if (exists && j < joining.earlier) store(follow<T>(joining.t01.data) + (j + i * joining.t01.ld), conjugate_if(true, x));
    if (j < joining.first_updated) return;

    const int place = backward && i < k ? k - 1 - i : i;
    const bool skipped = real_part(tau) == no_reflection;
    const Divisor<T> divisor = Divisor<T>::of(tau);
    T solved[1] = {warp.shuffle(x, place)};
    substitute(
        warp, solved, [&](int column) { return shared.t(i, column); },
        [&](T value) { return skipped ? T{} : divisor.divide(value); });
    x = warp.shuffle(solved[0], place);

    T result = old - x;
    FLAG_UNROLL
    for (int column = 0; column + 1 < warp_size; ++column) {
      const T term = warp.shuffle(x, column);
      if (column < i) result = minus_product(result, shared.u(i, column), term);
    }
    if (!exists) return;
    store(follow<T>(w) + (i + own * k), x);
    store(element<T>(b, i, j), result);
  }

  // In a fixed order, and with many loads under way at once.
  FLAG_DEVICE T sum_of_slices(FLAG_Dim offset) const {
    constexpr int batch = 16;
    const T* from = follow<T>(sums) + offset;
    T sum{};
    FLAG_ROLLED
    for (int done = 0; done < slices; done += batch) {
      T terms[batch];
      FLAG_UNROLL
      for (int s = 0; s < batch; ++s, from += count * k) terms[s] = done + s < slices ? load(from) : T{};
      FLAG_UNROLL
      for (const T term : terms) sum = sum + term;
    }
    return sum;
  }
};

// As many columns as the scratch memory holds a W for.
FLAG_Error reflect_columns(Queue& queue, const FLAG_Block_reflector_args& args, const Joining& joining,
                           Products products, FLAG_Dim first, FLAG_Dim count) {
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
    const FLAG_Gemm_args product{type, k, count, below, by_value(1), by_value(0), adjoint, right, {queue.scratch, k}};
    // Our own GEMM can leave the sum of its slices to the next kernel.
    if (products.gemm == gemm) {
      if (const FLAG_Error error = multiply_slices(queue, product_of(product), slices)) return error;
    }
    if (slices == 0) {
      if (const FLAG_Error error = products.gemm(&queue, &product)) return error;
      sums = queue.scratch;
      slices = 1;
    }
  }

  const bool backward = args.t.trans == FLAG_NO_TRANSPOSE;
  const FLAG_Strided t{const_cast<void*>(args.t.data), 1, args.t.ld, args.t.trans == FLAG_CONJ_TRANSPOSE};
  const FLAG_Error error = with_floating(type, [&](auto zero) {
    using Kernel = ReflectTop<decltype(zero)>;
    return launch(queue, {static_cast<unsigned>(pieces(count, Kernel::columns))},
                  Kernel{{const_cast<void*>(args.u.data), 1, args.u.ld, 0},
                         backward ? reversed(t, k, type) : transposed(t),
                         {args.b.data, 1, args.b.ld, 0},
                         backward,
                         static_cast<int>(k),
                         slices,
                         first,
                         count,
                         sums,
                         queue.scratch,
                         joining});
  });

  const FLAG_Dim skipped = std::max<FLAG_Dim>(joining.first_updated - first, 0);
  if (error != FLAG_SUCCESS || below == 0 || skipped >= count) return error;
  const FLAG_Input left{u2, args.u.ld, FLAG_NO_TRANSPOSE};
  const FLAG_Input w{advanced(queue.scratch, skipped * k, type), k, FLAG_NO_TRANSPOSE};
  const FLAG_Output updated{b2(first + skipped), args.b.ld};
  const FLAG_Gemm_args update{type, below, count - skipped, k, by_value(-1), by_value(1), left, w, updated};
  return products.gemm(&queue, &update);
}

}  // namespace

FLAG_Error apply_block_reflector(Queue& queue, const FLAG_Block_reflector_args& args, const Joining& joining,
                                 Products products) {
  const FLAG_Dim room = static_cast<FLAG_Dim>(queue.scratch_bytes / bytes_of(args.type)) / args.k;
  for (FLAG_Dim first = 0; first < args.n; first += room) {
    const FLAG_Dim count = least(args.n - first, room);
    if (const FLAG_Error error = reflect_columns(queue, args, joining, products, first, count)) return error;
  }
  return FLAG_SUCCESS;
}

FLAG_Error block_reflector(FLAG_Queue* queue, const FLAG_Block_reflector_args* args, Products products) {
  return args->k > warp_size ? FLAG_DECLINED : apply_block_reflector(queue_of(queue), *args, {}, products);
}

}  // namespace flag::kernels
