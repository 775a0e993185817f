// Living beside a program's own CUDA code.
#include <cuda_runtime_api.h>

#include "../gpu.hpp"

using namespace flag;

Test(interop, an_attached_buffer_is_factored_in_place_on_the_librarys_stream) {
  const Device gpu = test::gpu_or_skip();
  constexpr Dim n = 140;
  std::vector<double> entries = test::staircase(n, 5);
  const std::size_t bytes = entries.size() * sizeof(double);
  auto* stream = static_cast<cudaStream_t>(gpu.stream());
  void* buffer = nullptr;
  cr_assert_eq(cudaMalloc(&buffer, bytes), cudaSuccess);
  cr_assert_eq(cudaMemcpyAsync(buffer, entries.data(), bytes, cudaMemcpyHostToDevice, stream), cudaSuccess);
  {
    // Row-major, so its upper triangle is the buffer's lower one.
    const Matrix A = Matrix::attach(Type::float64, n, n, buffer, n, 1, gpu);
    cr_expect_eq(chol(upper(A)), 0);
  }
  cr_assert_eq(cudaMemcpyAsync(entries.data(), buffer, bytes, cudaMemcpyDeviceToHost, stream), cudaSuccess);
  cr_assert_eq(cudaStreamSynchronize(stream), cudaSuccess);
  cr_expect(test::lower_triangle_is(5, entries, n));
  cr_expect_eq(cudaFree(buffer), cudaSuccess);
}

Test(interop, columns_may_lie_more_than_2_gib_apart) {
  const Device gpu = test::gpu_or_skip();
  constexpr Dim ld = (Dim{1} << 28U) + 3;
  void* buffer = nullptr;
  if (cudaMalloc(&buffer, (2 * ld + 3) * sizeof(double)) != cudaSuccess) test::skip("needs 4 GiB on the device");
  const Matrix A = Matrix::attach(Type::float64, 3, 3, buffer, 1, ld, gpu);
  upload(test::staircase(3, 2).data(), 3, A);
  cr_expect_eq(norm1(A), 24);
  cr_expect_eq(chol(lower(A)), 0);
  cr_expect(test::lower_triangle_is(2, test::downloaded(A), 3));
  cr_expect_eq(cudaFree(buffer), cudaSuccess);
}

Test(interop, the_programs_current_device_is_left_alone) {
  const Device devices[] = {test::gpu_or_skip(), test::second_or_skip(test::gpu_or_skip())};
  for (const Device& device : devices) {
    const int other = 1 - device.index();
    cr_assert_eq(cudaSetDevice(other), cudaSuccess);
    cr_expect(test::can_factor_on(device));
    cr_expect_gt(device.available_memory(), 0);
    int current = -1;
    cudaGetDevice(&current);
    cr_expect_eq(current, other);
  }
}

Test(interop, the_programs_own_error_is_not_ours) {
  const Device gpu = test::gpu_or_skip();
  cr_assert_eq(cudaSetDevice(1000), cudaErrorInvalidDevice);
  cr_expect(test::can_factor_on(gpu));
}
