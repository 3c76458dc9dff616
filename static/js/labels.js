// Which words a grid has room for, and where: a label for each cell, else for each run, else for each zone.
// A word is { text, x, y, size, wide, tall, ink }, centred on (x, y); it may be `turned`, or `minor`.

export const MONO = "ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace";
const LETTER = 0.605; // The width of a character, as a share of the font's size.
const SMALLEST_LABEL = 10;
const LARGEST_LABEL = 14;
const GLYPH = 0.8; // The height of digits and capitals, likewise.
const MOST_CELLS = 140000;
const MOST_ZONES = 4096;

function fitting(letters, lines, width, height, gap = 1.5) {
  const tight = Math.min((width - gap) / (letters * LETTER), lines > 1 ? (height - 2) / lines : height);
  const roomy = Math.min((width - 10) / (letters * LETTER), (height - 6) / lines, LARGEST_LABEL);
  return Math.floor(2 * Math.max(Math.min(tight, 11), roomy)) / 2;
}

// The most that is legible in a cell: all lines stacked, all in one line, or the first alone.
function cellPlan({ lengths }, { cw, ch }, turned) {
  const inLine = lengths.reduce((sum, length) => sum + length + 0.5, -0.5);
  const first = (texts) => [texts.slice(0, 1)];
  const plans = turned ? [{ size: fitting(lengths[0], 1, ch, cw), lines: first, partial: true, turned }] : [
    { size: fitting(Math.max(...lengths), lengths.length, cw, ch), lines: (texts) => texts.filter(Boolean).map((text) => [text]) },
    { size: fitting(inLine, 1, cw, ch, 10), lines: (texts) => [texts.filter(Boolean)] },
    { size: fitting(lengths[0], 1, cw, ch), lines: first, partial: true },
  ];
  return plans.find((plan) => plan.size >= SMALLEST_LABEL);
}

function wordAt(text, x, y, size, ink, turned = false) {
  const sides = [text.length * size * LETTER, size * GLYPH];
  const [wide, tall] = turned ? sides.reverse() : sides;
  return { text, x, y, size, ink, turned, wide, tall };
}

function cellWords(picture, view, { size, lines, turned }) {
  const { r0, r1, c0, c1 } = view.window();
  const [words, letter] = [[], size * LETTER];
  for (let r = r0; r < r1; r++) {
    for (let c = c0, cell = r * picture.columns + c; c < c1; c++, cell++) {
      if (picture.run(cell) < 0) continue;
      lines(picture.labels(cell)).forEach((texts, i, all) => {
        const y = view.top(r + 0.5) + (i - (all.length - 1) / 2) * size;
        let x = view.left(c + 0.5) - ((texts.join("").length + 0.5 * (texts.length - 1)) * letter) / 2;
        texts.forEach((text, j) => {
          if (text) words.push({ ...wordAt(text, x + (text.length * letter) / 2, y, size, picture.ink(cell), turned), minor: i + j > 0 });
          x += (text.length + 0.5) * letter;
        });
      });
    }
  }
  return words;
}

// The rectangles of cells with one number, within a window: { r, c, length, rows }. It gives none past `most`.
function sameBoxes(numberOf, columns, { r0, r1, c0, c1 }, most = Infinity) {
  const boxes = [];
  const open = new Map(); // The box that may grow downwards, by its first column.
  for (let r = r0; r < r1; r++) {
    for (let c = c0, length; c < c1; c += length) {
      const number = numberOf(r * columns + c);
      for (length = 1; c + length < c1 && numberOf(r * columns + c + length) === number; ) length++;
      const above = open.get(c);
      if (above?.number === number && above.length === length && above.r + above.rows === r) above.rows++;
      else if (number >= 0) open.set(c, boxes[boxes.push({ r, c, length, rows: 1, number }) - 1]);
    }
    if (boxes.length > most) return [];
  }
  return boxes;
}

export function zoneBoxes(picture) {
  const { zone, rows, columns } = picture;
  return (picture.zoneBoxes ??= zone ? sameBoxes(zone, columns, { r0: 0, r1: rows, c0: 0, c1: columns }, MOST_ZONES) : []);
}

// Move a word within its box [left, top, right, bottom] until it is clear of the pin; false if it cannot be.
function stepAside(word, [left, top, right, bottom], view, pin) {
  const [px, py] = view.centre(pin);
  const [dx, dy] = [(word.wide + Math.max(view.cw, 7)) / 2 + 3, (word.tall + Math.max(view.ch, 7)) / 2 + 1];
  if (Math.abs(word.x - px) >= dx || Math.abs(word.y - py) >= dy) return true;
  const inside = ([x, y]) => x - word.wide / 2 > left && x + word.wide / 2 < right && y - word.tall / 2 > top && y + word.tall / 2 < bottom;
  const place = [[px + dx, word.y], [px - dx, word.y], [word.x, py + dy], [word.x, py - dy]].find(inside);
  if (place) [word.x, word.y] = place;
  return Boolean(place);
}

// One word for each box. Short labels are all sized for `letters`, so that they come and go together.
function sharedWords(picture, view, boxes, label, letters, pin, turned) {
  return boxes.flatMap(({ r, c, length, rows }) => {
    const [left, top] = [Math.max(view.left(c), 0), Math.max(view.top(r), 0)];
    const [right, bottom] = [Math.min(view.left(c + length), view.right), Math.min(view.top(r + rows), view.bottom)];
    if (Math.min(right - left, bottom - top) < SMALLEST_LABEL) return [];
    const text = label(r * picture.columns + c);
    const count = letters > 6 ? text.length : Math.max(letters, text.length);
    const size = turned ? fitting(count, 1, bottom - top, right - left) : fitting(count, 1, right - left, bottom - top);
    if (size < SMALLEST_LABEL || !text) return [];
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const word = wordAt(text, x, y, size, picture.ink(view.cellAt(x, y)), turned);
    const hidesPin = pin >= 0 && !stepAside(word, [left, top, right, bottom], view, pin) && view.ch < SMALLEST_LABEL && view.cw < SMALLEST_LABEL;
    return hidesPin ? [] : [word];
  });
}

function finestLabels(picture, view, pin, turned) {
  const seen = view.window();
  const { lengths, runLabel } = picture;
  if (lengths.length && (seen.r1 - seen.r0) * (seen.c1 - seen.c0) <= MOST_CELLS) {
    const plan = cellPlan(picture, view, turned);
    if (plan && !(plan.partial && runLabel)) return { unit: "cell", words: cellWords(picture, view, plan) };
    if (runLabel && (picture.longestRun ?? Infinity) * view.cw * view.ch > SMALLEST_LABEL ** 2) {
      const words = sharedWords(picture, view, sameBoxes(picture.run, picture.columns, seen), runLabel, lengths[0], pin, turned);
      if (words.length) return { unit: "run", words };
    }
  }
  const words = sharedWords(picture, view, zoneBoxes(picture), picture.zoneLabel, picture.zoneLetters, pin, turned);
  return words.length ? { unit: "zone", words } : null;
}

// { unit, words }. The unit is what has a label: "cell", "run", "zone", or "" for nothing.
export function placeLabels(picture, view, pin) {
  return finestLabels(picture, view, pin, false) ?? finestLabels(picture, view, pin, true) ?? { unit: "", words: [] };
}

export function paintWords(context, words) {
  Object.assign(context, { textAlign: "center", textBaseline: "alphabetic" });
  let font = 0;
  for (const { text, x, y, size, ink, turned, minor } of words) {
    if (size !== font) context.font = `${(font = size)}px ${MONO}`;
    context.fillStyle = ink;
    context.globalAlpha = minor ? 0.8 : 1;
    if (!turned) {
      context.fillText(text, x, y + 0.36 * size);
      continue;
    }
    context.save();
    context.translate(x, y);
    context.rotate(-Math.PI / 2);
    context.fillText(text, 0, 0.36 * size);
    context.restore();
  }
  context.globalAlpha = 1;
}

// Keep what is painted next off some words.
export function spareWords(context, words, view) {
  if (!words.length) return;
  context.beginPath();
  context.rect(-20, -20, view.width + 40, view.height + 40);
  for (const { x, y, wide, tall } of words) context.rect(x - wide / 2, y - tall / 2, wide, tall);
  context.clip("evenodd");
}
