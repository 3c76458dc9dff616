// What is on screen that only the browser knows: zooms and pins. Each component has its own copy of
// this module, so they meet on the window.

const ASKED = "tilescope:shown";
const WISHED = "tilescope:wished";

// Listening does not keep a holder alive.
function listenFor(type, holder, answer) {
  const held = new WeakRef(holder);
  const listen = ({ detail }) => (held.deref() ? answer(held.deref(), detail) : removeEventListener(type, listen));
  addEventListener(type, listen);
}

// `answer(holder, { crops, picks })` adds to the two.
export const answerWhenAsked = (holder, answer) => listenFor(ASKED, holder, answer);

// { crops: { panel: [top, bottom, left, right] }, picks: [{ panel, row, column }] }
export function askWhatIsShown() {
  const detail = { crops: {}, picks: [] };
  dispatchEvent(new CustomEvent(ASKED, { detail }));
  return detail;
}

// Have a reopened file's { crops, pick } shown, now and in each picture that comes before the user next acts.
export function wishFor(wish) {
  window[WISHED] = wish;
  for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, () => delete window[WISHED], { once: true, capture: true });
  dispatchEvent(new CustomEvent(WISHED));
}

export const currentWish = () => window[WISHED];

export const answerWhenWished = (holder, answer) => listenFor(WISHED, holder, answer);
