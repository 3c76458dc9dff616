"""Text to a file: a fully labelled 64x64 SVG beside tensor-layouts', and the sizes of 256x256 files."""

import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
from tensor_layouts import Layout
from timing import load_text, medians, verdict

import tilescope as ts

matplotlib.use("agg")

N = 64


def export(text: str, path: Path, **options: object) -> None:
    ts.export(ts.parse(text), path, **options)


def beside_the_peer(folder: Path) -> bool:
    from tensor_layouts.viz import draw_tv_layout

    ours, theirs, text = folder / "ours.svg", folder / "theirs.svg", load_text(N)
    same = Layout(((8, 8, 4), (8, 2)), ((8 * N, 1, 8), (N, 32)))
    coords = ts.parse(text).coords
    assert (coords[..., 0] + N * coords[..., 1]).tolist() == [
        [same(t, v) for v in range(16)] for t in range(256)
    ]
    draw_tv_layout(Layout((2, 2), (2, 1)), theirs)  # Neither side is charged for its imports.
    export(text, ours)
    slow, fast = medians(
        3,
        lambda: draw_tv_layout(same, theirs, colorize=True, grid_shape=(N, N)),
        lambda: [export(text, ours, labels="all") for _ in range(10)],
    )
    fast /= 10
    assert all(len(re.findall(rf">{sign}\d", ours.read_text())) == N * N for sign in "Tv")
    small, large = ours.stat().st_size, theirs.stat().st_size
    times = f"{fast * 1e3:.1f} ms, tensor-layouts {slow:.1f} s: {slow / fast:.0f}x (target 200x)"
    sizes = f"{small / 1e3:.0f} kB, tensor-layouts {large / 1e3:.0f} kB: 1/{large / small:.1f} (target 1/10)"
    return verdict(slow / fast >= 200, f"a labelled {N}x{N} SVG: {times}") & verdict(
        large / small >= 10, f"its size: {sizes}"
    )


def large_files(folder: Path) -> bool:
    random = np.random.default_rng(0)
    swizzled = [(1 << bit, 1 << (bit + 3) % 8) for bit in range(8)] + [(0, 1 << bit) for bit in range(8)]
    shuffled = np.stack(np.divmod(random.permutation(256 * 256), 256), -1).reshape(256, 256, 2)
    facts = {"shape": (256, 256), "dims": ("row", "col"), "lanes": 32}
    cases = (
        ("loaded in vectors of 8", ts.parse(load_text(256)), True),
        ("with a new thread in every cell", ts.Layout.from_bases(swizzled[8:], swizzled[:8], **facts), True),
        # No kernel has this one: its table alone is 120 kB of noise, so only its SVG has a target.
        ("shuffled at random", ts.Layout.from_table(shuffled, **facts), False),
    )
    met = True
    for name, layout, regular in cases:
        for ending, limit in (("svg", 1000), ("html", 200))[: 1 + regular]:
            path = folder / f"large.{ending}"
            (seconds,) = medians(5, partial(ts.export, layout, path))
            size = path.stat().st_size / 1e3
            figures = f"{size:.0f} kB (target {limit} kB), in {seconds * 1e3:.0f} ms"
            met &= verdict(size < limit, f"256x256 {ending.upper()}, {name}: {figures}")
    return met


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return large_files(Path(folder)) & beside_the_peer(Path(folder))


if __name__ == "__main__":
    sys.exit(not main())
