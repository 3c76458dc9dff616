"""What Triton can prove of a tensor's numbers. That, and not their values, decides how wide an access is."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

ANY = 1 << 30  # The divisor of zero.


class Runs(NamedTuple):
    """Along one axis. Each is a power of two."""

    rising: int = 1  # The numbers come in runs of this length that count up by one,
    divisor: int = 1  # each of which starts at a multiple of this. For pointers it counts bytes.
    equal: int = 1  # They come in runs of this many equal ones.

    @property
    def each(self) -> int:
        """What divides every number."""
        return self.divisor if self.rising == 1 else 1


def divisor_of(number: int) -> int:
    return gcd(number, ANY)


def either(*ways: Runs) -> Runs:
    rising = gcd(*(way.rising for way in ways))
    divisor = gcd(*(way.divisor if way.rising == rising else gcd(way.divisor, rising) for way in ways))
    return Runs(rising, divisor, gcd(*(way.equal for way in ways)))


def added(left: Runs, right: Runs, size: int = 1) -> Runs:
    """`size` is that of an element, if the left side is a pointer."""
    rising = max(gcd(left.equal, right.rising), gcd(left.rising, right.equal))
    first, second = (
        side.divisor if side.rising <= rising else gcd(side.divisor, rising * unit)
        for side, unit in ((left, size), (right, 1))
    )
    return Runs(rising, gcd(first, second * size), gcd(left.equal, right.equal))


def combined(name: str, left: Runs, right: Runs, length: int, constants: Sequence[int | None]) -> Runs:
    """For one of arith's operations. `constants` has each side's value, if the compiler knows it."""
    equal = gcd(left.equal, right.equal)
    splits_runs = left.rising == length and right.equal == length
    if name == "addi":
        return added(left, right)
    if name == "subi":
        return added(left, Runs(1, right.each, right.equal))
    if name in ("muli", "divsi", "divui") and constants[1] == 1:
        return left
    if name == "muli":
        return right if constants[0] == 1 else Runs(1, min(left.each * right.each, ANY), equal)
    if name == "shli":
        return Runs(1, min(left.each << min(max(constants[1] or 0, 0), 30), ANY), equal)
    if name in ("divsi", "divui"):
        exact = left.each // constants[1] if constants[1] and constants[1] == divisor_of(constants[1]) else 1
        together = gcd(left.rising, left.divisor, right.divisor) if splits_runs else 1
        return Runs(1, max(exact, 1), max(equal, together))
    if name in ("remsi", "remui"):
        rising = gcd(left.rising, left.divisor, right.divisor) if splits_runs else 1
        divisor = gcd(left.divisor, right.divisor) if rising == left.rising else rising
        return Runs(rising, divisor if right.equal > 1 or length == 1 else 1, equal)
    if name.startswith(("min", "max")):
        return either(left, right)
    return Runs(1, 1, equal)


def compared(predicate: str, left: Runs, right: Runs, length: int) -> Runs:
    """A run that starts at a multiple of its length lies wholly on one side of such a bound."""
    equal = gcd(left.equal, right.equal)
    run, bound = (left, right) if predicate[-2:] in ("lt", "ge") else (right, left)
    if predicate not in ("eq", "ne") and run.rising == length and bound.equal == length:
        equal = max(equal, gcd(run.rising, run.divisor, bound.divisor))
    return Runs(1, 1, equal)
