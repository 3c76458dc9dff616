"""Python source and logs, where a line is a statement, as the tokens of the C++ that says the same.

An assignment becomes an alias and a `def` a function. A name that a loop or a branch may change is
declared again without a value, so that it is asked for and never guessed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import dropwhile, pairwise
from typing import NamedTuple

from ...core import limits
from ...core.limits import too_deep
from ..cpp.lexer import lex, without_comments
from ..cpp.tokens import CLOSERS, Tokens, is_name
from ..source import Source

_WORD = r"[A-Za-z][\w-]*+"
_NO_OPERATOR = r"(?!(?:if|else|for|and|or|in|is|not)\b)[A-Za-z]"
# Each match is overwritten with as many characters, so that offsets keep their meaning.
# After //, two words in a row are a comment. With a comma between them, they may be either.
_NOT_CODE = re.compile(
    rf"""(?P<string> \"\"\".*?(?:\"\"\"|\Z) | '''.*?(?:'''|\Z) | "[^"\n]*+" | '[^'\n]*+' )
      | \#[^\n]*+ | ^[ \t]*+(?:>>>|\.\.\.)[ ]
      | ^//[^\n]*+ | //(?=[ ]*+{_WORD}[ ]{_NO_OPERATOR})[^\n]*+
      | (?P<leading>^[ \t]++//(?![ ]*+{_WORD}[ ]{_NO_OPERATOR})[^\n\#]*+)
        (?P<goes_on>(?<=,)|(?=\s*+[\]),*+%]))?
      | (?P<division>//)(?P<words>[ ]*+{_WORD},[ ][A-Za-z][\w ,.-]*+$)?""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# The Python DSL's types, and a layout that is quoted as a whole.
_QUOTED = re.compile(r"""(?:!cute\.\w++<"|`|\A\s*+["'](?!["']))([^"'`\n]{1,4000}+)(?:">|`|["']\s*+\Z)""")
_BLOCKS = frozenset(
    (
        "if",
        "elif",
        "else",
        "for",
        "while",
        "with",
        "try",
        "except",
        "finally",
        "class",
        "def",
        "match",
        "case",
    )
)
_GOES_ON = frozenset((",", "<", "=", "o", "::"))
_CHANGES = frozenset(("+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">="))
_MUTATORS = frozenset(("append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear"))


class _Token(NamedTuple):
    word: str
    offset: int


@dataclass
class _Block:
    indent: int
    kind: str
    start: int  # Where its header stands among the tokens.
    assigned: dict[str, None] = field(default_factory=dict)


def _blanked(found: re.Match[str], surely_python: bool) -> str:
    text = found[0]
    # A formatter starts a long expression's lines with its operators.
    if found["leading"] and (surely_python or found["goes_on"] is not None):
        return text.replace("//", " /")
    if found["division"] and (surely_python or not found["words"]):
        return " /" + (found["words"] or "")
    if found["string"] and "\n" not in text and not text.startswith(('"""', "'''")):
        return '"' + re.sub(r'["\\]', " ", text[1:-1]) + '"'
    return re.sub(r"[^\n]", " ", text)


def _unwrapped(found: re.Match[str]) -> str:
    before, after = (re.sub(r"\S", " ", part) for part in found[0].split(found[1], 1))
    return before + found[1] + after


def _statements(text: str) -> Iterator[list[_Token]]:
    """Logical lines. `self.x` is one word."""
    line: list[_Token] = []
    depth = end = 0
    for word, offset in zip(*lex(without_comments(text)), strict=True):
        gap = text[end:offset]
        ended = line and "\n" in gap and "\\" not in gap and not depth and line[-1].word not in _GOES_ON
        if (ended and word not in (",", ">", "o")) or (word == ";" and not depth):
            yield line
            line = []
        end = offset + len(word)
        depth = max(0, depth + (word in CLOSERS) - (word in ")]}"))
        if len(line) > 1 and (line[-2].word, line[-1].word) == ("self", "."):
            line[-2:] = [_Token(f"self.{word}", line[-2].offset)]
        elif word != ";":
            line.append(_Token(word, offset))
    yield line


def _outermost(line: list[_Token], wanted: frozenset[str]) -> list[int]:
    found, depth = [], 0
    for index, (word, _) in enumerate(line):
        if not depth and word in wanted:
            found.append(index)
        depth += (word in CLOSERS) - (word in ")]}")
    return found


def _find(line: list[_Token], word: str) -> list[int]:
    return _outermost(line, frozenset((word,)))


class _Translator:
    def __init__(self, text: str) -> None:
        self._text = text
        self._blocks = [_Block(-1, "def", 0)]
        self._offset = 0
        self._shared: set[str] = set()  # Names that a function declares global or nonlocal.
        self._last_set: dict[str, int] = {}  # The offset of each global's last assignment.
        self._reads: dict[int, set[str]] = {}  # The words in each outermost function, by its offset.
        self.out: list[_Token] = []
        for line in filter(None, _statements(text)):
            self._offset = line[0].offset
            indent = self._offset - text.rfind("\n", max(0, self._offset - 400), self._offset)
            self._close(min(indent, 400))
            self._statement(line, indent)
        self._close(0)
        self.out = list(self._without_stale_globals())

    def _without_stale_globals(self) -> Iterator[_Token]:
        """A function sees a global as it is at the call, so one that is set after the `def` is not known."""
        for token in self.out:
            yield token
            if token.word == "{" and (words := self._reads.pop(token.offset, None)):
                stale = sorted(word for word in words if self._last_set.get(word, -1) > token.offset)
                yield from self._forgetting(stale, token.offset)

    def _note_assigned(self, names: list[str]) -> None:
        self._blocks[-1].assigned |= dict.fromkeys(names)
        if len(self._blocks) == 1:  # An inner block's names come here when it closes.
            self._last_set |= dict.fromkeys(names, self._offset)

    def _note_reads(self, function: _Block) -> None:
        tokens = self.out[function.start :]
        body = next(index for index, token in enumerate(tokens) if token == ("{", tokens[0].offset))
        parameters = {name.word for before, name in pairwise(tokens[:body]) if before.word == "auto"}
        self._reads[tokens[0].offset] = {token.word for token in tokens[body:]} - parameters

    def _say(self, *words: str) -> None:
        self.out += [_Token(word, self._offset) for word in words]

    def _forgetting(self, names: list[str], offset: int) -> list[_Token]:
        return [_Token(word, offset) for name in names for word in ("using", name, "=", ";")]

    def _forget(self, names: list[str]) -> None:
        self.out += self._forgetting(names, self._offset)
        self._note_assigned(names)

    def _close(self, indent: int) -> None:
        while self._blocks[-1].indent >= indent:
            block = self._blocks.pop()
            if len(self.out) > 8 * len(self._text) + 100:  # Each level of blocks repeats its names.
                raise limits.too_long()
            self._say("}")
            if block.kind in ("for", "while"):  # The next trip sees what this one assigned.
                again = self._forgetting(list(block.assigned), self.out[block.start].offset)
                self.out[block.start : block.start] = again
            if block.kind not in ("def", "class"):
                self._forget(list(block.assigned))
            elif self._blocks:
                if block.kind == "def" and all(outer.kind != "def" for outer in self._blocks[1:]):
                    self._note_reads(block)
                self._forget([name for name in block.assigned if name in self._shared])

    def _statement(self, line: list[_Token], indent: int) -> None:
        line = line[1:] if line[0].word == "async" and line[1:] else line
        first, colons = line[0].word, _find(line, ":")
        if first in ("global", "nonlocal"):
            self._shared |= {word for word, _ in line[1:]}
            return
        if first in ("import", "from", "@", "assert"):
            return
        self._forget(_bound_within(line))
        if first not in _BLOCKS or not colons:
            return self._simple(line)
        if len(self._blocks) > limits.NESTING:
            raise too_deep()
        self._blocks.append(_Block(indent, first, len(self.out)))
        if first == "def" and len(line) > 4:
            self._header(line)
        else:
            self._say("while", "(", "1", ")")
        self._say("{")
        if first == "for":
            self._forget([word for word, _ in line[1 : min(_find(line, "in"), default=0)] if is_name(word)])
        self._forget(
            [line[index + 1].word for index in _find(line[:-1], "as") if is_name(line[index + 1].word)]
        )
        if line[colons[0] + 1 :]:
            self._simple(line[colons[0] + 1 :])

    def _header(self, line: list[_Token]) -> None:
        self._say("auto")
        self.out += line[1:3]
        end = min(_outermost(line, frozenset((":", "->"))))
        inside = line[3 : end - 1]
        cuts = [-1, *_find(inside, ","), len(inside)]
        for first, last in pairwise(cuts):
            part = list(dropwhile(lambda token: token.word == "*", inside[first + 1 : last]))
            if part and is_name(part[0].word):
                default = part[min(_find(part, "="), default=len(part)) :]
                default = [] if [word for word, _ in default] == ["=", "None"] else default
                self.out += [_Token("auto", part[0].offset), part[0], *default, _Token(",", part[-1].offset)]
        self.out.append(_Token(")", line[end].offset))

    def _simple(self, line: list[_Token]) -> None:
        equals, colons = _find(line, "="), _find(line, ":")
        if colons and colons[-1] == len(line) - 1:  # print_tensor puts one before its table.
            line, colons = line[:-1], colons[:-1]
        if not line:
            return
        if _changes_first_name(line, equals):
            self._forget([line[0].word] if is_name(line[0].word) else [])
        elif equals:
            target = line[: min(equals[0], *colons, len(line))]
            self._assign([word for word, _ in target if word not in "()"], line[equals[-1] + 1 :])
            self._forget([word for word, _ in line[equals[0] : equals[-1]] if is_name(word)])  # a = b = 4
        elif colons and (label := _label(line, colons)):
            self._assign([line[label - 1].word], line[label + 1 :])
        else:
            # An alias with no name, lest `a o b` be taken for the declaration of `o`.
            self._say(*(() if line[0].word == "return" else ("using", "", "=")))
            self.out += [*line, _Token(";", line[-1].offset)]

    def _assign(self, target: list[str], value: list[_Token]) -> None:
        names = [word for word in target if is_name(word)]
        if "," in target and len(names) > target.count(",") + 1:
            return self._forget(names)
        if "," in target:
            self._say("auto", "[", *target, "]", "=")
        elif names and "." not in target:
            self._say("using", names[-1], "=")
        self._note_assigned(names)
        self.out += [*value, _Token(";", value[-1].offset if value else self._offset)]


def _bound_within(line: list[_Token]) -> list[str]:
    """The names that a lambda, a comprehension or `:=` binds."""
    names, binding = [], False
    words = [word for word, _ in line]
    for index, word in enumerate(words):
        if word in ("lambda", "for", ":", "in"):
            binding = word == "lambda" or (word == "for" and index > 0)
        elif is_name(word) and (binding or words[index + 1 : index + 3] == [":", "="]):
            names.append(word)
    return names


def _changes_first_name(line: list[_Token], equals: list[int]) -> bool:
    """As in `x += 1`, `x[0] = 1` and `x.append(1)`."""
    second, third = (word for word, _ in (*line[1:3], *[_Token("", 0)] * 2)[:2])
    changes = [index for index in _outermost(line, _CHANGES) if index < min(equals, default=len(line))]
    augmented = any(line[index].word != ">=" or line[index - 1].word == ">" for index in changes)
    return augmented or (bool(equals) and second == "[") or (second == "." and third in _MUTATORS)


def _label(line: list[_Token], colons: list[int]) -> int | None:
    """The colon after the label of a printed line, such as the first in `sA: (8,4):(4,1)`."""
    last = colons[-1]
    called = (
        len(line) > last + 2 and is_name(line[last + 1].word) and line[last + 2].word in ("(", "<", "::", ".")
    )
    labels = colons if called else colons[:-1]
    ends = (index for index in reversed(labels) if index and is_name(line[index - 1].word))
    return next((index for index in ends if not re.fullmatch(r"_\d+", line[index - 1].word)), None)


def line_tokens(source: Source, surely_python: bool) -> Tokens:
    text = _NOT_CODE.sub(partial(_blanked, surely_python=surely_python), _QUOTED.sub(_unwrapped, source.text))
    out = _Translator(text).out
    return Tokens(source, [token.word for token in out], [token.offset for token in out])
