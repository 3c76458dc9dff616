"""Whether a text has Mojo's tensor-memory accumulator."""

from ..document import Request, Sign


def sign(request: Request) -> Sign:
    return Sign.LEADING if "sm100tensoraccumulatorts" in request.source.text.lower() else Sign.NONE
