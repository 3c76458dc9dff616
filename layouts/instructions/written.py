"""The modifiers that a line of AMD assembly, or a call of a builtin, gives its instruction."""

from __future__ import annotations

import re

from .amd_table import BUILTIN
from .instruction import Instruction

_FIELD = re.compile(
    r"\b(cbsz|abid|blgp|index_key|op_sel_hi|op_sel|neg_lo|neg_hi|neg):(\[[\d, ]{1,20}\]|\w{1,9})", re.I
)
_CONSTANT = re.compile(r"(\d{1,4})[uUlL]*|(true|false)")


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
    return None if not found else int(found[1]) if found[1] else int(found[2] == "true")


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


def _parameters(instruction: Instruction, operand: str) -> dict[int, str]:
    """The modifier that each argument of the builtin sets, by position."""
    if instruction.generation == "gfx1250":
        return {}
    if instruction.a == "f8f6f4":
        return {3: "cbsz", 4: "blgp", 7 if operand == "sfb" else 5: "opsel"}
    if instruction.family == "mfma":
        return {3: "cbsz", 4: "abid", 5: "blgp"}
    if instruction.family == "smfmac":
        return {4: "cbsz", 5: "abid"}
    if instruction.a.startswith("iu"):
        return {0: "signed A", 2: "signed B"}
    return {3: "high half"} if instruction.family == "wmma" and "opsel" in instruction.modifiers else {}


def written_modifiers(
    instruction: Instruction, name: str, rest: str, operand: str | None
) -> tuple[dict[str, int | str], tuple[str, ...]]:
    """The modifiers in the text that follows a name, and a warning for each that is no plain number."""
    if instruction.vendor != "AMD":
        return {}, ()
    operand = instruction.operand(operand)
    if not name.lower().startswith(BUILTIN):
        return _from_assembly(instruction, rest, operand), ()
    arguments, numbers, warnings = _arguments(rest), {}, []
    for position, modifier in _parameters(instruction, operand).items():
        if position < len(arguments):
            value = _constant(arguments[position])
            if value is None:
                warnings.append(
                    f"The call's argument for {modifier} is not a plain number; 0 stands in for it."
                )
            numbers[modifier] = value or 0
    if "high half" in numbers:
        numbers = {"opsel": 4 * bool(numbers["high half"])}
    elif "signed A" in numbers:
        numbers = {"neg": bool(numbers["signed A"]) + 2 * bool(numbers.get("signed B"))}
    return {modifier: value for modifier, value in numbers.items() if value}, tuple(warnings)
