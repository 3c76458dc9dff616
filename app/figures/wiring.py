"""The wiring graph of a CK encoding: from each P and Y, through R and H, to the tile's dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from ...layouts.core.layout import Layout, Owner
from ...layouts.core.wording import coordinate
from ...layouts.notations.ck.encoding import Component, Encoding
from ...layouts.notations.reading import parse
from .colours import ROLES
from .figure import Figure, Key, Table, warning_lines
from .marks import Box, Chart, Gauge, Link, Text
from .ownership import PLAIN, Look, layout_view

_PITCH, _GAP, _HEIGHT = 64, 14, 200  # Of one component, between two lists, and of the chart.
_TOP, _MIDDLE, _BOTTOM = 20, 112, 183
_TALL = {_TOP: 34, _MIDDLE: 48, _BOTTOM: 26}
_UNUSED, _SELECTED = "#c62828", "#d1001f"


def _wire(x0: float, upper: int, x1: float, lower: int, colour: str, dashed: bool) -> Link:
    """From the bottom of a node in one row to the top of a node in the next."""
    return Link(x0, upper + _TALL[upper] / 2, x1, lower - _TALL[lower] / 2, colour, dashed)


def chart(encoding: Encoding) -> Chart:
    lists = [major for major, row in enumerate(encoding.rows) if row]
    place = {c: (i + 0.5) * _PITCH + lists.index(c.major) * _GAP for i, c in enumerate(encoding.components)}
    width = max(place.values()) + _PITCH / 2
    boxes, links, texts, gauges = list[Box](), list[Link](), list[Text](), list[Gauge]()

    def node(x: float, y: int, wide: float, colour: str, *lines: Text) -> None:
        boxes.append(Box(x, y, wide, _TALL[y], colour))
        texts.extend(line._replace(x=x + line.x, y=y + line.y) for line in lines)

    roles = ["warp", "lane"][-len(encoding.ps) :] + ["value"] * len(encoding.ys)
    names = [f"P{p}" for p in range(len(encoding.ps))] + [f"Y{y}" for y in range(len(encoding.ys))]
    lengths, split = encoding.p_lengths + encoding.y_lengths, len(encoding.ps)
    uses = encoding.uses()
    pitch = width / len(names)
    owners: dict[Component, tuple[str, str, int]] = {}  # The role, "thread" or "value", and the weight in it.
    for index, (name, role, length) in enumerate(zip(names, roles, lengths, strict=True)):
        x, source = (index + 0.5) * pitch, "thread" if index < split else "value"
        weight = prod(lengths[index + 1 : split if index < split else None])
        wide = min(pitch - 8, 104)
        title = f"{name} {role}" if index < split else name
        node(x, _TOP, wide, ROLES[role], Text(0, -7, title, bold=True), Text(0, 8, str(length), 11))
        gauges.append(Gauge(x + wide / 2 - 8, _TOP + 15, source, weight, length))
        mine = [(component, wins) for user, component, wins in uses if user == name]
        # A P's wires leave it in the order of its digits, slowest on the left.
        for order, (component, wins) in enumerate(mine):
            start = x + (order - (len(mine) - 1) / 2) * min(16, wide / len(mine))
            links.append(_wire(start, _TOP, place[component], _MIDDLE, ROLES[role], not wins))
            if wins:
                faster = prod(encoding.length(other) for other, _ in mine[order + 1 :])
                owners[component] = role, source, weight * faster

    for component, x in place.items():
        length, label = encoding.length(component), encoding.labels.get(component, "")
        idle = _UNUSED if component.major and length > 1 else ROLES["other"]
        lines = (
            Text(0, -15, str(component), 10),
            Text(0, 0, str(length), 14, True),
            Text(0, 16, _short(label), 10),
        )
        node(x, _MIDDLE, _PITCH - 6, ROLES[owners[component][0]] if component in owners else idle, *lines)
        if component in owners:
            gauges.append(Gauge(x + _PITCH / 2 - 11, _MIDDLE - 26, *owners[component][1:], length))

    for major in lists:
        row = [x for component, x in place.items() if component.major == major]
        centre, wide = (row[0] + row[-1]) / 2, row[-1] - row[0] + _PITCH - 6
        length = prod(encoding.rows[major])
        title = f"X{major - 1}: {length}" if major else "copies"
        node(centre, _BOTTOM, wide, ROLES["other"], Text(0, 0, title, bold=bool(major)))
        links += [_wire(x, _MIDDLE, x, _BOTTOM, ROLES["other"], not major) for x in row]
        if major:
            gauges.append(Gauge(centre + wide / 2 - 8, _BOTTOM - 15, str(major - 1), 1, length))
    return Chart(width, _HEIGHT, tuple(boxes), tuple(links), tuple(texts), tuple(gauges))


def _short(label: str) -> str:
    """Names such as WarpPerBlock_M differ at both ends, so the middle goes."""
    return label if len(label) <= 10 else f"{label[:6]}…{label[-3:]}"


def _with_digits(drawing: Chart, layout: Layout, at: Sequence[int], holder: Owner) -> Chart:
    """The gauges, filled in for one holder of an element."""
    numbers = {"thread": holder.thread, "value": holder.value}
    numbers |= {str(axis): position for axis, position in enumerate(layout.element(at))}
    gauges = [gauge for gauge in drawing.gauges if gauge.modulus > 1]
    digits = [Text(g.x, g.y, str(numbers[g.source] // g.divisor % g.modulus), 10, True) for g in gauges]
    badges = [Box(digit.x, digit.y, 8 + 6 * len(digit.text), 14, _SELECTED) for digit in digits]
    return replace(drawing, boxes=(*drawing.boxes, *badges), texts=(*drawing.texts, *digits))


def _table(encoding: Encoding) -> Table:
    users = {component: user for user, component, wins in encoding.uses() if wins}
    rows = [
        (
            str(component),
            encoding.length(component),
            encoding.labels.get(component),
            users.get(component),
            f"X{component.major - 1}" if component.major else "copies",
        )
        for component in encoding.components
    ]
    return Table(("component", "length", "name", "set_by", "part_of"), rows)


def encoding_of(layout: Layout) -> Encoding:
    """The layout's own if CK text gave it, and else the encoding that holds the same elements."""
    encoding = layout.origin if isinstance(layout.origin, Encoding) else parse(layout.to("ck")).origin
    assert isinstance(encoding, Encoding)
    return encoding


def wiring(layout: Layout, look: Look = PLAIN) -> Figure:
    encoding = encoding_of(layout)
    legend = tuple(Key((ROLES[role],), f"set by the {role}") for role in ("warp", "lane", "value"))
    caption = ["Each list runs from slowest to fastest. A dashed wire does not move the element."]
    drawing = chart(encoding)
    look.check(layout)
    if look.at is not None and (slots := look.holders(layout)).size:
        holder = layout.owner(slots[0])
        drawing = _with_digits(drawing, layout, look.at, holder)
        caption.append(f"The badges are the digits of {coordinate(look.at)}: {layout.describe(holder)}.")
    caption += warning_lines(layout.warnings)
    title = f"{layout.name}: wiring" if layout.name else "Wiring"
    return Figure(title, replace(drawing, name="wiring"), legend, tuple(caption), table=_table(encoding))


VIEWS = (layout_view("wiring", wiring),)
