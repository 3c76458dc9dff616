"""The text around an instruction's name. What is not read there may mean another layout than the bare one."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from ...core.errors import LayoutError, Location
from ...core.kernel import Pick
from ...core.layout import Layout
from ...core.wording import quoted

_REACH = 400  # The characters on each side of a name that are looked at.
# What holds an instruction and leaves its map as it is.
_HARMLESS = re.compile(
    r"(?:mma|copy)_(?:atom|traits)|make_(?:mma|copy)_atom|decltype|print\w*|\w*(?:asm|volatile|assembly)\w*",
    re.I,
)
_BRACKET = re.compile(r"[;{})\]]|(?<!-)>|(?<!\w)(\w++)[ \t]*+[(\[]|(?<!\w)(\w++)<(?![<=])|[(\[]")
_CLOSING = {"(": ")", "[": "]", "<": ">"}
_OWN_BRACKETS = re.compile(r"[ \t]*+(?:\((?:[^()]|\([^()]*+\))*+\)|<[^<>]*+>)")
_OPERANDS = re.compile(r"""[;\[{%$"']|^[ \t]*+[vas]\d|^[^=,]*+,[^=,]*+,[^=]*+$""")
_WORDS = re.compile(r"[ \t,]*+([\w*].*)")
# A PTX name that is legal as it stands, and that a further qualifier, such as .trans, would change.
_OPEN_ENDED = re.compile(r"(?:(?:ld|st)matrix|tcgen05)\.(?!.*\.b\d++$)", re.I | re.S)
_CONTINUED = re.compile(r"""\.?(?:\{[\w'"}]|%s|\$\{|["'][\s\\]*+(?:[+#]|<<|\w))""")
_ALONE = "This is the instruction's own map; the code around it is not evaluated."


def _open_calls(before: str) -> list[str]:
    """The calls and templates that are open at the end of some text, innermost first, such as 'f('."""
    opened: list[str] = []
    for mark in _BRACKET.finditer(before):
        if mark[0] in ";{}":
            opened.clear()
        elif mark[0] == ">":
            opened = opened[:-1] if opened and opened[-1].endswith("<") else opened
        elif mark[0] in ")]":
            while opened and opened.pop().endswith("<"):  # That < was less-than.
                pass
        else:
            opened.append((mark[1] or mark[2] or "") + mark[0][-1])
    return [call for call in reversed(opened) if call[:-1]]


class NameContext(NamedTuple):
    doubt: str = ""  # What was not read, though it may change the layout that is meant.
    in_code: bool = False

    @classmethod
    def of(cls, text: str, start: int, end: int, options: re.Pattern[str]) -> NameContext:
        """For the name at text[start:end], where comments are blank. `options` are read after it."""
        before = text[max(0, start - _REACH) : start]
        after = text[end : end + _REACH]
        own = _OWN_BRACKETS.match(after)
        after = options.sub(" ", after[own.end() if own else 0 :])
        in_code = bool(before.strip() or "\n" in after.strip())
        if text.startswith(("__builtin", "llvm."), start) and text[end : end + _REACH].lstrip()[:1] == "(":
            return cls("", in_code)  # Whatever takes the result of a call leaves the instruction as it is.
        if _OPEN_ENDED.match(text, start, end) and _CONTINUED.match(text, end, end + _REACH):
            return cls("its name goes on in a macro or a variable, which is not evaluated", in_code)
        calls = _open_calls(before)
        if unknown := [call for call in calls if not _HARMLESS.fullmatch(call[:-1])]:
            wrapper = f"{unknown[0]}…{_CLOSING[unknown[0][-1]]}"
            return cls(f"it stands inside {wrapper}, which is not understood", in_code)
        line = after.partition("\n")[0]
        if not calls and not _OPERANDS.search(line) and (words := _WORDS.match(line)):
            return cls(f"{quoted(words[1].strip())} after it is not understood", in_code)
        if not own and not after.strip() and re.fullmatch(r"\s*+[^\W\d][\w \t]*+", before):
            return cls(f"{quoted(before.strip())} before it is not understood", in_code)
        return cls("", in_code)

    def check(self, name: str, pick: Pick, location: Location) -> None:
        """Whoever picks the instruction asks for its own map; anyone else may mean the whole."""
        if self.doubt and pick is None:
            raise LayoutError(
                f"{name} is named here, but {self.doubt}; for its own map, give it alone or pick it. "
                "The operand, arch, wave and modifiers are options, not part of the text",
                location,
            )

    def said_on(self, layout: Layout) -> Layout:
        if self.doubt:
            return replace(layout, warnings=(*layout.warnings, f"This is its own map alone: {self.doubt}."))
        return replace(layout, notes=(*layout.notes, _ALONE)) if self.in_code else layout
