// A field for each name that the text needs or the user has given. Rows keep their place and focus.

import { holdsValue, keepsCaret, typing } from "./acts.js";
import { h } from "./dom.js";

export function render({ model, el }) {
  const rows = new Map();
  const list = h("div", { className: "rows" });
  const count = h("span", { className: "count" });
  const extra = h("input", { className: "extra", placeholder: "Override another name: K1 = 4, then Enter", "aria-label": "Override a name", spellcheck: false });
  el.append(h("header", {}, h("b", {}, "Names"), count), list, extra);

  const edit = holdsValue(model, el, "", keepsCaret(el));
  const give = (name, value) => edit({ names: { [name]: value } }, { slot: name, patch: [[model.form.field, "define", name], value.trim()] });

  // Several may be pasted at once: `A = 1; B = 2`, or a compiler's `-DA=1 -DB=2`.
  extra.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    const pairs = extra.value.split(/;|(?:^|\s)-D\s*|,\s*(?=[\w:]+\s*=)/).filter((entry) => entry.trim()).map((entry) => entry.split(/=(.*)/s, 2).map((part) => part.trim()));
    const valid = pairs.length && pairs.every(([name, value]) => name && value);
    extra.setCustomValidity(valid ? "" : "Write NAME = VALUE");
    if (!extra.reportValidity()) return;
    for (const [name, value] of pairs) give(name, value);
    extra.value = "";
  };
  extra.oninput = () => extra.setCustomValidity("");

  let made = 0;
  function newRow(name) {
    const options = h("datalist", { id: `options-${made++}` });
    const input = h("input", { list: options.id, "aria-label": name, spellcheck: false, autocomplete: "off" });
    const send = typing(() => give(name, input.value), 120);
    Object.assign(input, { oninput: send, onchange: send.flush });
    const clear = h("button", { tabIndex: -1, "aria-label": `Clear ${name}`, onclick: () => give(name, "") }, "×");
    const label = h("span", { className: "name" }, ...name.split(/(?<=::)/).flatMap((part) => [part, h("wbr")]));
    return { element: h("div", {}, label, input, clear, options), input, options };
  }

  let revision = null;
  function update() {
    const { fields } = model.form;
    el.control.name = `names ${model.form.field}`;
    const replaced = revision !== model.form.revision; // By a link or an example, not by typing.
    revision = model.form.revision;
    const isTyping = (row) => !replaced && row.input.matches(":focus");
    for (const [name, row] of rows) {
      if (isTyping(row) || (!replaced && fields.some((field) => field.name === name))) continue;
      row.element.remove();
      rows.delete(name);
    }
    for (const field of fields) {
      if (!rows.has(field.name)) list.append(rows.set(field.name, newRow(field.name)).get(field.name).element);
      const row = rows.get(field.name);
      row.element.className = `row ${field.state}`;
      row.element.title = field.state === "unused" ? "This layout does not use it." : field.why;
      row.input.placeholder = field.hint;
      if (!isTyping(row) && (field.value || row.sent)) row.input.value = field.value;
      row.sent = field.value;
      if (field.options.length) row.options.replaceChildren(...field.options.map((value) => h("option", { value })));
    }
    const missing = fields.filter((field) => field.state === "missing").length;
    count.className = missing ? "count missing" : "count";
    count.textContent = missing ? `${missing} to fill in` : fields.length ? "" : "none needed";
  }

  model.on("form", update);
  update();
}
