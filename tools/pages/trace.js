/// <reference path="plot.js" />
// Draws the runs that tools/trace/trace.cpp recorded. Every text goes in through textContent.

const data = JSON.parse(byId("trace").textContent);
const SIDE = 300, GAP = 24, MARGIN = 8;

const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

// A rectangle, or with `triangle` 1 or -1 its lower or upper half.
function outline(box, triangle) {
  const [x, y, width, height] = box;
  if (triangle > 0) return `M${x} ${y}v${height}h${width}z`;
  if (triangle < 0) return `M${x} ${y}h${width}v${height}z`;
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

function stateOf([, , , , firstWrite, lastWrite], call) {
  if (firstWrite === undefined || call < firstWrite) return "original";
  return call < lastWrite ? "partly" : "final";
}

// Sizes to scale, except that no block is too thin to see.
function scaleFor(edges) {
  const sizes = edges.slice(1).map((edge, k) => edge - edges[k]);
  const weights = sizes.map(size => size && Math.max(size / edges.at(-1), 0.04));
  const total = weights.reduce((a, b) => a + b);
  return index => SIDE / total * weights.reduce(
      (sum, weight, k) => sum + (weight && weight * Math.min(Math.max((index - edges[k]) / sizes[k], 0), 1)), 0);
}

function drawLabel(group, name, state, word, box, triangle) {
  const [x, y, width, height] = box;
  const room = triangle ? 0.6 : 1;
  const size = Math.min(15, width * room / 2.3, height * room * 0.9);
  if (size < 6) return;
  const centre = {x: x + width * (0.5 - triangle * 0.18), y: y + height * (0.5 + triangle * 0.22)};
  const small = Math.min(12, width * room / 4.4);
  const both = small >= 6.5 && height * room > size + small;
  add(group, "text", {class: `on-${state}`, x: centre.x, y: centre.y - (both ? small / 2 : 0), "font-size": size}, name);
  if (both) add(group, "text", {class: `on-${state} state`, x: centre.x, y: centre.y + size / 2, "font-size": small}, word);
}

function drawOperand(svg, iteration, operand, call) {
  const [rows, cols, rowBoundary, colBoundary] = iteration.edges[operand];
  const {input, triangle} = data.operands[operand];
  const y = scaleFor(rows), x = scaleFor(cols);
  const place = (row, col, m, n) => [x(col), y(row), x(col + n) - x(col), y(row + m) - y(row)];
  const group = add(svg, "g", {transform: `translate(${MARGIN + operand * (SIDE + GAP)} ${MARGIN})`});
  const labels = document.createElementNS(svg.namespaceURI, "g");
  if (triangle) add(group, "path", {class: "unused", d: outline([0, 0, SIDE, SIDE], -triangle)});

  const described = [];
  for (const block of iteration.blocks) {
    const [owner, i, j, name] = block;
    if (owner !== operand || name === undefined) continue;
    const box = place(rows[i], cols[j], rows[i + 1] - rows[i], cols[j + 1] - cols[j]);
    const state = stateOf(block, call ? call[0] : -1), half = i === j ? triangle : 0;
    const word = input ? "input" : state;
    const shape = add(group, "path", {class: `block ${state}`, d: outline(box, half)});
    described.push(add(shape, "title", {}, `${data.texts[name]}: ${word.replace("partly", "partly updated")}`).textContent);
    drawLabel(labels, data.texts[name], state, word, box, half);
  }
  if (rowBoundary) add(group, "path", {class: "boundary", d: `M${-MARGIN} ${y(rows[rowBoundary])}h${SIDE + 2 * MARGIN}`});
  if (colBoundary) add(group, "path", {class: "boundary", d: `M${x(cols[colBoundary])} ${-MARGIN}v${SIDE + 2 * MARGIN}`});
  const areas = call ? call[4].filter(area => area[0] === operand).sort((a, b) => a[1] - b[1]) : [];
  for (const [, written, row, col, m, n, half] of areas) {
    const d = outline(place(row, col, m, n), half);
    for (const kind of ["halo", written ? "written" : "read"]) add(group, "path", {class: kind, d});
  }
  group.append(labels);
  return described;
}

function fillTotals(body, kinds) {
  const sum = key => kinds.reduce((total, kind) => total + kind[key], 0);
  const all = {name: "all", calls: sum("calls"), flops: sum("flops"), seconds: sum("seconds")};
  for (const kind of [...kinds].sort((a, b) => b.flops - a.flops).concat(all)) {
    const row = add(body, "tr");
    for (const text of [kind.name, kind.calls]) add(row, "td", {}, text);
    for (const [key, total] of [["flops", `${Number((all.flops / 1e6).toPrecision(3))} M`], ["seconds", `${Number((all.seconds * 1e3).toPrecision(3))} ms`]]) {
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
  part(".invariant").textContent = plan.invariant ? `Invariant: ${plan.invariant}` : "No known invariant";
  part(".failure").hidden = !plan.failure;
  part(".failure pre").textContent = plan.failure;
  const svg = part(".matrices");
  svg.setAttribute("viewBox", `0 0 ${data.operands.length * (SIDE + GAP) - GAP + 2 * MARGIN} ${SIDE + 2 * MARGIN}`);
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
    svg.replaceChildren();
    svg.setAttribute("aria-label", data.operands.flatMap((_, k) => drawOperand(svg, iteration, k, call)).join("; "));
    part(".iteration").textContent = iteration.title;
    const list = part(".calls");
    list.replaceChildren();
    for (const each of iteration.calls) {
      const item = add(list, "li", each[5] ? {class: "idle"} : {}, data.texts[each[1]]);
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
byId("about").textContent = `${data.type}, n = ${data.n}` +
    (data.plans.some(plan => plan.sampled) ? ". A long run shows evenly spaced iterations; its totals count them all." : "");
document.querySelector("main").style.setProperty("--panel", `${11 + 8 * data.operands.length}rem`);
const panels = data.plans.map(makePanel);
const slider = document.querySelector("input"), playButton = byId("play");
slider.max = String(steps.length - 1);
let position = 0, timer = null;

function go(wanted) {
  position = Math.min(Math.max(wanted, 0), steps.length - 1);
  slider.value = String(position);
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
