"""A real server and a real Chromium, shared by all browser tests."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile

import pytest
from playwright.sync_api import expect, sync_playwright

from tilescope.app.server import links

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE = 60_000  # Milliseconds. Nothing waits this long unless it has failed.
expect.set_options(timeout=PATIENCE)


@contextlib.contextmanager
def serving(*arguments, port=0):
    """Run `tilescope ARGUMENTS`, then kill it; gives its address, with a trailing slash, and its log."""
    command = [sys.executable, "-m", "tilescope", *arguments, "--port", str(port), "--no-browser"]
    with tempfile.NamedTemporaryFile("a+") as log:
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, start_new_session=True
        )
        try:
            found = next(filter(None, (re.search(r"http://\S+/", line) for line in process.stdout)), None)
            log.seek(0)
            assert found, log.read()
            yield found[0], log
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            process.stdout.close()


@contextlib.contextmanager
def chromium():
    """The Chromium on PATH, or else Playwright's own."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def address(base, where):
    """`where` is a page's state, or a path such as '/?page=compare'."""
    return base + (where.lstrip("/") if isinstance(where, str) else "#" + links.encode(where))


def watched(context, base, faults):
    """A new tab, whose console errors and outside requests are added to `faults`."""
    page = context.new_page()
    page.set_default_timeout(PATIENCE)
    own = ("/".join(base.split("/")[:3]), "data:", "blob:", "file:")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    return page


@pytest.fixture(scope="session")
def running():
    with serving("serve") as found:
        yield found


@pytest.fixture(scope="session")
def server(running):
    return running[0]


@pytest.fixture(scope="session")
def browser():
    with chromium() as found:
        yield found


@pytest.fixture(scope="session")
def profile(browser):
    """One profile for most tests, so that the browser caches Panel's scripts."""
    return browser.new_context(
        viewport={"width": 1280, "height": 720}, permissions=["clipboard-read", "clipboard-write"]
    )


@pytest.fixture
def visit(running, browser, profile):
    """Opens a tab; with options such as color_scheme, or fresh=True, in a new browser profile.

    The test fails on a console error, an outside request, or a traceback or warning in the server's log.
    """
    (base, log), faults, opened = running, [], []
    start = log.seek(0, os.SEEK_END)

    def open_tab(where="/", fresh=False, before=lambda page: None, **options):
        context = profile
        if fresh or options:
            context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        page = watched(context, base, faults)
        opened.append(page if context is profile else context)
        before(page)
        page.goto(address(base, where))
        page.locator(".bar[data-page]").wait_for()
        return page

    yield open_tab
    for thing in opened:
        thing.close()
    log.seek(start)
    written = log.read()
    assert "Traceback" not in written and "Warning" not in written, written
    assert not faults


def go_to(page, title):
    page.get_by_role("navigation", name="Pages").get_by_role("button", name=title).click()
    expect(page).to_have_title(f"{title} · tilescope")


def hand_to(page, title):
    page.get_by_role("group", name="Open in").get_by_role("button", name=title).click()
    expect(page).to_have_title(f"{title} · tilescope")


def field(page, label):
    """The visible list or text box with this label."""
    return page.get_by_label(label, exact=True).locator("visible=true")


def editor(page, title="Source"):
    return page.locator(f'.editor[data-title="{title}"]:visible')


def paste(page, text, title="Source"):
    """Select all of an editor's text, and paste over it."""
    editor(page, title).locator(".ace_content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)


def editor_text(page, title="Source"):
    return editor(page, title).locator(".code").evaluate("code => code.env.editor.getValue()")


def drop(page, files, on=None):
    """Drop {name: bytes or str} on a locator, or else on the page outside any editor."""
    listed = [[name, list(data.encode() if isinstance(data, str) else data)] for name, data in files.items()]
    transfer = page.evaluate_handle(
        """files => {
            const transfer = new DataTransfer();
            for (const [name, bytes] of files) transfer.items.add(new File([Uint8Array.from(bytes)], name));
            return transfer;
        }""",
        listed,
    )
    (on or page.locator("body")).dispatch_event("drop", {"dataTransfer": transfer})


def paste_on_page(page, text):
    """Paste with the focus in no box."""
    page.evaluate(
        """text => {
            const clipboardData = { getData: () => text };
            document.body.dispatchEvent(Object.assign(new Event("paste", { bubbles: true }), { clipboardData }));
        }""",
        text,
    )


def cell(stage, row, column):
    """The centre of a grid's cell, on the page."""
    view, box = json.loads(stage.get_attribute("data-view")), stage.bounding_box()
    return (
        box["x"] + view["left"] + (column + 0.5 - view["x"]) * view["cw"],
        box["y"] + view["top"] + (row + 0.5 - view["y"]) * view["ch"],
    )


def link_of(page):
    """The address, once it has caught up with the page."""
    return page.locator(".bar:not([data-waiting])").evaluate("() => location.href")


def go_back(page):
    link_of(page)
    page.go_back()


def state_in(page):
    return links.decode(link_of(page).partition("#")[2].partition("&z=")[0])
