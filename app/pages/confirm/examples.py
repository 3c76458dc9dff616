"""The gallery: forms, each with the report that an H100 gave for it."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

from ....layouts.core.evidence import REPORTS
from ....layouts.probes.report import Report, read_report
from ...figures.assets import STATIC
from ...states import ConfirmState
from ...widgets.gallery import read_gallery

FOLDER = STATIC / "confirm"


class Example(NamedTuple):
    title: str
    form: ConfirmState
    path: Path


@cache
def examples() -> dict[str, Example]:
    """By the name that a link holds."""
    found = {"suite": Example("The whole suite", ConfirmState(), REPORTS / "h100.json")}
    for name, table in read_gallery("confirm").items():
        found[name] = Example(table["title"], ConfirmState.restore(table), FOLDER / f"{name}.json")
    return found


@cache
def recorded(name: str) -> Report:
    return read_report(examples()[name].path.read_bytes())
