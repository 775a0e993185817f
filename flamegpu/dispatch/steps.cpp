#include <flamegpu/dispatch/steps.hpp>

#include <flamegpu/dispatch/batch.hpp>
#include <flamegpu/dispatch/stop.hpp>

namespace flag::core {
namespace {

// With room for a thread to stride past the end, and to count a row's elements in bytes.
bool fits_int(const FLAG_Step& step) {
  constexpr Dim limit = (Dim{1} << 31U) - (Dim{1} << 25U);
  Dim largest = std::max(step.m, 16 * std::max(step.n, step.k));
  for (const FLAG_Strided* a : {&step.a, &step.b, &step.c, &step.d}) {
    largest = std::max({largest, std::abs(a->row_stride), std::abs(a->col_stride)});
  }
  return largest < limit;
}

}  // namespace

bool run_step(const Call& call, FLAG_Step step) {
  const Device device = checked_storage(call.operands[0]).device;
  const Backend* backend = device.backend()->stepper;
  if (!backend || (!backend->runtime.on_host && !fits_int(step))) return false;
  const ScopeState& scope = this_thread().scope;
  Queue& queue = queue_of(device, call.site);
  if (scope.stop) [[unlikely]] {
    if (scope.stop->guard && scope.stop->queue != &queue && has_stopped(call.site)) return true;
    step.guard = scope.stop->guard;
  }
  if (scope.batch) [[unlikely]] {
    scope.batch->add(call, step);
  } else {
    queue.add_step(*backend, step, call.site);
  }
  return true;
}

bool run_on_host(const Call& call) {
  if (is_held_back(call)) return true;
  const Site site = behalf_of(call);
  const auto& parameters = call.operation->parameters;
  std::array<Matrix, max_operands> copies;
  Call on_host = call;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    copies[i] = copy_of(general(call.operands[i]), cpu_device(), site);
    on_host.operands[i] = copies[i].with(call.operands[i].object().flags & View::structure);
  }
  for (Scalar* scalar : {&on_host.alpha, &on_host.beta}) {
    if (scalar->is_view()) *scalar = value_of(scalar->view(), site);
  }
  flag::submit(on_host);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].access != Access::read) transfer(copies[i], general(call.operands[i]), site);
  }
  return true;
}

bool is_held_back(const Call& call) {
  if (in_batch())
    fail(FLAG_ERROR_STATE, site_of(call), "a batch cannot run {} on these operands", call.operation->name);
  return has_stopped(call.site);
}

}  // namespace flag::core
