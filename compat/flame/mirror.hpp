// Host copies of device storage, for programs that read and write through pointers. Such a program may touch the copy
// at any time, so each call first uploads what it names, then downloads what it wrote, and waits.
#pragma once

#include <flamegpu/backends/backend.h>
#include <flamegpu/api/call.hpp>
#include <flamegpu/memory/storage.hpp>

#include <optional>

namespace flag::core {

// Whether any storage has ever had a mirror. Until then, calls pay only for this look.
extern std::atomic<bool> mirrors_in_use;

// The view's first element where the host can reach it. Off the host, that starts a mirror.
void* host_address(const View& A, const Site& site);
// Makes the caller's buffer the mirror of new device memory. On the host it is attached as it is.
void attach_mirror(FLAG_Obj& owner, void* buffer, Dim row_stride, Dim col_stride, const Site& site);

// Runs a checked call and gives its result, unless it has no mirror to keep current.
std::optional<Dim> submit_mirrored(const Call& call);
// For transfers, which are no calls. It does nothing unless A has a mirror.
void synchronize_mirror(FLAG_Copy_kind kind, const View& A, const Site& site);

}  // namespace flag::core
