// The live board, which the player treats as one more lesson: a view from any page, and questions made from it.

import { h } from "../dom.js";

export const BOARD = "live_board";
export const BOARD_VIEW = { lesson: BOARD, step: "view" };
export const isBoardView = (place) => place?.lesson === BOARD && place.step === BOARD_VIEW.step;

// What stands beside the board's picture. `texts` are there only if the sender shared their source.
export function boardNotes({ title, link, texts = [] }, base) {
  const take = link && h("a", { className: "take", href: `${base}#${link.token}`, target: "_blank" }, `Take a copy to ${link.page}`);
  return [h("h1", {}, title), ...texts.map((text) => h("pre", { className: "source" }, text)), ...(take ? [take] : [])];
}

// The presenter's way from the board's view to a question.
export function questionForm(player) {
  const about = h("input", { className: "short", placeholder: "17, 40", maxLength: 80, autocomplete: "off", "aria-label": "Element or thread" });
  const problem = h("p", { className: "problem", role: "alert" });
  const how = h("p", { className: "how" }, "Give an element, and the room clicks who holds it. Give a thread, such as T5 or T5 v2, and they click what it holds.");
  const onsubmit = async (event) => {
    event.preventDefault();
    problem.textContent = "";
    try {
      await player.connection.ask("question", { about: about.value });
      about.value = "";
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  return h("form", { className: "task question", onsubmit }, how, h("div", { className: "actions" }, about, h("button", { className: "primary" }, "Ask the room")), problem);
}
