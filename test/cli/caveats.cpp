// What a comparison says of disturbed timings and unfair peers. The times are made up, so no test depends on a speed.
#include <unistd.h>

#include "flag.hpp"
#include "tools/compare/compare.hpp"
#include "tools/compare/disturbance.hpp"

using namespace test;
namespace compare = flag::compare;

namespace {

// FLAG takes 1 s, a peer with this warning 2 s, and another peer `other_seconds`.
compare::Report made_up_report(const std::string& warning, double other_seconds, bool disturbed) {
  const flag::Device cpu("cpu");
  compare::Report report{.setting = compare::usual_case(flag::operation("chol"), {}),
                         .threads = 1,
                         .devices = {cpu},
                         .peers = {{.name = "Old", .warning = warning}, {.name = "Other"}}};
  const auto result = [&](const compare::Candidate& candidate, double seconds) {
    return compare::Result{.candidate = candidate, .n = 9, .flops = 243, .residual = 1, .seconds = seconds};
  };
  add_rows(report,
           std::vector{result({"var1", cpu, "var1"}, 1), result({"Old", cpu, {}, report.peers[0]}, 2),
                       result({"Other", cpu, {}, report.peers[1]}, other_seconds)},
           disturbed);
  return report;
}

}  // namespace

Test(caveats, only_time_lost_to_other_programs_is_a_disturbance) {
  const auto disturbed = [](double clock, double own, double busy, double stolen, double waited) {
    const compare::Usage before{100, 10, 50, 5, {{"main", 3}, {"ended", 40}}};
    return is_disturbed(
        before, {100 + clock, 10 + own, 50 + busy, 5 + stolen, {{"main", 3 + waited / 2}, {"new", waited / 2}}});
  };
  cr_expect(disturbed(2, 1, 4, 0, 1), "a program on each of two cores");
  cr_expect(disturbed(2, 1, 1, 1, 0), "the host takes half of a virtual core");
  cr_expect_not(disturbed(2, 2, 2.1, 0.05, 0.1), "a few daemons");
  cr_expect_not(disturbed(2, 4, 4, 0, 4), "our own threads wait for each other");
  cr_expect_not(disturbed(2, 2, 60, 0, 0), "programs on cores that we do not need");
  cr_expect_not(disturbed(2, 128, 128, 1.3, 0), "the host takes 1%% of each of 64 cores");
  cr_expect_not(disturbed(0.02, 0.01, 0.04, 0.01, 0.01), "too short to tell");
  cr_expect_not(disturbed(2, 2, 0, 0, 0), "a system without the counts");
}

Test(caveats, the_usage_has_our_threads_and_cores) {
  const compare::Usage usage = compare::usage_now();
  cr_expect(usage.busy > 0 && usage.waited.contains(std::to_string(getpid())));
}

Test(caveats, a_quiet_and_fair_comparison_names_its_winner) {
  const compare::Report report = made_up_report("", 3, false);
  const std::string table = table_text(report, report.rows), page = as_html(report);
  cr_expect(contains(table, "Fastest plan at n = 9: var1") && contains(table, "2.00x "), "%s", table.c_str());
  for (const char* word : {"x*", "UNFAIR", "DISTURBED"}) cr_expect(!contains(table + page, word), "%s", word);
  cr_expect(as_json(report)["disturbed"] == false && as_json(report)["rows"][0]["speedup_over_peer"] == 2);
  cr_expect(contains(as_csv(report), ",false,false,9,9,"));
}

Test(caveats, a_disturbed_comparison_has_no_winner_and_no_ratios) {
  const compare::Report report = made_up_report("", 3, true);
  const std::string table = table_text(report, report.rows);
  cr_expect(contains(table, "No winner at n = 9") && !contains(table, "Fastest"), "%s", table.c_str());
  for (const std::string& text : {table, as_html(report)})
    cr_expect(contains(text, "DISTURBED") && !contains(text, "2.00x"));
  const auto object = as_json(report);
  const auto& row = object["rows"][0];
  cr_expect(object["disturbed"] == true && row["disturbed"] == true && row["seconds"] == 1 &&
            row.at("speedup_over_peer").is_null());
  cr_expect(contains(as_csv(report), ",unfair_peer,disturbed,") && contains(as_csv(report), ",false,true,9,9,"));
}

Test(caveats, a_ratio_is_marked_if_its_own_peer_is_unfair) {
  for (const auto& [other_seconds, ratio, unfair] : {std::tuple{3.0, "2.00x*", true}, {1.5, "1.50x", false}}) {
    const compare::Report report = made_up_report("It is old.", other_seconds, false);
    for (const std::string& text : {table_text(report, report.rows), as_html(report)}) {
      cr_expect(contains(text, ratio) && contains(text, "x*") == unfair && contains(text, "* UNFAIR") == unfair, "%s",
                text.c_str());
    }
    const auto object = as_json(report);
    cr_expect(object["rows"][0]["unfair_peer"] == unfair && object["peers"][0]["warning"] == "It is old.");
  }
}
