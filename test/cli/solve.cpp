#include "flag.hpp"

using namespace test;
using nlohmann::json;

namespace {

const std::string positive_definite = "4,2,2\n2,5,3\n2,3,6\n";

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
  expect_solution(positive_definite, "14,4\n21,2\n26,2\n", "cholesky", "[[1,1],[2,0],[3,0]]");
  expect_solution("2,0\n1,-4\n", "2\n-7\n", "lower triangular", "[[1],[2]]");
  expect_solution("2,1\n0,-4\n", "4\n-8\n", "upper triangular", "[[1],[2]]");
}

Test(solve, a_row_serves_as_a_vector) { expect_solution(positive_definite, "14 21 26\n", "cholesky", "[[1],[2],[3]]"); }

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
  session.write("a.csv", positive_definite);
  session.write("b.csv", "14\n21\n26\n");
  const Outcome printed = session.flag({"solve", "a.csv", "b.csv"});
  cr_expect(printed.out == "1\n2\n3\n" && contains(printed.err, "cholesky") && contains(printed.err, "residual"));
  cr_expect(contains(session.flag({"solve", "a.csv", "b.csv", "-o", "x.csv"}).out, "cholesky"));
  session.expect_file("x.csv", "1\n2\n3\n");
}

Test(solve, failures_name_their_cause) {
  expect_failure("1,0,0\n2,0,0\n3,4,0\n", "1\n2\n3\n", 1, {"singular", "entry (2, 2)"});
  expect_failure("1,2\n2,1\n", "1\n2\n", 1, {"not positive definite", "pivot 2"});
  expect_failure(positive_definite, "1\nnan\n3\n", 1, {"NaN"});
  expect_failure("1e-300\n", "1e300\n", 1, {"overflows"});
  expect_failure("1,2\n3,4\n", "1\n2\n", 2, {"neither triangular nor Hermitian", "entry (2, 1)"});
  expect_failure("1,2\n", "1\n", 2, {"1 x 2", "square"});
  expect_failure(positive_definite, "1\n2\n", 2, {"b: ", "2 x 1", "3 rows"});
}
