// The leaves of LU without pivoting, the triangular inverse and TTMM: one block, on a copy in shared memory.
#include <flamegpu/backends/common/unblocked.hpp>
#include <flamegpu/backends/gpu/kernels/context.hpp>

namespace flag::kernels {
namespace {

// A thread block, as a grid of `height` x `width` threads.
struct Block {
  const Context& context;
  int height, width;

  template <class Visit>
  FLAG_DEVICE void each(int top, int bottom, int left, int right, Visit visit) const {
    FLAG_ROLLED
    for (int j = left + context.thread() / height; j < right; j += width) {
      FLAG_ROLLED
      for (int i = top + context.thread() % height; i < bottom; i += height) visit(i, j);
    }
    context.barrier();
  }

  template <class Visit>
  FLAG_DEVICE void each_lower(int n, Visit visit) const {
    each(0, n, 0, n, [&](int i, int j) {
      if (i >= j) visit(i, j);
    });
  }
};

template <class T>
struct Unblocked {
  static constexpr int order = sizeof(T) > 8 ? 32 : 64;
  static constexpr int threads = 256;
  using Shared = Square<T, order>;

  FLAG_Unblocked_args args;
  int height, width;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    run_unblocked(Block{context, height, width}, args, follow<T>(args.a.data), shared,
                  [&](int i) { context.atomic_min(follow<unsigned long long>(args.status), args.position + i); });
  }
};

}  // namespace

FLAG_Error unblocked(FLAG_Queue* queue, const FLAG_Unblocked_args* args) {
  return with_floating(args->type, [&](auto zero) -> FLAG_Error {
    using Kernel = Unblocked<decltype(zero)>;
    if (args->function != FLAG_UNBLOCKED_FIND_ZERO && args->n > Kernel::order) return FLAG_DECLINED;
    const int height = threads_for(args->n, 32);
    const int width = threads_for(args->n, Kernel::threads / height);
    return launch(queue_of(queue), {1, 1, height * width}, Kernel{*args, height, width});
  });
}

}  // namespace flag::kernels
