// The address follows the open page's state, so that Back, Forward and Copy link work.

import { debounced, fromBase64, inflate } from "../dom.js";
import { NEW_ADDRESS, readToken, writeToken } from "../fragment.js";

const PAUSE = 150; // The address is written after this pause, since writing it is slow and browsers limit it.
const checksum = (token) => token.slice(-16); // A token ends in zlib's checksum.

export class Address {
  #waiting = null; // { token, push }
  #visited = new Set([""]);

  // `changed` is called when `isBehind` may have changed.
  constructor(changed) {
    this.write = debounced(() => {
      const { token, push } = this.#waiting;
      if (token !== readToken()) writeToken(token, push);
      this.#waiting = null;
      changed();
    }, PAUSE);
  }

  get isBehind() {
    return Boolean(this.#waiting);
  }

  // With `push`, Back comes to the address as it is now.
  follow(token, push) {
    this.#visited.add(checksum(token)).add(checksum(readToken()));
    if (token === (this.#waiting?.token ?? readToken())) return;
    this.#waiting = { token, push: push || this.#waiting?.push };
    this.write();
    dispatchEvent(new Event(NEW_ADDRESS));
  }

  // The browser has gone to another address. Gives whether that is Back or Forward, and not a new link.
  moved() {
    this.write.cancel();
    this.#waiting = null;
    return this.#visited.has(checksum(readToken()));
  }
}

// A token with edits made to its state, as app/server/links.py would write it. Each is [path, value].
// A path that ends in a pair's name, such as ["source", "files", "a.hpp"], sets that pair.
export async function patched(token, patches) {
  const packed = fromBase64(token.slice(3).replaceAll("-", "+").replaceAll("_", "/"));
  const state = await inflate(packed).json();
  for (const [[field, part, name], value] of patches) {
    if (part === undefined) state[field] = value;
    else if (name === undefined) (state[field] ??= {})[part] = value;
    else {
      const pairs = new Map((state[field] ??= {})[part]).set(name, value);
      if (part === "define" && !value) pairs.delete(name);
      state[field][part] = [...pairs];
    }
  }
  const stream = new Blob([JSON.stringify(state)]).stream().pipeThrough(new CompressionStream("deflate"));
  const letters = Array.from(new Uint8Array(await new Response(stream).arrayBuffer()), (byte) => String.fromCharCode(byte));
  return `v1.${btoa(letters.join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}
