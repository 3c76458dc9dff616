// The rooms of the server's file: their names and results, and the way to reopen one.

import { h, saveBlob } from "../dom.js";
import { sheet, table } from "./sheet.js";

export async function saveResults(player, code) {
  const csv = await player.connection.ask("results", { code });
  // The byte order mark makes spreadsheets read it as UTF-8.
  saveBlob(`results-${code}.csv`, new Blob(["\ufeff", csv], { type: "text/csv" }));
}

export function roomsDialog(player, own) {
  const [list, footer] = [h("div"), h("div", { className: "actions" })];
  const { dialog, attempt } = sheet("Rooms", list, footer);
  const button = (label, action) => h("button", { className: "plain", onclick: attempt(action) }, label);

  async function reopen(wanted) {
    const { code, secret } = await player.connection.ask("reopen", { code: wanted });
    location.assign(new URL(`present/${code}#${secret}`, player.base));
  }

  function roomRow({ code, name, attendees, answers, last_answer: last }) {
    const field = h("input", { value: name, maxLength: 80, placeholder: "Give it a name", "aria-label": `Name of ${code}` });
    field.onchange = attempt(() => player.connection.ask("name", { code, name: field.value }));
    const way = code === own ? h("b", {}, "This room") : button("Reopen", () => reopen(code));
    const buttons = h("div", { className: "actions" }, button("Results", () => saveResults(player, code)), way);
    return [h("code", {}, code), field, String(attendees), String(answers), last && new Date(last).toLocaleDateString(), buttons];
  }

  async function open() {
    dialog.showModal();
    const rooms = await player.connection.ask("rooms");
    list.replaceChildren(table(["Code", "Name", "Attendees", "Answers", "Last answer", ""], rooms.map(roomRow)));
  }

  footer.append(button("Start a new room", () => reopen("")));
  return h("button", { className: "private", onclick: attempt(open) }, "Rooms");
}
