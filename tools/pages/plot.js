"use strict";
// What both pages share: buttons, and line and bar plots in SVG.
// A series is {name, look, points: [{x, y, tip}]}, or has a `level` in place of points.

const MARKS = {
  circle: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  square: "M-3.5-3.5h7v7h-7z",
  triangle: "M0-4.5l4.5 8h-9z",
  diamond: "M0-5l5 5-5 5-5-5z",
  wedge: "M0 4.5l4.5-8h-9z",
};
const LETTER_WIDTH = 8.6;
const LINE_HEIGHT = 18;

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

const byId = (id) => document.getElementById(id);
const largest = (items, key) => items.reduce((most, item) => Math.max(most, key(item)), 0);
const fromTemplate = (id) => document.importNode(/** @type {HTMLTemplateElement} */ (byId(id)).content.firstElementChild, true);

// A row of buttons, one for each [label, value]. That of the `first` value starts out pressed.
function offer(id, choices, first, choose) {
  const parent = byId(id);
  parent.hidden = false;
  for (const [label, value] of choices) {
    const button = add(parent, "button", { "aria-pressed": value === first }, label);
    button.onclick = () => {
      for (const other of parent.children) other.setAttribute("aria-pressed", String(other === button));
      choose(value);
    };
  }
}

const rounded = (value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));
const power = (value) => value.toExponential().replace("e+", "e");
const shortened = (name) => (name.length > 30 ? name.slice(0, 29) + "…" : name);
const nameWidth = (series) => LETTER_WIDTH * Math.max(...series.map(({ name }) => shortened(name).length));

function newFigure(parent, caption, width, height) {
  const [title, svg] = parent.appendChild(fromTemplate("figure")).children;
  title.textContent = caption;
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.setAttribute("aria-label", caption);
  return svg;
}

function seriesGroup(svg, { look }) {
  const group = add(svg, "g", { class: `series ${look.bold ? "bold" : ""} ${look.hollow ? "hollow" : ""}` });
  group.style.color = `var(--${look.colour})`;
  return group;
}

// From 0 to just past `most`, in steps of 1, 2 or 5.
function ticksUpTo(most) {
  const decade = 10 ** Math.floor(Math.log10(most / 8));
  const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => most / size <= 8);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => +(i * step).toPrecision(6));
}

// A scale has its `ticks`, the `label` of each, and the `share` of the axis that lies below a value.
function linearScale(values) {
  const ticks = ticksUpTo(Math.max(...values));
  return { ticks, label: String, share: (value) => value / ticks.at(-1) };
}

// It has whole powers of ten. Zero lies at the bottom, and infinity in a row of its own at the top.
function logarithmicScale(values) {
  const powers = values.filter((value) => value > 0 && value < Infinity).map(Math.log10);
  const low = powers.length > 0 ? Math.floor(Math.min(...powers)) : 0;
  const span = Math.max(low + 1, ...powers) - low;
  const step = Math.ceil(span / 8);
  const ticks = Array.from({ length: Math.ceil(span / step) + 1 }, (_, i) => Number(`1e${low + i * step}`));
  if (values.includes(Infinity)) ticks.push(Infinity);
  const share = (value) => Math.min(1, Math.max(0, (Math.log10(value) - low) / (step * (ticks.length - 1))));
  return { ticks, label: (tick) => (tick < Infinity ? power(tick) : "failed"), share };
}

// Moves ascending positions apart, as little as keeps them a line apart and above `last`.
function spread(positions, last) {
  const placed = [...positions];
  for (let i = 1; i < placed.length; ++i) placed[i] = Math.max(placed[i], placed[i - 1] + LINE_HEIGHT);
  for (let i = placed.length - 1; i >= 0; --i) placed[i] = Math.min(placed[i], (placed[i + 1] ?? last) - LINE_HEIGHT);
  return placed;
}

function drawAxes(svg, box, xs, xLabel, scale, x, y, xTitle, yTitle) {
  const axis = add(svg, "g", { class: "axis" });
  for (const tick of scale.ticks) {
    add(axis, "line", { x1: box.left, x2: box.right, y1: y(tick), y2: y(tick) });
    add(axis, "text", { x: box.left - 8, y: y(tick), "text-anchor": "end" }, scale.label(tick));
  }
  let previous = -Infinity;
  for (const tick of xs) {
    if (x(tick) - previous < LETTER_WIDTH * (xLabel(tick).length + 1)) continue;
    previous = x(tick);
    add(axis, "line", { x1: x(tick), x2: x(tick), y1: box.top, y2: box.bottom });
    add(axis, "text", { x: x(tick), y: box.bottom + 16, "text-anchor": "middle" }, xLabel(tick));
  }
  add(axis, "text", { x: (box.left + box.right) / 2, y: box.bottom + 36, "text-anchor": "middle" }, xTitle);
  add(axis, "text", { x: 4, y: 12 }, yTitle);
}

// The x axis is logarithmic, and the y axis may be. Each line is named at its end, so that no legend has to be matched
// by colour.
function linePlot(parent, caption, series, { width, height, xTitle, yTitle, logarithmic = false }) {
  height = Math.max(height, LINE_HEIGHT * series.length + 90);
  const svg = newFigure(parent, caption, width, height);
  const box = { left: 52, right: width - nameWidth(series) - 66, top: 34, bottom: height - 48 };
  const xs = [...new Set(series.flatMap(({ points = [] }) => points.map((point) => point.x)))].sort((a, b) => a - b);
  const lines = series.map((each) => ({
    ...each,
    path: each.points ?? [xs[0], xs.at(-1)].map((at) => ({ x: at, y: each.level })),
  }));
  const scale = (logarithmic ? logarithmicScale : linearScale)(lines.flatMap(({ path }) => path.map((point) => point.y)));
  const across = (value) => (xs.length > 1 ? Math.log(value / xs[0]) / Math.log(xs.at(-1) / xs[0]) : 0.5);
  const x = (value) => box.left + (box.right - box.left) * across(value);
  const y = (value) => box.bottom - (box.bottom - box.top) * scale.share(value);
  drawAxes(svg, box, xs, logarithmic ? power : String, scale, x, y, xTitle, yTitle);

  lines.sort((a, b) => y(a.path.at(-1).y) - y(b.path.at(-1).y));
  const nameHeights = spread(lines.map(({ path }) => y(path.at(-1).y)), box.bottom + LINE_HEIGHT);
  for (const [i, line] of [...lines.entries()].reverse()) {
    const group = seriesGroup(svg, line);
    const stroke = (d) => add(group, "path", { class: "line", d, "stroke-dasharray": line.look.dash ?? "none" });
    const mark = (left, top) =>
      add(group, "path", { class: "mark", d: MARKS[line.look.mark], transform: `translate(${left} ${top})` });
    const d = "M" + line.path.map((point) => `${x(point.x)} ${y(point.y)}`).join("L");
    add(group, "path", { class: "reach", d });
    stroke(d);
    const end = line.path.at(-1);
    const level = nameHeights[i];
    add(group, "path", { class: "leader", d: `M${x(end.x)} ${y(end.y)}H${box.right + 6}L${box.right + 24} ${level}` });
    stroke(`M${box.right + 26} ${level}h30`);
    mark(box.right + 41, level);
    add(add(group, "text", { x: box.right + 62, y: level }, shortened(line.name)), "title", {}, line.name);
    for (const point of line.points ?? []) add(mark(x(point.x), y(point.y)), "title", {}, point.tip);
  }
}

// One bar for each series' only point, longest first.
function barPlot(parent, caption, series, { width }) {
  const pitch = 25;
  const svg = newFigure(parent, caption, width, pitch * series.length + 16);
  const left = nameWidth(series) + 12;
  const bars = series.map((each) => ({ ...each, ...each.points[0] })).sort((a, b) => b.y - a.y);
  for (const [i, bar] of bars.entries()) {
    const group = seriesGroup(svg, bar);
    const middle = 22 + pitch * i;
    const length = ((width - left - (bars.some(({ tile }) => tile) ? 200 : 130)) * bar.y) / bars[0].y;
    add(group, "title", {}, bar.tip);
    add(group, "text", { x: left - 8, y: middle, "text-anchor": "end" }, shortened(bar.name));
    add(group, "rect", { class: "mark", x: left, y: middle - 7, width: length, height: 14, rx: 1 });
    const value = add(group, "text", { x: left + length + 8, y: middle }, rounded(bar.y));
    const sizes = ["block", "tile"].filter((key) => bar[key]).map((key) => `${key} ${bar[key]}`);
    add(value, "tspan", { class: "aside", dx: 8 }, sizes.join(", "));
  }
}
