"""An expression of CuTe's algebra with its operands, and its operation's law checked at every index."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core.displayed import Displayed
from ...core.kernel import Pick
from ...core.limits import nesting_limit
from ...core.memory import Longs, Swizzle, count_distinct
from ...core.names import note_text
from ...core.query import Query
from ...core.wording import plural
from ...evaluation.values import if_known
from . import algebra
from .reader import CuteDocument, open_cute
from .strided import Composed, Strided
from .terms import Derivation, Term

_MOST_OPERANDS = 4


class Operand(NamedTuple):
    role: str  # Such as "A", "B, mode 1" or "Result".
    function: Strided | Composed
    text: str = ""  # The expression that it came from, if it is one.


@dataclass(frozen=True, eq=False)
class Worked(Displayed):
    result: Operand
    operation: str = ""
    operands: tuple[Operand, ...] = ()
    pieces: Strided | Composed | None = None  # (within a piece, which piece), for a divide or a product.
    law: str = ""
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    source: Query | None = None
    tiler: algebra.Tiler = None  # The second operand, whether or not it is a layout.

    @property
    def finding(self) -> str:
        offsets = self.result.function.offsets()
        count = count_distinct(offsets)
        repeats = "each once" if count == offsets.size else f"only {count:,} of them different"
        return f"{plural(offsets.size, 'offset')} from {offsets.min():,} to {offsets.max():,}, {repeats}."


def _shaped(term: Term) -> Strided | Composed:
    """A swizzle alone is shown on one period of offsets, in rows that it permutes within."""
    function = term.function
    if not isinstance(function, Swizzle):
        return function
    width = 1 << max(function.source, function.target)
    return Composed(function, 0, Strided((1 << function.bits, width), (width, 1)))


def _applied(layout: Strided, indices: Longs) -> Longs:
    """Past its size, a layout goes on along its last mode."""
    offsets, (*inner, (_, last)) = np.zeros_like(indices), layout.pairs
    for length, step in inner:
        indices, digit = np.divmod(indices, length)
        offsets += digit * step
    return offsets + indices * last


def _composed_by_mode(layout: Strided, tiler: algebra.Tiler) -> Longs:
    if not isinstance(tiler, tuple):
        inner = tiler.line() if isinstance(tiler, Strided) else np.arange(tiler or layout.size)
        return _applied(layout, inner)
    offsets = np.zeros(1, np.int64)
    for mode, part in zip(layout.modes, tiler, strict=False):
        offsets = np.add.outer(_composed_by_mode(mode, part), offsets).ravel()
    return offsets


def _distinct(offsets: Longs) -> bool:
    return count_distinct(offsets) == offsets.size


def _law(made: Derivation, result: Strided) -> tuple[str, bool, str]:
    """The operation's law, whether it holds, and what it means if not."""
    name, line = made.operation, result.line()
    if not made.operands or made.operands[0][0] != "A":
        return "", True, ""
    first = made.operands[0][1].strided
    before = first.line()
    if name == "coalesce":
        return "The result gives the same offset as A at every index.", np.array_equal(line, before), ""
    if name == "composition":
        holds = np.array_equal(line, _composed_by_mode(first, made.tiler))
        return "Result(i) = A(B(i)) at every index.", holds, "B's modes carry into each other inside A"
    if name == "make_layout_tv":
        return "The result gives each (thread, value) its own element of the tile.", _distinct(line), ""
    if name == "complement":
        together = Strided.of([algebra.without_zeros(first), result]).line()
        return "A and the result together reach no offset twice.", _distinct(together), "A's modes interleave"
    if name == "right_inverse":
        return "A(Result(i)) = i at every index.", np.array_equal(before[line], np.arange(len(line))), ""
    if name == "left_inverse":
        holds = np.array_equal(_applied(first, _applied(result, before)), before)
        return "A(Result(A(i))) = A(i) at every index.", holds, "A's modes overlap"
    if name.endswith("divide"):
        holds = np.array_equal(np.sort(line), np.sort(before))
        return "The result has exactly A's offsets, regrouped.", holds, "the tiles do not fill A evenly"
    if name.endswith("product") or name == "tile_to_shape":
        holds = _distinct(line) or not _distinct(before)
        return "No two copies of A share an offset.", holds, "the copies overlap"
    return "", True, ""


def _pieces(made: Derivation, term: Term) -> Strided | None:
    name, first = made.operation, made.operands[0][1].strided
    if name.endswith("divide"):
        return algebra.zipped_divide(first, made.tiler)
    if name == "tile_to_shape":
        sizes = algebra.padded(first, len(term.strided.modes)).mode_sizes
        return algebra.zipped_divide(term.strided, sizes)
    return (
        algebra.regrouped(algebra.logical_product, 0)(first, made.tiler) if name.endswith("product") else None
    )


def work_through(document: CuteDocument, pick: Pick) -> Worked:
    term, evaluated = document.term(pick)
    made, warnings = term.made, evaluated.warnings
    result = Operand(
        "Result" if made else evaluated.name or "Layout", _shaped(term), made.text if made else ""
    )
    result.function.offsets()  # Refuse here what is too large to draw.
    if made is None or not made.operands:
        return Worked(result, notes=evaluated.notes, warnings=warnings)
    operands = [Operand(role, _shaped(t), t.made.text if t.made else "") for role, t in made.operands]
    law, holds, why = _law(made, term.strided)
    if not holds:
        since = f", since {why}" if why else ""
        warnings += (f"CuTe gives this result, but its law fails{since}: {law}",)
    pieces = if_known(partial(_pieces, made, term))  # A mode left alone by `_` belongs to no piece.
    return Worked(
        result,
        made.operation,
        tuple(operands[:_MOST_OPERANDS]),
        pieces and _shaped(term.rearranged(pieces)),
        law if holds else "",
        warnings,
        evaluated.notes,
        tiler=made.tiler,
    )


def work_query(query: Query) -> Worked:
    """The expression that a query's text holds, worked through."""
    with nesting_limit():
        document = open_cute(dict(query.files), dict(query.define))
        note_text(document.request.source.code)
        return replace(work_through(document, query.pick), source=query)
