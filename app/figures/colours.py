"""Colours for threads and values. The hues are Okabe and Ito's, chosen for colour-blind readers."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np

from ...layouts.core.digits import Ints
from ...layouts.core.errors import LayoutError
from ...layouts.core.layout import Layout
from ...layouts.core.wording import quoted
from ..states import Colour
from .figure import Key

MODES: tuple[str, ...] = get_args(Colour)[1]
GREY = "#8a8f98"
HUES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", GREY)
ROLES = {"warp": "#7b61c9", "lane": "#d55e00", "value": "#1797a8", "other": GREY}  # No warp's hue.
HOLE = "#e5484d2b"
EMPTY = f"{GREY}24"  # A slot, word or cell that holds nothing.
GOOD, BAD = "#009e73", "#d1495b"
_RAMP = ("#3b2f80", "#2c6fa3", "#1fa187", "#8fd044", "#fde725")  # Lightness rises steadily.
_SHADES = 64


class Paint(NamedTuple):
    """Slot (thread, value) has the colour palette[classes[thread]], or palette[classes[value]]."""

    by_value: bool
    classes: Ints
    palette: tuple[str, ...]
    legend: tuple[Key, ...]


def channels(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:7]))


def mix(first: str, second: str, share: float) -> str:
    """`first`, moved a share of the way to `second`."""
    pairs = zip(channels(first), channels(second), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


PASTELS = tuple(mix(hue, "#ffffff", 0.25) for hue in HUES)


@lru_cache(4096)
def faded(colour: str, strength: float = 0.16) -> str:
    """A colour that lets the paper through, whichever the theme."""
    return f"{colour[:7]}{round(255 * strength):02x}"


@lru_cache(4096)
def solid(colour: str, paper: str = "#ffffff") -> str:
    """What a colour looks like on some paper."""
    return mix(paper, colour, int(colour[7:], 16) / 255) if colour[7:] else colour


def hues(count: int) -> tuple[str, ...]:
    """Colours for unordered things, such as buffers. They repeat after 21."""
    return tuple(mix(HUES[i % 7], "#ffffff", (0.15, 0.6, 0.38)[i // 7 % 3]) for i in range(count))


@lru_cache(256)
def ramp(count: int) -> tuple[str, ...]:
    """Colours for ordered things, from dark to light."""
    places = (divmod(step * (len(_RAMP) - 1) / max(count - 1, 1) * 0.9999, 1) for step in range(count))
    return tuple(mix(_RAMP[int(index)], _RAMP[int(index) + 1], share) for index, share in places)


# For where in its tile an element is: a hue for each band of rows, in a shade for each band of columns.
PLACE_SHADES = 4
PLACES = tuple(mix(hue, "#ffffff", share) for hue in ramp(16) for share in (0.8, 0.7, 0.6, 0.5))


def lightness(colour: str) -> float:
    """From 0 to 255."""
    red, green, blue = channels(colour)
    return 0.299 * red + 0.587 * green + 0.114 * blue


@lru_cache(4096)
def ink_on(colour: str) -> str:
    """Black or white, whichever reads better on a colour."""
    return "#000000" if lightness(solid(colour)) > 125 else "#ffffff"


@lru_cache(256)
def _shades(hue: str, count: int) -> tuple[str, ...]:
    return tuple(
        mix(hue, "#ffffff", 0.62 * (1 - step / (count - 1)) if count > 1 else 0.3) for step in range(count)
    )


def _grouped(threads: int, size: int, groups: int) -> tuple[Ints, list[tuple[str, ...]]]:
    """A hue for each group of `size` threads, from light to dark within it."""
    shades, used = min(size, _SHADES), min(groups, len(HUES))
    group, member = np.divmod(np.arange(threads), size)
    classes = group % groups % used * shades + member * shades // size
    return classes.astype(np.int32), [_shades(hue, shades) for hue in HUES[:used]]


def warp_name(layout: Layout, number: int) -> str:
    """`number` counts through all CTAs, while a warp is named within its own."""
    cta, warp = divmod(number, max(layout.warps // layout.ctas, 1))
    return f"CTA {cta}, warp {warp}" if layout.ctas > 1 else f"warp {warp}"


def warp_labels(layout: Layout) -> tuple[str, ...]:
    """As `warp_name` numbers them, and short enough for a cell."""
    places = (divmod(number, max(layout.warps // layout.ctas, 1)) for number in range(layout.warps))
    return tuple(f"C{cta}W{warp}" if layout.ctas > 1 else f"W{warp}" for cta, warp in places)


def _warps_with_hue(layout: Layout, hue: int) -> str:
    each, following = layout.warps // layout.ctas, hue + len(HUES)
    if layout.ctas > 1 and each % len(HUES):  # The hues do not start again with each CTA.
        return warp_name(layout, hue) + ("…" if following < layout.warps else "")
    return f"warp {hue}, {following}…" if following < each else f"warp {hue}"


def paint(layout: Layout, mode: str) -> Paint:
    if mode not in MODES:
        raise LayoutError(f"cannot colour by {quoted(mode)}; use {', '.join(MODES)}")
    lanes, threads, values = max(layout.lanes, 1), layout.threads, max(layout.values, 1)
    if mode == "register":
        count = min(values, 256)
        palette = ramp(count)
        classes = (np.arange(values) * count // values).astype(np.int32)
        return Paint(
            True, classes, palette, (Key(_RAMP if count > 1 else palette, f"value 0 to {values - 1}"),)
        )
    if mode == "thread":
        palette = hues(21)
        key = Key(palette[:7], f"one colour for each thread, repeating after {len(palette)}")
        return Paint(False, np.arange(threads, dtype=np.int32) % len(palette), palette, (key,))
    if mode == "warp" and layout.warps > 1:
        classes, ramps = _grouped(threads, lanes, layout.warps)
        names = [_warps_with_hue(layout, hue) for hue in range(len(ramps))]
        note = [Key((), f"lane 0 (light) to {lanes - 1} (dark)")]
    else:  # One warp alone gains nothing from a hue of its own.
        size = -(-lanes // 4) if lanes > 8 else 1
        classes, ramps = _grouped(lanes, size, -(-lanes // size))
        classes = np.resize(classes, threads)
        spans = [(first, min(first + size, lanes) - 1) for first in range(0, lanes, size)]
        names = [f"lanes {first}–{last}" if last > first else f"lane {first}" for first, last in spans]
        note = []
    legend = [Key((shades[0], shades[-1]), name) for shades, name in zip(ramps, names, strict=True)]
    return Paint(False, classes, tuple(colour for shades in ramps for colour in shades), (*legend, *note))
