// Paint a grid on a canvas. The cost follows the pixels on screen, not the size of the grid.
//
// A picture has rows, columns, rowAxis and columnAxis; `image` and `masks`, canvases with one pixel
// for each cell; and functions of a cell's number: run, labels, runLabel and ink.

const MONO = "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace";
const MOST_OUTLINED = 70000;

export function cellCanvas(pixels, rows, columns) {
  // Browsers refuse a canvas with a very long side, so such a grid is thinned. Labels stay exact.
  const [down, across] = [rows, columns].map((count) => Math.ceil(count / 16384));
  const canvas = document.createElement("canvas");
  canvas.height = Math.ceil(rows / down);
  canvas.width = Math.ceil(columns / across);
  const kept =
    down * across === 1
      ? pixels
      : Uint32Array.from({ length: canvas.height * canvas.width }, (_, i) => {
          return pixels[Math.floor(i / canvas.width) * down * columns + (i % canvas.width) * across];
        });
  const data = new ImageData(new Uint8ClampedArray(kept.buffer), canvas.width, canvas.height);
  canvas.getContext("2d").putImageData(data, 0, 0);
  return canvas;
}

function stretch(context, image, view) {
  const { r0, r1, c0, c1 } = view.window();
  const [sx, sy] = [image.width / view.columns, image.height / view.rows];
  // Below one pixel for each cell, picking single cells would show patterns that are not there.
  context.imageSmoothingEnabled = Math.min(view.cw, view.ch) * devicePixelRatio < 1 && Math.max(view.cw, view.ch) < 2;
  const source = [c0 * sx, r0 * sy, (c1 - c0) * sx, (r1 - r0) * sy];
  context.drawImage(image, ...source, view.left(c0), view.top(r0), (c1 - c0) * view.cw, (r1 - r0) * view.ch);
}

function hatch(context, mask, view, colour, crossed) {
  const layer = Object.assign(document.createElement("canvas"), { width: view.width, height: view.height });
  const pen = layer.getContext("2d");
  stretch(pen, mask, view);
  pen.globalCompositeOperation = "source-in";
  pen.strokeStyle = colour;
  for (let x = -view.height; x < view.width; x += 8) {
    pen.moveTo(x, view.height);
    pen.lineTo(x + view.height, 0);
    if (crossed) {
      pen.moveTo(x, 0);
      pen.lineTo(x + view.height, view.height);
    }
  }
  pen.stroke();
  context.drawImage(layer, 0, 0);
}

function outlines(context, picture, view) {
  const { r0, r1, c0, c1 } = view.window();
  if ((r1 - r0) * (c1 - c0) > MOST_OUTLINED) return;
  const { columns, run } = picture;
  // One line for each stretch of boundary; `step` leads to the neighbour across it.
  const trace = (lines, cells, step, cellOf, segment) => {
    const path = new Path2D();
    let count = 0;
    for (let line = lines[0] + 1; line < lines[1]; line++) {
      for (let along = cells[0], from = -1; along <= cells[1]; along++) {
        const differs = along < cells[1] && run(cellOf(line, along)) !== run(cellOf(line, along) - step);
        count += differs;
        if (differs && from < 0) from = along;
        if (!differs && from >= 0) {
          segment(path, line, from, along);
          from = -1;
        }
      }
    }
    return [path, ((r1 - r0) * (c1 - c0)) / Math.max(count, 1)];
  };
  const crisp = (position) => (Math.round(position * devicePixelRatio) + 0.5) / devicePixelRatio;
  const across = trace([r0, r1], [c0, c1], columns, (r, c) => r * columns + c, (path, r, from, to) => {
    path.moveTo(view.left(from), crisp(view.top(r)));
    path.lineTo(view.left(to), crisp(view.top(r)));
  });
  const down = trace([c0, c1], [r0, r1], 1, (c, r) => r * columns + c, (path, c, from, to) => {
    path.moveTo(crisp(view.left(c)), view.top(from));
    path.lineTo(crisp(view.left(c)), view.top(to));
  });
  context.lineWidth = 1 / devicePixelRatio;
  for (const [[path, cellsApart], size] of [[across, view.ch], [down, view.cw]]) {
    const strength = Math.min(0.5, (cellsApart * size - 3.5) / 12);
    context.strokeStyle = `rgba(12, 17, 24, ${strength})`;
    if (strength > 0) context.stroke(path);
  }
}

function labels(context, picture, view) {
  if (view.ch < 8.5) return;
  const { r0, r1, c0, c1 } = view.window();
  const size = Math.min(12, view.ch < 22 ? view.ch - 1 : view.ch / 2 - 3, view.cw / (picture.characters * 0.62 + 1));
  const each = size >= 8;
  if (!each && (!picture.runLabel || (r1 - r0) * (c1 - c0) > MOST_OUTLINED)) return;
  const font = each ? size : Math.min(11, view.ch - 0.5);
  context.font = `${font}px ${MONO}`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (let r = r0; r < r1; r++) {
    for (let c = c0, length = 1; c < c1; c += length) {
      const cell = r * picture.columns + c;
      for (length = 1; !each && c + length < c1 && picture.run(cell + length) === picture.run(cell); ) length++;
      if (picture.run(cell) < 0) continue;
      const lines = each ? picture.labels(cell).slice(0, Math.max(1, Math.floor(view.ch / (font + 3)))) : [picture.runLabel(cell)];
      if (!each && picture.characters * font * 0.62 + 2 > length * view.cw) continue;
      context.fillStyle = picture.ink(cell);
      lines.forEach((text, i) => {
        context.globalAlpha = i ? 0.78 : 1;
        context.fillText(text, view.left(c + length / 2), view.top(r + 0.5) + (i - (lines.length - 1) / 2) * font + 0.5);
      });
    }
  }
  context.globalAlpha = 1;
}

export function tick(axis, index) {
  const digits = [];
  for (const size of [...axis.sizes].reverse()) {
    digits.unshift(index % size);
    index = Math.floor(index / size);
  }
  digits.push(digits.pop() * axis.step);
  return digits.join(",");
}

function* ticks(axis, first, end, pitch, room) {
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(room / pitch)));
  const plane = axis.sizes.at(-1);
  const stride = plane * Math.ceil(every / plane);
  const last = axis.sizes.length > 1 ? Math.max(plane - every, 0) : plane - 1;
  for (let start = first - (first % stride); start < end; start += stride) {
    const from = Math.ceil(Math.max(first - start, 0) / every) * every;
    for (let index = from; index <= last && start + index < end; index += every) yield start + index;
  }
}

function axes(context, picture, view, theme, margin) {
  const { r0, r1, c0, c1 } = view.window();
  context.fillStyle = theme.faint;
  context.font = `10.5px ${MONO}`;
  context.textBaseline = "middle";
  context.textAlign = "center";
  for (const c of ticks(picture.columnAxis, c0, c1, view.cw, 12 + 6.5 * String(picture.columns).length)) {
    const x = view.left(c + 0.5);
    if (x >= 0 && x <= view.width) context.fillText(tick(picture.columnAxis, c), x, -8);
  }
  context.textAlign = "right";
  for (const r of picture.rowAxis.title ? ticks(picture.rowAxis, r0, r1, view.ch, 15) : []) {
    const y = view.top(r + 0.5);
    if (y >= 0 && y <= view.height) context.fillText(tick(picture.rowAxis, r), -5, y, margin - 6);
  }
}

export function paint(context, picture, view, theme, margin) {
  axes(context, picture, view, theme, margin);
  context.save();
  context.beginPath();
  context.rect(0, 0, view.right, view.bottom);
  context.clip();
  stretch(context, picture.image, view);
  if (picture.masks.holes) hatch(context, picture.masks.holes, view, theme.holeLine, true);
  if (picture.masks.copies) hatch(context, picture.masks.copies, view, "rgba(255, 255, 255, 0.38)", false);
  outlines(context, picture, view);
  const plane = picture.rowAxis.sizes.at(-1);
  context.fillStyle = theme.ink;
  if (plane * view.ch >= 6) {
    const { r0, r1 } = view.window();
    for (let r = r0 - (r0 % plane) + plane; r < r1; r += plane) context.fillRect(0, view.top(r) - 1, view.right, 2);
  }
  labels(context, picture, view);
  context.restore();
}

// Outline cells, given as sorted numbers. Neighbours share one box, and no box is too small to see.
export function outline(context, view, cells, colour, halo, width) {
  const boxes = [];
  const open = new Map(); // The box that may grow downwards, by its first column.
  for (let i = 0, length; i < cells.length; i += length) {
    const [r, c] = [Math.floor(cells[i] / view.columns), cells[i] % view.columns];
    for (length = 1; c + length < view.columns && cells[i + length] === cells[i] + length; ) length++;
    const above = open.get(c);
    if (above && above.length === length && above.r + above.rows === r) above.rows++;
    else open.set(c, boxes[boxes.push({ r, c, length, rows: 1 }) - 1]);
  }
  context.beginPath();
  for (const { r, c, length, rows } of boxes) {
    const [w, tall] = [length * view.cw, rows * view.ch];
    const [padX, padY] = [w, tall].map((side) => Math.max(0, 2.5 * width - side) / 2);
    context.rect(view.left(c) - padX, view.top(r) - padY, w + 2 * padX, tall + 2 * padY);
  }
  for (const [style, lineWidth] of [[halo, width + 1.5], [colour, width]]) {
    Object.assign(context, { strokeStyle: style, lineWidth });
    context.stroke();
  }
}
