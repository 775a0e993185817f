#include "tools/check/record.hpp"

#include <flamegpu/FLAG.h>
#include "tools/compare/timing.hpp"
#include "tools/derive/notation.hpp"
#include "tools/parameters.hpp"

#include <fmt/format.h>

namespace flag::tools::loops {
namespace {

// An operation with no count of its own does about one flop for each element that it updates.
double flops_of(const Call& call) {
  if (is_idle(call)) return 0;
  if (call.operation->flops) return call.operation->flops(call);
  const View& output = output_of(call);
  const bool moves = call.operation->parameters[call.operation->output()].access == Access::write;
  return moves ? 0 : (is_complex(output.type()) ? 4.0 : 1.0) * static_cast<double>(output.length() * output.width());
}

bool is_same_line(const Site& a, const Site& b) {
  const auto file = [](const Site& site) { return std::string_view(site.file ? site.file : ""); };
  return a.line == b.line && file(a) == file(b);
}

// Whether the caller chooses this dimension, and no shape rule fixes it.
bool is_chosen(char dimension, const Operation& operation) {
  return dimensions_of(operation).find(dimension) != std::string::npos;
}

// The test of a Stop is the call that updates a count.
bool is_stop_test(const Step& step) {
  return std::ranges::any_of(step.call.operation->parameters,
                             [](const Parameter& each) { return each.access == Access::update && is_count(each); });
}

// Takes a loop's calls one by one, with the blocks of their iteration.
using Sink = std::function<void(const Call& call, const Partitioning& blocks)>;

// Returns a sink that applies the edit and passes the calls on to `next`. A call with no operation ends an iteration.
Sink with_edit(const Edit& edit, const Sink& next) {
  using Kind = Edit::Kind;
  return [edit, next, held = std::vector<Call>()](const Call& call, const Partitioning& blocks) mutable {
    const bool here = same_statement(call, edit.at);
    // An edit of the order holds calls back, from its first statement to its second or to the end of the iteration.
    if (edit.kind >= Kind::swap && (here || !held.empty())) {
      held.push_back(call);
      if (same_statement(call, edit.other)) {
        if (edit.kind == Kind::swap) std::swap(held.front(), held.back());
        if (edit.kind == Kind::delay) std::ranges::rotate(held, held.begin() + 1);
        if (edit.kind == Kind::advance) std::ranges::rotate(held, held.end() - 1);
      } else if (call.operation) {
        return;
      }
      for (const Call& each : std::exchange(held, {})) next(each, blocks);
      return;
    }
    if (here && edit.kind == Kind::drop) return;
    Call changed = call;
    if (here) edit.change(changed, blocks);
    next(changed, blocks);
    if (here && edit.kind == Kind::insert) next(call, blocks);
  };
}

class Recorder : public Observer {
 public:
  // With `looks` the loop's code is called directly, and otherwise it runs under one submitted call.
  Recorder(const Call& whole, std::optional<Looks> looks, std::span<const Edit> edits, Progress* where, Hooks hooks)
      : recording_{whole},
        uncut_{whole},
        hooks_(std::move(hooks)),
        where_(where),
        looks_throughout_(looks == Looks::throughout) {
    if (looks) unrecorded([&] { original_.emplace(whole); });
    for (std::size_t k = edits.size(); k-- > 0;) sink_ = with_edit(edits[k], sink_);
  }

  Recording record(const std::function<void()>& loop) {
    // C code is compiled so that an exception can pass through it.
    const FLAG_Error_handler handler =
        FLAG_Set_error_handler([](FLAG_Error code, const char* message) { throw Error(code, message); });
    const std::shared_ptr<void> restore(nullptr, [handler](void*) { FLAG_Set_error_handler(handler); });
    try {
      const Scope scope;
      look_again();
      loop();
      add_direct_writes();
      guard({});
    } catch (const Abandoned&) {
      throw;
    } catch (const std::exception& error) {
      note({Fault::Kind::misuse, error.what()});
    }
    recording_.stops_itself = open_ || (!recording_.iterations.empty() &&
                                        std::ranges::any_of(recording_.iterations.back().steps, is_stop_test));
    return std::move(recording_);
  }

  bool offered(const Call& call, int depth) override {
    if (running_ || (!original_ && depth == 0)) return true;
    reach(call.site);
    add_direct_writes();
    sink_(call, open_ ? recording_.iterations.back().blocks : uncut_);
    return false;
  }

  void repartitioned(const Exposure& step, const Site& site) override {
    if (running_) return;
    if (step.whole.is(View::reversed)) return repartitioned(unreversed(step), site);
    reach(site);
    const auto operand = swept_operand(step);
    if (!operand) {
      if (is_repartitioning()) recording_.iterations.back().blocks.workspaces.push_back(step);
      return;
    }
    if (is_whole(step, *operand) && !recording_.iterations.empty()) note_outer_loop(step, site);
    const bool whole = is_whole(step, *operand) && (open_ || inner_.empty());
    if (whole && (!open_ || *operand == leader_)) require_progress(step, site);
    if (whole && !open_) {
      add_direct_writes();
      if (looks_throughout_ && recording_.iterations.empty())
        unrecorded([&] { recording_.start.emplace(uncut_.whole); });
      open_ = true;
      leader_ = *operand;
      exposed_.clear();
      recording_.iterations.push_back({uncut_, {}, site, std::exchange(recording_.after, {})});
      first_step_ = recording_.iterations.back().steps.size();
      if (recording_.iterations.size() == 2 && first_step_ > 0) move_choice_into_first_iteration();
      if (where_) ++where_->iteration;
    }
    if (whole && join(*operand, step)) return;
    // A sweep may take a part of one operand along with the whole of another.
    if (is_repartitioning() && is_same_line(site, recording_.iterations.back().site)) return;
    inner_.push_back(step.whole);
    if (inner_.size() > 1) return;
    const std::pair which(site.line, rectangle_of(step.whole));
    if (std::exchange(last_inner_, which) != which) ++inner_loop_;
  }

  void continued(const Exposure& step, const Site& site) override {
    if (step.whole.is(View::reversed)) return continued(unreversed(step), site);
    const auto operand = running_ ? std::nullopt : swept_operand(step);
    if (!operand) return;
    reach(site);
    const auto is_continued = [&](const View& A) {
      return same_storage(A, step.whole) && footprint_of(A) == footprint_of(step.whole);
    };
    if (const auto found = std::ranges::find_if(inner_, is_continued); found != inner_.end()) {
      inner_.erase(found);
      return;
    }
    // An inner loop that was left by a break ends here, with the iteration around it.
    if (!inner_.empty() && !is_whole(step, *operand)) return inner_.pop_back();
    inner_.clear();
    if (!open_) return;
    Iteration& iteration = recording_.iterations.back();
    add_direct_writes();
    sink_({}, iteration.blocks);
    if (looks_throughout_) {
      guard({});
      unrecorded([&] { iteration.after.emplace(uncut_.whole); });
    }
    open_ = false;
    tell(hooks_.after_iteration);
  }

 private:
  // A diagonal is a vector that follows the loop, as a workspace may, and gives its matrix no blocks.
  std::optional<std::size_t> swept_operand(const Exposure& step) const {
    return step.whole.is(View::along_diagonal) ? std::nullopt : uncut_.operand_of(step.whole);
  }

  bool is_whole(const Exposure& step, std::size_t operand) const {
    return rectangle_of(step.whole) == rectangle_of(uncut_.whole.operands[operand]) && !step.whole.is(View::reversed);
  }

  // A sweep's step may be chosen by a function that has a loop of its own, and leaves that by a break. Before the first
  // step, that loop is on the whole operands. It shows that it was not the outermost only when it starts again, or when
  // another loop's step ends where it did.
  void note_outer_loop(const Exposure& step, const Site& site) {
    std::vector<Iteration>& seen = recording_.iterations;
    const bool is_same_loop = is_same_line(site, seen.front().site);
    if (is_same_loop && !open_) return inner_.clear();
    if (!uncut_.whole.operation->pmes.empty() || is_repartitioning() || step.i + step.j > 0) return;
    const auto ends_with_step = [&](const auto& cut) {
      return std::ranges::count(std::span(cut.second).subspan(1, 2), std::min(step.m, step.n)) > 0;
    };
    const bool was_inner = is_same_loop
                               ? std::ranges::any_of(seen.back().steps, is_stop_test)
                               : seen.size() > 1 && std::ranges::all_of(seen.back().blocks.cuts, ends_with_step);
    if (!was_inner) return;
    std::vector<Step>& before = recording_.before;
    ++inner_loop_;
    for (const Iteration& iteration : seen) {
      for (const Step& each : iteration.steps) before.emplace_back(each).inner_loop = inner_loop_;
    }
    std::ranges::move(std::exchange(recording_.after, {}), std::back_inserter(before));
    seen.clear();
    inner_.clear();
    open_ = false;
    if (where_) where_->iteration = 0;
  }

  // The calls that choose a step come before its repartitioning. The second iteration shows which those are.
  void move_choice_into_first_iteration() {
    std::vector<Step>&before = recording_.before, &first = recording_.iterations[0].steps;
    const Call& start = recording_.iterations[1].steps.front().call;
    const auto found = std::ranges::find_if(before, [&](const Step& each) { return same_statement(each.call, start); });
    first.insert(first.begin(), found, before.end());
    before.erase(found, before.end());
  }

  // Reading the elements on a device may make calls.
  void unrecorded(const auto& work) {
    running_ = true;
    work();
    running_ = false;
  }

  void tell(const std::function<void(const Recording&)>& hook) {
    if (hook) unrecorded([&] { hook(recording_); });
  }

  Step& add_step(const Call& call) {
    std::vector<Step>& steps = open_                           ? recording_.iterations.back().steps
                               : recording_.iterations.empty() ? recording_.before
                                                               : recording_.after;
    return steps.emplace_back(Step{call, inner_.empty() ? 0 : inner_loop_});
  }

  // Notes what the operands hold now, and returns what they held when last seen, if direct writes are looked for.
  std::optional<Snapshot> look_again() {
    std::optional<Snapshot> now;
    if (hooks_.finds_direct_writes) unrecorded([&] { now.emplace(uncut_.whole); });
    return std::exchange(seen_, std::move(now));
  }

  // Whatever has changed since the last call, the loop's own code has written.
  void add_direct_writes() {
    const std::optional<Snapshot> earlier = look_again();
    if (!earlier || !seen_ || earlier->equals(*seen_)) return;
    const Snapshot& now = *seen_;
    const Partitioning& blocks = open_ ? recording_.iterations.back().blocks : uncut_;
    for (const Cell& cell : blocks.cells()) {
      const View block = blocks.block(cell);
      if (earlier->equals(now, cell.operand, rectangle_of(block))) continue;
      add_step({.operation = &direct_write(), .operands = {block}, .site = last_site_});
      recording_.writes_directly = true;
      tell(hooks_.after_step);
    }
  }

  // Whether an iteration is open, and has yet to make a call or start an inner loop.
  bool is_repartitioning() const {
    return open_ && inner_.empty() && recording_.iterations.back().steps.size() == first_step_;
  }

  // Makes an exposure part of the open iteration, unless it starts an inner loop.
  bool join(std::size_t operand, const Exposure& step) {
    Iteration& iteration = recording_.iterations.back();
    if (!is_repartitioning() || std::ranges::count(exposed_, operand) > 0) return false;
    const Operation& operation = *uncut_.whole.operation;
    char rows = operation.parameters[operand].rows;
    char cols = operation.parameters[operand].cols;
    if (step.whole.is(View::transposed)) std::swap(rows, cols);
    const auto [down, across] = directions_of(step.taken_from);
    Iteration joined = iteration;
    std::string mismatch;
    const auto add = [&](char dimension, Way way, const Edges& edges) {
      if (!way) return;
      const auto [known, is_new] = joined.blocks.cuts.emplace(dimension, edges);
      if (is_new) joined.axes.push_back({dimension, *way});
      if (known->second == edges) return;
      mismatch =
          fmt::format("{} and {} are not cut at the same places along {}: check each one's direction and block size",
                      letter_of(operation, leader_), letter_of(operation, operand), dimension);
    };
    // A loop down the diagonal cuts a secondary output as the PME does, even while it keeps that output in a workspace.
    const char first = operation.pmes.empty() ? '1' : operation.pmes[0].dimensions[0];
    const bool has_diagonal = first != '1' && !is_chosen(first, operation);
    const auto counts = [&](char dimension) {
      return !has_diagonal || dimension == first || is_chosen(dimension, operation);
    };
    if (counts(rows)) add(rows, down, row_edges_of(step));
    if (counts(cols)) add(cols, across, col_edges_of(step));
    const Dim order = std::min(step.whole.length(), step.whole.width());
    if (has_diagonal && operand == operation.output() && down == forward && across == forward &&
        extent(uncut_.whole, first) == order) {
      add(first, down, {0, step.i, step.i + step.m, order});
    }
    // Dimensions that no PME cuts together belong to two loops, one inside the other.
    const auto cuts_all = [&](const Pme& pme) {
      return std::ranges::all_of(
          joined.axes, [&](const Axis& axis) { return pme.dimensions.find(axis.dimension) != std::string::npos; });
    };
    if (!exposed_.empty() && !operation.pmes.empty() && !diagonal_axis(joined) &&
        joined.axes.size() > iteration.axes.size() && std::ranges::none_of(operation.pmes, cuts_all)) {
      return false;
    }
    if (recording_.mismatch.empty() && operand != leader_) recording_.mismatch = mismatch;
    iteration = std::move(joined);
    exposed_.push_back(operand);
    return true;
  }

  // A function that calls itself on a matrix of one block repeats a step too, but not so often.
  void require_progress(const Exposure& step, const Site& site) {
    constexpr int max_repeats = 8;
    const Rectangle middle{step.i, step.j, step.m, step.n};
    if (std::exchange(last_middle_, middle) != middle) {
      repeats_ = 0;
      first_repeat_ = recording_.iterations.size() + (open_ ? 0 : 1);
    }
    if (++repeats_ <= max_repeats) return;
    recording_.iterations.erase(recording_.iterations.begin() + static_cast<std::ptrdiff_t>(first_repeat_),
                                recording_.iterations.end());
    recording_.iterations.back().site = site;
    recording_.iterations.back().after.reset();
    open_ = true;
    stop({Fault::Kind::no_progress, "the loop makes no progress"});
  }

  void run(const Call& call) {
    if (!call.operation) return;
    // A watched loop has a limit on its time instead.
    constexpr std::size_t max_calls = 1'000'000;
    if (!original_ && ++calls_ > max_calls) {
      stop({Fault::Kind::too_long,
            fmt::format("a trace holds at most {} calls; give a smaller --n or a larger --block", max_calls)});
    }
    Step& step = add_step(call);
    running_ = true;
    std::string rejection;
    try {
      const compare::Stopwatch stopwatch;
      submit(call);
      step.seconds = stopwatch.seconds();
      step.flops = flops_of(call);
    } catch (const Error& error) {
      rejection = error.what();
    }
    running_ = false;
    replace_constants(step.call);
    if (!rejection.empty()) stop({Fault::Kind::misuse, rejection, step.call});
    if (looks_throughout_) guard(step.call);
    look_again();
    tell(hooks_.after_step);
  }

  // Constants become numbers, so that they can be written down.
  static void replace_constants(Call& call) {
    for (Scalar* scalar : {&call.alpha, &call.beta}) {
      try {
        if (scalar->is_view() && scalar->view().type() == Type::constant) *scalar = value_of(scalar->view());
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the call has been rejected for this very scalar
      }
    }
  }

  void guard(const std::optional<Call>& call) {
    std::optional<View> element;
    if (original_) unrecorded([&] { element = forbidden_change(uncut_.whole, *original_); });
    if (element) stop({Fault::Kind::forbidden_write, "a write that the operation does not allow", call, element});
  }

  // The first fault stands, even if the loop catches the exception.
  void note(Fault fault) {
    fault.in_iteration = open_;
    if (!recording_.fault) recording_.fault = std::move(fault);
  }

  [[noreturn]] void stop(const Fault& fault) {
    note(fault);
    throw Error(FLAG_ERROR_STATE, fault.message);
  }

  void reach(const Site& site) {
    last_site_ = site;
    if (!where_ || !site.file) return;
    *fmt::format_to_n(where_->file.data(), where_->file.size() - 1, "{}", site.file).out = '\0';
    where_->line = site.line;
  }

  Recording recording_;
  Partitioning uncut_;
  Hooks hooks_;
  std::optional<Snapshot> original_;  // only while watching
  std::optional<Snapshot> seen_;
  Site last_site_{nullptr, 0, nullptr};
  Sink sink_ = [this](const Call& call, const Partitioning&) { run(call); };
  Progress* where_;
  bool looks_throughout_;

  bool running_ = false;  // one of the loop's calls, whose own calls and loops are not recorded
  bool open_ = false;     // whether the last iteration has yet to end
  std::size_t calls_ = 0;
  std::size_t leader_ = 0;  // the first operand that the open iteration cut
  std::size_t first_step_ = 0;
  std::vector<std::size_t> exposed_;
  std::vector<View> inner_;  // what inner loops have repartitioned and not continued
  int inner_loop_ = 0;
  std::pair<int, Rectangle> last_inner_{};
  Rectangle last_middle_{-1, -1, 0, 0};
  int repeats_ = 0;
  std::size_t first_repeat_ = 0;
};

}  // namespace

const Operation& direct_write() {
  static const Operation update{.name = "update", .parameters = {{'A', Access::update, 'm', 'n'}}};
  return update;
}

bool same_statement(const Call& a, const Call& b) {
  return a.operation == b.operation && (!a.operation || is_same_line(a.site, b.site));
}

std::optional<Axis> diagonal_axis(const Iteration& iteration) {
  for (const Axis& axis : iteration.axes) {
    if (!is_chosen(axis.dimension, *iteration.blocks.whole.operation)) return axis;
  }
  return {};
}

Recording watch(const Variant& variant, const Call& call, std::span<const Edit> edits, Progress* where, Looks looks) {
  if (where) where->iteration = where->line = 0;
  // Looking for direct writes would take too long on a large problem, or in the thousands of runs that seek a fix.
  constexpr Dim largest = 16;
  const bool is_small = largest_size(call) <= largest;
  const Hooks hooks{.finds_direct_writes = looks == Looks::throughout && edits.empty() && is_small};
  return Recorder(call, looks, edits, where, hooks).record([&] { variant.body(call); });
}

Recording time_calls(const Call& call, const Hooks& hooks) {
  return Recorder(call, std::nullopt, {}, nullptr, hooks).record([&] { submit(call); });
}

}  // namespace flag::tools::loops
