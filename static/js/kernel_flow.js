// A kernel's problems, and the way that its data takes: a card for each stage, with wires between them.

import { press } from "./acts.js";
import { h } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const MOST_FULL_CARDS = 3;
const HEADING = 22; // Pixels from the top of the way to its first card.

function thumbnail({ columns, palette, cells }, spot) {
  const numbers = new Uint16Array(Uint8Array.from(atob(cells), (letter) => letter.charCodeAt(0)).buffer);
  const channels = palette.map((colour) => `${colour}ff`.slice(1, 9).match(/../g).map((pair) => parseInt(pair, 16)));
  const image = new ImageData(columns, numbers.length / columns);
  numbers.forEach((number, cell) => image.data.set(channels[number], 4 * cell));
  const canvas = h("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const dot = h("i", { hidden: !spot });
  if (spot) Object.assign(dot.style, { top: `${100 * spot[0]}%`, left: `${100 * spot[1]}%` });
  return h("span", { className: "thumbnail" }, canvas, dot);
}

function card(stage, flow, choose) {
  const tensor = h("b", { className: "tensor", hidden: !stage.tensor }, stage.tensor);
  tensor.style.setProperty("--hue", stage.colour);
  const passed = stage.passed ? "passed" : "";
  return h(
    "button",
    { className: `card ${stage.mark} ${passed}`, name: stage.key, title: stage.title, "aria-label": [stage.title, ...(stage.stop ?? [])].join("; "), "aria-pressed": stage.key === flow.chosen, onclick: () => choose(stage.key) },
    h("span", { className: "place" }, tensor, h("span", {}, stage.place)),
    h("span", { className: "badge" }, stage.badge),
    h("span", { className: "name" }, stage.name),
    ...(stage.thumbnail ? [thumbnail(stage.thumbnail, stage.spot)] : []),
    ...(stage.stop ?? []).map((text) => h("span", { className: "stop" }, text)),
  );
}

function problem({ key, place, text, chosen }, choose) {
  return h("button", { className: "problem", name: key, "aria-pressed": chosen, onclick: () => choose(key) }, h("b", {}, `${place}: `), text);
}

export function render({ model, el }) {
  const problems = h("div", { className: "problems", role: "group", "aria-label": "Problems" });
  const wires = document.createElementNS(SVG, "svg");
  const columns = h("div", { className: "columns" });
  const way = h("div", { className: "way", role: "group", "aria-label": "The way that data takes", tabIndex: -1 }, columns);
  el.append(problems, way);
  const choose = (chosen) => press(model, { chosen });
  const named = (key) => [...el.querySelectorAll("button")].find((button) => button.name === key);
  let flow = null;

  function wire() {
    const origin = columns.getBoundingClientRect();
    const cards = new Map([...columns.querySelectorAll(".card")].map((one) => [one.name, [one, one.getBoundingClientRect()]]));
    const paths = (flow?.links ?? []).map((keys) => {
      const [[from, a], [to, b]] = keys.map((key) => cards.get(key));
      const [x0, x1] = [a.right - origin.left, b.left - origin.left];
      const [y0, y1] = [a, b].map((box) => box.top + Math.min(box.height / 2, 28) - origin.top);
      const path = document.createElementNS(SVG, "path");
      const bend = Math.min(x1 - x0, 28) / 2;
      path.setAttribute("d", `M${x0} ${y0}H${x1 - 2 * bend}C${x1 - bend} ${y0} ${x1 - bend - 3} ${y1} ${x1 - 1} ${y1}m-4 -3.5l4 3.5l-4 3.5`);
      path.classList.toggle("lit", flow.following && ![from, to].some((one) => one.classList.contains("passed")));
      return path;
    });
    wires.replaceChildren(...paths);
  }

  function show() {
    const focused = el.querySelector("button:focus")?.name;
    flow = model.flow ? JSON.parse(model.flow) : null;
    problems.replaceChildren(...(flow?.problems ?? []).map((one) => problem(one, choose)));
    const isLong = Boolean(flow?.columns.some(([, stages]) => stages.length > MOST_FULL_CARDS));
    way.classList.toggle("long", isLong);
    const column = ([heading, stages]) => h("section", {}, h("h3", {}, isLong && stages.length > 1 ? `${heading} (${stages.length})` : heading), h("div", {}, ...stages.map((stage) => card(stage, flow, choose))));
    columns.replaceChildren(wires, ...(flow?.columns ?? []).map(column));
    columns.classList.toggle("many", flow?.columns.length > 5);
    named(focused)?.focus({ preventScroll: true });
    wire();
    for (const [box, above] of [[problems, 0], [way, HEADING]]) {
      const chosen = box.querySelector("[aria-pressed=true]")?.getBoundingClientRect();
      const frame = box.getBoundingClientRect();
      if (chosen && (chosen.top < frame.top + above || chosen.bottom > frame.bottom)) box.scrollTop += chosen.top - frame.top - HEADING;
    }
  }

  new ResizeObserver(wire).observe(columns);
  model.on("flow", show);
  show();
}
