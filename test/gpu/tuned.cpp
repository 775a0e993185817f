// The default back end's choice between our routines and cuBLAS's.
#include <nlohmann/json.hpp>

#include "module.hpp"

namespace {

class Timings {
 public:
  explicit Timings(std::string text) {
    const flag::Device gpu = test::device_or_skip("cublas");
    if (!test::is_softcuda(gpu)) test::skip("needs softcuda's counters");
    for (std::size_t at = 0; (at = text.find("CARD")) != std::string::npos;) text.replace(at, 4, gpu.name());
    file_ = folder_.write("timings.txt", text);
  }

  test::Outcome run(const char* job, const char* type, const char* n) const {
    std::filesystem::remove(folder_ / "counters");
    return test::run({test::built("test/bin/gpu_workload"), job, type, n},
                     {{"FLAG_BACKEND=", "FLAG_TUNING=", "FLAG_GPU_TIMINGS=" + file_.string(),
                       "SOFTCUDA_STATS=" + (folder_ / "counters").string()}});
  }

  bool calls_cublas(const char* job, const char* type, const char* n) const {
    const test::Outcome outcome = run(job, type, n);
    cr_assert(test::contains(outcome.out, "info 0 on cuda-tuned"), "%s%s", outcome.out.c_str(), outcome.err.c_str());
    return nlohmann::json::parse(test::read_file(folder_ / "counters")).at("blas_calls") > 0;
  }

 private:
  test::Scratch folder_;
  test::Path file_;
};

}  // namespace

Test(tuned, follows_the_nearest_timing_of_each_routine_and_type) {
  const Timings timings(
      "gemm d 8 1 2 CARD \r\n\ngemm d 64 2 1 CARD\ntrsm z 32 2e-3 1e-3 CARD\ntrmm z 8 2 1 another card\nherk d 9 2 1 "
      "CARD");
  cr_expect_not(timings.calls_cublas("gemm", "d", "16"));
  cr_expect(timings.calls_cublas("gemm", "d", "32"));
  cr_expect_not(timings.calls_cublas("gemm", "s", "32"));
  cr_expect(timings.calls_cublas("trsm", "z", "16"));
  cr_expect_not(timings.calls_cublas("trmm", "z", "16"));
  cr_expect(timings.calls_cublas("chol", "d", "140"));
  cr_expect_not(timings.calls_cublas("chol", "s", "140"));
}

Test(tuned, follows_the_tuning_file) {
  const Timings timings(R"({"version": 1, "routines": [
    {"device": "CARD", "routine": "gemm", "type": "double", "n": 8, "ours": 1, "vendor": 2},
    {"device": "CARD", "routine": "gemm", "type": "float", "n": 8, "ours": 2, "vendor": 1}]})");
  cr_expect(!timings.calls_cublas("gemm", "d", "16") && timings.calls_cublas("gemm", "s", "16"));
}

Test(tuned, takes_cublas_for_large_products_only_without_timings) {
  const Timings none("");
  cr_expect(none.calls_cublas("gemm", "s", "1450"));
  for (const char* job : {"gemm", "chol", "lu", "qr", "trsm", "trmm"}) {
    cr_expect_not(none.calls_cublas(job, "d", "140"), "%s", job);
  }
  for (const char* job : {"gemv@0", "hemv@0"}) cr_expect_not(none.calls_cublas(job, "s", "600"), "%s", job);
}

Test(tuned, a_timing_does_not_serve_distant_sizes) {
  const Timings timings("gemm s 32 1 2 CARD\ngemm d 512 2 1 CARD\n");
  cr_expect(timings.calls_cublas("gemm", "s", "1450"));
  cr_expect_not(timings.calls_cublas("gemm", "d", "64"));
}

Test(tuned, scalars_on_the_device_go_to_our_kernels_whatever_the_timings) {
  const Timings timings("gemm d 8 2 1 CARD\n");
  cr_expect(timings.calls_cublas("gemm", "d", "8"));
  cr_expect_not(timings.calls_cublas("device-scalars", "d", "8"));
}

Test(tuned, stays_the_default_without_a_usable_timing) {
  for (const auto& [text, warning] : {std::pair{"gemm d 4 2 1 another card\n", ""},
                                      {"gemn d 4 2 1 CARD\n", "damaged: line 1 is neither"},
                                      {"gemm d 4 2 1 CARD\ngemm d 8 fast\n", "damaged: line 2 is neither"}}) {
    const Timings timings(text);
    cr_expect_not(timings.calls_cublas("gemm", "d", "4"));
    const std::string err = timings.run("gemm", "d", "4").err;
    cr_expect(*warning ? test::contains(err, warning) : err.empty(), "%s", err.c_str());
  }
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
  cr_expect_eq(std::memcmp(&tuned, &own, sizeof own), 0);
}
