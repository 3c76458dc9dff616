"""tilescope check, on PTX."""

import json

import pytest
from support.kernels import CASES
from support.terminal import run

from tilescope.layouts.probes.runner import RUNNER, Survey


@pytest.fixture
def command(tmp_path):
    def arguments(name, *more):
        case = CASES[name]
        (tmp_path / "kernel.ptx").write_text(case["text"])
        args = [word for value in case["args"] for word in ("--arg", value)]
        return run(
            "check", tmp_path / "kernel.ptx", "--block", "x".join(map(str, case["block"])), *args, *more
        )

    return arguments


def test_the_report_gives_the_conflict_its_line_and_its_fix(command):
    result = command("transpose_plain")
    (costly,) = (line for line in result.stdout.splitlines() if line.startswith("!"))
    assert "kernels.cu:13" in costly and "32-way: 1,024 wavefronts, where 32 would do" in costly
    assert "Computes a transpose" in result.stdout and "fix: " in result.stdout


@pytest.mark.parametrize(
    ("name", "flags", "status"),
    [
        ("transpose_plain", [], 0),
        ("transpose_plain", ["--max-ways", 1], 1),
        ("transpose_xor", ["--max-ways", 1, "--expect", "transpose"], 0),
        ("transpose_xor", ["--expect", "copy"], 1),
        ("gather", ["--expect", "other"], 1),
        ("hgemm_no_trans", [], 1),
        ("points", ["--arg", 3], 2),
    ],
)
def test_the_exit_status_says_whether_it_passed(command, name, flags, status):
    assert command(name, *flags).exit_code == status


def test_its_json_opens_again_with_the_same_report(command):
    stored = command("hgemm_no_trans", "--json").stdout
    assert json.loads(stored)["problems"][0]["line"] == 157
    opened = run("check", "-", input=stored)
    assert (opened.exit_code, opened.stdout) == (1, command("hgemm_no_trans").stdout)


def test_it_names_the_flags_that_are_missing():
    result = run("check", "-", input=CASES["hgemm_plain"]["text"])
    assert result.exit_code == 2
    assert "--block ..." in result.stderr and "--arg param_3=..." in result.stderr


def test_confirm_without_a_card_says_so(command, monkeypatch):
    monkeypatch.setattr(RUNNER, "survey", lambda: Survey((), ("NVIDIA: no driver",)))
    result = command("points", "--confirm")
    assert (result.exit_code, "no driver" in result.stderr) == (3, True)
