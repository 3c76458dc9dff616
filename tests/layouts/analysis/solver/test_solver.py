"""The solver, against a brute force and against what linear algebra promises."""

import numpy as np
import pytest
from support.bank_cases import MMA, brute_force, from_bits, rows_of, sixteen_rows

import tilescope as ts

SIZES = {"u8": 1, "f16": 2, "f32": 4, "f64": 8}


def random_layout(rng, shape, lanes, run, mixed):
    """Keeps `run` neighbours in a thread. With `mixed`, a lane bit may move along both axes."""
    low = run.bit_length() - 1
    high = [1 << int(bit) for bit in rng.permutation(range(low, (shape[0] * shape[1]).bit_length() - 1))]
    for _ in range(8 * mixed):
        first, second = rng.choice(len(high), 2, replace=False)
        high[first] ^= high[second]
    count = lanes.bit_length() - 1
    return from_bits(shape, high[:count], [*(1 << bit for bit in range(low)), *high[count:]])


def random_case(seed):
    rng = np.random.default_rng(seed)
    arch, lanes = [("sm_90", 32), ("gfx942", 64), ("gfx950", 64), ("gfx1100", 32)][seed % 4]
    dtype = list(SIZES)[rng.integers(4)]
    shape = [(32, 32), (16, 64), (64, 16)][rng.integers(3)]
    runs = [run for run in (1, 2, 4, 8, 16) if run * SIZES[dtype] <= 16]
    ops = ["st", "ld", "ld"][: rng.integers(2, 4)]
    accesses = [(random_layout(rng, shape, lanes, int(rng.choice(runs)), seed % 3 == 0), op) for op in ops]
    if seed % 5 == 4:  # Repeats make lengths that are not powers of two.
        shape = (shape[0] * 3, shape[1]) if seed % 2 else (shape[0], shape[1] * 3)
    return accesses, shape, dtype, arch


def assert_sound(fixes, accesses, dtype, arch):
    assert [(fix.wavefronts, fix.bytes) for fix in fixes] == sorted((f.wavefronts, f.bytes) for f in fixes)
    for fix in fixes:
        offsets = fix.memory.offsets
        assert len(np.unique(offsets)) == offsets.size
        assert fix.bytes == (offsets.max() + 1) * SIZES[dtype]
        again = ts.parse_memory(fix.text, shape=offsets.shape, dtype=dtype)
        assert np.array_equal(again.offsets, offsets)
        plain = ts.parse_memory("row_major", shape=offsets.shape, dtype=dtype)
        before, after = ([ts.conflicts(a, m, op=op, arch=arch) for a, op in accesses] for m in (plain, again))
        assert fix.wavefronts == sum(one.wavefronts for one in after)
        assert all(new.lane_bytes >= old.lane_bytes for old, new in zip(before, after, strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_never_worse_than_a_brute_force(seed):
    accesses, shape, dtype, arch = random_case(seed)
    fixes = ts.solve(accesses, dtype=dtype, shape=shape, arch=arch)
    assert brute_force(accesses, shape, dtype, arch, at_most=fixes[0].wavefronts)[0] == fixes[0].wavefronts
    assert_sound(fixes, accesses, dtype, arch)
    for notation in ("c", "cute", "ck"):
        again = ts.parse_memory(fixes[0].memory.to(notation), shape=shape)
        assert np.array_equal(again.offsets, fixes[0].memory.offsets)


@pytest.mark.parametrize("seed", range(40))
def test_two_linear_accesses_of_one_width_always_get_a_clean_answer(seed):
    """Two subspaces of one dimension over GF(2) always have a common complement."""
    rng = np.random.default_rng(seed)
    arch, lanes = [("sm_90", 32), ("gfx942", 64), ("gfx950", 64)][seed % 3]
    run = (1, 2, 4)[seed // 3 % 3]
    pair = [(random_layout(rng, (32, 64), lanes, run, True), op, 4 * run) for op in ("st", "ld")]
    best = ts.solve(pair, dtype="f32", arch=arch)[0]
    assert (best.ways, best.bytes) == (1, 32 * 64 * 4)


def test_the_classic_tile_gets_the_classic_swizzle():
    accesses = [(rows_of((128, 64), 8), "st"), (ts.parse(MMA, operand="A"), "ldmatrix")]
    fixes = ts.solve(accesses, dtype="f16", arch="sm_90")
    assert (fixes[0].text, fixes[0].wavefronts, fixes[0].bytes) == ("Swizzle<3,3,3>", 256, 16384)
    assert fixes[0].tma.text == "TMA can produce it: SWIZZLE_128B, 1 box of 128x64, at a multiple of 1024."
    padded = next(fix for fix in fixes if fix.kind == "padding")
    assert (padded.text, padded.ways, padded.tma.possible) == ("pad(8)", 1, False)
    assert fixes[-1].text == "row_major"
    assert_sound(fixes, accesses, "f16", "sm_90")


def test_a_tile_wider_than_tmas_swizzle_also_gets_boxes():
    accesses = [(rows_of((64, 128), 8), "st"), (ts.parse(MMA, operand="A"), "ldmatrix")]
    fixes = ts.solve(accesses, dtype="f16", arch="sm_90")
    assert (fixes[0].text, fixes[0].tma.possible) == ("Swizzle<3,3,4>", False)
    boxes = next(fix for fix in fixes if fix.tma.possible)
    assert (boxes.text, boxes.ways) == ("tma(swizzle=128, box_cols=64)", 1)


def test_amds_scattered_phases_are_solved():
    accesses = [(rows_of((128, 64), 8, lanes=64), "st"), (sixteen_rows(), "ld")]
    for arch in ("gfx942", "gfx950"):
        best = ts.solve(accesses, dtype="f16", arch=arch)[0]
        assert (best.ways, best.bytes, [one.lane_bytes for one in best.accesses]) == (1, 16384, [16, 16])


def test_an_answer_outside_swizzle_b_m_s():
    """The read's lanes take row bits 0, 2 and 4, and no run of neighbouring bits holds just those."""
    shape = (32, 32)
    read = from_bits(shape, [32, 128, 512, 4, 8], [1, 2, 16, 64, 256])
    accesses = [(rows_of(shape, 4), "st"), (read, "ld")]
    best = ts.solve(accesses, dtype="f32", arch="sm_90")[0]
    assert (best.kind, best.ways, best.bytes) == ("XOR map", 1, 4096)
    assert best.wavefronts < brute_force(accesses, shape, "f32", "sm_90")[0]
    assert best.memory.to("cute").count("Swizzle<") > 1


def test_narrower_vectors_never_pass_for_a_fix():
    """32 lanes read a column of floats. Whole 16-byte vectors leave them 8 banks, so 4 ways at best."""
    write, column = rows_of((32, 32), 4), rows_of((32, 1), 1, warps=1)
    fixes = ts.solve([(write, "st"), (column, "ld")], dtype="f32", arch="sm_90")
    assert fixes[0].ways == 4
    assert {fix.accesses[0].lane_bytes for fix in fixes} == {16}
    assert fixes.finding.startswith("Nothing is conflict-free while the 16-byte vectors stay whole")
    assert ts.solve([(write, "st", 4), (column, "ld")], dtype="f32", arch="sm_90")[0].ways <= 4
    scalar = rows_of((32, 32), 1)
    assert ts.solve([(scalar, "st"), (column, "ld")], dtype="f32", arch="sm_90")[0].ways == 1


def test_an_access_that_needs_columns_gets_column_major_answers():
    accesses = [(rows_of((64, 64), 8).transposed(), "st"), (ts.parse(MMA, operand="B"), "ldmatrix")]
    best = ts.solve(accesses, dtype="f16", arch="sm_90")[0]
    assert (best.ways, best.accesses[0].lane_bytes, best.memory.offsets[1, 0]) == (1, 16, 1)
    assert "columns are contiguous" in best.tma.text


def test_the_memory_in_use_sets_the_vectors_and_is_never_lost():
    """Pairs of rows are interleaved, so that a thread's 2x2 block is one vector."""
    blocks = from_bits((16, 16), [2, 4, 8, 32, 64], [1, 16, 128])
    current = ts.parse_memory(
        "row / 2 * 32 + col / 2 * 4 + row % 2 * 2 + col % 2", shape="16x16", dtype="f32"
    )
    fixes = ts.solve([(blocks, "ld")], arch="sm_90", current=current)
    assert [(fix.kind, fix.accesses[0].lane_bytes) for fix in fixes] == [("current", 16)]


@pytest.mark.parametrize(
    ("accesses", "options", "words"),
    [
        ([], {}, "list of accesses"),
        (None, {}, "list of accesses"),
        ([("text", "ld")], {}, "needs a Layout"),
        ([(rows_of((32, 32), 4), "ld")], {"dtype": "f32"}, "give arch"),
        ([(rows_of((32, 32), 4), "ld")], {"arch": "sm_90"}, "give dtype"),
        ([(rows_of((32, 32), 4), "ld")], {"arch": "gfx942", "dtype": "f32"}, "32 lanes"),
        ([(rows_of((32, 32), 4), "ld")], {"arch": "sm_90", "dtype": "f32", "shape": (2048, 2048)}, "limit"),
        (
            [(rows_of((64, 64), 8), "st"), (ts.parse(MMA, operand="B"), "ldmatrix")],
            {"dtype": "f16", "arch": "sm_90"},
            "vectors whole.*Use ldmatrix.trans",
        ),
        ([(rows_of((32, 32), 8), "ldmatrix")], {"arch": "sm_90", "dtype": "f16"}, "no memory allows"),
    ],
)
def test_bad_requests_say_why(accesses, options, words):
    with pytest.raises(ts.LayoutError, match=words):
        ts.solve(accesses, **options)


def test_a_vector_that_only_column_major_has_is_not_bought_with_conflicts():
    blocked = "#ttg.blocked<{{sizePerThread = {}, threadsPerWarp = {}, warpsPerCTA = [1, 1], order = {}}}>"
    write = ts.parse(blocked.format([1, 1], [2, 32], [1, 0]), shape=(32, 32))
    read = ts.parse(blocked.format([4, 1], [4, 16], [0, 1]), shape=(32, 32))
    best = ts.solve([(write, "st"), (read, "ld")], dtype="f32", arch="gfx950")[0]
    # Row-major moves single words: 16 writes of two phases, and 16 reads of one.
    assert (best.wavefronts, best.ways) == (16 * 2 + 16, 1)
