// Collective checks keep the ranks in step. Before any message is sent, all ranks confirm that they are making the same
// call and that none has failed. So a rank that diverges, fails or exits is detected at the next check, and leaves no
// other rank waiting.
#pragma once

#include <flamegpu/tasks/mpi/runtime.hpp>

#include <boost/container_hash/hash.hpp>

#include <optional>

namespace flag::distributed {

// The MPI runtime, which is started on the first call. Throws if it cannot start or has been finalized.
Runtime& runtime(const Site& site);

// A hash of the call that a rank is making.
struct Signature {
  std::size_t digest = 0;

  template <class... Facts>
  explicit Signature(std::string_view purpose, const Facts&... facts) {
    add(purpose, facts...);
  }
  template <class... Facts>
  void add(const Facts&... facts) {
    (boost::hash_combine(digest, std::hash<Facts>()(facts)), ...);
  }
};

// Runs `prepare`, and then a collective check. If `prepare` throws on any rank, or if the signatures differ, it throws
// on all. The first form also returns what `prepare` returned on each rank.
std::vector<std::string> collective_exchange(const Signature& signature, const Site& site,
                                             const std::function<std::string()>& prepare);
void collective_check(const Signature& signature, const Site& site, const std::function<void()>& prepare);

// For a process that is about to exit because of this error. It waits for the other ranks to abort too. One rank gets
// the message of the first cause to print, and the others get nothing. Without MPI, it returns the message as it is.
std::optional<std::string> collective_abort(FLAG_Error code, const std::string& message);

}  // namespace flag::distributed
