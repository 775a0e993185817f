#include "tools/compare/benchmark.hpp"

#include <algorithm>

#include "tools/compare/batch.hpp"
#include "tools/compare/rounds.hpp"
#include "tools/compare/workspace.hpp"

namespace flag::compare {
namespace {

// Turns LAPACK's pivots or tau into FLAG's, which the residual reads.
void adopt_companion(const Call& call) {
  const View& companion = call.operands[1];
  if (call.operation->name == "lu") pivots_from_lapack(companion);
  if (call.operation->name != "qr") return;
  const Matrix taus = copy_of(companion, Device("cpu"));
  with_element(taus.type(), [&]<class T>(T zero) {
    if constexpr (!std::is_integral_v<T>) {
      for (T& tau : std::span(static_cast<T*>(taus.data()), taus.width()))
        tau = tau == zero ? T(identity_tau) : T(1) / tau;
    }
  });
  transfer(taus, companion);
}

class Runner : public Contestant {
 public:
  Runner(const Problem& problem, const Entrant& entrant, Arena& arena, peers::Setting setting)
      : Contestant({entrant, problem.n(), problem.flops()}), arena_(arena), timer_(entrant.device, arena.sets()) {
    row_.bytes = problem.bytes();
    row_.setting = setting;
    for (const Arena::Operands& operands : arena.operands_for(entrant.device)) {
      calls_.push_back(problem.setting().call(operands));
      calls_.back().plan = entrant.plan;
      peer_calls_.push_back(problem.setting().peer_call(operands));
      peer_calls_.back().setting = setting;
    }
  }

  double warm_up() override {
    const double seconds = arena_.device().on_host() ? time_batch() : time_first_call();
    if (row_.info != 0) return 0;
    if (lapack_form_) adopt_companion(calls_.front());
    row_.residual = arena_.residual();
    // Since the best time counts, a cold one does no harm, and a long one is a sample saved.
    row_.seconds = seconds;
    return std::max(seconds, shortest_turn(row_.entrant.device)) * (arena_.device().on_host() ? 1 : 2);
  }

  void take_turn(bool with_transfers) override {
    if (row_.info != 0) return;
    improve(row_.seconds, [&] { return time_batch(); });
    if (with_transfers && !arena_.device().on_host())
      improve(row_.seconds_with_transfers, [&] { return time_with_transfers(); });
  }

 private:
  void prepare(std::size_t calls) {
    while (row_.entrant.replayed && replays_.size() < calls)
      replays_.emplace_back(row_.entrant.device, [this, set = replays_.size()] { issue(set, true); });
    arena_.restore(calls);
    own_seconds_ = 0;
  }

  // The calls of a GPU's batch do not wait for `info`, so this one finds it.
  double time_first_call() {
    prepare(1);
    return seconds_to_finish([&] { row_.info = call(0); });
  }

  double time_batch() {
    const bool on_host = arena_.device().on_host();
    const double seconds = timer_.seconds_each([&](std::size_t set) { row_.info = call(set, on_host); },
                                               [&](std::size_t calls) { prepare(calls); });
    return own_seconds_ > 0 ? own_seconds_ / static_cast<double>(calls_.size()) : seconds;
  }

  double time_with_transfers() {
    arena_.prepare_transfers();
    return seconds_to_finish([&] {
      arena_.upload();
      call(0);
      arena_.download();
    });
  }

  Dim call(std::size_t set, bool waits = true) { return row_.entrant.replayed ? replays_[set]() : issue(set, waits); }

  Dim issue(std::size_t set, bool waits) {
    const peers::Peer* peer = row_.entrant.peer;
    if (const std::optional<Blocks>& blocks = row_.entrant.blocks) {
      Scope scope(*blocks);
      submit(calls_[set]);
      return scope.end();
    }
    if (!peer) return submit(calls_[set]);
    peer_calls_[set].waits = waits;
    const auto [info, error, lapack_form, seconds] = peer->run(peer_calls_[set]);
    if (error) throw PeerFailure(FLAG_ERROR_BACKEND, peer->name + " failed: " + error);
    lapack_form_ = lapack_form;
    own_seconds_ += seconds;
    return info;
  }

  Arena& arena_;
  BatchTimer timer_;
  double own_seconds_ = 0;  // of a peer that times itself
  bool lapack_form_ = false;
  std::vector<Call> calls_;
  std::vector<peers::PeerCall> peer_calls_;
  std::vector<Replay> replays_;
};

Arena& arena_for(const Problem& problem, const Entrant& entrant, std::deque<Arena>& arenas) {
  const auto found = std::ranges::find_if(arenas, [&](const Arena& arena) {
    return arena.device() == home_of(entrant) && arena.offset() == entrant.offset;
  });
  if (found != arenas.end()) return *found;
  return arenas.emplace_back(problem, home_of(entrant), entrant.offset, sets_for_batches(problem, home_of(entrant)));
}

std::vector<peers::Setting> settings_of(const Entrant& entrant, const Problem& problem) {
  if (!entrant.peer || !entrant.peer->settings) return {{}};
  return entrant.peer->settings(problem.setting().peer_call(problem.inputs()));
}

}  // namespace

std::string Entrant::label() const {
  if (peer) return name;
  return plan.text() + (tile() > 0 ? " with tiles of " + std::to_string(tile()) : "");
}

std::string Entrant::backend() const {
  if (!peer) return device.backend_name();
  return peer->on_host ? "host" : "gpu";
}

std::vector<Row> run(const Problem& problem, std::span<const Entrant> entrants, const Schedule& schedule) {
  std::deque<Arena> arenas;
  Field field;
  for (const Entrant& entrant : entrants) {
    Field::value_type runners;
    for (const peers::Setting setting : settings_of(entrant, problem)) {
      runners.push_back(std::make_unique<Runner>(problem, entrant, arena_for(problem, entrant, arenas), setting));
    }
    if (!runners.empty()) field.push_back(std::move(runners));
  }
  return run_rounds(std::move(field), problem.bytes(), schedule);
}

std::vector<Entrant> peer_entrants(const Case& setting, std::span<const peers::Peer> peers, const Device& gpu) {
  std::vector<Entrant> entrants;
  for (const peers::Peer& peer : peers) {
    if (!peer.missing.empty() || !peers::serves(peer, setting.peer_call({}))) continue;
    entrants.push_back({peer.name, peer.on_host ? Device("cpu") : gpu, {}, &peer});
  }
  return entrants;
}

std::string description_of(const Device& device) {
  const std::vector<BackendStatus> all = backends();
  const auto found = std::ranges::find(all, device.backend_name(), &BackendStatus::name);
  return found != all.end() ? found->description : "";
}

const Row* fastest(std::span<const Row> rows, const std::function<bool(const Entrant&)>& wanted) {
  const Row* best = nullptr;
  for (const Row& row : rows) {
    if (row.passed() && wanted(row.entrant) && (!best || row.seconds < best->seconds)) best = &row;
  }
  return best;
}

}  // namespace flag::compare
