// The tile shapes of the Fermi-style and the tensor-core GEMM kernels.
#include <flamegpu/backends/gpu/kernels/products/gemm_fermi.hpp>
#include <flamegpu/backends/gpu/kernels/products/gemm_tensor.hpp>

namespace flag::kernels {

const std::vector<GemmKernel>& gemm_kernels() {
  // Never destroyed, since a program may still multiply while it exits.
  static const auto& all = *new std::vector{
      fermi_kernel<float, 128, 128, 8, 16, 8, 2>(0.75, 16),
      fermi_kernel<float, 64, 64, 16, 8, 4, 4>(0.55, 16),
      fermi_kernel<float, 32, 32, 16, 4, 4, 6>(0.25, 16),
      fermi_kernel<double, 128, 64, 8, 8, 8, 2>(0.4, 8),
      fermi_kernel<double, 32, 32, 8, 4, 4, 6>(0.2, 8),
      fermi_kernel<Complex<float>, 64, 64, 8, 8, 4, 3>(0.8, 8),
      fermi_kernel<Complex<float>, 32, 32, 8, 4, 4, 6>(0.4, 8),
      fermi_kernel<Complex<double>, 64, 64, 8, 4, 4, 1>(0.4, 16),
      fermi_kernel<Complex<double>, 32, 32, 4, 4, 4, 4>(0.25, 8),
#ifdef FLAG_TENSOR_KERNELS
      // The largest tensor tile asks least of the L2 cache, but is alone on its multiprocessor, so nothing hides its
      // first and last steps. Two of the next size hide each other's, which suits updates of low rank.
      tensor_kernel<double, TensorShape{128, 128, 16, 2, 4, 3, 4, 1}>(0.9, 56),
      tensor_kernel<double, TensorShape{128, 64, 16, 2, 2, 3, 4, 2}>(0.84, 20),
      tensor_kernel<double, TensorShape{64, 64, 16, 2, 2, 3, 4, 3}>(0.72, 20),
      tensor_kernel<double, TensorShape{32, 32, 32, 2, 2, 3, 4, 4}>(0.4, 32),
      tensor_kernel<Complex<double>, TensorShape{64, 64, 8, 2, 2, 3, 4, 2}>(0.9, 10),
      tensor_kernel<Complex<double>, TensorShape{32, 32, 16, 2, 2, 3, 4, 3}>(0.65, 16),
#endif
  };
  return all;
}

}  // namespace flag::kernels
