// Sharing memory with other libraries' arrays. _arrays.py speaks the protocols, and this side describes the memory.
#pragma once

#include "python/binding/owner.hpp"

namespace flag::python {

// The buffer protocol, and the methods through which other libraries take a view.
extern const PyType_Slot buffer_slots[];
void add_exports(nb::class_<Handle>& view);

}  // namespace flag::python
