"""What can be read at first sight, in a real browser at 1280x720. The tests watch what each canvas writes."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect
from support.browsing import cell, editor_text, field, state_in
from support.locators import press, stage
from support.sources import LOAD

import tilescope as ts
from tilescope.app.figures.ownership import Look
from tilescope.app.figures.structure import structure
from tilescope.app.pages.explore.examples import cards, examples
from tilescope.app.server import links
from tilescope.app.states import ExploreState
from tilescope.layouts.notations.detection import INSTRUCTION_SETS, NOTATIONS, load, notation_of
from tilescope.layouts.notations.document import Request

WATCH = """{
    const pen = CanvasRenderingContext2D.prototype;
    const { fillText, reset } = pen;
    pen.reset = function () { this.canvas.words = []; reset.call(this); };
    pen.fillText = function (text, x, y, ...rest) {
        const place = this.getTransform().transformPoint({ x, y });
        const size = Number(this.font.match(/([\\d.]+)px/)[1]);
        this.canvas.words?.push({ text, size, x: place.x, y: place.y, wide: this.measureText(text).width });
        fillText.call(this, text, x, y, ...rest);
    };
}"""
INKED = """(canvas, [x, y, wide, tall]) =>
    canvas.getContext("2d").getImageData(x, y, wide, tall).data.filter((alpha, i) => i % 4 === 3 && alpha > 128).length"""
DARK_PIXELS = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(45, 18, canvas.width - 55, canvas.height - 25);
    return data.filter((red, i) => i % 4 === 0 && red < 60 && data[i + 3] > 200).length;
}"""


@pytest.fixture
def watch(visit):
    return lambda where="/", **options: visit(
        where, before=lambda page: page.add_init_script(WATCH), **options
    )


def open_state(page, state):
    page.evaluate("token => location.hash = token", links.encode(state))


def grid(page, name):
    found = page.locator(f".views .grid.{name} .stage[data-view]:visible")
    found.wait_for()
    return found


def written(on):
    words = on.locator("canvas").first.evaluate("canvas => canvas.words")
    assert min(word["size"] for word in words) >= 10
    return words


def texts(on):
    return {word["text"] for word in written(on)}


def assert_whole_titles(page):
    cut = "titles => titles.filter(t => t.scrollWidth > t.clientWidth || t.offsetHeight > t.parentNode.offsetHeight).length"
    assert page.locator(".titles:visible").count() and not page.locator(".titles:visible").evaluate_all(cut)


def test_a_first_visit_shows_warps_lanes_and_values_around_a_pinned_element(watch):
    page = watch(fresh=True)
    readout = page.locator(".views .readout")
    expect(readout).to_have_text("Element (17, 40) is held by warp 2 · lane 13 · thread 141 · value 0")
    tile, warp, lane = (grid(page, name) for name in ("tile", "warp", "lane"))
    assert tile.bounding_box()["height"] > 420 and {"W0", "W1", "W2", "W3"} <= texts(tile)
    for level, due in zip(
        (warp, lane), list(structure(ts.parse(LOAD), Look(at=(17, 40))).grids)[1:], strict=True
    ):
        assert texts(level) == {*due.labels[0].fields[0].words, *due.rows.names, *due.columns.names}
    page.mouse.move(*cell(warp, 2, 1))
    expect(readout).to_contain_text("(18, 8) is held by warp 2 · lane 17")
    expect(page.locator(".grid.lane b")).to_have_text("Lane 17, as 32 values")
    page.mouse.click(*cell(lane, 3, 7))
    expect(field(page, "Element")).to_have_value("113, 47")
    expect(readout).to_contain_text("lane 13 · thread 141 · value 31")

    press(page, "Registers")
    registers = grid(page, "registers")
    (label,) = (word for word in written(registers) if word["text"] == "113,40–47")
    overlay = registers.locator("canvas").last
    glyphs = [label["x"] - label["wide"] / 2 + 1, label["y"] - 6, label["wide"] - 2, 6]
    assert (
        overlay.evaluate(INKED, glyphs) == 0 < overlay.evaluate(INKED, [label["x"], label["y"] - 14, 60, 20])
    )
    assert_whole_titles(page)

    page.locator(".grid.tile").get_by_role("button", name="Fill the window").click()
    expect(registers).to_be_hidden()
    assert tile.bounding_box()["width"] > 1200 and tile.bounding_box()["height"] > 580
    page.keyboard.press("Escape")
    expect(registers).to_be_visible()
    expect(field(page, "Element")).to_have_value("113, 47")
    assert state_in(page)["view"] == "registers"

    press(page, "Gallery")
    thumbnails = page.get_by_role("dialog", name="Gallery").locator("img")
    expect(thumbnails).to_have_count(len(examples()))
    page.get_by_role("button", name="A million elements").click()
    expect(readout).to_contain_text("(300, 500)")
    assert "Large" in editor_text(page)
    field(page, "Only thread").fill("77")
    expect(tile).to_have_attribute("data-labels", "")
    assert (
        tile.locator("canvas").first.evaluate(DARK_PIXELS) >= 8 * 25
    )  # Its eight patches, each 5 px or more.


def test_the_other_pages_have_their_labels_and_findings_on_the_first_screen(watch):
    def named(name):
        return {"files": [["", name]]}

    mfma = {"page": "instructions", "chosen": named("v_mfma_f32_32x32x8_f16"), "selected": ["D", 3, 5]}
    page = watch(mfma)
    for beside in (None, named("v_wmma_f32_16x16x16_f16") | {"arch": "gfx1100"}):
        open_state(page, mfma | {"beside": beside})
        stage(page, "D2" if beside else "D_registers")
        for name in "ABD":
            expect(stage(page, name)).not_to_have_attribute("data-labels", "")
            assert {str(lane) for lane in range(64)} <= texts(stage(page, name))
        expect(page.get_by_text("Column 5 of B")).to_be_in_viewport(ratio=1)
        assert_whole_titles(page)
        areas = page.locator(".mosaic:visible, .mosaic:visible > .grid").evaluate_all(
            "all => all.map(e => e.offsetWidth * e.offsetHeight)"
        )
        assert sum(areas[1:]) > 0.9 * areas[0]

    page.get_by_role("navigation", name="Pages").get_by_role("button", name="Shared memory").click()
    for name in ("tile", "banks", "banks-after"):
        expect(stage(page, name)).to_have_attribute("data-labels", "cell")
        assert {"L0", "L31"} <= texts(stage(page, name))
    expect(field(page, "Phase 0–3")).to_have_value("0: 8-way")
    expect(page.get_by_role("cell", name="pad(8)", exact=True)).to_be_in_viewport(ratio=1)
    expect(page.locator(".listing pre:visible").first).to_be_in_viewport(ratio=1)
    page.get_by_role("tab", name="Phases").click()
    expect(page.get_by_role("cell", name="24-31", exact=True)).to_be_in_viewport(ratio=0.9)
    press(page, "Fill the window")
    assert page.locator(".figure:visible").bounding_box() == {"x": 0, "y": 0, "width": 1280, "height": 720}
    page.keyboard.press("Escape")

    wide = '[[buffer]]\nname = "{}"\nrole = "accumulator"\nshape = [128, 256]\ndtype = "f32"\n'
    open_state(page, {"page": "tensor_memory", "plan": "".join(map(wide.format, "XYZ"))})
    expect(page.locator("h1 b.bad:visible")).to_have_text("Does not fit:")


def test_the_labels_of_a_lanes_4096_values_stand_a_letter_apart(watch):
    source = """tile_distribution_encoding<sequence<>, tuple<sequence<8, 2, 8, 8>, sequence<4, 2, 8, 16>>,
        tuple<sequence<1, 2>, sequence<1, 2>>, tuple<sequence<1, 1>, sequence<2, 2>>,
        sequence<1, 2, 1, 2>, sequence<0, 0, 3, 3>>"""
    lane = grid(watch({"source": source, "at": [900, 900]}), "lane")
    expect(lane).to_have_attribute("data-labels", "cell")
    labels = [word for word in written(lane) if word["text"].startswith("v")]
    neighbours = [(left, right) for left, right in pairwise(labels) if left["y"] == right["y"]]
    assert neighbours and max(len(word["text"]) for word in labels) == 5
    for left, right in neighbours:
        assert right["x"] - left["x"] - (left["wide"] + right["wide"]) / 2 >= left["wide"] / len(left["text"])


def test_on_a_phone_the_panels_go_one_under_another(watch):
    page = watch({"source": LOAD, "at": [17, 40]}, viewport={"width": 390, "height": 844})
    expect(grid(page, "warp")).to_have_attribute("data-labels", "cell")
    boxes = [grid(page, name).bounding_box() for name in ("tile", "warp", "lane")]
    boxes.append(page.get_by_role("tab", name="Operations").bounding_box())
    assert all(box["width"] > 330 for box in boxes[:3])
    assert all(above["y"] + above["height"] <= below["y"] for above, below in pairwise(boxes))


def test_the_gallery_has_a_different_picture_for_each_example_and_covers_every_notation():
    assert len({card.image for card in cards()}) > 0.8 * len(examples())  # Some are one map, written twice.
    requests = [Request.of(ExploreState.restore(state).source.text) for state in examples().values()]
    assert {notation_of(request)[0] for request in requests} == set(NOTATIONS)
    for name in INSTRUCTION_SETS:
        assert any(load(name)(request) for request in requests), name
