#include <algorithm>
#include <set>

#include "flag.hpp"
#include "gpu/gpu.hpp"

using namespace test;
using nlohmann::json;

namespace {

// A comparison of one round.
json compared(const Session& session, Words arguments, int status = 0) {
  arguments.insert(arguments.begin(), "compare");
  arguments.insert(arguments.end(), {"--rounds", "1", "--threads", "1"});
  return session.json(arguments, status);
}

std::multiset<std::string> plans_in(const json& report) {
  std::multiset<std::string> plans;
  for (const json& row : report["rows"]) {
    if (row["peer"] == false) plans.insert(row["plan"].get<std::string>());
  }
  return plans;
}

std::ptrdiff_t count(const json& list, const char* key, const json& value) {
  return std::ranges::count_if(list, [&](const json& each) { return each.at(key) == value; });
}

// Other tests may take the cores, and then a row has no speed-up.
json speedup(const json& row, double peer_seconds, const char* key) {
  return row["disturbed"] == true ? json() : json(peer_seconds / row[key].get<double>());
}

void expect_all_passed(const json& report, double flops) {
  for (const json& row : report["rows"]) {
    cr_assert(row["ok"] == true && row["residual"].get<double>() < 30, "%s in %s of %s", row.dump().c_str(),
              report["case"].dump().c_str(), report["operation"].dump().c_str());
    cr_expect_float_eq(row["gflops"].get<double>() * row["seconds"].get<double>() * 1e9 / flops, 1, 1e-9);
  }
}

}  // namespace

Test(compare, times_every_variant_at_every_size_and_block) {
  const json report = compared(Session(), {"chol", "--n", "24,12", "--block", "5,8", "--backend", "cpu"});
  std::multiset<std::string> expected;
  for (const char* plan : {"default", "recursive", "unb_var1", "unb_var2", "unb_var3", "var1:5", "var1:8", "var2:5",
                           "var2:8", "var3:5", "var3:8"}) {
    expected.insert({plan, plan});
  }
  cr_expect(plans_in(report) == expected);
  cr_expect_eq(count(report["rows"], "block", 5), 6);
  cr_expect(report["rows"].front()["n"] == 12 && report["rows"].back()["n"] == 24);
  for (const json& row : report["rows"]) {
    for (const char* key : {"name", "peer", "backend", "n", "block", "seconds", "gflops", "residual"}) {
      cr_expect(row.contains(key), "%s", key);
    }
  }
}

Test(compare, names_its_peers_and_measures_against_the_fastest) {
  const json report = compared(Session(), {"chol", "--n", "30", "--plan", "var3:8", "--backend", "cpu"});
  if (count(report["peers"], "available", true) < 2) skip("OpenBLAS or libflame is missing");
  for (const json& peer : report["peers"]) {
    cr_expect(std::filesystem::exists(peer["library"].get<std::string>()));
    cr_expect(
        peer["version"].is_string() && peer["kernels"].is_null() == (peer["name"] == "MKL") && peer["threads"] == 1,
        "%s", peer.dump().c_str());
  }
  const json& rows = report["rows"];
  cr_assert(rows.size() == 1 + report["peers"].size() && rows[1]["name"] == "OpenBLAS" &&
            rows[2]["name"] == "libflame");
  const double fastest = std::min<double>({rows[1]["seconds"], rows[2]["seconds"], rows.back()["seconds"]});
  cr_expect(rows[0]["speedup_over_peer"] == speedup(rows[0], fastest, "seconds"));
}

// A peer that was handed the wrong case would fail its residual.
Test(compare, every_back_end_and_peer_computes_the_case_asked_for) {
  const Session session;
  const std::vector<std::pair<Words, double>> cases{
      {{"chol"}, 1. / 3},
      {{"chol", "--upper"}, 1. / 3},
      {{"gemm", "--trans", "cn"}, 2},
      {{"gemm", "--trans", "nt"}, 2},
      {{"herk", "--upper", "--trans", "c"}, 1},
      {{"syrk", "--trans", "t"}, 1},
      {{"trsm", "--side", "right", "--trans", "c"}, 1},
      {{"trsm", "--upper", "--unit"}, 1},
      {{"trmm", "--side", "right", "--upper", "--trans", "t", "--unit"}, 1},
      {{"trmm"}, 1}};
  std::string all;
  for (const std::string& backend : backends()) all += (all.empty() ? "" : ",") + backend;
  std::size_t turn = 0;
  for (const auto& [words, cubes] : cases) {
    for (const char* type : {turn % 2 ? "s" : "d", turn % 2 ? "z" : "c"}) {
      Words arguments = words;
      arguments.insert(arguments.end(), {"--n", "20", "--type", type, "--plan", "default", "--backend", all});
      const json report = compared(session, arguments);
      expect_all_passed(report, cubes * 20 * 20 * 20 * (contains("cz", type) ? 4 : 1));
      cr_expect_eq(count(report["rows"], "peer", true), count(report["peers"], "available", true));
      cr_expect_eq(plans_in(report).size(), backends().size());
    }
    ++turn;
  }
}

Test(compare, nvidias_libraries_run_on_the_card_that_holds_the_operands) {
  second_or_skip(device_or_skip("cublas"));
  for (const auto& [operation, peer] : {std::pair{"chol", "cuSOLVER"}, {"gemm", "cuBLAS"}}) {
    const json report =
        compared(Session(), {operation, "--n", "20", "--plan", "default", "--backend", "cublas", "--devices", "1"});
    cr_expect_eq(count(report["rows"], "name", peer), 1);
    cr_expect_eq(count(report["rows"], "ok", true), std::ssize(report["rows"]));
  }
}

Test(compare, a_gpu_is_timed_with_and_without_transfers) {
  device_or_skip("cublas");
  const json report = compared(Session(), {"chol", "--n", "40", "--plan", "var3:16", "--backend", "cublas"});
  cr_expect_eq(count(report["rows"], "name", "cuSOLVER"), 1);
  const double lapack = report["rows"][1]["seconds"];
  for (const json& row : report["rows"]) {
    cr_assert_eq(row["seconds_with_transfers"].is_null(), row["backend"] == "host");
    if (row["backend"] == "host") continue;
    cr_expect(row["speedup_over_cpu"] == speedup(row, lapack, "seconds_with_transfers"));
  }
}

Test(compare, gemm_on_a_gpu_shows_each_kernel_and_its_share_of_the_peak) {
  const double peak = device_or_skip("cuda").peak_flops(flag::Type::float64);
  if (peak == 0) skip("the card's peak is unknown");
  const Outcome outcome =
      run({built("flag"), "compare", "gemm", "--n", "24", "--rounds", "1", "--json"}, {{"FLAG_BACKEND="}});
  const json rows = json::parse(outcome.out)["rows"];
  cr_expect(count(rows, "backend", "cuda") > 0 && count(rows, "backend", "cuda-fermi") > 0 &&
            count(rows, "name", "cuBLAS") == 1);
  for (const json& row : rows) {
    cr_assert_eq(row["share_of_peak"].is_null(), row["backend"] == "host");
    if (row["backend"] != "host")
      cr_expect_float_eq(row["share_of_peak"].get<double>() * peak / row["gflops"].get<double>(), 1e9, 1);
  }
}

Test(compare, a_simulated_device_has_no_peer) {
  device_or_skip("sim");
  const json row = compared(Session(), {"chol", "--n", "20", "--plan", "var3:8", "--backend", "sim"})["rows"][0];
  cr_expect(row["ok"] == true && row["speedup_over_peer"].is_null() && row["share_of_peak"].is_null());
}

Test(compare, a_plan_without_a_block_takes_each_one) {
  const json report = compared(Session(), {"trsm", "--n", "16", "--block", "4,8", "--plan", "var1/unb_var2", "--plan",
                                           "var2:3", "--plan", "var2:3", "--plan", "unb_var1", "--backend", "cpu"});
  cr_expect(plans_in(report) ==
            (std::multiset<std::string>{"var1:4/unb_var2", "var1:8/unb_var2", "var2:3", "unb_var1"}));
}

Test(compare, a_file_gives_the_size_type_and_triangle) {
  const Session session;
  session.write("a.csv", "4,2-4i\n0,14\n");
  const json report = compared(session, {"chol", "--matrix", "a.csv", "--plan", "var1:1"});
  cr_expect(report["type"] == "double complex" && report["case"] == "upper");
  expect_all_passed(report, 4. * 8 / 3);

  session.write("b.csv", "4,2\n3,14\n");
  session.expect_failure({"compare", "chol", "--matrix", "b.csv"}, 2, {"not Hermitian", "entry (2, 1)"});
}

Test(compare, a_failed_pivot_is_status_1_in_every_row) {
  const Session session;
  session.write("a.csv", "4,2,2\n2,1,3\n2,3,6\n");
  const json report = compared(session, {"chol", "--matrix", "a.csv", "--block", "2", "--html", "a.html"}, 1);
  cr_expect(contains(report["error"].get<std::string>(), "pivot 2"));
  for (const json& row : report["rows"])
    cr_expect(row["info"] == 2 && row["gflops"].is_null(), "%s", row.dump().c_str());
  cr_expect(contains(read_file(session / "a.html"), "FAILED at pivot 2"));

  session.write("l.csv", "1,0\n2,0\n");
  session.expect_failure({"compare", "trsm", "--matrix", "l.csv", "--plan", "default", "--rounds", "1"}, 1,
                         {"diagonal entry 2"});
}

Test(compare, the_table_csv_and_page_hold_every_row_and_keep_names_as_text) {
  const Session session;
  const std::string name = "=1+1,\"<!--data--><script>&.csv";
  session.write(name, "4,2\n2,5\n");
  const Outcome outcome = session.flag({"compare", "chol", "--matrix", name, "--plan", "var2:1", "--backend", "cpu",
                                        "--rounds", "1", "--csv", "out.csv", "--html", "out.html"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  cr_expect(contains(outcome.out, "GFLOP/s") && contains(outcome.out, "var2:1"));

  const std::string page = read_file(session / "out.html");
  cr_expect(contains(page, "&lt;!--data-->&lt;script>&amp;.csv") && !contains(page, "<script>&"));
  cr_expect(!contains(page, "http") && !contains(page, "src="), "the page needs another file");
  const std::size_t start = page.find('{', page.find("id=\"report\""));
  const json report = json::parse(page.substr(start, page.find("</script>", start) - start));
  cr_expect(report["matrix"] == name);

  const std::string csv = read_file(session / "out.csv");
  cr_expect(csv.starts_with("name,peer,backend,n,block,seconds,gflops,residual,"));
  cr_expect(contains(csv, "\nvar2:1,false,cpu,2,1," + report["rows"][0]["seconds"].dump()));
  cr_expect(contains(csv, ",\"'=1+1,\"\"<!--data--><script>&.csv\","));
  cr_expect_eq(std::ranges::count(csv, '\n'), 1 + std::ssize(report["rows"]));
}

Test(compare, bad_requests_are_refused_before_anything_is_timed) {
  const Session session;
  session.write("a.csv", "4,2\n2,5\n");
  const std::vector<std::pair<Words, std::string>> cases{
      {{"cholesky"}, "chol"},
      {{"chol", "--n", "0"}, "--n"},
      {{"chol", "--n", "10,ten"}, "--n"},
      {{"chol", "--n", "10,3000000"}, "memory"},
      {{"chol", "--block", "-4"}, "--block"},
      {{"chol", "--plan", "var9"}, "var9"},
      {{"chol", "--backend", "cpu,abacus"}, "abacus"},
      {{"chol", "--side", "right"}, "does not apply"},
      {{"trsm", "--side", "top"}, "left or right"},
      {{"gemm", "--trans", "t"}, "--trans"},
      {{"chol", "--rounds", "-1"}, "--rounds"},
      {{"chol", "--html", "absent/a.html"}, "cannot write"},
      {{"chol", "--matrix", "a.csv", "--csv", "./a.csv"}, "overwritten"},
      {{"chol", "--matrix", "a.csv", "--n", "4"}, "--matrix"}};
  for (auto [arguments, part] : cases) {
    arguments.insert(arguments.begin(), "compare");
    const Outcome outcome = session.flag(arguments);
    cr_expect(outcome.status == 2 && outcome.out.empty() && contains(outcome.err, part), "%s: %s", part.c_str(),
              outcome.err.c_str());
  }
  session.expect_file("a.csv", "4,2\n2,5\n");
}

Test(compare, lu_qr_and_the_inverses_have_peers_whose_results_pass) {
#ifdef __SANITIZE_ADDRESS__
  // Under libflame, OpenBLAS 0.3.21's zgemv reads past a buffer, which can fault on the sanitizer's heap.
  const char* second_type = "d";
#else
  const char* second_type = "z";
#endif
  const Session session;
  for (const char* name : {"lu", "qr", "trinv", "ttmm", "spdinv"}) {
    for (const char* type : {"s", second_type}) {
      const nlohmann::json rows =
          session.json({"compare", name, "--n", "21", "--plan", "default", "--type", type, "--rounds", "1"})["rows"];
      cr_expect(rows.size() >= 3 && rows.back()["peer"] == true, "%s", rows.dump().c_str());
    }
  }
  for (const char* shape : {"1,2,3\n4,5,7\n", "1,2\n3,4\n5,7\n"}) {
    session.write("a.csv", shape);
    for (const char* name : {"lu", "qr"})
      session.json({"compare", name, "--matrix", "a.csv", "--block", "1", "--rounds", "1"});
  }
}

Test(compare, times_derived_loops_where_none_are_written) {
  const Session session;
  const auto plans = [&](Words arguments) {
    arguments.insert(arguments.end(), {"--n", "12", "--block", "4"});
    return plans_in(compared(session, arguments));
  };
  const std::multiset<std::string> of_symm = plans({"symm"});
  cr_expect(of_symm.contains("var10:4") && of_symm.contains("unb_var10"));
  cr_expect(!plans({"gemv"}).contains("unb_var1") && plans({"gemv", "--plan", "unb_var1"}).contains("unb_var1"));
  for (const char* name : {"trmv", "trsv"})
    cr_expect(plans({name, "--upper", "--trans", "c", "--unit", "--type", "z"}).contains("unb_var2"));
  for (const char* name : {"dot", "axpy", "ger"}) cr_expect(plans({name}).contains("var2:4"));
  session.expect_failure({"compare", "trsv", "--side", "right"}, 2, {"--side does not apply"});
}
