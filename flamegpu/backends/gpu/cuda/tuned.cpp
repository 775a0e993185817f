// The `cuda-tuned` back end: our own kernels, except for the calls that cuBLAS does faster.
#include <flamegpu/api/tuning.hpp>
#include <flamegpu/backends/gpu/cublas/routines.hpp>
#include <flamegpu/backends/gpu/cuda/runtime.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace flag::tuned {
namespace {

constexpr FLAG_Dim min_extent = 64;

// The rule where nothing was timed: cuBLAS takes an m x k by k x n GEMM or HERK if this holds, and no other call.
// C must have a 128 x 128 tile for about every multiprocessor of a large card. Smaller products are on the critical
// path of a factorization, where our kernels' small tiles and split of k are meant to serve.
bool is_large(FLAG_Dim m, FLAG_Dim n, FLAG_Dim k) {
  constexpr FLAG_Dim min_elements = FLAG_Dim{1} << 21U;
  return std::min({m, n, k}) >= min_extent && m * n >= min_elements;
}

const FLAG_Backend& vendor() {
  static const FLAG_Backend backend = cublas::table();
  return backend;
}

const FLAG_Backend& ours() {
  static const FLAG_Backend backend = kernels::backend_with("cuda-tuned", vendor().runtime);
  return backend;
}

// Read at the first call. Never destroyed, since a program may still compute while it exits.
const std::vector<tuning::Timing>& timings_of(int device) {
  static const auto& all = *[] {
    auto* by_device = new std::vector<std::vector<tuning::Timing>>(vendor().runtime->device_count());
    for (int index = 0; auto& timings : *by_device) {
      cudaDeviceProp card{};
      if (nvidia::check(cudaGetDeviceProperties(&card, index++), "describing a device")) continue;
      timings = tuning::timings_of(card.name);
    }
    return by_device;
  }();
  return all[device];
}

struct Work {
  std::string_view routine;  // as the tuning file names it
  double size;               // the order of a square problem that is like it
  bool large = false;
};

Work product(std::string_view routine, FLAG_Dim m, FLAG_Dim n, FLAG_Dim k) {
  return {routine, std::cbrt(static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k)),
          is_large(m, n, k)};
}

Work work_of(const FLAG_Gemm_args& args) { return product("gemm", args.m, args.n, args.k); }
Work work_of(const FLAG_Rank_k_args& args) { return product("herk", args.n, args.n, args.k); }
Work work_of(const FLAG_Symv_args& args) { return {"symv", static_cast<double>(args.n)}; }
Work work_of(const FLAG_Gemv_args& args) {
  return {"gemv", std::sqrt(static_cast<double>(args.m) * static_cast<double>(args.n))};
}
// The timing of a square B says nothing about a few right-hand sides.
Work work_of(const FLAG_Triangular_args& args, bool solves) {
  return {solves ? "trsm" : "trmm", static_cast<double>(std::min(args.m, args.n))};
}

// The timing at the nearest size decides, if it is near enough to say anything.
bool cublas_is_faster(int device, FLAG_Datatype type, const Work& work) {
  bool faster = work.large;
  std::optional<double> nearest;
  for (const tuning::Timing& timing : timings_of(device)) {
    if (timing.routine != work.routine || timing.type != name_of(static_cast<Type>(type))) continue;
    const double ratio = static_cast<double>(timing.n) / work.size;
    if (const double distance = std::max(ratio, 1 / ratio); nearest ? distance < *nearest : distance <= 4) {
      nearest = distance;
      faster = !timing.ours_is_faster();
    }
  }
  return faster;
}

// A scalar on the device might be zero, and cuBLAS does not promise to leave its operands unread then.
template <auto Routine, bool... Solves, class Arguments>
FLAG_Error choose(FLAG_Queue* queue, const Arguments* args) {
  const Work work = work_of(*args, Solves...);
  bool by_value = !args->alpha.address;
  if constexpr (requires { args->beta; }) by_value = by_value && !args->beta.address;
  const FLAG_Backend& chosen = by_value && cublas_is_faster(queue->device, args->type, work) ? vendor() : ours();
  return (chosen.*Routine)(queue, args);
}

FLAG_Backend table() {
  FLAG_Backend backend = ours();
  backend.start = vendor().start;
  backend.describe = [] {
    static const std::string text = std::string("our own kernels and ") + vendor().describe();
    return text.c_str();
  };
  backend.gemm = choose<&FLAG_Backend::gemm>;
  backend.rank_k = choose<&FLAG_Backend::rank_k>;
  backend.gemv = choose<&FLAG_Backend::gemv>;
  backend.symv = choose<&FLAG_Backend::symv>;
  backend.trsm = choose<&FLAG_Backend::trsm, true>;
  backend.trmm = choose<&FLAG_Backend::trmm, false>;
  backend.chol = [](FLAG_Queue* queue, const FLAG_Chol_args* args) {
    return kernels::chol(queue, args, choose<&FLAG_Backend::rank_k>);
  };
  backend.block_reflector = [](FLAG_Queue* queue, const FLAG_Block_reflector_args* args) {
    if (args->k < min_extent) return ours().block_reflector(queue, args);
    return kernels::block_reflector(queue, args, choose<&FLAG_Backend::gemm>);
  };
  return backend;
}

}  // namespace
}  // namespace flag::tuned

FLAG_GPU_MODULE(flag::tuned::table())
