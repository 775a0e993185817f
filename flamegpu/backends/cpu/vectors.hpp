// The loops over vectors that are compiled for each instruction set.
#pragma once

#include <flamegpu/backends/cpu/block.hpp>

#include <tuple>

namespace flag::cpu {

template <class T>
struct VectorKernels {
  // The Frobenius norm of a matrix whose columns are contiguous. It overflows or underflows only if that norm does.
  RealOf<T> (*norm)(const Block<const T>& a);
  // The place of the first NaN, or else of the first largest number.
  Dim (*argmax)(const RealOf<T>* x, Dim count);
  void (*swap)(T* x, Dim x_stride, T* y, Dim y_stride, Dim count);
  // [x; y] := [c x + s y; c y − conj(s) x]
  void (*rotate)(RealOf<T> c, T s, T* x, T* y, Dim count);
};

using VectorKernelSet =
    std::tuple<VectorKernels<float>, VectorKernels<double>, VectorKernels<elementwise::Complex<float>>,
               VectorKernels<elementwise::Complex<double>>>;

// As choose_kernels does.
void choose_vector_kernels();

// Set when the back end starts.
[[gnu::visibility("hidden")]] extern VectorKernelSet vector_kernel_set;

template <class T>
const VectorKernels<T>& vector_kernels() {
  return std::get<VectorKernels<T>>(vector_kernel_set);
}

}  // namespace flag::cpu
