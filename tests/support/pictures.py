"""Layouts whose tables are known by heart, and readers of exported files that share no code with the writers."""

import ctypes
import re
import subprocess
from collections import defaultdict
from xml.etree import ElementTree

import numpy as np
import pypdfium2
from markdown_it import MarkdownIt

from support.programs import program
from support.sources import encoding
from tilescope.app.figures.figure import Axis, Figure, Grid, Key, Label, Lookup, Region, stacked
from tilescope.app.figures.marks import Bar, Plot, Scale

SVG = "{http://www.w3.org/2000/svg}"
# Lane l's value v is element (l % 32, l / 32 * 4 + v).
WARP = encoding([], [[32], [2, 4]], [[2, 1]], [[0, 0]], [2], [1])
WARP_LABELS = {(row, column): f"T{column // 4 * 32 + row}v{column % 4}" for row, column in np.ndindex(32, 8)}
MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
HOSTILE = "=1+1 </script><b>&amp; \\input{x} $y$ %z #_^~ {} [a](//b) *c* `d` |e|"


def hostile_figure(text=HOSTILE):
    """The text in every place that takes words."""
    words = (Label("{}", (Lookup(np.zeros((), int), [text]),)),)
    axis = Axis(text, (1,), names=(text,))
    regions = (Region(0, 0, 1, 1, text),)
    grid = Grid(
        axis,
        axis,
        np.zeros((1, 1), int),
        ("#0072b2",),
        labels=words,
        readout=words,
        regions=regions,
        title=text,
    )
    scale = Scale(text, 0, 1, ((0.5, text),))
    plot = Plot(scale, scale, (Bar(0, 1, 0, 1, "#e69f00", text, text),), title=text, width=600)
    return Figure(text, stacked(grid, plot), (Key(("#0072b2",), text),), (text,))


def hostile_region():
    """A region is named only where the cells have no labels."""
    axes, regions = (Axis("", (2,)), Axis("", (60,))), (Region(0, 0, 2, 60, HOSTILE),)
    return Figure("", Grid(*axes, np.zeros((2, 60), int), ("#0072b2",), regions=regions))


class Svg:
    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.groups = {group.get("id"): group for group in self.root.iter(f"{SVG}g")}
        self.parents = {child: parent for parent in self.root.iter() for child in parent}
        self.size = float(self.root.get("width")), float(self.root.get("height"))

    def words(self, group):
        return " ".join(text.text for text in self.groups[group].iter(f"{SVG}text"))

    def frame(self, panel):
        """The corner of a grid on the sheet, and the size of its cells."""
        node, corner = self.groups[panel], np.zeros(2)
        while node is not self.root:
            corner += numbers(node.get("transform", "0 0"))
            node = self.parents[node]
        return corner, np.array(numbers(self.groups[f"{panel}-cells"].get("transform")))

    def labels(self, panel="tile"):
        """The text in each (row, column)."""
        (width, height), cells = self.frame(panel)[1], defaultdict(str)
        for text in self.groups[f"{panel}-labels"].iter(f"{SVG}text"):
            cells[int((float(text.get("y")) - 2) // height), int(float(text.get("x")) // width)] += text.text
        return dict(cells)

    def fills(self, panel="tile"):
        """The colour of each (row, column), which is painted once."""
        cells = {}
        for path in self.groups[f"{panel}-cells"]:
            for x, y, width, height, _ in (map(int, numbers(box)) for box in path.get("d").split("z")[:-1]):
                for row, column in np.ndindex(height, width):
                    assert (y + row, x + column) not in cells
                    cells[y + row, x + column] = path.get("fill")
        return cells

    def outlined(self, panel, layer):
        """The cells inside a layer's outline: those with an odd number of upright lines to their left."""
        (width, height), crossings = self.frame(panel)[1], defaultdict(list)
        for x, top, bottom in re.findall(
            r"M([\d.]+) ([\d.]+)V([\d.]+)", self.groups[f"{panel}-{layer}"][-1].get("d")
        ):
            for row in range(round(float(top) / height), round(float(bottom) / height)):
                crossings[row].append(round(float(x) / width))
        pairs = ((row, *pair) for row, xs in crossings.items() for pair in np.reshape(sorted(xs), (-1, 2)))
        return {(row, column) for row, left, right in pairs for column in range(left, right)}

    def font_sizes(self):
        return {float(node.get("font-size")) for node in self.root.iter() if node.get("font-size")}


def numbers(text):
    return [float(number) for number in re.findall(r"-?[\d.]+", text)]


def pdf_text(path):
    return "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))


def pdf_labels(path, corner, cell, shape):
    """The characters that PDFium finds in each cell. A point is 4/3 of a pixel, and y grows upwards."""
    page = pypdfium2.PdfDocument(path)[0]
    text, cells = page.get_textpage(), defaultdict(list)
    for index in range(text.count_chars()):
        left, bottom, right, top = text.get_charbox(index)
        x, y = (np.array([left + right, 2 * page.get_height() - bottom - top]) * 2 / 3 - corner) / cell
        if 0 <= y < shape[0] and 0 <= x < shape[1] and (character := text.get_text_range(index, 1).strip()):
            origin = ctypes.c_double(), ctypes.c_double()
            pypdfium2.raw.FPDFText_GetCharOrigin(text, index, *origin)
            cells[int(y), int(x)].append((-round(origin[1].value, 1), x, character))
    return {place: "".join(entry[2] for entry in sorted(found)) for place, found in cells.items()}


def latex(path):
    flags = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    command = [program("pdflatex"), *flags, path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return path.with_suffix(".pdf")


def markdown_page(path):
    """As XML, which it is only if nothing in it is raw HTML."""
    html = MarkdownIt("gfm-like", {"xhtmlOut": True}).render(path.read_text("utf-8"))
    return ElementTree.fromstring(f"<body>{html}</body>")
