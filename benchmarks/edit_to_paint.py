"""Explore in Chromium: an edit beside a bare Panel round trip, and hover and zoom beside one frame."""

import statistics
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page
from timing import load_text, verdict

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
from support.browsing import address, chromium, serving  # noqa: E402

ROUNDS = 25
FRAME_MS = 1000 / 60


def opened(page: Page, url: str, selector: str) -> Page:
    page.add_init_script(path=HERE / "in_page.js")
    page.goto(url)
    page.locator(selector).first.wait_for(timeout=120_000)
    page.wait_for_timeout(1500)
    return page


def timed(page: Page, timer: str, first: str, second: str, text: str) -> float:
    page.bring_to_front()
    elements = [page.locator(selector).first.element_handle() for selector in (first, second)]
    return page.evaluate("([timer, ...rest]) => timers[timer](...rest)", [timer, *elements, text])


def edits(ours: Page, theirs: Page) -> bool:
    times: tuple[list[float], list[float]] = [], []
    for turn in range(ROUNDS):
        text = "48"[turn % 2]  # The vector's width, which changes the whole table.
        times[0].append(timed(ours, "edit", ".editor .code", ".views", text))
        times[1].append(timed(theirs, "echo", "input", ".echo", str(turn)))
    edit, bare = map(statistics.median, times)
    figures = f"{edit:.0f} ms, a bare Panel round trip {bare:.0f} ms: {edit / bare:.1f}x (target 2x)"
    return verdict(edit <= 2 * bare, f"edit to paint at 256x256: {figures}")


def beside_a_heavy_visitor(ours: Page, heavy: Page) -> bool:
    heavy.locator(".editor .code").evaluate("code => timers.pester(code)")
    times = [timed(ours, "edit", ".editor .code", ".views", "84"[turn % 2]) for turn in range(ROUNDS)]
    figures = f"{statistics.median(times):.0f} ms, at worst {max(times):.0f} ms (target 1 s)"
    return verdict(max(times) <= 1000, f"the same, while another visitor keeps editing 3.6 MB: {figures}")


def pointing(page: Page, size: int, sent: list[object]) -> bool:
    sent.clear()
    met, stage = True, page.locator(".views .tile .stage")
    for name, kind in (("hover", "pointermove"), ("zoom", "wheel")):
        times = sorted(stage.evaluate("(stage, kind) => timers.point(stage, kind, 60)", kind))
        typical, slow = statistics.median(times), times[int(0.95 * len(times))]
        figures = (
            f"{typical:.1f} ms, p95 {slow:.1f} ms (a frame is {FRAME_MS:.1f}); {len(sent)} messages sent"
        )
        met &= verdict(slow <= FRAME_MS and not sent, f"{name} at {size}x{size}: {figures}")
    return met


def main() -> bool:
    peer = subprocess.Popen([sys.executable, HERE / "bare_panel.py"], stdout=subprocess.PIPE, text=True)
    try:
        with serving("serve") as (base, _), chromium() as browser:
            context = browser.new_context(viewport={"width": 1280, "height": 720})
            theirs, met = opened(context.new_page(), peer.stdout.readline().strip(), ".echo"), True
            for size in (256, 1024):
                page, sent = context.new_page(), list[object]()
                page.on(
                    "websocket",
                    lambda socket, sent=sent: socket.on("framesent", lambda data: sent.append(data)),
                )
                opened(page, address(base, {"source": load_text(size)}), ".views[data-drawn] [data-view]")
                met &= pointing(page, size, sent)
                if size == 256:
                    page.get_by_label("Show all").first.click()
                    met &= edits(page, theirs)
                    with browser.new_context() as other:
                        met &= beside_a_heavy_visitor(
                            page, opened(other.new_page(), base, ".views[data-drawn]")
                        )
                page.close()
        return met
    finally:
        peer.kill()


if __name__ == "__main__":
    sys.exit(not main())
