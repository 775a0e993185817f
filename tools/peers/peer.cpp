#include "tools/peers/peer.hpp"
#include "tools/peers/library.hpp"

#include <flamegpu/platform/address_space.hpp>

#include <fmt/format.h>

#include <set>
#include <stdexcept>

namespace flag::peers {
namespace {

// A library that calls the BLAS.
Peer peer_over(const Peer& lapack, const char* name, const char* module_name) {
  Peer peer{.name = name};
  // It would load the BLAS for which there was no room.
  if (platform::address_space_is_limited()) peer.missing = lapack.missing;
  if (!peer.missing.empty()) return peer;
  try {
    const Library module = load_module(module_name, peer);
    const auto blas = file_holding(module.binding_of("dgemm_"), "blas");
    peer.kernels = blas == lapack.library ? lapack.name + "'s " + lapack.kernels : blas.string() + "'s";
    peer.threads = blas == lapack.library ? lapack.threads : 0;
  } catch (const std::runtime_error& error) {
    peer.missing = error.what();
  }
  return peer;
}

constexpr const char* supermatrix = "SuperMatrix";
constexpr const char* scalapack = "ScaLAPACK";

// Each call has the BLAS on its setting's threads, or on one under SuperMatrix's. The blas back end may share it.
void follow_settings(Peer& peer, void (*set_threads)(int), int usual) {
  peer.run = [run = peer.run, set_threads, usual](const PeerCall& call) {
    const auto [threads, block, grid_rows] = call.setting;
    set_threads(block > 0 ? 1 : threads > 0 ? threads : usual);
    const Outcome outcome = run(call);
    set_threads(usual);
    return outcome;
  };
}

// A small problem may be faster on fewer threads.
std::vector<Setting> halvings(int threads, const PeerCall& /*call*/) {
  std::vector<Setting> settings;
  for (; threads > 0; threads /= 2) settings.push_back({threads});
  return settings;
}

// From 3 to 24 tiles a side. Its QR aborts unless they divide n.
std::vector<Setting> tile_sizes(int threads, const PeerCall& call) {
  const Dim n = call.operands[0].n;
  if (call.operands[0].m != n) return {};
  std::set<Dim> blocks;
  for (const Dim usual : {64, 96, 128, 192, 256, 384, 512, 768, 1024}) {
    if ((usual > 64 && n < 3 * usual) || (usual < 384 && n > 24 * usual)) continue;
    Dim block = std::min(usual, n);
    if (call.operation == "qr") {
      block = usual * 9 / 8;
      while (n % block != 0) --block;
    }
    if (2 * block >= std::min(usual, n)) blocks.insert(block);
  }
  std::vector<Setting> settings;
  settings.reserve(blocks.size());
  for (const Dim block : blocks) settings.push_back({threads, block});
  return settings;
}

}  // namespace

std::vector<Peer> host_peers(int threads) {
  // LAPACK goes first: if it were loaded along with libflame, its inner calls would be bound to libflame's copies.
  Peer lapack = lapack_peer(threads);
  Peer flame = peer_over(lapack, "libflame", "flame");
  if (threads < 2) return {lapack, flame};
  for (Peer* peer : {&lapack, &flame}) {
    if (peer->threads == 0) continue;
    follow_settings(*peer, thread_setter(lapack), lapack.threads);
    peer->settings = std::bind_front(halvings, lapack.threads);
  }
  Peer by_blocks = flame;
  by_blocks.name = supermatrix;
  by_blocks.threads = threads;
  by_blocks.settings = std::bind_front(tile_sizes, threads);
  return {lapack, flame, by_blocks};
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

std::vector<Peer> gpu_peers(std::string_view operation) {
  const Peer usual = gpu_peer(operation);
  if (!is_symmetric_times_vector(operation) || !usual.missing.empty()) return {usual};
  Peer with_atomics = usual;
  with_atomics.name += " atomics";
  with_atomics.run = [run = usual.run](PeerCall call) {
    call.atomics = true;
    return run(call);
  };
  return {usual, with_atomics};
}

Peer scalapack_peer(int threads) {
  const Peer lapack = lapack_peer(threads);
  Peer peer = peer_over(lapack, scalapack, "scalapack");
  if (!peer.missing.empty()) return peer;
  peer.version += fmt::format(" on {} {}", lapack.name, lapack.version);
  peer.warning = lapack.warning;
  return peer;
}

bool serves(const Peer& peer, const PeerCall& call) {
  if (peer.name == scalapack)
    return std::set<std::string_view>{"chol", "trsm", "trmm", "gemm"}.contains(call.operation);
  if (peer.name == supermatrix) return is_lapack(call.operation) || call.operation == "lu_nopiv";
  return is_standard(call) || (peer.name == "libflame" && call.operation == "lu_nopiv");
}

bool is_standard(const PeerCall& call) {
  const char trans = call.operands.front().trans;
  if (call.operation == "herk") return trans != 'T';
  if (call.operation == "syrk") return trans != 'C';
  if (is_symmetric_times_vector(call.operation)) return trans == 'N';
  return is_lapack(call.operation) || call.operation == "gemv" || call.operation == "gemm" ||
         call.operation == "trsm" || call.operation == "trmm";
}

std::string describe(const Peer& peer) {
  if (!peer.missing.empty()) return "missing: " + peer.missing;
  std::string text = peer.version.empty() ? "unknown version" : peer.version;
  if (!peer.kernels.empty()) text += fmt::format(", {} kernels", peer.kernels);
  if (peer.threads > 0) text += fmt::format(", {} thread{}", peer.threads, peer.threads == 1 ? "" : "s");
  return text + ", " + peer.library;
}

}  // namespace flag::peers
