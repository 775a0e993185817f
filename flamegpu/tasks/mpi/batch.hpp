// The tasks that StarPU runs between two collective checks, and the tiles that they use.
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

  // The task must pass fits_a_batch.
  void add(const tasks::Graph& graph, tasks::Index task, double urgency);
  bool empty() const { return jobs_.empty(); }
  // The largest number of bytes that any rank will receive.
  std::size_t max_received() const { return max_received_; }
  std::size_t received_by(int rank) const { return received_[rank]; }
  // Assigns addresses in `memory` to this rank's copies of other ranks' tiles.
  void make_room(int rank, std::byte* memory);

  std::span<const Tile> tiles() const { return tiles_; }
  std::span<const Job> jobs() const { return jobs_; }
  tasks::Index task_of(std::size_t job) const { return tasks_[job]; }
  // Where A lies in this rank's own tile or in its copy.
  core::Place place_of(const View& A) const;

 private:
  using Key = std::tuple<std::uint32_t, Dim, Dim>;
  static Key key_of(const View& A);
  std::uint32_t number(const View& A);

  std::vector<Tile> tiles_;
  std::vector<Job> jobs_;
  std::vector<tasks::Index> tasks_;
  std::map<Key, std::uint32_t> numbers_;
  std::set<std::pair<int, std::uint32_t>> copies_;  // a rank and a tile
  std::vector<std::size_t> received_;
  std::size_t max_received_ = 0;
};

}  // namespace flag::distributed
