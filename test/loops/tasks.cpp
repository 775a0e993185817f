// flag trace --tile, and the model behind it.
#include "loops/browser.hpp"
#include "tools/trace/model.hpp"

#include <random>

using namespace test;
using flag::tools::loops::Duration;
using flag::tools::loops::TaskGraph;
using nlohmann::json;

namespace {

void add(TaskGraph& graph, int cost, std::vector<std::size_t> after, std::size_t window = 0) {
  graph.tasks.push_back({.operation = "task", .output = {}, .after = std::move(after), .window = window});
  graph.costs.emplace_back(cost);
}

double on_workers(const json& blocks, std::size_t index) { return blocks["model"][index]["seconds"]; }

// The page's data, and a way to set its P.
const std::string in_page = R"(
  const choose = p => { const field = document.getElementById('workers'); field.value = p; field.oninput(); };
  const pointer = (node, type, x, y) => node.dispatchEvent(new PointerEvent(type, {
      clientX: node.getBoundingClientRect().left + x, clientY: node.getBoundingClientRect().top + y}));
  // The commonest task is blue. On a busy machine a measured one is thinner than a pixel, and so is paler.
  const painted = canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
      .some((blue, at, bytes) => at % 4 == 2 && blue > bytes[at - 2] + 30);
)";

}  // namespace

Test(model, starts_the_longest_chain_first_and_windows_in_turn) {
  TaskGraph graph{.serial = Duration(100)};
  add(graph, 4, {});
  add(graph, 4, {});
  add(graph, 1, {});
  add(graph, 7, {2});
  add(graph, 3, {}, 1);
  add(graph, 5, {}, 1);
  cr_expect((graph.critical_path() == std::vector<std::size_t>{2, 3, 5}));
  cr_expect_eq(graph.predict(1).count(), 100 + 24);
  cr_expect_eq(graph.predict(2).count(), 100 + 8 + 5, "program order would take 12 for the first window");
  cr_expect_eq(TaskGraph().predict(3).count(), 0);
}

Test(model, keeps_within_grahams_bounds) {
  std::mt19937 random(6);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int round = 0; round < 50; ++round) {
    TaskGraph graph;
    for (std::size_t task = 0; task < 60; ++task) {
      std::vector<std::size_t> after;
      for (std::size_t earlier = 0; earlier < task; ++earlier) {
        if (random() % (4 + round) == 0) after.push_back(earlier);
      }
      add(graph, static_cast<int>(random() % 20), after);
    }
    const Duration work = graph.work(), path = graph.cost_of(graph.critical_path());
    cr_assert(graph.predict(1) == work && graph.predict(60) == path);
    for (const int workers : {2, 3, 7}) {
      const Duration time = graph.predict(workers);
      cr_assert(time >= path && workers * time >= work && workers * time <= work + (workers - 1) * path);
    }
  }
}

Test(tasks, cholesky_has_its_known_graph_in_c_and_cpp) {
  const Student student;
  student.write("mine.c", student.chol_in_c());
  const Words options{"--n", "100", "--tile", "20", "--workers", "1,3,4096", "--threads", "2"};
  for (Words command : {Words{"trace", "chol"}, {"trace", "mine.c"}}) {
    command.insert(command.end(), options.begin(), options.end());
    const json report = student.json(command);
    cr_assert(report["html"].is_null() && !report["plans"].empty());
    for (const json& plan : report["plans"]) {
      const json& blocks = plan["blocks"];
      // With t tiles a side there are t (t + 1) (t + 2) / 6 tasks, and (t - 1) t (t + 1) / 2 dependences.
      cr_expect(blocks["tasks"] == 35 && blocks["dependences"] == 60 && blocks["ok"] == true, "%s",
                plan.dump().c_str());
      cr_expect(blocks["measured"]["workers"] == 2 && blocks["measured"]["seconds"] > 0 && blocks["tile"] == 20);
      const double serial = blocks["serial_seconds"];
      cr_expect_float_eq(on_workers(blocks, 0), serial + blocks["work_seconds"].get<double>(), 1e-12);
      cr_expect_float_eq(on_workers(blocks, 2), serial + blocks["critical_path"]["seconds"].get<double>(), 1e-12);
      cr_expect_lt(on_workers(blocks, 1), on_workers(blocks, 0));
    }
  }
  const std::string text = student.output({"trace", source("examples/ldl.cpp"), "--n", "60", "--tile", "15,30"});
  expect_parts(text, {"critical path", "P = 64", "are a model", ":15 ", ":30 "});
  cr_expect(!contains(text, "wrong"), "%s", text.c_str());
}

Test(tasks, gpus_have_a_row_for_each_stream) {
  device_or_skip("sim");
  const Student student;
  for (const std::string devices : {"0", "0,1"}) {
    const json blocks = student.json({"trace", "lu", "--plan", "var5", "--n", "40", "--tile", "10", "--backend", "sim",
                                      "--devices", devices, "--html", "page.html"})["plans"][0]["blocks"];
    cr_expect(blocks["ok"] == true && blocks["measured"]["kind"] == "stream" && blocks["measured"]["workers"] >= 2 &&
                  blocks["work_seconds"] > 0,
              "%s", blocks.dump().c_str());
    cr_expect_eq(contains(read_file(student / "page.html"), "GPU 1, stream"), devices != "0");
  }
}

Test(tasks, a_wrong_loop_and_bad_options_are_named) {
  const Student student;
  student.write("wrong.c", replaced(student.chol_in_c(), "MINUS_ONE", "TWO"));
  expect_parts(student.output({"trace", "wrong.c", "--n", "40", "--tile", "10"}), {"wrong result on tiles of 10"});
  student.expect_failure({"trace", "chol"}, 2, {"--html FILE is required"});
  student.expect_failure({"trace", "chol", "--html", "page.html", "--workers", "4"}, 2, {"need --tile"});
  student.expect_failure({"trace", "chol", "--tile", "0"}, 2, {"--tile must lie between"});
  student.expect_failure({"trace", "chol", "--tile", "9", "--workers", "2,0"}, 2, {"--workers must lie between"});
  student.expect_failure({"trace", "chol", "--tile", "1", "--html", "page.html"}, 2, {"choose larger tiles"});
  student.expect_failure({"trace", "chol", "--tile", "9", "--devices", "0,1"}, 2,
                         {"flag: back end 'cpu' has no device"});
  cr_expect(!std::filesystem::exists(student / "page.html"));
}

Test(tasks, the_page_predicts_what_the_command_does) {
  const Student student;
  const json report = student.json({"trace", "lu", "--plan", "var4", "--plan", "var5", "--n", "120", "--tile", "20",
                                    "--workers", "1,2,5,3", "--threads", "2", "--html", "page.html"});
  const json seen = in_browser(student, "page.html", in_page + R"(
    const seen = {opens: all('#model-title, #measured-title'), tabs: all('#views [aria-pressed=true]')};
    seen.times = data.plans.map(({blocks}) => [1, 2, 5, 3].map(p => modelledRun(graphOf(blocks.drawing), p).time));
    choose(5); choose(0); choose(2.5);
    seen.chosen = all('#model-title');
    seen.cells = [all('#figures .share'), seen.times.map(times => duration(times[2]))];
    seen.painted = [...document.querySelectorAll('canvas')].map(painted);
    press('ArrowRight');
    seen.tip = all('#tip')[0];
    seen.marks = all('.chart .own').length;
    document.querySelector('#views [aria-pressed=false]').click();
    press('ArrowDown');
    return {...seen, iterations: all('.iteration')};)");
  for (std::size_t k = 0; k < 8; ++k) {
    cr_expect_eq(seen["times"][k / 4][k % 4], std::llround(1e9 * on_workers(report["plans"][k / 4]["blocks"], k % 4)));
  }
  cr_expect((seen["opens"] == json{"Model on 3 workers", "Measured on cpu, by core"} && seen["tabs"] == json{"Tasks"}));
  cr_expect(seen["chosen"] == json{"Model on 5 workers"} && seen["cells"][0] == seen["cells"][1]);
  cr_expect(seen["painted"] == json(5, true) && seen["marks"] == 3, "%s", seen.dump().c_str());
  expect_parts(seen["tip"], {"lu on tile 0–5,0", "120 × 20 from (0, 0)", "Waits for 0", "On the critical path"});
  expect_parts(seen["iterations"][1], {"Iteration 2 of 6"});
}

Test(tasks, a_large_graph_has_windows_and_zooms) {
  const Student student;
  const json report = student.json(
      {"trace", "chol", "--plan", "var3", "--n", "200", "--tile", "4", "--workers", "9", "--html", "page.html"});
  const json& blocks = report["plans"][0]["blocks"];
  cr_expect(blocks["tasks"] == 50 * 51 * 52 / 6 && blocks["windows"] == 2, "%s", blocks.dump().c_str());
  const json seen = in_browser(student, "page.html", in_page + R"(
    const chart = document.querySelector('#graph .chart'), tips = [];
    const look = () => { pointer(chart, 'pointermove', 1, 4); pointer(chart, 'pointermove', 2, 4); tips.push(all('#tip')[0]); };
    look();
    pointer(chart, 'pointerdown', 300, 9);
    pointer(chart, 'pointerup', 600, 9);
    look();
    chart.ondblclick();
    look();
    return {tips, time: modelledRun(graphOf(data.plans[0].blocks.drawing), 9).time, nodes: all('#tasks *').length};)");
  cr_expect_eq(seen["time"], std::llround(1e9 * on_workers(blocks, 0)));
  expect_parts(seen["tips"][0], {"chol on tile 0,0"});
  cr_expect(seen["tips"][1] != seen["tips"][0] && seen["tips"][2] == seen["tips"][0], "%s", seen.dump().c_str());
  cr_expect_lt(seen["nodes"], 1000);
}
