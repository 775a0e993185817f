// The speed that FLAG aims for.
#pragma once

#include <flamegpu/api/element.hpp>

#include <optional>
#include <string_view>

namespace flag::bench {

// On one thread, against the faster peer.
struct Target {
  double ratio;
  // Where the peer is near the processor's limit, being ahead of it at this share of the FMA peak is enough.
  std::optional<double> share{};

  constexpr bool is_met(double measured_ratio, double measured_share) const {
    return measured_ratio >= ratio || (share && measured_ratio > 1 && measured_share >= *share);
  }
};

// These have targets at n = 1000 and 4000 only.
constexpr bool has_two_sizes(std::string_view operation) {
  return operation == "lu" || operation == "qr" || operation == "trinv" || operation == "spdinv";
}

// `headline` is for the double-precision cases of the speed table.
constexpr std::optional<Target> host_target(std::string_view operation, Dim n, bool headline) {
  if (has_two_sizes(operation)) {
    if (!headline || (n != 1000 && n != 4000)) return std::nullopt;
    return Target{operation.ends_with("inv") ? 1.1 : n == 1000 ? 1.25 : 1.15};
  }
  if (!headline) return n == 2000 ? std::optional(Target{1}) : std::nullopt;
  struct AtSize {
    Dim n;
    double solving, multiplying, share;
  };
  for (const AtSize& at : {AtSize{250, 1.8, 1.0, 0.70}, AtSize{1000, 1.4, 1.05, 0.80}, AtSize{2000, 1.2, 1.05, 0.85},
                           AtSize{4000, 1.1, 1.05, 0.88}}) {
    if (at.n == n) return Target{operation == "chol" || operation == "trsm" ? at.solving : at.multiplying, at.share};
  }
  return std::nullopt;
}

inline constexpr double most_nanoseconds = 100;

// For the best plan in double precision, from this size on. The last is for Cholesky alone.
inline constexpr Dim smallest_gpu_size = 8192;
inline constexpr double over_cusolver = 0.8;
inline constexpr double over_cpu_lapack = 7;

// For our own GPU kernels, against cuBLAS. `rank` is GEMM's inner dimension.
constexpr std::optional<double> kernel_target(std::string_view operation, Type type, Dim n, Dim rank) {
  if (operation == "gemm" && (n >= 2048 || rank == 256) && type != Type::complex64) return is_single(type) ? 0.85 : 0.9;
  if ((operation == "trsm" || operation == "trmm") && (n <= 1024 || n >= 4096)) return n <= 1024 ? 1.3 : 1;
  return std::nullopt;
}

}  // namespace flag::bench
