"""tilescope export, and manifests."""

import json
import os
import pty
import subprocess
import sys

import pytest
from support.pictures import MMA, WARP, WARP_LABELS, Svg
from support.sources import LOAD_SOURCE
from support.terminal import run

# A stored sample of version 1: it must keep building.
MANIFEST = f"""version = 1
folder = "out"

[defaults]
theme = "print"
title = false

[[figure]]
output = ["load.svg", "tables/load.csv"]
layout = "load.hpp"
define = {{ "Problem::kM" = 128, "Problem::kK" = 64, "Problem::kBlockSize" = 256, "Problem::ADataType" = "half_t" }}
at = [17, 40]
crop = "16:20,40:48"
legend = false

[[figure]]
output = "banks.svg"
command = "banks"
memory = "row_major"
shape = "32x64"
dtype = "f16"
read = "{WARP}"
title = "-Banks"
"""


@pytest.fixture
def manifest(tmp_path):
    (tmp_path / "load.hpp").write_text(LOAD_SOURCE)
    (tmp_path / "paper.toml").write_text(MANIFEST)
    return tmp_path / "paper.toml"


def test_export_writes_several_files_or_none(tmp_path):
    svg, png = tmp_path / "a.svg", tmp_path / "a.png"
    assert run("export", WARP, "-o", svg, "-o", png, "--scale", 16, "--width", "100in").exit_code == 2
    assert run("export", WARP, "-o", svg, "-o", tmp_path / "a.gif").exit_code == 2
    assert run("export", WARP).exit_code == 2 and not list(tmp_path.iterdir())
    assert run("export", WARP, "-o", svg, "-o", png, "--no-legend", "--title", "Mine").exit_code == 0
    assert Svg(svg).labels() == WARP_LABELS and Svg(svg).words("title") == "Mine" and png.exists()
    assert (
        run("export", MMA, "--view", "product", "--at", "3,5", "--panels", "A,B,D", "-o", svg).exit_code == 0
    )
    assert Svg(svg).outlined("D", "selection") == {(3, 5)}


def test_a_manifest_builds_what_has_changed(manifest):
    out = manifest.parent / "out"
    assert run("figures", manifest, "--check").exit_code == 1 and not out.exists()
    built = run("figures", manifest)
    assert built.exit_code == 0 and "3 files written, 0 up to date" in built.output
    load = Svg(out / "load.svg")
    assert load.labels()[1, 0] == "T141v0" and {"title", "legend"}.isdisjoint(load.groups)
    assert Svg(out / "banks.svg").words("title") == "-Banks"
    assert run("figures", manifest, "--check").exit_code == 0
    os.utime(out / "load.svg", (0, 0))
    manifest.write_bytes(MANIFEST.replace("-Banks", "Other").replace("\n", "\r\n").encode("utf-16"))
    assert json.loads(run("figures", manifest, "--json").stdout)["written"] == ["out/banks.svg"]
    assert (out / "load.svg").stat().st_mtime == 0


def test_a_manifest_is_the_same_however_it_was_saved(manifest):
    assert run("figures", manifest).exit_code == 0
    for saved in (
        MANIFEST.encode("utf-8-sig"),
        MANIFEST.replace("\n", "\r").encode("utf-16-be"),
        f"# Größe\n{MANIFEST}".encode("cp1252"),
    ):
        manifest.write_bytes(saved)
        assert "0 files out of date, 3 up to date" in run("figures", manifest, "--check").output


def test_one_bad_figure_does_not_stop_the_rest(manifest):
    manifest.write_text(MANIFEST.replace('"Problem::kM" = 128, ', ""))
    result = run("figures", manifest)
    assert result.exit_code == 2 and "paper.toml:8" in result.stderr and "Problem::kM" in result.stderr
    assert [path.name for path in (manifest.parent / "out").iterdir()] == ["banks.svg"]


@pytest.mark.parametrize(
    ("old", "new", "line", "advice"),
    [
        ("version = 1", "version = 2", 1, "upgrade"),
        ("theme =", "them =", 5, "did you mean 'theme'"),
        ("legend = false", "legnd = false", 14, "did you mean 'legend'"),
        ("legend = false", 'legend = "no"', 14, "true or false"),
        ("at = [17, 40]", "at = [17, 40", 13, "not TOML"),
        ('"banks.svg"', '"load.svg"', 17, "also writes"),
        ('"banks.svg"', '"banks.gif"', 17, "must end in"),
        ('output = "banks.svg"', "", 16, "needs the key 'output'"),
        ('"banks"\n', '"serve"\n', 18, "draws no figure"),
        ('"load.hpp"', '"-"', 10, "must be text"),
        ('"load.hpp"', '"gone.hpp"', 8, "no file gone.hpp"),
    ],
)
def test_a_mistake_in_a_manifest_names_its_line(manifest, old, new, line, advice):
    manifest.write_text(MANIFEST.replace(old, new))
    result = run("figures", manifest)
    assert result.exit_code == 2 and f"paper.toml:{line}" in result.stderr and advice in result.stderr


def test_a_default_define_may_hold_a_comparison(tmp_path):
    (manifest := tmp_path / "a.toml").write_text(
        """
        defaults = { define = { N = "1 == 1 ? 8 : 4" } }
        figure = [{ output = "a.svg", layout = "Layout<Shape<_32, Int<N>>>", shape = "32x8" }]"""
    )
    report = json.loads(run("figures", manifest, "--json").stdout)
    assert (report["written"], report["warnings"]) == (["a.svg"], [])


def test_a_terminal_shows_progress(manifest):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "tilescope", "figures", manifest]
    with subprocess.Popen(
        command, stderr=theirs, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError):  # That is how a terminal says that it has closed.
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"2/2" in shown


def test_a_failed_check_keeps_its_figure_and_a_default_may_not_apply(tmp_path):
    (manifest := tmp_path / "a.toml").write_text(
        f"""
        defaults = {{ operand = "A", legend = false }}
        figure = [
          {{ output = "a.svg", command = "banks", shape = "64x64", read = "{MMA}", check = true }},
          {{ output = "b.svg", command = "tmem", plan = "gemm" }},
        ]"""
    )
    result = run("figures", manifest, "--json")
    assert result.exit_code == 0 and json.loads(result.stdout)["written"] == ["a.svg", "b.svg"]
    assert "legend" not in Svg(tmp_path / "b.svg").groups
