import json
import subprocess
import sys

import pytest
from helpers import LOAD, LOAD_NAMES, LOAD_SOURCE, encoding
from terminal import run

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
        (["show", "."], "cannot read"),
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
