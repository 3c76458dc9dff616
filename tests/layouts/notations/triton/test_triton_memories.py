"""Triton's tensor memory, and its shared tiles that CTAs split."""

import numpy as np
import pytest
from reference.digest_tables import cases
from support.sources import refusal

import tilescope as ts
from tilescope.app.pages.tensor_memory import jobs
from tilescope.app.states import TensorMemoryState
from tilescope.layouts.core.query import Query
from tilescope.layouts.notations.memory.evaluated import memory_toml

CASES = cases("triton/memories")
ROWS = "sizePerThread = [1, 8], threadsPerWarp = [32, 1], warpsPerCTA = [1, 1], order = [1, 0]"
PLAIN = "vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]"


def encoding(keys):
    return f"#ttng.tensor_memory_encoding<{keys}>"


def memdesc(tensor, keys):
    return f"!ttg.memdesc<{tensor}, {encoding(keys)}, #ttng.tensor_memory, mutable>"


def spellings(case):
    return (case["gluon"], case["shape"]), (case["type"], None)


def test_random_tiles_of_tensor_memory_have_tritons_bases():
    for case in (case for case in CASES if "lanes" in case):
        for text, shape in spellings(case):
            coords = ts.parse(text, shape=shape).coords
            lanes = [coords[1 << bit, 0].tolist() for bit in range(7)]
            # Triton gives the lanes that a lone block of 64 rows leaves empty a basis of zero.
            assert [[0, 0] if at == [-1, -1] else at for at in lanes] == case["lanes"], text
            assert coords[0, 1 << np.arange(len(case["columns"]))].tolist() == case["columns"], text
            assert coords.shape[1] == 1 << len(case["columns"])


def test_random_split_tiles_have_tritons_bases_and_are_written_back():
    for case in (case for case in CASES if "offsets" in case):
        for text, shape in spellings(case):
            memory = ts.parse_memory(text, shape=shape, dtype="f16")
            for corner in ([0, 0], *case["ctas"]):
                found = [memory.offsets[tuple(np.bitwise_xor(at, corner))] for at in case["offsets"]]
                assert found == [1 << bit for bit in range(len(found))], text
            assert memory.bytes == 2 << len(found) and not any("overlap" in one for one in memory.warnings)
        assert list(map(list, memory.cta_bases)) == (case["ctas"] if np.any(case["ctas"]) else [])
        for written in (memory.to("triton"), memory_toml(memory)):
            again = ts.parse_memory(written, shape=memory.shape)
            assert np.array_equal(again.offsets, memory.offsets) and again.cta_bases == memory.cta_bases


def test_a_split_tile_with_padding_pads_each_part():
    text = "#ttg.padded_shared<[8:+2] {offset = [[0, 1], [0, 2], [0, 4], [2, 0]], block = [[1, 0]]}>"
    assert ts.parse_memory(text).offsets[:, 1].tolist() == [1, 1, 11, 11]


def test_an_access_of_a_split_tile_is_counted_in_one_cta():
    split = ", CGALayout = [[0, 1]]"
    memory = ts.parse_memory(f"#ttg.swizzled_shared<{{{PLAIN}{split}}}>", shape=(32, 64), dtype="f16")
    layout = ts.parse(f"#ttg.blocked<{{{ROWS}{split}}}>", shape=(32, 64), arch="sm_90")
    found = ts.conflicts(layout, memory)
    assert (found.ways, found.memory.shape) == (4, (32, 32))  # A CTA's rows are 64 bytes, not 128.
    with pytest.raises(ts.LayoutError, match="other CTAs"):
        ts.conflicts(ts.parse(f"#ttg.blocked<{{{ROWS}}}>", shape=(32, 64), arch="sm_90"), memory)


@pytest.mark.parametrize(
    ("text", "ours"),
    [
        (memdesc("64x32xf32", "blockM = 64, blockN = 32, colStride = 1"), "accumulator, 64x32, f32"),
        (memdesc("128x32xf16", "blockM = 128, blockN = 32, colStride = 2"), "accumulator, 128x32, f16"),
        (memdesc("128x32xf16", "blockM = 128, blockN = 32, unpacked = true"), "accumulator, 128x32, f16"),
        (memdesc("128x32xbf16", "blockM = 128, blockN = 32, unpacked = false"), "a, 128x32, bf16"),
    ],
)
def test_a_memdesc_has_the_cells_that_cute_gives_its_role(text, ours):
    found, expected = ts.parse(text), ts.parse(f"tmem({ours})")
    assert np.array_equal(found.coords, expected.coords) and found.slots == expected.slots


def test_triton_3_6_halves_the_whole_width_of_a_pair_and_3_9_each_block():
    pair = "blockM = 64, blockN = 16, colStride = 1, twoCTAs = true, "
    older, newer = (
        ts.parse(encoding(pair + key), shape=(128, 64)) for key in ("CTASplitM = 2", "CGALayout = [[1, 0]]")
    )
    assert (older.coords[64, 0].tolist(), newer.coords[64, 0].tolist()) == ([0, 32], [0, 8])


def test_tensor_memory_is_listed_as_such_and_yields_to_registers():
    text = f"#regs = #ttg.blocked<{{{ROWS}}}>\n#tmem = {encoding('blockM = 128, blockN = 8, colStride = 1')}"
    assert {entry.name: entry.kind for entry in ts.scan(text)} == {
        "regs": "ownership",
        "tmem": "tensor memory",
    }
    assert ts.parse(text, shape=(128, 8)).name == "regs"
    with pytest.raises(ts.LayoutError, match="no banks"):
        ts.parse_memory(text, pick="tmem", shape=(128, 8))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (encoding("blockM = 128, blockN = 8, colStride = 1"), "give the shape"),
        (memdesc("64x8xf32", "blockM = 128, blockN = 8, colStride = 1"), "less than blockM"),
        (memdesc("128x8xf32", "blockM = 32, blockN = 8, colStride = 1"), "64 or 128"),
        (memdesc("128x8xf32", "blockM = 128, blockN = 8, colStride = 2"), "32 bits"),
        (memdesc("128x8xf32", "blockM = 128, blockN = 8"), "give colStride"),
        (memdesc("128x8xf32", "blockM = 64, blockN = 8, colStride = 1, twoCTAs = true"), "split the rows"),
    ],
)
def test_a_mistake_in_tensor_memory_is_named(text, words):
    assert words in str(refusal(text))


def test_the_tensor_memory_page_draws_an_encoding_and_a_kernels_plan():
    text = memdesc("64x32xf32", "blockM = 64, blockN = 32, colStride = 1")
    shown = jobs.answer(TensorMemoryState(tab="access", access=Query.of(text)))
    assert shown.problem is None and "Layout F: 64 lanes × 32 columns" in shown.picture.head
    kernel = f"tt.func @one() {{\n%sums = ttng.tmem_alloc : () -> {text}\ntt.return\n}}"
    planned = jobs.answer(TensorMemoryState(tab="plan", plan=kernel))
    assert planned.problem is None and planned.form.offers == ["tmem(accumulator, 64x32, f32)"]


@pytest.mark.parametrize("default", ["", ", fp4Padded = false"])
def test_an_unpacked_f16_is_in_the_low_half_of_its_column(default):
    layout = ts.parse(memdesc("128x64xf16", f"blockM = 128, blockN = 64, colStride = 2{default}"))
    assert layout.slots[:2] == ("column 0[15:0]", "column 1[15:0]")
