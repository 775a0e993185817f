// What a product with a spread matrix asks of the GPUs.

#include "counters.hpp"

using nlohmann::json;

Test(spread_counters, only_vectors_are_copied_and_the_host_never_waits) {
  test::emulate_three_devices();
  constexpr long n = 96, vector_bytes = n * sizeof(double);
  for (const flag::Device& gpu : test::counted()) {
    for (const std::string job : {"gemv", "gemv-t", "hemv"}) {
      for (const long devices : {2, 3}) {
        const auto costs = [&](int block, bool peer_access) {
          test::allow_peer_access(gpu, peer_access);
          const std::string layout = "/" + std::to_string(block) + "/" + std::to_string(devices);
          return test::costs_of({job + layout, "d", std::to_string(n)}, gpu);
        };
        const flag::Counters few = costs(32, true), many = costs(4, true), bounced = costs(4, false);
        const long copied = 2 * (devices - 1) * vector_bytes;
        // On CUDA, peer access is first tried with a word each way, which the host reads.
        const long tried = test::is_emulated(gpu) ? 2 * (devices - 1) * 8 : 0;
        cr_expect_eq(many.bytes_between_devices - tried, copied, "%s: %ld", job.c_str(), many.bytes_between_devices);
        cr_expect_eq(many.bytes_to_host, tried);
        cr_expect_eq(bounced.bytes_to_host, copied);
        cr_expect_eq(many.launches, few.launches);
        cr_expect_eq(many.host_waits, few.host_waits);
        cr_expect_eq(many.releases, many.allocations);
      }
    }
  }
}

// If the GPUs took turns, the longest chain would have all the flops.
Test(spread_counters, the_gpus_work_side_by_side) {
  test::emulate_three_devices();
  for (const bool peer_access : {true, false}) {
    test::emulate_peer_access(peer_access);
    for (const char* job : {"gemv/32/3", "hemv/32/3"}) {
      const json counters = test::profile_of({job, "d", "576"});
      const double share = counters.at("chain_flops").get<double>() / counters.at("flops").get<double>();
      cr_expect_lt(share, 0.45, "%s: the longest chain has %.3f of the flops", job, share);
    }
  }
}
