// Comparing as a library: what a front end other than the command relies on.
#include <nlohmann/json.hpp>

#include "support/support.hpp"
#include "tools/compare/compare.hpp"

// The namespace keeps this directive from the other files of the unit.
namespace library_tests {

using namespace flag;

namespace {

// A copy of one of the library's operations, as a user might define it.
const Operation& renamed(const char* original, const char* name, const char* routine) {
  Operation definition = operation(original);
  definition.name = name;
  definition.peer.routine = routine;
  return register_operation(definition);
}

compare::Report compared(const std::string& name, const std::string& backend) {
  return compare::run({.operation = name, .sizes = {20}, .plans = {"default"}, .backends = {backend}, .rounds = 1});
}

auto peer_rows(const compare::Report& report) {
  return std::ranges::count_if(report.rows, [](const compare::Row& row) { return row.candidate.is_peer(); });
}

}  // namespace

Test(compare_library, gives_a_users_operation_the_peer_that_it_names) {
  set_threads(1);
  const compare::Report report = compared(renamed("lu", "my_lu", "getrf").name, "cpu");
  if (!report.peers.front().missing.empty()) test::skip("there is no LAPACK");
  cr_expect(peer_rows(report) > 0 && std::ranges::all_of(report.rows, &compare::Row::passed));
  // The second routine takes more operands than the operation has.
  cr_expect_eq(peer_rows(compared(renamed("chol", "unknown_peer", "pstrf").name, "cpu")), 0);
  cr_expect_eq(peer_rows(compared(renamed("chol", "unfit_peer", "gemm").name, "cpu")), 0);
}

Test(compare_library, has_a_peer_for_each_symmetric_product) {
  set_threads(1);
  for (const std::string name : {"symm", "hemm", "syr2k", "her2k"}) {
    for (const Type type : {Type::float32, Type::complex128}) {
      const compare::Report report = compare::run({.operation = name,
                                                   .type = type,
                                                   .upper = true,
                                                   .sizes = {12},
                                                   .plans = {"default"},
                                                   .backends = {"cpu"},
                                                   .rounds = 1});
      if (!report.peers.front().missing.empty()) test::skip("there is no BLAS");
      cr_expect(peer_rows(report) == std::ranges::count(report.peers, "", &peers::Peer::missing) &&
                    std::ranges::all_of(report.rows, &compare::Row::passed),
                "%s in %s", name.c_str(), name_of(type));
    }
  }
}

Test(compare_library, counts_what_one_call_asks_of_sim) {
  const Device sim = test::device_or_skip("sim");
  const Matrix A(Type::float64, 20, 20, sim);
  Counters expected;
  for (int call = 0; call < 2; ++call) {
    randomize(A, Structure::positive_definite, 1);
    flag::sync();
    const Counters before = counters_of(sim).value_or(Counters());
    chol(lower(A), "var3:8");
    expected = counters_of(sim).value_or(Counters()) - before;
  }
  std::string text;
  const compare::Report report =
      compare::run({.operation = "chol", .sizes = {20}, .plans = {"var3:8"}, .backends = {"sim", "cpu"}, .rounds = 1},
                   {.text = [&](const std::string& part) { text += part; }});
  cr_expect(expected.launches > 3 && report.rows[0].counters == expected && !report.rows[1].counters);
  const auto rows = as_json(report)["rows"];
  cr_expect(rows[0]["launches"] == expected.launches && rows[0]["host_waits"] == expected.host_waits);
  cr_expect(rows[0]["allocations"] == expected.allocations && rows[0]["bytes_moved"] == expected.bytes_moved);
  cr_expect(rows[1].at("launches").is_null());
  cr_expect(test::contains(as_csv(report), ",launches,host_waits,allocations,bytes_moved,"));
  cr_expect(test::contains(text, "launches  host waits  allocations  bytes moved"), "%s", text.c_str());
}

Test(compare_library, the_low_bit_residual_sees_the_bias_and_a_wrong_element) {
  const Operation& definition = operation("qgemv");
  const compare::Problem problem(compare::usual_case(definition, {}), 37);
  Call call = problem.setting().call(problem.inputs());
  const Matrix bias(Type::float32, 37, 1, Device("cpu"));
  randomize(bias, Structure::general, 3);
  const Call without_bias = call;
  call.operands[2] = bias;
  submit(call);
  cr_expect(definition.residual(call, call) < 4 && definition.residual(without_bias, call) > residual_limit);
  for (const double wrong : {100.0, std::nan("")}) {
    set(wrong, call.operands[3].block(36, 0, 1, 1));
    cr_expect_not(definition.residual(call, call) < residual_limit);
  }
}

}  // namespace library_tests
