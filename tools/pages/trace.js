/// <reference path="matrices.js" />
// Draws the runs that tools/trace/trace.cpp recorded. Every text goes in through textContent.

const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

// Each equation is kept on one line if it fits.
function writeInvariant(parent, pieces) {
  parent.append("Invariant: ");
  let equation = add(parent, "span");
  for (const [k, piece] of pieces.entries()) {
    const [first, ...others] = k % 2 ? [piece] : piece.split(/(?<=,) /);
    equation.append(k % 2 ? add(equation, "sub", {}, first) : first);
    for (const text of others) {
      parent.append(" ");
      equation = add(parent, "span", {}, text);
    }
  }
}

function writeFormula(parent, pieces) {
  for (const [k, piece] of pieces.entries()) parent.append(k % 2 ? add(parent, "sub", {}, piece) : piece);
}

// Names the block that the page marks first, since the others may only have inherited its error.
function writeFailure(summary, plan) {
  const wrongIn = iteration => iteration.blocks.filter(block => stateOf(block, iteration.calls.at(-1)) === "wrong");
  const first = plan.iterations.find(iteration => wrongIn(iteration).length);
  if (!first) return summary.append("This loop fails its check");
  writeFormula(summary, data.formulas[wrongIn(first).sort((a, b) => a[6] - b[6])[0][3]]);
  const fault = plan.fault === "write" ? "gets a forbidden write" : "goes wrong";
  summary.append(` ${fault} ${first.title.toLowerCase().replace(/^(iteration \d+).*/, "in $1").replace("no loop", "")}`);
}

function fillTotals(body, kinds) {
  const sum = key => kinds.reduce((total, kind) => total + kind[key], 0);
  const all = {name: "all", calls: sum("calls"), flops: sum("flops"), seconds: sum("seconds")};
  const short = value => Number(value.toPrecision(3));
  const flops = all.flops < 1e5 ? String(Math.round(all.flops)) : `${short(all.flops / 1e6)} M`;
  const time = all.seconds < 1e-4 ? `${short(all.seconds * 1e6)} µs` : `${short(all.seconds * 1e3)} ms`;
  for (const kind of [...kinds].sort((a, b) => b.flops - a.flops).concat(all)) {
    const row = add(body, "tr");
    for (const text of [kind.name, kind.calls]) add(row, "td", {}, text);
    for (const [key, total] of [["flops", flops], ["seconds", time]]) {
      const share = `${Math.round(100 * kind[key] / (all[key] || 1))}%`;
      add(row, "td", kind === all ? {} : {class: "share", style: `--share: ${share}`}, kind === all ? total : share);
    }
    add(row, "td", {}, kind.seconds ? (kind.flops / kind.seconds / 1e9).toFixed(1) : "");
  }
}

const mostFlops = Math.max(1, ...data.plans.flatMap(plan => plan.iterations.map(iteration => iteration.flops ?? 0)));

// Makes a plan's panel, and returns the function that shows one of its calls.
function makePanel(plan) {
  const panel = document.querySelector("main").appendChild(fromTemplate("panel"));
  const part = selector => panel.querySelector(selector);
  part("h2").textContent = plan.plan;
  if (plan.invariant) writeInvariant(part(".invariant"), data.formulas[plan.formula]);
  else part(".invariant").textContent = "No known invariant";
  part(".failure").hidden = !plan.failure;
  if (plan.failure) writeFailure(part(".failure summary"), plan);
  part(".failure pre").textContent = plan.failure;
  // A loop that computes without calls has no source lines and no figures.
  part(".source").classList.toggle("none", !data.texts.some(Boolean));
  part(".figures").hidden = !plan.kinds.length;
  fillTotals(part("tbody"), plan.kinds);
  if (plan.counters) {
    const {launches, host_waits: waits, allocations, bytes_moved: bytes} = plan.counters;
    part(".counters").textContent = `On a GPU, as the sim back end counts it: ${counted(launches, "launch", "launches")}, ` +
        `${counted(waits, "host wait")}, ${counted(allocations, "allocation")} and ${counted(bytes, "byte")} moved.`;
  }
  const width = 100 / plan.iterations.length;
  const bars = plan.iterations.map(({flops = 0}, k) => {
    const height = Math.max(10 * flops / mostFlops, 0.3);
    return add(part(".work"), "rect", {x: k * width, y: 10 - height, width: width * 0.9, height});
  });

  return (index, callIndex) => {
    const iteration = plan.iterations[index];
    const call = iteration.calls[Math.min(callIndex, iteration.calls.length - 1)];
    drawMatrices(part(".matrices"), layout, iteration, call);
    part(".iteration").textContent = iteration.title;
    const list = part(".calls");
    list.replaceChildren();
    for (const each of iteration.calls) {
      const item = add(list, "li", each[5] ? {class: "idle"} : {});
      writeFormula(item, data.formulas[each[1]]);
      if (each === call) item.setAttribute("aria-current", "step");
    }
    list.scrollTop = (part("[aria-current]")?.offsetTop ?? 0) - list.clientHeight / 2;
    part(".source span").textContent = call ? data.texts[call[2]] : "";
    part(".source code").textContent = call ? data.texts[call[3]] : "";
    for (const [k, bar] of bars.entries()) bar.classList.toggle("now", k === index);
  };
}

// The plans move together: each is the same share of the way through its iterations.
const rounds = Math.max(...data.plans.map(plan => plan.iterations.length));
const steps = Array.from({length: rounds}, (_, round) => {
  const indices = data.plans.map(plan => Math.floor(round * plan.iterations.length / rounds));
  const calls = Math.max(1, ...data.plans.map((plan, k) => plan.iterations[indices[k]].calls.length));
  return Array.from({length: calls}, (_, call) => ({round, indices, call}));
}).flat();

document.title = `FLAG trace: ${data.operation}`;
document.querySelector("h1").textContent = data.summary ? `${data.operation}: ${data.summary}` : data.operation;
byId("about").textContent = `${data.type}, n = ${data.n}` + (data.matrix ? `, ${data.matrix}` : "") +
    (data.plans.some(plan => plan.sampled) ? ". A long run shows evenly spaced iterations; its totals count them all." : "");
byId("wrong-key").hidden = !data.plans.some(plan => plan.failure);
byId("about-times").hidden = !data.plans.some(plan => plan.kinds.length);
const panels = data.plans.map(makePanel);
const slider = document.querySelector("input"), playButton = byId("play");
slider.max = String(steps.length - 1);
let position = 0, timer = null, layout = null;

// Makes the matrices as large as they can be with the calls still on the screen.
function fitToScreen() {
  if (byId("loop").hidden) return;
  const main = document.querySelector("main"), count = data.plans.length;
  const columns = Math.ceil(count / Math.ceil(count / Math.max(1, Math.floor(main.clientWidth / 200))));
  const single = count === 1 && main.clientWidth > 800;
  const calls = largest(data.plans.flatMap(plan => plan.iterations), iteration => iteration.calls.length);
  main.classList.toggle("single", single);
  main.style.setProperty("--columns", String(columns));
  main.style.setProperty("--lines", String(Math.min(calls + (columns > 3 ? 1 : 0), single ? 8 : 6)));
  const pictures = [...main.querySelectorAll("svg.matrices")], box = selector => main.querySelector(selector).getBoundingClientRect();
  for (const svg of pictures) svg.setAttribute("style", "height: 0");
  // A frame takes its height from the page, so there the page cannot take its own from the frame.
  const screen = parent === window ? innerHeight : 640;
  const taken = scrollY + (single ? box(".matrices").top : box(".source").bottom) + 8;
  layout = arrange(box(".matrices").width, Math.max(screen - taken, 150));
  for (const svg of pictures) svg.setAttribute("style", `height: ${layout.height}px`);
  go(position);
}

function go(wanted) {
  position = Math.min(Math.max(wanted, 0), steps.length - 1);
  slider.value = String(position);
  if (!layout) return;
  for (const [k, show] of panels.entries()) show(steps[position].indices[k], steps[position].call);
  if (timer && position === steps.length - 1) togglePlay();
}

function goToRound(round) {
  const first = steps.findIndex(step => step.round >= round);
  go(first < 0 ? steps.length - 1 : first);
}

function togglePlay() {
  if (!timer && position === steps.length - 1) go(0);
  clearInterval(timer);
  timer = timer ? null : setInterval(() => go(position + 1), Math.max(60, Math.min(700, 20000 / steps.length)));
  playButton.textContent = timer ? "Pause" : "Play";
}

const keys = {
  ArrowLeft: () => go(position - 1),
  ArrowRight: () => go(position + 1),
  ArrowUp: () => goToRound(steps[position].round - 1),
  ArrowDown: () => goToRound(steps[position].round + 1),
  Home: () => go(0),
  End: () => go(steps.length - 1),
  " ": togglePlay,
};
addEventListener("keydown", event => {
  const pressesControl = event.key === " " && document.activeElement.matches("button, summary");
  if (byId("loop").hidden) return;
  if (!keys[event.key] || pressesControl || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key]();
});
byId("back").onclick = keys.ArrowLeft;
byId("next").onclick = keys.ArrowRight;
playButton.onclick = togglePlay;
slider.oninput = () => go(Number(slider.value));
// An address that ends in #12 opens at that step.
go(Math.floor(Number(location.hash.slice(1))) || 0);
addEventListener("resize", fitToScreen);
fitToScreen();
