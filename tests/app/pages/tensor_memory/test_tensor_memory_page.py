"""The Tensor memory page, in a browser."""

import json

from playwright.sync_api import expect
from support.browsing import cell, drop, editor_text, field, hand_to, paste, state_in
from support.locators import finding

import tilescope as ts

PLAN = '[[buffer]]\nname = "<img src=x onerror=alert(1)>"\nrole = "a"\nshape = [128, 32]\ndtype = "f16"\n'


def test_a_preset_that_overflows_is_fixed_edited_and_saved(visit):
    page = visit("/?page=tensor_memory")
    expect(finding(page)).to_contain_text("Fits: 512 columns")
    field(page, "Head dim").select_option("256")
    expect(finding(page)).to_contain_text("768 columns, 256 more")
    page.get_by_text("Set stages = 1").click()
    expect(finding(page)).to_contain_text("Fits: 512 columns")

    field(page, "live of buffer 2").fill("1-3")
    expect(page.get_by_text("S0 and P0 overlap in columns 64–127")).to_be_visible()
    field(page, "shape of buffer 4").fill("96x64")
    expect(field(page, "shape of buffer 4")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_role("alert").get_by_text("M is 64 or 128")).to_be_visible()
    field(page, "shape of buffer 4").fill("128x64")
    field(page, "column of buffer 2").fill("")
    expect(field(page, "column of buffer 2")).to_have_attribute("placeholder", "→ 320")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save plan").click()
    assert ts.tmem_plan(saved.value.path().read_bytes()).columns == 384


def test_a_dropped_plan_zooms_to_a_half_cell_and_opens_its_buffer(visit):
    page = visit("/?page=tensor_memory")
    drop(page, {"plan.toml": PLAN.encode("utf-16")})
    expect(finding(page)).to_contain_text("Fits: 16 columns")
    stage = page.locator(".stage[data-view]:visible").first
    page.wait_for_timeout(1000)  # The chart below arrives later, and takes some of the map's height.
    for _ in range(8):
        before = stage.get_attribute("data-view")
        if json.loads(before)["cw"] > 20:
            break
        page.mouse.move(*cell(stage, 40, 11))
        page.mouse.wheel(0, -300)
        expect(stage).not_to_have_attribute("data-view", before)
    page.mouse.click(*cell(stage, 40, 11))
    expect(page.locator(".readout")).to_contain_text("alert(1)>(40, 11) · bits 16–31 · lane 40, column 5")

    page.get_by_role("button", name="More of buffer 1").click()
    page.get_by_role("button", name="See which threads").click()
    expect(finding(page)).to_contain_text("Layout D: 128 lanes × 16 columns, 2 elements to a cell")
    field(page, "Repeats").select_option("x2")
    field(page, "Moved by").select_option("16x128b")
    field(page, "MMA").select_option("M = 128, pair (layout B)")
    expect(finding(page)).to_contain_text("each stored 2 times")
    assert editor_text(page, "As text").endswith("16x128b.x2.b32")
    field(page, "Element").fill("40, 11")
    expect(page.locator(".readout")).to_contain_text("(40, 11)")
    field(page, "Element").fill("40, 99")
    expect(page.get_by_role("alert").get_by_text("Not in this 128x32 matrix")).to_be_visible()
    hand_to(page, "Explore")
    expect(finding(page)).to_contain_text("256 threads")


def test_descriptors_go_both_ways(visit):
    page = visit({"page": "tensor_memory", "tab": "descriptors", "descriptor": "0x08200490"})
    expect(finding(page)).to_contain_text("128x128, bf16 × bf16 into f32")
    field(page, "N").select_option("256")
    expect(field(page, "Value")).to_have_value("0x08400490")
    field(page, "Value").fill("0x4000004000010040")
    expect(field(page, "SBO, bytes")).to_have_value("1024")
    field(page, "Target").select_option("sm_100")
    expect(field(page, "Value")).to_have_value("0x4000404000010040")
    page.get_by_role("button", name="Open this tile in Shared memory").click()
    expect(page).to_have_title("Shared memory · tilescope")
    assert state_in(page)["shape"] == "64x16"


def test_mojo_steps_and_keeps_pasted_source(visit):
    page = visit("/?page=tensor_memory")
    page.get_by_role("tab", name="Mojo").click()
    expect(finding(page)).to_contain_text("C takes 128 columns")
    field(page, "Step").select_option("6: commit")
    page.get_by_role("button", name="Next step").click()
    expect(page.get_by_text("Waits on parity 0")).to_be_visible()
    source = "alias T = SM100TensorAccumulatorTS[DType.float16, DType.float32, 128, 64, 128, 64, 64, 256]"
    paste(page, source, "Instantiation")
    expect(finding(page)).to_contain_text("C takes 64 columns")
    field(page, "cta_group").select_option("2")
    expect(page.get_by_text("ptxas rejects such a kernel")).to_be_visible()
    assert editor_text(page, "Instantiation") == source
    assert state_in(page)["mojo"]["define"] == [["struct.cta_group", "2"]]
    field(page, "BN").select_option("256")
    expect(finding(page)).to_contain_text("C takes 256 columns")
    paste(
        page,
        source.replace("64, 128, 64", "MMA_N=32, BM=128, BN=32").replace(
            "64, 256", "BK=64, num_consumer_threads=256"
        ),
        "Instantiation",
    )
    expect(finding(page)).to_contain_text("C takes 32 columns")
    expect(field(page, "cta_group")).to_have_value("1")


def test_a_plan_keeps_its_target_through_presets_and_into_its_buffers(visit):
    page = visit("/?page=tensor_memory")
    field(page, "Target").select_option("sm_107 (576)")
    expect(finding(page)).to_contain_text("Fits on sm_107: 512 columns")
    field(page, "Head dim").select_option("192")
    expect(finding(page)).to_contain_text("640 columns, 64 more")
    page.get_by_text("Set tile_n = 96").click()
    expect(finding(page)).to_contain_text("576 columns, 576 allocated")
    page.get_by_role("button", name="More of buffer 1").click()
    page.get_by_role("button", name="See which threads").first.click()
    field(page, "Matrix").select_option("scales of B")
    field(page, "MMA").select_option("M = 128, pair")
    expect(finding(page)).to_contain_text("In a pair with M = 128")
    field(page, "Matrix").select_option("A operand")
    field(page, "Type").select_option("e2m1, padded")
    expect(finding(page)).to_contain_text("bits 2–5 of each byte")
    field(page, "Matrix").select_option("sparsity metadata")
    expect(finding(page)).to_contain_text("8 elements to a cell")
    assert state_in(page)["access"]["arch"] == "sm_107"
