// Stopping a loop early, and trying and failing a factorization.
#include <flamegpu/dispatch/stop.hpp>

#include <flamegpu/api/pivoting.hpp>
#include <flamegpu/api/scope.hpp>
#include <flamegpu/api/utilities.hpp>
#include <flamegpu/dispatch/leaf.hpp>
#include <flamegpu/memory/tasks.hpp>

#include <boost/core/noncopyable.hpp>

namespace flag {
namespace core {
namespace {

StopState& innermost_stop(const Site& site) {
  if (!context.scope.stop) fail(FLAG_ERROR_STATE, site, "no stop has begun");
  return *context.scope.stop;
}

// As the device compares them, in alpha's precision.
bool is_above(const View& alpha, const Scalar& bound, const Site& site) {
  const double limit = (bound.is_view() ? value_of(bound.view(), site) : bound.value()).real();
  return value_of(alpha, site).real() > (is_single(alpha.type()) ? static_cast<float>(limit) : limit);
}

// The word is empty if the host decides.
bool test_leaf(const Call& call) {
  const auto& [alpha, count, word, unused] = call.operands;
  FLAG_Step step = step_of(FLAG_STEP_TEST, call);
  step.a = strided(alpha);
  step.c = word.empty() ? FLAG_Strided{} : strided(word);
  step.d = strided(count);
  return run_step(call, step) || run_on_host(call);
}

// An observer may look at the operands between calls, so it needs the loop to end where it would on the host.
bool is_decided_on_device(const Storage& tested, const Site& site) {
  const ScopeState& scope = context.scope;
  const Device device = tested.device;
  // In a tiled scope the test joins its panel's task, even on the host.
  if (scope.tasks) return !tested.tiles && !context.observer && (device.on_host() || device.backend()->fuses);
  return scope.batch ||
         (device.backend()->fuses && scope.depth > 0 && (!context.observer || queue_of(device, site).is_captured()));
}

// The word starts as 1, and is cleared unless an outer Stop has stopped.
void make_word(StopState& stop, const Device& device, const Site& site) {
  stop.word = Matrix(Type::int32, 1, 1, device, site);
  if (const int* outer = std::exchange(stop.guard, nullptr)) {
    set(1, stop.word, site);
    stop.guard = outer;
  }
  set(0, stop.word, site);
}

// An input may not overlap an output, so alpha is empty if it is the pivot itself.
bool require_leaf(const Call& call) {
  const View &pivot = call.operands[0], &alpha = call.operands[1].empty() ? pivot : call.operands[1];
  FLAG_Step step = step_of(FLAG_STEP_REQUIRE, call);
  step.a = strided(alpha);
  std::tie(step.status, step.position) = status_word(pivot, call.site);
  if (run_step(call, step) || is_held_back(call) || is_above(alpha, call.alpha, call.site)) return true;
  status_slots().adopt({original_of(pivot), nullptr, nullptr, step.position, step.position});
  return true;
}

// The outermost running call's operand in that storage, or else all of it.
View factored_matrix(const View& pivot) {
  View found = base_of(pivot);
  for (const Frame* frame = context.frame; frame; frame = frame->outer) {
    for (const View& A : frame->call.operands) {
      if (id_of(A) == id_of(pivot) && footprint_of(A).overlaps(footprint_of(pivot))) found = A;
    }
  }
  return found;
}

// Hides an attempt's failures from the calls around it, which would stop at them.
class Attempt : boost::noncopyable {
 public:
  Attempt() {
    for (const Frame* frame = context.frame; frame; frame = frame->outer) stopped_.push_back(frame->stopped_slot);
    context.scope.status = &slots_;
  }
  ~Attempt() {
    if (context.scope.tasks) context.scope.tasks->flush();
    launch_steps_quietly();
    slots_.clear();
    context.scope.status = outer_;
    auto stopped = stopped_.begin();
    for (const Frame* frame = context.frame; frame; frame = frame->outer) frame->stopped_slot = *stopped++;
  }

  Dim info(const Site& site) {
    drain_tasks();
    launch_steps();
    return slots_.take_info(site);
  }

 private:
  StatusSlots slots_;
  StatusSlots* outer_ = context.scope.status;
  std::vector<std::uint32_t> stopped_;
};

}  // namespace

void begin_stop(const View& count, const Site& site) {
  if (elements_of(count, "count", true, site).type != Type::int32 || count.length() != 1 || count.width() != 1) {
    fail(FLAG_ERROR_TYPE, site, "count is a {} {} matrix, and must be a 1 x 1 int", shape_of(count),
         name_of(count.type()));
  }
  resources();  // their release ends it, should the thread end first
  StopState* outer = context.scope.stop;
  context.scope.stop =
      outer ? new StopState{count, outer, outer->stopped, outer->guard, outer->queue} : new StopState{count, nullptr};
}

void end_stop(const Site& site) {
  const std::unique_ptr<StopState> ended(&innermost_stop(site));
  context.scope.stop = ended->outer;
}

void abandon_stops() noexcept {
  while (const StopState* stop = context.scope.stop) {
    context.scope.stop = stop->outer;
    delete stop;
  }
}

bool stop_unless_above(const View& alpha, const Scalar& bound, const Site& site) {
  static const Operation* const operation =
      new Operation{.name = "stop_unless_above",
                    .parameters = {{'a', Access::read, '1', '1'},
                                   {'c', Access::update, '1', '1', {}, Elements::pivots},
                                   {'w', Access::update, 'k', '1', {}, Elements::pivots}},
                    .scalars = Scalars::any_alpha,
                    .leaf = test_leaf,
                    .kind = Operation::Kind::elementwise,
                    .syntax = "stop.unless_above(a, alpha)"};
  StopState& stop = innermost_stop(site);
  const Storage& tested = elements_of(alpha, "alpha", false, site);
  const Device device = tested.device;
  const bool on_device = is_decided_on_device(tested, site);
  if (stop.stopped || (!on_device && has_stopped(site))) return true;
  if (on_device && stop.word.empty()) make_word(stop, device, site);
  flag::submit(
      {.operation = operation,
       .operands = {whole(alpha), whole(stop.count), on_device ? View(stop.word) : stop.count.block(0, 0, 0, 1)},
       .alpha = bound,
       .site = site});
  if (!on_device) return stop.stopped = !is_above(alpha, bound, site);
  stop.guard = static_cast<const int*>(strided(stop.word).data);
  stop.queue = &queue_of(device, site);
  return stop.stopped;
}

bool has_stopped(const Site& site) {
  StopState* stop = context.scope.stop;
  if (!stop || !stop->guard) return stop && stop->stopped;
  if (context.scope.tasks) drain_tasks();
  int word = 0;
  const FlushOnError on_error;
  stop->queue->copy({FLAG_DEVICE_TO_HOST, &word, sizeof word, stop->guard, sizeof word, sizeof word, 1}, site);
  stop->queue->wait(site);
  // If this one goes on, so do those around it. If not, only those that share its word are known to have stopped.
  for (const int* guard = stop->guard; stop && (word == 0 || stop->guard == guard); stop = stop->outer) {
    stop->stopped = word != 0;
    stop->guard = nullptr;
  }
  return word != 0;
}

}  // namespace core

Stop::Stop(const View& count, Site site) { core::begin_stop(count, site.in("Stop")); }

Stop::~Stop() {
  if (core::context.scope.stop) delete std::exchange(core::context.scope.stop, core::context.scope.stop->outer);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the state is the thread's, but needs a living Stop
bool Stop::unless_above(const View& alpha, const Scalar& bound, Site site) {
  return core::stop_unless_above(alpha, bound, site.in("Stop::unless_above"));
}

Dim attempt(const std::function<void()>& calls, Site site) {
  site = site.in("attempt");
  core::drain_tasks(site);
  Scope scope;
  const Dim info = [&] {
    core::Attempt trial;
    calls();
    return trial.info(site);
  }();
  scope.end(site);
  return info;
}

Dim fail_unless_above(const View& alpha, const Scalar& bound, const View& pivot, Site site) {
  using namespace core;
  // The pivot is an output only so that a task keeps its place among those that factor the matrix.
  static const Operation* const operation =
      new Operation{.name = "fail_unless_above",
                    .parameters = {{'p', Access::update, '1', '1'}, {'a', Access::read, 'k', '1'}},
                    .scalars = Scalars::any_alpha,
                    .leaf = require_leaf,
                    .kind = Operation::Kind::elementwise,
                    .syntax = "fail_unless_above(a, alpha, p)"};
  site = site.in("fail_unless_above");
  const Storage &storage = elements_of(pivot, "pivot", true, site), &tested = elements_of(alpha, "alpha", false, site);
  if (alpha.length() != 1 || alpha.width() != 1) {
    fail(FLAG_ERROR_SIZE, site, "sizes do not conform: alpha is {}, and must be 1 x 1", shape_of(alpha));
  }
  Scope scope;
  // Positions count from the first pivot that the scope has met, which need not be the first of the matrix.
  const Dim origin = storage.proxy_of.col + footprint_of(factored_matrix(pivot)).col;
  status_slots().adopt({original_of(pivot), nullptr, nullptr, origin});
  const bool is_real = tested.type != storage.type && tested.type == real_type(storage.type);
  const Matrix promoted = is_real ? converted(whole(alpha), storage.type, site) : Matrix();
  const View operand =
      is_real ? View(promoted) : whole(alpha).block(0, 0, overlap(alpha, tested, pivot, storage) ? 0 : 1, 1);
  flag::submit({.operation = operation, .operands = {whole(pivot), operand}, .alpha = bound, .site = site});
  return scope.end(site);
}

Dim fail_at(const View& pivot, Site site) { return fail_unless_above(pivot, HUGE_VAL, pivot, site.in("fail_at")); }

}  // namespace flag
