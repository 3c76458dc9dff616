// A legend's entry, from a Key of app/figures/figure.py.

import { h } from "./dom.js";

export function legendKey({ colours = [], text, sign = "" }) {
  const swatch = h("i", { className: `swatch ${sign}` });
  if (sign === "outline") swatch.style.borderColor = colours[0] ?? "";
  else if (colours.length) swatch.style.setProperty("--fill", `linear-gradient(90deg, ${[colours[0], ...colours].slice(colours.length > 1).join()})`);
  return h("span", { className: "key" }, ...(colours.length || sign ? [swatch] : []), text);
}
