"""Which language a text is in. That is decided once, for the whole text."""

from __future__ import annotations

import ast
import re
import textwrap
from enum import Enum, auto
from pathlib import PurePath

from .source import Source

_PYTHON_SUFFIXES = frozenset((".py", ".pyi"))
_CPP_SUFFIXES = frozenset((".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hip", ".hpp", ".inc", ".inl"))
_PYTHON = re.compile(
    r"^[ \t]*+(?:def|import|from|class) \w[^;{\n]*+$|\b(?:cute|gl|ttgl)\.\w|[=(,] ?lambda \w[\w, ]*+:",
    re.MULTILINE,
)
_CPP = re.compile(
    r"(?<![.\w])(?:using|auto|typedef|constexpr|struct|template|namespace)[ <]|#[ ]*+(?:include|define|if)\b"
    r"|[\w>] \w++ ?(?:=[^;\n]{0,400}+)?;"
)
_STATEMENT_END = re.compile(r";[ \t]*+(?:$|//)|^#include", re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*+#[ ]*+(?:include ?[<\"]|define\b|endif\b)|^#if", re.MULTILINE)
_SAMPLE = 200_000  # Characters.


class Language(Enum):
    CPP = auto()
    PYTHON = auto()
    EITHER = auto()  # Bare expressions and printouts. Where the two languages differ, the user is asked.


def language_of(source: Source) -> Language:
    """By the files' suffixes, else by each language's signs and by whether Python's parser takes it."""
    suffixes = {PurePath(file.name).suffix.lower() for file in source.files}
    if suffixes <= _CPP_SUFFIXES and _STATEMENT_END.search(source.text, 0, _SAMPLE):
        return Language.CPP
    # A comment in either language may look like the other, so the signs are counted.
    python, statements = (len(sign.findall(source.text[:_SAMPLE])) for sign in (_PYTHON, _STATEMENT_END))
    if suffixes <= _PYTHON_SUFFIXES and (python or not statements or _is_python(source.text)):
        return Language.PYTHON
    if python:
        return Language.CPP if statements > python and not _is_python(source.text) else Language.PYTHON
    if not _CPP.search(source.text):
        return Language.EITHER
    # The signs of C++ may stand in a comment of Python, while to Python a directive is a comment.
    return Language.CPP if _DIRECTIVE.search(source.text) or not _is_python(source.text) else Language.EITHER


def _is_python(text: str) -> bool:
    """Whether Python's parser takes a text. Its lines too may end in semicolons."""
    try:
        ast.parse(re.sub(r"(?s)\\.", "", textwrap.dedent(text[:_SAMPLE])))  # Python warns of some escapes.
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
