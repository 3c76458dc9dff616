// Any Figure, with its panels tied together. It needs no framework: pages and offline files both mount it.

import { h, zoomOf } from "./dom.js";
import { aspectOf, pictureOf, tiedCells } from "./figure_cells.js";
import { ChartPanel, pictureSurface } from "./figure_chart.js";
import { readFigure } from "./figure_payload.js";
import { answerWhenAsked, answerWhenWished, currentWish } from "./figure_shown.js";
import { Grid, marginOf } from "./grid.js";
import { legendKey } from "./legend.js";
import { tick } from "./paint.js";
import { NARROW, fillButton, leaveWindow, makePicture, reserveHeight } from "./room.js";
import { FIGURE_THEMES } from "./themes.js";

const AROUND_CELLS = 32; // The pixels of a panel's height that are neither its title nor its cells.
const GAP = 6; // Between panels, as in figure.css.
const HINT = "Point at a cell; click to pin it. Scroll to zoom.";

const sameSpot = (a, b) => a?.name === b?.name && a?.cell === b?.cell;

// On a narrow screen. A plot or chart has a fixed height.
const stackedHeight = ({ kind, rows }) => (kind === "grid" ? 56 + (rows > 64 ? 300 : Math.max(Math.min(rows * 26, 260), Math.min(rows * 12, 400))) : 210);

const tracksOf = (shares, least = []) => shares.map((share, i) => `minmax(${least[i] ?? 0}px, ${(1000 * share) / Math.max(...shares)}fr)`).join(" ");

// A few columns must stretch to the width of the plot that they line up with.
const linedUpAspect = ({ aspect, picture }) => (picture?.columns <= 64 ? 8 : aspect);

function reportPin(view, { picks }) {
  if (view.pinned && view.el.clientWidth) picks.push(view.pick());
}

function pinAsWished(view) {
  const pick = currentWish()?.pick;
  if (view.panel(pick?.panel)) view.pin(pick);
}

class FigureView {
  figure = null;
  parts = new Map(); // A Grid or a ChartPanel for each panel, by name.
  hovered = null; // A spot is { name, cell }.
  pinned = null;
  told = []; // The user's pins that no figure has shown yet.
  turn = 0;

  // Options: dark, print, onSelect(pick or null), onMove(); for Bokeh, surfaceFor(a chart's index) and onPainted().
  constructor(el, options) {
    Object.assign(this, { el, options, dark: Boolean(options.dark) });
    this.mosaic = h("div", { className: "mosaic" });
    this.readout = h("div", { className: "readout idle" });
    this.legend = h("div", { className: "legend" });
    this.notice = h("div", { className: "notice", role: "status" });
    this.spoken = h("div", { className: "spoken", "aria-live": "polite" });
    el.classList.add("figure");
    makePicture(el);
    this.footer = h("footer", {}, this.readout, this.legend, fillButton("Fill the window"));
    el.append(this.mosaic, this.footer, this.notice, this.spoken);
    new ResizeObserver(() => this.settle()).observe(this.mosaic);
    answerWhenAsked(this, reportPin);
    answerWhenWished(this, pinAsWished);
  }

  get theme() {
    return FIGURE_THEMES[this.dark ? "dark" : this.options.print ? "print" : "light"];
  }

  panel(name) {
    return this.figure?.panels.find((panel) => panel.name === name);
  }

  // `payload` is { block }, or null. Zoom and the user's pin are kept where a panel's size is unchanged.
  show(payload) {
    const mine = ++this.turn;
    this.ready = (payload?.block ? readFigure(payload.block) : Promise.resolve(null)).then((figure) => {
      if (mine !== this.turn) return;
      const before = this.panel(this.pinned?.name);
      const wasGiven = this.figure?.given;
      this.figure = figure;
      const now = this.panel(this.pinned?.name);
      if (!now || now.rows !== before?.rows || now.columns !== before?.columns) this.pinned = null;
      const first = figure?.panels.find((panel) => panel.selected.length);
      if (first) figure.given = { name: first.name, cell: first.selected[0] };
      this.hovered = null;
      this.arrange();
      this.follow(figure?.given ?? (sameSpot(wasGiven, this.pinned) ? null : this.pinned));
      this.settle();
      pinAsWished(this);
      this.el.dataset.drawn = mine;
    });
    return this.ready;
  }

  // Take a pin from outside, unless it only echoes one that the user has already moved on from.
  follow(spot) {
    const echo = this.told.findIndex((earlier) => sameSpot(earlier, spot));
    this.told = echo < 0 ? [] : this.told.slice(echo + 1);
    const moved = this.told.length > 0 && performance.now() - this.toldAt < 1500;
    this.setPin(moved ? this.pinned : spot);
  }

  partFor(panel, index) {
    const on = {
      hover: (cell) => {
        const spot = this.spot(panel.name, cell);
        if (sameSpot(spot, this.hovered)) return;
        this.hovered = spot;
        this.light();
      },
      select: (cell) => {
        this.setPin(cell < 0 ? null : { name: panel.name, cell });
        this.told = [...this.told.slice(-50), this.pinned];
        this.toldAt = performance.now();
        this.spoken.textContent = this.readout.textContent;
        this.options.onSelect?.(this.pick());
      },
      key: () => false,
      moved: () => this.options.onMove?.(),
    };
    const old = this.parts.get(panel.name);
    if (panel.kind === "grid") return old instanceof Grid ? old : new Grid(panel.name, panel.title, 1, on);
    const surface = this.options.surfaceFor?.(index);
    const kept = old instanceof ChartPanel && (!surface || surface === old.surface) && old.stage.contains(old.surface.element);
    return kept ? old : new ChartPanel(surface ?? pictureSurface(), on);
  }

  spot(name, cell) {
    const panel = this.panel(name);
    return cell < 0 || !panel || panel.classes?.(cell) < 0 ? null : { name, cell };
  }

  arrange() {
    const { panels = [], widths = [], legend = [], wish = [0, 0] } = this.figure ?? {};
    const charts = panels.filter((panel) => panel.kind !== "grid");
    const parts = new Map(panels.map((panel) => [panel.name, this.partFor(panel, charts.indexOf(panel))]));
    for (const [name, part] of this.parts) if (parts.get(name) !== part) part.element.remove();
    this.parts = parts;
    if (this.el.classList.contains("filled") && !this.el.querySelector(".fill[aria-pressed=true]")) leaveWindow(this.el);
    this.footer.hidden = !panels.length;
    this.mosaic.style.gridTemplateColumns = tracksOf(widths);
    this.sizeRows();
    this.el.style.setProperty("--wished-height", `${wish[1]}px`);
    for (const panel of panels) {
      const part = parts.get(panel.name);
      const [row, column, rows, columns] = panel.place;
      part.element.style.gridArea = `${row + 1} / ${column + 1} / span ${rows} / span ${columns}`;
      part.element.style.setProperty("--stacked-height", `${stackedHeight(panel)}px`);
      part.element.style.setProperty("--stacked-order", panels.indexOf(panel) + (panel.scrolls ? panels.length : 0)); // Tables come last.
      part.element.dataset.panel = panel.name;
      if (part.element.parentNode !== this.mosaic) this.mosaic.append(part.element);
    }
    this.legend.replaceChildren(...legend.map(legendKey));
    this.paint();
  }

  paint() {
    this.el.style.setProperty("--flag", this.theme.accent);
    this.el.style.setProperty("--paper", this.theme.paper);
    const panels = this.figure?.panels ?? [];
    for (const panel of panels) {
      const part = this.parts.get(panel.name);
      if (panel.kind !== "grid") {
        part.show(panel, this.dark);
        continue;
      }
      const above = panels.filter((other) => other.kind === "grid" && other.place[1] === panel.place[1]);
      part.aspect = Math.max(...above.filter((other) => other.columns === panel.columns).map(aspectOf));
      part.linedUp &&= panels.some((other) => other.linesUp?.includes(panel.name));
      if (part.linedUp) part.aspect = linedUpAspect(part);
      else part.leastMargin = Math.max(...above.map((other) => marginOf(other.rowAxis, other.rows)));
      part.retitle(panel.title);
      part.show(panel.rows * panel.columns ? pictureOf(panel, this.theme) : null, this.theme);
    }
    this.options.onPainted?.();
  }

  // Panels in one row get headers of one height, so that their cells line up however their titles wrap.
  sizeRows() {
    const { panels = [], heights = [], leastHeights = [] } = this.figure ?? {};
    const stacked = this.el.clientWidth < NARROW && panels.length > 1;
    this.el.classList.toggle("stacked", stacked);
    const headers = panels.map(({ name, place }) => [place[0], this.parts.get(name).element.firstChild]);
    const titles = heights.map(() => 0);
    for (const [row, header] of headers) titles[row] = Math.max(titles[row], header.firstChild.offsetHeight);
    for (const [row, header] of headers) header.style.setProperty("--titles", `${stacked ? 0 : titles[row]}px`);
    const least = leastHeights.map((height, row) => height + titles[row] + AROUND_CELLS);
    this.mosaic.style.gridTemplateRows = tracksOf(heights, least);
    const needed = stacked ? this.mosaic.offsetHeight : least.reduce((sum, height) => sum + height + GAP, -GAP);
    reserveHeight(this.el, needed > 0 ? needed + this.footer.offsetHeight : 0);
  }

  // Once charts have their frames: line grids up with those that share their columns, and light the bars.
  settle() {
    this.sizeRows();
    for (const { name, linesUp = [] } of this.figure?.panels ?? []) {
      const frame = linesUp.length && this.parts.get(name).surface.frame();
      for (const grid of frame ? linesUp.map((other) => this.parts.get(other)) : []) {
        const box = grid.stage.getBoundingClientRect();
        const [leastMargin, rightMargin] = [frame.left - box.left, box.right - frame.right].map((gap) => Math.round(gap / zoomOf(grid.stage)));
        if (rightMargin < 0 || rightMargin > box.width / 3 || (leastMargin === grid.leastMargin && rightMargin === grid.rightMargin)) continue;
        Object.assign(grid, { leastMargin, rightMargin, linedUp: true, aspect: linedUpAspect(grid) });
        grid.resize();
      }
    }
    this.light();
  }

  setDark(dark) {
    this.dark = dark;
    this.paint();
    this.light();
  }

  setNotice(text) {
    this.notice.textContent = text;
    this.el.classList.toggle("stale", Boolean(text));
  }

  pick() {
    if (!this.pinned) return null;
    const { name, cell } = this.pinned;
    const { columns } = this.panel(name);
    return { panel: name, row: Math.floor(cell / columns), column: cell % columns };
  }

  async pin(pick) {
    await this.ready;
    const panel = this.panel(pick?.panel);
    const inside = panel && pick.row >= 0 && pick.row < panel.rows && pick.column >= 0 && pick.column < panel.columns;
    this.follow(inside ? { name: panel.name, cell: pick.row * panel.columns + pick.column } : null);
  }

  setPin(spot) {
    const changed = !sameSpot(spot, this.pinned);
    this.pinned = spot;
    this.pinnedTies = spot ? tiedCells(this.figure, this.panel(spot.name), spot.cell) : [];
    for (const [name, part] of this.parts) {
      const firstTied = (strong) => this.pinnedTies.find((tie) => tie.strong === strong && tie.panel === name)?.cells[0];
      const cell = name === spot?.name ? spot.cell : firstTied(true) ?? -1;
      if (changed) part.reveal(cell, this.panel(name).scrolls ? firstTied(false) : -1);
      else part.cursor = cell;
    }
    this.light();
  }

  light() {
    const { figure, hovered, pinned, theme } = this;
    const layers = new Map([...this.parts.keys()].map((name) => [name, []]));
    const add = (name, cells, colour, width, alone = false) => {
      const onCells = colour === theme.ink && this.panel(name).kind === "grid"; // Dark, with a halo, in both themes.
      if (cells.length) layers.get(name).push({ cells, colour: onCells ? "#10151c" : colour, width, alone });
    };
    const isDot = hovered && hovered.cell >= this.panel(hovered.name).rows * this.panel(hovered.name).columns;
    const hoveredTies = hovered && !isDot ? tiedCells(figure, this.panel(hovered.name), hovered.cell) : [];
    const passing = hovered && !sameSpot(hovered, pinned);
    for (const { panel, cells, strong } of passing ? hoveredTies : this.pinnedTies ?? []) {
      if (!strong) add(panel, cells, theme.ink, 1.8, Boolean(hovered) && panel !== hovered.name);
    }
    for (const [spot, ties, colour] of [[hovered, hoveredTies, theme.ink], [pinned, this.pinnedTies, theme.accent]]) {
      if (!spot) continue;
      for (const tie of ties) if (tie.strong) add(tie.panel, tie.cells, colour, 2.5);
      add(spot.name, [spot.cell], colour, 2.5);
    }
    if (pinned && sameSpot(pinned, figure.given)) {
      for (const { name, selected } of figure.panels) add(name, selected.toSorted((a, b) => a - b), theme.accent, 2.5);
    }
    for (const [name, part] of this.parts) part.light(layers.get(name));
    const focus = hovered ?? pinned;
    this.readout.classList.toggle("idle", !focus);
    this.readout.textContent = this.readout.title = focus ? this.says(focus) : this.hint();
  }

  hint() {
    const panels = this.figure?.panels ?? [];
    if (panels.some((panel) => panel.kind === "grid")) return HINT;
    return panels.some((panel) => panel.bars.length + panel.dots.length) ? "Point at the chart to read it." : "";
  }

  says({ name, cell }) {
    const panel = this.panel(name);
    if (panel.kind !== "grid") return this.parts.get(name).says(cell);
    const [row, column] = [Math.floor(cell / panel.columns), cell % panel.columns];
    const place = `${panel.rowAxis.title} ${tick(panel.rowAxis, row)} · ${panel.columnAxis.title} ${tick(panel.columnAxis, column)}`;
    return panel.readout.map((label) => label(cell)).filter(Boolean).join(" · ") || place;
  }

  // The pin, and the rows and columns on screen of each grid that is zoomed.
  state() {
    const zoomed = [...this.parts].filter(([, part]) => part.view?.zoom > 1);
    return { pick: this.pick(), windows: Object.fromEntries(zoomed.map(([name, part]) => [name, part.view.extent()])) };
  }

  async restore({ pick, windows }) {
    if (pick !== undefined) await this.pin(pick);
    await this.ready;
    for (const [name, part] of this.parts) part.frameOn?.(windows?.[name]);
  }
}

export function mountFigure(el, options = {}) {
  return new FigureView(el, options);
}
