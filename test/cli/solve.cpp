#include "flag.hpp"

#include <sstream>

using namespace test;
using nlohmann::json;

namespace {

const std::string positive_system = "4,2,2\n2,5,3\n2,3,6\n";

void expect_solution(const std::string& A, const std::string& B, const std::string& method, const std::string& X) {
  const Session session;
  session.write("a", A);
  session.write("b", B);
  for (const std::string& backend : backends()) {
    const json result = session.json({"solve", "a", "b", "--backend", backend});
    cr_expect(result["method"] == method && result["backend"] == backend && result["residual"].get<double>() < 30);
    cr_expect(result["solution"] == json::parse(X), "%s", result.dump().c_str());
  }
}

void expect_failure(const std::string& A, const std::string& B, int status, const Words& parts) {
  const Session session;
  session.write("a", A);
  session.write("b", B);
  session.write("x.csv", "old");
  session.expect_failure({"solve", "a", "b", "-o", "x.csv"}, status, parts);
  session.expect_file("x.csv", "old");
  cr_expect(!session.json({"solve", "a", "b"}, status).contains("solution"));
}

}  // namespace

Test(solve, picks_the_method) {
  expect_solution(positive_system, "14,4\n21,2\n26,2\n", "cholesky", "[[1,1],[2,0],[3,0]]");
  expect_solution("2,0\n1,-4\n", "2\n-7\n", "lower triangular", "[[1],[2]]");
  expect_solution("2,1\n0,-4\n", "4\n-8\n", "upper triangular", "[[1],[2]]");
  expect_solution("1,3\n2,2\n", "7\n6\n", "lu", "[[1],[2]]");
  expect_solution("1,2\n2,0\n", "5\n2\n", "lu", "[[1],[2]]");
  expect_solution("2,1\n0,4\n0,0\n", "4\n8\n7\n", "least squares", "[[1],[2]]");
  expect_solution("2,0,0\n1,4,0\n", "2\n9\n", "minimum norm", "[[1],[2],[0]]");
}

Test(solve, subnormal_systems_pass) {
  const Session session;
  const std::string tiny = "1e-320\n3e-320\n";
  const std::vector<std::pair<std::string, std::string>> systems{
      {"3e-320,1e-320\n2e-320,7e-320\n", tiny},
      {"3e-320,1e-320\n1e-320,7e-320\n", tiny},
      {"3,1\n2,7\n", tiny},
      {"3e20,1e20\n2e20,7e20\n", "1e-300\n3e-300\n"},
      {"3e-320,1e-320\n2e-320,7e-320\n1e-320,1e-320\n", tiny + "5e-320\n"},
      {"3,1\n2,7\n1,1\n", tiny + "5e-320\n"}};
  for (const auto& [A, B] : systems) {
    session.write("a", A);
    session.write("b", B);
    cr_expect_lt(session.json({"solve", "a", "b"})["residual"].get<double>(), 30, "%s", A.c_str());
  }
  session.write("a", systems[0].first);
  for (const char* operation : {"lu", "qr"})
    cr_expect_lt(session.json({"factor", operation, "a"})["residual"].get<double>(), 30);
}

Test(solve, a_row_serves_as_a_vector) { expect_solution(positive_system, "14 21 26\n", "cholesky", "[[1],[2],[3]]"); }

Test(solve, real_and_complex_mix) {
  expect_solution("4,2\n2,5\n", "4+2i\n2+5i\n", "cholesky", "[[[1,0]],[[0,1]]]");
  expect_solution("4,-2i\n2i,5\n", "16\n0\n", "cholesky", "[[[5,0]],[[0,-2]]]");
}

Test(solve, the_wider_precision_is_used) {
  const Session session;
  session.write("a.csv", "2\n");
  session.write("b.csv", "0.2\n");
  session.json({"convert", "a.csv", "a.npy", "--type", "s"});
  cr_expect(session.json({"solve", "a.npy", "b.csv"})["solution"][0][0] == 0.1);
  cr_expect(session.json({"solve", "a.npy", "b.csv", "--type", "s"})["solution"][0][0] == double{0.1F});
}

Test(solve, standard_output_is_the_solution_alone) {
  const Session session;
  session.write("a.csv", positive_system);
  session.write("b.csv", "14\n21\n26\n");
  const Outcome printed = session.flag({"solve", "a.csv", "b.csv"});
  cr_expect(printed.out == "1\n2\n3\n" && contains(printed.err, "cholesky") && contains(printed.err, "residual"));
  cr_expect(contains(session.flag({"solve", "a.csv", "b.csv", "-o", "x.csv"}).out, "cholesky"));
  session.expect_file("x.csv", "1\n2\n3\n");
}

Test(solve, failures_name_their_cause) {
  expect_failure("1,0,0\n2,0,0\n3,4,0\n", "1\n2\n3\n", 1, {"singular", "entry (2, 2)"});
  expect_failure("1,2\n2,4\n", "1\n2\n", 1, {"singular", "pivot 2"});
  expect_failure(positive_system, "1\nnan\n3\n", 1, {"NaN"});
  expect_failure("1e-300\n", "1e300\n", 1, {"overflows"});
  expect_failure("1,0\n2,0\n3,0\n", "1\n2\n3\n", 1, {"rank deficient", "column 2"});
  expect_failure("1,2\n3,nan\n", "1\n2\n", 1, {"NaN"});
  expect_failure("1\n2\n", "1\ninf\n", 1, {"b: ", "infinity"});
  expect_failure(positive_system, "1\n2\n", 2, {"b: ", "2 x 1", "3 rows"});
}

Test(solve, a_matrix_that_is_singular_to_working_precision_fails) {
  expect_failure("1,1\n1,1.0000000000000002\n", "1\n2\n", 1, {"a: the matrix is singular to working precision"});
  expect_failure("1,0.1,1.1\n1,0.7,1.7\n1,0.3,1.3\n", "1\n2\n3\n", 1, {"singular"});
  expect_failure("1,1\n0,1e-17\n0,0\n", "1\n2\n3\n", 1, {"rank deficient to working precision"});
}

Test(solve, warns_only_if_the_solution_is_doubtful) {
  const Session session;
  const auto solved = [&](const std::string& A, const std::string& B) {
    session.write("a", A);
    session.write("b", B);
    return session.json({"solve", "a", "b"});
  };
  cr_expect(contains(solved("0.1,1e-20\n0.7,-1e-20\n", "0.3\n2.1\n").value("warning", ""), "no correct digit"));
  cr_expect(contains(session.flag({"solve", "a", "b"}).err, "warning: a: the solution may have"));
  for (const char* A : {"1,2\n3,4\n", "1e-300,2e-300\n3e-300,4e-300\n", "1e300,2e300\n3,4\n", "1i,2e-20\n3i,4e-20\n"}) {
    const json result = solved(A, "1\n2\n");
    cr_expect(!result.contains("warning") && result["rcond"] > 0.02 && result["forward_error"] < 1e-14, "%s", A);
  }
}

Test(solve, the_shortest_solution_of_a_wide_system) {
  const Session session;
  session.write("a", "3,4i\n");
  session.write("b", "25\n");
  const json x = session.json({"solve", "a", "b"})["solution"];
  cr_expect_float_eq(x[0][0][0].get<double>(), 3, 1e-14);
  cr_expect_float_eq(x[1][0][1].get<double>(), -4, 1e-14);
}

// The index has the 2-norm's condition numbers. Equilibration may improve on them, and never does much harm.
Test(solve, real_matrices_get_their_method_and_condition_number) {
  std::istringstream index(read_file(outside_matrix("index.tsv")));
  const Session session;
  int checked = 0;
  for (std::string line; std::getline(index, line);) {
    std::string name, rows, columns, unused, chol_info, condition;
    std::istringstream(line) >> name >> rows >> columns >> unused >> unused >> chol_info >> unused >> unused >>
        condition;
    if (name == "file" || std::stoi(rows) > 500) continue;
    std::string ones;
    for (int i = 0; i < std::stoi(rows); ++i) ones += "1\n";
    session.write("b", ones);
    const json result = session.json({"solve", outside_matrix(name), "b", "--backend", "cpu"});
    const double ratio = result["rcond"].get<double>() * std::stod(condition);
    cr_expect(result["method"] == (rows != columns ? "least squares" : chol_info == "0" ? "cholesky" : "lu"));
    cr_expect(ratio > 0.01 && !result.contains("warning"), "%s: %g", name.c_str(), ratio);
    ++checked;
  }
  cr_expect_geq(checked, 4);
}

Test(solve, a_real_least_squares_problem) {
  const json result = Session().json(
      {"solve", outside_matrix("illc1033.mtx"), outside_matrix("illc1033_rhs1.mtx"), "--backend", "cpu"});
  double norm = 0;
  for (const json& row : result["solution"]) norm = std::hypot(norm, row[0].get<double>());
  cr_expect(result["method"] == "least squares" && !result.contains("warning"));
  cr_expect_float_eq(norm / 10302.3151992, 1, 1e-9);
  cr_expect_float_eq(result["misfit"].get<double>() / 0.752157868699, 1, 1e-9);
  cr_expect_float_eq(result["solution"][0][0].get<double>() / 348.391403589, 1, 1e-9);
}

Test(solve, min_norm_answers_what_is_otherwise_refused) {
  const Session session;
  session.write("b", "1\n3\n");
  for (const auto& [A, x] : {std::pair("1,1\n1,1\n", 1.0), {"1,1,1,1\n1,1,1,1\n", 0.5}, {"0\n0\n", 0.0}}) {
    session.write("a", A);
    session.expect_failure({"solve", "a", "b"}, 1, {"--min-norm"});
    for (const std::string& backend : backends()) {
      const json result = session.json({"solve", "a", "b", "--min-norm", "--backend", backend});
      cr_expect(result["method"] == "pivoted qr" && result["rank"] == (x > 0 ? 1 : 0), "%s", result.dump().c_str());
      cr_expect_lt(result["residual"].get<double>(), 30);
      for (const json& row : result["solution"]) cr_expect_float_eq(row[0].get<double>(), x, 1e-15);
    }
  }
  session.write("a", "1,1\n1,1.000001\n");
  cr_expect(contains(session.flag({"solve", "a", "b", "--min-norm"}).err, "rank 2"));
  cr_expect(contains(session.flag({"solve", "a", "b", "--min-norm", "--tolerance", "1e-5"}).err, "rank 1"));
  session.expect_failure({"solve", "a", "b", "--tolerance", "1e-5"}, 2, {"needs --min-norm"});
  for (const char* bad : {"--tolerance=nan", "--tolerance=-1", "--tolerance=1"}) {
    session.expect_failure({"solve", "a", "b", "--min-norm", bad}, 2, {"--tolerance must"});
  }
}
