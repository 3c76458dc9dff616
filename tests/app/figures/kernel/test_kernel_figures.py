"""A checked kernel in files and in Jupyter."""

import csv
import json

import pytest
from support.kernel_gallery import COPY_PTX
from support.terminal import run

import tilescope as ts
from tilescope.app.figures.export import prepare
from tilescope.app.figures.kernel.stages import Stages
from tilescope.app.figures.writers import FORMATS
from tilescope.app.pages.kernel.gallery import FOLDER


def checked(name):
    return ts.check(FOLDER / f"{name}.json")


def figure(name, **options):
    return prepare(checked(name), options)[0]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_written(tmp_path, format):
    ts.export(checked("mma_gemm"), path := tmp_path / f"gemm.{format}")
    assert path.stat().st_size > 300


def test_the_table_has_each_lines_counts(tmp_path):
    ts.export(checked("transpose"), path := tmp_path / "counts.csv")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [row["ways"] for row in rows if row["space"] == "shared"] == ["1", "32"]


def test_data_goes_from_global_memory_through_the_mma_and_back():
    stages = Stages(checked("mma_gemm"))
    assert [name for name, _ in stages.columns] == [
        "From global",
        "To shared",
        "To registers",
        "MMA",
        "To global",
    ]
    assert [(a.tensor, b.tensor) for a, b in stages.links if a.tensor != b.tensor] == [
        ("A", ""),
        ("B", ""),
        ("", "C"),
    ]


def test_the_banks_show_eight_lanes_in_one_column_and_with_the_fix_in_eight():
    now, after = figure("mma_gemm", view="banks").grids
    assert now.marked.sum(axis=0).tolist() == [8, 0, 0, 0, 0, 0, 0, 0] and not after.marked.any()
    lanes = [(row, column) for row in range(8) for column in range(8) if after.labels[0].at(row, column)]
    assert sorted(column for _, column in lanes) == list(range(8))


def test_a_missing_trans_is_drawn_as_a_transposed_block():
    expected, actual = figure("no_trans", view="problem").grids
    assert (expected.labels[0].at(1, 0), actual.labels[0].at(1, 0)) == ("1,0", "0,1")
    assert actual.marked[1, 0] and not actual.marked[1, 1]


def test_a_close_up_names_the_tensors_own_rows_and_columns():
    grid = figure("transpose", view="element", follow="in(13, 21)").panels["stage3"]
    ((row, column),) = grid.selected
    assert (grid.rows.tick(row), grid.columns.tick(column)) == ("13", "21")
    assert grid.labels[0].at(row, column) == f"T{21 % 8 * 32 + 13}"  # It reads tile[x][y].


def test_a_transposed_element_is_followed_into_the_output():
    grid = figure("transpose", view="element", follow="in(13, 21)").panels["stage4"]
    ((row, column),) = grid.selected
    assert "writes out" in grid.title and (grid.rows.tick(row), grid.columns.tick(column)) == ("21", "13")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"line": 1}, "line 1 has no access"),
        ({"view": "tmem"}, "nothing for the tmem view"),
        ({"view": "element"}, "needs follow"),
        ({"follow": "3, 5"}, "is not an element"),
        ({"follow": "Z(0, 0)"}, "no tile of this kernel"),
    ],
)
def test_a_wrong_option_says_what_would_work(options, words):
    with pytest.raises(ts.LayoutError, match=words):
        figure("transpose", **options)


def test_jupyter_shows_the_report_and_its_pictures_with_names_as_text():
    kernel = checked("mma_gemm")
    kernel.name = "<script>"
    bundle = kernel._repr_mimebundle_()
    assert "8-way" in bundle["text/plain"] and "(row & 7) << 3" in bundle["text/plain"]
    assert bundle["text/html"].count("<img") == 3 and "<script>" not in bundle["text/html"]


def test_the_commands_file_has_the_source_only_if_asked(tmp_path):
    (source := tmp_path / "copy.ptx").write_text(COPY_PTX + "// Secret words.\n")
    run("check", source, "--block", "32", "-o", tmp_path / "plain.svg")
    run("check", source, "--block", "32", "-o", tmp_path / "whole.svg", "--embed")
    plain = (tmp_path / "plain.svg").read_text()
    assert "32-way" in plain and "Secret" not in plain and tmp_path.name not in plain
    assert "Secret" in (tmp_path / "whole.svg").read_text()
    assert json.loads(run("check", source, "--block", "32", "--json", "--embed").stdout)["sources"]


@pytest.mark.parametrize("command", [["show"], ["scan"], ["banks", "--addresses"]])
@pytest.mark.parametrize("text", [COPY_PTX, "__global__ void k(float* out) { out[threadIdx.x] = 1; }"])
def test_a_kernel_that_is_given_to_another_command_is_pointed_to_check(command, text):
    assert "`tilescope check`, or the Kernel page" in run(*command, text).output
