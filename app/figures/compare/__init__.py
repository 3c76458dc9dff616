"""Two layouts side by side with what moves between them, and CuTe's algebra with its operands."""

from __future__ import annotations

from ....layouts.analysis.chaining import Chain
from ....layouts.analysis.comparison import Comparison
from ..views import View
from .algebra import algebra_figure, algebra_state, is_worked
from .moves import chain_figure, chain_state, comparison_figure, comparison_state

__all__ = ["algebra_figure", "chain_figure", "comparison_figure"]

VIEWS = (
    View("compare", lambda thing: isinstance(thing, Comparison), comparison_figure, comparison_state),
    View("chain", lambda thing: isinstance(thing, Chain), chain_figure, chain_state),
    View("algebra", is_worked, algebra_figure, algebra_state),
)
