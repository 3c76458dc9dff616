"""One element worked out digit by digit: from its coordinates to the warp, lane and value that hold it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..core.layout import Digit, Layout, Owner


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
            f"{term.digit}×{term.weight} [{term.name}{', any' * term.free}]" for term in self.terms
        )
        return f"{self.name} = {self.total}" + (f" = {terms}" if terms else "")


def _split(number: int, digits: Sequence[Digit], role: str) -> list[tuple[Digit, Term]]:
    """A number's digits, slowest first, without those of size 1."""
    found, weight = [], 1
    for digit in reversed(digits):
        if digit.size > 1:
            found.append(
                (digit, Term(number // weight % digit.size, weight, digit.name, role, digit.axis is None))
            )
            weight *= digit.size
    return found[::-1]


def work_out(layout: Layout, owner: Owner) -> list[Equation]:
    """The coordinates as sums of digits, and then the holder as sums of the same digits."""
    thread = _split(owner.thread, layout.thread_digits, "lane")
    lane = [(digit, term) for digit, term in thread if term.weight < layout.lanes]
    warp = [
        (d, t._replace(role="warp", weight=t.weight // layout.lanes))
        for d, t in thread
        if t.weight >= layout.lanes
    ]
    value = _split(owner.value, layout.value_digits, "value")

    equations = []
    for axis, dim in enumerate(layout.dims):
        terms = [
            term._replace(weight=digit.step) for digit, term in warp + lane + value if digit.axis == axis
        ]
        terms.sort(key=lambda term: -term.weight)
        equations.append(Equation(dim, sum(term.digit * term.weight for term in terms), tuple(terms)))
    for name, total, parts in (
        ("warp", owner.warp, warp),
        ("lane", owner.lane, lane),
        ("value", owner.value, value),
    ):
        if parts or name != "warp":
            equations.append(Equation(name, total, tuple(term for _, term in parts)))
    if warp:
        halves = Term(owner.warp, layout.lanes, "warp", "warp"), Term(owner.lane, 1, "lane", "lane")
        equations.insert(-1, Equation("thread", owner.thread, halves))
    return equations
