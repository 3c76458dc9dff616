"""From a probe's dumps to its result, and the verdict that all probes that read a map share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.errors import plural
from ..core.evidence import Claim, Level, digest
from ..core.layout import Layout
from .causes import causes
from .probe import Dump, Finding, Probe, Table
from .report import ERROR, FAILED, PASSED, PICTURED_SLOTS, Mismatch, Result


def result_of(probe: Probe, status: str, summary: str) -> Result:
    return Result(probe.name, probe.kind, probe.kernels()[0].instruction, status, summary)


def conclude(probe: Probe, dumps: Sequence[Dump]) -> Result:
    """Judge our maps, then deliberately wrong ones: a probe that accepts those has proved nothing."""
    drawn = probe.drawn()
    finding = probe.judge(dumps, drawn)
    if not finding.passed:
        failure = result_of(probe, FAILED, finding.summary)
        return failure._replace(mismatch=finding.mismatch, timings=finding.timings)
    accepted = [probe.judge(dumps, wrong).passed for wrong in probe.wrong(drawn)]
    if any(accepted) or not accepted:
        return result_of(probe, ERROR, "The probe did not reject a wrong map, so it proves nothing.")
    success = result_of(probe, PASSED, finding.summary)
    claims = tuple(dict.fromkeys(probe.claims()))
    return success._replace(maps=claims, wrong_maps_rejected=len(accepted), timings=finding.timings)


def claim(subject: str, operand: str, layout: Layout, level: Level) -> Claim:
    return Claim(subject, operand, digest(layout.coords), level)


def mismatch(operand: str, like: Layout, drawn: Table, observed: Table, note: str = "") -> Mismatch | None:
    """For the picture. `like` gives the tile's shape, its axes' names and the lanes to a warp."""
    elements = int(np.prod(like.shape))
    if max(drawn.size, elements) > PICTURED_SLOTS:
        return None
    observed = np.where((observed >= 0) & (observed < elements), observed, -1)
    tables = (tuple(map(tuple, table.tolist())) for table in (drawn, observed))
    named = causes(drawn, observed, like.shape, like.dims)
    return Mismatch(operand, like.shape, like.dims, like.lanes, next(tables), next(tables), named, note)


def read_back(operand: str, like: Layout, drawn: Table, observed: Table, note: str = "") -> Finding:
    """Compare a map with what the hardware showed, which may be several readings of it."""
    for reading in observed.reshape(-1, *drawn.shape):
        if differing := int((reading != drawn).sum()):
            summary = f"{operand}: {differing:,} of {plural(drawn.size, 'slot')} differ from the drawing."
            return Finding(False, summary, mismatch(operand, like, drawn, reading, note))
    return Finding(True, f"{operand}: all {plural(int((drawn >= 0).sum()), 'slot')} read as drawn.")


def all_of(*findings: Finding) -> Finding:
    """The first that failed, or else all their summaries."""
    failed = [finding for finding in findings if not finding.passed]
    return failed[0] if failed else Finding(True, " ".join(finding.summary for finding in findings))
