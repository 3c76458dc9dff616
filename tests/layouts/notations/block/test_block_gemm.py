"""The block GEMM builder, against CK's block GEMM and the law that its registers multiply correctly."""

import random
import re
from itertools import product

import numpy as np
import pytest
from reference.digest_tables import cases, digest
from support.sources import refusal

import tilescope as ts
from tilescope.layouts.core.query import Query
from tilescope.layouts.hardware.arch import ARCHS
from tilescope.layouts.hardware.instructions.block import CHOICES, BlockGemm, can_pack, register_limit
from tilescope.layouts.hardware.instructions.catalogue import instructions
from tilescope.layouts.notations.gemm import gemm_in

MFMA = "v_mfma_f32_32x32x8_f16"
MMA = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
WGMMA = "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16"
TEXT = f"block_gemm({MFMA}, warps=2x2, repeats=2x2x4)"
PRODUCTS = [one for one in instructions() if one.is_product and one.operands]


def at(layout):
    return tuple(np.moveaxis(layout.coords, -1, 0))


def built(one, rng):
    choices = {name: rng.choice(options) for name, options in CHOICES.items()}
    choices["k_order"] = choices["k_order"] if can_pack(one) else "stepped"
    warps = rng.choice([(2, 1), (1, 3), (2, 2)])
    return BlockGemm(one, warps, rng.choice([(2, 1, 3), (1, 2, 2), (3, 2, 1)]), **choices)


def test_each_warps_registers_multiply_to_the_blocks_product():
    """Every issue sees only one repeat of one warp's registers, through the instruction's own maps."""
    rng, values = random.Random(5), np.random.default_rng(5)
    dense = [one for one in PRODUCTS if not one.sparse and {"A", "B"} <= set(one.operands)]
    assert len(dense) > 150
    for one in dense:
        block = built(one, rng)
        (a, b, d), maps = ([source.layout(name) for name in "ABD"] for source in (block, one))
        left, right = values.integers(-5, 5, a.shape), values.integers(-5, 5, b.shape)
        m, n, k = block.repeats
        held = [
            matrix[at(whole)].reshape(-1, part.threads, *repeats, part.values)
            for matrix, whole, part, repeats in zip(
                (left, right, left @ right), (a, b, d), maps, ((m, k), (n, k), (m, n)), strict=True
            )
        ]
        for warp, i, j in product(range(len(held[0])), range(m), range(n)):
            result = 0
            for step in range(k):
                inputs = [np.zeros(part.shape, int) for part in maps[:2]]
                for matrix, part, registers, repeat in zip(inputs, maps, held, (i, j), strict=False):
                    used = part.coords[..., 0] >= 0
                    matrix[tuple(part.coords[used].T)] = registers[warp, :, repeat, step][used]
                result += inputs[0] @ inputs[1]
            assert np.array_equal(result[at(maps[2])], held[2][warp, :, i, j]), str(block)
        assert np.array_equal(np.sort(d.elements(), axis=None), np.arange(np.prod(d.shape))), str(block)


def test_every_operand_of_every_family_is_built_and_its_text_parses_back():
    rng = random.Random(6)
    kinds = {(one.family, one.generation, one.lanes, one.scale, one.blocks): one for one in PRODUCTS[::-1]}
    kinds |= {one: one for one in PRODUCTS if one.a == "iu4"}  # Some of their lanes hold nothing.
    for one in kinds.values():
        block = built(one, rng)
        for operand in one.operands:
            whole, part = ts.parse(str(block), operand=operand), one.layout(operand)
            assert np.array_equal(whole.coords, block.layout(operand).coords)
            copies = np.prod(whole.shape) // np.prod(part.shape)
            distinct = [np.unique(x.elements()[x.elements() >= 0]).size for x in (whole, part)]
            assert distinct[0] == copies * distinct[1], (str(block), operand)
            assert len(set(whole.slots)) * len(part.slots) == len(set(part.slots)) * whole.values


@pytest.mark.parametrize("case", cases("ck/xdl"), ids=lambda case: case["id"])
def test_packed_k_is_cks_xdl_block_gemm(case):
    name = re.sub(r"(?<=16)i8", "_i8", case["instruction"].replace("xf32", "f32"))
    sizes = "warps={MWaves}x{NWaves}, tile={MPerBlock}x{NPerBlock}x{KPerBlock}".format(**case)
    for operand in "ABC":
        layout = ts.parse(f"block_gemm(__builtin_amdgcn_{name}, {sizes}, k_order=packed)", operand=operand)
        assert (
            digest((layout.transposed() if operand == "B" else layout).coords)
            == case[operand]["coords_digest"]
        )


@pytest.mark.parametrize(
    ("options", "warps"),
    [
        ("", [[0, 1, 0, 1], [2, 3, 2, 3]] * 2),
        (", warp_order=column", [[0, 2, 0, 2], [1, 3, 1, 3]] * 2),
        (", spread=contiguous", [[0, 0, 1, 1]] * 2 + [[2, 2, 3, 3]] * 2),
    ],
)
def test_the_arrangement_says_which_warp_has_each_fragment(options, warps):
    layout = ts.parse(f"block_gemm({MMA}, warps=2x2, repeats=2x2{options})")
    assert [[layout.owners((16 * i, 8 * j))[0].warp for j in range(4)] for i in range(4)] == warps


def test_registers_are_the_instructions_times_the_repeats():
    # By the PTX manual, m16n8k16 with f16 takes 4 registers of A and 2 of B, and 4 of an f32 accumulator.
    gemm = gemm_in(Query.of(f"block_gemm({MMA}, warps=2x4, tile=128x256x32)"))
    assert gemm.registers == {"A": 4 * 2 * 4, "B": 8 * 2 * 2, "C": 4 * 8 * 4}
    assert (gemm.operands["A"].slots[-1], gemm.register_limit, gemm.warnings) == ("r31[31:16]", 255, ())
    assert "at least 262 registers" in ts.parse(f"block_gemm({MMA}, repeats=8x8)").warnings[0]


@pytest.mark.parametrize(
    ("arch", "lanes", "allotted"),
    [
        ("sm_90", 32, {256: 255, 288: 168, 384: 168, 640: 96, 1024: 64}),
        ("gfx908", 64, {256: 256 + 256, 768: 84 + 84, 1024: 64 + 64}),
        ("gfx942", 64, {256: 512, 768: 168, 1024: 128}),
        ("gfx1100", 32, {256: 256, 768: 240, 1024: 192}),
        ("gfx1100", 64, {768: 252}),
        ("gfx1102", 32, {256: 256, 768: 160, 1024: 128}),
        ("gfx1201", 32, {256: 256, 768: 240, 1024: 192}),
    ],
)
def test_the_register_limit_is_what_the_compilers_allot(arch, lanes, allotted):
    # NVRTC 13.0 and clang 19, for a kernel with more live values than fit, by block size.
    assert {threads: register_limit(ARCHS[arch], lanes, threads) for threads in allotted} == allotted


def test_cdna1_accumulates_in_half_of_its_registers():
    text = "block_gemm(v_mfma_f32_32x32x8f16, repeats=5x4)"
    assert "320 registers" in ts.parse(text, arch="gfx908").warnings[0]
    assert not ts.parse(text, arch="gfx90a").warnings


def test_formats_change_the_registers_of_an_input():
    text = "block_gemm(v_mfma_scale_f32_16x16x128_f8f6f4, repeats=2x1, cbsz=4)"
    assert gemm_in(Query.of(text)).registers == {"A": 8, "B": 8, "C": 8, "sfa": 2, "sfb": 1}
    assert ts.parse(text, operand="B", modifiers={"blgp": 2}).dtype == "e2m3"


def test_wgmma_is_built_from_warpgroups_and_has_no_b():
    gemm = gemm_in(Query.of(f"block_gemm({WGMMA}, warpgroups=2x1, tile=128x128x64)"))
    assert (gemm.operands["C"].threads, gemm.registers["C"], list(gemm.absent)) == (256, 64, ["B"])


def test_a_sparse_slot_still_stands_for_its_group():
    layout = ts.parse("block_gemm(v_smfmac_f32_16x16x32_f16, repeats=1x1x2)", operand="A")
    assert layout.owners((3, 35)) == layout.owners((3, 32)) != []


def test_cks_types_are_whole_products_too():
    gemm = gemm_in(Query.of("WarpGemmMfmaF16F16F32M32N32K16"))
    assert (gemm.tile, gemm.operands["B"].dims) == ((32, 32, 16), ("k", "n"))
    assert gemm.registers == {"A": 4, "B": 4, "C": 16}
    narrow = gemm_in(Query.of("WmmaSelector<half_t, half_t, half_t, 16, 16>", arch="rdna3"))
    assert narrow.registers["C"] == narrow.facts["num_acc_vgprs_per_wave"] == 8


@pytest.mark.parametrize(
    "text",
    [
        f'\ufeff// mine\r\nBLOCK_GEMM( "{MFMA.upper()}",\r\n\tWarps = 2×2, // four\r\n repeats=(2, 2, 4), );',
        f"see {TEXT} for the details /* not block_gemm({MFMA}) */",
        f"```\nblock_gemm({MFMA.replace('x', '×')},\u00a0tile=128x128x32, warps=[2,2])\n```",
        "block_gemm(__builtin_amdgcn_mfma_f32_32x32x8f16, warps=2x2, repeats=2x2x4, arch=MI300X)",
    ],
)
def test_text_as_people_write_it(text):
    assert np.array_equal(ts.parse(text, operand="a").coords, ts.parse(TEXT, operand="A").coords)


def test_a_cute_atom_keeps_its_template_arguments():
    text = "block_gemm(SM90_64x64x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::K>, warpgroups=2x1)"
    assert ts.parse(text).shape == (128, 64)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "the instruction is missing"),
        ("warps=2x2", "the instruction is missing"),
        ("v_mfma_f32_32x32x9_f16", "the nearest are"),
        ("v_wmma_f32_16x16x16_f16", "depend on the architecture"),
        ("ldmatrix.sync.aligned.m8n8.x4.shared.b16", "multiplies nothing"),
        (f"{MFMA}, warps=4", "not MxN"),
        (f"{MFMA}, warps=2x2, warps=1x1", "given twice"),
        (f"{MFMA}, warps=0x2", "1 or more"),
        (f"{MFMA}, warps=8x4", "at most 16 warps"),
        (f"{MFMA}, wraps=2x2", "no option 'wraps'"),
        (f"{MFMA}, spread=wide", "interleaved or contiguous"),
        (f"{MFMA}, warps=2x2, tile=100x64", "m = 100 .* use 64 or 128"),
        (f"{MFMA}, tile=64x64, repeats=2x2", "only one of them"),
        (f"{MFMA}, repeats=99999x99999", "the limit is"),
        (f"{MFMA}) block_gemm({MFMA}", "holds 2 layouts"),
        (f"{MFMA}, warps=(2, 2", "not closed"),
        ("nonsense, warps=2x2", "not the full name"),
        (f"{WGMMA}, warps=4x1", "count warpgroups"),
        (f"{WGMMA}, k_order=packed", "use k_order=stepped"),
    ],
)
def test_mistakes_are_explained(arguments, words):
    assert re.search(words, refusal(f"block_gemm({arguments})").problem)


def test_several_blocks_in_one_text_are_listed():
    text = f"small = block_gemm({MFMA})\nlarge = {TEXT}"
    assert [(entry.line, entry.shape) for entry in ts.scan(text)] == [(1, (32, 32)), (2, (128, 128))]
    assert ts.parse(text, pick=2).threads == 256


def test_a_kernels_own_block_gemm_call_is_left_to_ck():
    text = "block_gemm(v_main_acc, a_window, b_window);\nusing W = WarpGemmMfmaF16F16F32M16N16K16;"
    assert ts.parse(text).shape == (16, 16)


def test_damaged_text_is_refused_or_gives_a_layout_that_covers_its_tile():
    rng, covered = random.Random(7), []
    texts = [TEXT, "MfmaSelector<f8_t, 16, 16, bf8_t, true>", "BlockwisGemmXdlTraits<32, 32, 2, 2, 8>"]
    texts += ["WarpGemmDispatcher<half_t, half_t, float, 32, 32, 16, true, true>::BWarpDstr"]
    texts += [
        "WarpGemmImpl<WarpGemmAttributeMfmaIterateK_SwizzleA<WarpGemmAttributeMfmaImplF16F16F32M32N32K8<>, 2, 2>>"
    ]
    pieces = [*"(),=<>x-0 \n", "::", "99999999999", "true", "float", "tile", "arch=", "{}", "3"]
    tile = {"BlockSize": 256, "MPerBlock": 128, "NPerBlock": 128, "KPerBlock": 32, "DataType": "f16"}
    for _ in range(600):
        words = re.findall(r"\w+|.", rng.choice(texts))
        for _ in range(rng.randint(1, 2)):
            place = rng.randrange(len(words))
            words[place : place + rng.randint(0, 1)] = rng.sample(pieces, rng.randint(0, 1))
        try:
            layout = ts.parse("".join(words), define=tile, operand=rng.choice([None, "A"]))
        except ts.LayoutError:
            continue
        covered.append(np.array_equal(np.unique(layout.elements()), np.arange(np.prod(layout.shape))))
    assert all(covered) and 50 < len(covered) < 300


@pytest.mark.parametrize(
    ("modifiers", "passes"), [("cbsz=0", 8), ("cbsz=4", 8), ("cbsz=4, blgp=2", 4), ("format=fp4", 4)]
)
def test_cycles_of_issue_follow_the_formats_as_in_llvms_scheduling_model(modifiers, passes):
    gemm = gemm_in(Query.of(f"block_gemm(v_mfma_f32_16x16x128_f8f6f4, repeats=3x1x1, {modifiers})"))
    assert gemm.facts["cycles of issue"] == 3 * 4 * passes


@pytest.mark.parametrize("text", ["SM90_64x128x16_F32F16F16_SS", f"{WGMMA} {{%0, %1}}, %2, %3;"])
def test_a_wgmma_that_reads_a_by_descriptor_keeps_doing_so_in_a_block(text):
    alone = gemm_in(Query.of(text)).alone
    assert gemm_in(Query.of(f"block_gemm({alone.text}, warpgroups=2x1)")).registers == {"C": 64}
