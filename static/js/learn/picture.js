// The right side of a step: the figure, and what is said about it.

import { h } from "../dom.js";
import { mountFigure } from "../figure.js";

// `html` comes from the server, which has escaped the lesson's own text. A learner's text never goes here.
export const prose = (html, className = "prose") => h("div", { className, innerHTML: html });

export class Picture {
  // `on` has select(pick) and move().
  constructor(player, on) {
    this.player = player;
    this.verdict = h("div", { className: "verdict", role: "status" });
    this.canvas = h("div", { className: "canvas" });
    this.caption = h("div", { className: "caption" });
    this.element = h("div", { className: "picture" }, this.verdict, this.canvas, this.caption);
    this.figure = mountFigure(this.canvas, { dark: player.dark, onSelect: on.select, onMove: on.move });
  }

  async show({ figure, caption = [], link }) {
    this.element.classList.remove("stale");
    this.element.classList.toggle("empty", !figure);
    const [finding = "", ...rest] = caption;
    const target = this.player.role === "alone" ? "" : "_blank";
    const open = link ? [h("a", { href: `${this.player.base}#${link.token}`, target }, `Open in ${link.page}`)] : [];
    this.caption.replaceChildren(...(finding ? [h("b", {}, finding), " ", h("span", {}, rest.join(" ")), " "] : []), ...open);
    await this.figure.show(figure ?? null);
  }

  // `tone` is right or wrong. With no arguments, nothing is said.
  say(tone = "", heading = "", words = "", html = "", quoted = "") {
    this.verdict.className = `verdict ${tone}`;
    const said = h("div", {}, h("p", {}, h("b", {}, heading), " ", words), prose(html));
    this.verdict.replaceChildren(...(tone ? [said, ...(quoted ? [h("pre", {}, quoted)] : [])] : []));
  }

  // The last good picture stays, dimmed.
  fade() {
    this.element.classList.add("stale");
  }
}
