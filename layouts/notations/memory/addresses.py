"""One instruction's byte addresses as text: a list with an entry for each lane, or a formula in `lane`."""

from __future__ import annotations

import re

import numpy as np

from ...core.errors import LayoutError
from ...core.limits import nesting_limit
from ...core.memory import element_bits
from ...core.names import note_text
from ...core.wording import quoted
from ...evaluation.defines import Define, Defines
from ...syntax.source import Source, Text, decode, plain
from .formula import Formula, check_length

_INACTIVE = ("none", "null", "-", "-1", "x", "_", "inactive")
_NUMBER = re.compile(r"0x[0-9a-f]{1,16}|[0-9]{1,19}")
_LANE = re.compile(r"\b(?:lane|threadIdx)\b")
_LABEL = re.compile(r"(?im)^[ \t]*+(?:lane|thread|tid|t)[ \t]*+(\d{1,4})[ \t]*+[:=]")


def parse_addresses(text: Text, lanes: int, define: Define | None = None) -> list[int | None]:
    """A formula is evaluated for `lanes` lanes. None is an inactive lane, which a formula gives as -1."""
    Defines(define)
    source = Source.read(text)
    check_length(source.text)
    note_text(source.code)
    if not _LABEL.search(source.text) and _LANE.search(f"{source.text} {list((define or {}).values())}"):
        names = {"threadIdx.x": "lane", **(define or {})}
        with nesting_limit():
            formula = Formula(source, {"lane": np.arange(lanes, dtype=np.int64)}, names)
            numbers = np.broadcast_to(formula.result().numbers, lanes).tolist()
        if formula.doubts:
            raise LayoutError(f"this may not be the formula that is meant: {formula.doubts[0]}")
        unit = _unit_bytes(formula)
        return [None if number == -1 else number * unit for number in numbers]
    # Cleaning would take a column of numbers for line numbers, so a list is read as it was given.
    raw = decode(text) if isinstance(text, bytes) else text if isinstance(text, str) else source.text
    return _listed(plain(raw).replace("\r", "\n"))


def _unit_bytes(formula: Formula) -> int:
    """An array's index counts its elements."""
    if formula.array and not formula.dtype:
        raise LayoutError(
            f"an index of {formula.array} counts elements, and addresses are in bytes; declare the array, "
            f"as in float {formula.array}[1024]; or give the index times the element's size"
        )
    return element_bits(formula.dtype) // 8 if formula.dtype else 1


def _listed(text: str) -> list[int | None]:
    labels = [int(number) for number in _LABEL.findall(text)]
    if labels != list(range(len(labels))):
        raise LayoutError("the lanes must be listed in order from 0, with - for one that is inactive")
    bare = re.sub(r"(?:```|//|#).*|[()\[\]{}]", " ", _LABEL.sub(" ", text)).lower()
    words = re.findall(r"[^\s,;]+", bare)
    if not words:
        raise LayoutError("give a byte address for each lane, or a formula such as lane * 16")
    for lane, word in enumerate(words):
        if word not in _INACTIVE and not _NUMBER.fullmatch(word):
            raise LayoutError(
                f"entry {lane}, {quoted(word)}, is not an address; give numbers, with - for an inactive "
                "lane, or a formula in lane"
            )
    return [None if word in _INACTIVE else int(word, 16 if "x" in word else 10) for word in words]
