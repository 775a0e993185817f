// That flag_bench runs and judges rightly. No test depends on a speed.
#include <flamegpu/api/refinement.hpp>

#include <cmath>
#include <sstream>

#include "bench/targets.hpp"
#include "flag.hpp"

using namespace test;

namespace {

Outcome bench(Words arguments, const Setting& setting = {}) {
  arguments.insert(arguments.begin(), built("flag_bench"));
  return run(arguments, setting);
}

int lines_starting(const std::string& text, const std::string& start) {
  int count = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) count += line.starts_with(start);
  return count;
}

constexpr std::array table_operations{"chol", "lu", "qr", "trsm", "gemm"};

// How many numbers follow the size, in the operation's first line of the GPU table.
int figures_in(const std::string& table, const std::string& operation) {
  std::istringstream words(table.substr(table.find("\n" + operation + " ") + 1 + operation.size()));
  int count = -1;
  for (std::string word; words >> word && std::isdigit(word.back());) ++count;
  return count;
}

}  // namespace

Test(bench, a_target_is_met_by_its_ratio_or_by_leading_near_the_peak) {
  using flag::bench::host_target;
  const auto met = [](const char* operation, flag::Dim n, bool headline, double ratio, double share) {
    const auto target = host_target(operation, n, headline);
    return target && target->is_met(ratio, share);
  };
  cr_expect(met("chol", 250, true, 1.8, 0.1) && !met("trsm", 250, true, 1.79, 0.69));
  cr_expect(met("gemm", 4000, true, 1.05, 0.1) && !met("trmm", 4000, true, 1.04, 0.87));
  cr_expect(met("chol", 2000, true, 1.01, 0.85) && !met("chol", 2000, true, 0.99, 0.95));
  cr_expect(met("chol", 2000, false, 1, 0.1) && !met("chol", 2000, false, 0.99, 0.95));
  cr_expect(met("lu", 1000, true, 1.25, 0.1) && !met("qr", 1000, true, 1.24, 0.79) && met("qr", 4000, true, 1.15, 0.1));
  cr_expect(met("trinv", 1000, true, 1.1, 0.1) && !met("spdinv", 4000, true, 1.09, 0.87));
  cr_expect(met("lu", 1000, true, 1.01, 0.8) && met("spdinv", 4000, true, 1.01, 0.88));
  cr_expect(!met("chol", 1000, true, NAN, 0.9), "a missing peer meets nothing");
  cr_expect(!host_target("chol", 300, true) && !host_target("chol", 250, false));
}

Test(bench, prints_the_host_tables) {
  const Outcome outcome = bench({"speed", "cases", "overhead", "--quick", "--type", "d"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  for (const auto& [start, count] : {std::pair{"chol  ", 2 + 2},
                                     {"trsm  ", 8 + 2},
                                     {"trmm  ", 8},
                                     {"lu  ", 1},
                                     {"qr  ", 1},
                                     {"spdinv", 2},
                                     {"partition", 2}}) {
    cr_expect_eq(lines_starting(outcome.out, start), count, "%s in\n%s", start, outcome.out.c_str());
  }
  cr_expect(contains(outcome.out, flag::Device("cpu").name()) && contains(outcome.out, " of 16 targets met"));
  cr_expect_neq(contains(outcome.out, "NOT THE FAIR PEER"), contains(outcome.out, "OpenBLAS   0.3.34"));
}

Test(bench, sets_the_other_factorizations_and_batches_against_their_peers) {
  const Outcome outcome = bench({"factorizations", "batches", "--quick"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  for (const auto& [start, count] : {std::pair{"chol_piv", 1},
                                     {"qr_piv", 2},
                                     {"qr_gs", 1},
                                     {"tridiag", 1},
                                     {"chol  ", 1},
                                     {"lu  ", 1},
                                     {"qr  ", 1}}) {
    cr_expect_eq(lines_starting(outcome.out, start), count, "%s in\n%s", start, outcome.out.c_str());
  }
  const Outcome tall = bench({"factorizations", "--n", "60x10", "--rounds", "1"});
  cr_expect(tall.status == 0 && lines_starting(tall.out, "qr_gs") == 1 && lines_starting(tall.out, "tridiag") == 0);
  cr_expect_eq(bench({"speed", "--n", "60x10"}).status, 2);
}

Test(bench, shows_only_what_is_picked) {
  const Outcome outcome = bench({"speed", "--op", "trsm", "--n", "30,250", "--type", "d,c", "--rounds", "1"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  cr_expect(lines_starting(outcome.out, "trsm") == 8 && lines_starting(outcome.out, "chol") == 0);
  cr_expect(contains(outcome.out, "1.80x") && contains(outcome.out, " of 2 targets met"));
  for (const Words& bad : {Words{"sped"}, {"--op", "svd"}, {"--type", "q"}, {"--n", "0"}, {"--threads", "-1"}}) {
    const Outcome refused = bench(bad);
    cr_expect(refused.status == 2 && refused.out.empty(), "%s", bad[0].c_str());
  }
}

Test(bench, sets_two_cores_against_each_threaded_peer) {
  const auto met = [](const char* operation, flag::Dim n, double ratio, double share) {
    const auto target = flag::bench::two_core_target(operation, n);
    return target && target->is_met(ratio, share);
  };
  cr_expect(met("chol", 1000, 1.8, 0.1) && !met("chol", 1000, 1.79, 0.79));
  cr_expect(met("qr", 2000, 1.2, 0.1) && met("qr", 2000, 1.01, 0.85) && !met("lu", 1000, 2, 1));
  const Outcome outcome = bench({"cores", "--quick"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  for (const char* start : {"chol  ", "lu  ", "qr  ", "  SuperMatrix"}) {
    cr_expect_eq(lines_starting(outcome.out, start), 1, "%s in\n%s", start, outcome.out.c_str());
  }
}

Test(bench, sets_products_with_vectors_against_a_peer_streaming_and_an_odd_offset) {
  const Outcome outcome = bench({"vectors", "--quick", "--type", "d,z"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  for (const auto& [start, count] : {std::pair{"gemv  ", 8}, {"symv  ", 4}, {"hemv  ", 2}}) {
    cr_expect_eq(lines_starting(outcome.out, start), count, "%s in\n%s", start, outcome.out.c_str());
  }
  cr_expect(contains(outcome.out, " of 36 targets met"), "%s", outcome.out.c_str());
}

// These also fail if FLAG and the peer disagree on a result.
Test(bench, sets_small_calls_and_random_shapes_against_the_peers) {
  const Outcome outcome = bench({"small", "shapes", "--quick"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  const std::size_t sweep = outcome.out.find("Random shapes");
  cr_expect(lines_starting(outcome.out.substr(0, sweep), "dgetrf") == 4 &&
                contains(outcome.out, "geometric mean of 36 calls") && contains(outcome.out, " of 42 targets met"),
            "%s", outcome.out.c_str());
  const Outcome picked = bench({"small", "busy", "--quick", "--op", "chol", "--n", "9", "--threads", "2"});
  cr_expect(
      picked.status == 0 && lines_starting(picked.out, "dpotrf") == 2 && contains(picked.out, " of 2 targets met"),
      "%s", picked.out.c_str());
  const Outcome other = bench({"small", "busy", "--quick", "--op", "lu", "--type", "z", "--n", "9", "--threads", "1"});
  cr_expect(lines_starting(other.out, "zgetrf") == 1 && contains(other.out, "two or more threads"), "%s",
            other.out.c_str());
  cr_expect_eq(bench({"busy", "--n", "100000"}).status, 2);
}

Test(bench, times_and_sweeps_the_gpus_products_with_vectors) {
  device_or_skip("cuda");
  const Outcome outcome = bench({"gpu-vectors", "vector-sweep", "--quick", "--n", "24", "--type", "z", "--op", "hemv"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  cr_expect(contains(outcome.out, "cuBLAS atomics") && lines_starting(outcome.out, "hemv") == 1 + 7, "%s",
            outcome.out.c_str());
}

Test(bench, the_gpu_targets_follow_the_operation_and_the_size) {
  const auto target = [](const char* operation, flag::Dim n) {
    return flag::bench::gpu_target(operation, flag::Type::float64, n).value_or(0);
  };
  cr_expect(target("chol", 512) == 1.3 && target("chol", 4096) == 1.3 && target("chol", 4097) == 1);
  cr_expect(target("lu", 2047) == 0 && target("lu", 2048) == 1.2 && target("qr", 1024) == 0 && target("qr", 2048) == 1);
  cr_expect(target("trsm", 1024) == 1.3 && target("trsm", 4096) == 1 && target("gemm", 2048) == 0.9);
}

Test(bench, sets_the_default_back_end_beside_nvidias_routines) {
  device_or_skip("cublas");
  const Setting setting{{"FLAG_BACKEND="}};
  const Outcome outcome = bench({"gpu", "--quick", "--n", "40"}, setting);
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  const std::string usual = nlohmann::json::parse(run({built("flag"), "info", "--json"}, setting).out)["default"];
  cr_expect(contains(outcome.out, "Back end   " + usual + ":"), "%s", outcome.out.c_str());
  if (contains(outcome.out, "missing")) skip("cuSOLVER is missing");
  for (const char* name : table_operations) cr_expect_eq(figures_in(outcome.out, name), 6, "%s", outcome.out.c_str());
  cr_expect(contains(outcome.out, " of 2 targets met"), "%s", outcome.out.c_str());
}

Test(bench, without_a_peer_the_gpu_table_loses_its_columns_and_judges_nothing) {
  device_or_skip("sim");
  const Outcome outcome = bench({"gpu", "--quick", "--n", "12,100000000"}, {{"FLAG_BACKEND=sim"}});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  for (const char* name : table_operations) cr_expect_eq(figures_in(outcome.out, name), 3, "%s", outcome.out.c_str());
  for (const char* part : {"cuSOLVER   missing", "100000000  skipped", "0 of 0 targets met"})
    cr_expect(contains(outcome.out, part), "no %s in\n%s", part, outcome.out.c_str());
}

Test(bench, the_gpu_table_names_the_operations_that_it_has) {
  device_or_skip("sim");
  const Outcome outcome = bench({"gpu", "--op", "trmm"}, {{"FLAG_BACKEND=sim"}});
  cr_expect(contains(outcome.out, "has only chol, lu"), "%s", outcome.out.c_str());
}

Test(weak_fp64, the_gpu_table_sets_no_targets_and_suggests_float) {
  if (!flag::has_weak_double(device_or_skip("cuda-tuned"))) skip("needs a card with weak FP64");
  const Outcome outcome = bench({"gpu", "--quick", "--n", "12", "--op", "chol"}, {{"FLAG_BACKEND="}});
  cr_expect(contains(outcome.out, "--type s") && contains(outcome.out, "0 of 0 targets"), "%s", outcome.out.c_str());
}

Test(bench, the_gpu_table_needs_a_gpu) {
  const Outcome outcome = bench({"gpu"}, {{"FLAG_BACKEND=cpu"}});
  cr_expect(outcome.status == 2 && contains(outcome.err, "no GPU"), "%s", outcome.err.c_str());
}

Test(bench, sweeps_the_tiles_on_a_gpu) {
  device_or_skip("cublas");
  const Outcome outcome = bench({"gpu-tiles", "--quick", "--n", "40"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  cr_expect(contains(outcome.out, "cuda, replayed") && lines_starting(outcome.out, "   40") >= 4, "%s",
            outcome.out.c_str());
}

Test(bench, times_our_gpu_kernels) {
  device_or_skip("cuda");
  const Outcome outcome = bench({"kernels", "--quick", "--n", "24"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  cr_expect(lines_starting(outcome.out, "gemm") == 5 && lines_starting(outcome.out, "chol") == 1, "%s",
            outcome.out.c_str());
}

Test(bench, timings_are_stored_beside_those_of_other_cards) {
  device_or_skip("cublas");
  const Scratch folder;
  const Path file = folder.write("t.json", R"({"version": 1, "routines": [
    {"device": "another card", "routine": "gemm", "type": "double", "n": 24, "ours": 1, "vendor": 2}]})");
  const Setting setting{{"FLAG_BACKEND=", "FLAG_TUNING=" + file.string()}};
  for (int turn = 0; turn < 2; ++turn) {
    const Outcome outcome = run({built("flag_bench"), "timings", "--quick", "--n", "24", "--type", "d"}, setting);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  }
  const nlohmann::json timings = nlohmann::json::parse(read_file(file))["routines"];
  cr_expect(timings.size() == 7 && timings[0]["device"] == "another card", "%s", read_file(file).c_str());
}
