"""What app/server/tuning.py does for speed, beside the same without it."""

import gc
import sys

import panel as pn
import panel_material_ui as mui
from bokeh.document import Document
from panel.util.parameters import edit_readonly
from timing import medians, verdict

from tilescope.app.server import pool
from tilescope.app.server.tuning import tune_process, unlink_busy

VISITORS = 20


def flip_busy() -> None:
    """Panel does this around each message from a browser."""
    with edit_readonly(pn.state):
        pn.state.busy = True
        pn.state.busy = False


def job_beside_a_busy_loop() -> None:
    future = pool.submit(int)
    while not future.done():
        pass


def main() -> bool:
    steps = {
        f"the busy flag, with {VISITORS} pages open": flip_busy,
        "an empty job while the event loop is busy": job_beside_a_busy_loop,
        "a full garbage collection": gc.collect,
    }
    pages = {Document(): mui.Page(main=["a"]) for _ in range(VISITORS)}
    for document, page in pages.items():
        document.add_root(page.get_root(document))
    pool.submit(int).result()
    before = [medians(21, step)[0] for step in steps.values()]
    for page in pages.values():
        unlink_busy(page)
    tune_process()
    met = True
    for (what, step), untuned in zip(steps.items(), before, strict=True):
        (tuned,) = medians(21, step)
        figures = f"{tuned * 1e3:.1f} ms, untuned {untuned * 1e3:.1f} ms (target: half)"
        met &= verdict(2 * tuned <= untuned, f"{what}: {figures}")
    return met


if __name__ == "__main__":
    sys.exit(not main())
