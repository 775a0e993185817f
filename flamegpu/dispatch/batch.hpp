// A batch runs a loop once, on its first members, and keeps the steps. The back end then runs those for every member.
#pragma once

#include <flamegpu/api/call.hpp>
#include <flamegpu/backends/common/steps/members.hpp>
#include <flamegpu/device/status.hpp>

#include <boost/core/noncopyable.hpp>

#include <vector>

namespace flag::core {

class Batch : boost::noncopyable {
 public:
  Batch(std::span<const View> batches, const View& info, const Site& site);
  ~Batch() { status_.clear(); }

  const std::vector<View>& first_members() const { return members_; }
  StatusSlots& status() { return status_; }

  // Throws if the call reaches elements that would not be each member's own.
  void add(const Call& call, const FLAG_Step& step);
  void run(const Backend& backend);

 private:
  struct Workspace {
    StorageId storage;
    FLAG_Region region;
  };
  // For each of a step's addresses, the index of its workspace, or -1.
  using Places = std::array<std::ptrdiff_t, steps::addresses_in_a_step>;

  void note(const View& A, bool written, const Site& site);

  std::span<const View> batches_;
  View info_;
  Site site_;
  std::uint64_t storages_before_;  // any later one is a workspace, of which each member gets its own
  std::vector<View> members_;
  std::vector<FLAG_Region> regions_;
  std::vector<Workspace> workspaces_;
  std::vector<FLAG_Step> steps_;
  std::vector<Places> places_;
  StatusSlots status_;
};

}  // namespace flag::core
