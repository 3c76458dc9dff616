"""What app/server/tuning.py does for speed, beside the same without it."""

import asyncio
import contextlib
import gc
import sys

from timing import medians, verdict
from visitors import Visitor
from workshop import started

from tilescope.app.server import pool
from tilescope.app.server.tuning import tune_process

FOR_SESSIONS = (
    "remember_defaults",
    "remember_parameters",
    "remember_resources",
    "trust_panel",
    "share_parameters",
)
SERVER_WITHOUT = """import sys
from tilescope.app.cli import main
from tilescope.app.server import tuning
setattr(tuning, sys.argv[1], lambda: None)
main(["serve", "--port", "0", "--no-browser"])
"""


def sessions() -> bool:
    """A server with every change, and one without each, take turns to open Explore."""
    with contextlib.ExitStack() as stack:
        servers = (started(["-c", SERVER_WITHOUT, name], r"http\S+/") for name in ("nothing", *FOR_SESSIONS))
        urls = [stack.enter_context(server)[1][0] for server in servers]
        with asyncio.Runner() as runner:
            tuned, *others = medians(41, *(lambda url=url: runner.run(Visitor(url).join()) for url in urls))
    met = True
    for name, without in zip(FOR_SESSIONS, others, strict=True):
        figures = f"{tuned * 1e3:.0f} ms, without {name} {without * 1e3:.0f} ms (target: 2 ms less)"
        met &= verdict(tuned + 0.002 <= without, f"a new session: {figures}")
    return met


def job_beside_a_busy_loop() -> None:
    future = pool.submit(int)
    while not future.done():
        pass


def main() -> bool:
    steps = {
        "an empty job while the event loop is busy": job_beside_a_busy_loop,
        "a full garbage collection": gc.collect,
    }
    met = sessions()
    pool.submit(int).result()
    before = [medians(21, step)[0] for step in steps.values()]
    tune_process()
    for (what, step), untuned in zip(steps.items(), before, strict=True):
        (tuned,) = medians(21, step)
        figures = f"{tuned * 1e3:.1f} ms, untuned {untuned * 1e3:.1f} ms (target: half)"
        met &= verdict(2 * tuned <= untuned, f"{what}: {figures}")
    return met


if __name__ == "__main__":
    sys.exit(not main())
