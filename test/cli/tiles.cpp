// --tile and --devices.
#include <algorithm>
#include <set>

#include "flag.hpp"

using namespace test;
using nlohmann::json;

namespace {

// Diagonally dominant, and symmetric if it is square, but for the given diagonal entry, which is negative.
std::string matrix_text(int m, int n, int negative = -1) {
  std::string text;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      text += std::to_string(i != j ? (i * j) % 3 : i == negative ? -40 : 40) + (j + 1 < n ? "," : "\n");
    }
  }
  return text;
}

}  // namespace

Test(tiles, factor_and_solve_run_by_blocks) {
  const Session session;
  session.write("a", matrix_text(11, 11));
  session.write("indefinite", matrix_text(11, 11, 6));
  session.write("tall", matrix_text(11, 7));
  session.write("b", matrix_text(11, 2));
  for (const Words& where : {Words{"--backend", "cpu"}, {"--backend", "sim", "--devices", "2,1"}}) {
    const auto run = [&](Words words, int status = 0) {
      words.insert(words.end(), where.begin(), where.end());
      words.insert(words.end(), {"--tile", "4"});
      json result = session.json(words, status);
      cr_expect(result["tile"] == 4 && result["devices"] == (where.size() > 2 ? json{2, 1} : json()));
      return result;
    };
    for (const char* name : {"chol", "lu", "lu_nopiv", "qr"}) cr_expect(run({"factor", name, "a"})["residual"] < 30);
    cr_expect(run({"factor", "chol", "indefinite"}, 1)["info"] == 7);
    cr_expect(run({"solve", "a", "b"})["method"] == "cholesky");
    cr_expect(run({"solve", "indefinite", "b"})["method"] == "lu");
    cr_expect(run({"solve", "tall", "b"})["method"] == "least squares");
  }
}

Test(tiles, compare_times_each_tile_size) {
  const Session session;
  const json report = session.json({"compare", "chol", "--n", "30", "--tile", "8,5", "--plan", "var3", "--plan",
                                    "var2:7", "--rounds", "1", "--backend", "cpu", "--threads", "1"});
  std::multiset<std::pair<std::string, int>> found;
  for (const json& row : report["rows"]) {
    cr_expect(row["ok"] == true && row["tile"].is_null() == row["peer"]);
    if (row["peer"] == false) found.emplace(row["plan"], row["tile"]);
  }
  cr_expect((found == decltype(found){{"var3:5", 5}, {"var3:8", 8}, {"var2:7", 5}, {"var2:7", 8}}));

  const Outcome shared = session.flag({"compare", "chol", "--n", "12", "--devices", "1,0", "--plan", "default",
                                       "--rounds", "1", "--backend", "sim", "--csv", "rows.csv"});
  cr_expect(shared.status == 0 && contains(shared.out, " tile ") && contains(shared.out, " auto "));
  cr_expect(contains(read_file(session.path() / "rows.csv"), ",1 0"));
}

Test(tiles, supermatrix_is_a_peer_on_two_threads) {
  const Session session;
  const auto rows_of_supermatrix = [&](Words words) {
    words.insert(words.begin(), "compare");
    words.insert(words.end(), {"--plan", "default", "--rounds", "1", "--backend", "cpu", "--threads", "2"});
    const json report = session.json(words);
    if (report["peers"].at(2)["available"] == false) skip("libflame is missing");
    std::vector<json> rows;
    std::ranges::copy_if(report["rows"], std::back_inserter(rows),
                         [](auto& row) { return row["name"] == "SuperMatrix"; });
    return rows;
  };
  for (const char* name : {"chol", "lu", "lu_nopiv", "qr", "trinv", "ttmm", "spdinv"}) {
    const std::vector<json> rows = rows_of_supermatrix({name, "--n", "100", "--type", name[0] == 'l' ? "z" : "d"});
    cr_assert_eq(rows.size(), 1, "%s", name);
    cr_expect(rows[0]["ok"] == true && rows[0]["peer_threads"] == 2 && rows[0]["block"] == (name[0] == 'q' ? 50 : 64));
  }
  cr_expect(rows_of_supermatrix({"qr", "--n", "101"}).empty(), "no tile size divides a prime");
  session.write("tall", matrix_text(11, 7));
  cr_expect(rows_of_supermatrix({"lu", "--matrix", "tall"}).empty());
}

Test(tiles, bad_options_are_named) {
  const Session session;
  session.write("a", matrix_text(3, 3));
  session.expect_failure({"factor", "chol", "a", "--tile", "0"}, 2, {"--tile", "is 0"});
  session.expect_failure({"factor", "chol", "a", "--tile", "2,3"}, 2, {"one size"});
  session.expect_failure({"solve", "a", "a", "--backend", "sim", "--devices", "0,9"}, 2, {"no device 9"});
  session.expect_failure({"solve", "a", "a", "--backend", "cpu", "--devices", "0,1"}, 2, {"no device 1"});
  session.expect_failure({"compare", "chol", "--backend", "sim", "--devices", "1,1"}, 2, {"1 twice"});
}
