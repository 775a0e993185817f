// flag show and trace, and the tutorials.
#include "loops/student.hpp"

#include <sstream>

using namespace test;
using nlohmann::json;

namespace {

const std::string awkward_name = "a_b %$&#^~{\\input x}<img src=x onerror=alert(1)><!--é漢.c";

// What `script` returns when it runs at the end of the page.
json in_browser(const Student& student, const std::string& page, const std::string& script) {
  student.require_program("chromium");
  const std::string probe =
      "<script>const press = key => document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));"
      "const all = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);"
      "document.body.textContent = '@@' + encodeURIComponent(JSON.stringify((() => {" +
      script + "})())) + '@@';</script>";
  student.write("probe.html", replaced(read_file(student / page), "</body>", probe + "</body>"));
  const Outcome outcome = student.shell(
      "HOME=$PWD timeout 120 chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
      "--user-data-dir=profile --dump-dom \"file://$PWD/probe.html\"");
  const std::size_t start = outcome.out.find("<body>@@");
  cr_assert(start != std::string::npos, "the script failed: %s", outcome.err.c_str());
  std::string text;
  for (std::size_t at = start + 8; outcome.out.at(at) != '@'; ++at) {
    const bool escaped = outcome.out[at] == '%';
    text += escaped ? static_cast<char>(std::stoi(outcome.out.substr(at + 1, 2), nullptr, 16)) : outcome.out[at];
    at += escaped ? 2 : 0;
  }
  return json::parse(text);
}

// Runs each line of a `sh` block, and each "$ " line of a `console` block, whose other lines must be in its output.
// A `c` block fills the gap in the last skeleton, and a `cpp` block must be part of an example.
void follow(const std::string& page) {
  const Student student;
  std::filesystem::copy(source("examples"), student / "examples");
  const std::string examples = read_file(source("examples/sylvester.cpp")) + read_file(source("examples/ldl.cpp"));
  std::istringstream text(read_file(source(page)));
  std::string skeleton;
  int commands = 0;
  const auto run_line = [&](const std::string& command) {
    if (command.starts_with("flag new")) skeleton = command.substr(command.rfind(' ') + 1);
    ++commands;
    return student.shell("PATH=$(dirname \"$0\"):$PATH; export OMP_NUM_THREADS=1; exec 2>&1; " + command);
  };
  for (std::string fence, line; std::getline(text, fence);) {
    if (!fence.starts_with("```")) continue;
    std::string block;
    Outcome last{};
    while (std::getline(text, line) && line != "```") {
      block += line + "\n";
      if (fence == "```sh" || (fence == "```console" && line.starts_with("$ "))) {
        last = run_line(fence == "```sh" ? line : line.substr(2));
        const bool fails = fence == "```console" && (last.out.starts_with("FAILED") || last.out.starts_with("flag: "));
        cr_assert_eq(last.status, fails ? 1 : 0, "%s\n%s", line.c_str(), last.out.c_str());
      } else if (fence == "```console" && line != "…") {
        expect_parts(last.out, {line});
      }
    }
    if (fence == "```c") student.write(skeleton, replaced(read_file(student / skeleton), c_gap, block));
    if (fence == "```cpp") cr_expect(contains(examples, block), "no example has:\n%s", block.c_str());
  }
  cr_expect_geq(commands, 5);
}

}  // namespace

Test(tutorial, for_a_student) { follow("docs/tutorial.md"); }
Test(tutorial, for_a_researcher) { follow("docs/new-operation.md"); }

Test(show, prints_the_code_that_runs) {
  const Student student;
  student.write("wrong.c", replaced(student.chol_in_c(), "MINUS_ONE", "TWO"));
  expect_parts(student.output({"show", "wrong.c"}), {"A22 := A22 + 2 A21 A21ᴴ", "This loop is wrong"});
  expect_parts(student.output({"show", "trmm", "--plan", "var1:64/unb_var3"}),
               {"var1, b = 64: B := L B", "where LBR is 0 × 0", "while m(LBR) < m(L) do", "B1 := B1 + L10 B0",
                "B1 has 1 column"});
  expect_parts(student.output({"show", "chol", "--plan", "recursive"}), {"ABR := ABR − ABL ABLᴴ"});
  student.expect_failure({"show", "chol", "--plan", "leaf"}, 2, {"no steps"});
}

Test(show, the_worksheets_compile_and_names_stay_text) {
  const Student student;
  student.require_program("pdflatex");
  student.write(awkward_name, student.chol_in_c());
  for (const std::string& target : Words{awkward_name, "lu", "qr", "herk", "trmm", source("examples/sylvester.cpp")}) {
    const std::string latex = student.output({"show", target, "--latex"});
    expect_parts(latex, {"1a &", "1b &", "\n3 &", "\n4 &", "5a &", "5b &", "6 &", "7 &", "\n8 &"});
    cr_expect(!contains(latex, "\\input"));
    student.write("sheet.tex", latex);
    const Outcome outcome =
        student.shell("pdflatex -no-shell-escape -halt-on-error -interaction=nonstopmode sheet.tex");
    cr_expect(outcome.status == 0 && !contains(outcome.out, "Overfull \\hbox"), "%s: %s", target.c_str(),
              outcome.out.c_str());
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
  const json seen = in_browser(student, "page.html", R"(
    for (const key of ['End', 'Home', 'ArrowDown', 'ArrowDown', 'ArrowUp', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'ArrowLeft']) press(key);
    return {iterations: all('.iteration'), calls: all('[aria-current]'), places: all('.source span'), code: all('.source code'),
            states: [...document.querySelectorAll('.matrices')].map(svg => svg.getAttribute('aria-label')),
            marks: [all('.matrices .read').length, all('.matrices .written').length], markup: all('img, b').length};)");
  cr_expect((seen["iterations"] == json{"Iteration 2 of 6", "Iteration 2 of 6"}), "%s", seen.dump().c_str());
  cr_expect((seen["calls"] == json{"A11 := chol(A11)", "A22 := A22 − A21 A21ᴴ"}));
  expect_parts(seen["states"][0], {"A11: final", "A21: partly updated", "A22: original"});
  expect_parts(seen["states"][1], {"A21: final", "A22: partly updated"});
  cr_expect((seen["marks"] == json{1, 2} && seen["markup"] == 0 && seen["places"][1] == awkward_name + ":26"));
  expect_parts(seen["code"][0], {"chol(lower(A11), plan.inner());"});
  expect_parts(seen["code"][1], {"</script><b>"});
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
