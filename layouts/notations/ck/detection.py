"""Whether a text is CK's."""

import re

from ..document import Request, Sign
from .instances.kinds import INSTANCE

_GEMM = re.compile(r"maSelector|GemmXdlTraits|WarpGemm(?<!\wWarpGemm)[A-Z]")


def sign(request: Request) -> Sign:
    code = request.source.code
    return (
        Sign.LEADING
        if "tile_distribution" in code or _GEMM.search(code) or INSTANCE.search(code)
        else Sign.NONE
    )
