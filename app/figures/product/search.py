"""The search of the Instructions page and of `tilescope list`. A name in it is read as `parse` reads it."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ....layouts.core.errors import LayoutError, MissingOption
from ....layouts.core.query import Query
from ....layouts.core.wording import all_of, sentence
from ....layouts.hardware.arch import find_arch
from ....layouts.hardware.instructions.catalogue import LONGEST_SEARCH, search, words_of
from ....layouts.hardware.instructions.instruction import Instruction
from ....layouts.notations.instruction.document import atlas
from ....layouts.notations.reading import open_text, read
from . import variant_in
from .grids import Variant

_VARIANT = re.compile(r"(?<=\d)n\d+(?=k\d)|\.(?:un)?pack::16b")


class Match(NamedTuple):
    instructions: list[Instruction]
    variant: Variant | None = None  # What `parse` makes of the text, if that names an instruction.
    remark: str = ""  # What the text leaves open.


def _in_tensor_memory(query: Query) -> Variant | None:
    """The atlas lists each tcgen05 opcode and M once. This is that record, with the text's N and packing."""
    reading = read(query._replace(operand=None))
    if reading.notation != "tensor memory":
        return None
    if reading.layout is None:
        assert reading.problem is not None
        raise reading.problem
    name = reading.layout.name.removesuffix(" D")
    entry = next((one for one in atlas() if _VARIANT.sub("", one.name) == _VARIANT.sub("", name)), None)
    if entry is None or reading.listed[1:]:
        return None
    width = re.search(r" m\d+n(\d+)", name)
    n = int(width[1]) if width else entry.n * (2 if "pack::16b" in name else 1)
    written = "" if query.text.strip() == name else query.text
    cute = entry.cute if name == entry.name and not entry.is_product else ""
    return Variant(
        replace(entry, name=name, n=n, cute=cute, written=written, chosen=reading.layout.arch or "")
    )


def variant_named(query: Query) -> Variant | None:
    """The instruction that a query names, whether its operands are in registers or in tensor memory."""
    for one in atlas():
        if one.rule is None and one.name == query.text.strip():
            return Variant(one.on(query.arch) if query.arch in one.targets else one)
    return variant_in(query) or _in_tensor_memory(query)


def _unread(query: Query, variant: Variant) -> list[str]:
    """What in a pasted line may change a map, and is not in the picture."""
    remarks: list[str] = []
    for operand in variant.instruction.operands:
        reading = read(query._replace(operand=operand))
        if reading.problem:
            remarks.append(sentence(reading.problem.problem))
        remarks += reading.layout.warnings if reading.layout else ()
    return list(dict.fromkeys(remarks))


def _parsed(query: Query, near: str) -> Match | None:
    """Where `parse` asks which instruction or which target, this takes one and says so."""
    document, remarks = open_text(query.text, arch=query.arch), []
    if document.notation not in ("instruction", "tensor memory"):
        return None
    if pick := document.nearest(None):
        query = query._replace(pick=pick)
        remarks.append(f"This is the first of the text's {len(document.listed())} instructions.")
    try:
        variant = variant_named(query)
    except MissingOption as missing:
        if missing.option != "arch":
            raise
        targets = sorted(map(str, missing.choices), key=lambda target: find_arch(target).family != near)
        query = query._replace(arch=targets[0])
        variant = variant_named(query)
        remarks.append(
            f"Its maps on {all_of(sorted(targets))} differ, and the text does not say which is meant."
        )
    if variant is None:
        return None
    return Match([variant.instruction], variant, " ".join(remarks + _unread(query, variant)))


def _target_among(words: list[str]) -> str | None:
    for word in words:
        with suppress(LayoutError):
            return find_arch(word).name
    return None


def _named_among(text: str, found: list[Instruction], query: Query, near: str) -> Match:
    """The words fit some instructions, and one of the words may be a whole name."""
    words = words_of(text)
    query = query._replace(arch=query.arch or _target_among(words))
    for name in dict.fromkeys((text, *words)):
        with suppress(LayoutError):
            match = _parsed(query._replace(files=(("", name),)), near)
            if match and match.variant and any(one.name == match.variant.instruction.name for one in found):
                if match.variant.instruction.shared_a:
                    return match
                return match._replace(instructions=found)
    return Match(found)


def look_up(text: str, near: str = "", **filters: Any) -> Match:
    """What fits some words and filters, or what a line of code names.

    `near` is the generation to take for a mnemonic that has a map on several.
    """
    query = Query.of(text, arch=filters.get("arch") or None, wave=filters.get("wave"))
    is_short = len(text) <= LONGEST_SEARCH
    if found := search(text, among=atlas(), **filters) if is_short else []:
        return _named_among(text, found, query, near) if text.strip() else Match(found)
    try:
        match = _parsed(query, near)
    except LayoutError:
        words = text.split()
        if is_short and (len(words) == 1 or all(search(word, among=atlas()) for word in words)):
            return Match([])  # They are words to search for, and not a line of code.
        raise
    return match or Match(search(text, among=atlas(), **filters))
