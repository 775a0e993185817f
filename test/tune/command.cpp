// flag tune, and the other commands beside a tuning file.
#include <flamegpu/api/operation.hpp>
#include <flamegpu/api/tuning.hpp>

#include "cli/flag.hpp"
#include "tools/tune/tuner.hpp"

using namespace test;
namespace tuning = flag::tuning;

namespace {

std::string fixture() { return read_file(source("test/tune/files/format-1.json")); }

// Its commands use t.json, which starts as the fixture.
struct Tuned : Session {
  Tuned() {
    setenv("FLAG_TUNING", write("t.json", fixture()).c_str(), 1);
    setenv("FLAG_BACKEND", "cpu", 1);
  }

  std::vector<tuning::Entry> entries(const std::string& operation) const {
    std::vector<tuning::Entry> plans = tuning::read(path() / "t.json").plans;
    std::erase_if(plans, [&](const tuning::Entry& each) {
      return each.key.operation != operation || each.key.device != flag::Device("cpu").name();
    });
    return plans;
  }

  void expect_others_kept() const {
    const std::string now = read_file(path() / "t.json");
    for (const char* part : {"\"gain\":1.21", "\"gain\":1.08", "var2:8", "An example card"}) {
      cr_expect(contains(now, part), "%s", now.c_str());
    }
  }

  Words factor_on_sim() const {
    std::string text = "%%MatrixMarket matrix coordinate real symmetric\n40 40 40\n";
    for (int i = 1; i <= 40; ++i) text += std::to_string(i) + " " + std::to_string(i) + " 4\n";
    return {"factor", "chol", write("a.mtx", text), "--backend", "sim"};
  }
};

}  // namespace

Test(command, stores_what_it_reports) {
  const Tuned session;
  const nlohmann::json report = session.json({"tune", "chol", "--n", "64", "--type", "s", "--threads", "2"});
  const std::vector<tuning::Entry> stored = session.entries("chol");
  cr_assert(!stored.empty() && report["rows"].size() == stored.size(), "%s", report.dump().c_str());
  const nlohmann::json& row = report["rows"][0];
  const auto& [key, from, to, choice, n, gain] = stored[0];
  cr_expect(key == tuning::Key("cpu", flag::Device("cpu").name(), 2, "chol", "float", "A lower"));
  cr_expect(n == 64 && from <= 64 && to >= 64 && row["plan"] == choice.plan && row["candidates"] > 5);
  cr_expect(row["gain"] == row["default_seconds"].get<double>() / row["seconds"].get<double>());
  cr_expect(choice.is_default() ? gain == 1 : gain >= 1.03 && row["residual"] < flag::residual_limit);
  session.expect_others_kept();
}

Test(command, a_disturbed_search_replaces_no_plan) {
  const tuning::Key key("cpu", "a processor", 2, "chol", "double", "A lower");
  const auto may_store = [&](bool disturbed, const tuning::Entry& earlier) {
    return flag::tune::may_store({{key, 100, 200, {}, 150, 1}, {}, disturbed}, {&earlier, 1});
  };
  const tuning::Entry found{key, 180, 400, {"var3:48"}, 250, 1.2};
  cr_expect(may_store(false, found) && !may_store(true, found));
  cr_expect(may_store(true, {key, 201, 400, {"var3:48"}, 250, 1.2}) && may_store(true, {key, 100, 200, {}, 150, 1}));
  cr_expect(may_store(true, {key, 50, 100, {"var3:48"}, 70, 1.2}), "the plan of the size before is only a neighbour");
}

Test(command, makes_the_usual_file_and_prints_the_gain) {
  const Session session;
  const Outcome outcome = session.flag({"tune", "trmm", "--n", "40", "--threads", "1", "--backend", "cpu"},
                                       {"FLAG_TUNING=", "XDG_CACHE_HOME=" + session.path().string()});
  cr_expect(outcome.status == 0 && contains(outcome.out, "gain") && contains(outcome.out, "beat the defaults"), "%s%s",
            outcome.out.c_str(), outcome.err.c_str());
  cr_expect(tuning::read(session / "flamegpu/tuning.json").plans.at(0).key.operation == "trmm");
}

Test(command, shows_progress_and_leaves_out_what_does_not_fit) {
  const Tuned session;
  const Outcome outcome =
      session.flag({"tune", "--seconds", "3", "--n", "32,40,50,64,80,100,128,160,100000", "--json"});
  cr_assert_eq(outcome.status, 0, "%s", outcome.err.c_str());
  const nlohmann::json report = nlohmann::json::parse(outcome.out);
  cr_expect(report["seconds"] < 15 && report["skipped"].back()["n"] == 100000, "%s", outcome.out.c_str());
  cr_expect(report["seconds"] < 2 || contains(outcome.err, " of 3 s, "), "%s", outcome.err.c_str());
}

Test(command, an_interrupt_keeps_what_was_found) {
  const Tuned session;
  const Outcome outcome = session.shell(R"(
    env --default-signal=INT "$0" tune trinv --n 40,50,64,80,100,200,400,800,1600 --seconds 100 >out &
    while kill -0 $! && ! grep -q trinv t.json; do sleep 0.02; done
    kill -INT $!
    wait $!)");
  cr_expect_eq(outcome.status, 130, "%s", outcome.err.c_str());
  cr_expect_not(session.entries("trinv").empty());
  session.expect_others_kept();
}

Test(command, two_at_once_keep_both_results) {
  const Tuned session;
  const Outcome outcome = session.shell(R"("$0" tune lu --n 40,80 & "$0" tune qr --n 40,80 && wait $!)");
  cr_expect_eq(outcome.status, 0, "%s", outcome.err.c_str());
  cr_expect(session.entries("lu").size() == 2 && session.entries("qr").size() == 2);
  session.expect_others_kept();
}

Test(command, factor_and_info_say_what_is_followed) {
  const Tuned session;
  const nlohmann::json result = session.json(session.factor_on_sim());
  cr_expect(result["plan"] == "var2:8" && result["tuned"] == "var2:8" && result["residual"] < flag::residual_limit);
  cr_expect(contains(session.flag({"info"}).out, "t.json, with 3 plans and 1 timings"));
}

Test(command, a_damaged_or_newer_file_gives_one_warning_and_is_kept) {
  const Tuned session;
  for (const std::string& text : {fixture().substr(0, 700), std::string(R"({"version": 2})")}) {
    session.write("t.json", text);
    const Outcome outcome = session.flag(session.factor_on_sim());
    cr_expect(outcome.status == 0 && !contains(outcome.out, "tuned"));
    cr_expect(std::ranges::count(outcome.err, '\n') == 1 && contains(outcome.err, "t.json: this tuning file is") &&
                  contains(outcome.err, "using the defaults"),
              "%s", outcome.err.c_str());
    session.expect_failure({"tune", "chol"}, 2, {"t.json", "move it away"});
    session.expect_file("t.json", text);
  }
}

Test(command, neither_the_tests_nor_the_benchmark_read_a_developers_file) {
  cr_expect(tuning::path().empty());
  const Tuned session;
  session.write("t.json", "{");
  const Outcome outcome = run({built("flag_bench"), "overhead", "--quick"});
  cr_expect(outcome.status == 0 && !contains(outcome.err, "t.json"), "%s", outcome.err.c_str());
}

Test(command, bad_usage_is_named) {
  const Tuned session;
  for (const char* seconds : {"0", "-1", "nan", "inf"}) {
    session.expect_failure({"tune", "--seconds", seconds}, 2, {"--seconds"});
  }
  session.expect_failure({"tune", "cholesky"}, 2, {"cholesky"});
  session.expect_failure({"tune", "chol", "--n", "8"}, 2, {"--n must lie between 32"});
  session.expect_failure({"tune", "--backend", "abacus"}, 2, {"abacus"});
  cr_expect(contains(session.flag({"tune", "chol", "--seconds", "0.001"}).out, "Give more --seconds"));
  session.expect_file("t.json", fixture());
  setenv("FLAG_TUNING", "t.json/below.json", 1);
  session.expect_failure({"tune"}, 2, {"below.json: cannot write"});
  setenv("FLAG_TUNING", "off", 1);
  session.expect_failure({"tune"}, 2, {"name one in FLAG_TUNING"});
}

Test(command, on_a_card_it_times_the_routines_and_then_tunes_their_mixture) {
  device_or_skip("cublas");
  const Tuned session;
  unsetenv("FLAG_BACKEND");
  const nlohmann::json report = session.json({"tune", "trsm", "--n", "32", "--seconds", "120"});
  cr_assert(report["routines"].size() == 1 && !report["rows"].empty(), "%s", report.dump().c_str());
  const nlohmann::json& timing = report["routines"][0];
  cr_expect(timing["choice"] == (timing["ours"] < timing["vendor"] ? "ours" : "vendor"));
  cr_expect(report["backend"] == "cuda-tuned" && session.json({"info"})["default"] == "cuda-tuned");
  session.expect_others_kept();
}
