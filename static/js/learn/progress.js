// What this browser remembers: where the learner is, what they have typed and solved, and answers still to send.

const PROGRESS_VERSION = 1;

export function randomWord() {
  // Not randomUUID, which plain http on a LAN lacks.
  return [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const stepKey = ({ lesson, step }) => `${lesson}/${step}`;

export class Progress {
  #saved = { version: PROGRESS_VERSION, place: {}, solved: {}, drafts: {}, outbox: {} };
  #writable = true;

  // Each room has progress of its own, apart from that of learning alone.
  constructor(scope) {
    this.name = `tilescope.learn.${scope}`;
    this.change(() => {});
  }

  // What is stored, without storing anything.
  static peek(scope) {
    try {
      return JSON.parse(localStorage.getItem(`tilescope.learn.${scope}`)) ?? {};
    } catch {
      return {};
    }
  }

  get now() {
    return this.#saved;
  }

  // Read first, so that two tabs do not undo each other. Without storage, progress lasts as long as the page.
  change(edit) {
    try {
      const stored = this.#writable && JSON.parse(localStorage.getItem(this.name));
      if (stored?.version === PROGRESS_VERSION) Object.assign(this.#saved, stored);
      else if (stored?.version > PROGRESS_VERSION) this.#writable = false;
    } catch {}
    edit(this.#saved);
    try {
      if (this.#writable) localStorage.setItem(this.name, JSON.stringify(this.#saved));
    } catch {
      this.#writable = false;
    }
  }
}
