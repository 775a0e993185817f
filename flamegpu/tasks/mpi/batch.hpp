// Tasks that StarPU runs between two meetings, and the tiles that they use.
#pragma once

#include <flamegpu/tasks/mpi/block_cyclic.hpp>

#include <map>
#include <set>

namespace flag::distributed {

// Whether the task writes within one distributed tile and nothing else, and reads within one tile of each operand.
bool fits_a_batch(const Call& call);

class Batch {
 public:
  explicit Batch(int ranks) : received_(ranks) {}

  // For a task that fits.
  void add(const blocks::Graph& graph, blocks::Index task, double urgency);
  bool empty() const { return jobs_.empty(); }
  // The most that any rank will receive.
  std::size_t most_received() const { return most_received_; }
  std::size_t received_by(int rank) const { return received_[rank]; }
  // Gives this rank's copies their places.
  void make_room(int rank, std::byte* memory);

  std::span<const Tile> tiles() const { return tiles_; }
  std::span<const Job> jobs() const { return jobs_; }
  blocks::Index task_of(std::size_t job) const { return tasks_[job]; }
  // In this rank's tile or copy.
  core::Place place_of(const View& A) const;

 private:
  using Key = std::tuple<std::uint32_t, Dim, Dim>;
  static Key key_of(const View& A);
  std::uint32_t number(const View& A);

  std::vector<Tile> tiles_;
  std::vector<Job> jobs_;
  std::vector<blocks::Index> tasks_;
  std::map<Key, std::uint32_t> numbers_;
  std::set<std::pair<int, std::uint32_t>> copies_;  // a rank and a tile
  std::vector<std::size_t> received_;
  std::size_t most_received_ = 0;
};

}  // namespace flag::distributed
