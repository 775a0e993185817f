// The unblocked routine on the host.
#include <flamegpu/backends/cpu/level3.hpp>

#include <flamegpu/backends/common/unblocked.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

// Above this order, splitting the matrix and using the level-3 kernels is faster than the loops for any strides.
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

template <class T>
void invert_by_halves(const ThreadTeam& team, const Block<T>& l, bool unit) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim n = l.rows;
  if (n <= kernel.small_order) return kernel.invert(l, unit);
  const Dim k = first_half(n, kernel.small_order);
  const Block<T> l11 = l.part(0, 0, k, k), l21 = l.part(k, 0, n, k), l22 = l.part(k, k, n, n);
  run(team, Triangular<T>{true, make<T>(-1), l11, false, unit, l21});
  run(team, Triangular<T>{true, make<T>(1), l22, false, unit, l21}.on_left());
  invert_by_halves(team, l11, unit);
  invert_by_halves(team, l22, unit);
}

template <class T>
void square_by_halves(const ThreadTeam& team, const Block<T>& l) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim n = l.rows;
  if (n <= kernel.small_order) return kernel.square(l);
  const Dim k = first_half(n, kernel.small_order);
  const Block<T> l11 = l.part(0, 0, k, k), l21 = l.part(k, 0, n, k), l22 = l.part(k, k, n, n);
  square_by_halves(team, l11);
  run(team, Product<T>{make<T>(1), l21.adjoint(), l21, make<T>(1), l11, Band::lower()});
  make_diagonal_real(l11);
  run(team, Triangular<T>{false, make<T>(1), l22.adjoint(), true, false, l21}.on_left());
  square_by_halves(team, l22);
}

}  // namespace

FLAG_Error unblocked(FLAG_Queue* queue, const FLAG_Unblocked_args* args) {
  const auto& [type, function, diag, n, a, status, position] = *args;
  const auto report = [&](Dim i) { *args->status = std::min(*args->status, args->position + i); };
  const bool is_triangle = function == FLAG_UNBLOCKED_INVERT || function == FLAG_UNBLOCKED_TTMM;
  if (is_triangle && std::min(a.row_stride, a.col_stride) == 1) {
    return with_team(queue, type, n, n, n / 3, [&]<class T>(const ThreadTeam& team, T) {
      const Block<T> l{static_cast<T*>(args->a.data), args->n, args->n, args->a.row_stride, args->a.col_stride};
      for (Dim i = 0; args->status && i < l.rows; ++i) {
        if (equals(l(i, i), 0)) report(i);
      }
      args->function == FLAG_UNBLOCKED_TTMM ? square_by_halves(team.for_steps(), l)
                                            : invert_by_halves(team.for_steps(), l, args->diag == FLAG_UNIT_DIAG);
    });
  }
  if (function != FLAG_UNBLOCKED_FIND_ZERO && n > largest_order) return FLAG_DECLINED;
  with_floating(type, [&]<class T>(T) {
    Square<T, largest_order> square;
    run_unblocked(OneThread{}, *args, static_cast<T*>(args->a.data), square, report);
  });
  return FLAG_SUCCESS;
}

}  // namespace flag::cpu
