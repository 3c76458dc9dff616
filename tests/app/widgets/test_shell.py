"""The frame around the pages, in a real browser."""

import pytest
from playwright.sync_api import expect
from support.browsing import field, go_to, link_of

from tilescope.app.pages import pages
from tilescope.app.server import links


@pytest.mark.parametrize("width", [1280, 820])
def test_no_sidebar_is_cut_off_whatever_was_open_before(visit, width):
    page = visit(viewport={"width": width, "height": 900})
    sidebar = page.locator(".sidebar")
    for kind in (kind for kind in pages().values() if kind.sidebar_width):
        go_to(page, kind.title)
        sidebar.locator(".field:visible").first.wait_for()
        fits = "box => box.scrollWidth <= box.clientWidth + 2"  # The handle for dragging sticks out.
        page.wait_for_function(fits, arg=sidebar.element_handle())
    expect(page.get_by_label("Toggle theme")).to_be_in_viewport(ratio=1)


def test_a_page_keeps_the_width_that_its_sidebar_was_dragged_to(visit):
    page = visit()
    page.mouse.move(438, 300)
    page.mouse.down()
    page.mouse.move(598, 300)
    page.mouse.up()
    expect(page.locator(".sidebar")).to_have_css("width", "600px")
    go_to(page, "Instructions")
    expect(page.locator(".sidebar")).to_have_css("width", "350px")
    go_to(page, "Explore")
    expect(page.locator(".sidebar")).to_have_css("width", "600px")


def test_a_link_that_is_copied_before_the_address_is_written_has_the_last_change(visit):
    page = visit()
    page.locator(".bar").evaluate(
        """bar => {
            const copy = () => bar.querySelector("[aria-label='Copy link']").click();
            const watcher = new MutationObserver(() => copy(watcher.disconnect()));
            watcher.observe(bar, { attributeFilter: ["data-waiting"] });
        }"""
    )
    field(page, "Colour by").select_option("lane")
    expect(page.get_by_label("Copy link")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == link_of(page)
    assert links.decode(copied.partition("#")[2])["colour"] == "lane"
