"""What a LinearLayout prints of itself, as in Triton's debug output: a basis to a line, then the axes."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...core.errors import LayoutError, Location, pointing_at
from ...core.limits import AXES, at_most
from ...core.wording import shape_text
from ...syntax.source import Source
from .attributes import Attribute, Row, TensorType
from .distributed import Bases

_AXES = re.compile(r"where out dims are:\s*+\[([^\[\]]{0,400}+)\]")
_AXIS = re.compile(r"dim(\d)(?:\s++\(size\s++(\d{1,10})\))?")
_LINE = re.compile(r"\b(\w++)(?:=(\d{1,10})\s*+->\s*+\(([^()]{0,200}+)\)|\s++is a size 1 dimension)")
_REACH = 10_000  # The characters before its axes in which a printout's bases stand.
_MOST = 200


class Printout(NamedTuple):
    bases: str
    axes: str
    location: Location

    @property
    def shared(self) -> bool:
        return "offset" in self.bases

    def type(self) -> TensorType:
        with pointing_at(self.location):
            axes, stated = _axes(self.axes)
            fields = _fields(self.bases, axes)
        rows = [row for bases in fields.values() for row in bases]
        shape = tuple(1 << max((row[axis] for row in rows), default=0).bit_length() for axis in sorted(axes))
        if any(size not in (None, shape[axis]) for axis, size in zip(axes, stated, strict=True)):
            problem = f"these bases span {shape_text(shape)}, which is not the size of the out dims"
            raise LayoutError(f"{problem}; paste the whole printout", self.location)
        kind = "shared_linear" if self.shared else "generic_linear"
        return TensorType(Attribute(kind, fields, location=self.location), shape)


def _axes(text: str) -> tuple[list[int], list[int | None]]:
    """The axis behind each place of a basis, and its size if that is printed."""
    found = [axis for part in text.split(",") if (axis := _AXIS.fullmatch(part.strip()))]
    axes = [int(axis[1]) for axis in found]
    if sorted(axes) != list(range(text.count(",") + 1)) or len(axes) > AXES:
        raise LayoutError("only a layout whose out dims are a tensor's, dim0, dim1 and so on, can be drawn")
    return axes, [int(axis[2]) if axis[2] else None for axis in found]


def _fields(text: str, axes: list[int]) -> dict[str, tuple[Row, ...]]:
    fields: dict[str, tuple[Row, ...]] = {}
    for name, bit, basis in _LINE.findall(text):
        known = fields.setdefault(name, ())
        steps = [step.strip() for step in basis.split(",")]
        if bit and int(bit) != 1 << len(known):
            raise LayoutError(f"{name}={1 << len(known)} should come before {name}={bit}; paste every line")
        if bit and (len(steps) != len(axes) or not all(re.fullmatch("[0-9]{1,10}", step) for step in steps)):
            raise LayoutError(f"{name}={bit} needs a whole number for each of the out dims")
        if bit:
            fields[name] = (*known, tuple(int(steps[axes.index(axis)]) for axis in sorted(axes)))
    if "offset" not in fields and not set(Bases._fields[:2]) <= set(fields):
        raise LayoutError("its in dims must include register and lane, or else offset; paste every line")
    return fields


def printouts(source: Source) -> list[Printout]:
    found, start = [], 0
    for end in at_most(_MOST, _AXES.finditer(source.text), "printouts"):
        bases = source.text[max(start, end.start() - _REACH) : end.start()]
        lines = "\n".join(line[0] for line in _LINE.finditer(bases))
        found.append(Printout(lines, end[1], source.locate(*end.span())))
        start = end.end()
    return found
