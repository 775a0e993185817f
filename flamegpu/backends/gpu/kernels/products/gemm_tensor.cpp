// The tensor-core kernel's tile shapes.
#include <flamegpu/backends/gpu/kernels/products/gemm_tensor.hpp>

namespace flag::kernels {

std::span<const GemmKernel> tensor_kernels() {
#ifdef FLAG_TENSOR_KERNELS
  // The largest tile asks least of the L2 cache, but is alone on its multiprocessor, so nothing hides its first and
  // last steps. Two of the next size hide each other's, which suits updates of low rank.
  static const auto& all = *new std::vector{
      tensor_kernel<double, TensorShape{128, 128, 16, 2, 4, 3, 4, 1}>(0.9, 56),
      tensor_kernel<double, TensorShape{128, 64, 16, 2, 2, 3, 4, 2}>(0.84, 20),
      tensor_kernel<double, TensorShape{64, 64, 16, 2, 2, 3, 4, 3}>(0.72, 20),
      tensor_kernel<double, TensorShape{32, 32, 32, 2, 2, 3, 4, 4}>(0.4, 32),
      tensor_kernel<Complex<double>, TensorShape{64, 64, 8, 2, 2, 3, 4, 2}>(0.9, 10),
      tensor_kernel<Complex<double>, TensorShape{32, 32, 16, 2, 2, 3, 4, 3}>(0.65, 16),
  };
  return all;
#else
  return {};
#endif
}

}  // namespace flag::kernels
