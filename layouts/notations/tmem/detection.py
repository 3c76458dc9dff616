"""Whether a text has tcgen05 instructions or `tmem(...)` buffers."""

import re

from ...core.errors import LayoutError
from ...core.wording import quoted
from ..document import Document, Request

_HINTS = ("tcgen05", "sm100", "tmem", "bop", "bx2op")
_LONE = re.compile(r"\s*+(tcgen05[\w.:]*+)\s*+|\s*+(tmem)\s*+\(.*", re.IGNORECASE | re.DOTALL)


def open_text(request: Request, beside_layouts: bool = False) -> Document | None:
    lowered = request.source.text.lower()
    if not any(hint in lowered for hint in _HINTS):
        return None
    from .document import TmemDocument
    from .mentions import find_mentions

    mentions = [
        mention for mention in find_mentions(request.source) if not (beside_layouts and mention.context.doubt)
    ]
    if mentions:
        return TmemDocument(request, mentions)
    if (lone := _LONE.fullmatch(request.source.text)) and lone[1]:
        raise LayoutError(f"{quoted(lone[1])} has no map; tcgen05.ld, tcgen05.st and tcgen05.mma have")
    if lone:
        raise LayoutError("write a buffer as tmem(accumulator, 128x256, f32, cta_group=1)")
    return None
