#include <cmath>
#include <sstream>

#include "flag.hpp"

using namespace test;

namespace {

const std::string positive_definite = "4,2,2\n2,5,3\n2,3,6\n";
const std::string lower_factor = "2,0,0\n1,2,0\n1,1,2\n";
const std::string upper_factor = "2,1,1\n0,2,1\n0,0,2\n";

void expect_factor(const std::string& matrix, const Words& options, const std::string& expected) {
  const Session session;
  session.write("a", matrix);
  Words arguments{"factor", "chol", "a", "-o", "f.csv"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  cr_expect_eq(session.json(arguments)["info"], 0);
  session.expect_file("f.csv", expected);
}

void expect_failure(const std::string& matrix, int status, const Words& parts) {
  const Session session;
  session.write("a", matrix);
  session.write("f.csv", "old");
  session.expect_failure({"factor", "chol", "a", "-o", "f.csv"}, status, parts);
  session.expect_file("f.csv", "old");
}

}  // namespace

Test(factor, reports_on_every_back_end_and_type) {
  const Session session;
  session.write("a.csv", positive_definite);
  for (const std::string& backend : backends()) {
    for (const auto& [letter, type] :
         {std::pair{"s", "float"}, {"d", "double"}, {"c", "complex"}, {"z", "double complex"}}) {
      const auto result =
          session.json({"factor", "chol", "a.csv", "--backend", backend, "--type", letter, "--plan", "var2:2"});
      cr_expect(result["info"] == 0 && result["backend"] == backend && result["plan"] == "var2:2" &&
                result["type"] == type);
      cr_expect(result["residual"].get<double>() < 30 && result["seconds"].get<double>() > 0);
      cr_expect_float_eq(result["log_abs_det"].get<double>(), std::log(64), 1e-12);
    }
    expect_factor(positive_definite, {"--backend", backend}, lower_factor);
    expect_factor(positive_definite, {"--backend", backend, "--upper"}, upper_factor);
  }
  const Outcome plain = session.flag({"factor", "chol", "a.csv"});
  cr_expect(plain.status == 0 && contains(plain.out, "log_abs_det  4.158883083359") && plain.err.empty());
}

Test(factor, complex_factors_are_adjoints) {
  const Session session;
  session.write("a.csv", "4,2-4i\n2+4i,14\n");
  session.json({"factor", "chol", "a.csv", "-o", "l.csv"});
  session.json({"factor", "chol", "a.csv", "-o", "u.csv", "--upper"});
  cr_expect(contains(read_file(session / "l.csv"), "0j\n1+2j,3"));
  cr_expect(contains(read_file(session / "u.csv"), ",1-2j\n0"));
}

Test(factor, one_triangle_is_enough) {
  expect_factor("4,0,0\n2,5,0\n2,3,6\n", {}, lower_factor);
  expect_factor("4,2,2\n0,5,3\n0,0,6\n", {}, lower_factor);
  expect_factor("4,nan,-7\n2,5,inf\n2,3,6\n", {"--lower"}, lower_factor);
  expect_factor("4,2,2\nnan,5,3\n9,9,6\n", {"--upper"}, upper_factor);

  const Session session;
  session.write("a.csv", "4,0\n2,5\n");
  session.expect_failure({"factor", "chol", "a.csv", "--upper"}, 0, {"warning", "only its lower triangle"});
}

Test(factor, a_matrix_that_is_not_hermitian_is_refused) {
  expect_failure("4,2,2\n2,5,3\n2,3.5,6\n", 2, {"Hermitian", "entry (3, 2) is 3.5", "entry (2, 3) is 3", "--lower"});
  expect_failure("4,2\n2.000000001,5\n", 2, {"entry (2, 1)"});
  expect_failure("1e30,0,0\n0,1,0.5\n0,0.25,1\n", 2, {"entry (3, 2)"});
  expect_failure("4,nan\n2,5\n", 2, {"entry (1, 2) is nan"});
  expect_failure("4,inf\n2,5\n", 2, {"entry (1, 2) is inf"});
  expect_failure("4+1i,2\n2,5\n", 2, {"entry (1, 1)", "not real"});
  expect_failure("4,0\n0,5+1i\n", 2, {"entry (2, 2)", "not real"});
  expect_failure("4+1i,0\n2,5\n", 2, {"entry (1, 1)", "not real"});
  expect_failure("4,2\n0,5-1i\n", 2, {"entry (2, 2)", "not real"});
  expect_failure("%%MatrixMarket matrix array complex symmetric\n2 2\n4 0\n1 2\n6 0\n", 2,
                 {"(2, 1) is 1+2i", "conjugate"});
  expect_failure("%%MatrixMarket matrix array complex hermitian\n2 2\n4 0\n1 2\n6 1\n", 2,
                 {"entry (2, 2)", "not real"});
  expect_failure("%%MatrixMarket matrix array real skew-symmetric\n2 2\n1\n", 2, {"entry (2, 1)"});
  expect_failure("1,2,3\n4,5,6\n", 2, {"2 x 3", "square"});
}

Test(factor, a_large_diagonal_hides_no_asymmetry) {
  expect_failure("1e30,0,0\n-1,2,-1\n0,-1,2\n", 2, {"entry (2, 1) is -1 but entry (1, 2) is 0"});
  expect_failure("2,-1,0\n-1,2,-1.000001\n0,-1,1e30\n", 2, {"entry (3, 2)"});
}

Test(factor, rounding_is_no_asymmetry) {
  // The columns' units differ by 2^20, and the entries by a rounding of the diagonal's geometric mean.
  expect_factor("1,1024.0000000001\n1024,1099512676352\n", {}, "1,0\n1024,1048576\n");
  expect_factor("4,2.0000000000000004,2\n2,5,3\n2,3,6\n", {}, lower_factor);
  expect_factor("4,1e-17\n0,9\n", {"--lower"}, "2,0\n0,3\n");
  expect_factor("4,2,-1e-17\n2,5,0\n0,0,9\n", {}, "2,0,0\n1,2,0\n0,0,3\n");
  expect_factor("4,2.0000002\n2,5\n", {"--type", "s"}, "2,0\n1,2\n");
}

Test(factor, the_first_bad_pivot_is_named) {
  expect_failure("4,2,2\n2,1,3\n2,3,6\n", 1, {"not positive definite", "pivot 2"});
  expect_failure("4,2,2\n2,nan,3\n2,3,6\n", 1, {"entry (2, 2) is NaN"});
  expect_failure("4,2,nan\n2,5,3\nnan,3,6\n", 1, {"entry (3, 1) is NaN"});
  expect_failure("inf,0\n0,1\n", 1, {"not finite"});

  const Session session;
  session.write("a.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 3\n1 1\n2 1\n2 2\n");
  for (const std::string& backend : backends()) {
    const auto result = session.json({"factor", "chol", "a.mtx", "--backend", backend}, 1);
    cr_expect(result["info"] == 2 && result.at("residual").is_null() && result.at("log_abs_det").is_null());
  }
}

Test(factor, an_empty_matrix_succeeds) {
  const Session session;
  session.write("a.mtx", "%%MatrixMarket matrix array real general\n0 0\n");
  cr_expect(session.json({"factor", "chol", "a.mtx"})["log_abs_det"] == 0);
}

Test(factor, bad_options_are_refused_before_the_file_is_read) {
  const Session session;
  session.expect_failure({"factor", "gemm", "absent"}, 2, {"'gemm'", "chol"});
  session.expect_failure({"factor", "chol", "absent", "--plan", "var9"}, 2, {"var9"});
  session.expect_failure({"factor", "chol", "absent", "--backend", "abacus"}, 2, {"abacus"});
  session.expect_failure({"factor", "chol", "absent", "-o", "f.xls"}, 2, {"f.xls"});
  session.expect_failure({"factor", "chol", "absent", "--lower", "--upper"}, 2, {"--lower", "--upper"});
  session.expect_failure({"factor", "chol", "absent"}, 2, {"absent: cannot open"});
}

Test(factor, real_matrices_match_reference_lapack) {
  std::istringstream index(read_file(outside_matrix("index.tsv")));
  const Session session;
  int checked = 0;
  for (std::string line; std::getline(index, line);) {
    std::string name, rows, columns, field, symmetry, info, lu_info, log_abs_det;
    std::istringstream(line) >> name >> rows >> columns >> field >> symmetry >> info >> lu_info >> log_abs_det;
    if (rows != columns) continue;
    for (const std::string& backend : backends()) {
      // A simulated device takes minutes over the large ones.
      if (std::stoi(rows) > 1000 && !flag::Device(backend).on_host() && !full()) continue;
      Words arguments{"factor", "chol", outside_matrix(name), "--backend", backend};
      if (symmetry == "general") {
        session.expect_failure(arguments, 2, {"Hermitian", "entry ("});
        arguments.emplace_back("--lower");
      }
      const auto result = session.json(arguments, info == "0" ? 0 : 1);
      cr_expect(result["info"] == std::stoi(info), "%s on %s", name.c_str(), backend.c_str());
      if (info != "0") continue;
      cr_expect_float_eq(result["log_abs_det"].get<double>() / std::stod(log_abs_det), 1, 1e-9, "%s", name.c_str());
    }
    ++checked;
  }
  cr_expect_geq(checked, 6);
}

Test(factor, lu_and_qr_write_their_factors) {
  const Session session;
  session.write("a.csv", "1,3,2\n2,2,8\n");
  session.write("b.csv", "0,1\n2,4\n0,0\n");
  for (const std::string& backend : backends()) {
    const auto lu = session.json({"factor", "lu", "a.csv", "-o", "f.csv", "--pivots", "p.csv", "--backend", backend});
    cr_expect(lu["pivots"] == nlohmann::json({2, 2}) && lu["m"] == 2 && lu["n"] == 3 && lu["log_abs_det"].is_null());
    session.expect_file("f.csv", "2,2,8\n0.5,2,-2\n");
    session.expect_file("p.csv", "2\n2\n");
    session.json({"factor", "qr", "b.csv", "-o", "r.csv", "--q", "q.csv", "--backend", backend});
    session.expect_file("r.csv", "-2,-4\n0,-1\n");
    session.expect_file("q.csv", "0,-1\n-1,0\n0,0\n");
  }
}

Test(factor, writes_every_result_and_reports_a_rank) {
  const Session session;
  session.write("low.csv", "1,2,0\n2,4,0\n0,0,0\n");
  session.write("tall.csv", "0,3\n2,4\n0,0\n");
  session.write("full.csv", "1,0,2\n0,-5,0\n2,0,3\n");
  for (const std::string& backend : backends()) {
    const auto cholesky = session.json({"factor", "chol_piv", "low.csv", "-o", "L.csv", "--pivots", "p.csv", "--write",
                                        "r=r.csv", "--backend", backend});
    cr_expect(cholesky["rank"] == 1 && cholesky["pivots"][0] == 2 && cholesky["log_abs_det"].is_null());
    session.expect_file("L.csv", "2,0,0\n1,0,0\n0,0,0\n");
    session.expect_file("r.csv", "1\n");
    const auto pivoted = session.json({"factor", "qr_piv", "tall.csv", "--backend", backend});
    cr_expect(pivoted["rank"] == 2 && pivoted["pivots"] == nlohmann::json({2, 2}));
    cr_expect(!session
                   .json({"factor", "qr_gs", "tall.csv", "-o", "R.csv", "--q", "Q.csv", "--plan", "unb_mgs",
                          "--backend", backend})
                   .contains("rank"));
    session.expect_file("R.csv", "2,4\n0,3\n");
    session.expect_file("Q.csv", "0,1.0\n1,0\n0,0\n");
    cr_expect(
        session.json({"factor", "tridiag", "full.csv", "-o", "T.csv", "--backend", backend})["log_abs_det"].is_null());
    cr_expect(read_file(session / "T.csv").starts_with("1,-2,0\n-2,3,"));
  }
  cr_expect_float_eq(session.json({"factor", "qr_piv", "full.csv"})["log_abs_det"].get<double>(), std::log(5), 1e-14);
  session.write("wide.csv", "1,2\n");
  session.expect_failure({"factor", "qr_gs", "wide.csv"}, 2, {"wide.csv", "1 x 2", "m >= n"});
  session.expect_failure({"factor", "tridiag", "full.csv", "--write", "Z=z.csv"}, 2, {"X is one of T, Q, A, t"});
  session.expect_failure({"factor", "qr_gs", "low.csv", "--plan", "unb_cholqr2"}, 1, {"broke down at column 2"});
}

Test(factor, every_operation_names_an_entry_that_is_not_finite) {
  const Session session;
  session.write("nan.csv", "4,1,0\n1,nan,1\n0,1,4\n");
  session.write("inf.csv", "4,1,inf\n1,4,1\ninf,1,4\n");
  for (const char* name : {"chol", "chol_piv", "lu", "lu_nopiv", "qr", "qr_gs", "qr_piv", "tridiag"}) {
    session.expect_failure({"factor", name, "nan.csv"}, 1, {"nan.csv: the matrix is not finite: entry (2, 2) is NaN"});
    session.expect_failure({"factor", name, "inf.csv"}, 1, {"entry (3, 1) is infinite"});
  }
  session.write("unread.csv", "1,nan\n2,1\n");
  session.expect_failure({"factor", "chol", "unread.csv", "--lower"}, 1, {"not positive definite"});
}

Test(factor, a_rank_follows_the_tolerance_and_decides_the_determinant) {
  const Session session;
  session.write("a.csv", "4,0\n0,1e-6\n");
  for (const char* name : {"chol_piv", "qr_piv"}) {
    cr_expect(session.json({"factor", name, "a.csv"})["rank"] == 2);
    const Outcome low = session.flag({"factor", name, "a.csv", "--tolerance", "1e-3"});
    cr_expect(low.status == 0 && contains(low.out, "rank         1\nlog_abs_det  -inf"), "%s", low.out.c_str());
  }
  session.expect_failure({"factor", "lu", "a.csv", "--tolerance", "0"}, 2, {"--tolerance is for chol_piv or qr_piv"});
  session.expect_failure({"factor", "qr_piv", "a.csv", "--tolerance=-1"}, 2, {"at least 0"});
  session.write("indefinite.csv", "0,1\n1,0\n");
  const Outcome failed = session.flag({"factor", "chol_piv", "indefinite.csv"});
  cr_expect(failed.status == 1 && contains(failed.err, "may be indefinite") && !contains(failed.out, "log_abs_det"));
}

Test(factor, all_pivots_are_written_in_one_form) {
  const Session session;
  session.write("a.csv", "1,2\n3,4\n");
  session.write("both.cpp", R"(#include <flamegpu/flag.hpp>
using namespace flag;
Operation define_both() {
  return {.name = "both",
          .parameters = {{'A', Access::update, 'n', 'n'},
                         {'p', Access::write, 'n', '1', Structure::general, Elements::pivots},
                         {'q', Access::write, 'n', '1', Structure::general, Elements::pivots}},
          .leaf = [](const Call& c) { return lu(c.operands[0], c.operands[1]), copy(c.operands[1], c.operands[2]), true; },
          .residual = [](const Call&, const Call&) { return 0.0; }};
}
FLAG_OPERATION(define_both);
)");
  session.json({"factor", "both.cpp", "a.csv", "--write", "p=p.csv", "--write", "q=q.csv"});
  for (const char* name : {"p.csv", "q.csv"}) session.expect_file(name, "2\n2\n");
}

Test(factor, lu_and_qr_name_their_failures) {
  const Session session;
  session.write("a.csv", "2,4,1\n1,2,3\n4,8,2\n");
  const auto singular = session.json({"factor", "lu", "a.csv", "-o", "f.csv"}, 1);
  cr_expect(singular["info"] == 2 && singular["pivots"] == nlohmann::json({3, 2, 3}) && singular["residual"] == 0);
  cr_expect(contains(singular["error"].get<std::string>(), "singular") && !exists(session / "f.csv"));
  session.write("nan.csv", "1,2\nnan,4\n");
  for (const char* name : {"lu", "qr"}) session.expect_failure({"factor", name, "nan.csv"}, 1, {"NaN"});
  session.expect_failure({"factor", "lu", "a.csv", "--upper"}, 2, {"--upper is for chol"});
  session.expect_failure({"factor", "qr", "a.csv", "--pivots", "p.csv"}, 2, {"--pivots is for", "lu"});
  session.expect_failure({"factor", "qr", "a.csv", "-o", "q.csv", "--q", "./q.csv"}, 2, {"two outputs"});
}

Test(factor, lu_and_qr_of_real_matrices) {
  std::istringstream index(read_file(outside_matrix("index.tsv")));
  const Session session;
  int checked = 0;
  for (std::string line; std::getline(index, line);) {
    std::string name, rows, columns, field, symmetry, chol_info, info, log_abs_det;
    std::istringstream(line) >> name >> rows >> columns >> field >> symmetry >> chol_info >> info >> log_abs_det;
    if (name == "file") continue;
    for (const std::string operation : {"lu", "qr"}) {
      // QR's residual takes seconds on the largest.
      if (operation == "qr" && std::stoi(rows) > 1100 && !full()) continue;
      const auto result = session.json({"factor", operation, outside_matrix(name), "--backend", "cpu"});
      cr_expect(result["info"] == 0, "%s", name.c_str());
      if (rows != columns) continue;
      cr_expect_float_eq(result["log_abs_det"].get<double>() / std::stod(log_abs_det), 1, 1e-9, "%s", name.c_str());
      ++checked;
    }
  }
  cr_expect_geq(checked, 9);
}
