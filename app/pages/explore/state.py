"""What a link to Explore holds. docs/formats.md describes it; old links must keep opening."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ....layouts.core.arch import find_arch
from ....layouts.core.errors import LayoutError, quoted
from ....layouts.notations.ck.steps import STEPS
from ....layouts.notations.source import numbers
from ...figures.colours import MODES

TABS = ("wiring", "operations", "moves", "tables")


class Question(NamedTuple):
    """All that decides the layout."""

    files: tuple[tuple[str, str], ...]
    define: tuple[tuple[str, str], ...]
    pick: str
    arch: str
    wave: int | None
    steps: tuple[tuple[str, str], ...]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _count(value: Any) -> int | None:
    if value is not None and type(value) is not int:
        raise TypeError
    return value


def _counts(value: Any) -> tuple[int, ...] | None:
    return None if value is None else tuple(_count(number) or 0 for number in value)


def _pairs(value: Any) -> tuple[tuple[str, str], ...]:
    return tuple((_text(first), _text(second)) for first, second in value)


def _among(choices: Sequence[str]) -> Callable[[Any], str]:
    return lambda value: choices[choices.index(value)]


# Each field's default, which links leave out, and the check that reads it back.
FIELDS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "files": ((("", ""),), lambda value: tuple(dict(_pairs(value)).items()) or (("", ""),)),
    "define": ((), lambda value: tuple(dict(_pairs(value)).items())),
    "pick": ("", _text),
    "arch": ("gfx942", lambda value: find_arch(_text(value)).name),
    "wave": (None, _count),
    "steps": ((), lambda value: tuple((_among(STEPS)(name), text) for name, text in _pairs(value))),
    "other": ("", _text),
    "colour": ("warp", _among(MODES)),
    "axes": (None, _counts),
    "warp": (None, _count),
    "thread": (None, _count),
    "value": (None, _count),
    "at": (None, _counts),
    "slot": (None, _count),
    "tab": ("wiring", _among(TABS)),
}


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """A whole state from a partial one that came from outside."""
    if given.get("page", "explore") != "explore":
        raise LayoutError(f"this link opens the page {quoted(given['page'])}, which this version lacks")
    state = {}
    for name, (default, read) in FIELDS.items():
        try:
            state[name] = read(given[name]) if name in given else default
        except LayoutError:
            raise
        except (TypeError, ValueError):
            raise LayoutError(f"this link's {name} is not valid") from None
    return state


def stored(state: Mapping[str, Any]) -> dict[str, Any]:
    return {"page": "explore"} | {
        name: state[name] for name, (default, _) in FIELDS.items() if state[name] != default
    }


def from_query(query: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """The state for /?layout=TEXT&at=17,40. The text is always text, never a file's name."""
    given: dict[str, Any] = {name: query[name][-1] for name in ("pick", "arch", "colour") if name in query}
    given["files"] = [("", query["layout"][-1])]
    given["define"] = [entry.partition("=")[::2] for entry in query.get("define", ())]
    if "at" in query:
        given["at"] = numbers(query["at"][-1], "an element such as 17,40")
    if "wave" in query:
        given["wave"] = numbers(query["wave"][-1], "a wave size")[0]
    return given
