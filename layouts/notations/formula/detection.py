"""Whether a text sets a tile's coordinates from a thread and a value."""

import re

from ..document import Request, Sign

_LONGEST = 20_000  # A longer text is a program, in which `row` and `col` may mean anything.
_AXIS = re.compile(r"(?<![\w.>])(row|col|x[0-7])\s*+=(?!=)")
_INPUT = re.compile(r"\b(?:thread|warp|lane|value|threadIdx)\b")


def axes_set_in(code: str) -> tuple[str, ...]:
    """`row` and `col`, or else `x0`, `x1` and so on."""
    assigned = set(_AXIS.findall(code))
    if assigned >= {"row", "col"}:
        return "row", "col"
    return tuple(f"x{axis}" for axis in range(next(axis for axis in range(9) if f"x{axis}" not in assigned)))


def sign(request: Request) -> Sign:
    code = request.source.code
    if len(code) > _LONGEST or "__global__" in code or "__shared__" in code or not axes_set_in(code):
        return Sign.NONE
    return Sign.FAINT if _INPUT.search(f"{code} {[*(request.define or {}).values()]}") else Sign.NONE
