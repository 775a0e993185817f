// Moving data between the host and devices.
#include <flamegpu/api/matrix.hpp>

#include <flamegpu/api/routines.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/low_bit.hpp>
#include <flamegpu/memory/storage.hpp>
#include <flamegpu/memory/tiles.hpp>

#include <fmt/format.h>

#include <ostream>

namespace flag {
namespace {

bool is_laid_out_plainly(const View& A) {
  return !A.is(View::transposed | View::conjugated | View::reversed | View::along_diagonal);
}

// Visits tiles of bounded size, so that a detour through a buffer never costs a copy of the matrix.
void for_each_tile(const View& A, const auto& visit) {
  constexpr Dim max_elements = Dim{1} << 20U;
  const Dim rows = std::min(A.length(), std::max<Dim>(1024, max_elements / A.width()));
  const Dim cols = max_elements / rows;
  for (Dim j = 0; j < A.width(); j += cols) {
    for (Dim i = 0; i < A.length(); i += rows) {
      visit(i, j, std::min(rows, A.length() - i), std::min(cols, A.width() - j));
    }
  }
}

// Returns the queue that has the work, if there is any.
core::Queue* start_transfer(FLAG_Copy_kind kind, const View& A, const void* address, Dim ld, const Site& site) {
  const bool uploading = kind == FLAG_HOST_TO_DEVICE;
  auto* host = static_cast<std::byte*>(const_cast<void*>(address));
  const core::Storage& storage = core::elements_of(A, "A", uploading, site);
  if (A.empty()) return nullptr;
  core::require_host_array(A, host, ld, site);
  const core::IgnoreStop always;

  if (core::whole(A).is(View::structure)) {
    const Matrix array = Matrix::attach(storage.type, A.length(), A.width(), host, 1, ld, core::cpu_device(), site);
    uploading ? transfer(array, A, site) : transfer(A, array, site);
    return &core::queue_of(storage.device, site);
  }

  core::drain_tasks(site);
  const core::FlushOnError guard;
  core::Queue& queue = core::queue_of(storage.device, site);
  const std::size_t bytes = storage.element_bytes;
  if (is_laid_out_plainly(A) && storage.tiles) {
    storage.tiles->transfer(uploading, core::rectangle_of(A), host, ld, site);
  } else if (is_laid_out_plainly(A)) {
    const std::pair<std::byte*, std::size_t> outer(host, ld * bytes),
        own(core::corner_of(A, storage), storage.ld * bytes);
    const auto [to, to_pitch] = uploading ? own : outer;
    const auto [from, from_pitch] = uploading ? outer : own;
    queue.copy({kind, to, to_pitch, from, from_pitch, A.length() * bytes, std::size_t(A.width())}, site);
  } else {
    for_each_tile(A, [&](Dim i, Dim j, Dim m, Dim n) {
      const Matrix plain(storage.type, m, n, storage.device, site);
      const View tile = general(A).block(i, j, m, n);
      if (!uploading) copy(tile, plain, site);
      start_transfer(kind, plain, host + (i + j * ld) * bytes, ld, site);
      if (uploading) copy(plain, tile, site);
    });
  }
  return &queue;
}

Matrix filled_from(const View& A, Matrix result, const Site& site) {
  const core::IgnoreStop always;
  transfer(general(A), result, site);
  if (core::whole(A).is(View::structure)) triangularize(result.with(A.object().flags & View::structure), site);
  return result;
}

}  // namespace

void upload_async(const void* host, Dim ld, const View& A, Site site) {
  start_transfer(FLAG_HOST_TO_DEVICE, A, host, ld, site.in("upload_async"));
}

void download_async(const View& A, void* host, Dim ld, Site site) {
  start_transfer(FLAG_DEVICE_TO_HOST, A, host, ld, site.in("download_async"));
}

void upload(const void* host, Dim ld, const View& A, Site site) {
  site = site.in("upload");
  if (core::Queue* queue = start_transfer(FLAG_HOST_TO_DEVICE, A, host, ld, site)) queue->wait(site);
}

void download(const View& A, void* host, Dim ld, Site site) {
  site = site.in("download");
  if (core::Queue* queue = start_transfer(FLAG_DEVICE_TO_HOST, A, host, ld, site)) queue->wait(site);
}

void transfer(const View& from, const View& to, Site site) {
  site = site.in("transfer");
  const core::Storage& source = core::elements_of(from, "the source", false, site);
  const core::Storage& target = core::elements_of(to, "the target", true, site);
  if (source.type != target.type || from.length() != to.length() || from.width() != to.width()) {
    core::fail(source.type == target.type ? FLAG_ERROR_SIZE : FLAG_ERROR_TYPE, site,
               "the source ({}, {}) and the target ({}, {}) do not conform", core::shape_of(from), name_of(source.type),
               core::shape_of(to), name_of(target.type));
  }
  if (from.empty()) return;
  const core::IgnoreStop always;
  if (source.device != target.device) core::drain_tasks(site);
  if (source.device == target.device && !core::remote_tiles_of(from) == !core::remote_tiles_of(to)) {
    copy(core::whole(from), core::whole(to), site);
  } else if (core::whole(from).is(View::structure) || core::whole(to).is(View::structure)) {
    copy(copy_of(general(from), target.device, site).with(from.object().flags & View::structure), to, site);
  } else if (source.device.on_host() && source.data && is_laid_out_plainly(from)) {
    upload(core::corner_of(from, source), source.ld, to, site);
  } else if (target.device.on_host() && target.data && is_laid_out_plainly(to)) {
    download(from, core::corner_of(to, target), target.ld, site);
  } else {
    for_each_tile(from, [&](Dim i, Dim j, Dim m, Dim n) {
      const Matrix between(source.type, m, n, core::cpu_device(), site);
      transfer(from.block(i, j, m, n), between, site);
      transfer(between, to.block(i, j, m, n), site);
    });
  }
}

Matrix copy_of(const View& A, Site site) {
  site = site.in("copy_of");
  const core::RemoteTiles* remote = core::remote_tiles_of(A);
  return remote ? filled_from(A, remote->create_like(A, site), site) : copy_of(A, A.device(site), site);
}

Matrix copy_of(const View& A, Device device, Site site) {
  site = site.in("copy_of");
  if (core::storage_of(A, "A", site).weights) return core::copy_quantized(A, device, site);
  const Type type = core::elements_of(A, "A", false, site).type;
  return filled_from(A, Matrix(type, A.length(), A.width(), device, site), site);
}

PinnedBuffer::PinnedBuffer(std::size_t bytes, Device device, Site site) : device_(device) {
  site = site.in("PinnedBuffer");
  if (bytes == 0) return;
  const core::Backend& backend = *device.backend();
  // Without a queue, a GPU's runtime would not know which device to pin the memory through.
  FLAG_Queue* queue = core::queue_of(device, site).handle();
  backend.require(device.on_host() ? backend.runtime.allocate(queue, bytes, &data_)
                                   : backend.runtime.allocate_pinned(bytes, &data_),
                  "allocating pinned host memory", site);
}

PinnedBuffer::~PinnedBuffer() {
  if (!data_) return;
  const FLAG_Runtime& runtime = device_.backend()->runtime;
  if (device_.on_host()) {
    runtime.release(core::queue_of(device_, {}).handle(), data_);
  } else {
    runtime.release_pinned(data_);
  }
}

std::complex<double> value_of(const View& alpha, Site site) {
  site = site.in("value_of");
  const core::Storage& storage = core::storage_of(alpha, "alpha", site);
  if (alpha.length() != 1 || alpha.width() != 1) {
    core::fail(FLAG_ERROR_SIZE, site, "alpha is {}, not 1 x 1", core::shape_of(alpha));
  }
  if (alpha.is(View::unit)) return 1;
  if (is_narrow(storage.type) || storage.weights) return core::read_reals(alpha, "alpha", site).front();
  const std::complex<double> value = with_element(storage.type, [&](auto element) -> std::complex<double> {
    if (storage.type == Type::constant) return storage.value;
    if (storage.data && storage.device.on_host()) {
      core::drain_tasks(site);
      element = *reinterpret_cast<const decltype(element)*>(core::corner_of(alpha, storage));
    } else {
      const View plain = core::around_diagonal(alpha.is(View::transposed) ? transpose(alpha) : alpha);
      download(plain.with(0, View::conjugated | View::reversed), &element, 1, site);
    }
    return element;
  });
  return alpha.is(View::conjugated) && value.imag() != 0 ? std::conj(value) : value;
}

std::ostream& operator<<(std::ostream& out, const View& A) {
  A.require_alive("the view", {nullptr, 0, "operator<<"});
  const Type type = A.type();
  const Matrix host = type == Type::constant ? Matrix() : copy_of(A, core::cpu_device(), {nullptr, 0, "operator<<"});
  const View shown = type == Type::constant ? A : host;
  for (Dim i = 0; i < A.length(); ++i) {
    for (Dim j = 0; j < A.width(); ++j) {
      const std::complex<double> value = value_of(shown.block(i, j, 1, 1));
      const auto digits = [&](double part) {
        return is_single(type) ? fmt::format("{}", static_cast<float>(part)) : fmt::format("{}", part);
      };
      out << (j > 0 ? " " : "") << digits(value.real());
      if (is_complex(type) || value.imag() != 0) {
        out << (std::signbit(value.imag()) ? '-' : '+') << digits(std::abs(value.imag())) << 'i';
      }
    }
    out << '\n';
  }
  return out;
}

}  // namespace flag
