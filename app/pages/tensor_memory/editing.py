"""A plan's TOML as a table of texts, and edits of that table made to the TOML in place.

Whatever is typed goes into the text, so that the reader of plans is the one judge of it.
"""

from __future__ import annotations

import re
from collections.abc import MutableMapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ....layouts.analysis.tmem.plan_text import KEYS, MOST_BUFFERS
from ....layouts.core.errors import LayoutError
from ....layouts.syntax.source import plain, unwrapped

Row = dict[str, str]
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
    """In every `shares`. With no new name, the old one is taken out."""
    for table in tables:
        names = table.get(key := _spelled(table, "shares"))
        if isinstance(names, list) and old in names:
            table[key] = [new if name == old else name for name in names if new or name != old]


def _new_table(tables: list[Any]) -> dict[str, Any]:
    taken = {str(table.get("name")) for table in tables}
    name = next(name for number in range(MOST_BUFFERS + 9) if (name := f"T{number}") not in taken)
    return {"name": name, "role": "accumulator", "shape": [128, 64], "dtype": "f32"}


def _apply(document: Any, edit: dict[str, Any]) -> None:
    tables = document.setdefault(_spelled(document, "buffer"), tomlkit.aot())
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise LayoutError("the table cannot edit this plan; see its TOML")
    match edit:
        case {"arch": str(arch)}:
            document[_spelled(document, "arch")] = arch
        case {"add": _} if len(tables) < MOST_BUFFERS:
            tables.append(_new_table(tables))
        case {"remove": int(row)} if row in range(len(tables)):
            _rename(tables, tables[row].get(_spelled(tables[row], "name")), None)
            del tables[row]
        case {"row": int(row), "key": str(key), "text": str(typed)} if (
            row in range(len(tables)) and key in KEYS
        ):
            table, value = tables[row], _value(key, typed[:400])
            spelled, names = _spelled(table, key), [other.get(_spelled(other, "name")) for other in tables]
            if key == "name" and value and value not in names and names.count(names[row]) == 1:
                _rename(tables, names[row], value)
            if value is None:
                table.pop(spelled, None)
            else:
                table[spelled] = value


def edited(text: str, *edits: dict[str, Any]) -> str:
    """Each edit is {row, key, text}, {add}, {remove: row} or {arch}. Comments are kept."""
    if len(text) > LONGEST:
        raise LayoutError("this plan is too long for the table; edit its TOML")
    try:
        document = tomlkit.parse(unwrapped(text)[0].rstrip("\n") + "\n")
        for edit in edits:
            _apply(document, edit)
        return tomlkit.dumps(document)
    except (TOMLKitError, RecursionError):
        raise LayoutError("the table cannot edit this plan until its TOML is valid") from None
