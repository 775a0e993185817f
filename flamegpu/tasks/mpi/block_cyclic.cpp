#include <flamegpu/tasks/mpi/block_cyclic.hpp>

#include <flamegpu/backends/common/arguments.hpp>

#include <climits>
#include <cmath>
#include <cstring>

namespace flag::distributed {

Matrix reserve(double bytes, std::string_view purpose, const Site& site) {
  constexpr double worth_asking = 0x1p24;
  const int neighbours = runtime(site).facts().neighbours;
  const Device cpu = core::cpu_device();
  std::string shortage;
  if (const double all = bytes * neighbours; all > worth_asking && all > static_cast<double>(cpu.available_memory())) {
    shortage = fmt::format(", and {:.3g} GB is available to the {} on this machine",
                           static_cast<double>(cpu.available_memory()) / 1e9,
                           neighbours == 1 ? "one" : std::to_string(neighbours));
  }
  try {
    if (shortage.empty()) return {Type::float32, static_cast<Dim>(std::ceil(bytes / 4)), 1, cpu, site};
  } catch (const Error& error) {
    if (error.code() != FLAG_ERROR_MEMORY) throw;
  }
  core::fail(FLAG_ERROR_MEMORY, site, "out of host memory: a rank needs {:.3g} GB for {}{}", bytes / 1e9, purpose,
             shortage);
}

BlockCyclic::BlockCyclic(Type type, Dim m, Dim n, const Layout& layout, const Site& site)
    : runtime_(runtime(site)),
      rank_(runtime_.facts().rank),
      element_(static_cast<Dim>(size_of(type))),
      m_(m),
      n_(n),
      layout_(layout),
      grid_cols_(runtime_.facts().ranks / layout.grid_rows) {
  if (const std::string& obstacle = runtime_.facts().obstacle; !obstacle.empty()) {
    core::fail(FLAG_ERROR_BACKEND, site, "cannot run on several ranks: {}", obstacle);
  }
  if (m == 0 || n == 0) return;
  // MPI counts a message's bytes in an int.
  if (static_cast<double>(ld_of(0)) * static_cast<double>(width_of(0) * element_) > INT_MAX) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "tiles of {} are too large to send; each must stay under 2 GB", layout.tile);
  }
  const Dim rows = tasks::local_size(m, layout.tile, rank_ / grid_cols_, layout.grid_rows);
  const Dim whole = rows / layout.tile;
  const Dim ragged = rows % layout.tile > 0 ? ld_of(m / layout.tile) : 0;
  const Dim cols = tasks::local_size(n, layout.tile, rank_ % grid_cols_, grid_cols_);
  const double height = static_cast<double>(whole) * static_cast<double>(ld_of(0)) + static_cast<double>(ragged);
  memory_ = reserve(height * static_cast<double>(cols) * static_cast<double>(element_),
                    fmt::format("its part of a {} x {} {} matrix", m, n, name_of(type)), site);
  // Matrix::data() would run the pending tasks, which all ranks must do together.
  data_ = core::checked_storage(memory_).data;
  if (data_) own_rows_ = whole * ld_of(0) + ragged;
}

void BlockCyclic::clear() const {
  if (data_) std::memset(data_, 0, memory_.length() * sizeof(float));
}

// A tile with one column is padded too, so that all the tiles in a row have the same leading dimension.
Dim BlockCyclic::ld_of(Dim i) const {
  return core::padded_ld(std::min(layout_.tile, m_ - i * layout_.tile), 2, element_, true);
}

Tile BlockCyclic::tile(Dim i, Dim j) const {
  const Dim before = j / grid_cols_ * layout_.tile * own_rows_ + i / layout_.grid_rows * ld_of(0) * width_of(j);
  return {owner(i, j) == rank_ ? data_ + before * element_ : nullptr,
          static_cast<std::size_t>(ld_of(i) * width_of(j) * element_), owner(i, j)};
}

core::Place BlockCyclic::place(const core::Rectangle& part, std::byte* tile_data) const {
  const Dim ld = ld_of(part.row / layout_.tile);
  const Dim before = part.row % layout_.tile + part.col % layout_.tile * ld;
  return {tile_data ? tile_data + before * element_ : nullptr, ld};
}

void BlockCyclic::for_each_part(
    const core::Rectangle& area,
    const std::function<void(const core::Rectangle&, int, const core::Place&)>& visit) const {
  const Dim order = layout_.tile;
  const auto next = [&](Dim at, Dim end) { return std::min(at - at % order + order, end); };
  const Dim end_row = area.row + area.m;
  const Dim end_col = area.col + area.n;
  for (Dim col = area.col; col < end_col && area.m > 0; col = next(col, end_col)) {
    for (Dim row = area.row; row < end_row; row = next(row, end_row)) {
      const core::Rectangle part{row, col, next(row, end_row) - row, next(col, end_col) - col};
      const Tile holder = tile(row / order, col / order);
      visit(part, holder.owner, place(part, holder.data));
    }
  }
}

void BlockCyclic::move(bool uploading, const core::Rectangle& area, std::byte* host, Dim ld, int holder) const {
  const bool holds = holder == every_rank || holder == rank_;
  for_each_part(area, [&](const core::Rectangle& part, int owner, const core::Place& own) {
    const auto strided = [&](std::byte* corner, Dim pitch) {
      return Strided{corner, static_cast<std::size_t>(part.m * element_), static_cast<std::size_t>(pitch * element_),
                     static_cast<std::size_t>(part.n)};
    };
    const Strided in_tile = strided(own.corner, own.ld);
    const Strided in_array =
        strided(holds ? host + (part.row - area.row + (part.col - area.col) * ld) * element_ : nullptr, ld);
    if (holds && owner == rank_) {
      const auto [to, from] = uploading ? std::pair(in_tile, in_array) : std::pair(in_array, in_tile);
      copy_runs({FLAG_DEVICE_TO_DEVICE, to.corner, to.pitch, from.corner, from.pitch, to.run_bytes, to.runs}, 0,
                to.runs);
    }
    if (uploading && holder == every_rank) return;
    runtime_.move(holds ? in_array : in_tile, uploading ? holder : owner, uploading ? owner : holder);
  });
}

void BlockCyclic::transfer(bool uploading, const core::Rectangle& area, std::byte* host, Dim ld, const Site& site) {
  Signature signature("transfer", uploading, area.row, area.col, area.m, area.n);
  describe(signature);
  collective_check(signature, site, [] {});
  move(uploading, area, host, ld, every_rank);
}

const BlockCyclic* block_cyclic_of(const View& A) {
  return dynamic_cast<const BlockCyclic*>(core::checked_storage(A).tiles);
}

}  // namespace flag::distributed
