// The presenter's controls: steering, the live tally, solutions, the invitation and the results.

import { debounced, h } from "../dom.js";
import { BOARD, BOARD_VIEW, isBoardView, questionForm } from "./board.js";
import { classDialog } from "./class_dialog.js";
import { oneAtATime } from "./connection.js";
import { Follower } from "./following.js";
import { randomWord, stepKey } from "./progress.js";
import { roomsDialog, saveResults } from "./rooms_dialog.js";

const TURNING_KEYS = { PageDown: 1, PageUp: -1, ArrowRight: 1, ArrowLeft: -1 };
const people = (count) => `${count} ${count === 1 ? "person" : "people"}`;

const isLocal = (address) => ["localhost", "127.0.0.1", "[::1]"].includes(new URL(address).hostname);

function invitation(player, room) {
  const code = h("img", { alt: "The join link as a QR code" });
  const shown = h("b");
  const warning = h("p", {}, "Only this computer can open that link. Start the workshop with --address 0.0.0.0, and use the links that it prints.");
  const count = h("p", { className: "count" });
  const dialog = h("dialog", { className: "invitation", onclick: () => dialog.close() }, code, shown, count, warning);
  player.on("tally", ({ joined }) => (count.textContent = `${people(joined)} joined`));
  player.on("welcome", async ({ base }) => {
    // The presenter's own address is usually on loopback, where nobody else can follow.
    const link = new URL(`join/${room}`, isLocal(player.base) ? base : player.base).href;
    shown.textContent = link;
    warning.hidden = !isLocal(link);
    code.src = await player.connection.ask("qr", { link });
  });
  document.body.append(dialog);
  return dialog;
}

// Edits of one text all begin alike, so they are told apart by the lines that are new.
function whatChanged(text, editor) {
  const lines = (whole) => whole.split("\n").map((line) => line.trim().replace(/\s+/g, " "));
  const given = new Set(lines(editor?.text ?? ""));
  return lines(text).filter((line) => !given.has(line)).join(" ") || (text === editor?.text ? "(unchanged)" : text);
}

// Wrong answers are grouped by meaning, and carry no names.
function tallyPanel(player, tally, complain, heat) {
  const { place, editor, exercise } = player.screen.opened;
  const { tried = 0, solved = 0, wrong = [] } = tally.steps[stepKey(place)] ?? {};
  const share = (count) => `width: ${(100 * count) / Math.max(tally.joined, 1)}%`;
  const shown = player.revealed.has(stepKey(place));
  const reveal = () => player.connection.ask("reveal", { ...place, shown: !shown }).catch(complain);
  const common = wrong.map(({ text, people: count }) => {
    const onclick = () => player.screen.review(text, `${people(count)} gave this answer.`);
    return h("button", { className: "mistake", title: `${text}\n\nClick to draw it`, onclick }, h("b", {}, `${count}×`), h("code", {}, whatChanged(text, editor)));
  });
  const stuck = tally.stuck.filter((one) => stepKey(one) === stepKey(place)).map(({ name, tries }) => `${name} (${tries})`);
  const heatButton = h("button", { className: "plain", onclick: heat.toggle, "aria-pressed": heat.isOn }, "Heat map");
  return [
    h(
      "div",
      { className: "actions" },
      h("span", { className: "solved-count" }, h("b", {}, `${solved} of ${tally.joined} solved`), tried > solved ? ` · ${tried - solved} still trying` : ""),
      ...(exercise.clicked && (shown || !player.projecting) ? [heatButton] : []),
      h("button", { className: "plain reveal", onclick: reveal }, shown ? "Hide the solution" : "Reveal the solution"),
    ),
    h("div", { className: "meter" }, h("i", { style: share(solved) }), h("i", { className: "trying", style: share(tried - solved) })),
    ...(stuck.length && !player.projecting ? [h("div", { className: "stuck" }, h("b", {}, "Stuck: "), stuck.join(", "))] : []),
    ...(common.length ? [h("details", { className: "mistakes" }, h("summary", {}, "Common wrong answers"), ...common)] : []),
  ];
}

// On each lesson's card and each exercise's button, in place, so that no click is lost to a redraw.
function countOnLists(player, tally) {
  const solved = (lesson, step) => tally.steps[stepKey({ lesson: lesson.id, step: step.id })]?.solved ?? 0;
  const counts = (lesson) => lesson.steps.filter((step) => step.exercise).map((step) => solved(lesson, step));
  player.contents.querySelectorAll(".card").forEach((card, index) => {
    const each = player.lessons[index] ? counts(player.lessons[index]) : [];
    const total = each.reduce((sum, count) => sum + count, 0);
    card.querySelector(".facts span").textContent = total ? `Solved by ${each.join(" · ")}` : "None solved yet";
    card.querySelector(".meter i").style.width = `${(100 * total) / (each.length * tally.joined || 1)}%`;
  });
  const lesson = player.lessons.find(({ id }) => id === player.place?.lesson);
  player.dots.querySelectorAll(".exercise").forEach((dot, index) => (dot.dataset.solved = (lesson && counts(lesson)[index]) || ""));
}

export function present(player, bar, room) {
  const { screen } = player;
  const by = randomWord(); // A laptop's window and a projector's follow each other.
  const complain = (error) => (player.status.textContent = error.message);
  const follower = new Follower(player, { own: (place) => place.by === by, changed: drawTally });
  let tally = { joined: 0, steps: {}, stuck: [], open: room };
  let drawn = "";
  let mistakesOpen = true;
  let heated = ""; // The tally that the heat map is of.
  const asking = questionForm(player);
  const heat = {
    isOn: false,
    place: null, // The step that it was turned on for.
    toggle() {
      [heat.isOn, heat.place, heated] = [!heat.isOn, player.place, ""];
      if (!heat.isOn && player.revealed.has(stepKey(player.place))) screen.showSolution();
      else if (!heat.isOn) screen.clear();
      drawTally();
    },
  };

  const steer = oneAtATime((within) => player.connection.ask("steer", { ...player.place, ...within, by }).catch(complain));
  const share = () => screen.opened && !screen.opened.exercise && steer({ text: screen.edited, view: screen.picture.figure.state() });
  const shareSoon = debounced(share, 120);
  player.on("wandered", () => {
    shareSoon.cancel();
    steer({ text: null });
  });
  player.on("touched", () => shareSoon());

  function drawTally() {
    joined.textContent = `${people(tally.joined)} joined`;
    if (tally.open !== room) joined.textContent = "Closed: another room is open";
    toBoard.hidden = !follower.stage.board || isBoardView(player.place);
    countOnLists(player, tally);
    if (!screen.opened?.exercise) return;
    const { place } = screen.opened;
    const own = [tally.steps[stepKey(place)], player.revealed.has(stepKey(place))];
    heat.isOn &&= heat.place === place && (own[1] || !player.projecting);
    if (heat.isOn && heated !== (heated = JSON.stringify(own))) screen.showHeat();
    const state = JSON.stringify([place, tally.joined, own, tally.stuck, mistakesOpen, heat.isOn]);
    if (state === drawn) return; // Redrawing would swallow a click.
    drawn = state;
    screen.extras.replaceChildren(...tallyPanel(player, tally, complain, heat));
    const list = screen.extras.querySelector("details");
    if (list) Object.assign(list, { open: mistakesOpen, ontoggle: () => (mistakesOpen = list.open) });
  }
  player.on("shown", () => {
    [drawn, heated] = ["", ""];
    heat.place = player.place;
    heat.isOn = player.place.lesson === BOARD && !player.revealed.has(stepKey(player.place));
    drawTally();
  });
  player.on("listed", drawTally);
  player.on("pictured", () => {
    asking.hidden = !screen.opened.picture.askable;
    if (!asking.isConnected) screen.extras.append(asking);
  });
  player.on("tally", (next) => {
    tally = next;
    drawTally();
  });

  // A room must not see, unasked, what only the presenter should: others' answers, or the solution.
  function project(on) {
    document.body.classList.toggle("projector", on);
    projector.setAttribute("aria-pressed", on);
    sessionStorage.setItem("tilescope.projector", on ? "on" : "");
    mistakesOpen = !on;
    player.projecting = on;
    enlarge();
    // The step is opened afresh, which takes away a peeked solution and the presenter's own answer.
    if (player.place) player.go(player.place, screen.opened?.exercise ? undefined : screen.edited);
  }

  // A browser that cannot say how far an element is zoomed would misplace clicks.
  function enlarge() {
    const canZoom = player.projecting && "currentCSSZoom" in Element.prototype;
    screen.picture.holder.style.zoom = canZoom ? Math.max(1.15, innerWidth / 1250) : "";
  }
  addEventListener("resize", enlarge);

  const dialog = invitation(player, room);
  const joined = h("span", { className: "joined" });
  const projector = h("button", { onclick: () => project(!document.body.classList.contains("projector")) }, "Projector");
  const toBoard = h("button", { hidden: true, onclick: () => player.wander(BOARD_VIEW) }, "Board");
  const app = h("a", { className: "private", href: player.base, target: "_blank", title: "Any page of the app can send its view to the room" }, "App");
  const results = h("button", { className: "private", onclick: () => saveResults(player, room).catch(complain) }, "Results (CSV)");
  bar.append(joined, h("button", { onclick: () => dialog.showModal() }, "Join link"), toBoard, app, classDialog(player), roomsDialog(player, room), results, projector);
  screen.solution.textContent = "Peek at the solution";
  project(Boolean(sessionStorage.getItem("tilescope.projector")));

  addEventListener("keydown", (event) => {
    const typing = event.key.startsWith("Arrow") && event.target.matches("input, textarea");
    if (!(event.key in TURNING_KEYS) || typing || event.target.closest(".sheet") || event.defaultPrevented || event.altKey || event.metaKey || !player.place) return;
    event.preventDefault();
    dialog.close();
    player.turn(TURNING_KEYS[event.key]);
  });
}
