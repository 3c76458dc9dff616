"""Two layouts side by side with what moves between them, and CuTe's algebra with its operands."""

from __future__ import annotations

from ....layouts.notations.cute.worked import Worked
from ..views import View, instance_of
from . import moves
from .algebra import algebra_figure, algebra_state
from .moves import chain_figure, comparison_figure

__all__ = ["algebra_figure", "chain_figure", "comparison_figure"]

VIEWS = (*moves.VIEWS, View("algebra", instance_of(Worked), algebra_figure, algebra_state))
