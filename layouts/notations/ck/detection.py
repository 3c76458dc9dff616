"""Whether a text is CK's."""

import re

from ..document import Document, Request, Sign

_GEMM = re.compile(r"maSelector|GemmXdlTraits|WarpGemm(?<!\wWarpGemm)[A-Z]")


def sign(request: Request) -> Sign:
    code = request.source.code
    return Sign.LEADING if "tile_distribution" in code or _GEMM.search(code) else Sign.NONE


def open_text(request: Request) -> Document:
    from .document import CkDocument

    return CkDocument(request)
