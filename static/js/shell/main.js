// The shell in the browser. It outlives every session of the server, and it holds the visitor's work.

import { FLUSH, SHELL } from "../acts.js";
import { TEXT_LIMIT, copyButton, debounced, onFiles, saveFile } from "../dom.js";
import { fitsInLink, readToken, writeToken } from "../fragment.js";
import { Address, patched } from "./address.js";
import { drawFirstPicture } from "./first_picture.js";
import { Notices, Sidebar, followTheme, isDark, part } from "./frame.js";
import { Line } from "./line.js";
import { loadScripts, nextPage, pause, readPage } from "./session.js";
import { Work } from "./work.js";

const BURST = 800; // Edits this close together, in milliseconds, are one step for Undo and for Back.
const PATIENCE = 400; // An answer that takes longer leaves the last one dimmed.
const HOLDS_SOURCE = "The link holds your whole source, with its comments and file names. Export shares only the picture.";
const NO_SERVER = "That needs the server. It will work once the page has reconnected.";

const pages = new Map(readPage(document).pages.map(([name, title, width]) => [name, { title, width }]));
const [work, notices, sidebar, address] = [new Work(), new Notices(), new Sidebar(), new Address(showStatus)];
const [bar, cover] = [part(".bar"), part(".first-picture")];
const slots = [part(".sidebar .slot"), part("main"), part(".export")];
const line = new Line(slots, work, {
  hello,
  news: hear,
  changed: showStatus,
  lost: (count) => notices.complain(`${count} of your last changes could not be made, since the page no longer has a box for it.`),
});

let arrivedAt = ""; // The last token that the server was asked to open.
let answering = null; // The last message that changed the state, while its answer is on the way.
let stale = false;
let changedAt = -Infinity;
let nextIs = null; // What the next new state is, if it is no edit: "press", or "history" for Undo and Redo.
let noticedAt = 0; // The last message that the notices on the screen are about.
let toldDark = false;
let late = false;
let lateTimer = null;

const save = () => work.save(line.keys());
const saveSoon = debounced(save, 500);

// A reload carries on with the work. A link opens beside it, and the bare address comes back to Explore's.
function firstToken() {
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const token = (isReload && work.tokens[work.page]) || readToken() || (location.search ? "" : work.tokens.explore);
  if (token !== work.tokens[work.page]) work.edits = [];
  return token ?? "";
}

function hello() {
  arrivedAt = bar.dataset.page ? work.tokens[work.page] : firstToken();
  return { token: arrivedAt, kept: work.tokens, files: work.files, dark: (toldDark = isDark()) };
}

function hear({ entry, heard, complaint, replaced, file, keep, ...status }) {
  stale = status.stale;
  window[SHELL].subject = status.subject;
  if (entry && heard > noticedAt && entry.token !== work.tokens[work.page]) notices.clear();
  // What the server changes as it answers, such as a step that no longer exists, belongs to the last edit.
  if (entry) enter({ ...entry, amends: entry.amends || heard === answering }, Boolean(replaced));
  answering = status.pending && (entry || heard === answering) ? heard : null;
  if (heard >= line.sent && !status.pending) nextIs = null;
  if (complaint) notices.complain(complaint);
  if (heard > 1) cover.remove(); // The visitor has acted already, so the example may be gone.
  if (replaced) notices.note(replaced, () => travel("past"));
  if (complaint || replaced) noticedAt = heard;
  if (file) saveFile(file.name, file.data);
  Object.assign(work.files, keep);
  saveSoon();
}

function enter({ page, token, arrival, amends }, replaced) {
  const turned = page !== bar.dataset.page;
  const isStep = turned || replaced || arrival || (!amends && (nextIs === "press" || performance.now() - changedAt > BURST));
  if (token !== work.tokens[page]) {
    if (turned || replaced || nextIs) changedAt = -Infinity;
    else if (!amends) changedAt = performance.now(); // Only the visitor's own edit starts a burst.
  }
  work.record(page, token, isStep && nextIs !== "history");
  if (turned) address.write.flush();
  // A link stays as it came, unless a reload or a new session has brought later work.
  if (!arrival) address.follow(token, isStep);
  else if (arrivedAt !== readToken()) address.follow(token, false);
  if (turned) turnTo(page);
  nextIs = null;
}

function turnTo(page) {
  const { title, width } = pages.get(page);
  address.write.flush();
  if (page !== "explore") cover.remove();
  bar.dataset.page = page;
  document.title = `${title} · tilescope`;
  for (const tab of part("nav").children) tab.setAttribute("aria-current", tab.name === page);
  part("nav [aria-current=true]").scrollIntoView({ block: "nearest", inline: "center" });
  part("main").scrollTop = 0;
  sidebar.turnTo(page, width);
}

function showStatus() {
  const isWaiting = !line.isSettled || line.pending;
  if (isWaiting) lateTimer ??= setTimeout(() => showStatus((late = true)), PATIENCE);
  else [late, lateTimer] = [false, clearTimeout(lateTimer) ?? null];
  notices.offline = line.isLost;
  document.body.dataset.answer = line.isLost ? "offline" : stale || late ? "stale" : "current";
  bar.toggleAttribute("data-waiting", address.isBehind || (!line.isSettled && !line.isLost));
  for (const [name, way, keys] of [["Undo", "past", "Ctrl+Z"], ["Redo", "future", "Ctrl+Shift+Z"]]) {
    const button = part(`.${name.toLowerCase()}`);
    button.setAttribute("aria-disabled", !work.canGo(way));
    button.title = work.canGo(way) ? `${name} (${keys})` : `Nothing to ${name.toLowerCase()} on this page`;
  }
  if (line.isUp && toldDark !== isDark()) line.press(null, { dark: (toldDark = isDark()) });
}

// A press in the first moments, before the server has replied, waits for that.
async function act(model, message, kind = "press") {
  while (!line.isUp && !line.isLost) await pause(20);
  if (line.press(model, message)) nextIs = kind;
  else notices.note(NO_SERVER);
}

// The states that are still on their way belong to the history, so this waits for them.
async function travel(way) {
  dispatchEvent(new Event(FLUSH));
  while (!line.isUp && !line.isLost) await pause(20);
  if (line.isLost) return notices.note(NO_SERVER);
  while (!line.isSettled) await line.until(() => line.isSettled);
  if (!work.canGo(way)) return notices.note(`There is nothing to ${way === "past" ? "undo" : "redo"} on this page.`);
  notices.clear();
  act(null, { restore: work.go(way) }, "history");
}

// With no server, the browser writes the edits into the address itself.
async function writeEdits() {
  const patches = work.edits.map(({ patch }) => patch);
  if (!patches.length || !patches.every(Boolean)) return !patches.length;
  address.follow(await patched(work.tokens[work.page], patches), false);
  return true;
}
const writeEditsSoon = debounced(() => line.isLost && writeEdits(), 300);

async function link() {
  dispatchEvent(new Event(FLUSH));
  while (!line.isSettled && !line.isLost) await pause(20);
  if (line.isLost && !(await writeEdits())) {
    notices.note("A link would lack your last change, which needs the server. Copy it once the page has reconnected.");
    throw new RangeError("Not copied");
  }
  address.write.flush();
  if (!readToken()) writeToken(work.tokens[work.page], false);
  if (!fitsInLink()) throw new RangeError("Too long for a link");
  notices.note(HOLDS_SOURCE);
  return location.href;
}

const isTyping = (event) => event.composedPath()[0].matches?.("textarea, input:not([type=checkbox], [type=radio])");
const inDialog = (event) => event.composedPath().some((element) => element.localName === "dialog");

window[SHELL] = {
  inFocus: null, // The numbers of the slot that Explore points at: its thread, its value and its coordinates.
  uncover: () => cover.remove(),
  subject: null, // It changes with what the picture is of.
  wired: (model) => line.wired(model),
  press: (model, message) => act(model, message),
  edit(control, message, details) {
    line.edit(control, message, details);
    if (details.isStep) nextIs = "press";
    writeEditsSoon();
    saveSoon();
  },
  needsServer: (action) => (line.isLost ? notices.note(NO_SERVER) : action()),
  note: (words) => notices.note(words),
  travel,
};

for (const tab of part("nav").children) tab.onclick = () => act(null, { page: tab.name });
part(".undo").onclick = () => travel("past");
part(".redo").onclick = () => travel("future");
part(".redo").after(Object.assign(copyButton("Copy link", link), { title: HOLDS_SOURCE }));
followTheme(showStatus);

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || isTyping(event) || inDialog(event)) return;
  event.preventDefault();
  travel(key === "y" || event.shiftKey ? "future" : "past");
});
addEventListener("popstate", async () => {
  const [isKnown, token] = [address.moved(), readToken()];
  notices.clear();
  while (!line.isUp) await pause(100);
  if (token === readToken()) act(null, { token: (arrivedAt = token), quietly: isKnown });
});
// Files may be dropped anywhere, since the browser would open one that missed an editor.
onFiles(window, (drop) => act(null, { drop }));
addEventListener("paste", (event) => {
  const paste = event.clipboardData.getData("text/plain");
  if (isTyping(event) || inDialog(event) || !paste.trim()) return;
  sidebar.uncover();
  act(null, { paste: paste.slice(0, TEXT_LIMIT + 1) });
});
addEventListener("beforeunload", (event) => {
  dispatchEvent(new Event(FLUSH));
  address.write.flush();
  const isAllInAddress = !work.edits.length && Object.keys(work.tokens).length < 2;
  if (!save() && !isAllInAddress) event.preventDefault(); // The browser asks before it leaves.
});
addEventListener("pagehide", () => save(dispatchEvent(new Event(FLUSH))));

if (!firstToken() && !location.search) {
  sidebar.turnTo("explore", pages.get("explore").width);
  await drawFirstPicture(cover, JSON.parse(part("#first-picture").textContent), isDark());
} else cover.remove();
// A server that went away between the page and its scripts would otherwise leave the page blank.
await loadScripts().catch(() => nextPage(0).then(() => new Promise(() => location.reload())));
line.run();
