// flag_sweep [--small]: times every GEMM tile shape worth trying beside cuBLAS, on the products that factorizations
// make, and names the best for each. The shapes that the library has are marked; the others are compiled only here.
#include <flamegpu/backends/gpu/cublas/routines.hpp>
#include <flamegpu/backends/gpu/kernels/products/gemm_fermi.hpp>
#include <flamegpu/backends/gpu/kernels/products/gemm_tensor.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>

namespace flag::kernels {
namespace {

using Z = Complex<double>;

std::vector<GemmKernel> other_kernels() {
  return {
      tensor_kernel<double, TensorShape{128, 128, 16, 4, 2, 3, 4, 1}>(0, 0),
      tensor_kernel<double, TensorShape{128, 128, 16, 2, 4, 4, 4, 1}>(0, 0),
      tensor_kernel<double, TensorShape{128, 128, 32, 2, 4, 3, 4, 1}>(0, 0),
      tensor_kernel<double, TensorShape{128, 128, 16, 2, 4, 3, 8, 1}>(0, 0),
      tensor_kernel<double, TensorShape{128, 64, 16, 4, 2, 4, 8, 1}>(0, 0),
      tensor_kernel<double, TensorShape{128, 64, 32, 4, 2, 3, 8, 1}>(0, 0),
      tensor_kernel<double, TensorShape{64, 64, 16, 2, 2, 4, 8, 2}>(0, 0),
      tensor_kernel<double, TensorShape{64, 32, 32, 2, 2, 3, 4, 2}>(0, 0),
      tensor_kernel<Z, TensorShape{128, 64, 8, 4, 2, 3, 4, 1}>(0, 0),
      tensor_kernel<Z, TensorShape{128, 64, 16, 4, 2, 3, 4, 1}>(0, 0),
      tensor_kernel<Z, TensorShape{64, 32, 16, 2, 2, 3, 8, 2}>(0, 0),
      fermi_kernel<float, 256, 128, 8, 16, 8, 1>(0, 0),
      fermi_kernel<float, 128, 128, 16, 16, 8, 2>(0, 0),
      fermi_kernel<float, 128, 128, 16, 8, 8, 1>(0, 0),
      fermi_kernel<float, 128, 64, 8, 8, 8, 3>(0, 0),
      fermi_kernel<Complex<float>, 128, 64, 8, 8, 8, 2>(0, 0),
      fermi_kernel<double, 64, 64, 16, 4, 4, 2>(0, 0),  // the paper's
  };
}

struct Shape {
  const char* name;
  FLAG_Dim m, n, k;
  FLAG_Trans trans_b;
  FLAG_Dim offset;  // of each operand, in elements, and added to its leading dimension
};

constexpr Shape shapes[] = {
    {"square", 4096, 4096, 4096, FLAG_NO_TRANSPOSE, 0}, {"square", 2048, 2048, 2048, FLAG_NO_TRANSPOSE, 0},
    {"square", 1024, 1024, 1024, FLAG_NO_TRANSPOSE, 0}, {"unaligned", 4096, 4096, 4096, FLAG_NO_TRANSPOSE, 1},
    {"rank 256", 4096, 4096, 256, FLAG_TRANSPOSE, 0},   {"rank 128", 1024, 1024, 128, FLAG_TRANSPOSE, 0},
    {"panel", 4096, 256, 2048, FLAG_TRANSPOSE, 0}};

class Sweep {
 public:
  Sweep(FLAG_Backend vendor, bool small) : vendor_(vendor), small_(small) {
    must(vendor_.runtime->queue_create(0, 0, &queue_));
    for (void*& memory : memory_) must(vendor_.runtime->allocate(queue_, elements() * sizeof(Z), &memory));
    for (GemmKernel& kernel : kernels_) kernel.name += " (built in)";
    for (const GemmKernel& kernel : other_kernels()) kernels_.push_back(kernel);
  }

  // Returns whether every result was right.
  template <class T>
  bool run() {
    // Small integers give every kernel the same bits.
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs should repeat
    std::vector<RealOf<T>> values(elements() * sizeof(T) / sizeof(RealOf<T>));
    for (void* memory : {memory_[0], memory_[1]}) {
      for (auto& value : values) value = static_cast<RealOf<T>>(random() % 31) - 15;
      put(memory, values.data(), values.size() * sizeof values[0], cudaMemcpyHostToDevice);
    }
    bool right = true;
    for (Shape shape : shapes) {
      if (small_) shape = {shape.name, shape.m / 64, shape.n / 64, shape.k / 64, shape.trans_b, shape.offset};
      right &= benchmark<T>(shape);
    }
    return right;
  }

 private:
  std::size_t elements() const { return small_ ? 66 * 66 : 4098 * 4098; }

  void must(FLAG_Error error) const {
    if (error == FLAG_SUCCESS) return;
    std::fprintf(stderr, "flag_sweep: %s\n", vendor_.error_text());
    std::exit(1);
  }

  void put(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) const {
    must(nvidia::check(cudaMemcpyAsync(to, from, bytes, kind, nvidia::stream_of(queue_)), "copying"));
    must(vendor_.runtime->queue_wait(queue_));
  }

  // The best of several batches, each long enough to hide the launches.
  double seconds(double flops, const std::function<FLAG_Error()>& call) const {
    const int repeats = small_ ? 1 : static_cast<int>(std::clamp(1e11 / flops, 1.0, 100.0));
    double best = HUGE_VAL;
    for (int batch = 0; batch < (small_ ? 1 : 3); ++batch) {
      must(vendor_.runtime->queue_wait(queue_));
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < repeats; ++i) must(call());
      must(vendor_.runtime->queue_wait(queue_));
      best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats);
    }
    return best;
  }

  template <class T>
  bool benchmark(const Shape& shape) {
    const FLAG_Datatype type = FLAG_FLOAT + letter_index<T>;
    const auto at = [&](int operand) { return advanced(memory_[operand], shape.offset, type); };
    const FLAG_Dim ld = shape.m + shape.offset;
    const FLAG_Dim ld_b = (shape.trans_b == FLAG_NO_TRANSPOSE ? shape.k : shape.n) + shape.offset;
    const FLAG_Input a{at(0), ld, FLAG_NO_TRANSPOSE}, b{at(1), ld_b, shape.trans_b};
    const auto with_scalars = [&](double alpha, double beta) {
      return FLAG_Gemm_args{type, shape.m, shape.n, shape.k, by_value(alpha), by_value(beta), a, b, {at(2), ld}, {}};
    };
    const FLAG_Gemm_args updating = with_scalars(-1, 1), setting = with_scalars(1, 0);
    const double flops = (is_complex<T> ? 8 : 2) * static_cast<double>(shape.m * shape.n * shape.k);

    // cuBLAS's product less ours must be 0.
    const auto is_right = [&](const std::function<FLAG_Error()>& call) {
      must(vendor_.gemm(queue_, &setting));
      must(call());
      const FLAG_Reduce_args norm{type,    FLAG_REDUCE_MAX_ABS, shape.m,
                                  shape.n, {at(2), 1, ld, 0},   queue_of(queue_).scalars};
      must(reduce(queue_, &norm));
      RealOf<T> error = 0;
      put(&error, norm.result, sizeof error, cudaMemcpyDeviceToHost);
      return error == 0;
    };
    must(vendor_.gemm(queue_, &setting));
    const double cublas = seconds(flops, [&] { return vendor_.gemm(queue_, &updating); });
    std::printf("\n%c, %s, %ld x %ld x %ld: cuBLAS %.0f GFLOP/s\n", "sdcz"[letter_index<T>], shape.name, shape.m,
                shape.n, shape.k, flops / cublas / 1e9);

    bool right = true;
    const auto report = [&](const std::string& name, const std::function<FLAG_Error()>& call) {
      const bool passed = is_right(call);
      right &= passed;
      const double ratio = cublas / seconds(flops, call);
      std::printf("  %-34s %5.2f x cuBLAS%s\n", name.c_str(), ratio, passed ? "" : "  WRONG RESULT");
      return passed ? ratio : 0;
    };
    const double chosen = report("the library's choice", [&] { return gemm(queue_, &updating); });
    const Product product = product_of(updating);
    std::pair<double, std::string> best;
    for (const GemmKernel& kernel : kernels_) {
      if (kernel.type != type || !can_run(queue_of(queue_), kernel)) continue;
      const double ratio = report(kernel.name, [&] { return kernel.launch(queue_of(queue_), product); });
      best = std::max(best, {ratio, kernel.name});
    }
    std::printf("  best: %s, %.2f x the library's choice\n", best.second.c_str(), best.first / chosen);
    std::fflush(stdout);
    return right;
  }

  FLAG_Backend vendor_;
  bool small_;
  FLAG_Queue* queue_ = nullptr;
  void* memory_[3] = {};
  std::vector<GemmKernel> kernels_ = gemm_kernels();
};

}  // namespace
}  // namespace flag::kernels

int main(int argc, char** argv) {
  using namespace flag::kernels;
  const bool small = argc == 2 && std::string(argv[1]) == "--small";
  const FLAG_Backend vendor = flag::cublas::table();
  if (const char* problem = argc > 1 && !small ? "its one option is --small" : vendor.start()) {
    std::fprintf(stderr, "flag_sweep: %s\n", problem);
    return 2;
  }
  Sweep sweep(vendor, small);
  const bool right[] = {sweep.run<double>(), sweep.run<Z>(), sweep.run<float>(), sweep.run<Complex<float>>()};
  return std::count(std::begin(right), std::end(right), false) == 0 ? 0 : 1;
}
