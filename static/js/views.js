// The linked tile and register table. Hover, zoom and pan never leave the browser.

import { debounced, h, unpack } from "./dom.js";
import { answerWhenWished, currentWish } from "./figure_shown.js";
import { Grid } from "./grid.js";
import { NEW_ADDRESS, readZoom, writeZoom } from "./fragment.js";
import { Ownership, fromDigits } from "./ownership.js";

const THEMES = {
  light: { paper: "#ffffff", ink: "#10151c", faint: "#5b6472", hole: "#fbe3e1", holeLine: "#c6282899" },
  dark: { paper: "#14181f", ink: "#f2f4f8", faint: "#9aa4b2", hole: "#3a1c1e", holeLine: "#ff6b6b99" },
};
const MOST_LIT = 8192;
const NOTHING = { element: -1, slot: -1 };

function legendOf(look, masks) {
  const key = (style, text, className = "swatch") => h("span", { className: "key" }, ...(style === null ? [] : [h("i", { className, style })]), text);
  const keys = look.legend.map(([colours, text]) => {
    return key(colours.length ? `background: linear-gradient(90deg, ${[colours[0], ...colours].slice(colours.length > 1).join()})` : null, text);
  });
  if (masks.copies) keys.push(key("", "also held by others", "swatch copies"));
  if (masks.holes) keys.push(key("", "no owner", "swatch holes"));
  return keys;
}

export function render({ model, el, view }) {
  let table = null;
  let hovered = NOTHING;
  let pinned = NOTHING;
  let gaugesWatched = null;

  const inTile = (cell) => (table && cell >= 0 && cell < table.size ? { element: cell, slot: table.drawn[cell] } : NOTHING);
  const inRegisters = (slot) => (table && table.elements[slot] >= 0 ? { element: table.elements[slot], slot } : NOTHING);
  const focus = () => (hovered.element >= 0 ? hovered : pinned);

  const tellServer = debounced(() => {
    model.selection = pinned.element < 0 ? {} : { at: table.coordinates(pinned.element), slot: pinned.slot };
  }, 40);
  const saveZoom = debounced(() => el.offsetParent && writeZoom(grids.map((grid) => grid.view)), 250);
  const prepareToPoint = debounced(() => table?.index(), 100);
  const handlers = (locate) => ({
    hover(cell) {
      const next = locate(cell);
      if (next.element === hovered.element && next.slot === hovered.slot) return;
      hovered = next;
      light();
    },
    select(cell) {
      pin(locate(cell));
      tellServer();
    },
    key(name) {
      const owner = focus().slot >= 0 ? table.owner(focus().slot) : {};
      const message = { t: { thread: owner.thread }, w: { warp: owner.warp }, "[": { step: -1 }, "]": { step: 1 } }[name];
      if (message) model.send_msg(message);
      return Boolean(message);
    },
    moved: saveZoom,
  });
  const grids = [new Grid("tile", "Tile", 1.45, handlers(inTile)), new Grid("registers", "Registers", 2.3, handlers(inRegisters))];
  const [tile, registers] = grids;
  const readout = h("div", { className: "readout" });
  const legend = h("div", { className: "legend" });
  const notice = h("div", { className: "notice", role: "status" });
  el.append(h("div", { className: "grids" }, tile.element, registers.element, notice), h("footer", {}, readout, legend));

  function pin(next) {
    pinned = next;
    tile.reveal(pinned.element);
    registers.reveal(pinned.slot);
    light();
  }

  function light() {
    const [inGrid, inTable] = [[], []];
    const { element, slot } = focus();
    if (slot >= 0 && table.values <= MOST_LIT) {
      const first = slot - (slot % table.values);
      inGrid.push({ cells: table.heldBy(first, table.values), colour: "#10151c", width: 1 });
      inTable.push({ cells: Int32Array.from({ length: table.values }, (_, i) => first + i), colour: "#10151c", width: 1 });
    }
    for (const [chosen, colour] of [[hovered, "#10151c"], [pinned, "#e0002a"]]) {
      if (chosen.element < 0) continue;
      inGrid.push({ cells: [chosen.element], colour, width: 2.5 });
      inTable.push({ cells: table.slotsOf(chosen.element).subarray(0, MOST_LIT), colour, width: 2.5 });
    }
    tile.light(inGrid);
    registers.light(inTable);

    readout.classList.toggle("idle", element < 0);
    readout.textContent = table ? "Point at a cell; click to pin it. Scroll to zoom." : "";
    if (element >= 0) {
      const others = table.slotsOf(element).length - 1;
      const holder = slot < 0 ? "no owner" : table.describe(slot);
      readout.textContent = `(${table.coordinates(element).join(", ")})  ${holder}${others > 0 ? `  +${others} more` : ""}`;
    }
    lightGauges();
  }

  // The wiring graph shows the digits of the slot in focus. Changing its data in place sends nothing.
  function lightGauges() {
    const gauges = view.model.document?.get_model_by_name("gauges");
    if (!gauges) return;
    if (gauges !== gaugesWatched) gauges.properties.data.change.connect(lightGauges);
    gaugesWatched = gauges;
    const { element, slot } = focus();
    const numbers = slot < 0 ? null : { ...table.owner(slot), ...table.coordinates(element) };
    const { source, divisor, modulus, text, alpha } = gauges.data;
    const before = `${text}${alpha}`;
    for (let i = 0; i < text.length; i++) {
      text[i] = numbers ? String(Math.floor(numbers[source[i]] / divisor[i]) % modulus[i]) : "";
      alpha[i] = numbers && modulus[i] > 1 ? 1 : 0;
    }
    if (`${text}${alpha}` !== before) gauges.change.emit(); // Bokeh repaints the whole chart.
  }

  function followSelection() {
    const element = table ? table.elementAt(model.selection.at) : -1;
    const holds = element >= 0 && table.slotsOf(element).includes(model.selection.slot);
    pin(holds ? { element, slot: model.selection.slot } : inTile(element));
  }

  // A reopened file may have a selected cell.
  function pinAsWished() {
    const { panel, row, column } = currentWish()?.pick ?? {};
    const [grid, locate] = { tile: [tile, inTile], registers: [registers, inRegisters] }[panel] ?? [];
    if (!table || !grid) return;
    pin(locate(row * grid.picture.columns + column));
    tellServer();
  }

  function restoreZoom() {
    readZoom().forEach((place, i) => {
      Object.assign(grids[i].view, place);
      grids[i].resize();
    });
  }

  let turn = 0;
  let arriving = true; // The next picture takes its zoom from the address.
  async function update() {
    const mine = ++turn;
    await null; // The table and its look change in one message; take both.
    const { table: sent, dark } = model;
    if (mine !== turn || sent.key !== model.look.key) return;
    const look = { ...model.look, ...JSON.parse(model.look.colours ?? "{}") };
    const facts = sent.key && sent.key !== table?.key ? { key: sent.key, ...JSON.parse(sent.facts) } : null;
    const fresh = facts && new Ownership(facts, sent.packed ? await unpack(sent.packed) : fromDigits(facts.digits));
    const classes = look.packed ? await unpack(look.packed) : new Int32Array(look.classes);
    if (mine !== turn) return;
    table = sent.key ? fresh ?? table : null;
    const theme = THEMES[dark ? "dark" : "light"];
    const pictures = table?.size ? table.pictures(look, classes, theme) : {};
    if (!pictures.tile) table = null;
    hovered = pinned = NOTHING;
    tile.show(pictures.tile, theme);
    registers.show(pictures.registers, theme);
    legend.replaceChildren(...(table ? legendOf(look, pictures.tile.masks) : []));
    followSelection();
    pinAsWished();
    if (table && arriving) restoreZoom();
    else if (table) saveZoom();
    arriving &&= !table;
    el.dataset.drawn = turn;
    prepareToPoint();
  }

  function showNotice() {
    notice.textContent = model.notice;
    el.classList.toggle("stale", Boolean(model.notice));
  }

  for (const name of ["table", "look", "dark"]) model.on(name, update);
  model.on("selection", followSelection);
  model.on("notice", showNotice);
  el.pinAsWished = pinAsWished;
  answerWhenWished(el, (holder) => holder.offsetParent && holder.pinAsWished());
  addEventListener("popstate", () => {
    arriving = true;
    saveZoom.cancel();
    for (const grid of grids) grid.view.crop = null;
    restoreZoom();
  });
  addEventListener(NEW_ADDRESS, () => (arriving = false));
  showNotice();
  update();
}
