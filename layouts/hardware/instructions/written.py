"""The modifiers that a line of assembly or PTX, or a call of a builtin, gives its instruction."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from ...core.errors import LayoutError, MissingSymbols, Need
from ...core.operands import operand_named
from ...core.wording import all_of, quoted
from ..arch import find_arch
from .amd_modifiers import format_fields
from .amd_table import BUILTIN
from .instruction import Instruction
from .modifiers import Given, canonical
from .ptx_operands import SEAM, SELECTS, read_statement
from .spellings import is_ptx, named

FIELD = re.compile(
    r"\b(cbsz|abid|blgp|index_key|op_sel_hi|op_sel|neg_lo|neg_hi|neg|matrix_[ab]_(?:scale_fmt|scale|fmt))"
    r" ?: ?(\[[^\]\n]{1,20}\]|[^\s,;)\\\"']{1,30})",
    re.IGNORECASE,
)
_LLVM, _ROCDL = "llvm.amdgcn.", "rocdl."
_MARKS = re.compile(r"[()\[\]{},>]|(?<=\w)<(?![<=])")  # After a name, < opens a template's arguments.
_BUILT_LINE = re.compile(r'[^\n;"\\{(]*+(?:\{\w|"\s*+[\w#+])')
_HAS_OPERANDS = re.compile(r'[\s"\\nt]*+[{%$]|[^\n,]*+,|[ \t]*+"\s*+\w')
_MOST_MARKS = 80
_CONSTANT = re.compile(r"(0[xX][0-9a-fA-F]{1,8}|[1-9][0-9]{0,8}|0)[uUlL]*|(true|false)")
# How many arguments a builtin may have; and by position, the modifier that one sets, with a flag's bit.
_Parameters = tuple[tuple[int, ...], dict[int, tuple[str, int]]]


class Written(NamedTuple):
    """A name, the text after it, and the values of the names in that text."""

    name: str
    rest: str
    define: Mapping[str, object]


def _fields(rest: str) -> list[tuple[str, str]]:
    """Such as cbsz:1 or op_sel:[0,0,1], up to the end of the line, a comment or a string."""
    line = re.split(r'[\n;"]|\\n', re.sub(rf"{SEAM}|\\\n", "", rest), maxsplit=1)[0].replace("=", ":")
    return [(name.lower(), value.replace(" ", "")) for name, value in FIELD.findall(line)]


def _arguments(rest: str) -> list[str] | None:
    """The arguments of the call that `rest` opens; None if it does not close it."""
    rest = rest.lstrip()
    if not rest.startswith("("):
        return []
    arguments, depth, angles, start = [], 0, 0, 1
    for mark in islice(_MARKS.finditer(rest), _MOST_MARKS):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        angles = max(0, angles + (mark[0] == "<") - (mark[0] == ">"))
        if depth == 0 or (depth == 1 and not angles and mark[0] == ","):
            arguments.append(rest[start : mark.start()].strip())
            start = mark.end()
        if depth == 0:
            return [] if arguments in ([""], ["..."]) else arguments
    return None


def _call_arguments(name: str, rest: str) -> list[str] | None:
    """The arguments of a builtin, or of the intrinsic behind it in LLVM's or MLIR's text."""
    if name.startswith(_ROCDL):
        operands = re.split(r"[:\n]", rest, maxsplit=1)[0]
        listed = [operand.strip() for operand in operands.split(",")]
        return None if "{" in operands else listed if listed[3:] else []
    if name.startswith(_LLVM):
        typed = _arguments(re.sub(r"<[^<>]*>", "vector", rest))
        values = typed and [argument.split()[-1] if " " in argument else "" for argument in typed]
        return [] if values and not values[0] else values  # A declaration has only types.
    return _arguments(rest)


def _is_call(name: str, rest: str) -> bool:
    """A builtin may also be called without its prefix, through a macro of the kernel's own."""
    bare = not name.startswith("v_") and len(_arguments(rest) or ()) > 3
    return bare or name.startswith((BUILTIN, _LLVM, _ROCDL))


def _constant(argument: str) -> int | None:
    found = _CONSTANT.fullmatch(argument)
    return None if not found else int(found[1], 0) if found[1] else int(found[2] == "true")


def signature(name: str, rest: str) -> str:
    """What tells one use of a name from another: its fields, or its constant arguments unless all are 0."""
    if is_ptx(name):
        return str(read_statement(name, rest))
    if not _is_call(name.lower(), rest):
        return " ".join(f"{field}:{value}" for field, value in _fields(rest))
    constants = [_constant(argument) for argument in _call_arguments(name.lower(), rest) or ()]
    listed = ", ".join("_" if value is None else str(value) for value in constants)
    return f"({listed})" if any(constants) else ""


def _mask(value: str) -> int | str:
    """A list of bits, lowest first, as a number."""
    if not re.fullmatch(r"\[[01](,[01])*\]", value):
        return value
    return sum((bit != "0") << place for place, bit in enumerate(value.strip("[]").split(",")))


def _from_assembly(instruction: Instruction, rest: str) -> dict[str, int | str]:
    found = {name: _mask(value) for name, value in _fields(rest)}
    if instruction.scaled and instruction.family == "mfma":
        # op_sel and op_sel_hi hold the low and the high bit of each scale's byte.
        low, high = (found.pop(name, 0) for name in ("op_sel", "op_sel_hi"))
        if isinstance(low, int) and isinstance(high, int):
            for place, name in enumerate(("opsel", "opsel_b")):
                found[name] = (low >> place & 1) + 2 * (high >> place & 1)
        else:
            found["opsel"] = f"{low}, {high}"  # It is no number, and so is refused.
    names = {"index_key": "opsel", "op_sel": "opsel", "neg_lo": "neg"}
    names["neg"] = "blgp" if instruction.family == "mfma" and instruction.a == "f64" else "neg"
    return {names.get(name, name): value for name, value in found.items()}


def _gfx1250_parameters(instruction: Instruction) -> _Parameters:
    if instruction.a == "iu8" and not instruction.sparse:
        return (7, 8), {0: ("neg", 1), 2: ("neg", 2)}  # Later releases of clang add a clamp.
    formats = {0: "matrix_a_fmt", 2: "matrix_b_fmt"} if instruction.a == "f8f6f4" else {}
    count, names = 4 + len(formats), dict(formats)
    if instruction.scaled:  # For each side: the half of the wave, the format, and the scales themselves.
        for first, side in ((count, "a"), (count + 3, "b")):
            names |= {first: f"matrix_{side}_scale", first + 1: f"matrix_{side}_scale_fmt"}
        count += 8
    return (count,), {position: (name, 0) for position, name in names.items()}


def _parameters(instruction: Instruction) -> _Parameters:
    if instruction.generation == "gfx1250":
        return _gfx1250_parameters(instruction)
    if instruction.a == "f8f6f4":
        return (9,), {3: ("cbsz", 0), 4: ("blgp", 0), 5: ("opsel", 0), 7: ("opsel_b", 0)}
    if instruction.family == "mfma":
        return (6,), {3: ("cbsz", 0), 4: ("abid", 0), 5: ("blgp", 0)}
    if instruction.family == "smfmac":
        return (6,), {4: ("cbsz", 0), 5: ("abid", 0)}
    if instruction.a.startswith("iu"):
        return (6 + instruction.sparse,), {0: ("neg", 1), 2: ("neg", 2)}
    if instruction.family == "wmma" and "opsel" in instruction.modifiers:
        return (4,), {3: ("opsel", 4)}
    return (), {}


def _argument_value(argument: str, modifier: str, define: Mapping[str, object]) -> int | Need:
    value = _constant(str(define.get(argument, argument)).strip().lower())
    if value is None and argument in define:
        raise LayoutError(
            f"{argument} sets {modifier}, so it must be a whole number, not {quoted(define[argument])}"
        )
    return Need(argument, why=f"the builtin's argument for {modifier}") if value is None else value


def _from_ptx(written: Written) -> dict[str, int | str]:
    """The selectors that are numbers, or names that were given one."""
    found: dict[str, int | str] = {}
    for modifier, text in read_statement(written.name, written.rest).selectors.items():
        if not isinstance(value := _argument_value(text, modifier, written.define), Need):
            found[modifier] = value
    return found


def _placing(instruction: Instruction, operand: str) -> list[str]:
    """The AMD modifiers that move this operand to other lanes or bits."""

    def place(modifiers: Given) -> object:
        fragment = instruction.fragment(operand, modifiers)
        return fragment.move, fragment.held, fragment.offsets

    legal, found = instruction.modifiers, []
    for name, values in legal.items():
        others = {"cbsz": legal["cbsz"][-1]} if name == "abid" and not instruction.sparse else {}
        if name not in ("format", "opsel_b") and place({**others, name: values[-1]}) != place(others):
            found.append(name)
    return found


def unread(instruction: Instruction, written: Written, operand: str | None, known: Given) -> list[str]:
    """Warnings of what could not be read from the text; an error if the operand's place depends on it."""
    operand = instruction.operand(operand)
    if instruction.vendor == "AMD":
        if not instruction.modifiers or not _BUILT_LINE.match(re.sub(SEAM, "", written.rest)):
            return []
        settled = {*known, *(format_fields(instruction).values() if "format" in known else ())}
        if missing := [name for name in _placing(instruction, operand) if name not in settled]:
            raise LayoutError(
                f"a macro or a variable is part of this line, and may set {all_of(missing)}, which {operand} "
                "depends on; give the values as modifiers, or write the line out"
            )
        has_signs = "neg" in instruction.modifiers or instruction.a == "f64"
        return (
            ["A macro or a variable is part of this line; any signs in it were not read."]
            if has_signs
            else []
        )
    if not is_ptx(written.name) or not _HAS_OPERANDS.match(written.rest):
        return []
    statement = read_statement(written.name, written.rest)
    if operand == "A" and instruction.warps > 1 and statement.a_in_registers is None:
        return ["The operands were not read. This is A in registers; given by a descriptor, it is in none."]
    warnings = []
    for modifier, legal in instruction.modifiers.items():
        if SELECTS[modifier] == operand and len(legal) > 1 and modifier not in known:
            text = statement.selectors.get(modifier)
            why = f"is {quoted(text)}, whose value is not known" if text else "was not found in the operands"
            if modifier.startswith("byte_id"):
                raise LayoutError(f"{modifier} {why}, and it says where {operand} is; give it as a modifier")
            warnings.append(
                f"{modifier} {why}, so all the lanes that it may pick are shown; give it as a modifier."
            )
    return warnings


def written_modifiers(
    instruction: Instruction, written: Written, operand: str | None, given: Given
) -> dict[str, int | str]:
    """The modifiers in the text that follows a name, and over them those that are `given`."""
    name, rest, define = written
    given = {canonical(field): value for field, value in given.items()}
    if instruction.vendor != "AMD":
        return _from_ptx(written) | given
    operand = operand_named(operand or "D")
    # A given format stands in for the field that selects it.
    settled = {*given, *([format_fields(instruction).get(operand)] if "format" in given else [])}
    if "opsel" in given:
        settled.add("opsel_b")
    if not _is_call(name.lower(), rest):
        fields = _from_assembly(instruction, rest)
        return {field: value for field, value in fields.items() if field not in settled} | given
    arguments, numbers, needs = _call_arguments(name.lower(), rest), dict[str, int](), []
    counts, parameters = _parameters(instruction)
    if parameters and (arguments is None or len(arguments) not in (0, *counts)):
        raise LayoutError(
            f"the modifiers of this call cannot be read, as its {counts[0]} arguments were not found; "
            "give the whole call, or the name alone with modifiers"
        )
    for position, (modifier, weight) in parameters.items():
        if arguments and modifier not in settled:
            value = _argument_value(arguments[position], modifier, define)
            if isinstance(value, Need):
                if modifier in instruction.modifiers:  # Any other can only be 0.
                    needs.append(value)
            elif value or modifier == "opsel_b":
                numbers[modifier] = numbers.get(modifier, 0) + (weight or value)
    if needs:
        raise MissingSymbols(needs)
    return {**numbers, **given}


def _listed_registers(rest: str) -> list[int]:
    """How many registers a line of assembly gives D, A and B, as far as it spells them out."""
    counts = []
    for operand in rest.partition("\n")[0].split(",")[:3]:
        found = re.match(r"[ \t]*v(?:\[(\d{1,4}):(\d{1,4})\]|\d{1,4}\b)", operand)
        if not found:
            break
        counts.append(int(found[2]) - int(found[1]) + 1 if found[1] else 1)
    return counts


def fitting_registers(name: str, rest: str, arch: str | None) -> list[Instruction]:
    """The records of an RDNA mnemonic whose operands have as many registers as a line gives them.

    If none has, those whose D has. The list is empty if the line does not tell.
    """
    target, counts = arch and find_arch(arch).name, _listed_registers(rest)
    if not counts:
        return []
    there = [
        one
        for one in named(name)
        if one.generation.startswith("rdna") and (not target or target in one.targets)
    ]
    for known in (counts, counts[:1]):
        if fit := [one for one in there if list(map(one.registers, "DAB"[: len(known)])) == known]:
            return fit
    return []
