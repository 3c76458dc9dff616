"""From a probe's dumps to its result: whether a map was read as drawn, and if not, the likely cause."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ..core.evidence import Claim, Level, digest
from ..core.layout import Layout
from ..core.memory import Memory
from ..core.wording import plural
from .probe import Dump, Finding, Judge, Probe, Table, Tables
from .report import ERROR, FAILED, PASSED, PICTURED_SLOTS, Mismatch, Result

_SHOWN = 8  # Entries of a permutation.


def result_of(probe: Probe, status: str, summary: str) -> Result:
    return Result(probe.name, probe.kind, probe.opcode, status, summary)


def conclude(probe: Probe, dumps: Sequence[Dump]) -> Result:
    """Judge our maps, then deliberately wrong ones: a probe that accepts those has proved nothing."""
    drawn, judge = probe.drawn(), probe.judge(dumps)
    finding = judge(drawn)
    if not finding.conclusive:
        return result_of(probe, ERROR, finding.summary)
    if not finding.passed:
        failure = result_of(probe, FAILED, finding.summary)
        return failure._replace(mismatch=finding.mismatch, timings=finding.timings)
    accepted = [judge(wrong).passed for wrong in probe.wrong(drawn)]
    if any(accepted) or not accepted:
        return result_of(probe, ERROR, "The probe did not reject a wrong map, so it proves nothing.")
    success = result_of(probe, PASSED, finding.summary)
    claims = tuple(dict.fromkeys(probe.claims()))
    return success._replace(maps=claims, wrong_maps_rejected=len(accepted), timings=finding.timings)


def claim(subject: str, operand: str, table: Any, level: Level = Level.MEASURED) -> Claim:
    return Claim(subject, operand, digest(table), level)


def _renumbering(drawn: Table, observed: Table) -> Table | None:
    """Drawn position -> observed position, if that is one-to-one along this axis."""
    pairs = np.unique(np.stack([drawn, observed]), axis=1)
    one_to_one = len(set(pairs[0])) == len(set(pairs[1])) == pairs.shape[1]
    return pairs if one_to_one else None


def _permuted(axis: int, dims: Sequence[str], pairs: Table) -> str:
    name = dims[axis]
    moved = pairs[:, pairs[0] != pairs[1]]
    more = ", ..." if moved.shape[1] > _SHOWN else ""
    ours, theirs = (", ".join(map(str, side[:_SHOWN])) + more for side in moved)
    how = f"what is drawn at {name} = {ours} is at {theirs} on the card"
    if name.lower() == "k":
        return f"The k order differs: {how}. That is harmless only if A and B share the order."
    what = {len(dims) - 2: "Rows", len(dims) - 1: "Columns"}.get(axis, "Blocks")
    return f"{what} are permuted: {how}."


def causes(drawn: Table, observed: Table, shape: Sequence[int], dims: Sequence[str]) -> tuple[str, ...]:
    """Sentences that account for the whole difference; none if no usual cause does."""
    held = drawn >= 0
    if not np.array_equal(held, observed >= 0) or np.array_equal(drawn, observed):
        return ()
    ours, theirs = (list(np.unravel_index(table[held], shape)) for table in (drawn, observed))
    found: list[str] = []
    for transposed in (False, True)[: len(shape)]:
        if transposed:
            ours[-2:] = ours[-1], ours[-2]
            found = [f"Transposed: the drawing has {dims[-2]} where the card has {dims[-1]}."]
        axes = [_renumbering(*positions) for positions in zip(ours, theirs, strict=True)]
        known = [pairs for pairs in axes if pairs is not None]
        if len(known) == len(axes):
            moved = [(axis, pairs) for axis, pairs in enumerate(known) if (pairs[0] != pairs[1]).any()]
            return (*found, *(_permuted(axis, dims, pairs) for axis, pairs in moved))
    if np.array_equal(np.sort(drawn, axis=1), np.sort(observed, axis=1)):
        return ("Each thread holds the right elements, but in another order of registers.",)
    sides = (np.unravel_index(np.maximum(table, 0), shape) for table in (drawn, observed))
    off = [dim for dim, a, b in zip(dims, *sides, strict=True) if not np.array_equal(np.sort(a), np.sort(b))]
    if len(off) == 1 < len(dims):
        return (
            f"Each thread is right but for {off[0]}, and no one renumbering of {off[0]} puts that right.",
        )
    return ()


def mismatch(operand: str, like: Layout, drawn: Table, observed: Table, note: str = "") -> Mismatch | None:
    """Both maps, if they are small enough to draw. `like` gives the shape, the axes and the warp's size."""
    elements = int(np.prod(like.shape))
    if max(drawn.size, elements) > PICTURED_SLOTS:
        return None
    observed = np.where((observed >= 0) & (observed < elements), observed, -1)
    ours, theirs = (tuple(map(tuple, table.tolist())) for table in (drawn, observed))
    named = causes(drawn, observed, like.shape, like.dims)
    return Mismatch(operand, like.shape, like.dims, like.lanes, ours, theirs, named, note)


def read_back(maps: dict[str, Layout], drawn: Tables, observed: Tables, note: str = "") -> Finding:
    """Compare each map with what the hardware showed, which may be several readings of it."""
    for name, like in maps.items():
        table = drawn[name]
        for reading in observed[name].reshape(-1, *table.shape):
            if differing := int((reading != table).sum()):
                summary = f"In {name}, {differing:,} of {plural(table.size, 'slot')} are not as drawn."
                return Finding(False, summary, mismatch(name, like, table, reading, note))
    slots = sum(int((drawn[name] >= 0).sum()) for name in maps)
    which = " and ".join(maps) if len(maps) < 3 else f"{len(maps)} cases"
    return Finding(True, f"All {plural(slots, 'slot')} of {which} were read as drawn.")


class ReadingProbe(Probe):
    """A probe that reads each map from the hardware, without using the map that tilescope draws."""

    note: ClassVar[str] = ""  # What a thread and a value stand for, where they are not registers.

    @abstractmethod
    def maps(self) -> dict[str, Layout]: ...

    @abstractmethod
    def read(self, dumps: Sequence[Dump]) -> Tables: ...

    def pictures(self) -> Mapping[str, Layout | Memory]:
        return self.maps()

    def drawn(self) -> Tables:
        return {name: layout.elements() for name, layout in self.maps().items()}

    def judge(self, dumps: Sequence[Dump]) -> Judge:
        maps, observed = self.maps(), self.read(dumps)
        return lambda drawn: read_back(maps, drawn, observed, self.note)
