// What whole processes ask of a GPU, and what they load.
#include <cstdlib>

#include "counters.hpp"
#include "shapes.hpp"

namespace {

using nlohmann::json;
using test::costs_of, test::count, test::profile_of, test::expect_efficient, test::Job, test::kernel_of,
    test::output_of;

void expect_no_waits_in_loop(const std::string& job, const std::string& plan, int order = 8) {
  const std::string work = job + " " + plan;
  for (const flag::Device& gpu : test::counted()) {
    const flag::Counters many = costs_of({job, "z", std::to_string(5 * order), plan}, gpu);
    const flag::Counters growth = many - costs_of({job, "z", std::to_string(order), plan}, gpu);
    const std::string name = gpu.backend_name() + ": " + work;
    cr_expect_eq(growth.host_waits, 0, "%s: %ld more waits", name.c_str(), growth.host_waits);
    cr_expect(growth.bytes_to_host == 0 && growth.bytes_to_device == 0, "%s: %ld more bytes", name.c_str(),
              growth.bytes_moved);
    cr_expect_leq(many.bytes_to_host, 16, "%s: more than the status words came to the host", name.c_str());
  }
}

void expect_no_waits_in_variants(const std::string& operation) {
  for (const flag::Variant& variant : flag::operation(operation).variants) {
    expect_no_waits_in_loop(operation, variant.name + (variant.name.starts_with("unb_") ? "" : ":4"));
  }
  expect_no_waits_in_loop(operation, "recursive:4");
}

flag::Device weak_card_or_skip() {
  const flag::Device gpu = test::gpu_or_skip();
  if (!flag::has_weak_double(gpu)) test::skip("needs a card with weak FP64");
  return gpu;
}

void skip_if_cublas_is_preloaded() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  if (preloaded && test::contains(preloaded, "libcublas")) test::skip("cuBLAS is preloaded");
}

// The emulator preloads cuBLAS after the runtime.
std::string preload_without_cublas() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  std::string preload = preloaded ? preloaded : "";
  if (const std::size_t cublas = preload.find("libcublas"); cublas != std::string::npos) {
    preload.resize(preload.rfind(' ', cublas));
  }
  return "LD_PRELOAD=" + preload;
}

}  // namespace

Test(host_waits, do_not_grow_in_chol) { expect_no_waits_in_variants("chol"); }
Test(host_waits, do_not_grow_in_trsm) { expect_no_waits_in_variants("trsm"); }
Test(host_waits, do_not_grow_in_trmm) { expect_no_waits_in_variants("trmm"); }
Test(host_waits, do_not_grow_in_lu) { expect_no_waits_in_variants("lu"); }
Test(host_waits, do_not_grow_in_qr) { expect_no_waits_in_variants("qr"); }
Test(host_waits, do_not_grow_in_the_default_lu_and_qr) {
  for (const char* job : {"lu", "qr"}) expect_no_waits_in_loop(job, "");
}
Test(host_waits, do_not_grow_in_the_default_plan) { expect_no_waits_in_loop("chol-upper", "", 40); }
Test(host_waits, do_not_grow_in_a_c_scope) { expect_no_waits_in_loop("chol-in-c", ""); }
Test(host_waits, do_not_grow_with_scalars_on_the_device) { expect_no_waits_in_loop("device-scalars", ""); }

Test(host_waits, random_matrices_and_ints_stay_on_the_device) {
  for (const flag::Device& gpu : test::counted()) {
    const flag::Counters costs = costs_of({"fill", "d", "40"}, gpu);
    cr_expect(costs.bytes_to_device == 0 && costs.bytes_to_host == 8, "%ld bytes moved", costs.bytes_moved);
  }
}

Test(exit, leaves_no_allocations) {
  for (const flag::Device& gpu : test::counted()) {
    for (const char* job : {"chol", "trsm", "thread"}) {
      const flag::Counters costs = costs_of({job, "d", "40"}, gpu);
      cr_expect_gt(costs.allocations, 0);
      cr_expect_eq(costs.releases, costs.allocations, "%s left %ld", job, costs.allocations - costs.releases);
    }
  }
}

Test(weak_fp64, tensor_cores_are_left_idle) {
  const flag::Device gpu = weak_card_or_skip();
  for (const char* job : {"gemm", "trsm", "chol", "lu", "qr"}) {
    const json kernels = profile_of({job, "dz", "140"}, gpu).at("kernels");
    for (const auto& [name, kernel] : kernels.items())
      cr_expect_eq(count(kernel, "tensor_flops"), 0, "%s", name.c_str());
  }
}

Test(weak_fp64, chol_factors_each_diagonal_block_once) {
  weak_card_or_skip();
  const auto flops_at = [](const char* n) { return count(kernel_of({"chol", "d", n}, "CholPanel"), "scalar_flops"); };
  cr_expect_leq(flops_at("256"), 2 * flops_at("128"));
}

Test(kernels, a_transposing_copy_is_coalesced) {
  for (const char* type : {"s", "d"}) expect_efficient(kernel_of({"own-kernels", type, "96"}, "MapTransposing"), 0.99);
}

Test(counters, a_plan_picks_the_tile_of_a_product) {
  const flag::Device gpu = test::device_or_skip("cuda");
  const auto runs_large_tiles = [&](const char* plan) {
    const json kernels = profile_of({"chol", "s", "64", plan}, gpu).at("kernels");
    return std::ranges::any_of(kernels.get<json::object_t>(),
                               [](const auto& kernel) { return test::contains(kernel.first, "128, 128, 8, 16, 8"); });
  };
  cr_expect(runs_large_tiles("var3:32{herk=leaf[rows=128]}") && !runs_large_tiles("var3:32"));
}

// On aligned whole tiles, in every transposition. `make kernel-report` shows the lines that this prints.
Test(kernel_report, every_gemm_kernel_is_efficient) {
  const flag::Device gpu = test::device_or_skip("cuda");
  for (const test::Shape& shape : test::shapes_of(gpu)) {
    setenv("FLAG_GEMM_TILE", shape.name.c_str(), 1);
    const std::string letter(1, "sdcz"[static_cast<int>(shape.type) - FLAG_FLOAT]);
    const json kernels = profile_of({"gemm", letter, "128"}, gpu).at("kernels");
    double loads = 1, conflicts = 1, on_tensor_cores = 1;
    long launches = 0;
    for (const auto& [name, kernel] : kernels.items()) {
      if (!test::contains(name, "Gemm")) continue;
      expect_efficient(kernel, 0.95);
      const double tensor = kernel.at("tensor_flops");
      launches += count(kernel, "launches");
      loads = std::min(loads, kernel.at("load_efficiency").get<double>());
      conflicts = std::max(conflicts, kernel.at("bank_conflict_ratio").get<double>());
      on_tensor_cores = std::min(on_tensor_cores, tensor / (tensor + kernel.at("scalar_flops").get<double>()));
    }
    cr_expect_eq(launches, 4);
    if (shape.name.starts_with("tensor")) cr_expect_geq(on_tensor_cores, 0.95, "%s", shape.name.c_str());
    std::printf("%s %-26s load efficiency %.3f, bank-conflict ratio %.3f, flops on tensor cores %5.1f%%\n",
                letter.c_str(), shape.name.c_str(), loads, conflicts, 100 * on_tensor_cores);
  }
}

// `make kernel-report` asks for every offset in a line, and shows what this prints. The ends of a column waste a few
// sectors whatever its length, so the order must not be small.
Test(vector_report, loads_stay_aligned_and_symv_reads_half) {
  const flag::Device gpu = test::device_or_skip("cuda");
  const bool every_offset = std::getenv("FLAG_KERNEL_REPORT") != nullptr;
  for (const auto& [type, line] : {std::pair{"s", 32}, {"d", 16}, {"c", 16}, {"z", 8}}) {
    if (!every_offset && *type != 's') continue;
    double gemv_sectors = 0;
    for (const std::string job : {"gemv", "gemv-t", "hemv", "hemv-upper"}) {
      double efficiency = 1, max_sectors = 0;
      for (int offset = 0; offset < (every_offset ? line : 2); ++offset) {
        const json kernels = profile_of({job + "@" + std::to_string(offset), type, "1280"}, gpu).at("kernels");
        double bytes = 0, sectors = 0;
        for (const json& kernel : kernels) {
          cr_expect_eq(count(kernel, "local_bytes_moved") + count(kernel, "atomics"), 0, "%s", kernel.dump().c_str());
          bytes += kernel.at("bytes_loaded").get<double>();
          sectors += kernel.at("sectors_loaded").get<double>();
        }
        if (gemv_sectors == 0) gemv_sectors = sectors;
        efficiency = std::min(efficiency, bytes / (32 * sectors));
        max_sectors = std::max(max_sectors, sectors);
      }
      const double traffic = max_sectors / gemv_sectors;
      cr_expect_geq(efficiency, 0.9, "%s in %s", job.c_str(), type);
      cr_expect(traffic > 0.5 && traffic <= (job.starts_with("hemv") ? 0.6 : 1.05), "%s in %s loads %.3f", job.c_str(),
                type, traffic);
      if (every_offset) {
        std::printf(
            "%s %-10s at offsets 0 to %2d: load efficiency at least %.3f, at most %.3f of the aligned GEMV's bytes\n",
            type, job.c_str(), line - 1, efficiency, traffic);
      }
    }
  }
}

Test(loading, cuda_calls_no_vendor_routine) {
  for (const char* job : {"chol", "trsm", "trmm"}) {
    cr_expect_eq(count(profile_of({job, "sz", "150"}, test::device_or_skip("cuda")), "blas_calls"), 0);
  }
}

Test(loading, cuda_does_not_load_cublas) {
  test::device_or_skip("cuda");
  cr_expect_eq(output_of({"chol", "d", "150"}, {"FLAG_BACKEND=cuda", preload_without_cublas()}),
               "info 0 on cuda without cuBLAS\n");
}

Test(loading, another_back_end_does_not_load_cublas) {
  skip_if_cublas_is_preloaded();
  cr_expect_eq(output_of({"chol", "d", "8"}, {"FLAG_BACKEND=cpu"}), "info 0 on cpu without cuBLAS\n");
}

Test(loading, looking_for_a_gpu_does_not_load_cublas) {
  skip_if_cublas_is_preloaded();
  cr_expect_eq(output_of({"chol", "d", "8"}, {"FLAG_BACKEND=", "CUDA_VISIBLE_DEVICES=-1"}),
               "info 0 on cpu without cuBLAS\n");
}

Test(loading, a_gpu_is_the_default) {
  test::gpu_or_skip();
  cr_expect_eq(output_of({"chol", "d", "8"}, {"FLAG_BACKEND="}), "info 0 on cuda-tuned with cuBLAS\n");
}

Test(loading, the_default_is_cuda_if_cublas_cannot_be_loaded) {
  test::gpu_or_skip();
  const test::Scratch folder;
  for (const char* name : {"libcublas.so.12", "libcublas.so.13"}) folder.write(name, "damaged");
  const char* path = std::getenv("LD_LIBRARY_PATH");
  const std::string hiding = "LD_LIBRARY_PATH=" + folder.path().string() + ":" + (path ? path : "");
  cr_expect_eq(output_of({"chol", "d", "8"}, {"FLAG_BACKEND=", hiding, preload_without_cublas()}),
               "info 0 on cuda without cuBLAS\n");
}
