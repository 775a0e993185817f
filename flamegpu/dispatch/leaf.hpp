// What a leaf needs to call its back end's routine.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/parameters.hpp>
#include <flamegpu/dispatch/steps.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::core {

inline FLAG_Uplo uplo_of(const View& A) {
  return A.is(View::lower) ? FLAG_LOWER_TRIANGULAR : A.is(View::upper) ? FLAG_UPPER_TRIANGULAR : FLAG_FULL_MATRIX;
}

inline FLAG_Strided strided(const View& A) {
  const Storage& storage = checked_storage(A);
  const Dim ld = ld_of(A, storage), down = A.is(View::transposed) ? ld : 1, across = A.is(View::transposed) ? 1 : ld;
  return {storage.data ? corner_of(A.empty() ? A : A.unchecked_block(0, 0, 1, 1), storage) : nullptr,
          A.is(View::rows_reversed) ? -down : down, A.is(View::cols_reversed) ? -across : across,
          A.is(View::conjugated)};
}

// For a view that lies by contiguous columns.
inline FLAG_Output by_columns(const View& A) {
  const Storage& storage = checked_storage(A);
  return {corner_of(A, storage), ld_of(A, storage)};
}

// The storage that A lies in, or that A's stands for.
inline StorageId original_of(const View& A) {
  const Storage::Original& original = checked_storage(A).proxy_of;
  return original.slot != 0 ? StorageId(original.slot, original.generation) : id_of(A);
}

// The position of A's first pivot in that storage.
inline Dim position_of(const View& A) { return checked_storage(A).proxy_of.col + rectangle_of(A).col; }

// The word in which a factorization of A records its failure, and the position to record for A's first pivot.
inline std::pair<std::int64_t*, Dim> status_word(const View& A, const Site& site) {
  const Dim position = position_of(A);
  return {status_slots().word_for(original_of(A), position, queue_of(checked_storage(A).device, site), site), position};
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

// A step with the call's type and scalars, and no operands yet.
inline FLAG_Step step_of(FLAG_Step_function function, const Call& call) {
  FLAG_Step step{};
  step.function = function;
  step.type = FLAG_Datatype(checked_storage(call.operands[0]).type);
  step.uplo = FLAG_FULL_MATRIX;
  step.alpha = backend_scalar(call.alpha, false);
  step.beta = backend_scalar(call.beta, false);
  return step;
}

// The same, with its output.
inline FLAG_Step step_of(FLAG_Step_function function, const Call& call, const View& C) {
  FLAG_Step step = step_of(function, call);
  step.uplo = uplo_of(C);
  step.skip_diagonal = C.is(View::unit);
  step.m = C.length();
  step.n = C.width();
  step.c = strided(C);
  return step;
}

// Whether the call is one that a Stop skips. It throws in a batch, which takes only steps.
inline bool skips_routine(const Call& call) {
  const ScopeState& scope = this_thread().scope;
  return (scope.stop || scope.batch) && is_held_back(call);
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
  if (skips_routine(call)) [[unlikely]]
    return true;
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
  if (skips_routine(call)) [[unlikely]]
    return true;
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
