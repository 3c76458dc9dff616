"""cp.async, against Nsight Compute: single instructions, whole kernels, and what the solver makes of them."""

import json

import numpy as np
import pytest
from reference.digest_tables import cases
from support.bank_cases import MMA, brute_force, from_bits, rows_of
from support.exports import extract
from support.terminal import run

import tilescope as ts
from tilescope.app.pages.confirm.plans import plan
from tilescope.app.states import ConfirmState
from tilescope.layouts.analysis.addressed import one_instruction
from tilescope.layouts.hardware.shared_ops import Uncounted

ROWS = "#ttg.blocked<{sizePerThread=[1,8], threadsPerWarp=[4,8], warpsPerCTA=[4,1], order=[1,0]}>"
VECTORS = range(0, 512, 16)


def profiled():
    for cache, size, sources, targets, *counts in cases("hopper/cp-async"):
        sides = ([None if at == "-" else int(at) for at in side.split()] for side in (sources, targets))
        yield f"cp.async.{cache}", size, *sides, *counts


def copy(memory, shape=(64, 64), run=8, dtype="f16", op="cp.async", arch="sm_90", **matrix):
    tile = ts.parse_memory(memory, shape=shape, dtype=dtype)
    return ts.conflicts(rows_of(shape, run), tile, op=op, arch=arch, **matrix)


def test_every_profiled_instruction_that_has_a_count():
    counted = 0
    for op, size, sources, targets, wavefronts, sectors in profiled():
        pairs = set(zip(sources, targets, strict=True))
        if op == "cp.async.cg" and not len(pairs) == len(set(sources)) == len(set(targets)):
            with pytest.raises(Uncounted, match="two places"):
                one_instruction(targets, op=op, arch="sm_90", global_addresses=sources)
            continue
        found = one_instruction(targets, op=op, lane_bytes=size, arch="sm_90", global_addresses=sources)
        assert (found.wavefronts, found.sectors) == (wavefronts, sectors), (op, size, sources, targets)
        assert sum(phase.cost for phase in found.phases()) == wavefronts >= found.floor
        counted += 1
    assert counted > 1000


@pytest.mark.parametrize(
    ("memory", "wavefronts", "sectors"), [("Swizzle<3,3,3>", 128, 512), ("pad(8)", 336, 768)]
)
def test_a_gemms_two_steps_as_an_h100_profiled_them(memory, wavefronts, sectors):
    found = copy(memory, pitch=128)
    assert (2 * found.wavefronts, 2 * found.ideal, 2 * found.sectors) == (wavefronts, 128, sectors)


def test_the_default_pitch_puts_each_row_on_a_line_and_says_so():
    narrow = copy("row_major", (64, 32))
    assert narrow.wavefronts == copy("row_major", (64, 32), pitch=4096).wavefronts == 64
    assert "rows are 64 elements apart (the default pitch)" in " ".join(narrow.notes)
    assert copy("row_major", (64, 32), pitch=32).wavefronts == 32


def test_a_layout_that_runs_down_columns_copies_from_a_column_major_matrix():
    down = rows_of((64, 64), 8).transposed()
    tile = ts.parse_memory("col_major(pad=8)", shape=(64, 64), dtype="f16")
    for matrix in ({}, {"pitch": 4096, "col_major": True}):
        found = ts.conflicts(down, tile, op="cp.async", arch="sm_90", **matrix)
        assert found.wavefronts == copy("pad(8)").wavefronts
    with pytest.raises(ts.LayoutError, match="not contiguous and aligned in a global matrix whose rows"):
        ts.conflicts(down, tile, op="cp.async", arch="sm_90", pitch=4096)


def test_a_copy_of_floats_may_transpose():
    assert copy("col_major", (32, 32), 1, "f32").ways == 32
    assert copy("col_major(pad=1)", (32, 32), 1, "f32").ways == 1


@pytest.mark.parametrize(
    ("memory", "pitch", "name"),
    [
        ("row_major", 64, "cp.async.cg"),
        ("row_major", 68, "cp.async.ca (8 bytes)"),
        ("pad(2)", 64, "cp.async.ca (4 bytes)"),
    ],
)
def test_the_vector_is_the_widest_that_both_sides_allow(memory, pitch, name):
    assert str(copy(memory, pitch=pitch)).startswith(name)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"arch": "sm_80"}, "has no count: its rule was measured on sm_90"),
        ({"arch": "sm_100"}, "has no count"),
        ({"arch": "sm_75"}, "needs sm_80"),
        ({"arch": "gfx1100"}, "is NVIDIA's"),
        ({"pitch": 32}, "at least the tile's 64"),
        ({"pitch": "wide"}, "at least the tile's 64"),
        ({"pitch": 65}, "cannot copy 4 bytes"),
        ({"op": "cp.async.cg", "pitch": 68}, "cannot copy 16 bytes"),
        ({"op": "cp.async.cg", "lane_bytes": 8}, "copies 16 bytes a lane, not 8"),
        ({"run": 1}, "the widest vector here has"),
    ],
)
def test_what_has_no_count(options, words):
    with pytest.raises(ts.LayoutError, match=words):
        copy("pad(1)" if "run" in options else "row_major", **options)


def test_bare_addresses_copy_consecutive_vectors_unless_told():
    assert ts.wavefronts(VECTORS, op="cp.async.cg", arch="H100") == 4
    apart = range(0, 32 * 128, 128)
    assert ts.wavefronts(VECTORS, op="LDGSTS.E.BYPASS.128", arch="H100", global_addresses=apart) == 32
    for op, sources, words in (
        ("STS.128", VECTORS, "no global addresses"),
        ("cp.async.cg", [None] * 32, "no global one"),
        ("cp.async.cg", range(8, 520, 16), "global address 8"),
        ("cp.async.cg", [0], "32 lanes"),
    ):
        with pytest.raises(ts.LayoutError, match=words):
            ts.wavefronts(VECTORS, op=op, arch="H100", global_addresses=sources)


def test_padding_by_16_bytes_is_no_clean_fix():
    accesses = [(rows_of((64, 64), 8), "cp.async"), (ts.parse(MMA, operand="A"), "ldmatrix")]
    fixes = ts.solve(accesses, dtype="f16", arch="sm_90")
    assert (fixes[0].text, fixes[0].ways) == ("Swizzle<3,3,3>", 1)
    assert all(fix.ways > 1 for fix in fixes if fix.kind == "padding")


def test_the_solver_says_when_the_global_side_is_to_blame():
    accesses = [(rows_of((64, 32), 8), "cp.async"), (ts.parse(MMA, operand="A"), "ldmatrix")]
    assert "No memory is conflict-free" in ts.solve(accesses, dtype="f16", arch="sm_90").finding
    assert ts.solve(accesses, dtype="f16", arch="sm_90", pitch=32)[0].ways == 1


@pytest.mark.parametrize("seed", range(12))
def test_the_solver_is_never_worse_than_a_brute_force(seed):
    rng = np.random.default_rng(seed)
    run, shape = (1, 2, 4)[seed % 3], [(32, 32), (64, 16), (32, 48), (16, 64)][seed // 3]
    bits = rng.permutation([1 << bit for bit in range(run.bit_length() - 1, 8)])
    read = from_bits((16, 16), bits[:5], [*(1 << bit for bit in range(run.bit_length() - 1)), *bits[5:]])
    accesses = [(rows_of(shape, run, warps=1), "cp.async"), (read, "ld")]
    best = ts.solve(accesses, dtype="f32", shape=shape, arch="sm_90")[0]
    assert best.wavefronts <= brute_force(accesses, shape, "f32", "sm_90")[0]


def test_the_command_counts_sectors_and_names_the_counters():
    tile = ("--shape", "64x64", "--dtype", "f16", "--arch", "H100", "--write", ROWS, "--write-op", "cp.async")
    said = run("banks", *tile, "--memory", "pad(8)", "--pitch", "128", "--check")
    assert said.exit_code == 1
    for words in ("168 wavefronts, where 64", "384 global sectors, where 256", "L1 Wavefronts Shared"):
        assert words in said.output
    assert run("banks", *tile, "--memory", "Swizzle<3,3,3>", "--check").exit_code == 0
    lanes = ("--addresses", "lane * 16", "--global-addresses", "lane * 128", "--op", "cp.async.cg")
    (found,) = json.loads(run("banks", *lanes, "--arch", "H100", "--json").stdout)["accesses"]
    assert (found["wavefronts"], found["sectors"], found["ideal_sectors"]) == (32, 32, 16)


def test_a_lesson_measures_a_copy(tmp_path):
    lesson = (
        '+++\nversion = 1\ntitle = "Copies"\nsummary = "Padding."\nminutes = 5\n+++\n\n## Look\n\nA copy.\n\n'
        f'```view\nmemory = "pad(8)"\nshape = "64x64"\ndtype = "f16"\narch = "sm_90"\npitch = 128\n'
        f'write = {{ text = "{ROWS}", shape = "64x64", op = "cp.async" }}\n'
        "expect = { wavefronts = 168, copied_sectors = 384, lane_bytes = 16 }\n```\n"
    )
    for text, status in ((lesson, 0), (lesson.replace("384", "256"), 1)):
        (tmp_path / "copies.md").write_text(text)
        checked = run("lesson", "check", tmp_path / "copies.md")
        assert checked.exit_code == status, checked.output


def test_confirm_times_the_read_and_not_the_copy():
    write = {"files": [["", ROWS]], "shape": "64x64"}
    form = {"tab": "banks", "shape": "64x64", "dtype": "f16", "write": write, "write_op": "cp.async"}
    form |= {"memory": "pad(8)", "read": {"files": [["", MMA]], "operand": "A"}, "read_op": "ldmatrix"}
    probes = plan(ConfirmState.restore(form), "sm_90", 0).probes
    assert {probe.rule.name for probe in probes if probe.kind == "access"} == {"ldmatrix.x4"}


def test_an_export_reopens_with_its_pitch(tmp_path):
    tile = ("--shape", "64x64", "--dtype", "f16", "--arch", "H100", "--write", ROWS, "--write-op", "cp.async")
    assert run("banks", *tile, "--pitch", "72", "-o", tmp_path / "copy.svg").exit_code == 0
    state = extract((tmp_path / "copy.svg").read_bytes())
    assert (state["write_op"], state["pitch"]) == ("cp.async.cg", "72")
