"""Compare two layouts of a 256x256 tile, beside the same answer from sets of owners in plain Python."""

import sys
from functools import partial

from timing import medians, verdict

import tilescope as ts

SHAPE = (256, 256)
MMA = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 2], instrShape = [16, 8]}>"
STORE = "gl.BlockedLayout([1, 8], [4, 8], [8, 1], [1, 0])"
SOURCES = {
    "one holder each": MMA,
    "two holders each": f"#ttg.dot_op<{{opIdx = 0, parent = {MMA}, kWidth = 2}}>",
}
TARGET = 5


def peer(a: ts.Layout, b: ts.Layout) -> int:
    """How many of b's values come from another warp."""
    warps: dict[int, set[int]] = {}
    for thread, elements in enumerate(a.elements().tolist()):
        for element in elements:
            warps.setdefault(element, set()).add(thread // a.lanes)
    rows = enumerate(b.elements().tolist())
    return sum(thread // b.lanes not in warps[element] for thread, elements in rows for element in elements)


def ours(a: ts.Layout, b: ts.Layout) -> int:
    return ts.compare(a, b).counts["shared"]


def main() -> bool:
    met, b = True, ts.parse(STORE, shape=SHAPE)
    for name, text in SOURCES.items():
        a = ts.parse(text, shape=SHAPE)
        assert ours(a, b) == peer(a, b)
        theirs, own = medians(9, partial(peer, a, b), partial(ours, a, b))
        figures = f"{own * 1e3:.1f} ms, sets of owners {theirs * 1e3:.0f} ms: {theirs / own:.0f}x"
        met &= verdict(theirs / own >= TARGET, f"compare at 256x256, {name}: {figures} (target {TARGET}x)")
    return met


if __name__ == "__main__":
    sys.exit(not main())
