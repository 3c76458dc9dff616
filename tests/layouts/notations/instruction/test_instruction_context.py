"""An instruction's name among other text, and the sparse operands whose slots stand for groups."""

import numpy as np
import pytest
from support.terminal import run

import tilescope as ts
from tilescope.app.figures.ownership import Look, register_grid, tile_grid
from tilescope.app.figures.product import variant_in
from tilescope.layouts.analysis.ownership import copies, summarise

MFMA = "v_mfma_f32_32x32x1_2b_f32"
MMA = "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"
ATOM = "SM80_16x8x8_F32F16F16F32_TN"
UMMA = "tcgen05.mma.cta_group::1.kind::f16 m128n64"
SPARSE = "v_smfmac_f32_16x16x32_f16"
KERNEL = f"""{MMA} {{%f1, %f2, %f3, %f4}}, {{%r1, %r2}}, {{%r3}}, {{%f1, %f2, %f3, %f4}};
tcgen05.ld.sync.aligned.32x32b.x2.b32 {{%r1, %r2}}, [%r9];
stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r8], {{%r1, %r2}};
"""


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        (f"blok_gemm({MFMA}, warps=2x2)", "blok_gemm(…)"),
        (f'repeat("{MMA}", 2)', "repeat(…)"),
        (f"Tiled<MMA_Atom<{ATOM}>, 2>", "Tiled<…>"),
        ("transpose(tmem(accumulator, 64x64))", "transpose(…)"),
        ("my_tmem_copy(SM100_TMEM_LOAD_32dp32b8x{}, acc)", "my_tmem_copy(…)"),
        (f"{MFMA} cbsz=1", "'cbsz=1' after"),
        (f"{MMA}, transposed", "'transposed' after"),
        (f"{UMMA} A", "'A' after"),
        ("tmem(accumulator, 64x64) via ld32", "'via ld32' after"),
        (f"A of {MFMA}", "'A of' before"),
    ],
)
def test_a_name_in_unread_text_is_refused_unless_it_is_picked(text, unread):
    with pytest.raises(ts.LayoutError) as refused:
        ts.parse(text)
    assert unread in refused.value.problem
    [entry] = ts.scan(text)
    assert unread in ts.parse(text, pick=entry.name).warnings[-1]


@pytest.mark.parametrize(
    "text",
    [
        f"using Op = MMA_Atom<cute::{ATOM}>;",
        "Copy_Atom<SM75_U32x4_LDSM_N, half_t>",
        f'for (i = 0; i<4; i++) asm volatile("{MMA} {{%0}}, {{%1}};" : "=f"(d));',
        "if (i<n) put(__builtin_amdgcn_mfma_f32_32x32x1f32(a, b, c, 0, 0, 0));",
        f"/* see repeat( */ {MFMA} cbsz:1",
        f"{MMA} d, a, b, c",
        "cute.make_copy_atom(tcgen05.Ld32x32bOp(tcgen05.Repetition(8)), Float32)",
    ],
)
def test_code_that_leaves_the_map_alone_gives_no_warning(text):
    assert ts.parse(text).warnings == ()


def test_a_kernel_lists_tcgen05_beside_its_other_instructions():
    found = {entry.line: entry.shape for entry in ts.scan(KERNEL)}
    assert found == {1: (16, 8), 2: (32, 2), 3: (2, 8, 8)}
    a = ts.parse(KERNEL, pick=1, operand="A")
    assert a.coords[5, 2].tolist() == [9, 2]  # Lane 5 is quad 1, place 1; its second register is 8 rows down.
    assert variant_in(a.source).instruction.name == MMA
    with pytest.raises(ts.LayoutError, match="3 layouts"):
        ts.parse(KERNEL)
    with pytest.raises(ts.LayoutError, match="only instructions take modifiers"):
        ts.parse(KERNEL, pick=2, modifiers={"selector": 1})


def test_a_shape_and_a_descriptor_must_agree():
    with pytest.raises(ts.LayoutError, match="for m128n128, not m128n64"):
        ts.parse(f"{UMMA} idesc=0x08200490")


@pytest.mark.parametrize("text", [MFMA, UMMA, "(_4,_8):(_8,_1)"])
@pytest.mark.parametrize("options", [{"define": [1]}, {"define": "K=1"}, {"shape": 3.5}])
def test_an_option_of_the_wrong_type_is_a_layout_error(text, options):
    with pytest.raises(ts.LayoutError):
        ts.parse(text, **options)


@pytest.mark.parametrize("turn", [False, True])
@pytest.mark.parametrize("axes", [(0, 1), (1, 0)])
def test_a_sparse_slot_covers_its_whole_group(turn, axes):
    """By AMD's calculator, lane 16 * (k / 8) + m has A(m, k), in register k / 4 % 2."""
    layout = ts.parse(SPARSE, operand="A")
    layout = layout.transposed() if turn else layout
    m, k = np.indices((16, 32))
    thread, value = 16 * (k // 8) + m, k // 4 % 2
    look = Look(axes=axes, at=(14, 3) if turn else (3, 14))
    keys = tile_grid(layout, look).keys
    drawn = [keys[name].T if turn == (axes == (0, 1)) else keys[name] for name in ("thread", "value")]
    assert np.array_equal(drawn, [thread, value])
    assert register_grid(layout, look).selected == ((19, 1),)
    assert (copies(layout) == 1).all() and summarise(layout).vector_width == 2


def test_the_addresses_of_a_sparse_operand_are_not_guessed():
    memory = ts.parse_memory("row_major", shape=(16, 32), dtype="f16")
    with pytest.raises(ts.LayoutError, match="stored matrix"):
        ts.conflicts(ts.parse(SPARSE, operand="A"), memory)


def test_show_leaves_no_holes_in_a_sparse_operand():
    said = run("show", SPARSE, "--operand", "A").output
    assert "64 threads hold the 16×32 tile once" in said and "no owner" not in said


@pytest.mark.parametrize(("dtype", "bits"), [("e2m1", "5:2"), ("e3m2", "5:0"), ("e2m3", "5:0")])
def test_a_narrow_element_sits_in_its_byte_where_the_ptx_manual_says(dtype, bits):
    layout = ts.parse(f"mma.m16n8k32.kind::f8f6f4.f32.{dtype}.{dtype}.f32", operand="A")
    assert any(f"bits {bits}" in note for note in layout.notes)


def test_a_block_gemm_of_tcgen05_is_not_drawn_as_its_instruction():
    with pytest.raises(ts.LayoutError, match="no warps or repeats"):
        ts.parse(f"block_gemm({UMMA}, warps=2x2)")
