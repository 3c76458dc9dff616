// The lesson player: where the learner is, and the way between steps.
//
// Its events: welcome, stage, tally (from the server); wandered (the user went elsewhere);
// touched (the user changed a step's text or view); shown (a step or the contents is on the screen);
// pictured (the board has a new picture); listed (the lessons' cards or the steps' buttons have been drawn anew).

import { h } from "../dom.js";
import { BOARD, BOARD_VIEW, isBoardView } from "./board.js";
import { Connection } from "./connection.js";
import { lessonCards, stepButtons } from "./contents.js";
import { randomWord, stepKey } from "./progress.js";
import { StepScreen } from "./step.js";

export const samePlace = (a, b) => a.lesson === b.lesson && a.step === b.step;

// What to say of a place that this course does not have.
function lacking(lessonId, stepId, lesson, step) {
  if (lessonId && !lesson) return `This course has no lesson “${lessonId.slice(0, 60)}”.`;
  return stepId && step && step.id !== stepId ? `This lesson has no step “${stepId.slice(0, 60)}”; here is its first.` : "";
}

export class Player extends EventTarget {
  lessons = [];
  place = null; // {lesson, step}, or {} for the contents.
  back = {}; // The place that the room left for the board.
  revealed = new Set();
  projecting = false; // The whole room sees this window, so it shows none of the presenter's own answers.
  #edition = "";
  #lacking = h("div", { className: "status", role: "alert", onclick: () => (this.#lacking.textContent = "") });

  // `role` is alone, attendee or presenter. `base` is the address of the app.
  constructor(root, { role, base, hello, progress, dark }) {
    super();
    Object.assign(this, { root, role, base, progress, dark });
    this.screen = new StepScreen(this);
    this.status = h("div", { className: "status", role: "status" });
    this.contents = h("div", { className: "contents", hidden: true });
    this.heading = h("span", { className: "lesson-title" });
    this.dots = h("nav", { className: "dots", "aria-label": "Steps" });
    this.previous = h("button", { className: "plain previous", onclick: () => this.turn(-1) });
    this.next = h("button", { className: "plain next", onclick: () => this.turn(1) });
    const all = h("button", { className: "all", onclick: () => this.wander({}) }, "Lessons");
    const top = h("header", {}, h("div", { className: "crumbs" }, all, "›", this.heading), this.dots);
    const side = h("div", { className: "side" }, top, this.screen.text, h("div", { className: "turn" }, this.previous, this.next));
    this.lesson = h("div", { className: "lesson", hidden: true }, side, this.screen.picture.element);
    root.classList.add("player");
    root.append(this.status, this.#lacking, this.contents, this.lesson);
    this.connection = new Connection(base, hello, {
      welcome: (welcome) => this.#welcome(welcome),
      news: (name, content) => this.emit(name, content),
      offline: () => (this.status.textContent = "Reconnecting… Your answers are kept, and are sent when the server is back."),
      refused: (why) => (this.status.textContent = `${why[0].toUpperCase()}${why.slice(1)}.`),
    });
  }

  emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  on(name, handle) {
    this.addEventListener(name, (event) => handle(event.detail));
  }

  setDark(dark) {
    this.dark = dark;
    this.screen.picture.figure.setDark(dark);
  }

  // Of a step, or of a place on the board.
  titleOf({ lesson, step }) {
    if (lesson === BOARD) return isBoardView({ lesson, step }) ? "The board" : `Question ${parseInt(step)}`;
    return this.lessons.find(({ id }) => id === lesson)?.steps.find(({ id }) => id === step)?.title ?? step;
  }

  isSolved(place) {
    return !this.projecting && stepKey(place) in this.progress.now.solved;
  }

  // Go to a step, or to the contents if there is no such lesson. `text` replaces the learner's own draft.
  async go({ lesson: lessonId, step: stepId }, text) {
    const onBoard = lessonId === BOARD && this.role !== "alone";
    const lesson = onBoard ? { id: BOARD, steps: [{ id: stepId }] } : this.lessons.find(({ id }) => id === lessonId);
    const step = lesson && (lesson.steps.find(({ id }) => id === stepId) ?? lesson.steps[0]);
    this.#lacking.textContent = lacking(lessonId, stepId, lesson, step);
    const place = (this.place = step ? { lesson: lesson.id, step: step.id } : {});
    if (!onBoard) this.progress.change((saved) => (saved.place = place));
    this.contents.hidden = Boolean(step);
    this.lesson.hidden = !step;
    this.lesson.classList.toggle("board", onBoard);
    this.#drawProgress();
    if (step) await this.screen.open(place, text);
    else this.screen.leave();
    if (this.place !== place) return;
    this.root.dataset.place = step ? stepKey(place) : "";
    this.emit("shown");
  }

  wander(place) {
    const going = this.go(place);
    this.emit("wandered");
    return going;
  }

  // To the next step, or the one before, on into the neighbouring lesson. From the board, back to the lesson.
  turn(by) {
    if (this.place.lesson === BOARD) return this.wander(by < 0 && !isBoardView(this.place) ? BOARD_VIEW : this.back);
    const places = this.lessons.flatMap((lesson) => lesson.steps.map((step) => ({ lesson: lesson.id, step: step.id })));
    return this.wander(places[places.findIndex((place) => samePlace(place, this.place)) + by] ?? {});
  }

  // An answer waits in the outbox until the server has replied, so neither a reload nor a restart loses it.
  async answer(place, text, key = randomWord()) {
    this.progress.change(({ outbox }) => (outbox[key] = { place, text }));
    const verdict = await this.connection.ask("answer", { ...place, text, key }).catch((error) => ({ problem: error.message }));
    this.progress.change(({ outbox, solved }) => {
      delete outbox[key];
      if (verdict.right) solved[stepKey(place)] = text;
    });
    this.#drawProgress();
    return verdict;
  }

  #welcome(welcome) {
    const [first, changed] = [!this.#edition, welcome.edition !== this.#edition];
    this.status.textContent = "";
    this.lessons = welcome.lessons;
    this.#edition = welcome.edition;
    if (welcome.solved) this.progress.change((saved) => (saved.solved = welcome.solved));
    if (first) for (const [key, { place, text }] of Object.entries(this.progress.now.outbox)) this.answer(place, text, key);
    if (!welcome.solved && welcome.edition !== this.progress.now.edition) this.#judgeAgain(welcome.edition);
    const before = this.place;
    this.emit("welcome", { ...welcome, first });
    if (this.place === before && changed) this.go(this.place ?? this.progress.now.place);
    else this.#drawProgress();
  }

  // The lessons have been edited. In a room, the server does this for each attendee.
  async #judgeAgain(edition) {
    for (const [key, text] of Object.entries(this.progress.now.solved)) {
      const [lesson, step] = key.split("/");
      const verdict = await this.connection.ask("review", { lesson, step, text }).catch(() => ({}));
      if (verdict.right !== false) continue;
      this.progress.change(({ solved, drafts }) => {
        drafts[key] ??= text;
        delete solved[key];
      });
      this.#drawProgress();
    }
    this.progress.change((saved) => (saved.edition = edition));
  }

  #drawProgress() {
    if (!this.place) return;
    const index = this.lessons.findIndex(({ id }) => id === this.place.lesson);
    this.previous.parentNode.hidden = this.place.lesson === BOARD && this.role !== "presenter";
    if (this.place.lesson === BOARD) this.#drawBoard();
    else if (index < 0) this.contents.replaceChildren(...lessonCards(this));
    else this.#drawSteps(index);
    this.emit("listed");
  }

  #drawBoard() {
    this.heading.textContent = this.titleOf(this.place);
    this.dots.replaceChildren();
    Object.assign(this.previous, { hidden: isBoardView(this.place), textContent: "← The board" });
    Object.assign(this.next, { className: "next plain", textContent: this.back.lesson ? "Back to the lesson" : "All lessons" });
  }

  #drawSteps(index) {
    Object.assign(this.previous, { hidden: false, textContent: "← Back" });
    const lesson = this.lessons[index];
    const last = lesson.steps.at(-1).id === this.place.step;
    const exercise = lesson.steps.find(({ id }) => id === this.place.step)?.exercise;
    this.heading.textContent = `${index + 1}. ${lesson.title}`;
    this.dots.replaceChildren(...stepButtons(this, lesson));
    this.next.textContent = !last ? "Next →" : this.lessons[index + 1] ? "Next lesson →" : "All lessons";
    this.next.className = `next ${!exercise || this.isSolved(this.place) ? "primary" : "plain"}`;
  }
}
