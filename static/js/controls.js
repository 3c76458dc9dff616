// One control, or a toolbar of them. Each is given a model of its own, with only its part of the whole.

import { h } from "./dom.js";
import { renderField } from "./field.js";
import { renderPiece } from "./piece.js";

function control(model, part, style) {
  const shown = () => JSON.parse(model.parts)[part];
  const own = { shown: shown(), send_msg: (message) => model.send_msg({ ...message, part }) };
  const el = h("div", { className: own.shown.piece ? "piece" : "field" });
  Object.assign(el.style, style);
  const update = (own.shown.piece ? renderPiece : renderField)(own, el);
  function follow() {
    el.hidden = Boolean(own.shown.hidden);
    update();
  }
  // A list that is drawn again would lose a choice which the server has yet to hear of.
  model.on("parts", () => {
    if (JSON.stringify(shown()) === JSON.stringify(own.shown)) return;
    own.shown = shown();
    follow();
  });
  follow();
  return el;
}

export function render({ model, el }) {
  const draw = (item) => (Array.isArray(item) ? h("div", { className: "group" }, ...item.map(draw)) : control(model, item.part, item.style));
  el.append(model.groups.length ? draw(model.groups) : control(model, 0, {}));
}
