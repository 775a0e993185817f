// What dispatch, scopes and storages need of a tiled scope. tasks/ provides it.
#pragma once

#include <flamegpu/api/blocks.hpp>
#include <flamegpu/api/operation.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/memory/storage.hpp>

#include <boost/core/noncopyable.hpp>

#include <memory>

namespace flag::core {

// Calls visit(view, access) for each operand and scalar that has elements. A diagonal counts as the square around it.
inline void for_each_access(const Call& call, const auto& visit) {
  const auto one = [&](const View& A, Access access) {
    if (!A.is(View::along_diagonal)) return void(visit(A, access));
    visit(around_diagonal(A), access == Access::read ? access : Access::update);
  };
  const auto& parameters = call.operation->parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!call.operands[i].empty()) one(call.operands[i], parameters[i].access);
  }
  if (call.alpha.is_view()) one(call.alpha.view(), Access::read);
  if (call.beta.is_view()) one(call.beta.view(), Access::read);
}

// Those of a checked call's first operand that is spread in tiles, or null.
inline const Tiles* tiles_of(const Call& call) {
  const Tiles* found = nullptr;
  for_each_access(call, [&](const View& A, Access) { found = found ? found : checked_storage(A).tiles; });
  return found;
}

// The most that one PME can cut.
inline constexpr std::size_t max_dimensions = std::size_t{2} * max_operands;

struct Split {
  const Pme* pme = nullptr;  // null if the call is one task
  std::array<Dim, max_dimensions> sizes{};
  bool of_update = false;
};

// The calls that a thread's tiled scope has made and that have not run yet.
class Tasks : boost::noncopyable {
 public:
  virtual ~Tasks() = default;

  // The number of scopes that were open around this one.
  virtual int depth() const = 0;

  // Gets ready for a call and its parts. False if two of its operands are different storages over the same memory, so
  // that their tiles say nothing about what overlaps.
  virtual bool admit(const Call& call) = 0;
  virtual Dim tile() const = 0;
  // For an admitted and reduced call. With `look_ahead`, the first tiles across the output get tasks of their own,
  // since a loop's next step needs those first.
  virtual Split split(const Call& call, bool look_ahead) const = 0;
  // Whether a call is too large to be one task, even though no PME splits it.
  virtual bool spans_tiles(const Call& call) const = 0;
  // Adds an admitted call as one task, which runs under `plan` and reports errors at `site`.
  virtual void add(const Call& call, const Plan& plan, const Site& site) = 0;
  // Adds a call on vectors to the panel that the latest calls have made, or starts a panel with it. Returns false if
  // the call is of another kind, or if it is `splittable` and better split.
  virtual bool add_to_panel(const Call& call, const Plan& plan, const Site& site, bool splittable) = 0;

  // Runs all that is pending. Once a task has failed the rest are dropped, and drain() throws its error each time.
  virtual void flush() noexcept = 0;
  virtual void drain() = 0;

  // For a storage that is being freed: true if that is left to this, which does it once the tasks have run.
  virtual bool retire(const FLAG_Obj& owner) = 0;
};

std::unique_ptr<Tasks> make_tasks(const Blocks& options, int depth, const Site& site);

}  // namespace flag::core
