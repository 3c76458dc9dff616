"""Explore's examples, from static/examples. A file has a title, settings, a blank line, and the code."""

from __future__ import annotations

from functools import cache
from typing import Any

from ....layouts.core.query import Query
from ....layouts.syntax.source import numbers
from ...figures import ownership
from ...figures.assets import STATIC
from ...figures.thumbnail import thumbnail
from ...states import ExploreState
from ...widgets.gallery import Card
from . import jobs


@cache
def _read() -> dict[str, tuple[str, dict[str, Any]]]:
    """Each example's group and state, by its title."""
    found = {}
    for path in sorted((STATIC / "examples").glob("*.*")):
        head, _, code = path.read_text("utf-8").partition("\n\n")
        title, *settings = (line.removeprefix("// ") for line in head.splitlines())
        pairs = [setting.split(": ", 1) for setting in settings]
        define = dict(value.split(" = ") for name, value in pairs if name == "define")
        state: dict[str, Any] = {name: value for name, value in pairs if name != "define"}
        if "at" in state:
            state["at"] = numbers(state["at"], "an element")
        options = {name: state.pop(name, None) for name in ("pick", "operand", "arch", "shape")}
        found[title] = state.pop("group"), {**state, "source": Query.of(code, define, **options)}
    return found


@cache
def examples() -> dict[str, dict[str, Any]]:
    """Each example's state, by its title."""
    return {title: state for title, (_, state) in _read().items()}


def cards() -> list[Card]:
    found = []
    for title, (group, fields) in _read().items():
        state = ExploreState.restore(fields)
        answer = jobs.answer(state)
        if answer.memory:
            figure = answer.memory.figure().only(["tile"])
        else:
            assert answer.picture is not None, answer.problem
            figure = ownership.tile(answer.picture.layout, ownership.Look(state.colour))
        found.append(Card(title, group, thumbnail(figure)))
    return found
