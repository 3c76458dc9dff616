"""A layout as the browser's grids take it."""

from __future__ import annotations

import hashlib
import json
import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from ...layouts.analysis.ownership import vector
from ...layouts.core.digits import Digit, Ints
from ...layouts.core.layout import Layout
from ..figures.colours import PLACE_SHADES, PLACES, ink_on, paint, warp_labels
from ..figures.ownership import MOST_WARPS_NAMED, Look
from ..figures.projection import places_legend, project
from ..figures.structure import Level, levels

_SHORT = 2048  # Numbers that arrive sooner as they are than packed.


def pack(numbers: Ints) -> bytes:
    """Differences, deflated: a layout's are so regular that a million take a few kilobytes."""
    return zlib.compress(np.diff(numbers.ravel(), prepend=np.int32(0)).astype("<i4", copy=False).tobytes(), 1)


def _level(level: Level) -> dict[str, Any]:
    digits = {
        name: [digit[:2] for digit in getattr(level, name)]
        for name in ("rows", "columns", "within", "copies")
    }
    return level._asdict() | digits


def _warps(layout: Layout, found: tuple[Level, ...]) -> tuple[str, ...]:
    """Their labels. Those of the block's level name the warps with copies too."""
    if found and found[0].name == "block":
        return found[0].labels
    return warp_labels(layout) if layout.warps <= MOST_WARPS_NAMED else ()


def table(layout: Layout, axes: tuple[int, ...] | None) -> dict[str, Any]:
    view = project(layout, axes)
    facts = {name: getattr(layout, name) for name in ("shape", "threads", "values", "lanes", "ctas", "slots")}
    facts |= {"order": view.order, "rows": view.rows._asdict(), "columns": view.columns._asdict()}
    facts |= {"vector": max(vector(layout)[0], 1), "group": layout.group_shape}
    found = levels(layout, view.order)
    facts |= {"levels": [_level(level) for level in found], "warps": _warps(layout, found)}
    keys = [key._asdict() for key in places_legend(layout, axes)]
    facts["places"] = {"palette": PLACES, "shades": PLACE_SHADES, "legend": keys}
    if layout.has_digits:
        strides, digits = layout.strides(view.order), layout.thread_digits + layout.value_digits
        facts["digits"] = [[d.size, 0 if d.axis is None else d.step * strides[d.axis]] for d in digits]
    sent = {
        "facts": json.dumps(facts),
        "packed": None if layout.has_digits else pack(layout.elements(view.order)),
    }
    # Equal keys mean equal tables, so the browser need not be sent one twice.
    return sent | {"key": hashlib.sha256(repr(sent).encode()).hexdigest()}


@lru_cache(maxsize=64)
def _colours(threads: int, values: int, lanes: int, mode: str) -> dict[str, Any]:
    """As one string, since Bokeh would check and convert every entry of a list."""
    thread, value = (Digit(threads, None),), (Digit(values, None),)
    colours = paint(
        Layout(shape=(1,), dims=("",), lanes=lanes, thread_digits=thread, value_digits=value), mode
    )
    short = colours.classes.size <= _SHORT
    facts = {
        "by_value": colours.by_value,
        "classes": colours.classes.tolist() if short else None,
        "palette": colours.palette,
        "inks": [ink_on(colour) for colour in colours.palette],
        "legend": [key._asdict() for key in colours.legend],
    }
    return {"colours": json.dumps(facts), "packed": None if short else pack(colours.classes)}


def look(layout: Layout, chosen: Look, key: str) -> dict[str, Any]:
    isolated = {"warp": chosen.warp, "thread": chosen.thread, "value": chosen.value}
    return {"key": key, **isolated, **_colours(layout.threads, layout.values, layout.lanes, chosen.colour)}
