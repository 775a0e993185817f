/// <reference path="plot.js" />
// Turns the report's rows into plots, one set for each back end, with the peers in every set.

const report = JSON.parse(byId("report").textContent);
const unfair = report.peers?.filter((peer) => peer.warning).map((peer) => peer.name) ?? [];
const rows = report.rows.filter((row) => row.ok && !row.disturbed)
  .map((row) => (row.peer && unfair.includes(row.name) ? { ...row, name: `${row.name}*` } : row));
const distinct = (values) => [...new Set(values)];
const sizes = distinct(rows.map((row) => row.n));
const backends = distinct(rows.filter((row) => !row.peer).map((row) => row.backend));
const view = { n: sizes.at(-1), transfers: false };

// A variant's blocked and unblocked forms share a colour and a marker. Peers are dashed and have no colour.
const familyOf = (row) => row.name.replace(/^unb_/, "");
const families = distinct(rows.filter((row) => !row.peer && row.name !== "default").map(familyOf));
const peers = distinct(rows.filter((row) => row.peer).map((row) => row.name));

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
      const tip = `${row.plan ?? name}${row.tile ? ` with tiles of ${row.tile}` : ""} at n = ${row.n}: ${rounded(speed(row))} ${unit}`;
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
      linePlot(bySize, `On ${backend}`, seriesOf(chosen, "n"), { width: 1100, height: 500, xTitle: "n", yTitle: unit });
    }
    if (!own.some((row) => row.n === view.n)) continue;
    const here = chosen.filter((row) => row.n === view.n);
    barPlot(atSize, `${unit} on ${backend}`, seriesOf(here, "n"), { width: 540 });
    if (here.some((row) => !row.peer && row.block && row.block !== row.tile)) drawSweep(atSize, backend, here, "block");
    drawSweep(atSize, backend, here, "tile");
  }
}

if (backends.length > 0) {
  offer("size", sizes.map((n) => [`n = ${n}`, n]), view.n, (n) => draw({ n }));
  if (rows.some((row) => row.gflops_with_transfers)) {
    offer("timing", [["Data on the GPU", false], ["With transfers", true]], false, (transfers) => draw({ transfers }));
  }
  draw();
}
