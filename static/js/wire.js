// The shell's line to one session of the server. It shows nothing.

import { shell } from "./acts.js";

export function render({ model }) {
  shell().wired(model);
}
