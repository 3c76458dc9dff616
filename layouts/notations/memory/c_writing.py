"""Strides and swizzles as one C expression in the coordinates."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ...core.bits import log2, set_bits
from ...core.digits import digit_text
from ...core.memory import Form, axis_names


def c_text(form: Form) -> str:
    if form.origin:
        return f"({c_text(form._replace(origin=0))}) - {form.origin}"
    plain = " + ".join(_terms(form)).replace("+ -", "- ") or f"0 * {axis_names(len(form.modes))[0]}"
    if not form.swizzles:
        return plain
    width = max(max(swizzle.source, swizzle.target) + swizzle.bits for swizzle in form.swizzles)
    sources = _coordinate_bits(form)
    # For each value that is read, and each distance that its bits move down: the bits that they change.
    masks: dict[tuple[str, int], int] = defaultdict(int)
    for bit in range(width):
        source = (f"({plain})", bit) if sources is None else sources.get(bit)
        if source:
            for target in set_bits(form.swizzled(1 << bit) ^ 1 << bit):
                masks[source[0], source[1] - target] |= 1 << target
    return " ^ ".join([f"({plain})", *(_moved(name, shift, mask) for (name, shift), mask in masks.items())])


def _terms(form: Form) -> Iterator[str]:
    """One for each digit, largest stride first."""
    terms = []
    long = "l" if form.reach >= 2**31 else ""
    for name, mode in zip(axis_names(len(form.modes)), form.modes, strict=True):
        below = 1
        for index, (size, stride) in enumerate(mode):
            digit = digit_text(name, below, size, slowest=index == len(mode) - 1)
            if stride:
                scale = f" * {abs(stride)}{long}" if abs(stride) > 1 or long else ""
                terms.append((-abs(stride), f"-{digit}{scale}" if stride < 0 else digit + scale))
            below *= size
    yield from (term for _, term in sorted(terms))
    if form.start:
        yield str(form.start)


def _coordinate_bits(form: Form) -> dict[int, tuple[str, int]] | None:
    """The coordinate bit behind each bit of the unswizzled offset; None if sums carry between bits."""
    found: dict[int, tuple[str, int]] = {}
    for name, mode in zip(axis_names(len(form.modes)), form.modes, strict=True):
        first = 0
        for index, (size, stride) in enumerate(mode):
            bits = (size - 1).bit_length()
            if stride < 0 or stride.bit_count() > 1 or (size.bit_count() > 1 and index < len(mode) - 1):
                return None
            places = {log2(stride) + bit: (name, first + bit) for bit in range(bits) if stride}
            if found.keys() & places.keys():
                return None
            found |= places
            first += bits
    return None if form.start else found


def _moved(name: str, shift: int, mask: int) -> str:
    """The bits of `name` that land on `mask` when moved `shift` places down."""
    target = set_bits(mask)[0]
    field = f"({name} >> {target + shift})" if target + shift else name
    kept = f"({field} & {mask >> target})"
    return f"({kept} << {target})" if target else kept
