"""What the operands of a PTX statement say about its maps: where wgmma's A is, and the selectors."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

SEAM = r'"[\s\\]{0,200}"'  # Between two string literals of an asm statement.
REACH = 8000  # Characters after a name: room for 128 registers and their constraints.
# The operand whose map each selector changes.
SELECTS = {
    "selector": "index",
    "byte_id_a": "sfa",
    "thread_id_a": "sfa",
    "byte_id_b": "sfb",
    "thread_id_b": "sfb",
}

_OPERAND = re.compile(r'\s*+(\{++[^{};]*+\}++|[^{},;"]++)\s*+(,|;|"|\Z)')
_MOST_OPERANDS = 10
_DESCRIPTOR = re.compile(r"[%$]\d++|%++rd\d++|[\w%-]{0,40}desc[\w-]{0,40}", re.IGNORECASE)
_NESTED = r"(?:[^()]++|\(" * 4 + r"[^()]*+" + r"\))*+" * 4  # An expression, with four levels of brackets.
_CONSTRAINT = re.compile(rf'[\s\\,:]*+"[=+&]{{0,2}}[a-zA-Z]"\s*+\(({_NESTED})\)')
_CAST = re.compile(r"(?:static_cast<[\w: ]++>|(?:\w++::)?\w*int\w*+)\((.*)\)|\([\w: ]++\)\s*+(\w++)")


class PtxOperands(NamedTuple):
    """What a statement's operands say. Each selector is kept as text, since it need not be a number."""

    a_in_registers: bool | None = None  # None: it is no wgmma, or its operands do not tell.
    selectors: Mapping[str, str] = {}

    def __str__(self) -> str:
        selectors = [f"{name}:{text}" for name, text in self.selectors.items() if not text.startswith("%")]
        return " ".join(["A:descriptor", *selectors] if self.a_in_registers is False else selectors)


def _operands(text: str) -> list[str]:
    """The leading operands that are written out. A macro outside braces may stand for several."""
    operands, at = list[str](), 0
    while len(operands) < _MOST_OPERANDS and (found := _OPERAND.match(text, at)):
        if not found[1].strip() or (found[2] == '"' and not re.match(r'"\s*+[:)]', text[found.end(1) :])):
            break
        operands.append(found[1].strip())
        if found[2] != ",":
            break
        at = found.end()
    return operands


def _bound(text: str) -> list[str]:
    """The expressions behind %0, %1 and so on, as far as they are written out."""
    start = re.search(r'"[\s\\]*+:', text)
    expressions, at = list[str](), start.end() if start else len(text)
    while found := _CONSTRAINT.match(text, at):
        expressions.append(found[1].strip())
        at = found.end()
    return expressions


def _resolved(operand: str, bound: list[str]) -> str:
    if re.fullmatch(r"%[0-9]{1,4}", operand) and int(operand[1:]) < len(bound):
        operand = bound[int(operand[1:])]
    cast = _CAST.fullmatch(operand)
    return " ".join(((cast[1] or cast[2] or "") if cast else operand).split())[:60]


def _selectors(words: list[str], operands: list[str]) -> dict[str, str]:
    """After d, a, b and, in mma, c come the metadata and its selector, and then each scale and its pair."""
    found, after = {}, operands[3 if words[0] == "wgmma" else 4 :]
    if any(word.partition("::")[0] == "sp" for word in words):
        found, after = dict(zip(["selector"], after[1:], strict=False)), after[2:]
    if any(word.startswith("kind::mx") for word in words):
        for side, pair in zip("ab", after[1::2], strict=False):
            if len(ids := pair.strip("{}").split(",")) == 2:
                found |= {f"byte_id_{side}": ids[0].strip(), f"thread_id_{side}": ids[1].strip()}
    return found


def read_statement(name: str, rest: str) -> PtxOperands:
    """`rest` follows the name, in a PTX file or in inline assembly. Its comments are blank."""
    words = name.lower().split(".")
    if words[0] not in ("mma", "wgmma"):
        return PtxOperands()
    text = re.sub(r"\\[nt\n]", " ", re.sub(SEAM, "", rest))
    operands, in_registers = _operands(text), None
    if words[0] == "wgmma" and operands[1:]:
        listed = operands[1].startswith("{") and "," in operands[1]
        in_registers = True if listed else False if _DESCRIPTOR.fullmatch(operands[1]) else None
    selectors = _selectors(words, operands)
    bound = _bound(text) if any(operand.startswith("%") for operand in selectors.values()) else []
    return PtxOperands(in_registers, {key: _resolved(operand, bound) for key, operand in selectors.items()})
