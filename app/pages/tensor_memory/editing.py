"""A plan's TOML as a table of texts, and edits of that table made to the TOML in place.

Whatever is typed goes into the text, so that the reader of plans is the one judge of it.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ....layouts.analysis.tmem.plan import MOST_BUFFERS, VERSION, Plan
from ....layouts.analysis.tmem.plan_text import KEYS, read_plan
from ....layouts.analysis.tmem.presets import PRESETS, origin_of
from ....layouts.core.errors import LayoutError
from ....layouts.syntax.source import plain, unwrapped
from .comments import Comments

Row = dict[str, str]
BLANK = f"version = {VERSION}\n"
LONGEST = 128 * 1024
_NUMBER = r"-?[0-9]{1,9}"
_INTERVAL = re.compile(r"\s*([0-9]{1,9})(?:\s*(?:-|\.\.|to)\s*([0-9]{1,9}))?\s*")


def _text(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, list):
        return str(value)
    if key == "live":
        pairs = value if all(isinstance(pair, list) for pair in value) else [value]
        return ", ".join("-".join(dict.fromkeys(map(str, pair))) for pair in pairs)
    return (", " if key == "shares" else "x").join(map(str, value))


def row_of(table: dict[str, Any]) -> Row:
    return {key.lower(): _text(key.lower(), value) for key, value in table.items() if key.lower() in KEYS}


def _value(key: str, typed: str) -> Any:
    """What the TOML should hold; None to leave the key out."""
    text = plain(typed).strip()
    word = text.lower()
    if not text or (key, word) in (("live", "always"), ("column", "auto")):
        return None
    is_shape = re.fullmatch(rf"\[?{_NUMBER}(\s*[x*, ]\s*{_NUMBER}){{0,2}}\]?", word)
    if key in ("shape", "mma_shape") and is_shape:
        return [int(number) for number in re.findall(_NUMBER, word)]
    if key == "live":
        found = [_INTERVAL.fullmatch(part) for part in word.split(",")]
        pairs = [[int(pair[1]), int(pair[2] or pair[1])] for pair in found if pair]
        return text if len(pairs) < len(found) else pairs if pairs[1:] else pairs[0]
    if key == "shares":
        return [name.strip() for name in text.split(",") if name.strip()]
    if key == "fp4_padded":
        return {"true": True, "false": False}.get(word, text)
    if key in ("ws", "interleaved"):
        return {"true": True, "false": None}.get(word, text)
    return int(text) if key in ("cta_group", "lane", "column") and re.fullmatch(_NUMBER, text) else text


def _spelled(table: MutableMapping[str, Any], key: str) -> str:
    return next((spelled for spelled in table if spelled.lower() == key), key)


def _rename(tables: list[Any], old: object, new: str | None) -> None:
    """Rename a buffer in every `shares`. With no new name, the old one is taken out."""
    for table in tables:
        names = table.get(key := _spelled(table, "shares"))
        if isinstance(names, list) and old in names:
            table[key] = [new if name == old else name for name in names if new or name != old]


def _new_table(tables: list[Any]) -> dict[str, Any]:
    taken = {str(table.get("name")) for table in tables}
    name = next(name for number in range(MOST_BUFFERS + 9) if (name := f"T{number}") not in taken)
    return {"name": name, "role": "accumulator", "shape": [128, 64], "dtype": "f32"}


def step_names(typed: str) -> tuple[str, ...]:
    """Semicolons separate the names, since a name may have commas. In a text with none, commas do."""
    return tuple(filter(None, map(str.strip, typed.split(";" if ";" in typed else ","))))


def steps_text(names: tuple[str, ...]) -> str:
    text = "; ".join(names)
    return text if step_names(text) == names else f"{text};"


def disowned(plan: Plan) -> Plan:
    """The plan without its preset's name and title, if it has been edited away from that preset."""
    if not plan.preset or origin_of(plan):
        return plan
    is_borrowed = any(plan.title == preset.title for preset in PRESETS.values())
    return replace(plan, preset="", title="" if is_borrowed else plan.title)


def _set(table: MutableMapping[str, Any], key: str, value: Any) -> None:
    """None leaves the key out."""
    if value is None:
        table.pop(_spelled(table, key), None)
    else:
        table[_spelled(table, key)] = value


def _name(table: MutableMapping[str, Any]) -> Any:
    return table.get(_spelled(table, "name"))


def _follow_name(tables: list[Any], row: int, new: str) -> None:
    """Rename a row's buffer in `shares`. Partway through typing, its name may be empty or another's."""
    names = list(map(_name, tables))
    if new in names:
        return
    if names[row] and names.count(names[row]) == 1:
        _rename(tables, names[row], new)
        return
    shares = (table.get(_spelled(table, "shares")) for table in tables)
    shared = {str(name) for listed in shares if isinstance(listed, list) for name in listed}
    orphans = shared - set(map(str, names))
    if len(orphans) == 1:
        _rename(tables, orphans.pop(), new)


def _become(document: Any, tables: list[Any], comments: Comments, old: Plan, new: Plan) -> None:
    """Change only the keys in which two plans differ."""
    before, after = tomllib.loads(old.to_toml()), tomllib.loads(new.to_toml())
    olds, news = ({table["name"]: table for table in plan.pop("buffer")} for plan in (before, after))
    pairs = [(document, before, after)]
    for row, name in reversed(list(enumerate(olds))):
        if name in news:
            pairs.append((tables[row], olds[name], news[name]))
        else:
            comments.remove(row)
            del tables[row]
    for table, was, now in pairs:
        for key in was | now:
            if was.get(key) != now.get(key):
                _set(table, key, now.get(key))
    for row, name in enumerate(news):
        if name not in olds:
            comments.insert(row)
            tables.insert(row, news[name])


def _apply(document: Any, comments: Comments, edit: dict[str, Any]) -> None:
    tables = document.setdefault(_spelled(document, "buffer"), tomlkit.aot())
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise LayoutError("the table cannot edit this plan; see its TOML")
    match edit:
        case {"arch": str(arch)}:
            _set(document, "arch", arch)
        case {"title": str(title)}:
            _set(document, "title", title.strip() or None)
        case {"steps": str(steps)}:
            _set(document, "steps", list(step_names(steps)) or None)
        case {"become": Plan() as new}:
            old = read_plan(tomlkit.dumps(document))
            new = disowned(replace(new, title=old.title, preset=new.preset or old.preset))
            _become(document, tables, comments, old, new)
        case {"add": _} if len(tables) < MOST_BUFFERS:
            tables.append(_new_table(tables))
        case {"remove": int(row)} if row in range(len(tables)):
            _rename(tables, _name(tables[row]), None)
            comments.remove(row)
            del tables[row]
        case {"row": int(row), "key": str(key), "text": str(typed)} if (
            row in range(len(tables)) and key in KEYS
        ):
            value = _value(key, typed[:400])
            if key == "name" and value:
                _follow_name(tables, row, value)
            _set(tables[row], key, value)


def edited(text: str, *edits: dict[str, Any]) -> str:
    """Each edit is {row, key, text}, {add}, {remove: row}, {arch}, {title}, {steps} or {become: a Plan}.

    Comments are kept.
    """
    if len(text) > LONGEST:
        raise LayoutError("this plan is too long for the table; edit its TOML")
    try:
        comments = Comments(unwrapped(text)[0].rstrip("\n") + "\n")
        document = tomlkit.parse(comments.bare)
        for edit in edits:
            _apply(document, comments, edit)
        with suppress(LayoutError):
            plan = read_plan(tomlkit.dumps(document))
            for key in ("title", "preset"):
                if getattr(plan, key) != getattr(disowned(plan), key):
                    _set(document, key, None)
        return comments.around(tomlkit.dumps(document))
    except (TOMLKitError, RecursionError):
        raise LayoutError("the table cannot edit this plan until its TOML is valid") from None


def to_save(text: str) -> bytes:
    """The text as it was typed, but without the name of a preset that it has been edited away from."""
    with suppress(LayoutError):
        if disowned(plan := read_plan(text)) != plan:
            text = edited(text)
    return text.encode(errors="replace")
