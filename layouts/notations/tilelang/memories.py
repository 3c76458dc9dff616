"""TileLang's Layout, written or printed. It maps an element to its indices in a row-major buffer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import prod

import numpy as np

from ...core.bits import is_power_of_two
from ...core.errors import LayoutError, pointing_at
from ...core.kernel import Listed, Pick, choose
from ...core.limits import at_most, check_size
from ...core.memory import Longs, Memory
from ...core.wording import shape_text
from ...evaluation.defines import Defines
from ...evaluation.library import bind
from ...evaluation.objects import Builtin, Use
from ...evaluation.program import Budget
from ...evaluation.values import Object, Value
from ...syntax.source import closer_of, numbers
from ..document import Memories, Request
from ..script import Script
from ..unread import read_site
from .detection import PRINTED_LAYOUT
from .document import AS_TILELANG, HARMLESS, LONGEST_PRINT, MOST_PRINTS, printed_inputs, printed_numbers
from .fragment import coordinates
from .library import TileLangLibrary, called, lengths_in, numbers_in

_PRINT = re.compile(
    r"""Layout\(\s*+\((?P<shape>[\d,\s]++)\)\s*+->\s*+\((?P<buffer>[\d,\s]++)\),
    \s*+transform:\s*+\([\w,\s]++\)\s*+->(?P<indices>.*)\)""",
    re.VERBOSE | re.DOTALL,
)


def _offsets(shape: Sequence[int], indices: Sequence[Longs], buffer: Sequence[int]) -> Longs:
    check_size(prod(buffer), "elements")
    if not indices or len(indices) != len(buffer):
        raise LayoutError("a Layout gives an index for each dimension of its buffer")
    if any(index.min() < 0 or index.max() >= length for index, length in zip(indices, buffer, strict=True)):
        raise LayoutError("an index of this Layout is negative, or lies past the end of its buffer")
    whole = [np.broadcast_to(index, (*shape, 1))[..., 0] for index in indices]
    return np.asarray(np.ravel_multi_index(whole, buffer))


@dataclass(frozen=True, eq=False)
class Stored(Object):
    offsets: Longs
    noun = "a Layout"

    @property
    def steps(self) -> int:
        return self.offsets.size // 256


def _layout(use: Use) -> Stored:
    bound, ev = bind(use, ["shape", "forward_fn"]), use.evaluator
    shape = lengths_in(bound["shape"])
    indices = numbers_in(called(bound["forward_fn"], coordinates(shape, 1)[:-1]))
    buffer = [max(int(index.max()), 0) + 1 for index in indices]
    has_xor = "^" in ev.tokens.places or "bitwise_xor" in ev.tokens.places
    if has_xor and not all(map(is_power_of_two, buffer[1:])):
        raise LayoutError("TileLang may round up the length of an XOR's axis; paste what the Layout prints")
    if buffer[1:]:
        ev.note(f"The buffer is taken to be {shape_text(buffer)}, the least that holds these indices.")
    return Stored(_offsets(shape, indices, buffer))


class _Library(TileLangLibrary):
    makers = frozenset(("Layout",))
    accessors = frozenset()

    def name(self, word: str) -> Value | None:
        return Builtin(_layout) if word == "Layout" else super().name(word)


def open_memories(request: Request) -> Memories:
    if prints := at_most(MOST_PRINTS, PRINTED_LAYOUT.finditer(request.source.text), "Layouts"):
        places = (request.source.locate(*found.span()) for found in prints)
        listed = [Listed(f"layout{number}", place) for number, place in enumerate(places, 1)]

        def read_print(pick: Pick) -> Memory:
            index = choose(listed, pick)
            with pointing_at(listed[index].location):
                return Memory(offsets=_printed(request, prints[index].start()), evidence=AS_TILELANG)

        return Memories(listed.copy, read_print)
    script = Script(request.source, Defines(request.define), _Library())
    return Memories(lambda: [site.listed for site in script.sites], partial(_constructed, script))


def _printed(request: Request, start: int) -> Longs:
    text = request.source.text
    end = closer_of(text, start, "()", LONGEST_PRINT)
    if not (found := _PRINT.fullmatch(text, start, (end or start) + 1)):
        raise LayoutError("this print is cut off or changed; it goes on to the indices of its transform")
    shape, buffer = (numbers(found[part], "a shape") for part in ("shape", "buffer"))
    indices = printed_numbers(found["indices"], printed_inputs(shape, 1), Defines(request.define), Budget())
    return _offsets(shape, indices, buffer)


def _constructed(script: Script, pick: Pick) -> Memory:
    if not script.sites:
        raise LayoutError("this looks like TileLang, but no Layout is constructed in it")
    site = script.sites[choose([site.listed for site in script.sites], pick)]
    stored, facts = read_site(script, site, pick, Stored, HARMLESS, "paste what the whole Layout prints")
    return Memory(offsets=stored.offsets, evidence=AS_TILELANG, **facts)
