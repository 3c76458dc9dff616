"""From what a visitor typed or chose to what the engine takes. Jobs use this, so it imports no Panel."""

from __future__ import annotations

import re

from ...layouts.analysis.assembly import AccessRequest
from ...layouts.analysis.tile import request_of
from ...layouts.core.errors import LayoutError
from ...layouts.core.wording import quoted
from ...layouts.hardware.shared_ops import has_width
from ...layouts.notations.reading import Reading
from ...layouts.syntax.source import plain
from ..states import AccessFields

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


def access_request(role: str, given: AccessFields, reading: Reading) -> AccessRequest:
    """A width that was chosen for another instruction stays in the state, and is passed over here."""
    lane_bytes = given.lane_bytes if has_width(given.op) else None
    return request_of(role, given.query, reading, given.op, lane_bytes, given.transposed)
