// A TMEM plan as a table with a row for each buffer. It sends each edit, and never overwrites the box being typed in.

import { holdsValue, keepsCaret, press, typing } from "./acts.js";
import { h, onFiles, readFiles } from "./dom.js";

const MAIN = { name: "", role: "", shape: "128x64", dtype: "f32", column: "auto", live: "always" };
const MORE = { cta_group: "1", ws: "false", lane: "0", shares: "names", mma_shape: "whole", interleaved: "false", fp4_padded: "for e2m1" };
const HINTS = {
  shape: "M x N of an accumulator, M x K of an A operand, or rows x scales",
  column: "The first column. Leave it empty to have the buffer placed.",
  live: "Steps, such as 0-2, 5. A range such as 6-1 wraps around the loop.",
  shares: "Buffers that this one overlaps on purpose",
  fp4_padded: "For an A of e2m1: true if each element has a byte to itself, false if two share one",
  lane: "16 puts an M = 64 tile in the upper half of each quarter",
};

function buffer(index, roles, send, edit) {
  const boxes = {};
  const box = ([key, placeholder]) => {
    const control = key === "role" ? h("select") : h("input", { placeholder, spellcheck: false, autocomplete: "off" });
    const changed = typing(() => edit({ row: index, key, text: control.value }, { slot: `${index} ${key}` }), key === "role" ? 0 : 150);
    control.oninput = changed;
    control.onblur = changed.flush;
    control.title = HINTS[key] ?? "";
    control.setAttribute("aria-label", `${key} of buffer ${index + 1}`);
    return (boxes[key] = control);
  };
  const labels = Object.entries(MORE).map((entry) => h("label", {}, entry[0], box(entry)));
  const inspect = h("button", { onclick: () => send({ inspect: index }) }, "See which threads receive it →");
  const more = h("div", { className: "more", hidden: true }, ...labels, inspect);
  const toggle = h("button", { "aria-label": `More of buffer ${index + 1}`, title: "cta_group, ws, lane, shares…" }, "⋯");
  toggle.onclick = () => toggle.setAttribute("aria-expanded", !(more.hidden = !more.hidden));
  const remove = h("button", { "aria-label": `Remove buffer ${index + 1}`, title: "Remove" }, "×");
  // The second click of a double click would hit the buffer that has moved up.
  remove.onclick = (event) => event.detail > 1 || send({ remove: index });
  const element = h("div", {}, h("div", { className: "line" }, ...Object.entries(MAIN).map(box), toggle, remove), more);

  function show(row, column, wrong, opened) {
    const role = row.role ?? "";
    boxes.role.replaceChildren(...[...new Set([...roles, role])].map((text) => h("option", { value: text }, text)));
    for (const [key, control] of Object.entries(boxes)) {
      if (key === "role" || opened || !control.matches(":focus")) control.value = row[key] ?? "";
      control.setAttribute("aria-invalid", key === wrong);
    }
    boxes.column.placeholder = column === undefined ? "auto" : `→ ${column}`;
    toggle.classList.toggle("set", Object.keys(MORE).some((key) => key in row));
    if (wrong in MORE) more.hidden = false;
  }
  return { element, show };
}

export function render({ model, el }) {
  const send = (message) => press(model, message);
  const edit = holdsValue(model, el, "buffers", keepsCaret(el));
  const take = (drop) => send({ drop });
  const chooser = h("input", { type: "file", accept: ".toml,.txt", hidden: true });
  chooser.onchange = () => readFiles(chooser.files).then(take).then(() => (chooser.value = ""));
  const list = h("div");
  const head = h("div", { className: "line head" }, ...Object.keys(MAIN).map((key) => h("span", {}, key)));
  const add = h("button", { onclick: () => send({ add: true }) }, "+ Add a buffer");
  const open = h("button", { onclick: () => chooser.click() }, "Open a plan…");
  const frame = h("div", { className: "frame" }, h("div", { className: "scroll" }, head, list), h("footer", {}, add, open, chooser));
  onFiles(frame, take);
  el.append(frame);

  const buffers = [];
  let revision = null; // It changes when a link or Undo opens a whole plan.
  function update() {
    const { rows, columns, mistake, roles } = model.shown;
    const opened = revision !== (revision = model.shown.revision);
    const count = rows?.length ?? 0;
    while (buffers.length > count) buffers.pop().element.remove();
    while (buffers.length < count) {
      buffers.push(buffer(buffers.length, roles, send, edit));
      list.append(buffers.at(-1).element);
    }
    buffers.forEach(({ show }, index) => show(rows[index], columns[index], mistake?.[0] === index ? mistake[1] : "", opened));
  }
  model.on("shown", update);
  update();
}
