"""From a tile's write or read, as a state holds it, to what the engine counts."""

from __future__ import annotations

from ...layouts.analysis.assembly import AccessRequest
from ...layouts.analysis.tile import request_of
from ...layouts.hardware.shared_ops import has_width
from ...layouts.notations.reading import Reading
from ..states import AccessFields


def access_request(role: str, given: AccessFields, reading: Reading) -> AccessRequest:
    """A width that was chosen for another instruction stays in the state, and is passed over here."""
    lane_bytes = given.lane_bytes if has_width(given.op) else None
    return request_of(role, given.query, reading, given.op, lane_bytes, given.transposed)
