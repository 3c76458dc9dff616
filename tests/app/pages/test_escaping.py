"""Markup in every text field, editor, file name and link, on every page and tab, runs no script."""

import pytest
from support.browsing import address, drop
from support.sources import LOAD

from tilescope.app.pages import pages
from tilescope.app.states import STATES, stored_fields
from tilescope.layouts.core.query import Query

MARKUP = "\"'></script><img class=planted src=x onerror=window.ran=1><svg class=planted onload=window.ran=1>"
TEXT_BOXES = "input:not([type]):visible, input[type=text]:visible, input[type=search]:visible"


def stayed_text(page):
    page.wait_for_timeout(700)  # For the server's answer; there is no one sign that all of it is in.
    return not page.evaluate("window.ran") and not page.locator(".planted").count()


def fill_everything(page):
    for index in range(page.locator(TEXT_BOXES).count()):
        page.locator(TEXT_BOXES).evaluate_all(
            """(boxes, [index, text]) => {
                if (!boxes[index]) return;
                boxes[index].value = text;
                for (const name of ["input", "change"]) boxes[index].dispatchEvent(new Event(name, { bubbles: true }));
                boxes[index].dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
            }""",
            [index, MARKUP],
        )
    assert stayed_text(page)
    page.locator(".editor:visible .code").evaluate_all(
        "(all, text) => all.forEach(code => code.env.editor.setValue(text))", MARKUP
    )
    assert stayed_text(page)


@pytest.mark.parametrize("name", pages())
def test_in_fields_and_file_names(visit, name):
    page = visit(f"/?page={name}")
    assert stayed_text(page)
    tabs = page.get_by_role("tab").locator("visible=true")
    for index in range(max(tabs.count(), 1)):  # By place, since a title may hold a count that changes.
        tabs.evaluate_all("(tabs, index) => tabs[index]?.click()", index)
        page.wait_for_timeout(400)
        fill_everything(page)
    for files in ({f"{MARKUP}.hpp": f"using E = {LOAD};"}, {f"{MARKUP}.toml": MARKUP}, {MARKUP: b"\0\0\0\1"}):
        drop(page, files)
        assert stayed_text(page)


def test_in_links(visit, server):
    page = visit("#" + MARKUP)
    assert stayed_text(page)
    query = Query(
        ((MARKUP, f'static_assert(false, "{MARKUP[2:]}"); using E = {LOAD};'),),
        ((MARKUP, MARKUP),),
        *[MARKUP] * 3,
    )
    states = [{"page": MARKUP}]
    for name, kind in STATES.items():
        fields = stored_fields(kind)
        for stored in (query.stored(), query._replace(pick=None, operand=None, arch=None).stored()):
            states.append(
                {"page": name}
                | {key: stored for key, field in fields.items() if isinstance(field.default, Query)}
            )
        states.append(
            {"page": name}
            | {key: MARKUP for key, field in fields.items() if field.default == "" and takes(field)}
        )
    for state in states:
        page.goto(address(server, state))
        assert stayed_text(page), state


def takes(field):
    try:
        return field.read(MARKUP) == MARKUP
    except ValueError:
        return False
