"""Triton's encodings, Gluon and TTGIR, against Triton's own tables."""

from pathlib import Path

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import needs, refusal

import tilescope as ts
from tilescope.layouts.analysis.conversions import costs
from tilescope.layouts.notations.reading import open_text

FILES = {
    path.stem: path.read_text() for path in (Path(__file__).parents[4] / "static/compare").glob("*.ttgir")
}
BLOCKED = (
    "#ttg.blocked<{sizePerThread = [1, 2], threadsPerWarp = [8, 4], warpsPerCTA = [2, 1], order = [1, 0]}>"
)
MMA = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [1, 1], instrShape = [16, 8]}>"
OPERAND = "#ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 2}>"


@pytest.mark.parametrize("case", cases("nvidia/triton"), ids=lambda case: case["id"])
def test_every_spelling_gives_tritons_table(case):
    for text in case["texts"]:
        if case["kind"] == "memory":
            assert digest(ts.parse_memory(text, shape=case["shape"]).offsets) == case["offsets_digest"]
        else:
            layout = ts.parse(text, shape=case["shape"])
            assert (digest(layout.coords), layout.lanes, layout.ctas) == tuple(
                case[key] for key in ("coords_digest", "lanes", "ctas")
            )


def test_random_layouts_have_tritons_bases_as_gluon_and_as_a_type():
    for case in cases("triton/random"):
        for text, shape in ((case["gluon"], case["shape"]), (case["type"], None)):
            if len(case["bases"]) == 1:
                offsets = ts.parse_memory(text, shape=shape).offsets
                assert all(
                    offsets[tuple(at)] == 1 << bit for bit, at in enumerate(case["bases"][0]) if any(at)
                ), text
            elif not text.startswith("gl.DistributedLinear"):  # That one has a shape of its own.
                coords, (registers, *threads) = ts.parse(text, shape=shape).coords, case["bases"]
                found = [coords[0, 1 << bit].tolist() for bit in range(coords.shape[1].bit_length() - 1)]
                found += [coords[1 << bit, 0].tolist() for bit in range(len(coords).bit_length() - 1)]
                assert found == registers + [basis for part in threads for basis in part], text


@pytest.mark.parametrize("name", FILES)
def test_compiled_ttgir_opens_whole(name):
    text, target = FILES[name], name.partition(".")[2]
    entries = ts.scan(text)
    assert len({entry.name for entry in entries}) == len(entries) > 8
    for entry in entries:
        layout = ts.parse(text, pick=entry.name)
        assert (layout.shape, layout.arch, layout.warps, layout.warnings) == (entry.shape, target, 4, ())
        assert len(np.unique(layout.elements())) == np.prod(layout.shape)
    assert len(costs(open_text(text))) == text.count("convert_layout")


def test_the_costs_of_compiled_conversions():
    def kinds(name):
        return [cost.comparison.kind for cost in costs(open_text(FILES[name]))]

    # wgmma's accumulator is its f16 A, and so is a transposed MFMA's; a coalesced store crosses warps.
    assert kinds("two_products.sm_90") == ["same", "shared"]
    assert kinds("two_products.gfx942") == ["same", "same"]
    # Every warp holds all the column sums, so none has to come from another.
    assert kinds("flip_and_sum.sm_90") == ["shared", "lanes"]


def test_a_pick_is_an_alias_a_line_or_a_value():
    text = FILES["two_products.sm_90"]
    line = next(n for n, words in enumerate(text.splitlines(), 1) if "%3 = ttg.convert_layout" in words)
    for pick in ("blocked", "#blocked", "blocked:128x64", "%3", line):
        assert ts.parse(text, pick=pick, shape=(128, 64)).name == "blocked"
    assert ts.parse(text, pick="mma").shape == (128, 64)  # Its other shapes are this one's rows and columns.
    assert "64x64" in str(refusal(text, pick="blocked")) and "mma.A" in str(refusal(text))
    assert ts.parse_memory(text, pick="%scores").offsets.shape == (64, 64)


def test_wgmmas_a_in_the_old_spelling_takes_its_width_from_the_element_type():
    parent = "#triton_gpu.nvidia_mma<{versionMajor = 3, warpsPerCTA = [4, 1], instrShape = [16, 8, 32]}>"
    old = ts.parse(f"tensor<64x32xf8E4M3FN, #triton_gpu.dot_op<{{opIdx = 0, parent = {parent}}}>>")
    fragment = ts.parse("wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3", operand="A")
    assert np.array_equal(old.coords, fragment.coords)


def test_aliases_are_resolved_asked_for_and_scoped():
    fragment = ts.parse("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", operand="A").coords
    located = (
        f'#loc = loc("a.py":1:0)\n// #mma = {BLOCKED}\n#mma = {MMA}\ntensor<16×16×f16, {OPERAND}> loc(#loc)'
    )
    assert np.array_equal(ts.parse(located).coords, fragment)
    assert needs(OPERAND, shape=(16, 16)) == {"#mma"}
    assert np.array_equal(ts.parse(OPERAND, shape=(16, 16), define={"#mma": MMA}).coords, fragment)
    two = f"#a = {MMA}\ntensor<16x8xf32, #a>\n// -----\n#a = {BLOCKED}\ntensor<16x8xf32, #a>"
    assert [ts.parse(two, pick=line).threads for line in (2, 5)] == [32, 64]
    assert "itself" in str(refusal("#a = #ttg.slice<{dim = 0, parent = #a}>\ntensor<8xf32, #a>"))


KERNEL = '''
@gluon.jit
def row_sums(source, out, ROWS: gl.constexpr, WARPS: gl.constexpr = 2):
    """One tile; gl.BlockedLayout([9], [9], [9], [0]) here is only words."""
    tile: gl.constexpr = gl.BlockedLayout(
        size_per_thread=[1, 16 // VECTOR], threads_per_warp=[8, 4],  # 16 bytes
        warps_per_cta=[WARPS, 1], order=[1, 0],
    )
    staged: gl.constexpr = gl.NVMMASharedLayout.get_default_for([64, 32], gl.float16)
    rows = gl.arange(0, ROWS, layout=gl.SliceLayout(1, tile))
'''


def test_a_gluon_kernel_is_read_as_source():
    assert [(entry.name, entry.needs) for entry in ts.scan(KERNEL)] == [
        ("tile", ("VECTOR",)),
        ("layout@10", ("VECTOR",)),
    ]
    tile = ts.parse(KERNEL, pick="tile", define={"VECTOR": 8}, shape=(32, 16))
    assert np.array_equal(tile.coords, ts.parse(BLOCKED, shape=(32, 16)).coords)
    assert ts.parse(KERNEL, define={"VECTOR": 8, "WARPS": 4}, shape=(32,)).threads == 128
    tma = ts.parse_memory("tma(swizzle=64)", shape=(64, 32), dtype="f16")
    assert np.array_equal(ts.parse_memory(KERNEL).offsets, tma.offsets)


@pytest.mark.parametrize(
    ("text", "shape", "words"),
    [
        (BLOCKED, None, "give the shape"),
        (BLOCKED, (24, 8), "powers of two"),
        (BLOCKED, (64,), "has 2 dimensions"),
        (BLOCKED, (4096, 4096), "limit"),
        (MMA.replace("}>", ", isTransposed = true}>"), (16, 8), "no key 'isTransposed'"),
        (BLOCKED.replace("warpsPerCTA", "warpsPerCta"), (16, 8), "did you mean warpsPerCTA?"),
        (BLOCKED.replace("blocked", "blocks"), (16, 8), "did you mean blocked?"),
        (BLOCKED.replace(", order = [1, 0]", ""), (16, 8), "lacks order"),
        (BLOCKED.replace("[1, 0]", "[1, 1]"), (16, 8), "each once"),
        (BLOCKED.replace("[1, 2]", "[1, 3]"), (16, 8), "powers of two"),
        (BLOCKED.replace("order", "order = [0, 1], order"), (16, 8), "given twice"),
        (BLOCKED[:-2], (16, 8), "ends here"),
        (MMA.replace("Major = 2", "Major = 1"), (16, 8), "Volta"),
        (OPERAND.replace("#mma", MMA).replace(", kWidth = 2", ""), (16, 16), "lacks kWidth"),
        ("gl.BlockedLayout([1], [32], [4], [0], warps=4)", (128,), "'warps' is not a known argument"),
        (
            "#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [1, 0]}>",
            (8, 8),
            "as a memory",
        ),
        ("%0 = tt.load %1 : tensor<16x8xf32>", None, "no tensor in it has an encoding"),
    ],
)
def test_a_mistake_is_named(text, shape, words):
    assert words in str(refusal(text, shape=shape))


def printout(bases, axes):
    """In the form of LinearLayout::toString."""
    lines = [
        " - "
        + "\n   ".join(f"{name}={1 << bit} -> ({', '.join(map(str, row))})" for bit, row in enumerate(rows))
        if rows
        else f" - {name} is a size 1 dimension"
        for name, rows in bases.items()
    ]
    return "\n".join([*lines, f"where out dims are: [{axes}]"])


# The PTX manual's accumulator of m16n8.
ACCUMULATOR = {"register": [(0, 1), (8, 0)], "lane": [(0, 2), (0, 4), (1, 0), (2, 0), (4, 0)], "warp": []}


def test_a_printed_linear_layout_needs_no_shape():
    expected = ts.parse("mma.m16n8k8.f32.f16.f16.f32")
    turned = {name: [row[::-1] for row in rows] for name, rows in ACCUMULATOR.items()}
    both = (
        printout(ACCUMULATOR, "dim0, dim1") + "\ndst:\n" + printout(turned, "dim1 (size 8), dim0 (size 16)")
    )
    assert [ts.compare(ts.parse(both, pick=one.name), expected).kind for one in ts.scan(both)] == ["same"] * 2
    stored = printout({"offset": [(0, 1), (1, 1)], "block": []}, "dim0 (size 2), dim1 (size 2)")
    assert ts.parse_memory(stored).offsets.tolist() == [[0, 1], [3, 2]]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("   lane=2 -> (0, 4)\n", "", "lane=2 should come before lane=4"),
        ("   register=2 -> (8, 0)\n", "", "span 8x8"),
        (" - register=1 -> (0, 1)\n   register=2 -> (8, 0)\n", "", "register and lane"),
        ("dim0 (size 16)", "offset (size 16)", "a tensor's"),
        ("(0, 4)", "(4)", "each of the out dims"),
        ("(size 8)]", "(size", "cut off"),
    ],
)
def test_a_damaged_printout_is_refused(old, new, words):
    with pytest.raises(ts.LayoutError, match=words):
        ts.parse(printout(ACCUMULATOR, "dim0 (size 16), dim1 (size 8)").replace(old, new))


def test_the_encodings_of_triton_2_are_read_under_their_new_names():
    old = "#triton_gpu.mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 1]}>"
    layout = ts.parse(old, shape=(32, 16))
    assert (layout.coords[37, 3].tolist(), layout.coords[62, 5].tolist()) == ([25, 3], [23, 13])
    assert not layout.warnings
    assert "Early builds" in ts.parse(old.replace("[2, 1]", "[2, 2]"), shape=(32, 16)).warnings[0]
    operand = (
        f"tensor<16x16xf16, #triton_gpu.dot_op<{{opIdx = 0, parent = {old.replace('[2, 1]', '[1, 1]')}}}>>"
    )
    assert np.array_equal(
        ts.parse(operand).coords, ts.parse("mma.m16n8k16.f32.f16.f16.f32", operand="A").coords
    )
    mfma = ts.parse("#triton_gpu.mfma<{nonKDim = 16, warpsPerCTA = [1, 1]}>", shape=(16, 16))
    assert np.array_equal(mfma.coords, ts.parse("v_mfma_f32_16x16x16_f16", arch="gfx942").coords)
