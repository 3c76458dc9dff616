"""What some code may do to variables, by their names."""

from __future__ import annotations

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from ...syntax.python.expressions import SELF

EVERY = "*"  # This name stands for every variable.
ATTRIBUTES = SELF + EVERY  # This one stands for every attribute of `self`.


class Loan(IntEnum):
    """How much of a value other code may keep, and so change later."""

    NONE = 0
    PARTS = 1  # It may keep the lists inside a Python value, but not the value itself.
    WHOLE = 2  # It may keep a reference to a C++ variable, or a Python list.


def _spellings(name: str) -> tuple[str, ...]:
    return (name, EVERY, ATTRIBUTES) if name.startswith(SELF) else (name, EVERY)


@dataclass
class Effects:
    assigned: set[str] = field(default_factory=set)  # They may get a new value here.
    lent: dict[str, Loan] = field(default_factory=dict)  # They may change here, or at any later time.
    shared: set[str] = field(default_factory=set)  # They may change at any time, even an earlier one.
    # These are shared too, and no local variable hides them, as after `global n` or in `::n = 4`.
    outermost: set[str] = field(default_factory=set)
    # The text does not define these names. They look like no macro, so they are assumed to change nothing.
    trusted: set[str] = field(default_factory=set)

    def assigns(self, name: str) -> bool:
        return not self.assigned.isdisjoint(_spellings(name))

    def lends(self, name: str, least: Loan = Loan.PARTS) -> bool:
        return any(self.lent.get(spelling, Loan.NONE) >= least for spelling in _spellings(name))

    def shares(self, name: str) -> bool:
        return name in self.outermost or not self.shared.isdisjoint(_spellings(name))

    def lend(self, names: Iterable[str], loan: Loan = Loan.WHOLE) -> None:
        if loan:
            self.lent |= {name: max(loan, self.lent.get(name, loan)) for name in names}

    def deferred(self) -> Effects:
        """The effects of Python code that is only written here, and may run at any later time."""
        return Effects(lent=self.lent, shared=self.shared | self.assigned, outermost=self.outermost)

    def add(self, other: Effects, hidden: Container[str] = ()) -> None:
        """Add what other code does, but not to the variables that are `hidden` because they are its own."""
        self.assigned.update(name for name in other.assigned if name not in hidden)
        self.shared.update(name for name in other.shared if name not in hidden)
        self.outermost |= other.outermost
        self.trusted |= other.trusted
        for name, loan in other.lent.items():
            if name not in hidden and loan > self.lent.get(name, Loan.NONE):
                self.lent[name] = loan
