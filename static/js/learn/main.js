// A room's own page, at join/CODE or present/CODE#SECRET. It needs no Panel session.

import { attend } from "./attendee.js";
import { Player } from "./player.js";
import { present } from "./presenter.js";
import { Progress, randomWord } from "./progress.js";

function enterRoom() {
  const [door, room] = location.pathname.toLowerCase().split("/").slice(-2);
  const presents = door === "present";
  const progress = new Progress(`${door}.${room}`);
  const secret = location.hash.slice(1, 100);
  if (!presents) progress.change((saved) => (saved.token ??= randomWord()));
  // The address bar is on the projector, too.
  history.replaceState(null, "", location.pathname);
  addEventListener("hashchange", () => location.reload());

  const { secret: remembered = "", token, dark = matchMedia("(prefers-color-scheme: dark)").matches } = progress.now;
  const hello = presents ? { room, secret, remembered } : { room, token };
  const base = new URL("..", location.href).href;
  const player = new Player(document.querySelector("main"), { role: presents ? "presenter" : "attendee", base, hello, progress, dark });
  // Only a secret that the server has taken is remembered, so a cut-off link erases nothing.
  player.on("welcome", (welcome) => presents && progress.change((saved) => (saved.secret = welcome.secret)));
  const paintPage = () => document.documentElement.classList.toggle("dark", player.dark);
  document.querySelector(".theme").onclick = () => {
    player.setDark(!player.dark);
    progress.change((saved) => (saved.dark = player.dark));
    paintPage();
  };
  paintPage();
  document.querySelector(".room").textContent = `room ${room}`;
  (presents ? present : attend)(player, document.querySelector(".controls"), room);
}

enterRoom();
