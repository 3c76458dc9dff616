"""MLIR as it is printed: operations with their operands, regions and source locations.

An operation's own syntax is not parsed. Its `text` has its attributes and types, for whoever knows it.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ..core import limits
from ..core.errors import LayoutError, Location
from .source import Source

SIGN_OF_TTGIR = re.compile(r"^[ \t]*+tt\.func\b", re.MULTILINE)
_COMMENT = re.compile(r'//[^\n]*+|(?P<string>"[^"\n]*+")')
_STRING = re.compile(r'"[^"\n]*+"')
_NAME = r"%[\w.$-]++"
_HEAD = re.compile(
    rf'\s*+(?:(?P<results>{_NAME}(?::\d{{1,4}})?(?:,\s*+{_NAME})*+)\s*+=\s*+)?"?(?P<name>[a-z_]\w*+\.[\w.]++|module\b)'
)
_VALUE = re.compile(rf"({_NAME})(?:#(\d{{1,4}}))?(?P<defines>:|\s=\s(?=%))?")
_CONTINUES = re.compile(r"\s*+(?::|->|default\b|partition\d)")
_LOCATION_ALIAS = re.compile(r"^#(loc\d*+) = (loc\(.*)", re.MULTILINE)
_LOCATION_PART = re.compile(r'"([^"]*+)":(\d{1,9})|#(loc\d*+)')
_MOST_FRAMES = 32
_MOST_OPERATIONS = 200_000


@dataclass(eq=False)
class Value:
    name: str


@dataclass(eq=False)
class Block:
    label: str = ""
    arguments: list[Value] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)


@dataclass(eq=False)
class Operation:
    name: str
    source: Source
    spans: list[range]  # Its own text: before, between and after its regions.
    parent: Operation | None = None
    region: int = 0  # Which of its parent's regions it is in.
    results: list[Value] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)  # In the order of the text.
    regions: list[list[Block]] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return " ".join(_without_comments(self.source.text[span.start : span.stop]) for span in self.spans)

    @cached_property
    def location(self) -> Location:
        head = _HEAD.match(self.source.text, self.spans[0].start)
        return self.source.locate(*(head.span("name") if head else (self.spans[0].start,) * 2))

    def number(self, key: str) -> int | None:
        """The value of an attribute that is a whole number."""
        found = re.search(rf'(?<![\w.]){re.escape(key)}"? = (-?\d{{1,18}})\b', self.text)
        return int(found[1]) if found else None

    def walk(self) -> Iterator[Operation]:
        """Every operation in it, each after those in its own regions, and last itself."""
        for block in (block for region in self.regions for block in region):
            for operation in block.operations:
                yield from operation.walk()
        yield self

    def around(self) -> Iterator[Operation]:
        """Itself, and then each operation that it is in."""
        operation: Operation | None = self
        while operation:
            yield operation
            operation = operation.parent


def _without_comments(text: str) -> str:
    return _COMMENT.sub(lambda found: found["string"] or " " * len(found[0]), text)


def _statements(code: str) -> Iterator[range]:
    """Each line, joined with the next while a bracket is open or that one goes on with its types."""
    start = depth = 0
    for line in re.finditer(r"[^\n]*+\n?", code):
        bare = _STRING.sub("", line[0]).strip()
        depth += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
        ends = bare.endswith("{") or (depth <= 0 and not bare.endswith((",", ":", "->", "=")))
        if ends or bare.startswith("^"):
            if code[start : line.end()].strip():
                yield range(start, line.end())
            start, depth = line.end(), 0
    if code[start:].strip():
        yield range(start, len(code))


class _Parser:
    def __init__(self, source: Source) -> None:
        self._source, self._code = source, _without_comments(source.text)
        self.top = Operation("", source, [range(0)], regions=[[Block()]])
        self._open = [self.top]
        self._names = ChainMap[str, list[Value]]()
        for span in limits.at_most(_MOST_OPERATIONS, _statements(self._code), "operations"):
            self._statement(span, self._code[span.start : span.stop].strip())
        if self._open[1:]:
            raise LayoutError(
                "a region of this is never closed; give the whole text", self._open[-1].location
            )

    def _statement(self, span: range, text: str) -> None:
        holder = self._open[-1]
        blocks, head = holder.regions[-1], _HEAD.match(text)
        if text[0] == "^":
            if blocks[-1].operations:
                blocks.append(Block())
            blocks[-1].label = re.split(r"[(:]", text)[0]
            self._define(blocks[-1].arguments, self._values(text)[1])
        elif text[0] == "}" and holder is not self.top:
            self._open.pop()
            self._names = self._names.parents
            self._extend(holder, span, text)
        elif _CONTINUES.match(text) and blocks[-1].operations:
            self._extend(blocks[-1].operations[-1], span, text)
        elif head:
            operation = Operation(head["name"], self._source, [], holder, len(holder.regions) - 1)
            blocks[-1].operations.append(operation)
            for name, count in re.findall(rf"({_NAME})(?::(\d++))?", head["results"] or ""):
                self._names[name] = [Value(name) for _ in range(int(count or 1))]
                operation.results += self._names[name]
            self._extend(operation, span, text[head.end() :])
        elif holder is not self.top:
            start = self._code.index(text[0], span.start)
            raise LayoutError("this is no operation of MLIR", self._source.locate(start, start + 20))

    def _values(self, text: str) -> tuple[list[Value], list[Value]]:
        """Those that a text uses, and the arguments that it declares."""
        used, declared = [], []
        for found in _VALUE.finditer(_STRING.sub("", text)):
            if found["defines"] and (found["defines"] != ":" or text.endswith(("{", ":")) or text[0] == "^"):
                declared.append(Value(found[1]))
            else:
                known = self._names.get(found[1], [])[int(found[2] or 0) :]
                used.append(known[0] if known else Value(found[1]))
        return used, declared

    def _define(self, arguments: list[Value], declared: list[Value]) -> None:
        arguments += declared
        self._names.update({value.name: [value] for value in declared})

    def _extend(self, operation: Operation, span: range, text: str) -> None:
        used, declared = self._values(text)
        operation.spans.append(span)
        operation.operands += used
        if text.endswith("{"):
            if len(self._open) > limits.NESTING // 4:
                raise limits.too_deep(operation.location)
            operation.regions.append([Block()])
            self._open.append(operation)
            self._names = self._names.new_child()
            self._define(operation.regions[-1][0].arguments, declared)


class Listing:
    """A whole text. `top` stands for the file, and has its outermost operations in one region."""

    def __init__(self, source: Source) -> None:
        self.top = _Parser(source).top
        self._aliases = dict(_LOCATION_ALIAS.findall(source.text))

    def frames(self, operation: Operation) -> list[tuple[str, int]]:
        """Its file and line of source, and those of each call around it, innermost first."""
        _, marked, rest = operation.text.rpartition(" loc(")
        frames, pending = [], _LOCATION_PART.findall(rest)[::-1] if marked else []
        for _ in range(4 * _MOST_FRAMES):
            if not pending:
                break
            file, line, alias = pending.pop()
            if alias:
                pending += _LOCATION_PART.findall(self._aliases.get(alias, ""))[::-1]
            else:
                frames.append((file, int(line)))
        return frames[:_MOST_FRAMES]
