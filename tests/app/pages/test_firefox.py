"""The journeys of test_journeys.py, in Firefox, with a reload and a cut socket on the way."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.firefox import CONTROL, firefox
from support.sources import HEADER, LOAD_NAMES

SETTLED = "body[data-answer=current] .bar:not([data-waiting])"
CUT_ON_SEND = "() => { WebSocket.prototype.send = ((send) => function () { WebSocket.prototype.send = send; this.close(); })(WebSocket.prototype.send) }"


def journeys(base, folder):
    with firefox(folder) as tab:
        tab.go(base)
        tab.see("h1", "128×64")
        tab.drop("policy.hpp", HEADER)
        tab.see(".count.missing")
        for name, value in LOAD_NAMES.items():
            tab.fill(name, str(value))
        tab.see(SETTLED)
        tab.see("h1", "128×64")
        tab.run(CUT_ON_SEND)
        tab.fill("Element", "17,40")
        tab.see(".holders", "warp 2, lane 13, thread 141")
        tab.see("body[data-answer=current]")
        tab.click(".strip button", "Shared memory")
        tab.fill("Type", "half_t")
        tab.see("h1", "conflict-free")
        tab.click("nav button", "Explore")
        tab.see(".bar[data-page=explore]")
        tab.see("h1", "threads hold")
        tab.choose("Layout (2 found)", "Read")
        tab.see("h1", "16×32")
        tab.click(".strip button", "Shared memory")
        tab.see("h1", "4-way")
        tab.click("button", "Apply the best fix")
        tab.until("() => !found('h1', '4-way')")
        tab.click("button", "Export")
        tab.see("dialog .size", " px")  # The dialog has its last size, so the next click lands.
        tab.click(".formats label", "PDF")
        tab.see("dialog .preview:not(.waiting) img")
        tab.see("dialog .size", " in")
        tab.click("button", "Download")
        tab.until("() => found('dialog button.primary', 'Download')?.disabled === false")
        tab.click("dialog button", "Close")

        tab.click("nav button", "Instructions")
        tab.fill("Search", "mfma 32x32x8 f16 gfx942")
        tab.see("h1", "v_mfma_f32_32x32x8")
        tab.click("button", "Block GEMM")
        tab.fill("or tile M×N×K", "128x128x32")
        tab.see(".facts", "128 × 128 × 32")
        tab.click(".strip button", "Compare")
        tab.see("pre", "#ttg.")

        tab.click("nav button", "Tensor memory")
        tab.choose("Head dim", "256")
        tab.see("h1", "768 columns")
        tab.see(SETTLED)
        tab.click("td", "Set stages = 1")
        tab.see("h1", "Fits: 512 columns")
        tab.see(SETTLED)
        tab.reload()
        tab.see("h1", "Fits: 512 columns")
        tab.see(SETTLED)
        tab.see(".undo[aria-disabled=false]")
        tab.keys("z", held=CONTROL)
        tab.see("h1", "768 columns")
        tab.click("nav button", "Explore")
        tab.see("h1", "16×32")
        return tab.faults


@pytest.mark.browser
def test_the_journeys_in_firefox(server, tmp_path):
    with ThreadPoolExecutor(1) as thread:  # Playwright's event loop may be running in this one.
        assert thread.submit(journeys, server, tmp_path).result() == []
    assert [path.read_bytes()[:4] for path in tmp_path.glob("*.pdf")] == [b"%PDF"]
