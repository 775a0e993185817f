#include <flamegpu/tasks/mpi/batch.hpp>

namespace flag::distributed {
namespace {

std::size_t in_whole_lines(std::size_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace

bool fits_a_batch(const Call& call) {
  int written = 0, distributed = 0;
  bool fits = true;
  tasks::for_each_access(call, [&](const View& A, Access access) {
    written += access == Access::read ? 0 : 1;
    const BlockCyclic* tiles = block_cyclic_of(A);
    distributed += tiles ? 1 : 0;
    fits = fits && (tiles ? tasks::tiles_of(A, tiles->layout().tile).count() == 1 : access == Access::read);
  });
  return fits && written == 1 && distributed <= max_operands;
}

Batch::Key Batch::key_of(const View& A) {
  const tasks::TileRange range = tasks::tiles_of(A, block_cyclic_of(A)->layout().tile);
  return {A.object().slot, range.first_row, range.first_col};
}

std::uint32_t Batch::number(const View& A) {
  const Key key = key_of(A);
  const auto [found, is_new] = numbers_.try_emplace(key, tiles_.size());
  if (is_new) tiles_.push_back(block_cyclic_of(A)->tile(std::get<1>(key), std::get<2>(key)));
  return found->second;
}

void Batch::add(const tasks::Graph& graph, tasks::Index task, double urgency) {
  const Call& call = graph.tasks[task].call;
  Job job{.count = 1, .urgency = urgency};
  tasks::for_each_access(call, [&](const View& A, Access access) {
    if (access != Access::read) job.tiles[0] = number(A);
  });
  const int rank = tiles_[job.tiles[0]].owner;
  tasks::for_each_access(call, [&](const View& A, Access) {
    if (!block_cyclic_of(A)) return;
    const std::uint32_t tile = number(A);
    if (std::count(job.tiles.begin(), job.tiles.begin() + job.count, tile) == 0) job.tiles.at(job.count++) = tile;
    if (tiles_[tile].owner != rank && copies_.emplace(rank, tile).second) {
      received_[rank] += in_whole_lines(tiles_[tile].bytes);
    }
  });
  max_received_ = std::max(max_received_, received_[rank]);
  jobs_.push_back(job);
  tasks_.push_back(task);
}

void Batch::make_room(int rank, std::byte* memory) {
  for (const auto& [reader, tile] : copies_) {
    if (reader == rank) tiles_[tile].data = std::exchange(memory, memory + in_whole_lines(tiles_[tile].bytes));
  }
}

core::Place Batch::place_of(const View& A) const {
  return block_cyclic_of(A)->place(core::rectangle_of(A), tiles_[numbers_.at(key_of(A))].data);
}

}  // namespace flag::distributed
