"""An instruction as a picture: A, B and D arranged as a product, beside the registers that hold them."""

from __future__ import annotations

from collections.abc import Sequence

from ....layouts.core.errors import LayoutError
from ....layouts.core.layout import Layout
from ....layouts.core.query import Query
from ....layouts.core.wording import quoted
from ....layouts.notations.instruction.document import InstructionDocument
from ....layouts.notations.reading import select
from ...states import InstructionsState
from ..figure import Figure, Pick
from ..ownership import read_look
from ..views import View
from .arrangement import arranged
from .grids import Side


def side_in(query: Query) -> Side | None:
    """The instruction that a query names, with its modifiers; None if its text is of another kind."""
    document, pick = select(query)
    if not isinstance(document, InstructionDocument):
        return None
    return Side.of(document.instruction(pick), document.modifiers(pick), query.operand)


def _is_instruction(thing: object) -> bool:
    return isinstance(thing, Layout) and bool(thing.slots and thing.source and side_in(thing.source))


def _chosen(layout: Layout, at: Sequence[int] | None) -> tuple[Side, int, Pick | None]:
    assert layout.source is not None
    side = side_in(layout.source)
    assert side is not None
    if (at := read_look(at=at).at) is None:
        return side, 0, None
    operand = side.instruction.operand(layout.source.operand).replace("C", "D")
    if operand not in ("A", "B", "D"):
        raise LayoutError(f"the product has no {quoted(operand)} to mark an element of; use the view 'both'")
    *outer, row, column = layout.element(at)
    if layout.dims[0] == "matrix":
        return side, 0, Pick(operand, outer[0] * layout.shape[1] + row, column)
    return side, outer[0] if outer else 0, Pick(operand, row, column)


def product(layout: Layout, *, at: Sequence[int] | None = None) -> Figure:
    """The whole instruction that a layout is an operand of. `at` marks an element, and chooses its block."""
    side, block, pick = _chosen(layout, at)
    return arranged((side,), block=block, pick=pick)


def _state(layout: Layout, *, at: Sequence[int] | None = None) -> InstructionsState:
    side, block, pick = _chosen(layout, at)
    return InstructionsState(chosen=side.query(), block=block, selected=pick)


VIEWS = (View("product", _is_instruction, product, _state),)
