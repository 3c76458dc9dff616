// One step on the screen: its prose and exercise on the left, and its picture on the right.

import { debounced, h } from "../dom.js";
import { boardNotes, isBoardView } from "./board.js";
import { oneAtATime } from "./connection.js";
import { formFor, pickedAnswer } from "./form.js";
import { Picture, goalItems, prose } from "./picture.js";
import { stepKey } from "./progress.js";

export class StepScreen {
  opened = null; // What the server said of the step, with its `place`.
  #form = null;
  #target = null; // The panel in which a click is an answer.
  #board = 0; // The id of the board's view that is drawn, or on its way.
  #turn = 0; // A reply is shown only if nothing has been asked since.

  constructor(player) {
    this.player = player;
    this.picture = new Picture(player, { select: (pick) => this.#picked(pick), move: () => player.emit("touched") });
    this.text = h("article", { tabIndex: -1 });
    this.goals = h("ul", { className: "goals" });
    this.problem = h("pre", { className: "problem", role: "alert" });
    this.extras = h("div", { className: "extras" }); // For the presenter.
    this.check = h("button", { className: "primary check", onclick: () => this.#submit() }, "Check");
    // On a phone the picture is below the question, so a tap is checked from there.
    this.confirm = h("button", { className: "primary confirm", hidden: true, onclick: () => this.#submit() });
    this.picture.element.append(this.confirm);
    this.notes = h("div", { className: "notes" }); // Beside the board.
    this.hint = h("button", { className: "plain" }, "Hint");
    this.solution = h("button", { className: "plain solution", onclick: () => this.showSolution() }, "Show the solution");
    this.#redrawSoon = debounced(() => this.#redraw(), 80);
  }

  // The editor's text, or null if it is the lesson's own.
  get edited() {
    const editor = this.opened?.editor;
    return editor && this.#form.read() !== editor.text ? this.#form.read() : null;
  }

  // With `text`, that is shown in place of the learner's own draft.
  async open(place, text) {
    this.leave();
    const { drafts, solved } = this.player.progress.now;
    const [answer, turn] = [solved[stepKey(place)], this.#turn];
    let draft = text === undefined ? (drafts[stepKey(place)] ?? answer) : text;
    const opened = await this.#ask("open", place, {});
    if (turn !== this.#turn) return;
    if (opened.problem) return this.text.replaceChildren(h("pre", { className: "problem" }, opened.problem));
    if (opened.exercise ? this.player.projecting : text === undefined && !this.#keepsDraft(opened)) draft = null;
    await this.picture.show({}); // So that no pin or zoom is carried over.
    if (turn !== this.#turn) return;
    this.opened = { ...opened, place };
    this.#lay();
    if (draft != null) this.#form?.write(draft);
    await this.#showPicture(opened.picture);
    if (turn !== this.#turn) return;
    if (opened.exercise && answer !== undefined && draft === answer) await this.review(answer);
    else if (this.edited !== null) await this.#redraw();
  }

  leave() {
    this.#redrawSoon.cancel();
    this.#turn++;
    this.#board = 0;
    this.opened = null;
    // Until the next step has come, this one's controls would take clicks and typing, and lose them.
    this.text.querySelector(".task")?.remove();
    this.#form?.element.remove();
  }

  // Show the presenter's text, without making it this learner's draft.
  async mirror(text) {
    if (!this.opened?.editor || this.opened.exercise || text === this.edited) return;
    this.#form.write(text ?? this.opened.editor.text);
    await this.#redraw();
  }

  async mirrorBoard(board) {
    if (!isBoardView(this.opened?.place) || board <= this.#board) return;
    this.#board = board;
    await this.#redraw();
  }

  // The class's first tries, in place of the picture.
  async showHeat() {
    const turn = ++this.#turn;
    const picture = await this.#ask("heat", this.opened.place, {});
    if (turn !== this.#turn) return;
    this.#target = null;
    if (picture.problem) this.#complain(picture.problem);
    else await this.picture.show(picture);
  }

  // Draw the verdict on an answer, without recording it.
  async review(text, heading) {
    const turn = ++this.#turn;
    const verdict = await this.#ask("review", this.opened.place, { text });
    if (turn === this.#turn) await this.#showVerdict(verdict, heading, heading && text);
  }

  async showSolution() {
    if (!this.opened?.exercise) return;
    const turn = ++this.#turn;
    const verdict = await this.#ask("solution", this.opened.place, {});
    if (turn === this.#turn) await this.#showVerdict(verdict, "Solution.", verdict.text);
  }

  // Take a verdict or a solution off the picture.
  async clear() {
    if (this.opened) await this.#redraw();
  }

  updateButtons() {
    const { role, revealed } = this.player;
    this.solution.hidden = role === "attendee" && !(this.opened && revealed.has(stepKey(this.opened.place)));
  }

  #ask(ask, place, details) {
    return this.player.connection.ask(ask, { ...place, ...details }).catch((error) => ({ problem: error.message }));
  }

  #lay() {
    const { title, exercise, editor } = this.opened;
    this.#form = formFor(this.opened, { change: () => this.#changed(), submit: () => this.#submit() });
    const parts = isBoardView(this.opened.place) ? [this.notes, this.extras] : [h("h1", {}, title), prose(this.opened.prose)];
    if (exercise) {
      const hint = Object.assign(prose(exercise.hint, "prose hint"), { hidden: true });
      Object.assign(this.hint, { hidden: !exercise.hint, onclick: () => (hint.hidden = !hint.hidden) });
      const short = !editor && !exercise.options.length;
      const actions = h("div", { className: "actions" }, ...(short ? [this.#form.element] : []), this.check, this.hint, this.solution);
      const fields = short ? [] : [this.#form.element];
      parts.push(h("section", { className: "task" }, prose(exercise.ask), ...fields, this.goals, this.problem, actions, hint), this.extras);
    } else parts.push(...(editor ? [this.#form.element] : []), this.problem);
    this.text.replaceChildren(...parts);
    this.text.scrollTop = this.player.lesson.scrollTop = 0;
    this.extras.replaceChildren();
    this.confirm.hidden = true;
    this.check.disabled = false;
    this.check.textContent = "Check";
    this.updateButtons();
  }

  #complain(problem = "") {
    this.problem.textContent = problem;
    if (problem) this.problem.scrollIntoView({ block: "nearest" });
  }

  async #showPicture(picture) {
    this.#complain(picture.problem);
    this.picture.say();
    this.goals.replaceChildren(...goalItems(picture.goals));
    if (picture.problem) return this.picture.fade();
    this.#target = picture.target;
    if (picture.board) {
      this.#board = Math.max(this.#board, picture.board);
      this.opened.picture = picture;
      this.notes.replaceChildren(...boardNotes(picture, this.player.base));
      this.player.emit("pictured");
    }
    const { lesson, projecting, role } = this.player;
    lesson.classList.toggle("bare", Boolean(picture.board) && !picture.texts?.length && (projecting || role === "attendee"));
    await this.picture.show(picture.board ? { ...picture, link: null } : picture);
  }

  // The form keeps the goals of its own text.
  async #showQuoted(picture) {
    this.#target = picture.target;
    if (picture.problem) this.picture.fade();
    else await this.picture.show(picture);
  }

  // `quoted` is the answer, where it is not the one in the learner's own form.
  async #showVerdict(verdict, heading, quoted) {
    if (verdict.problem) return this.#complain(verdict.problem);
    const shown = quoted ? this.#showQuoted(verdict.picture) : this.#showPicture(verdict.picture);
    const answer = quoted && { text: quoted, goals: verdict.picture.goals };
    this.picture.say(verdict.right ? "right" : "wrong", heading ?? (verdict.right ? "Right." : "Not yet."), verdict.say, verdict.more, answer);
    await shown;
  }

  #redrawSoon;
  #draw = oneAtATime(async (turn) => {
    if (turn !== this.#turn) return;
    const picture = await this.#ask("draw", this.opened.place, { text: this.edited });
    if (turn === this.#turn) await this.#showPicture(picture);
  });

  #redraw() {
    return this.#draw(++this.#turn);
  }

  // What a presenter types to make a point is gone once they move on, so the next class starts from the lesson.
  #keepsDraft({ exercise }) {
    return this.player.role !== "presenter" || (Boolean(exercise) && !this.player.projecting);
  }

  #changed() {
    if (!this.opened) return;
    const key = stepKey(this.opened.place);
    if (this.#keepsDraft(this.opened)) this.player.progress.change(({ drafts }) => (drafts[key] = this.#form.read()));
    if (this.opened.editor) this.#redrawSoon();
    else this.#complain();
    this.player.emit("touched");
  }

  #picked(pick) {
    const answer = pickedAnswer(this.opened && this.#target, pick);
    if (answer === null) return this.player.emit("touched");
    this.#form.write(answer);
    Object.assign(this.confirm, { hidden: false, textContent: `Check ${answer}` });
    this.#changed();
  }

  async #submit() {
    const { opened } = this;
    if (!opened?.exercise || this.check.disabled) return;
    const text = this.#form.read();
    if (!text.trim()) return this.#complain(this.#target ? "Click a cell of the picture first." : "Give an answer first.");
    this.#redrawSoon.cancel();
    const turn = ++this.#turn;
    Object.assign(this.check, { disabled: true, textContent: "Checking…" });
    const verdict = await this.player.answer(opened.place, text);
    if (this.opened === opened) Object.assign(this.check, { disabled: false, textContent: "Check" });
    if (turn !== this.#turn) return;
    this.confirm.hidden = true;
    await this.#showVerdict(verdict);
    this.picture.verdict.scrollIntoView({ block: "nearest" });
  }
}
