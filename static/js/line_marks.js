// Marks on an editor's lines: a sign in the gutter, a tint, and a badge after the text. A click chooses one.

const SIGN_WIDTH = 2; // In characters. A longer sign takes the gutter's padding.

// `files` has sessions() by name, active() and activate(name). `choose(file, line)` hears a click.
// This gives `show(lines)`; each line is { file, line, mark, sign, badge, title, chosen }.
export function lineMarks(editor, files, choose) {
  let marks = [];
  let undo = [];
  let revealed = "";
  const markAt = (row) => marks.find((mark) => mark.file === files.active() && mark.line === row + 1);

  function painter(session, own) {
    return {
      update(_, layer, __, config) {
        for (const { line, mark, badge, chosen } of own) {
          if (line <= config.firstRow || line > config.lastRow + 1) continue;
          const text = session.getLine(line - 1);
          const [start, end] = [0, text.length].map((column) => session.documentToScreenPosition(line - 1, column));
          const top = (row) => (row - config.firstRowScreen) * config.lineHeight;
          const height = (end.row - start.row + 1) * config.lineHeight;
          layer.elt(`line-mark ${mark} ${chosen ? "chosen" : ""}`, `top:${top(start.row)}px;height:${height}px`);
          const left = config.padding + (end.column + 1.5) * config.characterWidth;
          if (badge) layer.elt(`line-badge ${mark}`, `top:${top(end.row)}px;left:${left}px;--badge:${JSON.stringify(badge.replace(/\s/g, " "))}`);
        }
      },
    };
  }

  function clear() {
    for (const step of undo) step();
    undo = [];
  }

  function show(lines) {
    clear();
    marks = lines;
    for (const [name, session] of files.sessions()) {
      const own = marks.filter((mark) => mark.file === name);
      session.gutterRenderer = {
        getText: (_, row) => `${own.find((mark) => mark.line === row + 1)?.sign ?? ""} ${row + 1}`,
        getWidth: (_, __, config) => (String(session.getLength()).length + SIGN_WIDTH) * config.characterWidth,
      };
      const { id } = session.addDynamicMarker(painter(session, own));
      for (const { line, mark } of own) session.addGutterDecoration(line - 1, `marked ${mark}`);
      // Once lines are added or removed, the marks are on the wrong ones.
      const moved = ({ start, end }) => start.row !== end.row && own.length && queueMicrotask(() => marks === lines && show([]));
      session.on("change", moved);
      undo.push(() => {
        session.removeMarker(id);
        session.off("change", moved);
        for (const { line, mark } of own) session.removeGutterDecoration(line - 1, `marked ${mark}`);
      });
    }
    editor.renderer.updateFull();
    reveal(marks.find((mark) => mark.chosen && files.sessions().has(mark.file)) ?? marks[0]);
  }

  // Never move the text under someone who is typing.
  function reveal(mark) {
    const place = mark && files.sessions().has(mark.file) ? `${mark.file}:${mark.line}` : "";
    if (place && place !== revealed && !editor.isFocused()) {
      if (mark.file !== files.active()) files.activate(mark.file);
      editor.resize(true);
      const [first, last] = [editor.getFirstVisibleRow(), editor.getLastVisibleRow()];
      if (mark.line - 2 < first || mark.line + 1 > last) editor.scrollToLine(Math.min(mark.line - 1, editor.session.getLength() - (last - first) / 2), true, false);
    }
    revealed = place;
  }

  const chooseRow = (row) => markAt(row)?.keys && choose(files.active(), row + 1);
  for (const type of ["click", "gutterclick"]) editor.on(type, (event) => (type !== "click" || editor.selection.isEmpty()) && chooseRow(event.getDocumentPosition().row));
  for (const type of ["mousemove", "guttermousemove"]) editor.on(type, (event) => (editor.container.title = markAt(event.getDocumentPosition().row)?.title ?? ""));
  editor.container.addEventListener("keyup", ({ key }) => {
    const { row } = editor.getCursorPosition();
    if ((key === "ArrowUp" || key === "ArrowDown") && !markAt(row)?.chosen) chooseRow(row);
  });
  return show;
}
