// What whole processes ask of CUDA, as softcuda counts it, and what they load.
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "gpu.hpp"

namespace {

using Job = std::vector<std::string>;
using nlohmann::json;

std::string output_of(Job job, const std::vector<std::string>& environment) {
  job.insert(job.begin(), test::built("test/bin/gpu_workload"));
  const test::Outcome outcome = test::run(job, {environment});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  return outcome.out;
}

json counters_of(const Job& job) {
  if (!test::is_softcuda(test::gpu_or_skip())) cr_skip_test("needs softcuda's counters");
  const test::Scratch folder;
  const test::Path file = folder / "counters.json";
  const std::string output = output_of(job, {"FLAG_BACKEND=cublas", "SOFTCUDA_STATS=" + file.string()});
  cr_assert(test::contains(output, "info 0 on cublas"), "%s", output.c_str());
  return json::parse(test::read_file(file));
}

long count(const json& counters, const char* key) { return counters.at(key).get<long>(); }

void expect_no_waits_in_loop(const std::string& job, const std::string& plan, int order = 8) {
  const json few = counters_of({job, "z", std::to_string(order), plan});
  const json many = counters_of({job, "z", std::to_string(5 * order), plan});
  const std::string name = job + " " + plan;
  cr_expect_gt(count(many, "operations"), count(few, "operations"), "%s did not iterate", name.c_str());
  for (const char* key : {"host_synchronisations", "bytes_d2h", "bytes_h2d"}) {
    cr_expect_eq(count(many, key), count(few, key), "%s: %s went from %ld to %ld", name.c_str(), key, count(few, key),
                 count(many, key));
  }
  cr_expect_leq(count(many, "bytes_d2h"), 8, "%s: more than a status word came to the host", name.c_str());
}

void expect_no_waits_in_variants(const std::string& operation) {
  test::gpu_or_skip();
  for (const flag::Variant& variant : flag::operation(operation).variants) {
    expect_no_waits_in_loop(operation, variant.name + (variant.name.starts_with("unb_") ? "" : ":4"));
  }
  expect_no_waits_in_loop(operation, "recursive:4");
}

// The counters of the one kernel with that name.
json kernel_of(const Job& job, std::string_view name) {
  const json kernels = counters_of(job).at("kernels");
  for (const auto& [full_name, counters] : kernels.items()) {
    if (test::contains(full_name, name)) return counters;
  }
  cr_assert_fail("no such kernel ran: %s", kernels.dump().c_str());
  return {};
}

void expect_efficient(const json& kernel, double coalescing) {
  const std::string text = kernel.dump();
  cr_expect_eq(count(kernel, "local_bytes_moved"), 0, "%s", text.c_str());
  cr_expect_leq(kernel.at("bank_conflict_ratio").get<double>(), 1.05, "%s", text.c_str());
  cr_expect_geq(kernel.at("load_efficiency").get<double>(), coalescing, "%s", text.c_str());
  cr_expect_geq(kernel.at("store_efficiency").get<double>(), coalescing, "%s", text.c_str());
}

void skip_if_cublas_is_preloaded() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  if (preloaded && test::contains(preloaded, "libcublas")) cr_skip_test("cuBLAS is preloaded");
}

}  // namespace

Test(host_waits, do_not_grow_in_chol) { expect_no_waits_in_variants("chol"); }
Test(host_waits, do_not_grow_in_trsm) { expect_no_waits_in_variants("trsm"); }
Test(host_waits, do_not_grow_in_trmm) { expect_no_waits_in_variants("trmm"); }
Test(host_waits, do_not_grow_in_the_default_plan) { expect_no_waits_in_loop("chol-upper", "", 40); }
Test(host_waits, do_not_grow_in_a_c_scope) { expect_no_waits_in_loop("chol-in-c", ""); }
Test(host_waits, do_not_grow_with_scalars_on_the_device) { expect_no_waits_in_loop("device-scalars", ""); }

Test(exit, leaves_no_allocations) {
  for (const char* job : {"chol", "trsm", "thread"}) {
    const json counters = counters_of({job, "d", "40"});
    cr_expect_gt(count(counters, "allocations"), 0);
    cr_expect_eq(count(counters, "live_allocations"), 0, "%s left %ld bytes", job, count(counters, "live_bytes"));
  }
}

Test(kernels, chol_has_one_barrier_for_four_columns_and_no_conflicts) {
  constexpr long order = 128;
  for (const char* job : {"chol", "chol-upper"}) {
    const json kernel = kernel_of({job, "d", std::to_string(order)}, "chol_block");
    cr_expect_eq(count(kernel, "launches"), 1);
    cr_expect_leq(count(kernel, "barriers"), order / 4 + 1);
    expect_efficient(kernel, 0.9);
  }
}

Test(kernels, a_transposing_copy_is_coalesced) {
  for (const char* type : {"s", "d"}) expect_efficient(kernel_of({"own-kernels", type, "96"}, "map_transposing"), 0.99);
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
  cr_expect_eq(output_of({"chol", "d", "8"}, {"FLAG_BACKEND="}), "info 0 on cublas with cuBLAS\n");
}
