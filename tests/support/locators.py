"""Finding things on a page as a visitor would: by their words, and only if they are visible."""

from playwright.sync_api import expect


def see(page, text):
    expect(page.get_by_text(text).locator("visible=true").first).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").click()


def finding(page):
    return page.locator("h1:visible")


def stage(page, panel):
    """A figure's grid, once it is drawn."""
    found = page.locator(f'[data-panel="{panel}"] .stage[data-view]:visible')
    found.wait_for()
    return found
