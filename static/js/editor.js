// The source editor: Ace, with a tab for each file, file drop, and the mistake marked in place.

import { THEME, holdsValue, press, shell, typing } from "./acts.js";
import { TEXT_LIMIT, h, onFiles, readFiles } from "./dom.js";
import { lineMarks } from "./line_marks.js";

export function render({ model, el }) {
  const { title, mode, placeholder, field, query, lines } = model.shown;
  const tabs = h("div", { className: "files" });
  const chooser = h("input", { type: "file", multiple: true, hidden: true });
  const open = h("button", { className: "open", onclick: () => chooser.click() }, "Open or drop files");
  const code = h("div", { className: "code" });
  el.dataset.title = title;
  const hint = h("span", { className: "hint" }, "Esc, then Tab, leaves");
  el.append(h("header", {}, tabs, hint, open, chooser), code);

  const editor = ace.edit(code, { fontSize: 11.5, displayIndentGuides: false, showPrintMargin: false, showFoldWidgets: false, highlightActiveLine: false });
  editor.setOptions({ placeholder, textInputAriaLabel: title });
  editor.renderer.attachToShadowRoot();
  new ResizeObserver(() => editor.resize()).observe(code);

  let sessions = new Map(); // By file name. Each keeps its own cursor and undo history.
  let active = "";
  let emptied = false;
  let loading = false;
  const edit = holdsValue(model, el, `editor ${field}`, { leave, resume });
  const send = typing(() => {
    const [text, replaced] = [editor.getValue(), emptied];
    emptied = false;
    if (text.length > TEXT_LIMIT) return press(model, { refused: true });
    const isWhole = replaced && sessions.size === 1; // The old text's names are not this one's.
    const patch = !query ? [[field], text] : isWhole ? [[field], { files: [[active, text]] }] : [[field, "files", active], text];
    edit({ edit: active, text, replaced }, { slot: `${replaced} ${active}`, base: model.loaded.number, patch, isStep: replaced });
  }, 60, () => editor.session.getLength() < 2000);

  function leave() {
    return editor.isFocused() && { name: active, session: editor.session, tabLeaves };
  }

  function resume({ name, session, ...keys }) {
    if (sessions.has(name)) activate(name);
    if (editor.getValue() === session.getValue()) editor.session.setUndoManager(session.getUndoManager());
    editor.selection.fromJSON(session.selection.toJSON());
    editor.session.setScrollTop(session.getScrollTop());
    editor.focus();
    setTabLeaves(keys.tabLeaves);
  }

  // Tab indents only for someone who has clicked or typed here, and has not pressed Escape since.
  let tabLeaves = true;
  const setTabLeaves = (leaves) => el.classList.toggle("holds-tab", !(tabLeaves = leaves));
  editor.on("blur", () => setTabLeaves(true));
  code.addEventListener("click", () => setTabLeaves(false));
  code.addEventListener("keydown", (event) => {
    if (event.key === "Tab" && tabLeaves) event.stopPropagation();
    else if (event.key !== "Shift") setTabLeaves(event.key === "Escape");
  }, true);

  // Past the editor's own history comes the page's, which has the text that a file or an example replaced.
  for (const [name, way, can] of [["undo", "past", "canUndo"], ["redo", "future", "canRedo"]]) {
    const exec = () => (editor.session.getUndoManager()[can]() ? editor[name]() : shell().travel(way));
    editor.commands.addCommand({ ...editor.commands.byName[name], exec });
  }

  function activate(name) {
    send.flush();
    active = name;
    editor.setSession(sessions.get(name));
    const tab = (file) => {
      const close = h("button", { "aria-label": `Close ${file}`, onclick: () => press(model, { close: file }) }, "×");
      return h("span", { className: file === name ? "file active" : "file" }, h("button", { title: file, onclick: () => activate(file) }, file || "pasted"), close);
    };
    tabs.replaceChildren(...(sessions.size > 1 || name ? [...sessions.keys()].map(tab) : [h("b", {}, title)]));
  }

  function newSession() {
    const session = ace.createEditSession("", `ace/mode/${mode}`);
    session.setOptions({ tabSize: 2, useWorker: false, newLineMode: "unix" });
    session.on("change", () => {
      // Code reads best unwrapped; a compiler's message or a printed layout is one long line.
      const lines = session.getLength();
      session.setUseWrapMode(lines < 4 || (lines < 60 && session.getValue().split("\n").some((line) => line.length > 200)));
      if (loading) return;
      emptied ||= session.getLength() === 1 && !session.getLine(0);
      send();
    });
    return session;
  }

  function load() {
    send.cancel();
    emptied = false;
    loading = true;
    sessions = new Map(
      model.loaded.files.map(([name, text]) => {
        const session = sessions.get(name) ?? newSession();
        if (session.getValue() !== text) {
          session.setValue(text);
          session.setScrollTop(0);
        }
        return [name, session];
      }),
    );
    loading = false;
    activate([model.loaded.front, active, ...sessions.keys()].find((name) => sessions.has(name)));
    mark();
  }

  const files = { sessions: () => sessions, active: () => active, activate };
  const markLines = lines && lineMarks(editor, files, (file, line) => press(model, { file, line }));
  let unmark = [];
  let shownPick = "";
  function mark() {
    for (const undo of unmark) undo();
    unmark = [];
    const { error, pick } = model.marks;
    if (lines) markLines(model.marks.lines ?? []);
    for (const [place, className, kind] of [[pick, "picked", "fullLine"], [error, "mistake", "text"]]) {
      const session = place && sessions.get(place.file);
      if (!session) continue;
      const row = place.line - 1;
      // Cleaning the text can shift columns, so find the marked words again.
      const column = Math.max(0, session.getLine(row).indexOf(place.text)) + place.column;
      const marker = session.addMarker(new ace.Range(row, column, row, column + Math.max(1, place.length)), className, kind);
      if (place === error) session.setAnnotations([{ row, column, text: place.message, type: "error" }]);
      unmark.push(() => session.removeMarker(marker), () => session.clearAnnotations());
    }
    // Follow the picker, but never move the text under someone who is typing.
    const target = pick?.follow && sessions.has(pick.file) ? `${pick.file}:${pick.line}` : "";
    if (target && target !== shownPick && !editor.isFocused()) {
      activate(pick.file);
      editor.resize(true);
      editor.scrollToLine(pick.line - 1, true, false);
    }
    shownPick = target;
  }

  const upload = (drop) => drop.length && press(model, { drop });
  chooser.onchange = () => readFiles(chooser.files).then(upload).then(() => (chooser.value = ""));
  onFiles(el, upload);

  const theme = () => editor.setTheme(document.documentElement.dataset.theme === "dark" ? "ace/theme/github_dark" : "ace/theme/github_light_default");
  model.on("loaded", load);
  model.on("marks", mark);
  addEventListener(THEME, theme);
  model.on("remove", () => removeEventListener(THEME, theme));
  theme();
  load();
}
