"""Arrays in C: their declarations, and which of a statement's accesses is the one to shared memory."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...core.dtypes import dtype_named
from ...core.wording import all_of
from ...syntax.tokens import Span, Tokens, is_name

_VECTOR = re.compile(
    r"\w*?(?:char|short|int|long|float|double|half|float16)[1-4]|\w+\dx\d++(?:_\w+)?|pk_\w++"
)
_SHARED_NAME = re.compile(r"(?i:smem|lds|shared|shmem)|^s[A-Z_]|^[A-Z]s$")
_BEFORE = re.compile(r"&?|\*?(?:\([\w: ]++\*\)|\w++<[\w: ]++\*>)\(?&")  # An address may be cast.
_AFTER = re.compile(r"\)?(?:;|$|[-+*|^]?=(?!=))")
_MOST = 6  # The accesses of one statement that are looked into.


class Subscripted(NamedTuple):
    """A name and its brackets: an access, or a declaration with its lengths."""

    at: int
    name: str
    subscripts: tuple[Span, ...]


def _subscripted(tokens: Tokens, at: int) -> Subscripted:
    subscripts, opener = [], at + 1
    while tokens[opener] == "[":
        subscripts.append(tokens.inside(opener))
        opener = tokens.after(opener)
    return Subscripted(at, tokens[at], tuple(subscripts))


def _declares(tokens: Tokens, at: int) -> bool:
    return is_name(tokens[at - 1]) and tokens[at - 1] not in ("return", "else")


def declaration(tokens: Tokens, access: Subscripted) -> Subscripted | None:
    """The last one of this array before the access."""
    places = (at for at in reversed(tokens.places[access.name]) if at < access.at and tokens[at + 1] == "[")
    return next((_subscripted(tokens, at) for at in places if _declares(tokens, at)), None)


def _is_declared_shared(tokens: Tokens, access: Subscripted) -> bool:
    declared = declaration(tokens, access)
    end = tokens.offsets[declared.at] if declared else 0  # The preprocessor drops the attribute's token.
    return "__shared__" in tokens.source.text[max(0, end - 200) : end].rpartition(";")[2]


def _accesses(tokens: Tokens, span: Span) -> list[Subscripted]:
    """The outermost ones."""
    found, at = [], span.start
    while at < span.stop:
        if tokens[at + 1] == "[" and is_name(tokens[at]) and not _declares(tokens, at):
            found.append(_subscripted(tokens, at))
            at = found[-1].subscripts[-1].stop
        elif tokens[at + 1] == "[" and tokens[at] == ")" and "*" in tokens.words[max(at - 5, 0) : at]:
            raise tokens.error(
                "an index after a cast may count other units than elements; "
                "write the offset in elements, as in row * 64 + col",
                Span(at + 1, at + 2),
            )
        at += 1
    return found


def _stands_alone(tokens: Tokens, access: Subscripted, span: Span) -> bool:
    """Whether it, or its address, is all of one side of the statement."""
    before = tokens.spell(Span(span.start, access.at)).rpartition("=")[2]
    after = tokens.spell(Span(access.subscripts[-1].stop + 1, span.stop))
    return bool(_BEFORE.fullmatch(before) and _AFTER.match(after))


def chosen_access(tokens: Tokens, span: Span) -> tuple[Subscripted, str] | None:
    """The access that a statement stands for, and the reason if it is not plain. None if it is a number."""
    every = _accesses(tokens, span)
    if not any(_stands_alone(tokens, access, span) for access in every[:_MOST]):
        return None  # Any array here is a table that the offset is computed from.
    leads = "=" not in tokens.within(Span(span.start, every[0].at))
    if leads and not every[1:]:
        return every[0], ""
    shared = [access for access in every[:_MOST] if _is_declared_shared(tokens, access)]
    why = "it is declared __shared__" if shared else "its name suggests shared memory"
    shared = shared or [access for access in every if _SHARED_NAME.search(access.name)]
    rivals = shared or every
    if not shared and not leads:
        raise tokens.error(f"if {every[0].name} is the shared memory, give {every[0].name}[…] alone", span)
    if len({tuple(map(tokens.spell, access.subscripts)) for access in rivals}) > 1:
        names = all_of(f"{access.name}[…]" for access in rivals[:_MOST])
        raise tokens.error(f"this statement has the accesses {names}; give the one that is meant alone", span)
    return rivals[0], f"The offset is the index of {rivals[0].name}, since {why}." * bool(shared)


def element_type(tokens: Tokens, last: int) -> str | None:
    """Of a declaration whose type ends at the token `last`. None for a name of the user's own."""
    word = tokens[last]
    dtype = dtype_named(f"{tokens[last - 1]} {word}") or dtype_named(word)
    if (dtype.packed > 1) if dtype else _VECTOR.fullmatch(word):
        problem = (
            f"each {word} holds several elements; declare the array with the type of one, and longer rows"
        )
        raise tokens.error(problem, Span(last, last + 1))
    return dtype.name if dtype else None
