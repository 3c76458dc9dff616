// The line to the server. It counts what is sent, notices when the server is gone, and carries on with the next one.

import { FLUSH } from "../acts.js";
import { Session, nextPage, pause, readPage, serverAnswers } from "./session.js";

const SILENCE = 2000; // A message with no reply for this long may have gone into a dead connection.

export class Line {
  sent = 0; // The serial number of the last message.
  heard = 0; // That of the last which the server has handled.
  pending = true; // The server is working on the answer.
  #shown = null;
  #session = null; // The newest, which is hidden until it has caught up.
  #ready = false; // It is shown, and alive.
  #silent = false;
  #watching = false;
  #patience = SILENCE;
  #waiters = [];

  // `on` has hello(), which gives a session's first message; news(news); changed(); and lost(count) of edits.
  constructor(slots, work, on) {
    Object.assign(this, { slots, work, on });
  }

  get isUp() {
    return this.#ready && !this.#silent;
  }

  // Whether the screen shows a session that has stopped answering.
  get isLost() {
    return this.#silent || this.#shown !== this.#session || Boolean(this.#session?.isOver);
  }

  get isSettled() {
    return this.heard >= this.sent;
  }

  async run() {
    const first = readPage(document);
    for (let page = first, failures = 0; ; page = await nextPage(failures++)) {
      if (`${page.scripts}` !== `${first.scripts}`) return location.reload(); // The server is another release.
      const session = (this.#session = new Session(this.slots, Boolean(this.#shown)));
      this.#shown ??= session;
      session.open(page.token);
      this.#catchUp(session);
      await session.ended;
      if (this.#ready) failures = 0;
      session.isOver = true;
      this.#ready = this.#silent = false;
      for (const edit of this.work.edits) delete edit.serial;
      if (session !== this.#shown) session.remove();
      this.on.changed();
    }
  }

  // A session's wire has been drawn.
  wired(model) {
    const session = this.#session;
    if (!session.owns(model)) return;
    session.wire = model;
    model.on("msg:custom", (news) => session.isOver || this.#hear(news));
    this.#send(model, this.on.hello());
  }

  // With no model, the message is for the shell.
  press(model, message) {
    if (!this.isUp) return false;
    dispatchEvent(new Event(FLUSH));
    this.#send(model ?? this.#session.wire, message);
    return true;
  }

  edit(control, message, { slot = "", base = null, patch }) {
    const edit = { control, slot, message, patch };
    this.work.add(edit);
    if (this.#ready) edit.serial = this.#send(control.model, { ...message, base });
    this.on.changed();
  }

  // Gives a function from a control on the screen to its key.
  keys() {
    const controls = this.work.edits.length ? [...this.#shown.controls()] : [];
    return (control) => controls.find(([, other]) => other === control)?.[0];
  }

  // Resolves once `done()` holds, which is asked whenever the server has spoken.
  until(done) {
    return new Promise((resolve) => (done() ? resolve() : this.#waiters.push({ done, resolve })));
  }

  #send(model, message) {
    model.send_msg({ ...message, "#": ++this.sent });
    if (this.#ready) this.#watch();
    this.on.changed();
    return this.sent;
  }

  #hear(news) {
    Object.assign(this, { heard: news.heard, pending: news.pending });
    this.#silent = false;
    this.work.acknowledge(news.heard);
    this.on.news(news);
    this.on.changed();
    this.#waiters = this.#waiters.filter(({ done, resolve }) => !done() || resolve());
  }

  // A busy server is silent too. So a session is given up only if it stays silent while the server answers others.
  async #watch() {
    if (this.#watching) return;
    this.#watching = true;
    const session = this.#session;
    const stalls = async (milliseconds) => {
      const [heard, unsent] = [this.heard, session.unsentBytes];
      await Promise.race([pause(milliseconds), this.until(() => this.heard !== heard)]);
      await pause(50); // After a long task in the page, the reply may be waiting behind the timer.
      return !session.isOver && this.heard === heard && session.unsentBytes === unsent;
    };
    while (!this.isSettled && !session.isOver) {
      if (!(await stalls(SILENCE))) continue;
      this.#silent = true;
      this.on.changed();
      if ((await serverAnswers()) && this.#silent && (await stalls(this.#patience))) {
        this.#patience *= 2; // In case it is only a slow network.
        session.end();
        await session.ended;
      }
    }
    this.#watching = false;
  }

  // Give a new session the edits that the last one lacked, and then put it in that one's place.
  async #catchUp(session) {
    const isBehind = () => dispatchEvent(new Event(FLUSH)) && this.work.edits.length > 0;
    await this.until(() => session.wire && this.isSettled);
    while (!session.isOver && (session !== this.#shown || isBehind())) {
      await this.until(() => this.isSettled && !this.pending);
      const controls = await this.#drawn(session);
      if (session.isOver) return;
      if (isBehind()) this.#replay(controls);
      else this.#swap(session, controls);
    }
    this.#ready ||= !session.isOver;
    this.on.changed();
  }

  // The session's controls, once it has one for each edit and for the caret, or has had its time.
  async #drawn(session) {
    for (let tries = 0; ; tries++) {
      await pause(50);
      const [controls, keyOf] = [session.controls(), this.keys()];
      const focused = [...this.#shown.controls()].filter(([, control]) => control.leave?.()).map(([key]) => key);
      const wanted = [...focused, ...this.work.edits.map(({ control, key }) => keyOf(control) ?? key)];
      if (tries > 40 || wanted.every((key) => controls.has(key))) return controls;
    }
  }

  #replay(controls) {
    const [keyOf, count] = [this.keys(), this.work.edits.length];
    this.work.edits = this.work.edits.filter((edit) => {
      const control = controls.get(keyOf(edit.control) ?? edit.key);
      if (control) edit.serial = this.#send(control.model, edit.message);
      return control;
    });
    if (this.work.edits.length < count) this.on.lost(count - this.work.edits.length);
  }

  #swap(session, controls) {
    if (session === this.#shown) return;
    const left = [...this.#shown.controls()].map(([key, control]) => [key, control.leave?.()]);
    session.show();
    this.#shown.remove();
    this.#shown = session;
    for (const [key, held] of left) if (held) controls.get(key)?.resume(held);
  }
}
