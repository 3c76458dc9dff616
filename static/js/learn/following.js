// Keeping up with the presenter: their step, their text and their view, and the solutions that they reveal.

import { isBoardView } from "./board.js";
import { samePlace } from "./player.js";
import { stepKey } from "./progress.js";

export class Follower {
  stage = { revision: -1, place: {}, revealed: [] };
  steps = true; // Whether the presenter's steps are followed,
  view = true; // and what they do within this one.

  // `own(place)` says whether this window is the one that steered there. `changed()` is called on any change.
  constructor(player, { own = () => false, changed = () => {} }) {
    Object.assign(this, { player, own, changed });
    player.on("stage", (stage) => this.#take(stage));
    player.on("welcome", ({ stage, first }) => this.#take(stage, first));
    player.on("shown", () => this.#arrive());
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
    player.back = stage.place.back ?? player.back;
    player.revealed = new Set(stage.revealed);
    player.screen.updateButtons();
    if (this.steps && !this.own(stage.place)) {
      if (moved) this.rejoin();
      else this.#mirror();
    }
    // A solution appears by itself only for those who are on that step with the presenter.
    if (this.together && player.revealed.has(key) !== wasRevealed && key === stepKey(player.place)) {
      if (wasRevealed) player.screen.clear();
      else player.screen.showSolution();
    }
    this.changed();
  }

  // A revealed solution is there whenever the room comes to its step. An attendee who solved it keeps their own.
  #arrive() {
    const { player } = this;
    const key = stepKey(player.place);
    const isDue = player.role === "presenter" || (this.together && !(key in player.progress.now.solved));
    if (isDue && player.revealed.has(key)) player.screen.showSolution();
    else this.#mirror();
  }

  async #mirror() {
    const { screen } = this.player;
    const wanted = () => this.steps && this.view && this.together && screen.opened && !this.own(this.stage.place);
    // One who has zoomed the board keeps their zoom, and still gets its edits.
    if (this.together && isBoardView(this.stage.place)) await screen.mirrorBoard(this.stage.board);
    else if (wanted()) await screen.mirror(this.stage.place.text ?? null);
    if (wanted() && this.stage.place.view) await screen.picture.restore(this.stage.place.view);
  }
}
