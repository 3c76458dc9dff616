// The header: pages, the link to the state and its history, files that come and go, and complaints.

import { copyButton, debounced, h, onFiles, saveFile } from "./dom.js";
import { NEW_ADDRESS, fitsInLink, readToken, writeToken } from "./fragment.js";

const BURST = 800; // Changes this close together, in milliseconds, are one step for Back.
const PAUSE = 150; // The address is written after this pause, since writing it is slow and browsers limit it.
const NOTE = 6000; // How long a note stays.
const HOLDS_SOURCE = "The link holds your whole source, with its comments and file names. Export shares only the picture.";

export function render({ model, el }) {
  const tabs = model.pages.map(([page, title]) => h("button", { name: page, onclick: () => model.send_msg({ page }) }, title));
  const link = copyButton("Copy link", () => {
    write.flush();
    if (!fitsInLink()) throw new RangeError("Too long for a link");
    if (!readToken()) writeToken(model.entry.token, false);
    note.hidden = false;
    hideNote();
    return location.href;
  });
  link.title = HOLDS_SOURCE;
  const note = h("div", { className: "note", role: "status", hidden: true }, HOLDS_SOURCE);
  const hideNote = debounced(() => (note.hidden = true), NOTE);
  const words = h("span");
  const toast = h("div", { className: "toast", role: "alert", hidden: true }, words);
  toast.append(h("button", { "aria-label": "Dismiss", onclick: () => (toast.hidden = true) }, "×"));
  el.append(h("nav", { "aria-label": "Pages" }, ...tabs), link, toast, note);

  let changedAt = -Infinity;
  let shownPage = null;
  let waiting = null; // { token, push }
  const wait = (next) => el.toggleAttribute("data-waiting", Boolean((waiting = next)));
  const write = debounced(() => {
    if (waiting.token !== readToken()) writeToken(waiting.token, waiting.push);
    wait(null);
  }, PAUSE);
  addEventListener("beforeunload", write.flush);
  model.on("entry", () => {
    const { token, page, arrival } = model.entry;
    const turned = page !== shownPage;
    shownPage = el.dataset.page = page;
    for (const tab of tabs) tab.setAttribute("aria-current", tab.name === page);
    document.title = `${model.pages.find(([name]) => name === page)[1]} · tilescope`;
    if (arrival || token === (waiting?.token ?? readToken())) return;
    toast.hidden ||= performance.now() - complainedAt > BURST;
    if (turned) write.flush();
    wait({ token, push: waiting?.push || turned || performance.now() - changedAt > BURST });
    write();
    if (turned) write.flush();
    dispatchEvent(new Event(NEW_ADDRESS));
    changedAt = turned ? -Infinity : performance.now();
  });
  const arrive = () => {
    write.cancel();
    wait(null);
    changedAt = -Infinity;
    model.send_msg({ token: readToken(), width: innerWidth });
  };
  addEventListener("popstate", arrive);
  arrive();

  // Files may be dropped anywhere on the page, since the browser would open one that missed an editor.
  onFiles(window, (drop) => model.send_msg({ drop }));

  let complainedAt = -Infinity;
  model.on("order", () => {
    const { save, data, complaint } = model.order;
    if (complaint) {
      words.textContent = complaint[0].toUpperCase() + complaint.slice(1);
      toast.hidden = false;
      complainedAt = performance.now();
    }
    if (save) saveFile(save, data);
  });
}
