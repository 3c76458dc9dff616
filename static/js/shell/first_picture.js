// Explore's example comes with the page, and is drawn before Panel's scripts have started. The live picture takes its place.

import { h } from "../dom.js";
import { render } from "../views.js";

function shadowed(css, ...children) {
  const host = h("div");
  host.attachShadow({ mode: "closed" }).append(h("style", {}, css), ...children);
  return host;
}

// This resolves once the picture has been painted. `views` has the parameters of that component.
export async function drawFirstPicture(cover, { headline, views, styles, height }, dark) {
  const [words, el] = [h("div", { innerHTML: headline }), h("div", { className: "views" })];
  const drawn = new Promise((resolve) => new MutationObserver(resolve).observe(el, { attributeFilter: ["data-drawn"] }));
  cover.style.height = height;
  cover.append(shadowed(styles.reports, words), shadowed(styles.views, el));
  render({ model: { ...views, dark, on() {} }, el });
  await drawn;
  cover.dataset.drawn = "";
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}
