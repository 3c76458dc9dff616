"""The frame around the pages, in a real browser."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support.browsing import field, go_to, link_of
from tornado.ioloop import IOLoop

from tilescope.app.pages import pages
from tilescope.app.server import links
from tilescope.app.widgets.shell import Shell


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


def test_a_result_from_the_pools_thread_touches_the_document_only_on_the_event_loop():
    async def touches():
        found = asyncio.Queue()
        document = SimpleNamespace(
            session_context=object(), add_next_tick_callback=lambda _: found.put_nowait(threading.get_ident())
        )
        shell = SimpleNamespace(_document=document, _loop=IOLoop.current())
        await asyncio.to_thread(Shell.schedule, shell, str)
        return await found.get(), threading.get_ident()

    with ThreadPoolExecutor(1) as apart:  # Playwright may have a loop running in this thread.
        toucher, loop = apart.submit(asyncio.run, touches()).result(60)
    assert toucher == loop
