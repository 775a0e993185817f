// The tile map of a distributed matrix.
#pragma once

#include <flamegpu/device/status.hpp>
#include <flamegpu/distributed/distributed.hpp>
#include <flamegpu/memory/proxy_call.hpp>
#include <flamegpu/tasks/executor.hpp>
#include <flamegpu/tasks/mpi/collective.hpp>

namespace flag::distributed {

// Allocates host memory. Throws unless every rank on this machine could take as much.
Matrix reserve(double bytes, std::string_view purpose, const Site& site);

class BlockCyclic final : public tasks::TileMap, public core::RemoteTiles {
 public:
  // The layout must have its defaults filled in. It allocates this rank's tiles, which lie one after another.
  BlockCyclic(Type type, Dim m, Dim n, const Layout& layout, const Site& site);

  const Layout& layout() const { return layout_; }
  void clear() const;

  // These take a tile's row and column.
  int owner(Dim i, Dim j) const { return static_cast<int>(i % layout_.grid_rows * grid_cols_ + j % grid_cols_); }
  Tile tile(Dim i, Dim j) const;
  // Where a rectangle within one tile lies, given that tile's memory.
  core::Place place(const core::Rectangle& part, std::byte* tile_data) const;

  // Visits the parts of a rectangle tile by tile. It gives each part's owner and, if that is this rank, its address.
  void for_each_part(const core::Rectangle& area,
                     const std::function<void(const core::Rectangle&, int, const core::Place&)>& visit) const;

  // Copies between the tiles and the host array of rank `holder`, which may be every_rank. A collective check must come
  // first.
  void move(bool uploading, const core::Rectangle& area, std::byte* host, Dim ld, int holder) const;

  // Adds the sizes and the layout, which must be equal on all ranks, to the signature.
  void describe(Signature& signature) const { signature.add(element_, m_, n_, layout_.tile, layout_.grid_rows); }

  std::unique_ptr<tasks::Executor> executor(const Blocks& options) const override;
  void transfer(bool uploading, const core::Rectangle& area, std::byte* host, Dim ld, const Site& site) override;
  Matrix create_like(const View& A, const Site& site) const override;
  void fill_randomly(const View& A, const FLAG_Random& random, const Site& site) const override;
  double measure(FLAG_Reduce_function function, const View& A, const Site& site) const override;

 private:
  Dim ld_of(Dim i) const;
  Dim width_of(Dim j) const { return std::min(layout_.tile, n_ - j * layout_.tile); }

  Runtime& runtime_;
  int rank_;
  Dim element_, m_, n_;
  Layout layout_;
  Dim grid_cols_;
  Dim own_rows_ = 0;  // with their padding
  Matrix memory_;
  std::byte* data_ = nullptr;
};

// The tile map of A, or null if A is not distributed. A must be alive.
const BlockCyclic* block_cyclic_of(const View& A);

// Runs one task on this rank's back end.
// `on_host` says where an operand lies in host memory, or gives a null address if the operand is in its own storage. If
// the back end is a GPU, operands in host memory are copied there and back. Returns the task's status slots, which have
// been read.
std::vector<core::StatusSlot> run_locally(const Call& call, const std::function<core::Place(const View&)>& on_host);

}  // namespace flag::distributed
