"""The examples, from static/kernel/examples.toml. Each comes with its report, so none needs a compiler."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ....layouts.core.query import Query, as_pairs
from ...figures.assets import STATIC
from ...figures.kernel.state import digest
from ...states import KernelState

FOLDER = STATIC / "kernel"


class Example(NamedTuple):
    title: str
    state: KernelState  # It has no report, so that a link to it is short.
    path: Path  # Of its report.
    table: dict[str, Any]


def _example(title: str, table: dict[str, Any]) -> Example:
    text = (FOLDER / table["file"]).read_text("utf-8")
    for old, new in table.get("edits", ()):
        assert text.count(old) == 1, f"{title}: {old}"
        text = text.replace(old, new)
    source = Query(((table["file"], text),), pick=table.get("kernel"), arch=table.get("arch"))
    state = KernelState(source=source, block=table.get("block", ""), args=as_pairs(table.get("args")))
    return Example(title, state, FOLDER / f"{table['name']}.json", table)


@cache
def examples() -> dict[str, Example]:
    """By the digest of their inputs."""
    tables = tomllib.loads((FOLDER / "examples.toml").read_text("utf-8"))
    return {digest(one.state): one for one in map(_example, tables, tables.values())}


@cache
def report_of(key: str) -> str:
    return examples()[key].path.read_text("utf-8")
