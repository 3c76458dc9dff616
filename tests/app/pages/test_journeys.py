"""Whole tasks across pages, in a real browser, with nothing typed twice."""

import pypdfium2
from playwright.sync_api import expect
from support import samples
from support.browsing import drop, field, go_to, hand_to, paste
from support.locators import finding, press, see
from support.sources import HEADER, LOAD_NAMES

import tilescope as ts


def copied(page, button):
    found = page.get_by_role("button", name=button).locator("visible=true").first
    found.click()
    expect(found).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_from_a_header_to_a_pdf_of_the_fix(visit):
    page = visit()
    drop(page, {"policy.hpp": HEADER})
    for name, value in LOAD_NAMES.items():
        field(page, name).fill(str(value))
    expect(finding(page)).to_contain_text("128×64")
    field(page, "Element").fill("17,40")
    see(page, "warp 2, lane 13, thread 141")
    hand_to(page, "Shared memory")
    field(page, "Type").fill("half_t")
    expect(finding(page)).to_contain_text("conflict-free")

    go_to(page, "Explore")
    field(page, "Layout (2 found)").select_option(index=1)
    expect(finding(page)).to_contain_text("16×32")
    hand_to(page, "Shared memory")
    expect(finding(page)).to_contain_text("4-way")  # Each phase of ds_read_b128 has four rows of two vectors.
    press(page, "Apply the best fix")
    expect(finding(page)).to_contain_text("conflict-free")

    press(page, "Export")
    page.get_by_role("radiogroup", name="Format").get_by_text("PDF").click()
    with page.expect_download() as saved:
        press(page, "Download")
    assert (
        "conflict-free"
        in pypdfium2.PdfDocument(saved.value.path().read_bytes())[0].get_textpage().get_text_range()
    )


def test_from_an_mfma_to_its_triton_translation(visit):
    page = visit()
    go_to(page, "Instructions")
    field(page, "Search").fill("mfma 32x32x8 f16 gfx942")
    page.get_by_role("cell", name="v_mfma_f32_32x32x8_f16", exact=True).click()
    press(page, "Block GEMM")
    field(page, "or tile M×N×K").fill("128x128x32")
    see(page, "C: 128 × 128 f32")
    hand_to(page, "Compare")
    page.get_by_role("tab", name="Compare", exact=True).click()
    paste(page, samples.MFMA.replace("true", "false"), "To")
    field(page, "Shape").last.fill("128x128")
    see(page, "Identical.")  # Both put the repeats along n before those along m.

    page.get_by_role("tab", name="Translate", exact=True).click()
    see(page, "#ttg.")
    translation = ts.parse(copied(page, "Copy Triton"), shape=(128, 128))
    (owner,) = translation.owners((17, 40))  # By CK's formulas for 2 x 2 waves.
    assert (owner.warp, owner.lane, owner.value) == (1, 8, 9)


def test_from_an_overflow_to_a_shared_plan_that_fits(visit):
    page = visit()
    go_to(page, "Tensor memory")
    field(page, "Head dim").select_option("256")
    expect(finding(page)).to_contain_text("768 columns")
    page.get_by_text("Set stages = 1").click()
    expect(finding(page)).to_contain_text("Fits: 512 columns")  # O, 256 wide, still comes after two S tiles.
    other = visit("#" + copied(page, "Copy link").partition("#")[2], fresh=True)
    expect(finding(other)).to_contain_text("Fits: 512 columns")
    expect(field(other, "Head dim")).to_have_value("256")
