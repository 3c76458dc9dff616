"""What each convert_layout of a TTGIR file costs."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

from ..core.dtypes import find_dtype
from ..core.errors import LayoutError, LimitError
from ..core.layout import Layout
from ..core.wording import shape_text
from ..notations.document import Document
from ..notations.triton.lowering import lowered
from ..notations.triton.reader import ALL_SLOTS, TtgirDocument
from ..notations.triton.ttgir import Conversion, Encoded
from .comparison import Comparison, compare


class Cost(NamedTuple):
    conversion: Conversion
    comparison: Comparison | None
    problem: str = ""  # Why there is none.

    @property
    def tensor(self) -> str:
        """As MLIR writes it, such as 128x32xf16."""
        return "x".join(filter(None, (shape_text(self.conversion.target.shape or ()), self.conversion.dtype)))

    @property
    def moved(self) -> int:
        """How many values end in another register than they started in, however far away."""
        counts = self.comparison.counts if self.comparison else {}
        return sum(count for kind, count in counts.items() if kind != "same")

    @property
    def tile_bytes(self) -> int | None:
        dtype, shape = self.conversion.dtype, self.conversion.target.shape
        return -(-prod(shape) * find_dtype(dtype).bits // 8) if dtype and shape else None


def costs(document: Document) -> list[Cost]:
    """In the order of the text. One that cannot be evaluated says why, and does not stop the others."""
    if not isinstance(document, TtgirDocument):
        raise LayoutError(
            "this is not TTGIR; give a .ttgir file, such as kernel.asm['ttgir'] of a compiled kernel"
        )
    known: dict[tuple[Encoded, Encoded, str | None], tuple[Comparison | None, str]] = {}
    found, slots = [], 0
    for conversion in document.module.conversions:
        key = conversion.source, conversion.target, conversion.dtype
        if key not in known:
            try:
                comparison = compare(*(_layout(document, side, conversion.dtype) for side in key[:2]))
                known[key], slots = (comparison, ""), slots + comparison.reach.size
            except LayoutError as error:
                known[key] = None, error.problem
        if slots > ALL_SLOTS:
            raise LimitError(f"these conversions together have more slots than the limit of {ALL_SLOTS:,}")
        found.append(Cost(conversion, *known[key]))
    return found


def _layout(document: TtgirDocument, encoded: Encoded, dtype: str | None) -> Layout:
    type = document.module.type(encoded)._replace(dtype=dtype)
    return lowered(type, document.request, document.target, name=encoded.stem)
