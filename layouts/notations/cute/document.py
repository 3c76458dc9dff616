"""The way in for CuTe text. The reader is imported only once the text is known to be CuTe."""

from __future__ import annotations

from ..document import Document, Request
from .detection import holds_cute


def open_text(request: Request) -> Document | None:
    if not holds_cute(request.source):
        return None
    from .reader import CuteDocument

    return CuteDocument(request)
