// The address's #fragment: the server's token, and then the zoom, which only the browser knows.

const LONGEST = 1_500_000; // Browsers cut addresses at about 2 MB.

export const NEW_ADDRESS = "tilescope:address"; // The event for a change that the user made.

const parts = () => location.hash.slice(1).split("&z=");

export const readToken = () => history.state?.token ?? parts()[0];

export const fitsInLink = () => !history.state?.token;

export function writeToken(token, push) {
  const fits = token.length < LONGEST;
  const fragment = fits ? `#${[token, ...parts().slice(1)].join("&z=")}` : "";
  history[push ? "pushState" : "replaceState"](fits ? null : { token }, "", location.pathname + fragment);
}

export function readZoom() {
  const numbers = (parts()[1] ?? "").split(",").map(Number);
  const valid = numbers.length === 6 && numbers.every(Number.isFinite);
  return [0, 3].map((at) => (valid ? { zoom: numbers[at], x: numbers[at + 1], y: numbers[at + 2] } : { zoom: 1, x: 0, y: 0 }));
}

export function writeZoom(views) {
  const numbers = views.flatMap(({ zoom, x, y }) => [zoom, x, y].map((number) => +number.toFixed(2)));
  const fragment = parts()[0] + (views.some((view) => view.zoom > 1) ? `&z=${numbers}` : "");
  if (fragment === location.hash.slice(1)) return;
  history.replaceState(history.state, "", location.pathname + location.search + (fragment && `#${fragment}`));
}
