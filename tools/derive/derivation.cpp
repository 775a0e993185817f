#include "tools/derive/derivation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <set>

#include "tools/derive/cases.hpp"

namespace flag::tools::loops {
namespace {

// The order of the model operands, whose views serve only as names. Their halves and thirds are matrices, not vectors.
constexpr Dim model_size = 6;
constexpr std::size_t max_steps = 20;

// Why a PME is outside the class that loops can be derived from.
class NotDerivable : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Collector : public Observer {
 public:
  bool entering(const Call& call, int /*depth*/) override {
    if (!is_idle(call)) calls.push_back(plain(call));
    return false;
  }

  std::vector<Call> calls;
};

bool has_beta(const Call& call) { return call.operation->scalars >= Scalars::alpha_beta; }

// The size of the first block along one of a reduced call's dimensions.
Dim first_block(const Call& call, char dimension, const Partitioning& grid) {
  const auto& parameters = call.operation->parameters;
  std::size_t k = 0;
  while (parameters[k].rows != dimension && parameters[k].cols != dimension) ++k;
  const View A = parameters[k].rows == dimension ? call.operands[k] : transpose(call.operands[k]);
  const std::size_t operand = grid.operand_of(A).value_or(0);
  const Dim first = A.object().row;
  const Dim last = first + A.length();
  Dim size = A.length();
  for (const Dim edge : A.is(View::transposed) ? grid.col_edges(operand) : grid.row_edges(operand)) {
    if (edge > first && edge < last) size = std::min(size, A.is(View::rows_reversed) ? last - edge : edge - first);
  }
  return size;
}

// The calls that a PME makes for a reduced call, passed through plain(). Those with nothing to do are left out.
std::vector<Call> steps_of(const Call& call, const Pme& pme, std::span<const Dim> sizes) {
  Collector collector;
  expand(call, pme, sizes);
  return std::move(collector.calls);
}

// The call as calls on single blocks, in an order in which they can run. Its operands must start and end on the edges
// of `grid`. Throws NotDerivable if no PME cuts it that way.
std::vector<Call> on_single_blocks(const Call& call, const Partitioning& grid) {
  if (std::ranges::all_of(operands_of(call), [&](const View& A) { return grid.cell_of(A).has_value(); })) return {call};
  const Call one_case = reduced(call);
  const Operation& operation = *call.operation;
  for (const Pme& pme : operation.pmes) {
    std::vector<Dim> sizes;
    bool cuts = false;
    for (const char dimension : pme.dimensions) {
      sizes.push_back(first_block(one_case, dimension, grid));
      cuts |= sizes.back() < extent(one_case, dimension);
    }
    if (!cuts) continue;
    std::vector<Call> steps = steps_of(one_case, pme, sizes);
    // If each part of the output is written by just one call, then that call can apply beta.
    const auto can_scale = [&](const Call& step) {
      const auto writes_it = [&](const Call& other) { return writes(other, output_of(step)); };
      return has_beta(step) && std::ranges::count_if(steps, writes_it) == 1;
    };
    if ((!call.beta.is(1) && !std::ranges::all_of(steps, can_scale)) ||
        (!call.alpha.is(1) && !pme.body.takes_alpha())) {
      throw NotDerivable(fmt::format("its {} scales a block, which a loop could not do part by part", operation.name));
    }
    std::vector<Call> calls;
    for (Call& step : steps) {
      if (!call.beta.is(1)) step.beta = call.beta;
      const bool is_same = step.operation == &operation &&
                           std::ranges::equal(operands_of(step), operands_of(call), {}, rectangle_of, rectangle_of);
      if (is_same) throw NotDerivable(fmt::format("{} calls itself on all its operands", operation.name));
      std::ranges::move(on_single_blocks(step, grid), std::back_inserter(calls));
    }
    return calls;
  }
  throw NotDerivable(fmt::format("it calls {}, which has no PME that cuts it into those blocks", operation.name));
}

// Whether two sequences of calls on the blocks of `grid` leave the same in random operands.
bool give_the_same(std::span<const Call> these, std::span<const Call> those, const Partitioning& grid) try {
  const Sample one(grid.whole), other(grid.whole);
  for (const Call& call : these) submit(Partitioning{one.call(), grid.cuts}.place(call, grid));
  for (const Call& call : those) submit(Partitioning{other.call(), grid.cuts}.place(call, grid));
  return one.is_near(other);
} catch (const Error&) {
  return false;
}

// Whether one of the user's inputs or, with `written`, of its outputs overlaps an output of the writer.
bool meets_output(const Call& user, bool written, const Call& writer) {
  for (std::size_t k = 0; k < operands_of(user).size(); ++k) {
    if (is_written(user, k) == written && writes(writer, user.operands[k])) return true;
  }
  return false;
}

// Whether `later` must stay after `earlier`. Two calls that update one block may commute, as two sums do, or products
// from opposite sides. No definition says so for a user's operation, so both orders are tried.
bool depends(const Call& later, const Call& earlier, const Partitioning& grid) {
  if (meets_output(later, false, earlier) || meets_output(earlier, false, later)) return true;
  const auto adds = [](const Call& call) {
    return has_beta(call) && call.beta.is(1) && !has_several_outputs(*call.operation);
  };
  if (!meets_output(later, true, earlier) || (adds(later) && adds(earlier))) return false;
  return !give_the_same(std::array{earlier, later}, std::array{later, earlier}, grid);
}

// The model with each of these dimensions cut at the same edges.
Partitioning model_of(const Call& whole, std::string_view dimensions, const Edges& edges) {
  Partitioning model{whole};
  for (const char dimension : dimensions) model.cuts[dimension] = edges;
  return model;
}

std::vector<Dim> first_cuts(const Partitioning& halves, const Pme& pme) {
  std::vector<Dim> sizes;
  for (const char dimension : pme.dimensions) sizes.push_back(halves.cuts.at(dimension)[1]);
  return sizes;
}

void reject_if(bool offends, const Call& step, std::string_view what) {
  if (offends) throw NotDerivable(fmt::format("its {} at {} {}", step.operation->name, place_of(step.site), what));
}

void require_derivable(const Call& step, const Partitioning& halves) {
  for (const View& A : operands_of(step)) reject_if(!halves.operand_of(A), step, "uses a workspace");
  for (const View& A : operands_of(step))
    reject_if(!halves.cell_of(A), step, "works on a part of a quadrant, or on several");
  reject_if(step.alpha.is_view() || step.beta.is_view(), step, "takes a scalar from a matrix");
  reject_if(!step.operation->attributes.empty(), step, "takes an attribute");
}

// A derived loop can only pass alpha on, or its conjugate. The steps for a second alpha show any other use of it.
void require_alpha_unchanged(const std::vector<Call>& steps, Call whole, const Pme& pme, std::span<const Dim> sizes) {
  if (!takes_alpha(*whole.operation)) return;
  whole.alpha = 2.0 * whole.alpha.value();
  const std::vector<Call> others = steps_of(whole, pme, sizes);
  for (std::size_t k = 0; k < std::min(steps.size(), others.size()); ++k) {
    const std::complex<double> alpha = steps[k].alpha.value();
    reject_if(alpha != others[k].alpha.value() && alpha.real() != sample_alpha, steps[k], "takes a multiple of alpha");
  }
}

// The invariants of one PME.
class Deriver {
  using Subset = std::uint32_t;

 public:
  Deriver(const Call& whole, const Pme& pme)
      : pme_(&pme - whole.operation->pmes.data()),
        dimensions_(pme.dimensions),
        halves_(model_of(whole, dimensions_, {0, model_size / 2, model_size})),
        thirds_(model_of(whole, dimensions_, {0, model_size / 3, 2 * model_size / 3, model_size})),
        steps_(steps_of(whole, pme, first_cuts(halves_, pme))) {
    for (const Call& step : steps_) require_derivable(step, halves_);
    require_alpha_unchanged(steps_, whole, pme, first_cuts(halves_, pme));
    if (steps_.size() > max_steps) throw NotDerivable(fmt::format("it has more than {} steps", max_steps));
  }

  std::vector<Invariant> invariants() const {
    std::vector<Invariant> found;
    for (const auto& [subset, axes] : feasible(steps_)) found.push_back(invariant(subset, axes));
    if (found.empty()) throw NotDerivable("no set of its steps holds before a loop and gives the result after it");
    return found;
  }

  // How many more invariants there would be if no step had to come first just because it applies a beta.
  std::size_t hidden_by_beta() const {
    std::vector<Call> sums = steps_;
    bool has_any = false;
    for (Call& step : sums) has_any |= !std::exchange(step.beta, 1).is(1);
    if (!has_any) return 0;
    const std::size_t known = feasible(steps_).size();
    return std::max(feasible(sums).size(), known) - known;
  }

 private:
  // The subsets that are invariants, if the steps depend on each other as these do.
  std::vector<std::pair<Subset, std::vector<Axis>>> feasible(std::span<const Call> steps) const {
    const std::vector<Subset> closed = closed_subsets(steps);
    std::vector<std::pair<Subset, std::vector<Axis>>> found;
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
        if ((subset & too_early) == 0 && (subset & needed) == needed) found.emplace_back(subset, axes);
      }
    }
    return found;
  }

  // The subsets of the steps that hold every step on which one of their members depends, the smallest first.
  std::vector<Subset> closed_subsets(std::span<const Call> steps) const {
    std::vector<Subset> subsets{0};
    for (std::size_t k = 0; k < steps.size(); ++k) {
      Subset needs = 0;
      for (std::size_t before = 0; before < k; ++before)
        needs |= Subset{depends(steps[k], steps[before], halves_)} << before;
      for (const Subset subset : std::vector(subsets)) {
        if ((subset & needs) == needs) subsets.push_back(subset | 1U << k);
      }
    }
    std::ranges::stable_sort(subsets, {}, std::popcount<Subset>);
    return subsets;
  }

  // The steps that have something to do when the boundary is at its start or, with `after`, at its end.
  Subset busy_at_end(std::span<const Axis> axes, bool after) const {
    // Those are the boundaries of an iteration whose middle block is the whole.
    const Partitioning end = model_of(halves_.whole, dimensions_, {0, 0, model_size, model_size}).boundary(axes, after);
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

  // The calls of `after` that `before` lacks, or none if work that is done would have to be undone. Calls count as
  // equal if their formulas are, so it does not matter which routine computes a product.
  std::vector<Call> difference(std::span<const Call> after, std::span<const Call> before) const {
    Notation notation(thirds_);
    std::multiset<std::string> done;
    for (const Call& call : before) done.insert(notation.statement(call));
    std::vector<Call> updates;
    bool is_reordered = false;
    for (const Call& call : after) {
      if (!done.extract(notation.statement(call))) {
        updates.push_back(call);
      } else {
        is_reordered |=
            std::ranges::any_of(updates, [&](const Call& update) { return depends(call, update, thirds_); });
      }
    }
    if (!done.empty()) return {};
    // Work that is done should have waited for an update. That does no harm if an identity says so, as Q1ᴴ Q0 = 0 does
    // in modified Gram-Schmidt. Only a run on random operands can tell.
    std::vector<Call> in_turn(before.begin(), before.end());
    in_turn.insert(in_turn.end(), updates.begin(), updates.end());
    return !is_reordered || give_the_same(in_turn, after, thirds_) ? updates : std::vector<Call>();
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
    const Iterate iterate{
        {thirds_, all, before}, {thirds_, all, after}, {halves_, steps_, steps_}, {halves_, steps_, chosen}};
    return {.name = "",
            .text = fmt::to_string(fmt::join(iterate.invariant.equations(), ", ")),
            .axes = axes,
            .establish = establish,
            .iterate = iterate,
            .thirds = thirds_,
            .updates = difference(after, before),
            .origin = {pme_, subset}};
  }

  std::size_t pme_;
  std::string dimensions_;
  Partitioning halves_, thirds_;
  std::vector<Call> steps_;
};

// An invariant takes the number that it has in the usual case, or that of the variant which states it. The others take
// the free numbers.
void number_invariants(std::vector<Invariant>& invariants, const Operation& operation) {
  const auto taken = [&](const std::string& name) {
    return std::ranges::count(invariants, name, &Invariant::name) > 0;
  };
  if (const Operation& usual = usual_operation(operation); &usual != &operation) {
    for (const Invariant& twin : derivation_of(usual).invariants) {
      const auto same = std::ranges::find(invariants, twin.origin, &Invariant::origin);
      if (twin.iterate && same != invariants.end()) same->name = twin.name;
    }
  }
  for (const Variant& variant : operation.variants) {
    const auto same = std::ranges::find(invariants, variant.invariant, &Invariant::text);
    const std::string name = variant_number_in(variant.name);
    if (same != invariants.end() && same->name.empty() && !taken(name)) same->name = name;
  }
  int next = 1;
  for (Invariant& invariant : invariants) {
    for (; invariant.name.empty(); ++next) {
      // A variant that states its invariant as code gives that one its name.
      const std::string name = fmt::format("var{}", next);
      const auto states_it = [&](const Variant& variant) { return variant.state && variant.name == name; };
      if (!taken(name) && std::ranges::none_of(operation.variants, states_it)) invariant.name = name;
    }
  }
  std::ranges::sort(invariants, {}, [](const Invariant& each) { return std::pair(each.name.size(), each.name); });
}

// Pivots would make the blocks depend on the elements, and an output with sizes of its own has no known blocks.
void require_plain_outputs(const Operation& operation) {
  const std::string letters = dimensions_of(operation) + '1';
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.access == Access::read) continue;
    if (parameter.elements == Elements::pivots)
      throw NotDerivable(fmt::format("its output {} holds indices", parameter.name));
    if (std::string{parameter.rows, parameter.cols}.find_first_not_of(letters) == std::string::npos) continue;
    throw NotDerivable(fmt::format("its output {} has a dimension that only its shape rule gives", parameter.name));
  }
}

// A complex type shows the conjugations.
Type widest_type(const Operation& operation) {
  const std::array types{Type::complex128, Type::complex64, Type::float64};
  const auto found = std::ranges::find_if(types, [&](Type type) { return operation.takes(type); });
  return found != types.end() ? *found : Type::float32;
}

Derivation find_invariants(const Operation& operation) {
  Derivation result{.obstacle = operation.pmes.empty() ? operation.name + " has no PME" : ""};
  const DefaultDevice on_cpu;
  for (const Pme& pme : operation.pmes) {
    const auto note = [&](const std::string& obstacle) {
      result.obstacle += fmt::format("{}the PME of {} that cuts {} {}", result.obstacle.empty() ? "" : "; ",
                                     operation.name, fmt::join(pme.dimensions, " and "), obstacle);
    };
    try {
      require_plain_outputs(operation);
      const Sample model(operation, widest_type(operation), std::array{model_size});
      const Deriver deriver(model.call(), pme);
      std::ranges::move(deriver.invariants(), std::back_inserter(result.invariants));
      if (const std::size_t hidden = deriver.hidden_by_beta()) {
        note(
            fmt::format("overwrites or scales a block that later steps add to, which rules out {} of its invariants. "
                        "To get them all, make the operation add to its output, and give each step a beta of 1",
                        hidden));
      }
    } catch (const NotDerivable& reason) {
      note(std::string("is outside the derivable class: ") + reason.what());
    }
  }
  number_invariants(result.invariants, operation);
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

}  // namespace

std::vector<std::string> Invariant::update_texts() const {
  std::vector<std::string> texts(updates.size());
  std::ranges::transform(updates, texts.begin(), [&](const Call& each) { return Notation(thirds).statement(each); });
  return texts;
}

std::vector<Call> Invariant::updates_on(const Partitioning& blocks) const {
  std::vector<Call> placed = updates;
  for (Call& update : placed) update = blocks.place(update, thirds);
  return placed;
}

const Derivation& derivation_of(const Operation& operation) {
  // A variant that is registered later may state one more invariant.
  std::pair<const Operation*, std::string> key{&operation, ""};
  for (const Variant& variant : operation.variants) {
    if (variant.state) key.second += variant.name + variant.invariant;
  }
  thread_local std::map<decltype(key), Derivation> known;
  if (!known.contains(key)) known.emplace(key, find_invariants(operation));
  return known.at(key);
}

std::string variant_number_in(std::string_view name) {
  const std::size_t first = name.rfind("var");
  if (first == std::string_view::npos) return "";
  const std::string_view found = name.substr(first, name.find_first_not_of("0123456789", first + 3) - first);
  return std::string(found.size() > 3 ? found : "");
}

}  // namespace flag::tools::loops
