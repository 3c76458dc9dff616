"""How messages, captions and reports write counts, users' words, shapes, lists and runs of numbers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import groupby

_LONGEST_NAME = 200  # Of a misspelt word, only so many characters are compared.


def plural(count: int, noun: str) -> str:
    """Such as '1 warp', '4 warps' or '2 entries'."""
    if count != 1:
        noun = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{count:,} {noun}"


def as_text(value: object) -> str:
    """`str` of whatever a caller gave."""
    try:
        return str(value)
    except ValueError:  # Python refuses to print one so long.
        return "a number of thousands of digits"


def quoted(text: object) -> str:
    """A user's word, short enough to stand in a message."""
    word = as_text(text)
    return f"'{word if len(word) <= 60 else word[:57] + '...'}'"


def shape_text(shape: Iterable[int], times: str = "x") -> str:
    """Such as '128x64'."""
    return times.join(map(str, shape))


def coordinate(at: Iterable[int]) -> str:
    """Such as '(17, 40)'."""
    return f"({', '.join(map(str, at))})"


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, it leaves all but the first letter alone."""
    return words[:1].upper() + words[1:]


def sentence(words: object) -> str:
    return f"{capitalised(str(words))}."


def _series(items: Iterable[object], conjunction: str) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def either(options: Iterable[object]) -> str:
    """Such as '64, 128 or 256'."""
    return _series(options, "or")


def all_of(items: Iterable[object]) -> str:
    """Such as 'A, B and D'."""
    return _series(items, "and")


def spans(numbers: Iterable[int], typeset: bool = False) -> str:
    """In the order given, such as '0-3, 20, 21'; or typeset, for a picture, '0–3, 20–21'."""
    dash, shortest = ("–", 2) if typeset else ("-", 3)
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(
        f"{run[0]}{dash}{run[-1]}" if len(run) >= shortest else ", ".join(map(str, run)) for run in runs
    )


def numbered(noun: str, numbers: Sequence[int], typeset: bool = False) -> str:
    """Such as 'bank 3' or 'lanes 0-7'."""
    return f"{noun if len(numbers) == 1 else noun + 's'} {spans(numbers, typeset)}"


def squeezed(name: str) -> str:
    """A name as it is compared: in lower case, and without spaces, underscores and hyphens."""
    return re.sub(r"[\s_-]", "", name).lower()


def nearest_names(word: str, names: Iterable[str], most: int = 1, likeness: float = 0.6) -> list[str]:
    """The names that a misspelt word may mean, in any letter case, the likeliest first."""
    spelled = {name.lower(): name for name in names}
    return [
        spelled[name] for name in get_close_matches(word[:_LONGEST_NAME].lower(), spelled, most, likeness)
    ]
