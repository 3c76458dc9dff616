"""Placements, loads and stores against CuTe's, and the one through the other."""

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import refusal

import tilescope as ts
from tilescope.layouts.hardware.tmem.atlas import entries
from tilescope.layouts.hardware.tmem.placing import place, tmem_cells
from tilescope.layouts.hardware.tmem.reach import through, widest
from tilescope.layouts.hardware.tmem.transfer import SHAPES, Transfer, all_transfers
from tilescope.layouts.notations.tmem.spellings import read_placement

MMA = "tcgen05.mma.cta_group::1.kind::f16"


def arguments(case):
    tile = (case["mma_m"], case["mma_n"]) if "mma_m" in case else None
    shape = (case["m"], case.get("n") or case["k"])
    given = {key: case[key] for key in ("role", "dtype", "cta_group", "ws", "interleaved") if key in case}
    return given | {"shape": shape, "mma_shape": tile}


@pytest.mark.parametrize("case", cases("tmem/placements"), ids=lambda case: case["id"])
def test_placements_are_cutes(case):
    cells, placement = tmem_cells(**arguments(case)), place(**arguments(case))
    assert cells[-1, -1].tolist() == case["last_cell"]
    assert digest(cells) == case["cells_digest"]
    assert (placement.columns, placement.letter) == (case["columns"], case.get("layout", ""))
    assert list(placement.copies) == case["copy_lane_offsets"]
    held = placement.contents >= 0
    assert held.sum() == cells[..., 0].size * len(placement.copies), "no two elements share a place"
    assert np.array_equal(placement.occupied, held[0].any(axis=-1))
    assert np.array_equal(ts.parse(str(placement)).coords, placement.layout().coords)


@pytest.mark.parametrize(
    ("tile", "options", "down", "across"),
    [  # The tile strides that CuTe 4.2.0 prints for 2x2 tiles, in layouts A, B, E and G.
        ((256, 32), {"cta_group": 2}, 32, 64),
        ((128, 32), {"cta_group": 2}, 16, 32),
        ((64, 64), {"ws": True}, 32, 64),
        ((32, 64), {"ws": True}, 16, 32),
    ],
)
def test_tiles_follow_each_other_as_in_cute(tile, options, down, across):
    m, n = tile
    cells = tmem_cells("accumulator", (2 * m, 2 * n), mma_shape=tile, **options)
    for i, j in np.ndindex(2, 2):
        moved = tmem_cells("accumulator", tile, **options) + np.array([0, 0, i * down + j * across, 0])
        assert np.array_equal(cells[i * m : i * m + m, j * n : j * n + n], moved)


def test_each_cta_of_a_256_row_pair_keeps_scales_as_a_single_cta_does():
    """CuTe 4.2.0 prints the same layouts for both."""
    pair, single = tmem_cells("sfa", (256, 16), cta_group=2), tmem_cells("sfa", (128, 16))
    assert np.array_equal(pair, np.concatenate([single, single + np.array([1, 0, 0, 0])]))
    assert np.array_equal(tmem_cells("sfb", (256, 16), cta_group=2), tmem_cells("sfb", (256, 16)))


@pytest.mark.parametrize("case", cases("tmem/fragments"), ids=lambda case: case["text"])
def test_the_scales_of_pairs_metadata_and_dense_fp4_are_cutes(case):
    placement = read_placement(case["text"].removeprefix("tmem"))
    for cta, cells in enumerate(np.split(placement.cells, placement.ctas)):
        assert (cells[..., 0] == cta).all()
        assert cells[-1, -1, 1:].tolist() == case["last_cell"]
        assert digest(cells[..., 1:]) == case["cells_digest"]
    assert (placement.columns, list(placement.copies)) == (case["columns"], case["copy_lane_offsets"])
    held = placement.contents >= 0
    assert held.sum() == placement.cells[..., 0].size * len(placement.copies)
    assert np.array_equal(placement.occupied, held[0].any(axis=-1))
    assert read_placement(str(placement).removeprefix("tmem")) == placement


def test_padded_fp4_is_in_bits_2_to_5_of_the_byte_that_fp8_would_take():
    """By the PTX manual's packing formats, and Triton's fp4_padded."""
    padded = tmem_cells("a", (128, 64), dtype="e2m1", fp4_padded=True)
    assert np.array_equal(padded, tmem_cells("a", (128, 64), dtype="e4m3") + np.array([0, 0, 0, 2]))
    stored = ts.parse("tmem(a, 128x64, e2m1, fp4_padded=true) via tcgen05.st.32x32b.x16")
    assert stored.slots[stored.owners((3, 5))[0].value] == "r1[13:10]"


@pytest.mark.parametrize(
    ("text", "operand", "buffer"),
    [
        ("cta_group::2.kind::mxf4 m128n256", "sfb", "sfb, 256x2, cta_group=2, mma_shape=128x256"),
        ("cta_group::2.kind::mxf4 m256n256", "sfb", "sfb, 256x2, cta_group=2, mma_shape=256x256"),
        ("cta_group::2.kind::mxf4 m128n256", "sfa", "sfa, 128x2, cta_group=2"),
        ("sp.cta_group::1.kind::mxf4nvf4.block16 idesc=0x08200484", "sfa", "sfa, 128x4, ue4m3"),
        ("cta_group::1.kind::mxf4 idesc=0x489014a0", "sfa", "sfa, 128x2, scale_id=2"),
        ("cta_group::1.kind::mxf4 m128n64", "A", "a, 128x64, e2m1, fp4_padded=false"),
        ("cta_group::1.kind::mxf8f6f4 idesc=0x08a00280", "A", "a, 128x32, e2m1, fp4_padded=true"),
        ("sp.cta_group::1.kind::tf32 m128n64", "metadata", "metadata, 128x8, tf32"),
        ("sp.cta_group::2.kind::f16 m256n64", "E", "metadata, 256x8, f16, cta_group=2"),
        ("sp.cta_group::1.kind::mxf4 m128n64", "index", "metadata, 128x16, e2m1"),
        ("ws.sp.cta_group::1.kind::i8 m32n64", "index", "metadata, 32x16, s8, ws=true"),
    ],
)
def test_an_mma_chooses_the_map_of_its_operand(text, operand, buffer):
    found, expected = ts.parse(f"tcgen05.mma.{text}", operand=operand), ts.parse(f"tmem({buffer})")
    assert np.array_equal(found.coords, expected.coords)
    assert (found.slots, found.dtype) == (expected.slots, expected.dtype)


def test_a_scale_id_is_the_byte_of_the_first_scale():
    layout = ts.parse("tmem(sfa, 128x2, scale_id=2)")
    assert layout.slots[layout.owners((40, 1))[0].value] == "column 1[31:24]"


def test_a_plans_accumulators_give_the_m_of_its_scales():
    plan = """buffer = [
        {{name = "acc", role = "accumulator", shape = [{}, 256], cta_group = 2}},
        {{name = "SFB", role = "sfb", shape = [256, 16], cta_group = 2}},
    ]"""
    assert [ts.tmem_plan(plan.format(m)).columns for m in (128, 256)] == [128 + 16, 256 + 32]
    assert "mma_shape=256x256" in ts.parse("tmem(sfb, 256x16, cta_group=2)").name


@pytest.mark.parametrize("case", cases("tmem/ldst"), ids=lambda case: case["id"])
def test_loads_and_stores_are_cutes(case):
    layout = ts.parse(case["instruction"])
    assert layout.shape == (case["lanes"], case["columns"])
    if case["pack16"]:
        assert digest(layout.coords[:, 0::2]) == case["coords_digest"]
        assert digest(layout.coords[:, 1::2]) == case["high_digest"]
        assert layout.slots[-1] == f"r{case['registers'] - 1}[31:16]"
    else:
        assert digest(layout.coords) == case["coords_digest"]
        assert layout.slots[-1] == f"r{case['registers'] - 1}"
    assert "not run on a Blackwell" in layout.evidence


def test_every_transfer_touches_each_of_its_cells_once():
    for transfer in all_transfers():
        elements = np.sort(ts.parse(str(transfer)).elements(), axis=None)
        assert np.array_equal(elements, np.arange(transfer.lanes * transfer.columns)), transfer


@pytest.mark.parametrize(
    "text",
    [
        "tcgen05.ld.sync.aligned.16x32bx2.x2.b32 {%r1, %r2}, [%r9 + 4], 12;",
        "@%p1 tcgen05.st.sync.aligned.16x32bx2.x2.b32 [%r9], 0xc, {%r1, %r2}; // tcgen05.ld.32x32b.x1",
        'asm volatile("tcgen05.ld.sync.aligned.16x32bx2.x2.b32"\r\n "{%0, %1},"\r\n "[%2], 12;" : "=r"(a));',
        "```ptx\nTCGEN05.LD.16×32bx2.X2\u00a012\n```".encode("utf-16"),
    ],
)
def test_the_half_split_offset_is_read_from_the_operands(text):
    assert ts.parse(text).coords[17].tolist() == [[1, 12], [1, 13]]


def test_an_offset_that_is_not_a_number_is_asked_for():
    text = "tcgen05.ld.sync.aligned.16x32bx2.x1.b32 {%0}, [%1], %2;"
    with pytest.raises(ts.MissingSymbols, match="immHalfSplitoff"):
        ts.parse(text)
    assert ts.parse(text, define={"immHalfSplitoff": 5}).coords[16, 0].tolist() == [0, 5]
    assert "two threads store" in ts.parse("tcgen05.st.16x32bx2.x1.unpack::16b 1").warnings[0]


@pytest.mark.parametrize(
    ("text", "ptx"),
    [
        ("cute::SM100_TMEM_LOAD_16dp256b4x{}", "tcgen05.ld.16x256b.x4"),
        ("SM100_TMEM_STORE_16dp32b2x_16b", "tcgen05.st.16x32bx2.x2.unpack::16b"),
        ("tcgen05.Ld32x32bOp(tcgen05.Repetition(32))", "tcgen05.ld.32x32b.x32"),
        ("St16x128bOp(Repetition.x2, Unpack.UNPACK_32b_IN_16b)", "tcgen05.st.16x128b.x2.unpack::16b"),
        (
            "SM100_MMA_F16BF16_SS<half_t, half_t, float, 64, 32, UMMA::Major::K, UMMA::Major::K>",
            f"{MMA} m64n32",
        ),
        (f"{MMA} idesc=0x08200490", f"{MMA} m128n128k16"),
    ],
)
def test_other_spellings_give_the_same_map(text, ptx):
    assert ts.parse(text).name == ts.parse(ptx).name


def test_a_listing_has_one_entry_for_each_different_instruction():
    load = "tcgen05.ld.sync.aligned.32x32b.x2.b32 {{%r{0}, %r9}}, [%r{0}];\n"
    text = load.format(1) + load.format(2) + f"{MMA} [%r1], %rd1, %rd2, %r3, %p1;"
    assert [(entry.line, entry.needs) for entry in ts.scan(text)] == [(1, ()), (3, ("shape",))]
    assert ts.parse(text, pick=3, shape="64x8").owners((17, 3))[0].thread == 33


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "placement",
    [
        place("accumulator", (128, 48)),
        place("accumulator", (64, 32), lane=16),
        place("accumulator", (128, 32), cta_group=2),
        place("accumulator", (32, 64), "f16", ws=True),
        place("a", (128, 32), "bf16", cta_group=2),
        place("sfb", (256, 8)),
        place("sfb", (256, 8), cta_group=2, mma_shape=(128, 256)),
        place("metadata", (64, 32), "f16", ws=True),
        place("a", (64, 64), "e2m1", fp4_padded=False),
    ],
    ids=str,
)
def test_an_element_reaches_the_warp_that_owns_its_lane(placement, shape):
    layout = through(placement, widest(placement, shape))
    thread, value = np.nonzero(layout.elements() >= 0)
    cta, lane = placement.cells[tuple(layout.coords[thread, value].T)][:, :2].T
    assert np.array_equal(thread // 128, cta)
    assert np.isin(thread % 128 // 32 - lane // 32, np.array(placement.copies) // 32).all()
    assert set(np.bincount(layout.elements()[thread, value]).tolist()) == {len(placement.copies)}


def test_a_64_row_accumulator_by_16x256b_is_hoppers_accumulator():
    """The PTX manual draws the same fragment for both."""
    hopper = ts.parse("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16")
    assert np.array_equal(ts.parse(f"{MMA} m64n64 via tcgen05.ld.16x256b.x2").coords, hopper.coords)


def test_32x32b_gives_a_thread_its_row():
    layout = ts.parse("tmem(accumulator, 128x64, f16) via tcgen05.ld.32x32b.x8.pack::16b split=columns")
    (owner,) = layout.owners((70, 37))
    assert (owner.warp, owner.lane, layout.slots[owner.value]) == (6, 6, "r2[31:16]")
    assert (
        "16 columns past"
        in through(place("accumulator", (128, 48)), Transfer("ld", "32x32b", 32)).warnings[0]
    )


def test_every_entry_of_the_atlas_parses():
    assert len({entry.name for entry in entries()}) == len(entries())
    for entry in entries():
        if entry.sparse and entry.m == 128 and "cta_group::2" in entry.name:
            assert "no vendor's table" in refusal(entry.name).problem
        else:
            assert ts.parse(entry.name).shape == (entry.m, entry.n)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("tcgen05.ld.16x256b.x64", {}, "16 or 32"),
        ("tcgen05.ld.32x32b.x3", {}, "1, 2, 4"),
        ("tcgen05.ld.32x64b.x1", {}, "16x32bx2"),
        ("tcgen05.ld.32x32b", {}, "one count"),
        ("tcgen05.st.32x32b.x1.pack::16b", {}, "unpack::16b"),
        ("tcgen05.ld.32x32b.x1", {"arch": "sm_120"}, "no tensor memory"),
        ("tcgen05.commit", {}, "has no map"),
        (f"{MMA} m96n128", {}, "M = 64 or 128"),
        (f"{MMA} m64n64k32", {}, "K = 16"),
        (f"{MMA} m64n64", {"operand": "B"}, "shared memory"),
        ("tcgen05.mma.ws.cta_group::1.kind::f16 m32n64", {"operand": "A"}, "no vendor's table"),
        ("tcgen05.mma.cta_group::1.kind::mxf4nvf4.block_scale m128n128", {"operand": "SA"}, "block16"),
        ("tmem(accumulator, 256x64)", {}, "cta_group = 2"),
        ("tmem(accumulator, 128x64, bf16)", {}, "role a"),
        ("tmem(accumulator, 128x64, lane=16)", {}, "layout F"),
        ("tmem(a, 128x64, e2m1)", {}, "two formats"),
        ("tmem(a, 128x64, f16, fp4_padded=true)", {}, "only an A operand of e2m1"),
        ("tmem(a, 128x64, e2m3)", {}, "6-bit"),
        ("tmem(metadata, 64x8, f16)", {}, "128 rows"),
        ("tmem(metadata, 128x8, f32)", {}, "dtype of its sparse A"),
        ("tmem(metadata, 128x8)", {}, "dtype of its sparse A"),
        ("tmem(sfb, 128x4, mma_shape=256x128)", {}, "128x128, not 256x128"),
        ("tcgen05.mma.cta_group::1.kind::mxf4 m128n128k96", {"operand": "sfa"}, "K = 96"),
        ("tcgen05.mma.cta_group::1.kind::mxf4 idesc=0x0ca00480", {"operand": "sfa"}, "128 lanes"),
        ("tmem(a, 128x24, f16)", {}, "no multiple"),
        ("tmem(raw, 128x999999)", {}, "limit"),
        ("tmem(a, 128x64, f16) via tcgen05.st.32x32b.x1.unpack::16b", {}, "leave the packing out"),
        ("tmem(a, 128x64, f16) via tcgen05.st.32x32b.x1 split=lanes", {}, "16-lane shape"),
    ],
)
def test_a_refusal_names_its_cause(text, options, words):
    assert words in str(refusal(text, **options))
