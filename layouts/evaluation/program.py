"""A text that is ready to be evaluated, and the limit on the work that it may cause."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType

from ..core.errors import OutOfSteps
from .effects.analysis import EffectAnalysis
from .effects.cpp import CppEffects
from .effects.python import PythonEffects
from .text import Library, Text

_ALL_STEPS = 1_000_000


class Budget:
    """The steps for everything that is read and evaluated in one text."""

    def __init__(self) -> None:
        self.spent = 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > _ALL_STEPS:
            raise OutOfSteps(
                f"reading this text takes more than the limit of {_ALL_STEPS:,} steps; give less of it"
            )


class Program(Text):
    """A text with its effects and assumptions. It holds no values, so evaluations share it."""

    assumed_at: Mapping[int, Sequence[str]] = MappingProxyType({})  # Notes, by the index of their token.
    assumed_throughout: Sequence[str] = ()

    def with_library(self, library: Library) -> Program:
        """The same text with a library that has more names. No block is cut up again."""
        other = Program(self.outline.unparsed(), self.defines, library)
        other.assumed_at, other.assumed_throughout = self.assumed_at, self.assumed_throughout
        return other

    @cached_property
    def effects(self) -> EffectAnalysis:
        return PythonEffects(self) if self.is_python else CppEffects(self)
