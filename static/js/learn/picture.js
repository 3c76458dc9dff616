// The right side of a step: the figure, and what is said about it.

import { h } from "../dom.js";
import { mountFigure } from "../figure.js";

// `html` comes from the server, which has escaped the lesson's own text. A learner's text never goes here.
export const prose = (html, className = "prose") => h("div", { className, innerHTML: html });

export const goalItems = (goals = []) => goals.map(({ text, met }) => h("li", { className: met ? "met" : "" }, text));

export class Picture {
  #zoom = "{}"; // As it last was. A figure also moves by itself, and that is not the user's doing.
  #isRestoring = false;

  // `on` has select(pick) and move(), for what the user does.
  constructor(player, on) {
    this.player = player;
    this.verdict = h("div", { className: "verdict", role: "status" });
    const canvas = h("div");
    this.holder = h("div", { className: "canvas" }, canvas);
    this.caption = h("div", { className: "caption" });
    this.element = h("div", { className: "exhibit" }, this.verdict, this.holder, this.caption);
    const onMove = () => {
      if (!this.#noteZoom() || this.#isRestoring) return;
      this.holder.classList.toggle("held", this.#zoom !== "{}");
      on.move();
    };
    this.figure = mountFigure(canvas, { dark: player.dark, onSelect: on.select, onMove });
    this.#letSwipesScroll();
  }

  // Says whether it has changed.
  #noteZoom() {
    const before = this.#zoom;
    return before !== (this.#zoom = JSON.stringify(this.figure.state().windows));
  }

  // One finger scrolls the page, even over the presenter's zoom. It pans only what the learner has enlarged.
  #letSwipesScroll() {
    const fingers = new Set();
    const on = (type, handle) => this.holder.addEventListener(type, (event) => event.pointerType === "touch" && handle(event), true);
    on("pointerdown", (event) => fingers.add(event.pointerId));
    for (const type of ["pointerup", "pointercancel"]) on(type, (event) => fingers.delete(event.pointerId));
    on("pointermove", (event) => fingers.size < 2 && !this.holder.matches(".held, :has(.filled)") && event.stopPropagation());
  }

  async #unasked(change) {
    this.#isRestoring = true;
    try {
      await change();
    } finally {
      this.#isRestoring = false;
      this.#noteZoom();
      if (this.#zoom === "{}") this.holder.classList.remove("held");
    }
  }

  async show({ figure, caption = [], link }) {
    this.element.classList.remove("stale");
    this.element.classList.toggle("empty", !figure);
    const [finding = "", ...rest] = caption;
    const target = this.player.role === "alone" ? "" : "_blank";
    const open = link ? [h("a", { href: `${this.player.base}#${link.token}`, target }, `Open in ${link.page}`)] : [];
    this.caption.replaceChildren(...(finding ? [h("b", {}, finding), " ", h("span", {}, rest.join(" ")), " "] : []), ...open);
    await this.#unasked(() => this.figure.show(figure ?? null));
  }

  // Take the presenter's pin and zoom. With no `pick`, the figure's own selection is the pin.
  async restore({ pick, windows }) {
    this.holder.classList.remove("held");
    await this.#unasked(async () => {
      await this.figure.ready;
      if (pick === undefined) this.figure.follow(this.figure.figure?.given ?? null);
      await this.figure.restore({ pick, windows });
    });
  }

  // `tone` is right or wrong. With no arguments, nothing is said. `quoted` is {text, goals} of someone else's answer.
  say(tone = "", heading = "", words = "", html = "", quoted = null) {
    this.verdict.className = `verdict ${tone}`;
    const said = h("div", {}, h("p", {}, h("b", {}, heading), " ", words), prose(html));
    const answer = quoted ? [h("figure", {}, h("pre", {}, quoted.text), h("ul", { className: "goals" }, ...goalItems(quoted.goals)))] : [];
    this.verdict.replaceChildren(...(tone ? [said, ...answer] : []));
  }

  // The last good picture stays, dimmed.
  fade() {
    this.element.classList.add("stale");
  }
}
