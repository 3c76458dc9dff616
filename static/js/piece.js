// The small controls that are pressed: buttons, switches, tabs, links, code to copy, and tables.

import { copyButton, h } from "./dom.js";

function choices({ label, options, active, piece }, send) {
  const role = piece === "tabs" ? "tab" : "button";
  const leadAway = piece === "links" || piece === "strip"; // These go to another place, so none is marked as chosen.
  const state = (text) => (leadAway ? {} : { [role === "tab" ? "aria-selected" : "aria-pressed"]: text === active });
  const buttons = options.map((text) => h("button", { role, ...state(text), onclick: () => send(text) }, text));
  const group = { className: piece, role: role === "tab" ? "tablist" : "group", "aria-label": label };
  return h("div", group, ...(label && leadAway ? [h("span", {}, label)] : []), ...buttons);
}

function table({ label, columns, rows, active, height, clickable }, sendChosen) {
  const send = (index) => sendChosen({ index, cells: rows[index] ?? null });
  const line = (cells, index) => {
    const row = h("tr", { "aria-selected": index === active }, ...cells.map((text) => h("td", {}, text)));
    if (!clickable) return row;
    const onkeydown = (event) => {
      const next = { ArrowDown: index + 1, ArrowUp: index - 1, Enter: index }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      send(next);
    };
    return Object.assign(row, { tabIndex: index === (active ?? 0) ? 0 : -1, onclick: () => send(index), onkeydown });
  };
  const head = h("thead", {}, h("tr", {}, ...columns.map((text) => h("th", {}, text))));
  const box = h("div", { className: clickable ? "rows clickable" : "rows" }, h("table", { "aria-label": label }, head, h("tbody", {}, ...rows.map(line))));
  box.style.maxHeight = height ?? "";
  return box;
}

const PIECES = {
  button: ({ label, kind, title, disabled }, send) => {
    return h("button", { className: kind, title, "aria-label": title || label, disabled: Boolean(disabled), onclick: () => send(true) }, label);
  },
  toggle: ({ label, on, disabled }, send) => {
    const box = h("input", { type: "checkbox", checked: on, disabled: Boolean(disabled), onchange: () => send(box.checked) });
    return h("label", { className: "toggle" }, box, label);
  },
  code: ({ label, text, remark }) => {
    const button = remark ? [] : [copyButton("Copy", () => text, `Copy ${label}`.trim())];
    return h("div", { className: "listing" }, h("header", {}, h("b", {}, label), ...button), h(remark ? "p" : "pre", {}, text));
  },
  links: choices,
  strip: choices,
  tabs: choices,
  segments: choices,
  table,
};

export function render({ model, el }) {
  const FOCUSABLE = "button, input, tbody tr";
  function update() {
    const focused = [...el.querySelectorAll(FOCUSABLE)].findIndex((part) => part.matches(":focus"));
    const scrolled = el.firstChild?.scrollTop ?? 0;
    el.replaceChildren(PIECES[model.shown.piece](model.shown, (chosen) => model.send_msg({ chosen })));
    const box = el.firstChild;
    box.scrollTop = scrolled;
    const row = el.querySelector("tr[aria-selected=true]");
    if (row && (row.offsetTop < scrolled + 24 || row.offsetTop + row.offsetHeight > scrolled + box.clientHeight)) {
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
    }
    if (focused >= 0) (row ?? el.querySelectorAll(FOCUSABLE)[focused])?.focus({ preventScroll: true });
  }
  model.on("shown", update);
  update();
}
