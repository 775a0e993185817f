// What the low-bit kernel loads and executes, from the emulator's profile.
#include <cstdlib>

#include "counters.hpp"

namespace {

using nlohmann::json;

// Enough rows for the largest blocks on 170 multiprocessors, and a whole step of the default plan in each.
constexpr int rows = 4096, columns = 2048;

json qgemv_counters(int bits, int group_size, int offset) {
  std::string job = "qgemv";
  for (const int number : {bits, group_size, columns, offset}) job += " " + std::to_string(number);
  const json kernels = test::profile_of({job, "s", std::to_string(rows)}, test::device_or_skip("cuda")).at("kernels");
  for (const auto& [name, counters] : kernels.items()) {
    if (test::contains(name, "Qgemv")) return counters;
  }
  cr_assert_fail("no low-bit kernel ran: %s", kernels.dump().c_str());
  return {};
}

void expect_efficient(int bits, int group_size, int first_offset, int last_offset) {
  double efficiency = 1, conflicts = 1;
  for (int offset = first_offset; offset <= last_offset; ++offset) {
    const json kernel = qgemv_counters(bits, group_size, offset);
    cr_expect_eq(test::count(kernel, "local_bytes_moved") + test::count(kernel, "atomics"), 0);
    efficiency = std::min(efficiency, kernel.at("load_efficiency").get<double>());
    conflicts = std::max(conflicts, kernel.at("bank_conflict_ratio").get<double>());
  }
  std::printf(
      "qgemv, %d bits in groups of %3d, at offsets %d to %2d: load efficiency at least %.3f, bank-conflict ratio at "
      "most %.3f\n",
      bits, group_size, first_offset, last_offset, efficiency, conflicts);
  cr_expect_geq(efficiency, 0.9);
  // With 16 weights to a packet, a warp stages two packets of x, which share four banks.
  cr_expect_leq(conflicts, bits == 8 || group_size == 16 ? 1.15 : 1.05);
}

}  // namespace

// `make kernel-report` asks for every offset of x in a sector, and for each of the kernels.
Test(vector_report, qgemv_loads_whole_sectors_with_few_conflicts) {
  if (!std::getenv("FLAG_KERNEL_REPORT")) return expect_efficient(4, 128, 1, 1);
  expect_efficient(4, 128, 0, 15);
  for (const auto& [bits, group_size] : {std::pair{4, 32}, {4, 16}, {8, 128}}) expect_efficient(bits, group_size, 0, 1);
}
