// Explore's wiring graph. Its gauges show the digits of the slot that is in focus in views.js, and nothing is sent for that.

import { FOCUS, shell } from "./acts.js";
import { h } from "./dom.js";

export function render({ model, el }) {
  let gauges = [];

  function light() {
    const numbers = shell().inFocus;
    for (const [badge, source, divisor, modulus] of gauges) {
      badge.textContent = numbers ? Math.floor(numbers[source] / divisor) % modulus : "";
    }
  }

  function show() {
    const { pictures, aspect, gauges: places = [] } = model.shown;
    gauges = places.map(([x, y, ...digit]) => [h("b", { style: `left: ${100 * x}%; top: ${100 * y}%` }), ...digit]);
    if (!pictures) return el.replaceChildren();
    const drawing = new DOMParser().parseFromString(pictures[model.dark ? "dark" : "light"], "image/svg+xml").documentElement;
    drawing.setAttribute("aria-label", "The encoding's wiring");
    const graph = h("div", { className: "graph" }, drawing, ...gauges.map(([badge]) => badge));
    graph.style.setProperty("--aspect", aspect);
    el.replaceChildren(graph);
    light();
  }

  model.on("shown", show);
  model.on("dark", show);
  addEventListener(FOCUS, light);
  show();
}
