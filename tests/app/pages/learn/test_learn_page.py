"""Lessons in a real browser: alone, as a presenter with two attendees, and as a handout."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect
from support.attending import Workshop
from support.browsing import cell, state_in, watched

from tilescope.app.server import links
from tilescope.app.workshop import printing
from tilescope.app.workshop.course import shipped

PLACE = {"lesson": "threads-and-tiles", "step": "from-element-to-thread"}
MARKUP = "<img src=x onerror=window.ran=1>"
# Version 1, as learners' browsers hold it. It must always load.
STORED = """{"version": 1, "place": {"lesson": "banks", "step": "pad-the-rows"},
    "solved": {"banks/read-a-column": "32"}, "drafts": {"banks/pad-the-rows": "pad(7)"}, "outbox": {}}"""


def at(page, place):
    expect(page.locator(".player")).to_have_attribute("data-place", place)


def button(page, name):
    return page.get_by_role("button", name=name)


def stage(page, panel):
    return page.locator(f'.player [data-panel="{panel}"] .stage[data-view]')


def click_cell(page, panel, row, column):
    page.mouse.click(*cell(stage(page, panel), row, column))


def verdict(page):
    return page.locator(".verdict")


def answer(page, text):
    page.locator("article").get_by_role("textbox").fill(text)
    button(page, "Check").click()


def test_alone_a_click_is_checked_and_progress_survives_a_reload(visit):
    page = visit("/?page=learn", fresh=True)
    button(page, "Threads and tiles").click()
    at(page, "threads-and-tiles/no-thread-has-the-tile")
    button(page, "Next").click()
    at(page, "threads-and-tiles/from-element-to-thread")
    click_cell(page, "threads", 4, 5)
    button(page, "Check").click()
    expect(verdict(page)).to_contain_text("Lane 37 holds (9, 4)")
    click_cell(page, "threads", 2, 6)
    button(page, "Check").click()
    expect(verdict(page)).to_contain_text("Right. Lane 22 holds (5, 9)")
    expect(page).to_have_url(re.compile(links.encode({"page": "learn", **PLACE})))
    page.reload()
    expect(verdict(page)).to_contain_text("Right.")
    button(page, "Next").click()
    button(page, "Show the solution").click()
    expect(verdict(page)).to_contain_text("11, 6")
    expect(page.locator(".dot.solved")).to_have_count(1)
    page.get_by_role("link", name="Open in Explore").click()
    expect(page).to_have_title("Explore · tilescope")
    assert "sequence<4, 4>" in json.dumps(state_in(page))
    page.go_back()
    expect(page).to_have_title("Learn · tilescope")


def test_stored_progress_is_picked_up(visit):
    store = f"localStorage.setItem('tilescope.learn.alone', {json.dumps(STORED)})"
    page = visit("/?page=learn", fresh=True, before=lambda page: page.add_init_script(store))
    at(page, "banks/pad-the-rows")
    expect(page.get_by_label("Shared memory", exact=True)).to_have_value("pad(7)")
    expect(page.locator(".dot.solved")).to_have_attribute("title", "2. Read a column (solved)")


@pytest.fixture
def room(browser, tmp_path):
    """The server, and a page each for a presenter and two attendees."""
    faults, contexts = [], [browser.new_context(viewport={"width": 1280, "height": 720}) for _ in range(3)]
    with Workshop(
        tmp_path, *["--prefix", "/course", "--lessons", "coalescing", "--lessons", "designing-a-swizzle"]
    ) as workshop:
        pages = [watched(context, workshop.base, faults) for context in contexts]
        for page, link in zip(pages, (workshop.presenter_link, *[workshop.join_link] * 2), strict=True):
            page.goto(link)
        yield workshop, *pages
        assert not any(page.evaluate("window.ran") for page in pages)
        for context in contexts:
            context.close()
    assert [fault for fault in faults if "WebSocket connection" not in fault] == []


def test_a_presenter_leads_two_attendees_through_a_restart(room):
    workshop, presenter, keen, stray = room
    expect(presenter.locator(".joined")).to_have_text("2 people joined")
    assert workshop.secret not in presenter.url
    button(presenter, "Join link").click()
    expect(presenter.locator(".invitation")).to_contain_text(workshop.join_link)
    presenter.keyboard.press("Escape")
    keen.get_by_label("Your name").fill(MARKUP)

    # They follow the presenter's step, text, pin and zoom.
    button(presenter, "Designing a swizzle").click()
    at(presenter, "designing-a-swizzle/shuffle-each-row")
    presenter.locator("textarea").fill("row_major")
    expect(presenter.locator(".caption")).to_contain_text("32-way")
    expect(keen.locator(".caption")).to_contain_text("32-way")
    click_cell(presenter, "tile", 3, 0)
    expect(keen.locator(".readout")).to_contain_text("element (3,0)")
    unzoomed = stage(keen, "tile").get_attribute("data-view")
    presenter.keyboard.press("+")
    for attendee in keen, stray:
        expect(attendee.locator(".caption")).to_contain_text("32-way")
        expect(attendee.locator(".readout")).to_contain_text("element (3,0)")
        expect(stage(attendee, "tile")).not_to_have_attribute("data-view", unzoomed)
        expect(attendee.locator(".following")).to_be_visible()

    # One wanders off, is left in peace, and comes back in one click.
    button(stray, "Lessons").click()
    button(stray, "Coalescing").click()
    button(presenter, "3. Move whole vectors").click()
    at(keen, "designing-a-swizzle/move-whole-vectors")
    expect(button(stray, "Back to the presenter: Move whole vectors")).to_be_visible()
    at(stray, "coalescing/memory-comes-in-sectors")
    button(stray, "Back to the presenter").click()
    at(stray, "designing-a-swizzle/move-whole-vectors")

    # The presenter sees who has solved it, and one mistake in two spellings.
    answer(stray, f"pad(8) // {MARKUP}")
    expect(presenter.locator(".mistake")).to_have_text(f"1×pad(8) // {MARKUP}")
    answer(keen, "row * 72 + col")
    expect(presenter.locator(".mistake b")).to_have_text("2×")
    answer(keen, "tma(swizzle=128)")
    expect(presenter.locator(".solved-count")).to_have_text("1 of 2 solved · 1 still trying")
    presenter.locator(".mistake").click()
    expect(verdict(presenter)).to_contain_text("2 people gave this answer.")
    button(presenter, "Projector").click()
    expect(presenter.locator(".mistake")).to_be_hidden()
    expect(button(stray, "Show the solution")).to_be_hidden()
    button(presenter, "Reveal the solution").click()
    expect(verdict(stray)).to_contain_text("row % 8 * 8")

    # The server dies while one attendee is elsewhere, and the other answers into the void.
    button(keen, "5. Narrow rows").click()
    at(keen, "designing-a-swizzle/narrow-rows")
    keen.locator("textarea").fill("Swizzle<2,3,")
    workshop.kill()
    expect(stray.locator(".status[role=status]")).to_contain_text("Reconnecting")
    answer(stray, "Swizzle<3,3,3>")
    workshop.start()
    expect(verdict(stray)).to_contain_text("Right.")
    expect(presenter.locator(".solved-count")).to_have_text("2 of 2 solved")
    for page in presenter, keen, stray:
        expect(page.locator(".status[role=status]")).to_be_hidden()
        page.reload()
    at(keen, "designing-a-swizzle/narrow-rows")
    expect(keen.locator("textarea")).to_have_value("Swizzle<2,3,")
    expect(keen.locator(".dot.solved")).to_have_count(1)
    at(presenter, "designing-a-swizzle/move-whole-vectors")
    presenter.keyboard.press("PageDown")
    at(stray, "designing-a-swizzle/three-numbers")
    expect(button(presenter, "3. Move whole vectors")).to_have_attribute("data-solved", "2")
    button(presenter, "Lessons").click()
    expect(presenter.locator(".card .facts span")).to_have_text(
        ["None solved yet", "Solved by 0 · 2 · 0 · 0"]
    )

    button(presenter, "Projector").click()  # A projector has no results.
    with presenter.expect_download() as download:
        button(presenter, "Results").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    found = {(row["name"], row["tries"], row["solved"], row["after_reveal"]) for row in rows}
    assert found == {(MARKUP, "2", "1", "0"), ("", "2", "1", "1")}


def test_a_handout_is_live_with_no_network(browser, tmp_path):
    (path := tmp_path / "handout.html").write_text(printing.handout([shipped().lessons[0]]), "utf-8")
    faults = []
    with browser.new_context(offline=True) as context:
        page = watched(context, "file:///", faults)
        page.goto(path.as_uri())
        page.emulate_media(media="print")
        stills = page.locator(".still:visible")
        assert stills.evaluate_all("all => all.map((one) => one.naturalWidth > 0)") == [True] * 6
        page.emulate_media(media="screen")
        tile = page.locator('.live [data-panel="tile"] .stage[data-view]').first
        tile.scroll_into_view_if_needed()
        page.mouse.move(*cell(tile, 5, 9))
        expect(page.locator(".readout").first).to_contain_text("(5, 9) · lane 22")
        page.get_by_text("Solution").first.click()
        expect(page.locator("details[open] .stage[data-view]").first).to_be_visible()
    assert not faults


def test_a_link_to_a_lesson_that_the_course_lacks_says_so(visit):
    page = visit("/?page=learn&lesson=swizzling")
    expect(page.get_by_role("alert").locator("visible=true")).to_contain_text("no lesson “swizzling”")
