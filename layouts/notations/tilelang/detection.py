"""Whether a text has TileLang's Fragment."""

import re

from ..document import Request, Sign

PRINTED = re.compile(r"Fragment\(\s*+[(\[][\d,\s]++[)\]]\s*+->")
_CALL = re.compile(r"Fragment(?<!\wFragment)\s?\(")
_FUNCTIONS = re.compile(r"\bforward_(?:thread_)?fn\b|\bT\.Fragment\b|\btilelang\b|\blambda\b")


def sign(request: Request) -> Sign:
    code = request.source.code
    is_written = _CALL.search(code) and _FUNCTIONS.search(code)
    return Sign.LEADING if is_written or PRINTED.search(code) else Sign.NONE
