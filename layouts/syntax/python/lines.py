"""Cut a text into logical lines, so that one which is cut off or is no Python does not spoil the rest."""

from __future__ import annotations

import re
from typing import NamedTuple

_WORD = r"[A-Za-z][\w-]*+"
_PROSE = re.compile(rf"[ ]*+{_WORD}[ ](?!(?:if|else|for|and|or|in|is|not)\b)[A-Za-z]")
_MARK = re.compile(
    r"""(?P<string> \"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\Z) | \'\'\'(?:\\.|[^\\])*?(?:\'\'\'|\Z)
                  | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+' )
      | (?P<blank> \#[^\n]*+ | /\*.*?(?:\*/|\Z) | \\[ \t]*+\n )
      | (?P<prompt> ^[ \t]*+(?:>>>|\.\.\.)[ ] )
      | // | [()\[\]{}\n]""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# The Python DSL's types, and a layout that is quoted as a whole.
_QUOTED = re.compile(r"""(?:!cute\.\w++<"|`|\A\s*+["'](?!["']))([^"'`\n]{1,4000}+)(?:">|`|["']\s*+\Z)""")
_AFTER_A_LAYOUT = re.compile(r"[\d)]\s?:\s?[(_\d-]|[>};]\s*+$")
_REACH = 400  # The characters before a `//` that are looked at.


class Line(NamedTuple):
    start: int
    end: int
    indent: int


class Lines(NamedTuple):
    """Both texts are as long as the original, so that offsets keep their meaning."""

    python: str  # For `ast`: it has no comments, and no line breaks within a logical line.
    code: str  # For the lexer: the same, with nothing in its strings that could end them.
    lines: list[Line]


def _unwrapped(found: re.Match[str]) -> str:
    before, after = (re.sub(r"\S", " ", part) for part in found[0].split(found[1], 1))
    return before + found[1] + after


def _starts_comment(text: str, start: int, at: int, depth: int, surely_python: bool) -> bool:
    """Whether a `//` is C++'s, because Python's division could not stand there."""
    before = text[max(start, at - _REACH) : at]
    if _PROSE.match(text, at + 2) or (not depth and not before.strip()):
        return True
    return not (depth or surely_python) and bool(_AFTER_A_LAYOUT.search(before))


def logical_lines(text: str, surely_python: bool) -> Lines:
    text = _QUOTED.sub(_unwrapped, text) + "\n"
    python: list[str] = []
    code: list[str] = []
    breaks: list[tuple[int, int]] = []
    start = at = depth = 0
    while found := _MARK.search(text, at):
        mark, plain = found[0], text[at : found.start()]
        if mark == "//" and _starts_comment(text, start, found.start(), depth, surely_python):
            mark = " " * (text.index("\n", found.start()) - found.start())
        elif found["blank"] or found["prompt"] or (mark == "\n" and depth):
            mark = " " * len(mark)
        at = found.start() + len(mark)
        if found["string"]:
            python += plain, re.sub(r"\\.|\n", lambda escape: " " * len(escape[0]), mark, flags=re.DOTALL)
            code += plain, '"' + re.sub(r'["\\\n]', " ", mark[1:-1]) + '"'
            continue
        python += plain, mark
        code += plain, mark
        if found["prompt"] and found.start() == start:
            start = at
        elif mark == "\n":
            breaks.append((start, found.start()))
            start = at
        elif mark in ("(", "[", "{"):
            depth += 1
        elif mark in (")", "]", "}"):
            depth = max(depth - 1, 0)
    whole = "".join(code) + text[at:]
    lines = []
    for first, last in (*breaks, (start, len(whole))):
        piece = whole[first:last]
        if kept := piece.strip():
            margin = len(piece) - len(piece.lstrip())
            lines.append(Line(first + margin, first + margin + len(kept), len(piece[:margin].expandtabs())))
    return Lines("".join(python) + text[at:], whole, lines)
