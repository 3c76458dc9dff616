"""Whether a text has Mojo's layouts, or its tensor-memory accumulator."""

import re

from ...syntax.source import Source, closer_of
from ..document import Request, Sign

# Each starts with fixed text, so that a long text is searched quickly.
_SIGNS = (
    r"Layout\.(?:row|col)_major\b",
    r"LayoutTensor\s?\[",
    r"IntTuple(?<![\w.:]IntTuple)\(",
    r"_swizzle\[(?:(?<=make_swizzle\[)|(?<=make_ldmatrix_swizzle\[))",
    r"\.distribute\[",
    r"_major\[(?:(?<=\brow_major\[)|(?<=\bcol_major\[)|(?<=tile_layout_k_major\[)|(?<=tile_layout_mn_major\[))",
    *(rf"{word} \w++(?: ?: ?\w++)? ?= ?(?:Swizzle|Layout)\(" for word in ("alias", "comptime", "var")),
)
# A layout prints as CuTe's within one more pair of brackets, and a swizzle as its three numbers.
PRINTED_LAYOUT = re.compile(r"\s*+\(\s*+(\([\d(), ]++|\d++):([\d(), ]*[\d)])\s*+\)\s*+")
PRINTED_SWIZZLE = re.compile(r"\s*+\((\d{1,2}), ?(\d{1,2}), ?(-?\d{1,2})\)\s*+")


def has_accumulator(source: Source) -> bool:
    return "sm100tensoraccumulatorts" in source.text.lower()


def is_printed(text: str) -> bool:
    halves = PRINTED_LAYOUT.fullmatch(text)
    return bool(halves and all(map(_is_one_tuple, map(str.strip, halves.groups()))))


def _is_one_tuple(text: str) -> bool:
    return text.isdigit() or (text[0] == "(" and closer_of(text, 0, "()", len(text)) == len(text) - 1)


def holds_layouts(source: Source) -> bool:
    code = source.code
    if "cute" in code or "#include" in code:
        return False
    return is_printed(code) or any(re.search(sign, code) for sign in _SIGNS)


def sign(request: Request) -> Sign:
    return Sign.LEADING if has_accumulator(request.source) or holds_layouts(request.source) else Sign.NONE
