"""The offline HTML file, a figure on a page, and the export dialog, in Chromium."""

import re

import pytest
from playwright.sync_api import expect
from support.browsing import cell, drop, editor_text, field, go_to, state_in, watched
from support.pictures import HOSTILE, MMA, WARP, WARP_LABELS, Svg, hostile_figure, pdf_text
from support.sources import LOAD
from support.views import thing

import tilescope as ts
from tilescope.app.figures.embedded import read_record
from tilescope.app.figures.figure import Figure
from tilescope.app.figures.marks import Bar, Plot, Scale

# Notes each text that a canvas is given, and where.
SPY = """
window.written = [];
// Only the last paint counts, and a canvas is sized anew for each.
const width = Object.getOwnPropertyDescriptor(HTMLCanvasElement.prototype, "width");
Object.defineProperty(HTMLCanvasElement.prototype, "width", {
    get: width.get,
    set(pixels) {
        written = written.filter((entry) => entry[3] !== this);
        width.set.call(this, pixels);
    },
});
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    written.push([text, x, y, this.canvas]);
    fillText.call(this, text, x, y);
};
"""


@pytest.fixture
def offline(browser, tmp_path):
    """Exports a thing as HTML and opens it with no network. Any request but the file's fails the test."""
    context, faults, asked = (
        browser.new_context(offline=True, viewport={"width": 1280, "height": 800}),
        [],
        [],
    )

    def open_file(thing, **options):
        ts.export(thing, tmp_path / "a.html", **options)
        page = watched(context, "file:///", faults)
        page.on("request", lambda request: request.url.startswith("data:") or asked.append(request.url))
        page.add_init_script(SPY)
        page.goto((tmp_path / "a.html").as_uri())
        page.locator("[data-drawn]").wait_for()
        return page

    yield open_file
    context.close()
    assert not faults and set(asked) == {(tmp_path / "a.html").as_uri()}


def stage(page, panel):
    return page.locator(f"[data-panel={panel}] .stage:visible")


def view_of(grid):
    return grid.evaluate("stage => JSON.parse(stage.dataset.view)")


def overlay_alpha(grid, row, column):
    """How much is painted over the middle of a cell: nothing if it is lit, and a veil if it is not."""
    view = view_of(grid)
    at = [view["left"] + (column + 0.5) * view["cw"], view["top"] + (row + 0.5) * view["ch"]]
    return grid.evaluate(
        "(stage, at) => stage.lastChild.getContext('2d').getImageData(...at, 1, 1).data[3]", at
    )


def test_html_labels_every_cell_and_answers_the_pointer_and_keys(offline):
    page = offline(ts.parse(WARP), view="both", at=(3, 5), panels="tile")
    tile, readout = stage(page, "tile"), page.locator(".readout")
    expect(readout).to_have_text("(3, 5) · lane 35 · value 1")
    view, found = view_of(tile), {}
    for text, x, y in page.evaluate("written.map((entry) => entry.slice(0, 3))"):
        if x > 0 and y > 0:
            found.setdefault((int(y // view["ch"]), int(x // view["cw"])), {})[text[0]] = text
    assert {at: lines["T"] + lines["v"] for at, lines in found.items()} == WARP_LABELS
    page.mouse.move(*cell(tile, 30, 2))
    expect(readout).to_have_text("(30, 2) · lane 30 · value 2")
    page.mouse.click(*cell(tile, 30, 3))
    page.keyboard.press("ArrowRight")
    expect(readout).to_have_text("(30, 4) · lane 62 · value 0")


def test_html_opens_on_its_crop_and_zooms(offline):
    page = offline(ts.parse(LOAD), crop="16:32,32:56", theme="dark")
    tile = stage(page, "tile")
    page.wait_for_function("stage => JSON.parse(stage.dataset.view).y === 16", arg=tile.element_handle())
    before = view_of(tile)
    page.mouse.move(*cell(tile, 17, 40))
    page.mouse.wheel(0, -100)
    page.wait_for_function(
        f"stage => JSON.parse(stage.dataset.view).ch > {before['ch']}", arg=tile.element_handle()
    )
    expect(page.locator(".readout")).to_have_text("(17, 40) · warp 2 · lane 13 · thread 141 · value 0")


def test_an_element_of_d_lights_its_row_of_a(offline):
    page = offline(ts.parse(MMA), view="product", panels="A,B,D")
    page.mouse.move(*cell(stage(page, "D"), 3, 5))
    expect(page.locator(".readout")).to_contain_text("lane 14")
    assert [row for row in range(16) if not overlay_alpha(stage(page, "A"), row, 9)] == [3]
    assert [column for column in range(8) if not overlay_alpha(stage(page, "B"), 9, column)] == [5]


def test_a_bar_answers_the_pointer_offline(offline):
    bars = [
        Bar(i - 0.4, i + 0.4, 0, n, "#0072b2", readout=f"bank {i} · words {n}")
        for i, n in enumerate([1, 7, 2])
    ]
    page = offline(
        Figure("Load", Plot(Scale("bank", -0.6, 2.6), Scale("words", 0, 8), tuple(bars), name="histogram"))
    )
    box = stage(page, "histogram").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.52, box["y"] + box["height"] * 0.4)
    expect(page.locator(".readout")).to_have_text("bank 1 · words 7")


def test_users_text_stays_text_in_html(offline):
    text = HOSTILE + "<img src=x onerror=window.ran=1><!--"
    page = offline(hostile_figure(text), select="0,0")
    for place in ("h1", ".readout", ".key", ".caption p", "header b"):
        expect(page.locator(place).first).to_have_text(text)
    assert page.evaluate("window.ran") is None and page.locator("img").count() == 1


@pytest.mark.parametrize("width", [None, "column"])
@pytest.mark.parametrize("name", ["block", "conflicts", "plan", "comparison", "descriptor"])
def test_words_stay_on_the_sheet_where_the_only_font_is_dejavu_sans(browser, tmp_path, name, width):
    ts.export(thing(name), tmp_path / "a.svg", width=width)
    with browser.new_page() as page:
        page.goto((tmp_path / "a.svg").as_uri())
        outside = page.evaluate("""() => {
            document.documentElement.setAttribute("font-family", "DejaVu Sans");
            const sheet = document.getElementById("paper").getBoundingClientRect();
            return [...document.querySelectorAll("text")].flatMap((text) => {
                const { left, right } = text.getBoundingClientRect();
                return left < sheet.left || right > sheet.right ? [text.textContent] : [];
            });
        }""")
    assert outside == []


def open_dialog(page):
    page.get_by_role("button", name="Export", exact=True).click()
    dialog = page.get_by_role("dialog", name="Export")
    dialog.get_by_alt_text("Preview").wait_for()
    return dialog


def download(page, dialog, folder):
    with page.expect_download() as started:
        dialog.get_by_role("button", name="Download").click()
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def test_the_dialog_exports_what_is_on_screen_and_a_drop_reopens_it(visit, tmp_path):
    page = visit({"page": "explore", "source": {"files": [["", LOAD]]}, "at": [17, 40], "colour": "lane"})
    tile = page.locator("[data-drawn] .tile .stage[data-view]")
    for _ in range(3):
        tile.press("+")
    dialog = open_dialog(page)
    zoomed = view_of(tile)
    field(page, "Picture").select_option("Tile")
    field(page, "Width").fill("wide")
    expect(dialog.get_by_role("alert")).to_contain_text("is not a width")
    field(page, "Width").fill("")
    field(page, "Title").fill("Mine")
    assert "constexpr" not in download(page, dialog, tmp_path).read_text()
    dialog.get_by_label("Embed my source").check()
    expect(dialog).to_contain_text("will hold your whole source")
    path = download(page, dialog, tmp_path)
    svg, corner = Svg(path), (int(zoomed["y"]), int(zoomed["x"]))
    ((row, column),) = svg.outlined("tile", "selection")
    assert corner != (0, 0) and (row + corner[0], column + corner[1]) == (17, 40)
    assert svg.labels()[row, column] == "T141v0" and path.name == "mine.svg"
    dialog.get_by_label("PDF").check()
    assert "thread 141" in " ".join(pdf_text(download(page, dialog, tmp_path)).split())

    other = visit({"page": "explore", "source": {"files": [["", WARP]]}})
    tile = other.locator("[data-drawn] .tile .stage[data-view]")
    tile.wait_for()
    drop(other, {"mine.svg": path.read_bytes()})
    expect(other.locator(".readout")).to_contain_text("thread 141")
    assert editor_text(other) == LOAD and state_in(other)["colour"] == "lane"
    assert (int(view_of(tile)["y"]), int(view_of(tile)["x"])) == corner
    open_dialog(other)
    expect(field(other, "Title")).to_have_value("Mine")
    expect(other.get_by_label("Embed my source")).not_to_be_checked()


@pytest.mark.parametrize(
    ("crop", "extent"),
    [("32:48,:", [32, 48, 0, 64]), ("0:8,32:48", [0, 8, 32, 48]), ("5:7,60:64", [5, 7, 60, 64])],
)
def test_a_dropped_file_comes_back_with_its_view_crop_and_selection(visit, tmp_path, crop, extent):
    ts.export(ts.parse(LOAD), tmp_path / "a.svg", view="both", crop=crop, select="100,3")
    page = visit({"page": "explore", "source": {"files": [["", WARP]]}})
    tile = page.locator("[data-drawn] .tile .stage[data-view]")
    tile.wait_for()
    drop(page, {"a.svg": (tmp_path / "a.svg").read_bytes()})
    expect(page.get_by_text("Element (100, 3)")).to_be_visible()
    assert view_of(tile)["extent"] == extent
    dialog = open_dialog(page)
    again = download(page, dialog, tmp_path)
    before, after = (read_record(path.read_bytes()) for path in (tmp_path / "a.svg", again))
    assert after.options["crop"] == before.options["crop"] and after.state["at"] == [100, 3]
    assert Svg(again).labels() == Svg(tmp_path / "a.svg").labels() and "registers-cells" in Svg(again).groups
    dialog.get_by_role("button", name="Close").click()
    tile.press("0")
    page.wait_for_function(
        "stage => JSON.parse(stage.dataset.view).extent[1] === 128", arg=tile.element_handle()
    )


def test_no_control_of_the_dialog_moves_when_its_panels_are_listed(visit):
    page = visit("/?page=compare")
    page.locator(".stage[data-view]:visible").first.wait_for()
    dialog = open_dialog(page)
    panels = dialog.get_by_role("group", name="Panels")
    expect(panels.get_by_role("checkbox").first).to_be_visible()
    controls = dialog.locator("form > label:visible, .formats")
    tops = "all => all.map((one) => one.offsetTop)"
    listed = controls.evaluate_all(tops)
    panels.evaluate("list => list.replaceChildren()")  # As it is until the first preview comes.
    assert controls.evaluate_all(tops) == listed


def test_copy_link_says_that_the_link_holds_the_source(visit):
    page = visit({"page": "explore", "source": {"files": [["", WARP]]}})
    page.locator("[data-drawn]").wait_for()
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_text("The link holds your whole source")).to_be_visible()


def test_a_pages_chart_is_drawn_by_bokeh_and_every_page_exports(visit, tmp_path):
    page = visit("/?page=tensor_memory")
    chart = page.locator(".chart .stage:visible").first
    chart.locator(".bk-Plot canvas").first.wait_for()
    chart.scroll_into_view_if_needed()
    chart.press("ArrowRight")
    expect(chart.locator(".marks i").first).to_be_visible()
    readout = page.locator(".figure:visible", has=page.locator(".chart")).first.locator(".readout")
    pinned, mark = readout.inner_text(), chart.locator(".marks i").last.bounding_box()
    chart.press("Escape")
    expect(readout).to_contain_text("Point at")
    page.mouse.move(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    expect(readout).to_have_text(pinned)
    for title in ("Instructions", "Shared memory", "Compare", "Tensor memory"):
        go_to(page, title)
        page.locator(".figure[data-drawn] .stage[data-view]:visible").first.wait_for()
        dialog = open_dialog(page)
        exported = download(page, dialog, tmp_path)
        assert any(re.search("-cells$", name or "") for name in Svg(exported).groups)
        dialog.get_by_role("button", name="Close").click()
        go_to(page, "Explore")
        drop(page, {exported.name: exported.read_bytes()})
        expect(page).to_have_title(f"{title} · tilescope")
