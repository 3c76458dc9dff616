"""One whole number, as it is typed into a box."""

from __future__ import annotations

import re

from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import quoted
from ...layouts.syntax.source import plain

_DECIMAL = re.compile(r"[0-9]{1,10}|[0-9]{1,3}([, ][0-9]{3}){1,3}")
_HEX = re.compile(r"0x[0-9a-f]{1,16}")


def whole_number(text: str, what: str) -> int:
    """Such as 1024, 0x400, or 1,024 as the pages print it. `what` says what was wanted."""
    word = plain(text).strip().lower()
    if _HEX.fullmatch(word):
        return int(word, 16)
    if not _DECIMAL.fullmatch(word):
        raise LayoutError(f"{quoted(text)} is not {what}")
    return int(re.sub("[, ]", "", word))
