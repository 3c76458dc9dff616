"""What a ```view or an ```exercise block may say."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from ...layouts.core import limits
from ...layouts.core.query import Query
from ...layouts.core.wording import quoted
from ...layouts.syntax.source import decode
from ..figures.assets import STATIC
from ..figures.colours import MODES
from .blocks import Block, suggestion
from .lesson import CLICKED, KINDS, LAYOUTS, Declared, Exercise, Goal, View
from .measures import MEASURES
from .pictures import PICTURES

_PARTS = (*LAYOUTS, "memory", "plan")
_VIEW = [field.name for field in fields(View) if field.name != "has_exercise"]
_PARSING = ("pick", "operand", "arch", "shape")
_DECLARED = ("text", *_PARSING, "wave", "define", "modifiers", "op", "transposed", "title")
_EXERCISE = ("kind", "ask", "solution", "hint", "explain", "also", "mistakes")
# For each kind: the keys that it needs, and those that it may also have.
_KEYS = {
    "owner": (("element",), ()),
    "element": (("thread",), ("value",)),
    "count": (("measure",), ("before",)),
    "choice": (("options",), ("measure", "before")),
    "match": ((), ("any_order",)),
    "layout": (("goal",), ()),
    "memory": (("goal",), ()),
    "plan": ((), ("goal", "free")),
}
_BOUND = re.compile(r"\s*(<=|>=|≤|≥|=)?\s*([0-9]{1,9})\s*")


def _declared(block: Block, key: str) -> Declared | None:
    if not isinstance(block.values.get(key), dict):
        text = block.text(key)
        return None if text is None else Declared(Query.of(text))
    table = block.table(key)
    table.allow(_DECLARED, "a layout")
    table.require(["text"], "a layout")
    query = Query.of(
        table.text("text") or "",
        table.get("define", dict),
        modifiers=table.get("modifiers", dict),
        wave=table.get("wave", int),
        **{option: table.text(option) for option in _PARSING},
    )
    op = table.get("op", str) or ""
    return Declared(query, op, bool(table.get("transposed", bool)), table.get("title", str) or "")


def _require_parts(block: Block, key: str, view: View, needs: tuple[str, ...], what: str) -> None:
    for part in needs:
        if all(getattr(view, name) is None for name in part.split(" or ")):
            raise block.error(key, f"{what} needs {part} in the view")


def _goals(block: Block, key: str, view: View) -> tuple[Goal, ...]:
    table = block.table(key)
    table.allow(MEASURES, f"'{key}'")
    goals = []
    for name, given in table.values.items():
        _require_parts(table, name, view, MEASURES[name].needs, f"the measure '{name}'")
        text, words = table.resolve(name, given), MEASURES[name].words
        if words:
            goals.append(Goal(name, "=", table.choice(name, words)))
        elif bound := _BOUND.fullmatch(text):
            goals.append(Goal(name, {"≤": "<=", "≥": ">=", None: "="}.get(bound[1], bound[1]), int(bound[2])))
        else:
            raise table.error(name, f'{quoted(text)} is not a number, nor a bound such as "<= 8"')
    return tuple(goals)


def _default_picture(block: Block) -> str:
    given = block.values
    if "memory" in given:
        return "banks" if "read" in given or "write" in given else "memory"
    pictures = {"kernel": "flow", "plan": "plan", "other": "comparison", "pitch": "sectors"}
    return next((picture for key, picture in pictures.items() if key in given), "ownership")


def _report(block: Block, folder: Path | None) -> str | None:
    """A stored report, so that a lesson needs no compiler: a file of the lesson's, or a shipped example."""
    if (name := block.get("kernel", str)) is None:
        return None
    reports = {path.stem: path for path in sorted((STATIC / "kernel").glob("*.json"))}
    reports |= {path.name: path for path in (folder.glob("*.json") if folder else ())}
    if name not in reports:
        raise block.error("kernel", f"there is no report {quoted(name)}; {suggestion(name, reports)}")
    try:
        with reports[name].open("rb") as file:
            return decode(file.read(limits.TEXT_BYTES + 1), name)
    except OSError as error:
        raise block.error("kernel", f"cannot read {name}: {error.strerror}") from None


def read_view(block: Block, folder: Path | None) -> View:
    block.allow(_VIEW, "a view")
    view = View(
        block.choice("show", PICTURES, _default_picture(block)),
        layout=_declared(block, "layout"),
        other=_declared(block, "other"),
        write=_declared(block, "write"),
        read=_declared(block, "read"),
        memory=block.text("memory"),
        plan=block.text("plan"),
        kernel=_report(block, folder),
        line=block.get("line", int),
        follow=block.get("follow", str),
        pitch=block.get("pitch", int),
        shape=block.text("shape"),
        dtype=block.get("dtype", str),
        arch=block.get("arch", str),
        edit=block.choice("edit", _PARTS),
        colour=block.choice("colour", MODES, "warp"),
        warp=block.get("warp", int),
        thread=block.get("thread", int),
        value=block.get("value", int),
        at=block.numbers("at", "an element such as [3, 5]"),
    )
    _require_parts(block, "show", view, PICTURES[view.show].needs, f"the picture '{view.show}'")
    _require_parts(block, "pitch", view, () if view.pitch is None else ("layout or write",), "a pitch")
    _require_parts(block, "edit", view, (view.edit,) if view.edit else (), "editing")
    return replace(view, expect=_goals(block, "expect", view))


def read_exercise(
    block: Block, view: View | None, prose: Callable[[str, str], str]
) -> tuple[Exercise, View | None]:
    """The exercise, and the view as it needs it. `prose(key, markdown)` gives HTML."""
    block.require(["kind"], "an exercise")
    kind = block.choice("kind", KINDS, "?")
    if kind not in KINDS:
        raise block.error("kind", f"say which kind of exercise this is: {', '.join(KINDS)}")
    what, (needed, optional) = f"an exercise of kind '{kind}'", _KEYS[kind]
    block.allow((*_EXERCISE, *needed, *optional), what)
    block.require(("ask", "solution", *needed), what)
    measure, before = block.choice("measure", MEASURES), block.choice("before", ("blank", *PICTURES))
    if view is None and (kind != "choice" or measure or before):
        raise block.error("", f"{what} needs a ```view block in its step")
    if view is not None:
        edit = view.edit if kind == "layout" and view.edit in LAYOUTS else KINDS[kind]
        if part := "layout" if kind in CLICKED else edit:
            _require_parts(block, "kind", view, (part,), what)
        if measure:
            _require_parts(block, "measure", view, MEASURES[measure].needs, f"'{measure}'")
        if before in PICTURES:
            _require_parts(block, "before", view, PICTURES[before].needs, f"'{before}'")
        view = replace(view, edit=edit, has_exercise=True)
    if kind == "count" and (not measure or MEASURES[measure].words):
        raise block.error("measure", "a count needs a measure that is a number; ask for a word as a 'choice'")
    mistakes = block.get("mistakes", dict) or {}
    exercise = Exercise(
        kind,
        prose("ask", block.get("ask", str) or ""),
        block.text("solution") or "",
        prose("hint", block.get("hint", str) or ""),
        prose("explain", block.get("explain", str) or ""),
        block.texts("also"),
        tuple((block.resolve("mistakes", key), prose("mistakes", str(say))) for key, say in mistakes.items()),
        block.texts("options"),
        measure,
        block.numbers("element", "an element such as [3, 5]"),
        block.get("thread", int),
        block.get("value", int),
        _goals(block, "goal", view) if view else (),
        bool(block.get("any_order", bool)),
        block.texts("free") if "free" in block.values else ("column", "lane", "shares"),
        before,
    )
    return exercise, view
