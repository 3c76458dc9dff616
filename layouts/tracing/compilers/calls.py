"""Where a unit's kernels call the functions whose types are layouts: CK's windows and CuTe's partitions."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from ..symbols import demangled
from ..trace import Place

# A member of a class template, by the start of its mangled name and by what follows the class's arguments.
_WINDOW = re.compile(
    r"_ZNK?7ck_tile\d\d(?:tile_window_with_static_distribution|tile_window_linear|tile_scatter_gather)I.*?"
    r"E(?:4load|8load_raw|14load_transpose|5store|9store_raw|6update|10update_raw|10async_load|14async_load_raw"
    r"|16load_with_offset|26load_transpose_with_offset|22async_load_with_offset)[IE]"
)
_WARP_GEMM = re.compile(r"_ZNK?7ck_tile\d\dWarpGemm(?:Smfmac)?ImplI.*?Ecl[IE]")
_BLOCK_GEMM = re.compile(r"_ZNK?7ck_tile\d\dBlock[A-Za-z]*(?:Gemm|Flatmm|Preshuffle)[A-Za-z\d]*?IN.*?Ecl[IE]")
_PARTITION = re.compile(r"_ZNK?4cute(?:7ThrCopy|6ThrMMA)I.*?E11partition_[SDABC]I")
_PLUMBING = re.compile(
    r"/(ck_tile/core/|include/c\+\+/|cute/(algorithm|arch|atom|container|numeric|util)/|include/cute/)"
)
_MOST_CALLERS = 8

Opcodes = dict[str, int]  # How often each stands in the assembly.


class Call(NamedTuple):
    """A line outside the library's plumbing that leads to a function."""

    place: Place
    callers: tuple[Place, ...]  # One way from there up to a kernel.
    kernels: tuple[int, ...]  # Those that reach it.


class Use(NamedTuple):
    name: str  # Demangled, with its parameters.
    calls: tuple[Call, ...]
    inner: tuple[int, ...]  # The uses that it calls in turn.
    emitted: dict[int, Opcodes]  # By kernel, where the assembly was read.


class Loose(NamedTuple):
    """LDS instructions that no window issued."""

    kernel: int
    place: Place
    opcode: str


class Uses(NamedTuple):
    """All that is kept of a compiled unit."""

    target: str
    kernels: list[str]  # Their symbols.
    uses: list[Use]
    loose: list[Loose]

    @classmethod
    def of_json(cls, stored: Any) -> Uses:
        target, kernels, uses, loose = stored

        def call(place: Any, callers: Any, own: Any) -> Call:
            return Call(Place(*place), tuple(Place(*one) for one in callers), tuple(own))

        def use(name: str, calls: Any, inner: Any, emitted: Any) -> Use:
            by_kernel = {int(kernel): opcodes for kernel, opcodes in emitted.items()}
            return Use(name, tuple(call(*one) for one in calls), tuple(inner), by_kernel)

        others = [Loose(kernel, Place(*place), opcode) for kernel, place, opcode in loose]
        return cls(target, kernels, [use(*one) for one in uses], others)


@cache
def is_plumbing(file: str) -> bool:
    return bool(_PLUMBING.search(file))


def issues_instructions(symbol: str) -> bool:
    """Whether the assembly is searched for what this function became."""
    return bool(_WINDOW.match(symbol) or _WARP_GEMM.match(symbol))


class CallGraph:
    """A unit before anything is inlined. Its functions are numbered as they are met."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.kernels: dict[int, str] = {}
        self.target = ""
        self._callers = defaultdict[int, list[tuple[int, Place]]](list)
        self._callees = defaultdict[int, set[int]](set)

    def number(self, symbol: str) -> int:
        return self.numbers.setdefault(symbol, len(self.numbers))

    def add_call(self, caller: int, callee: int, place: Place) -> None:
        self._callers[callee].append((caller, place))
        self._callees[caller].add(callee)

    def below(self, functions: Iterable[int]) -> set[int]:
        """All that some functions call, however indirectly."""
        found, waiting = set[int](), list(functions)
        while waiting:
            new = self._callees[waiting.pop()] - found
            found |= new
            waiting += new
        return found

    def wanted(self) -> dict[int, str]:
        """The symbols of the functions whose types are layouts, where a kernel reaches them."""
        reached, patterns = self.below(self.kernels), (_WINDOW, _WARP_GEMM, _BLOCK_GEMM, _PARTITION)
        return {
            number: symbol
            for symbol, number in self.numbers.items()
            if number in reached and any(pattern.match(symbol) for pattern in patterns)
        }

    def _sites(self, function: int) -> Iterator[tuple[int, Place]]:
        """The nearest calls outside the plumbing that lead to a function, each with its own function."""
        seen, waiting = {function}, [function]
        for current in waiting:
            for caller, place in self._callers[current]:
                if caller in self.kernels or (place.line and not is_plumbing(place.file)):
                    yield caller, place
                elif caller not in seen:
                    seen.add(caller)
                    waiting.append(caller)

    def _way_up(self, function: int) -> tuple[Place, ...]:
        places: list[Place] = []
        while len(places) < _MOST_CALLERS:
            if not (site := min(self._sites(function), key=itemgetter(1), default=None)):
                break
            function, place = site
            places.append(place)
        return tuple(dict.fromkeys(place for place in places if not is_plumbing(place.file)))

    def uses(self, compiler: str, emitted: Mapping[int, dict[int, Opcodes]]) -> list[Use]:
        """`emitted` is by function. The compiler's folder may have a demangler that knows its names."""
        wanted, way_up = self.wanted(), cache(self._way_up)
        reached = [self.below([kernel]) | {kernel} for kernel in self.kernels]
        order = {function: index for index, function in enumerate(wanted)}

        def calls(function: int) -> Iterator[Call]:
            at = defaultdict[Place, list[int]](list)
            for caller, place in self._sites(function):
                at[place].append(caller)
            for place, callers in sorted(at.items()):
                if kernels := tuple(
                    index for index, own in enumerate(reached) if not own.isdisjoint(callers)
                ):
                    yield Call(place, way_up(callers[0]), kernels)

        def inner(function: int) -> tuple[int, ...]:
            if not _BLOCK_GEMM.match(wanted[function]):
                return ()
            return tuple(sorted(order[one] for one in self.below([function]) if one in order))

        names = readable_names(list(wanted.values()), compiler)
        return [
            Use(name, tuple(calls(function)), inner(function), emitted.get(function, {}))
            for function, name in zip(wanted, names, strict=True)
        ]


def readable_names(symbols: Sequence[str], compiler: str = "") -> list[str]:
    """Demangled. A window's member loses its own arguments if the demanglers are older than those.

    They may hold a lambda, whose name has forms that only recent clangs write. Only async_load needs them.
    """

    def bare(name: str) -> str:
        member = _WINDOW.match(name)
        return f"{member[0][:-1]}Ev" if member and "async_load" not in member[0][-30:] else name

    names = demangled(symbols, compiler)
    shortened = {name: bare(name) for name in names if bare(name) != name}
    read = dict(zip(shortened, demangled(list(shortened.values()), compiler), strict=True))
    return [read.get(name, name) for name in names]
