"""Explore, in a real browser. Element (17, 40) of the load is warp 2, lane 13: see helpers.LOAD."""

import json
from urllib.parse import quote

from bokeh.util.token import generate_jwt_token
from playwright.sync_api import expect
from support.browsing import cell, drop, editor, editor_text, field, go_back, paste, state_in
from support.sources import LOAD, LOAD_NAMES, LOAD_SOURCE, encoding

from tilescope.app.pages.explore.examples import examples
from tilescope.app.server import links

HOLDER = "warp 2, lane 13, thread 141"
SMALL = encoding([], [[8], [8, 2]], [[1, 2]], [[0, 0]], [2], [1])


def explore(visit, text=LOAD, **state):
    page = visit({"source": {"files": [["", text]], "arch": "gfx942"}, **state})
    drawn(page)
    return page


def drawn(page):
    page.locator(".views[data-drawn]:not(.stale) .tile .stage[data-view]").wait_for()


def tile(page):
    return page.locator(".views .tile .stage")


def finding(page):
    return page.get_by_role("heading", level=1).filter(has_text="hold")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_pasted_source_asks_for_its_names_and_then_gives_the_owner(visit):
    page = visit(fresh=True)
    drawn(page)
    paste(page, LOAD_SOURCE)
    expect(page.locator(".names .count")).to_have_text("4 to fill in")  # The example's values are gone.
    for name, value in LOAD_NAMES.items():
        field(page, name).fill(str(value))
    expect(finding(page)).to_contain_text("256 threads hold the 128×64 tile once")
    drawn(page)
    expect(field(page, "Element")).to_have_value("")  # The example's pin is gone too.
    field(page, "Element").fill("17, 40")
    expect(page.locator(".holders")).to_contain_text(HOLDER)
    expect(page.locator(".sums")).to_contain_text("thread = 141")
    expect(page.locator(".readout")).to_contain_text("warp 2 · lane 13 · thread 141")


def test_the_address_may_hold_text_and_an_element(visit):
    page = visit(f"/?layout={quote(LOAD)}&at=17,40")
    expect(page.locator(".holders")).to_contain_text(HOLDER)


def test_a_path_in_the_address_is_only_text(visit, tmp_path):
    (tmp_path / "load.hpp").write_text(LOAD)
    page = visit(f"/?layout={quote(str(tmp_path / 'load.hpp'))}")
    expect(page.locator(".remark.error")).to_be_visible()
    assert editor_text(page) == str(tmp_path / "load.hpp")


def test_hover_sends_nothing_and_a_click_pins(visit):
    sent = []

    def listen(page):
        page.on("websocket", lambda socket: socket.on("framesent", lambda data: sent.append(data)))

    page = visit({"source": LOAD}, before=listen)
    drawn(page)
    expect(page.get_by_text("Click a cell")).to_be_visible()
    page.wait_for_timeout(500)
    assert sent
    sent.clear()
    page.mouse.move(*cell(tile(page), 100, 3))
    page.mouse.move(*cell(tile(page), 17, 40), steps=20)
    expect(page.locator(".readout")).to_contain_text("(17, 40) is held by warp 2 · lane 13 · thread 141")
    page.mouse.wheel(0, -400)
    page.wait_for_timeout(500)
    assert not sent
    page.mouse.click(*cell(tile(page), 17, 40))
    expect(page.locator(".holders")).to_contain_text(HOLDER)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".holders")).to_contain_text("warp 2, lane 21, thread 149")


def test_a_mistake_is_marked_and_the_last_picture_stays(visit):
    page = explore(visit, f"using E = {LOAD};\n")
    editor(page).locator(".ace_content").click()
    page.keyboard.press("Control+Home")
    page.keyboard.insert_text('static_assert(2 + 2 == 5, "sums");\n')
    expect(page.locator(".remark.error")).to_contain_text("sums")
    expect(editor(page).locator(".mistake").first).to_be_attached()
    expect(page.locator(".views .notice")).to_contain_text("last good picture")
    expect(finding(page)).to_contain_text("128×64")


def test_the_link_holds_the_whole_state_and_back_undoes_a_step(visit):
    page = explore(visit)
    field(page, "Colour by").select_option("lane")
    page.wait_for_timeout(1200)  # Quicker changes are one step.
    field(page, "Element").fill("17,40")
    expect(page.locator(".holders")).to_contain_text(HOLDER)
    tile(page).press("+")
    page.wait_for_url("**&z=*")
    zoomed = json.loads(tile(page).get_attribute("data-view"))
    button(page, "Copy link").click()
    link = page.evaluate("navigator.clipboard.readText()")

    other = visit("#" + link.partition("#")[2], fresh=True)
    expect(other.locator(".holders")).to_contain_text(HOLDER)
    expect(field(other, "Colour by")).to_have_value("lane")
    drawn(other)
    assert json.loads(tile(other).get_attribute("data-view"))["ch"] == zoomed["ch"]

    go_back(page)
    expect(field(page, "Element")).to_have_value("")
    expect(field(page, "Colour by")).to_have_value("lane")
    go_back(page)
    expect(field(page, "Colour by")).to_have_value("warp")


def test_a_damaged_link_says_so_and_opens_the_example(visit):
    page = visit("#v1.eJyrVkrOz")
    expect(page.locator(".toast")).to_contain_text("cut short or damaged")
    drawn(page)


def test_dropped_files_are_read_together_and_their_layouts_listed(visit):
    page = visit()
    drawn(page)
    sizes = "constexpr int kRows = 8;\r\n".encode("utf-16")
    drop(
        page,
        {
            "sizes.hpp": sizes,
            "tiles.hpp": f"using Small = {SMALL.replace('<8>', '<kRows>')};\nusing Load = {LOAD};",
        },
    )
    expect(finding(page)).to_contain_text("8×16")
    field(page, "Layout (2 found)").select_option(index=1)
    expect(finding(page)).to_contain_text("128×64")
    editor(page).locator("input[type=file]").set_input_files(
        {"name": "a.o", "mimeType": "text/plain", "buffer": b"\x7fELF\0\0\0\1\0\0"}
    )
    expect(page.locator(".toast")).to_contain_text("binary file")
    assert [name for name, _ in state_in(page)["source"]["files"]] == ["sizes.hpp", "tiles.hpp"]


def test_operations_apply_in_order_and_undo(visit):
    sliceable = encoding([], [[4, 4, 8], [1, 8, 8]], [[1], [1, 2]], [[1], [2, 1]], [1, 2, 2], [0, 0, 2])
    page = explore(visit, sliceable, tab="operations")
    field(page, "Operation").select_option("Slice")
    field(page, "Window").fill("0:32, :")
    field(page, "Window").press("Enter")
    expect(finding(page)).to_contain_text("32×64")
    field(page, "Operation").select_option("Reduce")
    field(page, "Dimensions").fill("1")
    field(page, "Dimensions").press("Enter")
    expect(finding(page)).to_contain_text("32-element tile 8 times")  # Eight lanes share a row.
    button(page, "Remove last").click()
    expect(finding(page)).to_contain_text("32×64")
    field(page, "Operation").select_option("Embed another in it")
    field(page, "Inner layout").fill("Nowhere")
    field(page, "Inner layout").press("Enter")
    expect(page.locator(".remark.error")).to_contain_text("operation 2")


def test_register_moves_between_two_distributions(visit):
    swapped = encoding([], [[4, 4, 8], [8, 8]], [[1], [1, 2]], [[1], [2, 0]], [2, 1], [1, 0])
    page = explore(visit, tab="moves", other=swapped)
    verdict = page.locator(".remark", has_text="shuffle_tile")
    expect(verdict).to_contain_text("applies")
    expect(verdict).to_contain_text("v1 ← v8")  # Y order (4, 8) becomes (8, 4).


def test_isolating_and_stepping_change_what_is_painted(visit):
    page = explore(visit, SMALL, colour="thread")

    def vivid(row, column):
        x, y = cell(tile(page), row - 0.3, column - 0.3)
        return (
            tile(page)
            .locator("canvas")
            .first.evaluate(
                """(canvas, [x, y]) => {
                const box = canvas.getBoundingClientRect();
                const [r, g, b] = canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data;
                return Math.min(r, g, b) < 200;
            }""",
                [x, y],
            )
        )

    def redrawn(action):
        before = page.locator(".views").get_attribute("data-drawn")
        action()
        expect(page.locator(".views")).not_to_have_attribute("data-drawn", before)

    assert vivid(0, 0) and vivid(1, 2)
    redrawn(lambda: field(page, "Only thread").fill("9"))  # Row 1, columns 2 and 3.
    assert [vivid(0, 0), vivid(1, 2), vivid(1, 3), vivid(1, 4)] == [False, True, True, False]
    redrawn(button(page, "Next value").click)
    assert [vivid(1, 2), vivid(1, 3)] == [True, False]


def test_axes_of_three_dimensions_can_be_chosen(visit):
    page = explore(visit, encoding([], [[2], [8], [8, 2]], [[2, 3]], [[0, 0]], [1, 3], [0, 1]))
    field(page, "Axes").select_option(label="X2 ↓  X0 →")
    expect(page.locator(".tile .axes")).to_have_text("X1, X2 ↓  X0 →")


def test_examples_of_every_rank_and_with_holes_are_drawn(visit):
    page = visit()
    drawn(page)
    for words in ("Layer norm", "Reduction", "Three dimensions", "A mistake"):
        field(page, "Example").select_option(next(title for title in examples() if title.startswith(words)))
        at = examples()[field(page, "Example").input_value()]["at"]
        expect(page.locator(".readout")).to_contain_text(f"({', '.join(map(str, at))}) is held by")


def test_a_flood_of_changes_is_refused_and_the_page_goes_on(visit):
    page = explore(visit, SMALL)
    # It repaints nothing, so that the browser leaves the server enough of a busy machine to reach the rate.
    button(page, "Explore").evaluate("button => { for (let i = 0; i < 1500; i++) button.click(); }")
    expect(page.locator(".toast")).to_contain_text("changes a second")
    page.locator(".bar:not([data-waiting])").wait_for()  # The server has heard the last of them.
    expect(finding(page)).to_contain_text("8×16")


def test_a_websocket_that_meets_another_process_than_its_page_needs_no_internet(visit):
    token = generate_jwt_token("never-rendered", signed=False, expiration=3600)
    swap = (
        f"WebSocket = class extends WebSocket {{ constructor(url) {{ super(url, ['bokeh', '{token}']); }} }}"
    )
    drawn(visit(fresh=True, before=lambda page: page.add_init_script(swap)))


def test_a_thread_is_typed_as_the_page_prints_it_and_a_links_missing_warp_is_named(visit):
    page = explore(visit, encoding([], [[32], [64, 1]], [[1], [2]], [[0], [0]], [2], [1]), warp=32)
    expect(page.locator(".toast")).to_contain_text("this link names warp 32", ignore_case=True)
    field(page, "Only thread").fill("1,023")
    page.wait_for_url(lambda url: links.decode(url.partition("#")[2]).get("thread") == 1023)


def test_a_memory_is_drawn_as_one_and_handed_to_shared_memory(visit):
    page = explore(visit)
    paste(page, "Sw<3,4,3> o smem_ptr[16b](unset) o (_16,_64):(_64,_1)")
    expect(
        page.get_by_role("heading", level=1).filter(has_text="16x64 tile in shared memory")
    ).to_be_visible()
    expect(finding(page)).to_be_hidden()
    expect(page.locator("canvas:visible").first).to_be_visible()
    paste(page, LOAD)
    expect(finding(page)).to_be_visible()
    paste(page, "Sw<3,3,3> o _0 o (_8,_64):(_64,_1)")
    button(page, "Count its bank conflicts").click()
    expect(page.get_by_role("button", name="Count its bank conflicts")).to_be_hidden()
    expect(page.get_by_role("heading", level=1).filter(has_text="Give a write or a read")).to_be_visible()
