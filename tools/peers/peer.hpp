// Peers: the other libraries that FLAG is compared with. Each is loaded on demand, and none is needed to start.
#pragma once

#include <flamegpu/flag.hpp>

#include <functional>
#include <string>
#include <vector>

#include "tools/peers/module.hpp"

namespace flag::peers {

// One library. The functions that make one do not throw if it cannot be loaded, but say why in `missing`.
struct Peer {
  std::string name;
  bool (*has)(Routine routine) = nullptr;
  bool on_host = true;
  std::string missing{};  // why it cannot run; the rest holds only if this is empty
  std::string library{};  // the file that its routines were found in
  std::string version{};
  std::string kernels{};  // the family of kernels that it chose for this processor
  int threads = 0;        // 0 where the library does not say
  std::string warning{};  // why it is not a fair peer
  bool takes_batches = false;
  std::function<Outcome(const PeerCall&)> run{};
  // The settings to try for a call, if there is a choice. If it gives none, the peer is left out.
  std::function<std::vector<Setting>(const PeerCall&)> settings{};
  // For a peer that takes quantized weights as they are: hands it the inputs of a call, before `run`.
  std::function<void(const Call&)> load{};
  // For a peer with Fortran's interface: the address of a routine such as "dgemm", or null if it lacks that one.
  std::function<Fortran*(const std::string& routine)> fortran{};

  // Whether it can run the operation's own function, or else has the call's routine for those transpositions.
  bool serves(const PeerCall& call) const;
};

// The routine that an operation names as its peer, or Routine::none if none that is bound here suits its operands.
Routine routine_of(const Operation& operation, Type type);

// LAPACK and libflame, on one BLAS that is told to use `threads` threads. With two or more, also SuperMatrix.
// MKL comes last, if the loader finds it.
std::vector<Peer> host_peers(int threads);
// Those of LAPACK, MKL and, for one thread, BLASFEO that can be loaded, in that order. Each has `fortran`, and is told
// to use `threads` threads. BLASFEO has no `run`, and its dgetrf is wrong for a matrix that is wider than it is tall.
std::vector<Peer> fortran_peers(int threads);
// cuSOLVER or cuBLAS, whichever has the routine or its batched form. For SYMV and HEMV, also cuBLAS with atomics.
std::vector<Peer> gpu_peers(Routine routine, bool batched = false);
// For a comparison on several ranks, each with that many threads. All ranks call it, and the peer is missing if any
// rank lacks it.
Peer scalapack_peer(int threads);
// ONNX Runtime's MatMulNBits, through the program that FLAG_ONNX_PEER names.
Peer onnx_peer(const Quantization& format, int threads);

// Whether the GPU peers can work in the device's memory.
inline bool is_nvidia_backend(const std::string& name) { return name == "cublas" || name.starts_with("cuda"); }
inline bool is_nvidia(const Device& device) { return is_nvidia_backend(device.backend_name()); }

// The library, its version, kernels and threads in one line, or why it is missing.
std::string describe(const Peer& peer);

}  // namespace flag::peers
