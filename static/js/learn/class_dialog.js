// For the presenter's eyes: who is stuck, and the views that attendees offer. Looking here steers nobody.

import { h } from "../dom.js";
import { mountFigure } from "../figure.js";
import { sheet, table } from "./sheet.js";

export function classDialog(player) {
  const [stuck, offered] = [h("div"), h("div")];
  const canvas = h("div");
  const preview = h("div", { className: "preview", hidden: true }, canvas);
  const { dialog, attempt } = sheet("The class", h("h3", {}, "Offered views"), offered, preview, h("h3", {}, "Stuck"), stuck);
  const figure = mountFigure(canvas);
  const opener = h("button", { className: "private", onclick: () => dialog.showModal() }, "Class");
  let drawn = "";

  async function look(offer) {
    const picture = await player.connection.ask("preview", { offer });
    preview.hidden = false;
    figure.setDark(player.dark);
    await figure.show(picture.figure);
  }

  async function settle(ask, offer) {
    await player.connection.ask(ask, { offer });
    preview.hidden = true;
    if (ask === "show") dialog.close();
  }

  function offerRow({ id, name, title }) {
    const button = (label, action) => h("button", { className: "plain", onclick: attempt(action) }, label);
    const buttons = [button("Look", () => look(id)), button("Show to the room", () => settle("show", id)), button("Dismiss", () => settle("dismiss", id))];
    return [name, title, h("div", { className: "actions" }, ...buttons)];
  }

  player.on("tally", (tally) => {
    const state = JSON.stringify([tally.stuck, tally.offers]);
    if (state === drawn) return; // Redrawing would swallow a click.
    drawn = state;
    const count = new Set(tally.stuck.map(({ name }) => name)).size;
    opener.textContent = ["Class", count && `${count} stuck`, tally.offers.length && `${tally.offers.length} offered`].filter(Boolean).join(" · ");
    const rows = tally.stuck.map((one) => [one.name, player.titleOf(one), String(one.tries), h("code", {}, one.text)]);
    stuck.replaceChildren(table(["Name", "Exercise", "Tries", "Last answer"], rows, "Nobody has two wrong tries at an exercise that they have not solved."));
    offered.replaceChildren(table(["From", "View", ""], tally.offers.map(offerRow), "None. An attendee offers a view with the button at the top of any page of the app."));
  });
  return opener;
}
