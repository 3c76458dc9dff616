"""The values that change how an instruction reads its registers, checked against what it allows."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError
from ...core.wording import as_text, quoted

Given = Mapping[str, int | str]
Modifiers = Mapping[str, int]
Legal = Mapping[str, Sequence[int]]

# What CBSZ and BLGP select on the f8f6f4 instructions: AMD's name, and the element type.
FORMATS = {"fp8": "e4m3", "bf8": "e5m2", "fp6": "e2m3", "bf6": "e3m2", "fp4": "e2m1"}
SCALE_FORMATS = {"e8": "ue8m0", "e5m3": "ue5m3", "e4m3": "ue4m3"}  # Of gfx1250's block scales.
# The words that gfx1250's assembly has for the values of its fields.
_WORDS = {
    f"matrix_{field}_{word}": number
    for field, words in (("fmt", FORMATS), ("scale_fmt", SCALE_FORMATS), ("scale", ("row0", "row1")))
    for number, word in enumerate(words)
}
_FIELDS = ("cbsz", "abid", "blgp", "opsel", "neg", "neg_hi")  # 0 in any of them asks for nothing.
_SPELLINGS = {"op_sel": "opsel", "neg_lo": "neg", "sparsity_selector": "selector"}


def canonical(spelling: object) -> str:
    name = as_text(spelling).strip().lower().replace("-", "_")
    return _SPELLINGS.get(name, name)


def _number(name: str, value: object) -> int:
    if isinstance(value, int) and value.bit_length() > 32:
        raise LayoutError(f"{name} is too large; it is a field of a few bits")
    word = as_text(value).strip().lower()
    is_format = name in ("format", "matrix_a_fmt", "matrix_b_fmt")
    if is_format and (dtype := dtype_named(word)) and dtype.name in FORMATS.values():
        return list(FORMATS.values()).index(dtype.name)
    if word in _WORDS and word.rpartition("_")[0] == re.sub("_[ab]_", "_", name):
        return _WORDS[word]
    if re.fullmatch(r"[0-9]{1,9}", word):
        return int(word)
    if re.fullmatch(r"0x[0-9a-f]{1,8}|0b[01]{1,32}", word):
        return int(word, 0)
    wanted = f"one of {', '.join(FORMATS)}" if is_format else "a whole number, 0 or more"
    raise LayoutError(f"{name} must be {wanted}, not {quoted(value)}")


def describe_values(name: str, values: Sequence[int]) -> str:
    """Such as '0 to 7' or '0 or 4'."""
    if name == "format":
        return f"one of {', '.join(FORMATS)}"
    if len(values) > 2 and list(values) == list(range(len(values))):
        return f"0 to {values[-1]}"
    return " or ".join(map(str, values))


def checked(instruction: str, legal: Legal, given: Given) -> Modifiers:
    """The given modifiers as numbers under their own names; an error if one is not allowed."""
    found: dict[str, int] = {}
    for spelling, value in given.items():
        name = canonical(spelling)
        if name not in legal:
            if name in _FIELDS and _number(name, value) == 0:
                continue
            takes = ", ".join(f"{other} ({describe_values(other, legal[other])})" for other in legal)
            raise LayoutError(f"{instruction} has no modifier {quoted(spelling)}; it takes {takes or 'none'}")
        number = _number(name, value)
        if number not in legal[name]:
            allowed = describe_values(name, legal[name])
            raise LayoutError(f"{name} = {number} is not allowed on {instruction}; it may be {allowed}")
        if found.setdefault(name, number) != number:
            raise LayoutError(f"{name} is given twice, as {found[name]} and {number}; give it once")
    return found
