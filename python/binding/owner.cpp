#include "python/binding/owner.hpp"

#include "python/binding/entry.hpp"

namespace flag::python {
namespace {

// By the slots of their storages.
std::vector<std::weak_ptr<Owner>>& owner_table() {
  static auto& table = *new std::vector<std::weak_ptr<Owner>>;
  return table;
}

}  // namespace

Owner::Owner(Matrix owned, std::shared_ptr<void> borrowed) : memory(std::move(borrowed)), matrix(std::move(owned)) {
  if (const Device device = matrix.device(); !device.on_host()) gpu = device;
}

Owner::~Owner() {
  // Freeing may run pending tasks, whose leaves may need the GIL.
  if (!gpu && !this_thread().is_nested()) return;
  const bool waits = needs_wait() && !memory;
  try {
    without_gil([&] {
      if (waits) core::sync_device(*gpu, {});
      matrix = Matrix();
    });
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next call on a device that has failed reports that
  }
}

std::shared_ptr<Owner> owner_of(const View& A) {
  const FLAG_Obj& object = A.object();
  auto owner = object.slot < owner_table().size() ? owner_table()[object.slot].lock() : nullptr;
  return owner && owner->matrix.object().generation == object.generation ? owner : nullptr;
}

MatrixHandle adopt(Matrix matrix, std::shared_ptr<void> memory) {
  const auto owner = std::make_shared<Owner>(std::move(matrix), std::move(memory));
  const std::size_t slot = owner->matrix.object().slot;
  if (slot >= owner_table().size()) owner_table().resize(slot + 1);
  owner_table()[slot] = owner;
  return {{owner->matrix, owner}};
}

Views tuple_of(std::span<const View> views) {
  auto tuple = nb::steal<Views>(PyTuple_New(std::ssize(views)));
  if (!tuple.is_valid()) throw nb::python_error();
  for (Py_ssize_t k = 0; const View& A : views) PyTuple_SET_ITEM(tuple.ptr(), k++, nb::cast(Handle{A}).release().ptr());
  return tuple;
}

}  // namespace flag::python
