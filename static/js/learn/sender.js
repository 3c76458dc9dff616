// The app's button in a workshop. The room's own page has left the presenter's secret or an attendee's token here.

import { press } from "../acts.js";
import { h } from "../dom.js";
import { askWhatIsShown } from "../figure_shown.js";
import { Progress, randomWord } from "./progress.js";

const LIVE = Symbol.for("tilescope.live"); // The order that the room follows. It outlives a lost connection.
const SHARES_SOURCE = "Everyone in the room will get your source, with its comments and file names.";
const KEEPS_SOURCE = "The room gets the picture, and a copy that opens without your source.";

// With no pick, the figure's own selection holds. Bokeh cannot send `undefined`.
function pinAndZoom() {
  const { crops, picks } = askWhatIsShown();
  return picks.length ? { pick: picks[0], windows: crops } : { windows: crops };
}

export function render({ model, el }) {
  const { secret = "" } = Progress.peek(`present.${model.room}`);
  const { token = "" } = Progress.peek(`join.${model.room}`);
  if (!secret && !token) return;
  const label = secret ? "Send to room" : "Offer to room";
  const views = h("select", { "aria-label": "Picture" });
  const about = h("p", {}, KEEPS_SOURCE);
  const source = h("input", { type: "checkbox", onchange: () => (about.textContent = source.checked ? SHARES_SOURCE : KEEPS_SOURCE) });
  const go = h("button", { className: "primary", onclick: send }, secret ? "Send" : "Offer to the presenter");
  const menu = h("div", { className: "menu", popover: "auto", role: "dialog", "aria-label": label }, views, h("label", {}, source, "Share my source"), about, go);
  const opener = h("button", { className: "opener", onclick: open }, label);
  let told = "";
  let isLive = false;

  function open() {
    if (window[LIVE]) return press(model, { ask: "stop" });
    [source.checked, about.textContent] = [false, KEEPS_SOURCE]; // The source may have changed since the last time.
    views.replaceChildren(h("option", { value: "" }, "What is on the screen"));
    press(model, { ask: "list" });
    menu.showPopover();
  }

  let order = null;
  function send() {
    menu.hidePopover();
    order = { secret, token, sender: randomWord(), view: views.value, source: source.checked };
    press(model, { ...order, ask: "send", shown: pinAndZoom() });
  }

  model.on("msg:custom", ({ views: titles, state }) => {
    if (titles) return views.append(...titles.map((value) => h("option", { value }, value)));
    isLive = state === "live";
    window[LIVE] = isLive ? (order ?? window[LIVE]) : null;
    opener.classList.toggle("live", isLive);
    opener.textContent = { live: "Live · Stop", offered: "Offered" }[state] ?? label;
    if (state === "offered") setTimeout(() => (opener.textContent = label), 2500);
  });

  // A pin and a zoom never reach the server by themselves.
  const following = setInterval(() => {
    const shown = isLive && pinAndZoom();
    if (shown && JSON.stringify(shown) !== told) model.send_msg({ ask: "move", shown });
    told = JSON.stringify(shown);
  }, 150);
  const resuming = setInterval(() => window[LIVE] && !isLive && model.send_msg({ ...window[LIVE], ask: "resume", shown: pinAndZoom() }), 1000);
  model.on("remove", () => [following, resuming].forEach(clearInterval));
  el.append(opener, menu);
}
