// Keeping up with the presenter: their step, their text and their view, and the solutions that they reveal.

import { samePlace } from "./player.js";
import { stepKey } from "./progress.js";

export class Follower {
  stage = { revision: -1, place: {}, revealed: [] };
  steps = true; // Whether the presenter's steps are followed,
  view = true; // and what they do within this one.
  #restoring = false;

  // `own(place)` says whether this window is the one that steered there. `changed()` is called on any change.
  constructor(player, { own = () => false, changed = () => {} }) {
    Object.assign(this, { player, own, changed });
    player.on("stage", (stage) => this.#take(stage));
    player.on("welcome", ({ stage, first }) => this.#take(stage, first));
    player.on("shown", () => this.#mirror());
  }

  // True while the picture is being moved for the user, not by them.
  get restoring() {
    return this.#restoring;
  }

  get together() {
    return Boolean(this.player.place) && samePlace(this.player.place, this.stage.place);
  }

  rejoin() {
    this.steps = this.view = true;
    const { place } = this.stage;
    if (this.together) this.#mirror();
    else this.player.go(place, "text" in place ? place.text : undefined);
    this.changed();
  }

  #take(stage, first = false) {
    if (stage.revision === this.stage.revision) return;
    const { player } = this;
    const moved = first || !samePlace(stage.place, this.stage.place);
    const key = player.place ? stepKey(player.place) : "";
    const wasRevealed = player.revealed.has(key);
    this.stage = stage;
    player.revealed = new Set(stage.revealed);
    player.screen.updateButtons();
    if (this.steps && !this.own(stage.place)) {
      if (moved) this.rejoin();
      else this.#mirror();
    }
    // A solution appears by itself only for those who are on that step with the presenter.
    if (this.together && !moved && player.revealed.has(key) !== wasRevealed) {
      if (wasRevealed) player.screen.clear();
      else player.screen.showSolution();
    }
    this.changed();
  }

  async #mirror() {
    const { screen } = this.player;
    const wanted = () => this.steps && this.view && this.together && screen.opened && !this.own(this.stage.place);
    if (wanted()) await screen.mirror(this.stage.place.text ?? null);
    if (!wanted() || !this.stage.place.view) return;
    this.#restoring = true;
    try {
      await screen.picture.figure.restore(this.stage.place.view);
    } finally {
      this.#restoring = false;
    }
  }
}
