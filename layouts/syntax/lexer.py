"""Split text into C++ words. Regular expressions do the looping, since there may be a million."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from operator import sub

_QUOTED = r""" "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]|\\.)' """
# '>' is never joined to another '>', since two templates may close there; the parser joins shifts.
_SPACED_WORD = re.compile(
    rf"""\s*+ (?:
        [^\W\d]\w*+ | [,;()\[\]{{}}]
      | \.?\d(?:[eEpP][+-]|'\w|[\w.])*+
      | {_QUOTED}
      | :: | -> | \.\.\. | <<=? | && | \|\| | \+\+ | -- | \#\# | [-+*/%&|^<>=!]= | \S
    )""",
    re.VERBOSE | re.DOTALL,
)
_CODE_THEN_COMMENTS = re.compile(
    rf"""((?: [^/"'\\]++ | {_QUOTED} | ' | /(?![/*]) )*+)
        ((?: (?: //(?:[^\n\\]++|\\\n?)*+ | /\*.*?(?:\*/|\Z) | \\(?:[ \t]*+\n)? ) (?:\s*+(?=/[/*]))? )*+)""",
    re.VERBOSE | re.DOTALL,
)
_RAW_STRING = re.compile(
    rf"""\b(?:u8|[uUL])?R"(?P<fence>[^\s()\\"]{{0,16}})\(.*?(?:\)(?P=fence)"|\Z)
      | {_QUOTED} | //[^\n]*+ | /\*.*?(?:\*/|\Z)""",
    re.VERBOSE | re.DOTALL,
)

# Each character as part of a word, a space or a sign.
_KINDS = bytes(
    ord("w" if c.isalnum() or c == "_" else " " if c.isspace() else ".") for c in map(chr, range(256))
)


def _emptied(found: re.Match[str]) -> str:
    """A raw string, which may hold any code, as an ordinary one that holds none."""
    return found[0] if found["fence"] is None else '"'.ljust(len(found[0]) - 1) + '"'


def without_comments(text: str) -> str:
    """Spaces in place of comments and of continued line ends, so that offsets keep their meaning."""
    if 'R"' in text:
        text = _RAW_STRING.sub(_emptied, text)
    if "/" not in text and "\\" not in text:
        return text
    return _CODE_THEN_COMMENTS.sub(lambda found: found[1].ljust(len(found[0])), text)


def lex(code: str, start: int = 0) -> tuple[list[str], list[int]]:
    """The words of a text that has no comments, and their offsets. The text itself is at `start`."""
    spaced = _SPACED_WORD.findall(code.rstrip())
    words = list(map(str.lstrip, spaced))
    ends = accumulate(map(len, spaced), initial=start)
    next(ends)
    return words, list(map(sub, ends, map(len, words)))


def lex_lazily(code: str, start: int, end: int) -> Iterator[tuple[str, int]]:
    """As `lex`, for a reader that finds out where to stop only as it goes."""
    while found := _SPACED_WORD.match(code, start, end):
        word, start = found[0].lstrip(), found.end()
        yield word, start - len(word)


def estimate_words(code: str) -> int:
    """About how many words `lex` would find, in a small part of its time."""
    kinds = code.encode("ascii", "replace").translate(_KINDS)
    return kinds.count(b".") + kinds.count(b" w") + kinds.count(b".w")
