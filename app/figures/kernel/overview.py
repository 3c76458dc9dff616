"""A checked kernel at a glance: the way that its data takes, and beside it the most urgent finding."""

from __future__ import annotations

from dataclasses import replace

from ....layouts.core.wording import plural, shape_text
from ..colours import BAD, GOOD, GREY, HUES
from ..figure import Figure, Key, Mosaic, Row, Table, shortened, warning_lines
from ..marks import Box, Chart, Link, Text
from ..mnemonics import short_name
from .focus import Focus
from .pictures import PICTURES
from .stages import Mark, Stage, Stages, urgency

_COLOURS: dict[Mark, str] = {"wrong": BAD, "costly": HUES[1], "unknown": GREY, "good": GOOD}
_MEANINGS: dict[Mark, str] = {"wrong": "wrong", "costly": "costly", "unknown": "not counted", "good": "fine"}
_WIDTH, _HEIGHT, _GAP, _BETWEEN, _MARGIN = 156, 52, 10, 26, 96
_MOST_IN_A_ROW = 5
_COUNTS = ("lane_bytes", "executed", "ways", "wavefronts", "ideal", "sectors", "ideal_sectors")


def card(stages: Stages, stage: Stage) -> tuple[str, str, str]:
    """Its place, its instruction and its cost, each in a few characters."""
    where, tmem = stage.where, stages.kernel.tmem
    if where:
        calling = ", ".join(str(line) for _, line in stage.callers)
        own = f"line {where.line}" if where.line else "no line"
        return f"from {calling}" if calling else own, short_name(where.instruction), stage.badge
    if tmem and stage.key == "tmem":
        columns = f"{tmem.columns} of {tmem.capacity} columns"
        return plural(len(tmem.placed), "buffer"), columns, "fits" if tmem.fits else "does not fit"
    return "in registers", "multiply and add", ""


def _chart(stages: Stages) -> Chart:
    rows = []
    for heading, own in stages.columns:
        kept = sorted(own, key=urgency)[:_MOST_IN_A_ROW]
        rows.append((heading, [one for one in own if one in kept], len(own) - len(kept)))
    across = max((len(own) for _, own, _ in rows), default=1) * (_WIDTH + _GAP)
    centres, boxes, texts = {}, [], []
    for number, (heading, own, more) in enumerate(rows):
        y = _HEIGHT / 2 + number * (_HEIGHT + _BETWEEN)
        texts.append(Text(_MARGIN / 2, y, heading, 12, True))
        texts += [Text(_MARGIN / 2, y + 15, f"and {more} more", 10)] if more else []
        for index, stage in enumerate(own):
            x = _MARGIN + across / 2 + (index - (len(own) - 1) / 2) * (_WIDTH + _GAP)
            place, name, badge = card(stages, stage)
            centres[stage] = x, y
            boxes.append(Box(x, y, _WIDTH, _HEIGHT, _COLOURS[stage.mark]))
            texts += [
                Text(x, y - 15, shortened(", ".join(filter(None, (stage.tensor, place))), 25), 11),
                Text(x, y, shortened(name, 23), 10),
                Text(x, y + 15, shortened(badge, 25), 11, True),
            ]
    links = [
        Link(
            centres[first][0],
            centres[first][1] + _HEIGHT / 2,
            centres[to][0],
            centres[to][1] - _HEIGHT / 2,
            GREY,
        )
        for first, to in stages.links
        if first in centres and to in centres
    ]
    height = max(len(rows), 1) * (_HEIGHT + _BETWEEN) - _BETWEEN
    return Chart(_MARGIN + across, height, tuple(boxes), tuple(links), tuple(texts), name="flow")


def table(stages: Stages) -> Table:
    rows: list[Row] = [
        (
            stages.called(stage),
            *(one.space, one.direction, one.instruction, stage.tensor),
            *(getattr(one, name) for name in _COUNTS),
        )
        for stage in stages.all
        if (one := stage.access)
    ]
    return Table(("place", "space", "direction", "instruction", "tensor", *_COUNTS), rows)


def flow(stages: Stages) -> Figure:
    kernel = stages.kernel
    block = f", a block of {shape_text(kernel.block)}" if kernel.block else ""
    marks = {stage.mark for stage in stages.all}
    problems = (f"{stages.called(one, 'Line')}: {one.text}" for one in kernel.problems[:4])
    return Figure(
        f"{kernel.name} on {kernel.arch}{block}",
        _chart(stages),
        tuple(Key((_COLOURS[mark],), words) for mark, words in _MEANINGS.items() if mark in marks),
        (
            f"{kernel.headline} {kernel.verdict}".strip(),
            *problems,
            *warning_lines(kernel.warnings[:4]),
            f"Evidence: {kernel.evidence}",
        ),
        table=table(stages),
    )


def report(focus: Focus) -> Figure:
    """The flow, and the picture that the page would show under it."""
    whole = flow(focus.stages)
    if focus.view not in PICTURES:
        return whole
    detail, (chart,) = PICTURES[focus.view](focus).figure, whole.panels.values()
    place = f"{focus.place('Line')}. " if focus.place() else ""
    panels = [replace(panel, title=f"{place}{panel.title}") for panel in detail.panels.values()]
    said = [line for line in detail.caption if not any(line in known for known in whole.caption)]
    said[:1] = [place + line for line in said[:1]]
    return replace(
        whole,
        body=Mosaic([[chart, panel] for panel in panels]),
        legend=whole.legend + detail.legend,
        caption=(*whole.caption[:-1], *said, whole.caption[-1]),
        ties=detail.ties,
    )
