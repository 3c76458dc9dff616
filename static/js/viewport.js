// Which part of a grid is on screen, and how large its cells are.

const LARGEST_CELL = 46;

export class Viewport {
  zoom = 1;
  x = 0; // The column and row at the top left corner.
  y = 0;
  crop = null; // [top, bottom, left, right]: all that is shown, until the user zooms or pans.
  readable = true; // Until the user zooms, cells keep their least size, and the grid scrolls.

  // `aspect` is a cell's width over its height once it is large enough for a label.
  fit(rows, columns, width, height, aspect, least = [0, 0]) {
    Object.assign(this, { rows, columns, width, height, aspect, least });
    this.base = Math.min(width / columns / aspect, height / rows, LARGEST_CELL);
    this.settle();
  }

  // Far out, cells stretch to fill the room; zooming grows their short side first.
  settle() {
    if (this.crop) return this.settleOnCrop();
    this.zoom = Math.max(1, Math.min(this.zoom, LARGEST_CELL / this.base));
    const side = this.base * this.zoom;
    this.cw = Math.max(side * this.aspect, Math.min(this.width / this.columns, LARGEST_CELL * this.aspect));
    this.ch = Math.max(side, Math.min(this.height / this.rows, LARGEST_CELL));
    if (this.readable && this.zoom === 1) [this.cw, this.ch] = [Math.max(this.cw, this.least[0]), Math.max(this.ch, this.least[1])];
    this.x = Math.max(0, Math.min(this.x, this.columns - this.width / this.cw));
    this.y = Math.max(0, Math.min(this.y, this.rows - this.height / this.ch));
    this.right = Math.min(this.width, this.left(this.columns));
    this.bottom = Math.min(this.height, this.top(this.rows));
  }

  // The crop fills the room as a whole grid of its size would.
  settleOnCrop() {
    const [top, bottom, left, right] = this.crop;
    const [rows, columns] = [bottom - top, right - left];
    const side = Math.min(this.width / columns / this.aspect, this.height / rows, LARGEST_CELL);
    Object.assign(this, { zoom: Math.max(1, side / this.base), x: left, y: top });
    this.cw = Math.min(this.width / columns, LARGEST_CELL * this.aspect);
    this.ch = Math.min(this.height / rows, LARGEST_CELL);
    [this.right, this.bottom] = [columns * this.cw, rows * this.ch];
  }

  // Whether some cells are out of sight.
  get overflows() {
    return this.columns * this.cw > this.right + 1 || this.rows * this.ch > this.bottom + 1;
  }

  left(column) {
    return (column - this.x) * this.cw;
  }

  top(row) {
    return (row - this.y) * this.ch;
  }

  // The visible rows and columns; the ends are exclusive. A crop may end within a cell.
  window() {
    return {
      r0: Math.floor(this.y),
      r1: Math.ceil(Math.min(this.crop?.[1] ?? this.rows, this.y + this.height / this.ch)),
      c0: Math.floor(this.x),
      c1: Math.ceil(Math.min(this.crop?.[3] ?? this.columns, this.x + this.width / this.cw)),
    };
  }

  // [top, bottom, left, right] of what is on screen, in rows and columns.
  extent() {
    const edges = [this.y, this.y + this.bottom / this.ch, this.x, this.x + this.right / this.cw];
    return edges.map((edge) => Math.round(edge * 100) / 100);
  }

  // Show exactly an extent.
  frame([top, bottom, left, right]) {
    [bottom, right] = [Math.min(bottom, this.rows), Math.min(right, this.columns)];
    const isPart = top < bottom && left < right && (bottom - top < this.rows || right - left < this.columns);
    Object.assign(this, { crop: isPart ? [top, bottom, left, right] : null, zoom: 1, x: 0, y: 0 });
    this.settle();
  }

  cellAt(px, py) {
    if (!(px >= 0 && py >= 0 && px < this.right && py < this.bottom)) return -1;
    return Math.floor(this.y + py / this.ch) * this.columns + Math.floor(this.x + px / this.cw);
  }

  zoomAt(px, py, factor) {
    const column = this.x + px / this.cw;
    const row = this.y + py / this.ch;
    if (this.zoom === 1 && this.overflows) this.zoom = Math.min(this.cw / this.aspect, this.ch) / this.base;
    this.zoom *= factor;
    this.readable = false;
    this.crop = null;
    this.settle();
    this.x = column - px / this.cw;
    this.y = row - py / this.ch;
    this.settle();
  }

  pan(dx, dy) {
    if (dx || dy) this.crop = null;
    this.x -= dx / this.cw;
    this.y -= dy / this.ch;
    this.settle();
  }

  centre(cell) {
    return [this.left((cell % this.columns) + 0.5), this.top(Math.floor(cell / this.columns) + 0.5)];
  }

  // Scroll a cell into view; true if that moved anything.
  reveal(cell) {
    const [px, py] = this.centre(cell);
    const dx = px < this.cw / 2 - 1 || px > this.right - this.cw / 2 + 1 ? this.width / 2 - px : 0;
    const dy = py < this.ch / 2 - 1 || py > this.bottom - this.ch / 2 + 1 ? this.height / 2 - py : 0;
    this.pan(dx, dy);
    return dx !== 0 || dy !== 0;
  }
}
