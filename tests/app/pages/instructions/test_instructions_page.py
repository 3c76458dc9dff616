"""The Instructions page in a real browser."""

from playwright.sync_api import expect
from support.browsing import cell, field, go_back, hand_to, link_of, state_in
from support.locators import stage

PAGE = "/?page=instructions"
HALF = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"


def title(page):
    return page.locator("h1:visible").first


def rows(page):
    return page.get_by_role("table", name="Instructions").locator("tbody tr")


def show(page, name):
    page.get_by_role("group", name="Show").get_by_role("button", name=name, exact=True).click()


def test_filters_narrow_the_list_and_both_tabs_follow(visit):
    page = visit(PAGE)
    expect(title(page)).to_have_text("v_mfma_f32_16x16x16_f16")
    field(page, "Vendor").select_option("NVIDIA")
    field(page, "Runs on").select_option("sm_80 (Ampere)")
    field(page, "Input type").select_option("tf32")
    expect(rows(page)).to_have_count(4)
    field(page, "Shape").fill("16×8×4")
    expect(rows(page)).to_have_count(1)
    expect(title(page)).to_have_text("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32")
    expect(field(page, "Target")).to_have_value("sm_80 (Ampere)")
    field(page, "Shape").fill("")
    rows(page).nth(1).click()
    expect(title(page)).to_contain_text("m16n8k8")
    link_of(page)  # Steps in quick succession are one for Back.
    page.get_by_role("button", name="Block GEMM").click()
    expect(page.get_by_text("block_gemm(mma.sync.aligned.m16n8k8.row.col.f32.tf32")).to_be_visible()
    go_back(page)
    expect(title(page)).to_contain_text("m16n8k8")


def test_a_name_that_gives_no_map_says_why_and_a_pasted_line_gives_its_modifiers(visit):
    page = visit(f"{PAGE}&name=v_wmma_f32_16x16x16_f16")
    expect(page.get_by_text("depend on the architecture")).to_be_visible()
    field(page, "Search").fill("v_swmmac_f32_16x16x64_f16")
    expect(title(page)).to_have_text("v_swmmac_f32_16x16x64_f16")
    expect(page.locator(".notice:visible")).to_contain_text("is unknown")
    field(page, "Search").fill("v_mfma_f32_32x32x9_<b>f16")
    expect(page.get_by_text("These are the nearest")).to_be_visible()
    expect(rows(page).first).to_contain_text("v_mfma_f32_32x32x8")
    field(page, "Search").fill("v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, a[0:3] cbsz:2 abid:3")
    expect(title(page)).to_have_text("v_mfma_f32_4x4x1_16b_f32")
    expect(field(page, "ABID")).to_have_value("3")
    expect(page.get_by_text("A: disputed")).to_be_visible()
    field(page, "CBSZ").select_option("1")
    expect(field(page, "ABID")).to_have_value("1")


def test_selecting_in_d_names_the_lanes_that_feed_it_and_the_link_keeps_it(visit):
    page = visit(f"{PAGE}&name=SM80_16x8x16_F32F16F16F32_TN")
    expect(title(page)).to_have_text(HALF)
    page.mouse.click(*cell(stage(page, "D"), 9, 3))
    selection = page.locator(".selection")
    expect(selection).to_contain_text("D[9][3]: lane 5, r3")
    expect(selection).to_contain_text("Row 9 of A: lane 4 has k 0–1 in r1, 8–9 in r3")
    expect(selection).to_contain_text("Column 3 of B: lane 12 has k 0–1 in r0, 8–9 in r1")
    page.mouse.move(*cell(stage(page, "A_registers"), 6, 7))
    expect(page.locator(".readout:visible")).to_have_text("A[9][13] · lane 6 · value 7 in r3[31:16]")
    assert state_in(page)["selected"] == ["D", 9, 3]
    page.reload()
    expect(selection).to_contain_text("D[9][3]: lane 5, r3")


def test_two_architectures_side_by_side(visit):
    page = visit(f"{PAGE}&name=v_wmma_f32_16x16x16_f16&arch=rdna3")
    expect(field(page, "Wave")).to_have_value("32")
    field(page, "Beside").select_option("gfx1200 (RDNA4)")
    expect(page.get_by_text("D: 128 of 256 elements in another lane")).to_be_visible()
    page.mouse.click(*cell(stage(page, "D2"), 5, 3))
    expect(page.locator(".selection")).to_contain_text("D[5][3]: lane 3, v5")
    field(page, "Beside").select_option("sm_90 (Hopper)")
    expect(title(page)).to_contain_text(HALF)


def test_the_formula_follows_the_operand_and_is_copied(visit):
    page = visit(f"{PAGE}&name=v_mfma_scale_f32_16x16x128_f8f6f4")
    show(page, "B")
    field(page, "B (BLGP)").select_option("4: fp4")
    expect(page.get_by_text("int k = 32 * (lane / 16) + value;")).to_be_attached()
    page.get_by_role("button", name="Copy Element of a lane and value").click()
    assert "int n = lane % 16;" in page.evaluate("navigator.clipboard.readText()")
    expect(page.locator(".operands")).to_contain_text("4 registers: v0[3:0] … v3[31:28]")


def test_an_operand_goes_to_explore_and_back(visit):
    page = visit(f"{PAGE}&name=wgmma.m64n64k16.f32.f16.f16")
    field(page, "N").select_option("24")
    expect(title(page)).to_contain_text("m64n24k16")
    show(page, "A")
    expect(page.locator('[data-panel="D"]')).to_have_count(0)
    hand_to(page, "Explore")
    expect(title(page)).to_contain_text("128 threads")
    assert state_in(page)["source"]["operand"] == "A"
    hand_to(page, "Instructions")
    expect(title(page)).to_contain_text("m64n24k16")


def test_a_search_draws_what_parse_reads(visit):
    page = visit(PAGE)
    field(page, "Search").fill("wmma rdna4 bf16")
    expect(field(page, "Wave")).to_have_value("32")
    field(page, "Search").fill("__builtin_amdgcn_wmma_f32_16x16x16_f16_w64")
    expect(field(page, "Target")).to_have_value("gfx1100 (RDNA3)")
    expect(field(page, "Wave")).to_have_value("64")
    field(page, "Search").fill("v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]")
    expect(field(page, "Target")).to_have_value("gfx1200 (RDNA4)")
    expect(field(page, "Wave")).to_have_value("32")
    field(page, "Beside").select_option("gfx1100 (RDNA3)")
    expect(page.locator(".formula-of")).to_have_text(
        [f"v_wmma_f32_16x16x16_f16 ({arch}, wave32)" for arch in ("gfx1200", "gfx1100")]
    )


def test_an_ss_atom_keeps_a_in_shared_memory_for_any_n_and_in_a_block_gemm(visit):
    page = visit(PAGE)
    field(page, "Search").fill("SM90_64x128x16_F32BF16BF16_SS")
    expect(field(page, "A is in")).to_have_value("shared memory")
    field(page, "N").select_option("32")
    expect(title(page)).to_contain_text("m64n32k16")
    expect(stage(page, "D_registers")).to_be_visible()
    expect(page.locator('[data-panel="A_registers"]')).to_have_count(0)
    field(page, "A is in").select_option("registers")
    expect(stage(page, "A_registers")).to_be_visible()
    field(page, "A is in").select_option("shared memory")
    page.get_by_role("button", name="Block GEMM").click()
    expect(page.get_by_text("block_gemm(SM90_64x32x16_F32BF16BF16_SS, warpgroups")).to_be_visible()
