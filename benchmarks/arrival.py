"""Opening Explore, beside a Panel page with one text box; and for a whole class, beside a tuned page."""

import asyncio
import contextlib
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.sync_api import Browser, BrowserContext
from timing import verdict
from visitors import Visitor
from workshop import started
from workshop_clients import PanelClient

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
from support.browsing import chromium  # noqa: E402

STARTS, VISITS, CLASS = 5, 7, 100
NEWCOMERS = 4  # For one reading of the CPU time, which the system counts in steps of 10 ms.
# The time of the first frame that has each of some elements, in whatever shadow root.
WATCH = """(selectors) => {
  const has = (root, selector) => root.querySelector(selector)
    || [...root.querySelectorAll("*")].some((one) => one.shadowRoot && has(one.shadowRoot, selector));
  const seen = (selector) => new Promise(function look(resolve) {
    if (has(document, selector)) resolve(performance.now() / 1000);
    else requestAnimationFrame(() => look(resolve));
  });
  window.seen = Promise.all(selectors.map(seen));
}"""


class Side(NamedTuple):
    command: list[str]
    selectors: list[str]  # What is shown first, and what is there once the page can be used.


OURS = Side(
    ["-m", "tilescope", "serve", "--port", "0", "--no-browser"],
    [".first-picture[data-drawn]", ".stage[data-view]"],
)
BARE = Side([str(HERE / "bare_panel.py")], ["input", "input"])


def cpu(server: psutil.Process) -> float:
    return sum(sum(one.cpu_times()[:2]) for one in (server, *server.children(recursive=True)))


def visit(context: BrowserContext, url: str, side: Side) -> tuple[float, float, float]:
    """The clock's time as the visit began, and the seconds from then until each selector matched."""
    with context.new_page() as page:
        page.add_init_script(f"({WATCH})({side.selectors})")
        page.goto(url, wait_until="commit")
        first, usable = page.evaluate("window.seen")
        began = page.evaluate("performance.timeOrigin") / 1000
        page.wait_for_timeout(700)  # For what the server sends after the picture.
    return began, first, usable


def from_start(browser: Browser, side: Side) -> tuple[float, ...]:
    with browser.new_context() as context:
        start = time.time()
        with started(side.command, r"http\S+/") as (_, url):
            began, *delays = visit(context, url[0], side)
    return tuple(began - start + delay for delay in delays)


def from_running(browser: Browser, side: Side, server: psutil.Process, url: str) -> tuple[float, ...]:
    """The server's CPU for a new browser, and the delays of that browser's second visit."""
    before = cpu(server)
    for _ in range(NEWCOMERS - 1):
        with browser.new_context() as context:
            visit(context, url, side)
    with browser.new_context() as context:
        visit(context, url, side)
        return (cpu(server) - before) / NEWCOMERS, *visit(context, url, side)[1:]


def in_turns(rounds: int, *steps: Callable[[], Sequence[float]]) -> list[list[float]]:
    """The medians of each step's figures."""
    found = [[step() for step in steps] for _ in range(rounds)]
    return [[*map(statistics.median, zip(*own, strict=True))] for own in zip(*found, strict=True)]


async def crowd(kind: type[PanelClient], url: str) -> tuple[list[PanelClient], float, float]:
    """The clients, and the times at which they began and at which all had joined."""
    await asyncio.gather(*(kind(url).join() for _ in range(4)))
    await asyncio.sleep(2)
    clients, start = [kind(url) for _ in range(CLASS)], time.perf_counter()
    await asyncio.gather(*(client.join() for client in clients))
    return clients, start, time.perf_counter()


def a_class() -> bool:
    with started([str(HERE / "tuned_panel.py"), "2"], r"http\S+/") as (_, url):
        _, start, end = asyncio.run(crowd(PanelClient, url[0]))
    peer = end - start
    with started(OURS.command, r"http\S+/") as (_, url):
        visitors, start, end = asyncio.run(crowd(Visitor, url[0]))
    last = max(one.pictured for one in visitors) - start
    figures = f"the last picture after {last:.1f} s, and all can edit after {end - start:.1f} s"
    return verdict(last <= 1.25 * peer, f"{CLASS} at once: {figures}; the peer {peer:.1f} s (target 1.25x)")


def main() -> bool:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode, as Panel has.
    with chromium() as browser, contextlib.ExitStack() as stack:
        starts = in_turns(STARTS, lambda: from_start(browser, OURS), lambda: from_start(browser, BARE))
        steps = []
        for side in (OURS, BARE):
            server, url = stack.enter_context(started(side.command, r"http\S+/"))
            steps.append(lambda known=(side, server, url[0]): from_running(browser, *known))
            steps[-1]()
        (cost, warm, usable), (bare_cost, bare_warm, _) = in_turns(VISITS, *steps)
    (first, live), (bare_first, _) = starts
    verdicts = [
        verdict(
            cost <= 1.5 * bare_cost,
            f"a new browser: {cost:.3f} s of CPU, bare {bare_cost:.3f} s (target 1.5x)",
        ),
        verdict(
            warm <= bare_warm,
            f"a warm visit: {warm:.2f} s, live at {usable:.2f} s; bare {bare_warm:.2f} s (target 1x)",
        ),
        verdict(
            first <= 1.5 * bare_first,
            f"from the command: {first:.1f} s, live at {live:.1f} s; bare {bare_first:.1f} s (target 1.5x)",
        ),
        a_class(),
    ]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main())
