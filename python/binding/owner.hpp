// Views as Python holds them: each keeps its matrix alive, and with that any array that the matrix lies in.
#pragma once

#include <thread>

#include "python/binding/common.hpp"

namespace flag::python {

struct ThreadState;

// Only code that holds the GIL makes, copies or drops one.
struct Owner : boost::noncopyable {
  Owner(Matrix owned, std::shared_ptr<void> borrowed);
  ~Owner();

  // On a GPU, work that is not in this thread's queue may be using the matrix.
  bool needs_wait() const { return gpu && (is_shared || thread != std::this_thread::get_id()); }

  std::shared_ptr<void> memory;  // null if the matrix has its own
  Matrix matrix;
  std::optional<Device> gpu;
  bool is_shared = false;  // with another library
  bool is_read_only = false;
  const ThreadState* holder = nullptr;                  // until its scope ends
  std::thread::id thread = std::this_thread::get_id();  // the last that used it
  std::string why_copied;                               // if it stands in for an array that no view can describe
};

using Owners = std::vector<std::shared_ptr<Owner>>;

// Null for the operands that a tool has made. The engine refuses their views once it has freed them.
std::shared_ptr<Owner> owner_of(const View& A);

// Python's View and Matrix.
struct Handle {
  View view;
  std::shared_ptr<Owner> owner = owner_of(view);
  int repartitions = 0;  // how often this very object has been the part that is still to do
};
struct MatrixHandle : Handle {};

MatrixHandle adopt(Matrix matrix, std::shared_ptr<void> memory = nullptr);

// A tuple of views.
using Views = nb::typed<nb::tuple, Handle, nb::ellipsis>;
Views tuple_of(std::span<const View> views);

}  // namespace flag::python
