"""Explore's example is drawn before Panel has started, and never stands in for anything else."""

import pytest
from playwright.sync_api import expect
from support.browsing import address, watched

from tilescope.app.pages.explore.examples import examples


@pytest.fixture
def held(server, browser):
    """A tab whose Panel never arrives."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        faults = []
        page = watched(context, server, faults)
        page.route("**/panel.min.js", lambda route: None)
        yield page
        assert not faults


def test_the_example_is_drawn_where_the_live_picture_will_be(held, server, visit):
    held.goto(server, wait_until="commit")
    early = held.locator(".first-picture[data-drawn] > div").last.bounding_box()
    page = visit()
    expect(page.locator(".first-picture")).to_have_count(0)
    assert early == pytest.approx(page.locator(".views").bounding_box(), abs=1)


@pytest.mark.parametrize(
    "where", ["/?page=compare", "/?layout=(4,8):(8,1)", {"source": "(4,8):(8,1)"}], ids=str
)
def test_another_address_never_shows_the_example(held, server, where):
    with held.expect_request("**/panel.min.js"):
        held.goto(address(server, where), wait_until="commit")
    assert not held.locator(".first-picture").count()


def test_the_wirings_gauges_show_the_digits_of_the_pinned_element(visit):
    assert next(iter(examples().values()))["at"] == (17, 40)
    badges = visit().locator(".graph b")
    # 17 = (0, 2, 1) in lengths (4, 4, 8), and 40 = (5, 0) in (8, 8). The lane is 1 * 8 + 5.
    expect(badges).to_have_text(["2", "13", "0", "0", "0", "2", "1", "5", "0", "17", "40"])
