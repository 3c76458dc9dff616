// The parts of the frame that need no server: the theme, the sidebar and the notices.

import { THEME } from "../acts.js";
import { debounced, h } from "../dom.js";

const NARROWEST = 350;
const NOTE = 10_000; // How long a note stays.
const root = document.documentElement;
export const part = (selector) => document.querySelector(selector);

// The theme is the system's until the visitor chooses the other one.
export function followTheme(changed) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const usual = () => (system.matches ? "dark" : "light");
  let chosen = root.dataset.theme;
  function apply() {
    root.dataset.theme = chosen || usual();
    dispatchEvent(new Event(THEME));
  }
  part(".theme").onclick = () => {
    const other = root.dataset.theme === "dark" ? "light" : "dark";
    chosen = other === usual() ? "" : other;
    try {
      localStorage.setItem("tilescope.theme", chosen);
    } catch {}
    apply();
  };
  system.onchange = apply;
  apply();
  addEventListener(THEME, changed);
}

export const isDark = () => root.dataset.theme === "dark";

// On a phone the sidebar covers the picture, so there it starts closed.
export class Sidebar {
  #phone = matchMedia("(max-width: 700px)");
  #dragged = {}; // Widths, by page.
  #page = "";
  #usual = 440;

  constructor() {
    const grip = part(".grip");
    part(".inputs").onclick = () => this.#open(document.body.classList.contains("closed"));
    this.#phone.onchange = () => this.#open(!this.#phone.matches);
    grip.onpointerdown = (event) => grip.setPointerCapture(event.pointerId);
    grip.onpointermove = (event) => grip.hasPointerCapture(event.pointerId) && this.#drag(event.clientX + 2);
    grip.onkeydown = (event) => {
      const by = { ArrowLeft: -20, ArrowRight: 20 }[event.key];
      if (by) this.#drag(part(".sidebar").offsetWidth + by);
    };
    addEventListener("resize", () => this.#size());
    this.#open(!this.#phone.matches);
  }

  // A width of 0 is for a page with no sidebar.
  turnTo(page, width) {
    [this.#page, this.#usual] = [page, width];
    document.body.classList.toggle("alone", !width);
    this.#size();
    this.uncover();
  }

  uncover() {
    if (this.#phone.matches) this.#open(false);
  }

  #open(open) {
    document.body.classList.toggle("closed", !open);
    part(".inputs").setAttribute("aria-expanded", open);
    part(".inputs").title = open ? "Hide the inputs" : "Show the inputs";
    part("main").inert = open && this.#phone.matches;
  }

  #drag(width) {
    this.#dragged[this.#page] = Math.round(width);
    this.#size();
  }

  #size() {
    const wanted = this.#dragged[this.#page] ?? Math.min(this.#usual, Math.floor(0.4 * innerWidth));
    const width = Math.max(NARROWEST, Math.min(wanted, innerWidth - 300));
    root.style.setProperty("--sidebar", `${width}px`);
    part(".grip").setAttribute("aria-valuenow", width);
  }
}

export class Notices {
  #offline = h("div", { className: "offline", role: "status", hidden: true }, "Reconnecting… Keep typing: your edits are safe, and the answers will follow.");
  #toast = h("div", { className: "toast", role: "alert", hidden: true });
  #note = h("div", { className: "note", role: "status", hidden: true });
  #hideNote = debounced(() => (this.#note.hidden = true), NOTE);

  constructor() {
    part(".notices").append(this.#offline, this.#toast, this.#note);
  }

  set offline(is) {
    this.#offline.hidden = !is;
  }

  complain(words) {
    const dismiss = h("button", { "aria-label": "Dismiss", onclick: () => (this.#toast.hidden = true) }, "×");
    this.#toast.replaceChildren(h("span", {}, words[0].toUpperCase() + words.slice(1)), dismiss);
    this.#toast.hidden = false;
  }

  // With `undo`, the note stays until the next change.
  note(words, undo) {
    const button = undo ? [h("button", { "aria-label": "Bring it back", onclick: undo }, "Bring it back")] : [];
    this.#note.replaceChildren(h("span", {}, words), ...button);
    this.#note.hidden = false;
    if (undo) this.#hideNote.cancel();
    else this.#hideNote();
  }

  clear() {
    this.#toast.hidden = this.#note.hidden = true;
  }
}
