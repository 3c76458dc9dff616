// The block as warps, a warp as lanes and a lane as values, around one slot. app/figures/structure.py finds
// the levels, and draws the same for files. A digit is [size, weight] of a slot's number.

import { OPAQUE, cellCanvas } from "./paint.js";

function offsetsOf(digits) {
  return digits.reduce((found, [size, weight]) => found.flatMap((offset) => Array.from({ length: size }, (_, i) => offset + i * weight)), [0]);
}

const withoutDigits = (slot, digits) => digits.reduce((rest, [size, weight]) => rest - (Math.floor(slot / weight) % size) * weight, slot);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export class Level {
  constructor(facts, table) {
    Object.assign(this, facts, { table, down: offsetsOf(facts.rows), across: offsetsOf(facts.columns) });
    this.drawn = [...facts.rows, ...facts.columns];
  }

  // The slot that a cell stands for, with the other digits of the slot in focus.
  slotAt(cell, focus) {
    return withoutDigits(focus, this.drawn) + this.down[Math.floor(cell / this.across.length)] + this.across[cell % this.across.length];
  }

  cellOf(slot) {
    const index = (digits) => digits.reduce((number, [size, weight]) => number * size + (Math.floor(slot / weight) % size), 0);
    return index(this.rows) * this.across.length + index(this.columns);
  }

  // The level's first slot. Two slots with the same one have the same picture.
  origin(focus) {
    return withoutDigits(focus, [...this.drawn, ...this.within]);
  }

  title(focus) {
    const { threads, lanes, values, ctas } = this.table;
    const { warp, lane } = this.table.owner(focus);
    const each = Math.ceil(threads / lanes) / ctas;
    if (this.name === "block") return `The block, as ${counted(each * ctas, "warp")}`;
    if (this.name === "lane") return `Lane ${lane}, as ${counted(values, "value")}`;
    return `${ctas > 1 ? `CTA ${Math.floor(warp / each)}, warp` : "Warp"} ${warp % each}, as ${counted(Math.min(lanes, threads), "lane")}`;
  }

  // The elements that the level covers around a slot, in ascending order; none if they are more than `most`.
  elements(focus, most) {
    const digits = [...this.drawn, ...this.within];
    const { elements, members } = this.table;
    if (digits.reduce((count, [size]) => count * size, members.length) > most) return [];
    const origin = this.origin(focus);
    this.offsets ??= offsetsOf(digits);
    return Int32Array.from(members.flatMap((member) => this.offsets.map((offset) => elements[origin + offset] + member))).sort();
  }

  axes(origin) {
    const { table, grain } = this;
    const start = (offset) => table.coordinates(table.elements[origin + offset]);
    const span = (first, length) => (length > 1 ? `${first}–${first + length - 1}` : String(first));
    const ticks = (offsets, axes) => offsets.map((offset) => axes.map((axis) => span(start(offset)[axis], grain[axis])).join(","));
    const axis = (title, names) => ({ title, names, sizes: [names.length], step: 1 });
    if (!this.wrapped) {
      return { rowAxis: axis(table.rows.title, ticks(this.down, table.order.slice(0, -1))), columnAxis: axis(table.columns.title, ticks(this.across, table.order.slice(-1))) };
    }
    const last = table.order.at(-1);
    const added = this.across.map((offset) => `+${span(start(offset)[last] - start(0)[last], grain[last])}`);
    const first = (at) => (at.length > 1 ? `(${at.join(", ")})` : String(at[0]));
    return { rowAxis: axis("", this.down.map((offset) => first(start(offset)))), columnAxis: axis("", added) };
  }

  // As `paint` takes it. `painted` has each slot's pixel, run and ink.
  picture(focus, painted) {
    const [rows, columns, origin] = [this.down.length, this.across.length, this.origin(focus)];
    const slots = Int32Array.from({ length: rows * columns }, (_, cell) => this.slotAt(cell, origin));
    const label = (cell) => this.labels[Math.floor(slots[cell] / this.unit) % this.labels.length];
    const masks = this.copies.length ? { copies: cellCanvas(new Int32Array(slots.length).fill(OPAQUE), rows, columns) } : {};
    const lengths = [this.labels.reduce((most, text) => Math.max(most, text.length), 0)];
    const [spaceAcross, leastHeight] = lengths[0] > 3 ? [11, 15] : [3, 12]; // Long labels run together unless they have more space.
    return {
      rows,
      columns,
      ...this.axes(origin),
      image: cellCanvas(slots.map((slot) => painted.pixels[slot]), rows, columns),
      masks,
      lengths,
      least: [Math.min(6.1 * lengths[0] + spaceAcross, rows <= 4 ? 11 : Infinity), leastHeight], // In a few tall rows, labels can be turned.
      run: (cell) => cell,
      labels: (cell) => [label(cell)],
      ink: (cell) => painted.ink(slots[cell]),
    };
  }
}
