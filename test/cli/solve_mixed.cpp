// flag solve --mixed, and what the other commands say of a card's rate in double.
#include <flamegpu/api/refinement.hpp>

#include <algorithm>
#include <sstream>

#include "flag.hpp"

using namespace test;
using nlohmann::json;

namespace {

class System : public Session {
 public:
  System(const std::string& A, const std::string& B) {
    write("a", A);
    write("b", B);
  }

  nlohmann::json solve(Words options, int status = 0) const {
    options.insert(options.begin(), {"solve", "a", "b"});
    return json(options, status);
  }
};

std::string ones(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += "1\n";
  return text;
}

// All but the solution's last digits must be as in double.
json expect_as_in_double(const Session& session, const std::string& A, const std::string& backend, int status = 0) {
  const json full = session.json({"solve", A, "b", "--backend", backend, "--no-mixed"}, status);
  json mixed = session.json({"solve", A, "b", "--backend", backend, "--mixed"}, status);
  cr_expect(full["mixed"] == false && full["fallback"].is_null());
  cr_expect(mixed["mixed"] == mixed["fallback"].is_null(), "%s", A.c_str());
  cr_expect(mixed["method"] == full["method"] && mixed["info"] == full["info"], "%s", A.c_str());
  for (const char* key : {"warning", "error"}) cr_expect_eq(mixed.value(key, ""), full.value(key, ""), "%s", A.c_str());
  if (status != 0) return mixed;
  cr_expect_lt(mixed["residual"].get<double>(), 1 + full["residual"].get<double>(), "%s", A.c_str());
  cr_expect_float_eq(mixed["rcond"].get<double>() / full["rcond"].get<double>(), 1, 0.1, "%s", A.c_str());
  return mixed;
}

}  // namespace

Test(solve_mixed, refines_and_says_so) {
  for (const auto& [A, method] : {std::pair{"4.1,2,2\n2,5.3,3\n2,3,6.7\n", "cholesky"},
                                  {"1.1,3,2\n3,1.3,1\n2,1,0.7\n", "lu"},
                                  {"0.1,3i,2\n2,1.3,1\n5,1,0.7\n", "lu"}}) {
    const System system(A, "1,1e200\n2,0\n3,0\n");
    for (const std::string& backend : backends()) {
      const json result = expect_as_in_double(system, "a", backend);
      cr_expect(result["method"] == method && result["mixed"] == true && result["refinement_steps"] > 0);
    }
    cr_expect(system.solve({"--mixed", "--tile", "2"})["mixed"] == true && system.solve({})["mixed"] == false);
    const std::string text = system.flag({"solve", "a", "b", "--mixed"}).err;
    cr_expect(contains(text, "refined from factors in single precision") && contains(text, " refinement step"), "%s",
              text.c_str());
  }
}

Test(solve_mixed, names_the_cause_of_a_fallback) {
  for (const auto& [A, cause] : {std::pair{"1,1\n1,1.0000000001\n", "single precision failed"},
                                 {"1,1.00000005\n1.00000005,1.00000012\n", "stalled"}}) {
    const System system(A, "1\n2\n");
    cr_expect(contains(expect_as_in_double(system, "a", "cpu")["fallback"].dump(), cause), "%s", A);
    const std::string text = system.flag({"solve", "a", "b", "--mixed"}).err;
    cr_expect(contains(text, "fell back to double") && contains(text, cause), "%s", text.c_str());
  }
}

// Rounded to float, each of these is regular, and refinement converges for its right side.
Test(solve_mixed, a_singular_matrix_is_found_out) {
  const System exactly("1,0,16777217\n0,1,1\n1,1,16777218\n", "1\n1\n2\n");
  expect_as_in_double(exactly, "a", "cpu", 1);
  const System nearly("0.1,0.2,0.3\n0.4,0.5,0.6\n0.7,0.8,0.9000000000000001\n", "0.6\n1.5\n2.4\n");
  cr_expect(contains(expect_as_in_double(nearly, "a", "cpu", 1).value("error", ""), "singular"));
}

Test(solve_mixed, equilibration_brings_a_matrix_into_the_range_of_float) {
  for (const char* A : {"1e40,2\n3,4e40\n", "1e-44,2e-44\n3e-44,4e-44\n"}) {
    cr_expect(expect_as_in_double(System(A, "1\n2\n"), "a", "cpu")["mixed"] == true, "%s", A);
  }
}

Test(solve_mixed, a_matrix_that_is_definite_only_in_float_gets_lu) {
  const System system("1,1.00000005\n1.00000005,1.00000007\n", "1\n2\n");
  cr_expect(expect_as_in_double(system, "a", "cpu")["method"] == "lu");
}

Test(solve_mixed, says_where_it_does_not_apply) {
  const System general("1,2\n3,4\n", "1\n2\n"), triangle("1,2\n0,4\n", "1\n2\n");
  general.expect_failure({"solve", "a", "b", "--mixed", "--type", "s"}, 0, {"no effect", "single precision"});
  triangle.expect_failure({"solve", "a", "b", "--mixed"}, 0, {"no effect", "triangular"});
  general.expect_failure({"solve", "a", "b", "--mixed", "--no-mixed"}, 2, {"excludes"});
}

Test(solve_mixed, real_matrices) {
  for (const auto& [name, order] : {std::pair{"bcsstk01", 48}, {"494_bus", 494}, {"west0479", 479}}) {
    const System system("", ones(order));
    cr_expect(expect_as_in_double(system, outside_matrix(name + std::string(".mtx")), "cpu")["mixed"] == true);
  }
}

Test(solve_mixed, is_the_default_for_a_large_system_on_a_card_with_weak_double) {
  const std::vector<flag::Device> all = devices();
  const auto card = std::ranges::find_if(all, flag::has_weak_double);
  if (card == all.end()) skip("needs a card with weak FP64");
  constexpr int n = 1000;
  std::ostringstream A;
  A << "%%MatrixMarket matrix coordinate real symmetric\n" << n << ' ' << n << ' ' << n + 1 << "\n2 1 0.3\n";
  for (int i = 1; i <= n; ++i) A << i << ' ' << i << " 1.1\n";
  const json result = System(A.str(), ones(n)).solve({"--backend", card->backend_name()});
  cr_expect(result["mixed"] == true && result["refinement_steps"] > 0 && result["residual"] < 30);
}

Test(solve_mixed, info_and_compare_give_the_cards_ratio) {
  const Session session;
  const json info = session.json({"info"});
  for (const flag::Device& device : devices()) {
    const double ratio = flag::single_to_double_ratio(device);
    const std::string name = device.backend_name();
    for (const json& backend : info["backends"]) {
      if (backend["name"] != name) continue;
      cr_expect(backend["devices"][0].at("single_to_double_ratio") == (ratio > 0 ? json(ratio) : json()));
    }
    const auto advises_float = [&](const char* type) {
      const json report = session.json(
          {"compare", "chol", "--n", "8", "--plan", "leaf", "--rounds", "1", "--backend", name, "--type", type});
      return contains(report["notes"].dump(), "float would be the fairer comparison");
    };
    cr_expect_eq(advises_float("d"), ratio >= 16, "%s", name.c_str());
    if (ratio >= 16) cr_expect(!advises_float("s"));
  }
}

Test(solve_mixed, has_a_table_in_the_benchmark) {
  const Outcome outcome = run({built("flag_bench"), "mixed", "--quick", "--type", "s,d,z"}, {{"FLAG_BACKEND=cpu"}});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  std::istringstream lines(outcome.out);
  int rows = 0;
  for (std::string line; std::getline(lines, line);) rows += line.starts_with("chol ") || line.starts_with("lu ");
  cr_expect(rows == 4 && !contains(outcome.out, "fell back"), "%s", outcome.out.c_str());
}
