// The source editor: Ace, with a tab for each file, file drop, and the mistake marked in place.

import { debounced, h } from "./dom.js";

const LIMIT = 4 * 2 ** 20;

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject });
    reader.onload = () => resolve(reader.result.slice(reader.result.indexOf(",") + 1).replace(/^data:$/, ""));
    reader.readAsDataURL(file);
  });
}

export function render({ model, el }) {
  const tabs = h("div", { className: "files" });
  const chooser = h("input", { type: "file", multiple: true, hidden: true });
  const open = h("button", { className: "open", onclick: () => chooser.click() }, "Open or drop files");
  const code = h("div", { className: "code" });
  el.append(h("header", {}, tabs, open, chooser), code);

  const editor = ace.edit(code, { fontSize: 11.5, displayIndentGuides: false, showPrintMargin: false, showFoldWidgets: false, highlightActiveLine: false });
  editor.setOptions({ placeholder: "Paste a policy function, an encoding or a compiler's message.", textInputAriaLabel: "Source" });
  editor.renderer.attachToShadowRoot();
  new ResizeObserver(() => editor.resize()).observe(code);

  let sessions = new Map(); // By file name. Each keeps its own cursor and undo history.
  let active = "";
  let emptied = false;
  let loading = false;
  const send = debounced(() => {
    const text = editor.getValue();
    model.send_msg(text.length > LIMIT ? { refused: "the text" } : { edit: active, text, replaced: emptied });
    emptied = false;
  }, 60);

  function activate(name) {
    send.flush();
    active = name;
    editor.setSession(sessions.get(name));
    const tab = (file) => {
      const close = h("button", { "aria-label": `Close ${file}`, onclick: () => model.send_msg({ close: file }) }, "×");
      return h("span", { className: file === name ? "file active" : "file" }, h("button", { title: file, onclick: () => activate(file) }, file || "pasted"), close);
    };
    tabs.replaceChildren(...(sessions.size > 1 || name ? [...sessions.keys()].map(tab) : [h("b", {}, "Source")]));
  }

  function newSession() {
    const session = ace.createEditSession("", "ace/mode/c_cpp");
    session.setOptions({ tabSize: 2, useWorker: false, newLineMode: "unix" });
    session.on("change", () => {
      // Code reads best unwrapped; a compiler's message is one long line.
      session.setUseWrapMode(session.getLength() < 60 && session.getValue().split("\n").some((line) => line.length > 200));
      if (loading) return;
      emptied ||= session.getLength() === 1 && !session.getLine(0);
      send();
    });
    return session;
  }

  function load() {
    send.cancel();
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
    activate(sessions.has(active) ? active : [...sessions.keys()][0]);
    mark();
  }

  let unmark = [];
  let shownPick = "";
  function mark() {
    for (const undo of unmark) undo();
    unmark = [];
    const { error, pick } = model.marks;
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

  async function upload(list) {
    const files = [...list];
    if (!files.length) return;
    if (files.reduce((sum, file) => sum + file.size, 0) > LIMIT) return model.send_msg({ refused: files.map((file) => file.name).join(", ") });
    send.flush();
    const read = (file) => base64(file).then((data) => [file.name, data], () => [file.name, null]);
    model.send_msg({ drop: await Promise.all(files.map(read)) });
  }

  chooser.onchange = () => upload(chooser.files).then(() => (chooser.value = ""));
  // Anywhere on the page will do; a miss would otherwise make the browser open the file.
  for (const type of ["dragover", "dragleave", "drop"]) {
    const handle = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      el.classList.toggle("dropping", type === "dragover");
      if (type === "drop") upload(event.dataTransfer.files);
    };
    addEventListener(type, handle, true);
  }

  const theme = () => editor.setTheme(model.dark ? "ace/theme/github_dark" : "ace/theme/github_light_default");
  model.on("loaded", load);
  model.on("marks", mark);
  model.on("dark", theme);
  theme();
  load();
}
