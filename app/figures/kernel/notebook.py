"""A checked kernel as Jupyter shows it: the report, and its pictures."""

from __future__ import annotations

import base64
from collections.abc import Callable
from html import escape
from typing import Any

from ....layouts.analysis.check.report import CheckedKernel
from ...states import KernelState
from ..figure import Figure
from . import overview
from .focus import Focus
from .pictures import PICTURES
from .stages import Stages, urgency

_MOST_PICTURES = 4
_TINTS = {"wrong": "#dc354530", "costly": "#e69f0030"}


def _image(figure: Figure, svg: bytes) -> str:
    """An image, not markup, so that no two pictures' ids can clash."""
    data = base64.b64encode(svg).decode()
    source = f"data:image/svg+xml;base64,{data}"
    return f'<p><img alt="{escape(figure.title)}" style="max-width:100%" src="{source}"></p>'


def _rows(stages: Stages) -> list[tuple[str, ...]]:
    """Each begins with its mark."""
    found: list[tuple[str, ...]] = []
    for stage in stages.all:
        if stage.where:
            cost = stage.access.cost if stage.access else stage.badge
            found.append((stage.mark, stages.called(stage), stage.action, cost))
    return found


def bundle(kernel: CheckedKernel, svg: Callable[[Figure], bytes]) -> dict[str, Any]:
    stages = Stages(kernel)
    said = [f"{stages.called(one)}: {one.text}" for one in kernel.problems]
    said += [f"Fix for {tile}: {tile.fixes[0].code} ({tile.fixes[0]})" for tile in kernel.tiles if tile.fixes]
    said += [f"Warning: {text}" for text in kernel.warnings] + kernel.notes
    rows = _rows(stages)
    table = "".join(
        f'<tr style="background:{_TINTS.get(mark, "none")}">'
        + "".join(f'<td style="text-align:left">{escape(cell)}</td>' for cell in cells)
        + "</tr>"
        for mark, *cells in rows
    )
    urgent = sorted(stages.all, key=urgency)
    chosen = [one for one in urgent if one.mark in _TINTS or one.key == "tmem"] or urgent[:1]
    focuses = (Focus(stages, KernelState(chosen=one.key)) for one in chosen[:_MOST_PICTURES])
    figures = [PICTURES[focus.view](focus).figure for focus in focuses if focus.view in PICTURES]
    html = (
        f"<p><b>{escape(kernel.name)}: {escape(kernel.headline)}</b> {escape(kernel.verdict)}</p>"
        + "".join(f'<p style="white-space:pre-wrap">{escape(text)}</p>' for text in said)
        + f"<table>{table}</table>"
        + "".join(_image(figure, svg(figure)) for figure in [overview.flow(stages), *figures])
    )
    lines = [repr(kernel), *said, *(f"{place}: {action}: {cost}" for _, place, action, cost in rows)]
    return {"text/plain": "\n".join(lines), "text/html": html}
