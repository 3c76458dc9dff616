"""Where `tilescope check` says that a cost arises, and what it says of a kernel that it did not finish."""

import pytest
from click.testing import CliRunner
from support.ptx import kernel

import tilescope as ts
from tilescope.app.cli.commands.check import command
from tilescope.app.cli.commands.check.report import report_lines
from tilescope.app.figures.kernel.stages import Stages
from tilescope.layouts.analysis.check.report import CheckedKernel, LineAccess, Part
from tilescope.layouts.analysis.check.stored import read_report, report_json

TILE = '.file 1 "k.cu"\n.shared .align 16 .b8 tile[4096];'


def store(place, stride_bytes):
    return f"\n.loc 1 {place}\nmov.u32 %r1, tile; mad.lo.u32 %r1, %r0, {stride_bytes}, %r1; st.shared.b32 [%r1], %r0;"


def rows(checked):
    return [" ".join(line.split()) for line in report_lines(checked)]


def test_each_call_of_a_helper_has_its_own_cost():
    helper = "2 1, function_name put, inlined_at 1 {} 1"
    text = kernel(store(helper.format(11), 4) + store(helper.format(12), 128), TILE, parameters=())
    checked = read_report(report_json(ts.check(text, block=32)))
    (access,) = checked.accesses
    assert (access.line, access.wavefronts) == (2, 1 + 32)
    first, second = (row for row in rows(checked) if "k.cu:2" in row)
    assert "k.cu:2 from 11" in first and "no conflict: 1 wavefront" in first
    assert "k.cu:2 from 12" in second and "32-way: 32 wavefronts" in second
    stages = Stages(checked)
    assert [[one.badge for one in stages.at_line("k.cu", line)] for line in (11, 12)] == [
        ["no conflict"],
        ["32-way"],
    ]


def test_each_width_of_a_line_has_a_row():
    parts = Part(lane_bytes=4, executed=8, wavefronts=8), Part(lane_bytes=16, executed=2, wavefronts=4)
    facts = {"space": "shared", "direction": "load", "instruction": "ld.shared.f32", "evidence": ""}
    checked = CheckedKernel(
        name="k", arch="sm_90", accesses=[LineAccess(file="", line=3, parts=parts, **facts)]
    )
    assert [row for row in rows(checked) if "line 3" in row] == [
        "line 3 load ld.f32 4 B 8x no conflict: 8 wavefronts",
        "line 3 load ld.f32 16 B 2x no conflict: 4 wavefronts",
    ]


def test_an_access_with_no_line_is_placed_between_its_neighbours():
    checked = ts.check(
        kernel(store("5 1", 4) + store("0 1", 8) + store("9 1", 16), TILE, parameters=()), block=32
    )
    assert any("k.cu (no line)" in row for row in rows(checked))
    assert any("after the access on k.cu:5 and before the access on k.cu:9" in one for one in checked.notes)


@pytest.mark.parametrize(
    ("flags", "status"), [([], 0), (["--max-ways", "32"], 1), (["--expect", "other"], 1)]
)
def test_a_trace_that_stopped_passes_nothing_that_a_script_asks(tmp_path, flags, status):
    text = kernel("frobnicate.b32 %r1, %r0;" + store("5 1", 128), TILE, parameters=())
    (tmp_path / "k.ptx").write_text(text)
    (tmp_path / "k.json").write_text(report_json(ts.check(text, block=32)))
    for given in ([str(tmp_path / "k.ptx"), "--block", "32"], [str(tmp_path / "k.json")]):
        result = CliRunner().invoke(command, [*given, *flags])
        assert result.exit_code == status
        assert "Not fully checked" in result.output and "No problems" not in result.output


def test_the_headline_is_qualified_where_races_were_not_checked():
    body = "ld.global.b32 %r2, [%rd2]; mov.u32 %r1, tile; add.u32 %r2, %r2, %r1; st.shared.b32 [%r2], %r0;"
    body += "ld.shared.b32 %r3, [%r1]; st.global.b32 [%rd3], %r3;"
    checked = ts.check(kernel(body, TILE), block=64, args=["64 i32", "64 i32"])
    assert checked.headline.startswith("No problems found in what was followed")
