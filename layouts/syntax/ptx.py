"""PTX as text: its functions, variables and instructions. A body is read only when it is asked for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple

from ..core.errors import LayoutError, Location
from ..core.limits import NESTING, too_deep
from ..core.wording import quoted

Frames = tuple[tuple[int, int], ...]  # (file's number, line), innermost first.

NAME = r"[A-Za-z_$%][\w$]*+"
SIGN_OF_PTX = re.compile(
    r"^[ \t]*(?:\.version\s+\d+\.\d|(?:\.(?:visible|weak)\s+)?\.entry\s+[\w$]+)", re.MULTILINE
)
_COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TOP = re.compile(
    r"\s*+(?:(?P<line>\.(?:version|target|address_size|file)\b[^\n]*)|(?P<section>\.section\b[^{]*+)"
    r"|(?P<function>(?:\.(?:visible|weak|extern)\s+)*\.(?:entry|func)\b[^{;]*+)|(?P<other>\.[^;]*+);|;|(?P<end>\Z))"
)
_HEADER = re.compile(
    rf"\.(entry|func)\s*(?:\.attribute\(.*?\)\)\s*)?(?:\(([^)]*)\)\s*)?({NAME})\s*(?:\(([^)]*)\))?(.*)",
    re.DOTALL,
)
_STATEMENT = re.compile(
    rf"\s*+(?:(?P<brace>[{{}}])|(?P<label>{NAME})\s*:(?!:)|\.loc\b(?P<loc>[^\n]*)|(?P<directive>\.[^;]*+);"
    rf"|(?:@(?P<guard>!?\s*{NAME})\s+)?(?P<opcode>[a-z][\w.:]*+)(?P<operands>[^;]*+);|;|(?P<end>\Z))"
)
_LOC = re.compile(
    r"\s*(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})(?:.*inlined_at\s+(\d{1,9})\s+(\d{1,9})\s+(\d{1,9}))?"
)
_DECLARATION = re.compile(r"((?:\s*\.\w+(?:::\w+)?(?:\s+\d+\b|\([^)]*\))?)+)\s*([^=]*)(?:=(.*))?", re.DOTALL)
_DECLARED = re.compile(rf"\s*({NAME})\s*(?:<(\d{{1,9}})>)?((?:\s*\[\s*\d{{0,10}}\s*\])*)\s*")
_SPACES = ("reg", "param", "shared", "local", "global", "const")
TYPE_BYTES = {f"{kind}{8 * size}": size for kind in "bus" for size in (1, 2, 4, 8)}
TYPE_BYTES |= {"pred": 1, "b128": 16, "f16": 2, "bf16": 2, "f32": 4, "tf32": 4, "f64": 8}
TYPE_BYTES |= {"f16x2": 4, "bf16x2": 4, "f32x2": 8, "u16x2": 4, "s16x2": 4}


class Variable(NamedTuple):
    name: str
    space: str
    type: str
    size: int | None  # In bytes. None for an array of no stated length.
    alignment: int
    is_pointer: bool = False
    initial: str | None = None


@dataclass(eq=False)
class Scope:
    """A pair of braces. Inline assembly brings its own, with names that are used many times over."""

    outer: Scope | None = None
    variables: dict[str, Variable] = field(default_factory=dict)  # Registers too.
    numbered: dict[str, Variable] = field(default_factory=dict)  # Such as %r, for %r<14>.
    labels: dict[str, int] = field(default_factory=dict)
    target_lists: dict[str, list[str]] = field(default_factory=dict)

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer

    def find(self, name: str) -> tuple[Scope, Variable] | None:
        stem = name.rstrip("0123456789")
        for scope in self.outwards():
            if found := scope.variables.get(name) or (stem != name and scope.numbered.get(stem)):
                return scope, found
        return None


class Statement(NamedTuple):
    opcode: str
    operands: str
    guard: str
    line: int
    scope: Scope
    frames: Frames
    start: int  # In the text.


@dataclass(eq=False)
class Function:
    module: Module
    name: str
    is_kernel: bool
    parameters: list[Variable]
    results: list[Variable]
    attributes: str
    span: tuple[int, int] | None  # Of its body, within the braces.
    start: int = 0  # Of its header.

    def dims(self, attribute: str) -> list[int]:
        """The numbers after an attribute such as reqntid."""
        found = re.search(rf"\.{attribute}\s+(\d{{1,9}}(?:\s*,\s*\d{{1,9}}){{0,2}})", self.attributes)
        return [int(number) for number in found[1].split(",")] if found else []

    @cached_property
    def body(self) -> tuple[list[Statement], list[Scope]]:
        assert self.span
        module, (position, end) = self.module, self.span
        scope = Scope(module.scope, {one.name: one for one in (*self.parameters, *self.results)})
        statements, scopes, depth, label = list[Statement](), [scope], 0, ""
        frames: Frames = ()
        chains: dict[tuple[str, ...], Frames] = {}
        line, counted = module.line_of(position), position
        while (match := _STATEMENT.match(module.code, position, end)) and match.lastgroup != "end":
            position = match.end()
            if match["opcode"]:
                start = match.start("opcode") if match["guard"] is None else match.start("guard") - 1
                line, counted = line + module.code.count("\n", counted, start), start
                guard = (match["guard"] or "").replace(" ", "")
                statements.append(
                    Statement(match["opcode"], match["operands"], guard, line, scope, frames, start)
                )
            elif match["loc"] and (loc := _LOC.match(match["loc"])):
                caller = loc.groups()[3:]
                around = chains.get(caller, ((int(caller[0]), int(caller[1])),)) if caller[0] else ()
                frames = chains[loc.groups()[:3]] = ((int(loc[1]), int(loc[2])), *around[:NESTING])
            elif match["label"]:
                label = match["label"]
                scope.labels[label] = len(statements)
            elif match["brace"] == "{":
                scopes.append(scope := Scope(scope))
                if (depth := depth + 1) > NESTING:
                    raise too_deep(module.location(position - 1))
            elif match["brace"]:
                if (depth := depth - 1) < 0 or scope.outer is None:
                    raise LayoutError("this brace closes nothing", module.location(position - 1))
                scope = scope.outer
            elif directive := match["directive"]:
                if directive.startswith(".branchtargets"):
                    scope.target_lists[label] = re.findall(NAME, directive.removeprefix(".branchtargets"))
                else:
                    module.declare(directive, match.start("directive"), scope)
        if match is None:
            raise module.unexpected(position)
        return statements, scopes


class Module:
    def __init__(self, text: str, file: str = "") -> None:
        self.text, self.file = text, file
        self.code = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        self.scope = Scope()
        self.functions: dict[str, Function] = {}
        self.files: dict[int, str] = {}
        self.target = ""
        position = 0
        while (match := _TOP.match(self.code, position)) and match.lastgroup != "end":
            position = match.end()
            if match["line"]:
                self._read_line(match["line"])
            elif match["other"]:
                self.declare(match["other"], match.start("other"), self.scope)
            elif match["section"]:
                position = self._closing(position) + 1
            elif match["function"]:
                span = (
                    (position + 1, self._closing(position)) if self.code.startswith("{", position) else None
                )
                self._read_header(match["function"], match.start("function"), span)
                position = span[1] + 1 if span else position
        if match is None:
            raise self.unexpected(position)

    def line_of(self, position: int) -> int:
        return self.code.count("\n", 0, position) + 1

    def location(self, position: int) -> Location:
        start = self.code.rfind("\n", 0, position) + 1
        text = self.code[start : start + 1000].partition("\n")[0]
        return Location(self.file, self.line_of(position), min(position - start, len(text)), 1, text)

    def unexpected(self, position: int) -> LayoutError:
        rest = self.code[position:].lstrip()
        word = quoted(rest[:100].split()[0])
        problem = f"{word} does not start a PTX statement, or its semicolon is missing"
        return LayoutError(problem, self.location(len(self.code) - len(rest)))

    def _closing(self, position: int) -> int:
        depth = 0
        for brace in re.compile("[{}]").finditer(self.code, position):
            depth += 1 if brace[0] == "{" else -1
            if depth <= 0:
                return brace.start()
        raise LayoutError("this brace is never closed; the PTX may be cut off", self.location(position))

    def _read_line(self, line: str) -> None:
        if target := re.match(r"\.target\s+(\w+)", line):
            self.target = target[1]
        elif file := re.match(r'\.file\s+(\d{1,9})\s+"([^"]*)"', line):
            self.files[int(file[1])] = file[2].replace("\\\\", "/")

    def _read_header(self, header: str, start: int, span: tuple[int, int] | None) -> None:
        match = _HEADER.search(header)
        if match is None:
            raise LayoutError("this function has no name", self.location(start))
        results, parameters = (
            [
                one
                for text in (listed or "").split(",")
                if text.strip()
                for one, _ in self._variables(text, start)
            ]
            for listed in (match[2], match[4])
        )
        if span or match[3] not in self.functions:
            is_kernel = match[1] == "entry"
            self.functions[match[3]] = Function(
                self, match[3], is_kernel, parameters, results, match[5], span, start
            )

    def declare(self, text: str, position: int, scope: Scope) -> None:
        if not text.startswith((".pragma", ".alias", ".callprototype", ".calltargets")):
            for variable, is_numbered in self._variables(text, position):
                (scope.numbered if is_numbered else scope.variables)[variable.name] = variable

    def _variables(self, text: str, position: int) -> Iterator[tuple[Variable, bool]]:
        match = _DECLARATION.fullmatch(text)
        words = re.findall(r"\.(\w+)", match[1]) if match else []
        space = next((word for word in words if word in _SPACES), None)
        declared = [_DECLARED.fullmatch(name) for name in match[2].split(",")] if match else []
        if match is None or space is None or not all(declared):
            raise LayoutError(f"{quoted(text.strip())} is not a declaration", self.location(position))
        type = next((word for word in words if word in TYPE_BYTES), "b64")
        size = TYPE_BYTES[type] * next((int(word[1]) for word in words if word in ("v2", "v4", "v8")), 1)
        stated = re.search(r"\.align\s+([1-9]\d{0,4})\b", match[1].partition(".ptr")[0])
        for one in filter(None, declared):
            lengths = re.findall(r"\[\s*(\d*)\s*\]", one[3])
            total = size * prod(map(int, lengths)) if all(lengths) else None
            alignment = int(stated[1]) if stated else size
            yield Variable(one[1], space, type, total, alignment, "ptr" in words, match[3]), bool(one[2])


def split_operands(text: str) -> list[str]:
    """At the commas outside any brackets."""
    if not re.search(r"[\[{(]", text):
        return [operand.strip() for operand in text.split(",")] if text.strip() else []
    operands, depth, start = [], 0, 0
    for mark in re.finditer(r"[\[\]{}(),]", text):
        if mark[0] != ",":
            depth += 1 if mark[0] in "[{(" else -1
        elif depth == 0:
            operands.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*operands, text[start:].strip()]


def integer(text: str) -> int | None:
    """An integer literal, or a sum or product of them."""
    total = 0
    for term in re.sub(r"(?<=\w)-", "+-", text.replace(" ", "").strip("()")).split("+"):
        factors = [
            re.fullmatch(r"(-?)(0[xX][\da-fA-F]{1,32}|0[bB][01]{1,64}|\d{1,39})U?", one)
            for one in term.split("*")
        ]
        if not all(factors) or len(factors) > 8:
            return None
        octal = [one for one in factors if one and re.fullmatch(r"0\d+", one[2])]
        if any(set(one[2]) & {"8", "9"} for one in octal):
            return None
        total += prod(int(one[1] + one[2], 8 if one in octal else 0) for one in factors if one)
    return total
