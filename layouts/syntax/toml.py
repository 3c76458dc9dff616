"""TOML, with errors that name their line and say what would work. Plans, lessons and manifests use it."""

from __future__ import annotations

import re
import tomllib
from typing import Any

from ..core import limits
from ..core.errors import LayoutError, Location

_KEY_PART = r"""(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])[ \t]*+(?:{_KEY_PART}\.[ \t]*+){{{limits.NESTING}}}")
_POSITION = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)
# Each pair is a pattern for the faulty line, and the advice for it.
_HINTS = (
    (r"""^[^"']*[“”‘’]|^[^"]*"[^"]*”[^"]*$""", 'Replace the curly quotes with straight ones (").'),
    (r"""^[^"']*[\u00a0\u202f]""", "Replace the no-break spaces with plain ones."),
    (r"^\s*(?:```|~~~)", "Remove the Markdown fence."),
    (r"=\s*+(?:\(\s*+\d|\[?\d++\s*+[x×*]\s*+\d)", "Write a shape as [128, 64]."),
    (r"=\s*+(?:True|False|TRUE|FALSE)\b", "Write true and false in lower case."),
    (r"=\s*+\[?(?!true\b|false\b)[A-Za-z]", "Text needs quotes."),
)


def read_toml(text: str, file: str = "", first_line: int = 1) -> dict[str, Any]:
    """`text` has plain line ends, and stands in its file from `first_line` on."""
    lines = text.split("\n")

    def place(row: int, column: int = 0) -> Location:
        return Location(file, first_line + row, column, len(lines[row]) - column, lines[row])

    for row, line in enumerate(lines):  # tomllib's time is quadratic in the parts of a dotted key.
        if line.count(".") >= limits.NESTING and _DEEP_KEY.search(line):
            raise limits.too_deep(place(row))
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise limits.too_deep(place(max(range(len(lines)), key=lambda row: len(lines[row])))) from None
    except ValueError as error:
        found = _POSITION.fullmatch(str(error))
        why = found[1][:1].lower() + found[1][1:100] if found else "a number has too many digits"
        where = place(text.rstrip().count("\n"))
        if found and found[2]:
            where = place(min(int(found[2]), len(lines)) - 1, int(found[3]) - 1)
        hint = next((f". {hint}" for sign, hint in _HINTS if re.search(sign, where.text)), "")
        raise LayoutError(f"this is not TOML: {why}{hint}", where) from None
