"""Where a CuTe text has tensors that are worth listing, told by the form of its statements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from ...evaluation.values import if_known
from ...syntax.cpp.parser import Parser
from ...syntax.nodes import Call, Conditional, Keyword, Name, Node, PythonOperation
from ...syntax.statements import Assignment, Expression, Function, Return, Statement, Variable
from ...syntax.tokens import Span, Tokens
from ..script import Script, Site
from . import partition_calls, tensor_calls
from .tensor_arguments import SHARED_TENSOR


class Sort(Enum):
    LAYOUT = auto()
    TENSOR = auto()  # In global memory or the like. It shows nothing until it is partitioned.
    STORED = auto()  # In shared memory or tensor memory.
    HELD = auto()  # A partition or a fragment.


_HOLDERS = frozenset((*partition_calls.HOLDERS, "local_partition"))
_MAKERS = frozenset((*tensor_calls.MAKERS, "make_view", "get_tma_tensor", "make_buffer_tensor"))
_STORERS = frozenset(("get_tensor", "allocate_tensor"))
_REGROUPS = (
    "composition",
    "coalesce",
    "filter",
    "flatten",
    "group_modes",
    "group",
    "select",
    "take",
    "tensor",
)
_DIVIDES = tuple(f"{form}_divide" for form in ("logical", "zipped", "tiled", "flat"))
_VIEWS = frozenset((*tensor_calls.VIEWS, *_REGROUPS, *_DIVIDES, "slice"))
_WORDS = _HOLDERS | _MAKERS | _STORERS | tensor_calls.LIKE.keys() | {"local_tile", "domain_offset"}
_IN_STORAGE = re.compile(r"(?i)smem|shared|tmem")
_TENSOR_NAME = re.compile(r"[mgc][A-Z](?:_(?!layout)\w+)?|t[A-Z]\w{0,3}?[gsrtc][A-Z]\w*")
_TMA = re.compile(r"(?i)(?<![a-z])tma")
_COPIES = frozenset(("copy", "copy_if", "autovec_copy", "basic_copy", "copy_aligned"))
_QUERIES = re.compile(r"make_\w*(?:fragment|like)\w*|size|shape|rank|\w*print\w*|decltype")

Sorts = Sort | tuple["Sort | None", ...] | None  # A tuple's are its entries'.


class CuteScript(Script):
    """`sites` are its layouts. `further` has its partitions, and its tensors in shared and tensor memory."""

    @property
    def is_python(self) -> bool:
        return self._program.is_python

    def words_of(self, site: Site) -> list[str]:
        return self._tokens.within(site.span)

    def mentions_any(self, word: str) -> bool:
        return word in self._tokens.places

    @cached_property
    def _undoubted(self) -> Tokens:
        """The same tokens, for reading a statement's form whatever an #if says."""
        return Tokens(self._tokens.source, self._tokens.words, self._tokens.offsets)

    def _node(self, span: Span) -> Node | None:
        if self._program.is_python:
            return self._program.outline.parsed.get(span)
        return if_known(Parser(self._undoubted, span, self._program.is_template).whole)

    def _sort(self, node: Node | None, sorts: dict[str, Sorts], name: str = "") -> Sorts:
        """`sorts` has those of variables, and under `name()` those of functions' results."""
        match node:
            case Keyword():
                return self._sort(node.value, sorts)
            case Name(owner=None):
                return sorts.get(node.word, Sort.TENSOR if _TENSOR_NAME.fullmatch(node.word) else None)
            case (
                Conditional(then=first, otherwise=second)
                | PythonOperation(operator="if", operands=(_, first, second))
            ):
                return self._sort(first, sorts, name) or self._sort(second, sorts, name)
            case PythonOperation(operator="tuple" | "commas"):
                return tuple(_single(self._sort(item, sorts)) for item in node.operands)
            case PythonOperation(operator="item", operands=(whole, index)):
                return (
                    _of_tensor(self._sort(whole, sorts))
                    if "None" in self._tokens.within(index.span)
                    else None
                )
            case Call(callee=Name() as callee) if (
                found := self._of_call(node, callee, sorts, name)
            ) is not None:
                return found
            case Call() if "_" in self._tokens.words[node.callee.span.stop : node.span.stop]:
                return _of_tensor(self._sort(node.callee, sorts))
        return None

    def _of_call(self, call: Call, callee: Name, sorts: dict[str, Sorts], name: str) -> Sorts:
        word, first = callee.word.removeprefix("self."), next(iter(call.arguments), None)
        if word in _HOLDERS:  # TMA's partitions divide a tensor among instructions, and not among threads.
            return Sort.TENSOR if _TMA.search(str(callee)) else Sort.HELD
        if callee.owner is None and _of_tensor(sorts.get(word)):
            return None
        if word in _STORERS:
            return Sort.STORED
        if word in _MAKERS:
            words = self._tokens.within(first.span) if first and word in ("make_tensor", "make_view") else []
            sources = [sorts.get(one) for one in words]
            if Sort.HELD in sources and {"data", "iterator"}.intersection(words):
                return Sort.HELD
            is_stored = Sort.STORED in sources or any(map(_IN_STORAGE.search, words))
            is_named = bool(words) and not callee.arguments and SHARED_TENSOR.fullmatch(name)
            return Sort.STORED if is_stored or is_named else Sort.TENSOR
        inner = _of_tensor(self._sort(first, sorts))
        if word in tensor_calls.LIKE:
            return inner and (Sort.HELD if inner is Sort.HELD else Sort.TENSOR)
        if word in _VIEWS and (inner or word == "local_tile"):
            return inner or Sort.TENSOR
        if word == "domain_offset":
            return Sort.TENSOR
        return Sort.LAYOUT if word in self._library.makers else sorts.get(f"{word}()")

    def _parameters(self, statements: list[Statement]) -> Iterator[str]:
        """Those that are declared as tensors."""
        for statement in statements:
            for parameter in statement.parameters if isinstance(statement, Function) else ():
                if any("Tensor" in word for word in self._tokens.within(parameter.span)):
                    yield parameter.name
            for body in statement.bodies:
                yield from self._parameters(self._program.outline.block(body).statements)

    @cached_property
    def _sorted(self) -> dict[tuple[Span, str], tuple[Sort, Variable | None]]:
        """The sort of each statement's value, by its span and its variable's name."""
        layouts = {(site.span, site.variable.name) for site in self.sites if site.variable}
        returned = {site.span for site in self.sites if not (site.inline or site.variable)}
        found: dict[tuple[Span, str], tuple[Sort, Variable | None]] = {}
        results: dict[str, Sorts] = {}
        has_tensors = not _WORDS.isdisjoint(self._tokens.places)
        parameters = list(self._parameters(self._program.top.statements)) if has_tensors else []
        for _ in range(2):  # A function may stand after its calls.
            sorts: dict[str, Sorts] = dict.fromkeys(parameters, Sort.TENSOR) | results
            for statement, holder in self._walk(self._program.top.statements, ""):
                variable = statement if isinstance(statement, Variable) else None
                name = variable.name if variable else ""
                span = statement.value if isinstance(statement, Variable | Return) else statement.span
                if (
                    not span
                    or isinstance(statement, Assignment)
                    or not isinstance(statement, Variable | Return | Expression)
                ):
                    continue
                words = self._tokens.within(span)
                is_open = not _WORDS.isdisjoint(words) or any(
                    word in sorts or f"{word}()" in sorts for word in words
                )
                sort = (
                    self._sort(self._node(span), sorts, name)
                    if is_open or _VIEWS.intersection(words)
                    else None
                )
                for place, count in variable.part if variable else ():
                    sort = sort[place] if isinstance(sort, tuple) and len(sort) == count else None
                if not _of_tensor(sort) and ((span, name) in layouts or span in returned):
                    sort = Sort.LAYOUT
                if isinstance(statement, Return):
                    results[f"{holder}()"] = results.get(f"{holder}()") or sort
                    continue
                if variable and (sort or name not in parameters):
                    sorts[name] = sort
                if isinstance(sort, Sort) and self._is_new(sort, span, variable):
                    found[span, name] = sort, variable
            results = {name: sort for name, sort in results.items() if sort}
            if not results:
                break
        return found

    def _is_new(self, sort: Sort, span: Span, variable: Variable | None) -> bool:
        """Whether a value is a tensor, or a layout that only the function which returns it shows."""
        if sort is not Sort.LAYOUT:
            return True
        node = self._node(span)
        callee = node.callee if isinstance(node, Call) else None
        return bool(variable) and isinstance(callee, Name) and callee.word not in self._library.makers

    def sort_of(self, site: Site) -> Sort:
        key = site.span, site.variable_name
        return self._sorted[key][0] if key in self._sorted else Sort.LAYOUT

    @cached_property
    def further(self) -> list[Site]:
        """The tensors to list, and the layouts that functions of the text return to a variable."""
        known = {(site.span, site.variable_name) for site in self.sites}
        found = (
            (name or "partition", span, variable, False)
            for (span, name), (sort, variable) in self._sorted.items()
            if sort is not Sort.TENSOR and (span, name) not in known and (variable or sort is Sort.HELD)
        )
        return self._named(found, [site.name for site in self.sites])

    def is_shown(self, site: Site) -> bool:
        """Whether it is listed. A layout within a tensor's statement, or within a kernel's calls, is not."""
        if not site.inline:
            return self.sort_of(site) is not Sort.TENSOR
        listed = (span for (span, _), (sort, _) in self._sorted.items() if sort is Sort.STORED)
        return not (self._has_partitions or any(site.span.start in span for span in listed))

    @cached_property
    def _has_partitions(self) -> bool:
        return any(sort is Sort.HELD for sort, _ in self._sorted.values())

    def uses_of(self, site: Site) -> list[tuple[str, bool]]:
        """For each later use of a site's variable: the call that it is in, and whether that writes to it."""
        tokens, block, found = self._tokens, self._program.top, list[tuple[str, bool]]()
        scope = block.span
        while (holder := block.at(site.span.start)) and (
            body := next((body for body in holder.bodies if site.span.start in body), None)
        ):
            block = self._program.outline.block(body)
            scope = body if isinstance(holder, Function) else scope
        for at in (
            tokens.places_in(site.variable.name, Span(site.span.stop, scope.stop)) if site.variable else ()
        ):
            if tokens[at + 1] == "." and _QUERIES.fullmatch(tokens[at + 2]):
                found.append((tokens[at + 2], False))
            else:
                found.append(_call_around(tokens, at))
        return found

    def direction(self, site: Site) -> str | None:
        """'write' or 'read', as the text uses a partition; None if it only takes the partition's shape."""
        uses = self.uses_of(site)
        if uses and all(_QUERIES.fullmatch(call) for call, _ in uses):
            return None
        return "write" if any(writes for _, writes in uses) else "read"


def _call_around(tokens: Tokens, at: int) -> tuple[str, bool]:
    openers = (place for place in range(at - 1, max(at - 200, 0), -1) if tokens[place] == "(")
    opener = next((place for place in openers if tokens.after(place) > at), None)
    if opener is None:
        return "", tokens[at + 1] == "." and tokens[at + 2] == "store"
    name = opener - 1
    while tokens[opener - 1] == ">" and name and tokens[name + 1] != "<":  # As in size<2>(t).
        name -= 1
    positional = [part for part in tokens.split(tokens.inside(opener)) if tokens[part.start + 1] != "="]
    return tokens[name], tokens[name] in _COPIES and bool(positional) and at in positional[-1]


def _single(sort: Sorts) -> Sort | None:
    return sort if isinstance(sort, Sort) else None


def _of_tensor(sort: Sorts) -> Sort | None:
    return None if sort is Sort.LAYOUT else _single(sort)
