#include "tools/check/fixes.hpp"

#include <fmt/format.h>

#include <set>

namespace flag::derive {
namespace {

using Kind = Edit::Kind;

std::complex<double> number(const Scalar& scalar) {
  return scalar.is_view() ? value_of(scalar.view()) : scalar.value();
}

class Candidates {
 public:
  explicit Candidates(const Trial& failed) : trial_(failed) {
    const Recording& recording = failed.recording();
    const Iteration* typical = typical_iteration(recording);
    if (typical) collect(typical->steps, typical->blocks);
    for (const Iteration& iteration : recording.iterations) collect(iteration.steps, iteration.blocks);
    in_loop_ = seen_.size();
    collect(recording.before, {recording.whole});
    collect(recording.after, {recording.whole});
  }

  std::vector<Edit> all(const Derivation& derivation) && {
    for (const Seen& each : seen_) scalars(each.call);
    for (const Seen& each : seen_) views(each);
    orders();
    for (const Seen& each : seen_) {
      const Statement at(each.call);
      edits_.push_back({Kind::drop, at, {}, {}, "remove the update at " + place_of(at)});
    }
    insertions(derivation);
    for (const Seen& each : seen_) other_blocks(each);
    return std::move(edits_);
  }

 private:
  struct Seen {
    Call call;
    Partitioning blocks;
  };

  void collect(std::span<const Step> steps, const Partitioning& blocks) {
    for (const Step& step : steps) {
      const auto same = [&](const Seen& other) { return Statement(other.call) == Statement(step.call); };
      if (std::ranges::none_of(seen_, same)) seen_.push_back({step.call, blocks});
    }
  }

  void change(const Call& call, const std::string& words, const std::function<void(Call&)>& how) {
    const Statement at(call);
    edits_.push_back(
        {Kind::change, at, {}, [how](Call& each, const Partitioning&) { how(each); }, words + " at " + place_of(at)});
  }

  void scalars(const Call& call) {
    const Operation& called = *call.operation;
    if (called.scalars != Scalars::none) {
      change(call, "flip the sign", [](Call& c) { c.alpha = -number(c.alpha); });
      for (const double value : {1, -1}) {
        change(call, fmt::format("make alpha {}", value), [value](Call& c) { c.alpha = value; });
      }
      if (const Scalar alpha = trial_.recording().whole.alpha; !alpha.is(1)) {
        change(call, "pass alpha on", [alpha](Call& c) { c.alpha = alpha; });
      }
    }
    if (called.scalars >= Scalars::alpha_beta) {
      change(call, "make beta 1", [](Call& c) { c.beta = 1; });
      change(call, "exchange alpha and beta", [](Call& c) { std::swap(c.alpha, c.beta); });
    }
    if (called.scalars == Scalars::alpha) {
      change(call, "apply the triangle from the other side", [](Call& c) { c.side = c.side == left ? right : left; });
    }
    if (called.name == "gemm") {
      change(call, "exchange the factors", [](Call& c) { std::swap(c.operands[0], c.operands[1]); });
      change(call, "use herk, which writes only one triangle, in place of gemm", [](Call& c) {
        c.operation = &operation("herk");
        c.operands[1] = lower(c.operands[2]);
      });
    }
    for (const auto& [given, wanted] :
         {std::pair{"syrk", "herk"}, {"herk", "syrk"}, {"trsm", "trmm"}, {"trmm", "trsm"}}) {
      if (called.name != given) continue;
      change(call, fmt::format("use {} in place of {}", wanted, given),
             [replacement = &operation(wanted)](Call& c) { c.operation = replacement; });
    }
  }

  void views(const Seen& seen) {
    Notation notation(seen.blocks);
    for (std::size_t k = 0; k < operands_of(seen.call).size(); ++k) {
      const View& A = seen.call.operands[k];
      const std::string name = notation.name(A);
      const auto apply = [&](const std::string& words, const std::function<View(const View&)>& how) {
        change(seen.call, words, [k, how](Call& c) { c.operands[k] = how(c.operands[k]); });
      };
      if (A.is(View::triangle)) {
        apply(fmt::format("use the {} triangle of {}", as_stored(A).is(View::lower) ? "upper" : "lower", name),
              [](const View& X) { return X.toggled(View::triangle); });
        apply(fmt::format("take the diagonal of {} as {}", name, A.is(View::unit) ? "it is stored" : "ones"),
              [](const View& X) { return X.toggled(View::unit); });
      } else if (seen.call.operation->parameters[k].structure != Structure::general) {
        apply("name the lower triangle of " + name,
              [](const View& X) { return X.is(View::transposed) ? upper(X) : lower(X); });
        apply("name the upper triangle of " + name,
              [](const View& X) { return X.is(View::transposed) ? lower(X) : upper(X); });
      }
      for (View (*const how)(const View&) : {adjoint, transpose, conjugate}) {
        const View Y = how(A);
        const char* words = Y.is(View::transposed)   ? (Y.is(View::conjugated) ? "take the conjugate transpose of {}"
                                                                               : "take the plain transpose of {}")
                            : Y.is(View::conjugated) ? "take the conjugate of {}"
                            : A.is(View::transposed) ? "drop the transposition of {}"
                                                     : "drop the conjugation of {}";
        apply(fmt::format(fmt::runtime(words), name), how);
      }
    }
  }

  void orders() {
    for (std::size_t distance = 1; distance < in_loop_; ++distance) {
      for (std::size_t k = 0; k + distance < in_loop_; ++k) {
        const Statement first(seen_[k].call);
        const Statement second(seen_[k + distance].call);
        const auto add = [&](Kind kind, const char* words) {
          edits_.push_back(
              {kind, first, second, {}, fmt::format(fmt::runtime(words), place_of(first), place_of(second))});
        };
        add(Kind::swap, "swap the updates at {0} and {1}");
        if (distance == 1) continue;
        add(Kind::delay, "move the update at {0} after the one at {1}");
        add(Kind::advance, "move the update at {1} before the one at {0}");
      }
    }
  }

  void insertions(const Derivation& derivation) {
    if (trial_.recording().iterations.empty()) return;
    std::set<std::string> tried;
    for (const Invariant& invariant : derivation.invariants) {
      if (!invariant.iterate || !invariant.updates() || !trial_.moves_like(invariant)) continue;
      const Partitioning& model = invariant.iterate->blocks;
      for (const Call& update : *invariant.updates()) {
        const std::string text = Notation(model).statement(update);
        if (!tried.insert(text).second) continue;
        const auto make = [&update, &model](Call& added, const Partitioning& blocks) {
          added = blocks.place(update, model);
        };
        edits_.push_back(
            {Kind::insert, {}, {}, make, fmt::format("add the missing update {} at the end of the loop body", text)});
        for (std::size_t k = in_loop_; k-- > 0;) {
          const Statement at(seen_[k].call);
          edits_.push_back(
              {Kind::insert, at, {}, make, fmt::format("add the missing update {} before {}", text, place_of(at))});
        }
      }
    }
  }

  void other_blocks(const Seen& seen) {
    const Statement at(seen.call);
    for (const View& A : operands_of(seen.call)) {
      const std::optional<Cell> used = seen.blocks.cell_of(A);
      if (!used) continue;
      const std::size_t k = &A - seen.call.operands.data();
      for (const Cell& cell : seen.blocks.cells()) {
        if (cell == *used || cell.operand != used->operand) continue;
        const auto replace = [k, cell, count = seen.blocks.cells().size()](Call& c, const Partitioning& blocks) {
          if (blocks.cells().size() != count) return;
          View& X = c.operands[k];
          const View stored = general(blocks.block(cell)).with(as_stored(X).object().flags & View::structure);
          X = (X.is(View::transposed) ? transpose(stored) : stored).toggled(X.object().flags & View::conjugated);
        };
        edits_.push_back({Kind::change,
                          at,
                          {},
                          replace,
                          fmt::format("use {} in place of {} at {}", name_of(cell, seen.blocks),
                                      name_of(*used, seen.blocks), place_of(at))});
      }
    }
  }

  const Trial& trial_;
  std::vector<Seen> seen_;  // one call of each statement, those in the loop first
  std::size_t in_loop_ = 0;
  std::vector<Edit> edits_;
};

}  // namespace

std::vector<Edit> candidate_edits(const Trial& failed, const Derivation& derivation) {
  return Candidates(failed).all(derivation);
}

}  // namespace flag::derive
