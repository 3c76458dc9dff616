import json
import os
import re
import subprocess
import sys
from unittest.mock import Mock

import pytest
from support.sources import LOAD, LOAD_NAMES, LOAD_SOURCE, encoding
from support.terminal import run

from tilescope.app.figures.algebra import algebra_figure
from tilescope.layouts.core.query import Query
from tilescope.layouts.notations.cute.worked import work_query

DEFINES = [f"-D{name}={value}" for name, value in LOAD_NAMES.items()]


@pytest.fixture
def header(tmp_path):
    path = tmp_path / "my policy.hpp"
    path.write_text(LOAD_SOURCE, "utf-16")
    return path


def test_who_takes_a_file_text_or_standard_input(header):
    for result in (
        run("who", header, "17,40", *DEFINES),
        run("who", LOAD, "(17,", "40)"),
        run("who", "-", 17, 40, input=LOAD),
    ):
        assert result.exit_code == 0 and "warp 2, lane 13, thread 141, value 0" in result.stdout
        assert "gfx942" in result.stderr


def test_who_as_json():
    document = json.loads(run("who", LOAD, "17,40", "--json").stdout)
    assert (document["version"], document["owners"]) == (
        1,
        [{"thread": 141, "cta": 0, "warp": 2, "lane": 13, "value": 0}],
    )


def test_missing_names_come_as_options_to_copy(header):
    result = run("show", header)
    assert result.exit_code == 2 and "-D Problem::ADataType=<type>" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["show", "nowhere.hpp"], "there is no file"),
        (["show", "."], "is a folder"),
        (["show", LOAD, "-D", "K1"], "NAME=VALUE"),
        (["show", LOAD, "--arch", "gfx7"], "not a known architecture"),
        (["who", LOAD, "a,b"], "not an element"),
        (["who", LOAD, "128,0"], "outside the 128x64 tile"),
        (["export", LOAD, "-o", "a.bmp"], ".svg"),
        (["export", LOAD, "-o", "/nowhere/a.svg"], "cannot write"),
    ],
)
def test_bad_input_exits_2(arguments, words):
    result = run(*arguments)
    assert result.exit_code == 2 and words in result.stderr


def test_show_draws_every_label_that_fits():
    lines = run("show", encoding([], [[32], [2, 4]], [[2, 1]], [[0, 0]], [2], [1])).stdout.splitlines()
    assert lines[3 + 5].split() == ["5", "T5v0", "T5v1", "T5v2", "T5v3", "T37v0", "T37v1", "T37v2", "T37v3"]


def test_show_labels_runs_of_a_wide_tile_and_colours_them():
    assert run("show", LOAD).stdout.splitlines()[3 + 17].split() == ["17", *(f"T{136 + i}" for i in range(8))]
    assert (
        "\x1b["
        in run("show", LOAD, env={"FORCE_COLOR": "1", "TERM": "xterm-256color", "NO_COLOR": None}).stdout
    )


def test_scan_and_export(header, tmp_path):
    (entry,) = json.loads(run("scan", header, "--json").stdout)["layouts"]
    assert (entry["name"], entry["line"], set(entry["needs"])) == ("MakeLoad", 12, set(LOAD_NAMES))
    assert "128x64" in run("scan", header, *DEFINES).stdout
    assert run("export", header, *DEFINES, "-o", tmp_path / "a.svg", "--at", "17,40").exit_code == 0
    assert "thread 141" in (tmp_path / "a.svg").read_text("utf-8")


def test_file_names_cannot_steer_the_terminal(tmp_path):
    (path := tmp_path / "\x1b[2J.hpp").write_text(LOAD[:-9])
    assert "?[2J" in run("show", path, color=True).stderr


def test_the_library_and_command_line_run_without_the_web_stack(tmp_path):
    blocked = ["panel", "panel_material_ui", "bokeh", "param", "tornado", "pandas"]
    script = f"import sys; sys.modules.update(dict.fromkeys({blocked})); from tilescope.app.cli import main; main()"
    for arguments in (
        ["--help"],
        ["show", LOAD],
        ["who", LOAD, "1,1"],
        ["scan", LOAD],
        ["export", LOAD, "-o", "a.svg"],
    ):
        done = subprocess.run(
            [sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr


def test_help_lists_every_command_after_any_has_run():
    assert run("list", "wmma").exit_code == 0
    assert all(f"  {name} " in run("--help").output for name in ("serve", "list", "workshop"))


MMA, MFMA = "mma.m16n8k16.f32.f16.f16.f32", "v_mfma_f32_32x32x8_f16"
TILE = ["banks", "--shape", "64x64", "--dtype", "f16"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["shwo"], "did you mean show?"),
        (["who", MFMA], "missing argument"),
        (["scan", "nowhere"], "there is no file nowhere"),
        (["who", MMA, "1,1", "--with", "nowhere"], "there is no file nowhere"),
        (["compare", MFMA, "--operand", "A", MFMA, "--operand", "B"], "use --a-operand and --b-operand"),
        (["compare", "(64,4):(4,1)", MFMA, "--transposed"], "--a-shape <"),
        (["compare", "(64,4):(4,1)", "(64,4):(1,64)"], " --shape <"),
        (["compare", "a = (64,4):(4,1)\nb = (64,4):(1,64)", MFMA, "--shape", "16x16"], "with --a-pick"),
        ([*TILE, "--write", MMA, "--read-op", "ldmatrix"], "--read-op goes with --read"),
        ([*TILE, "--read", MMA, "--read-op", "ld", "--read-op", "ld"], "2 times for 1 layout"),
        ([*TILE, "--read", MMA, "--operand", "A", "--col-major"], "--col-major goes with --pitch"),
        ([*TILE, "--theme", "dark"], "--theme goes with -o"),
        (["banks", "--addresses", "lane * 4", "--memory", "pad(8)"], "--memory is for a tile"),
        (["tmem", "0x08200490", "--fix", "1"], "--fix does not apply to an instruction descriptor"),
        (["tmem", "gemm", "--toml", "--json"], "--json does not go with --toml"),
        (["show", MMA, "--json", "--thread", "3"], "--thread is for the drawing"),
        (["confirm", "--transposed"], "--transposed goes with --layout"),
    ],
)
def test_no_argument_is_passed_over(arguments, words):
    result = run(*arguments)
    assert result.exit_code == 2 and result.stderr.startswith("error: ") and words in result.stderr


def test_each_read_has_its_own_options():
    reads = [f"--read={MMA}", "--read-op=ld", "--read-operand=B"]
    reads += [f"--read={MMA}", "--read-op=ldmatrix", "--read-operand=A"]
    first, second = json.loads(run(*TILE, *reads, "--json").stdout)["accesses"]
    # A lane's neighbours in B are along k, which runs down the tile; so it reads one f16 at a time.
    assert (first["op"], first["lane_bytes"], second["instruction"]) == ("ld", 2, "ldmatrix.x4")


def test_standard_input_may_be_named_twice():
    assert run("compare", "-", "-", "--b-operand", "D", input=MFMA).stdout.startswith("same")
    assert (
        len(
            json.loads(
                run(*TILE, "--read", "-", "--write", "-", "--operand", "A", "--json", input=MMA).stdout
            )["accesses"]
        )
        == 2
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["show", MFMA],
        ["who", MFMA, "1,1"],
        ["gemm", MFMA],
        ["convert", MFMA, "--to", "cute"],
        ["convert", "--memory", "pad(8)", "--shape", "8x8", "--to", "c"],
        ["compare", MFMA, MFMA],
        ["algebra", "8:1"],
        ["tmem", "gemm"],
        ["tmem", "0x4000404000010040"],
        [*TILE, "--read", MMA, "--operand", "A"],
    ],
)
def test_json_holds_the_remarks_that_text_prints(arguments):
    text, result = run(*arguments), run(*arguments, "--json")
    document = json.loads(result.stdout)
    assert list(document)[:2] == ["version", "kind"] and not result.stderr
    remarks = [f"{kind}: {remark}" for kind in ("warning", "note") for remark in document[f"{kind}s"]]
    assert remarks == text.stderr.splitlines()


def test_an_output_replaces_neither_its_source_nor_a_read_only_file(tmp_path):
    (source := tmp_path / "notes.md").write_text(MFMA)
    (kept := tmp_path / "kept.svg").write_text("old")
    kept.chmod(0o444)
    assert "what this command reads" in run("export", source, "-o", source).stderr
    assert "read-only" in run("export", source, "-o", kept).stderr
    assert (source.read_text(), kept.read_text()) == (MFMA, "old")


def test_a_closed_pipe_or_an_interrupt_is_no_failed_check(monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        done = subprocess.run(
            [sys.executable, "-m", "tilescope", "show", MMA], stdout=closed, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (141, b"")
    # No real signal, since a job that runs in the background ignores that.
    monkeypatch.setattr("tilescope.app.cli.options.parse", Mock(side_effect=KeyboardInterrupt))
    assert run("who", MMA, "1,1").exit_code == 130


def test_no_summary_of_a_command_is_cut_short():
    assert "...\n" not in run("--help").output.partition("Commands:")[2]


@pytest.mark.parametrize("width", [20, 47, 300])
def test_show_puts_each_label_under_its_column_at_any_width(width):
    # Thread t holds elements 24t to 24t + 23 of this tile, counted along its rows.
    arguments = ["((8,4),24):((96,1),4)", "--shape", "4x192"]
    _, _, ticks, *rows = run("show", *arguments, env={"COLUMNS": str(width)}).stdout.splitlines()
    margin = ticks.index("0")
    cell = (list(re.finditer(r"\d+", ticks))[1].start() - margin) / 24 if width > 20 else 1
    for row in range(4):
        labels = {(found.start() - margin) / cell: found[0] for found in re.finditer(r"T\d+", rows[row])}
        assert labels and all(label == f"T{8 * row + column / 24:g}" for column, label in labels.items())


def test_an_algebra_picture_drops_only_the_underscores_of_static_numbers():
    figure = algebra_figure(work_query(Query.of("using smem_atom = Layout<Shape<_4,_2>, Stride<_2,_1>>;")))
    assert figure.panels["result"].title == "smem_atom = (4,2):(2,1)"
