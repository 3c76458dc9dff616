"""A TTGIR file or a piece of one: its aliases, the encodings of its types, and its conversions."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ...core import limits
from ...core.dtypes import dtype_named
from ...core.errors import LayoutError, Location, MissingSymbols, Need
from ...core.limits import too_deep, too_many
from ...core.wording import shape_text
from ...evaluation.defines import Defines
from ...syntax.source import Source
from .attributes import SHARED, TENSOR, Attribute, Row, TensorType
from .syntax import AttributeParser

_COMMENT = re.compile(r'//[^\n]*+|(?P<string>"[^"\n]*+")')
_PART = re.compile(
    r"""@(?P<alias>\w++)[ \t]*+=\s*+(?=@)(?!@loc\d*\b)
      | \b(?:tensor|memdesc|tensordesc)<(?P<shape>(?:\d{1,10}+[x*]){1,9}+)
          (?P<dtype>!tt\.ptr<[^<>\n]{1,40}+>|\w++),\s*+(?=@)
      | (?=@(?:ttg|triton_gpu)\.\w++\s*+<) | (?=@(?:ttng|triton_nvidia_gpu)\.tensor_memory_\w++\s*+<)
      | \A\s*+(?=@?[\w.]++<\s*+\{ | @?[\w.]{0,20}?tensor_memory_\w++<)""",
    re.VERBOSE,
)
_HEAD = re.compile(r"@?([\w.]++)(\s*+<)?")
_ALLOCATION = re.compile(r",\s*+@[\w.]++(?:,\s*+mutable)?,\s*+(\d{1,10}+(?:[x*]\d{1,10}+){0,8}+)\s*+>")
_SUBVIEW = re.compile(r"\.memdesc_subview\b[^\n]*+")
_BUFFER = re.compile(r"\.local_alloc\b[^\n]*+")
_ANGLES = re.compile(r"[<>]|\n[ \t]*+@\w++[ \t]*+=")
_CONVERSION = re.compile(r"""(?:(%[\w.$-]{1,200}+)\s=\s)?"?(?:ttg|triton_gpu)\.convert_layout\b[^\n]*+""")
_TARGET = re.compile(r'target"?\s=\s"(?:cuda:(\d++)|hip:(\w++))"')
_RELATIVE = re.compile(r"\b(opIdx|dim)\s*+=\s*+(\d)")
_PARENT = re.compile(r"parent\s*+=\s*+@(?:ttg\.|triton_gpu\.)?(\w++)")
_APPLIED_BEFORE = re.compile(r"\b\w++\((?:[\w .]++,)*+[ ]*+\Z|\d[ ]*+\*[ ]*+\Z")
_APPLIED_AFTER = re.compile(
    r"\)*+\.[A-Za-z]\w*+|(?:(?:,[\w .]*+)*+[\])])?\[\d++\]|\)*+[ ]*+\*[ ]*+\d++|[ ]++transposed\b"
)
_MOST = 3000  # Different tensor types, or conversions.


class Encoded(NamedTuple):
    """An encoding where it is written, with one of the shapes that it is used with."""

    name: str
    stem: str  # The name without the shape.
    start: int
    kind: str
    shape: Row | None = None
    dtype: str | None = None  # If all its tensors have the same.
    parent_only: bool = False  # No tensor has it, but another encoding builds on it.
    sliced: bool = False  # A memdesc is a slice of it.

    @property
    def shared(self) -> bool:
        return self.kind in SHARED

    @property
    def in_tensor_memory(self) -> bool:
        return self.kind in TENSOR


class Conversion(NamedTuple):
    """One convert_layout."""

    name: str
    location: Location
    source: Encoded
    target: Encoded
    dtype: str | None


class _TypeUse(NamedTuple):
    offset: int
    start: int  # Of the encoding's first or defining text.
    shape: Row | None
    dtype: str | None
    sliced: bool


def _dtype(word: str) -> str | None:
    found = dtype_named("u64" if word.startswith("!") else word)
    return found.name if found else None


class Module:
    def __init__(self, source: Source, defines: Defines) -> None:
        self.source = source
        self.defines = defines
        blanked = _COMMENT.sub(lambda found: found["string"] or " " * len(found[0]), source.text)
        self._code = blanked.replace("#", "@")
        self._aliases: dict[str, list[int]] = {}  # Where each definition's value starts.
        self._alias_names: dict[int, str] = {}
        self._attributes: dict[int, Attribute] = {}
        self._resolving: list[object] = []
        self._uses: list[_TypeUse] = []
        self._read()

    def _end(self, start: int) -> int:
        """Where the attribute or alias at an offset ends, by its angle brackets alone."""
        head, depth = _HEAD.match(self._code, start), 1
        if head is None or not head[2]:
            return head.end() if head else start + 1
        for found in _ANGLES.finditer(self._code, head.end()):
            depth += 1 if found[0] == "<" else -1
            if not depth or len(found[0]) > 1:
                return found.end() if len(found[0]) == 1 else found.start()
        return len(self._code)

    def _read(self) -> None:
        at, first = 0, dict[tuple[str, int], int]()
        while found := _PART.search(self._code, at):
            start, at = found.end(), self._end(found.end())
            if found["alias"]:
                self._aliases.setdefault(found["alias"], []).append(start)
                self._alias_names[start] = found["alias"]
            else:
                shape = tuple(map(int, re.split("[x*]", found["shape"])[:-1])) if found["shape"] else None
                whole = shape and self.allocation(start, shape)
                start = first.setdefault((self._code[start:at], len(self._alias_names)), start)
                self._uses.append(_TypeUse(found.start(), start, whole, found["dtype"], whole != shape))
            if max(len(first), len(self._alias_names)) > _MOST:
                raise too_many(_MOST, "encodings")
        self._follow_subviews()

    def _follow_subviews(self) -> None:
        """Older Triton does not write a slice's allocation in its type, but the subview has both shapes."""
        wholes: dict[tuple[int, Row | None], Row] = {}
        for line in _SUBVIEW.finditer(self._code):
            uses = self._uses_between(*line.span())
            if len(uses) == 2 and (source := uses[0].shape) and (own := uses[1].shape):
                whole = wholes.get((uses[0].start, source), source)[-len(own) :]
                if whole != own and len(whole) == len(own):
                    wholes[uses[1].start, own] = whole
        for line in _BUFFER.finditer(self._code) if wholes else ():  # One that has the slice's very type.
            for use in self._uses_between(*line.span()):
                wholes.pop((use.start, use.shape), None)
        self._uses = [
            use._replace(shape=wholes[key], sliced=True) if (key := (use.start, use.shape)) in wholes else use
            for use in self._uses
        ]

    def _uses_between(self, start: int, end: int) -> list[_TypeUse]:
        first, last = (bisect_right(self._uses, at - 1, key=lambda use: use.offset) for at in (start, end))
        return self._uses[first:last]

    def allocation(self, start: int, shape: Row) -> Row:
        """A memdesc that is a slice ends with its allocation's shape, which is what lays its elements out."""
        found = _ALLOCATION.match(self._code, self._end(start))
        return tuple(map(int, re.split("[x*]", found[1])))[-len(shape) :] if found else shape

    def _definition(self, name: str, offset: int) -> int | None:
        """Of an alias: the last before its use, since test files hold several modules."""
        starts = self._aliases.get(name, [])
        return starts[max(bisect_right(starts, offset) - 1, 0)] if starts else None

    def _head(self, start: int) -> tuple[str, bool]:
        """The first name at an offset, and whether it is that of an alias."""
        head = _HEAD.match(self._code, start)
        return (head[1], not head[2] and "." not in head[1]) if head else ("", False)

    def _written_at(self, start: int) -> int:
        name, is_alias = self._head(start)
        defined = self._definition(name, start) if is_alias else None
        return start if defined is None else defined

    def _given(self, name: str) -> str | None:
        return next(
            (str(self.defines.raw(word)) for word in (f"#{name}", name) if word in self.defines), None
        )

    def _alias(self, name: str, offset: int) -> Attribute:
        given, start = self._given(name), self._definition(name, offset)
        key = name if given else start
        if key is None:
            raise MissingSymbols(
                [Need(f"#{name}", "encoding", why="the line that defines this alias is missing")]
            )
        if key in self._resolving:
            raise LayoutError(f"#{name} is defined in terms of itself")
        if len(self._resolving) > limits.NESTING // 10:
            raise too_deep()
        self._resolving.append(key)
        try:
            if given is None:
                return self.attribute(start or 0)
            source = Source.of(given, f"the value of #{name}")
            return AttributeParser(
                source, given.replace("#", "@"), 0, lambda n, _: self._alias(n, offset)
            ).attribute()
        finally:
            self._resolving.pop()

    def attribute(self, start: int) -> Attribute:
        if start not in self._attributes:
            name = self._alias_names.get(start)
            if name and self._given(name):
                return self._alias(name, start)
            self._attributes[start] = AttributeParser(self.source, self._code, start, self._alias).attribute()
        return self._attributes[start]

    def type(self, encoded: Encoded) -> TensorType:
        return TensorType(self.attribute(encoded.start), encoded.shape, encoded.dtype)

    def locate(self, encoded: Encoded) -> Location:
        return self.source.locate(encoded.start, self._end(encoded.start))

    def applied(self, encoded: Encoded) -> str:
        """A call, member or operator that is written on an attribute; no IR has such."""
        end = self._end(encoded.start)
        before = _APPLIED_BEFORE.search(self._code, max(encoded.start - 100, 0), encoded.start)
        found = before or _APPLIED_AFTER.match(self._code, end)
        return found[0].strip() if found else ""

    def _stem(self, start: int) -> str:
        """An alias's name, or one such as mma.A or blocked.slice1."""
        if start in self._alias_names:
            return self._alias_names[start]
        text = self._code[start : self._end(start)][:2000]
        parents = _PARENT.findall(text)
        steps = ["AB"[int(n) % 2] if key == "opIdx" else f"slice{n}" for key, n in _RELATIVE.findall(text)]
        kind = self._head(start)[0].rpartition(".")[2].removesuffix("_encoding")
        return ".".join([parents[-1] if parents else kind, *steps[::-1]])

    def _kind(self, start: int) -> str:
        for _ in range(limits.NESTING // 10):
            start = self._written_at(start)
        name, is_alias = self._head(start)
        return "" if is_alias else name.rpartition(".")[2]

    @cached_property
    def _by_use(self) -> dict[tuple[int, Row | None], Encoded]:
        dtypes: dict[tuple[int, Row | None], set[str | None]] = {}
        for use in {use._replace(offset=0) for use in self._uses}:
            dtypes.setdefault((self._written_at(use.start), use.shape), set()).add(use.dtype)
        if len(dtypes) > _MOST:
            raise too_many(_MOST, "tensor types")
        used = {start for start, _ in dtypes}
        dtypes |= {(start, None): set() for start in self._alias_names if start not in used}
        parents, shapes = set(_PARENT.findall(self._code)), Counter(start for start, _ in dtypes)
        sliced = {(self._written_at(use.start), use.shape) for use in self._uses if use.sliced}
        stems, taken, found = dict[int, str](), Counter[str](), {}
        for (start, shape), words in sorted(dtypes.items(), key=lambda item: (item[0][0], item[0][1] or ())):
            kind = self._kind(start)
            if kind.endswith("_memory") or kind.startswith("loc"):
                continue
            if start not in stems:
                stem = self._stem(start)
                taken[stem] += 1
                stems[start] = stem if taken[stem] == 1 else f"{stem}.{taken[stem]}"
            name = stems[start] + (f":{shape_text(shape)}" if shape and shapes[start] > 1 else "")
            dtype = _dtype(word) if len(words) == 1 and (word := next(iter(words))) else None
            hidden = start not in used and stems[start] in parents
            found[start, shape] = Encoded(
                name, stems[start], start, kind, shape, dtype, hidden, (start, shape) in sliced
            )
        return found

    @property
    def encodings(self) -> list[Encoded]:
        return list(self._by_use.values())

    def _between(self, start: int, end: int) -> list[tuple[Encoded, str | None]]:
        """The types in a stretch of the text."""
        found = [
            (self._by_use.get((self._written_at(use.start), use.shape)), use)
            for use in self._uses_between(start, end)
        ]
        return [(encoded, _dtype(use.dtype or "")) for encoded, use in found if encoded]

    def result_of(self, pick: str) -> Encoded | None:
        """The last type on a line, which is given by its number or by the value that it defines."""
        if pick.isascii() and pick.isdigit() and len(pick) < 10:
            span = self.source.line_span(self.source.files[0], int(pick))
        else:
            line = re.search(rf"^[ \t]*+{re.escape(pick)}(?::\d++)? = [^\n]*+", self._code, re.MULTILINE)
            span = range(*line.span()) if line and pick.startswith("%") else range(0)
        types = self._between(span.start, span.stop)
        return types[-1][0] if types else None

    @cached_property
    def conversions(self) -> list[Conversion]:
        found, names = [], set[str]()
        for line in _CONVERSION.finditer(self.source.text):
            types = self._between(*line.span())
            if len(types) == 2:
                place = self.source.locate(*line.span())
                name = line[1] or "convert"
                name += f"@{place.line}" if name in names else ""  # Each region has its own names.
                names.add(name)
                found.append(Conversion(name, place, types[0][0], types[1][0], types[0][1]))
            if len(found) > _MOST:
                raise too_many(_MOST, "conversions")
        return found

    @cached_property
    def target(self) -> str | None:
        """The architecture that the module was compiled for, if it names just one."""
        named = {f"sm_{number}" if number else name for number, name in _TARGET.findall(self.source.text)}
        return named.pop() if len(named) == 1 else None
