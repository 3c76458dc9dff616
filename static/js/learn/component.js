// The Learn page: the player on its own, with its place kept in the app's address.

import { Player, samePlace } from "./player.js";
import { Progress } from "./progress.js";

export function render({ model, el }) {
  const base = new URL(location.pathname.replace(/\/?$/, "/"), location.href).href;
  const player = new Player(el, { role: "alone", base, hello: {}, progress: new Progress("alone"), dark: model.dark });
  const linked = () => (model.place.lesson ? model.place : {});
  player.on("welcome", ({ first }) => first && model.place.lesson && player.go(linked()));
  player.on("shown", () => samePlace(linked(), player.place) || model.send_msg(player.place));
  model.on("place", () => player.place && !samePlace(linked(), player.place) && player.go(linked()));
  model.on("dark", () => player.setDark(model.dark));
}
