// What a learner types or chooses in a step: an editor, a short field, or options.

import { h } from "../dom.js";

const LONGEST_ANSWER = 20_000;

function codeEditor({ label, text }, on) {
  const area = h("textarea", { spellcheck: false, autocapitalize: "off", wrap: "off", maxLength: LONGEST_ANSWER, "aria-label": label });
  const reset = h("button", { className: "reset" }, "Reset");
  const write = (value) => {
    if (area.value !== value) area.value = value;
    area.rows = Math.max(2, Math.min(18, value.split("\n").length));
    reset.disabled = value === text;
    reset.title = reset.disabled ? "The text is as the lesson gave it" : "";
  };
  const changed = (value) => {
    write(value);
    on.change();
  };
  area.oninput = () => changed(area.value);
  area.onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && on.submit();
  reset.onclick = () => changed(text);
  write(text);
  return { element: h("div", { className: "editor" }, h("header", {}, label, reset), area), read: () => area.value, write };
}

function optionList(options, on) {
  const radios = options.map((value) => h("input", { type: "radio", name: "option", value, onchange: on.change }));
  const labels = radios.map((radio) => h("label", {}, radio, h("span", {}, radio.value)));
  return {
    element: h("div", { className: "options", role: "radiogroup", "aria-label": "Options" }, ...labels),
    read: () => radios.find((radio) => radio.checked)?.value ?? "",
    write: (value) => radios.forEach((radio) => (radio.checked = radio.value === value)),
  };
}

function shortField(placeholder, on) {
  const input = h("input", { className: "short", placeholder, maxLength: 80, autocomplete: "off", "aria-label": "Your answer", oninput: on.change });
  input.onkeydown = (event) => event.key === "Enter" && on.submit();
  return { element: input, read: () => input.value, write: (value) => (input.value = value) };
}

// Gives {element, read(), write(text)}, or null if the step takes nothing. `on` has change() and submit().
export function formFor({ editor, exercise }, on) {
  if (editor) return codeEditor(editor, on);
  if (!exercise) return null;
  return exercise.options.length ? optionList(exercise.options, on) : shortField(exercise.placeholder, on);
}

// The answer that a click on the picture stands for, or null.
export function pickedAnswer(target, pick) {
  if (!target || pick?.panel !== target.panel) return null;
  let rest = pick.row * target.columns + pick.column;
  const place = [];
  for (const length of [...target.shape].reverse()) {
    place.unshift(rest % length);
    rest = Math.floor(rest / length);
  }
  return rest ? null : place.join(", ");
}
