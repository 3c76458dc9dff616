// Explore's linked pictures: the tile, its levels, and the register table. Hover, zoom and pan never leave the browser.

import { FOCUS, press, shell } from "./acts.js";
import { debounced, h, unpack } from "./dom.js";
import { answerWhenWished, currentWish } from "./figure_shown.js";
import { Grid } from "./grid.js";
import { NEW_ADDRESS, readZoom, writeZoom } from "./fragment.js";
import { legendKey } from "./legend.js";
import { Ownership, fromDigits } from "./ownership.js";
import { NARROW, fillButton, makePicture, reserveHeight } from "./room.js";
import { Level } from "./structure.js";
import { FIGURE_THEMES } from "./themes.js";

const MOST_LIT = 8192;
const NOTHING = { element: -1, slot: -1 };
const [INK, PIN] = ["#10151c", "#e0002a"];
const WIDE = 1250; // From this width on, the levels and the registers both have room.
const FLAT = 8; // A long tile with no more rows lies above the other panels.
const UNZOOMED = { zoom: 1, x: 0, y: 0 };
const VIEWS = { structure: "Structure", registers: "Registers" };

function legendOf(look, masks) {
  const signs = [{ text: "also held by others", sign: "copies" }, { text: "no owner", sign: "holes" }];
  return [...look.legend, ...signs.filter(({ sign }) => masks[sign])].map(legendKey);
}

export function render({ model, el }) {
  let table = null;
  let levels = [];
  let painted = null; // Each slot's colour.
  let theme = null;
  let firstShown = 0; // The slot that the levels are drawn around while nothing is pinned.
  let hovered = NOTHING;
  let pinned = NOTHING;

  const inTile = (cell) => (table && cell >= 0 && cell < table.size ? { element: cell, slot: table.drawn[cell] } : NOTHING);
  const inRegisters = (slot) => (table && table.elements[slot] >= 0 ? { element: table.elements[slot], slot } : NOTHING);
  const anchor = () => (pinned.slot >= 0 ? pinned.slot : firstShown);
  const inLevel = (name, cell) => inRegisters(cell < 0 ? -1 : levels.find((level) => level.name === name)?.slotAt(cell, anchor()));
  const focus = () => (hovered.element >= 0 ? hovered : pinned);

  const tellServer = debounced(() => {
    model.selection = pinned.element < 0 ? {} : { at: table.coordinates(pinned.element), slot: pinned.slot };
  }, 40);
  const saveZoom = debounced(() => el.offsetParent && writeZoom(grids.map((grid) => (grid.element.hidden ? UNZOOMED : grid.view))), 250);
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
      spoken.textContent = readout.textContent;
      tellServer();
    },
    key(name) {
      const owner = focus().slot >= 0 ? table.owner(focus().slot) : {};
      const message = { t: { thread: owner.thread }, w: { warp: owner.warp }, "[": { step: -1 }, "]": { step: 1 } }[name];
      if (message) press(model, message);
      return Boolean(message);
    },
    moved: saveZoom,
  });
  const grids = [new Grid("tile", "Tile", 1.45, handlers(inTile)), new Grid("registers", "Registers", 2.3, handlers(inRegisters))];
  const [tile, registers] = grids;
  const levelGrid = (name) => new Grid(name, "", 2.4, handlers((cell) => inLevel(name, cell)));
  const levelGrids = { block: levelGrid("block"), warp: levelGrid("warp"), lane: levelGrid("lane") };
  const structure = h("div", { className: "structure" }, ...Object.values(levelGrids).map((grid) => grid.element));
  const readout = h("div", { className: "readout" });
  const spoken = h("div", { className: "spoken", "aria-live": "polite" });
  const legend = h("div", { className: "legend" });
  const placesLegend = registers.element.appendChild(h("div", { className: "legend" }));
  const notice = h("div", { className: "notice", role: "status" });
  const switches = Object.entries(VIEWS).map(([name, title]) => h("button", { name, onclick: () => choose(name) }, title));
  const switcher = h("div", { className: "switcher", role: "group", "aria-label": "Beside the tile" }, ...switches);
  const top = h("div", { className: "top" }, readout, switcher, fillButton("Fill the window"));
  const panels = h("div", { className: "grids" }, tile.element, structure, registers.element, notice);
  makePicture(el);
  el.append(top, panels, h("footer", {}, legend), spoken);

  function choose(name) {
    if (name !== model.beside) model.beside = name;
    arrange();
    saveZoom();
  }

  // The block has a panel of its own only where its warps are too small for labels in the tile.
  function tileShowsWarps({ grain }) {
    const cell = (axes) => axes.reduce((count, axis) => count * grain[axis], 1);
    const [down, across] = table.order.length > 1 ? [table.order.slice(0, -1), table.order.slice(-1)].map(cell) : [Math.max(grain[0] / tile.picture.columns, 1), grain[0]];
    const { clientWidth, clientHeight } = tile.stage;
    return (down * (clientHeight - 22)) / tile.picture.rows >= 11 && (across * (clientWidth - 45)) / tile.picture.columns >= 6.1 * table.warps.at(-1).length + 2;
  }

  // Show the panels that there is room for. Those out of sight are not drawn.
  function arrange() {
    const both = el.clientWidth >= WIDE;
    switcher.hidden = both || !levels.length;
    structure.hidden = !levels.length || (!both && model.beside !== "structure");
    registers.element.hidden = !both && !structure.hidden;
    for (const button of switches) button.setAttribute("aria-pressed", button.name === model.beside);
    el.classList.toggle("stacked", el.clientWidth < NARROW);
    const { rows = 0, columns = 0 } = tile.picture ?? {};
    panels.classList.toggle("flat", rows <= FLAT && columns >= 8 * rows && rows > 0);
    panels.style.setProperty("--tile-rows", rows);
    const block = levels.find(({ name }) => name === "block");
    const inTileItself = block && tileShowsWarps(block);
    for (const [name, grid] of Object.entries(levelGrids)) {
      const level = levels.find((one) => one.name === name);
      grid.element.hidden = !level || (level === block && inTileItself && levels.length > 1);
      grid.element.style.setProperty("--rows", Math.min(Math.max(level?.down.length ?? 0, 3), 16));
    }
    tile.retitle(inTileItself && levels.length > 1 ? block.title(0) : "Tile");
    if (!registers.element.hidden && table && !registers.picture) {
      registers.show(table.registers(painted, theme), theme);
      registers.reveal(pinned.slot);
    }
    reserveHeight(el, el.classList.contains("stacked") ? top.offsetHeight + panels.offsetHeight + legend.offsetHeight + 8 : 0);
    light();
  }

  function pin(next) {
    pinned = next;
    tile.reveal(pinned.element);
    registers.reveal(pinned.slot);
    light();
  }

  function lightLevels() {
    const slot = focus().slot >= 0 ? focus().slot : anchor();
    for (const level of structure.hidden ? [] : levels) {
      const grid = levelGrids[level.name];
      if (level.shownAt !== level.origin(slot)) {
        level.shownAt = level.origin(slot);
        grid.retitle(level.title(slot));
        grid.show(level.picture(slot, painted), theme, level.about);
      }
      const here = [[hovered, INK], [pinned, PIN]].filter(([spot]) => spot.slot >= 0 && level.origin(spot.slot) === level.shownAt);
      if (pinned.slot < 0 || here.at(-1)?.[0] === pinned) grid.reveal(pinned.slot < 0 ? -1 : level.cellOf(pinned.slot));
      grid.light(here.map(([spot, colour]) => ({ cells: [level.cellOf(spot.slot)], colour, width: 2.5 })));
    }
  }

  function light() {
    const [inGrid, inTable] = [[], []];
    const { element, slot } = focus();
    const warp = !structure.hidden && levels.find(({ name }) => name === "warp");
    if (slot >= 0 && warp && (levels[0] !== warp || warp.repeats > 1)) inGrid.push({ cells: warp.elements(slot, 4 * MOST_LIT), colour: INK, width: 2 });
    if (slot >= 0 && table.values <= MOST_LIT) {
      const first = slot - (slot % table.values);
      inGrid.push({ cells: table.heldBy(first, table.values), colour: INK, width: 1 });
      inTable.push({ cells: Int32Array.from({ length: table.values }, (_, i) => first + i), colour: INK, width: 1 });
    }
    for (const [chosen, colour] of [[hovered, INK], [pinned, PIN]]) {
      if (chosen.element < 0) continue;
      inGrid.push({ cells: [chosen.element], colour, width: 2.5 });
      inTable.push({ cells: table.slotsOf(chosen.element).subarray(0, MOST_LIT), colour, width: 2.5 });
    }
    tile.light(inGrid);
    registers.light(inTable);
    lightLevels();

    readout.classList.toggle("idle", element < 0);
    readout.textContent = table ? "Point at a cell; click to pin it. Scroll to zoom." : "";
    if (element >= 0) {
      const others = table.slotsOf(element).length - 1;
      const holder = slot < 0 ? "has no owner" : `is held by ${table.describe(slot)}`;
      readout.textContent = `Element (${table.coordinates(element).join(", ")}) ${holder}${others > 0 ? `, and ${others} more` : ""}`;
    }
    lightGauges();
  }

  // The wiring graph shows the digits of the slot in focus.
  function lightGauges() {
    const { element, slot } = focus();
    shell().inFocus = slot < 0 ? null : { ...table.owner(slot), ...table.coordinates(element) };
    dispatchEvent(new Event(FOCUS));
  }

  function followSelection() {
    const element = table ? table.elementAt(model.selection.at) : -1;
    const holds = element >= 0 && table.slotsOf(element).includes(model.selection.slot);
    pin(holds ? { element, slot: model.selection.slot } : inTile(element));
  }

  // A reopened file may have a selected cell.
  function pinAsWished() {
    const { pick, crops } = currentWish() ?? {};
    if (!table) return;
    if (crops?.registers) choose("registers");
    if (pick?.panel === "tile") pin(inTile(pick.row * tile.picture.columns + pick.column));
    else if (pick?.panel === "registers") pin(inRegisters(pick.row * table.values + pick.column));
    else return;
    tellServer();
  }

  function restoreZoom() {
    readZoom().forEach((place, i) => {
      if (grids[i] === registers && place.zoom > 1 && registers.element.hidden) choose("registers");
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
    theme = FIGURE_THEMES[dark ? "dark" : "light"];
    el.style.setProperty("--paper", theme.paper);
    el.style.setProperty("--flag", theme.accent);
    const pictures = table?.size ? table.pictures(look, classes, theme) : {};
    if (!pictures.tile) table = null;
    hovered = pinned = NOTHING;
    painted = pictures.painted;
    levels = (table?.levels ?? []).map((level) => new Level(level, table));
    firstShown = table ? (look.thread ?? (look.warp ?? 0) * table.lanes) * table.values + (look.value ?? 0) : 0;
    tile.cursor = table ? table.elementAt(model.selection.at) : -1;
    tile.show(pictures.tile, theme);
    const wanted = table && (registers.view.zoom > 1 || !registers.element.hidden) && registers.picture;
    registers.show(wanted ? table.registers(painted, theme) : null, theme);
    placesLegend.replaceChildren(...(table?.places.legend ?? []).map(legendKey));
    legend.replaceChildren(...(table ? legendOf(look, pictures.tile.masks) : []));
    arrange();
    followSelection();
    pinAsWished();
    if (table && arriving) restoreZoom();
    else if (table) saveZoom();
    arriving &&= !table;
    el.dataset.drawn = turn;
    if (table && model.document) shell().uncover();
    prepareToPoint();
  }

  function showNotice() {
    notice.textContent = model.notice;
    el.classList.toggle("stale", Boolean(model.notice));
  }

  for (const name of ["table", "look", "dark"]) model.on(name, update);
  model.on("selection", followSelection);
  model.on("beside", arrange);
  model.on("notice", showNotice);
  new ResizeObserver(arrange).observe(panels);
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
