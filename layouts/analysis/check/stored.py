"""A kernel's report as JSON, and back. docs/reference/formats.md describes the fields."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any, TypeVar

import numpy as np

from ...core import stored
from ...core.errors import LayoutError
from ...core.layout import Layout
from ...core.limits import SLOTS, nesting_limit
from ...core.memory import Longs, Memory
from ...core.stored import OPTIONAL_INTEGER, TEXT, Field
from ...hardware.arch import find_arch
from ...hardware.bank_rules import bank_rule
from ...hardware.shared_ops import parse_op
from ...notations.evaluated import TEXTS, count, layout_of, layout_table, packed, unpacked
from ...notations.memory.evaluated import memory_of, memory_table
from ...notations.memory.reading import parse_memory
from ..async_copy import AsyncCopy, async_copy
from ..banks import Traffic
from ..tmem.planner import tmem_plan
from .report import (
    COMPUTES,
    CheckedKernel,
    Declared,
    LineAccess,
    LineProduct,
    Mismatch,
    Operand,
    Part,
    Problem,
    Remedy,
    Tile,
    TileFix,
    Window,
)
from .request import CheckRequest

T = TypeVar("T")
Table = dict[str, Any]

VERSION = 1
_MOST = 100_000  # Entries of one list.
_NUMBER = Field(0, count)
_COUNTS = ("lane_bytes", "executed", "wavefronts", "ideal", "ways", "sectors", "ideal_sectors")
_PART = {"tensor": TEXT, "op": TEXT, "first_thread": _NUMBER, **dict.fromkeys(_COUNTS, OPTIONAL_INTEGER)}
_ACCESS = {
    "line": _NUMBER,
    "space": Field("shared", stored.among(("shared", "global"))),
    "direction": Field("load", stored.among(("load", "store"))),
    **dict.fromkeys(("file", "instruction", "evidence", "doubt"), TEXT),
    "upper_bound": stored.FLAG,
}
_PRODUCT = {
    "line": _NUMBER,
    "executed": Field(0, stored.integer),
    **dict.fromkeys(("file", "instruction", "evidence"), TEXT),
}
_DECLARED = {
    **dict.fromkeys(("kind", "name", "distribution"), TEXT),
    "kernels": TEXTS,
    "lane_bytes": OPTIONAL_INTEGER,
}
_PROBLEM = {"line": _NUMBER, **dict.fromkeys(("kind", "file", "text"), TEXT)}
_KERNEL = {
    **dict.fromkeys(("name", "arch", "verdict", "evidence"), TEXT),
    "block": Field((), stored.many(count, 3)),
    "computes": Field(None, stored.among((None, *COMPUTES))),
    "instructions": Field(0, stored.integer),
    **dict.fromkeys(("stopped", "unfollowed"), stored.FLAG),
    "kernels": Field([], lambda names: list(TEXTS.read(names))),
}


def _all(fields: dict[str, Field], holder: object) -> Table:
    return {name: getattr(holder, name) for name in fields}


class _Writer:
    def __init__(self, kernel: CheckedKernel, embed: bool) -> None:
        self._kernel, self._embed = kernel, embed
        self.layouts: dict[str, int] = {}
        self.memories: dict[str, int] = {}
        self._memory_numbers: dict[Memory, int] = {}
        declared = (*(one.declared for one in kernel.accesses), *(one.declared for one in kernel.products))
        places = [call.callers for one in kernel.accesses for call in (one, *one.calls)]
        places += [*(one.callers for one in kernel.problems), *(one.lines for one in declared if one)]
        files = dict.fromkeys([*kernel.files, *(file for own in places for file, _ in own)])
        names = [PurePosixPath(file.replace("\\", "/")).name for file in files]
        # A path says who the author is, so only its last part is kept. Equal ones are told apart by a number.
        self._names = {
            file: f"{name} ({names[:place].count(name) + 1})" if name in names[:place] else name
            for place, (file, name) in enumerate(zip(files, names, strict=True))
        }

    def file(self, path: str) -> str:
        return path if self._embed else self._names[path]

    def placed(self, fields: dict[str, Field], holder: Any) -> Table:
        return _all(fields, holder) | {"file": self.file(holder.file)}

    def places(self, places: Sequence[tuple[str, int]]) -> list[list[object]]:
        return [[self.file(file), line] for file, line in places]

    def layout(self, layout: Layout | None) -> int | None:
        if layout is None:
            return None
        return self.layouts.setdefault(json.dumps(layout_table(layout), default=int), len(self.layouts))

    def memory(self, memory: Memory | None) -> int | None:
        if memory and memory not in self._memory_numbers:
            text = json.dumps(memory_table(memory), default=int)
            self._memory_numbers[memory] = self.memories.setdefault(text, len(self.memories))
        return self._memory_numbers[memory] if memory else None

    def declared(self, declared: Declared | None) -> Table:
        if declared is None:
            return {}
        return {"declared": declared._asdict() | {"lines": self.places(declared.lines)}}

    def part(self, part: Part) -> Table:
        return _all(_PART, part) | {
            "window": part.window and _window(part.window),
            "layout": self.layout(part.layout),
            "memory": self.memory(part.memory),
            "tile": part.tile and self._kernel.tiles.index(part.tile),
            "worst": part.worst and _traffic(part.worst),
        }

    def access(self, access: LineAccess) -> Table:
        totals = {name: getattr(access, name) for name in _COUNTS}
        return (
            self.placed(_ACCESS, access)
            | totals
            | {"callers": self.places(access.callers), "parts": list(map(self.part, access.parts))}
            | ({"calls": list(map(self.access, access.calls))} if access.calls else {})
            | self.declared(access.declared)
        )

    def product(self, product: LineProduct) -> Table:
        operands = [
            {"role": role, "window": _window(window), "layout": self.layout(layout), "first_thread": first}
            for role, window, layout, first in product.operands
        ]
        return self.placed(_PRODUCT, product) | {"operands": operands} | self.declared(product.declared)

    def tile(self, tile: Tile) -> Table:
        fixes = [
            fix._asdict() | {"name": fix.memory.name, "memory": self.memory(fix.memory)} for fix in tile.fixes
        ]
        return {
            "buffer": tile.buffer,
            "window": _window(tile.window),
            "memory": self.memory(tile.memory),
            "fixes": fixes,
            "finding": tile.remedy.finding,
        }

    def problem(self, problem: Problem) -> Table:
        table, mismatch = self.placed(_PROBLEM, problem), problem.mismatch
        if problem.callers:
            table["callers"] = self.places(problem.callers)
        if mismatch:
            sides = {
                "expected": packed(np.moveaxis(mismatch.expected, -1, 0)),
                "actual": packed(np.moveaxis(mismatch.actual, -1, 0)),
            }
            table["mismatch"] = mismatch._asdict() | sides | {"shape": mismatch.actual.shape}
        return table


def _window(window: Window) -> Table:
    """Each axis as runs of [first, count]."""
    axes = []
    for own in map(np.array, window.axes):
        starts = np.flatnonzero(np.diff(own, prepend=own[0] - 2) != 1)
        axes.append(np.stack([own[starts], np.diff(starts, append=len(own))], axis=1).tolist())
    return {"tensor": window.tensor, "axes": axes}


def _traffic(traffic: Traffic) -> Table:
    rule = traffic.rule
    sources = {"sources": traffic.sources[0].tolist()} if isinstance(traffic, AsyncCopy) else {}
    return {
        "op": str(rule.op),
        "lane_bytes": rule.lane_bytes,
        "addresses": traffic.addresses[0].tolist(),
        **sources,
    }


def report_table(kernel: CheckedKernel, embed: bool = False) -> Table:
    """Ready for JSON. Only with `embed` does it have the source, and the files' whole paths."""
    writer = _Writer(kernel, embed)
    table = {"version": VERSION, "kind": "check", **_all(_KERNEL, kernel), "args": kernel.args}
    table |= {
        "problems": list(map(writer.problem, kernel.problems)),
        "warnings": kernel.warnings,
        "notes": kernel.notes,
        "accesses": list(map(writer.access, kernel.accesses)),
        "products": list(map(writer.product, kernel.products)),
        "tiles": list(map(writer.tile, kernel.tiles)),
        "tmem": kernel.tmem and kernel.tmem.plan.to_toml(),
    }
    table |= {
        "layouts": list(map(json.loads, writer.layouts)),
        "memories": list(map(json.loads, writer.memories)),
    }
    return table | ({"sources": kernel.sources} if embed else {})


def report_json(kernel: CheckedKernel, embed: bool = False) -> str:
    """A line for each entry of a list, so that two reports can be compared with diff."""

    def written(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"    {json.dumps(item, default=int)}" for item in value) + "\n  ]"
        return json.dumps(value, default=int)

    return (
        "{\n"
        + ",\n".join(f'  "{key}": {written(value)}' for key, value in report_table(kernel, embed).items())
        + "\n}"
    )


class _Reader:
    def __init__(self, table: Table) -> None:
        self._arch = find_arch(stored.text(table["arch"]))
        self._layouts = _each(table, "layouts", layout_of)
        self._memories = _each(table, "memories", partial(memory_of, parse=parse_memory))
        self.tiles = _each(table, "tiles", self._tile)

    def _tile(self, table: Table) -> Tile:
        def fix(own: Table) -> TileFix:
            before, after, ways = (stored.integer(own[name]) for name in ("before", "wavefronts", "ways"))
            memory, in_block = self._memories[count(own["memory"])], own.get("in_block") is True
            return TileFix(memory, stored.text(own["code"]), before, after, ways, in_block)

        remedy = Remedy(tuple(_each(table, "fixes", fix)), stored.text(table["finding"]))
        window, memory = _read_window(table["window"]), _item(self._memories, table["memory"])
        _same_tile(window, memory, *(one.memory for one in remedy.fixes))
        return Tile(stored.text(table["buffer"]), window, memory, partial(Remedy, *remedy))

    def _part(self, table: Table) -> Part:
        part = Part(
            **stored.restore(_PART, table),
            window=table["window"] and _read_window(table["window"]),
            layout=_item(self._layouts, table["layout"]),
            memory=_item(self._memories, table["memory"]),
            tile=_item(self.tiles, table["tile"]),
            worst=table["worst"] and self._traffic(table["worst"]),
        )
        _same_tile(part.window, part.layout, part.memory)
        return part

    def _traffic(self, table: Table) -> Traffic:
        def row(name: str) -> Longs:
            return np.array([stored.many(stored.integer, 64)(table[name])], np.int64).clip(-1, 2**40)

        addresses = row("addresses")
        op = parse_op(stored.text(table["op"]), stored.integer(table["lane_bytes"]))
        rule = bank_rule(op, self._arch, self._arch.wave(addresses.shape[1]))
        return (
            async_copy(rule, addresses, row("sources").reshape(addresses.shape))
            if op.is_async
            else Traffic(rule, addresses)
        )

    def access(self, table: Table) -> LineAccess:
        callers = _places(table["callers"])
        first, *others = _each(table, "parts", self._part)
        return LineAccess(
            **stored.restore(_ACCESS, table),
            callers=callers,
            parts=(first, *others),
            calls=tuple(_each(table, "calls", self._call)) if "calls" in table else (),
            declared=_declared(table),
        )

    def _call(self, table: Table) -> LineAccess:
        return self.access(table | {"calls": []})

    def product(self, table: Table) -> LineProduct:
        def operand(own: Table) -> Operand:
            window, layout = _read_window(own["window"]), self._layouts[count(own["layout"])]
            _same_tile(window, layout)
            return Operand(
                stored.among(("A", "B", "D"))(own["role"]), window, layout, count(own["first_thread"])
            )

        return LineProduct(
            **stored.restore(_PRODUCT, table),
            operands=tuple(_each(table, "operands", operand)),
            declared=_declared(table),
        )


def _places(given: Any) -> tuple[tuple[str, int], ...]:
    return tuple((stored.text(file), count(line)) for file, line in given)


def _declared(table: Table) -> Declared | None:
    if (own := table.get("declared")) is None:
        return None
    return Declared(
        **stored.restore(_DECLARED, own),
        lines=_places(own["lines"]),
        tensors=tuple((stored.text(name), stored.text(text)) for name, text in own["tensors"]),
    )


def _each(table: Table, name: str, read: Callable[[Table], T]) -> list[T]:
    return list(stored.many(lambda own: read(dict(own)), _MOST)(table[name]))


def _item(items: list[T], number: Any) -> T | None:
    return None if number is None else items[count(number)]


def _same_tile(window: Window | None, *things: Layout | Memory | None) -> None:
    if window and any(thing and thing.shape != window.shape for thing in things):
        raise ValueError


def _read_window(table: Table) -> Window:
    runs = [
        [range(stored.integer(first), first + count(length)) for first, length in axis]
        for axis in table["axes"]
    ]
    if not runs or not all(0 < sum(map(len, axis)) <= SLOTS for axis in runs):
        raise ValueError
    return Window(
        stored.text(table["tensor"]), tuple(tuple(at for run in axis for at in run) for axis in runs)
    )


def _problem(table: Table) -> Problem:
    problem = Problem(**stored.restore(_PROBLEM, table), callers=_places(table.get("callers", ())))
    if own := table.get("mismatch"):
        (rows, columns, rank), (down, across) = map(count, own["shape"]), map(stored.text, own["dims"])
        expected, actual = (
            np.moveaxis(unpacked(stored.text(own[side]), (rank, rows, columns)), 0, -1)
            for side in ("expected", "actual")
        )
        return replace(
            problem,
            mismatch=Mismatch(
                stored.text(own["title"]), (down, across), stored.text(own["tensor"]), expected, actual
            ),
        )
    return problem


def read_report(text: str) -> CheckedKernel:
    try:
        with nesting_limit():
            table = json.loads(text)
        if stored.integer(table["version"]) > VERSION:
            raise LayoutError("this report comes from a newer tilescope; upgrade to open it")
        reader = _Reader(table)
        return CheckedKernel(
            **stored.restore(_KERNEL, table),
            args=dict(stored.pairs(list(table["args"].items()))),
            accesses=_each(table, "accesses", reader.access),
            products=_each(table, "products", reader.product),
            tiles=reader.tiles,
            problems=_each(table, "problems", _problem),
            tmem=table["tmem"] and tmem_plan(stored.text(table["tmem"])),
            warnings=list(TEXTS.read(table["warnings"])),
            notes=list(TEXTS.read(table["notes"])),
            sources=dict(stored.pairs(list(table.get("sources", {}).items()))),
        )
    except LayoutError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
        raise LayoutError(
            "this report is damaged or cut off; write it again with `tilescope check --json`"
        ) from None


def check_report(request: CheckRequest) -> CheckedKernel:
    if request.has_launch:
        raise LayoutError("a report is of one launch, which cannot be changed; check the kernel itself again")
    kernel = read_report(request.text)
    if request.arch and request.arch.name != kernel.arch:
        raise LayoutError(
            f"this report is for {kernel.arch}; check the kernel itself for {request.arch.name}"
        )
    return kernel
