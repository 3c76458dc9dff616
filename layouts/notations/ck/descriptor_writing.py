"""Strides and swizzles as a CK Tile tensor descriptor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import gcd, prod
from typing import NamedTuple

from ...core.bits import is_power_of_two, log2
from ...core.memory import Form, Swizzle
from .encoding import sequence


class _Dimension(NamedTuple):
    """A dimension of the descriptor: a digit of one axis of the tile, and its stride in memory."""

    size: int
    stride: int
    axis: int
    place: int  # Within its axis, a digit with a higher place is slower.


class _Transform(NamedTuple):
    call: str
    lower: Sequence[int]
    upper: Sequence[int]


def ck_text(form: Form) -> str:
    digits = [
        _Dimension(size, stride, axis, place << 6)
        for axis, mode in enumerate(form.modes)
        for place, (size, stride) in enumerate(mode)
    ]
    digits.sort(key=lambda digit: (digit.size > 1, -abs(digit.stride)))
    if not form.swizzles:
        return _function([_naive(digits, form.start), *_merged(digits, form)])
    size = prod(form.shape)
    cuts = _cuts(form.swizzles, [log2(d.stride) for d in digits if d.size > 1])
    if not form.start and _is_compact(digits) and size % (1 << cuts[-1]) == 0:
        fields = _fields(cuts, size, digits)
        return _function([_naive(fields), *_xors(form.swizzles, fields), *_merged(fields, form)])
    # Sums carry from one digit to the next, so the swizzles act on the finished offset.
    cuts = _cuts(form.swizzles, [])
    size = -(-(form.reach + 1) >> cuts[-1]) << cuts[-1]
    fields = _fields(cuts, size, [_Dimension(size, 1, 0, 0)])
    steps = [_naive(fields), *_xors(form.swizzles, fields)]
    links = [_Transform(_merge(fields), range(len(fields)), [0])]
    if form.start:
        links.append(_Transform(f"make_offset_transform({_numbers([size, form.start])})", [0], [0]))
    embed = f"make_embed_transform({_tuple(d.size for d in digits)}, {_tuple(d.stride for d in digits)})"
    links.append(_Transform(embed, [0], range(len(digits))))
    return _function([*steps, *(_transform([link]) for link in links), *_merged(digits, form)])


def _is_compact(digits: Sequence[_Dimension]) -> bool:
    """Whether each digit is a field of the offset's bits, with no gaps between them."""
    used = [digit for digit in digits if digit.size > 1]
    tight = all(slow.stride == fast.stride * fast.size for slow, fast in pairwise(used))
    return tight and used[-1].stride == 1 and all(is_power_of_two(digit.stride) for digit in used)


def _cuts(swizzles: Sequence[Swizzle], wanted: Iterable[int]) -> list[int]:
    """The bits at which to cut an offset, so that each swizzle takes whole fields to fields of their size."""
    ends = [(s.source, s.target, s.bits) for s in swizzles]
    ends += [(target, source, bits) for source, target, bits in ends]
    cuts = {0, *(max(bit, 0) for bit in wanted)}
    cuts |= {first + end for first, _, bits in ends for end in (0, bits)}
    while more := {cut - a + b for a, b, bits in ends for cut in cuts if a < cut < a + bits} - cuts:
        cuts |= more
    return sorted(cuts)


def _fields(cuts: Sequence[int], size: int, digits: Sequence[_Dimension]) -> list[_Dimension]:
    """The digits cut into fields, slowest first."""
    fields = [digit for digit in digits if digit.size == 1]
    for low, high in reversed(list(pairwise([*(1 << cut for cut in cuts), size]))):
        if high > low:
            owner = next(digit for digit in digits if digit.size > 1 and digit.stride <= low)
            fields.append(_Dimension(high // low, low, owner.axis, owner.place + low.bit_length()))
    return fields


def _numbers(values: Iterable[int]) -> str:
    return ", ".join(f"number<{value}>{{}}" for value in values)


def _tuple(values: Iterable[int]) -> str:
    return f"make_tuple({_numbers(values)})"


def _merge(digits: Sequence[_Dimension]) -> str:
    if len(digits) == 1:
        return f"make_pass_through_transform({_numbers([digits[0].size])})"
    return f"make_merge_transform_v3_division_mod({_tuple(digit.size for digit in digits)})"


def _naive(digits: Sequence[_Dimension], start: int = 0) -> list[str]:
    """A call, as its name and then its arguments."""
    arguments = [_tuple(digit.size for digit in digits), _tuple(digit.stride for digit in digits)]
    if start:
        return ["make_naive_tensor_descriptor_with_offset", *arguments, _numbers([start])]
    if digits[-1].stride == 1:  # CK vectorises only as far as it is promised.
        arguments.append(_numbers([gcd(digits[-1].size, *(digit.stride for digit in digits[:-1])), 1]))
    return ["make_naive_tensor_descriptor", *arguments]


def _transform(steps: Sequence[_Transform]) -> list[str]:
    calls = ",\n                   ".join(step.call for step in steps)
    lower = ", ".join(f"{sequence(tuple(step.lower))}{{}}" for step in steps)
    upper = ", ".join(f"{sequence(tuple(step.upper))}{{}}" for step in steps)
    return ["transform_tensor_descriptor", *(f"make_tuple({items})" for items in (calls, lower, upper))]


def _xors(swizzles: Sequence[Swizzle], fields: Sequence[_Dimension]) -> list[list[str]]:
    """A transform for each swizzle. The one that acts last lies nearest to the memory, so it comes first."""
    at = {log2(field.stride): index for index, field in enumerate(fields) if field.size > 1}
    transforms = []
    for swizzle in reversed(swizzles):
        sources = [bit for bit in at if swizzle.source <= bit < swizzle.source + swizzle.bits]
        pairs = [(at[bit], at[bit - swizzle.shift]) for bit in sources]
        steps = [
            _Transform(f"make_xor_transform({_tuple(fields[i].size for i in pair)})", pair, pair)
            for pair in pairs
        ]
        others = (index for index in range(len(fields)) if not any(index in pair for pair in pairs))
        steps += (_Transform(_merge([fields[index]]), [index], [index]) for index in others)
        transforms.append(_transform(sorted(steps, key=lambda step: step.lower[0])))
    return transforms


def _merged(digits: Sequence[_Dimension], form: Form) -> list[list[str]]:
    """The transform that joins digits into the tile's axes, unless they are those already."""
    if [digit.axis for digit in digits] == list(range(len(form.modes))):
        return []
    steps = []
    for axis in range(len(form.modes)):
        own = sorted(
            (i for i, digit in enumerate(digits) if digit.axis == axis), key=lambda i: -digits[i].place
        )
        steps.append(_Transform(_merge([digits[index] for index in own]), own, [axis]))
    return [_transform(steps)]


def _function(calls: Sequence[Sequence[str]]) -> str:
    lines = ["CK_TILE_HOST_DEVICE constexpr auto MakeLdsDescriptor()", "{"]
    for index, (name, *arguments) in enumerate(calls):
        head = "return" if index == len(calls) - 1 else f"constexpr auto desc_{index} ="
        if index:
            arguments.insert(0, f"desc_{index - 1}")
        lines += [f"    {head} {name}(", ",\n".join(f"        {argument}" for argument in arguments) + ");"]
    return "\n".join([*lines, "}"])
