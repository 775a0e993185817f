#include "tools/compare/rounds.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tools/compare/streaming.hpp"

namespace flag::compare {
namespace {

constexpr double fewest_rounds = 2;
constexpr double most_rounds = 12;

bool is_threaded(const Device& device) { return device.on_host() && threads() > 1; }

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

// One for each device.
std::vector<Stream> streams_for(const Field& field, double bytes) {
  std::vector<Stream> streams;
  for (const auto& settings : field) {
    const Device home = home_of(settings.front()->row().entrant);
    if (!std::isnan(bytes) && std::ranges::count(streams, home, &Stream::device) == 0)
      streams.emplace_back(home, bytes);
  }
  return streams;
}

// An entrant's row is its fastest, unless one has failed.
bool stands_before(const std::unique_ptr<Contestant>& a, const std::unique_ptr<Contestant>& b) {
  return std::pair(a->row().passed(), a->row().seconds) < std::pair(b->row().passed(), b->row().seconds);
}

const Row& best_of(const Field::value_type& settings) {
  return (*std::ranges::min_element(settings, stands_before))->row();
}

// Stops trying a peer's settings that are far behind its best. One cold call says less than a round does.
void drop_slow_settings(Field::value_type& settings, int round) {
  if (settings.size() < 2) return;
  const Row best = best_of(settings);
  const double margin = round == 0 ? 3 : round == 1 ? 1.6 : 1.25;
  if (best.passed()) settings.remove_if([&](const auto& each) { return each->row().seconds > margin * best.seconds; });
}

}  // namespace

double shortest_turn(const Device& device) { return is_threaded(device) ? 0.02 : 0.005; }

double best_in_turn(const Device& device, const std::function<double()>& time_call) {
  constexpr double hides_waking = 0.25;
  const Stopwatch turn;
  double best = time_call();
  // The first call also wakes the threads.
  if (is_threaded(device) && best < hides_waking) best = std::fmin(best, time_call());
  while (turn.seconds() < shortest_turn(device)) best = std::fmin(best, time_call());
  return best;
}

std::vector<Row> run_rounds(Field field, double bytes, const Schedule& schedule) {
  std::vector<Stream> streams = streams_for(field, bytes);

  int rounds = schedule.rounds;
  for (int round = 0; round <= rounds; ++round) {
    double round_seconds = 0;
    std::string previous;
    for (Field::value_type& runners : field) {
      for (const auto& runner : runners) {
        const Entrant& entrant = runner->row().entrant;
        if (schedule.before_turn) schedule.before_turn(entrant, round, rounds);
        // The entrants of one back end share their threads, but a peer's settings do not. Residuals use the cpu's.
        const bool same_threads = std::exchange(previous, entrant.backend()) == entrant.backend() && !entrant.peer;
        if (!same_threads || round == 0) let_other_threads_sleep();
        if (round == 0) {
          round_seconds += runner->warm_up();
        } else {
          runner->take_turn(schedule.with_transfers);
        }
      }
      drop_slow_settings(runners, round);
    }
    if (!streams.empty()) let_other_threads_sleep();
    for (Stream& stream : streams) stream.take_turn();
    if (rounds == 0)
      rounds = static_cast<int>(std::clamp(schedule.seconds / round_seconds, fewest_rounds, most_rounds));
    if (schedule.after_round) {
      let_other_threads_sleep();
      schedule.after_round();
    }
  }

  std::vector<Row> rows;
  rows.reserve(field.size());
  for (const auto& runners : field) rows.push_back(best_of(runners));
  for (Row& row : rows) {
    const auto stream = std::ranges::find(streams, home_of(row.entrant), &Stream::device);
    if (stream != streams.end()) row.streaming = stream->bandwidth();
  }
  return rows;
}

}  // namespace flag::compare
