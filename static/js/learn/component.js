// The Learn page: the player on its own, with its place kept in the app's address.

import { holdsValue } from "../acts.js";
import { Player, samePlace } from "./player.js";
import { Progress } from "./progress.js";

export function render({ model, el }) {
  const base = new URL(location.pathname.replace(/\/?$/, "/"), location.href).href;
  const player = new Player(el, { role: "alone", base, hello: {}, progress: new Progress("alone"), dark: model.dark });
  const edit = holdsValue(model, el, "learn");
  const linked = () => (model.place.lesson ? { lesson: model.place.lesson, step: model.place.step } : {});
  let known = linked(); // The place that the server has, or soon will.
  player.on("welcome", ({ first }) => first && known.lesson && player.go(known));
  player.on("shown", () => samePlace(known, player.place) || edit((known = player.place), { base: model.place.number, isStep: true }));
  model.on("place", () => {
    known = linked();
    if (player.place && !samePlace(known, player.place)) player.go(known);
  });
  model.on("dark", () => player.setDark(model.dark));
  model.on("remove", () => player.connection.close());
}
