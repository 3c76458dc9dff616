// A labelled list or text box. It sends only what the user does, so a late reply cannot undo a choice.

import { holdsValue, keepsCaret, press, typing } from "./acts.js";
import { h } from "./dom.js";

let fields = 0;

// This gives the function that shows `model.shown`.
export function renderField(model, el) {
  const isList = model.shown.options !== undefined;
  const control = isList ? h("select") : h("input", { spellcheck: false, autocomplete: "off" });
  const label = h("span");
  const problem = h("small", { id: `problem${++fields}`, role: "alert" });
  control.setAttribute("aria-describedby", problem.id);
  el.append(h("label", {}, control, label), problem);

  const edit = holdsValue(model, el, "", keepsCaret(el));
  const send = typing(() => {
    const [text, { path }] = [control.value, model.shown];
    edit({ text }, { base: revision, patch: path && [path, text] });
  }, 80);
  if (isList) control.onchange = () => edit({ text: control.value }, { isStep: true });
  else control.oninput = send;
  control.onkeydown = (event) => {
    if (isList || event.key !== "Enter") return;
    press(model, { text: control.value, base: revision, enter: true });
  };

  let revision = null;
  return () => {
    const { shown } = model;
    label.textContent = shown.label;
    control.setAttribute("aria-label", shown.label);
    control.setAttribute("aria-invalid", Boolean(shown.invalid));
    el.control.name = `field ${shown.path ?? shown.label}`;
    problem.textContent = shown.invalid ?? "";
    problem.classList.toggle("leftward", Boolean(shown.invalid) && el.getBoundingClientRect().left > innerWidth - 240);
    if (isList) {
      const same = shown.options.length === control.length && shown.options.every((text, i) => text === control[i].value);
      if (!same) control.replaceChildren(...shown.options.map((text) => h("option", { value: text }, text)));
      control.disabled = !shown.options.length;
    } else control.placeholder = shown.hint ?? "";
    // The revision changes only when something other than this box sets the text.
    if (isList || revision !== shown.revision) control.value = shown.text;
    revision = shown.revision;
  };
}
