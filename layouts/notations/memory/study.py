"""A memory with its writes and reads, as the command line and the page ask about them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from ...analysis.accesses import Cover, Unfit
from ...analysis.bank_rules import ROW_BYTES, Op, parse_op
from ...analysis.conflicts import Conflicts, count, target_of
from ...analysis.solver import Fixes, common_dtype, covering_shape, solve
from ...analysis.storage import storage
from ...core.errors import LayoutError, MissingOption
from ...core.layout import Layout
from ...core.memory import Memory, count_distinct
from ...core.query import Query
from ...core.wording import plural, shape_text
from ..shapes import read_shape
from ..source import Text
from .reading import parse_memory

BEST = "best"  # As an op: ldmatrix or stmatrix where it applies and beats plain vectors.


class Access(NamedTuple):
    name: str  # Such as "write".
    layout: Layout
    op: str
    lane_bytes: int | None = None
    is_load: bool = True


class AccessError(LayoutError):
    """A fault of one access, which `name` names."""

    def __init__(self, name: str, error: LayoutError) -> None:
        super().__init__(f"the {name}: {error.problem}")
        self.name, self.error = name, error
        self.args = (name, error)


class Outcome(NamedTuple):
    access: Access  # With its op decided.
    result: Conflicts | Unfit
    hint: str = ""


@dataclass(frozen=True, eq=False)
class Study:
    memory: Memory
    outcomes: tuple[Outcome, ...]
    arch: str | None
    defaults: tuple[str, ...] = ()  # What was taken from the layouts.

    @property
    def counted(self) -> dict[str, Conflicts]:
        return {one.access.name: one.result for one in self.outcomes if isinstance(one.result, Conflicts)}

    @property
    def worst(self) -> str:
        """The name of the counted access that loses most wavefronts; of equals, the last."""
        counted = self.counted
        return max(
            reversed(counted), key=lambda name: counted[name].wavefronts - counted[name].ideal, default=""
        )

    @cached_property
    def fixes(self) -> Fixes:
        wanted = [(access.layout, access.op, access.lane_bytes) for access, _, _ in self.outcomes]
        return solve(wanted, arch=self.arch, current=self.memory)

    @property
    def improves(self) -> bool:
        """Whether the best fix is better than the memory in use."""
        best, counted = self.fixes[0], self.counted.values()
        if len(counted) < len(self.outcomes) or storage(self.memory).overlaps:
            return True
        narrow = any(now.lane_bytes < new.lane_bytes for now, new in zip(counted, best.accesses, strict=True))
        return narrow or (best.wavefronts, best.bytes) < (
            sum(c.wavefronts for c in counted),
            self.memory.bytes,
        )

    @property
    def summary(self) -> str:
        """The memory's size, and what of it is wasted."""
        memory, facts = self.memory, storage(self.memory)
        tile = " ".join(filter(None, (shape_text(memory.shape), memory.dtype)))
        if memory.dtype is None:
            return f"{tile} in {plural(facts.reserved, 'element')}, {facts.wasted:,} of them unused"
        return f"{tile} in {plural(memory.bytes, 'byte')}, {facts.wasted * memory.bits // 8:,} of them unused"

    @property
    def warnings(self) -> list[str]:
        own = [f"{name.capitalize()}: {text}" for name, one in self.counted.items() for text in one.warnings]
        # What an access loses says more than what any access might.
        general = [
            text for text in self.memory.warnings if not (self.outcomes and text.startswith("Vectors"))
        ]
        layouts = [
            f"{a.name.capitalize()}: {text}" for a, _, _ in self.outcomes for text in a.layout.warnings
        ]
        return [*general, *own, *layouts]

    @property
    def notes(self) -> list[str]:
        own = [f"{name.capitalize()}: {text}" for name, one in self.counted.items() for text in one.notes]
        return [*self.defaults, *self.memory.notes, *own, *(one.hint for one in self.outcomes if one.hint)]


def in_tile(query: Query, shape: tuple[int, ...] | None, parse: Callable[[Query], Layout]) -> Query:
    """A query that lacks a shape gets the tile's, but only if its layout then holds the whole tile."""
    try:
        parse(query)
    except MissingOption as missing:
        if missing.option == "shape" and shape:
            with suppress(LayoutError):
                sized = query._replace(shape=shape_text(shape))
                elements = parse(sized).elements()
                return sized if count_distinct(elements[elements >= 0]) == prod(shape) else query
    except LayoutError:
        pass
    return query


def known_shape(text: Text, **options: Any) -> tuple[int, ...] | None:
    """The tile's shape, if the options or the memory give it."""
    with suppress(LayoutError):
        return read_shape(options["shape"]) if options.get("shape") else parse_memory(text, **options).shape
    return None


def study(text: Text, accesses: Sequence[Access], **options: Any) -> Study:
    """`options` are parse_memory's. The layouts give the shape, element type and GPU if nothing else does."""
    layouts, defaults = [access.layout for access in accesses], []

    def dtype() -> str:
        defaults.append(f"The element type, {(found := common_dtype(layouts, None))}, is the layouts'.")
        return found

    def shape() -> tuple[int, ...]:
        defaults.append(f"The shape, {shape_text(found := covering_shape(layouts))}, is the layouts'.")
        return found

    arch = options.get("arch") or _arch(layouts)
    options["arch"] = arch
    memory = _memory(text, options, {"shape": shape, "dtype": dtype} if layouts else {})
    if layouts and memory.dtype is None:
        memory = _memory(text, options | {"shape": memory.shape, "dtype": dtype()}, {})
    outcomes = []
    for access in accesses:
        try:
            outcomes.append(_outcome(access, memory, arch))
        except MissingOption:
            raise
        except LayoutError as error:
            raise AccessError(access.name, error) from None
    return Study(memory, tuple(outcomes), arch, tuple(defaults))


def _arch(layouts: Sequence[Layout]) -> str | None:
    """The layouts' GPU. NVIDIA's all count alike, so the newest stands for them."""
    named = sorted({layout.arch for layout in layouts if layout.arch}, key=lambda name: (len(name), name))
    if named[1:] and not all(name.startswith("sm_") for name in named):
        raise MissingOption(
            f"the layouts are for {' and '.join(named)}; give the one arch to count for", "arch"
        )
    return named[-1] if named else None


def _memory(text: Text, options: dict[str, Any], fallbacks: dict[str, Callable[[], Any]]) -> Memory:
    try:
        return parse_memory(text, **options)
    except MissingOption as missing:
        if missing.option not in fallbacks:
            raise
        return _memory(text, options | {missing.option: fallbacks.pop(missing.option)()}, fallbacks)


def _outcome(access: Access, memory: Memory, arch: str | None) -> Outcome:
    best = access.op == BEST
    op = parse_op(("st", "ld")[access.is_load] if best else access.op, access.lane_bytes)
    if op.is_load != access.is_load:
        raise LayoutError(f"{op} {'reads' if op.is_load else 'writes'}, so it cannot be a {access.name}")
    target = target_of(access.layout, arch, op)
    cover = Cover(access.layout, memory.shape)
    access = access._replace(op=str(op), lane_bytes=op.lane_bytes)
    try:
        result = count(cover, memory, op, target)
    except Unfit as unfit:
        return Outcome(access, unfit)
    narrow = result.lane_bytes < ROW_BYTES and len(result.plan.values) > cover.repeats
    if op.lane_bytes is None and narrow and (matrix := _by_matrix(result)):
        better = matrix.plan.op._replace(matrices=None)
        if best:
            return Outcome(access._replace(op=str(better)), matrix)
        return Outcome(access, result, f"The {access.name} could use {better}; then {matrix}.")
    return Outcome(access, result)


def _by_matrix(plain: Conflicts) -> Conflicts | None:
    for trans in (False, True):
        op = Op(f"{plain.plan.op.kind}matrix", None, trans, ROW_BYTES)
        with suppress(LayoutError):
            target = target_of(plain.cover.layout, plain.traffic.rule.arch.name, op)
            return count(plain.cover, plain.memory, op, target)
    return None
