// info, list and convert, and what all subcommands have in common.

#include <flamegpu/api/operation.hpp>

#include "flag.hpp"

using namespace test;
using nlohmann::json;

Test(info, lists_each_back_end_with_devices_or_a_reason) {
  const Session session;
  const json listed = session.json({"info", "--threads", "3"});
  const std::string text = session.flag({"info"}).out;
  cr_expect(listed["threads"] == 3);
  cr_assert_eq(listed["backends"].size(), flag::backends().size());
  for (const json& backend : listed["backends"]) {
    const std::string reason = backend["reason"];
    cr_expect(backend["available"] == reason.empty() && backend["devices"].empty() != reason.empty());
    cr_expect(contains(text, backend["name"].get<std::string>()) && contains(text, reason));
  }
}

Test(info, works_when_the_chosen_back_end_does_not) {
  const Outcome outcome = Session().flag({"info"}, {"FLAG_BACKEND=abacus"});
  cr_expect(outcome.status == 0 && contains(outcome.out, "cpu") && contains(outcome.err, "abacus"));
}

Test(list, shows_the_registry) {
  const Session session;
  cr_expect_eq(session.json({"list"})["operations"].size(), flag::operations().size());
  const json listed = session.json({"list", "chol"})["operations"];
  cr_assert_eq(listed.size(), 1U);
  const std::string text = session.flag({"list", "chol"}).out;
  for (const flag::Variant& variant : flag::operation("chol").variants) {
    cr_expect(contains(text, variant.name) && contains(text, variant.invariant));
  }
  cr_expect(listed[0]["variants"].size() >= 7 && listed[0]["variants"].back()["name"] == "recursive");

  session.write("a.csv", "4,2\n2,5\n");
  for (const json& variant : listed[0]["variants"])
    session.json({"factor", "chol", "a.csv", "--plan", variant["name"]});
  session.expect_failure({"list", "cholesky"}, 2, {"cholesky"});
}

Test(list, marks_the_derived_loops) {
  const Session session;
  const json variants = session.json({"list", "symm"})["operations"][0]["variants"];
  cr_expect_eq(std::ranges::count_if(variants, [](const json& each) { return each["derived"] == true; }), 20);
  const std::string text = session.flag({"list", "symm"}).out;
  cr_expect(contains(text, "  unb_var10*  CR = ") && contains(text, "flag derive symm --emit"), "%s", text.c_str());
  cr_expect(!contains(session.flag({"list", "chol"}).out, "*"));
  session.write("a.csv", "4,2\n2,5\n");
  session.json({"factor", "qr_gs", "a.csv", "--plan", "unb_var3"});
}

Test(convert, passes_through_every_format) {
  const Session session;
  const std::string text = "0.1-0j,-0+5e-324j\nnan-infj,1e+300+2j\n";
  session.write("a.csv", text);
  const json described = session.json({"convert", "a.csv", "b.npy"});
  cr_expect(described["rows"] == 2 && described["columns"] == 2 && described["type"] == "double complex");
  session.json({"convert", "b.npy", "c.mtx"});
  session.json({"convert", "c.mtx", "c.mtx"});
  session.json({"convert", "c.mtx", "d.csv"});
  session.expect_file("d.csv", text);
}

Test(convert, takes_options_for_text) {
  const Session session;
  session.write("a.tsv", "9\t0\t1\n7\t1,250\t2\n");
  session.json({"convert", "a.tsv", "b.csv", "--header", "--row-names", "--decimal", "comma"});
  session.expect_file("b.csv", "1.25,2\n");
  session.write("c.csv", "a,1\n");
  session.expect_failure({"convert", "c.csv", "b.csv", "--no-row-names"}, 2, {"c.csv: line 1", "'a'"});
  session.expect_file("b.csv", "1.25,2\n");
}

Test(convert, warns_of_a_header_that_may_be_a_row_with_a_gap) {
  const Session session;
  session.write("a.csv", ",-1.5,3\n2,5,7\n");
  session.expect_failure({"convert", "a.csv", "b.csv"}, 0, {"warning: a.csv: line 1", "--no-header"});
  session.expect_file("b.csv", "5,7\n");
  cr_expect(session.flag({"convert", "a.csv", "b.csv", "--header"}).err.empty());
  session.write("pandas.csv", ",0,1\n0,5,7\n");
  cr_expect(session.flag({"convert", "pandas.csv", "b.csv"}).err.empty());
}

Test(convert, warns_of_a_column_that_may_be_an_index) {
  const Session session;
  session.write("a.csv", "id,x\n0,5\n1,7\n");
  session.expect_failure({"convert", "a.csv", "b.csv"}, 0, {"warning: a.csv: line 1: column 'id'", "--row-names"});
  session.expect_file("b.csv", "0,5\n1,7\n");
  cr_expect(session.flag({"convert", "a.csv", "b.csv", "--no-row-names"}).err.empty());
}

Test(convert, reads_a_pipe) {
  const Session session;
  session.write("a.csv", "1,2\n3,4\n");
  session.json({"convert", "a.csv", "a.npy"});
  cr_expect_eq(session.shell("cat a.npy | \"$0\" convert /dev/stdin b.csv").status, 0);
  session.expect_file("b.csv", "1,2\n3,4\n");
  cr_expect_eq(session.shell("gzip <a.csv | \"$0\" convert /dev/stdin c.csv").status, 0);
  session.expect_file("c.csv", "1,2\n3,4\n");
  const Outcome cut = session.shell("head -c 150 a.npy | \"$0\" convert /dev/stdin b.csv");
  cr_expect(cut.status == 2 && contains(cut.err, "truncated"));
}

Test(command, every_subcommand_has_help) {
  const Session session;
  const Outcome overview = session.flag({"--help"});
  for (const std::string name : {"info", "list", "compare", "factor", "solve", "convert"}) {
    const Outcome help = session.flag({name, "--help"});
    cr_expect(contains(overview.out, name) && help.status == 0 && contains(help.out, "--json"), "%s", name.c_str());
  }
  cr_expect(contains(session.flag({"--version"}).out, flag::version()));
}

Test(command, bad_usage_is_status_2_and_one_object) {
  const Session session;
  const std::vector<std::pair<Words, std::string>> cases{
      {{"transmute"}, "transmute"},
      {{"convert", "a.csv"}, "OUT"},
      {{"info", "--type", "q"}, "--type"},
      {{"info", "--threads", "0"}, "--threads"},
      {{"factor", "chol", "a.csv", "-o", ""}, "--output"},
      {{"convert", "caf\xE9 \"1\".csv", "b.csv"}, "cannot open"},
  };
  for (const auto& [arguments, part] : cases) {
    session.expect_failure(arguments, 2, {part});
    cr_expect(contains(session.json(arguments, 2)["error"].get<std::string>(), part), "%s", part.c_str());
  }
  session.expect_failure({}, 2, {"--help"});
}

Test(command, messages_name_no_source_file_of_ours) {
  const Session session;
  for (const Outcome& outcome :
       {session.flag({"factor", "chol", "a.csv", "--plan", "abacus:0"}),
        session.flag({"solve", "a.csv", "b.csv", "--backend", "abacus"}),
        session.flag({"compare", "chol", "--plan", "abacus"}), session.flag({"info"}, {"FLAG_BACKEND=abacus"})}) {
    cr_expect(contains(outcome.err, "abacus") && !contains(outcome.err, "pp:"), "%s", outcome.err.c_str());
  }
  session.expect_failure({"compare", "chol", "--plan", "abacus"}, 2, {"flag: chol has no variant 'abacus'"});
  cr_expect(session.flag({"info"}, {"FLAG_BACKEND=abacus"}).err.starts_with("flag: FLAG_BACKEND: "));
  session.expect_failure({"convert", "../cli/a.csv", "b.csv"}, 2, {"../cli/a.csv: cannot open"});
}

Test(command, a_variable_that_is_not_set_is_not_blamed) {
  const Outcome outcome = Session().flag({"info"}, {"FLAG_BACKEND=", "FLAG_CPU_TARGET=abacus"});
  cr_expect(contains(outcome.out, "abacus") && !contains(outcome.err, "FLAG_BACKEND"), "%s", outcome.err.c_str());
}

Test(command, leading_zeros_do_not_make_a_number_octal) {
  const Session session;
  cr_expect(session.json({"info", "--threads", "010"})["threads"] == 10);
  const json rows = session.json({"compare", "chol", "--n", "010,019", "--block", "009", "--plan", "var1", "--rounds",
                                  "01", "--backend", "cpu"})["rows"];
  cr_expect(rows.front()["n"] == 10 && rows.back()["n"] == 19 && rows.front()["block"] == 9);
}

Test(command, lost_output_is_no_success) {
  const Session session;
  for (const char* script : {"\"$0\" list >/dev/full", "\"$0\" list --json >/dev/full", "\"$0\" list >&-"}) {
    const Outcome outcome = session.shell(script);
    cr_expect(outcome.status == 2 && contains(outcome.err, "standard output"), "%s", script);
  }
  session.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n100 100 0\n");
  session.write("b.npy", "old");
  const Outcome limited = session.shell("ulimit -f 4; \"$0\" convert a.mtx b.npy");
  cr_expect(limited.status == 2 && contains(limited.err, "b.npy: cannot write"), "%s", limited.err.c_str());
  session.expect_file("b.npy", "old");
  cr_expect_eq(std::distance(std::filesystem::directory_iterator(session.path()), {}), 2);
}
