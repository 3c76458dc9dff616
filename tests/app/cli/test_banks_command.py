"""tilescope banks, and the figures that it writes."""

import json
from functools import partial

import numpy as np
import pytest
from support.bank_cases import MMA, from_bits, rows_of
from support.exports import extract
from support.sources import LOAD
from support.terminal import run

import tilescope as ts
from tilescope.app.figures.banks import conflicts_figure, memory_figure

ROWS = "#ttg.blocked<{sizePerThread=[1,8], threadsPerWarp=[4,8], warpsPerCTA=[4,1], order=[1,0]}>"
GEMM = ("--shape", "128x64", "--write", ROWS, "--read", MMA, "--operand", "A", "--read-op", "ldmatrix")


banks = partial(run, "banks")


def test_the_report_names_phase_banks_and_lanes_and_the_fix():
    result = banks(*GEMM, "--solve")
    assert result.exit_code == 0
    for words in (
        "st.shared.b128 is conflict-free",
        "ldmatrix.x4 has 8-way conflicts",
        "lanes 0-7 need 8 different words of banks 0-3",
        "The best, Swizzle<3,3,3>, is conflict-free",
        "(row * 64 + col) ^ ((row & 7) << 3)",
        "make_xor_transform",
        "SWIZZLE_128B",
    ):
        assert words in result.stdout


@pytest.mark.parametrize(
    ("memory", "flags", "status"),
    [
        ("row_major", ["--check"], 1),
        ("row_major", ["--max-ways", 8], 0),
        ("row_major", ["--max-ways", 4, "--json"], 1),
        ("pad(8)", ["--check"], 0),
        ("row * 64 + col / 8 * 8 + col % 8 ^ row % 8 * 8", ["--check"], 0),
        ("row % 8 * 72 + col", ["--check"], 1),  # It has no conflict, but it loses elements.
        ("pad(4)", [], 2),
        ("pad(4)", ["--solve"], 0),
        ("pad(4)", ["--check"], 1),
    ],
)
def test_exit_status(memory, flags, status):
    assert banks(*GEMM, "--memory", memory, *flags).exit_code == status


def test_json_holds_counts_fixes_and_sectors():
    found = json.loads(banks(*GEMM, "--solve", "--pitch", 4096, "--json").stdout)
    assert (found["version"], found["kind"], found["memory"]["bytes"]) == (1, "banks", 16384)
    counts = [(one["name"], one["wavefronts"], one["ideal"], one["ways"]) for one in found["accesses"]]
    assert counts == [("write", 128, 128, 1), ("read", 1024, 128, 8)]
    collision = found["accesses"][1]["shown"]["phases"][0]["collisions"][0]
    assert collision == {"banks": [0, 1, 2, 3], "lanes": list(range(8)), "words": 8}
    assert set(found["global"]["write"]["sectors"]) == {16}
    best = found["fixes"][0]
    tables = [
        ts.parse_memory(text, shape="128x64").offsets for text in (best["memory"], *best["code"].values())
    ]
    assert len(tables) == 5 and all(np.array_equal(table, tables[0]) for table in tables)


def test_files_and_standard_input(tmp_path):
    path = tmp_path / "row.hpp"
    path.write_text(
        "auto lds = make_naive_tensor_descriptor(make_tuple(128, 64), make_tuple(P, 1));", "utf-16"
    )
    result = banks("--memory", path, "--write", "-", "--dtype", "half_t", "-DP=66", input=LOAD)
    assert "ds_write_b32" in result.stdout and "breaks the layout's 16-byte vectors" in result.stderr


def test_an_operand_may_be_transposed_and_gets_a_hint():
    arguments = "--shape", "64x64", "--read", MMA, "--read-operand", "B"
    assert "could use ldmatrix.trans;" in banks(*arguments).stderr
    assert "ldmatrix.x4 has" in banks(*arguments, "--read-transposed", "--read-op", "best").stdout


def test_one_instruction():
    result = banks("--addresses", "lane / 2 * 16", "--lane-bytes", 16, "--arch", "H100", "--check")
    assert (result.exit_code, "2 wavefronts" in result.stdout) == (0, True)
    column = " ".join(str(128 * lane) for lane in range(64))
    assert banks("--addresses", column, "--op", "ds_read_b32", "--arch", "mi300x", "--check").exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "--shape"),
        (("--shape", "8x8", "--solve"), "--write LAYOUT"),
        (("--write", LOAD), "--dtype"),
        (("--shape", "64x64", "--dtype", "f16", "--read", "(32,4):(4,1)", "--arch", "sm_90"), "--read-shape"),
        (("--read", MMA, "--operand", "A", "--read-op", "st"), "cannot be a read"),
        (("--read", MMA, "--read-operand", "A", "--write", LOAD), "give the one arch"),
        (("--read", MMA, "--operand", "A", "--instruction", 99), "instructions 0 to"),
        (("--read", MMA, "--memory", "missing/tile.hpp"), "there is no file"),
        (("--addresses", "lane", "--arch", "sm_90"), "--lane-bytes"),
        (("--addresses", "lane", "--solve"), "for a tile"),
    ],
)
def test_bad_input_says_what_to_give(arguments, words):
    result = banks(*arguments)
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr


def test_a_picture_shows_both_sides_and_reopens(tmp_path):
    assert banks(*GEMM, "--solve", "-o", tmp_path / "a.svg").exit_code == 0
    data = (tmp_path / "a.svg").read_bytes()
    state = extract(data)
    assert b"After: banks" in data
    assert (state["page"], state["shape"], state["read_op"]) == ("shared_memory", "128x64", "ldmatrix.x4")


def test_the_figure_marks_the_lanes_that_collide():
    memories = [
        ts.parse_memory(text, shape="128x64", dtype="f16") for text in ("row_major", "Swizzle<3,3,3>")
    ]
    before, after = (ts.conflicts(ts.parse(MMA, operand="A"), one, op="ldmatrix") for one in memories)
    panels = conflicts_figure(before, phase=1, after=after).panels
    assert np.argwhere(panels["tile"].marked).tolist() == [[row, 0] for row in range(8, 16)]
    assert not panels["tile-after"].marked.any()
    assert [bar.y1 for bar in panels["load"].bars] == [8] * 4 + [0] * 28
    assert [bar.y1 for bar in panels["load-after"].bars] == [1] * 32
    assert panels["tile-after"].says(9, 0) == "8 from (9,0) · offset 584 · banks 4-7 · lane 9"
    assert panels["banks-after"].says(9, 1) == "byte 1168 · banks 4-7 · 8 from (9,0) · lane 9"


@pytest.mark.parametrize(
    ("text", "shape", "dtype"),
    [
        ("pad(1)", (32, 32), "f16"),
        ("col_major", (32, 32), "f64"),
        ("Swizzle<2,3,3>", (32, 32), "e2m1"),
        ("tma(128, base=128)", (32, 32), "f32"),
        ("row * 100000 + col", (32, 32), "u8"),
        ("(_32,_32,_2):(_32,_1,_1024)", None, "f32"),
    ],
)
def test_each_drawn_cell_is_in_the_bank_of_its_address(text, shape, dtype):
    memory = ts.parse_memory(text, shape=shape, dtype=dtype)
    scattered = from_bits((32, 32), [4, 32, 128, 256, 512], [1, 2, 8, 16, 64])
    figures = [memory_figure(memory)]
    for layout, whole in ((scattered, False), (rows_of((32, 32), 1).transposed(), True)):
        figures.append(conflicts_figure(ts.conflicts(layout, memory, arch="sm_90"), whole=whole))
    for grid in (grid for figure in figures for grid in figure.grids):
        held = grid.keys["element"] >= 0
        addresses = memory.addresses.ravel()[grid.keys["element"][held]]
        assert held.any() and np.array_equal(grid.keys["bank"][held], addresses // 4 % 32)
