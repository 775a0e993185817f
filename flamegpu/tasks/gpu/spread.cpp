// Matrices that are spread over several GPUs in block columns.
#include <flamegpu/tasks/executor.hpp>

#include <flamegpu/device/queue.hpp>

namespace flag {
namespace tasks {
namespace {

class BlockColumns final : public TileMap {
 public:
  BlockColumns(Type type, Dim m, Dim n, Dim block, const std::vector<Device>& devices, const Site& site)
      : layout_{block, {}} {
    for (Dim i = 0; i < std::ssize(devices); ++i) {
      const Dim width = local_size(n, block, i, std::ssize(devices));
      layout_.parts.push_back(parts_.emplace_back(type, m, width, devices[i], site).with(0));
      core::find_storage(parts_.back())->is_part = true;
    }
  }

  const Spread& layout() const { return layout_; }

  std::unique_ptr<Executor> executor(const Blocks& options) const override {
    Blocks own = options;
    own.tile = layout_.block;
    return make_gpu_executor(parts_[0].device(), own, true);
  }

  void transfer(bool uploading, const core::Rectangle& area, std::byte* host, Dim ld, const Site& site) override {
    const Dim block = layout_.block, end = area.col + area.n;
    for (Dim col = area.col; col < end; col += block - col % block) {
      const View piece =
          layout_.column(col / block).block(area.row, col % block, area.m, std::min(block - col % block, end - col));
      std::byte* start = host + (col - area.col) * ld * size_of(piece.type());
      uploading ? upload_async(start, ld, piece, site) : download_async(piece, start, ld, site);
    }
    for (const Matrix& part : parts_) core::queue_of(part.device(), site).wait(site);
  }

 private:
  std::vector<Matrix> parts_;
  Spread layout_;
};

}  // namespace

const Spread* layout_of(const View& A) {
  const auto* columns = dynamic_cast<const BlockColumns*>(core::checked_storage(A).tiles);
  return columns ? &columns->layout() : nullptr;
}

std::vector<Device> devices_beside(Device sibling, const std::vector<int>& numbers, const Site& site) {
  std::vector<Device> devices;
  for (const int number : numbers) {
    if (std::ranges::count(numbers, number) > 1)
      core::fail(FLAG_ERROR_ARGUMENT, site, "device {} is named twice", number);
    devices.emplace_back(sibling.backend_name(), number, site);
  }
  return devices;
}

}  // namespace tasks

Matrix spread_matrix(Type type, Dim m, Dim n, Dim block, const std::vector<int>& devices, Site site) {
  return spread_matrix(type, m, n, block, devices, default_device(site.in("spread_matrix")), site);
}

Matrix spread_matrix(Type type, Dim m, Dim n, Dim block, const std::vector<int>& devices, Device sibling, Site site) {
  site = site.in("spread_matrix");
  if (sibling.on_host()) {
    core::fail(FLAG_ERROR_DEVICE, site, "{} has one device; a spread matrix needs a back end of GPUs",
               core::label(sibling));
  }
  if (devices.empty()) core::fail(FLAG_ERROR_ARGUMENT, site, "the list of devices is empty");
  tasks::require_in_range("block size", block, 1, site);
  if (m < 0 || n < 0) core::fail(FLAG_ERROR_ARGUMENT, site, "the size {} x {} is negative", m, n);
  const std::vector<Device> all = tasks::devices_beside(sibling, devices, site);
  Matrix result;
  static_cast<View&>(result) =
      core::create_tiled(type, m, n, all[0], std::make_unique<tasks::BlockColumns>(type, m, n, block, all, site), site);
  return result;
}

std::optional<Spread> spread_of(const View& A, Site site) {
  A.require_alive("A", site.in("spread_of"));
  const Spread* layout = tasks::layout_of(A);
  if (!layout) return std::nullopt;
  core::drain_tasks();
  return *layout;
}

}  // namespace flag
