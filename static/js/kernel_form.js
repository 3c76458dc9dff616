// The form for a kernel's launch. It is one line until it is opened, or has something to ask.

import { holdsValue, keepsCaret, typing } from "./acts.js";
import { h } from "./dom.js";

export function render({ model, el }) {
  const boxes = new Map();
  const said = h("span");
  const advice = h("p");
  const grid = h("div", { className: "fields" });
  const details = h("details", {}, h("summary", {}, h("b", {}, "Launch"), said), advice, grid);
  el.append(details);
  const edit = holdsValue(model, el, "launch", keepsCaret(el));

  function newBox(field) {
    const options = h("datalist", { id: `options-${field}` });
    const input = h("input", { list: options.id, spellcheck: false, autocomplete: "off" });
    const send = typing(() => edit({ field, text: input.value }, { slot: field }), 200);
    Object.assign(input, { oninput: send, onchange: send.flush });
    const label = h("span");
    return { element: h("label", {}, input, label, options), input, label, options };
  }

  let revision = null;
  let asked = false;
  function update() {
    const { form } = model;
    const replaced = revision !== form.revision; // By a link or an example, not by typing.
    revision = form.revision;
    if (replaced || (form.asks && !asked)) details.open = Boolean(form.asks);
    asked = form.asks;
    said.textContent = said.title = form.summary ?? "";
    advice.textContent = form.advice ?? "";
    for (const [field, box] of boxes) {
      if (form.fields.some((one) => one.field === field)) continue;
      box.element.remove();
      boxes.delete(field);
    }
    form.fields.forEach((one, place) => {
      if (!boxes.has(one.field)) boxes.set(one.field, newBox(one.field));
      const box = boxes.get(one.field);
      if (grid.children[place] !== box.element) grid.insertBefore(box.element, grid.children[place] ?? null);
      box.element.className = ["missing", "wide", "rare"].filter((name) => one[name]).join(" ");
      box.label.textContent = box.element.title = one.label;
      box.input.setAttribute("aria-label", one.label);
      box.input.placeholder = one.hint;
      if (replaced || (!box.input.matches(":focus") && box.sent !== one.text)) box.input.value = one.text;
      box.sent = one.text;
      box.options.replaceChildren(...(one.options ?? []).map(([value, label]) => h("option", { value, label })));
    });
  }

  model.on("form", update);
  update();
}
