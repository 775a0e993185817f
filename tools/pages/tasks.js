/// <reference path="model.js" />
/// <reference path="chart.js" />
// The page's view of the runs by blocks, which tools/trace/tasks.cpp recorded.

class TaskView {
  constructor(plans) {
    const several = plans.some(({blocks}) => blocks.tile !== plans[0].blocks.tile);
    this.colours = new Map();
    this.plans = plans.map(({plan, blocks}) => {
      const graph = graphOf(blocks.drawing);
      const span = (first, size) => [...new Set([first, first + size - 1].map(at => Math.floor(at / blocks.tile)))].join("–");
      return {
        text: plan, name: several ? `${plan}, tile ${blocks.tile}` : plan, figures: blocks, graph,
        measured: measuredRun(graph, 1e9 * blocks.measured.seconds),
        colourOf: task => this.colours.get(task.kind),
        tilesOf: task => `${task.operand < 0 ? "W " : ""}${span(task.row, task.m)},${span(task.col, task.n)}`,
      };
    });
    this.charts = {modelled: [], measured: [], graph: []};
    this.chooseColours();
    this.fillTable();
    this.plotModel();
    this.showRuns("measured", plan => [plan.measured, plan.graph.workers]);
    const {backend, measured} = plans[0].blocks;
    byId("measured-title").textContent = `Measured on ${backend}, by ${measured.kind}`;
    offer("graph-choice", this.plans.map(plan => [plan.name, plan]), this.plans[0], plan => this.showGraph(plan).draw());
    this.showGraph(this.plans[0]);
    this.listen();
  }

  // The kinds that take most time get the hues, and the rest are grey.
  chooseColours() {
    const times = new Map();
    for (const {graph} of this.plans) for (const {kind, cost} of graph.tasks) times.set(kind, (times.get(kind) ?? 0) + cost);
    const palette = ["#56b4e9", "#e69f00", "#2dbf96", "#f07a45", "#d98cb6", "#f0e442", "#b5bdc5"];
    for (const [k, [kind]] of [...times].sort((a, b) => b[1] - a[1]).entries()) this.colours.set(kind, palette[k] ?? palette.at(-1));
    const entries = [...this.colours].map(([kind, colour]) => [kind, {style: `background: ${colour}`}]);
    for (const [name, look] of [...entries, ["critical path", {class: "critical"}], ["making tasks", {class: "serial"}]]) {
      const item = add(byId("kinds"), "li");
      add(item, "i", look);
      item.append(name);
    }
  }

  fillTable() {
    for (const plan of this.plans) {
      const {tile, tasks, work_seconds: work, critical_path: path, measured, ok} = plan.figures;
      const row = add(byId("figures").querySelector("tbody"), "tr");
      for (const text of [plan.text, tile, tasks.toLocaleString("en"), duration(1e9 * work), duration(1e9 * path.seconds),
                          `${duration(1e9 * measured.seconds)} on ${counted(measured.workers, measured.kind)}`,
                          duration(modelledRun(plan.graph, measured.workers).time)]) add(row, "td", {}, text);
      plan.cell = add(row, "td", {class: "share"});
      if (!ok) byId("wrong").append(`${plan.text} gives a wrong result on tiles of ${tile}. `);
    }
  }

  // As far as more workers still help, and over one time for all, so that the higher line is the faster plan.
  plotModel() {
    const useful = 2 * largest(this.plans, ({figures}) => figures.work_seconds / figures.critical_path.seconds || 0);
    const counts = [1, 2, 4];
    while (counts.at(-1) < Math.min(useful, 4096)) counts.push(2 * counts.at(-1));
    const best = Math.min(...this.plans.map(({figures}) => 1e9 * (figures.work_seconds + figures.serial_seconds)));
    const marks = Object.keys(MARKS);
    const series = this.plans.map((plan, k) => ({
      name: plan.name,
      look: {colour: `hue${(k + 1) % 6}`, mark: marks[k % marks.length]},
      points: counts.map(x => {
        const {time} = modelledRun(plan.graph, x);
        return {x, y: best / time, tip: `${plan.name}: ${duration(time)} on ${counted(x, "worker")}`};
      }),
    }));
    linePlot(byId("overview"), "Model: speed-up over the best plan on one worker", series,
             {width: 400 + nameWidth(series) + 66, height: 250, xTitle: "workers", yTitle: ""});
  }

  // The plans share one axis of time.
  showRuns(id, runOf) {
    byId(id).replaceChildren();
    const runs = this.plans.map(runOf);
    const zoom = {from: 0, to: 1, longest: largest(runs, ([run]) => run.time)};
    this.charts[id] = runs.map(([run, names], k) => {
      const busy = run.slots.reduce((sum, {start, end}) => sum + end - start, 0) / (run.time * names.length);
      add(add(byId(id), "h3", {}, this.plans[k].name), "span", {}, `${duration(run.time)}, ${Math.round(100 * busy)}% busy`);
      return this.attend(new Timeline(byId(id), this.plans[k], zoom, run, names));
    });
    return runs.map(([run]) => run.time);
  }

  showModel(workers) {
    byId("model-title").textContent = `Model on ${counted(workers, "worker")}`;
    byId("chosen").textContent = `Model, P = ${workers}`;
    const names = Array.from({length: workers}, (_, k) => `worker ${k}`);
    const times = this.showRuns("modelled", plan => [modelledRun(plan.graph, workers), names]);
    for (const [k, {cell}] of this.plans.entries()) {
      cell.textContent = duration(times[k]);
      cell.style.setProperty("--share", `${100 * times[k] / Math.max(...times)}%`);
    }
  }

  // Returns the new chart, which has yet to be drawn.
  showGraph(plan) {
    this.chosen = plan;
    this.stop = -1;  // along the chosen plan's critical path
    const {tasks, dependences, windows, critical_path: path} = plan.figures;
    byId("graph-about").textContent =
        `${counted(tasks, "task")} and ${counted(dependences, "dependence")}, from left to right` +
        (windows > 1 ? `, in ${windows} windows that run one after another` : "") +
        `. A column's tasks can run at once, and the critical path's ${path.tasks.toLocaleString("en")} are along the top. ` +
        "A task is named by the tile that it writes. Edges are left out where there are thousands in sight.";
    byId("graph").replaceChildren();
    this.charts.graph = [this.attend(new GraphChart(byId("graph"), plan, {from: 0, to: 1}))];
    return this.charts.graph[0];
  }

  get allCharts() { return Object.values(this.charts).flat(); }
  draw(wanted = _ => true) { for (const chart of this.allCharts.filter(wanted)) chart.draw(); }

  // Marks a task in all of its plan's pictures, and describes it near a place in the window.
  point(plan, task, x = 0, y = 0) {
    for (const chart of this.allCharts) chart.mark(chart.plan === plan ? task : undefined);
    const tip = byId("tip");
    tip.hidden = !task;
    if (!task) return;
    tip.replaceChildren();
    add(tip, "strong", {}, `${task.kind} on tile ${plan.tilesOf(task)}${task.operand < 0 ? " of a workspace" : ""}`);
    add(tip, "div", {}, `${task.m} × ${task.n} from (${task.row}, ${task.col}), ${duration(task.cost)} alone`);
    add(tip, "div", {}, `Waits for ${task.before.length}; ${task.after.length} wait for it`);
    if (task.critical) add(tip, "div", {}, "On the critical path");
    tip.style.left = `${Math.max(0, Math.min(x + 14, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${Math.max(0, y + 18 + tip.offsetHeight < innerHeight ? y + 18 : y - 18 - tip.offsetHeight)}px`;
  }

  attend(chart) {
    const {node, zoom} = chart;
    let anchor;
    const xOf = event => event.clientX - node.getBoundingClientRect().left;
    const setZoom = (from, to) => {
      Object.assign(zoom, {from, to});
      this.draw(other => other.zoom === zoom);
    };
    node.onpointerdown = event => { anchor = xOf(event); };
    node.onpointermove = event => {
      const x = xOf(event), dragging = Math.abs(x - anchor) > 4;
      const task = dragging ? undefined : chart.taskAt(x, event.clientY - node.getBoundingClientRect().top);
      this.point(chart.plan, task, event.clientX, event.clientY);
      if (dragging) add(chart.marks, "rect", {class: "drag", x: Math.min(x, anchor), width: Math.abs(x - anchor), height: "100%"});
    };
    node.onpointerup = node.onpointerleave = event => {
      const [from, to] = [anchor, xOf(event)].map(x => Math.min(chart.shareAt(x), zoom.to)).sort((a, b) => a - b);
      if (Math.abs(xOf(event) - anchor) > 4 && to - from > 1e-6) setZoom(from, to);
      anchor = undefined;
      if (event.type === "pointerleave") this.point();
    };
    node.ondblclick = () => setZoom(0, 1);
    return chart;
  }

  walk(by) {
    const {tasks, path} = this.chosen.graph, [chart] = this.charts.graph;
    this.stop = Math.min(Math.max(this.stop + by, 0), path.length - 1);
    chart.node.scrollIntoView({block: "nearest"});
    const {left, top} = chart.node.getBoundingClientRect(), box = chart.boxes[path[this.stop]] ?? {x: 0, y: 0};
    this.point(this.chosen, tasks[path[this.stop]], left + box.x, top + box.y + 10);
  }

  listen() {
    const [field, range] = /** @type {HTMLInputElement[]} */ (["workers", "workers-slider"].map(byId));
    const choose = (source, other) => {
      if (!source.checkValidity()) return;
      other.value = source.value;
      this.showModel(source.valueAsNumber);
      this.draw(chart => this.charts.modelled.includes(chart));
    };
    field.oninput = () => choose(field, range);
    range.oninput = () => choose(range, field);
    field.value = range.value = data.workers;
    this.showModel(data.workers);
    addEventListener("resize", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.draw();
    addEventListener("keydown", event => {
      const by = {ArrowLeft: -1, ArrowRight: 1}[event.key];
      if (by && !byId("tasks").hidden && !event.altKey && !document.activeElement.matches("input")) this.walk(by);
    });
  }
}

if (data.plans[0].blocks) {
  const taskView = new TaskView(data.plans);
  const show = wanted => {
    for (const id of ["tasks", "loop"]) byId(id).hidden = id !== wanted;
    taskView.draw();
    fitToScreen();
  };
  const first = location.hash ? "loop" : "tasks";
  offer("views", [["Tasks", "tasks"], ["Loop", "loop"]], first, show);
  show(first);
}
