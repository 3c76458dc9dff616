"""The modifiers that a line of AMD assembly, or a call of a builtin, gives its instruction."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..core.arch import find_arch
from ..core.errors import LayoutError, MissingSymbols, Need, quoted
from .amd_modifiers import FORMAT_FIELDS
from .amd_table import BUILTIN
from .instruction import Instruction, operand_named
from .modifiers import Given, canonical
from .spellings import named

_FIELD = re.compile(
    r"\b(cbsz|abid|blgp|index_key|op_sel_hi|op_sel|neg_lo|neg_hi|neg):(\[[\d, ]{1,20}\]|\w{1,9})", re.I
)
_CONSTANT = re.compile(r"(0[xX][0-9a-fA-F]{1,8}|[1-9][0-9]{0,8}|0)[uUlL]*|(true|false)")


class Written(NamedTuple):
    """A name, the text after it, and the values of the names in that text."""

    name: str
    rest: str
    define: Mapping[str, object]


def _fields(rest: str) -> list[tuple[str, str]]:
    """Such as cbsz:1 or op_sel:[0,0,1], up to the end of the line or a comment."""
    line = re.split(r"[\n;]", rest, maxsplit=1)[0]
    return [(name.lower(), value.replace(" ", "")) for name, value in _FIELD.findall(line)]


def _arguments(rest: str) -> list[str]:
    """The arguments of the call that `rest` opens; none if it opens no call, or does not close it."""
    rest = rest.lstrip()
    arguments, depth, start = [], 0, 1
    for mark in re.finditer(r"[()\[\]{},]", rest) if rest.startswith("(") else ():
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            arguments.append(rest[start : mark.start()].strip())
            start = mark.end()
        if depth == 0:
            return arguments
    return []


def _constant(argument: str) -> int | None:
    found = _CONSTANT.fullmatch(argument)
    return None if not found else int(found[1], 0) if found[1] else int(found[2] == "true")


def signature(name: str, rest: str) -> str:
    """What tells one use of a name from another: its fields, or its constant arguments unless all are 0."""
    if not name.lower().startswith(BUILTIN):
        return " ".join(f"{field}:{value}" for field, value in _fields(rest))
    constants = [_constant(argument) for argument in _arguments(rest)]
    return f"({', '.join('_' if value is None else str(value) for value in constants)})" * any(constants)


def _mask(value: str) -> int | str:
    """A list of bits, lowest first, as a number."""
    if not value.startswith("["):
        return value
    return sum((bit != "0") << place for place, bit in enumerate(value.strip("[]").split(",")))


def _from_assembly(instruction: Instruction, rest: str, operand: str) -> dict[str, int | str]:
    found = {name: _mask(value) for name, value in _fields(rest)}
    if instruction.scaled and instruction.family == "mfma":
        # op_sel and op_sel_hi hold the low and the high bit of each scale's byte.
        low, high = (found.pop(name, 0) for name in ("op_sel", "op_sel_hi"))
        if isinstance(low, int) and isinstance(high, int):
            place = operand == "sfb"
            found["opsel"] = (low >> place & 1) + 2 * (high >> place & 1)
    names = {"index_key": "opsel", "op_sel": "opsel", "neg_lo": "neg"}
    names["neg"] = "blgp" if instruction.a == "f64" else "neg"
    return {names.get(name, name): value for name, value in found.items()}


def _parameters(instruction: Instruction, operand: str) -> dict[int, tuple[str, int]]:
    """By position, the modifier that an argument of the builtin sets; and for a flag, its bit there."""
    if instruction.generation == "gfx1250":
        return {}
    if instruction.a == "f8f6f4":
        return {3: ("cbsz", 0), 4: ("blgp", 0), 7 if operand == "sfb" else 5: ("opsel", 0)}
    if instruction.family == "mfma":
        return {3: ("cbsz", 0), 4: ("abid", 0), 5: ("blgp", 0)}
    if instruction.family == "smfmac":
        return {4: ("cbsz", 0), 5: ("abid", 0)}
    if instruction.a.startswith("iu"):
        return {0: ("neg", 1), 2: ("neg", 2)}
    return {3: ("opsel", 4)} if instruction.family == "wmma" and "opsel" in instruction.modifiers else {}


def _argument_value(argument: str, modifier: str, define: Mapping[str, object]) -> int | Need:
    value = _constant(str(define.get(argument, argument)).strip().lower())
    if value is None and argument in define:
        raise LayoutError(
            f"{argument} sets {modifier}, so it must be a whole number, not {quoted(define[argument])}"
        )
    return Need(argument, why=f"the builtin's argument for {modifier}") if value is None else value


def written_modifiers(
    instruction: Instruction, written: Written, operand: str | None, given: Given
) -> dict[str, int | str]:
    """The modifiers in the text that follows a name, and over them those that are `given`."""
    name, rest, define = written
    given = {canonical(field): value for field, value in given.items()}
    if instruction.vendor != "AMD":
        return dict(given)
    operand = operand_named(operand or "D")
    # A given format stands in for the field that selects it.
    settled = {*given, *([FORMAT_FIELDS.get(operand)] if "format" in given else [])}
    if not name.lower().startswith(BUILTIN):
        fields = _from_assembly(instruction, rest, operand)
        return {field: value for field, value in fields.items() if field not in settled} | given
    arguments, numbers, needs = _arguments(rest), dict[str, int](), []
    for position, (modifier, weight) in _parameters(instruction, operand).items():
        if position < len(arguments) and modifier not in settled:
            value = _argument_value(arguments[position], modifier, define)
            if isinstance(value, Need):
                needs.append(value)
            elif value:
                numbers[modifier] = numbers.get(modifier, 0) + (weight or value)
    if needs:
        raise MissingSymbols(needs)
    return {**numbers, **given}


def written_wave(name: str, rest: str, arch: str | None) -> int | None:
    """The wave size at which D has as many registers as a line of assembly gives it, if only one does."""
    span = re.match(r"[ \t]+v\[(\d{1,4}):(\d{1,4})\]", rest)
    if not span:
        return None
    target, count = arch and find_arch(arch).name, int(span[2]) - int(span[1]) + 1
    there = (one for one in named(name) if "D" in one.operands and (not target or target in one.targets))
    sizes = {one.lanes for one in there if one.registers("D") == count}
    return sizes.pop() if len(sizes) == 1 else None
