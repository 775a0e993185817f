// How the ranks stay in step. No message is sent but after a meeting at which all had come for the same thing and none
// had failed. So a rank that strays, fails or exits is found out at the next one, and leaves nobody waiting.
#pragma once

#include <flamegpu/tasks/mpi/runtime.hpp>

#include <boost/container_hash/hash.hpp>

#include <optional>

namespace flag::distributed {

// Starts it if need be.
Runtime& runtime(const Site& site);

// A digest of what a rank has come for.
struct Subject {
  std::size_t digest = 0;

  template <class... Facts>
  explicit Subject(std::string_view purpose, const Facts&... facts) {
    add(purpose, facts...);
  }
  template <class... Facts>
  void add(const Facts&... facts) {
    (boost::hash_combine(digest, std::hash<Facts>()(facts)), ...);
  }
};

// Gives what `prepare` returned on each rank. If that throws on any, or the subjects differ, it throws on all.
std::vector<std::string> share(const Subject& subject, const Site& site, const std::function<std::string()>& prepare);
void meet(const Subject& subject, const Site& site, const std::function<void()>& prepare);

// For a process that is about to exit over this error: waits for the other ranks to give up too, and gives the first
// cause's message on one of them. Without ranks, it gives the message back.
std::optional<std::string> last_words(FLAG_Error code, const std::string& message);

}  // namespace flag::distributed
