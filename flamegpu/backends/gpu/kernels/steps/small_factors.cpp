// A batch of Cholesky or LU factorizations of order up to 32. Each row lies in the registers of one lane, and a warp
// holds as many members as fit.
#include <flamegpu/backends/common/steps/members.hpp>
#include <flamegpu/backends/common/steps/team.hpp>
#include <flamegpu/backends/gpu/kernels/warp.hpp>

namespace flag::kernels {
namespace {

template <class T, int Width, bool Pivots>
struct SmallFactors {
  using Real = RealOf<T>;
  static constexpr int threads = sizeof(T) > 8 ? 64 : 128;
  // A lane's finished elements, since a register cannot be indexed at run time.
  struct Shared {
    Packet<T, 1> finished[Width][threads];
  };

  FLAG_Strided a, pivots;
  FLAG_Dim a_stride, pivots_stride;  // in bytes, from one member to the next
  int* info;
  FLAG_Dim info_stride, members;
  int m, n, position;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const Warp warp(context);
    const int thread = context.thread(), own = thread % Width, first_lane = warp.lane() - own;
    const FLAG_Dim member = (FLAG_Dim{context.block_x()} * threads + thread) / Width;
    const bool has_row = member < members && own < m;
    T* corner = reinterpret_cast<T*>(follow<char>(a.data) + (has_row ? member * a_stride : 0));
    const int length = !has_row ? 0 : Pivots ? n : own + 1;

    // In step j, x starts with column j. A conjugated view is factored as stored, since its factors are conjugated too.
    T x[Width];
    FLAG_UNROLL
    for (int k = 0; k < Width; ++k) x[k] = k < length ? load(corner + own * a.row_stride + k * a.col_stride) : T{};
    int row = own, failure = 0, offset = 0;  // a swap changes the rows' numbers, and moves nothing
    FLAG_ROLLED
    for (int j = 0; j < n; ++j) {
      int leader = j;
      if constexpr (Pivots) {
        const int found = largest(warp, has_row && row >= j ? amax_rank(x[0], row - j) : -2, row * Width + own);
        leader = found % Width;
        if (own == j) offset = found / Width - j;
        row = own == leader ? j : row == j ? found / Width : row;
      }
      T pivot = warp.shuffle(x[0], first_lane + leader);
      const bool fails = Pivots ? equals(pivot, 0) : !(real_part(pivot) > 0);
      if (fails && failure == 0) failure = position + j + 1;
      if (!Pivots) pivot = make<T>(fails ? real_part(pivot) : std::sqrt(real_part(pivot)));
      const bool is_below = row > j;
      const T factor = is_below && !fails ? quotient(x[0], pivot) : x[0];
      shared.finished[j][thread] = {{row == j ? pivot : factor}};
      FLAG_UNROLL
      for (int k = 1; k < Width; ++k) {
        if (k % 4 == 1 && j + k >= n) break;
        const T above = Pivots ? warp.shuffle(x[k], first_lane + leader)
                               : conjugate_if(true, warp.shuffle(factor, first_lane + (j + k) % Width));
        x[k - 1] = is_below || !Pivots ? minus_product(x[k], factor, above) : x[k];
      }
    }

    for (int j = 0; j < length; ++j)
      store(corner + row * a.row_stride + j * a.col_stride, shared.finished[j][thread].at[0]);
    if (Pivots && has_row && own < n) {
      reinterpret_cast<int*>(follow<char>(pivots.data) + member * pivots_stride)[own * pivots.row_stride] = offset;
    }
    if (has_row && own == 0) follow<int>(info)[member * info_stride] = failure;
  }

  // The key of the member's lane with the largest rank, and of equal ones the lowest.
  FLAG_DEVICE static int largest(const Warp& warp, Real rank, int key) {
    FLAG_UNROLL
    for (int distance = Width / 2; distance > 0; distance /= 2) {
      const Real other = warp.shuffle(rank, warp.lane() ^ distance);
      const int other_key = warp.shuffle(key, warp.lane() ^ distance);
      if (other > rank || (other == rank && other_key < key)) rank = other, key = other_key;
    }
    return key;
  }
};

template <class T, int Width>
FLAG_Error factor_members(Queue& queue, const FLAG_Steps_args& args) {
  const FLAG_Step& step = *args.steps;
  if constexpr (Width > 8) {
    if (step.m <= Width / 2) return factor_members<T, Width / 2>(queue, args);
  }
  const auto run = [&](auto pivots) {
    using Kernel = SmallFactors<T, Width, decltype(pivots)::value>;
    return launch(queue, {static_cast<unsigned>(ceil_div(args.members, Kernel::threads / Width))},
                  Kernel{step.c, step.d, steps::member_stride(args, step.c.data),
                         steps::member_stride(args, step.d.data), args.info, args.info_stride, args.members,
                         static_cast<int>(step.m), static_cast<int>(step.n), static_cast<int>(step.position)});
  };
  return step.function == FLAG_STEP_LU ? run(std::true_type()) : run(std::false_type());
}

}  // namespace

FLAG_Error factor_small_members(Queue& queue, const FLAG_Steps_args& args) {
  const FLAG_Step& step = *args.steps;
  const bool is_known = step.function == FLAG_STEP_CHOL || (step.function == FLAG_STEP_LU && step.d.data);
  if (args.members == 0 || args.count != 1 || !is_known || step.guard || step.m > warp_size) return FLAG_DECLINED;
  return with_floating(step.type, [&](auto zero) { return factor_members<decltype(zero), warp_size>(queue, args); });
}

}  // namespace flag::kernels
