/// <reference path="plot.js" />
// Turns the report's rows into plots, one set for each back end, with the peers in every set.

const report = JSON.parse(byId("report").textContent);
const unfair = report.peers?.filter((peer) => peer.warning).map((peer) => peer.name) ?? [];
const distinct = (values) => [...new Set(values)];
// Of a rectangle's sides, the one that varies serves as its size.
const side = distinct(report.rows.map((row) => row.m)).length > 1 ? "m" : "n";
const everyRow = report.rows.map((row) => ({
  ...row, n: row[side], name: row.peer && unfair.includes(row.name) ? `${row.name}*` : row.name,
}));
const rows = everyRow.filter((row) => row.ok && !row.disturbed);
const sizes = distinct(rows.map((row) => row.size));
const backends = distinct(rows.filter((row) => !row.peer).map((row) => row.backend));
const view = { size: sizes.at(-1), transfers: false };

// A variant's blocked and unblocked forms share a colour and a marker. Peers are dashed and have no colour.
const familyOf = (row) => row.name.replace(/^unb_/, "");
const families = distinct(everyRow.filter((row) => !row.peer && row.name !== "default").map(familyOf));
const peers = distinct(everyRow.filter((row) => row.peer).map((row) => row.name));

function lookOf(row) {
  const marks = Object.keys(MARKS);
  if (row.peer) {
    const i = peers.indexOf(row.name);
    return { colour: `peer${i % 2}`, mark: marks[i + 1], dash: row.backend === "gpu" ? "12 3 2 3" : "7 4" };
  }
  if (row.name === "default") return { colour: "hue0", mark: "circle", bold: true };
  const i = families.indexOf(familyOf(row));
  const unblocked = row.name !== familyOf(row);
  return {
    colour: `hue${1 + (i % 5)}`,
    mark: marks[(i + Math.floor(i / 5)) % marks.length],
    dash: unblocked ? "2 3" : undefined,
    hollow: unblocked,
  };
}

// Where the memory is the limit, speed is bandwidth.
const byBytes = rows.some((row) => row.gb_per_second);
const unit = byBytes ? "GB/s" : "GFLOP/s";
const inPlace = (row) => (byBytes ? row.gb_per_second : row.gflops);
const speed = (row) => inPlace(row) * row.seconds / ((view.transfers && row.seconds_with_transfers) || row.seconds);

// One series for each name. Where several rows have the same x, the fastest counts.
function seriesOf(chosen, key) {
  return distinct(chosen.map((row) => row.name)).map((name) => {
    const own = chosen.filter((row) => row.name === name).sort((a, b) => speed(b) - speed(a));
    const points = distinct(own.map((row) => row[key])).sort((a, b) => a - b).map((x) => {
      const row = own.find((each) => each[key] === x);
      const tip = `${row.plan ?? name}${row.tile ? ` with tiles of ${row.tile}` : ""} at n = ${row.size}: ${rounded(speed(row))} ${unit}`;
      return { x, y: speed(row), tip, block: row.plan === name ? null : row.block, tile: row.tile };
    });
    return { name, look: lookOf(own[0]), points };
  });
}

function emptied(id) {
  const plots = document.querySelector(`#${id} .plots`);
  plots.replaceChildren();
  plots.parentElement.hidden = false;
  return plots;
}

// `key` is "block" or "tile".
function drawSweep(plots, backend, chosen, key) {
  const swept = seriesOf(chosen.filter((row) => row[key]), key).filter(({ points }) => points.length > 1);
  if (swept.length === 0) return;
  const levels = seriesOf(chosen.filter((row) => row.peer || (row.name === "default" && !row[key])), "n")
    .map(({ name, look, points }) => ({ name, look, level: points[0].y }));
  linePlot(plots, `Speed against ${key} size on ${backend}`, [...swept, ...levels],
           { width: 540, height: 340, xTitle: `${key} size`, yTitle: unit });
}

function draw(changes = {}) {
  Object.assign(view, changes);
  const bySize = sizes.length > 1 && emptied("by-size");
  const atSize = emptied("at-size");
  for (const backend of backends) {
    const chosen = rows.filter((row) => row.peer || row.backend === backend);
    const own = chosen.filter((row) => !row.peer);
    if (distinct(chosen.map((row) => row.n)).length > 1) {
      linePlot(bySize, `On ${backend}`, seriesOf(chosen, "n"), { width: 1100, height: 500, xTitle: side === "m" && rows.some((row) => row.size.includes("x")) ? "m" : "n", yTitle: unit });
    }
    if (!own.some((row) => row.size === view.size)) continue;
    const here = chosen.filter((row) => row.size === view.size);
    barPlot(atSize, `${unit} on ${backend}`, seriesOf(here, "n"), { width: 540 });
    if (here.some((row) => !row.peer && row.block && row.block !== row.tile)) drawSweep(atSize, backend, here, "block");
    drawSweep(atSize, backend, here, "tile");
  }
}

// One plot of an error for each size and back end. `errorOf` gives null where there is none.
function drawErrors(plots, title, errorOf) {
  const label = (row) => (row.peer ? row.name : row.plan) + (row.tile ? ` with tiles of ${row.tile}` : "");
  for (const size of distinct(everyRow.map((row) => row.size))) {
    for (const backend of distinct(everyRow.filter((row) => !row.peer).map((row) => row.backend))) {
      const chosen = everyRow.filter((row) => row.size === size && (row.peer || row.backend === backend));
      const series = distinct(chosen.map(label)).map((name) => {
        const own = chosen.filter((row) => label(row) === name);
        const points = own.map((row) => {
          const outcome = row.info ? `failed at pivot ${row.info}` : row.refusal ?? errorOf(row)?.toPrecision(2) ?? "not finite";
          return { x: row.cond, y: errorOf(row) ?? Infinity, tip: `${name} at ${power(row.cond)}: ${outcome}` };
        });
        return { name, look: lookOf(own[0]), points };
      });
      linePlot(plots, `${title} at n = ${size} on ${backend}`, series,
               { width: 1100, height: 440, xTitle: "condition number", yTitle: title, logarithmic: true });
    }
  }
}

if (report.conditions.length > 0) {
  const plots = emptied("stability");
  drawErrors(plots, "Scaled residual", (row) => row.residual);
  for (const name of Object.keys(everyRow[0].errors)) {
    drawErrors(plots, name.replace(/^./, (first) => first.toUpperCase()), (row) => row.errors[name]);
  }
}

if (backends.length > 0) {
  offer("size", sizes.map((size) => [`n = ${size}`, size]), view.size, (size) => draw({ size }));
  if (rows.some((row) => row.gflops_with_transfers)) {
    offer("timing", [["Data on the GPU", false], ["With transfers", true]], false, (transfers) => draw({ transfers }));
  }
  draw();
}
