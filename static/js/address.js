// The link to the page's state: history, the copy button, and files that the server sends.

import { h, inflate } from "./dom.js";
import { fitsInLink, readToken, writeToken } from "./fragment.js";

const BURST = 800; // Changes this close together, in milliseconds, are one step for Back.

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain http on a LAN has no clipboard API.
  const field = h("textarea", { value: text });
  document.body.append(field);
  field.select();
  const done = document.execCommand("copy");
  field.remove();
  if (!done) throw new Error("not copied");
}

export function render({ model, el }) {
  const button = h("button", { className: "copy" }, "Copy link");
  const say = (text) => {
    button.textContent = text;
    setTimeout(() => (button.textContent = "Copy link"), 2500);
  };
  button.onclick = () => {
    if (!fitsInLink()) return say("Too long for a link");
    if (!readToken()) writeToken(model.entry.token, false);
    copy(location.href).then(() => say("Copied"), () => say("Copy it from the address bar"));
  };
  el.append(button);

  let changedAt = -Infinity;
  model.on("entry", () => {
    const { token, arrival } = model.entry;
    if (arrival || token === readToken()) return;
    writeToken(token, performance.now() - changedAt > BURST);
    changedAt = performance.now();
  });
  const arrive = () => {
    changedAt = -Infinity;
    model.send_msg({ token: readToken() });
  };
  addEventListener("popstate", arrive);
  arrive();

  model.on("file", async () => {
    const { name, data } = model.file;
    if (!name) return;
    const href = URL.createObjectURL(await inflate(data).blob());
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
