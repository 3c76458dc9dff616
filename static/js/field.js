// A labelled list or text box. It sends only what the user does, so a late reply cannot undo a choice.

import { debounced, h } from "./dom.js";

export function render({ model, el }) {
  const isList = model.shown.options !== undefined;
  const control = isList ? h("select") : h("input", { spellcheck: false, autocomplete: "off" });
  const label = h("span");
  el.append(h("label", {}, control, label));

  const send = debounced(() => model.send_msg({ text: control.value }), 80);
  if (isList) control.onchange = () => model.send_msg({ text: control.value });
  else control.oninput = send;
  control.onkeydown = (event) => {
    if (isList || event.key !== "Enter") return;
    send.cancel();
    model.send_msg({ text: control.value, enter: true });
  };

  let revision = null;
  function update() {
    const { shown } = model;
    label.textContent = shown.label;
    control.setAttribute("aria-label", shown.label);
    control.setAttribute("aria-invalid", Boolean(shown.invalid));
    if (isList) {
      const same = shown.options.length === control.length && shown.options.every((text, i) => text === control[i].value);
      if (!same) control.replaceChildren(...shown.options.map((text) => h("option", { value: text }, text)));
      control.disabled = !shown.options.length;
    } else control.placeholder = shown.hint ?? "";
    // The revision changes only when something other than this box sets the text.
    if (isList || revision !== shown.revision) control.value = shown.text;
    revision = shown.revision;
  }

  model.on("shown", update);
  update();
}
