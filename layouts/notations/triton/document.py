"""The way in for Triton text. The reader is imported only once the text is known to be Triton's."""

from __future__ import annotations

from ..document import Document, Request
from .detection import is_triton


def open_text(request: Request) -> Document | None:
    if not is_triton(request.source.code):
        return None
    from .reader import open_triton

    return open_triton(request)
