"""A layout as the browser's grids take it."""

from __future__ import annotations

import hashlib
import zlib
from typing import Any

import numpy as np

from ...layouts.analysis.ownership import vector
from ...layouts.core.grouped import group_shape
from ...layouts.core.layout import Ints, Layout
from ..figures.colours import ink_on, paint
from ..figures.ownership import Look, project

_SHORT = 2048  # Numbers that arrive sooner as they are than packed.


def pack(numbers: Ints) -> bytes:
    """Differences, deflated: a layout's are so regular that a million take a few kilobytes."""
    return zlib.compress(np.diff(numbers.ravel(), prepend=np.int32(0)).astype("<i4", copy=False).tobytes(), 1)


def table(layout: Layout, axes: tuple[int, ...] | None) -> dict[str, Any]:
    view = project(layout, axes)
    facts = {name: getattr(layout, name) for name in ("shape", "threads", "values", "lanes", "ctas", "slots")}
    facts |= {"order": view.order, "rows": view.rows._asdict(), "columns": view.columns._asdict()}
    facts |= {"vector": max(vector(layout)[0], 1), "group": group_shape(layout)}
    if layout.has_digits:
        strides, digits = layout.strides(view.order), layout.thread_digits + layout.value_digits
        facts["digits"] = [[d.size, 0 if d.axis is None else d.step * strides[d.axis]] for d in digits]
    else:
        facts["elements"] = pack(layout.elements(view.order))
    # Equal keys mean equal tables, so the browser need not be sent one twice.
    return facts | {"key": hashlib.sha256(repr(facts).encode()).hexdigest()}


def look(layout: Layout, chosen: Look, key: str) -> dict[str, Any]:
    colours = paint(layout, chosen.colour)
    return {
        "key": key,
        "by_value": colours.by_value,
        "classes": colours.classes.tolist() if colours.classes.size <= _SHORT else pack(colours.classes),
        "palette": list(colours.palette),
        "inks": [ink_on(colour) for colour in colours.palette],
        "legend": [[list(entry.colours), entry.text] for entry in colours.legend],
        "warp": chosen.warp,
        "thread": chosen.thread,
        "value": chosen.value,
    }
