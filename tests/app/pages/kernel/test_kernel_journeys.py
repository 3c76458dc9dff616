"""Whole tasks on the Kernel page, in a real browser."""

import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from reference.digest_tables import cases
from support.browsing import cell, drop, editor, editor_text, field, go_to, hand_to, link_of, paste, state_in
from support.kernel_gallery import COPY_PTX
from support.locators import finding, press, see, stage

from tilescope.app.pages.kernel.gallery import FOLDER, examples

GEMM = (FOLDER / "mma_gemm.cu").read_text().replace("mma_gemm", "my_gemm")
LAUNCH = {"Block": "128", "A": "64x64 f16", "B": "64x64 f16", "C": "64x64 f32", "N": "64", "K": "64"}


def line_of(words, text=GEMM):
    return next(number for number, line in enumerate(text.split("\n"), 1) if words in line)


def gutter(page, mark):
    return editor(page, "Kernel").locator(f".ace_gutter-cell.{mark}")


def retype(page, old, new):
    """Select some of the source, and type over it."""
    code = editor(page, "Kernel").locator(".code")
    code.evaluate("(code, old) => { code.env.editor.find(old); code.env.editor.focus(); }", old)
    page.keyboard.insert_text(new)


def copied(page, button):
    page.get_by_role("button", name=button).locator("visible=true").first.click()
    expect(page.get_by_text("Copied").first).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


@pytest.mark.compiler
def test_from_a_pasted_gemm_to_a_figure_with_no_conflict(visit):
    page = visit()
    go_to(page, "Kernel")
    expect(finding(page)).to_contain_text("8-way")
    paste(page, GEMM, "Kernel")
    see(page, "To run it, fill in block, N and K")
    for name, value in LAUNCH.items():
        field(page, name).fill(value)
    see(page, "the sum over all 64 k")

    line = line_of('"x4", a')
    expect(gutter(page, "costly").first).to_have_text(f"8× {line}")
    gutter(page, "costly").first.click()
    see(page, f"Line {line}: ldmatrix.x4.b16 reads A from shared memory")
    page.get_by_role("tab", name="Layout").click()
    page.mouse.click(*cell(stage(page, "tile"), 3, 5))
    expect(field(page, "Follow")).to_have_value("A(3, 5)")
    # The PTX manual gives (3, 5) of A to lane 4 * 3 + 5 // 2.
    expect(page.locator(".card", has_text="mma.m16n8k16")).to_contain_text("thread 14, value 1")

    retype(page, "row * 64 + col;", "row * 64 + column;")
    see(page, 'identifier "column" is undefined')
    expect(gutter(page, "wrong")).to_have_text(f"✕ {line_of('return row')}")
    retype(page, "row * 64 + column", copied(page, "Copy Fix for A"))
    expect(finding(page)).to_contain_text("Computes a product. No problems found; no bank conflicts.")
    expect(page.locator(".card.costly")).to_have_count(0)

    press(page, "Export")
    with page.expect_download() as saved:
        press(page, "Download")
    svg = saved.value.path().read_text()
    assert "no bank conflicts" in svg and "__syncthreads" not in svg

    other = visit("#" + link_of(page).partition("#")[2], fresh=True)
    expect(finding(other)).to_contain_text("no bank conflicts")
    see(other, "This is a stored report")


def test_from_ttgir_that_overflows_to_a_link_that_names_the_buffers(visit):
    case = next(one for one in cases("triton/plans") if one["tmem_size"] > 512)
    page = visit()
    drop(page, {"attention.ttgir": case["ttgir"]})
    expect(page).to_have_title("Kernel · tilescope")
    expect(page.locator(".card.wrong")).to_contain_text(f"{case['tmem_size']} of 512 columns")
    stage(page, "map")
    other = visit("#" + copied(page, "Copy link").partition("#")[2], fresh=True)
    for buffer in case["allocs"]:  # As Triton's own allocator has them.
        expect(other.locator(".problem")).to_contain_text(buffer["name"])
    stage(other, "map")


def test_a_ck_read_leads_to_its_wiring(visit):
    page = visit(next(one.state.stored() for one in examples().values() if one.table.get("needs_ck")))
    page.locator(".card", has_text="ds_read").first.click()
    page.get_by_role("tab", name="Wiring").click()
    expect(page.locator('[data-panel="wiring"]:visible')).to_be_visible()
    hand_to(page, "Explore")
    expect(editor(page)).to_contain_text("tile_distribution_encoding")


def test_the_command_opens_its_report_on_the_page(profile, tmp_path):
    (source := tmp_path / "copy.ptx").write_text(COPY_PTX)
    command = [sys.executable, "-m", "tilescope", "check", source, "--block", "32", "--open"]
    quiet = {"env": os.environ | {"BROWSER": "true"}, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **quiet) as process:
        try:
            address = next(filter(None, (re.search(r"http://\S+", line) for line in process.stderr)))[0]
            with profile.new_page() as page:
                page.goto(address)
                expect(finding(page)).to_contain_text("32-way")
                expect(gutter(page, "costly").nth(1)).to_contain_text("32×")
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_link_with_no_report_waits_for_a_button(visit):
    page = visit({"page": "kernel", "source": GEMM})
    see(page, "nothing has compiled it")
    expect(page.get_by_role("button", name="Compile and check")).to_be_visible()
    assert "report" not in state_in(page)


def test_dropped_ptx_opens_here_and_its_access_goes_on_to_shared_memory(visit):
    page = visit()
    drop(page, {"copy.ptx": COPY_PTX})
    expect(page).to_have_title("Kernel · tilescope")
    for name, value in {"Block": "32", "in": "32x32 f32", "out": "32x32 f32"}.items():
        field(page, name).fill(value)
    expect(finding(page)).to_contain_text("Computes a copy")
    expect(gutter(page, "costly").nth(1)).to_have_text(f"32× {line_of('st.shared', COPY_PTX)}")
    hand_to(page, "Shared memory")
    expect(finding(page)).to_contain_text("32-way")


def test_one_undo_takes_back_an_edit_and_the_report_that_followed_it(visit):
    def stop_the_clock(page):  # The edit then comes in the same instant as the first report.
        page.add_init_script("performance.now = () => 0")

    page = visit({"page": "kernel", "source": COPY_PTX, "block": "32"}, before=stop_the_clock)
    expect(finding(page)).to_contain_text("32-way")
    retype(page, "%r1, 128, %r2", "%r1, 8, %r2")
    expect(finding(page)).to_contain_text("2-way")
    press(page, "Undo")
    expect(finding(page)).to_contain_text("32-way")
    assert editor_text(page, "Kernel") == COPY_PTX


def test_a_kernel_that_is_pasted_on_another_page_is_offered_this_one(visit):
    page = visit()
    paste(page, COPY_PTX)
    press(page, "Check it on the Kernel page")
    see(page, "To run it, fill in block")
