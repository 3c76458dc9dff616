// A plot or chart among a figure's panels. A surface draws it; this finds and lights its bars and dots.
//
// A surface has `element`, `show(panel, dark)`, and `frame()`: the plotting area on screen, or null.

import { h, zoomOf } from "./dom.js";
import { fillButton } from "./room.js";

const NEAR = 9; // Pixels from which a dot is found.

export function pictureSurface() {
  const element = h("img", { className: "surface", draggable: false });
  let shown = null;
  return {
    element,
    show(panel, dark) {
      shown = panel;
      element.alt = panel.title;
      element.src = `data:image/svg+xml,${encodeURIComponent(panel.pictures[dark ? "dark" : "light"])}`;
    },
    frame() {
      const box = element.getBoundingClientRect();
      const height = Math.min(box.height, box.width / shown.aspect);
      const [x, y, wide, tall] = shown.frame;
      const width = height * shown.aspect;
      return new DOMRect(box.left + x * width, box.top + y * height, wide * width, tall * height);
    },
  };
}

export class ChartPanel {
  cursor = -1;
  layers = [];

  // `on` is as for a Grid. Bars are cells from 0, and dots follow them.
  constructor(surface, on) {
    Object.assign(this, { surface, on });
    this.heading = h("b");
    this.marks = h("div", { className: "marks" });
    this.stage = h("div", { className: "stage", tabIndex: 0, role: "application" }, surface.element, this.marks);
    const tools = h("span", { className: "tools" }, fillButton("Fill the window with this panel"));
    this.element = h("section", { className: "grid chart" }, h("header", {}, h("div", { className: "titles" }, this.heading), tools), this.stage);
    this.marks.onpointermove = (event) => on.hover(this.cellAt(event));
    this.marks.onpointerleave = () => on.hover(-1);
    this.marks.onclick = (event) => {
      const cell = this.cellAt(event);
      on.select(cell < this.panel.bars.length ? cell : -1);
    };
    this.stage.onkeydown = (event) => this.press(event.key) && event.preventDefault();
    new ResizeObserver(() => this.light(this.layers)).observe(this.stage);
  }

  show(panel, dark) {
    this.panel = panel;
    this.heading.textContent = panel.title;
    this.stage.setAttribute("aria-label", `${panel.title || "Chart"}. Arrow keys select.`);
    this.surface.show(panel, dark);
  }

  says(cell) {
    const { bars, dots } = this.panel;
    return (bars[cell] ?? dots[cell - bars.length]).at(-1);
  }

  cellAt({ clientX, clientY }) {
    const frame = this.surface.frame();
    if (!frame) return -1;
    const [px, py] = [clientX - frame.left, clientY - frame.top];
    const { bars, dots } = this.panel;
    const distances = dots.map(([x, y]) => Math.hypot(x * frame.width - px, y * frame.height - py));
    const nearest = distances.reduce((least, distance) => Math.min(least, distance), NEAR);
    if (nearest < NEAR) return bars.length + distances.lastIndexOf(nearest);
    const within = (at, start, size, side) => at >= start * side - 1 && at <= (start + size) * side + 1;
    return bars.findLastIndex(([x, y, w, tall]) => within(px, x, w, frame.width) && within(py, y, tall, frame.height));
  }

  press(key) {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
    if (step) this.on.select(Math.min(Math.max(this.cursor + step, 0), this.panel.bars.length - 1));
    else if (key === "Escape") this.on.select(-1);
    return Boolean(step);
  }

  reveal(cell) {
    this.cursor = cell;
  }

  light(layers) {
    this.layers = layers;
    const frame = layers.length ? this.surface.frame() : null;
    if (!frame) return this.marks.replaceChildren();
    const stage = this.stage.getBoundingClientRect();
    const { bars, dots } = this.panel;
    const pixels = (length) => `${length / zoomOf(this.stage)}px`;
    const ring = (cell, { colour, width }) => {
      const isDot = cell >= bars.length;
      const [x, y, w, tall] = isDot ? [...dots[cell - bars.length].slice(0, 2), 0, 0] : bars[cell];
      const mark = h("i", { className: isDot ? "dot" : "" });
      Object.assign(mark.style, {
        left: pixels(frame.left - stage.left + x * frame.width),
        top: pixels(frame.top - stage.top + y * frame.height),
        width: pixels(w * frame.width),
        height: pixels(tall * frame.height),
        outline: `${Math.min(width, 2)}px solid ${colour}`,
      });
      return mark;
    };
    this.marks.replaceChildren(...layers.flatMap((layer) => layer.cells.map((cell) => ring(cell, layer))));
  }
}
