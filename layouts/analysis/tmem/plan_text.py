"""Reading a plan's TOML, with errors that name their line."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ...core.arguments import flag, number_among, whole
from ...core.dtypes import find_dtype
from ...core.errors import LayoutError, LimitError, Location
from ...core.wording import nearest_names, quoted
from ...hardware.tmem.geometry import LANES, tmem_target
from ...hardware.tmem.placing import MOST_COLUMNS, check_padding, checked_dtype, role_named
from ...syntax.mlir import SIGN_OF_TTGIR
from ...syntax.shapes import read_shape
from ...syntax.source import Source, Text, plain, unwrapped
from ...syntax.toml import read_toml
from .plan import MOST_BUFFERS, VERSION, Buffer, Interval, Plan

MOST_INTERVALS = 64
LAST_STEP = 1_000_000
_MOST_CHARACTERS = 128 * 1024
_LONGEST_NAME = 200
_HEADER = re.compile(r"""^[ \t]*+\[\[[ \t"']*+buffer[ \t"']*+\]\]""", re.MULTILINE | re.IGNORECASE)


class BadKey(LayoutError):
    """A mistake in one key of a table."""

    def __init__(self, problem: str, key: str) -> None:
        super().__init__(problem)
        self.key = key


@contextmanager
def _blaming(key: str) -> Iterator[None]:
    try:
        yield
    except LayoutError as error:
        raise BadKey(error.problem, key) from None


def _words(value: object, name: str) -> str:
    if isinstance(value, str) and not value.isprintable():
        value = plain(value)  # It may only have a no-break space.
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise LayoutError(f"{name} must be one line of printable text, in quotes")
    if len(value) > _LONGEST_NAME:
        raise LayoutError(f"{name} is longer than the limit of {_LONGEST_NAME} characters")
    return value.strip()


def _names(value: object, name: str) -> tuple[str, ...]:
    given = [value] if isinstance(value, str) else value
    if not isinstance(given, list | tuple):
        raise LayoutError(f'{name} must be a list of names, such as ["S", "P"]')
    return tuple(_words(word, f"each name in {name}") for word in given)


def _live(value: object) -> tuple[Interval, ...]:
    nested = isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple)
    given: Any = value if nested else [value]
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in given):
        raise LayoutError("live must be [first, last], or a list of those; leave it out for 'always'")
    if len(given) > MOST_INTERVALS:
        raise LayoutError(f"live has more than the limit of {MOST_INTERVALS} intervals")
    return tuple((whole(a, "a step", 0, LAST_STEP), whole(b, "a step", 0, LAST_STEP)) for a, b in given)


_READERS: dict[str, Callable[[Any], Any]] = {
    "name": lambda value: _words(value, "name"),
    "role": role_named,
    "shape": lambda value: read_shape(value, ranks=(1, 2)),
    "dtype": lambda value: find_dtype(_words(value, "dtype")).name,
    "cta_group": lambda value: number_among(value, "cta_group", (1, 2)),
    "ws": lambda value: flag(value, "ws"),
    "mma_shape": lambda value: read_shape(value, "mma_shape", (2, 3))[:2],
    "interleaved": lambda value: flag(value, "interleaved"),
    "lane": lambda value: number_among(value, "lane", (0, 16)),
    "fp4_padded": lambda value: flag(value, "fp4_padded"),
    "column": lambda value: whole(value, "column", 0, MOST_COLUMNS),
    "shares": lambda value: _names(value, "shares"),
    "live": _live,
}
KEYS = tuple(_READERS)
_HEAD_READERS: dict[str, Callable[[Any], Any]] = {
    "title": lambda value: _words(value, "title"),
    "preset": lambda value: _words(value, "preset"),
    "arch": lambda value: tmem_target(_words(value, "arch")),
    "min_allocation": lambda value: number_among(value, "min_allocation", (32, 64, 128, 256, 512)),
    "steps": lambda value: _names(value, "steps"),
}


def _known_keys(table: Mapping[str, Any], known: Collection[str], owner: str) -> dict[str, Any]:
    """The table with its keys in lower case."""
    found = {}
    for key, value in table.items():
        if key.lower() not in known:
            near = nearest_names(key, known)
            hint = f"did you mean {near[0]}?" if near else f"it takes {', '.join(known)}"
            raise BadKey(f"{owner} has no key {quoted(key)}; {hint}", key)
        if key.lower() in found:
            raise BadKey(f"{key.lower()} is given twice", key)
        found[key.lower()] = value
    return found


def read_buffer(table: Mapping[str, Any]) -> Buffer:
    """Raises BadKey, so that a file or a form can point at the mistake."""
    values = {}
    for key, value in _known_keys(table, _READERS, "a buffer").items():
        with _blaming(key):
            values[key] = _READERS[key](value)
    for key in ("name", "role", "shape"):
        if key not in values:
            raise BadKey(f"this buffer has no {key}; each needs name, role, shape and dtype", key)
    if len(values["shape"]) == 1:
        if values["role"] != "raw":
            raise BadKey("shape must be 2 numbers, such as [128, 64]; only a raw buffer takes one", "shape")
        values["shape"] = (LANES, *values["shape"])
    with _blaming("dtype"):
        values["dtype"] = checked_dtype(values["role"], values.get("dtype"))
    buffer = Buffer(**values)
    with _blaming("fp4_padded"):
        check_padding(buffer.role, buffer.dtype, buffer.fp4_padded)
    with _blaming("shape"):
        _ = replace(buffer, lane=0, interleaved=False).placement
    with _blaming("lane" if buffer.lane else "interleaved"):
        _ = buffer.placement
    return buffer


def check_beside(buffer: Buffer, earlier: list[Buffer], names: Collection[str]) -> None:
    """What only the whole plan shows to be wrong with a buffer."""
    if any(other.name == buffer.name for other in earlier):
        raise BadKey(f"another buffer is already called {quoted(buffer.name)}", "name")
    for name in buffer.shares:
        if name == buffer.name or name not in names:
            raise BadKey(f"shares names {quoted(name)}, but no other buffer is called that", "shares")
    if sum(other.placement.columns for other in (*earlier, buffer)) > 2 * MOST_COLUMNS:
        raise BadKey(f"the buffers' columns add up to more than the limit of {2 * MOST_COLUMNS:,}", "shape")


def _with_pair_m(buffers: list[Buffer]) -> tuple[Buffer, ...]:
    """The map of B's scales in a pair depends on M. Where they do not give it, the accumulators may."""
    paired = [buffer for buffer in buffers if buffer.cta_group == 2]
    ms = {buffer.placement.mma_shape[0] for buffer in paired if buffer.role == "accumulator"}
    open_scales = [buffer for buffer in paired if buffer.role == "sfb" and buffer.mma_shape is None]
    return tuple(
        replace(buffer, mma_shape=(128, buffer.shape[0])) if ms == {128} and buffer in open_scales else buffer
        for buffer in buffers
    )


class PlanReader:
    """After `plan`, even one that failed, `top`, `tables` and `mistake` serve an editor with a table."""

    def __init__(self, text: Text) -> None:
        self.source = Source.read(text, unwrapped)  # Look-alike characters stay: titles may have them.
        if SIGN_OF_TTGIR.search(self.source.text):
            from .ttgir_plan import ttgir_plan

            self.source = Source.of(ttgir_plan(Source.read(text)).to_toml())
        if len(self.source.text) > _MOST_CHARACTERS:
            raise LimitError(f"a plan is longer than the limit of {_MOST_CHARACTERS // 1024} kB")
        self.top: Plan | None = None  # With no buffers.
        self.tables: list[dict[str, Any]] | None = None  # As written; None if they could not be told apart.
        self.mistake: tuple[int, str] | None = None  # The buffer's number, and the key.
        self.starts = [found.start() for found in _HEADER.finditer(self.source.text)]

    def locate(self, key: str, buffer: int | None = None) -> Location:
        """Where a key stands in a buffer's table or at the top. If it is missing, the table's start."""
        text, bounds = self.source.text, [*self.starts, len(self.source.text)]
        in_table = buffer is not None and buffer < len(self.starts)
        start, end = bounds[buffer : buffer + 2] if buffer is not None and in_table else (0, len(text))
        word = re.escape(key if buffer is None or in_table else "buffer")
        pattern = re.compile(
            rf"""^[ \t\[]*+["']?({word})["']?[ \t]*+[=.\]].*""", re.MULTILINE | re.IGNORECASE
        )
        found = pattern.search(text, start, end)
        span = (found.start(1), found.end()) if found else (start, start + 10)
        return self.source.locate(*span)

    def head(self, document: Mapping[str, Any]) -> tuple[Plan, list[Any]]:
        top = _known_keys(document, ("version", *_HEAD_READERS, "buffer"), "the top of a plan")
        if type(version := top.get("version", VERSION)) is not int or version != VERSION:
            raise BadKey(f"the only version of this format is {VERSION}, not {quoted(version)}", "version")
        plan = Plan(())
        for key, read in _HEAD_READERS.items():
            with _blaming(key):
                if top.get(key, "") != "":
                    plan = replace(plan, **{key: read(top[key])})
        tables = top.get("buffer", [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise BadKey("each buffer starts with [[buffer]], in double brackets", "buffer")
        self.top, self.tables = plan, tables[:MOST_BUFFERS]
        if not tables:
            raise BadKey(
                "the plan has no buffers; add a [[buffer]] with name, role, shape and dtype", "buffer"
            )
        if len(tables) > MOST_BUFFERS:
            raise LimitError(f"the plan has {len(tables):,} buffers; the limit is {MOST_BUFFERS}")
        return plan, tables

    def plan(self) -> Plan:
        index = None
        try:
            plan, tables = self.head(read_toml(self.source.text, self.source.files[0].name))
            buffers = []
            for index in range(len(tables)):
                buffers.append(read_buffer(tables[index]))
            for index, buffer in enumerate(buffers):
                check_beside(buffer, buffers[:index], [other.name for other in buffers])
        except BadKey as error:
            self.mistake = None if index is None else (index, error.key.lower())
            which = "" if index is None or self.starts else f"buffer {index + 1}: "
            raise LayoutError(which + error.problem, self.locate(error.key, index)) from None
        return replace(plan, buffers=_with_pair_m(buffers))


def read_plan(text: Text) -> Plan:
    return PlanReader(text).plan()
