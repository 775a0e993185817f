// The third stage of a call: a variant or a PME turns it into smaller calls.
#include <flamegpu/dispatch/stages.hpp>

#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/early_exit.hpp>
#include <flamegpu/dispatch/leaf.hpp>
#include <flamegpu/dispatch/scalars.hpp>
#include <flamegpu/memory/tasks.hpp>

#include <bit>

namespace flag {
namespace core {
namespace {

const FLAG_Backend& table_of(const Call& call) { return checked_storage(call.operands[0]).device.backend()->table; }

void run_on_spare_stack(const std::function<void()>& work) {
  std::unique_ptr<platform::SpareStack> stack = std::move(resources().spare_stack);
  if (!stack) stack = std::make_unique<platform::SpareStack>();
  stack->run(work);
  resources().spare_stack = std::move(stack);
}

// A body that cuts a triangle names the blocks of just one, and would read the other's in silence.
void check_triangle(const Call& call, const Call& plain, std::size_t index, const Pme* pme) {
  const Parameter& parameter = call.operation->parameters[index];
  const View& A = plain.operands[index];
  if (call.operation->reduce || A.is(View::upper) == parameter.upper || A.length() < 2) return;
  if (pme && pme->dimensions.find(parameter.rows) == std::string::npos) return;
  const bool is_upper = call.operands[index].is(View::upper);
  fail(FLAG_ERROR_ARGUMENT, site_of(call),
       "{0} names its {1} triangle, but the PMEs and variants of {2} are written for the {3}{4}; pass {3}(...) of it, "
       "or give {2} a reduce",
       parameter.name, is_upper ? "upper" : "lower", call.operation->name, is_upper ? "lower" : "upper",
       call.side == right ? " on the right side" : "");
}

// An info counts from the first pivot met, and a factorization that goes backward may stop before that of A.
void count_pivots_from(const View& A) {
  if (factorization_of(A) != context.frame) return;
  status_slots().adopt({original_of(A), nullptr, nullptr, position_of(A)});
}

// Runs a variant, or else that PME, with the scalars that it does not take applied around it.
void run_body(const Call& call, const Body& body, const Pme* pme, const auto& run) {
  if (platform::stack_is_low()) [[unlikely]] {
    return run_on_spare_stack([&] { run_body(call, body, pme, run); });
  }
  Call plain = reduced(call);
  for (std::size_t i = 0; const Parameter& parameter : call.operation->parameters) {
    if (parameter.structure != Structure::general) check_triangle(call, plain, i, pme);
    if (parameter.structure == Structure::positive_definite) count_pivots_from(plain.operands[i]);
    ++i;
  }
  if (has_beta(*call.operation)) scale_output(call, std::exchange(plain.beta, 1));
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

void expand_halves(const Call& call, const Pme& pme) {
  std::array<Dim, max_dimensions> halves{};
  std::ranges::transform(pme.dimensions, halves.begin(), [&](char letter) { return half_of(extent(call, letter)); });
  expand_at(call, pme, std::span(halves).first(pme.dimensions.size()));
}

// Triangles are cut first, since a back end takes those only up to its leaf size.
const Pme& pme_for_declined(const Call& call) {
  if (const Pme* pme = largest_pme(call, table_of(call).leaf_size, true)) return *pme;
  if (const Pme* pme = largest_pme(call, 1, false)) return *pme;
  const View& A = call.operands[0];
  fail(FLAG_ERROR_BACKEND, site_of(call), "there is no routine for a {} {} operand on {}", shape_of(A),
       name_of(A.type()), label(A.device()));
}

// With no PME, a variant takes the place of the leaf: a blocked one, or inside the operation's own calls an unblocked.
Plan variant_for_declined(const Call& call) {
  const auto has_same_sizes = [&](const Call& other) {
    return std::ranges::equal(call.operands, other.operands, [](const View& A, const View& B) {
      return A.length() == B.length() && A.width() == B.width();
    });
  };
  int enclosing = 0, repeats = 0;
  for (const Frame* frame = context.frame->outer; frame; frame = frame->outer) {
    if (frame->call.operation != call.operation) continue;
    ++enclosing;
    repeats += names_leaf(frame->plan) && has_same_sizes(frame->call) ? 1 : 0;
  }
  const Variant& variant = *first_variant(*call.operation, enclosing == 0);
  if (repeats > 1) {
    fail(FLAG_ERROR_PLAN, site_of(call), "{} calls {} again on a {} operand, so {} needs a leaf that takes it",
         variant.name, call.operation->name, shape_of(call.operands[0]), call.operation->name);
  }
  return enclosing > 0 && variant.body.takes_block() ? variant.name + ":1" : variant.name;
}

void run_variant(const Call& call, const Plan& plan) {
  const Body& body = find_variant(*call.operation, plan.variant())->body;
  run_body(call, body, nullptr, [&](Call& plain) {
    plain.plan = plan.with_default_block(table_of(call).block_size);
    body(plain);
  });
}

}  // namespace

[[gnu::noinline]] const Pme* recursive_step(const Call& call, const Plan& plan) {
  const Operation& operation = *call.operation;
  const bool triangular =
      std::ranges::any_of(operation.pmes, [&](const Pme& pme) { return cuts_triangle(operation, pme); });
  return largest_pme(call, plan.names_block() ? plan.block() : table_of(call).leaf_size, triangular);
}

void expand_at(const Call& call, const Pme& pme, std::span<const Dim> sizes) {
  run_body(call, pme.body, &pme, [&](const Call& plain) { expand(plain, pme, sizes); });
}

[[gnu::noinline]] void expand_by_plan(const Call& call, const Plan& plan) {
  if (plan.variant() == "recursive") return expand_halves(call, *recursive_step(call, plan));
  if (!names_leaf(plan)) return run_variant(call, plan);
  const bool has_only_variants = call.operation->pmes.empty() && !call.operation->variants.empty();
  has_only_variants ? run_variant(call, variant_for_declined(call)) : expand_halves(call, pme_for_declined(call));
}

}  // namespace core

void expand(const Call& call, const Pme& pme, std::span<const Dim> sizes) {
  if (sizes.size() != pme.dimensions.size()) {
    core::fail(FLAG_ERROR_ARGUMENT, core::site_of(call), "the PME cuts {} dimensions, but {} sizes were given",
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
