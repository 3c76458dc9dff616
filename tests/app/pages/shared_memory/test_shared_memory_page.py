"""The Shared memory page, in a real browser."""

import re
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect
from support import ROOT
from support.bank_cases import MMA
from support.browsing import editor_text, field, go_to, hand_to, paste, state_in
from support.locators import finding, press, see

from tilescope.app.pages.shared_memory import jobs
from tilescope.app.pages.shared_memory.store import SharedMemoryStore, examples

WAYS = {
    "ldmatrix on a row-major tile (H100)": 8,
    "pad(8) is no fix for cp.async (H100)": 1,
    "pad(8) is not enough (MI300X)": 2,
    "A CK descriptor on 64 banks (MI355X)": 2,
    "A transpose of floats": 32,
    "TMA's 64-byte swizzle, then ldmatrix.trans": 1,
    "An epilogue: stmatrix into a GMMA atom": 8,
    "A fix that no Swizzle<B,M,S> gives": 2,
    "Addresses: a load that does not pair": 1,
    "Addresses: AMD's scattered phases": 2,
}
# A link of the first version. It must go on opening.
STORED = {
    "page": "shared_memory",
    "memory": {"files": [["", "pad(P)"]], "define": [["P", "16"]]},
    "shape": "32x64",
    "dtype": "f16",
    "arch": "sm_90",
    "read": {"files": [["", MMA]], "operand": "B"},
    "read_op": "ldmatrix",
    "read_transposed": True,
    "instruction": 1,
    "phase": 2,
    "tab": "global",
    "pitch": "4096",
}


@pytest.mark.parametrize("title", examples())
def test_each_example_shows_what_it_is_about(title, monkeypatch):
    monkeypatch.setattr("tilescope.app.server.pool.Latest.run", lambda *_: None)
    store = SharedMemoryStore(Mock())
    store.load(examples()[title])
    answer = jobs.answer(store.state)
    ways = max(cost for _, _, cost, _ in answer.picture.phase_rows)
    assert (answer.problem, store.example, ways) == (None, title, WAYS[title])
    assert answer.advice.improves == ((WAYS[title] > 1 or answer.copies) and store.state.mode == "tile")


def test_step_through_apply_the_fix_and_undo(visit):
    page = visit("/?page=shared_memory")
    expect(finding(page)).to_contain_text("ldmatrix.x4 is 8-way")
    see(page, "After: banks")
    press(page, "Next instruction")
    see(page, "repeat 1, values 0-7")
    field(page, "Phase 0–3").select_option(index=2)
    see(page, "lanes 16-23 need 8 different words of banks 12-15")
    press(page, "Apply the best fix")
    expect(finding(page)).to_contain_text("ldmatrix.x4 is conflict-free")
    assert editor_text(page, "Memory") == "Swizzle<3,3,3>"
    press(page, "Undo")
    expect(finding(page)).to_contain_text("8-way")
    page.get_by_role("cell", name="pad(8)", exact=True).click()
    see(page, "row * 72 + col")
    press(page, "Time it on a GPU")
    expect(page).to_have_title("Confirm · tilescope")
    state = state_in(page)
    assert (state["fix"], state["read"]["operand"], "write" in state) == ("pad(8)", "A", True)


def test_a_mistake_keeps_the_picture_and_text_stays_text(visit):
    page = visit(STORED)
    expect(finding(page)).to_contain_text("ldmatrix.x4 is 2-way")
    see(page, "Phase 2 (lanes 16-23)")
    see(page, "8 sectors in 8 lines")
    paste(page, "<img src=x onerror=alert(1)>", "Memory")
    see(page, "<img src=x onerror=alert(1)>' is not a memory")
    expect(finding(page)).to_contain_text("2-way")
    paste(page, "pad(4)", "Memory")
    see(page, "not a multiple of 16")
    press(page, "Apply the best fix")
    expect(finding(page)).to_contain_text("conflict-free")


def test_layouts_arrive_from_other_pages(visit):
    page = visit("/")
    hand_to(page, "Shared memory")
    expect(page.get_by_role("alert").or_(finding(page)).locator("visible=true").first).to_be_visible()
    field(page, "Type").fill("f16")
    expect(finding(page)).to_contain_text(re.compile(r"The write ds_write_b\d+"))
    go_to(page, "Explore")
    paste(page, "v_mfma_f32_32x32x8_f16")
    field(page, "Operand").select_option("A")
    expect(finding(page)).to_contain_text(re.compile(r"32 ?[x×] ?8\b"))
    hand_to(page, "Shared memory")
    expect(finding(page)).to_contain_text(re.compile("The write .* The read ds_read_b64"))


def test_cp_async_asks_for_the_global_pitch(visit):
    page = visit("/?page=shared_memory")
    expect(finding(page)).to_contain_text("st.shared.b128 is conflict-free")
    expect(field(page, "Global pitch, in elements")).to_be_hidden()
    field(page, "Instruction").first.select_option("cp.async")
    expect(finding(page)).to_contain_text("cp.async.cg is conflict-free")
    field(page, "Global pitch, in elements").fill("72")
    expect(finding(page)).to_contain_text("cp.async.cg is 3-way")
    see(page, "rows are 72 elements apart")


def test_addresses(visit):
    page = visit("/?page=shared_memory")
    page.get_by_role("tab", name="Addresses").click()
    expect(finding(page)).to_contain_text("(4 wavefronts)")
    paste(page, "lane / 2 * 16", "Addresses")
    expect(finding(page)).to_contain_text("(2 wavefronts)")
    see(page, "twice as wide")


def test_a_pasted_product_is_asked_for_its_operand_which_then_stays(visit):
    page = visit({"page": "shared_memory", "memory": "pad(8)", "shape": "64x64", "arch": "gfx942"})
    paste(page, "v_mfma_f32_16x16x16_f16", "Read: who holds what")
    see(page, "say which operand")
    field(page, "Operand").select_option("A")
    expect(finding(page)).to_contain_text("is 2-way for operand A")
    paste(page, "v_mfma_f32_16x16x32_fp8_fp8", "Read: who holds what")
    expect(finding(page)).to_contain_text("for operand A")
    field(page, "Operand").select_option("B")
    see(page, "rows are k and its columns n")
    field(page, "B's axes").select_option("(n, k)")
    see(page, "rows are n and its columns k")
    expect(finding(page)).to_contain_text(re.compile("ds_read_b64 .* for operand B"))
    paste(page, "pad(16)", "Memory")
    see(page, "rows are k and its columns n")


def test_a_cute_partition_arrives_with_its_tensor(visit):
    kernel = (ROOT / "static" / "examples" / "25-cute-ldmatrix.hpp").read_text()
    kernel = kernel.replace("Swizzle<3, 3, 3>", "Swizzle<1, 3, 3>")
    page = visit({"page": "explore", "source": {"files": [["", kernel]], "pick": "tXsA"}})
    see(page, "Thread 0 has smem_ptr[16b](0x0) o")
    hand_to(page, "Shared memory")
    expect(finding(page)).to_contain_text("ldmatrix.x4 is 4-way")
    expect(page.get_by_text("This text has no layout")).to_have_count(0)
    press(page, "Apply the best fix")
    expect(finding(page)).to_contain_text("ldmatrix.x4 is conflict-free")
