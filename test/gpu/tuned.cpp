// The default back end's choice between our routines and cuBLAS's.
#include <flamegpu/api/tuning.hpp>
#include <nlohmann/json.hpp>

#include "emulator.hpp"
#include "module.hpp"

namespace {

class Timings {
 public:
  // They are of the card under test, unless they name another.
  explicit Timings(const std::vector<flag::tuning::Timing>& timings) {
    const flag::Device gpu = test::device_or_skip("cublas");
    test::require_emulator(gpu);
    for (flag::tuning::Timing timing : timings) {
      if (timing.device.empty()) timing.device = gpu.name();
      flag::tuning::add(file_, {.routines = {timing}});
    }
  }

  void damage() const { folder_.write("t.json", "gemm d 4 2 1\n"); }

  test::Outcome run(const char* job, const char* type, const char* n) const {
    std::filesystem::remove(folder_ / "counters");
    return test::run({test::built("test/bin/gpu_workload"), job, type, n},
                     {{"FLAG_BACKEND=", "FLAG_TUNING=" + file_.string(), test::profile_setting(folder_ / "counters")}});
  }

  bool calls_cublas(const char* job, const char* type, const char* n) const {
    const test::Outcome outcome = run(job, type, n);
    cr_assert(test::contains(outcome.out, "info 0 on cuda-tuned"), "%s%s", outcome.out.c_str(), outcome.err.c_str());
    return nlohmann::json::parse(test::read_file(folder_ / "counters")).at("blas_calls") > 0;
  }

 private:
  test::Scratch folder_;
  test::Path file_ = folder_ / "t.json";
};

}  // namespace

Test(tuned, follows_the_nearest_timing_of_each_routine_and_type) {
  const Timings timings({{"", "gemm", "double", 8, 1, 2},
                         {"", "gemm", "double", 64, 2, 1},
                         {"", "trsm", "double complex", 32, 2e-3, 1e-3},
                         {"another card", "trmm", "double complex", 8, 2, 1},
                         {"", "herk", "double", 9, 2, 1}});
  cr_expect_not(timings.calls_cublas("gemm", "d", "16"));
  cr_expect(timings.calls_cublas("gemm", "d", "32"));
  cr_expect_not(timings.calls_cublas("gemm", "s", "32"));
  cr_expect(timings.calls_cublas("trsm", "z", "16"));
  cr_expect_not(timings.calls_cublas("trmm", "z", "16"));
  cr_expect(timings.calls_cublas("chol", "d", "140"));
  cr_expect_not(timings.calls_cublas("chol", "s", "140"));
}

Test(tuned, follows_the_tuning_file) {
  const Timings timings({{"", "gemm", "double", 8, 1, 2}, {"", "gemm", "float", 8, 2, 1}});
  cr_expect(!timings.calls_cublas("gemm", "d", "16") && timings.calls_cublas("gemm", "s", "16"));
}

Test(tuned, takes_cublas_for_large_products_only_without_timings) {
  const Timings none(std::vector<flag::tuning::Timing>{});
  cr_expect(none.calls_cublas("gemm", "s", "1450"));
  for (const char* job : {"gemm", "chol", "lu", "qr", "trsm", "trmm"}) {
    cr_expect_not(none.calls_cublas(job, "d", "140"), "%s", job);
  }
  for (const char* job : {"gemv@0", "hemv@0"}) cr_expect_not(none.calls_cublas(job, "s", "600"), "%s", job);
}

Test(tuned, a_timing_does_not_serve_distant_sizes) {
  const Timings timings({{"", "gemm", "float", 32, 1, 2}, {"", "gemm", "double", 512, 2, 1}});
  cr_expect(timings.calls_cublas("gemm", "s", "1450"));
  cr_expect_not(timings.calls_cublas("gemm", "d", "64"));
}

Test(tuned, scalars_on_the_device_go_to_our_kernels_whatever_the_timings) {
  const Timings timings({{"", "gemm", "double", 8, 2, 1}});
  cr_expect(timings.calls_cublas("gemm", "d", "8"));
  cr_expect_not(timings.calls_cublas("device-scalars", "d", "8"));
}

Test(tuned, stays_the_default_without_a_usable_timing) {
  const Timings timings({{"another card", "gemm", "double", 4, 2, 1}});
  cr_expect(!timings.calls_cublas("gemm", "d", "4") && timings.run("gemm", "d", "4").err.empty());
  timings.damage();
  cr_expect(!timings.calls_cublas("gemm", "d", "4") && test::contains(timings.run("gemm", "d", "4").err, "damaged"));
}

// cuBLAS may take a reciprocal, and may multiply by an alpha of zero.
Test(tuned, keeps_our_edge_cases) {
  using namespace flag;
  test::device_or_skip("cublas");
  const Device gpu("cuda-tuned");
  const Matrix A(Type::float64, 2, 2, gpu), B(Type::float64, 2, 2, gpu), zero(Type::float64, 1, 1, gpu);
  set(1e-310, A), set(1e-310, B), set(0, zero);
  trsm(left, 1, lower(A), B);
  cr_expect((test::downloaded(B) == std::vector<double>{1, 0, 1, 0}));
  set(NAN, A);
  const Matrix C = copy_of(B);
  gemm(zero, A, A, 1, C);
  cr_expect(equal(B, C));
}

Test(tuned, has_every_entry_of_our_kernels_table) {
  const FLAG_Backend& own = test::module_of(test::device_or_skip("cuda"));
  FLAG_Backend tuned = test::module_of(flag::Device("cuda-tuned"));
  const auto chosen = [&](auto... entry) { ((tuned.*entry = own.*entry), ...); };
  using B = FLAG_Backend;
  chosen(&B::name, &B::runtime, &B::start, &B::describe, &B::gemm, &B::rank_k, &B::trsm, &B::trmm, &B::gemv, &B::symv,
         &B::chol, &B::block_reflector);
  // Only padding follows the last member.
  cr_expect_eq(std::memcmp(&tuned, &own, offsetof(B, types)), 0);
  cr_expect_eq(tuned.types, own.types);
}
