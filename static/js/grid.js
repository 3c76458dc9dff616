// A zoomable grid of cells: two canvases, and the pointer and keys that steer them.

import { h, zoomOf } from "./dom.js";
import { answerWhenAsked, answerWhenWished, currentWish } from "./figure_shown.js";
import { spareWords } from "./labels.js";
import { longestTick, outline, paint, veil } from "./paint.js";
import { fillButton } from "./room.js";
import { Viewport } from "./viewport.js";

const TOP = 18;
const READABLE = 30; // The height of a cell that has room for two lines.
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function reportZoom({ ready, view, name, stage }, { crops }) {
  if (ready && stage.clientWidth && (view.zoom > 1 || view.crop)) crops[name] = view.extent();
}

function zoomAsWished(grid) {
  const wish = currentWish();
  if (wish && (grid.stage.clientWidth || wish.crops[grid.name])) grid.frameOn(wish.crops[grid.name]);
}

export function marginOf(axis, rows) {
  return axis.title || axis.names?.length ? Math.min(150, 10 + 6.5 * longestTick(axis, rows)) : 8;
}

export class Grid {
  view = new Viewport();
  picture = null;
  cursor = -1; // The selected cell.
  sought = -1; // The cell that stays in sight while the grid scrolls.
  leastMargin = 0;
  rightMargin = 6;
  wanted = null; // An extent to show, once there is room for a picture.
  labels = { unit: "", words: [] };
  layers = []; // What is lit: { cells, colour, width }; with `alone`, the rest is faded.

  // `on` has hover(cell), select(cell), key(name) and moved(); a cell of -1 is none.
  constructor(name, title, aspect, on) {
    Object.assign(this, { name, aspect, on });
    this.base = h("canvas");
    this.overlay = h("canvas");
    this.stage = h("div", { className: "stage", tabIndex: 0, role: "application" }, this.base, this.overlay);
    this.axes = h("span", { className: "axes" });
    const button = (label, text, onclick) => h("button", { className: "zoom", tabIndex: -1, title: label, "aria-label": label, onclick }, text);
    const tools = [
      button("Zoom out", "−", () => this.zoomBy(0.5)),
      button("Zoom in", "+", () => this.zoomBy(2)),
      button("Show all", "Fit", () => this.zoomBy(0)),
      fillButton("Fill the window with this panel"),
    ];
    this.heading = h("b");
    const header = h("header", {}, h("div", { className: "titles" }, this.heading, " ", this.axes), h("span", { className: "tools" }, ...tools));
    this.element = h("section", { className: `grid ${name}` }, header, this.stage);
    this.retitle(title);
    answerWhenAsked(this, reportZoom);
    answerWhenWished(this, zoomAsWished);
    new ResizeObserver(() => this.resize()).observe(this.stage);
    this.listen();
  }

  retitle(title) {
    this.heading.textContent = title;
    this.stage.setAttribute("aria-label", `${title || "Grid"}. Arrow keys select; plus and minus zoom.`);
  }

  // Show an extent, or the whole grid.
  frameOn(extent) {
    this.wanted = extent ?? [0, Infinity, 0, Infinity];
    this.resize();
  }

  // `about` stands beside the title, in place of the axes' names.
  show(picture, theme, about = "") {
    if (picture?.rows !== this.picture?.rows || picture?.columns !== this.picture?.columns) [this.view, this.sought] = [new Viewport(), -1];
    Object.assign(this, { picture, theme });
    const [down, across] = [picture?.rowAxis.title, picture?.columnAxis.title];
    const directions = [down && `${down}\u00a0↓`, across && `${across}\u00a0→`].filter(Boolean).join(" ");
    this.axes.textContent = about || (across === "+" ? `${down}, in rows of ${picture.columns}` : directions);
    this.resize();
    zoomAsWished(this);
  }

  resize() {
    const { clientWidth: width, clientHeight: height } = this.stage;
    for (const canvas of [this.base, this.overlay]) {
      const [across, down] = [width, height].map((side) => Math.round(side * this.density));
      if (canvas.width !== across || canvas.height !== down || !this.picture) [canvas.width, canvas.height] = [across, down];
    }
    this.ready = Boolean(this.picture) && width > 40 && height > TOP + 8;
    if (!this.ready) return;
    const { rows, columns, rowAxis, least } = this.picture;
    this.margin = Math.min(width / 2, Math.max(this.leastMargin, marginOf(rowAxis, rows)));
    this.view.fit(rows, columns, Math.floor(width - this.margin - this.rightMargin), height - TOP - 4, this.aspect, least);
    if (this.wanted) this.view.frame(this.wanted);
    else if (this.view.zoom === 1 && !this.view.crop && this.sought >= 0) this.view.reveal(this.sought);
    this.wanted = null;
    this.redraw();
  }

  // Device pixels to each of the grid's own.
  get density() {
    return devicePixelRatio * zoomOf(this.stage);
  }

  pen(canvas) {
    const context = canvas.getContext("2d");
    context.reset();
    context.scale(this.density, this.density);
    context.translate(Math.round(this.margin), TOP);
    return context;
  }

  redraw() {
    if (!this.ready) return;
    this.labels = paint(this.pen(this.base), this.picture, this.view, this.theme, this.margin, this.cursor);
    const { x, y, cw, ch, zoom } = this.view;
    this.stage.dataset.view = JSON.stringify({ left: Math.round(this.margin), top: TOP, x, y, cw, ch, extent: this.view.extent() });
    this.stage.dataset.labels = this.labels.unit;
    this.stage.classList.toggle("zoomed", zoom > 1);
    this.light(this.layers);
  }

  light(layers) {
    this.layers = layers;
    if (!this.ready) return;
    const context = this.pen(this.overlay);
    context.rect(-3, -3, this.view.right + 6, this.view.bottom + 6);
    context.clip();
    if (layers.some((layer) => layer.alone)) veil(context, this.view, layers.map((layer) => layer.cells), this.theme.paper);
    const lit = layers.filter(({ cells }) => cells.length);
    const rowOf = (cell) => Math.floor(cell / this.view.columns);
    const top = this.view.top(Math.min(...lit.map(({ cells }) => rowOf(cells[0]))));
    const bottom = this.view.top(Math.max(...lit.map(({ cells }) => rowOf(cells.at(-1)))) + 1);
    spareWords(context, this.labels.words.filter(({ y, tall }) => y + tall + 4 > top && y - tall - 4 < bottom), this.view);
    for (const { cells, colour, width } of lit) outline(context, this.view, cells, colour, "#ffffffd9", width);
  }

  // Many events may arrive within one frame; paint once.
  moved() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.redraw());
    this.on.moved();
  }

  zoomBy(factor) {
    if (!this.ready) return;
    if (this.cursor >= 0) this.view.reveal(this.cursor);
    const centre = this.cursor >= 0 ? this.view.centre(this.cursor) : [this.view.right / 2, this.view.bottom / 2];
    this.view.zoomAt(...centre, factor);
    this.moved();
  }

  // Put the cursor on a cell, and scroll to it; with none, scroll to `relative`.
  reveal(cell, relative = -1) {
    const mayHideLabel = cell !== this.cursor && ["run", "zone"].includes(this.labels.unit);
    this.cursor = cell;
    this.sought = cell >= 0 ? cell : relative;
    const stays = this.view.crop && currentWish(); // A reopened file's selection may lie outside its crop.
    if (this.ready && ((this.sought >= 0 && !stays && this.view.reveal(this.sought)) || mayHideLabel)) this.moved();
  }

  listen() {
    const { stage } = this;
    const pointers = new Map();
    let travelled = 0;
    const place = (event) => {
      const box = stage.getBoundingClientRect();
      return [(event.clientX - box.left) / zoomOf(stage) - Math.round(this.margin), (event.clientY - box.top) / zoomOf(stage) - TOP];
    };
    const when = (type, handle) => stage.addEventListener(type, (event) => this.ready && handle(event, place(event)), { passive: false });

    when("pointerdown", (event, at) => {
      stage.setPointerCapture(event.pointerId);
      travelled = pointers.size ? Infinity : 0;
      pointers.set(event.pointerId, at);
    });
    when("pointermove", (event, at) => {
      const before = pointers.get(event.pointerId);
      if (!before) return this.on.hover(this.view.cellAt(...at));
      pointers.set(event.pointerId, at);
      const other = [...pointers.values()].find((point) => point !== at);
      const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
      travelled += apart(at, before);
      if (other) this.view.zoomAt(...other, apart(at, other) / Math.max(apart(before, other), 1));
      else if (travelled >= 5 || !this.view.crop) this.view.pan(at[0] - before[0], at[1] - before[1]);
      this.moved();
    });
    when("pointerup", (event, at) => {
      if (pointers.delete(event.pointerId) && travelled < 5) this.on.select(this.view.cellAt(...at));
    });
    when("pointercancel", (event) => pointers.delete(event.pointerId));
    when("pointerleave", () => this.on.hover(-1));
    when("dblclick", (event, at) => {
      this.view.zoomAt(...at, this.view.zoom > 1 && this.view.ch >= READABLE - 1 ? 0 : READABLE / (this.view.base * this.view.zoom));
      this.moved();
    });
    when("wheel", (event, at) => {
      const { view } = this;
      const [across, down] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
      const unzoomed = view.zoom === 1 && !view.crop && !event.ctrlKey;
      if (unzoomed && (view.overflows || down >= 0)) {
        const { x, y } = view;
        view.pan(-across, -down);
        if (x === view.x && y === view.y) return; // Let the page scroll.
      } else view.zoomAt(...at, Math.exp(-down * (event.ctrlKey ? 0.01 : 0.0025)));
      event.preventDefault();
      this.moved();
      this.on.hover(this.view.cellAt(...at));
    });
    when("keydown", (event) => {
      if (!(event.ctrlKey || event.metaKey || event.altKey) && this.press(event.key, event.shiftKey)) event.preventDefault();
    });
  }

  press(key, far) {
    const { rows, columns } = this.picture;
    const zoom = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[key];
    if (key in ARROWS) {
      const [dr, dc] = ARROWS[key].map((step) => step * (far ? 8 : 1));
      const within = (index, count) => Math.max(0, Math.min(index, count - 1));
      const [row, column] = [Math.floor(this.cursor / columns), this.cursor % columns];
      this.on.hover(-1);
      this.on.select(this.cursor < 0 ? 0 : within(row + dr, rows) * columns + within(column + dc, columns));
    } else if (zoom !== undefined) this.zoomBy(zoom);
    else if (key === "Escape") this.on.select(-1);
    else return this.on.key(key);
    return true;
  }
}
