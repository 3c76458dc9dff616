"""A view, evaluated: the engine's objects for what it declares, each made when first needed."""

from __future__ import annotations

from functools import cached_property, lru_cache
from math import prod
from typing import NamedTuple

from ...layouts.analysis.assembly import AccessRequest, assemble
from ...layouts.analysis.check.report import CheckedKernel
from ...layouts.analysis.coalescing import Coalescing, coalescing
from ...layouts.analysis.comparison import Comparison, compare
from ...layouts.analysis.conflicts import Conflicts, count_access
from ...layouts.analysis.tmem.planner import PlanReport, tmem_plan
from ...layouts.core.access import GlobalMatrix
from ...layouts.core.errors import LayoutError, LimitError, MissingOption, MissingSymbols
from ...layouts.core.evidence import digest
from ...layouts.core.layout import Layout
from ...layouts.core.memory import Memory
from ...layouts.core.query import Query
from ...layouts.core.wording import shape_text
from ...layouts.notations.memory.reading import parse_memory
from ...layouts.notations.reading import parse_query
from ..figures.figure import Figure
from ..figures.kernel.state import stages_in
from ..figures.ownership import Look
from .lesson import Declared, View

STATE_A_SHAPE = "put a line such as `shape = 16x8` above it"
MOST_SLOTS = 2**16  # A room draws dozens of pictures a second, so each must stay small.


def _check_size(count: int, what: str, most: int = MOST_SLOTS) -> None:
    if count > most:
        raise LimitError(f"this has {count:,} {what}; the limit in a lesson is {most:,}")


@lru_cache(maxsize=64)
def _parsed(query: Query) -> Layout:
    layout = parse_query(query)
    _check_size(layout.threads * layout.values, "slots")
    _check_size(prod(layout.shape), "elements")
    if not layout.threads * layout.values * prod(layout.shape):
        raise LayoutError("this layout holds nothing; no length may be 0")
    return layout


def layout_of(declared: Declared) -> Layout:
    layout = _parsed(declared.query)
    return layout.transposed() if declared.transposed else layout


def _lacks_shape(error: LayoutError) -> bool:
    if isinstance(error, MissingSymbols):
        return error.names == ("shape",)
    return isinstance(error, MissingOption) and error.option == "shape"


class Scene:
    """`text` replaces that of the view's editable part. `shape` is for a notation that states none."""

    def __init__(self, view: View, text: str | None = None, shape: tuple[int, ...] | None = None) -> None:
        self._original = view
        self._shape = shape
        self.view = view.edited(text)

    def part(self, name: str) -> Layout:
        """A learner may answer in another notation. The lesson's options are then dropped if they fail."""
        declared, original = getattr(self.view, name), getattr(self._original, name)
        try:
            return layout_of(declared)
        except LayoutError as error:
            if declared == original or isinstance(error, LimitError):
                raise
            stated = None if declared.query.shape == original.query.shape else declared.query.shape
            bare = declared.query._replace(pick=None, operand=None, modifiers=(), shape=stated)
            if _lacks_shape(error):
                if not self.view.has_exercise:
                    raise LayoutError(
                        f"this text does not say how large its tile is; {STATE_A_SHAPE}"
                    ) from None
                bare = bare._replace(shape=shape_text(self._shape or layout_of(original).shape))
            elif bare == declared.query:
                raise
            return layout_of(Declared(bare))

    @cached_property
    def layout(self) -> Layout:
        return self.part("layout")

    @cached_property
    def other(self) -> Layout:
        return self.part("other")

    @property
    def look(self) -> Look:
        """An edit may leave the lesson's selection outside the tile; it is then dropped."""
        view = self.view
        look = Look(view.colour, None, view.warp, view.thread, view.value, view.at)
        try:
            look.check(self.layout)
        except LayoutError:
            if view == self._original:
                raise
            return Look(view.colour)
        return look

    @cached_property
    def comparison(self) -> Comparison:
        return compare(self.layout, self.other)

    @cached_property
    def coalescing(self) -> Coalescing:
        if len(self.layout.shape) != 2:
            raise LayoutError("a tile in global memory has two dimensions here: rows and columns")
        return coalescing(self.layout, pitch=self.view.pitch or 0, dtype=self.view.dtype, arch=self.view.arch)

    @cached_property
    def memory(self) -> Memory:
        view = self.view
        memory = parse_memory(view.memory or "", shape=view.shape, dtype=view.dtype, arch=view.arch)
        _check_size(memory.offsets.size, "elements")
        _check_size(memory.elements_reserved, "elements with its padding", 2 * MOST_SLOTS)
        return memory

    @cached_property
    def accesses(self) -> dict[str, Conflicts]:
        """By 'write' and 'read'."""
        names = [name for name in ("write", "read") if getattr(self.view, name)]
        requests = [AccessRequest(self.part(name), getattr(self.view, name).op or name) for name in names]
        accesses = assemble(requests, self.memory, self.view.arch, GlobalMatrix(self.view.pitch))
        return dict(zip(names, map(count_access, accesses), strict=True))

    @property
    def worst_access(self) -> Conflicts:
        """The read, unless the write is worse."""
        return max(reversed(self.accesses.values()), key=lambda access: access.ways)

    @cached_property
    def kernel(self) -> CheckedKernel:
        return stages_in(self.view.kernel or "").kernel

    @cached_property
    def report(self) -> PlanReport:
        report = tmem_plan(self.view.plan or "")
        _check_size(report.columns, "columns", 2048)
        return report


class Verdict(NamedTuple):
    right: bool
    meaning: str  # The same for answers that differ only in spelling.
    why: str  # What is wrong, in words that go with the figure.
    figure: Figure | None
    refusal: str = ""  # The engine's message, if it could not take the answer.


def meaning_of(layout: Layout) -> str:
    return f"{layout.shape} {digest(layout.coords)}"
