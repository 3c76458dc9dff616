// One Panel session on the screen, and the way to a new one. This is all that touches BokehJS's internals.

import { h } from "../dom.js";

const LONGEST_PAUSE = 2000;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// What the server wrote into a page: { token, pages, scripts }.
export const readPage = (page) => JSON.parse(page.getElementById("session").textContent);

// Panel's HTML pane throws if it is made visible before it is first drawn, which loses the rest of that message.
function mendPanes() {
  const pane = Bokeh.Models["panel.models.markup.HTML"].prototype.default_view.prototype;
  const connect = pane.connect_signals;
  pane.connect_signals = function () {
    this.container ??= h("div");
    connect.call(this);
  };
}

// They are fetched together, and run in order.
export function loadScripts() {
  const load = (src) => new Promise((onload, onerror) => document.head.append(h("script", { src, async: false, onload, onerror })));
  return Promise.all(readPage(document).scripts.map(load)).then(mendPanes);
}

const fetchFresh = (path, seconds) => fetch(path, { cache: "no-store", signal: AbortSignal.timeout(1000 * seconds) });

export const serverAnswers = () => fetchFresh("healthz", 10).then((reply) => reply.ok, () => false);

// Wait for a server, and give its page as `readPage` does. Each page costs the server a session, so after
// `failures` sessions that did not last, it waits longer.
export async function nextPage(failures) {
  await pause(Math.min(15_000, 500 * (2 ** failures - 1)));
  for (let tries = 0; ; tries++) {
    try {
      if (await serverAnswers()) {
        const text = await (await fetchFresh(location.pathname, 120)).text();
        return readPage(new DOMParser().parseFromString(text, "text/html"));
      }
    } catch {}
    // The random part keeps a whole class from knocking at once.
    await pause(Math.min(LONGEST_PAUSE, 250 * 2 ** tries) * (0.5 + Math.random() / 2));
  }
}

export class Session {
  wire = null; // The model of static/js/wire.js, once that has been drawn.
  #bokeh = null;
  #views = null;

  // `slots` are the elements for the document's roots, in their order. A `hidden` session waits for `show`.
  constructor(slots, hidden) {
    this.mounts = slots.map((slot) => slot.appendChild(h("div", { className: hidden ? "arriving" : "" })));
    this.ended = new Promise((resolve) => (this.end = resolve));
    this.ended.then(() => this.#hangUp());
  }

  async open(token) {
    const url = new URL("ws", location.href).href.replace(/^http/, "ws");
    try {
      this.#bokeh = await Bokeh.require("client/connection").pull_session(url, token, location.search.slice(1));
      this.#socket.onclose = this.end; // In place of Bokeh's own retries, which would join an empty session.
      this.#views = await Bokeh.embed.add_document_standalone(this.#bokeh.document, h("div"), this.mounts);
    } catch (error) {
      console.warn("The session did not open.", error);
      this.end();
    }
  }

  get #socket() {
    return this.#bokeh?._connection.socket;
  }

  get unsentBytes() {
    return this.#socket?.bufferedAmount ?? 0;
  }

  owns(model) {
    return model.document === this.#bokeh?.document;
  }

  // The views stay on the screen, and can be typed in. A restarted server uses their ids again.
  #hangUp() {
    this.#bokeh?.close();
    for (const view of this.#bokeh?.document.views_manager?.roots ?? []) Bokeh.index.delete(view);
  }

  show() {
    for (const mount of this.mounts) mount.className = "";
  }

  remove() {
    this.#views?.clear();
    for (const mount of this.mounts) mount.remove();
  }

  // The controls that hold a value and are laid out, by a key that is the same in any session with this state.
  controls() {
    const found = new Map();
    const visit = (element) => {
      if (getComputedStyle(element).display === "none") return;
      if (!element.control?.model) return [...(element.shadowRoot ?? element).children].forEach(visit);
      let number = 0;
      while (found.has(`${element.control.name} ${number}`)) number++;
      found.set(`${element.control.name} ${number}`, element.control);
    };
    this.mounts.forEach(visit);
    return found;
  }
}
