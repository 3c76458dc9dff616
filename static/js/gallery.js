// A button that opens the examples as thumbnails. They are asked for only then.

import { press } from "./acts.js";
import { h } from "./dom.js";

export function render({ model, el }) {
  const shelves = h("div", { className: "shelves" });
  const close = h("button", { className: "close", "aria-label": "Close the gallery", onclick: () => dialog.close() }, "×");
  const dialog = h("dialog", { "aria-label": "Gallery" }, h("header", {}, h("h2", {}, "Open an example"), close), shelves);
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  const open = () => {
    if (!model.cards.length) press(model, { opened: true });
    dialog.showModal();
  };
  el.append(h("button", { className: "opener", "aria-haspopup": "dialog", onclick: open }, "Gallery"), dialog);

  function card([title, , image]) {
    const onclick = () => {
      dialog.close();
      press(model, { chosen: title });
    };
    return h("button", { className: "card", onclick }, h("img", { src: image, alt: "" }), title);
  }

  function update() {
    const groups = [...new Set(model.cards.map(([, group]) => group))];
    const shelf = (name) => h("section", {}, h("h3", {}, name), h("div", { className: "cards" }, ...model.cards.filter(([, group]) => group === name).map(card)));
    shelves.replaceChildren(...(groups.length ? groups.map(shelf) : [h("p", { role: "status" }, "Drawing the examples…")]));
  }
  model.on("cards", update);
  update();
}
