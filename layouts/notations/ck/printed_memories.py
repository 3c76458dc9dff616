"""The descriptors and windows that a text spells out as types, as CK's error messages do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...core.errors import LayoutError, Location
from ...core.kernel import Listed, Pick, choose
from ...core.memory import Memory
from ...syntax.printed_types import PrintedType, type_at
from ...syntax.source import Source
from ..document import Memories, Request
from .compiled_types import WINDOWS, DescriptorType, ViewType, WindowType
from .printed import ELIDED, incomplete, spelled_out

_START = re.compile(
    rf"\b(?:(?:{'|'.join(WINDOWS)})<(?=[\w: ]*tensor_view<)|tensor_view<(?=[\w: ]*buffer_view<)"
    r"|tile_distribution<(?=[\w: ]*tensor_adaptor<)|(?:tensor_d|TensorD)escriptor<(?=[\w: ]*[tT]uple<))"
)


class Spelled(NamedTuple):
    location: Location
    descriptor: DescriptorType
    view: ViewType | None = None
    window: PrintedType | None = None


def _spelled(source: Source) -> Iterator[Spelled]:
    text, end = spelled_out(source.text), 0
    while found := _START.search(text, end):
        location = source.locate(found.start(), found.end() - 1)
        try:
            printed, end = type_at(text, found.start())
            while printed.outer:
                printed = printed.outer
            if printed.name == "tile_distribution":  # Its own descriptor is of registers.
                continue
            if elided := ELIDED.search(text, found.start(), end):
                raise incomplete(source, elided, "descriptor")
            if printed.name in WINDOWS:
                view = ViewType.of(printed.arg(0))
                yield Spelled(location, view.descriptor, view, printed)
            elif printed.name == "tensor_view":
                view = ViewType.of(printed)
                yield Spelled(location, view.descriptor, view)
            else:
                yield Spelled(location, DescriptorType(printed))
        except LayoutError as error:
            raise type(error)(error.problem, error.location or location) from None


def _distinct(source: Source) -> dict[str, Spelled]:
    """By name. Those of global memory are left out if there are others."""
    first: dict[DescriptorType, Spelled] = {}
    for one in _spelled(source):
        if one.descriptor not in first or (one.view and not first[one.descriptor].view):
            first[one.descriptor] = one
    shared = [one for one in first.values() if not one.view or one.view.space != "global"]
    shared = shared or list(first.values())
    return {f"descriptor{number if shared[1:] else ''}": one for number, one in enumerate(shared, 1)}


def open_memories(request: Request) -> Memories:
    found = _distinct(request.source)
    return Memories(partial(_listed, found), partial(_memory, found))


def _listed(found: dict[str, Spelled]) -> list[Listed]:
    return [Listed(name, one.location) for name, one in found.items()]


def _memory(found: dict[str, Spelled], pick: Pick) -> Memory:
    if not found:
        raise LayoutError(
            "the only descriptor here is a distribution's own, of registers; paste a window or a view"
        )
    chosen = [*found.values()][choose(_listed(found), pick)]
    try:
        memory = chosen.descriptor.memory(chosen.view.dtype if chosen.view else None)
    except LayoutError as error:
        raise type(error)(error.problem, chosen.location) from None
    return replace(memory, spans=(chosen.location,))


def printed_windows(source: Source) -> list[WindowType]:
    with suppress(LayoutError):
        return [WindowType.of(one.window) for one in _spelled(source) if one.window]
    return []
