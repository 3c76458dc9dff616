"""A class in a real browser: a presenter with a projector, an attendee at a laptop, and one on a phone."""

import json
import types

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support.attending import Workshop
from support.browsing import cell, drop, editor_text, field, go_to, paste, watched
from support.locators import press, see, stage

from tilescope.app.pages.kernel.gallery import FOLDER
from tilescope.app.server import links

SECRET = "unreleased_chip"
TILE = f"""// {SECRET}
tile_distribution_encoding<sequence<>, tuple<sequence<32>, sequence<2, 32>>,
  tuple<sequence<1, 2>>, tuple<sequence<0, 0>>, sequence<2>, sequence<1>>"""  # Lane 2 * row + column / 32.
LAPTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}
HAS_LINE = """(canvas, [x, y]) => {
    const box = canvas.getBoundingClientRect();
    const { data } = canvas.getContext("2d").getImageData(x - box.left - 2, y - box.top, 5, 1);
    const greens = data.filter((_, i) => i % 4 === 1);
    return Math.min(...greens) < 0.8 * Math.min(greens[0], greens[4]);
}"""


@pytest.fixture
def room(browser, tmp_path):
    faults, heard = [], []
    contexts = [browser.new_context(**options) for options in (LAPTOP, LAPTOP, PHONE)]
    with Workshop(tmp_path, "--lessons", "banks") as workshop:
        teacher, projector, laptop, phone = (
            watched(contexts[n], workshop.base, faults) for n in (0, 0, 1, 2)
        )
        laptop.on("websocket", lambda socket: socket.on("framereceived", lambda text: heard.append(text)))
        teacher.goto(workshop.presenter_link)
        see(teacher, "Shared-memory banks")
        projector.goto(workshop.presenter_link[:-5])  # Cut off, in a browser that remembers the whole.
        press(projector, "Projector")
        for page in laptop, phone:
            page.goto(workshop.join_link)
        phone.get_by_label("Your name").fill("Row 2")
        app = watched(contexts[0], workshop.base, faults)
        app.goto(workshop.base)
        see(app, "warp 2, lane 13, thread 141")
        yield types.SimpleNamespace(**locals())
        for context in contexts:
            context.close()
    assert not faults


def at(page, place):
    expect(page.locator(".player")).to_have_attribute("data-place", place)


def send(page, button="Send to room", confirm="Send"):
    press(page, button)
    press(page, confirm)
    see(page, "Live · Stop" if confirm == "Send" else "Offered")


def copy_on(page):
    return links.decode(page.locator(".take").get_attribute("href").partition("#")[2])


def swipe_up(page, x, y):
    session = page.context.new_cdp_session(page)
    for kind, points in [("Start", [0]), *(("Move", [n]) for n in range(20, 200, 20)), ("End", [])]:
        touches = [{"x": x, "y": y - moved} for moved in points]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})


def solve_the_padding(teacher):
    teacher.get_by_role("button", name="Shared-memory banks").click()
    teacher.get_by_role("button", name="3. Pad the rows").click()
    at(teacher, "banks/pad-the-rows")
    teacher.locator("textarea").fill("pad(1)")
    press(teacher, "Check")
    expect(teacher.locator(".verdict")).to_contain_text("Right.")


def test_the_projector_shows_exactly_what_is_revealed(room):
    teacher, projector, laptop, phone = room.teacher, room.projector, room.laptop, room.phone
    solve_the_padding(teacher)
    for page, tries in (phone, ["pad(2)", "row *"]), (laptop, ["col_major"]):
        at(page, "banks/pad-the-rows")
        for text in tries:
            page.locator("textarea").fill(text)
            press(page, "Check")
            expect(page.locator(".verdict")).to_contain_text("refuses" if "*" in text else "wanted")
    expect(phone.locator(".task .goals li")).to_have_count(0)  # Those were of its last text.
    sizes = phone.locator("button:visible").evaluate_all(
        "all => all.map((one) => [one.offsetWidth, one.offsetHeight])"
    )
    assert min(wide for wide, _ in sizes) >= 40 and min(tall for _, tall in sizes) >= 44
    expect(teacher.locator(".stuck")).to_have_text("Stuck: Row 2 (2)")

    def turn_away_and_back():
        for key, step in ("PageDown", "sharing-a-word-is-free"), ("PageUp", "pad-the-rows"):
            projector.keyboard.press(key)
            for page in projector, phone:
                at(page, f"banks/{step}")

    turn_away_and_back()
    assert phone.locator(".lesson").evaluate("lesson => lesson.scrollTop") == 0
    expect(projector.locator("textarea")).to_have_value("row * 32 + col")
    expect(projector.locator(".verdict, .stuck").locator("visible=true")).to_have_count(0)
    press(teacher, "Peek at the solution")
    expect(teacher.locator(".verdict")).to_contain_text("row * 33 + col")
    press(teacher, "Projector")
    expect(teacher.locator(".verdict")).to_be_hidden()
    press(teacher, "Projector")

    press(teacher, "Reveal the solution")
    expect(laptop.locator(".verdict .goals li.met")).to_have_count(2)
    expect(laptop.locator(".task .goals li:not(.met)")).to_have_count(1)  # Its own text is still wrong.
    turn_away_and_back()
    expect(projector.locator(".verdict")).to_contain_text("row * 33 + col")


def test_a_view_goes_to_the_room_becomes_a_question_and_an_attendee_offers_another(room):
    teacher, projector, laptop, phone, app = room.teacher, room.projector, room.laptop, room.phone, room.app
    paste(app, TILE.replace("<32>,", "<16>,", 1).replace("<2, 32>", "<4, 4>"))
    see(app, "16×16")
    press(app, "Send to room")
    press(app, "Send")
    for page in teacher, projector, laptop, phone:
        at(page, "live_board/view")

    # Edits, the pin and the zoom follow.
    paste(app, TILE)
    expect(laptop.locator(".caption")).to_contain_text("32×64")
    field(app, "Element").fill("3, 40")
    app.keyboard.press("Enter")
    for page in projector, phone:
        expect(page.locator(".player .readout")).to_contain_text("(3, 40) · lane 7")
    whole = stage(phone, "tile").get_attribute("data-view")
    app.locator(".grid.tile .stage").first.press("+")
    expect(stage(phone, "tile")).not_to_have_attribute("data-view", whole)
    expect(laptop.locator('[data-panel="lane"] b')).to_have_text("Lane 7, as 32 values")
    view = json.loads(stage(laptop, "tile").get_attribute("data-view"))
    assert view["x"] % 1  # The zoom begins within a cell, and still a line parts each lane from the next.
    between = cell(stage(laptop, "tile"), 18, 31.5)
    assert stage(laptop, "tile").locator("canvas").first.evaluate(HAS_LINE, between)
    assert stage(projector, "tile").bounding_box()["width"] > stage(laptop, "tile").bounding_box()["width"]
    box = stage(phone, "tile").bounding_box()
    swipe_up(phone, 200, min(box["y"] + box["height"] - 20, 700))
    phone.wait_for_function("document.querySelector('.lesson').scrollTop > 0")
    expect(phone.locator(".following")).to_be_visible()
    assert SECRET not in json.dumps([room.heard, copy_on(laptop)])

    own = watched(laptop.context, room.workshop.base, room.faults)
    own.goto(laptop.locator(".take").get_attribute("href"))

    teacher.get_by_label("Element or thread").fill("17, 40")
    press(teacher, "Ask the room")
    for page in teacher, projector, laptop, phone:
        at(page, "live_board/01-who-holds-17-40")
    expect(phone.locator(".rule")).to_contain_text("X0 = lane / 2")
    see(app, "Send to room")  # The room has moved on, so edits no longer reach it.
    laptop.mouse.click(*cell(stage(laptop, "threads"), 4, 3))
    press(laptop, "Check")
    expect(laptop.locator(".verdict")).to_contain_text("Right. Lane 35")
    stage(phone, "threads").scroll_into_view_if_needed()
    phone.touchscreen.tap(*cell(stage(phone, "threads"), 4, 2))
    press(phone, "Check 34")
    expect(teacher.locator(".caption")).to_contain_text("2 attendees")
    teacher.mouse.move(*cell(stage(teacher, "tile"), 17, 3))
    expect(teacher.locator(".player .readout")).to_contain_text("chosen by 1")
    expect(projector.locator(".caption")).to_be_hidden()
    press(teacher, "Reveal the solution")
    expect(projector.locator(".caption")).to_contain_text("2 attendees")

    assert "sequence<2, 32>" in editor_text(own)
    paste(own, "v_mfma_f32_32x32x8_f16")
    see(own, "32×32")
    send(own, "Offer to room", "Offer to the presenter")
    teacher.get_by_role("button", name="1 offered").click()
    press(teacher, "Look")
    teacher.locator(".preview .stage[data-view]").first.wait_for()
    at(phone, "live_board/01-who-holds-17-40")
    press(teacher, "Show to the room")
    expect(phone.locator(".notes h1")).to_contain_text("v_mfma_f32_32x32x8_f16")
    own.close()


@pytest.mark.parametrize(
    "title, panel",
    [("Instructions", "D"), ("Shared memory", "banks"), ("Tensor memory", "map"), ("Compare", "a")],
)
def test_each_page_sends_its_picture_and_its_pin(room, title, panel):
    app, laptop = room.app, room.laptop
    go_to(app, title)
    stage(app, panel)
    send(app)
    expect(laptop.locator(".take")).to_have_text(f"Take a copy to {title}")
    app.mouse.click(*cell(stage(app, panel), 2, 1))
    app.mouse.move(0, 0)
    pinned = app.locator(".readout:not(.idle):visible").inner_text()
    expect(room.phone.locator(".player .readout")).to_have_text(pinned)
    press(app, "Live · Stop")


def test_from_a_ck_units_lds_read_to_its_wiring_and_on_to_the_room(room):
    app, laptop = room.app, room.laptop
    report = (FOLDER / "ck_gemm.json").read_text().replace('"ck_gemm.cpp"', f'"/home/{SECRET}/ck_gemm.cpp"')
    drop(app, {"unit.json": report, "ck_gemm.cpp": f"{(FOLDER / 'ck_gemm.cpp').read_text()}// {SECRET}\n"})
    expect(app).to_have_title("Kernel · tilescope")
    app.locator('.card[name^="from_shared"]').first.click()
    app.get_by_role("tab", name="Wiring").click()
    expect(app.locator('[data-panel="wiring"]:visible')).to_be_visible()
    send(app)
    for page in room.projector, laptop, room.phone:
        expect(page.locator('.player [data-panel="wiring"]')).to_be_visible()
        expect(page.locator(".notes h1")).to_contain_text("from shared memory")
    copy = copy_on(laptop)
    assert (copy["page"], copy["view"]) == ("kernel", "wiring") and "source" not in copy
    assert SECRET not in json.dumps([room.heard, copy])


def test_axe_finds_nothing_serious_on_a_rooms_pages(room):
    solve_the_padding(room.teacher)
    press(room.teacher, "Reveal the solution")
    expect(room.phone.locator(".verdict")).to_contain_text("Solution.")
    send(room.app)
    room.teacher.get_by_label("Element or thread").fill("17, 40")
    press(room.teacher, "Ask the room")
    at(room.teacher, "live_board/01-who-holds-17-40")
    expect(room.teacher.locator(".caption")).to_contain_text("0 attendees")
    room.teacher.keyboard.press("PageDown")
    for page in room.teacher, room.phone:
        at(page, "banks/pad-the-rows")
        expect(page.locator(".verdict")).to_contain_text("Solution.")
        found = Axe().run(page).response["violations"]
        assert not [one for one in found if one["impact"] in ("serious", "critical")]
    expect(room.teacher.locator(".task .problem")).to_be_hidden()  # The board's heat map stayed behind.
    expect(room.teacher.locator(".task .goals li.met")).to_have_count(2)


def test_the_presenter_names_a_room_starts_another_and_reopens_the_first(room):
    teacher, code = room.teacher, room.workshop.room
    press(teacher, "Rooms")
    field(teacher, f"Name of {code}").fill("Monday")
    press(teacher, "Start a new room")
    expect(teacher.locator(".bar .room")).not_to_have_text(f"room {code}")
    see(room.projector, "another room is open")
    press(teacher, "Rooms")
    expect(field(teacher, f"Name of {code}")).to_have_value("Monday")
    with teacher.expect_download() as saved:
        teacher.get_by_role("row", name=code).get_by_role("button", name="Results").click()
    assert saved.value.suggested_filename == f"results-{code}.csv"
    press(teacher, "Reopen")
    expect(teacher.locator(".joined")).to_have_text("2 people joined")
