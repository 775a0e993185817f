// The `blas` back end: products and solves from the system's CBLAS, and all else from `cpu`.
#include <cblas.h>
#include <flamegpu/backends/backend.h>

#include <algorithm>
#include <flamegpu/backends/blas/guard.hpp>
#include <flamegpu/backends/common/arguments.hpp>
#include <flamegpu/backends/common/panel.hpp>
#include <limits>
#include <tuple>

namespace flag::blas {
namespace {

using namespace elementwise;

// The routine for T, out of those for the four types.
template <class T, class... Routines>
constexpr auto pick(Routines... sdcz) {
  return std::get<letter_index<T>>(std::tuple(sdcz...));
}

#define CBLAS(T, name) pick<T>(cblas_s##name, cblas_d##name, cblas_c##name, cblas_z##name)

// CBLAS takes real scalars by value and complex ones by address.
template <class T>
auto passed(const T& scalar) {
  if constexpr (is_complex<T>) {
    return &scalar;
  } else {
    return scalar;
  }
}

CBLAS_TRANSPOSE trans_of(FLAG_Trans trans) {
  if (trans == FLAG_NO_TRANSPOSE) return CblasNoTrans;
  return trans == FLAG_TRANSPOSE ? CblasTrans : CblasConjTrans;
}

CBLAS_UPLO uplo_of(FLAG_Uplo uplo) { return uplo == FLAG_LOWER_TRIANGULAR ? CblasLower : CblasUpper; }
CBLAS_TRANSPOSE flipped(FLAG_Trans trans) { return trans == FLAG_NO_TRANSPOSE ? CblasTrans : CblasNoTrans; }
int as_int(FLAG_Dim size) { return static_cast<int>(size); }

// Whether an int holds the offset of every real number in `columns` stored columns, and so every size too.
template <class T>
bool fits_in_int(FLAG_Dim ld, FLAG_Dim columns) {
  return ld <= std::numeric_limits<int>::max() / (is_complex<T> ? 2 : 1) / columns;
}

// The same, where op(A) is m x n.
template <class T>
bool fits_in_int(const FLAG_Input& a, FLAG_Dim m, FLAG_Dim n) {
  return fits_in_int<T>(a.ld, a.trans == FLAG_NO_TRANSPOSE ? n : m);
}

// Whether the BLAS can take y := alpha op(A) x + beta y, where op(A) is m x n.
template <class T>
bool is_standard(const auto& args, FLAG_Dim m, FLAG_Dim n) {
  return is_blas_form(args) && fits_in_int<T>(args.a, m, n) && fits_in_int<T>(std::abs(args.x.step), n) &&
         fits_in_int<T>(std::abs(args.y.step), m);
}

// Calls a routine whose arguments are `leading` and then those that GEMV and SYMV share.
template <class T>
void times_vector(auto routine, const auto& args, FLAG_Dim m, FLAG_Dim n, auto... leading) {
  const T alpha = value_of<T>(args.alpha);
  T beta = value_of<T>(args.beta);
  // The BLAS scales y through SCAL, which in some libraries keeps a NaN even when the factor is 0.
  if (equals(beta, 0)) {
    for (FLAG_Dim i = 0; i < m; ++i) static_cast<T*>(args.y.data)[i * args.y.step] = T{};
    beta = make<T>(1);
  }
  routine(CblasColMajor, leading..., passed(alpha), static_cast<const T*>(args.a.data), as_int(args.a.ld),
          start_of<T>(args.x, n), as_int(args.x.step), passed(beta), start_of<T>(args.y, m), as_int(args.y.step));
}

FLAG_Error gemv(FLAG_Queue* /*queue*/, const FLAG_Gemv_args* args) {
  return with_floating(args->type, [&]<class T>(T) -> FLAG_Error {
    const FLAG_Dim m = args->m;
    const FLAG_Dim n = args->n;
    if (!is_standard<T>(*args, m, n)) return FLAG_DECLINED;
    const bool plain = args->a.trans == FLAG_NO_TRANSPOSE;
    times_vector<T>(CBLAS(T, gemv), *args, m, n, trans_of(args->a.trans), as_int(plain ? m : n), as_int(plain ? n : m));
    return FLAG_SUCCESS;
  });
}

FLAG_Error symv(FLAG_Queue* /*queue*/, const FLAG_Symv_args* args) {
  return with_floating(args->type, [&]<class T>(T) -> FLAG_Error {
    const FLAG_Dim n = args->n;
    // The BLAS has no complex SYMV.
    if (!is_standard<T>(*args, n, n) || (is_complex<T> && !args->hermitian)) return FLAG_DECLINED;
    times_vector<T>(pick<T>(cblas_ssymv, cblas_dsymv, cblas_chemv, cblas_zhemv), *args, n, n, uplo_of(args->uplo),
                    as_int(n));
    return FLAG_SUCCESS;
  });
}

FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args) {
  if (std::min(args->m, args->n) == 1) {
    if (const FLAG_Gemv_args product = as_gemv(*args); gemv(queue, &product) == FLAG_SUCCESS) return FLAG_SUCCESS;
  }
  return with_floating(args->type, [&]<class T>(T) -> FLAG_Error {
    const FLAG_Input& a = args->a;
    const FLAG_Input& b = args->b;
    if (!fits_in_int<T>(a, args->m, args->k) || !fits_in_int<T>(b, args->k, args->n) ||
        !fits_in_int<T>(args->c.ld, args->n)) {
      return FLAG_DECLINED;
    }
    const T alpha = value_of<T>(args->alpha);
    const T beta = value_of<T>(args->beta);
    CBLAS(T, gemm)(CblasColMajor, trans_of(a.trans), trans_of(b.trans), as_int(args->m), as_int(args->n),
                   as_int(args->k), passed(alpha), static_cast<const T*>(a.data), as_int(a.ld),
                   static_cast<const T*>(b.data), as_int(b.ld), passed(beta), static_cast<T*>(args->c.data),
                   as_int(args->c.ld));
    return FLAG_SUCCESS;
  });
}

FLAG_Error rank_k(FLAG_Queue* /*queue*/, const FLAG_Rank_k_args* args) {
  return with_floating(args->type, [&]<class T>(T) -> FLAG_Error {
    if (!fits_in_int<T>(args->a, args->n, args->k) || !fits_in_int<T>(args->c.ld, args->n)) return FLAG_DECLINED;
    const T alpha = value_of<T>(args->alpha);
    const T beta = value_of<T>(args->beta);
    const auto call = [&](auto routine, auto passed_alpha, auto passed_beta) {
      routine(CblasColMajor, uplo_of(args->uplo), trans_of(args->a.trans), as_int(args->n), as_int(args->k),
              passed_alpha, static_cast<const T*>(args->a.data), as_int(args->a.ld), passed_beta,
              static_cast<T*>(args->c.data), as_int(args->c.ld));
    };
    if (args->hermitian) {
      call(pick<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk), real_part(alpha), real_part(beta));
    } else {
      call(CBLAS(T, syrk), passed(alpha), passed(beta));
    }
    return FLAG_SUCCESS;
  });
}

template <class T>
bool fits_in_int(const FLAG_Triangular_args& args) {
  return fits_in_int<T>(args.a.ld, order_of(args)) && fits_in_int<T>(args.b.ld, args.n);
}

// Tuned TRSMs multiply by the diagonal's reciprocals, so each of those must be a normal number.
template <class T>
bool has_safe_reciprocals(const FLAG_Triangular_args& args) {
  if (args.diag == FLAG_UNIT_DIAG) return true;
  for (FLAG_Dim i = 0; i < order_of(args); ++i) {
    if (!has_safe_reciprocal(static_cast<const T*>(args.a.data)[i * (args.a.ld + 1)])) return false;
  }
  return true;
}

template <class T>
void triangular(const FLAG_Triangular_args& args, auto on_matrix, auto on_vector) {
  const T alpha = value_of<T>(args.alpha);
  const CBLAS_UPLO uplo = uplo_of(args.uplo);
  const CBLAS_DIAG diag = args.diag == FLAG_UNIT_DIAG ? CblasUnit : CblasNonUnit;
  const bool left = args.side == FLAG_LEFT;
  const T* a = static_cast<const T*>(args.a.data);
  T* b = static_cast<T*>(args.b.data);
  if (equals(alpha, 1) && left && args.n == 1) {
    on_vector(CblasColMajor, uplo, trans_of(args.a.trans), diag, as_int(args.m), a, as_int(args.a.ld), b, 1);
  } else if (equals(alpha, 1) && !left && args.m == 1 && args.a.trans != FLAG_CONJ_TRANSPOSE) {
    on_vector(CblasColMajor, uplo, flipped(args.a.trans), diag, as_int(args.n), a, as_int(args.a.ld), b,
              as_int(args.b.ld));
  } else {
    on_matrix(CblasColMajor, left ? CblasLeft : CblasRight, uplo, trans_of(args.a.trans), diag, as_int(args.m),
              as_int(args.n), passed(alpha), a, as_int(args.a.ld), b, as_int(args.b.ld));
  }
}

FLAG_Error trsm(FLAG_Queue* /*queue*/, const FLAG_Triangular_args* args) {
  return with_floating(args->type, [&]<class T>(T) -> FLAG_Error {
    if (!fits_in_int<T>(*args) || !has_safe_reciprocals<T>(*args)) return FLAG_DECLINED;
    triangular<T>(*args, CBLAS(T, trsm), CBLAS(T, trsv));
    return FLAG_SUCCESS;
  });
}

FLAG_Error trmm(FLAG_Queue* /*queue*/, const FLAG_Triangular_args* args) {
  return with_floating(args->type, [&]<class T>(T) -> FLAG_Error {
    if (!fits_in_int<T>(*args)) return FLAG_DECLINED;
    triangular<T>(*args, CBLAS(T, trmm), CBLAS(T, trmv));
    return FLAG_SUCCESS;
  });
}

FLAG_Backend table() {
  FLAG_Backend backend{};
  backend.size = sizeof backend;
  backend.name = "blas";
  backend.base = "cpu";
  backend.start = start;
  backend.gemm = guarded<gemm>;
  backend.rank_k = guarded<rank_k>;
  backend.trsm = guarded<trsm>;
  backend.trmm = guarded<trmm>;
  backend.gemv = guarded<gemv>;
  backend.symv = guarded<symv>;
#ifdef FLAG_OPENBLAS
  backend.describe = []() -> const char* { return openblas_get_config(); };
  backend.set_threads = set_threads;
#else
  backend.describe = [] { return "the system's CBLAS"; };
#endif
  return backend;
}

}  // namespace
}  // namespace flag::blas

const FLAG_Backend* flag_backend_v1() {
  static const FLAG_Backend backend = flag::blas::table();
  return &backend;
}
