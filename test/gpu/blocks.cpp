// The launches, waits and copies of Cholesky by blocks. With --verbose, these print their figures.
#include "counters.hpp"

#include <criterion/logging.h>

#include <cstdlib>

namespace {

using nlohmann::json;
using test::costs_of, test::count;

constexpr long tile = 8;

test::Job cholesky(const std::string& way, long columns, long count, const char* plan = "", const char* types = "d") {
  return {way + ":" + std::to_string(tile) + ":" + std::to_string(count), types, std::to_string(columns * tile), plan};
}

// The first run opens the streams, and a larger matrix uses more of them.
long waits_in_second_run(long columns, int devices, const flag::Device& gpu) {
  const auto costs = [&](const char* types) { return costs_of(cholesky("spread", columns, devices, "", types), gpu); };
  return (costs("dd") - costs("d")).host_waits;
}

// Each tile of the factor has one version that others read. Those in row i are read by the owners of the columns up
// to i, but for their own.
long tiles_that_others_need(long columns, long devices) {
  long tiles = 0;
  for (long j = 0; j < columns; ++j) {
    for (long i = j + 1; i < columns; ++i) tiles += std::min(i - j, devices - 1);
  }
  return tiles;
}

// To the nearest, since a word is copied to try each pair of GPUs.
long tiles_in(long bytes) {
  constexpr long tile_bytes = tile * tile * sizeof(double);
  return (bytes + tile_bytes / 2) / tile_bytes;
}

}  // namespace

Test(by_blocks, launches_grow_linearly_with_the_block_columns) {
  for (const flag::Device& gpu : test::counted()) {
    for (const char* plan : {"", "var3:8"}) {
      const flag::Counters few = costs_of(cholesky("tiled", 16, 1, plan), gpu);
      const flag::Counters many = costs_of(cholesky("tiled", 32, 1, plan), gpu);
      cr_log_info("%s '%s': %ld launches for 16 block columns, and %ld for 32", gpu.backend_name().c_str(), plan,
                  few.launches, many.launches);
      cr_expect_gt(few.launches, 3L * 16);
      cr_expect_leq(many.launches, 2.25 * few.launches);
      cr_expect_eq(many.host_waits, few.host_waits);
    }
  }
}

// cuBLAS's flops are those of the mathematics. Our kernel for the diagonal pads a small tile, so these are larger.
Test(by_blocks, the_longest_chain_is_a_small_share_of_the_flops) {
  const flag::Device gpu = test::device_or_skip("cublas");
  for (const int devices : {1, 2}) {
    const json counters = test::profile_of({"tiled:32:" + std::to_string(devices), "d", "1024"}, gpu);
    const double share = counters.at("chain_flops").get<double>() / counters.at("flops").get<double>();
    cr_log_info("on %d devices, the longest chain has %.3f of the flops", devices, share);
    cr_expect_lt(share, 0.3 / devices);
  }
}

Test(by_blocks, a_tile_of_a_spread_matrix_is_copied_once_to_each_gpu_that_reads_it) {
  test::emulate_three_devices();
  for (const flag::Device& gpu : test::counted()) {
    for (const int devices : {1, 2, 3}) {
      const long needed = tiles_that_others_need(12, devices);
      test::allow_peer_access(gpu, true);
      const flag::Counters direct = costs_of(cholesky("spread", 12, devices), gpu);
      const long copied = tiles_in(direct.bytes_between_devices);
      cr_expect_eq(copied, needed, "%ld tiles were copied, not %ld", copied, needed);
      test::allow_peer_access(gpu, false);
      const flag::Counters bounced = costs_of(cholesky("spread", 12, devices), gpu);
      cr_expect_eq(bounced.bytes_between_devices, 0);
      cr_expect_eq(tiles_in((bounced - direct).bytes_to_host), needed);
      cr_expect_eq(tiles_in((bounced - direct).bytes_to_device), needed);
      cr_expect_eq(waits_in_second_run(12, devices, gpu), waits_in_second_run(6, devices, gpu));
    }
  }
}

// An ordinary matrix starts and ends on the first GPU, so the others' tiles also go out once and come back once.
Test(by_blocks, a_tile_of_an_ordinary_matrix_is_copied_once_for_each_version) {
  test::emulate_three_devices();
  test::emulate_peer_access(true);
  constexpr long columns = 12;
  for (const long devices : {2, 3}) {
    long tiles = tiles_that_others_need(columns, devices);
    for (long j = 0; j < columns; ++j) {
      const long read_at_home = std::max(columns - (j / devices + 1) * devices, 0L);
      if (j % devices != 0) tiles += 2 * (columns - j) - read_at_home;
    }
    for (const flag::Device& gpu : test::counted()) {
      const flag::Counters costs = costs_of(cholesky("tiled", columns, devices), gpu);
      const long copied = tiles_in(costs.bytes_between_devices);
      cr_expect_eq(copied, tiles, "%ld tiles were copied, not %ld", copied, tiles);
      cr_expect_eq(costs.releases, costs.allocations);
    }
  }
}

Test(by_blocks, peer_access_can_be_turned_off) {
  setenv("FLAG_PEER_ACCESS", "0", 1);
  for (const flag::Device& gpu : test::counted()) {
    cr_expect_eq(costs_of(cholesky("tiled", 4, 2), gpu).bytes_between_devices, 0);
  }
}

Test(by_blocks, a_replay_is_one_launch_of_a_graph) {
  for (const flag::Device& gpu : test::counted()) {
    const test::Job never = cholesky("replay", 6, 0), once = cholesky("replay", 6, 1),
                    thrice = cholesky("replay", 6, 3);
    const flag::Counters costs = costs_of(thrice, gpu), two_replays = costs - costs_of(once, gpu);
    cr_expect_eq(two_replays.host_waits, 2);
    cr_expect_eq(costs.releases, costs.allocations);
    // The emulator counts the kernels inside a graph as launches too.
    if (test::is_emulated(gpu)) {
      const json idle = test::profile_of(never, gpu);
      cr_expect(count(idle, "graph_launches") == 0 && count(idle, "flops") == 0);
      cr_expect_eq(count(test::profile_of(thrice, gpu), "graph_launches"), 3);
    } else {
      cr_expect(costs.launches == 3 && two_replays.launches == 2, "%ld launches", costs.launches);
    }
  }
}
