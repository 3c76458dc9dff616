// A button that opens a saved report, for those who would rather not drop it on the page.

import { press } from "./acts.js";
import { h, readFiles } from "./dom.js";

export function render({ model, el }) {
  const chooser = h("input", { type: "file", accept: ".json,application/json", hidden: true });
  chooser.onchange = async () => {
    if (chooser.files.length) press(model, { drop: await readFiles(chooser.files) });
    chooser.value = "";
  };
  const button = h("button", { className: "plain", "aria-label": "Open a report", onclick: () => chooser.click() }, "Open");
  el.append(button, chooser);
}
