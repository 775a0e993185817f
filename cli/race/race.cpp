#include "cli/race/race.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>

#include "cli/race/arena.hpp"

namespace flag::race {
namespace {

// In its turn an entrant repeats its call for at least this long.
constexpr double turn_seconds = 0.005;
constexpr double fewest_rounds = 2;
constexpr double most_rounds = 12;

int running_threads() {
  int count = 0;
  std::error_code ignored;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    std::string status;
    std::getline(std::ifstream(task.path() / "stat"), status);
    count += status.find(") R ") != std::string::npos;
  }
  return count;
}

// After a call, OpenBLAS's and OpenMP's threads spin for a while, on the cores that the next library needs.
void let_other_threads_sleep() {
  constexpr double longest_wait = 0.3;
  const Stopwatch waited;
  while (running_threads() > 1 && waited.seconds() < longest_wait) std::this_thread::yield();
}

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

// An entrant with its calls made ready, so that only they are timed.
class Runner {
 public:
  Runner(const Problem& problem, const Entrant& entrant, Arena& arena)
      : arena_(arena), row_{entrant, problem.n(), problem.flops()} {
    for (const Arena::Operands& operands : arena.operands_for(entrant.device)) {
      calls_.push_back(problem.setting().call(operands));
      calls_.back().plan = entrant.plan;
      peer_calls_.push_back(problem.setting().peer_call(operands));
    }
  }

  const Row& row() const { return row_; }

  // Returns about how long a turn will take.
  double warm_up() {
    const double seconds = time_calls();
    if (row_.info != 0) return 0;
    if (lapack_form_) adopt_companion(calls_.front());
    row_.residual = arena_.residual();
    // Since the best time counts, a cold one does no harm, and a long one is a sample saved.
    row_.seconds = seconds;
    return std::max(seconds, turn_seconds) * (arena_.device().on_host() ? 1 : 2);
  }

  void take_turn(bool with_transfers) {
    if (row_.info != 0) return;
    improve(row_.seconds, &Runner::time_calls);
    if (with_transfers && !arena_.device().on_host())
      improve(row_.seconds_with_transfers, &Runner::time_with_transfers);
  }

 private:
  void improve(double& best, double (Runner::*time)()) {
    const Stopwatch turn;
    do {
      best = std::fmin(best, (this->*time)());
    } while (turn.seconds() < turn_seconds);
  }

  double time_calls() {
    const bool asynchronous = !arena_.device().on_host();
    arena_.restore();
    const Stopwatch watch;
    for (std::size_t set = 0; set < calls_.size(); ++set) row_.info = call(set);
    if (asynchronous) sync();
    return watch.seconds() / static_cast<double>(calls_.size());
  }

  double time_with_transfers() {
    const Stopwatch watch;
    arena_.upload();
    call(0);
    arena_.download();
    sync();
    return watch.seconds();
  }

  Dim call(std::size_t set) {
    const peers::Peer* peer = row_.entrant.peer;
    if (!peer) return submit(calls_[set]);
    const auto [info, error, lapack_form] = peer->run(peer_calls_[set]);
    if (error) throw Error(FLAG_ERROR_BACKEND, peer->name + " failed: " + error);
    lapack_form_ = lapack_form;
    return info;
  }

  Arena& arena_;
  Row row_;
  bool lapack_form_ = false;
  std::vector<Call> calls_;
  std::vector<peers::PeerCall> peer_calls_;
};

Arena& arena_for(const Problem& problem, const Device& device, std::deque<Arena>& arenas) {
  const Device home = device.on_host() ? Device("cpu") : device;
  const auto found = std::ranges::find(arenas, home, &Arena::device);
  return found != arenas.end() ? *found : arenas.emplace_back(problem, home);
}

}  // namespace

std::string Entrant::backend() const {
  if (!peer) return device.backend_name();
  return peer->on_host ? "host" : "gpu";
}

std::vector<Row> run(const Problem& problem, std::span<const Entrant> entrants, const Schedule& schedule) {
  std::deque<Arena> arenas;
  std::vector<Runner> runners;
  for (const Entrant& entrant : entrants) {
    runners.emplace_back(problem, entrant, arena_for(problem, entrant.device, arenas));
  }

  int rounds = schedule.rounds;
  for (int round = 0; round <= rounds; ++round) {
    double round_seconds = 0;
    std::string previous;
    for (Runner& runner : runners) {
      const Entrant& entrant = runner.row().entrant;
      if (schedule.before_turn) schedule.before_turn(entrant, round, rounds);
      // The entrants of one back end share their threads, as do the peers on the host. Residuals use the cpu's.
      if (std::exchange(previous, entrant.backend()) != entrant.backend() || round == 0) let_other_threads_sleep();
      if (round == 0) {
        round_seconds += runner.warm_up();
      } else {
        runner.take_turn(schedule.with_transfers);
      }
    }
    if (rounds == 0)
      rounds = static_cast<int>(std::clamp(schedule.seconds / round_seconds, fewest_rounds, most_rounds));
    if (schedule.after_round) {
      let_other_threads_sleep();
      schedule.after_round();
    }
  }

  std::vector<Row> rows;
  std::ranges::transform(runners, std::back_inserter(rows), &Runner::row);
  return rows;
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

}  // namespace flag::race
