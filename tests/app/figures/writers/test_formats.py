"""Each format is read back by an independent reader, and its labels compared with the table."""

import csv
import io
import json
import os
import subprocess
import sys
from concurrent.futures import wait
from functools import partial

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from support.exports import extract
from support.pictures import (
    HOSTILE,
    MMA,
    SVG,
    WARP,
    WARP_LABELS,
    Svg,
    hostile_figure,
    hostile_region,
    latex,
    markdown_page,
    pdf_labels,
    pdf_text,
)
from support.sources import LOAD, encoding

import tilescope as ts
from tilescope.app.figures.embedded import read_record
from tilescope.app.figures.writers import FORMATS
from tilescope.app.server import pool


@pytest.fixture
def write(tmp_path):
    def export(thing, ending, **options):
        path = tmp_path / f"a.{ending}"
        ts.export(ts.parse(thing) if isinstance(thing, str) else thing, path, **options)
        return path

    return export


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8"))))


def test_svg(write):
    svg = Svg(write(WARP, "svg"))
    assert svg.labels() == WARP_LABELS
    assert {"title", "legend", "caption", "tile-cells", "tile-runs", "tile-axes"} <= set(svg.groups)
    assert Svg(write(WARP, "svg", axes=(1, 0))).labels() == {
        at[::-1]: text for at, text in WARP_LABELS.items()
    }
    due = {(lane, v): f"{lane % 32},{lane // 32 * 4 + v}" for lane, v in np.ndindex(64, 4)}
    assert Svg(write(WARP, "svg", view="registers")).labels("registers") == due


def test_pdf_has_selectable_text_in_embedded_fonts(write):
    svg, path = Svg(write(WARP, "svg")), write(WARP, "pdf")
    assert pdf_labels(path, *svg.frame("tile"), (32, 8)) == WARP_LABELS
    assert "64 threads hold the 32×8 tile once" in pdf_text(path)
    (page,) = pypdfium2.PdfDocument(path)
    texts = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT])
    fonts = [pypdfium2.raw.FPDFTextObj_GetFont(text) for text in texts]
    assert fonts and all(pypdfium2.raw.FPDFFont_GetIsEmbedded(font) == 1 for font in fonts)
    assert b"/Type3" not in path.read_bytes() and b"/FontFile2" in path.read_bytes()


def test_png_has_each_threads_colour_and_a_label_in_each_cell(write):
    svg, image = Svg(write(WARP, "svg")), Image.open(write(WARP, "png", scale=3)).convert("RGB")
    assert image.size == tuple(3 * side for side in svg.size)
    (corner, cell), colours, shapes = svg.frame("tile"), {}, {}
    for (row, column), label in WARP_LABELS.items():
        x, y = (corner + cell * (column, row)) * 3
        inside = np.asarray(image.crop((x + 4, y + 4, x + cell[0] * 3 - 4, y + cell[1] * 3 - 4))).astype(int)
        colours.setdefault(label.partition("v")[0], set()).add(tuple(inside[0, 0]))
        ink = np.abs(inside - inside[0, 0]).sum(-1)
        shapes[label] = ink > ink.max() / 2
    assert all(len(found) == 1 for found in colours.values()) and len(set.union(*colours.values())) == 64
    # The same text leaves the same ink: every lower line is most like T0's line with its own value.
    half = len(shapes["T0v0"]) // 2 + 2
    for label, shape in shapes.items():
        differences = [(shape[half:] != shapes[f"T0v{value}"][half:]).sum() for value in range(4)]
        assert shape[:half].any() and np.argmin(differences) == int(label[-1])


@pytest.mark.compiler
def test_tikz_compiles_by_itself(write):
    svg, path = Svg(write(WARP, "svg", at=(3, 5))), latex(write(WARP, "tex", at=(3, 5)))
    assert pdf_labels(path, *svg.frame("tile"), (32, 8)) == WARP_LABELS
    (page,) = pypdfium2.PdfDocument(path)
    assert np.allclose(page.get_size(), np.array(svg.size) * 0.75, atol=0.1)


@pytest.mark.compiler
def test_tikz_goes_into_a_paper_and_users_text_stays_text(write, tmp_path):
    write(hostile_figure(HOSTILE + " é 中"), "tex")
    ts.export(
        ts.parse(encoding([2], [[2, 4, 2]], [[0, 1]], [[0, 1]], [1], [2])), tmp_path / "b.tex", width="column"
    )
    paper = tmp_path / "paper.tex"
    paper.write_text(
        r"\documentclass{article}\usepackage{tikz}\begin{document}\input{b}\par\scalebox{.3}{\input{a}} End.\end{document}"
    )
    text = "".join(pdf_text(latex(paper)).split())
    assert "noowner" in text and "End." in text
    assert "=1+1</script><b>&amp;\\input{x}$y$%z#" in text and "[U+4E2D]" in text


def test_markdown(write):
    page = markdown_page(write(WARP, "md", at=(3, 5)))
    head, *rows = ([cell.text for cell in row] for row in page.iter("tr"))
    found = {(int(row[0]), int(head[i])): row[i].replace(" ", "") for row in rows for i in range(1, 9)}
    assert found == WARP_LABELS | {(3, 5): "T35v1◀"}


def test_csv_and_json(write):
    rows = rows_of(write(WARP, "CSV"))
    assert {(int(r["X0"]), int(r["X1"])): f"T{r['thread']}v{r['value']}" for r in rows} == WARP_LABELS
    due = {"thread": "141", "warp": "2", "lane": "13", "value": "0", "X0": "17", "X1": "40"}
    assert rows_of(write(LOAD, "csv"))[141 * 32] == due
    document = json.loads(write(LOAD, "json").read_text())
    assert (document["version"], document["text"], document["coords"][141][0]) == (1, LOAD, [17, 40])
    assert document["ck"]["spans"] == [[4], [8]]


def test_csv_names_slots_and_ctas_and_keeps_to_the_crop(write):
    assert rows_of(write(ts.parse(MMA, operand="A"), "csv"))[3]["slot"] == "r1[31:16]"
    table = [[[0]], [[1]], [[-1]], [[2]]]
    layout = ts.Layout.from_table(table, shape=(3,), dims=("=x",), lanes=2, ctas=2)
    assert rows_of(write(layout, "csv"))[2] == {
        "thread": "2",
        "warp": "0",
        "lane": "0",
        "value": "0",
        "'=x": "-1",
        "cta": "1",
    }
    assert [(row["X0"], row["X1"]) for row in rows_of(write(WARP, "csv", crop="3:4,2:5"))] == [
        ("3", c) for c in "234"
    ]


def test_users_text_stays_text(write):
    figure = hostile_figure()
    svg = Svg(write(figure, "svg"))
    assert {node.tag for node in svg.root.iter()} <= {
        SVG + tag for tag in ["svg", "metadata", "title", "g", "rect", "path", "text"]
    }
    for group in ("title", "legend", "caption", "grid-labels", "plot-labels"):
        assert svg.words(group) == HOSTILE
    assert Svg(write(hostile_region(), "svg")).words("grid-regions") == HOSTILE
    assert HOSTILE in pdf_text(write(figure, "pdf"))
    page = markdown_page(write(figure, "md"))
    assert {node.tag for node in page.iter()} == {
        "body",
        "h2",
        "h3",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert page.find("h2").text == page.find("p").text == next(page.iter("td")).text == HOSTILE
    assert rows_of(write(figure, "csv"))[0]["label"] == "'" + HOSTILE
    assert json.loads(write(figure, "json").read_text())["rows"][0][3] == HOSTILE


@pytest.mark.parametrize(
    "text", ["\x00\x1b[2J\ud800\ufffe", " \t@SUM(A1)", "a\n# b\r\n- c", "1. www.a.example", "中文"]
)
def test_odd_characters_give_well_formed_files(write, text):
    figure = hostile_figure(text)
    assert Svg(write(figure, "svg")).size
    assert {node.tag for node in markdown_page(write(figure, "md")).iter()}.isdisjoint(
        {"a", "ol", "ul", "h1"}
    )
    (row,) = rows_of(write(figure, "csv"))
    assert row["label"].lstrip()[:1] not in list("=+-@")
    assert len(pypdfium2.PdfDocument(write(figure, "pdf"))) == 1


def test_the_same_input_gives_the_same_bytes(write, tmp_path):
    arguments = [f"--output={tmp_path}/b.{ending}" for ending in FORMATS]
    other = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C"}
    subprocess.run(
        [sys.executable, "-m", "tilescope", "export", WARP, "--at=3,5", *arguments], env=other, check=True
    )
    for ending in FORMATS:
        assert write(WARP, ending, at=(3, 5)).read_bytes() == (tmp_path / f"b.{ending}").read_bytes(), ending


@pytest.mark.parametrize("ending", ["svg", "html", "json"])
def test_with_embed_an_export_carries_its_source_and_options(write, ending):
    text = f'// </script></metadata> ]]> "tilescope_export": & é\n{WARP}'
    path = write(
        text,
        ending,
        colour="lane",
        at=(3, 5),
        view="both",
        crop="0:8,:",
        title=HOSTILE,
        width="column",
        embed=True,
    )
    state, view, options = read_record(path.read_bytes())
    assert (state["page"], state["source"]["files"], state["colour"], state["at"]) == (
        "explore",
        [["", text]],
        "lane",
        [3, 5],
    )
    assert (view, options) == ("both", {"title": HOSTILE, "crop": "tile=0:8,0:8", "width": "316.8px"})
    assert b"/metadata\\u003e" not in write(text, ending).read_bytes()


def test_a_stored_record_still_opens():
    stored = (
        '<svg xmlns="http://www.w3.org/2000/svg"><metadata>{"tilescope_export":{"version":1,"state":{"page":'
        '"explore","source":{"files":[["","a\\u003cb"]]},"at":[3,5]},"view":"tile","options":{"theme":"dark"}}}'
        "</metadata></svg>"
    )
    due = {"page": "explore", "source": {"files": [["", "a<b"]]}, "at": [3, 5]}
    resaved = '<?xml version="1.0"?>\r\n' + stored.replace('"', "&quot;")
    for data in (stored.encode(), stored.encode("utf-16"), resaved.encode("utf-8-sig")):
        assert extract(data) == due
    assert extract(WARP.encode()) is None and extract(b'{"version": 1}') is None
    problems = {
        "newer": stored.replace(":1,", ":2,"),
        "damaged": stored[:120],
        "no tilescope source": "<svg/>",
    }
    for problem, text in problems.items():
        with pytest.raises(ts.LayoutError, match=problem):
            extract(text.encode())


BAD_OPTIONS = [
    ({"colour": "pink"}, "use warp, lane"),
    ({"view": "x"}, "use tile, registers"),
    ({"warp": 4}, "from 0 to 3"),
    ({"warp": 1.5}, "whole number"),
    ({"axes": (0, 0)}, "two different"),
    ({"axes": "xy"}, "whole numbers"),
    ({"at": (999, 0)}, "outside"),
    ({"crop": "5"}, "such as 0:32,0:64"),
    ({"crop": 5}, "such as 0:32,0:64"),
    ({"crop": "200:300,:"}, "128 rows and 64 columns"),
    ({"crop": {"D": [(0, 1), (0, 1)]}}, "use tile"),
    ({"crop": ":,:", "view": "wiring"}, "no grid"),
    ({"select": "999,0"}, "no row 999"),
    ({"panels": "D"}, "use tile"),
    ({"width": 3.3}, "with its unit"),
    ({"width": "1mm"}, "between"),
    ({"scale": float("nan")}, "from 0.1 to 16"),
    ({"scale": 16}, "megapixels"),
    ({"theme": "sepia"}, "light, dark or print"),
    ({"legend": "no"}, "true or false"),
    ({"title": "x" * 10**6}, "limit"),
    ({"titel": "x"}, "it takes"),
]


@pytest.mark.parametrize(("options", "advice"), BAD_OPTIONS)
def test_a_failed_export_leaves_the_file_alone(write, tmp_path, options, advice):
    (tmp_path / "a.png").write_text("before")
    with pytest.raises(ts.LayoutError, match=advice):
        write(LOAD, "png", **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_a_full_disk_leaves_the_file_alone(write, tmp_path, monkeypatch):
    def half(*_):
        yield b"half"
        raise OSError(28, "No space left on device")

    (tmp_path / "a.svg").write_text("before")
    monkeypatch.setattr(sys.modules["tilescope.app.figures.export"], "pieces", half)
    with pytest.raises(ts.LayoutError, match="No space left"):
        write(WARP, "svg")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_paths(write, tmp_path):
    layout, real = ts.parse(WARP), tmp_path / "real.svg"
    real.touch(0o600)
    (tmp_path / "a.svg").symlink_to(real)
    assert write(layout, "svg").is_symlink() and real.stat().st_size and real.stat().st_mode & 0o777 == 0o600
    (tmp_path / "folder.svg").mkdir()
    for path in (tmp_path / "folder.svg", tmp_path / "no" / "a.svg", tmp_path / "a.gif", "a\0.svg", None):
        with pytest.raises(ts.LayoutError):
            ts.export(layout, path)
    with pytest.raises(ts.LayoutError, match="cannot draw a str"):
        ts.export(WARP, tmp_path / "a.svg")


def test_edits_never_wait_for_exports(tmp_path):
    """Far more exports than there are workers wait on a pipe that nobody has opened."""
    os.mkfifo(tmp_path / "pipe")
    stuck = [pool.submit(partial(os.open, tmp_path / "pipe", os.O_RDONLY), 60, aside=True) for _ in range(16)]
    try:
        assert pool.submit(partial(abs, -3), 60).result(60) == 3
        assert not any(job.done() for job in stuck)
    finally:
        with open(tmp_path / "pipe", "r+b", buffering=0):
            wait(stuck)
