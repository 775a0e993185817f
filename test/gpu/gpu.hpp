// What the GPU tests share.
#pragma once

#include <flamegpu/flag.hpp>
#include <support/support.hpp>

#include <algorithm>

namespace test {

// The first device of each of these back ends that is under test.
inline std::vector<flag::Device> any_of_or_skip(std::initializer_list<std::string> names) {
  std::vector<flag::Device> found;
  for (const std::string& name : backends()) {
    if (std::ranges::count(names, name) > 0) found.emplace_back(name);
  }
  if (found.empty()) device_or_skip(*names.begin());
  return found;
}

inline std::vector<flag::Device> gpus_or_skip() {
  return any_of_or_skip({"sim", "cuda", "cublas", "cuda-tuned", "hip", "sycl"});
}
// Those whose arithmetic is all our own.
inline std::vector<flag::Device> kernels_or_skip() { return any_of_or_skip({"sim", "cuda", "hip", "sycl"}); }
inline std::vector<flag::Device> nvidia_or_skip() { return any_of_or_skip({"cuda", "cublas", "cuda-tuned"}); }
// One of NVIDIA's, for what their back ends share.
inline flag::Device gpu_or_skip() { return nvidia_or_skip().front(); }

inline flag::Device second_or_skip(const flag::Device& first) {
  try {
    return flag::Device(first.backend_name(), 1);
  } catch (const flag::Error&) {
    skip("needs two devices");
  }
}

template <class Action>
flag::Error error_from(Action action) {
  try {
    action();
  } catch (const flag::Error& error) {
    return error;
  }
  return {FLAG_SUCCESS, "no error"};
}

// Entries scale² min(i, j), counting from 1. Every entry of the Cholesky factor is exactly `scale`.
inline std::vector<double> staircase(flag::Dim n, double scale) {
  std::vector<double> entries;
  for (flag::Dim j = 1; j <= n; ++j) {
    for (flag::Dim i = 1; i <= n; ++i) entries.push_back(scale * scale * static_cast<double>(std::min(i, j)));
  }
  return entries;
}

inline bool lower_triangle_is(double value, const std::vector<double>& entries, flag::Dim n) {
  for (flag::Dim j = 0; j < n; ++j) {
    for (flag::Dim i = j; i < n; ++i) {
      if (entries[i + j * n] != value) return false;
    }
  }
  return true;
}

inline std::vector<double> downloaded(const flag::View& A) {
  std::vector<double> entries(A.length() * A.width());
  flag::download(A, entries.data(), A.length());
  return entries;
}

// Whether an upload, a factorization and a download work on a device.
inline bool can_factor_on(const flag::Device& device) {
  constexpr flag::Dim n = 150;
  const flag::Matrix A(flag::Type::float64, n, n, device);
  flag::upload(staircase(n, 3).data(), n, A);
  return flag::chol(lower(A)) == 0 && lower_triangle_is(3, downloaded(A), n);
}

}  // namespace test
