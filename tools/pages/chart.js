/// <reference path="trace.js" />
// Pictures with a box for each task. The boxes are on a canvas, which takes any number, and the pointer's marks are in SVG.

const cssValue = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const duration = ns => (ns >= 1e9 ? `${rounded(ns / 1e9)} s` : ns >= 1e5 ? `${rounded(ns / 1e6)} ms` : `${rounded(ns / 1e3)} µs`);

// From the side of one box to that of a later one.
function curve(from, to) {
  const [x0, y0, x1, y1] = [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2];
  const bend = Math.max((x1 - x0) / 2, 0);
  return `M${x0} ${y0}C${x0 + bend} ${y0} ${x1 - bend} ${y1} ${x1} ${y1}`;
}

// `plan` has the graph, and its tasks' colours and names. Charts that share a `zoom` show the same part of their width.
class Chart {
  constructor(parent, plan, zoom, description) {
    this.plan = plan;
    this.zoom = zoom;
    this.node = parent.appendChild(fromTemplate("chart"));
    this.canvas = this.node.querySelector("canvas");
    this.marks = this.node.querySelector("svg");
    this.canvas.setAttribute("aria-label", description);
    this.pen = this.canvas.getContext("2d");
    this.left = 0;
    this.boxes = [];  // by the tasks' indices, with none for a task that is out of sight
  }

  get width() { return this.node.clientWidth; }
  // Between a share of the whole picture's width and a place on the screen.
  xOf(share) { return this.left + (this.width - this.left) * (share - this.zoom.from) / (this.zoom.to - this.zoom.from); }
  shareAt(x) { return this.zoom.from + (this.zoom.to - this.zoom.from) * Math.max(x - this.left, 0) / (this.width - this.left); }

  clear(height) {
    const width = this.width;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.pen, {font: "11px system-ui, sans-serif", textBaseline: "middle", textAlign: "center"});
    this.marks.replaceChildren();
    this.boxes = [];
  }

  fill(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  write(colour, text, x, y, align) {
    this.pen.fillStyle = colour;
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  drawBoxes() {
    const ink = cssValue("ink");
    this.boxes.forEach(({x, y, width, height}, index) => {
      const task = this.plan.graph.tasks[index];
      this.fill(this.plan.colourOf(task), x, y, width, height);
      const bar = task.critical ? Math.min(3, height / 2) : 0;
      if (bar) this.fill(ink, x, y + height - bar, width, bar);
      if (width < 14 || height < 11) return;
      const names = [`${task.kind} ${this.plan.tilesOf(task)}`, task.kind];
      const name = names.find(text => this.pen.measureText(text).width < width - 2);
      if (name) this.write("#1b1f24", name, x + width / 2, y + (height - bar) / 2 + 1, "center");
    });
  }

  taskAt(x, y) {
    let nearest, least = 6;
    this.boxes.forEach((box, index) => {
      const distance = Math.hypot(Math.max(box.x - x, x - box.x - box.width, 0), Math.max(box.y - y, y - box.y - box.height, 0));
      if (distance < least) [nearest, least] = [this.plan.graph.tasks[index], distance];
    });
    return nearest;
  }

  mark(task) {
    this.marks.replaceChildren();
    const own = task && this.boxes[task.index];
    if (!own) return;
    for (const [others, kind] of [[task.before, "before"], [task.after, "after"]]) {
      for (const box of others.map(other => this.boxes[other.index]).filter(Boolean).slice(0, 500)) {
        add(this.marks, "path", {class: kind, d: kind === "before" ? curve(box, own) : curve(own, box)});
        add(this.marks, "rect", {class: kind, ...box});
      }
    }
    add(this.marks, "rect", {class: "own", ...own});
  }
}

// One row for each worker, on an axis that ends at `longest`.
class Timeline extends Chart {
  constructor(parent, plan, zoom, run, names) {
    super(parent, plan, zoom, `A timeline of ${plan.name} on ${names.length} workers, which takes ${duration(run.time)}`);
    this.run = run;
    this.names = names;
  }

  draw() {
    const {run, names, zoom} = this;
    const pitch = Math.min(22, Math.max(130 / names.length, Math.min(3, 400 / names.length)));
    const height = pitch * names.length, faint = cssValue("faint");
    this.clear(height + 18);
    this.left = Math.max(72, 10 + 6.2 * names.at(-1).length);
    const {left, width} = this;
    const origin = this.xOf(0), scale = (this.xOf(1) - origin) / zoom.longest;
    const x = time => Math.min(Math.max(origin + scale * time, left), width);
    this.fill(cssValue("band"), left, 0, x(run.time) - left, height);
    this.fill(cssValue("rule"), left, 0, x(run.serial) - left, height);

    const [, step] = ticksUpTo((zoom.to - zoom.from) * zoom.longest);
    const [unit, name] = step >= 1e4 || zoom.from > 0 ? [1e6, "ms"] : [1e3, "µs"];
    for (let k = Math.ceil(zoom.from * zoom.longest / step); x(k * step) < width - 24; ++k) {
      this.fill(cssValue("rule"), x(k * step), 0, 1, height + 4);
      this.write(faint, `${Number((k * step / unit).toPrecision(9))} ${name}`, x(k * step), height + 11, "center");
    }
    for (let worker = 0; worker < names.length; worker += Math.ceil(14 / pitch)) {
      this.write(faint, names[worker], left - 6, Math.max(6, (worker + 0.5) * pitch), "right");
    }
    for (const [index, {worker, start, end}] of run.slots.entries()) {
      if (x(end) === left || x(start) === width) continue;
      const length = x(end) - x(start);
      this.boxes[index] = {x: x(start), y: worker * pitch, width: length > 3 ? length - 1 : length, height: pitch > 4 ? pitch - 1 : pitch};
    }
    this.drawBoxes();
  }
}

// A task stands in the column after the last of those that it waits for, so a column's tasks can all run at once.
class GraphChart extends Chart {
  constructor(parent, plan, zoom) {
    super(parent, plan, zoom, `The task graph of ${plan.name}`);
    this.columns = [];
    const depths = [];
    for (const window of plan.graph.windows) {
      const first = this.columns.length;
      for (const task of window) {
        depths[task.index] = Math.max(first, largest(task.before, earlier => depths[earlier.index] + 1));
        this.columns[depths[task.index]] ??= [];
        this.columns[depths[task.index]].push(task);
      }
    }
    for (const column of this.columns) column.sort((a, b) => Number(b.critical) - Number(a.critical) || a.col - b.col || a.row - b.row);
  }

  draw() {
    const {columns, zoom} = this, {path} = this.plan.graph;
    const first = Math.floor(zoom.from * columns.length), shown = columns.slice(first, Math.ceil(zoom.to * columns.length));
    const tallest = largest(shown, column => column.length), pitch = Math.min(30, 520 / tallest);
    this.clear(pitch * tallest + 8);
    const room = this.width / shown.length;
    const width = room > 6 ? Math.min(room * 0.72, 110) : room, height = pitch > 3 ? pitch * 0.72 : pitch;
    for (const [k, column] of shown.entries()) {
      for (const [i, task] of column.entries()) {
        this.boxes[task.index] = {x: k * room + (room - width) / 2, y: 4 + i * pitch, width, height};
      }
    }
    const stroke = (pairs, colour, lineWidth, globalAlpha) => {
      Object.assign(this.pen, {strokeStyle: cssValue(colour), lineWidth, globalAlpha});
      for (const [from, to] of pairs) if (from && to) this.pen.stroke(new Path2D(curve(from, to)));
    };
    // Beyond this many, the edges hide each other and the tasks.
    const mostEdges = 4000, seen = shown.flat();
    if (seen.reduce((count, task) => count + task.before.length, 0) <= mostEdges) {
      const edges = seen.flatMap(task => task.before.map(earlier => [this.boxes[earlier.index], this.boxes[task.index]]));
      stroke(edges, "faint", 1, Math.min(0.5, 7 / Math.sqrt(edges.length)));
    }
    stroke(path.slice(1).map((index, k) => [this.boxes[path[k]], this.boxes[index]]), "ink", 2.5, 1);
    this.drawBoxes();
  }
}
