// Paint a grid on a canvas. The cost follows the pixels on screen, not the size of the grid.
//
// A picture has rows, columns, rowAxis and columnAxis; `image` and `masks`, canvases with one pixel
// for each cell; `lengths` of its lines of label; and functions of a cell's number: run, labels and ink.
// It may have runLabel; zone, zoneLabel and zoneLetters; `runs` (every cell's, as an Int32Array), `longestRun`,
// `marked`, `regions` and `outlines`; `few`, sorted cells that must show however small they are; and `least`,
// the width and height of a cell below which it scrolls.

import { MONO, paintWords, placeLabels, spareWords, zoneBoxes } from "./labels.js";

const SANS = "Roboto, system-ui, sans-serif";
const MOST_OUTLINED = 140000;
const CLOSEST_LINES = 3.5; // In pixels. Outlines that are closer than this would only darken the picture.
const LEAST_VISIBLE = 6; // Likewise.

// A pixel as `cellCanvas` takes it.
export const OPAQUE = 255 << 24;
export const pixel = ([red, green, blue]) => OPAQUE | (blue << 16) | (green << 8) | red;

export function cellCanvas(pixels, rows, columns) {
  // Browsers refuse a canvas with a very long side, so such a grid is thinned. Labels stay exact.
  const [down, across] = [rows, columns].map((count) => Math.ceil(count / 16384));
  const canvas = document.createElement("canvas");
  canvas.height = Math.ceil(rows / down);
  canvas.width = Math.ceil(columns / across);
  const kept =
    down * across === 1
      ? pixels
      : Uint32Array.from({ length: canvas.height * canvas.width }, (_, i) => {
          return pixels[Math.floor(i / canvas.width) * down * columns + (i % canvas.width) * across];
        });
  const data = new ImageData(new Uint8ClampedArray(kept.buffer), canvas.width, canvas.height);
  canvas.getContext("2d").putImageData(data, 0, 0);
  return canvas;
}

function stretch(context, image, view) {
  const { r0, r1, c0, c1 } = view.window();
  const [sx, sy] = [image.width / view.columns, image.height / view.rows];
  // Below one pixel for each cell, picking single cells would show patterns that are not there.
  context.imageSmoothingEnabled = Math.min(view.cw, view.ch) * devicePixelRatio < 1 && Math.max(view.cw, view.ch) < 2;
  const source = [c0 * sx, r0 * sy, (c1 - c0) * sx, (r1 - r0) * sy];
  context.drawImage(image, ...source, view.left(c0), view.top(r0), (c1 - c0) * view.cw, (r1 - r0) * view.ch);
}

// Whatever `draw` paints, on the cells of a mask alone.
function masked(context, mask, view, draw) {
  const layer = Object.assign(document.createElement("canvas"), { width: view.width, height: view.height });
  const pen = layer.getContext("2d");
  stretch(pen, mask, view);
  pen.globalCompositeOperation = "source-in";
  draw(pen);
  context.drawImage(layer, 0, 0);
}

function hatch(context, mask, view, colour, crossed) {
  masked(context, mask, view, (pen) => {
    pen.strokeStyle = colour;
    for (let x = -view.height; x < view.width; x += 8) {
      pen.moveTo(x, view.height);
      pen.lineTo(x + view.height, 0);
      if (!crossed) continue;
      pen.moveTo(x, 0);
      pen.lineTo(x + view.height, view.height);
    }
    pen.stroke();
  });
}

// The stretches along which neighbours' runs differ, as [line, from, to, ...], and their whole length; it
// gives up past `most`. Lines are `step` apart in `runs` from `origin` on, and the cells of a line `stride`.
function boundaries(runs, origin, lines, cells, step, stride, most) {
  const stretches = [];
  let length = 0;
  for (let line = 1; line < lines && length < most; line++) {
    for (let along = 0, at = origin + line * step, from = -1; along <= cells; along++, at += stride) {
      if (along < cells && runs[at] !== runs[at - step]) {
        if (from < 0) from = along;
      } else if (from >= 0) {
        stretches.push(line, from, along);
        length += along - from;
        from = -1;
      }
    }
  }
  return { stretches, length };
}

// The runs of the cells in a window, where they start, and how far apart the rows are.
function runsIn({ runs, run, columns }, { r0, r1, c0, c1 }) {
  if (runs) return [runs, r0 * columns + c0, columns];
  const seen = new Int32Array((r1 - r0) * (c1 - c0));
  for (let r = r0, at = 0; r < r1; r++) for (let c = c0; c < c1; c++) seen[at++] = run(r * columns + c);
  return [seen, 0, c1 - c0];
}

function outlines(context, picture, view, darkest) {
  const { r0, r1, c0, c1 } = view.window();
  const [height, width] = [r1 - r0, c1 - c0];
  if (height * width > MOST_OUTLINED) return;
  const [runs, origin, pitch] = runsIn(picture, view.window());
  let held = 0;
  for (let r = 0; r < height; r++) for (let c = 0; c < width; c++) held += runs[origin + r * pitch + c] >= 0;
  const crisp = (position) => (Math.round(position * devicePixelRatio) + 0.5) / devicePixelRatio;
  const stroke = (scan, size, point) => {
    const area = held * size;
    const { stretches, length } = boundaries(runs, origin, ...scan, Math.ceil(area / CLOSEST_LINES));
    const strength = Math.min(darkest, (area / Math.max(length, 1) - CLOSEST_LINES) / 12);
    if (strength <= 0) return;
    context.beginPath();
    for (let i = 0; i < stretches.length; i += 3) {
      context.moveTo(...point(stretches[i], stretches[i + 1]));
      context.lineTo(...point(stretches[i], stretches[i + 2]));
    }
    context.strokeStyle = `rgba(12, 17, 24, ${strength})`;
    context.stroke();
  };
  context.lineWidth = 1 / devicePixelRatio;
  stroke([height, width, pitch, 1], view.ch, (r, c) => [view.left(c0 + c), crisp(view.top(r0 + r))]);
  stroke([width, height, 1, pitch], view.cw, (c, r) => [crisp(view.left(c0 + c)), view.top(r0 + r)]);
}

// The lines around zones, where they are far enough apart.
function zoneLines(context, picture, view) {
  context.beginPath();
  for (const { r, c, length, rows } of zoneBoxes(picture)) {
    if (Math.min(length * view.cw, rows * view.ch) >= 8) context.rect(view.left(c), view.top(r), length * view.cw, rows * view.ch);
  }
  Object.assign(context, { strokeStyle: "#10151c90", lineWidth: 1 });
  context.stroke();
}

// Cells too small to see are drawn as larger dots of ink.
function fewCells(context, cells, view, theme) {
  if (Math.min(view.cw, view.ch) >= LEAST_VISIBLE / 2) return;
  context.fillStyle = theme.ink;
  for (const { r, c, length, rows } of boxesOf(cells, view)) {
    const [wide, tall] = [length * view.cw, rows * view.ch].map((side) => Math.max(side, LEAST_VISIBLE));
    const [x, y] = [view.left(c + length / 2) - wide / 2, view.top(r + rows / 2) - tall / 2];
    context.fillRect(Math.round(x), Math.round(y), Math.round(wide), Math.round(tall));
  }
}

// A run that shares one label, and is marked all along its row, shares one mark too.
function isMarkedAtItsEnd({ run, marked, columns }, row, column, end) {
  const inRun = (c) => c >= 0 && c < end && run(row * columns + c) === run(row * columns + column);
  if (run(row * columns + column) < 0 || !inRun(column + 1)) return false;
  for (const step of [-1, 1]) for (let c = column; inRun(c); c += step) if (!marked(row * columns + c)) return false;
  return true;
}

// The bottom right corner of each marked cell, where a second line of label is short; or all of a very small cell.
function marks(context, picture, view, theme, { unit, words }) {
  const { r0, r1, c0, c1 } = view.window();
  const least = Math.min(view.cw, view.ch);
  if (least < 4) return masked(context, picture.masks.marked, view, (pen) => {
    pen.fillStyle = `${theme.accent}c0`;
    pen.fillRect(0, 0, view.width, view.height);
  });
  const free = ({ x, y, wide, tall }) => {
    const [right, bottom] = [view.left(Math.floor(view.x + x / view.cw) + 1), view.top(Math.floor(view.y + y / view.ch) + 1)];
    return Math.max(right - x - wide / 2, 0) + Math.max(bottom - y - tall / 2, 0);
  };
  const room = unit === "cell" ? words.reduce((most, word) => Math.min(most, free(word)), Infinity) : Infinity;
  const side = Math.min(least * 0.8, Math.max(least * 0.4, 7), 11, Math.max(room, 6));
  context.save();
  if (side > room || unit === "run") spareWords(context, words, view);
  Object.assign(context, { fillStyle: theme.accent, strokeStyle: "#ffffff", lineWidth: 0.7 });
  for (let r = r0; r < r1; r++) {
    context.beginPath();
    for (let c = c0; c < c1; c++) {
      if (!picture.marked(r * picture.columns + c) || (unit === "run" && isMarkedAtItsEnd(picture, r, c, c1))) continue;
      const [x, y] = [view.left(c + 1), view.top(r + 1)];
      context.moveTo(x, y);
      context.lineTo(x, y - side);
      context.lineTo(x - side, y);
      context.lineTo(x, y);
    }
    context.fill();
    context.stroke();
  }
  context.restore();
}

function rules(context, picture, view, theme) {
  const { r0, r1, c0, c1 } = view.window();
  const along = (axis, first, end, pitch, draw) => {
    const every = axis.rule || (axis.sizes.length > 1 ? axis.sizes.at(-1) : 0);
    if (every * pitch >= 6) for (let index = first - (first % every) + every; index < end; index += every) draw(index);
  };
  context.fillStyle = theme.ink;
  along(picture.rowAxis, r0, r1, view.ch, (r) => context.fillRect(0, view.top(r) - 0.75, view.right, 1.5));
  along(picture.columnAxis, c0, c1, view.cw, (c) => context.fillRect(view.left(c) - 0.75, 0, 1.5, view.bottom));
}

function regions(context, picture, view, theme, named) {
  Object.assign(context, { font: `700 11px ${SANS}`, textAlign: "center", textBaseline: "middle", lineWidth: 1.5 });
  const boxes = picture.regions.map(({ row, column, rows, columns, dashed }) => {
    const [x, y] = [view.left(column), view.top(row)];
    context.strokeStyle = theme.ink;
    context.setLineDash(dashed ? [4, 3] : []);
    context.strokeRect(x, y, columns * view.cw, rows * view.ch);
    return [Math.max(x, 0), Math.max(y, 0), Math.min(view.left(column + columns), view.right), Math.min(view.top(row + rows), view.bottom)];
  });
  context.setLineDash([]);
  if (!named) return;
  const taken = []; // Regions may overlap; their names must not.
  picture.regions.forEach(({ text }, index) => {
    const [left, top, right, bottom] = boxes[index];
    const long = context.measureText(text).width + 8;
    const turned = long > right - left;
    const [wide, tall] = turned ? [15, long] : [long, 15];
    const x = (left + right - wide) / 2;
    let y = top + Math.min(4, (bottom - top - tall) / 2);
    for (const [a, b, c, d] of taken.sort((p, q) => p[1] - q[1])) if (x < a + c && a < x + wide && y < b + d && b < y + tall) y = b + d + 2;
    if (!text || wide > right - left + 2 || y + tall > bottom + 1) return;
    taken.push([x, y, wide, tall]);
    context.beginPath();
    context.roundRect(x, y, wide, tall, 3);
    context.fillStyle = `${theme.paper}dd`;
    context.fill();
    context.save();
    context.translate(x + wide / 2, y + tall / 2);
    context.rotate(turned ? -Math.PI / 2 : 0);
    context.fillStyle = theme.ink;
    context.fillText(text, 0, 0.5);
    context.restore();
  });
}

export function tick(axis, index) {
  if (axis.names?.length) return axis.names[index];
  const digits = [];
  for (const size of [...axis.sizes].reverse()) {
    digits.unshift(index % size);
    index = Math.floor(index / size);
  }
  digits.push(Math.floor(digits.pop() / (axis.split ?? 1)) * axis.step);
  return digits.join(",");
}

export function longestTick(axis, count) {
  return axis.names?.length ? axis.names.reduce((most, name) => Math.max(most, name.length), 0) : tick(axis, count - 1).length;
}

function* ticks(axis, first, end, pitch, room) {
  const split = axis.split ?? 1;
  const every = split * 2 ** Math.max(0, Math.ceil(Math.log2(room / pitch / split)));
  const plane = axis.sizes.at(-1);
  const stride = plane * Math.ceil(every / plane);
  const last = axis.sizes.length > 1 ? Math.max(plane - every, 0) : plane - 1;
  for (let start = first - (first % stride); start < end; start += stride) {
    const from = Math.floor(Math.max(first - start, 0) / every) * every;
    for (let index = from; index <= last && start + index < end; index += every) yield start + index;
  }
}

function axes(context, { rowAxis, columnAxis, columns }, view, theme, margin) {
  const { r0, r1, c0, c1 } = view.window();
  context.fillStyle = theme.faint;
  context.font = `10.5px ${MONO}`;
  context.textBaseline = "middle";
  context.textAlign = "center";
  for (const c of ticks(columnAxis, c0, c1, view.cw, (columns > 16 ? 11 : 4) + 6.5 * longestTick(columnAxis, columns))) {
    const x = view.left(c + (columnAxis.split ?? 1) / 2);
    if (x >= 0 && x <= view.width) context.fillText(tick(columnAxis, c), x, -8);
  }
  context.textAlign = "right";
  for (const r of rowAxis.title || rowAxis.names?.length ? ticks(rowAxis, r0, r1, view.ch, 12) : []) {
    const y = view.top(r + (rowAxis.split ?? 1) / 2);
    if (y >= 0 && y <= view.height) context.fillText(tick(rowAxis, r), -5, y, margin - 6);
  }
}

// A bar along each side on which there is more to scroll to.
function scrollBars(context, view, theme) {
  const [top, bottom, left, right] = view.extent();
  context.fillStyle = `${theme.faint}a0`;
  const bar = (first, end, count, side) => [(first / count) * side, Math.max(((end - first) / count) * side, 8)];
  const [[y, tall], [x, wide]] = [bar(top, bottom, view.rows, view.bottom), bar(left, right, view.columns, view.right)];
  if (bottom - top < view.rows - 0.1) context.fillRect(view.right + 2, y, 3, tall);
  if (right - left < view.columns - 0.1) context.fillRect(x, view.bottom + 1, wide, 3);
}

// `pin` is a cell that labels keep clear of, or -1. Gives the labels, as `placeLabels` does.
export function paint(context, picture, view, theme, margin, pin) {
  const labels = placeLabels(picture, view, pin);
  axes(context, picture, view, theme, margin);
  scrollBars(context, view, theme);
  context.save();
  context.beginPath();
  context.rect(0, 0, view.right, view.bottom);
  context.clip();
  stretch(context, picture.image, view);
  if (picture.masks.holes) hatch(context, picture.masks.holes, view, theme.holeLine, true);
  if (picture.masks.copies) hatch(context, picture.masks.copies, view, "rgba(255, 255, 255, 0.3)", false);
  context.save();
  if (labels.unit === "zone") spareWords(context, labels.words, view); // The lines between runs would cross them.
  outlines(context, picture, view, labels.unit === "zone" ? 0.2 : 0.5);
  if (labels.unit === "zone") zoneLines(context, picture, view);
  if (picture.few) fewCells(context, picture.few, view, theme);
  if (picture.masks.marked) marks(context, picture, view, theme, labels);
  rules(context, picture, view, theme);
  if (picture.regions) regions(context, picture, view, theme, !labels.unit);
  for (const { cells, colour, width } of picture.outlines ?? []) outline(context, view, cells, colour || "#10151c", "#ffffffd9", width);
  context.restore();
  paintWords(context, labels.words);
  context.restore();
  return labels;
}

// Cells, given as sorted numbers, in as few boxes as their rows allow.
function boxesOf(cells, view) {
  const boxes = [];
  const open = new Map(); // The box that may grow downwards, by its first column.
  for (let i = 0, length; i < cells.length; i += length) {
    const [r, c] = [Math.floor(cells[i] / view.columns), cells[i] % view.columns];
    for (length = 1; c + length < view.columns && cells[i + length] === cells[i] + length; ) length++;
    const above = open.get(c);
    if (above && above.length === length && above.r + above.rows === r) above.rows++;
    else open.set(c, boxes[boxes.push({ r, c, length, rows: 1 }) - 1]);
  }
  return boxes;
}

// Fade all but some lists of cells.
export function veil(context, view, kept, paper) {
  context.fillStyle = `${paper}90`;
  context.fillRect(0, 0, view.right, view.bottom);
  for (const { r, c, length, rows } of kept.flatMap((cells) => boxesOf(cells, view))) {
    context.clearRect(view.left(c), view.top(r), length * view.cw, rows * view.ch);
  }
}

// Outline cells, given as sorted numbers. No box is too small to see.
export function outline(context, view, cells, colour, halo, width) {
  context.beginPath();
  for (const { r, c, length, rows } of boxesOf(cells, view)) {
    const [w, tall] = [length * view.cw, rows * view.ch];
    const [padX, padY] = [w, tall].map((side) => Math.max(0, 2.5 * width - side) / 2);
    context.rect(view.left(c) - padX, view.top(r) - padY, w + 2 * padX, tall + 2 * padY);
  }
  for (const [style, lineWidth] of [[halo, width + 1.5], [colour, width]]) {
    Object.assign(context, { strokeStyle: style, lineWidth });
    context.stroke();
  }
}
