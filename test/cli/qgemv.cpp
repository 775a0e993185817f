// `flag compare qgemv`, and the low-bit tables of flag_bench.
#include <algorithm>
#include <cstdlib>
#include <set>

#include "flag.hpp"

using namespace test;
using nlohmann::json;

namespace {

json compared_qgemv(const Session& session, Words arguments, int status = 0) {
  arguments.insert(arguments.begin(), {"compare", "qgemv", "--rounds", "1", "--threads", "1"});
  return session.json(arguments, status);
}

json row_named(const json& report, const std::string& name) {
  for (const json& row : report["rows"]) {
    if (row["name"] == name) return row;
  }
  cr_assert_fail("no row is named %s: %s", name.c_str(), report["rows"].dump().c_str());
  return {};
}

double bytes_of(const json& row) { return row["gb_per_second"].get<double>() * row["seconds"].get<double>() * 1e9; }

}  // namespace

Test(compare_qgemv, times_every_setting_and_times_an_empty_kernel) {
  for (const std::string& backend : backends()) {
    const json report = compared_qgemv(Session(), {"--n", "70", "--group", "32", "--backend", backend});
    std::set<std::string> plans;
    for (const json& row : report["rows"]) {
      cr_expect(row["ok"] == true && row["residual"].get<double>() < 4, "%s", row.dump().c_str());
      if (row["peer"] == false) plans.insert(row["plan"].get<std::string>());
    }
    const bool on_host = flag::Device(backend).on_host();
    cr_expect_eq(plans.size(), on_host ? 1 : 1 + 3 * 3, "%s", backend.c_str());
    cr_expect(on_host || plans.contains("leaf[unroll=4,reduce=native]"), "%s", backend.c_str());
    for (const char* key : {"dispatch_seconds", "dispatch_and_wait_seconds"}) {
      cr_expect_neq(report["backends"][0].at(key).is_number(), on_host, "%s on %s", key, backend.c_str());
    }
  }
}

// Uniform numbers rounded to a grid of 2^bits points are off by about 2^-bits of their size.
Test(compare_qgemv, reports_the_quantization_error_apart_from_the_residual) {
  for (const int bits : {4, 8}) {
    const json report =
        compared_qgemv(Session(), {"--n", "128", "--bits", std::to_string(bits), "--group", "64", "--activations",
                                   "bfloat16", "--zero-points", "unpacked", "--backend", "cpu"});
    const json& loss = report["quantization"][0];
    cr_expect_float_eq(loss["error"].get<double>() * (1 << bits), 1, 0.15, "%s", loss.dump().c_str());
    cr_expect_eq(loss["bits_per_weight"].get<double>(), bits + 0.5);
    const json own = row_named(report, "default");
    cr_expect(own["residual"].get<double>() > 0.01 && own["residual"].get<double>() <= 1, "%s", own.dump().c_str());
    cr_expect_float_eq(bytes_of(own), 128 * 128 * (bits + 0.5) / 8 + 2 * 128 * 2, 0.01);
  }
}

Test(compare_qgemv, takes_a_matrix_of_any_shape) {
  const Session session;
  session.write("wide.csv", "-8,1,2\n3,-8,0\n");
  const json report = compared_qgemv(session, {"--matrix", "wide.csv", "--backend", "cpu"});
  cr_expect(report["quantization"][0]["error"] == 0 && row_named(report, "default")["residual"].get<double>() < 4);
}

Test(compare_qgemv, leaves_out_the_back_ends_that_cannot_start) {
  const auto known = flag::backends();
  const auto absent = std::ranges::find(known, false, &flag::BackendStatus::available);
  if (absent == known.end()) skip("every back end starts");
  const Session session;
  const json report = compared_qgemv(session, {"--n", "16", "--backend", absent->name + ",cpu"});
  cr_expect(report["backends"].size() == 1 && contains(report["notes"][0].get<std::string>(), "was left out"));
  session.expect_failure({"compare", "qgemv", "--backend", absent->name}, 2, {absent->name, absent->reason});
  session.expect_failure({"compare", "qgemv", "--backend", "abacus,cpu"}, 2, {"abacus"});
}

Test(compare_qgemv, names_a_bad_option) {
  const Session session;
  session.write("complex.csv", "1+2j,3\n");
  for (const auto& [options, message] :
       std::vector<std::pair<Words, std::string>>{{{"--group", "48"}, "the group size is 48"},
                                                  {{"--group", "-1"}, "the group size is -1"},
                                                  {{"--bits", "3"}, "4 or 8 bits, and not 3"},
                                                  {{"--activations", "double"}, "one of float, half, bfloat16"},
                                                  {{"--zero-points", "some"}, "one of none, packed, unpacked"},
                                                  {{"--type", "d"}, "in place of --type"},
                                                  {{"--block", "8"}, "--block does not apply"},
                                                  {{"--trans", "t"}, "--trans does not apply"},
                                                  {{"--n", "3000000"}, "memory"},
                                                  {{"--matrix", "complex.csv"}, "takes real weights"}}) {
    Words arguments{"compare", "qgemv", "--backend", "cpu"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    session.expect_failure(arguments, 2, {message});
  }
  session.expect_failure({"compare", "chol", "--bits", "4"}, 2, {"--bits", "does not apply to chol"});
}

Test(compare_qgemv, goes_on_without_onnx_runtime) {
  for (const auto& [program, reason] :
       {std::pair{"", "is not set"}, {"/nonexistent", "cannot run"}, {"/bin/true", "ended early"}}) {
    const Outcome outcome = Session().flag({"compare", "qgemv", "--n", "16", "--rounds", "1", "--backend", "cpu"},
                                           {std::string("FLAG_ONNX_PEER=") + program});
    cr_expect(outcome.status == 0 && contains(outcome.out, reason), "%s%s", outcome.out.c_str(), outcome.err.c_str());
  }
}

Test(compare_qgemv, hands_onnx_runtime_the_same_bytes) {
  if (!std::getenv("FLAG_ONNX_PEER")) skip("needs ONNX Runtime, which `make test-onnx` fetches");
  for (const char* zero_points : {"none", "packed", "unpacked"}) {
    const json report = compared_qgemv(Session(), {"--n", "200", "--zero-points", zero_points, "--backend", "cpu"});
    cr_expect(row_named(report, "ONNX Runtime")["residual"].get<double>() < 4);
  }
}

Test(bench, prints_the_low_bit_table) {
  const Outcome outcome = run({built("flag_bench"), "qgemv", "--quick", "--every-case"});
  cr_expect(outcome.status == 0 && contains(outcome.out, "8 bits in groups of 128"), "%s", outcome.err.c_str());
}

Test(bench, prints_the_low_bit_table_of_a_gpu) {
  device_or_skip("cuda");
  const Outcome outcome = run({built("flag_bench"), "gpu-qgemv", "--quick"});
  cr_expect(outcome.status == 0 && contains(outcome.out, "4 bits in groups of 128"), "%s", outcome.err.c_str());
}
