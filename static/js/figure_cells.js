// A figure's grid as the picture that paint.js takes, and the cells that a cell's ties light.

import { OPAQUE, cellCanvas, pixel } from "./paint.js";

// [red, green, blue] of a colour on the paper.
function onPaper(colour, paper) {
  const byte = (text, index) => parseInt(text.slice(1 + 2 * index, 3 + 2 * index), 16);
  const share = colour.length > 7 ? byte(colour, 3) / 255 : 1;
  return [0, 1, 2].map((i) => Math.round(byte(paper, i) + (byte(colour, i) - byte(paper, i)) * share));
}

function cellsWhere(count, holds) {
  const cells = [];
  for (let cell = 0; cell < count; cell++) if (holds(cell)) cells.push(cell);
  return cells;
}

// The columns that the first labelled run spans.
function firstRun({ rows, columns, runs }) {
  let [first, length] = [0, 1];
  while (first < rows * columns - 1 && runs(first) < 0) first++;
  while ((first + length) % columns && runs(first + length) === runs(first)) length++;
  return length;
}

export function pictureOf(panel, theme) {
  const { rows, columns, classes, copies, marked, labels, zones } = panel;
  const runLabel = panel.labelsRun ? labels[0] : panel.runLabel;
  const colours = panel.palette.map((colour) => onPaper(colour, theme.paper));
  const packed = Uint32Array.from(colours, pixel);
  const inks = colours.map(([red, green, blue]) => (0.299 * red + 0.587 * green + 0.114 * blue > 125 ? "#000000" : "#ffffff"));
  const pixels = new Uint32Array(rows * columns);
  const masks = {};
  const flag = (name, cell) => ((masks[name] ??= new Uint32Array(pixels.length))[cell] = OPAQUE);
  for (let cell = 0; cell < pixels.length; cell++) {
    const number = classes(cell);
    if (number < 0) continue;
    pixels[cell] = packed[number];
    if (copies && copies(cell) !== 1) flag(copies(cell) ? "copies" : "holes", cell);
    if (marked?.(cell)) flag("marked", cell);
  }
  return {
    rows,
    columns,
    rowAxis: panel.rowAxis,
    columnAxis: panel.columnAxis,
    image: cellCanvas(pixels, rows, columns),
    masks: Object.fromEntries(Object.entries(masks).map(([name, mask]) => [name, cellCanvas(mask, rows, columns)])),
    marked,
    regions: panel.regions,
    outlines: panel.outlines.map((line) => ({ ...line, cells: cellsWhere(pixels.length, line.cells) })),
    lengths: labels.map((label) => label.longest),
    run: (cell) => (classes(cell) < 0 ? -1 : panel.runs(cell)),
    labels: (cell) => labels.map((label) => label(cell)),
    runLabel,
    ink: (cell) => inks[classes(cell)],
    zone: zones?.numbers,
    zoneLabel: zones,
    zoneLetters: zones?.longest,
    least: panel.scrolls && labels.length ? [(6.1 * (runLabel ?? labels[0]).longest + 3) / (runLabel ? firstRun(panel) : 1), 12] : undefined,
  };
}

// A cell's width over its height, once its labels fit.
export function aspectOf({ labels }) {
  const letters = Math.max(0, ...labels.map((label) => label.longest));
  return Math.max(labels.length ? 1.3 : 1, (letters * 6.4 + 8) / 30);
}

// For each tie of a cell: { panel, cells, strong }. app/figures/drawing/cells.py does the same for files.
export function tiedCells(figure, source, cell) {
  const ties = figure.ties.filter((tie) => tie.source === source.name);
  return ties.flatMap(({ target, on, to, strong }) => {
    const panel = figure.panels.find(({ name }) => name === target);
    const wanted = on.map((key) => source.keys[key](cell));
    if (!panel || wanted.some((number) => number < 0)) return [];
    const [first, ...rest] = to.map((key) => panel.keys[key]);
    const agrees = (other) => first(other) === wanted[0] && rest.every((key, i) => key(other) === wanted[i + 1]);
    return [{ panel: target, cells: cellsWhere(panel.rows * panel.columns, agrees), strong }];
  });
}
