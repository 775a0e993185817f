// OpenBLAS maps a buffer of 128 MiB for each of its threads and callers. If `ulimit -v` or `ulimit -d` leaves no room
// for one, OpenBLAS retries for ever. So FLAG checks for the room first.
#pragma once

#include <flamegpu/api/types.h>

#include <string>

namespace flag::platform {

FLAG_API bool address_space_is_limited();
FLAG_API bool has_room_for_blas_threads(int threads);

// Why the system's BLAS, which starts its threads as it loads, must not be loaded now, or an empty string if it can be.
// `threads` is the count that the BLAS will be given afterwards, if any, and `callers` threads will call it at once.
FLAG_API std::string why_blas_cannot_load(int threads = 0, int callers = 1);

}  // namespace flag::platform
