"""The way that data takes through a checked kernel: its stages in columns, and which one feeds which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import groupby, pairwise, product
from typing import Literal

from ....layouts.analysis.check.lines import short_place
from ....layouts.analysis.check.report import CheckedKernel, LineAccess, LineProduct, Operand, Part, Problem
from ....layouts.core.wording import plural
from ..mnemonics import short_name

Mark = Literal["wrong", "costly", "unknown", "good"]
MARKS: tuple[Mark, ...] = ("wrong", "costly", "unknown", "good")  # Worst first.


class Column(IntEnum):
    FROM_GLOBAL = 0
    TO_SHARED = 1
    FROM_SHARED = 2
    PRODUCT = 3
    TENSOR_MEMORY = 4
    RESULT_TO_SHARED = 5
    RESULT_FROM_SHARED = 6
    TO_GLOBAL = 7


_SHARED_READS = (Column.FROM_SHARED, Column.RESULT_FROM_SHARED)
_SHARED = ("To shared", "To registers")
_HEADINGS = ("From global", *_SHARED, "MMA", "Tensor memory", *_SHARED, "To global")


@dataclass(frozen=True, eq=False)
class Stage:
    """One call of a line, on one tensor. With no `where`, it is the SIMT product or tensor memory."""

    key: str  # It names the same stage after an edit has moved the lines.
    column: Column
    tensor: str = ""
    where: LineAccess | LineProduct | None = None
    problems: tuple[Problem, ...] = ()
    callers: tuple[tuple[str, int], ...] = ()  # Those that tell it from other calls of its line.

    @property
    def access(self) -> LineAccess | None:
        return self.where if isinstance(self.where, LineAccess) else None

    @property
    def views(self) -> tuple[Part | Operand, ...]:
        """An access's worst part, or an MMA's operands."""
        if isinstance(self.where, LineProduct):
            return self.where.operands
        return (self.where.worst,) if self.where else ()

    @property
    def mark(self) -> Mark:
        if self.problems:
            return "wrong"
        access = self.access
        if access and access.is_costly:
            return "costly"
        is_countable = access and access.lane_bytes and not (access.declared and access.space == "global")
        return "unknown" if access and is_countable and access.doubt else "good"

    @property
    def badge(self) -> str:
        """Its cost in a word or two."""
        access = self.access
        if self.problems:
            return "wrong"
        if access is None:
            if self.where and self.where.declared:
                return self.where.declared.kind
            return plural(self.where.executed, "run") if self.where and self.where.executed else ""
        if access.ways is not None:
            return f"{access.ways}-way" if access.ways > 1 else "no conflict"
        if access.sectors and access.ideal_sectors:
            times = access.sectors / access.ideal_sectors
            return f"{times:.2g}× sectors" if times >= 1.05 else "coalesced"
        if access.declared and access.space == "global" and access.lane_bytes:
            return f"{access.lane_bytes} B a lane"
        return "not counted" if access.lane_bytes else "in bulk"

    @property
    def action(self) -> str:
        """Such as 'ldmatrix.x4.b16 reads A from shared memory'."""
        assert self.where is not None
        name, access = short_name(self.where.instruction), self.access
        if access is None:
            return name
        verb, way = ("reads", "from") if access.direction == "load" else ("writes", "to")
        what = f"{verb} {self.tensor} {way}" if self.tensor else verb
        return f"{name} {what} {access.space} memory"


class Stages:
    def __init__(self, kernel: CheckedKernel) -> None:
        self.kernel, self._has_several_files = kernel, len(kernel.files) > 1
        moved = [
            (one.direction, name) for one in kernel.accesses if one.space == "global" for name in one.tensors
        ]
        self._loaded = {name for direction, name in moved if direction == "load"}
        self._results = {name for _, name in moved} - self._loaded
        self._results |= {
            one.window.tensor for mma in kernel.products for one in mma.operands if one.role == "D"
        }
        tensors = list(dict.fromkeys(name for one in kernel.accesses for name in one.tensors))
        self.tensors = sorted(tensors, key=lambda name: name in self._results)
        rank = {name: place for place, name in enumerate(self.tensors)}
        self._of_tensor_memory = tuple(one for one in kernel.problems if one.kind == "tensor memory")
        self.all = sorted(self._stages(), key=lambda one: (one.column, rank.get(one.tensor, len(rank))))
        self.by_key = {stage.key: stage for stage in self.all}

    def _column(self, access: LineAccess, tensor: str) -> Column:
        is_load = access.direction == "load"
        if access.space == "global":
            return Column.FROM_GLOBAL if is_load else Column.TO_GLOBAL
        if tensor in self._results:
            return Column.RESULT_FROM_SHARED if is_load else Column.RESULT_TO_SHARED
        return Column.FROM_SHARED if is_load else Column.TO_SHARED

    def _problems(self, where: LineAccess | LineProduct, tensor: str) -> tuple[Problem, ...]:
        """Those of its line, unless they are about another call of it or another tensor that it moves."""
        place = where.file, where.line
        own = [one for one in self.kernel.accesses if (one.file, one.line) == place]
        others = {call.callers for one in own for call in one.calls}
        others -= {where.callers} if isinstance(where, LineAccess) else others
        moved = {name for one in own for name in one.tensors}
        return tuple(
            one
            for one in self.kernel.problems
            if (one.file, one.line) == place
            and one not in self._of_tensor_memory
            and one.callers not in others
            and not (tensor and one.mismatch and one.mismatch.tensor in moved - {tensor})
        )

    def _stages(self) -> Iterator[Stage]:
        kernel, seen = self.kernel, Counter[tuple[Column, str]]()

        def stage(column: Column, tensor: str, where: LineAccess | LineProduct) -> Stage:
            seen[column, tensor] += 1
            key = f"{column.name.lower()}:{tensor}:{seen[column, tensor]}"
            return Stage(key, column, tensor, where, self._problems(where, tensor))

        for access in kernel.accesses:
            for share in access.apart():
                callers = () if access.declared else access.telling_callers(share)
                for tensor in dict.fromkeys(part.tensor for part in share.parts):
                    own = replace(share, parts=tuple(part for part in share.parts if part.tensor == tensor))
                    yield replace(stage(self._column(access, tensor), tensor, own), callers=callers)
        yield from (stage(Column.PRODUCT, "", mma) for mma in kernel.products)
        if kernel.computes == "product" and not kernel.products:
            yield Stage("multiply", Column.PRODUCT)
        if kernel.tmem:
            yield Stage("tmem", Column.TENSOR_MEMORY, problems=self._of_tensor_memory)

    @cached_property
    def columns(self) -> list[tuple[str, list[Stage]]]:
        """Those that have a stage, each with its heading."""
        found = []
        for column, group in groupby(self.all, key=lambda stage: stage.column):
            stages, heading = list(group), _HEADINGS[column]
            if column is Column.PRODUCT and not self.kernel.products:
                heading = "Multiply"
            elif column in _SHARED_READS and not all(one.access and one.access.lane_bytes for one in stages):
                heading = "From shared"  # A tensor core or TMA reads it with no registers between.
            found.append((heading, stages))
        return found

    def _chain(self, tensor: str) -> list[list[Stage]]:
        chain = ([one for one in stages if one.tensor == tensor] for _, stages in self.columns)
        return list(filter(None, chain))

    def _tensors_of(self, mma: Stage) -> set[str]:
        """Those that its operands are known to be of, in registers or through a descriptor."""
        place = lines_of(mma)[:1]
        read = {one.tensor for one in self.all if one.access and lines_of(one)[:1] == place}
        return read | {view.window.tensor for view in mma.views if view.window}

    @cached_property
    def links(self) -> list[tuple[Stage, Stage]]:
        """Each tensor's stages in turn, and from there to the MMAs that are known to take or to make it."""
        mmas = [one for one in self.all if one.column is Column.PRODUCT]
        tmem = [one for one in self.all if one.column is Column.TENSOR_MEMORY]
        ways, ends, starts = [[mmas, tmem]], list[Stage](), list[Stage]()
        for tensor in self.tensors:
            chain = self._chain(tensor)
            before = [stages for stages in chain if stages[0].column < Column.PRODUCT]
            after = chain[len(before) :]
            own = [one for one in mmas if not one.where or tensor in self._tensors_of(one)]
            if tensor in self._results:
                ways += [before, [tmem or own, *after]]
            else:
                ways += [[*before, own], after]
            ends += before[-1] if before else []
            starts += after[0] if after else []
        if not mmas and self.kernel.computes:  # Data was followed from the loads to the stores.
            ways.append([ends, starts])
        return [pair for way in ways for first, second in pairwise(way) for pair in product(first, second)]

    def at_line(self, file: str, line: int) -> list[Stage]:
        """Worst first. A line that calls a function has that function's stages."""
        found = [one for one in self.all if (file, line) in lines_of(one)]
        return sorted(found, key=urgency)

    def place(self, file: str, line: int, word: str = "line") -> str:
        """Such as 'line 17', or 'gemm.cu:17' if the report has several files."""
        if file and self._has_several_files:
            return short_place(file, line)
        return f"{word} {line}" if line else f"{word} unknown"

    def called(self, one: Stage | Problem, word: str = "line") -> str:
        """Such as 'line 5, from line 12'."""
        where = one.where if isinstance(one, Stage) else one
        if where is None:
            return ""
        callers = one.callers if isinstance(one, Stage) else one.callers[:1]
        places = (self.place(*at) if at[0] == where.file else short_place(*at) for at in callers)
        return ", from ".join([self.place(where.file, where.line, word), *places])


def lines_of(stage: Stage) -> list[tuple[str, int]]:
    if stage.where is None:
        return []
    further = stage.where.declared.lines if stage.where.declared else ()
    return [(stage.where.file, stage.where.line), *further, *(stage.access.callers if stage.access else ())]


def urgency(stage: Stage) -> tuple[int, int]:
    """Sorts first what most deserves a look."""
    access = stage.access
    is_shared = access is not None and access.space == "shared"
    reasons = (
        bool(stage.problems),
        is_shared and stage.mark == "costly",
        stage.column is Column.TENSOR_MEMORY,
        stage.mark == "costly",
        stage.column is Column.FROM_SHARED,
        is_shared,
        bool(stage.views),
        True,
    )
    return reasons.index(True), -access.worst.waste if access else 0
