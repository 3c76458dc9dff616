// How a control tells the server what the user did. Each component has its own copy of this module, and
// they all reach the one shell, static/js/shell/main.js, through the window.

import { debounced } from "./dom.js";

export const SHELL = Symbol.for("tilescope.shell");
export const FLUSH = "tilescope:flush"; // Every control sends what it still holds back.
export const FOCUS = "tilescope:focus"; // Another slot is pointed at, or pinned.
export const THEME = "tilescope:theme";

export const shell = () => window[SHELL];

// For what happens once, such as a click. With no server it is refused, and the page says why.
export const press = (model, message) => shell().press(model, message);

// For a control that holds a value. The browser keeps each edit until the server has it, and gives it to the
// control with the same `name` after a reload or a lost connection. So an edit must be harmless to repeat.
//
// This gives `edit(message, { slot, base, patch, isStep })`. A later edit in the same `slot` supersedes an earlier one.
// `base` tells the server which of its values the edit started from. `patch` is [path, value] in the page's
// state, for a link that is copied with no server. `isStep` makes it a step of its own for Undo.
// `leave()` gives what `resume` needs to carry on typing.
export function holdsValue(model, el, name, { leave, resume } = {}) {
  el.control = { model, name, leave, resume };
  return (message, details = {}) => shell().edit(el.control, message, details);
}

// As `debounced`, for typing: it is also sent before a press, and before the page is left.
export function typing(action, milliseconds, eager) {
  const later = debounced(() => {
    removeEventListener(FLUSH, later.flush);
    action();
  }, milliseconds, eager);
  const call = () => {
    addEventListener(FLUSH, later.flush);
    later();
  };
  return Object.assign(call, later);
}

// `leave` and `resume` for a control whose parts are plain boxes and lists.
export function keepsCaret(el) {
  const parts = () => [...el.querySelectorAll("input, select")];
  const label = (part) => part.getAttribute("aria-label");
  return {
    leave() {
      const part = parts().find((one) => one.matches(":focus"));
      return part && { name: label(part), value: part.value, range: [part.selectionStart, part.selectionEnd] };
    },
    resume({ name, value, range }) {
      const part = parts().find((one) => label(one) === name);
      part?.focus();
      if (part?.type !== "text") return;
      if (part.value !== value) {
        part.value = value;
        part.dispatchEvent(new Event("input")); // No state held this text, so the new session has yet to hear of it.
      }
      part.setSelectionRange(...range);
    },
  };
}
