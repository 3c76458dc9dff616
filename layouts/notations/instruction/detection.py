"""Where a text names matrix instructions. This needs none of their tables."""

import re

from ...core.limits import at_most
from ...hardware.instructions.ptx_operands import SEAM
from ...syntax.source import COMMENT
from ..document import Document, Request

_COMMENTS = re.compile(COMMENT.pattern + r"|(?:\A|\n)[ \t]*+;[^\n]*+")
_NAME_OR_COMMENT = re.compile(
    rf"""{_COMMENTS.pattern} | (?=[_cdlmrsvw])(?<![\w.:])(?P<name>
        (?:__builtin_amdgcn_|v_) s?(?:mfma|wmma)\w*
      | s?(?:mfma|wmma)c?_(?:scale\d*_)?(?:[fi]|bf)\d\w*
      | (?:__builtin_amdgcn_)? ds_read\w{{0,8}}_tr\w*
      | (?:llvm\.amdgcn|rocdl)\.s?(?:mfma|wmma)[\w.]+
      | (?:wgmma\.(?!fence|commit|wait) | mma\.(?=sync|sp|aligned|kind|block_scale|[mf]\d|row|col)
           | (?:ld|st)matrix\.) (?:[\w.:]|{SEAM}){{0,300}}\w
      | (?:cute::)?SM\d{{2,3}}(?:::\w{{1,20}}){{0,4}}?(?:::|_)(?:SM\d+_|G?MMA_)?
        (?:(?:SPARSE_)?\d+x\d+x\d+_\w+ | \w{{1,30}}_(?:LD|ST)SM_\w+) (?:\s?<(?:[^<>;]|<\d+>){{0,200}}>)?
    )""",
    re.VERBOSE | re.IGNORECASE,
)
# Each starts with fixed text, so that a long text is searched quickly.
_HINTS = ("mma", "mfma", "ldmatrix", "stmatrix", "ds_read", r"sm\d")
# A single word that can only be an attempt at an instruction.
_ATTEMPT = re.compile(
    r"\s*+((?:v_|__builtin_amdgcn_|ds_read|s?mfma|s?wmma|(?:wg)?mma\b|(?:ld|st)matrix)[\w.:*]*+)\s*+", re.I
)
_MOST_USES = 20_000
# An atom in a text that tiles it, or an entry of one of CK's enumerations, is a part of another layout.
_PART = re.compile(r"(?:cute::)?SM\d|s?(?:mfma|wmma)")
_WHOLES = re.compile(r"Tiled(?:MMA|Copy)|make_tiled_|maSelector|WarpGemm|GemmXdlTraits")


def _name_spans(text: str) -> list[tuple[int, int]]:
    """Where names stand, outside comments."""
    lowered = text.lower()
    is_amd = lowered.lstrip().startswith(("v_", "__builtin_amdgcn_"))
    if not is_amd and not any(re.search(hint, lowered) for hint in _HINTS):
        return []
    if attempt := _ATTEMPT.fullmatch(text):
        return [attempt.span(1)]
    names = (found.span() for found in _NAME_OR_COMMENT.finditer(text) if found["name"])
    return at_most(_MOST_USES, names, "instructions")


def open_text(request: Request, beside_layouts: bool = False) -> Document | None:
    text = re.sub(r"\*(?<=\d\*)(?=\d)", "x", request.source.text)  # Cleaning turns the × of a shape into *.
    spans = _name_spans(text)
    if spans and _WHOLES.search(request.source.code):
        spans = [span for span in spans if not _PART.match(text, *span)]
    if not spans:
        return None
    from .document import InstructionDocument, find_uses

    code = _COMMENTS.sub(lambda comment: " " * len(comment[0]), text)
    found = find_uses(request.source, text, code, spans)
    uses = [use for use in found if not (beside_layouts and use.context.doubt)]
    return InstructionDocument(request, uses) if uses else None
