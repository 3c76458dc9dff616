"""From a probe's dumps to its result, and the verdict that all probes that read a map share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from ..core.evidence import Claim, Level, digest
from ..core.layout import Layout
from ..core.memory import Memory
from ..core.wording import plural
from .causes import causes
from .probe import Dump, Finding, Judge, Probe, Table, Tables
from .report import ERROR, FAILED, PASSED, PICTURED_SLOTS, Mismatch, Result


def result_of(probe: Probe, status: str, summary: str) -> Result:
    return Result(probe.name, probe.kind, probe.kernels()[0].instruction, status, summary)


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
