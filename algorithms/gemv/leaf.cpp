// From calls on views to a back end's matrix-vector routines, which take every conjugation and reversal as it is.
#include <flamegpu/api/utilities.hpp>
#include <flamegpu/core/context.hpp>

#include "../common/blas_leaf.hpp"
#include "../common/matrix_vector.hpp"

namespace flag {
namespace {

// The arguments of y := alpha A x + beta y, conjugated as a whole if y is, and with A's reversals moved to the vectors.
// The back end finds A's elements in `stored`.
FLAG_Gemv_args gemv_args(const Call& call, const View& stored) {
  const View& A = call.operands[0];
  const core::Storage& storage = core::checked_storage(stored);
  const bool conjugates = call.operands[2].is(View::conjugated);
  const auto conjugated = [&](const View& v) {
    return is_complex(storage.type) && v.is(View::conjugated) != conjugates;
  };
  const auto vector = [&](const View& v, View::Flag reversal_of_a) -> FLAG_Vector {
    const core::Storage& own = core::checked_storage(v);
    std::byte* first = core::corner_of(v, own);
    const Dim step = v.is(View::transposed) && v.length() > 1 ? core::ld_of(v, own) : 1;
    if (v.is(View::rows_reversed) == A.is(reversal_of_a)) return {first, step, conjugated(v)};
    return {first + (v.length() - 1) * step * own.element_bytes, -step, conjugated(v)};
  };
  return {FLAG_Datatype(storage.type),
          A.length(),
          A.width(),
          core::backend_scalar(call.alpha, conjugates),
          core::backend_scalar(call.beta, conjugates),
          {core::corner_of(stored, storage), core::ld_of(stored, storage),
           algorithms::trans_of(A.is(View::transposed), conjugated(A))},
          vector(call.operands[1], View::cols_reversed),
          vector(call.operands[2], View::rows_reversed),
          core::settings_of(call)};
}

// The same for the matrix that a triangle stands for. Its transpose is itself or, if it is Hermitian, its conjugate.
FLAG_Symv_args symv_args(const Call& call, const View& stored, bool conjugates) {
  const View& A = call.operands[0];
  auto [type, m, n, alpha, beta, a, x, y, settings] = gemv_args(call, stored);
  const bool hermitian = conjugates && is_complex(Type(type)), transposed = A.is(View::transposed);
  const bool conjugated = a.trans == FLAG_CONJ_TRANSPOSE || a.trans == FLAG_CONJ_NO_TRANSPOSE;
  a.trans = algorithms::trans_of(false, conjugated != (hermitian && transposed));
  const bool stores_lower = A.is(View::lower) == (transposed == A.is(View::reversed));
  const FLAG_Uplo uplo = stores_lower ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR;
  return {type, hermitian, uplo, n, alpha, beta, a, x, y, settings};
}

bool symmetric(const Call& call, bool conjugates) {
  if (core::may_fuse(call) && algorithms::fuse_symmetric_product(call, conjugates)) return true;
  if (call.side == right) return symmetric(reduced(call), conjugates);
  return core::offer_before_gemm<&FLAG_Backend::symv>(call, symv_args(call, call.operands[0], conjugates));
}

// Null if there is none, or if a plug-in has products of its own, which should do the arithmetic.
const core::Backend* backend_for_parts(const View& A) {
  const core::Backend* backend = core::checked_storage(A).device.backend();
  for (; backend && !backend->table.multiply_share; backend = backend->base) {
    if (backend->table.gemm || backend->table.gemv || backend->table.symv) return nullptr;
  }
  return backend;
}

}  // namespace

bool backend::gemv(const Call& call) {
  if (core::may_fuse(call) && algorithms::fuse_product(call)) return true;
  if (call.side == right) return gemv(reduced(call));
  return core::offer_before_gemm<&FLAG_Backend::gemv>(call, gemv_args(call, call.operands[0]));
}

bool backend::symv(const Call& call) { return symmetric(call, false); }
bool backend::hemv(const Call& call) { return symmetric(call, true); }

bool algorithms::takes_local_parts(const View& A) { return backend_for_parts(A) != nullptr; }

bool algorithms::multiply_local_part(const Call& call, const LocalPart& part) {
  const Structure structure = call.operation->parameters[0].structure;
  const bool whole = structure == Structure::general;
  const FLAG_Gemv_args general = whole ? gemv_args(call, part.held) : FLAG_Gemv_args{};
  const FLAG_Symv_args triangle =
      whole ? FLAG_Symv_args{} : symv_args(call, part.held, structure == Structure::hermitian);
  const FLAG_Share_args args{whole ? &general : nullptr, whole ? nullptr : &triangle, part.origin, part.block,
                             part.period};
  const core::Backend& backend = *backend_for_parts(part.held);
  const FLAG_Error code = backend.table.multiply_share(core::queue_of(part.held.device(), call.site).handle(), &args);
  if (code != FLAG_SUCCESS && code != FLAG_DECLINED) backend.fail(code, "running " + call.operation->name, call.site);
  return code == FLAG_SUCCESS;
}

bool read_through(const View& x, Site site) {
  site = site.in("read_through");
  const core::Storage& storage = core::elements_of(x, "x", false, site);
  const core::Rectangle area = core::rectangle_of(x);
  if (area.n > 1 && area.m > 0) {
    core::fail(FLAG_ERROR_SIZE, site, "x ({}) must be one stored column", core::shape_of(x));
  }
  constexpr std::size_t line = 64;
  void* first = core::corner_of(x, storage);
  std::size_t bytes = area.m * area.n * storage.element_bytes;
  const FLAG_Read_args args =
      std::align(line, line, first, bytes) ? FLAG_Read_args{first, bytes / line * line} : FLAG_Read_args{};
  for (const core::Backend* backend = storage.device.backend(); backend; backend = backend->base) {
    if (!backend->table.read_through) continue;
    backend->require(backend->table.read_through(core::queue_of(storage.device, site).handle(), &args),
                     "reading memory", site);
    return true;
  }
  return false;
}

}  // namespace flag
