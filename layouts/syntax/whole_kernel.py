"""Telling a whole kernel from a layout, so that a reader of layouts can point to `check`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import LayoutError, LimitError
from .source import Text, decoded_files

_POINTER = "This is a whole kernel: `tilescope check`, or the Kernel page, finds its layouts and conflicts."

_WORDS = ("__global__", ".entry", ".amdhsa_kernel", "s_endpgm", "tt.func")  # These are far quicker to find.
_SIGN = re.compile(
    r"\b__global__\b|^[ \t]*+(?:(?:\.\w+[ \t]+)?\.entry[ \t]|\.amdhsa_kernel\b|s_endpgm\b|tt\.func[ \t])",
    re.MULTILINE,
)


def is_whole_kernel(text: str) -> bool:
    """Source with a __global__ function, PTX, AMD assembly or TTGIR."""
    return any(word in text for word in _WORDS) and bool(_SIGN.search(text))


def pointers(text: Text) -> list[str]:
    texts = (own for _, own in decoded_files(text) if isinstance(own, str))
    return [_POINTER] if any(map(is_whole_kernel, texts)) else []


@contextmanager
def pointing_to_check(text: Text) -> Iterator[None]:
    """Add to an error about this text where a whole kernel belongs."""
    try:
        yield
    except LimitError:
        raise
    except LayoutError as error:
        error.problem = "\n".join([error.problem, *pointers(text)])
        raise
