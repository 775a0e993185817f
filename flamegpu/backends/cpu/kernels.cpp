// Level-3 routines as plain loops: GEMM, and the 1 x 1 triangles that the PMEs reduce the rest to.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/backends/elementwise.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

template <class T>
T at(const FLAG_Input& a, Dim i, Dim j) {
  const T* data = static_cast<const T*>(a.data);
  return a.trans == FLAG_NO_TRANSPOSE ? data[i + j * a.ld]
                                      : conjugate_if(a.trans == FLAG_CONJ_TRANSPOSE, data[j + i * a.ld]);
}

template <class T>
void update(T alpha, T sum, T beta, T& c) {
  c = equals(beta, 0) ? scaled(alpha, sum) : scaled(alpha, sum) + scaled(beta, c);
}

FLAG_Error gemm(FLAG_Queue*, const FLAG_Gemm_args* g) {
  with_floating(g->type, [&]<class T>(T) {
    for (Dim j = 0; j < g->n; ++j) {
      for (Dim i = 0; i < g->m; ++i) {
        T sum{};
        for (Dim p = 0; p < g->k; ++p) sum = sum + at<T>(g->a, i, p) * at<T>(g->b, p, j);
        update(value_of<T>(g->alpha), sum, value_of<T>(g->beta), static_cast<T*>(g->c.data)[i + j * g->c.ld]);
      }
    }
  });
  return FLAG_SUCCESS;
}

FLAG_Error rank_k(FLAG_Queue*, const FLAG_Rank_k_args* g) {
  if (g->n > 1) return FLAG_DECLINED;
  with_floating(g->type, [&]<class T>(T) {
    T sum{};
    for (Dim p = 0; p < g->k; ++p) sum = sum + at<T>(g->a, 0, p) * conjugate_if(g->hermitian, at<T>(g->a, 0, p));
    T& c = *static_cast<T*>(g->c.data);
    update(value_of<T>(g->alpha), sum, value_of<T>(g->beta), c);
    if (g->hermitian) c = make<T>(real_part(c));
  });
  return FLAG_SUCCESS;
}

template <bool Solve>
FLAG_Error triangular(FLAG_Queue*, const FLAG_Triangular_args* g) {
  if ((g->side == FLAG_LEFT ? g->m : g->n) > 1) return FLAG_DECLINED;
  with_floating(g->type, [&]<class T>(T) {
    const T pivot = g->diag == FLAG_UNIT_DIAG ? make<T>(1) : at<T>(g->a, 0, 0);
    for (Dim i = 0; i < g->m * g->n; ++i) {
      T& b = static_cast<T*>(g->b.data)[g->side == FLAG_LEFT ? i * g->b.ld : i];
      b = scaled(value_of<T>(g->alpha), b);
      b = Solve ? b / pivot : b * pivot;
    }
  });
  return FLAG_SUCCESS;
}

FLAG_Error chol(FLAG_Queue*, const FLAG_Chol_args* g) {
  if (g->n > 1) return FLAG_DECLINED;
  with_floating(g->type, [&]<class T>(T) {
    T& a = *static_cast<T*>(g->a.data);
    if (!(real_part(a) > 0)) *g->status = std::min(*g->status, g->position);
    a = make<T>(std::sqrt(real_part(a)));
  });
  return FLAG_SUCCESS;
}

}  // namespace

const Kernels& kernels() {
  static const Kernels table{"plain loops", gemm, rank_k, triangular<true>, triangular<false>, chol};
  return table;
}

}  // namespace flag::cpu
