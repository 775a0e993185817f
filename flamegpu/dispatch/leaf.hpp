// What a leaf needs to call its back end's routine.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/parameters.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::core {

inline FLAG_Uplo uplo_of(const View& A) {
  return A.is(View::lower) ? FLAG_LOWER_TRIANGULAR : A.is(View::upper) ? FLAG_UPPER_TRIANGULAR : FLAG_FULL_MATRIX;
}

inline FLAG_Strided strided(const View& A) {
  return {A.data(), A.row_stride(), A.col_stride(), A.is(View::conjugated)};
}

// For a view that lies by contiguous columns.
inline FLAG_Output by_columns(const View& A) {
  const Storage& storage = checked_storage(A);
  return {corner_of(A, storage), storage.ld};
}

// The word in which a factorization of A records its failure, and the position to record for A's first pivot.
inline std::pair<std::int64_t*, Dim> status_word(const View& A, const Site& site) {
  const Storage& storage = checked_storage(A);
  const Storage::Original& original = storage.proxy_of;
  const bool is_proxy = original.slot != 0;
  const Dim position = original.col + rectangle_of(A).col;
  const StorageId id = is_proxy ? StorageId(original.slot, original.generation) : id_of(A);
  return {status_slots().word_for(id, position, queue_of(storage.device, site), site), position};
}

inline FLAG_Scalar backend_scalar(const Scalar& scalar, bool conjugated) {
  if (!scalar.is_view()) {
    const std::complex<double> value = scalar.value();
    return {value.real(), conjugated ? -value.imag() : value.imag(), nullptr, FLAG_CONSTANT, false};
  }
  const View& view = scalar.view();
  const Storage& storage = checked_storage(view);
  return {0, 0, corner_of(view, storage), FLAG_Datatype(storage.type), view.is(View::conjugated) != conjugated};
}

// The kernel settings of the plan that the call runs under. That may be an enclosing plan's override, which the call
// itself does not hold.
inline FLAG_Tuning settings_of(const Call& call) {
  const Frame* frame = this_thread().frame;
  const Plan& plan = frame && frame->call.operation == call.operation ? frame->plan : call.plan;
  return plan.is_default() ? FLAG_Tuning{} : tuning_of(*call.operation, plan, call.site);
}

// Offers the arguments to the back end, and then to its bases if `order` is that of a leaf. False if all decline.
template <auto Routine, class Arguments>
[[gnu::always_inline]] inline bool offer(const Call& call, const Arguments& args, Dim order = 0) {
  const Device device = checked_storage(call.operands[0]).device;
  const Backend& own = *device.backend();
  FLAG_Queue* queue = queue_of(device, call.site).handle();
  for (const Backend* backend = &own; backend; backend = order <= own.table.leaf_size ? backend->base : nullptr) {
    if (const auto routine = backend->table.*Routine) {
      const FLAG_Error code = routine(queue, &args);
      if (code == FLAG_SUCCESS) return true;
      if (code != FLAG_DECLINED) backend->fail(code, "running " + call.operation->name, call.site);
    }
  }
  return false;
}

// Unlike offer(), it stops at a back end that has a GEMM in the routine's place, so that the arithmetic stays there.
template <auto Routine, class Arguments>
bool offer_before_gemm(const Call& call, const Arguments& args) {
  const Device device = checked_storage(call.operands[0]).device;
  FLAG_Queue* queue = queue_of(device, call.site).handle();
  for (const Backend* backend = device.backend(); backend; backend = backend->base) {
    const auto routine = backend->table.*Routine;
    if (!routine && backend->table.gemm) return false;
    const FLAG_Error code = routine ? routine(queue, &args) : FLAG_Error{FLAG_DECLINED};
    if (code == FLAG_SUCCESS) return true;
    if (code != FLAG_DECLINED) backend->fail(code, "running " + call.operation->name, call.site);
  }
  return false;
}

}  // namespace flag::core
