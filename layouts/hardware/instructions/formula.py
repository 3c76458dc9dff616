"""A fragment's map as C statements, in both directions. They are valid in CUDA and HIP too."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from ...core.digits import digit_text
from .fragment import ALL_LANES, NO_MOVE, REGISTER_BITS, Fragment, Part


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
    return " + ".join(words + [str(constant)] * bool(constant)) or "0"


def _joined(parts: Sequence[Part]) -> list[tuple[int, Part]]:
    """Each digit with its weight in the number. Neighbours that continue each other become one."""
    digits: list[tuple[int, Part]] = []
    weight = 1
    for part in parts:
        if part.size > 1:
            last = digits[-1][1] if digits else None
            if last and last.dim == part.dim and last.step * last.size == part.step:
                digits[-1] = (digits[-1][0], last._replace(size=last.size * part.size))
            else:
                digits.append((weight, part))
            weight *= part.size
    return digits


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
    for dim in fragment.dims:
        terms = [
            (part.step, _digit(number, weight, part.size, prod(other.size for other in parts)))
            for number, parts in ((thread, fragment.thread), ("value", fragment.value))
            for weight, part in _joined(parts)
            if part.dim == dim
        ]
        first = (
            f"  // The first of {fragment.group}." if dim == "k" and fragment.group > fragment.sharing else ""
        )
        lines.append(f"int {dim} = {_sum(terms)};{first}")
    return lines


def _number(fragment: Fragment, parts: Sequence[Part], constant: int = 0) -> str:
    terms = [
        (weight, _digit(part.dim, part.step, part.size, fragment.axes[part.dim]))
        for weight, part in _joined(parts)
        if part.dim is not None
    ]
    return _sum(terms, constant)


def _place(fragment: Fragment) -> list[str]:
    """The register and the lowest bit of a value."""
    pitch = fragment.pitch or fragment.bits
    slot = _digit("value", fragment.sharing, 1, 0)
    if fragment.registers == 1 or REGISTER_BITS % pitch:
        first = _sum([(pitch, slot)] * (fragment.values > 1), fragment.first_bit)
        register, bit = ("0", first) if fragment.registers == 1 else (f"{first} / 32", f"{first} % 32")
        if pitch == 2 * REGISTER_BITS:
            register, bit = "2 * value", "0"
    else:
        packed = REGISTER_BITS // pitch
        register = _digit("value", packed, 1, 0)
        bit = _sum([(pitch, f"value % {packed}")] * (packed > 1), fragment.first_bit)
    return [f"int reg = {register};", f"int bit = {bit};  // The lowest of {fragment.bits}."]


def _holder(fragment: Fragment) -> list[str]:
    thread = fragment.thread_name
    copies = [
        f"{weight} * i for i < {part.size}"
        for weight, part in _joined(fragment.thread)
        if part.dim is None and not fragment.held.mask
    ]
    lines = [
        f"// Given {', '.join(fragment.dims)}:",
        f"int {thread} = {_number(fragment, fragment.thread, fragment.held.match)};"
        + "".join(f"  // Copies: add {copy}." for copy in copies),
    ]
    if fragment.move != NO_MOVE:
        lines.append(f"{thread} = {_moved(fragment, thread)};  // The lane that it is read from.")
    return [*lines, f"int value = {_number(fragment, fragment.value)};", *_place(fragment)]


def c_formula(fragment: Fragment) -> Formula:
    return Formula("\n".join(_element(fragment)), "\n".join(_holder(fragment)))
