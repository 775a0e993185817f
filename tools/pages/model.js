// A plan's task graph, and its schedule on P workers. This is the model of tools/trace/model.cpp. Times are in nanoseconds.

function graphOf(stored) {
  const graph = {...stored, windows: []};
  graph.tasks = stored.tasks.map(([kind, operand, row, col, m, n, window, cost, lane, start, end, ...back], index) => ({
    index, kind: stored.kinds[kind], operand, row, col, m, n, window, cost, measured: {lane, start, end},
    before: back.map(distance => index - distance), after: [], chain: 0, critical: false,
  }));
  for (const task of graph.tasks) {
    graph.windows[task.window] ??= [];
    graph.windows[task.window].push(task);
  }
  for (const index of graph.path) graph.tasks[index].critical = true;
  for (const task of [...graph.tasks].reverse()) {
    task.chain += task.cost;
    task.before = task.before.map(index => graph.tasks[index]);
    for (const earlier of task.before) {
      earlier.after.push(task);
      earlier.chain = Math.max(earlier.chain, task.chain);
    }
  }
  return graph;
}

// Gives the item with the least key first, and of equals the one with the least index.
class Heap {
  items = [];

  less(i, j) { return (this.items[i].key - this.items[j].key || this.items[i].index - this.items[j].index) < 0; }
  swap(i, j) { [this.items[i], this.items[j]] = [this.items[j], this.items[i]]; }

  push(key, index) {
    let at = this.items.push({key, index}) - 1;
    for (; at > 0 && this.less(at, (at - 1) >> 1); at = (at - 1) >> 1) this.swap(at, (at - 1) >> 1);
  }

  pop() {
    this.swap(0, this.items.length - 1);
    const least = this.items.pop();
    for (let at = 0, child = 1; child < this.items.length; at = child, child = 2 * at + 1) {
      if (child + 1 < this.items.length && this.less(child + 1, child)) ++child;
      if (!this.less(child, at)) break;
      this.swap(at, child);
    }
    return least;
  }
}

// A run has its whole time, the part before its first task, and a {lane, start, end} for each task.
function modelledRun(graph, workers) {
  const slots = new Array(graph.tasks.length), waiting = graph.tasks.map(task => task.before.length);
  const ready = new Heap(), running = new Heap(), idle = new Heap();
  for (let lane = 0; lane < workers; ++lane) idle.push(0, lane);
  let now = graph.serial;
  for (const window of graph.windows) {
    for (const task of window) if (waiting[task.index] === 0) ready.push(-task.chain, task.index);
    while (ready.items.length + running.items.length > 0) {
      while (ready.items.length > 0 && idle.items.length > 0) {
        const {index} = ready.pop();
        slots[index] = {lane: idle.pop().index, start: now, end: now + graph.tasks[index].cost};
        running.push(slots[index].end, index);
      }
      const done = running.pop();
      now = done.key;
      idle.push(0, slots[done.index].lane);
      for (const task of graph.tasks[done.index].after) if (--waiting[task.index] === 0) ready.push(-task.chain, task.index);
    }
  }
  return {time: now, serial: graph.serial, slots};
}

// Each window has its own clock, so they are laid end to end, and the time outside them comes first.
function measuredRun(graph, time) {
  const spans = graph.windows.map(window => window.reduce((end, task) => Math.max(end, task.measured.end), 0));
  const serial = Math.max(0, spans.reduce((left, span) => left - span, time));
  let now = serial;
  const slots = graph.windows.flatMap((window, k) => {
    const from = now;
    now += spans[k];
    return window.map(({measured: {lane, start, end}}) => ({lane, start: from + start, end: from + end}));
  });
  return {time: Math.max(time, now), serial, slots};
}
