// The single edits that might fix a loop.
#include <fmt/format.h>

#include <set>

#include "tools/check/trial.hpp"

namespace flag::tools::loops {
namespace {

// Whether `other` is of the same kind as `called`, and can take its first inputs and its output.
bool could_replace(const Operation& other, const Operation& called) {
  const auto is_general = [](const Parameter& parameter) { return parameter.structure == Structure::general; };
  const auto inputs = std::span(other.parameters).first(other.output());
  return &other != &called && other.kind == called.kind && !other.notation.empty() && !called.notation.empty() &&
         (other.scalars >= Scalars::alpha_beta) == (called.scalars >= Scalars::alpha_beta) &&
         inputs.size() + 1 == other.parameters.size() && inputs.size() <= called.output() &&
         std::ranges::equal(inputs, std::span(called.parameters).first(inputs.size()), {}, is_general, is_general);
}

class Candidates {
  using Kind = Edit::Kind;

 public:
  explicit Candidates(const Trial& failed) : trial_(failed) {
    const Recording& recording = failed.recording();
    if (const Iteration* typical = typical_iteration(recording)) collect(typical->steps, typical->blocks);
    for (const Iteration& iteration : recording.iterations) collect(iteration.steps, iteration.blocks);
    in_loop_ = seen_.size();
    collect(recording.before, {recording.whole});
    collect(recording.after, {recording.whole});

    for (const Seen& each : seen_) scalars_and_operations(each.call);
    for (const Seen& each : seen_) views(each);
    orders();
    for (const Seen& each : seen_) {
      // Without its search for a pivot, a loop may pass only because it has become another algorithm.
      const Operation& called = *each.call.operation;
      if (called.parameters[called.output()].elements == Elements::pivots) continue;
      edits.push_back({Kind::drop, each.call, {}, {}, "remove the update at " + place_of(each.call.site)});
    }
    if (!recording.iterations.empty()) insertions();
    for (const Seen& each : seen_) other_blocks(each);
  }

  std::vector<Edit> edits;

 private:
  struct Seen {
    Call call;
    Partitioning blocks;
  };

  void collect(std::span<const Step> steps, const Partitioning& blocks) {
    for (const Step& step : steps) {
      const auto same = [&](const Seen& other) { return same_statement(other.call, step.call); };
      if (!is_direct_write(step.call) && std::ranges::none_of(seen_, same)) seen_.push_back({step.call, blocks});
    }
  }

  void change(const Call& at, const std::string& words, const std::function<void(Call&)>& how) {
    edits.push_back(
        {Kind::change, at, {}, [how](Call& c, const Partitioning&) { how(c); }, words + " at " + place_of(at.site)});
  }

  void scalars_and_operations(const Call& call) {
    const Operation& called = *call.operation;
    if (called.scalars != Scalars::none) {
      change(call, "flip the sign",
             [](Call& c) { c.alpha = -(c.alpha.is_view() ? value_of(c.alpha.view()) : c.alpha.value()); });
      change(call, "make alpha 1", [](Call& c) { c.alpha = 1; });
      change(call, "make alpha -1", [](Call& c) { c.alpha = -1; });
      if (!trial_.recording().whole.alpha.is(1)) {
        const auto pass_on = [](Call& c, const Partitioning& blocks) { c.alpha = blocks.whole.alpha; };
        edits.push_back({Kind::change, call, {}, pass_on, "pass alpha on at " + place_of(call.site)});
      }
    }
    if (called.scalars >= Scalars::alpha_beta) {
      change(call, "make beta 1", [](Call& c) { c.beta = 1; });
      change(call, "exchange alpha and beta", [](Call& c) { std::swap(c.alpha, c.beta); });
    }
    if (std::ranges::count(arguments_of(called), "side") > 0) {
      change(call, "multiply from the other side", [](Call& c) { c.side = c.side == left ? right : left; });
    }
    if (const auto factors = general_product(called); !factors.empty() && factors[0].operand != factors[1].operand) {
      change(call, "exchange the factors",
             [factors](Call& c) { std::swap(c.operands[factors[0].operand], c.operands[factors[1].operand]); });
    }
    // One with fewer operands knows more about them, as HERK does beside GEMMT.
    std::vector<const Operation*> others = operations();
    std::ranges::stable_sort(others, {}, [](const Operation* other) { return other->parameters.size(); });
    for (const Operation* other : others) {
      if (!could_replace(*other, called)) continue;
      const bool narrows =
          other->parameters.back().structure != Structure::general && !output_of(call).is(View::triangle);
      const char* reason = narrows ? ", which writes only one triangle," : "";
      change(call, fmt::format("use {}{} in place of {}", other->name, reason, called.name), [=](Call& c) {
        c.operands[other->output()] = narrows ? lower(output_of(c)) : output_of(c);
        c.operation = other;
      });
    }
  }

  void views(const Seen& seen) {
    Notation notation(seen.blocks);
    for (std::size_t k = 0; k < operands_of(seen.call).size(); ++k) {
      const View& A = seen.call.operands[k];
      const auto apply = [&](const char* words, View (*how)(const View&)) {
        change(seen.call, fmt::format(fmt::runtime(words), notation.name(A)),
               [=](Call& c) { c.operands[k] = how(c.operands[k]); });
      };
      if (A.is(View::triangle)) {
        apply(as_stored(A).is(View::lower) ? "use the upper triangle of {}" : "use the lower triangle of {}",
              [](const View& X) { return X.toggled(View::triangle); });
        apply(A.is(View::unit) ? "take the diagonal of {} as it is stored" : "take the diagonal of {} as ones",
              [](const View& X) { return X.toggled(View::unit); });
      } else if (seen.call.operation->parameters[k].structure != Structure::general) {
        apply("name the lower triangle of {}", A.is(View::transposed) ? upper : lower);
        apply("name the upper triangle of {}", A.is(View::transposed) ? lower : upper);
      }
      for (View (*const how)(const View&) : {adjoint, transpose, conjugate}) {
        const View Y = how(A);
        const char* transposing =
            Y.is(View::conjugated) ? "take the conjugate transpose of {}" : "take the plain transpose of {}";
        const char* dropping = A.is(View::transposed) ? "drop the transposition of {}" : "drop the conjugation of {}";
        apply(Y.is(View::transposed)   ? transposing
              : Y.is(View::conjugated) ? "take the conjugate of {}"
                                       : dropping,
              how);
      }
    }
  }

  void orders() {
    for (std::size_t distance = 1; distance < in_loop_; ++distance) {
      for (std::size_t k = 0; k + distance < in_loop_; ++k) {
        const Call &first = seen_[k].call, &second = seen_[k + distance].call;
        const auto add = [&](Kind kind, const char* words) {
          edits.push_back(
              {kind, first, second, {}, fmt::format(fmt::runtime(words), place_of(first.site), place_of(second.site))});
        };
        add(Kind::swap, "swap the updates at {0} and {1}");
        if (distance == 1) continue;
        add(Kind::delay, "move the update at {0} after the one at {1}");
        add(Kind::advance, "move the update at {1} before the one at {0}");
      }
    }
  }

  void insertions() {
    std::set<std::string> tried;
    for (const Invariant& invariant : derivation_of(*trial_.recording().whole.operation).invariants) {
      const std::vector<std::string> texts = invariant.update_texts();
      for (std::size_t index = 0; index < texts.size() && trial_.moves_like(invariant); ++index) {
        if (!tried.insert(texts[index]).second) continue;
        const auto make = [&invariant, index](Call& added, const Partitioning& blocks) {
          added = invariant.updates_on(blocks)[index];
        };
        const std::string words = "add the missing update " + Lettering({trial_.given()}, false)(texts[index]);
        edits.push_back({Kind::insert, {}, {}, make, words + " at the end of the loop body"});
        for (std::size_t k = in_loop_; k-- > 0;) {
          edits.push_back({Kind::insert, seen_[k].call, {}, make, words + " before " + place_of(seen_[k].call.site)});
        }
      }
    }
  }

  void other_blocks(const Seen& seen) {
    const std::vector<Cell> cells = seen.blocks.cells();
    for (std::size_t k = 0; k < operands_of(seen.call).size(); ++k) {
      const std::optional<Cell> used = seen.blocks.cell_of(seen.call.operands[k]);
      for (const Cell& cell : cells) {
        if (!used || cell == *used || cell.operand != used->operand) continue;
        const auto replace = [k, cell, count = cells.size()](Call& c, const Partitioning& blocks) {
          if (blocks.cells().size() == count) c.operands[k] = viewed_like(blocks.block(cell), c.operands[k]);
        };
        const std::string words = fmt::format("use {} in place of {} at {}", name_of(cell, seen.blocks),
                                              name_of(*used, seen.blocks), place_of(seen.call.site));
        edits.push_back({Kind::change, seen.call, {}, replace, words});
      }
    }
  }

  const Trial& trial_;
  std::vector<Seen> seen_;  // one call of each statement, those in the loop first
  std::size_t in_loop_ = 0;
};

}  // namespace

std::vector<Edit> candidate_edits(const Trial& failed) { return Candidates(failed).edits; }

}  // namespace flag::tools::loops
