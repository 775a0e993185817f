// The stages of a call, in the order in which submit() runs them. Each is defined in the file of its name.
#pragma once

#include <flamegpu/api/tuning.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/memory/proxy_call.hpp>

#include <boost/core/noncopyable.hpp>

namespace flag::core {

// ---- validate: the operands against the operation's parameters, and the plan against its variants ----

struct Validated {
  const Call* call;  // null if the observer has dropped it
  bool is_spread;    // an operand lies in tiles on several devices or ranks
};

// A call whose scalars had to be replaced, with the copies that they now show.
struct Rewritten {
  Call call;
  Matrix alpha{}, beta{};
};

// Throws unless the operation can run the call, and tells the observer. The result may point into `rewritten`.
Validated validate(const Call& given, std::unique_ptr<Rewritten>& rewritten);
// The checks of the operands alone. Returns is_spread.
bool check_call(const Call& call);

// ---- plan: the caller's, else the enclosing plan's, else the tuned one, else the default ----

// How one call runs.
class Strategy : boost::noncopyable {
 public:
  // Unless `forced` is null, it takes the place of the tuning file's choice.
  Strategy(const Validated& valid, const tuning::Runner* forced);

  // The call itself, unless tuning has sent it to another back end.
  const Call& call() const { return *call_; }
  const Plan& plan() const { return *plan_; }
  // The tiled scope that the call needs or is faster in, if the program has opened none.
  const std::optional<Blocks>& blocks() const { return blocks_; }

 private:
  void follow(const tuning::Runner& runner);

  const Call* call_;
  const Plan* plan_;
  std::optional<Blocks> blocks_;
  std::optional<Plan> inner_;
  std::unique_ptr<ProxyCall> proxy_;
};

// ---- expand: a variant or a PME makes smaller calls, which are submitted in turn ----

// Runs the plan's variant. A plan that names none, such as a leaf that has declined, has the call cut in half.
void expand_by_plan(const Call& call, const Plan& plan);
// Runs a PME with its dimensions cut after these sizes.
void expand_at(const Call& call, const Pme& pme, std::span<const Dim> sizes);
// The PME that a recursive plan applies next, or null if the call is small enough for the plan's next level.
const Pme* recursive_step(const Call& call, const Plan& plan);

// ---- enqueue: in a tiled scope, a call is split at a tile boundary or becomes a task ----

void enqueue(const Call& call, const Plan& plan);

// ---- execute: the leaf runs on the queue. This is the only stage that executors call ----

// If the plan names a variant or the leaf declines, the call is expanded, and the smaller calls run on the same queue.
void execute(const Call& call, const Plan& plan, Queue& queue);

// All the stages in turn.
Dim submit(const Call& given, const tuning::Runner* forced);

}  // namespace flag::core
