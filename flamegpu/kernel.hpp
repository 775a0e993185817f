// A kernel of your own. docs/guide/own-kernel.md is the guide.
//
// nvcc compiles it for NVIDIA's back ends. A C++ compiler compiles the same source for `sim`, whose fibers also run it
// for a matrix on the host. backends/gpu/kernels/context.hpp says what a kernel is, and what it can call.
#pragma once

#include <flamegpu/backends/common/elementwise.hpp>

namespace flag::kernels {
using elementwise::is_complex;  // which hides the function of that name in the API
}

#include <flamegpu/backends/gpu/kernels/context.hpp>
#include <flamegpu/flag.hpp>

namespace flag::kernels {

// Calls `function` with a zero of the type that a kernel uses for these elements: float, double or a Complex of them.
template <class Function>
void with_floating(Type type, Function&& function, Site site = {}) {
  if (type >= Type::int32)
    throw Error(FLAG_ERROR_TYPE, site, std::string(name_of(type)) + " is not a floating-point type");
  elementwise::with_floating(static_cast<FLAG_Datatype>(type), function);
}

// A view as a kernel holds it. It shows the whole rectangle, whichever triangle the view names.
template <class T>
class DeviceView {
 public:
  // Throws unless the elements are of type T, and are not conjugated.
  DeviceView(const View& A, Site site = {})
      : data_(A.data(site)), row_stride_(A.row_stride()), col_stride_(A.col_stride()), m_(A.length()), n_(A.width()) {
    constexpr Type type = std::is_same_v<T, int> ? Type::int32 : Type(FLAG_FLOAT + letter_index<T>);
    if (A.type() != type) {
      throw Error(FLAG_ERROR_TYPE, site,
                  std::string("the kernel takes ") + name_of(type) + ", and the view is " + name_of(A.type()));
    }
    if (is_complex<T> && A.is(View::conjugated))
      throw Error(FLAG_ERROR_ARGUMENT, site, "a kernel cannot take a conjugated view; pass a copy of it");
  }

  FLAG_HOST_DEVICE Dim length() const { return m_; }
  FLAG_HOST_DEVICE Dim width() const { return n_; }
  FLAG_DEVICE T& operator()(Dim i, Dim j = 0) const { return follow<T>(data_)[i * row_stride_ + j * col_stride_]; }

 private:
  void* data_;
  Dim row_stride_, col_stride_, m_, n_;
};

// Queues the kernel on the device, after the calling thread's earlier calls and before its later ones. An empty grid
// does nothing. Throws if the file was not compiled for the device, or if the device refuses the launch.
template <class Kernel>
void launch(const Device& device, Grid grid, Kernel kernel, Site site = {}) {
  static_assert(std::is_trivially_copyable_v<Kernel>, "a kernel is copied to the device, byte by byte");
  site = site.in("launch");
  if (grid.x == 0 || grid.y == 0) return;
  if (grid.threads == 0) grid.threads = Kernel::threads;
  if (grid.threads < 0 || grid.threads > Kernel::threads)
    throw Error(FLAG_ERROR_ARGUMENT, site, "a block's threads must lie between 1 and the kernel's `threads`");
  const std::string backend = device.backend_name();
  const auto refuse = [&](const std::string& why) { throw Error(FLAG_ERROR_BACKEND, site, why); };
  constexpr std::size_t shared_bytes = sizeof(typename Kernel::Shared);
#ifdef __CUDACC__
  if (backend != "cublas" && !backend.starts_with("cuda"))
    refuse("nvcc compiled this kernel, so it cannot run on " + backend + "; for sim and the host, compile it as C++");
  const auto stream = static_cast<cudaStream_t>(device.stream());
  const auto* entry = reinterpret_cast<const void*>(run<Kernel>);
  void* argument = &kernel;
  int previous = 0;
  cudaError_t result = cudaGetDevice(&previous);
  if (result == cudaSuccess) result = cudaSetDevice(device.index());
  if (result == cudaSuccess)
    result = cudaFuncSetAttribute(entry, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  if (result == cudaSuccess)
    result = cudaLaunchKernel(entry, dim3(grid.x, grid.y), dim3(grid.threads), &argument, shared_bytes, stream);
  // The earlier device may be one that another process holds, and that this thread has never used.
  if ((previous != device.index() && cudaSetDevice(previous) != cudaSuccess) || result != cudaSuccess)
    cudaGetLastError();
  if (result != cudaSuccess) refuse(cudaGetErrorString(result));
#else
  if (backend != "sim" && !device.on_host())
    refuse("this kernel was compiled as C++, so it cannot run on " + backend +
           "; for NVIDIA's cards, put it in a .cu file");
  void* stream = device.stream();  // which also waits for the tasks of a tiled scope
  auto& port = *static_cast<sim::Port*>(device.on_host() ? Device("sim", 0, site).stream() : stream);
  const sim::Launch launched{grid.x, grid.y, grid.threads, shared_bytes, run_thread<Kernel>, device.on_host()};
  if (const char* problem = port.launch(port, launched, &kernel, sizeof kernel)) refuse(problem);
#endif
}

}  // namespace flag::kernels
