"""Text to a table of a million slots, beside one array addition; and growth from 2^18 to 2^22 slots."""

import sys
import tracemalloc

import numpy as np
from timing import load_text, medians, verdict

import tilescope as ts

SIDES = (512, 1024, 2048)
SLACK = 1.5  # Time for each slot may grow this much, as the table outgrows the processor's caches.


def peak_bytes(text: str) -> int:
    tracemalloc.start()
    assert ts.parse(text).coords.size
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> bool:
    source, met = load_text(1024), True
    layout = ts.parse(source)
    first, second = (np.ones(layout.coords.shape, np.int32) for _ in range(2))
    for name, text in (("a bare encoding", layout.to("ck")), ("source with symbols", source)):
        ours, added = medians(301, lambda text=text: ts.parse(text).coords, lambda: first + second)
        figures = (
            f"{ours * 1e3:.2f} ms, adding two arrays {added * 1e3:.2f} ms: {ours / added:.1f}x (target 3x)"
        )
        met &= verdict(ours <= 3 * added, f"{name} to a 1024x1024 table: {figures}")

    texts = [load_text(side) for side in SIDES]
    times = medians(31, *(lambda text=text: ts.parse(text).coords for text in texts))
    for name, unit, amounts in (
        ("time", "ns", [t * 1e9 for t in times]),
        ("memory", "B", list(map(peak_bytes, texts))),
    ):
        each = [amount / side**2 for amount, side in zip(amounts, SIDES, strict=True)]
        figures = ", ".join(f"{amount:.1f} {unit}" for amount in each)
        met &= verdict(
            max(each) <= SLACK * each[0], f"{name} for each slot at 2^18, 2^20 and 2^22: {figures}"
        )
    return met


if __name__ == "__main__":
    sys.exit(not main())
