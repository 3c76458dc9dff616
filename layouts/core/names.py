"""Whether each name that the user defined had an effect. A misspelt one must not give the old value's answer.

A reader calls `note_used` when it takes a defined value, and an entry point runs in `checked_names`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from .errors import LayoutError
from .wording import all_of, as_text, quoted

_IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*+")
_KEYWORDS = ("typename", "template")  # They do not change what a C++ name means.


class MisspeltName(LayoutError):
    """A defined name that is not in the text, while a nearly equal one is."""

    def __init__(self, name: str, meant: str) -> None:
        super().__init__(f"{quoted(name)} is given a value, but is not in the text; did you mean {meant}?")
        self.name = name


def _words(name: str) -> tuple[str, ...]:
    """Such as ('Problem', 'kM') for 'typename Problem :: kM'."""
    return tuple(word for word in re.findall(r"\w+", name) if word not in _KEYWORDS)


def _one_edit_apart(first: str, second: str) -> bool:
    """One character is added, dropped or changed, or two neighbours change places."""
    if abs(len(first) - len(second)) > 1:
        return False
    same = next((i for i, a in enumerate(first) if a != second[i : i + 1]), len(first))
    a, b = first[same:], second[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def _meant(word: str, known: Collection[str]) -> str | None:
    by_case = min((other for other in known if other.lower() == word.lower()), default=None)
    return by_case or min((other for other in known if _one_edit_apart(word, other)), default=None)


def judge_names(
    defined: Iterable[str], identifiers: Iterable[str], used: Iterable[str], asked: Iterable[str] = ()
) -> tuple[str, ...]:
    """Raise for a misspelt name, and give a warning for any other that was neither used nor asked for."""
    wanted = {_words(name) for name in (*used, *asked)}
    unused = [name for name in defined if _words(name) not in wanted]
    if not unused:
        return ()
    known = {*identifiers, *(word for words in wanted for word in words)}
    for name in unused:
        absent = {word for word in _words(name) if word not in known and not word.isdigit()}
        meant = {word: near for word in absent if (near := _meant(word, known))}
        if absent and len(meant) == len(absent):
            raise MisspeltName(name, "".join(meant.get(part, part) for part in re.split(r"(\w+)", name)))
    values = "values" if unused[1:] else "value"
    return (f"Nothing here depends on the {values} given for {all_of(map(quoted, unused))}.",)


def mentioned(define: Iterable[tuple[str, str]], text: str) -> tuple[tuple[str, str], ...]:
    """The definitions whose names occur in a text, or in the value of another such definition."""
    pairs, known = tuple(define), set(_IDENTIFIER.findall(text))
    kept: set[str] = set()
    while more := [pair for pair in pairs if pair[0] not in kept and known & set(_words(pair[0])[-1:])]:
        kept.update(name for name, _ in more)
        known.update(word for _, value in more for word in _IDENTIFIER.findall(value))
    return tuple(pair for pair in pairs if pair[0] in kept)


@dataclass
class Names:
    """Which of one list of definitions were used or asked for, and the texts that were read."""

    defined: tuple[str, ...] = ()
    texts: list[str] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    asked: set[str] = field(default_factory=set)
    warnings: tuple[str, ...] = ()  # Known once the block has ended.


_open: ContextVar[tuple[Names, ...]] = ContextVar("names being checked", default=())


def note_used(name: str) -> None:
    for names in _open.get():
        names.used.add(name)


def note_asked(asked: Collection[str]) -> None:
    for names in _open.get():
        names.asked.update(asked)


def note_text(code: str) -> None:
    for names in _open.get():
        names.texts.append(code)


@contextmanager
def checked_names(define: object) -> Iterator[Names]:
    """Judge the names of `define` by all that is read in this block.

    Blocks nest where one list serves several texts. A name is then judged by the outermost that has it.
    """
    outer = _open.get()
    given = map(as_text, define) if isinstance(define, Mapping) else ()
    taken = {name for names in outer for name in names.defined}
    names = Names(tuple(name for name in given if name not in taken))
    token = _open.set((*outer, names))
    try:
        yield names
    finally:
        _open.reset(token)
    identifiers = (word for text in set(names.texts) for word in _IDENTIFIER.findall(text))
    names.warnings = judge_names(names.defined, identifiers, names.used, names.asked)
