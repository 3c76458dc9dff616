"""Every page can be worked with a screen reader, with the keyboard alone, and on a phone."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support.browsing import editor, editor_text, field, go_to, link_of
from support.locators import finding, press, see

from tilescope.app.pages import pages

AXE = Axe()


def serious(page):
    link_of(page)
    expect(page.locator("body")).to_have_attribute("data-answer", "current")
    found = AXE.run(page).response["violations"]
    return [
        f"{page.title()}: {one['id']}: {node['html'][:120]} {node['any'][:1] and node['any'][0]['message']}"
        for one in found
        if one["impact"] in ("serious", "critical")
        for node in one["nodes"][:4]
    ]


def test_axe_finds_nothing_serious_on_any_page(visit):
    page, found = visit(fresh=True), []
    for number, kind in enumerate(pages().values()):
        go_to(page, kind.title)
        page.locator("main").locator("h1:visible, h2:visible").first.wait_for()
        found += serious(page)
        if number < 2:  # Between them, these have each kind of control and of finding.
            page.get_by_label("Toggle theme").click()
            found += serious(page)
            page.get_by_label("Toggle theme").click()
    go_to(page, "Explore")
    press(page, "Export")
    page.get_by_alt_text("Preview").wait_for()
    assert not found + serious(page), "\n".join(found + serious(page))


def test_tab_passes_through_an_editor_unless_one_is_typing_in_it(visit):
    page = visit({"source": "v_mfma_f32_32x32x8_f16"})
    expect(finding(page)).to_contain_text("32×32")
    inside = editor(page).locator("textarea")
    editor(page).get_by_role("button", name="Open or drop files").focus()
    page.keyboard.press("Tab")
    expect(inside).to_be_focused()
    page.keyboard.press("Tab")
    expect(inside).not_to_be_focused()
    page.keyboard.press("Shift+Tab")
    for key in ("End", "Tab", "Escape", "Tab"):
        page.keyboard.press(key)
    expect(inside).not_to_be_focused()
    assert editor_text(page) == "v_mfma_f32_32x32x8_f16  "

    page.get_by_role("tab", name="Operations").press("Enter")
    page.get_by_role("button", name="Remove last").press("Enter")
    see(page, "No operation has been applied.")


def test_on_a_phone_a_link_opens_on_its_picture(visit):
    page = visit({"source": "v_mfma_f32_32x32x8_f16"}, viewport={"width": 390, "height": 800}, has_touch=True)
    expect(finding(page)).to_be_in_viewport(ratio=1)
    page.locator(".stage[data-view]:visible").first.tap()  # It would time out under a drawer.
    press(page, "Inputs")
    expect(field(page, "Operand")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
