"""A text that is ready to be evaluated, and the limit on the work that it may cause."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType

from ..core.errors import LimitError
from .effects.cpp import CppRule
from .effects.python import PythonRule
from .effects.rule import Rule
from .text import Text

_ALL_STEPS = 1_000_000


class OutOfSteps(LimitError):
    """A text as a whole has taken too much work, so a scan cannot go on to its next entry."""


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
    """Evaluations share it, since it holds no values."""

    assumed_at: Mapping[int, Sequence[str]] = MappingProxyType({})  # By the token that rests on it.
    assumed_throughout: Sequence[str] = ()

    @cached_property
    def effects(self) -> Rule:
        return PythonRule(self) if self.is_python else CppRule(self)
