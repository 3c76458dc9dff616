"""Wavefronts of one instruction and of a tile, against the H100's counter and AMD's published figures."""

import numpy as np
import pytest
from reference.digest_tables import cases
from support.bank_cases import MMA, from_bits, rows_of, sixteen_rows

import tilescope as ts
from tilescope.layouts.analysis.addressed import one_instruction
from tilescope.layouts.analysis.coalescing import coalescing
from tilescope.layouts.notations.memory.addresses import parse_addresses


def tile(text, shape=(128, 64), dtype="f16"):
    return ts.parse_memory(text, shape=shape, dtype=dtype)


def test_every_pattern_measured_on_the_h100():
    patterns = cases("h100/banks")
    assert len(patterns) == 1524
    for op, size, lanes, counter, clock in patterns:
        addresses = [None if word == "-" else int(word) * size for word in lanes.split()]
        traffic = one_instruction(addresses, op=op, lane_bytes=size, arch="H100")
        assert (traffic.wavefronts, traffic.cycles) == (counter, clock), (op, size, lanes)


def test_named_phases_add_up_to_the_count():
    for op, size, lanes, counter, _ in cases("h100/banks")[::7]:
        addresses = [None if word == "-" else int(word) * size for word in lanes.split()]
        phases = one_instruction(addresses, op=op, lane_bytes=size, arch="H100").phases()
        assert sum(phase.cost for phase in phases) == counter
        assert all(bool(phase.collisions) == (phase.cost > 1) for phase in phases)


# Extra cycles a read from MI300X's counters, in AMD's amd-shark-ai (docs/empirical-lds), by stride in bytes.
MI300X = {
    4: {4: 0, 8: 2, 16: 6, 32: 14, 64: 30, 128: 62, 256: 62, 512: 62},
    8: {8: 0, 16: 4, 32: 12, 64: 28, 128: 60, 256: 60, 512: 60},
    16: {16: 0, 32: 8, 64: 24, 128: 56, 256: 56, 512: 56},
}


def test_the_21_figures_from_mi300x():
    figures = [(size, stride, extra) for size, row in MI300X.items() for stride, extra in row.items()]
    assert len(figures) == 21
    for size, stride, extra in figures:
        traffic = one_instruction(range(0, 64 * stride, stride), lane_bytes=size, arch="MI300X")
        assert traffic.wavefronts - traffic.ideal == extra


def lanes_with_lane_0(op, size, arch, wave, apart):
    """The lanes that conflict with lane 0 when they are `apart` bytes from it: the published experiment."""

    def cost(*active):
        addresses = [apart * (lane > 0) if lane in active else None for lane in range(wave)]
        return one_instruction(addresses, op=op, lane_bytes=size, arch=arch).ways

    return [0, *(lane for lane in range(1, wave) if cost(0, lane) == 2)]


X8, X16 = [*range(4), *range(20, 24)], [*range(4), *range(12, 16), *range(20, 28)]


@pytest.mark.parametrize(
    ("arch", "wave", "op", "size", "banks", "lanes", "level"),
    [
        ("gfx942", 64, "ld", 4, 32, range(32), "rule measured"),
        ("gfx942", 64, "ld", 8, 32, range(16), "rule measured"),
        ("gfx942", 64, "ld", 16, 32, X8, "rule measured"),
        ("gfx942", 64, "ld", 2, 32, range(32), "assumed"),
        ("gfx942", 64, "st", 8, 32, range(16), "assumed"),
        ("gfx942", 64, "st", 16, 32, range(8), "documented"),
        ("gfx90a", 64, "ld", 16, 32, X8, "assumed"),
        ("gfx950", 64, "ld", 4, 64, range(64), "disputed"),
        ("gfx950", 64, "ld", 8, 64, range(32), "rule measured"),
        ("gfx950", 64, "ld", 12, 32, X8, "rule measured"),
        ("gfx950", 64, "ld", 16, 64, X16, "rule measured"),
        ("gfx950", 64, "st", 8, 32, range(16), "rule measured"),
        ("gfx950", 64, "st", 16, 32, range(8), "assumed"),
        ("gfx1100", 32, "ld", 16, 32, X8, "rule measured"),
        ("gfx1100", 64, "ld", 16, 32, X8, "assumed"),
        ("gfx1201", 32, "ld", 16, 32, range(8), "rule measured"),
        ("gfx1201", 32, "st", 4, 32, range(32), "assumed"),
        ("gfx1250", 32, "ld", 16, 64, range(16), "disputed"),
        ("gfx1250", 32, "ld", 8, 64, range(32), "assumed"),
        ("gfx1251", 32, "st", 16, 64, range(16), "assumed"),
        ("sm_80", 32, "st", 16, 32, range(8), "assumed"),
    ],
)
def test_lane_groups_banks_and_evidence(arch, wave, op, size, banks, lanes, level):
    assert lanes_with_lane_0(op, size, arch, wave, 256) == list(lanes)
    assert (lanes_with_lane_0(op, size, arch, wave, 128) == [0]) == (banks == 64)
    assert one_instruction([0] * wave, op=op, lane_bytes=size, arch=arch).rule.evidence.startswith(level)


def test_the_h100s_rules_carry_the_shipped_reports_badge():
    for op, size in (("ld", 4), ("ld", 16), ("st", 8), ("ldmatrix.x4", 16)):
        assert "measured" in one_instruction([0] * 32, op=op, lane_bytes=size, arch="sm_90").rule.evidence


def test_an_op_may_be_spelled_in_full():
    assert ts.wavefronts(range(0, 512, 16), op="ld.shared.v4.f32", arch="sm_90") == 4
    assert ts.wavefronts(range(0, 1024, 16), op="ds_write_b128", arch="gfx942") == 8
    rows = list(range(0, 1024, 128))
    assert ts.wavefronts(rows, op="ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16", arch="sm_90") == 8
    assert ts.wavefronts(rows * 4, op="ldmatrix.x2", arch="sm_90") == 16  # Later lanes are ignored.
    assert ts.wavefronts([None] * 32, lane_bytes=4, arch="sm_90") == 0


@pytest.mark.parametrize(
    ("addresses", "options", "words"),
    [
        ([0] * 32, {"arch": None}, "give arch"),
        ([0] * 32, {"lane_bytes": None}, "how many bytes"),
        ([0] * 32, {"lane_bytes": 3}, "1, 2, 4, 8 or 16"),
        ([0] * 32, {"lane_bytes": 12}, "no 12-byte"),
        ([0] * 32, {"op": "atom"}, "not an access"),
        ([0] * 32, {"arch": "gfx942"}, "64 lanes"),
        ([0] * 64, {"arch": "gfx942", "op": "ldmatrix", "lane_bytes": 16}, "NVIDIA's"),
        ([0] * 32, {"arch": "sm_80", "op": "stmatrix", "lane_bytes": 16}, "sm_90 or later"),
        ([0] * 8, {"op": "ldmatrix.x4", "lane_bytes": 16}, "lane 8 gives none"),
        (range(32), {}, "lane 1 gives address 1"),
        ([-4] * 32, {}, "an inactive lane is"),
        ([1.5] * 32, {}, "whole number"),
        ("0, 4", {}, "give a list"),
        (iter(int, 1), {}, "over 1,024"),
    ],
)
def test_a_bad_instruction_says_why(addresses, options, words):
    with pytest.raises(ts.LayoutError, match=words):
        ts.wavefronts(addresses, **{"op": "ld", "lane_bytes": 4, "arch": "sm_90"} | options)


@pytest.mark.parametrize(("memory", "ways"), [("row_major", 8), ("Swizzle<3,3,3>", 1), ("pad(8)", 1)])
def test_ldmatrix_on_a_128x64_tile(memory, ways):
    read = ts.conflicts(ts.parse(MMA, operand="A"), tile(memory), op="ldmatrix")
    write = ts.conflicts(rows_of((128, 64), 8), tile(memory), op="st", arch="sm_90")
    assert (read.ways, read.ideal, read.wavefronts) == (ways, 128, 128 * ways)
    assert (write.ways, write.lane_bytes, write.wavefronts) == (1, 16, 128)


def test_the_pad_that_suits_nvidia_leaves_amd_two_way():
    read = ts.conflicts(sixteen_rows(), tile("pad(8)"), arch="gfx942")
    assert (read.traffic.rule.name, read.ways) == ("ds_read_b128", 2)
    # Lane 23 reads row 7 at byte 16: 7 x 144 + 16 = 1024, in lane 0's banks.
    assert read.traffic.phases(0)[0].collisions[0] == ((0, 1, 2, 3), (0, 23), 2)


def test_ldmatrix_takes_the_addresses_that_kernels_give_it():
    a = ts.conflicts(ts.parse(MMA, operand="A"), tile("row_major", (16, 16)), op="ldmatrix.x4")
    assert a.traffic.addresses.tolist() == [[(lane % 16 * 16 + lane // 16 * 8) * 2 for lane in range(32)]]
    b = ts.conflicts(ts.parse(MMA, operand="B"), tile("row_major", (16, 8)), op="ldmatrix.trans")
    assert b.traffic.rule.name == "ldmatrix.x2.trans"
    assert b.traffic.addresses.tolist() == [[lane * 16 if lane < 16 else -1 for lane in range(32)]]


def test_matrices_of_other_element_widths_and_converted_accumulators():
    s8 = ts.parse("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", operand="A")
    assert ts.conflicts(s8, tile("row_major", (16, 128), "s8"), op="ldmatrix").ways == 8
    result = ts.conflicts(ts.parse(MMA, operand="D"), tile("Swizzle<3,3,3>"), op="stmatrix")
    assert (result.ways, result.wavefronts) == (1, 128)


@pytest.mark.parametrize(
    ("operand", "memory", "dtype", "op", "words"),
    [
        ("B", "row_major", "f16", "ldmatrix", "Use ldmatrix.trans"),
        ("A", "row_major", "f16", "ldmatrix.trans", "Use ldmatrix$"),
        ("A", "pad(4)", "f16", "ldmatrix", "byte 136, which is not a multiple of 16"),
        ("D", "row_major", "f32", "stmatrix", "not one after another"),
        ("D", "row_major", "f32", "stmatrix.trans", "transposes 16-bit"),
        ("A", "row_major", "f64", "ldmatrix", "up to 32 bits"),
    ],
)
def test_matrices_that_cannot_apply_say_why(operand, memory, dtype, op, words):
    with pytest.raises(ts.LayoutError, match=words):
        ts.conflicts(ts.parse(MMA, operand=operand), tile(memory, dtype=dtype), op=op)


@pytest.mark.parametrize(
    ("memory", "widest"),
    [("row_major", 16), ("pad(4)", 8), ("pad(2)", 4), ("pad(1)", 2), ("Swizzle<3,1,3>", 4)],
)
def test_the_widest_legal_vector(memory, widest):
    found = ts.conflicts(rows_of((128, 64), 8), tile(memory), op="st", arch="sm_90")
    assert (found.lane_bytes, bool(found.warnings)) == (widest, widest < 16)
    assert ts.conflicts(rows_of((128, 64), 8), tile(memory), arch="sm_90", lane_bytes=2).ideal == 256
    if widest < 16:
        with pytest.raises(ts.LayoutError, match=f"The widest is {widest}"):
            ts.conflicts(rows_of((128, 64), 8), tile(memory), arch="sm_90", lane_bytes=16)


@pytest.mark.parametrize("seed", range(12))
def test_a_tile_costs_the_sum_of_its_instructions(seed):
    """Written out with loops: each repeat, each warp, and each vector of consecutive values."""
    rng = np.random.default_rng(seed)
    (arch, lanes), run = [("sm_90", 32), ("gfx950", 64)][seed % 2], int(rng.choice([1, 2, 4]))
    layout = rows_of((32, 16), run, lanes, warps=2, down=bool(seed % 3))
    memory, op = tile(f"pad({4 * rng.integers(9)})", (64, 48), "f32"), ("ld", "st")[seed // 6]
    total = 0
    for corner in np.ndindex(2, 3):
        placed = layout.coords + np.multiply(corner, (32, 16))
        addresses = 4 * memory.offsets[placed[..., 0], placed[..., 1]]
        for warp, value in np.ndindex(2, layout.values // run):
            one = addresses[warp * lanes : (warp + 1) * lanes, value * run]
            total += ts.wavefronts(one, op=op, lane_bytes=4 * run, arch=arch)
    assert ts.conflicts(layout, memory, op=op, arch=arch, lane_bytes=4 * run).wavefronts == total


def test_vectors_may_gather_registers_and_skip_copies():
    down_first = from_bits((64, 4), [8, 16, 32, 64, 128], [4, 0, 1, 2])
    found = ts.conflicts(down_first, tile("row_major", (64, 4), "f32"), arch="sm_90")
    assert (found.lane_bytes, len(found.traffic.addresses)) == (16, 2)
    assert "not consecutive" in found.notes[0] and "8 values" in found.notes[1]


def test_empty_lanes_are_inactive_and_small_elements_share_bytes():
    coords = np.where(np.arange(32)[:, None, None] < 8, rows_of((8, 16), 4, warps=1).coords, -1)
    some = ts.Layout.from_table(coords, shape=(8, 16), lanes=32, dims=("row", "col"))
    assert ts.conflicts(some, tile("row_major", (8, 16), "f32"), op="st", arch="sm_90").ideal == 1
    nibbles = ts.conflicts(rows_of((32, 32), 32, warps=1), tile("row_major", (32, 32), "s4"), arch="sm_90")
    assert (nibbles.lane_bytes, nibbles.wavefronts) == (16, 4)


@pytest.mark.parametrize(
    ("memory", "options", "words"),
    [
        (tile("row_major", (32, 32)), {}, "give arch"),
        (tile("row_major", (32, 32)), {"arch": "gfx942"}, "32 lanes to a warp"),
        (tile("row_major", (32, 32), None), {"arch": "sm_90"}, "give dtype"),
        (tile("row_major", (48, 32)), {"arch": "sm_90"}, "a multiple"),
        (tile("row_major", (16, 32)), {"arch": "sm_90"}, "transpose one"),
        (tile("row_major", (512,)), {"arch": "sm_90"}, "2 dimensions"),
        (tile("col - row * 16", (32, 16)), {"arch": "sm_90"}, "offsets down to"),
        ("row_major", {"arch": "sm_90"}, "needs a Memory"),
    ],
)
def test_a_bad_access_says_why(memory, options, words):
    with pytest.raises(ts.LayoutError, match=words):
        ts.conflicts(rows_of((32, 16), 4), memory, **options)


def test_global_sectors_and_lines():
    """32 floats in a row are the 4 sectors of one line; down a column each has its own."""
    along = coalescing(rows_of((1, 32), 1, warps=1), pitch=1024, dtype="f32", arch="sm_90")
    down = coalescing(rows_of((32, 1), 1, warps=1), pitch=1024, dtype="f32", arch="sm_90")
    assert (along.sectors.tolist(), along.lines.tolist(), along.efficiency) == ([4], [1], 1)
    assert (down.sectors.tolist(), down.lines.tolist(), down.efficiency) == ([32], [32], 1 / 8)
    assert "32 sectors in 32 lines each, where 4 would do" in str(down)
    turned = coalescing(rows_of((32, 1), 1, warps=1), pitch=1024, dtype="f32", arch="sm_90", col_major=True)
    assert turned.sectors.tolist() == [4]
    # The second row starts 4 bytes into a sector, so it spills into a fifth, and into another line.
    odd = coalescing(rows_of((2, 32), 1, warps=1), pitch=1025, dtype="f32", arch="sm_90")
    assert (odd.sectors.tolist(), odd.lines.tolist()) == ([4, 5], [1, 2])
    with pytest.raises(ts.LayoutError, match="at least the tile's 32"):
        coalescing(rows_of((1, 32), 1, warps=1), pitch=8, dtype="f32", arch="sm_90")


@pytest.mark.parametrize(
    "text",
    [
        "0, 16, -, 48",
        "[0, 16, None, 48]",
        "\ufeff0\r\n16\r\n-1\r\n48\r\n",
        "{0x0; 0X10; x; 0x30} // bytes",
        "lane 0: 0\nlane 1: 16\nlane 2: -\nlane 3: 48",
        "```\n0\u00a016\t−1 48\n```",
        "0 16 null 48".encode("utf-16"),
        "lane == 2 ? -1 : lane × 16",
        "int t = threadIdx.x;\nreturn t != 2 ? t << 4 : -1;",
    ],
)
def test_addresses_as_people_paste_them(text):
    assert parse_addresses(text, 4, block=(4,)).warps == [[0, 16, None, 48]]


@pytest.mark.parametrize(
    ("text", "words"),
    [("", "for each lane"), ("0, 4, eight", "entry 2"), ("lane 1: 4", "in order"), ("64 / lane", "by zero")],
)
def test_bad_addresses_say_why(text, words):
    with pytest.raises(ts.LayoutError, match=words):
        parse_addresses(text, 4)
