"""A fragment's map as C statements, in both directions. They are valid in CUDA and HIP too."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import NamedTuple

from ...core.digits import Digit, digit_text
from .fragment import ALL_LANES, NO_MOVE, REGISTER_BITS, Fragment


class Formula(NamedTuple):
    element: str  # From a lane, or a thread, and a value to the element's coordinates.
    holder: str  # From the coordinates to the lane, value, register and bit.


def _digit(number: str, below: int, size: int, total: int) -> str:
    return digit_text(number, below, size, slowest=below * size >= total)


def _sum(terms: Sequence[tuple[int, str]], constant: int = 0) -> str:
    """Terms are (weight, expression); the heaviest comes first."""
    words = [
        term if weight == 1 else f"{weight} * ({term})" if " " in term else f"{weight} * {term}"
        for weight, term in sorted(terms, reverse=True)
    ]
    return " + ".join([*words, str(constant)] if constant else words) or "0"


def _joined(digits: Sequence[Digit]) -> list[tuple[int, Digit]]:
    """Each digit with its weight in the number. Neighbours that continue each other become one."""
    joined: list[tuple[int, Digit]] = []
    weight = prod(digit.size for digit in digits)
    for digit in digits:
        weight //= digit.size
        slower = joined[-1][1] if joined else None
        if slower and (slower.axis, slower.step) == (digit.axis, digit.step * digit.size):
            joined[-1] = weight, digit._replace(size=slower.size * digit.size)
        else:
            joined.append((weight, digit))
    return joined


def coordinate_text(axis: int, numbers: Mapping[str, Sequence[Digit]]) -> str:
    """A coordinate as C, from named numbers such as lane and value, each with its digits."""
    return _sum(
        [
            (digit.step, _digit(number, weight, digit.size, prod(digit.size for digit in digits)))
            for number, digits in numbers.items()
            for weight, digit in _joined(digits)
            if digit.axis == axis
        ]
    )


def _moved(fragment: Fragment, lane: str) -> str:
    keep, add = fragment.move
    kept = lane if keep + 1 == fragment.threads else f"({lane} & {keep})"
    return f"({kept} + {add}) % {fragment.threads}" if add else kept.strip("()")


def _element(fragment: Fragment) -> list[str]:
    thread = fragment.thread_name
    lines = [f"// Given {thread} (0 to {fragment.threads - 1}) and value (0 to {fragment.values - 1}):"]
    if fragment.held != ALL_LANES:
        mask, match = fragment.held
        lines.append(f"int used = ({thread} & {mask}) == {match};  // If not, ignore the rest.")
    if fragment.move != NO_MOVE:
        lines.append(
            f"int source = {_moved(fragment, thread)};  // What it loaded is delivered to this lane."
        )
        thread = "source"
    numbers = {thread: fragment.thread_digits, "value": fragment.value_digits}
    for axis, dim in enumerate(fragment.dims):
        first = (
            f"  // The first of {fragment.group}." if dim == "k" and fragment.group > fragment.sharing else ""
        )
        lines.append(f"int {dim} = {coordinate_text(axis, numbers)};{first}")
    return lines


def _number(fragment: Fragment, digits: Sequence[Digit], constant: int = 0) -> str:
    terms = [
        (weight, _digit(fragment.dims[digit.axis], digit.step, digit.size, fragment.shape[digit.axis]))
        for weight, digit in _joined(digits)
        if digit.axis is not None
    ]
    return _sum(terms, constant)


def _place(fragment: Fragment) -> list[str]:
    """The register and the lowest bit of a value."""
    pitch = fragment.pitch or fragment.bits
    slot = digit_text("value", fragment.sharing, fragment.values, slowest=True)
    if fragment.registers == 1 or REGISTER_BITS % pitch:
        first = _sum([(pitch, slot)] if fragment.values > 1 else [], fragment.first_bit)
        register, bit = ("0", first) if fragment.registers == 1 else (f"{first} / 32", f"{first} % 32")
        if pitch == 2 * REGISTER_BITS:
            register, bit = "2 * value", "0"
    else:
        packed = REGISTER_BITS // pitch
        register = digit_text("value", packed, fragment.registers, slowest=True)
        bit = _sum([(pitch, f"value % {packed}")] if packed > 1 else [], fragment.first_bit)
    return [f"int reg = {register};", f"int bit = {bit};  // The lowest of {fragment.bits}."]


def _holder(fragment: Fragment) -> list[str]:
    thread = fragment.thread_name
    copies = [
        f"{weight} * i for i < {digit.size}"
        for weight, digit in _joined(fragment.thread_digits)
        if digit.axis is None and not fragment.held.mask
    ]
    lines = [
        f"// Given {', '.join(fragment.dims)}:",
        f"int {thread} = {_number(fragment, fragment.thread_digits, fragment.held.match)};"
        + "".join(f"  // Copies: add {copy}." for copy in copies),
    ]
    if fragment.move != NO_MOVE:
        lines.append(f"{thread} = {_moved(fragment, thread)};  // The lane that it is read from.")
    return [*lines, f"int value = {_number(fragment, fragment.value_digits)};", *_place(fragment)]


def c_formula(fragment: Fragment) -> Formula:
    return Formula("\n".join(_element(fragment)), "\n".join(_holder(fragment)))
