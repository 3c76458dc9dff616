// Read the block that app/figures/payload.py writes.

import { fromBase64, inflate } from "./dom.js";

function summed(numbers, start, length) {
  const found = numbers.slice(start, start + length);
  for (let i = 1; i < length; i++) found[i] += found[i - 1];
  return found;
}

// A function from a cell's number to the array's entry.
function reader(stored, numbers, { rows, columns }) {
  if (stored.plain) return (cell) => stored.plain[cell];
  if (stored.whole !== undefined) {
    const entries = summed(numbers, stored.whole, rows * columns);
    return (cell) => entries[cell];
  }
  const [down, across] = (stored.sum ?? stored.xor).map(([start, length], axis) => {
    const entries = summed(numbers, start, length);
    return length === 1 ? new Int32Array(axis ? columns : rows).fill(entries[0]) : entries;
  });
  if (stored.sum) return (cell) => down[(cell / columns) | 0] + across[cell % columns];
  return (cell) => down[(cell / columns) | 0] ^ across[cell % columns];
}

// A function from a cell's number to its line of text, which is empty where a field is negative.
function writer({ parts, fields, longest }, read) {
  const readers = fields.map((field) => read(field.numbers));
  const text = (cell) => {
    let line = parts[0];
    for (let i = 0; i < fields.length; i++) {
      const number = readers[i](cell);
      if (number < 0) return "";
      line += (fields[i].words?.[number] ?? number) + parts[i + 1];
    }
    return line;
  };
  return Object.assign(text, { longest, numbers: readers[0] });
}

export async function readFigure(block) {
  const buffer = await inflate(typeof block === "string" ? fromBase64(block) : block).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const figure = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const numbers = new Int32Array(buffer, 4 + length);
  for (const panel of figure.panels) {
    const made = new Map();
    const read = (stored) => {
      const name = stored?.plain ?? JSON.stringify(stored);
      if (!made.has(name)) made.set(name, stored && reader(stored, numbers, panel));
      return made.get(name);
    };
    for (const name in panel.keys) panel.keys[name] = read(panel.keys[name]);
    if (panel.kind !== "grid") continue;
    for (const name of ["classes", "runs", "copies", "marked"]) panel[name] = read(panel[name]);
    for (const name of ["labels", "readout"]) panel[name] = panel[name].map((label) => writer(label, read));
    for (const name of ["zones", "runLabel"]) panel[name] &&= writer(panel[name], read);
    for (const outline of panel.outlines) outline.cells = read(outline.cells);
  }
  return figure;
}
