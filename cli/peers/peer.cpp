#include "cli/peers/peer.hpp"
#include "cli/peers/library.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace flag::peers {
namespace {

Peer libflame_peer(const Peer& lapack) {
  Peer peer{.name = "libflame"};
  try {
    const Library module = load_module("flame", peer);
    const auto blas = file_holding(module.binding_of("dgemm_"), "blas");
    peer.kernels = blas == lapack.library ? lapack.name + "'s " + lapack.kernels : blas.string() + "'s";
    peer.threads = blas == lapack.library ? lapack.threads : 0;
  } catch (const std::runtime_error& error) {
    peer.missing = error.what();
  }
  return peer;
}

}  // namespace

std::vector<Peer> host_peers(int threads) {
  // LAPACK goes first: if it were loaded along with libflame, its inner calls would be bound to libflame's copies.
  const Peer lapack = lapack_peer(threads);
  return {lapack, libflame_peer(lapack)};
}

Peer gpu_peer(std::string_view operation) {
  const bool factors = is_lapack(operation);
  Peer peer{.name = factors ? "cuSOLVER" : "cuBLAS", .on_host = false};
  if (factors && operation != "chol" && operation != "lu" && operation != "qr") {
    peer.missing = "it is raced only on chol, lu and qr";
    return peer;
  }
  try {
    load_module(factors ? "cusolver" : "cublas", peer);
  } catch (const std::runtime_error& error) {
    peer.missing = error.what();
  }
  return peer;
}

bool serves(const Peer& peer, const PeerCall& call) {
  return is_standard(call) || (peer.name == "libflame" && call.operation == "lu_nopiv");
}

bool is_standard(const PeerCall& call) {
  const char trans = call.operands.front().trans;
  if (call.operation == "herk") return trans != 'T';
  if (call.operation == "syrk") return trans != 'C';
  return is_lapack(call.operation) || call.operation == "gemm" || call.operation == "trsm" || call.operation == "trmm";
}

std::string describe(const Peer& peer) {
  if (!peer.missing.empty()) return "missing: " + peer.missing;
  std::string text = peer.version.empty() ? "unknown version" : peer.version;
  if (!peer.kernels.empty()) text += fmt::format(", {} kernels", peer.kernels);
  if (peer.threads > 0) text += fmt::format(", {} thread{}", peer.threads, peer.threads == 1 ? "" : "s");
  return text + ", " + peer.library;
}

}  // namespace flag::peers
