"""Each file is read back by an independent reader."""

import csv
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import LOAD, encoding

import tilescope as ts

SVG = "{http://www.w3.org/2000/svg}"
# Lane l's value v is element (l % 32, l / 32 * 4 + v).
WARP = encoding([], [[32], [2, 4]], [[2, 1]], [[0, 0]], [2], [1])


def groups(layout, tmp_path, **options):
    ts.export(layout, tmp_path / "a.svg", **options)
    return {
        group.get("id", "").partition("-")[2] or group.get("id"): group
        for group in ElementTree.parse(tmp_path / "a.svg").iter(f"{SVG}g")
    }


def labels(found):
    """The text in each (row, column)."""
    width, height = map(float, re.findall(r"[\d.]+", found["cells"].get("transform")))
    cells = {}
    for text in found["labels"].iter(f"{SVG}text"):
        cell = int(float(text.get("y")) // height), int(float(text.get("x")) // width)
        cells[cell] = cells.get(cell, "") + text.text
    return cells


def test_svg_labels_every_element(tmp_path):
    due = {(row, column): f"T{column // 4 * 32 + row}v{column % 4}" for row, column in np.ndindex(32, 8)}
    assert labels(groups(ts.parse(WARP), tmp_path)) == due
    assert labels(groups(ts.parse(WARP), tmp_path, axes=(1, 0))) == {
        cell[::-1]: text for cell, text in due.items()
    }


def test_svg_register_table(tmp_path):
    due = {(lane, v): f"{lane % 32},{lane // 32 * 4 + v}" for lane, v in np.ndindex(64, 4)}
    assert labels(groups(ts.parse(WARP), tmp_path, view="registers")) == due


def test_a_larger_tile_labels_each_run_and_names_the_selection(tmp_path):
    found = groups(ts.parse(LOAD), tmp_path, at=(17, 40))
    assert len(labels(found)) == 1024 and labels(found)[17, 44] == "T141"
    assert "selection" in found
    assert "warp 2, lane 13, thread 141" in " ".join(found["caption"].itertext())


def test_isolating_a_warp_shows_its_own_copies(tmp_path):
    layout = ts.parse(encoding([2], [[64, 1]], [[0], [1]], [[0], [0]], [1], [1]))
    assert labels(groups(layout, tmp_path, warp=1, axes=(8,))) == {
        divmod(i, 8): f"T{64 + i}v0" for i in range(64)
    }


def test_three_dimensions_stack(tmp_path):
    layout = ts.parse(encoding([], [[2], [3], [4]], [[1, 2]], [[0, 0]], [3], [0]))
    assert labels(groups(layout, tmp_path, axes=(2, 0)))[2 * 4 + 3, 1] == "T5v3"


def test_holes_and_an_empty_tile(tmp_path):
    found = groups(ts.parse(encoding([], [[2, 4, 2]], [[1]], [[1]], [1], [2])), tmp_path)
    assert "holes" in found
    for view in ("tile", "registers", "wiring"):
        empty = groups(ts.parse(encoding([], [[4, 0]], [[1]], [[0]], [1], [1])), tmp_path, view=view)
        assert "length 0" in " ".join(empty["caption"].itertext())


def test_users_text_stays_text(tmp_path):
    text = f"constexpr int A = 4, B = 1; using E = {encoding([], [[64, '(A<<B)', '(A&B|2)']], [[1]], [[0]], [1], [1])};"
    found = groups(ts.parse(text), tmp_path, view="wiring")
    assert "A<<B" in "".join(found["labels"].itertext()) and "A&B|2" in "".join(found["caption"].itertext())


def test_csv_and_json(tmp_path):
    layout = ts.parse(LOAD)
    ts.export(layout, tmp_path / "a.CSV")
    ts.export(layout, str(tmp_path / "a.json"))
    rows = list(csv.DictReader((tmp_path / "a.CSV").read_text().splitlines()))
    assert len(rows) == 8192
    assert rows[141 * 32] == {
        "thread": "141",
        "warp": "2",
        "lane": "13",
        "value": "0",
        "X0": "17",
        "X1": "40",
    }
    document = json.loads((tmp_path / "a.json").read_text())
    assert (document["version"], document["text"], document["coords"][141][0]) == (1, LOAD, [17, 40])
    assert document["ck"]["spans"] == [[4], [8]]


@pytest.mark.parametrize(
    "options", [{"colour": "pink"}, {"view": "x"}, {"warp": 4}, {"axes": (0, 0)}, {"at": (999, 0)}]
)
def test_a_failed_export_leaves_the_file_alone(tmp_path, options):
    (tmp_path / "a.svg").write_text("before")
    with pytest.raises(ts.LayoutError):
        ts.export(ts.parse(LOAD), tmp_path / "a.svg", **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]
