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
from .grids import Variant


def variant_in(query: Query) -> Variant | None:
    """The instruction that a query names, with its modifiers; None if its text is of another kind."""
    document, pick = select(query)
    if not isinstance(document, InstructionDocument):
        return None
    return Variant.of(document.instruction(pick), document.modifiers(pick), query.operand)


def _is_instruction(thing: object) -> bool:
    return isinstance(thing, Layout) and bool(thing.slots and thing.source and variant_in(thing.source))


def _chosen(layout: Layout, at: Sequence[int] | None) -> tuple[Variant, int, Pick | None]:
    assert layout.source is not None
    variant = variant_in(layout.source)
    assert variant is not None
    if (at := read_look(at=at).at) is None:
        return variant, 0, None
    operand = variant.instruction.operand(layout.source.operand).replace("C", "D")
    if operand not in ("A", "B", "D"):
        raise LayoutError(f"the product has no {quoted(operand)} to mark an element of; use the view 'both'")
    *outer, row, column = layout.element(at)
    if layout.dims[0] == "matrix":
        return variant, 0, Pick(operand, outer[0] * layout.shape[1] + row, column)
    return variant, outer[0] if outer else 0, Pick(operand, row, column)


def product(layout: Layout, *, at: Sequence[int] | None = None) -> Figure:
    """The whole instruction that a layout is an operand of. `at` marks an element, and chooses its block."""
    variant, block, pick = _chosen(layout, at)
    return arranged((variant,), block=block, pick=pick)


def _state(layout: Layout, *, at: Sequence[int] | None = None) -> InstructionsState:
    variant, block, pick = _chosen(layout, at)
    return InstructionsState(chosen=variant.query(), block=block, selected=pick)


VIEWS = (View("product", _is_instruction, product, _state),)
