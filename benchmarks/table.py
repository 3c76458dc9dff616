"""Text to a full 256x256 table, beside tensor-layouts. Nothing is cached on either side."""

import sys

import numpy as np
from tensor_layouts import Layout
from timing import load_text, medians, verdict

import tilescope as ts

N = 256
K0 = N // 8
M2 = 64 // K0
M0 = N // (4 * M2)


def peer() -> list[int]:
    layout = Layout(((K0, M2, 4), (8, M0)), ((8 * N, 1, M2), (N, 4 * M2)))
    return [layout(thread, value) for thread in range(256) for value in range(N * N // 256)]


def main() -> bool:
    source = load_text(N)
    numeric = ts.parse(source).to("ck")
    coords = ts.parse(source).coords
    assert np.array_equal(
        (coords[..., 0] + N * coords[..., 1]).ravel(), peer()
    )  # CuTe counts down the columns.
    met = True
    for name, text in (("a bare encoding", numeric), ("source with symbols", source)):
        # Ten at a time, since one alone would mostly time the caches that the peer has just emptied.
        theirs, ours = medians(9, peer, lambda text=text: [ts.parse(text).coords.size for _ in range(10)])
        ours /= 10
        figures = (
            f"{ours * 1e3:.2f} ms, tensor-layouts {theirs * 1e3:.0f} ms: {theirs / ours:.0f}x (target 200x)"
        )
        met &= verdict(theirs / ours >= 200, f"{name} to a {N}x{N} table: {figures}")
    return met


if __name__ == "__main__":
    sys.exit(not main())
