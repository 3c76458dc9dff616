"""One element worked out digit by digit: from its coordinates to the warp, lane and value that hold it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..core.digits import Digit, split_at
from ..core.layout import Layout, Owner


class Term(NamedTuple):
    """`digit` times `weight`. The role says whose digit it is: the warp's, the lane's or the value's."""

    digit: int
    weight: int
    name: str
    role: str
    free: bool = False  # Any other digit here gives another holder of the same element.


class Equation(NamedTuple):
    name: str
    total: int
    terms: tuple[Term, ...]

    def __str__(self) -> str:
        terms = " + ".join(
            f"{term.digit}×{term.weight} [{term.name}{', any' if term.free else ''}]" for term in self.terms
        )
        return f"{self.name} = {self.total}" + (f" = {terms}" if terms else "")


def _split(number: int, digits: Sequence[Digit], role: str) -> list[tuple[Digit, Term]]:
    """A number's digits, slowest first, without those of size 1."""
    found, weight = [], 1
    for digit in reversed(digits):
        if digit.size > 1:
            term = Term(number // weight % digit.size, weight, digit.name or role, role, digit.axis is None)
            found.append((digit, term))
            weight *= digit.size
    return found[::-1]


def work_out(layout: Layout, owner: Owner) -> list[Equation]:
    """The coordinates as sums of digits, and then the holder as sums of the same digits.

    A layout that is only a table has no such sums.
    """
    if not layout.has_digits:
        return []
    halves = split_at(layout.thread_digits, layout.lanes) if layout.ctas == 1 else None
    if halves is None:
        numbers = {"thread": (owner.thread, _split(owner.thread, layout.thread_digits, "thread"))}
    else:
        numbers = {"lane": (owner.lane, _split(owner.lane, halves[1], "lane"))}
        if warp := _split(owner.warp, halves[0], "warp"):
            numbers = {"warp": (owner.warp, warp), **numbers}
    numbers["value"] = owner.value, _split(owner.value, layout.value_digits, "value")

    equations = []
    parts = [part for _, found in numbers.values() for part in found]
    for axis, dim in enumerate(layout.dims):
        terms = [term._replace(weight=digit.step) for digit, term in parts if digit.axis == axis]
        terms.sort(key=lambda term: -term.weight)
        name = "TMEM lane" if dim == "lane" else f"the tile's {dim}" if dim in numbers else dim
        equations.append(Equation(name, sum(term.digit * term.weight for term in terms), tuple(terms)))
    for name, (total, found) in numbers.items():
        equations.append(Equation(name, total, tuple(term for _, term in found)))
    if "warp" in numbers:
        whole = Term(owner.warp, layout.lanes, "warp", "warp"), Term(owner.lane, 1, "lane", "lane")
        equations.insert(-1, Equation("thread", owner.thread, whole))
    return equations
