"""A tile's shape, as callers, forms and files give it."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.arguments import in_order, is_whole, whole
from ..core.errors import LayoutError
from ..core.limits import AXES
from ..core.wording import either, quoted
from .source import numbers

Shape = Sequence[int] | str


def read_shape(
    given: object, name: str = "shape", ranks: Sequence[int] = range(1, AXES + 1), least: int = 1
) -> tuple[int, ...]:
    """From a sequence, one length, or text such as '128x64'."""
    if isinstance(given, str):
        given = numbers(given, f"a {name} such as 128x64")
    lengths = [given] if is_whole(given) else in_order(given, max(ranks))
    if lengths is None or len(lengths) not in ranks:
        count = either(ranks) if len(ranks) < 3 else f"a list of up to {max(ranks)}"
        raise LayoutError(f"{name} must be {count} numbers, such as [128, 64], not {quoted(given)}")
    return tuple(whole(length, f"each length of {name}", least) for length in lengths)
