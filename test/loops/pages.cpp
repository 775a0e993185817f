// flag show and trace.
#include <boost/algorithm/string/replace.hpp>

#include "loops/browser.hpp"

using namespace test;
using nlohmann::json;

namespace {

const std::string awkward_name = "a_b %$&#^~{\\input x}<img src=x onerror=alert(1)><!--é漢.c";

const std::string small_matrix = "4,2,2,-2\n2,10,4,2\n2,4,6,2\n-2,2,2,19\n";

// The blocks' states in each loop's picture.
const std::string states_script =
    "const states = () => [...document.querySelectorAll('.matrices')].map(svg => svg.getAttribute('aria-label'));";

}  // namespace

Test(show, prints_the_code_that_runs) {
  const Student student;
  student.write("wrong.c", replaced(student.chol_in_c(), "MINUS_ONE", "TWO"));
  expect_parts(student.output({"show", "wrong.c"}), {"A22 := A22 + 2 A21 A21ᵀ", "This loop is wrong"});
  expect_parts(student.output({"show", "trmm", "--plan", "var1:64/unb_var3"}),
               {"var1, b = 64: B := L B", "where LBR is 0 × 0", "while m(LBR) < m(L) do", "B1 := B1 + L10 B0",
                "b1 has 1 column"});
  expect_parts(student.output({"show", "chol", "--plan", "recursive"}), {"ABR := ABR − ABL ABLᵀ"});
  student.expect_failure({"show", "chol", "--plan", "leaf"}, 2, {"no steps"});
  student.expect_failure({"show", "qgemv"}, 2, {"no loop"});
  student.expect_failure({"trace", "qgemv", "--html", "page.html"}, 2, {"no loop"});
}

Test(show, names_every_block) {
  const Student student;
  expect_parts(student.output({"show", "lu", "--plan", "var3"}),
               {"A01 := L00⁻¹ A01", "endwhile\n  ATR := P(pT) ATR\n  ATR := LTL⁻¹ ATR\n"});
  expect_parts(
      student.output({"show", "qr", "--plan", "var1", "--plan", "var2"}),
      {"W1 := qr(", "W1 has b columns", "W11 := qr(", "W11 is b × b", "W01 := join_panels(", "Tᵀ := recover_tau(W)\n"});
  const std::string ldl = student.output({"show", source("examples/ldl.cpp")});
  expect_parts(ldl, {"A21 := A21 diag(A11)⁻¹", "W := W diag(A00)\n", "W2 := A21 Wᵀ\n    A22 := A22 − W2"});
  cr_expect(!contains(ldl, "inner loop"), "%s", ldl.c_str());
}

Test(tools, take_every_variant_of_lu_qr_the_inverses_and_the_products) {
  const Student student;
  for (const auto& [operation, count] :
       {std::pair{"lu", 6}, {"qr", 5}, {"trinv", 8}, {"ttmm", 6}, {"spdinv", 1}, {"gemm", 12}, {"herk", 12}}) {
    const json variants = student.json({"check", operation, "--type", "z"})["variants"];
    cr_expect_eq(std::ssize(variants), count, "%s", operation);
    Words show{"show", operation}, trace{"trace", operation, "--n", "12", "--html", "page.html"};
    for (const json& variant : variants) {
      cr_expect(variant["invariant"].is_string(), "%s", variant.dump().c_str());
      for (Words* command : {&show, &trace}) command->insert(command->end(), {"--plan", variant["name"]});
    }
    const json shown = student.json(show)["algorithms"];
    for (std::size_t k = 0; k < variants.size(); ++k) cr_expect(shown.at(k)["invariant"] == variants[k]["invariant"]);
    const json plans = student.json(trace)["plans"];
    cr_expect_eq(std::ssize(plans), count, "%s", operation);
    for (const json& plan : plans) cr_expect(!plan["kinds"].empty(), "%s", plan.dump().c_str());
  }
}

Test(show, the_worksheets_compile_and_names_stay_text) {
  const Student student;
  student.require_program("pdflatex");
  student.write(awkward_name, student.chol_in_c());
  for (const std::string& target : Words{awkward_name, "lu", "qr", "herk", "trmm", source("examples/sylvester.cpp")}) {
    const std::string latex = student.output({"show", target, target == "trmm" ? "--blank" : "--latex"});
    expect_parts(latex, {"1a &", "1b &", "\n3 &", "\n4 &", "5a &", "5b &", "6 &", "7 &", "\n8 &"});
    cr_expect(!contains(latex, "\\input"));
    student.write("sheet.tex", latex);
    const Outcome outcome =
        student.shell("pdflatex -no-shell-escape -halt-on-error -interaction=nonstopmode sheet.tex");
    cr_expect(outcome.status == 0 && !contains(outcome.out, "Overfull"), "%s: %s", target.c_str(), outcome.out.c_str());
  }
}

Test(trace, steps_by_keyboard_and_names_stay_text) {
  const Student student;
  student.write(awkward_name,
                replaced(student.chol_in_c(), "A21, FLAG_ONE, A22);", "A21, FLAG_ONE, A22); // </script><b>"));
  const json report = student.json(
      {"trace", awkward_name, "--plan", "var2", "--plan", "my_chol_var3", "--n", "60", "--html", "page.html"});
  for (const json& plan : report["plans"]) {
    double flops = 0;
    for (const json& kind : plan["kinds"]) flops += kind["flops"].get<double>();
    cr_expect(std::abs(flops - 60 * 60 * 20) < 1, "%g", flops);
  }
  const json seen = in_browser(student, "page.html", states_script + R"(
    for (const key of ['End', 'Home', 'ArrowDown', 'ArrowDown', 'ArrowUp', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'ArrowLeft']) press(key);
    return {iterations: all('.iteration'), calls: all('[aria-current]'), places: all('.source span'), code: all('.source code'),
            states: states(),
            marks: [all('.matrices .read').length, all('.matrices .written').length], markup: all('img, b').length};)");
  cr_expect((seen["iterations"] == json{"Iteration 2 of 6", "Iteration 2 of 6"}), "%s", seen.dump().c_str());
  cr_expect((seen["calls"] == json{"A11 := chol(A11)", "A22 := A22 − A21 A21ᵀ"}));
  expect_parts(seen["states"][0], {"A11: final", "A21: partly updated", "A22: original"});
  expect_parts(seen["states"][1], {"A21: final", "A22: partly updated"});
  cr_expect((seen["marks"] == json{1, 2} && seen["markup"] == 0 && seen["places"][1] == awkward_name + ":26"));
  expect_parts(seen["code"][0], {"chol(lower(A11), plan.inner());"});
  expect_parts(seen["code"][1], {"</script><b>"});
}

Test(trace, shows_the_numbers_of_a_small_matrix) {
  const Student student;
  student.write("a.csv", small_matrix);
  student.output({"trace", "chol", "--plan", "unb_var3", "--matrix", "a.csv", "--html", "page.html"});
  const json seen = in_browser(student, "page.html", R"(
    const numbers = () => [...document.querySelectorAll('.number')].map(text => text.firstChild.data).sort().join(' ');
    const start = numbers();
    for (const _ of [1, 2]) press('ArrowRight');
    const second = numbers(), call = all('[aria-current]'), subscripts = all('[aria-current] sub');
    press('End');
    return {start, second, call, subscripts, end: numbers(), title: all('h1')};)");
  cr_expect(seen == json::parse(R"({"start": "10 19 2 2 2 2 4 4 6 −2", "second": "1 1 10 19 2 2 2 4 6 −1",
    "call": ["a21 := a21 / α11"], "subscripts": ["21", "21", "11"], "end": "1 1 1 1 1 2 2 3 4 −1",
    "title": ["chol: Cholesky factorization, A = L Lᵀ"]})"),
            "%s", seen.dump().c_str());

  cr_expect(student.json({"trace", "chol", "--matrix", "a.csv", "--html", "page.html"})["plans"][0]["plan"] ==
            "var1:2");
  student.write("indefinite.csv", "1,2\n2,1\n");
  student.expect_failure({"trace", "chol", "--matrix", "indefinite.csv", "--html", "page.html"}, 2,
                         {"not positive definite"});
  student.expect_failure({"trace", "chol", "--matrix", "a.csv", "--n", "4", "--html", "page.html"}, 2, {"own size"});
  student.expect_failure({"trace", "chol", "--matrix", "a.csv", "--html", "a.csv"}, 2, {"overwritten"});
  student.write("singular.csv", "1,0\n2,0\n");
  student.expect_failure({"trace", "trsv", "--matrix", "singular.csv", "--html", "page.html"}, 2, {"may be singular"});
  student.write("tall.csv", "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  student.expect_failure({"trace", "lu", "--matrix", "tall.csv", "--html", "page.html"}, 0,
                         {"does not show its numbers"});
}

Test(trace, marks_a_wrong_block_once_it_is_wrong) {
  const Student student;
  student.write("sign.c", replaced(student.chol_in_c(), "MINUS_ONE", "ONE"));
  // This one keeps its invariant, but leaves its last block unfinished.
  student.write("guard.c", replaced(student.chol_in_c(), "(ABR) > 0", "(ABR) > 4"));
  student.output({"trace", "sign.c", "guard.c", "--n", "12", "--block", "4", "--html", "page.html"});
  const json seen = in_browser(student, "page.html", states_script + R"(
    const after = key => { press(key); return states(); };
    return [after('ArrowRight'), after('ArrowRight'), after('End'), all('.failure summary')];)");
  cr_expect(seen[0][0] == "A11: final; A21: final; A22: original", "%s", seen.dump().c_str());
  cr_expect(seen[1][0] == "A11: final; A21: final; A22: wrong" &&
            seen[1][1] == "A11: final; A21: final; A22: partly updated");
  expect_parts(seen[2][0], {"A00: wrong", "A11: wrong"});
  expect_parts(seen[2][1], {"A11: final", "A22: wrong"});
  cr_expect((seen[3] == json{"A22 goes wrong in iteration 1", "A22 goes wrong in iteration 2"}), "%s",
            seen.dump().c_str());
}

Test(tools, show_and_trace_a_loop_that_writes_through_pointers) {
  const Student student;
  const std::string loop = student.in_c("gemm", "unb_var3", R"(
    if (FLAG_Obj_datatype(C) != FLAG_DOUBLE) FLAG_Gemv(FLAG_NO_TRANSPOSE, FLAG_ONE, A, B1, FLAG_ONE, C1);
    else for (FLAG_Dim j = 0; j < FLAG_Obj_width(A); ++j) for (FLAG_Dim i = 0; i < FLAG_Obj_length(A); ++i)
      ((double*)FLAG_Obj_buffer_at_view(C1))[i] +=
          ((double*)FLAG_Obj_buffer_at_view(A))[i + j * FLAG_Obj_col_stride(A)] * ((double*)FLAG_Obj_buffer_at_view(B1))[j];)");
  student.write("right.c", loop);
  student.write("wrong.c", replaced(loop, "[i] +=", "[i] -="));
  expect_parts(student.output({"show", "right.c", "wrong.c"}),
               {"c1 := c1 + A b1", "its invariant gives", "c1 := update(c1)"});
  const json plans = student.json({"trace", "right.c", "wrong.c", "--html", "page.html"})["plans"];
  cr_expect(plans[0]["kinds"].empty() && !plans[0].contains("counters"), "%s", plans.dump().c_str());
  const json seen =
      in_browser(student, "page.html", states_script + "return [states(), all('.iteration, [aria-current]')];");
  expect_parts(seen[0][0], {"c1: final; C2: original"});
  expect_parts(seen[0][1], {"c1: wrong; C2: original"});
  cr_expect((seen[1] == json{"Iteration 1 of 12", "c1 = c\u03021 + A b1", "Iteration 1 of 12", "c1 has changed"}), "%s",
            seen.dump().c_str());
}

Test(trace, fills_a_projector_with_one_loop_or_five) {
  const Student student;
  for (const Words& plans : {Words{"--plan", "var5"}, Words{}}) {
    Words command{"trace", "lu_nopiv", "--n", "24", "--html", "page.html"};
    command.insert(command.end(), plans.begin(), plans.end());
    student.output(command);
    const json seen = in_browser(student, "page.html", R"(
      const boxes = selector => [...document.querySelectorAll(selector)].map(node => node.getBoundingClientRect());
      const needed = boxes('.matrices, .calls, .source');
      return {bottom: Math.max(...needed.map(box => box.bottom)) / innerHeight, right: Math.max(...needed.map(box => box.right)) / innerWidth,
              side: boxes('.matrices')[0].height / innerHeight};)",
                                 "--window-size=1280,720");
    cr_expect(seen["bottom"] > 0.8 && seen["bottom"] <= 1 && seen["right"] > 0.95 && seen["right"] <= 1 &&
                  seen["side"] > (plans.empty() ? 0.25 : 0.75),
              "%s", seen.dump().c_str());
  }
}

Test(trace, counts_what_a_plan_asks_of_a_gpu) {
  device_or_skip("sim");
  const Student student;
  const json plans = student.json(
      {"trace", "chol", "--plan", "var3:8", "--plan", "var3:4", "--n", "16", "--html", "page.html"})["plans"];
  const json &coarse = plans[0]["counters"], &fine = plans[1]["counters"];
  cr_expect(coarse["launches"] >= 4 && fine["launches"] > coarse["launches"], "%s", plans.dump().c_str());
  cr_expect(fine["host_waits"] == coarse["host_waits"] && fine["bytes_moved"] < 16 * 16 * 8 &&
            fine["allocations"] >= 0);
  expect_parts(in_browser(student, "page.html", "return all('.counters');")[1],
               {fine["launches"].dump() + " launches"});

  // A loop that follows a pointer runs only on the host.
  student.write("host.c", student.chol_in_c(right_looking + "(void)*(volatile char*)FLAG_Obj_buffer_at_view(A11);"));
  cr_expect(!student.json({"trace", "host.c", "--n", "16", "--html", "page.html"})["plans"][0].contains("counters"));
}

Test(trace, a_long_run_stays_small) {
  const Student student;
  const json report =
      student.json({"trace", "lu_nopiv", "--plan", "unb_var4", "--n", "600", "--threads", "1", "--html", "page.html"});
  int calls = 0;
  for (const json& kind : report["plans"][0]["kinds"]) calls += kind["calls"].get<int>();
  cr_expect_eq(calls, 5 * 600);
  const std::string page = read_file(student / "page.html");
  cr_expect_lt(page.size(), 150000);
  cr_expect(!contains(page, "src=") && !contains(page, "href=") && !contains(page, "http"));
  const json seen = in_browser(student, "page.html", "press('End'); return all('.iteration, #about');");
  expect_parts(seen.dump(), {"Iteration 600 of 600", "evenly spaced"});
}

Test(pages, report_their_height_in_a_sandboxed_frame) {
  const Student student;
  student.output({"trace", "chol", "--plan", "var3:8", "--n", "32", "--html", "trace.html"});
  student.output({"compare", "chol", "--backend", "cpu", "--plan", "var3:8", "--n", "16", "--html", "compare.html"});
  for (const char* page : {"trace.html", "compare.html"}) {
    // The frame starts taller than the page, and then follows it as a notebook does.
    student.write("outer.html", R"(<body><iframe sandbox="allow-scripts" width="900" height="5000"></iframe><script>
      const frame = document.querySelector('iframe');
      onmessage = ({data}) => { frame.height = data.flagHeight; document.title += ' ' + data.flagHeight; };
      frame.srcdoc = )" + boost::replace_all_copy(json(read_file(student / page)).dump(), "<", "\\x3c") +
                                    "</script></body>");
    // Chromium waits only for a frame that shares the page's process.
    const std::string outer =
        dump_page(student, "outer.html", "--virtual-time-budget=2000 --disable-features=IsolateSandboxedIframes").out;
    std::istringstream title(outer.substr(outer.find("<title>") + 7));
    const std::vector<int> heights{std::istream_iterator<int>(title), {}};
    cr_expect(!heights.empty() && heights.size() < 3 && heights.back() > 400 && heights.back() < 3000, "%s: %.200s",
              page, outer.c_str());
  }
}
