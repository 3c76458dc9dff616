"""What some code may do to variables, by their names."""

from __future__ import annotations

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from enum import IntEnum

from ...syntax.python.expressions import SELF

EVERY = "*"  # This name stands for every variable.
ATTRIBUTES = SELF + EVERY  # This one stands for every attribute of `self`.


class Escape(IntEnum):
    """How much of a value other code may keep, and so change later."""

    NONE = 0
    PARTS = 1  # It may keep the lists inside a Python value, but not the value itself.
    WHOLE = 2  # It may keep a reference to a C++ variable, or a Python list.


def _spellings(name: str) -> tuple[str, ...]:
    return (name, EVERY, ATTRIBUTES) if name.startswith(SELF) else (name, EVERY)


@dataclass
class Effects:
    assigned: set[str] = field(default_factory=set)  # They may get a new value here.
    escaped: dict[str, Escape] = field(default_factory=dict)  # They may change here, or at any later time.
    shared: set[str] = field(default_factory=set)  # They may change at any time, even an earlier one.
    # These are shared too, and no local variable hides them, as after `global n` or in `::n = 4`.
    outermost: set[str] = field(default_factory=set)
    # The text does not define these names. A note states that they are assumed to change nothing.
    assumed_pure: set[str] = field(default_factory=set)

    def assigns(self, name: str) -> bool:
        return not self.assigned.isdisjoint(_spellings(name))

    def escapes(self, name: str, least: Escape = Escape.PARTS) -> bool:
        return any(self.escaped.get(spelling, Escape.NONE) >= least for spelling in _spellings(name))

    def shares(self, name: str) -> bool:
        return name in self.outermost or not self.shared.isdisjoint(_spellings(name))

    def escape(self, names: Iterable[str], kept: Escape = Escape.WHOLE) -> None:
        if kept:
            self.escaped |= {name: max(kept, self.escaped.get(name, kept)) for name in names}

    def deferred(self) -> Effects:
        """The effects of Python code that is only written here, and may run at any later time."""
        return Effects(escaped=self.escaped, shared=self.shared | self.assigned, outermost=self.outermost)

    def add(self, other: Effects, hidden: Set[str] = frozenset()) -> None:
        """Add what other code does, but not to the variables that are `hidden` because they are its own."""
        self.assigned |= other.assigned - hidden
        self.shared |= other.shared - hidden
        self.outermost |= other.outermost
        self.assumed_pure |= other.assumed_pure
        for name, kept in other.escaped.items():
            if name not in hidden and kept > self.escaped.get(name, Escape.NONE):
                self.escaped[name] = kept
