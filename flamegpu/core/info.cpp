// One factorization's result, ahead of its scope's end.
#include <flamegpu/api/scope.hpp>

#include <flamegpu/api/view.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/core/queue.hpp>

namespace flag {

Dim take_info(const View& A, Site site) {
  site = site.in("take_info");
  A.require_alive("A", site);
  core::drain_tasks();
  Dim origin = std::numeric_limits<Dim>::max(), failure = core::Queue::no_failure;
  for (const core::Watch& watch : core::take_watches(site)) {
    if (watch.slot == A.object().slot && watch.generation == A.object().generation) {
      origin = std::min(origin, watch.origin);
      failure = std::min(failure, watch.failure);
    } else {
      core::adopt_watch(watch);
    }
  }
  return failure == core::Queue::no_failure ? 0 : failure - origin + 1;
}

}  // namespace flag
