"""A page's examples, from static/PAGE/examples.toml. Each table holds fields of the page's state."""

from __future__ import annotations

import tomllib
from functools import cache
from typing import Any, NamedTuple

from ...layouts.core.query import Query
from ..figures.assets import STATIC


class Card(NamedTuple):
    """An example as the gallery shows it."""

    title: str
    group: str
    image: str


def _query(page: str, text: str = "", file: str = "", **options: Any) -> Query:
    """A table within an example is a query. Its `file` lies beside the gallery."""
    text = (STATIC / page / file).read_text("utf-8") if file else text
    return Query.of("", **options)._replace(files=((file, text),))


@cache
def read_gallery(page: str) -> dict[str, dict[str, Any]]:
    tables = tomllib.loads((STATIC / page / "examples.toml").read_text("utf-8"))
    return {
        key: {
            name: _query(page, **value) if isinstance(value, dict) else value for name, value in table.items()
        }
        for key, table in tables.items()
    }
