"""Two layouts side by side with what moves between them, and CuTe's algebra with its operands."""

from __future__ import annotations

from ..views import View
from . import moves
from .algebra import algebra_figure, algebra_state, is_worked
from .moves import chain_figure, comparison_figure

__all__ = ["algebra_figure", "chain_figure", "comparison_figure"]

VIEWS = (*moves.VIEWS, View("algebra", is_worked, algebra_figure, algebra_state))
