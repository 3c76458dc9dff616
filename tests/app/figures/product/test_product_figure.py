"""The product's picture: what a selection lights, what is said of it, and two instructions side by side."""

from dataclasses import replace

import numpy as np
import pytest
from support.exports import extract

import tilescope as ts
from tilescope.app.figures.drawing.cells import lit
from tilescope.app.figures.figure import Pick
from tilescope.app.figures.product.arrangement import arranged
from tilescope.app.figures.product.grids import Variant
from tilescope.app.pages.instructions import jobs
from tilescope.app.pages.instructions.reports import short_name
from tilescope.app.states import InstructionsState
from tilescope.layouts.core.query import Query
from tilescope.layouts.hardware.instructions.lookup import find
from tilescope.layouts.notations.instruction.document import atlas


def side(name, arch=None, **modifiers):
    return Variant.of(find(name, arch), modifiers)


def cells(mask):
    return sorted(map(tuple, np.argwhere(mask).tolist()))


def test_an_element_of_d_lights_its_row_its_column_and_their_registers():
    figure = arranged([side("mma.m16n8k16.f32.f16.f16.f32")], pick=Pick("D", 9, 3))
    found = lit(figure)
    assert cells(found["A"].weak) == [(9, k) for k in range(16)]
    assert cells(found["B"].weak) == [(k, 3) for k in range(16)]
    # In the PTX manual's figures, row 9 is a2, a3, a6 and a7 of quad 1; column 3 is all of quad 3.
    assert cells(found["A_registers"].weak) == [(lane, v) for lane in range(4, 8) for v in (2, 3, 6, 7)]
    assert cells(found["B_registers"].weak) == [(lane, v) for lane in range(12, 16) for v in range(4)]
    assert cells(found["D_registers"].strong) == [(5, 3)]
    assert figure.panels["D"].says(9, 3).endswith("A from lanes 4–7 · B from lanes 12–15")
    assert "Row 9 of A: lane 4 has k 0–1 in r1, 8–9 in r3; " in " ".join(figure.caption)


def test_with_modifiers_the_lanes_that_are_really_read_light_up():
    # Block 2 of 4 takes its A from block 1, which is lanes 16 to 31. BLGP 3 reads B from 16 lanes up.
    chosen = side("v_mfma_f32_16x16x1_4b_f32", cbsz=2, abid=1, blgp=3)
    figure = arranged([chosen], block=2, pick=Pick("D", 5, 3))
    assert cells(lit(figure)["A_registers"].weak) == [(21, 0)]
    assert cells(lit(figure)["B_registers"].weak) == [(51, 0)]
    assert figure.panels["A_registers"].says(5, 0).endswith("never read")


def test_a_lane_that_blgp_repeats_feeds_several_columns():
    figure = arranged([side("v_mfma_f32_32x32x2_f32", blgp=4)], pick=Pick("B_registers", 3, 0))
    assert {column for _, column in cells(lit(figure)["D"].weak)} == {3, 19}


def test_rdna3_lights_every_copy():
    figure = arranged([side("v_wmma_f32_16x16x16_f16", "rdna3")], pick=Pick("A", 2, 7))
    assert cells(lit(figure)["A_registers"].strong) == [(2, 7), (18, 7)]


def test_a_sparse_slot_lights_all_four_of_its_positions():
    figure = arranged([side("v_smfmac_f32_16x16x32_f16")], "index", pick=Pick("index_registers", 19, 1))
    assert cells(lit(figure)["index"].strong) == [(3, k) for k in range(12, 16)]


def test_ldmatrix_shows_the_lane_that_addresses_each_row():
    figure = arranged([side("ldmatrix.x4.trans")], pick=Pick("D", 13, 2))
    assert cells(lit(figure)["address"].weak) == [(13, 0)]
    assert figure.panels["address"].says(13, 0).startswith("lane 13 ")


def test_side_by_side_marks_what_moved():
    old, new = (side("v_wmma_f32_16x16x16_f16", arch) for arch in ("rdna3", "rdna4"))
    figure = arranged([old, new], "D")
    # Row m is value m / 2 of half m % 2 on RDNA3, and value m % 8 of half m / 8 on RDNA4.
    assert np.flatnonzero(~figure.panels["D2"].marked[:, 0]).tolist() == [0, 15]
    assert "D: 128 of 256 elements in another lane" in figure.caption[0]
    same = arranged([side("v_mfma_f32_32x32x8f16", arch) for arch in ("gfx90a", "gfx942")])
    assert "A, B, D: the same lanes and registers" in same.caption[0]
    assert not any(grid.marked.any() for grid in same.grids)


def test_every_kind_of_instruction_has_a_picture_or_a_reason():
    kinds = {
        (one.family, one.generation, one.m, one.blocks, one.scaled, one.operands): one for one in atlas()
    }
    for instruction in kinds.values():
        view = InstructionsState(chosen=Variant(instruction).query(), block=99, selected=Pick("D", 1, 1))
        answer = jobs.answer(view).picture
        assert answer.sides[0].instruction.name == instruction.name
        assert answer.drawn or "unknown" in answer.notice or instruction.rule is None, instruction.name
        for operand in instruction.operands:
            assert jobs.figure(replace(view, operand=operand)).panels[operand].classes.min() >= 0
        assert bool(jobs.selected(view)) == bool(instruction.operands)


def test_a_short_name_in_the_list_is_still_a_name():
    for one in atlas():
        if one.vendor == "NVIDIA" and one.rule is not None:
            assert find(short_name(one.name)) == one


def test_a_layout_from_another_page_finds_its_instruction():
    found, operand = jobs.recognise(Query.of("WarpGemmMfmaF16F16F32M32N32K8", operand="B"))
    assert (found.instruction.name, operand) == ("v_mfma_f32_32x32x8_f16", "B")
    with pytest.raises(ts.LayoutError, match="no instruction of gfx942"):
        jobs.recognise(Query.of("block_gemm(v_mfma_f32_32x32x8_f16, warps=2x2, repeats=2x2x1)"))


def test_a_block_gemm_that_is_handed_over_opens_its_own_tab():
    state = jobs.state_for(Query.of("block_gemm(v_mfma_f32_32x32x8_f16, warps=2x2, repeats=2x2x1)"))
    assert state.tab == "gemm"


def test_an_exported_product_reopens_its_view(tmp_path):
    layout = ts.parse("v_mfma_f32_16x16x128_f8f6f4", operand="B", modifiers={"format": "fp4"})
    ts.export(layout, tmp_path / "product.svg", view="product", at=(70, 3))
    assert "B[70][3]: lane 35, v0[27:24]" in (tmp_path / "product.svg").read_text()
    state = extract((tmp_path / "product.svg").read_bytes())
    assert (state["page"], state["selected"]) == ("instructions", ["B", 70, 3])
    assert Query.restore(state["chosen"]).modifiers == (("blgp", "4"),)


def test_a_stored_link_still_opens():
    link = {
        "chosen": {
            "files": [["", "v_mfma_f32_4x4x1_16b_f32"]],
            "arch": "gfx942",
            "modifiers": [["blgp", "3"]],
        },
        "beside": {"files": [["", "v_mfma_f32_4x4x1f32"]], "arch": "gfx90a", "wave": 64},
        "operand": "B",
        "block": 2,
        "selected": ["B", 0, 1],
        "words": "mfma",
        "vendor": "AMD",
        "arch": "gfx942",
        "dtype": "f32",
        "shape": "4x4",
        "tab": "maps",
    }
    state = InstructionsState.restore(link)
    assert "B[2][0][1]: </b>lane 25, v0" in jobs.selected(state)
    found = jobs.look_for(jobs.Filters(*map(vars(state).get, jobs.Filters._fields)))
    assert [entry.name for entry in found.entries] == ["v_mfma_f32_4x4x1_16b_f32"]
