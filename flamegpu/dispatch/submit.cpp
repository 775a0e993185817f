// The one function that every call passes through.
#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/scope.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/dispatch/validate.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/dispatch/early_exit.hpp>
#include <flamegpu/memory/mirror.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/storage.hpp>
#include <flamegpu/memory/tasks.hpp>
#include <flamegpu/memory/tiles.hpp>
#include <flamegpu/dispatch/tuned.hpp>

#include <bit>

namespace flag {
namespace {

using core::Frame;

Site site_of(const Call& call) { return call.site.in(call.operation->name.c_str()); }

// For calls that the engine makes on a user's behalf.
Site behalf_of(const Call& call) { return {call.site.file, call.site.line, site_of(call).routine}; }

const FLAG_Backend& table_of(const Call& call) {
  return core::checked_storage(call.operands[0]).device.backend()->table;
}

// Only a scalar in a device's memory stays a view, or one that a pending task may write.
Scalar resolved(const Scalar& scalar) {
  if (!scalar.is_view()) return scalar;
  const core::Storage& storage = core::checked_storage(scalar.view());
  const bool known = storage.type == Type::constant || scalar.view().is(View::unit) ||
                     (storage.device.on_host() && !core::context.pending);
  return known ? Scalar(value_of(scalar.view())) : scalar;
}

bool adds_nothing(const Call& call) {
  const Operation& operation = *call.operation;
  if (operation.scalars < Scalars::alpha) return false;
  return call.alpha.is(0) || std::any_of(call.operands.begin(), call.operands.begin() + operation.parameters.size(),
                                         [](const View& operand) { return operand.empty(); });
}

void scale_output(const Call& call, const Scalar& factor) {
  if (factor.is(1)) return;
  const std::size_t output = call.operation->output();
  scal(factor, call.operands[output], behalf_of(call));
  if (call.operation->parameters[output].structure == Structure::hermitian) {
    make_diagonal_real(call.operands[output], behalf_of(call));
  }
}

void run_on_spare_stack(const std::function<void()>& work) {
  std::unique_ptr<platform::SpareStack> stack = std::move(core::resources().spare_stack);
  if (!stack) stack = std::make_unique<platform::SpareStack>();
  stack->run(work);
  core::resources().spare_stack = std::move(stack);
}

// Runs a variant or a PME, with the scalars that it does not take applied around it.
void run_body(const Call& call, const Body& body, const auto& run) {
  if (platform::stack_is_low()) [[unlikely]] {
    return run_on_spare_stack([&] { run_body(call, body, run); });
  }
  Call plain = reduced(call);
  if (core::has_beta(*call.operation)) scale_output(call, std::exchange(plain.beta, 1));
  const bool outside = call.operation->scalars == Scalars::alpha && !body.takes_alpha();
  const Scalar alpha = outside ? std::exchange(plain.alpha, 1) : 1;
  // An alpha on the device may be 0, and must then clear whatever the inputs brought in.
  if (!alpha.is_view()) scale_output(call, alpha);
  run(plain);
  if (alpha.is_view()) scale_output(call, alpha);
}

Dim largest_extent(const Call& call, const Pme& pme) {
  Dim largest = 0;
  for (const char dimension : pme.dimensions) largest = std::max(largest, extent(call, dimension));
  return largest;
}

bool cuts_triangle(const Operation& operation, const Pme& pme) {
  return std::ranges::any_of(operation.parameters, [&](const Parameter& parameter) {
    return parameter.structure != Structure::general && pme.dimensions.find(parameter.rows) != std::string::npos;
  });
}

// The PME with the most to cut, if that exceeds `limit`.
const Pme* largest_pme(const Call& call, Dim limit, bool triangles_only) {
  const Pme* best = nullptr;
  for (const Pme& pme : call.operation->pmes) {
    if (triangles_only && !cuts_triangle(*call.operation, pme)) continue;
    if (const Dim size = largest_extent(call, pme); size > limit) std::tie(best, limit) = std::pair(&pme, size);
  }
  return best;
}

// Near the middle, on a round number, so that blocks stay aligned and leaves come out full.
Dim half_of(Dim size) {
  if (size < 2) return size;
  const auto grain = static_cast<Dim>(std::min<std::uint64_t>(std::bit_floor<std::uint64_t>(size - 1), 128));
  return (size / 2 + grain / 2) / grain * grain;
}

void run_on_halves(const Call& call, const Pme& pme) {
  std::vector<Dim> halves;
  halves.reserve(pme.dimensions.size());
  for (const char dimension : pme.dimensions) halves.push_back(half_of(extent(call, dimension)));
  run_body(call, pme.body, [&](const Call& plain) { expand(plain, pme, halves); });
}

[[gnu::noinline]] void run_halves(const Call& call) {
  const Pme* pme = largest_pme(call, table_of(call).leaf_size, true);
  if (!pme) pme = largest_pme(call, 1, false);
  if (!pme) {
    core::fail(FLAG_ERROR_BACKEND, site_of(call), "there is no routine for a {} {} operand on {}",
               core::shape_of(call.operands[0]), name_of(call.operands[0].type()),
               core::label(call.operands[0].device()));
  }
  run_on_halves(call, *pme);
}

inline void run_leaf_or_halves(const Call& call) {
  if (!call.operation->leaf || !call.operation->leaf(call)) run_halves(call);
}

// In a tiled scope: cuts the call or makes it a task. False if it should run its plan's variant, whose calls come here.
[[gnu::noinline]] bool run_by_blocks(Frame& frame, const Call& call, const Plan& plan) {
  const Operation& operation = *call.operation;
  core::Tasks& pending = *frame.thread.pending;
  const Call plain = reduced(call);
  const bool piece = frame.outer && frame.outer->splits_update;
  const core::Split split = pending.split(plain, !piece);
  if (split.pme && !plan.is_default() && plan.variant() != "leaf") return false;
  if (operation.by_blocks) {
    if (operation.pmes.empty() && !plan.is_default() && plan.variant() != "leaf") return false;
    if (operation.by_blocks(call, pending.tile())) return true;
  } else if (split.pme) {
    const core::Tiles* tiles = core::checked_storage(plain.operands[0]).tiles;
    if (tiles && tiles->run_uncut(plain)) return true;
    frame.splits_update = split.of_update;
    run_body(call, split.pme->body, [&](const Call& scaled) {
      expand(scaled, *split.pme, std::span(split.sizes).first(split.pme->dimensions.size()));
    });
    return true;
  }
  pending.add(
      {&operation, call.operands, call.alpha, call.beta, call.side, plan, behalf_of(core::outermost_frame()->call)});
  return true;
}

void run_plan(Frame& frame, const Call& call, const Plan& plan) {
  const Operation& operation = *call.operation;
  frame.plan = &plan;
  if (frame.thread.pending && run_by_blocks(frame, call, plan)) return;
  if (plan.is_default() || plan.variant() == "leaf") {
    run_leaf_or_halves(call);
  } else if (plan.variant() == "recursive") {
    const bool triangular =
        std::ranges::any_of(operation.pmes, [&](const Pme& pme) { return cuts_triangle(operation, pme); });
    if (const Pme* pme = largest_pme(call, plan.names_block() ? plan.block() : table_of(call).leaf_size, triangular)) {
      run_on_halves(call, *pme);
    } else {
      run_plan(frame, call, plan.inner());
    }
  } else {
    const Body& body = core::find_variant(operation, plan.variant())->body;
    run_body(call, body, [&](Call& plain) {
      plain.plan = plan.with_default_block(table_of(call).block_size);
      body(plain);
    });
  }
}

// A call without a plan takes what the running level says about its operation.
inline const Plan& plan_for(const Frame& frame) {
  const Call& call = frame.call;
  const Plan* outer = frame.outer ? frame.outer->plan : nullptr;
  if (!call.plan.is_default() || !outer || outer->is_default()) return call.plan;
  const bool goes_on = outer->variant() == "recursive" || !outer->settings().empty();
  if (call.operation == frame.outer->call.operation && goes_on) return *outer;
  for (const auto& [name, plan] : outer->overrides()) {
    if (name == call.operation->name) return plan;
  }
  return call.plan;
}

[[gnu::noinline]] void run_at_once(Frame& frame, const Call& call);

[[gnu::always_inline]] inline void run(Frame& frame, const Call& call) {
  if (adds_nothing(call)) {
    scale_output(call, core::has_beta(*call.operation) ? call.beta : 0);
  } else if (frame.thread.pending && !frame.thread.pending->admit(call)) [[unlikely]] {
    run_at_once(frame, call);
  } else if (const Plan& plan = plan_for(frame); plan.is_default() && !frame.thread.pending) {
    run_leaf_or_halves(call);
  } else {
    run_plan(frame, call, plan);
  }
}

[[gnu::noinline]] void run_with_known_scalars(Frame& frame, const Call& call) {
  run(frame, {call.operation, call.operands, resolved(call.alpha), resolved(call.beta), call.side, {}, call.site});
}

void run_at_once(Frame& frame, const Call& call) {
  const core::Pause pause;
  run_with_known_scalars(frame, call);
}

// The tiled scope that a call needs, or is faster in, where the program has opened none.
std::optional<Blocks> own_blocks(const core::Context& thread, const Call& call) {
  if (thread.pending || thread.in_task) return std::nullopt;
  if (core::tile_maps_in_use.load(std::memory_order_relaxed) && core::tiles_of(call)) return Blocks{};
  if (!call.operation->default_blocks || thread.frame || thread.observer || !call.plan.is_default())
    return std::nullopt;
  return call.operation->default_blocks(call);
}

// Only a program's own call is tuned, so that a plan runs as it was named or measured.
[[gnu::noinline]] const tuning::Runner* tuned(const core::Context& thread, const Call& call) {
  if (thread.frame || thread.pending || thread.in_task || thread.observer || !call.plan.is_default()) return nullptr;
  if (core::tile_maps_in_use.load(std::memory_order_relaxed) && core::tiles_of(call)) return nullptr;
  return tuning::runner_for(call);
}

int depth_of(const Frame* frame) { return frame ? 1 + depth_of(frame->outer) : 0; }

// A Scope that costs a call only a counter, unless something was factored.
class CallScope {
 public:
  explicit CallScope(core::Context& thread) : thread_(&thread) { ++thread.scopes; }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    if (thread_) core::abandon_scope();
  }

  Dim end(const Site& site) {
    core::Context& thread = *std::exchange(thread_, nullptr);
    if (thread.factored) return core::close_scope(site);
    --thread.scopes;
    return 0;
  }

 private:
  core::Context* thread_;
};

[[gnu::always_inline]] inline Dim run_in(auto& scope, core::Context& thread, const Call& call) {
  if (const View& output = call.operands[call.operation->output()];
      !output.empty() && !core::is_skipped(thread, output)) {
    Frame frame(thread, call);
    if (call.alpha.is_view() || call.beta.is_view()) {
      run_with_known_scalars(frame, call);
    } else {
      run(frame, call);
    }
  }
  if (thread.observer) thread.observer->finished(call, depth_of(thread.frame));
  return scope.end(call.site);
}

}  // namespace

Dim submit(const Call& call) {
  core::Context& thread = core::context;
  core::leave_reserved_scope(thread, call.site);
  if (call.alpha.is_view() || call.beta.is_view()) [[unlikely]] {
    if (const std::optional<Dim> info = core::submit_with_settled_scalars(call)) return *info;
  }
  if (thread.observer && call.operation && !thread.observer->offered(call, depth_of(thread.frame))) return 0;
  core::check_call(call);
  if (!call.plan.is_default()) check_plan(*call.operation, call.plan, site_of(call));
  if (core::mirrors_in_use.load(std::memory_order_relaxed)) [[unlikely]] {
    if (const std::optional<Dim> info = core::submit_mirrored(call)) return *info;
  }
  if (thread.observer && !thread.observer->entering(call, depth_of(thread.frame))) return 0;

  if (tuning::may_apply(call)) [[unlikely]] {
    if (const tuning::Runner* runner = tuned(thread, call)) return (*runner)(call);
  }
  if (call.operation->default_blocks || core::tile_maps_in_use.load(std::memory_order_relaxed)) {
    if (const std::optional<Blocks> blocks = own_blocks(thread, call)) [[unlikely]] {
      Scope scope(*blocks, site_of(call));
      return run_in(scope, thread, call);
    }
  }
  CallScope scope(thread);
  return run_in(scope, thread, call);
}

Dim extent(const Call& call, char dimension) {
  for (std::size_t i = 0; i < call.operation->parameters.size(); ++i) {
    const auto [rows, cols] = core::dimensions_of(call.operation->parameters[i], call.side);
    if (rows == dimension) return call.operands[i].length();
    if (cols == dimension) return call.operands[i].width();
  }
  core::fail(FLAG_ERROR_ARGUMENT, site_of(call), "the operation has no dimension '{}'", dimension);
}

Call reduced(Call call) {
  if (std::exchange(call.side, left) == right) {
    for (View& operand : call.operands) operand = transpose(operand);
  }
  if (call.operation->reduce) call.operation->reduce(call);
  return call;
}

void expand(const Call& call, const Pme& pme, std::span<const Dim> sizes) {
  if (sizes.size() != pme.dimensions.size()) {
    core::fail(FLAG_ERROR_ARGUMENT, site_of(call), "the PME cuts {} dimensions, but {} sizes were given",
               pme.dimensions.size(), sizes.size());
  }
  const auto cut_at = [&](char dimension, Dim whole) {
    const std::size_t index = pme.dimensions.find(dimension);
    return index == std::string::npos ? whole : sizes[index];
  };
  Cuts cuts;
  for (std::size_t i = 0; i < call.operation->parameters.size(); ++i) {
    const Parameter& parameter = call.operation->parameters[i];
    cuts[i] = {cut_at(parameter.rows, call.operands[i].length()), cut_at(parameter.cols, call.operands[i].width())};
  }
  pme.body(call, cuts);
}

}  // namespace flag
