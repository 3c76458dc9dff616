"""From a result in a report back to the maps that it confirmed, if this version still draws the same ones."""

from __future__ import annotations

from functools import lru_cache

from ..core.layout import Layout
from ..core.memory import Memory
from ..hardware.arch import ARCHS
from .probe import Probe
from .report import PASSED, Report, Result
from .suite import every_probe


@lru_cache(maxsize=2)
def _by_name(arch: str) -> dict[str, Probe]:
    return {probe.name: probe for probe in every_probe(ARCHS[arch], 0)} if arch in ARCHS else {}


def current_probe(report: Report, result: Result) -> Probe | None:
    """Today's probe of that name, unless any of its maps has another digest than the report's."""
    if not report.card or result.status != PASSED or not result.maps:
        return None
    probe = _by_name(report.card.arch).get(result.name)
    return probe if probe and set(probe.claims()) == set(result.maps) else None


def confirmed_maps(report: Report, result: Result) -> dict[str, Layout | Memory]:
    probe = current_probe(report, result)
    return dict(probe.pictures()) if probe else {}
