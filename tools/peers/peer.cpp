#include "tools/peers/peer.hpp"
#include "tools/peers/library.hpp"

#include <flamegpu/distributed/distributed.hpp>
#include <flamegpu/platform/address_space.hpp>
#include <flamegpu/platform/modules.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace flag::peers {
namespace {

// Gives the peer its routines from the module peer_NAME, which must be bound to the library libNAME.
Library load_module(const std::string& name, Peer& peer) {
  const auto [file, obstacle] = platform::find_module("peer_" + name);
  if (obstacle) throw std::runtime_error(obstacle);
  if (!std::filesystem::exists(file)) {
    throw std::runtime_error("FLAG was built without lib" + name + " (there is no " + file.string() + ")");
  }
  const Library library(file);
  const auto entry = library.find<decltype(flag_peer)>("flag_peer");
  if (!entry) throw std::runtime_error(file.string() + " is not a peer's module");
  const Module& module = *entry();
  peer.library = file_holding(module.routine, "lib" + name);
  peer.version = module.version;
  peer.run = module.run;
  return library;
}

// Loads a peer that calls the BLAS, and finds out whether that BLAS is the LAPACK peer's.
Peer peer_over(const Peer& lapack, const char* name, const char* module_name, bool (*has)(Routine)) {
  Peer peer{.name = name, .has = has};
  // Loading the module would also load the BLAS, for which there was no room.
  if (platform::address_space_is_limited()) peer.missing = lapack.missing;
  if (!peer.missing.empty()) return peer;
  try {
    const Library module = load_module(module_name, peer);
    // Without deep binding, a BLAS that the program has already comes before the module's own.
    const void* global = deep_binding == 0 ? dlsym(RTLD_DEFAULT, "dgemm_") : nullptr;
    const auto blas = file_holding(global ? global : module.find("dgemm_"), "blas");
    peer.kernels = blas == lapack.library ? lapack.name + "'s " + lapack.kernels : blas.string() + "'s";
    peer.threads = blas == lapack.library ? lapack.threads : 0;
    if (blas == lapack.library) peer.warning = lapack.warning;
  } catch (const std::runtime_error& error) {
    peer.missing = error.what();
  }
  return peer;
}

// A small problem may be faster on fewer threads.
std::vector<Setting> halvings(int threads, const PeerCall& /*call*/) {
  std::vector<Setting> settings;
  for (; threads > 0; threads /= 2) settings.push_back({threads});
  return settings;
}

// Runs each call with the BLAS on its setting's threads, or on one thread under SuperMatrix or in a batch. The usual
// number is restored afterwards, because the blas back end may share the library.
void follow_settings(Peer& peer, const Peer& blas, const char* setter) {
  const auto set_threads = Library(blas.library).find<void(int)>(setter);
  peer.settings = std::bind_front(halvings, blas.threads);
  peer.run = [run = peer.run, set_threads, usual = blas.threads](const PeerCall& call) {
    const auto [threads, block, grid_rows, atomics] = call.setting;
    set_threads(block > 0 || call.batch > 0 ? 1 : threads > 0 ? threads : usual);
    const Outcome outcome = run(call);
    set_threads(usual);
    return outcome;
  };
}

bool is_in_libflame(Routine routine) { return is_lapack(routine) || is_blas(routine); }

// From 3 to 24 tiles a side. SuperMatrix's QR aborts unless the tile size divides n.
std::vector<Setting> tile_sizes(int threads, const PeerCall& call) {
  const Dim n = call.operands[0].n;
  if (call.operands[0].m != n) return {};
  std::vector<Setting> settings;
  for (const Dim usual : {64, 96, 128, 192, 256, 384, 512, 768, 1024}) {
    if ((usual > 64 && n < 3 * usual) || (usual < 384 && n > 24 * usual)) continue;
    Dim block = std::min(usual, n);
    if (call.routine == Routine::geqrf) {
      block = usual * 9 / 8;
      while (n % block != 0) --block;
    }
    const bool is_new = settings.empty() || block > settings.back().block;
    if (is_new && 2 * block >= std::min(usual, n)) settings.push_back({threads, block});
  }
  return settings;
}

}  // namespace

std::vector<Peer> host_peers(int threads) {
  // LAPACK goes first: if it were loaded along with libflame, its inner calls would be bound to libflame's copies.
  Peer lapack = lapack_peer(threads);
  Peer flame = peer_over(lapack, "libflame", "flame", is_in_libflame);
  std::optional<Peer> mkl = mkl_peer(threads);
  std::vector all{lapack, flame};
  if (threads > 1) {
    for (Peer& peer : all) {
      if (peer.threads > 0) follow_settings(peer, lapack, "openblas_set_num_threads");
    }
    if (mkl) follow_settings(*mkl, *mkl, "MKL_Set_Num_Threads");
    Peer& by_blocks = all.emplace_back(all.back());
    by_blocks.name = "SuperMatrix";
    by_blocks.has = is_lapack;
    by_blocks.threads = threads;
    by_blocks.settings = std::bind_front(tile_sizes, threads);
  }
  if (mkl) all.push_back(*mkl);
  return all;
}

std::vector<Peer> fortran_peers(int threads) {
  std::vector<Peer> all;
  for (const std::optional<Peer>& peer :
       {std::optional(lapack_peer(threads)), mkl_peer(threads), threads == 1 ? blasfeo_peer() : std::nullopt}) {
    if (peer && peer->missing.empty()) all.push_back(*peer);
  }
  return all;
}

std::vector<Peer> gpu_peers(Routine routine, bool batched) {
  const auto in_cusolver = [](Routine each) { return each != Routine::none && !is_blas(each); };
  const auto in_batches = [](Routine each) {
    return each == Routine::potrf || each == Routine::getrf || each == Routine::getrfnp || each == Routine::geqrf;
  };
  const bool factors = batched ? routine == Routine::potrf : !is_blas(routine);
  Peer peer{.name = factors ? "cuSOLVER" : "cuBLAS",
            .has = batched   ? +in_batches
                   : factors ? +in_cusolver
                             : is_blas,
            .on_host = false,
            .takes_batches = batched};
  if (!peer.has(routine)) return {};
  // The batched LU takes only square matrices.
  if (batched && (routine == Routine::getrf || routine == Routine::getrfnp)) {
    peer.settings = [](const PeerCall& call) {
      return std::vector<Setting>(call.operands[0].m == call.operands[0].n ? 1 : 0);
    };
  }
  try {
    load_module(factors ? "cusolver" : "cublas", peer);
  } catch (const std::runtime_error& error) {
    peer.missing = error.what();
  }
  if ((routine != Routine::hemv && routine != Routine::symv) || !peer.missing.empty()) return {peer};
  Peer with_atomics = peer;
  with_atomics.name += " atomics";
  with_atomics.settings = [](const PeerCall&) { return std::vector{Setting{.atomics = true}}; };
  return {peer, with_atomics};
}

Peer scalapack_peer(int threads) {
  const Peer lapack = lapack_peer(threads);
  Peer peer = peer_over(lapack, "ScaLAPACK", "scalapack", [](Routine each) {
    return each == Routine::potrf || each == Routine::trsm || each == Routine::trmm || each == Routine::gemm;
  });
  for (const std::string& reason : distributed::exchange(peer.missing)) {
    if (peer.missing.empty()) peer.missing = reason;
  }
  if (!peer.missing.empty()) return peer;
  peer.version += fmt::format(" on {} {}", lapack.name, lapack.version);
  peer.warning = lapack.warning;
  return peer;
}

bool Peer::serves(const PeerCall& call) const {
  if (call.batch > 0 && !takes_batches) return false;
  if (fortran && run && call.operation && call.operation->peer.lapack) return true;
  if (!has(call.routine)) return false;
  const char first = call.operands[0].trans, second = call.operands[1].trans;
  switch (call.routine) {
    case Routine::herk: return first != 'T';
    case Routine::syrk: return first != 'C';
    case Routine::her2k: return first != 'T' && second == first;
    case Routine::syr2k: return first != 'C' && second == first;
    case Routine::hemv:
    case Routine::symv:
    case Routine::hemm:
    case Routine::symm: return first == 'N' && second == 'N';
    default: return true;
  }
}

std::string describe(const Peer& peer) {
  if (!peer.missing.empty()) return "missing: " + peer.missing;
  std::string text = peer.version.empty() ? "unknown version" : peer.version;
  if (!peer.kernels.empty()) text += fmt::format(", {} kernels", peer.kernels);
  if (peer.threads > 0) text += fmt::format(", {} thread{}", peer.threads, peer.threads == 1 ? "" : "s");
  return peer.library.empty() ? text : text + ", " + peer.library;
}

}  // namespace flag::peers
