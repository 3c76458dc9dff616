"""The Compare page: its jobs, and the page itself in a browser."""

import pickle
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from support.browsing import cell, drop, field, paste, state_in
from support.locators import see

from tilescope.app.figures.assets import STATIC
from tilescope.app.figures.comparison import SHOWS
from tilescope.app.figures.figure import Pick
from tilescope.app.pages.compare import jobs
from tilescope.app.pages.compare.store import examples
from tilescope.app.states import CompareState

# A link of the first release, which must open for ever.
STORED = {
    "tab": "compare",
    "a": {"files": [["", "v_mfma_f32_16x16x16_f16"]]},
    "b": {"files": [["", "v_mfma_f32_16x16x16_f16"]], "operand": "A"},
    "transposed": True,
    "view": "registers",
    "colour": "lane",
    "selected": ["b", 17, 2],
}


def view_of(state, **changes):
    return CompareState.restore(state | changes)


@pytest.mark.parametrize("title", examples())
def test_every_example_draws_in_every_way(title):
    for show in SHOWS:
        view = view_of(examples()[title], view=show, remedy=1)
        answer = pickle.loads(pickle.dumps(jobs.answer(view)))
        assert answer.picture and not answer.problem and "warning" not in answer.picture.remarks
        if answer.picture.routes is not None:
            assert "Element (" in jobs.selection(replace(view, selected=Pick("b", 0, 0))).text
            assert not jobs.selection(replace(view, selected=Pick("b", 10**6, 0))).text


def test_the_examples_show_each_kind_of_move():
    titles = [title for title, state in examples().items() if state["tab"] == "compare"]
    findings = [jobs.answer(view_of(examples()[title])).picture.finding for title in titles]
    for words in ("Identical", "renaming", "shuffle", "shared memory"):
        assert any(words in finding for finding in findings), words


def test_a_stored_link_opens():
    assert "Identical" in jobs.answer(view_of(STORED)).picture.finding
    assert "Element (1, 6) </b>stays" in jobs.selection(view_of(STORED)).text


def open_tab(page, title):
    page.get_by_role("tab", name=title, exact=True).click()


def test_a_pair_is_followed_edited_and_handed_to_the_solver(visit):
    page = visit("/?page=compare")
    see(page, "128 of 256 values come from another warp")
    page.mouse.click(*cell(page.locator(".stage[data-view]:visible").last, 5, 9))
    see(page, "4 moves into thread 22")
    page.get_by_role("button", name="Find a shared-memory layout").click()
    expect(page).to_have_title("Shared memory · tilescope")
    page.go_back()
    paste(page, "#ttg.blocked<{<b>bold</b> = 1}>", "To")
    see(page, "expected a key")
    see(page, "This is the last good picture.")
    paste(page, "((4,8,2),(2,2)):((32,1,128),(16,8))", "To")
    see(page, "Identical.")


def test_on_a_phone_each_conversion_takes_one_line_and_its_cost_is_in_view(visit):
    state = view_of(examples()["Two products on sm_90"]).stored()
    page = visit(state, viewport={"width": 390, "height": 844})
    costly = page.get_by_role("cell", name="shared memory, 16,384 B")
    expect(costly).to_be_in_viewport(ratio=1)
    assert costly.bounding_box()["height"] < 30


def test_the_other_tabs(visit):
    page = visit("/?page=compare")
    open_tab(page, "Next GEMM")
    page.get_by_text("Renumber k in both operands", exact=True).click()
    see(page, "in the order 0, 1, 8, 9")
    assert state_in(page)["remedy"] == 1
    open_tab(page, "Translate")
    see(page, "tile_distribution_encoding<")
    open_tab(page, "Algebra")
    see(page, "Law checked")
    field(page, "Example").select_option("Compose two layouts")
    see(page, "(_3,(_2,_2)):(_2,(_12,_1))")
    drop(page, {"k.ttgir": (STATIC / "compare/flip_and_sum.gfx942.ttgir").read_text()})
    page.get_by_role("cell", name="shuffles").click()
    see(page, "240 of 256 values come from another lane")
    field(page, "Example").select_option("Two products on sm_90")
    see(page, "6,144 of 8,192 values come from another warp")
    see(page, "stays in place 8")
    expect(page.get_by_role("cell", name=f"{8192 - 8:,}")).to_be_visible()  # All that move, however far.
