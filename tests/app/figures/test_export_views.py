"""Every view: its labels in each format, the page that it reopens, and its bytes."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from support.exports import extract
from support.pictures import MMA, Svg, latex, markdown_page, pdf_labels, pdf_text
from support.sources import encoding
from support.terminal import run
from support.views import RECORDED, THINGS, thing, view_names
from support.visiting import Visitor

import tilescope as ts
from tilescope.app.figures.drawing.cells import lit
from tilescope.app.figures.embedded import Record
from tilescope.app.figures.export import render
from tilescope.app.figures.options import NAMES
from tilescope.app.figures.themes import greyed
from tilescope.app.figures.views import find_view, views_of
from tilescope.app.figures.writers import FORMATS


def holders(layout, label):
    return {tuple(layout.coords[at]): label(*at) for at in np.ndindex(layout.threads, layout.values)}


def product_labels():
    """A cell has its lane and its slot, whose bits lose their brackets."""
    layouts = {operand: ts.parse(MMA, operand=operand) for operand in "ABD"}
    return {
        operand: holders(
            layout, lambda t, v, slots=layout.slots: f"{t}{slots[v]}".replace("[", "").strip("]")
        )
        for operand, layout in layouts.items()
    }


def banks_labels():
    """Lane l of an ldmatrix.x4 gives the address of row l % 16, from column l / 16 * 8."""
    offsets, places = thing("fix").memory.offsets, {lane: (lane % 16, lane // 16 * 8) for lane in range(32)}
    banks = {divmod(offsets[row, c] // 8, 8): f"({row},{c})" for row in range(16) for c in range(0, 64, 8)}
    for lane, at in places.items():
        banks[divmod(offsets[at] // 8, 8)] = f"L{lane}({at[0]},{at[1]})"
    return {
        "tile": {(row, column // 8): f"L{lane}" for lane, (row, column) in places.items()},
        "banks": banks,
    }


def tmem_labels():
    """S has columns 0 to 7, and O follows it."""
    labels = {}
    for name, shape, first in (("S", (128, 8), 0), ("O", (64, 64), 8)):
        cells = ts.tmem_cells("accumulator", shape)
        labels |= {(cells[at][1], first + cells[at][2]): f"{at[0]},{at[1]}{name}" for at in np.ndindex(shape)}
    return {
        "map": {(lane, column): text for (lane, column), text in labels.items() if lane < 40 and column < 12}
    }


def comparison_labels():
    return {side: holders(getattr(thing("comparison"), side), "T{}v{}".format) for side in "ab"}


def markdown_labels(path):
    """Of each grid in turn, without the signs."""
    tables = [table for table in markdown_page(path).iter("table") if "↓" in next(table.iter("th")).text]
    grids = [[[cell.text or "" for cell in row[1:]] for row in table.find("tbody")] for table in tables]
    cells = [{at: text.replace(" ", "").rstrip("⚑") for at, text in np.ndenumerate(rows)} for rows in grids]
    return [{at: text for at, text in grid.items() if text} for grid in cells]


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("instruction", {"view": "product", "panels": "A,B,D"}, product_labels),
        ("fix", {}, banks_labels),
        ("plan", {"view": "map", "crop": "0:40,0:12"}, tmem_labels),
        ("comparison", {}, comparison_labels),
    ],
)
def test_each_format_has_the_labels_of_the_engines_table(tmp_path, name, options, expected):
    for file in ("a.svg", "a.pdf", "a.md", "tikz.tex"):
        ts.export(thing(name), tmp_path / file, width="full", **options)
    svg, due, typeset = Svg(tmp_path / "a.svg"), expected(), latex(tmp_path / "tikz.tex")
    for panel, labels in due.items():
        shape = np.max(list(svg.fills(panel)), axis=0) + 1
        assert svg.labels(panel) == labels
        for path in (tmp_path / "a.pdf", typeset):
            assert pdf_labels(path, *svg.frame(panel), shape) == labels, path
    found = markdown_labels(tmp_path / "a.md")
    assert len(found) == len(due) and all(labels in found for labels in due.values())


def test_csv_and_json_hold_the_engines_table(tmp_path):
    def rows(name, **options):
        for ending in ("csv", "json"):
            ts.export(thing(name), tmp_path / f"a.{ending}", **options)
        _, *found = csv.reader((tmp_path / "a.csv").read_text().splitlines())
        listed = json.loads((tmp_path / "a.json").read_text())["rows"]
        assert found == [list(map(str, row)) for row in listed]
        return listed

    cells = rows("instruction", view="product", panels="A,B,D")
    for panel, labels in product_labels().items():
        assert {(r, c): text.replace(" ", "") for name, r, c, text, *_ in cells if name == panel} == labels
    assert [row[3] for row in rows("conflicts")] == [8] * 16  # Four instructions of four phases, all 8-way.
    assert [(row[0], *row[5:7]) for row in rows("plan")] == [("S", 0, 8), ("O", 8, 64)]
    before, after = (holders(getattr(thing("comparison"), side), lambda *at: at) for side in "ab")
    moved = {(*before[at], *after[at]) for at in before if before[at] != after[at]}
    assert {tuple(row[1:5]) for row in rows("comparison")} == moved


@pytest.fixture
def reopen():
    """The page that an export opens."""
    with Visitor() as visitor:
        yield lambda data: visitor.visit(extract(data)["page"], extract(data)).page


def panels_of(path):
    """The words and the cells' colours in each panel of an SVG, but for its title."""
    svg, found = Svg(path), {}
    for name in (group.get("id") for group in svg.groups["panels"]):
        words = svg.words(f"{name}-labels") if f"{name}-labels" in svg.groups else ""
        found[name] = words, svg.fills(name) if f"{name}-cells" in svg.groups else None
    return found


def panels_on(page, folder):
    for build in page.exports().values():
        ts.export(build(), folder / "page.svg")
        yield panels_of(folder / "page.svg")


@pytest.mark.parametrize("name", THINGS)
def test_every_view_in_every_format(tmp_path, reopen, name):
    assert not any(set(view.options) & {*NAMES, "view"} for view in views_of(thing(name)))
    for view in view_names(name):
        for ending in FORMATS:
            ts.export(thing(name), tmp_path / f"a.{ending}", view=view, title="Look here", scale=0.3)
        svg, text = Svg(tmp_path / "a.svg"), pdf_text(tmp_path / "a.pdf")
        assert svg.words("title") == markdown_page(tmp_path / "a.md")[0].text == text.splitlines()[0]
        assert svg.words("title") == "Look here"
        assert set(svg.words("panels").split()) <= set(text.split())
        assert "caption" not in svg.groups or svg.words("caption") in " ".join(text.split())
        assert json.loads((tmp_path / "a.json").read_text())["version"] == 1
        assert (tmp_path / "a.csv").read_text().count("\n") > 1
        first, *others = ((tmp_path / f"a.{ending}").read_bytes() for ending in ("svg", "html", "json"))
        assert all(extract(other) == extract(first) for other in others)
        assert panels_of(tmp_path / "a.svg") in panels_on(reopen(first), tmp_path), view


@pytest.mark.parametrize("name", THINGS)
def test_at_a_columns_width_every_grid_shows_and_no_word_is_cut(tmp_path, name):
    for view in view_names(name):
        for ending in ("svg", "pdf"):
            ts.export(thing(name), tmp_path / f"a.{ending}", view=view, width="column", theme="print")
        svg, (page,) = Svg(tmp_path / "a.svg"), pypdfium2.PdfDocument(tmp_path / "a.pdf")
        for panel in (group.removesuffix("-cells") for group in svg.groups if str(group).endswith("-cells")):
            assert min(svg.frame(panel)[1] * (np.max(list(svg.fills(panel)), axis=0) + 1)[::-1]) >= 20, panel
        text = page.get_textpage()
        boxes = np.array([text.get_charbox(index) for index in range(text.count_chars())])
        assert boxes.min() >= 0 and (boxes[:, 2:] <= page.get_size()).all() and svg.size[1] < 11.5 * 96


def test_in_print_the_phase_is_darker_than_all_else_and_a_miss_has_its_own_grey(tmp_path):
    ts.export(thing("fix"), tmp_path / "a.svg", theme="print")
    greys = {at: int(fill[1:3], 16) for at, fill in Svg(tmp_path / "a.svg").fills().items()}
    phase = [greys.pop((row, 0)) for row in range(8)]
    assert max(phase) + 15 < min(greys.values())
    keys = greyed(find_view(thing("timings"), None).build(thing("timings"))).legend
    assert len({key.colours for key in keys}) == len(keys) == 5


def test_in_print_no_buffer_looks_free(tmp_path):
    ts.export(thing("plan"), tmp_path / "a.svg", view="map", theme="print")
    fills = Svg(tmp_path / "a.svg").fills("map")
    assert int(fills[0, 500][1:3], 16) - max(int(fills[0, column][1:3], 16) for column in (0, 8)) > 20


def test_a_transposed_layout_reopens(tmp_path, reopen):
    ts.export(ts.parse(MMA).transposed(), tmp_path / "a.svg")
    svg = Svg(tmp_path / "a.svg")
    ts.export(reopen((tmp_path / "a.svg").read_bytes()).exports()["Tile"](), tmp_path / "b.svg")
    assert Svg(tmp_path / "b.svg").labels() == svg.labels()


REPLICATED = encoding([2], [[32], [2, 2]], [[0], [2, 1]], [[0], [0, 0]], [2], [1])


@pytest.mark.parametrize(
    ("look", "thread"), [({}, 37), ({"warp": 1}, 101), ({"thread": 101}, 101), ({"slot": 101 * 2 + 1}, 101)]
)
def test_an_export_follows_the_holder_on_screen(tmp_path, look, thread):
    """Both warps hold the whole tile, and (5, 3) is value 1 of their lane 37."""
    with Visitor() as visitor:
        page = visitor.visit("explore", {"source": REPLICATED, "at": [5, 3], **look}).page
        assert f"is held by warp {thread // 64}, lane 37, thread {thread}," in page.store.selection
        wiring, both = (page.exports()[title]() for title in ("Wiring", "Tile and registers"))
    assert f"thread {thread}," in wiring.caption[1]
    assert f"(5, 3): warp {thread // 64}," in " ".join(both.caption)
    assert np.flatnonzero(lit(both)["registers"].weak.any(axis=1)).tolist() == [thread]
    warp_digit = wiring.body.texts[-len([gauge for gauge in wiring.body.gauges if gauge.modulus > 1])]
    assert warp_digit.text == str(thread // 64)


def test_a_comparison_reopens_with_its_titles_and_marks(tmp_path, reopen):
    ts.export(thing("comparison"), tmp_path / "a.svg", titles=("As loaded", "As needed"), mark="all")
    (build,) = reopen((tmp_path / "a.svg").read_bytes()).exports().values()
    ts.export(build(), tmp_path / "b.svg")
    for group in ("panels", "legend", "caption"):
        assert Svg(tmp_path / "b.svg").words(group) == Svg(tmp_path / "a.svg").words(group)


def test_a_fix_from_the_command_line_reopens_with_both_accesses(tmp_path, reopen):
    write, read = "(32,32):(32,1)", "(32,32):(1,32)"
    accesses = ["--write", write, "--read", read, "--shape", "32x32", "--dtype", "f32"]
    run("banks", *accesses, "--arch", "sm_90", "--solve", "-o", tmp_path / "a.svg")
    page = reopen((tmp_path / "a.svg").read_bytes())
    assert "banks-after" in panels_of(tmp_path / "a.svg")
    assert panels_of(tmp_path / "a.svg") in panels_on(page, tmp_path)


def test_the_confirm_page_exports_the_report_on_show(reopen):
    def exported(page):
        state = page.store.exported()
        return render(page.exports()["Result"](), "svg", state=state)

    page = reopen(f"{{{Record({'page': 'confirm'}).member()}}}".encode())
    shipped = exported(page)
    page.drop({"mine.json": (RECORDED / "rows.json").read_text()})
    page.store.host.settle()
    assert reopen(exported(page)).store.result == page.store.result and page.store.result.mismatch
    assert "report" not in page.store.state.stored()
    page.store.load(extract(shipped))
    page.store.host.settle()
    assert exported(page) == shipped


def export_all(folder):
    for name in THINGS:
        for view in view_names(name):
            for ending in ("svg", "pdf", "html", "json"):
                ts.export(thing(name), Path(folder, f"{name}-{view}.{ending}"), view=view, width="column")


def test_another_process_gives_the_same_bytes(tmp_path):
    (other := tmp_path / "other").mkdir()
    settings = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C"}
    settings["PYTHONPATH"] = os.pathsep.join(sys.path)
    with subprocess.Popen([sys.executable, __file__, other], env=settings):
        export_all(tmp_path)
    for path in tmp_path.glob("*.*"):
        assert path.read_bytes() == (other / path.name).read_bytes(), path.name


@pytest.mark.parametrize("name", ["layout", "instruction", "memory", "conflicts", "plan", "comparison"])
def test_jupyter_shows_the_picture(tmp_path, name):
    (tmp_path / "shown.svg").write_text(thing(name)._repr_mimebundle_()["image/svg+xml"], "utf-8")
    ts.export(thing(name), tmp_path / "a.svg")
    assert Svg(tmp_path / "shown.svg").words("panels") == Svg(tmp_path / "a.svg").words("panels")


if __name__ == "__main__":
    export_all(sys.argv[1])
