// The header: pages, the link to the state and its history, files that come and go, and complaints.

import { copyButton, h, onFiles, saveFile } from "./dom.js";
import { fitsInLink, readToken, writeToken } from "./fragment.js";

const BURST = 800; // Changes this close together, in milliseconds, are one step for Back.

export function render({ model, el }) {
  const tabs = model.pages.map(([page, title]) => h("button", { name: page, onclick: () => model.send_msg({ page }) }, title));
  const link = copyButton("Copy link", () => {
    if (!fitsInLink()) throw new RangeError("Too long for a link");
    if (!readToken()) writeToken(model.entry.token, false);
    return location.href;
  });
  const words = h("span");
  const toast = h("div", { className: "toast", role: "alert", hidden: true }, words);
  toast.append(h("button", { "aria-label": "Dismiss", onclick: () => (toast.hidden = true) }, "×"));
  el.append(h("nav", { "aria-label": "Pages" }, ...tabs), link, toast);

  let changedAt = -Infinity;
  let shownPage = null;
  model.on("entry", () => {
    const { token, page, arrival } = model.entry;
    const turned = page !== shownPage;
    shownPage = el.dataset.page = page;
    for (const tab of tabs) tab.setAttribute("aria-current", tab.name === page);
    document.title = `${model.pages.find(([name]) => name === page)[1]} · tilescope`;
    if (arrival || token === readToken()) return;
    toast.hidden ||= performance.now() - complainedAt > BURST;
    writeToken(token, turned || performance.now() - changedAt > BURST);
    changedAt = turned ? -Infinity : performance.now();
  });
  const arrive = () => {
    changedAt = -Infinity;
    model.send_msg({ token: readToken() });
  };
  addEventListener("popstate", arrive);
  arrive();

  // Anywhere on the page will do; a miss would otherwise make the browser open the file.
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
