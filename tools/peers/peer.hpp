// Other libraries, raced beside FLAG. Each is loaded on demand, and none is needed to start.
#pragma once

#include "tools/peers/module.hpp"

#include <functional>
#include <string>
#include <vector>

namespace flag::peers {

struct Peer {
  std::string name;
  bool on_host = true;
  std::string missing{};  // why it cannot run; the rest holds only if this is empty
  std::string library{};  // the file that its routines were found in
  std::string version{};
  std::string kernels{};  // the family of kernels that it chose for this processor
  int threads = 0;        // 0 where the library does not say
  std::string warning{};  // why it is not a fair peer
  std::function<Outcome(const PeerCall&)> run{};
  // Those that a race tries for the call, if there is a choice. With none the peer sits the race out.
  std::function<std::vector<Setting>(const PeerCall&)> settings{};
};

// LAPACK and libflame, on one BLAS that is told to use `threads` threads. With two or more, then SuperMatrix.
std::vector<Peer> host_peers(int threads);
// For a race on several ranks, each with that many threads.
Peer scalapack_peer(int threads);

// Whether the GPU peers can work in a back end's memory.
inline bool is_nvidia(std::string_view backend) { return backend == "cublas" || backend.starts_with("cuda"); }

// cuSOLVER for a factorization, else cuBLAS.
Peer gpu_peer(std::string_view operation);
// That one, and for SYMV and HEMV then cuBLAS with atomics allowed.
std::vector<Peer> gpu_peers(std::string_view operation);

// Whether the BLAS and LAPACK have a routine for the call.
bool is_standard(const PeerCall& call);
// The same, or this peer has a routine of its own for it.
bool serves(const Peer& peer, const PeerCall& call);

// The library, its version, kernels and threads in one line, or why it is missing.
std::string describe(const Peer& peer);

}  // namespace flag::peers
