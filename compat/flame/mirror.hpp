// Mirrors: host copies of objects on a GPU, for programs that read and write elements through pointers. Such a program
// may touch a mirror at any time, so each C call uploads its operands first, then downloads its outputs, and waits.
#pragma once

#include "compat/flame/flame.hpp"

namespace flag::flame {

// The host address of the view's first element. On a GPU, the first call creates a mirror.
void* host_address(const View& A, const Site& site);
// Gives the owner new device memory, with the caller's buffer as its mirror. On the host, it just attaches the buffer.
void attach_mirror(FLAG_Obj& owner, void* buffer, Dim row_stride, Dim col_stride, const Site& site);
// Makes `host`, which someone else owns, the mirror of an object that already has device memory.
void borrow_mirror(const FLAG_Obj& owner, void* host);
// Drops an object's mirror, if it has one.
void forget_mirror(const FLAG_Obj& owner);

// Whether the object has a mirror that the library allocated.
bool owns_mirror(const FLAG_Obj& A);
// The host array that the program attached to the object, as its memory or as its mirror, or else null.
void* attached_array(const FLAG_Obj& A);

// Copies between two views, as a C call would.
void transfer_mirrored(const FLAG_Obj& from, const FLAG_Obj& to, const Site& site);

}  // namespace flag::flame
