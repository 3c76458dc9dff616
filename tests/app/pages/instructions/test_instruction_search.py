"""The Instructions page and `tilescope list` give the answer of `parse`, however an instruction is written."""

import re
from functools import lru_cache

import numpy as np
import pytest
from support.terminal import run

import tilescope as ts
from tilescope.app.pages.instructions import jobs
from tilescope.app.states import InstructionsState, Pick
from tilescope.layouts.core.errors import MissingOption
from tilescope.layouts.core.query import Query
from tilescope.layouts.hardware.instructions.amd_table import BUILTIN
from tilescope.layouts.notations.instruction.document import atlas
from tilescope.layouts.notations.reading import parse_query, read

SHARED_A = "SM90_64x128x16_F32BF16BF16_SS"
SCALED = "v_mfma_scale_f32_16x16x128_f8f6f4"


def registers(instruction, operand, prefix="%r"):
    count = instruction.registers(operand)
    if instruction.vendor == "AMD":
        return f"v[0:{count - 1}]" if count > 1 else "v0"
    return "{" + ", ".join(f"{prefix}{number}" for number in range(count)) + "}"


def spellings(one):
    """Its names, and a line of code as a compiler writes it."""
    yield one.name
    if one.rule is None:
        if not one.is_product:
            yield from (one.cute, f"{one.name} {{%r0}}, [%r9];")
        return
    if one.vendor == "AMD":
        bare = one.builtin.removeprefix(BUILTIN)
        yield from (one.builtin, bare, one.name.upper(), one.name.removeprefix("v_"))
        if one.is_product and one.operands:
            yield f"\t{one.name} {', '.join(registers(one, operand) for operand in 'DABD')} ; a comment"
        if one.family in ("mfma", "smfmac"):
            yield f"llvm.amdgcn.{bare.replace('_', '.')}"
        return
    yield from filter(None, (one.cute, one.name.replace(".sync.aligned", "")))
    if one.warps > 1:
        yield from filter(None, [one.cute.replace("_RS", "_SS")])
        yield f"{one.name} {registers(one, 'D', '%f')}, %rd1, %rd2, {'%r9, 0, ' if one.sparse else ''}p;"
    else:
        operands = [registers(one, name) for name in ("DABD" if one.is_product else "D")]
        if one.sparse:
            operands.append("%r8, 0")
        if one.scaled:
            operands.append("%r9, {0, 1}, %r10, {0, 3}")
        yield f"{one.name} {', '.join(operands)};"


@lru_cache(maxsize=16)
def facts(query):
    """Everything of a map that a picture shows, or else the refusal."""
    reading = read(query)
    if (layout := reading.layout) is None:
        return reading.problem.problem
    table = layout.coords if layout.values * layout.threads < 2000 else layout.coords[::31]
    return layout.name, layout.arch, layout.lanes, layout.dtype, layout.slots, np.asarray(table).tobytes()


def check(text, **options):
    """What the page draws after a search for this text, operand by operand."""
    side = jobs.look_for(jobs.Filters(text, **options)).pasted
    assert side is not None, text
    asked = Query.of(text, **options)
    if isinstance(read(asked).problem, MissingOption):
        asked = asked._replace(arch=side.instruction.arch)
    [drawn] = jobs._sides(InstructionsState(chosen=side.query()), jobs.Choices())
    for operand in read(asked).operands or [None]:
        assert facts(drawn.query(operand)) == facts(asked._replace(operand=operand)), (text, operand)
    return drawn


@pytest.mark.parametrize("family", sorted({one.family for one in atlas()}))
def test_every_instruction_and_every_way_of_spelling_one(family):
    """The spellings are dealt out in turn, and so is N where it is all that tells instructions apart."""
    alike = {}
    for one in atlas():
        if one.family == family:
            alike.setdefault((re.sub(r"(?<=\d)n\d+(?=k)", "", one.name), one.generation), []).append(one)
    for turn, group in enumerate(alike.values()):
        texts = list(spellings(group[turn % len(group)]))
        step = min(3, len(texts)) if len(alike) > 20 else 1
        for text in texts[turn % step :: step]:
            check(text)


def test_a_builtin_has_its_own_target_and_wave_and_a_mnemonic_the_default_wave():
    for text, options, expected in (
        ("__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12", {}, ("gfx1200", 32)),
        ("__builtin_amdgcn_wmma_f32_16x16x16_f16_w64", {}, ("gfx1100", 64)),
        ("v_wmma_f32_16x16x16_f16", {}, ("gfx1100", 32)),
        ("v_wmma_f32_16x16x16_f16", {"arch": "gfx1201"}, ("gfx1201", 32)),
        ("v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]", {}, ("gfx1200", 32)),
        ("v_wmma_f32_16x16x16_f16 v[0:3], v[8:15], v[16:23], v[0:3]", {}, ("gfx1100", 64)),
    ):
        instruction = check(text, **options).instruction
        assert (instruction.arch, instruction.lanes) == expected


def test_a_name_among_other_words_takes_their_target():
    for words, arch in (("rdna4 v_wmma_f32_16x16x16_f16", "gfx1200"), ("ldmatrix.x4 A100", "sm_80")):
        assert jobs.look_for(jobs.Filters(words)).pasted.instruction.arch == arch


def test_a_mnemonic_with_two_maps_stays_on_the_generation_that_is_shown_and_names_the_other():
    found = jobs.look_for(jobs.Filters("v_wmma_f32_16x16x16_f16 %0, %1, %2, %0"), near="rdna4")
    assert (found.pasted.instruction.arch, "gfx1100" in found.remark) == ("gfx1200", True)


@pytest.mark.parametrize(
    "text",
    [
        f"{SCALED} v[0:3], v[4:11], v[12:19], v[0:3], v20, v21 op_sel:[1,0,0] op_sel_hi:[0,1,0] blgp:4",
        "c = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(a, b, c, 2, 4, 3, sa, 0, sb);",
        "v_wmma_i32_16x16x64_iu8 v[0:7], v[8:15], v[16:23], v[0:7] neg_lo:[1,1,0] matrix_a_reuse",
        "v_mfma_f32_16x16x1_4b_f32 a[0:15], v0, v1, a[0:15] blgp:3  // 000000001A2C: D3C18000 64020300",
        "mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0}, {%1}, {%2}, {%3}, %4, which;",
        "tcgen05.ld.sync.aligned.16x256b.x1.pack::16b.b32 {%r0, %r1, %r2, %r3}, [%r9];",
        "SM100_MMA_F16BF16_SS<half_t, half_t, float, 128, 64>",
    ],
)
def test_lines_with_modifiers(text):
    check(text)


def test_each_scale_of_a_line_has_its_own_byte():
    line = f"{SCALED} v[0:3], v[4:11], v[12:19], v[0:3], v20, v21 op_sel:[1,0,0] op_sel_hi:[0,1,0]"
    slots = [parse_query(check(line).query(operand)).slots for operand in ("sfa", "sfb")]
    assert slots == [("v0[15:8]",), ("v0[23:16]",)]


def test_a_line_that_parse_refuses_is_refused_in_the_same_words():
    line = "v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3] cbsz:7"
    found = jobs.look_for(jobs.Filters(line))
    assert (found.pasted, "0 to 4" in found.remark) == (None, True)


def test_an_ss_atom_has_no_a_in_registers():
    side = check(SHARED_A)
    answer = jobs.answer(InstructionsState(chosen=side.query())).picture
    assert [one.operand for one in answer.formulas] == ["D"]
    assert "A" not in dict(answer.operands).values()
    sheet = run("list", SHARED_A).stdout
    assert SHARED_A in sheet and "A  It is read from shared memory" in sheet
    with pytest.raises(ts.LayoutError, match="shared memory"):
        ts.parse(f"block_gemm({side.query().text}, warpgroups=2x1)", operand="A")


def test_list_takes_a_line_and_a_builtin():
    assert "e2m1" in run("list", f"{SCALED} v[0:3], v[4:7], v[8:15], v[0:3], v20, v21 cbsz:4").stdout
    sheet = run("list", "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12").stdout
    assert [line for line in sheet.splitlines() if line.startswith("v_")] == [
        "v_wmma_f32_16x16x16_f16  (rdna4, wave32)"
    ]


def test_each_side_has_its_own_formula_under_its_name():
    chosen, beside = (Query.of("v_wmma_f32_16x16x16_f16", arch=arch) for arch in ("gfx1100", "gfx1200"))
    formulas = jobs.answer(InstructionsState(chosen=chosen, beside=beside)).picture.formulas
    [(left, rdna3), (right, rdna4)] = next(one.sides for one in formulas if one.operand == "D")
    assert "gfx1100" in left and "int m = 2 * value + lane / 16;" in rdna3.element
    assert "gfx1200" in right and "int m = 8 * (lane / 16) + value;" in rdna4.element


def test_blgp_names_both_lanes_of_an_element():
    """BLGP 3 has each lane read the one 16 above it, and the plain map has B[1][0][0] in lane 16."""
    query = Query.of("v_mfma_f32_16x16x1_4b_f32", operand="B", modifiers={"blgp": 3})
    words = jobs.selected(InstructionsState(chosen=query, operand="B", block=1, selected=Pick("B", 0, 0)))
    assert "lane 32, v0, is where it is read from" in words and "delivered to lane 0" in words
    layout = parse_query(query)
    assert [owner.lane for owner in layout.owners((1, 0, 0))] == [0]
    assert any("'read from'" in note and "'delivered to'" in note for note in layout.notes)
