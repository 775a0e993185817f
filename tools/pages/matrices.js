/// <reference path="plot.js" />
// Draws a trace's operands at one step, in pixels, so that the labels keep their size however many loops share the page.

const data = JSON.parse(byId("trace").textContent);
const MARGIN = 7;
const hasNumbers = Boolean(data.plans[0].iterations[0].numbers);

// A rectangle, or with `triangle` 1 or -1 its lower or upper half.
function outline(box, triangle) {
  const [x, y, width, height] = box;
  if (triangle > 0) return `M${x} ${y}v${height}h${width}z`;
  if (triangle < 0) return `M${x} ${y}h${width}v${height}z`;
  return `M${x} ${y}h${width}v${height}h${-width}z`;
}

// The same with steps for a diagonal, so that the triangle holds its n × n elements whole.
function staircase(box, triangle, n) {
  const [x, y, width, height] = box;
  if (!triangle) return outline(box, 0);
  const [across, down] = [`h${width / n}`, `v${height / n}`];
  return `M${x} ${y}` + (triangle > 0 ? `${(across + down).repeat(n)}h${-width}z` : `${(down + across).repeat(n)}v${-height}z`);
}

function stateOf([, , , , firstWrite, lastWrite, wrongFrom], call) {
  const now = call ? call[0] : -1;
  if (now >= (wrongFrom ?? Infinity)) return "wrong";
  if (now < (firstWrite ?? Infinity)) return "original";
  return now < lastWrite ? "partly" : "final";
}

// Sets the operands in the rows that make them largest within the room, and gives each one's [x, y, width, height].
function arrange(width, height) {
  const sizes = data.plans[0].iterations[0].edges.map(([rows, cols]) => [cols.at(-1), rows.at(-1)]);
  // Without numbers, a vector is drawn thick enough for its labels.
  const least = hasNumbers ? 0 : 0.2 * Math.max(...sizes.flat());
  const shapes = sizes.map(size => size.map(side => Math.max(side, least)));
  const sum = (items, key) => items.reduce((total, item) => total + key(item), 0), gap = 2 * MARGIN + 2;
  const choices = shapes.map((_, last) => {
    const rows = [];
    for (let k = 0; k < shapes.length; k += last + 1) rows.push(shapes.slice(k, k + last + 1));
    const across = rows.map(row => (width - gap * row.length) / sum(row, shape => shape[0]));
    return {rows, scale: Math.min(...across, (height - gap * rows.length) / sum(rows, row => largest(row, shape => shape[1])))};
  });
  const {rows, scale} = choices.reduce((best, choice) => choice.scale >= best.scale ? choice : best);
  const left = (width - largest(rows, row => sum(row, shape => shape[0] * scale + gap))) / 2, boxes = [];
  let y = 0;
  for (const row of rows) {
    let x = left;
    for (const [across, down] of row) {
      boxes.push([x + gap / 2, y + gap / 2, across * scale, down * scale]);
      x += across * scale + gap;
    }
    y += largest(row, shape => shape[1]) * scale + gap;
  }
  return {boxes, height: y};
}

// Sizes to scale, except that no block is too thin for its label.
function scaleFor(edges, side) {
  const sizes = edges.slice(1).map((edge, k) => edge - edges[k]);
  const least = hasNumbers ? 0 : Math.min(0.27, Math.max(0.09, 36 / side));
  const weights = sizes.map(size => size && Math.max(size / edges.at(-1), least));
  const total = weights.reduce((a, b) => a + b);
  return index => side / total * weights.reduce(
      (sum, weight, k) => sum + (weight && weight * Math.min(Math.max((index - edges[k]) / sizes[k], 0), 1)), 0);
}

function drawName(group, pieces, attributes, size) {
  const text = add(group, "text", {...attributes, "font-size": size});
  for (const [k, piece] of pieces.entries()) {
    add(text, "tspan", {dy: k && size * (k % 2 ? 0.25 : -0.25), "font-size": k % 2 ? 0.72 * size : size}, piece);
  }
}

function drawLabel(group, name, state, word, box, triangle) {
  const [x, y, width, height] = box;
  const room = triangle ? 0.7 : 1;
  const size = Math.min(30, width * room / 2, height * room * 0.62, Math.max(14, Math.min(width, height) / 3.5));
  if (size < 6) return;
  const centre = {x: x + width * (0.5 - triangle * 0.16), y: y + height * (0.5 + triangle * 0.2)};
  const small = Math.min(0.7 * size + 2, width * room / 4.6);
  const both = small >= 10 && height * room > 1.5 * (size + small);
  drawName(group, name, {class: `on-${state}`, x: centre.x, y: centre.y - (both ? small / 2 : 0)}, size);
  if (both) add(group, "text", {class: `on-${state} state`, x: centre.x, y: centre.y + 0.7 * size, "font-size": small}, word);
}

// To so many digits, with no zeros that can be spared. JSON has null for what is not finite.
function numberText(value, digits) {
  if (value === null) return "NaN";
  const number = Number(value.toPrecision(digits)), size = Math.abs(number);
  const text = size >= 1e5 || (size && size < 0.01) ? number.toExponential(Math.max(digits - 3, 0)).replace("+", "")
      : String(size < 1 ? Number(value.toFixed(Math.max(digits - 1, 2))) : size >= 10 ** digits ? Math.round(value) : number);
  return (digits < 3 ? text.replace(/\b0\./, ".") : text).replaceAll("-", "−");
}

// A complex number takes two lines. Pointing at a number shows all of its digits.
function drawNumber(group, value, state, box) {
  const [x, y, side] = box;
  const digits = side < 36 ? 2 : side < 60 ? 3 : 4;
  const [real, imaginary] = [value].flat().map(part => numberText(part, digits));
  const lines = imaginary ? [real, `${imaginary.startsWith("−") ? "" : "+"}${imaginary}i`] : [real];
  const size = Math.min(imaginary ? side / 4 : Math.max(side / 3.4, Math.min(side / 2.2, 15)), 1.55 * side / largest(lines, line => line.length));
  for (const [k, line] of lines.entries()) {
    const down = y + side * 0.55 + (k - (lines.length - 1) / 2) * size;
    const text = add(group, "text", {class: `on-${state} number`, x: x + side / 2, y: down, "font-size": size}, line);
    add(text, "title", {}, String([value].flat()[k]));
  }
}

function drawOperand(svg, [left, top, width, height], iteration, operand, call) {
  const [rows, cols, rowBoundary, colBoundary] = iteration.edges[operand];
  const {input, triangle, unit} = data.operands[operand];
  const numbers = (call?.[6] ?? iteration.numbers)?.[operand];
  const y = scaleFor(rows, height), x = scaleFor(cols, width);
  const place = (row, col, m, n) => [x(col), y(row), x(col + n) - x(col), y(row + m) - y(row)];
  const shapeOf = (row, col, m, n, half) => numbers && m === n ? staircase(place(row, col, m, n), half, n) : outline(place(row, col, m, n), half);
  const group = add(svg, "g", {transform: `translate(${left} ${top})`});
  const labels = document.createElementNS(svg.namespaceURI, "g");
  if (triangle) add(group, "path", {class: "unused", d: outline([0, 0, width, height], numbers ? 0 : -triangle)});

  const described = [];
  for (const block of iteration.blocks) {
    const [owner, i, j, formula] = block;
    if (owner !== operand || formula === undefined) continue;
    const [row, col, m, n] = [rows[i], cols[j], rows[i + 1] - rows[i], cols[j + 1] - cols[j]];
    const state = stateOf(block, call), half = i === j && m > 1 ? triangle : 0, name = data.formulas[formula];
    const word = input && state !== "wrong" ? "input" : state;
    const shape = add(group, "path", {class: `block ${state}`, d: shapeOf(row, col, m, n, half)});
    described.push(add(shape, "title", {}, `${name.join("")}: ${word.replace("partly", "partly updated")}`).textContent);
    if (!numbers) {
      drawLabel(labels, name, state, word, place(row, col, m, n), half);
      continue;
    }
    const size = Math.min(x(1) / 4.2, 20);
    if (size >= 9) drawName(labels, name, {class: `on-${state} tag`, x: x(col) + 4, y: y(row) + 0.6 * size + 2}, size);
    for (let k = 0; k < m * n; ++k) {
      const [down, across] = [row + k % m, col + Math.floor(k / m)];
      if (half * (down - across) < 0) continue;
      drawNumber(labels, unit && down === across ? 1 : numbers[down + across * rows.at(-1)], state, place(down, across, 1, 1));
    }
  }
  if (rowBoundary) add(group, "path", {class: "boundary", d: `M${-MARGIN} ${y(rows[rowBoundary])}h${width + 2 * MARGIN}`});
  if (colBoundary) add(group, "path", {class: "boundary", d: `M${x(cols[colBoundary])} ${-MARGIN}v${height + 2 * MARGIN}`});
  const areas = call ? call[4].filter(area => area[0] === operand).sort((a, b) => a[1] - b[1]) : [];
  for (const [, written, row, col, m, n, half] of areas) {
    const d = shapeOf(row, col, m, n, m > 1 ? half : 0);
    for (const kind of ["halo", written ? "written" : "read"]) add(group, "path", {class: kind, d});
  }
  group.append(labels);
  return described;
}

// `layout` is a result of arrange().
function drawMatrices(svg, layout, iteration, call) {
  svg.replaceChildren();
  svg.setAttribute("aria-label", layout.boxes.flatMap((box, k) => drawOperand(svg, box, iteration, k, call)).join("; "));
}
