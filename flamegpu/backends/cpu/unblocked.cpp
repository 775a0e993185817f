// The unblocked routine on the host.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/backends/common/unblocked.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

// Above this order, splitting the matrix and using the level-3 kernels is faster.
constexpr Dim largest_order = 16;

struct OneThread {
  static void each(int top, int bottom, int left, int right, const auto& visit) {
    for (int j = left; j < right; ++j) {
      for (int i = top; i < bottom; ++i) visit(i, j);
    }
  }

  static void each_lower(int n, const auto& visit) {
    for (int j = 0; j < n; ++j) each(j, n, j, j + 1, visit);
  }
};

}  // namespace

FLAG_Error unblocked(FLAG_Queue* /*queue*/, const FLAG_Unblocked_args* args) {
  if (args->function != FLAG_UNBLOCKED_FIND_ZERO && args->n > largest_order) return FLAG_DECLINED;
  with_floating(args->type, [&]<class T>(T) {
    Square<T, largest_order> square;
    run_unblocked(OneThread{}, *args, static_cast<T*>(args->a.data), square,
                  [&](int i) { *args->status = std::min(*args->status, args->position + i); });
  });
  return FLAG_SUCCESS;
}

}  // namespace flag::cpu
