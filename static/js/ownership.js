// A layout's table in the browser: who holds what, in both directions, and its pictures.
// An element is numbered by its cell in the tile; a slot is thread * values + value. An empty slot holds -1.
// A slot of a sparse operand stands for a group of elements, and names the first.

import { OPAQUE, cellCanvas, pixel } from "./paint.js";

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

// Each slot's element, from [size, step] for each digit of its number, the slowest first.
export function fromDigits(digits) {
  const elements = new Int32Array(digits.reduce((count, [size]) => count * size, 1));
  let filled = 1;
  for (const [size, step] of [...digits].reverse()) {
    for (let slot = filled; slot < filled * size; slot++) elements[slot] = elements[slot - filled] + step;
    filled *= size;
  }
  return elements;
}

// The loops over every slot are small functions of typed arrays, which the browser compiles once and for all.

// The slots that hold element e are holders[starts[e]] up to holders[starts[e + 1]].
function indexHolders(elements, members, size) {
  const starts = new Int32Array(size + 2);
  const holders = new Int32Array(elements.length * members.length);
  for (const offset of members) {
    for (let slot = 0; slot < elements.length; slot++) if (elements[slot] >= 0) starts[elements[slot] + offset + 2]++;
  }
  for (let e = 2; e < starts.length; e++) starts[e] += starts[e - 1];
  for (const offset of members) {
    for (let slot = 0; slot < elements.length; slot++) if (elements[slot] >= 0) holders[starts[elements[slot] + offset + 1]++] = slot;
  }
  return { starts, holders };
}

// Colour one thread's slots, and number the runs of those that are not faded. A `register` of -1 is all.
function colourThread({ pixels, runs }, elements, first, values, vector, register, full, faded, classes, step, at) {
  for (let value = 0, slot = first; value < values; value++, slot++, at += step) {
    const lit = elements[slot] >= 0 && (register === -1 || register === value);
    runs[slot] = lit ? (slot / vector) | 0 : -1;
    if (elements[slot] >= 0) pixels[slot] = lit ? full[classes[at]] : faded[classes[at]];
  }
}

// Give each cell the look of its first holder that is not faded, or else of its first. Marks cells held twice.
function spread(slots, cells, drawn, copies, elements, offset) {
  let fresh = 0;
  for (let slot = 0; slot < elements.length; slot++) {
    if (elements[slot] < 0) continue;
    const cell = elements[slot] + offset;
    if (drawn[cell] < 0) fresh++;
    else {
      copies[cell] = OPAQUE;
      if (cells.runs[cell] >= 0 || slots.runs[slot] < 0) continue;
    }
    drawn[cell] = slot;
    cells.pixels[cell] = slots.pixels[slot];
    cells.runs[cell] = slots.runs[slot];
  }
  return fresh;
}

function markHoles(pixels, drawn, size, colour) {
  const holes = new Int32Array(drawn.length);
  for (let cell = 0; cell < size; cell++) {
    if (drawn[cell] >= 0) continue;
    holes[cell] = OPAQUE;
    pixels[cell] = colour;
  }
  return holes;
}

function pixelsOf(palette, theme) {
  const [colours, backdrop] = [palette.map(channels), channels(theme.paper)];
  const faded = colours.map((colour) => colour.map((c, i) => Math.round(c + (backdrop[i] - c) * 0.86)));
  return { full: Int32Array.from(colours.map(pixel)), faded: Int32Array.from(faded.map(pixel)) };
}

// The cells that are not faded, if they are few enough to be lost among the others.
function shownCells(runs) {
  const cells = [];
  for (let cell = 0; cell < runs.length; cell++) if (runs[cell] >= 0) cells.push(cell);
  return cells.length * 32 <= runs.length ? cells : null;
}

const blank = (count) => ({ pixels: new Int32Array(count), runs: new Int32Array(count).fill(-1) });

export class Ownership {
  #index = null;

  constructor(table, elements) {
    Object.assign(this, table, { elements });
    this.size = this.shape.reduce((a, b) => a * b, 1);
    const along = this.group.findIndex((length) => length > 1);
    const member = (i) => this.elementAt(this.shape.map((_, axis) => (axis === along ? i : 0)));
    this.members = along < 0 ? [0] : Array.from({ length: this.group[along] }, (_, i) => member(i));
  }

  // Only pointing needs it, so the picture does not wait for it.
  index() {
    return (this.#index ??= indexHolders(this.elements, this.members, this.size));
  }

  // The elements that some slots in a row stand for, in ascending order.
  heldBy(first, count) {
    const named = this.elements.slice(first, first + count).filter((element) => element >= 0);
    const held = new Int32Array(named.length * this.members.length);
    this.members.forEach((offset, i) => held.set(named.map((element) => element + offset), i * named.length));
    return held.sort();
  }

  slotsOf(element) {
    const { starts, holders } = this.index();
    return holders.subarray(starts[element], starts[element + 1]);
  }

  coordinates(element) {
    const at = [];
    for (const axis of [...this.order].reverse()) {
      at[axis] = element % this.shape[axis];
      element = Math.floor(element / this.shape[axis]);
    }
    return at;
  }

  elementAt(at) {
    const inside = at?.length === this.shape.length && at.every((x, axis) => x >= 0 && x < this.shape[axis]);
    return inside ? this.order.reduce((number, axis) => number * this.shape[axis] + at[axis], 0) : -1;
  }

  owner(slot) {
    const thread = Math.floor(slot / this.values);
    return { thread, warp: Math.floor(thread / this.lanes), lane: thread % this.lanes, value: slot % this.values };
  }

  describe(slot) {
    const { thread, lane, value } = this.owner(slot);
    const each = this.threads / this.ctas;
    const cta = this.ctas > 1 ? `CTA ${Math.floor(thread / each)} · ` : "";
    const place = this.slots[value] ? ` in ${this.slots[value]}` : "";
    return `${cta}warp ${Math.floor((thread % each) / this.lanes)} · lane ${lane} · thread ${thread} · value ${value}${place}`;
  }

  // The tile as `paint` takes it, and how each slot is `painted`.
  pictures(look, classes, theme) {
    const { threads, values, lanes, size, elements, vector } = this;
    const { full, faded } = pixelsOf(look.palette, theme);
    const slots = blank(elements.length);
    for (let thread = 0; thread < threads; thread++) {
      const shown = (look.warp ?? Math.floor(thread / lanes)) === Math.floor(thread / lanes) && (look.thread ?? thread) === thread;
      const register = shown ? look.value ?? -1 : values;
      colourThread(slots, elements, thread * values, values, vector, register, full, faded, classes, look.by_value ? 1 : 0, look.by_value ? 0 : thread);
    }

    const [rows, columns] = [this.rows, this.columns].map((axis) => axis.sizes.reduce((a, b) => a * b, 1));
    const cells = blank(rows * columns);
    const drawn = (this.drawn = new Int32Array(rows * columns).fill(-1)); // The slot that colours each cell.
    const copies = new Int32Array(drawn.length);
    const held = this.members.reduce((count, offset) => count + spread(slots, cells, drawn, copies, elements, offset), 0);
    const masks = {};
    if (copies.includes(OPAQUE)) masks.copies = cellCanvas(copies, rows, columns);
    if (held < size) masks.holes = cellCanvas(markHoles(cells.pixels, drawn, size, pixel(channels(theme.hole))), rows, columns);

    const ink = (slot) => (slots.runs[slot] < 0 ? theme.faint : look.inks[classes[look.by_value ? slot % values : Math.floor(slot / values)]]);
    const threadLabel = (cell) => `T${Math.floor(drawn[cell] / values)}`;
    const isolated = look.thread !== null || look.value !== null;
    const tile = {
      rows,
      columns,
      rowAxis: this.rows,
      columnAxis: this.columns,
      image: cellCanvas(cells.pixels, rows, columns),
      masks,
      lengths: [threads, values].map((count) => 1 + String(count - 1).length),
      runs: cells.runs,
      run: (cell) => cells.runs[cell],
      longestRun: vector * this.members.length,
      labels: (cell) => [threadLabel(cell), `v${drawn[cell] % values}`],
      runLabel: threadLabel,
      ink: (cell) => ink(drawn[cell]),
      few: isolated && shownCells(cells.runs),
    };
    if (this.warps.length > 1 && !isolated) {
      const [perWarp, { runs }] = [lanes * values, cells];
      tile.zone = (cell) => (runs[cell] < 0 ? -1 : (drawn[cell] / perWarp) | 0);
      tile.zoneLabel = (cell) => this.warps[tile.zone(cell)];
      tile.zoneLetters = this.warps.at(-1).length;
    }
    return { tile, painted: { ...slots, ink } };
  }

  // The thread x register table, or null with no slots. A slot's colour and its label say which element it holds.
  registers({ runs }, theme) {
    if (!runs.length) return null;
    const { threads, values, lanes, elements, vector, shape, places } = this;
    const { full, faded } = pixelsOf(places.palette, theme);
    const width = shape[this.order.at(-1)];
    const [height, hues] = [this.size / width, places.palette.length / places.shades];
    const colourOf = (element) => {
      if (shape.length === 1) return Math.floor((element * hues) / width) * places.shades + (places.shades >> 1);
      return Math.floor((Math.floor(element / width) * hues) / height) * places.shades + Math.floor(((element % width) * places.shades) / width);
    };
    const pixels = elements.map((element, slot) => (element < 0 ? 0 : (runs[slot] < 0 ? faded : full)[colourOf(element)]));
    const at = (slot) => this.coordinates(elements[slot]);
    const runLabel = (slot) => {
      const [first, last] = [slot - (slot % vector), slot - (slot % vector) + vector - 1].map(at);
      return first.map((x, axis) => (x === last[axis] ? x : `${x}–${last[axis]}`)).join(",");
    };
    const letters = shape.map((length) => length - 1).join(",").length;
    const inRuns = vector > 2 && !runs.some((run, slot) => run !== runs[slot - (slot % vector)]);
    const lettersEach = inRuns ? (letters + 1 + String(Math.max(...shape) - 1).length) / vector : letters;
    return {
      rows: threads,
      columns: values,
      rowAxis: { title: "thread", sizes: [threads], step: 1, rule: lanes },
      columnAxis: { title: "value", sizes: [values], step: 1 },
      image: cellCanvas(pixels, threads, values),
      masks: {},
      lengths: [letters],
      least: [6.1 * lettersEach + 4 / (inRuns ? vector : 1), 15],
      runs,
      run: (slot) => runs[slot],
      labels: (slot) => [at(slot).join(",")],
      runLabel: inRuns && runLabel,
      ink: () => "#000000",
    };
  }
}
