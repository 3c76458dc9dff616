"""Whether a text has matrix instructions."""

import re

from ..document import Document, Request
from .names import name_spans

# An atom in a text that tiles it, or an entry of one of CK's enumerations, is a part of another layout.
_PART = re.compile(r"(?:cute::)?SM\d|s?(?:mfma|wmma)")
_WHOLES = re.compile(r"Tiled(?:MMA|Copy)|make_tiled_|maSelector|WarpGemm|GemmXdlTraits")


def open_text(request: Request, beside_layouts: bool = False) -> Document | None:
    text = re.sub(r"\*(?<=\d\*)(?=\d)", "x", request.source.text)  # Cleaning turns the × of a shape into *.
    spans = name_spans(text)
    if spans and _WHOLES.search(request.source.code):
        spans = [span for span in spans if not _PART.match(text, *span)]
    if not spans:
        return None
    from .document import InstructionDocument, find_uses

    uses = [
        use for use in find_uses(request.source, text, spans) if not (beside_layouts and use.context.doubt)
    ]
    return InstructionDocument(request, uses) if uses else None
