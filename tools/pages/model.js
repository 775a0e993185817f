/// <reference path="plot.js" />
// A plan's task graph, and its schedule on P workers. This is the model of tools/trace/model.cpp. Times are in nanoseconds.

function graphOf(stored) {
  const tasks = [], windows = [];
  for (const [index, [kind, operand, row, col, m, n, window, cost, worker, start, end, ...back]] of stored.tasks.entries()) {
    const task = {index, kind: stored.kinds[kind], operand, row, col, m, n, cost, measured: {worker, start, end},
                  before: back.map(distance => tasks[index - distance]), after: [], chain: 0, critical: false};
    for (const earlier of task.before) earlier.after.push(task);
    windows[window] ??= [];
    for (const list of [tasks, windows[window]]) list.push(task);
  }
  for (const index of stored.path) tasks[index].critical = true;
  for (const task of [...tasks].reverse()) task.chain = task.cost + largest(task.after, later => later.chain);
  return {...stored, tasks, windows};
}

// Gives the item with the smallest key first, and of equals the one with the smallest index.
class PriorityQueue {
  items = [];  // sorted, with the next one last

  push(key, index) {
    let low = 0, high = this.items.length;
    while (low < high) {
      const middle = (low + high) >> 1, other = this.items[middle];
      if ((other.key - key || other.index - index) > 0) low = middle + 1;
      else high = middle;
    }
    this.items.splice(low, 0, {key, index});
  }

  pop() { return this.items.pop(); }
}

// A run has its whole time, the part before its first task, and a {worker, start, end} for each task.
function modelledRun(graph, workers) {
  const slots = new Array(graph.tasks.length), waiting = graph.tasks.map(task => task.before.length);
  const ready = new PriorityQueue(), running = new PriorityQueue(), idle = new PriorityQueue();
  for (let worker = 0; worker < workers; ++worker) idle.push(0, worker);
  let now = graph.serial;
  for (const window of graph.windows) {
    for (const task of window) if (waiting[task.index] === 0) ready.push(-task.chain, task.index);
    while (ready.items.length + running.items.length > 0) {
      while (ready.items.length > 0 && idle.items.length > 0) {
        const {index} = ready.pop();
        slots[index] = {worker: idle.pop().index, start: now, end: now + graph.tasks[index].cost};
        running.push(slots[index].end, index);
      }
      const done = running.pop();
      now = done.key;
      idle.push(0, slots[done.index].worker);
      for (const task of graph.tasks[done.index].after) if (--waiting[task.index] === 0) ready.push(-task.chain, task.index);
    }
  }
  return {time: now, serial: graph.serial, slots};
}

// Each window has its own clock, so they are laid end to end, and the time outside them comes first.
function measuredRun(graph, time) {
  const spans = graph.windows.map(window => largest(window, task => task.measured.end));
  const serial = Math.max(0, spans.reduce((left, span) => left - span, time));
  let now = serial;
  const slots = graph.windows.flatMap((window, k) => {
    const from = now;
    now += spans[k];
    return window.map(({measured: {worker, start, end}}) => ({worker, start: from + start, end: from + end}));
  });
  return {time: Math.max(time, now), serial, slots};
}
