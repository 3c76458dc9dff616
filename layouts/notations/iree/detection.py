"""Whether a text has IREE's nested_layout."""

import re

from ..document import Request, Sign

START = re.compile(r"nested_layout\s*+<")


def sign(request: Request) -> Sign:
    return Sign.LEADING if START.search(request.source.code) else Sign.NONE
