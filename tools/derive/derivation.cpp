#include "tools/derive/derivation.hpp"

#include "tools/check/edit.hpp"
#include "tools/derive/expansion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <numeric>

namespace flag::derive {
namespace {

// Both halves and thirds of it are matrices, not vectors.
constexpr Dim model_size = 6;
constexpr std::size_t most_steps = 20;

std::vector<Dim> first_cuts(const Partitioning& halves, const Pme& pme) {
  std::vector<Dim> sizes;
  for (const char dimension : pme.dimensions) sizes.push_back(halves.cuts.at(dimension)[1]);
  return sizes;
}

void require_derivable(std::span<const Call> steps, const Partitioning& halves) {
  const auto reject_if = [&](std::string_view what, const std::function<bool(const Call&)>& offends) {
    const auto step = std::ranges::find_if(steps, offends);
    if (step == steps.end()) return;
    throw NotDerivable(fmt::format("its {} at {} {}", step->operation->name, place_of(Statement(*step)), what));
  };
  reject_if("uses a workspace", [&](const Call& step) {
    return !std::ranges::all_of(operands_of(step), [&](const View& A) { return halves.operand_of(A).has_value(); });
  });
  reject_if("works on a part of a quadrant, or on several", [&](const Call& step) {
    return !std::ranges::all_of(operands_of(step), [&](const View& A) { return halves.cell_of(A).has_value(); });
  });
  reject_if("takes a scalar from a matrix",
            [](const Call& step) { return step.alpha.is_view() || step.beta.is_view(); });
  reject_if("has several outputs", [](const Call& step) {
    const auto& parameters = step.operation->parameters;
    return std::ranges::count(parameters, Access::read, &Parameter::access) + 1 != std::ssize(parameters);
  });
  if (steps.size() > most_steps) throw NotDerivable(fmt::format("it has more than {} steps", most_steps));
}

// The invariants of one PME.
class Deriver {
  using Subset = std::uint32_t;

 public:
  Deriver(const Call& whole, const Pme& pme)
      : dimensions_(pme.dimensions),
        halves_(model_of(whole, dimensions_, 2)),
        thirds_(model_of(whole, dimensions_, 3)),
        steps_(steps_of(whole, pme, first_cuts(halves_, pme))) {
    require_derivable(steps_, halves_);
  }

  std::vector<Invariant> invariants() const {
    const std::vector<Subset> closed = closed_subsets();
    std::vector<Invariant> found;
    for (unsigned ways = 0; ways < 1U << dimensions_.size(); ++ways) {
      std::vector<Axis> axes;
      for (const char dimension : dimensions_)
        axes.push_back({dimension, (ways >> axes.size()) % 2 ? backward : forward});
      // An invariant must ask for no work before the loop, and leave none after it.
      const Subset too_early = busy_at_end(axes, false);
      const Subset needed = busy_at_end(axes, true);
      // From a corner that cannot be finished first, a loop would only be one through fewer dimensions in disguise.
      if (axes.size() > 1 && std::ranges::count(closed, needed) == 0) continue;
      for (const Subset subset : closed) {
        if ((subset & too_early) == 0 && (subset & needed) == needed) found.push_back(invariant(subset, axes));
      }
    }
    if (found.empty()) throw NotDerivable("no set of its steps holds before a loop and gives the result after it");
    return found;
  }

 private:
  std::vector<Subset> closed_subsets() const {
    std::vector<Subset> subsets{0};
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      Subset needs = 0;
      for (std::size_t before = 0; before < k; ++before) needs |= Subset{depends(steps_[k], steps_[before])} << before;
      for (const Subset subset : std::vector(subsets)) {
        if ((subset & needs) == needs) subsets.push_back(subset | 1U << k);
      }
    }
    std::ranges::stable_sort(subsets, {}, std::popcount<Subset>);
    return subsets;
  }

  Subset busy_at_end(std::span<const Axis> axes, bool after) const {
    Partitioning end{halves_.whole};
    for (const auto& [dimension, direction] : axes) {
      end.cuts[dimension] = {0, (direction == forward) == after ? model_size : 0, model_size};
    }
    Subset busy = 0;
    for (std::size_t k = 0; k < steps_.size(); ++k) busy |= Subset{!is_idle(end.place(steps_[k], halves_))} << k;
    return busy;
  }

  std::vector<Call> on_thirds(std::span<const Call> steps, std::span<const Axis> axes, bool after) const {
    const Partitioning boundary = thirds_.boundary(axes, after);
    std::vector<Call> calls;
    for (const Call& step : steps) {
      std::ranges::move(on_single_blocks(boundary.place(step, halves_), thirds_), std::back_inserter(calls));
    }
    return calls;
  }

  static std::optional<std::vector<Call>> difference(std::vector<Call> after, std::span<const Call> before) {
    for (const Call& done : before) {
      const auto same = std::ranges::find_if(after, [&](const Call& call) { return same_call(call, done); });
      if (same == after.end()) return {};
      if (std::any_of(after.begin(), same, [&](const Call& call) {
            const auto is_it = [&](const Call& other) { return same_call(other, call); };
            return depends(done, call) && std::ranges::none_of(before, is_it);
          })) {
        return {};
      }
      after.erase(same);
    }
    return after;
  }

  Invariant invariant(Subset subset, const std::vector<Axis>& axes) const {
    std::vector<Call> chosen;
    for (std::size_t k = 0; k < steps_.size(); ++k) {
      if ((subset >> k) % 2) chosen.push_back(steps_[k]);
    }
    const std::vector<Call> all = on_thirds(steps_, axes, true);
    const std::vector<Call> before = on_thirds(chosen, axes, false);
    const std::vector<Call> after = on_thirds(chosen, axes, true);
    const auto establish = [chosen, model = halves_](const Partitioning& halves) {
      for (const Call& step : chosen) submit(halves.place(step, model));
    };
    return {.name = "",
            .text = fmt::to_string(fmt::join(Contents(halves_, steps_, chosen).equations(), ", ")),
            .axes = axes,
            .establish = establish,
            .iterate = Iterate{thirds_, {thirds_, all, before}, {thirds_, all, after}, difference(after, before)}};
  }

  std::string dimensions_;
  Partitioning halves_, thirds_;
  std::vector<Call> steps_;
};

void number(std::vector<Invariant>& invariants, const Operation& operation) {
  const auto taken = [&](const std::string& name) {
    return std::ranges::count(invariants, name, &Invariant::name) > 0;
  };
  for (const Variant& variant : operation.variants) {
    const auto same = std::ranges::find(invariants, variant.invariant, &Invariant::text);
    const std::string name = variant_number_in(variant.name);
    if (same != invariants.end() && same->name.empty() && !taken(name.empty() ? "?" : name)) same->name = name;
  }
  int next = 1;
  for (Invariant& invariant : invariants) {
    for (; invariant.name.empty(); ++next) {
      if (const std::string name = fmt::format("var{}", next); !taken(name)) invariant.name = name;
    }
  }
  std::ranges::sort(invariants, {}, [](const Invariant& each) { return std::pair(each.name.size(), each.name); });
}

Derivation derive(const Operation& operation) {
  Derivation result;
  const Sample model = model_operands(operation);
  if (operation.pmes.empty()) result.obstacle = fmt::format("{} has no PME", operation.name);
  for (const Pme& pme : operation.pmes) {
    try {
      if (operation.companion) throw NotDerivable("the operation has two outputs");
      std::ranges::move(Deriver(model.call(), pme).invariants(), std::back_inserter(result.invariants));
    } catch (const NotDerivable& reason) {
      result.obstacle = fmt::format("the PME of {} that cuts {} is outside the derivable class: {}", operation.name,
                                    fmt::join(pme.dimensions, " and "), reason.what());
    }
  }
  number(result.invariants, operation);
  for (const Variant& variant : operation.variants) {
    if (!variant.state || std::ranges::count(result.invariants, variant.invariant, &Invariant::text) > 0) continue;
    const Pme& state = *variant.state;
    std::vector<Axis> axes;
    for (const char dimension : state.dimensions) axes.push_back({dimension, variant.direction});
    const auto establish = [state](const Partitioning& halves) {
      expand(halves.whole, state, first_cuts(halves, state));
    };
    result.invariants.push_back({variant.name, variant.invariant, axes, establish});
  }
  return result;
}

Site derived_site(std::size_t update) { return {"derived loop", static_cast<int>(update), nullptr}; }

// What a sweep would tell an observer of these blocks.
std::vector<Exposure> exposures(const Partitioning& blocks, std::span<const Axis> axes) {
  std::vector<Exposure> steps;
  for (std::size_t k = 0; k < operands_of(blocks.whole).size(); ++k) {
    const auto [down, across] = directions_of(blocks.whole.operation->parameters[k], axes);
    if (!down && !across) continue;
    const View& A = blocks.whole.operands[k];
    const Edges rows = blocks.row_edges(k);
    const Edges cols = blocks.col_edges(k);
    const std::size_t i = down ? 1 : 0;
    const std::size_t j = across ? 1 : 0;
    steps.push_back({A, rows[i], cols[j], rows[i + 1] - rows[i], cols[j + 1] - cols[j], source_of(down, across)});
  }
  return steps;
}

// Why `compute` does not give the result on a problem of these sizes, if so.
std::string fault_in(const Operation& operation, Type type, std::span<const Dim> sizes,
                     const std::function<void(const Call&)>& compute) {
  const Sample before(operation, type, sizes);
  const Sample after(before.call());
  try {
    compute(after.call());
  } catch (const Error& error) {
    return error.what();
  }
  const double residual = operation.residual(before.call(), after.call());
  if (residual < residual_limit) return "";
  return fmt::format(
      "it does not give the operation's result. For {} matrices the scaled residual is {:.2g}, and must be under {}",
      name_of(type), residual, residual_limit);
}

}  // namespace

std::vector<std::string> Invariant::update_texts() const {
  std::vector<std::string> texts;
  if (!iterate || !iterate->updates) return texts;
  Notation notation(iterate->blocks);
  for (const Call& update : *iterate->updates) texts.push_back(notation.statement(update));
  return texts;
}

const Derivation& derivation_of(const Operation& operation) {
  static std::map<const Operation*, Derivation> known;
  if (!known.contains(&operation)) known.emplace(&operation, derive(operation));
  return known.at(&operation);
}

std::string fault_in_definition(const Operation& operation) {
  const std::string letters = dimensions_of(operation);
  const std::vector<Dim> ones(letters.size(), 1);
  std::vector<Dim> sizes(letters.size());
  std::iota(sizes.begin(), sizes.end(), 7);
  for (const Type type : {Type::float64, Type::complex128}) {
    if (const std::string fault = fault_in(operation, type, ones, submit); !fault.empty()) {
      return fmt::format("the leaf of {} is wrong for 1 x 1 operands: {}", operation.name, fault);
    }
    for (const Pme& pme : operation.pmes) {
      for (const Dim first : {2, 1, 4}) {
        std::vector<Dim> cuts(pme.dimensions.size());
        std::iota(cuts.begin(), cuts.end(), first);
        const std::string fault = fault_in(operation, type, sizes, [&](const Call& call) { expand(call, pme, cuts); });
        if (fault.empty()) continue;
        const bool leaf_too = !fault_in(operation, type, sizes, submit).empty();
        return fmt::format("the PME of {} that cuts {} is wrong{}: {}", operation.name,
                           fmt::join(pme.dimensions, " and "), leaf_too ? ", or else the leaf or the residual is" : "",
                           fault);
      }
    }
  }
  return "";
}

Variant loop_of(const Operation& operation, const Invariant& invariant) {
  if (!invariant.iterate || !invariant.iterate->updates) throw std::logic_error("the invariant has no loop");
  const auto loop = [axes = invariant.axes, model = invariant.iterate->blocks, updates = *invariant.iterate->updates](
                        const Call& call, const Cuts&) {
    Dim longest = 0;
    for (const Axis& axis : axes) longest = std::max(longest, extent(call, axis.dimension));
    for (Dim done = 0; done < longest; done += call.plan.block()) {
      Partitioning blocks{call};
      for (const auto& [dimension, direction] : axes) {
        const Dim size = extent(call, dimension);
        const Dim behind = std::min(done, size);
        const Dim step = std::min(call.plan.block(), size - behind);
        const Dim first = direction == forward ? behind : size - behind - step;
        blocks.cuts[dimension] = {0, first, first + step, size};
      }
      const std::vector<Exposure> exposed = exposures(blocks, axes);
      for (const Exposure& step : exposed) core::note_repartition(step, derived_site(0));
      for (std::size_t k = 0; k < updates.size(); ++k) {
        Call update = blocks.place(updates[k], model);
        update.site = derived_site(k + 1);
        if (update.operation == call.operation) update.plan = call.plan.inner();
        submit(update);
      }
      for (const Exposure& step : exposed) core::note_continue(step, derived_site(0));
    }
  };
  return {invariant.name, {loop, operation.parameters.size(), takes_alpha(operation), true}, invariant.text};
}

Sample model_operands(const Operation& operation) {
  return {operation, Type::complex128, std::vector<Dim>(dimensions_of(operation).size(), model_size)};
}

Partitioning model_of(const Call& whole, std::string_view dimensions, Dim parts) {
  Partitioning model{whole};
  for (const char dimension : dimensions) {
    for (Dim k = 0; k <= parts; ++k) model.cuts[dimension].push_back(k * model_size / parts);
  }
  return model;
}

std::string variant_number_in(std::string_view name) {
  const std::size_t first = name.rfind("var");
  if (first == std::string_view::npos) return "";
  const std::string_view found = name.substr(first, name.find_first_not_of("0123456789", first + 3) - first);
  return std::string(found.size() > 3 ? found : "");
}

}  // namespace flag::derive
