"""The user's text: decoded, freed of what pasting added, and able to say where an offset is."""

from __future__ import annotations

import html
import math
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core import limits
from ..core.errors import LayoutError, Location
from ..core.wording import quoted

Text = str | bytes | Mapping[str, str | bytes]
SUFFIXES = "h|hh|hpp|hxx|c|cc|cpp|cxx|hip|cu|cuh|inc|inl|ptx|s|asm|ll|txt|log|md|py|mlir|ttgir|toml|json|mojo"

_LONG = 100_000  # Characters.
# What editors save in. Of the Latin code pages only one is listed, since a short text cannot tell them apart.
_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"),
]
_UTF8 = {"ascii", "utf_8"}
_LOOKALIKES = (
    dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\ufeff\u200b\u200c\u200d\u200e\u200f\u2060\u00ad", "")
    | dict.fromkeys("‘’", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("−–", "-")
    | {"×": "*", "\u2028": "\n", "\u2029": "\n", "\uff0c": ","}
)
_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
_FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)[\w+#]*+\s*$")
_INLINE = re.compile(r"(\s*+)(`{1,3}+)([^`\n]++)\2\s*+")
COMMENT = re.compile(r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)|\#[ \t]++(?!define)[^\n]*+")  # Of C++ or Python.
_DIVISION = re.compile(r"//(?:(?<=[\w)]//)|(?<=[\w)] //))(?= ?\w++ ?[,)\]])")  # Python's `//` in an argument.
_HUNK = re.compile(r"@@ -\d+")
_LINE_NUMBER = re.compile(r" *+([0-9]{1,9}+)(?: *+\||[:\-](?!\d)|\t| |$)")
# What a quotation, a CI log or a listing with line numbers puts before every line.
_MARGINS = (
    re.compile(r"> ?"),
    re.compile(r"\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]? ?"),
    _LINE_NUMBER,
)
_SAMPLED_LINES = 100
_NOT_NESTING = bytes(set(range(128)) - set(b"()[]{}<>;\n"))


def decode(data: bytes, name: str = "") -> str:
    """A file's text, in whichever encoding an editor saved it."""
    from charset_normalizer import from_bytes

    # The library ranks readings by how much they look like prose, which `(4,8):(1,−4)` does not.
    # So it may discard none as noise, and valid UTF-8 ranks first. UTF-16 passes for UTF-8 with zeros in it.
    matches = from_bytes(data, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    match = min(
        matches, key=lambda one: "\0" in str(one) or not _UTF8 & {*one.could_be_from_charset}, default=None
    )
    if match is None or "\0" in str(match):
        raise LayoutError(f"{name or 'this'} is a binary file, not source text")
    return str(match)


def decoded_files(given: Text) -> tuple[tuple[str, str], ...]:
    """Each file's name and text, as a Query holds them."""
    named = given if isinstance(given, Mapping) else {"": given}
    return tuple(
        (str(name), decode(content, name) if isinstance(content, bytes) else content)
        for name, content in named.items()
    )


def plain(text: str) -> str:
    """Text with word processors' and web pages' look-alike characters put back."""
    for lookalike, meant in () if text.isascii() else _LOOKALIKES.items():
        text = text.replace(lookalike, meant)
    return text


def numbers(text: str, what: str) -> tuple[int, ...]:
    """Whole numbers as people type them: '17,40', '(17, 40)', '[17 40]' or '128x64'."""
    words = re.split(r"[\s,;x*]+", re.sub(r"sequence|[()\[\]<>{}]", " ", plain(text).lower()).strip(" ,\t\n"))
    if not all(re.fullmatch(r"-?[0-9]{1,10}", word) for word in words):
        raise LayoutError(f"{quoted(text)} is not {what}")
    return tuple(map(int, words))


def closer_of(text: str, start: int, brackets: str, reach: int) -> int | None:
    """The offset of the bracket that closes the first one from `start` on, if that is within reach."""
    depth = 0
    for mark in re.finditer(f"[{brackets}]", text[start : start + reach]):
        depth += 1 if mark[0] == brackets[0] else -1
        if not depth:
            return start + mark.start()
    return None


def _inside_fences(lines: list[str]) -> list[str]:
    fences = [i for i, line in enumerate(lines) if _FENCE.match(line)]
    # A header may show a fenced example in a block comment; that is not Markdown around the code.
    before = "\n".join(lines[: fences[0]]) if fences else ""
    if not fences or before.rfind("/*") > before.rfind("*/"):
        return lines
    if len(fences) == 1:
        return [*lines[: fences[0]], "", *lines[fences[0] + 1 :]]
    return [
        line if bisect_right(fences, i) % 2 and not _FENCE.match(line) else "" for i, line in enumerate(lines)
    ]


def _is_listing(filled: list[str]) -> bool:
    """Whether the numbers that start these lines are line numbers, and no part of a formula."""
    found = [_LINE_NUMBER.match(line) for line in filled[:_SAMPLED_LINES]]
    starts = [(int(start[1]), start[0]) for start in found if start]
    return any(a < b <= a + 2 or first.endswith(":") for (a, first), (b, _) in pairwise(starts))


def _without_margin(lines: list[str]) -> list[str]:
    filled = list(filter(str.strip, lines))
    for margin in _MARGINS:
        if filled and all(map(margin.match, filled)) and (margin is not _LINE_NUMBER or _is_listing(filled)):
            lines = [line[found.end() :] if (found := margin.match(line)) else line for line in lines]
            filled = list(filter(str.strip, lines))
    return lines


def _is_diff(lines: list[str]) -> bool:
    firsts = {line[:1] for line in lines}
    return ("+" in firsts and firsts <= {"+", "-", " ", ""}) or (
        "@" in firsts and any(map(_HUNK.match, lines))
    )


def unwrapped(text: str) -> tuple[str, list[str]]:
    """Text without its fences, margins and diff marks, and notes on that. Lines keep their numbers."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:
        text = _COLOURS.sub("", text)
    if inline := _INLINE.fullmatch(text):
        text = f"{inline[1]} {inline[3]}"
    lines = text.split("\n")
    if "```" in text or "~~~" in text:
        lines = _inside_fences(lines)
    lines = _without_margin(lines)
    if not _is_diff(lines):
        return "\n".join(lines), []
    kept = [" " + line[1:] if line[:1] in "+ " and line[:4] != "+++ " else "" for line in lines]
    return "\n".join(kept), ["The text was read as a diff: added lines count, and removed lines do not."]


def clean(text: str) -> tuple[str, list[str]]:
    """The code in pasted text: `unwrapped`, with plain characters for HTML entities and look-alikes."""
    if "&lt;" in text and "<" not in text:
        text = html.unescape(text)
    return unwrapped(plain(text))


def _refuse_deep_nesting(text: str) -> None:
    """Refuse a long text before a parser reads all of it. The margin allows for brackets in comments."""
    if len(text) < _LONG:
        return
    # A shift opens nothing. A '<' may still be a comparison, so a ';' or a line ends its count.
    kept = text.encode("ascii", "replace").replace(b"<<", b"").translate(None, _NOT_NESTING)
    signs = np.frombuffer(b";" + kept, np.uint8)

    def depths(openers: bytes, closers: bytes) -> NDArray[np.int32]:
        steps = np.zeros(128, np.int8)
        steps[list(openers)], steps[list(closers)] = 1, -1
        return np.cumsum(steps[signs], dtype=np.int32)

    angles, starts = depths(b"<", b">"), np.flatnonzero((signs == ord(";")) | (signs == ord("\n")))
    rises = np.maximum.reduceat(angles, starts) - angles[starts]
    if max(depths(b"([{", b")]}").max(), rises.max()) > 10 * limits.NESTING:
        raise limits.too_deep()


class File(NamedTuple):
    name: str
    start: int
    end: int


class Source:
    """One or several files, joined into one text that offsets refer to."""

    def __init__(self, text: str, files: list[File], notes: list[str]) -> None:
        self.text = text
        self.files = files
        self.notes = notes

    @cached_property
    def code(self) -> str:
        """The text without comments. Notations are told apart by this, since a comment may mention any."""
        return COMMENT.sub(" ", _DIVISION.sub("/", self.text))

    @classmethod
    def read(cls, given: Text, clean: Callable[[str], tuple[str, list[str]]] = clean) -> Source:
        """Decode and clean each file."""
        named = given if isinstance(given, Mapping) else {"": given}
        if not all(isinstance(content, str | bytes) for content in named.values()):
            raise LayoutError("give the text itself: a str, bytes, or a mapping of file names to either")
        if sum(map(len, named.values())) > limits.TEXT_BYTES:
            raise limits.too_large("the text")
        parts, notes = {}, []
        for name, text in decoded_files(named):
            parts[name], remarks = clean(text)
            notes += remarks
        source = cls._joined(parts, notes)
        _refuse_deep_nesting(source.text)
        return source

    @classmethod
    def _joined(cls, parts: Mapping[str, str], notes: list[str]) -> Source:
        files, start = [], 0
        for name, text in parts.items():
            files.append(File(name, start, start + len(text)))
            start = files[-1].end + 1
        return cls("\n".join(parts.values()), files or [File("", 0, 0)], notes)

    def rewritten(self, rewrite: Callable[[str, str], str]) -> Source:
        """Each file as `rewrite(name, text)` changes it, which must keep its line numbers."""
        parts = {file.name: rewrite(file.name, self.text[file.start : file.end]) for file in self.files}
        return self._joined(parts, self.notes)

    @classmethod
    def of(cls, text: str, name: str = "") -> Source:
        """A short text that needs no cleaning."""
        return cls(text, [File(name, 0, len(text))], [])

    def file_at(self, offset: int) -> File:
        return self.files[bisect_right(self.files, offset, key=lambda file: file.start) - 1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    def locate(self, start: int, end: int) -> Location:
        file, starts = self.file_at(start), self._line_starts
        index = min(bisect_right(starts, start), len(starts) - 1) - 1
        line, first = index + 2 - bisect_right(starts, file.start), starts[index]
        return Location(file.name, line, start - first, end - start, self.text[first : starts[index + 1] - 1])

    def line_span(self, file: File, line: int) -> range:
        """The offsets of one line; empty if the file is shorter."""
        starts = self._line_starts
        index = bisect_right(starts, file.start) + line - 2
        if line < 1 or index + 1 >= len(starts) or starts[index] > file.end:
            return range(0)
        return range(starts[index], starts[index + 1])
