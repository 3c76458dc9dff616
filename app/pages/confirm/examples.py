"""The gallery: forms, each with the report that an H100 gave for it."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ....layouts.core.evidence import REPORTS
from ....layouts.core.query import Query
from ....layouts.probes.report import Report, read_report
from ...figures.assets import STATIC
from ...states import ConfirmState

FOLDER = STATIC / "confirm"


class Example(NamedTuple):
    title: str
    form: ConfirmState
    path: Path


def _value(given: Any) -> Any:
    return Query.of(**given) if isinstance(given, dict) else given


@cache
def examples() -> dict[str, Example]:
    """By the name that a link holds."""
    found = {"suite": Example("The whole suite", ConfirmState(), REPORTS / "h100.json")}
    for name, table in tomllib.loads((FOLDER / "examples.toml").read_text("utf-8")).items():
        form = {field: _value(given) for field, given in table.items() if field != "title"}
        found[name] = Example(table["title"], ConfirmState.restore(form), FOLDER / f"{name}.json")
    return found


@cache
def recorded(name: str) -> Report:
    return read_report(examples()[name].path.read_bytes())
