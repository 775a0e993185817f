// Candidates: the plans and the peers that are timed against each other.
#pragma once

#include <flamegpu/api/tuning.hpp>

#include "tools/compare/problem.hpp"
#include "tools/peers/peer.hpp"

namespace flag::compare {

// One way to run a problem.
struct Candidate {
  std::string name{};
  Device device{nullptr, 0};  // a peer runs in this device's memory
  Plan plan{};
  std::optional<peers::Peer> peer{};
  std::optional<Blocks> blocks{};          // each call runs in a scope with these
  Dim offset = 0;                          // the first operand starts this far down the diagonal of a larger matrix
  bool replayed = false;                   // on a GPU, the call is captured once
  std::optional<tuning::Choice> choice{};  // the call runs as it would under this entry of the tuning file

  // A peer's name, or the plan with its tile size.
  std::string label() const;
  // A peer's is "host" or "gpu".
  std::string backend() const;
  // The block size of the top level, or 0 if the plan names none.
  Dim block() const { return plan.names_block() ? plan.block() : 0; }
  // 0 if it names none.
  Dim tile() const { return blocks ? blocks->tile : 0; }
  // The device whose memory it runs in. The host's back ends share theirs.
  Device memory() const { return device.on_host() ? Device("cpu") : device; }

  bool is_peer() const { return peer.has_value(); }
  bool is_ours() const { return !peer; }
  bool is_unfair() const { return peer && !peer->warning.empty(); }
  bool is_unblocked() const { return plan.variant().starts_with("unb_"); }
};

// Whether the operation has a blocked variant that was not derived.
bool has_written_loops(const Operation& operation);
// The default, each blocked variant at each block size, the recursive form, and the unblocked variants. Derived loops
// are among them only if there are no written ones, which they would mostly repeat.
std::vector<Candidate> every_variant(const Operation& operation, std::span<const Dim> blocks, const Device& device);

// The plan as it stands or, if it takes a block size and names none, at each of `blocks`. Throws if it is not valid.
std::vector<Candidate> with_blocks(const Operation& operation, const Plan& plan, std::span<const Dim> blocks,
                                   const Device& device);

// The default plan and, off the host, the leaf with every combination of the settings that list their choices.
std::vector<Candidate> every_setting(const Operation& operation, const Device& device);

// The peers that suit the case and the devices, including those that are missing. Those on the host come first.
std::vector<peers::Peer> peers_for(const Case& setting, std::span<const Device> devices, int threads);

// Appends those of the peers that can run the case. The ones on a GPU use the first of NVIDIA's cards in the list.
std::vector<Candidate> with_peers(std::vector<Candidate> ours, const Case& setting, std::span<const peers::Peer> peers);

}  // namespace flag::compare
