// An attendee's part of the bar: their name, and the one click back to the presenter.

import { debounced, h } from "../dom.js";
import { Follower } from "./following.js";

export function attend(player, bar) {
  const following = h("span", { className: "following" }, "Following the presenter");
  const back = h("button", { className: "primary rejoin", hidden: true, onclick: () => follower.rejoin() });
  const name = h("input", { className: "name", placeholder: "Your name (optional)", maxLength: 80, "aria-label": "Your name" });
  const follower = new Follower(player, { changed });
  follower.steps = !player.progress.now.wandering;
  bar.append(following, back, name, h("a", { href: player.base, target: "_blank", title: "Work on a view of your own, and offer it" }, "App"));

  function changed() {
    const title = player.titleOf(follower.stage.place);
    following.hidden = !(back.hidden = follower.steps && follower.view);
    back.textContent = `Back to the presenter${title && !follower.together ? `: ${title}` : ""}`;
    if (Boolean(player.progress.now.wandering) === follower.steps) player.progress.change((saved) => (saved.wandering = !follower.steps));
  }

  player.on("wandered", () => {
    follower.steps = follower.view = follower.together;
    changed();
  });
  // Trying something out leaves the presenter's view, but their next step is still followed.
  player.on("touched", () => {
    if (!follower.view || player.screen.opened?.exercise) return;
    follower.view = false;
    changed();
  });
  player.on("welcome", (welcome) => welcome.first && (name.value = welcome.name));
  const rename = debounced(() => player.connection.ask("rename", { name: name.value }).catch(() => {}), 400);
  Object.assign(name, { oninput: rename, onchange: rename.flush });
}
