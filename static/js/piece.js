// The small controls that are pressed: buttons, switches, tabs, links, code to copy, and tables.

import { holdsValue, keepsCaret, press, shell } from "./acts.js";
import { copyButton, h } from "./dom.js";

const TAB_ROOM = 240; // Pixels of a tab that a click on its title brings into the window.

function showRoomBelow(titles) {
  titles.style.scrollMarginBottom = `${TAB_ROOM}px`;
  titles.scrollIntoView({ block: "nearest" });
}

function choices({ label, options, active, piece }, send) {
  const role = piece === "tabs" ? "tab" : "button";
  const leadAway = piece === "links" || piece === "strip"; // These go to another place, so none is marked as chosen.
  const state = (text) => (leadAway ? {} : { [role === "tab" ? "aria-selected" : "aria-pressed"]: text === active });
  const buttons = options.map((text) => h("button", { role, ...state(text), onclick: () => (!leadAway && text === active) || send(text) }, text));
  const group = { className: piece, role: role === "tab" ? "tablist" : "group", "aria-label": label };
  if (piece === "tabs") group.onclick = ({ currentTarget }) => showRoomBelow(currentTarget);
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
      // Where no row is the chosen one, choosing is an action, and so the arrows only move to a row.
      if (event.key === "Enter" || Number.isInteger(active)) send(next);
      else row.parentNode.children[next]?.focus();
    };
    return Object.assign(row, { tabIndex: index === (active ?? 0) ? 0 : -1, onclick: () => send(index), onkeydown });
  };
  const head = h("thead", {}, h("tr", {}, ...columns.map((text) => h("th", {}, text))));
  const box = h("div", { className: clickable ? "rows clickable" : "rows" }, h("table", { "aria-label": label }, head, h("tbody", {}, ...rows.map(line))));
  if (!clickable || !rows.length) box.tabIndex = 0; // So that the keyboard can scroll it.
  box.style.maxHeight = height ?? "";
  return box;
}

const PIECES = {
  button: ({ label, kind, title, disabled }, send) => {
    const onclick = () => (disabled ? shell().note(`${disabled.replace(/\.$/, "")}.`) : send(true));
    return h("button", { className: kind, title: disabled || title, "aria-label": title || label, "aria-disabled": Boolean(disabled), onclick }, label);
  },
  toggle: ({ label, on }, send) => {
    const box = h("input", { type: "checkbox", "aria-label": label, checked: on, onchange: () => send(box.checked) });
    return h("label", { className: "toggle" }, box, label);
  },
  code: ({ label, text, remark }) => {
    const button = remark ? [] : [copyButton("Copy", () => text, `Copy ${label}`.trim())];
    return h("div", { className: "listing" }, h("header", {}, h("b", {}, label), ...button), h(remark ? "p" : "pre", { tabIndex: 0 }, text));
  },
  links: choices,
  strip: choices,
  tabs: choices,
  segments: choices,
  table,
};

// This gives the function that shows `model.shown`.
export function renderPiece(model, el) {
  const FOCUSABLE = "button, input, tbody tr";
  const { piece, label } = model.shown;
  const edit = piece === "toggle" && holdsValue(model, el, `toggle ${label}`, keepsCaret(el));
  const send = (chosen) => (edit ? edit({ chosen }, { isStep: true }) : press(model, { chosen }));
  return () => {
    const focused = [...el.querySelectorAll(FOCUSABLE)].findIndex((part) => part.matches(":focus"));
    const scrolled = el.firstChild?.scrollTop ?? 0;
    el.replaceChildren(PIECES[model.shown.piece](model.shown, send));
    const box = el.firstChild;
    box.scrollTop = scrolled;
    const row = el.querySelector("tr[aria-selected=true]");
    if (row && (row.offsetTop < scrolled + 24 || row.offsetTop + row.offsetHeight > scrolled + box.clientHeight)) {
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
    }
    if (focused >= 0) (row ?? el.querySelectorAll(FOCUSABLE)[focused])?.focus({ preventScroll: true });
  };
}
