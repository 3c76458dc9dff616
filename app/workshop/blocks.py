"""The TOML of a lesson or a manifest, read so that every complaint names its line."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeVar

from ...layouts.core.errors import LayoutError, Location
from ...layouts.core.wording import nearest_names, quoted
from ...layouts.syntax.source import numbers
from ...layouts.syntax.toml import read_toml

T = TypeVar("T")
_KINDS = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


def suggestion(word: str, choices: Collection[str]) -> str:
    near = nearest_names(word, choices)
    return f"did you mean '{near[0]}'?" if near else f"use one of {', '.join(choices)}"


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


class File:
    """A lesson's lines, and the texts that it names."""

    def __init__(self, name: str, lines: Sequence[str]) -> None:
        self.name = name
        self.lines = lines
        self.texts: dict[str, str] = {}
        self.rows: dict[str, range] = {}  # The lines of each text.

    def place(self, index: int) -> Location:
        """The whole of a line, counted from 0."""
        index = min(index, len(self.lines) - 1)
        line = self.lines[index]
        return Location(self.name, index + 1, len(line) - len(line.lstrip()), len(line.strip()), line)


class Block:
    """A table whose text is on the lines `rows`. `within` is the key under which it stands in another."""

    def __init__(self, file: File, rows: range, values: Mapping[str, Any], within: str = "") -> None:
        self.file = file
        self.rows = rows
        self.within = within
        self.values = {key.lower(): value for key, value in values.items()}

    @classmethod
    def read(cls, file: File, rows: range) -> Block:
        text = "\n".join(file.lines[row] for row in rows)
        return cls(file, rows, read_toml(text, file.name, rows.start + 1))

    def place(self, key: str = "") -> Location:
        """The line that sets a key, or else the block's opening."""
        row, rows = self.rows.start - 1, self.rows
        for name in filter(None, (self.within, key)):
            start = r"(^|[{,.])" if rows is not self.rows else "^"
            setting = re.compile(rf"{start}[\s\[\"']*+{re.escape(name)}[\s\"']*+[=.\]]", re.IGNORECASE)
            row = next((row for row in rows if setting.search(self.file.lines[row])), row)
            rows = range(max(row, rows.start), rows.stop)
        return self.file.place(row)

    def error(self, key: str, problem: str) -> LayoutError:
        return LayoutError(problem, self.place(key))

    def allow(self, keys: Collection[str], what: str) -> None:
        for key in self.values:
            if key not in keys:
                raise self.error(key, f"{what} has no key {quoted(key)}; {suggestion(key, keys)}")

    def require(self, keys: Collection[str], what: str) -> None:
        for key in keys:
            if key not in self.values:
                raise self.error("", f"{what} needs the key '{key}'")

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self.values.get(key)
        if value is not None and type(value) is not kind:
            raise self.error(key, f"'{key}' must be {_KINDS[kind]}")
        return value

    def table(self, key: str) -> Block:
        return Block(self.file, self.rows, self.get(key, dict) or {}, key)

    def choice(self, key: str, choices: Collection[str], default: str = "") -> str:
        word = (self.get(key, str) or default).strip().lower()
        if word not in choices and word != default:
            raise self.error(key, f"'{key}' cannot be {quoted(word)}; {suggestion(word, choices)}")
        return word

    def resolve(self, key: str, value: object) -> str:
        """Any value as text. '@name' stands for the code block of that name."""
        if isinstance(value, list):
            return ", ".join(map(str, value))
        if type(value) not in (str, int):
            raise self.error(key, f"'{key}' must be text in quotes, or a number")
        text = str(value)
        if not re.fullmatch(r"@[\w-]+", text):
            return text
        if text[1:] not in self.file.texts:
            known = f"; {suggestion(text[1:], self.file.texts)}" if self.file.texts else ""
            raise self.error(key, f"no code block has name={text[1:]}{known}")
        return self.file.texts[text[1:]]

    def text(self, key: str) -> str | None:
        return self.resolve(key, self.values[key]) if key in self.values else None

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(self.resolve(key, value) for value in self.get(key, list) or ())

    def numbers(self, key: str, what: str) -> tuple[int, ...] | None:
        text = self.text(key)
        try:
            return None if text is None else numbers(text, what)
        except LayoutError as error:
            raise self.error(key, error.problem) from None
