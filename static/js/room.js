// More room for a picture: the whole window on request, and on a narrow screen the height of its stacked panels.

import { h } from "./dom.js";

export const NARROW = 560; // Below this width, a picture's panels go one under another.

function cornersIcon() {
  const make = (tag, attributes) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const icon = make("svg", { viewBox: "0 0 12 12", width: 12, height: 12, "aria-hidden": true });
  icon.append(make("path", { class: "outwards", d: "M1 4V1h3M8 1h3v3M11 8v3H8M4 11H1V8" }), make("path", { class: "inwards", d: "M1 4h3V1M8 1v3h3M11 8H8v3M4 11V8H1" }));
  return icon;
}

// The top layer lies above the page's header, and no ancestor clips it.
function fill(picture, button) {
  for (const panel of picture.querySelectorAll(".alone")) panel.classList.remove("alone");
  for (const other of picture.querySelectorAll(".fill")) other.setAttribute("aria-pressed", other === button);
  button?.closest(".grid")?.classList.add("alone");
  picture.classList.toggle("filled", Boolean(button));
  picture.popover = button ? "manual" : null;
  if (button) picture.showPopover();
}

// In a panel's header it fills the window with that panel, and elsewhere with the whole picture.
export function fillButton(label) {
  const button = h("button", { className: "fill", title: label, "aria-label": label, "aria-pressed": false }, cornersIcon());
  button.onclick = () => {
    fill(button.closest(".drawing"), button.getAttribute("aria-pressed") === "true" ? null : button);
    button.focus();
  };
  return button;
}

export function leaveWindow(picture) {
  const button = picture.querySelector(".fill[aria-pressed=true]");
  fill(picture, null);
  button?.focus();
}

export function makePicture(picture) {
  picture.classList.add("drawing");
  const onKey = (event) => {
    if (event.key !== "Escape" || !picture.classList.contains("filled")) return;
    event.stopPropagation();
    leaveWindow(picture);
  };
  picture.addEventListener("keydown", onKey, true);
}

// Have the page give a picture at least this height; 0 leaves it to the page.
export function reserveHeight(picture, pixels) {
  const holder = picture.parentElement ?? picture.getRootNode().host;
  if (holder && !picture.classList.contains("filled")) holder.style.minHeight = pixels ? `${Math.ceil(pixels)}px` : "";
}
