"""The way that data takes and the marks on the source, for kernel_flow.js and line_marks.js."""

from __future__ import annotations

import base64
from functools import lru_cache
from typing import Any

import numpy as np

from ....layouts.analysis.check.report import Operand, Part, Stop
from ...figures.colours import hues
from ...figures.figure import Grid
from ...figures.kernel.focus import Focus, problem_key
from ...figures.kernel.grids import VECTOR_BITS, banks_of, layout_grid, memory_grid
from ...figures.kernel.overview import card
from ...figures.kernel.pictures import stop_words
from ...figures.kernel.stages import MARKS, Column, Stage, Stages, lines_of, urgency
from ...figures.tmem.plan import map_grid

_SIDE = 64  # A thumbnail has at most this many cells each way.
_MOST_THUMBNAILS = 48
_MOST_PROBLEMS = 50
_SIGNS = {"wrong": "✕", "costly": "▲", "unknown": "?", "good": "•"}


def _shown_view(stage: Stage) -> Part | Operand | None:
    """The view on a stage's thumbnail. An MMA's last operand is its accumulator, where that is known."""
    return stage.views[-1] if stage.views else None


def _small_grid(stages: Stages, stage: Stage) -> Grid | None:
    view, tmem = _shown_view(stage), stages.kernel.tmem
    if stage.column is Column.TENSOR_MEMORY and tmem:
        return map_grid(tmem)
    if view and view.layout:
        return layout_grid(view, None, "tile", "")
    if isinstance(view, Part) and view.memory and view.memory.dtype:
        return memory_grid(
            view.memory, banks_of(stages.kernel), None, "tile", "", VECTOR_BITS // view.memory.bits
        )
    return None


@lru_cache(8)
def _thumbnails(stages: Stages) -> dict[str, dict[str, Any]]:
    found = {}
    for stage in sorted(stages.all, key=urgency)[:_MOST_THUMBNAILS]:
        if grid := _small_grid(stages, stage):
            classes = grid.classes[tuple(slice(None, None, -(-side // _SIDE)) for side in grid.classes.shape)]
            used, numbers = np.unique(classes, return_inverse=True)
            found[stage.key] = {
                "columns": classes.shape[1],
                "palette": [grid.palette[index] if index >= 0 else "#00000000" for index in used.tolist()],
                "cells": base64.b64encode(numbers.astype("<u2").tobytes()).decode(),
            }
    return found


def _spot(stage: Stage, stop: Stop) -> list[float] | None:
    """Where the followed element is on a thumbnail, in shares of its height and width."""
    if stop.view is not _shown_view(stage) or not stop.view.window or len(stop.at) != 2:
        return None
    return [(at + 0.5) / length for at, length in zip(stop.at, stop.view.window.shape, strict=True)]


def _takes_unseen(focus: Focus, stage: Stage) -> bool:
    """Whether a product takes the followed element with no layout of its own, as through a descriptor."""
    passed = {one for one, _ in focus.stops}
    is_linked = any(stage in pair and passed & {*pair} for pair in focus.stages.links)
    return stage.column in (Column.PRODUCT, Column.TENSOR_MEMORY) and is_linked


def _card(focus: Focus, stage: Stage, stop: Stop | None) -> dict[str, Any]:
    place, name, badge = card(focus.stages, stage)
    tensors = focus.stages.tensors
    where, cost = stage.where, stage.access.cost if stage.access else ""
    said = [focus.stages.called(stage), stage.action, cost] if where else [place, name]
    return {
        "key": stage.key,
        "tensor": stage.tensor,
        "colour": hues(len(tensors))[tensors.index(stage.tensor)] if stage.tensor in tensors else "",
        "place": place,
        "name": name,
        "badge": badge,
        "mark": stage.mark,
        "title": ": ".join(filter(None, said)),
        "thumbnail": _thumbnails(focus.stages).get(stage.key),
        "passed": bool(focus.stops) and not stop and not _takes_unseen(focus, stage),
        "stop": stop and stop_words(focus, stop).split("; "),
        "spot": stop and _spot(stage, stop),
    }


def flow(focus: Focus) -> dict[str, Any]:
    stages, stops = focus.stages, dict(reversed(focus.stops))
    problems = [
        {
            "key": problem_key(number),
            "place": stages.called(one, "Line"),
            "text": one.text,
            "chosen": one is focus.problem,
        }
        for number, one in enumerate(focus.kernel.problems[:_MOST_PROBLEMS])
    ]
    return {
        "problems": problems,
        "columns": [
            [name, [_card(focus, one, stops.get(one)) for one in own]] for name, own in stages.columns
        ],
        "links": [[first.key, second.key] for first, second in stages.links],
        "chosen": focus.stage and focus.stage.key,
        "following": bool(stops),
    }


def line_marks(focus: Focus) -> list[dict[str, Any]]:
    """One for each line that has a stage or a problem. `keys` is what clicks on it choose, in turn."""
    stages, kernel = focus.stages, focus.kernel
    places = [(one.file, one.line) for one in kernel.problems]
    places += [at for one in stages.all for at in lines_of(one)]
    where = focus.problem or (focus.stage and focus.stage.where)
    marks = []
    for place in dict.fromkeys(places):
        own = stages.at_line(*place)
        wrong = {
            problem_key(n): one for n, one in enumerate(kernel.problems) if (one.file, one.line) == place
        }
        mark = "wrong" if wrong else min((one.mark for one in own), key=MARKS.index)
        ways = (own[0].access.ways or 0) if own and own[0].access and mark == "costly" else 0
        said = [one.text for one in wrong.values()]
        said += [f"{one.action}: {one.access.cost if one.access else one.badge}" for one in own]
        badges = [one.kind for one in wrong.values()] + [one.badge for one in own]
        marks.append(
            {
                "file": place[0],
                "line": place[1],
                "mark": mark,
                "sign": f"{ways}×" if ways > 1 else _SIGNS[mark],
                "badge": "" if mark == "good" else badges[0],
                "title": "\n".join(said),
                "keys": [*wrong, *(one.key for one in own if not one.problems or not wrong)],
                "chosen": bool(where and (where.file, where.line) == place),
            }
        )
    return marks
