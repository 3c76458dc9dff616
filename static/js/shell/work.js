// The visitor's work, which this tab keeps: each page's state and its history, and the edits that the server lacks.

const WORK = "tilescope.work";
const WORK_VERSION = 1;
const MOST_STEPS = 100;
const MOST_HISTORY = 30_000_000; // Characters of one page's earlier states.

function storedWork() {
  try {
    const stored = JSON.parse(sessionStorage.getItem(WORK));
    return stored?.version === WORK_VERSION ? stored : {};
  } catch {
    return {};
  }
}

export class Work {
  page = ""; // The one that is open.
  tokens = {}; // By page, as are the next two.
  past = {};
  future = {};
  files = {}; // What a page keeps beside its state, by name.
  edits = []; // { key, slot, message, patch }; and while a control stands for it, { control, serial }.

  constructor() {
    const stored = storedWork();
    for (const name of Object.keys(this)) this[name] = stored[name] ?? this[name];
  }

  // `keyOf` names an edit's control. Where storage is short the history goes first, and then the files.
  save(keyOf) {
    const edits = this.edits.map(({ control, serial, ...edit }) => ({ ...edit, key: keyOf(control) ?? edit.key }));
    const whole = { version: WORK_VERSION, ...this, edits };
    const short = { ...whole, past: {}, future: {} };
    for (const kept of [whole, short, { ...short, files: {} }]) {
      try {
        sessionStorage.setItem(WORK, JSON.stringify(kept));
        return true;
      } catch {}
    }
    try {
      sessionStorage.removeItem(WORK); // A reload must not bring back older work than the address has.
    } catch {}
    return false;
  }

  // The server's latest state of a page. With `isStep`, Undo comes back to the one before.
  record(page, token, isStep) {
    const before = this.tokens[page];
    this.page = page;
    this.tokens[page] = token;
    if (!before || before === token) return;
    const past = (this.past[page] ??= []);
    if (isStep) {
      past.push(before);
      this.future[page] = [];
    }
    if (past.at(-1) === token) past.pop(); // The step has undone itself.
    while (past.length > MOST_STEPS || past.reduce((sum, one) => sum + one.length, 0) > MOST_HISTORY) past.shift();
  }

  // `way` is "past" or "future".
  canGo(way) {
    return Boolean(this[way][this.page]?.length);
  }

  // Gives the token to open.
  go(way) {
    const { page } = this;
    (this[way === "past" ? "future" : "past"][page] ??= []).push(this.tokens[page]);
    return (this.tokens[page] = this[way][page].pop());
  }

  add(edit) {
    this.edits = [...this.edits.filter(({ control, slot }) => control !== edit.control || slot !== edit.slot), edit];
  }

  // The server has handled every message up to this one.
  acknowledge(heard) {
    this.edits = this.edits.filter(({ serial }) => !(serial <= heard));
  }
}
