"""The gallery. An example is a file in static/examples: a title, settings, a blank line, and the code."""

from __future__ import annotations

from functools import cache
from typing import Any

from ....layouts.core.query import Query
from ...figures.assets import STATIC


@cache
def examples() -> dict[str, dict[str, Any]]:
    """Each example's state, by its title."""
    found = {}
    for path in sorted((STATIC / "examples").glob("*.*")):
        head, _, code = path.read_text("utf-8").partition("\n\n")
        title, *settings = (line.removeprefix("// ") for line in head.splitlines())
        pairs = [setting.split(": ", 1) for setting in settings]
        define = dict(value.split(" = ") for name, value in pairs if name == "define")
        state = {name: value for name, value in pairs if name != "define"}
        options = {name: state.pop(name, None) for name in ("pick", "operand", "arch", "shape")}
        found[title] = {**state, "source": Query.of(code, define, **options)}
    return found
