// The presenter's dialogs.

import { h } from "../dom.js";

// `attempt(action)` gives a handler that shows the server's refusal in the dialog.
export function sheet(title, ...parts) {
  const problem = h("p", { className: "refusal", role: "alert" });
  const close = h("button", { className: "plain", onclick: () => dialog.close() }, "Close");
  const dialog = h("dialog", { className: "sheet", "aria-label": title }, h("header", {}, h("h2", {}, title), close), problem, ...parts);
  document.body.append(dialog);
  const attempt = (action) => async () => {
    problem.textContent = "";
    await action().catch((error) => (problem.textContent = error.message));
  };
  return { dialog, attempt };
}

export function table(headings, rows, ifEmpty = "") {
  const line = (tag, cells) => h("tr", {}, ...cells.map((cell) => h(tag, {}, cell)));
  return rows.length ? h("table", {}, line("th", headings), ...rows.map((cells) => line("td", cells))) : h("p", { className: "none" }, ifEmpty);
}
