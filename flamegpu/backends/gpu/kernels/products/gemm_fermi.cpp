// The Fermi-style kernel's tile shapes.
#include <flamegpu/backends/gpu/kernels/products/gemm_fermi.hpp>

namespace flag::kernels {

std::span<const GemmKernel> fermi_kernels() {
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
  };
  return all;
}

}  // namespace flag::kernels
