"""The block GEMM's figure, its command, its forms, and its tab in a real browser."""

import json
from functools import partial
from itertools import product

import pytest
from playwright.sync_api import expect
from support.browsing import cell, editor_text, field, hand_to, state_in
from support.exports import extract
from support.locators import see, stage
from support.terminal import run

import tilescope as ts
from tilescope.app.figures.figure import Pick
from tilescope.app.figures.gemm import arranged
from tilescope.app.pages.instructions.gemm.forms import FORMS
from tilescope.layouts.core.query import Query
from tilescope.layouts.notations.gemm import gemm_in

MFMA = "v_mfma_f32_32x32x8_f16"
TAB = {"page": "instructions", "tab": "gemm"}
# Stored links must keep their meaning.
STORED = TAB | {
    "gemm_form": "xdl",
    "gemm_entries": [["xdl.BlockSize", "128"], ["xdl.NPerBlock", "64"]],
    "gemm_warp": 1,
    "gemm_selected": ["C", 37, 40],
}


run_gemm = partial(run, "gemm")


def defaults(form):
    return form.completed({key: entry.default for key, entry in form.entries.items()})


def changed(form, entries, key, value):
    return form.completed(entries | {key: value} | form.following(key, entries | {key: value}))


def test_the_command_arranges_an_instruction_and_traces_an_element():
    # By CK's formulas for 2 x 2 waves: row 17 and column 40 are wave 1's, in lane 8 and accumulator 9.
    result = run_gemm(MFMA, "--warps", "2x2", "--tile", "128×128×32", "--at", "17,40")
    assert "16 (A) + 16 (B) + 64 (C) = 96 registers per thread" in result.stdout
    assert "C(17, 40): warp 1, lane 8, thread 72, value 9 in v9." in result.stdout
    assert "row 17 of A in lanes 17, 49." in result.stdout
    assert "column 40 of B in lanes 8, 40." in result.stdout


def test_the_command_reports_a_selector_as_json():
    found = json.loads(run_gemm("MfmaSelector<int8_t, 16, 16>", "--arch", "MI300X", "--json").stdout)
    assert (found["version"], found["name"], found["tile"]) == (1, "mfma_i32_16x16x32i8", [16, 16, 32])
    assert (found["facts"]["k_per_blk"], found["registers"]) == (8, {"A": 2, "B": 2, "C": 4})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["WarpGemmMfmaF16F16F32M32N32K8", "--warps", "2x2"], "arrange one instruction"),
        (["WarpGemmMfmaF16F16F32M32N32K8::AWarpDstr"], "not a whole product"),
        ([MFMA, "--at", "40,0"], "outside the 32x32 tile"),
        (["BlockwisGemmXdlTraits<32, 32, 2, 2, 8>"], "-D KPerBlock="),
    ],
)
def test_the_command_refuses_bad_input(arguments, words):
    result = run_gemm(*arguments)
    assert result.exit_code == 2 and words in result.stderr


def test_a_saved_figure_reopens_its_product(tmp_path):
    assert run_gemm(MFMA, "--warps", "1x2", "--at", "3,40", "-o", str(tmp_path / "block.svg")).exit_code == 0
    state = extract((tmp_path / "block.svg").read_bytes())
    assert (state["tab"], state["gemm_selected"]) == ("gemm", ["C", 3, 40])
    assert gemm_in(Query.restore(state["gemm_given"])).tile == (32, 64, 8)


def test_a_cell_of_c_is_tied_to_its_own_blocks_row_and_column():
    figure = arranged(
        gemm_in(Query.of("block_gemm(v_mfma_f32_16x16x4_4b_f16, warps=2x1)")), pick=Pick("C", 70, 3)
    )
    a, b, c = (figure.panels[name] for name in "ABC")
    assert c.says(70, 3).startswith("C(2, 6, 3)")
    assert {a.says(*at)[:7] for at in zip(*(a.keys["m"] == c.keys["m"][70, 3]).nonzero(), strict=True)} == {
        "A(2, 6,"
    }
    column = [b.says(*at)[:10] for at in zip(*(b.keys["n"] == c.keys["n"][70, 3]).nonzero(), strict=True)]
    assert column == [f"B(2, {k}, 3)" for k in range(4)]


def test_every_form_starts_on_a_product_and_every_preset_comes_with_a_tile_that_fits():
    for kind, form in FORMS.items():
        assert min(gemm_in(form.query(defaults(form), Query.of(MFMA))).tile) >= 8, kind
    form = FORMS["xdl"]
    for preset in form.derived["preset"].options:
        assert gemm_in(form.query(changed(form, defaults(form), "preset", preset), Query())).title.endswith(
            preset
        )


def test_the_dispatchers_lists_offer_only_what_exists():
    form, seen = FORMS["warp"], set()
    for arch, flag in product(("gfx950", "gfx1200", "gfx1250"), ("false", "true")):
        entries = changed(form, defaults(form) | {"transposed": flag}, "arch", arch)
        for types in form.options("types", entries, Query()):
            entries = changed(form, entries, "types", types)
            for shape in form.options("shape", entries, Query()):
                query = form.query(changed(form, entries, "shape", shape), Query())
                layout = ts.parse(query.text, arch=arch)
                assert layout.shape == tuple(map(int, shape.split(",")[:2])) and not layout.warnings
                seen.add(query.text)
    assert len(seen) > 40


def kind(page, title):
    page.get_by_role("group", name="Build from").get_by_role("button", name=title).click()


def test_a_block_is_built_traced_and_handed_to_explore(visit):
    page = visit(TAB | {"chosen": MFMA})
    field(page, "or tile M×N×K").fill("128x100x32")
    expect(page.locator(".notice:visible")).to_contain_text("use 64 or 128")
    field(page, "or tile M×N×K").fill("128x128x32")
    see(page, "96 of 512")
    expect(field(page, "Repeats M×N×K")).to_have_value("")
    see(page, "C: 128 × 128 f32")
    page.mouse.click(*cell(stage(page, "C"), 17, 40))
    see(page, "That warp holds row 1")
    field(page, "Hand over").select_option("A")
    hand_to(page, "Explore")
    expect(field(page, "Operand")).to_have_value("A")
    assert editor_text(page) == f"block_gemm({MFMA}, warps=2x2, repeats=2x2x4, arch=gfx942)"
    hand_to(page, "Instructions")
    expect(page.get_by_role("button", name="Your text")).to_have_attribute("aria-pressed", "true")


def test_a_stored_link_opens_and_cks_forms_answer_or_explain(visit):
    page = visit(STORED)
    see(page, "C(37, 40): warp 1, lane 40, thread 104, value 17.")
    field(page, "BlockSize").fill("<b>")
    expect(page.locator(".notice:visible")).to_be_visible()
    field(page, "BlockSize").fill("256")
    expect(page.locator(".notice:visible")).to_contain_text("BlockSize = 256, but the tile takes 2 × 1 waves")
    field(page, "BlockwisGemmXdlTraits_").select_option("32x32Xdl_4x2XdlPerWave_16K1")
    see(page, "256 × 128 × 64")

    kind(page, "Warp GEMM")
    page.get_by_label("TransposeC").check()
    see(page, "WarpGemmMfmaF16F16F32M32N32K16TransposedCDistribution issues")
    kind(page, "WmmaSelector")
    field(page, "A").select_option("f8_t")
    expect(page.locator(".notice:visible")).to_contain_text("gfx1100 has no 16x16x16 e4m3 WMMA")
    field(page, "Target").select_option("gfx1200 (RDNA4)")
    see(page, "wmma_f32_16x16x16_f8f8_gfx12")
    assert ["wmma.arch", "gfx1200"] in state_in(page)["gemm_entries"]
