"""What app/server/tuning.py does for speed, beside the same without it."""

import gc
import sys

from timing import medians, verdict

from tilescope.app.server import pool
from tilescope.app.server.tuning import tune_process


def job_beside_a_busy_loop() -> None:
    future = pool.submit(int)
    while not future.done():
        pass


def main() -> bool:
    steps = {
        "an empty job while the event loop is busy": job_beside_a_busy_loop,
        "a full garbage collection": gc.collect,
    }
    pool.submit(int).result()
    before = [medians(21, step)[0] for step in steps.values()]
    tune_process()
    met = True
    for (what, step), untuned in zip(steps.items(), before, strict=True):
        (tuned,) = medians(21, step)
        figures = f"{tuned * 1e3:.1f} ms, untuned {untuned * 1e3:.1f} ms (target: half)"
        met &= verdict(2 * tuned <= untuned, f"{what}: {figures}")
    return met


if __name__ == "__main__":
    sys.exit(not main())
