// The websocket to the server. It comes back by itself, and asks again whatever had no reply.

const HEARTBEAT = 10_000; // Milliseconds. A link that Wi-Fi has dropped is silent, not closed.
const LONGEST_PAUSE = 2000;

export class Connection {
  #pending = new Map();
  #count = 0;
  #failures = 0;
  #socket = null;
  #welcomed = false;
  #quiet = 0;
  #closed = false;
  #heart;

  // `on` has welcome(result), news(name, content), offline() and refused(why).
  constructor(base, hello, on) {
    Object.assign(this, { hello, on, address: new URL("learn/socket", base).href.replace(/^http/, "ws") });
    this.#connect();
    this.#heart = setInterval(() => this.#beat(), HEARTBEAT);
  }

  // Resolves with the result, however long the server is away; rejects with the server's reason.
  ask(ask, details = {}) {
    const id = ++this.#count;
    return new Promise((resolve, reject) => {
      const message = JSON.stringify({ ...details, id, ask });
      this.#pending.set(id, { message, resolve, reject });
      if (this.#welcomed) this.#socket.send(message);
    });
  }

  close() {
    this.#closed = true;
    clearInterval(this.#heart);
    if (this.#socket) this.#hangUp();
  }

  #connect() {
    if (this.#closed) return;
    const socket = (this.#socket = new WebSocket(this.address));
    this.#quiet = 0;
    socket.onopen = () => socket.send(JSON.stringify({ ...this.hello, id: 0, ask: "hello" }));
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    socket.onclose = () => this.#retry();
  }

  #hangUp() {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
    this.#welcomed = false;
  }

  #retry() {
    this.#hangUp();
    this.on.offline();
    // The random part keeps a whole room from knocking at once.
    const pause = Math.min(LONGEST_PAUSE, 250 * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
    setTimeout(() => this.#connect(), pause);
  }

  #beat() {
    if (!this.#socket) return;
    if (++this.#quiet > 2) this.#retry();
    else if (this.#welcomed && this.#quiet > 1) this.#socket.send(JSON.stringify({ id: -1, ask: "ping" }));
  }

  #receive({ id, result, error, news, content }) {
    this.#quiet = 0;
    if (news) return this.#welcomed && this.on.news(news, content);
    if (id === 0) return this.#greeted(result, error);
    const asked = this.#pending.get(id);
    this.#pending.delete(id);
    if (error === undefined) asked?.resolve(result);
    else asked?.reject(new Error(error));
  }

  #greeted(result, error) {
    if (error !== undefined) {
      // Keep trying: the server may have been restarted with the wrong rooms file.
      this.#hangUp();
      this.on.refused(error);
      return setTimeout(() => this.#connect(), 3 * LONGEST_PAUSE);
    }
    this.#welcomed = true;
    this.#failures = 0;
    for (const { message } of this.#pending.values()) this.#socket.send(message);
    this.on.welcome(result);
  }
}

// Run `action` one call at a time. Of the calls that arrive meanwhile, only the last is made.
export function oneAtATime(action) {
  let running = false;
  let waiting = null;
  return async (...details) => {
    waiting = details;
    if (running) return;
    running = true;
    try {
      while (waiting) {
        const next = waiting;
        waiting = null;
        await action(...next);
      }
    } finally {
      running = false;
    }
  };
}
