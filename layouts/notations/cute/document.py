"""The way in for CuTe text. The reader is imported only once the text is known to be CuTe."""

from __future__ import annotations

from ..document import Document, Request
from .detection import is_cute


def open_text(request: Request) -> Document | None:
    if not is_cute(request.source.text):
        return None
    from .reader import CuteDocument

    return CuteDocument(request)
