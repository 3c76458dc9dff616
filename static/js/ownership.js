// A layout's table in the browser: who holds what, in both directions, and its two pictures.
// An element is numbered by its cell in the tile; a slot is thread * values + value. An empty slot holds -1.
// A slot of a sparse operand stands for a group of elements, and names the first.

import { cellCanvas } from "./paint.js";

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const pixel = ([red, green, blue]) => ((255 << 24) | (blue << 16) | (green << 8) | red) >>> 0;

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

export class Ownership {
  constructor(table, elements) {
    Object.assign(this, table, { elements });
    this.size = this.shape.reduce((a, b) => a * b, 1);
    const along = this.group.findIndex((length) => length > 1);
    const member = (i) => this.elementAt(this.shape.map((_, axis) => (axis === along ? i : 0)));
    this.members = along < 0 ? [0] : Array.from({ length: this.group[along] }, (_, i) => member(i));
    // The slots that hold element e are holders[starts[e]] up to holders[starts[e + 1]].
    const starts = (this.starts = new Int32Array(this.size + 2));
    for (const offset of this.members) {
      for (let slot = 0; slot < elements.length; slot++) if (elements[slot] >= 0) starts[elements[slot] + offset + 2]++;
    }
    for (let e = 2; e < starts.length; e++) starts[e] += starts[e - 1];
    const holders = (this.holders = new Int32Array(elements.length * this.members.length));
    for (const offset of this.members) {
      for (let slot = 0; slot < elements.length; slot++) if (elements[slot] >= 0) holders[starts[elements[slot] + offset + 1]++] = slot;
    }
  }

  // The elements that some slots in a row stand for, in ascending order.
  heldBy(first, count) {
    const named = this.elements.slice(first, first + count).filter((element) => element >= 0);
    const held = new Int32Array(named.length * this.members.length);
    this.members.forEach((offset, i) => held.set(named.map((element) => element + offset), i * named.length));
    return held.sort();
  }

  slotsOf(element) {
    return this.holders.subarray(this.starts[element], this.starts[element + 1]);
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

  // The tile and the thread x register table, as `paint` takes them.
  pictures(look, classes, theme) {
    const { threads, values, lanes, size, starts, holders, elements, vector } = this;
    const backdrop = channels(theme.paper);
    const full = Uint32Array.from(look.palette, (colour) => pixel(channels(colour)));
    const faded = Uint32Array.from(look.palette, (colour) => pixel(channels(colour).map((c, i) => Math.round(c + (backdrop[i] - c) * 0.86))));
    const slotPixels = new Uint32Array(elements.length);
    const lit = new Uint8Array(elements.length);
    const [warp, only, register] = [look.warp ?? -1, look.thread ?? -1, look.value ?? -1];
    for (let thread = 0, slot = 0; thread < threads; thread++) {
      const shown = (warp < 0 || warp === Math.floor(thread / lanes)) && (only < 0 || only === thread);
      for (let value = 0; value < values; value++, slot++) {
        if (elements[slot] < 0) continue;
        lit[slot] = shown && (register < 0 || register === value) ? 1 : 0;
        slotPixels[slot] = (lit[slot] ? full : faded)[classes[look.by_value ? value : thread]];
      }
    }

    const [rows, columns] = [this.rows, this.columns].map((axis) => axis.sizes.reduce((a, b) => a * b, 1));
    const drawn = (this.drawn = new Int32Array(rows * columns).fill(-1)); // The slot that colours each cell.
    const pixels = new Uint32Array(drawn.length);
    const hole = pixel(channels(theme.hole));
    const marks = {};
    for (let e = 0; e < size; e++) {
      const count = starts[e + 1] - starts[e];
      if (count) drawn[e] = holders[starts[e]];
      for (let i = starts[e] + 1; i < starts[e + 1] && !lit[drawn[e]]; i++) if (lit[holders[i]]) drawn[e] = holders[i];
      pixels[e] = count ? slotPixels[drawn[e]] : hole;
      if (count !== 1) (marks[count ? "copies" : "holes"] ??= new Uint32Array(drawn.length))[e] = 0xff000000;
    }

    const slotRun = (slot) => (slot >= 0 && lit[slot] ? Math.floor(slot / vector) : -1);
    const slotInk = (slot) => look.inks[classes[look.by_value ? slot % values : Math.floor(slot / values)]];
    const threadLabel = (cell) => `T${Math.floor(drawn[cell] / values)}`;
    const tile = {
      rows,
      columns,
      rowAxis: this.rows,
      columnAxis: this.columns,
      image: cellCanvas(pixels, rows, columns),
      masks: Object.fromEntries(Object.entries(marks).map(([name, mask]) => [name, cellCanvas(mask, rows, columns)])),
      characters: 1 + String(Math.max(threads, values) - 1).length,
      run: (cell) => slotRun(drawn[cell]),
      longestRun: vector * this.members.length,
      labels: (cell) => [threadLabel(cell), `v${drawn[cell] % values}`],
      runLabel: threadLabel,
      ink: (cell) => slotInk(drawn[cell]),
    };
    const registers = elements.length && {
      rows: threads,
      columns: values,
      rowAxis: { title: "thread", sizes: [threads], step: 1 },
      columnAxis: { title: "value", sizes: [values], step: 1 },
      image: cellCanvas(slotPixels, threads, values),
      masks: {},
      characters: this.shape.map((length) => length - 1).join(",").length,
      run: slotRun,
      labels: (slot) => [this.coordinates(elements[slot]).join(",")],
      ink: slotInk,
    };
    return { tile, registers: registers || null };
  }
}
