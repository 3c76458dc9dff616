"""Whether a text has TileLang's Fragment or Layout."""

import re

from ...syntax.source import Source
from ..document import Request, Sign

PRINTED = re.compile(r"Fragment\(\s*+[(\[][\d,\s]++[)\]]\s*+->")
PRINTED_LAYOUT = re.compile(r"Layout\(\s*+\([\d,\s]++\)\s*+->")
_LAYOUT = re.compile(
    r"Layout\((?:(?<=\bT\.Layout\()|(?<=\btilelang\.Layout\()|(?<=\btilelang\.layout\.Layout\())"
)
_CALL = re.compile(r"Fragment(?<!\wFragment)\s?\(")
_FUNCTIONS = re.compile(r"\bforward_(?:thread_)?fn\b|\bT\.Fragment\b|\btilelang\b|\blambda\b")


def holds_memories(source: Source) -> bool:
    code = source.code
    is_imported = "from tilelang" in code and re.search(r"Layout\((?<![\w.]Layout\()", code)
    return bool(is_imported or _LAYOUT.search(code) or PRINTED_LAYOUT.search(code))


def sign(request: Request) -> Sign:
    code = request.source.code
    is_written = _CALL.search(code) and _FUNCTIONS.search(code)
    is_plain = is_written or PRINTED.search(code) or holds_memories(request.source)
    return Sign.LEADING if is_plain else Sign.NONE
