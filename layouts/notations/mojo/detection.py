"""Whether a text has Mojo's tensor-memory accumulator."""

from ..document import Document, Request, Sign


def sign(request: Request) -> Sign:
    return Sign.LEADING if "sm100tensoraccumulatorts" in request.source.text.lower() else Sign.NONE


def open_text(request: Request) -> Document:
    from .document import MojoDocument

    return MojoDocument(request)
