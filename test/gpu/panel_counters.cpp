// What the factorizations' panels may cost. `make kernel-report` shows the lines printed here.
#include "counters.hpp"

namespace {

using nlohmann::json;
using test::count, test::kernel_of;

void report(const char* name, const json& kernel, double barriers) {
  std::printf("%-10s %.2f barriers for each column, bank-conflict ratio %.3f, load efficiency %.3f\n", name, barriers,
              kernel.at("bank_conflict_ratio").get<double>(), kernel.at("load_efficiency").get<double>());
}

// How much more the job costs at the second order than at the first.
flag::Counters growth(const char* job, const char* type, const char* small, const char* large,
                      const flag::Device& gpu) {
  return test::costs_of({job, type, large}, gpu) - test::costs_of({job, type, small}, gpu);
}

}  // namespace

Test(panel_report, chol_has_one_barrier_for_four_columns_and_no_conflicts) {
  constexpr long order = 128;
  for (const char* job : {"chol", "chol-upper"}) {
    const json kernel = kernel_of({job, "d", std::to_string(order)}, "CholPanel");
    cr_expect_eq(count(kernel, "launches"), 1);
    cr_expect_leq(count(kernel, "barriers"), order / 4 + 1);
    test::expect_efficient(kernel, 0.9);
    report(job, kernel, static_cast<double>(count(kernel, "barriers")) / order);
  }
}

Test(panel_report, chol_uses_the_tensor_cores_where_gemm_does) {
  const flag::Device gpu = test::device_or_skip("cuda");
  const auto on_tensor_cores = [&](const char* job, const char* name) {
    return count(kernel_of({job, "d", "128"}, name, gpu), "tensor_flops") > 0;
  };
  cr_expect_eq(on_tensor_cores("chol", "CholPanel"), on_tensor_cores("gemm", "Gemm"));
}

// One launch of the panel kernel reaches order 384 on a card, and only 256 with sim's four multiprocessors.
Test(panel_report, chol_takes_two_launches_for_each_panel) {
  for (const flag::Device& gpu : test::counted(test::kernels_or_skip())) {
    const bool is_sim = gpu.backend_name() == "sim";
    cr_expect_eq(growth("chol", "s", "128", is_sim ? "256" : "384", gpu).launches, is_sim ? 2 : 4);
  }
}

// Three blocks share the 16 columns, and read and write each element once.
Test(panel_report, a_tall_panel_takes_one_launch_and_stays_in_registers) {
  constexpr long rows = 704, columns = 16, blocks = 3;
  for (const auto& [job, name] : {std::pair{"tall-lu", "LuPanel"}, {"tall-qr", "QrPanel"}}) {
    const json kernel = kernel_of({job, "d", std::to_string(rows)}, name);
    cr_expect_eq(count(kernel, "launches"), 1);
    cr_expect_eq(count(kernel, "local_bytes_moved"), 0);
    cr_expect_leq(count(kernel, "barriers"), blocks * (3 * columns + 2), "%s", kernel.dump().c_str());
    cr_expect_leq(count(kernel, "bytes_stored"), 3 * rows * columns * 8 / 2, "%s", kernel.dump().c_str());
    report(job, kernel, static_cast<double>(count(kernel, "barriers")) / (blocks * columns));
  }
}

Test(panel_report, a_panel_in_one_block_is_read_once) {
  constexpr long rows = 256, columns = 16;
  for (const auto& [job, name] : {std::pair{"tall-lu", "LuPanel"}, {"tall-qr", "QrPanel"}}) {
    const json kernel = kernel_of({job, "d", std::to_string(rows)}, name);
    cr_expect_eq(count(kernel, "bytes_loaded"), rows * columns * 8, "%s", kernel.dump().c_str());
    cr_expect_leq(kernel.at("bank_conflict_ratio").get<double>(), 1.05, "%s", kernel.dump().c_str());
  }
}

// Order 2048 has 64 panels, and so takes at most 192 and 256.
Test(panel_report, lu_and_qr_take_three_and_four_calls_for_each_panel_and_no_allocation) {
  for (const flag::Device& gpu : test::counted()) {
    for (const auto& [job, calls] : {std::pair{"lu", 3}, {"qr", 4}}) {
      const flag::Counters more = growth(job, "s", "64", "160", gpu);
      cr_expect_eq(more.launches, 3L * calls, "%s: %ld", job, more.launches);
      cr_expect(more.allocations == 0 && more.host_waits == 0, "%s", job);
    }
  }
}

Test(panel_report, a_solve_with_one_vector_takes_one_launch) {
  for (const flag::Device& gpu : test::counted(test::kernels_or_skip())) {
    cr_expect_eq(growth("trsv", "d", "8", "700", gpu).launches, 0);
  }
}

Test(panel_report, a_solve_with_one_vector_stays_in_registers) {
  const flag::Device gpu = test::device_or_skip("cuda");
  cr_expect_eq(count(kernel_of({"trsv", "d", "700"}, "VectorSolve", gpu), "local_bytes_moved"), 0);
}
