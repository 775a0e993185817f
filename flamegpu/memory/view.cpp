// The parts of View and Matrix that look at the storage.
#include <flamegpu/api/matrix.hpp>

#include <flamegpu/core/context.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/storage.hpp>

#include <fmt/format.h>

namespace flag {

const char* name_of(Type type) { return core::traits_of(type).name; }

void View::require_alive(std::string_view name, Site site) const { core::storage_of(*this, name, site); }

Type View::type(Site site) const { return core::storage_of(*this, "the object", site.in("type")).type; }

Device View::device(Site site) const {
  const core::Storage& storage = core::storage_of(*this, "the object", site.in("device"));
  return storage.device.backend() ? storage.device : core::cpu_device();
}

void* View::data(Site site) const {
  const core::Storage& storage = core::storage_of(*this, "the object", site.in("data"));
  if (storage.tiles) {
    core::fail(FLAG_ERROR_OBJECT, site.in("data"), "the object ({}) is spread in tiles, and has no one buffer",
               core::shape_of(*this));
  }
  if (!storage.data) return nullptr;
  core::expose_device(site.in("data"));
  return core::corner_of(empty() ? *this : unchecked_block(0, 0, 1, 1), storage);
}

Dim View::row_stride(Site site) const {
  const Dim ld = core::ld_of(*this, core::storage_of(*this, "the object", site.in("row_stride")));
  const Dim stride = is(transposed) ? ld : 1;
  return is(rows_reversed) ? -stride : stride;
}

Dim View::col_stride(Site site) const { return transpose(*this).row_stride(site.in("col_stride")); }

View diagonal_of(const View& A, Site site) {
  site = site.in("diagonal_of");
  A.require_alive("A", site);
  const Dim k = std::min(A.length(), A.width());
  const View square = general(A).unchecked_block(0, 0, k, k);
  if (A.is(View::unit) && k > 0) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "A ({}) has a unit diagonal, which is not stored", core::shape_of(A));
  }
  if (k <= 1) return k == 1 ? square : general(A).unchecked_block(0, 0, 0, 1);
  if (A.is(View::rows_reversed) != A.is(View::cols_reversed)) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "A ({}) is reversed in only one dimension", core::shape_of(A));
  }
  const core::Rectangle area = core::rectangle_of(square);
  const std::uint32_t kept = square.object().flags & (View::conjugated | View::cols_reversed);
  return transpose(FLAG_Obj{A.object().slot, A.object().generation, kept | View::along_diagonal, 0, area.row - area.col,
                            area.col, 1, k});
}

void View::reject_block(Dim i, Dim j, Dim m, Dim n, const Site& site) const {
  core::fail(FLAG_ERROR_SIZE, site.in("block"), "a {} x {} block at ({}, {}) does not lie in a {} x {} view", m, n, i,
             j, length(), width());
}

Matrix::Matrix(Type type, Dim m, Dim n, Site site) : Matrix(type, m, n, default_device(site), site) {}

Matrix::Matrix(Type type, Dim m, Dim n, Device device, Site site)
    : View(core::create_owned(type, m, n, device, site.in("Matrix"))) {}

Matrix Matrix::attach(Type type, Dim m, Dim n, void* buffer, Dim row_stride, Dim col_stride, Device device, Site site) {
  site = site.in("Matrix::attach");
  FLAG_Obj owner = core::create_without_buffer(type, m, n, device, site);
  Matrix result;
  static_cast<View&>(result) = owner;
  core::attach_buffer(owner, buffer, row_stride, col_stride, device, site);
  static_cast<View&>(result) = owner;
  return result;
}

Matrix::Matrix(Matrix&& other) noexcept : View(other.release()) {}

Matrix& Matrix::operator=(Matrix&& other) noexcept {
  Matrix taken(std::move(other));
  std::swap<View>(*this, taken);
  return *this;
}

Matrix::~Matrix() {
  if (!core::find_storage(*this)) return;
  try {
    core::free_storage(*this, {});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that gives no queue cannot take memory back
  }
}

FLAG_Obj Matrix::release() noexcept { return std::exchange(static_cast<View&>(*this), View()); }

}  // namespace flag
