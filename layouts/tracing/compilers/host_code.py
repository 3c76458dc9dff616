"""What a CUDA or HIP file's own text says about a kernel: its parameters' names, and how it is launched."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from ...core.errors import LayoutError
from ...notations.memory.formula import Formula
from ...syntax.source import Source
from ...syntax.tokens import Span, Tokens
from ..symbols import split_list

NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|^[ \t]*#(?:\\\n|[^\n])*""",
    re.DOTALL | re.MULTILINE,
)
_KERNEL = re.compile(r"__global__|__attribute__\s*\(\(\s*global\b")
_BY_MACRO = "hipLaunchKernelGGL"  # It takes the kernel, grid, block, LDS bytes, stream, and the arguments.
_CHANGES = ("=", "+=", "-=", "*=", "/=", "%=", "<<=", "|=", "&=", "^=", "++", "--", ">")


def _closing(text: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"[()]").finditer(text, start):
        depth += 1 if mark[0] == "(" else -1
        if depth == 0:
            return mark.start()
    return len(text)


def _as_pointer(declaration: str) -> str:
    """A parameter `float x[]` is a `float *x`."""
    return re.sub(r"(\w+)\s*\[.*", r"*\1", declaration, flags=re.DOTALL)


def declared_parameters(preprocessed: str, name: str, count: int) -> list[tuple[str, str]] | None:
    """Each parameter's name and declaration, if all kernels of this name and count agree on the names."""
    found = {}
    for kernel in _KERNEL.finditer(preprocessed):
        head = re.compile(rf"(?:[^{{;]|\{{\}}(?=\)))*?\b{re.escape(name)}\s*\(").match(
            preprocessed, kernel.end()
        )
        if head:
            listed = NOT_CODE.sub(" ", preprocessed[head.end() : _closing(preprocessed, head.end() - 1)])
            declarations = [_as_pointer(one.partition("=")[0]).strip() for one in split_list(listed)]
            names = tuple(
                named[1] if (named := re.search(r"[\s*&](\w+)$", one)) else "" for one in declarations
            )
            given = list(filter(None, names))
            if len(names) == count and len(set(given)) == len(given):
                found[names] = list(zip(names, declarations, strict=True))
    return next(iter(found.values())) if len(found) == 1 else None


class WrittenLaunch(NamedTuple):
    """None stands for what is no constant."""

    grid: tuple[int, ...] | None = None
    block: tuple[int, ...] | None = None
    arguments: tuple[float | None, ...] = ()


def written_launch(text: str, name: str, define: Mapping[str, str]) -> WrittenLaunch:
    """What all of a text's launches of a kernel, as `name<<<grid, block>>>(...)`, have in common."""
    launches = []
    if "<<<" in text or _BY_MACRO in text:
        with suppress(LayoutError):
            launches = list(_launches(Formula(Source.of(text), {}, define), name))
    if not launches:
        return WrittenLaunch()
    grids, blocks, lists = zip(*launches, strict=True)
    grid, block, *arguments = (
        own[0] if len(set(own)) == 1 else None for own in (grids, blocks, *zip(*lists, strict=False))
    )
    return WrittenLaunch(grid, block, tuple(arguments))


def _launches(source: Formula, name: str) -> Iterator[WrittenLaunch]:
    tokens = source.tokens
    for at in tokens.places.get(_BY_MACRO, ()):
        items = _items(tokens, at + 2, len(tokens))
        if len(items) > 4 and name in tokens.words[items[0].start : items[1].start]:
            # A comma within a template's arguments would shift all that follows.
            words = tokens.words[items[0].start : items[1].start]
            if words.count("<") != words.count(">") or tokens.doubts_in(Span(at, items[-1].start)):
                yield WrittenLaunch()
            else:
                numbers = tuple(_number(source, span) for span in items[5:])
                yield WrittenLaunch(_dims(source, items[1]), _dims(source, items[2]), numbers)
    for at in tokens.places.get(name, ()):
        rest = tokens.words[at + 1 : at + 400]
        opening = re.match(r"(< [^;{}]*?> )??(<< < |< << |< < < |<<< )", " ".join(rest) + " ")
        closing = re.search(r"(> > >|>> >|> >>|>>>) \(", " ".join(rest))
        if not opening or not closing or ";" in " ".join(rest)[: closing.start()]:
            continue
        first = at + 1 + opening[0].count(" ")
        end = at + 1 + " ".join(rest)[: closing.start()].count(" ")
        call = end + closing[1].count(" ") + 1
        shapes = _items(tokens, first, end)
        if len(shapes) > 1 and not tokens.doubts_in(Span(at, call)):
            arguments = tuple(_number(source, span) for span in _items(tokens, call + 1, len(tokens)))
            yield WrittenLaunch(_dims(source, shapes[0]), _dims(source, shapes[1]), arguments)
        else:
            yield WrittenLaunch()


def _items(tokens: Tokens, start: int, end: int) -> list[Span]:
    """Up to `end`, or the bracket that closes them."""
    items, depth = [], 0
    for at in range(start, end + 1):
        depth += (tokens[at] in ("(", "[", "{")) - (tokens[at] in (")", "]", "}"))
        if depth < 0 or at == end or (depth == 0 and tokens[at] == ","):
            items.append(Span(start, at))
            start = at + 1
        if depth < 0:
            break
    return items


def _number(source: Formula, span: Span) -> float | None:
    with suppress(LayoutError), source.evaluating(span):
        source.check_settled(span)
        return source.constant(span).number()
    return None


def _dims(source: Formula, span: Span) -> tuple[int, ...] | None:
    tokens, start = source.tokens, span.start
    if len(span) == 1:
        uses = [at for at in tokens.places.get(tokens[start], ()) if at < start]
        declared = max(
            (at for at in uses if tokens[at - 1] == "dim3" or _follows_dim3(tokens, at)), default=None
        )
        if declared is not None:
            # Between its declaration and the launch, only its members may be read.
            later = (at for at in uses if at > declared)
            if not _still_in_scope(tokens, declared, start) or not all(
                _only_read(tokens, at) for at in later
            ):
                return None
            start = declared + (tokens[declared + 1] == "=") + (tokens[declared + 2] == "dim3")
    is_listed = (start != span.start or tokens[start] == "dim3") and tokens[start + 1] in ("(", "{")
    if start != span.start and not is_listed:
        return None
    numbers = [
        _number(source, one) for one in (_items(tokens, start + 2, len(tokens)) if is_listed else [span])
    ]
    return tuple(int(number) for number in numbers if number) if all(numbers) else None


def _follows_dim3(tokens: Tokens, at: int) -> bool:
    """As `block` does in `dim3 grid(4), block(32, 8);`."""
    start = next((place for place in range(at, max(at - 100, 0), -1) if tokens[place] == ";"), at)
    items = _items(tokens, start + 2, at + 1) if tokens[start + 1] == "dim3" else []
    return any(item.start == at for item in items)


def _still_in_scope(tokens: Tokens, start: int, end: int) -> bool:
    return min(accumulate((word == "{") - (word == "}") for word in tokens.words[start:end])) >= 0


def _only_read(tokens: Tokens, at: int) -> bool:
    if tokens[at + 1] == ".":
        return tokens[at + 3] not in _CHANGES and tokens[at - 1] not in ("&", "++", "--")
    return (
        any(set(word) == {"<"} and len(word) > 1 for word in tokens.words[max(at - 12, 0) : at])
        and tokens[at + 1] != "="
    )
