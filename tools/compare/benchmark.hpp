// Times plans and peers in turns, on one problem. docs/compare.md describes the method.
#pragma once

#include <functional>
#include <limits>

#include "tools/compare/problem.hpp"
#include "tools/compare/timing.hpp"
#include "tools/peers/peer.hpp"

namespace flag::compare {

inline constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();

struct Entrant {
  std::string name;
  Device device;  // a peer runs in this one's memory
  Plan plan{};
  const peers::Peer* peer = nullptr;
  std::optional<Blocks> blocks{};  // each call runs in a scope with these
  Dim offset = 0;         // its first operand is a view that starts this far down the diagonal of a larger matrix
  bool replayed = false;  // on a GPU, its call is captured once

  std::string label() const;
  // A peer's is "host" or "gpu".
  std::string backend() const;
  // The top level's, or 0 if the plan names none.
  Dim block() const { return plan.names_block() ? plan.block() : 0; }
  // 0 if it names none.
  Dim tile() const { return blocks ? blocks->tile : 0; }
};

struct Row {
  Entrant entrant;
  Dim n = 0;
  double flops = 0;
  Dim info = 0;  // a row with a failed pivot has no measurements
  double residual = not_measured;
  double seconds = not_measured;
  double seconds_with_transfers = not_measured;  // on a GPU
  peers::Setting setting{};                      // a peer's best
  double bytes = not_measured;                   // for an operation that states them
  double streaming = not_measured;               // the GB/s at which the device only read as many, in the same rounds

  Dim block() const { return entrant.peer ? setting.block : entrant.block(); }
  bool passed() const { return residual < residual_limit; }
  double gflops() const { return flops / seconds / 1e9; }
  double bandwidth() const { return bytes / seconds / 1e9; }
  double share_of_streaming() const { return bandwidth() / streaming; }
  double gflops_with_transfers() const { return flops / seconds_with_transfers / 1e9; }
};

struct Schedule {
  int rounds = 0;              // after the warm-up; with 0, as many as fit in `seconds`, within limits
  double seconds = 2;          // for all entrants together
  bool with_transfers = true;  // whether a GPU is timed that way too
  // Called before each turn. The warm-up is round 0, and does not know the number of rounds yet.
  std::function<void(const Entrant& next, int round, int rounds)> before_turn{};
  // Called after each round, once no other thread is running.
  std::function<void()> after_round{};
};

// A peer was loaded, and then refused a call.
class PeerFailure : public Error {
  using Error::Error;
};

// One row for each entrant, in order, but for a peer that has no setting for the problem.
std::vector<Row> run(const Problem& problem, std::span<const Entrant> entrants, const Schedule& schedule);

// Those of the peers that can run the case. The ones on a GPU use `gpu`.
std::vector<Entrant> peer_entrants(const Case& setting, std::span<const peers::Peer> peers, const Device& gpu);

// The fastest row that passed and that `wanted` accepts, or null.
const Row* fastest(std::span<const Row> rows, const std::function<bool(const Entrant&)>& wanted);

// The back end's library, version and kernel family.
std::string description_of(const Device& device);

}  // namespace flag::compare
