"""A TTGIR module as a program: its kernels, the types of an operation, and the buffer behind each view."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ...core.dtypes import dtype_named
from ...core.errors import LayoutError, MissingOption
from ...core.wording import quoted
from ...evaluation.defines import Defines
from ...syntax.mlir import Listing, Operation, Value
from ...syntax.source import Source
from .attributes import Attribute, Row
from .ttgir import Module

# Where it is clear, `!ttg.memdesc` is left out before the brackets.
_TYPE = re.compile(
    r"""<(?P<shape>(?:\d{1,10}+x){1,9}+)(?:!tt\.ptr<(?P<pointee>\w++)[^<>]{0,20}+>|(?P<element>\w++)),\s*+(?=\#)""",
    re.VERBOSE,
)
_ALLOCATIONS = ("local_alloc", "tmem_alloc")


def short_name(operation: Operation) -> str:
    """Without its dialect, which has been renamed over the releases."""
    return operation.name.partition(".")[2]


def is_view(operation: Operation) -> bool:
    name = short_name(operation)
    return (
        name.startswith("memdesc_")
        or name in ("tmem_subslice", "select")
        or (name == "trans" and "memdesc<" in operation.text)
    )


def type_bits(word: str) -> int:
    """Of MLIR's element types. A bool takes a byte in memory."""
    if dtype := dtype_named(word):
        return dtype.bits
    if found := re.fullmatch(r"f(8)E\w++", word):
        return int(found[1])
    raise LayoutError(f"the size of the element type {quoted(word)} is not known")


class ValueType(NamedTuple):
    """A tensor or a memdesc."""

    shape: Row
    dtype: str  # Of a tensor of pointers: that of what they point to.
    attribute: Attribute
    allocation: Row  # The shape that lays a memdesc's elements out. A slice's is larger than its own.
    is_pointer: bool


def _viewed(source: ValueType, view: Operation, own: ValueType) -> ValueType:
    """The type of a view, with the allocation that it has from its source."""
    name, rank = short_name(view), len(own.shape)
    if own.allocation != own.shape or rank > len(source.shape):
        return own
    if name in ("trans", "memdesc_trans"):
        written = re.search(r"order = array<i32: ([\d, ]++)>", view.text)
        order = list(map(int, re.findall(r"\d{1,9}", written[1]))) if written else list(range(rank))[::-1]
        if sorted(order) == list(range(len(source.allocation))):
            return own._replace(allocation=tuple(source.allocation[axis] for axis in order))
    return own._replace(allocation=source.allocation[-rank:]) if name == "memdesc_subview" else own


class Program:
    def __init__(self, source: Source) -> None:
        self.listing = Listing(source)
        self.module = Module(source, Defines(None))
        self.functions = {
            found[1]: operation
            for operation in self.listing.top.walk()
            if operation.name == "tt.func"
            and operation.regions
            and (found := re.search(r'@"?([^\s("]++)', operation.text))
        }
        self.types, self._written = cache(self._types), cache(self._written_types)
        self._behind = dict(self._sources())
        self._subviews = self._subview_types()

    @property
    def kernels(self) -> list[str]:
        return [
            name for name, one in self.functions.items() if not re.match(r"\s*+tt\.func private\b", one.text)
        ]

    def kernel(self, wanted: str | None) -> tuple[str, Operation]:
        found = [name for name in self.kernels if wanted in (None, name)]
        if len(found) == 1:
            return found[0], self.functions[found[0]]
        if not self.kernels:
            raise LayoutError("this TTGIR has no tt.func with a body; give the whole file")
        problem = f"the text has {len(found)} kernels" if found else f"no kernel is called {quoted(wanted)}"
        raise MissingOption(
            f"{problem}; choose one of {', '.join(self.kernels[:20])}", "kernel", self.kernels
        )

    def _types(self, operation: Operation) -> list[ValueType]:
        """Those with an encoding, in the order of the text. A tensor descriptor's is left out."""
        found, start = list(self._written(operation)), 0
        for view in filter(None, map(self._subviews.get, operation.operands)):
            for at, type in enumerate(found[start:], start):
                if (type.shape, str(type.attribute)) == (view.shape, str(view.attribute)):
                    found[at], start = view, at + 1
                    break
        return found

    def _subview_types(self) -> dict[Value, ValueType]:
        """Older Triton does not write a slice's allocation in its type, so it is followed from its buffer."""
        made = {value: one for one in self.listing.top.walk() for value in one.results[:1]}
        if not any(short_name(one) == "memdesc_subview" for one in made.values()):
            return {}
        users: dict[Value, list[Value]] = {}
        found: dict[Value, ValueType] = {}
        for value, behind in self._behind.items():
            if isinstance(behind, Operation):
                found.update((value, type) for type in self._written(behind)[-1:])
            else:
                for other in behind:
                    users.setdefault(other, []).append(value)
        reached = list(found)
        for value in reached:  # The list grows.
            for user in (one for one in users.get(value, ()) if one not in found):
                view = made.get(user)
                is_own = view and is_view(view) and short_name(view) != "select" and self._written(view)
                found[user] = _viewed(found[value], view, is_own[-1]) if view and is_own else found[value]
                reached.append(user)
        return found

    def _written_types(self, operation: Operation) -> list[ValueType]:
        found, text = [], operation.source.text
        for span in operation.spans:
            for one in _TYPE.finditer(text, span.start, span.stop):
                if "tensordesc" not in text[max(one.start() - 18, 0) : one.start()]:
                    shape, word = (
                        tuple(map(int, one["shape"].split("x")[:-1])),
                        one["pointee"] or one["element"],
                    )
                    known, attribute = dtype_named(word), self.module.attribute(one.end())
                    dtype = known.name if known else f"u{type_bits(word)}"
                    found.append(
                        ValueType(
                            shape,
                            dtype,
                            attribute,
                            self.module.allocation(one.end(), shape),
                            bool(one["pointee"]),
                        )
                    )
        return found

    def _sources(self) -> Iterator[tuple[Value, Operation | list[Value]]]:
        """For each value that may be a buffer: its allocation, or the values that it may be."""
        for operation in self.listing.top.walk():
            name, operands = short_name(operation), operation.operands
            entries = [region[0].arguments for region in operation.regions]
            ends = (one for region in operation.regions for one in region[-1].operations[-1:])
            yielded = [one.operands for one in ends if one.name == "scf.yield"]
            if name in _ALLOCATIONS and operation.results:
                yield operation.results[0], operation
            elif is_view(operation) and operation.results:
                yield operation.results[0], operands[1:] if name == "select" else operands[:1]
            elif name == "warp_specialize":
                yield from (
                    (value, [outer]) for own in entries for value, outer in zip(own, operands, strict=False)
                )
            elif name == "for" and entries:
                for values in (entries[0][1:], operation.results):
                    yield from (
                        (value, others)
                        for value, *others in zip(values, operands[3:], *yielded, strict=False)
                    )
            elif name == "if":
                yield from (
                    (value, others) for value, *others in zip(operation.results, *yielded, strict=False)
                )

    def buffers(self, value: Value) -> list[Operation]:
        """The allocations that a value may be a view of."""
        found, pending, seen = [], [value], {value}
        while pending:
            behind = self._behind.get(pending.pop(), [])
            if isinstance(behind, Operation):
                found.append(behind)
            else:
                pending += (one for one in behind if one not in seen)
                seen.update(behind)
        return found
